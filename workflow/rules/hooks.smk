# Checks before anything is computed, and the last lines of a run.

import atexit
import gc
import sys
import time

from heschl.pipeline import warm
from heschl.pipeline.demo import separate_demo
from heschl.pipeline.launch import show_causes, show_findings

RUN_BEGAN = time.time()
atexit.register(gc.freeze)  # or Python would search all its objects for cycles as it ends
COMMON_STAGES = "responses", "dataset", "fit", "statistics"
COMMON_IMPORTS = ["netCDF4", *(f"heschl.pipeline.stages.{name}" for name in COMMON_STAGES)]
RAW_IMPORTS = ["heschl.neural.raw"]
NETWORK_IMPORTS = ["jax", "numba", "optax"]


def warm_up():
    """Start the process that jobs are forked from, with the libraries that several will need."""
    rules = this_run.jobs_to_run
    if this_run.is_local and not this_run.uses_conda and sys.platform == "linux" and len(rules) > 2:
        raw = rules.count("response") > 1 and not study().recordings[0].is_ready
        networks = rules.count("fit_network") > 1
        warm.start(PYTHON, [*COMMON_IMPORTS, *RAW_IMPORTS * raw, *NETWORK_IMPORTS * networks])


onstart:
    warm_up()
    if not this_run.is_submitted_job and not this_run.asked_for("download"):
        with plain_errors():
            if settings.has_study:
                from heschl.pipeline.preflight import check_study

                check_study(study(), settings)
            check_letters()
            separate_demo(settings.is_demo)


onsuccess:
    if this_run.includes("report"):
        show_findings()


onerror:
    show_causes(this_run.failed_logs, RUN_BEGAN)
