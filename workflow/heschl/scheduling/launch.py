"""How jobs are started, and what the terminal shows when a run ends."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from heschl.errors import InputError
from heschl.scheduling.jobs import PACKAGE, STATE
from heschl.stages import layout


def interpreter(workflow: Any) -> str:
    """The command that runs this copy of heschl, in Snakemake's Python or the conda one."""
    python, folder = sys.executable, PACKAGE.parent
    if any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method):
        # A folder that holds heschl alone, so that no other package leaks into the environment.
        python, folder = "python", STATE / "path" / str(PACKAGE).replace(os.sep, "_")
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / "heschl").symlink_to(PACKAGE)
    return f"PYTHONPATH={shlex.quote(str(folder))} {shlex.quote(python)} -P"


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with the message alone, where Snakemake would add a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")


def show_findings(workflow: Any) -> None:
    if any(job.rule.name == "report" for job in workflow.dag.jobs):
        findings = Path(layout.FINDINGS).read_text(encoding="utf-8").strip()
        print(f"\n{findings}\nReport: {Path(layout.REPORT).absolute()}\n", file=sys.stderr)


def show_causes(workflow: Any) -> None:
    """Repeat why jobs failed, as their own messages have scrolled away or are on another node."""
    for job in workflow.scheduler.failed:
        for log in filter(Path.exists, map(Path, job.log)):
            text = log.read_text(encoding="utf-8")
            cause = "Error" + text.partition("Error")[2].partition("\n\nTraceback")[0]
            if "Error" not in text:
                cause = "Error: the job was killed, perhaps for lack of memory, time or disk space."
            print(f"\n{cause.strip()}\n(log: {log})\n", file=sys.stderr)
