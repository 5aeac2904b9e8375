"""Kill the workflow at random moments, resume it, and compare it with an uninterrupted run.

usage: python scripts/kill_and_resume.py CONFIG [KILLS]

Paths in CONFIG must be absolute. Every process of a run is killed with SIGKILL.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

HESCHL = [str(Path(sys.executable).with_name("heschl")), "resume", "--cores", "2"]


def run(folder: Path, seconds: float | None) -> bool:
    """Whether the run finished before it was killed."""
    with (folder / "console.txt").open("w") as console:
        process = psutil.Popen(HESCHL, cwd=folder, stdout=console, stderr=subprocess.STDOUT)
    try:
        if process.wait(seconds):
            sys.exit((folder / "console.txt").read_text())
        return True
    except psutil.TimeoutExpired:
        process.suspend()
        for victim in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        process.wait()
        return False


def tables(folder: Path) -> dict[Path, str]:
    return {path.relative_to(folder): path.read_text() for path in folder.glob("results/**/*.tsv")}


def main(config: str, kills: str = "20") -> None:
    moments, killed = random.Random(0), 0
    with tempfile.TemporaryDirectory() as scratch:

        def fresh() -> Path:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            shutil.copy(config, folder / "config.yaml")
            return folder

        reference, start = fresh(), time.monotonic()
        run(reference, None)
        seconds = time.monotonic() - start
        while killed < int(kills):
            folder = fresh()
            while not run(folder, moments.uniform(0.1, 0.4) * seconds):
                killed += 1
            if not tables(folder) or tables(folder) != tables(reference):
                sys.exit("A resumed run gave other tables than the uninterrupted one.")
            print(f"{killed} kills so far; all {len(tables(folder))} tables are equal.", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
