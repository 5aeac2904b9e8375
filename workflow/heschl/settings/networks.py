"""How the networks are trained."""

from typing import Annotated

from pydantic import Field

from heschl.core import defaults
from heschl.settings.base import Listed, Lower, Number, Section

Count = Annotated[int, Field(ge=1)]


class NetworkSettings(Section):
    """How the networks are trained."""

    max_epochs: Count = defaults.MAX_EPOCHS
    """Training ends here at the latest; the report flags fits that get this far."""
    patience: Count = defaults.PATIENCE
    """Epochs without a better validation loss before training stops; steps shrink meanwhile."""
    learning_rate: Annotated[Number, Field(gt=0)] = defaults.LEARNING_RATE
    """AdamW's basic step size; the LSTMs and cnn scale it for each kind of weight."""
    batch: Count = defaults.BATCH
    """The most stretches of sound that are trained on side by side."""
    truncation: Annotated[Number, Field(gt=0, le=10)] = defaults.TRUNCATION
    """Seconds that gradients reach back."""
    weight_decay: Annotated[
        tuple[Annotated[Number, Field(ge=0)], ...], Listed, Field(min_length=1)
    ] = (0,)
    """Candidates, such as [0, 0.1, 1]; each fold keeps the best on its validation data."""
    dropout: Annotated[Number, Field(ge=0, lt=1)] = 0
    """Share of inputs and hidden units dropped in training."""
    mixtures: bool = True
    """Train on a few mixtures of correlated features, and of over 256 electrodes."""
    seeds: Count = 1
    """Fits from different starting weights; the report gives their spread."""
    backend: Annotated[defaults.Backend, Lower] = "auto"
    """kernels (fast on a CPU) or xla (any device); auto takes the kernels where they can run."""
