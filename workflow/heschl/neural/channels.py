"""Which of a recording's channels are electrodes to model, going by names and tables."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from heschl.errors import InputError
from heschl.study.model import Recording, Run
from heschl.study.sidecars import Channel, read_channels

if TYPE_CHECKING:
    from mne.io import BaseRaw

INTRACRANIAL = {"ecog", "seeg", "dbs"}
NON_NEURAL = re.compile(
    r"(?<![a-z])(e[ck]g|emg|[hv]?eog|trig|audio|photic|pleth|pulse|resp|spo2|sao2|etco2|osat"
    r"|(dc|mkr|marker|sti|stim|status|events?|sync|ttl|mic|aux|ainp|analog|bpm)(?![a-z'])|pr$)",
    re.IGNORECASE,
)


class Selection(NamedTuple):
    types: dict[str, str]
    """The channels to use, in file order."""
    excluded: dict[str, str]
    """Why each of the others is left out."""

    def without(self, reasons: dict[str, str], name: str) -> "Selection":
        kept = {channel: kind for channel, kind in self.types.items() if channel not in reasons}
        excluded = self.excluded | reasons
        if not kept:
            raise InputError(
                f"{name}: no channel is left ({'; '.join(sorted(set(excluded.values()))[:6])}). "
                "Check study.channel_types, or name good ones in study.keep_channels."
            )
        return Selection(kept, excluded)


def among(name: str, names: Sequence[str]) -> bool:
    return name.casefold() in (other.casefold() for other in names)


def describe_channels(raw: "BaseRaw", run: Run, recording: Recording) -> dict[str, Channel]:
    """Each channel's type and marked fault: from the run's table, or else from the file."""
    marked = dict.fromkeys(raw.info["bads"], "marked bad")
    if run.channels:
        table = read_channels(run.channels)
        table = {name.casefold(): channel for name, channel in table.items()} | table
        channels = {}
        for name in raw.ch_names:
            # MNE numbers the channels that share a name.
            spellings = name.strip(), name.strip().casefold(), re.sub(r"-\d+$", "", name)
            unlisted = Channel("misc") if NON_NEURAL.search(name) else None
            channel = next((table[key] for key in spellings if key in table), unlisted)
            if channel is None:
                raise InputError(
                    f"{run.channels}: has no row for the channel '{name}' of {run.signal.name}. "
                    "Add one, or correct its name."
                )
            channels[name] = Channel(channel.type, channel.fault or marked.get(name))
        return channels
    types = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    # EDF and BrainVision have no channel types, and MNE calls all their channels EEG.
    untyped = not INTRACRANIAL & set(types.values())
    for name, kind in types.items():
        if kind in INTRACRANIAL | {"eeg"} and NON_NEURAL.search(name):
            types[name] = "misc"
        elif untyped and kind == "eeg":
            types[name] = recording.channel_types[0]
    return {name: Channel(kind, marked.get(name)) for name, kind in types.items()}


def select_channels(runs: Sequence[dict[str, Channel]], recording: Recording) -> Selection:
    """Runs are pooled, so a channel must be present and good in all of them."""
    wanted = recording.channel_types
    types: dict[str, str] = {}
    reasons = {}
    for channels in runs:
        for name, (kind, fault) in channels.items():
            types.setdefault(name, kind if kind in wanted else wanted[0])
            if among(name, recording.drop):
                reasons[name] = "listed in drop_channels"
            elif not all(name in other for other in runs):
                reasons[name] = "missing from a run"
            elif among(name, recording.keep):
                continue
            elif among(name, [recording.audio_channel or ""]):
                reasons[name] = "audio channel"
            elif kind not in wanted:
                neural = kind in INTRACRANIAL | {"eeg"}
                reasons[name] = f"type {kind}, not asked for" if neural else f"not neural ({kind})"
            elif fault:
                reasons[name] = fault
    if 2 * len(set(runs[0]).intersection(*runs)) < len(types):
        raise InputError(
            f"{recording.name}: its files share under half of their channels, so they are not "
            "runs of one recording. Give them different sessions or acquisitions."
        )
    return Selection(types, {}).without(reasons, recording.name)
