"""The models' defaults and limits, for the settings and the library. It is quick to import."""

from typing import Literal

LAGS = (0.0, 0.5)
BUMPS = 12
PENALTIES = 50

MAX_EPOCHS = 200
PATIENCE = 5
LEARNING_RATE = 0.003
BATCH = 8
TRUNCATION = 0.5
WEAK_PATTERN = 0.05  # the variance, in standardised features, of one that networks leave out
MANY_ELECTRODES = 256  # above which networks train on mixtures of them
Backend = Literal["auto", "kernels", "xla"]

MAX_LAG = 5.0  # seconds
MAX_COLUMNS = 8192  # features of a linear model
MAX_LAYERS, MAX_UNITS = 8, 2048
