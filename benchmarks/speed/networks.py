"""LSTM training: how long a whole fit takes to come near the peer's best validation loss."""

from collections.abc import Callable
from statistics import geometric_mean

import numpy as np

from benchmarks.speed.harness import ROUNDS, Agreement, Result
from benchmarks.speed.inputs import ELECTRODES, encoding_problem
from benchmarks.speed.torch_lstm import (
    ARCHITECTURES,
    FRAMES,
    NEAR,
    TUNED,
    VALIDATION,
    near,
    onednn_is_faster,
    timed_curve,
    training,
)
from benchmarks.speed.worker import Data, Timer

MOST_EPOCHS = 40
METHOD = (
    f"{FRAMES:,} frames, 128 features and {ELECTRODES:,} electrodes. PyTorch has `nn.LSTM`, fused "
    "Adam, a tuned learning rate, input gain and batch, heschl's running mean of the weights, and "
    f"the faster of two read-outs. The target is {NEAR:.0%} of the way from predicting the mean to "
    "its best validation loss. heschl's time is a whole `LSTM.fit` at its defaults, with the "
    "fewest epochs after which its predictions meet the target."
)


def heschl_fit(data: Data, timed: Timer) -> float:
    """The validation loss of the fitted model, worked out from its predictions."""
    from heschl import LSTM

    x, y = data["x"], data["y"]
    with timed():
        model = LSTM(*data["sizes"], max_epochs=data["epochs"], validation=VALIDATION).fit(x, y)
    held = slice(-int(len(x) * VALIDATION), None)
    return float(np.mean((model.predict(x)[held] - y[held]) ** 2))


def torch_way(data: Data, timed: Timer) -> bool:
    return onednn_is_faster(data["x"], data["y"], *data["sizes"])


def torch_fit(data: Data, timed: Timer) -> np.ndarray:
    epochs = training(data["x"], data["y"], *data["sizes"], TUNED, data["onednn"])
    return timed_curve(epochs, data["epochs"])


def _race(data: Data, ours: Callable, theirs: Callable, most: int) -> Result:
    onednn = theirs(torch_way, data)[1]

    def curve(epochs: int) -> np.ndarray:
        return theirs(torch_fit, data | {"epochs": epochs, "onednn": onednn})[1]

    losses = curve(most)[:, 1]
    target = near(losses.min()) if losses.min() < 1 else losses.min()
    needed = 1 + int(np.argmax(losses <= target))
    for epochs in range(1, most + 1):
        if (loss := ours(heschl_fit, data | {"epochs": epochs})[1]) <= target:
            break
    seconds = [
        (ours(heschl_fit, data | {"epochs": epochs})[0], curve(needed)[-1, 0])
        for _ in range(ROUNDS)
    ]
    return Result(
        "{}-lstm{}, to the same loss".format(*data["sizes"]),
        "tuned PyTorch",
        *np.median(seconds, axis=0),
        Agreement(loss <= target, f"loss {target:.3f} in {epochs} and {needed} epochs"),
    )


def race_networks(ours: Callable, theirs: Callable, quick: bool) -> tuple[list[Result], str]:
    """Each of the six LSTMs, and a line on them all."""
    x, y = encoding_problem(*((2150, 48) if quick else (FRAMES, ELECTRODES)))
    results = [
        _race({"x": x, "y": y, "sizes": sizes}, ours, theirs, 3 if quick else MOST_EPOCHS)
        for sizes in ARCHITECTURES
    ]
    mean = geometric_mean(result.theirs / result.ours for result in results)
    holds = all(result.agreement.holds for result in results)
    return results, f"The LSTMs' geometric mean is {mean:.2f}×.\n" * holds
