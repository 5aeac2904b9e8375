"""Two ways to run epochs: window by window from the host, or whole on the device.

Both give a function that advances a `Progress` whose arrays have a leading axis of lanes.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import jax
import numpy as np
from jax import Array, lax

from heschl.models.backends.windows import FoldPlan, Minibatch, Selection, gather
from heschl.models.networks import steps
from heschl.models.networks.steps import Body, Learner, Progress, Tree

KEPT_BYTES = 100e6  # of minibatches, however large the responses; others are cut in each epoch
DEVICE_EPOCHS = 5  # that a device runs before the host looks at it

Advance = Callable[[Progress], Progress]


def stack(lanes: Sequence[Tree]) -> Tree:
    """One tree whose arrays have a leading axis of `lanes`."""
    return jax.tree.map(lambda *leaves: np.stack(leaves), *lanes)


def _over_lanes(function: Callable, *arguments: Tree) -> Tree:
    """vmap, except that a single lane keeps plain matrix products, which CPUs do faster."""
    if len(jax.tree.leaves(arguments)[0]) > 1:
        return jax.vmap(function)(*arguments)
    result = function(*jax.tree.map(lambda leaf: leaf[0], arguments))
    return jax.tree.map(lambda leaf: leaf[None], result)


@partial(jax.jit, static_argnums=(0, 1, 2), donate_argnames="lane")
def _step(step: Callable, net: Body, gaps: bool, lane: Tree, batch: Minibatch) -> Tree:
    return _over_lanes(lambda lane: step(net, gaps, lane, batch), lane)


def from_host(net: Body, gaps: bool, x: np.ndarray, y: np.ndarray, plan: FoldPlan) -> Advance:
    """An epoch of one lane. The CPU kernels read minibatches where they lie, with no copy."""

    def cut(selection: Selection) -> Minibatch:
        return jax.device_put(gather(x, y, plan, selection))

    def minibatches() -> Iterator[Minibatch]:
        return (cut(Selection(*parts)) for parts in zip(*plan.training, strict=True))

    size = 4 * plan.training.layout.size * (plan.width("x") + plan.width("y"))
    kept = list(minibatches()) if size <= max(KEPT_BYTES, 5 * KEPT_BYTES - y.nbytes) else None
    held_out = cut(plan.validation)

    def advance(progress: Progress) -> Progress:
        learner = progress.learner
        for batch in kept or minibatches():
            learner = _step(steps.update, net, gaps, learner, batch)
            if not kept:
                jax.block_until_ready(learner)  # or the queue of steps would hold them all
        return _step(steps.finish_epoch, net, gaps, progress._replace(learner=learner), held_out)

    return advance


@partial(jax.jit, static_argnames=("net", "gaps"), donate_argnames="progress")
def _epochs(
    net: Body, gaps: bool, x: Array, y: Array, plans: FoldPlan, progress: Progress
) -> Progress:
    def lane(plan: FoldPlan, progress: Progress) -> Progress:
        cut = partial(gather, x, y, plan)

        def window(learner: Learner, selection: Selection) -> tuple[Learner, None]:
            return steps.update(net, gaps, learner, cut(selection)), None

        def epoch(_: Array, progress: Progress) -> Progress:
            learner, _none = lax.scan(window, progress.learner, plan.training)
            progress = progress._replace(learner=learner)
            return steps.finish_epoch(net, gaps, progress, cut(plan.validation))

        return lax.fori_loop(0, DEVICE_EPOCHS, epoch, progress)

    return _over_lanes(lane, plans, progress)


def on_device(net: Body, gaps: bool, x: Array, y: Array, plans: Sequence[FoldPlan]) -> Advance:
    """Several epochs of many lanes as one program. The lanes share `x` and `y`."""
    return partial(_epochs, net, gaps, x, y, jax.device_put(stack(plans)))
