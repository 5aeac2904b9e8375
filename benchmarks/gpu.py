"""On a GPU: do fits agree with the CPU's, and how fast are they beside PyTorch's cuDNN LSTM?

usage: PYTHONPATH=workflow python benchmarks/gpu.py [--tiny]

The data are simulated, at the size of the paper's study. Six LSTMs are fitted in five folds: by
heschl in two batches, and by PyTorch fit by fit, at the best of four tunings for each network. A
network's target is 98% of the way from predicting the mean to the worse of the two validation
losses, as a mean over folds. It needs only jax, optax, numpy, scipy, numba, lazy-loader and torch.
`--tiny` runs the same code on XLA's CPU backend, and its times mean nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs the GPU too

import jax
import numpy as np
from heschl.core.defaults import Backend
from heschl.core.model import TEST, TRAIN, VALIDATION, FitContext, Inputs
from heschl.models.backends.windows import FoldPlan, plan_folds
from heschl.models.ensemble import Ensemble
from heschl.models.networks.epochs import DEVICE_EPOCHS
from heschl.models.networks.lanes import fit_family
from heschl.models.networks.lstm import Lstm
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

RATE = 125
TUNINGS = [(0.003, 0.2, 8), (0.01, 0.05, 8), (0.01, 0.2, 32), (0.02, 0.05, 32)]  # rate, gain, batch


class Size(NamedTuple):
    frames: int
    features: int
    electrodes: int
    folds: int
    layers: tuple[int, ...]
    units: tuple[int, ...]
    epochs: int


PAPER = Size(22_500, 128, 1283, 5, (1, 2), (20, 50, 100), 80)
CHECK = Size(6000, 64, 300, 2, (2,), (20, 50), 5)
TINY = Size(2500, 16, 6, 2, (1,), (6, 12), 5)


def study(size: Size) -> tuple[Inputs, np.ndarray, np.ndarray]:
    """Smooth features, responses that each follow a band by 16 to 100 ms, and the folds."""
    random, (frames, features, electrodes, folds) = np.random.default_rng(0), size[:4]
    x = gaussian_filter(random.normal(size=(frames, features)), (3, features / 16))
    x = np.logaddexp(0, 2 * x / x.std()) + 0.05 * random.normal(size=x.shape)
    late = np.maximum(np.arange(frames)[:, None] - random.integers(2, 13, electrodes), 0)
    signal = lfilter([1], [1, -0.6], x, axis=0)[late, random.integers(features, size=electrodes)]
    noise = lfilter([0.7], [1, -0.7], random.normal(size=signal.shape), axis=0)
    y = random.uniform(0.1, 0.8, electrodes) * signal / signal.std(axis=0) + noise
    place = (np.arange(frames) / frames - np.arange(folds)[:, None] / folds) % 1
    roles = np.select([place < 0.2, abs(place - 0.6) < 0.025], [TEST, VALIDATION], TRAIN)
    inputs = Inputs(x.astype("f"), np.array([frames]), RATE, (features,), ("frequency (Hz)",))
    return inputs, y.astype("f"), roles.astype(np.int8)


def checked_predictions(size: Size, backend: Backend) -> dict[str, np.ndarray]:
    """Test predictions of a few short fits, with gaps; the ensemble's are of spike counts."""
    inputs, y, roles = study(size)
    counts = np.random.default_rng(0).poisson(0.3 * np.maximum(y, 0)).astype("f")
    y[1500:1700, ::3] = counts[1500:1700, ::3] = np.nan
    nets = [Lstm(size.layers[0], units, size.epochs, backend=backend) for units in size.units]
    rows = np.flatnonzero(roles[0] == TEST)
    found = {
        f"{net.layers}-lstm{net.units}": net.predict(fits[0], inputs, rows)[0]
        for net, fits in zip(nets, fit_family(nets, inputs, y, roles, FitContext()), strict=True)
    }
    ensemble = Ensemble(max_epochs=size.epochs, backend=backend)
    (fit,) = ensemble.fit(inputs, counts, roles[:1], FitContext())
    return found | {"the ensemble's networks": ensemble.predict_networks(fit, inputs, rows)}


