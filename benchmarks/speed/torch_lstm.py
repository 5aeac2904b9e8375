"""The LSTMs' peer: PyTorch, with heschl's running mean of the weights and its rules for stopping.

`python -m benchmarks.speed.torch_lstm` repeats the search that chose `TUNED`. It needs both heschl
and PyTorch, and uses another simulation than the one that is timed.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.speed.inputs import ELECTRODES, encoding_problem

ARCHITECTURES = [(layers, units) for layers in (1, 2) for units in (20, 50, 100)]
WINDOW = 62
FRAMES = 20_950  # leaves, besides validation, a whole number of batches
VALIDATION = 0.05
NEAR = 0.98  # of the way from predicting the mean to a loss, which counts as reaching it


class Tuning(NamedTuple):
    learning_rate: float
    gain: float  # of the features
    batch: int


CANDIDATES = [
    Tuning(rate, gain, batch)
    for rate, gain in [(0.003, 1), (0.003, 0.2), (0.01, 0.2), (0.01, 0.05), (0.03, 0.05)]
    for batch in (8, 16, 32)
]
TUNED = Tuning(0.01, 0.05, 8)  # the search chose it for every network


def training(
    x: np.ndarray, y: np.ndarray, layers: int, units: int, tuning: Tuning, onednn: bool
) -> Iterator[float]:
    """Yields once it is set up, then each epoch's validation loss, until it stops gaining.

    Without `onednn`, `nn.Linear` calls MKL, which runs at half speed on some processors.
    """
    import torch
    from torch.nn.functional import mse_loss

    def network() -> torch.nn.ModuleList:
        parts = torch.nn.LSTM(x.shape[1], units, layers), torch.nn.Linear(units, y.shape[1])
        return torch.nn.ModuleList(parts)

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    (lstm, readout), mean = (net := network()), network().requires_grad_(False)
    for name, values in lstm.named_parameters():
        if name.startswith("bias"):
            values.data.zero_()[units : 2 * units] = 0.5  # two biases open the forget gate to 1
        else:
            values.data.uniform_(-1, 1).div_(values.shape[1] ** 0.5)
    for values in readout.parameters():
        values.data.zero_()
    adam = torch.optim.Adam(net.parameters(), tuning.learning_rate, fused=True)

    held = int(len(x) * VALIDATION)
    steps = max((len(x) - held) // (tuning.batch * WINDOW), 1)

    def batches(values: np.ndarray) -> torch.Tensor:
        streams = torch.from_numpy(values[: steps * tuning.batch * WINDOW])
        return streams.view(tuning.batch, steps, WINDOW, -1).permute(1, 2, 0, 3).contiguous()

    inputs, targets = batches(tuning.gain * x), batches(y)
    lead_in, expected = torch.tensor(tuning.gain * x[-held - WINDOW :]), torch.tensor(y[-held:])
    yield float("nan")
    updates, idle, to_beat = 0, 0, np.inf
    while True:
        state = None
        for batch, target in zip(inputs, targets, strict=True):
            hidden, state = lstm(batch, state)
            state = tuple(part.detach() for part in state)
            adam.zero_grad()
            prediction = readout(hidden.to_mkldnn()).to_dense() if onednn else readout(hidden)
            mse_loss(prediction, target).backward()
            adam.step()
            for kept, values in zip(mean.parameters(), net.parameters(), strict=True):
                kept.lerp_(values.data, 1 / (1 + 0.1 * updates))
            updates += 1
        yield (loss := mse_loss(mean[1](mean[0](lead_in)[0][WINDOW:]), expected).item())
        idle, to_beat = (0, loss - 0.008 * abs(1 - loss)) if loss < to_beat else (idle + 1, to_beat)
        adam.param_groups[0]["lr"] *= 0.7 if idle > 2 else 1
        if idle == 5:
            return


def timed_curve(epochs: Iterator[float], limit: int = 200) -> np.ndarray:
    """`(epoch, 2)`: the seconds so far, and the validation loss."""
    start = time.perf_counter()
    next(epochs)
    pairs = zip(range(limit), epochs, strict=False)
    return np.array([(time.perf_counter() - start, loss) for _, loss in pairs])


def onednn_is_faster(x: np.ndarray, y: np.ndarray, layers: int, units: int) -> bool:
    curves = [timed_curve(training(x, y, layers, units, TUNED, way), 3) for way in (False, True)]
    return bool(np.argmin([np.diff(curve[:, 0]).min() for curve in curves]))


def near(loss: float) -> float:
    return 1 - NEAR * (1 - loss)


def search() -> None:
    """Print each network's tuning: of those that come near the best loss, the first to do so."""
    x, y = encoding_problem(FRAMES, ELECTRODES, seed=1)
    for sizes in ARCHITECTURES:
        curves = {one: timed_curve(training(x, y, *sizes, one, True), 40) for one in CANDIDATES}
        target = near(min(curve[:, 1].min() for curve in curves.values()))
        seconds = {one: min(c[c[:, 1] <= target, 0], default=np.inf) for one, c in curves.items()}
        print(sizes, min(seconds, key=seconds.__getitem__), flush=True)


if __name__ == "__main__":
    search()
