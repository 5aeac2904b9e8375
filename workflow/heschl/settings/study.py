"""Where a study's files are, and how its recordings become responses."""

from typing import Annotated, Literal

from pydantic import Field

from heschl.settings.base import Listed, Lower, Number, Section, UserPath


class StudySettings(Section):
    bids: UserPath | None = None
    """Root of a BIDS data set; set this or `trials`."""
    task: str | None = None
    """The BIDS task."""
    subjects: Annotated[tuple[str, ...], Listed] = ()
    """Empty: all that have the task and the channel types."""
    channel_types: Annotated[tuple[Annotated[str, Lower], ...], Listed] = ("ecog",)
    """The kinds of channel to model."""
    soundtrack: UserPath | None = None
    """The one sound that everybody heard."""
    blocks: UserPath | None = None
    """Table of onset, duration, trial_type in soundtrack time; matched to events.tsv."""
    conditions: Annotated[tuple[str, ...], Listed] = ()
    """The trial types to model; empty: all."""
    trials: UserPath | None = None
    """Table of subject, stimulus, response, [onset]; its paths are relative to it."""
    rate: Annotated[Number, Field(gt=0)] | None = None
    """Sampling rate of the arrays that the trials table names, in Hz."""


class Preprocessing(Section):
    band: Annotated[tuple[Number, Number], Listed] = (60, 120)
    """The high-frequency band, in Hz."""
    rate: Annotated[Number, Field(gt=0)] = 125
    """Frames per second of the responses made from raw recordings."""
    reference: Annotated[Literal["average", "bipolar", "none"], Lower] = "average"
    """average, bipolar or none."""
