"""LSTM training: seconds per epoch, and seconds to the same validation loss."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from statistics import geometric_mean

import numpy as np

from benchmarks.speed.harness import Agreement, Case, Result, figure, markdown
from benchmarks.speed.inputs import ELECTRODES, encoding_problem
from benchmarks.speed.worker import Data, Timer

ARCHITECTURES = [(layers, units) for layers in (1, 2) for units in (20, 50, 100)]
BATCH, WINDOW = 32, 62
STEPS = 10  # in an epoch
FRAMES = 20_950  # leaves heschl, after validation and its guard, STEPS full batches
VALIDATION = 0.05
LEARNING_RATE = 0.003


def problem(layers: int, units: int, epochs: int, small: bool) -> Data:
    x, y = encoding_problem(*((2150, 48) if small else (FRAMES, ELECTRODES)))
    return {"x": x, "y": y, "layers": layers, "units": units, "epochs": epochs}


def _heschl_losses(data: Data, epochs: int) -> np.ndarray:
    from heschl import LSTM

    model = LSTM(
        layers=data["layers"],
        units=data["units"],
        max_epochs=epochs,
        patience=epochs,
        batch=BATCH,
        learning_rate=LEARNING_RATE,
        validation=VALIDATION,
    )
    return model.fit(data["x"], data["y"]).validation_loss_


def heschl_epochs(data: Data, timed: Timer) -> np.ndarray:
    """A short fit is subtracted from a longer one, which leaves the epochs alone."""
    scale = 1 / (data["epochs"] - 1)
    with timed(-scale):
        _heschl_losses(data, 1)
    with timed(scale):
        return _heschl_losses(data, data["epochs"])


def heschl_fit(data: Data, timed: Timer) -> np.ndarray:
    with timed(1 / data["epochs"]):
        return _heschl_losses(data, data["epochs"])


def torch_training(
    x: np.ndarray, y: np.ndarray, layers: int, units: int, onednn: bool
) -> Iterator[float]:
    """Yields once it is set up, then each epoch's validation loss. It starts as heschl does."""
    import torch

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    lstm, readout = torch.nn.LSTM(x.shape[1], units, layers), torch.nn.Linear(units, y.shape[1])
    for name, values in lstm.named_parameters():
        if name.startswith("bias"):
            values.data.zero_()[units : 2 * units] = 0.5  # two biases open the forget gate to 1
        else:
            values.data.uniform_(-1, 1).div_(values.shape[1] ** 0.5)
    for values in readout.parameters():
        values.data.zero_()
    adam = torch.optim.Adam([*lstm.parameters(), *readout.parameters()], LEARNING_RATE, fused=True)

    held = int(len(x) * VALIDATION)
    steps = max((len(x) - held) // (BATCH * WINDOW), 1)

    def batches(values: np.ndarray) -> torch.Tensor:
        streams = torch.tensor(values[: steps * BATCH * WINDOW]).view(BATCH, steps, WINDOW, -1)
        return streams.permute(1, 2, 0, 3).contiguous()

    inputs, targets = batches(x), batches(y)
    lead_in, expected = torch.tensor(x[-held - WINDOW :]), torch.tensor(y[-held:])
    yield float("nan")
    while True:
        state = None
        for batch, target in zip(inputs, targets, strict=True):
            hidden, state = lstm(batch, state)
            state = tuple(part.detach() for part in state)
            adam.zero_grad()
            prediction = readout(hidden.to_mkldnn()).to_dense() if onednn else readout(hidden)
            torch.nn.functional.mse_loss(prediction, target).backward()
            adam.step()
        with torch.no_grad():
            loss = torch.nn.functional.mse_loss(readout(lstm(lead_in)[0][WINDOW:]), expected)
        yield loss.item()


def torch_epochs(data: Data, timed: Timer, onednn: bool = False) -> np.ndarray:
    training = torch_training(data["x"], data["y"], data["layers"], data["units"], onednn)
    next(training)
    with timed(1 / data["epochs"]):
        return np.fromiter(training, float, data["epochs"])


def onednn_epochs(data: Data, timed: Timer) -> np.ndarray:
    """`nn.Linear` otherwise calls MKL, which runs at half speed on some processors."""
    return torch_epochs(data, timed, onednn=True)


PEERS = {"PyTorch": torch_epochs, "PyTorch, read-out by oneDNN": onednn_epochs}


def same_loss(ours: np.ndarray, theirs: np.ndarray, data: Data) -> Agreement:
    a, b = ours.min(), theirs.min()
    return Agreement(abs(a - b) < 0.02 * b, f"validation loss {a:.3f} against {b:.3f}")


def to_same_loss(result: Result) -> Result:
    """From seconds per epoch to seconds until each is 98% of the way to the worse one's best."""
    target = 1 - 0.98 * (1 - max(curve.min() for curve in result.answers))
    a, b = (1 + int(np.argmax(curve <= target)) for curve in result.answers)
    agreement = Agreement(result.agreement.holds, f"loss {target:.3f} in {a} and {b} epochs")
    return result._replace(ours=a * result.ours, theirs=b * result.theirs, agreement=agreement)


def matrix_product(data: Data, timed: Timer) -> int:
    """Returns the operations in the product that it times."""
    a = np.ones((2048, 2048), np.float32)
    b = a.copy()
    with timed():
        a @ b
    return 2 * len(a) ** 3


def summary(results: list[Result], flops: float) -> str:
    """Frames per second, and the share of the matrix-product rate `flops`."""
    by_model = [list(group) for _, group in groupby(results, lambda result: result.title)]
    fastest = [min(group, key=lambda result: result.theirs) for group in by_model]
    rows = []
    for (layers, units), result in zip(ARCHITECTURES, fastest, strict=True):
        # Products that no method avoids: the inputs need no gradient, and the read-out takes two.
        work = 2 * units * (2 * 4 * 128 + 3 * 4 * units * (2 * layers - 1) + 2 * ELECTRODES)
        speeds = [STEPS * BATCH * WINDOW / seconds for seconds in (result.ours, result.theirs)]
        shares = [f"{speed * work / flops:.0%}" for speed in speeds]
        rows.append([f"{layers}-lstm{units}", *map(figure, speeds), *shares])
    header = [
        "Model",
        "heschl (frames/s)",
        "PyTorch (frames/s)",
        "heschl's share",
        "PyTorch's share",
    ]
    text = (
        f"{markdown(header, rows)}\nShares are of {flops / 1e9:.0f} GFLOP/s, numpy's float32 rate."
    )
    if all(result.agreement.holds for result in results):
        for name, chosen in ("plain", [group[0] for group in by_model]), ("the faster", fastest):
            ratios = [result.theirs / result.ours for result in chosen]
            text += f" Against {name} PyTorch: geometric mean {geometric_mean(ratios):.2f}×, "
            text += f"lowest {min(ratios):.2f}×."
    return text + "\n"


EPOCHS = [
    Case(
        f"{layers}-lstm{units}, an epoch",
        "10 steps of Adam on 32 × 62 frames, 128 → 1,283, then validation; a mean of 10 epochs or "
        "more. PyTorch has `nn.LSTM` with fused Adam, and two ways to run the read-out.",
        partial(problem, layers, units, 11),
        heschl_epochs,
        PEERS,
        same_loss,
    )
    for layers, units in ARCHITECTURES
]
TO_LOSS = Case(
    "1-lstm50, to the same loss",
    "Both train for 25 epochs. The time is that share of the fit which gets 98% of the way from "
    "predicting the mean to the worse of their best validation losses.",
    partial(problem, 1, 50, 25),
    heschl_fit,
    PEERS,
    same_loss,
)
