"""The pins and profiles are written by hand or by command, so they can fall behind the project."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
NEEDED = [
    Requirement(line)
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
]
CONDA_NAMES = {
    "matplotlib": "matplotlib-base",
    "mne": "mne-base",
    "soundfile": "pysoundfile",
    "soxr": "soxr-python",
}


def profile(name):
    return yaml.safe_load((ROOT / "workflow/profiles" / name / "config.yaml").read_text())


def test_conda_pins_every_dependency_of_the_jobs():
    environment = yaml.safe_load((ROOT / "envs/environment.yaml").read_text())
    *lines, _, by_pip = environment["dependencies"]
    pins = dict(line.split("==") for line in lines + by_pip["pip"])
    assert environment["channels"] == ["conda-forge"]
    for needed in NEEDED:
        if needed.name != "snakemake":
            assert pins[CONDA_NAMES.get(needed.name, needed.name)] in needed.specifier


def test_pip_pins_every_dependency():
    pins = map(Requirement, (ROOT / "envs/pins.txt").read_text().splitlines())
    pins = {p.name: str(p.specifier) for p in pins if not p.marker or p.marker.evaluate()}
    for needed in NEEDED:
        assert pins[needed.name].removeprefix("==") in needed.specifier


@pytest.mark.parametrize("name", ["slurm", "slurm-gpu", "cluster-generic"])
def test_profiles_name_rules_that_exist(name):
    text = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    rules = re.findall(r"^ *(?:rule|use rule \w+ as) (\w+)", text, re.MULTILINE)
    settings = profile(name)
    assert {*settings["groups"], *settings.get("set-resources", {})} <= set(rules)


def test_the_gpu_profile_differs_only_in_the_gpu():
    assert profile("slurm-gpu") == profile("slurm") | {"set-resources": {"fit_network": {"gpu": 1}}}
