"""Ridge and the LSTM for notebooks, as scikit-learn estimators.

`X` is `(time, feature)` and `Y` is `(time, electrode)`; either may be `(time,)`. Both may be lists
of such arrays, one for each trial; lags and state then never run from one trial into the next.
NaN or a mask in `Y` marks frames to leave out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from heschl.core import defaults
from heschl.core.model import TRAIN, VALIDATION, FitContext, Inputs, widen
from heschl.core.silence import silence_levels
from heschl.errors import InputError, hint
from heschl.models.registry import model_recipe
from heschl.models.spec import ModelRecipe
from heschl.models.trials import Trials, as_features, as_responses, require_as_fitted
from heschl.settings.loading import validated

FEWEST_FRAMES = 10
DEFAULT_RATE = 125.0

Arrays = ArrayLike | list[ArrayLike]


def checked_rate(rate: Any) -> float:
    """`rate`, if it is a number of frames per second."""
    if not (isinstance(rate, Real) and 0 < float(rate) < np.inf):
        raise InputError(f"rate={rate}: give the frames per second, such as 125.")
    return float(rate)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Of a Ctrl-C inside a kernel, JAX passes on only the text."""
    try:
        yield
    except (ValueError, RuntimeError) as error:
        if "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


@dataclass(kw_only=True, eq=False)
class Estimator:
    """What `Ridge` and `LSTM` share. Parameters take effect at the next `fit`."""

    rate: float = DEFAULT_RATE

    def recipe(self) -> ModelRecipe:
        """The workflow's model that these parameters describe."""
        raise NotImplementedError

    def _roles(self, y: Trials) -> np.ndarray:
        return np.full(len(y.values), TRAIN, np.int8)

    def _silence(self, x: np.ndarray) -> np.ndarray | None:
        """What lags see before a trial begins; None for a model that has none."""
        return None

    def fit(self, X: Arrays, Y: Arrays) -> Self:
        """Fit the model to features `X` and responses `Y`."""
        rate, model, x = checked_rate(self.rate), self.recipe().build(), as_features("X", X)
        require_as_fitted(x, rate, None)
        y = as_responses("Y", Y, x.lengths)
        if len(y.values) < FEWEST_FRAMES:
            raise InputError(f"{len(y.values)} frames are too few; give {FEWEST_FRAMES} or more.")
        inputs = Inputs(x.values, x.lengths, rate, silence=self._silence(x.values))
        context = FitContext(getattr(self, "seed", 0))
        with _interruptible():
            (self.weights_,) = model.fit(inputs, y.values, self._roles(y)[None], context)
        self._fitted: Any = model
        self._columns = x.columns
        self._fitted_rate, self._flat, self.n_features_in_ = rate, y.flat, x.values.shape[1]
        return self

    def _predict(self, X: Arrays) -> Trials:
        if not hasattr(self, "weights_"):
            raise InputError("The model has not been fitted. Call fit(X, Y) first.")
        x = as_features("X", X)
        if x.values.shape[1] != self.n_features_in_:
            raise InputError(f"X has {x.values.shape[1]} columns, not {self.n_features_in_}.")
        require_as_fitted(x, self._fitted_rate, self._columns)
        inputs = Inputs(x.values, x.lengths, self._fitted_rate)
        with _interruptible():
            y = self._fitted.predict(self.weights_, inputs, np.arange(len(x.values)))[0]
        return x._replace(values=y)

    def predict(self, X: Arrays) -> np.ndarray | list[np.ndarray]:
        """The predicted responses, shaped as `Y` was, and a list if `X` is one."""
        y = self._predict(X)
        parts = [part[:, 0] if self._flat else part for part in y.parts]
        return parts if y.listed else parts[0]

    def score(self, X: Arrays, Y: Arrays) -> float:
        """R², averaged over electrodes, as scikit-learn's regressors give it.

        Missing frames, and electrodes that do not vary, are left out. For the workflow's
        correlations and p values, use `heschl.cross_validate`.
        """
        prediction = self._predict(X)
        y = as_responses("Y", Y, prediction.lengths).values
        if y.shape != prediction.values.shape:
            raise InputError(f"Y has {y.shape[1]} columns, not {prediction.values.shape[1]}.")
        y = np.ma.masked_invalid(y.astype(float))
        error = ((y - prediction.values) ** 2).mean(axis=0)
        return float(np.ma.filled(1 - (error / y.var(axis=0)).mean(), np.nan))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. What has been fitted stays as it is until the next `fit`."""
        for name, value in params.items():
            if name not in self.get_params():
                raise InputError(f"Unknown parameter '{name}'. {hint(name, self.get_params())}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("regressor", targets, regressor_tags=RegressorTags())


@dataclass(eq=False)
class Ridge(Estimator):
    """A temporal response function by ridge regression, with each electrode's penalty tuned.

    Parameters
    ----------
    lags
        In seconds: the last lag, or (first, last). At a positive lag the response follows the
        sound.
    bumps, penalties
        As the settings `ridge.bumps` and `ridge.penalties`.
    rate
        Frames per second.
    """

    lags: float | tuple[float, float] = 0.0
    bumps: int = defaults.BUMPS
    penalties: int = defaults.PENALTIES

    def recipe(self) -> ModelRecipe:
        """The workflow's `lagged-ridge`, with these parameters."""
        lags = np.ravel([0, self.lags] if np.ndim(self.lags) == 0 else self.lags).tolist()
        ridge = {"lags": lags, "bumps": self.bumps, "penalties": self.penalties}
        return model_recipe("lagged-ridge", validated({"ridge": ridge}))

    def _silence(self, x: np.ndarray) -> np.ndarray:
        return silence_levels(x)

    @property
    def coef_(self) -> np.ndarray:
        """`(electrode, lag, feature)` in the data's units, at `lags_`; no lag axis without lags."""
        field = self._fitted.receptive_field(self.weights_, self._fitted_rate)
        return field[:, 0] if field.shape[1] == 1 else field

    @property
    def lags_(self) -> np.ndarray:
        """The lags of `coef_` in seconds. They start at 0, or earlier if the first lag does."""
        return self._fitted.lag_times(self._fitted_rate)

    @property
    def intercept_(self) -> np.ndarray:
        """`(electrode,)`: the prediction where all features are zero."""
        return self.weights_["intercept"]

    @property
    def penalty_(self) -> np.ndarray:
        """`(electrode,)`: the penalty chosen; with lags, the likeliest of those averaged."""
        return self.weights_["penalty"]


