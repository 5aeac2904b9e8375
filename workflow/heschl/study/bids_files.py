"""The runs of a BIDS iEEG data set, and the sidecars that each inherits."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from heschl.errors import InputError, hint

SIGNALS = (".vhdr", ".edf", ".bdf", ".set", ".fif", ".mefd", ".nwb")


class File(NamedTuple):
    path: Path
    entities: dict[str, str]
    ending: str
    """As in `events.tsv`."""


class BidsRun(NamedTuple):
    signal: Path
    entities: dict[str, str]
    around: list[File]
    """The files of its folder and those above, from the root down."""

    def inherited(self, ending: str, **further: str | None) -> list[Path]:
        """The sidecars that apply, from the most general to the most specific."""
        entities = (self.entities | further).items()
        files = [f for f in self.around if f.ending == ending and f.entities.items() <= entities]
        files.sort(key=lambda file: (len(file.path.parts), len(file.entities)))
        return [file.path for file in files]

    def nearest(self, ending: str, **further: str | None) -> Path | None:
        return next(reversed(self.inherited(ending, **further)), None)

    def positions(self) -> tuple[Path | None, Path | None]:
        """The electrodes table and its coordinate system; a shared MNI space comes first."""
        spaces = {file.entities.get("space", "") for file in self.around}
        for space in sorted(spaces, key=lambda space: ("MNI" not in space, space)):
            table = self.nearest("electrodes.tsv", space=space)
            if table and _file(table).entities.get("space", "") == space:
                return table, self.nearest("coordsystem.json", space=space)
        return None, None


def find_runs(root: Path, task: str | None) -> list[BidsRun]:
    """All runs of the task, in order. Those with sidecars but no signal are included."""
    runs = list(all_runs(root))
    tasks = sorted({run.entities["task"] for run in runs})
    if not tasks:
        raise InputError(
            f"study.bids: {root} holds no sub-*/[ses-*/]ieeg/*_task-*_ieeg files. "
            "Name the folder that holds the sub-* folders."
        )
    if task is None and len(tasks) > 1:
        raise InputError(f"study.task: {root} has the tasks {', '.join(tasks)}. Name one.")
    wanted = (task or tasks[0]).casefold().removeprefix("task-")
    if wanted not in map(str.casefold, tasks):
        raise InputError(f"study.task: {root} has no task '{task}'. {hint(wanted, tasks)}")
    return [run for run in runs if run.entities["task"].casefold() == wanted]


def _file(path: Path) -> File:
    entities = dict(re.findall(r"([a-z]+)-([^_]+)_", path.name))
    return File(path, entities, path.name.rpartition("_")[2].lower())


def _files(folder: Path) -> list[File]:
    return [_file(path) for path in sorted(folder.iterdir()) if not path.name.startswith(".")]


def all_runs(root: Path) -> Iterator[BidsRun]:
    if not root.is_dir():
        raise InputError(
            f"study.bids: {root} is not a folder. Check the path, or set study.openneuro and "
            "run `heschl download`."
        )
    top = _files(root)
    for folder in sorted([*root.glob("sub-*/ieeg"), *root.glob("sub-*/ses-*/ieeg")]):
        above = [root / parent for parent in folder.relative_to(root).parents[:-1]]
        own = _files(folder)
        around = [*top, *(file for parent in reversed(above) for file in _files(parent)), *own]
        found: list[File] = []
        # A run saved in two formats counts once, and a JSON file only if no signal inherits it.
        for suffix in (*SIGNALS, ".json"):
            files = [file for file in own if file.ending == f"ieeg{suffix}"]
            for file in sorted(files, key=lambda file: -len(file.entities)):
                entities = {key: value for key, value in file.entities.items() if key != "split"}
                if {"sub", "task"} <= entities.keys() and not any(
                    entities.items() <= other.entities.items()
                    if suffix == ".json"
                    else entities == other.entities
                    for other in found
                ):
                    signal = file.path.with_suffix(SIGNALS[0]) if suffix == ".json" else file.path
                    found.append(File(signal, entities, file.ending))
        for file in sorted(found, key=lambda file: file.path):
            yield BidsRun(file.path, file.entities, around)
