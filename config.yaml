# Every setting of heschl, at its default. A config.yaml in the working directory overrides these
# key by key, so it needs only the keys that you change. Paths are relative to that directory.

# The report's title; empty: the name of the BIDS data set, or of the study's folder.
title:

# The encoding study. With neither this nor letters.corpus set, a simulated demo runs.
study:
  # Root of a BIDS data set; set this or `trials`.
  bids:
  # The BIDS task; needed if there are several.
  task:
  # Empty: all that have the task and the channel types.
  subjects: []
  # Of ecog, seeg, dbs, eeg, meg (or mag, grad), units. Empty: ecog, or else meg or eeg.
  channel_types: []
  # The one sound that everybody heard. Without it, events.tsv names sounds in stim_file.
  soundtrack:
  # Table of onset, duration, trial_type in soundtrack time; matched to events.tsv.
  blocks:
  # The trial types to model; empty: all.
  conditions: []
  # Fit each trial type apart. That is done anyway if they share a sound.
  separate_conditions: false
  # Table of subject, stimulus, response, [onset]; its paths are relative to it.
  trials:
  # Sampling rate of the arrays that the trials table names, in Hz.
  rate:
  # A channel that recorded the sound. If set, each sound is aligned by finding it there.
  audio_channel:
  # Channels to use although they would be left out, by subject, as in {"02": [T01, T02]}.
  keep_channels: {}
  # Further channels to leave out, by subject.
  drop_channels: {}
  # An MNE montage, such as biosemi64, for EEG channels without standard names or positions.
  montage:
  # The column of electrodes.tsv or a channels table that names regions, if not a usual one.
  region_column:
  # What the target `download` fetches into `bids`, as in ds003688@1.0.7.
  openneuro:

# From raw recordings to responses.
preprocessing:
  # The band's amplitude or waveform; auto: amplitude for intracranial channels only.
  measure: auto
  # [low, high] in Hz; auto: [60, 120] (high gamma) for amplitude, [0.5, 8] for waveform.
  band: auto
  # Frames per second of the responses made from raw recordings.
  rate: 125.0
  # Or average, bipolar, none; auto: the quieter half of the contacts, the average for EEG.
  reference: auto
  # mask: find bursts in each channel, also of ready arrays, and leave them out; or keep.
  artefacts: mask
  # remove: where EEG or MEG waveforms show blinks, subtract them; or keep.
  blinks: remove
  # The mains frequency in Hz, notched with its harmonics; or auto, or none.
  notch: auto

# Feature sets; also envelope, onsets, pitch, thalamocortical, given, your own, and `a+b`.
features: [time, freq, smtm]

# From sounds to features.
extraction:
  # Of the spectrogram behind freq, smtm and envelope: log, cube-root, or none (the paper).
  compression: log
  # The spectrogram's highest channel in Hz; empty: as high as the sounds go. Paper: 7040.
  top_frequency:
  # Feature sets of your own, as `name: path` to arrays, annotations or a Python file.
  custom: {}
  # Layers of speech models, as `name: {model: openai/whisper-tiny, layer: 2}`.
  embeddings: {}
  # States of another study's networks, as `name: path` to its fit. Read them out by ridge.
  transfer: {}

# Encoding models; also any <layers>-lstm<units>, mlp, cnn, banded-ridge and ensemble.
models: [ridge, lagged-ridge, 1-lstm20, 1-lstm50, 1-lstm100, 2-lstm20, 2-lstm50, 2-lstm100]

# Models of your own, as `name: file.py:Class`; list their names under `models` too.
custom_models: {}

# Cross-validation.
folds:
  # Number of folds.
  count: 5
  # Share of the data that each fold tests on; empty: 1 / count, which tests every frame.
  test:
  # Share of the data that stops the networks' training.
  validation: 0.05
  # Seconds left unused on either side of a held-out stretch.
  guard: 0.5
  # Hold out all copies of a sound together. Only a periodic stimulus is a reason not to.
  keep_copies_together: true

# The linear models.
ridge:
  # First and last lag of the TRFs in seconds; a negative lag comes before the sound.
  lags: [0.0, 0.5]
  # Resolution of the TRF priors that widen with the lag: bumps spaced logarithmically.
  bumps: 12
  # How many ridge penalties cross-validation tries.
  penalties: 50

# The LSTMs, mlp and cnn.
networks:
  # Training ends here at the latest; the report flags fits that get this far.
  max_epochs: 200
  # Epochs without a better validation loss before training stops; steps shrink meanwhile.
  patience: 5
  # AdamW's basic step size; the LSTMs and cnn scale it for each kind of weight.
  learning_rate: 0.003
  # The most stretches of sound that are trained on side by side.
  batch: 8
  # Seconds that gradients reach back.
  truncation: 0.5
  # Candidates, such as [0, 0.1, 1]; each fold keeps the best on its validation data.
  weight_decay: [0.0]
  # Share of inputs and hidden units dropped in training.
  dropout: 0.0
  # Train on a few mixtures of correlated features, and of over 256 electrodes.
  mixtures: true
  # Fits from different starting weights; the report gives their spread.
  seeds: 1
  # kernels (fast on a CPU) or xla (any device); auto takes the kernels where they can run.
  backend: auto

# Fit a feature set's networks in one job, which fills a GPU; on CPUs it leaves cores idle.
batch_models: false

# Significance and model comparison.
statistics:
  # An electrode is significant if its corrected p value is under this.
  alpha: 0.001
  # The correction for the number of electrodes: bonferroni or fdr. The tables give both.
  correction: bonferroni

# Backward models, which reconstruct the sound from the responses.
decoding:
  # Feature sets to reconstruct from each recording's channels, such as [envelope].
  targets: []
  # How long after the sound the responses are read, first and last, in seconds.
  lags: [-0.1, 0.4]
  # Lengths in seconds of the windows in which a reconstruction is matched to its sound.
  windows: [1.0, 2.0, 5.0, 10.0, 30.0]

# Training on one trial type and testing on another.
generalisation:
  # Models to train on each trial type and test on every other, such as [lagged-ridge].
  models: []

# The recognition branch.
letters:
  # A folder in ISOLET's naming, or a table of path, label, speaker.
  corpus:
  # A list of words, one to a line, on which to test context. Without it, random ones.
  words:
  # Shares of the speakers, and of the utterances, to train on.
  train_fractions: [0.1, 0.25, 0.5, 0.9]
  # Rotations for each share; `auto` is 10, or down to 3 in a large corpus. The demo runs 2.
  splits: auto
  # Cortical areas in parallel; more are slower and slightly more accurate.
  areas: 96
  # Models scored on the same splits. Add `pretrained` if the extra `speech` is installed.
  baselines: [literal, mfcc-dtw, mfcc-svm]
  # The speech model under the baseline `pretrained`.
  pretrained:
    # A Whisper or wav2vec 2.0 model: a Hugging Face name, or a folder.
    model: facebook/wav2vec2-base-960h
    # The layer that is read out: 0 is the first transformer layer's input, and -1 the last.
    layer: 6

# Seeds everything that is random.
seed: 0
