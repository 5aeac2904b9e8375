"""The `heschl` command: the workflow in any folder, and a few subcommands."""

import sys
from importlib import import_module

from heschl import __version__
from heschl.errors import InputError

COMMANDS = {
    "init": "write a commented config.yaml",
    "check": "list what the study holds, its jobs, and every problem, in seconds",
    "resume": "carry on after a run was killed; takes the same flags as a run",
    "predict": "apply a fitted encoding model to new sound",
    "recognize": "label recordings with a trained recogniser",
    "simulate": "fill a BIDS data set's sidecars with simulated signals",
}

HELP = f"""\
usage: heschl [TARGET ...] --cores N [Snakemake's flags]
       heschl COMMAND [--help]

Runs the workflow on ./config.yaml and writes to ./results. With no study and no
letter corpus configured, it runs a demo on simulated data.

targets:
  (none)     both branches and results/report.html
  encoding   recordings and sounds to scores: responses, features, datasets, fits, statistics
  letters    the thalamocortical recogniser
  inside     the networks' states, receptive fields and integration times
  download   fetch study.openneuro into study.bids

commands:
{"".join(f"  {name:<11}{text}{chr(10)}" for name, text in COMMANDS.items())}
useful flags:
  -n                 show what would run, and why
  --config KEY=VALUE override a setting, such as --config 'models=[ridge]'
  --profile NAME     submit to a cluster: slurm, slurm-gpu or cluster-generic
  --version          print the version
`snakemake --help` lists the other flags."""


def main() -> None:
    argv = sys.argv[1:]
    if not argv or argv[0] in ("-h", "--help", "help"):
        print(HELP)
    elif argv == ["--version"]:
        print(f"heschl {__version__}")
    else:
        command, *rest = argv if argv[0] in COMMANDS else ["run", *argv]
        try:
            import_module(f"heschl.commands.{command}").main(rest)
        except (InputError, OSError) as error:
            sys.exit(f"Error: {error}")
