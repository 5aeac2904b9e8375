"""Run one job: `python -m heschl.stages JOB.json [LOG]`."""

import json
import logging
import sys
from importlib import import_module
from pathlib import Path

from pydantic import validate_call

from heschl.errors import InputError


def main(job_file: str, log_file: str | None = None) -> None:
    """Progress and errors go to the console and the log; tracebacks to the log alone."""
    job = json.loads(Path(job_file).read_text())
    log = logging.getLogger("heschl")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(logging.StreamHandler())
    details = logging.getLogger("tracebacks")
    if log_file:
        handler = logging.FileHandler(log_file, "w", encoding="utf-8")
        log.addHandler(handler)
        details.addHandler(handler)
    try:
        stage = import_module(f"heschl.stages.{job['stage']}")
        validate_call(stage.run)(**job["arguments"])
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception as error:
        log.error("Error in stage %s: %s: %s", job["stage"], type(error).__name__, error)
        details.exception("")
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
