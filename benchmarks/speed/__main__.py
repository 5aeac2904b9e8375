"""Time heschl against its peers, and print Markdown. From the checkout, on Linux:

python -m benchmarks.speed [ROW ...] [--study FOLDER]
"""

import argparse
import subprocess
import sys
from itertools import groupby
from pathlib import Path

from benchmarks.speed import networks, raw_eeg, ridges, scalp, signals, study
from benchmarks.speed.harness import KEEP_MEMORY, ROOT, ROUNDS, Result, race, results_table, worker

ROWS = {
    "band": [signals.BAND],
    "spectrogram": [signals.SPECTROGRAM],
    "ridge": [ridges.RIDGE],
    "lagged-ridge": [ridges.LAGGED_RIDGE],
    "lstm": [],
    "cochlea": [signals.COCHLEA],
    "eeg": [],
    "raw-eeg": [],
    "study": [],
}
WHOLE_RUNS = {"eeg": scalp.METHOD, "raw-eeg": raw_eeg.METHOD, "study": study.METHOD}
METHODS = WHOLE_RUNS | {"lstm": networks.METHOD}


def build_peers() -> Path:
    folder = ROOT / ".venv-peers"
    if not (folder / "bin/pip").exists():
        subprocess.run(["python3.11", "-m", "venv", folder], check=True)
    requirements = Path(__file__).with_name("peers.txt")
    install = [folder / "bin/pip", "install", "--quiet", "-r", requirements]
    subprocess.run(install, check=True, stdout=sys.stderr)
    return folder


def measure(args: argparse.Namespace, rows: list[str], threads: int) -> list[Result]:
    results: list[Result] = []
    details = []
    peers = args.peers.absolute() / "bin/python"
    with worker(sys.executable, threads) as ours, worker(peers, threads, KEEP_MEMORY) as theirs:
        for row in rows:
            found = [r for case in ROWS[row] for r in race(case, ours, theirs, args.quick)]
            if row == "lstm":
                found, summary = networks.race_networks(ours, theirs, args.quick)
                details.append(summary)
            elif row == "eeg":
                found += scalp.race_group(peers, threads)
            elif row == "raw-eeg":
                result, tables = raw_eeg.race_raw(peers, threads, args.quick)
                found.append(result)
                details.append(tables)
            elif row == "study":
                result, tables = study.race_study(args.study, threads, theirs)
                found.append(result)
                details.append(tables)
            results += found
    print(f"## Threads: {threads}\n", results_table(results), *details, sep="\n", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)}; default: all")
    parser.add_argument("--study", type=Path, help="for that row: a folder with a config.yaml")
    parser.add_argument("--peers", type=Path, help="their environment; default: build .venv-peers")
    parser.add_argument("--threads", type=int, help="default: 2 for whole runs, and otherwise 1")
    parser.add_argument("--quick", action="store_true", help="small inputs, to test the harness")
    args = parser.parse_args()
    args.rows = args.rows or [row for row in ROWS if row != "study" or args.study]
    if unknown := set(args.rows) - set(ROWS):
        parser.error(f"no row named {', '.join(unknown)}")
    if "study" in args.rows and not args.study:
        parser.error("the row `study` needs --study; `heschl simulate` can make one")
    args.peers = args.peers or build_peers()

    batches = groupby(args.rows, lambda row: args.threads or 1 + (row in WHOLE_RUNS))
    results = [result for threads, rows in batches for result in measure(args, list(rows), threads)]
    if args.quick:
        print("With --quick the inputs are too small for the times or agreements to mean much.")
    else:
        print(
            f"## Method\n\nInputs are simulated. Times are medians of {ROUNDS} interleaved runs, "
            "after imports and compilation; slow peers and the study run fewer times.\n"
        )
        for row in args.rows:
            print(f"- `{row}`: {ROWS[row][0].method if ROWS[row] else METHODS[row]}")
    if not (args.quick or all(result.agreement.holds for result in results)):
        sys.exit("Some answers disagree.")


if __name__ == "__main__":
    main()
