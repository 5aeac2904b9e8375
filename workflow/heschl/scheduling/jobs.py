"""A job's description, whose name changes whenever its result could.

Snakemake overlooks changes in imported code, in the files behind a header, and files replaced by
older ones. So each rule has one param: the path of a JSON file, named by its own digest, that holds
the stage's arguments, a digest of its code, and the size and time of the user's files.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pydantic_core import to_jsonable_python

from heschl.atomic import atomic

PACKAGE = Path(__file__).parents[1]
STATE = Path(".snakemake/heschl")
# The linter keeps imports absolute, and in this form.
IMPORT = re.compile(r"^ *(?:from (heschl\.\S+) import (\([^)]*\)|.*)|import (heschl\.\S+))", re.M)


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _imports(module: str) -> set[str]:
    found = set()
    for parent, names, plain in IMPORT.findall(_source(module).read_text(encoding="utf-8")):
        parent = parent or plain
        found |= {parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))}
    return {name for name in found if name.split(".")[-1].islower() and _source(name).is_file()}


@cache
def code_digest(*modules: str) -> str:
    """A digest of the modules, all that they import from heschl, and the assets beside them."""
    seen, waiting = set(), set(modules)
    while waiting:
        seen |= waiting
        waiting = set().union(*map(_imports, waiting)) - seen
    files = set(map(_source, seen))
    for folder in {file.parent for file in files}:
        files |= {file for file in folder.iterdir() if file.suffix in (".html", ".css", ".js")}
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:16]


def origin() -> str:
    """An input of every first rule, as old as Snakemake's records of what made each result.

    Without those records Snakemake would take any existing result for current.
    """
    marker = STATE / "origin"
    if not marker.exists():
        STATE.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return str(marker)


def _stamp(path: Path) -> tuple[int, int] | None:
    """Files that a rule makes are Snakemake's to watch."""
    if path.parts[:2] == ("results", "simulated") or not path.exists():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def job(stage: str, /, *, files: Iterable[Path | str] = (), **arguments: object) -> str:
    """Describe a call of `heschl.stages.<stage>.run`. A `module` argument counts as its code."""
    modules = [str(arguments["module"])] if "module" in arguments else []
    description = {
        "stage": stage,
        "arguments": to_jsonable_python(arguments),
        "code": code_digest(f"heschl.stages.{stage}", *modules),
        "files": {str(file): _stamp(Path(file)) for file in files},
    }
    text = json.dumps(description, sort_keys=True, indent=1)
    path = STATE / "jobs" / f"{stage}-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    if not path.exists():
        with atomic(path) as partial:
            partial.write_text(text)
    return str(path)
