"""Running the workflow as users do."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def command(*words, cwd, check=True):
    """The exit status, and all that was printed."""
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert not (check and done.returncode), done.stdout
    return done


def heschl(*words, cwd, check=True):
    return command(Path(sys.executable).with_name("heschl"), *words, cwd=cwd, check=check)


def snakemake(*words, cwd, root=ROOT, python=sys.executable):
    return command(python, "-m", "snakemake", "-s", root / "Snakefile", *words, cwd=cwd).stdout


def planned(*words, **where):
    """The jobs of a dry run, named by their logs."""
    text = snakemake(*words, "-n", "--cores", "1", **where)
    assert "Nothing to be done" in text or "log: " in text
    return set(re.findall(r"log: results/logs/(.*)\.log", text))
