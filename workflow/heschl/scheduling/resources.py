"""Memory and run time of jobs, and the limits of the machine that runs them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import psutil

# Megabytes to start with and for each megabyte of input, and minutes for 200 MB of input.
NEEDS: dict[str, dict[str, float]] = {
    "feature_set": {"base_mb": 1000, "per_input_mb": 3, "minutes": 20},
    "dataset": {"base_mb": 300, "per_input_mb": 2, "minutes": 10},
    "fit_ridge": {"base_mb": 1200, "per_input_mb": 4, "minutes": 30},
    "fit_network": {"base_mb": 1100, "per_input_mb": 5, "minutes": 120},
    "fit_networks": {"base_mb": 1500, "per_input_mb": 10, "minutes": 360},
    "look_inside": {"base_mb": 900, "per_input_mb": 3, "minutes": 30},
    "statistics": {"base_mb": 600, "per_input_mb": 0.6, "minutes": 5},
    "report": {"base_mb": 800, "per_input_mb": 0.4, "minutes": 5},
}


def size_mb(files: Iterable[Path]) -> float:
    return sum(file.stat().st_size for file in files if file.exists()) / 1e6


def response_mb(files: Iterable[Path]) -> int:
    """Grows with a recording's files, up to a cap: of a long file, only what was heard is read."""
    return 700 + min(1200, round(size_mb(files)))


def needs(
    *,
    base_mb: float,
    minutes: float,
    per_input_mb: float = 0,
    files: Callable[[], Iterable[Path]] = list,
) -> dict[str, Callable]:
    """Resources that grow with the input and with each retry. `minutes` covers 200 MB of input.

    `files` gives the user's files, which count as input though Snakemake does not know them.
    """

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return round((base_mb + per_input_mb * (input.size_mb + size_mb(files()))) * attempt)

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        return round(minutes * max(1, input.size_mb / 200) * attempt)

    return {"mem_mb": mem_mb, "runtime": runtime}


def fit_to_machine(workflow: Any) -> None:
    """Cap a local run at the cores and memory that exist, which Snakemake does not."""
    given = workflow.resource_settings
    if given.nodes is not None or not given.cores or workflow.remote_exec:
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workflow.register_resource("_cores", min(given.cores, cores or 1))
    if not {"mem", "mem_mb", "mem_mib"} & set(workflow.global_resources.keys()):
        workflow.register_resource("mem_mb", int(0.8 * psutil.virtual_memory().total / 1e6))