@dataclass(eq=False)
class LSTM(Estimator):
    """The encoding paper's LSTM network.

    Parameters
    ----------
    layers, units
        Its size.
    max_epochs, patience, learning_rate, batch, truncation, weight_decay, dropout, backend
        As the settings under `networks`.
    validation
        The last share of the frames that have a response, which decides when training stops.
    seed
        Seeds the starting weights.
    mixtures
        As the setting `networks.mixtures`.
    rate
        Frames per second.
    """

    layers: int = 1
    units: int = 50
    max_epochs: int = defaults.MAX_EPOCHS
    patience: int = defaults.PATIENCE
    learning_rate: float = defaults.LEARNING_RATE
    batch: int = defaults.BATCH
    truncation: float = defaults.TRUNCATION
    weight_decay: float | tuple[float, ...] = 0.0
    dropout: float = 0.0
    validation: float = 0.05
    seed: int = 0
    backend: defaults.Backend = "auto"
    mixtures: bool = True

    def recipe(self) -> ModelRecipe:
        """The workflow's `<layers>-lstm<units>`, with these parameters."""
        networks = asdict(self) | {"weight_decay": np.ravel(self.weight_decay).tolist()}
        layers, units, validation, seed, _ = map(
            networks.pop, ("layers", "units", "validation", "seed", "rate")
        )
        if not (layers > 0 and units > 0):
            raise InputError(f"layers={layers}, units={units}: both must be positive.")
        given = {"networks": networks, "folds": {"validation": validation}, "seed": seed}
        return model_recipe(f"{layers}-lstm{units}", validated(given))

    def _roles(self, y: Trials) -> np.ndarray:
        segments, frames = y.lengths, len(y.values)
        recorded = ~np.isnan(y.values[:, 0])
        recorded[~recorded] = ~np.isnan(y.values[~recorded]).all(axis=1)
        held = recorded & (np.cumsum(recorded) >= recorded.sum() * (1 - self.validation))
        guard = min(int(self.truncation * self.rate), frames // 10)
        roles = TRAIN * ~widen(held, segments, before=guard, after=0) + VALIDATION * held
        return roles.astype(np.int8)

    @property
    def train_loss_(self) -> np.ndarray:
        """The mean squared error of the standardised training responses, by epoch."""
        return self.weights_["train_loss"][0, : len(self.validation_loss_)]

    @property
    def validation_loss_(self) -> np.ndarray:
        """The same for the validation frames."""
        curve = self.weights_["validation_loss"][0]
        return curve[np.isfinite(curve)]
