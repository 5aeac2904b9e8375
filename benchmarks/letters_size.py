"""Time the recognition branch, without the DTW baseline, on a corpus of ISOLET's size.

Usage: python benchmarks/letters_size.py CORPUS FOLDER [CORES]

The 7,800 utterances are CORPUS's, played at several speeds as further speakers and lengthened
with faint noise. They serve for timing only: their accuracy means nothing.
"""

import resource
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile
from heschl.audio.reading import read_audio, resample
from heschl.stages.letters_layout import MODEL
from heschl.thalamocortical.corpus import find_corpus

corpus, folder = find_corpus(Path(sys.argv[1])), Path(sys.argv[2])
cores = sys.argv[3] if len(sys.argv) > 3 else "2"
(folder / "sounds").mkdir(parents=True)
rng = np.random.default_rng(0)
for n, one in enumerate(islice(cycle(corpus), 7800)):
    audio, rate = read_audio(one.path)
    copy = n // len(corpus)
    audio = np.pad(resample(audio, rate, 16_000 * (1 + 0.05 * copy)), 2400)
    path = folder / "sounds" / f"{one.speaker}x{copy}-{one.label}{n}-t.wav"
    soundfile.write(path, audio + rng.normal(0, 1e-4, len(audio)), 16_000)
(folder / "config.yaml").write_text("letters: {corpus: sounds, baselines: [literal, mfcc-svm]}\n")

start = time.perf_counter()
heschl = Path(sys.executable).with_name("heschl")
subprocess.run([heschl, "letters", "--cores", cores], cwd=folder, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(
    f"{time.perf_counter() - start:.0f} s on {cores} cores, {used.ru_utime + used.ru_stime:.0f} "
    f"CPU-seconds, {used.ru_maxrss / 1e6:.2f} GB in the largest job"
)
sounds = sorted(path.relative_to(folder) for path in folder.glob("sounds/*.wav"))
for count in 1, 780, 7800:
    start = time.perf_counter()
    command = [heschl, "recognize", MODEL, *sounds[:count]]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    print(f"`heschl recognize`, {count} files: {time.perf_counter() - start:.1f} s")
