"""Where a study's files are, and how its recordings become responses."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from heschl.settings.base import Listed, Lower, Number, Section, UserPath

Labels = Annotated[tuple[str, ...], Listed]
ChannelType = Annotated[Literal["ecog", "seeg", "dbs", "eeg"], Lower]


class StudySettings(Section):
    bids: UserPath | None = None
    """Root of a BIDS data set; set this or `trials`."""
    task: str | None = None
    """The BIDS task; needed if there are several."""
    subjects: Labels = ()
    """Empty: all that have the task and the channel types."""
    channel_types: Annotated[tuple[ChannelType, ...], Listed, Field(min_length=1)] = ("ecog",)
    """The kinds of channel to model: ecog, seeg, dbs, eeg."""
    soundtrack: UserPath | None = None
    """The one sound that everybody heard. Without it, events.tsv names sounds in stim_file."""
    blocks: UserPath | None = None
    """Table of onset, duration, trial_type in soundtrack time; matched to events.tsv."""
    conditions: Labels = ()
    """The trial types to model; empty: all."""
    trials: UserPath | None = None
    """Table of subject, stimulus, response, [onset]; its paths are relative to it."""
    rate: Annotated[Number, Field(gt=0)] | None = None
    """Sampling rate of the arrays that the trials table names, in Hz."""
    audio_channel: str | None = None
    """A channel that recorded the sound. If set, each sound is aligned by finding it there."""
    keep_channels: dict[str, Labels] = {}
    """Channels to use although they would be left out, by subject, as in {"02": [T01, T02]}."""
    drop_channels: dict[str, Labels] = {}
    """Further channels to leave out, by subject."""
    openneuro: Annotated[str, Field(pattern=r"^ds\d{6}(@[\d.]+)?$")] | None = None
    """What the target `download` fetches into `bids`, as in ds003688@1.0.7."""


class Preprocessing(Section):
    band: Annotated[tuple[Number, Number], Listed] = (60, 120)
    """The high-frequency band, in Hz."""
    rate: Annotated[Number, Field(ge=1, le=2000)] = 125
    """Frames per second of the responses made from raw recordings."""
    reference: Annotated[Literal["average", "bipolar", "none"], Lower] = "average"
    """average, bipolar or none."""
    notch: Annotated[Literal["auto", "none"], Lower] | Number = "auto"
    """The mains frequency in Hz, notched with its harmonics; or auto, or none."""

    @field_validator("notch", mode="before")
    @classmethod
    def _mains(cls, given: object) -> object:
        word = str(given).strip().lower()
        if word in ("auto", "none", "0"):
            return word.replace("0", "none")
        if not re.fullmatch(r"[1-9]\d+([.,]\d+)?", word):
            raise ValueError("write auto, none, or a frequency of at least 10 Hz, such as 50.")
        return given

    @model_validator(mode="after")
    def _ordered_band(self) -> Self:
        if not 1 <= self.band[0] < self.band[1] <= 1000:
            raise ValueError("band must be [low, high], between 1 and 1000 Hz, as in [60, 120].")
        return self