def agrees_with_cpu(size: Size) -> bool:
    """Fit with XLA here, and with the CPU kernels in another process."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "cpu.npz")
        command = [sys.executable, *sys.argv, "--reference", file]
        with subprocess.Popen(command, env=os.environ | {"JAX_PLATFORMS": "cpu"}):
            found = checked_predictions(size, "xla")
        expected = dict(np.load(file))
    errors = {k: np.std(found[k] - v) / np.std(v - v.mean(axis=0)) for k, v in expected.items()}
    for name, error in errors.items():
        print(f"{name}: predictions differ from the CPU's by {error:.1e} of their SD", flush=True)
    return all(error < 0.02 for error in errors.values())


def torch_fit(net: Lstm, x, y, plan: FoldPlan, tuning: tuple[float, ...]) -> np.ndarray:
    """`(epoch, 2)`: the seconds so far, and the validation loss."""
    import torch

    def put(values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(np.ascontiguousarray(values), device=x.device)

    def error(hidden: torch.Tensor, target: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return ((readout(hidden[-len(target) :]) - target) ** 2).mean(2).mul(weight).sum()

    def windows(selection) -> list[torch.Tensor]:
        layout, scored = put(selection.layout), put(selection.scored).float()
        features = tuning[1] * (x[layout] - scales["x_mean"]) / scales["x_scale"]
        targets = (y[layout[..., -scored.shape[-2] :, :]] - scales["y_mean"]) / scales["y_scale"]
        return [features, targets, scored / scored.sum((-2, -1), keepdim=True).clamp(min=1)]

    began, scales = time.perf_counter(), {k: put(v) for k, v in plan.scales.items()}
    torch.manual_seed(0)
    lstm = torch.nn.LSTM(x.shape[1], net.units, net.layers, device=x.device)
    readout = torch.nn.Linear(net.units, y.shape[1], device=x.device)
    for name, values in [*lstm.named_parameters(), *readout.named_parameters()]:
        if not name.startswith("weight_"):
            values.data.zero_()
        if name.startswith("bias_ih"):
            values.data[net.units : 2 * net.units] = 1  # the forget gate, as heschl starts it
    adam = torch.optim.Adam([*lstm.parameters(), *readout.parameters()], tuning[0], fused=True)
    training, (context, *held_out) = windows(plan.training), windows(plan.validation)
    curve: list[tuple[float, float]] = []
    while len(curve) < net.max_epochs:
        state = None
        for features, *wanted in zip(*training, strict=True):
            hidden, state = lstm(features, state)
            state = tuple(part.detach() for part in state)
            adam.zero_grad()
            error(hidden, *wanted).backward()
            adam.step()
        with torch.no_grad():
            loss = error(lstm(context)[0], *held_out).item()
        curve.append((time.perf_counter() - began, loss))
        if len(curve) - np.argmin(curve, axis=0)[1] > net.patience:
            break
    return np.array(curve)


def timed_family(nets: list[Lstm], data: tuple) -> tuple[float, np.ndarray]:
    """The seconds that heschl takes, and each network's validation loss from its predictions."""
    (inputs, y, roles), began = data, time.perf_counter()
    fits = fit_family(nets, *data, FitContext())
    seconds, losses = time.perf_counter() - began, np.zeros((len(nets), len(roles)))
    for (n, k), _ in np.ndenumerate(losses):
        rows, fit = np.flatnonzero(roles[k] == VALIDATION), fits[n][k]
        losses[n, k] = np.mean(
            ((nets[n].predict(fit, inputs, rows) - y[rows]) / fit["y_scale"]) ** 2
        )
    return seconds, losses.mean(axis=1)


def race(size: Size) -> None:
    """Print the times to the same loss, and to each one's own stop."""
    import torch

    inputs, y, roles = data = study(size)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(f"PyTorch {torch.__version__} on {device}, cuDNN {torch.backends.cudnn.version()}")
    tensors = [torch.as_tensor(values, device=device) for values in (inputs.x, y)]
    plans = {one: plan_folds(inputs, y, roles, Lstm.truncation, one[2]) for one in TUNINGS}
    peer, cold, warm, peer_to_stop, own_to_stop = np.zeros(5)
    for layers in size.layers:
        nets, targets = [Lstm(layers, n, size.epochs, backend="xla") for n in size.units], []
        seconds, losses = timed_family(nets, data)
        own_to_stop += seconds
        for net, ours in zip(nets, losses, strict=True):
            tried = {one: torch_fit(net, *tensors, plans[one][0], one) for one in TUNINGS}
            near = 0.02 + 0.98 * min(curve[:, 1].min() for curve in tried.values())
            tuning = min(tried, key=lambda t: min(tried[t][tried[t][:, 1] <= near, 0], default=1e9))
            curves = [torch_fit(net, *tensors, plan, tuning) for plan in plans[tuning]]
            best = np.mean([curve[:, 1].min() for curve in curves])
            targets.append(max(ours, best) + 0.02 * abs(1 - max(ours, best)))
            for curve in curves:
                reached = curve[:, 1] <= curve[:, 1].min() + targets[-1] - best
                peer += curve[np.argmax(reached), 0]
                peer_to_stop += curve[-1, 0]
            print(f"{layers}-lstm{net.units}: loss {ours:.4f}, PyTorch's {best:.4f} with {tuning}")
        for needed in (*range(DEVICE_EPOCHS, size.epochs, DEVICE_EPOCHS), size.epochs):
            short = [replace(net, max_epochs=needed) for net in nets]
            jax.clear_caches()
            first, losses = timed_family(short, data)
            if (losses <= targets).all():
                break
        again = timed_family(short, data)[0]
        cold, warm = cold + first, warm + again
        print(f"{layers} layers: {needed} epochs in {again:.1f} s; {first:.1f} s with compilation")
    for title, theirs, own in [
        ("To the same loss, compiled", peer, warm),
        ("To the same loss, with compilation", peer, cold),
        ("Until each stops, with compilation", peer_to_stop, own_to_stop),
    ]:
        print(f"{title}: heschl {own:.1f} s, PyTorch {theirs:.1f} s, {theirs / own:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tiny", action="store_true", help="try the benchmark itself, on a CPU")
    parser.add_argument("--reference", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    check, size = (TINY, TINY) if given.tiny else (CHECK, PAPER)
    if given.reference:
        np.savez(given.reference, **checked_predictions(check, "kernels"))
        return
    if jax.devices()[0].platform == "cpu" and not given.tiny:
        sys.exit("JAX sees no GPU. Install the cuda extra, or pass --tiny.")
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}", flush=True)
    agreed = agrees_with_cpu(check)
    race(size)
    if not agreed:
        sys.exit("The fits do not agree with the CPU's.")


if __name__ == "__main__":
    main()
