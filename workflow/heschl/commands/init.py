"""Write a commented config.yaml."""

import argparse
from pathlib import Path

from heschl.errors import InputError
from heschl.settings.template import config_template


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="heschl init", description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=Path("config.yaml"))
    path = parser.parse_args(argv).path
    if path.exists():
        raise InputError(f"{path} exists already. Move it away, or name another file.")
    path.write_text(config_template(), encoding="utf-8")
    print(f"Wrote {path}. Fill in `study` or `letters`, then run `heschl check`.")
