"""Carry on after a run was killed."""

import subprocess
import sys
from pathlib import Path

from heschl.commands import run

HELP = """usage: heschl resume [the flags of the run that was killed]

Lifts the killed run's lock, removes its half-written files, and runs what is left.
Use it only when that run, and any jobs it submitted, have ended."""


def main(argv: list[str]) -> None:
    if {"-h", "--help"} & set(argv):
        print(HELP)
        return
    argv = [*argv, "--rerun-incomplete"]
    unlock = subprocess.run(run.snakemake_command([*argv, "--unlock"]))
    if unlock.returncode:
        sys.exit(unlock.returncode)
    for partial in Path("results").rglob(".partial-*"):
        if partial.is_file():
            partial.unlink()
    run.main(argv)
