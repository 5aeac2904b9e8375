"""Which of the user's files holds the features of which stimulus."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from heschl.errors import InputError
from heschl.study.model import Stimulus, is_array

TABLES = (".tsv", ".csv", ".txt")


def spelling(name: str) -> str:
    """One form for a file's name, whatever system or case it was typed in."""
    return str(PurePosixPath(normalize("NFC", name).replace("\\", "/").lower()))


class StimulusIndex:
    """Finds a stimulus by its name, or by any tail of its path, with or without the suffix."""

    def __init__(self, stimuli: Sequence[Stimulus]) -> None:
        self.known: dict[str, set[Stimulus]] = defaultdict(set)
        for stimulus in stimuli:
            self.known[spelling(stimulus.name)].add(stimulus)
            for parts in (stimulus.path.parts, stimulus.path.with_suffix("").parts):
                for first in range(len(parts)):
                    self.known[spelling("/".join(parts[first:]))].add(stimulus)

    def find(self, name: str, where: str) -> Stimulus | None:
        found = self.known.get(spelling(name), set())
        if len(found) > 1:
            paths = " or ".join(sorted(str(stimulus.path) for stimulus in found))
            raise InputError(f"{where}: '{name}' could be {paths}. Add its folder to the name.")
        return next(iter(found), None)


def custom_files(path: Path, stimuli: Sequence[Stimulus]) -> list[Path]:
    """One file per stimulus: `path` itself, or those in that folder that bear their names."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check extraction.custom.")
    if not path.is_dir():
        return [path] * len(stimuli)
    index = StimulusIndex(stimuli)
    files: dict[Stimulus, Path] = {}
    for file in sorted(path.rglob("*")):
        if not is_array(file) and file.suffix.lower() not in TABLES:
            continue
        if stimulus := index.find(str(file.relative_to(path).with_suffix("")), str(file)):
            if stimulus in files:
                raise InputError(f"{file}: {files[stimulus]} has the same name. Keep only one.")
            files[stimulus] = file
    if missing := [stimulus.path for stimulus in stimuli if stimulus not in files]:
        raise InputError(
            f"{path}: no features for {len(missing)} of the stimuli, such as {missing[0]}. "
            f"Add an array or a table named {missing[0].stem}."
        )
    return [files[stimulus] for stimulus in stimuli]
