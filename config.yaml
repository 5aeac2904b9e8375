# Every setting of heschl, at its default. A config.yaml in the working directory overrides these
# key by key, so it needs only the keys that you change. Paths are relative to that directory.

# The encoding study. With neither this nor letters.corpus set, a simulated demo runs.
study:
  # Root of a BIDS data set; set this or `trials`.
  bids:
  # The BIDS task; needed if there are several.
  task:
  # Empty: all that have the task and the channel types.
  subjects: []
  # The kinds of channel to model: ecog, seeg, dbs, eeg.
  channel_types: [ecog]
  # The one sound that everybody heard. Without it, events.tsv names sounds in stim_file.
  soundtrack:
  # Table of onset, duration, trial_type in soundtrack time; matched to events.tsv.
  blocks:
  # The trial types to model; empty: all.
  conditions: []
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
  # What the target `download` fetches into `bids`, as in ds003688@1.0.7.
  openneuro:

# From raw recordings to responses.
preprocessing:
  # The high-frequency band, in Hz.
  band: [60.0, 120.0]
  # Frames per second of the responses made from raw recordings.
  rate: 125.0
  # average, bipolar or none.
  reference: average
  # The mains frequency in Hz, notched with its harmonics; or auto, or none.
  notch: auto

# Feature sets; also envelope, thalamocortical, given, and those under extraction.custom.
features: [time, freq, smtm]

# From sounds to features.
extraction:
  # Applied to the spectrogram behind freq, smtm and envelope: cube-root, or none (the paper).
  compression: cube-root
  # Feature sets of your own, as `name: path` to arrays or annotation tables.
  custom: {}

# Encoding models; also any <layers>-lstm<units>, mlp, cnn, banded-ridge and ensemble.
models: [ridge, lagged-ridge, 1-lstm20, 1-lstm50, 1-lstm100, 2-lstm20, 2-lstm50, 2-lstm100]

# Cross-validation.
folds:
  # Number of folds.
  count: 5
  # Share of the data that each fold tests on; the folds' test sets are disjoint.
  test: 0.05
  # Share of the data that stops the networks' training.
  validation: 0.05
  # Seconds left unused on either side of a held-out stretch.
  guard: 0.5

# The linear models.
ridge:
  # First and last lag of the lagged models, in seconds.
  lags: [0.0, 0.5]
  # Triangular bumps, spaced logarithmically, that span the lags.
  bumps: 12
  # Points in the grid of effective degrees of freedom.
  penalties: 50

# The LSTMs, mlp and cnn.
networks:
  # Training ends here at the latest; the report flags fits that get this far.
  max_epochs: 200
  # Epochs without a better validation loss before training stops.
  patience: 30
  # Adam's step size.
  learning_rate: 0.003
  # Stretches of sound trained on side by side.
  batch: 32
  # Seconds that gradients reach back.
  truncation: 0.5
  # Candidates, such as [0, 0.1, 1]; each fold keeps the best on its validation data.
  weight_decay: [0.0]
  # Share of inputs and hidden units dropped in training.
  dropout: 0.0
  # Fits from different starting weights; the report gives their spread.
  seeds: 1

# Fit a feature set's networks in one job, which fills a GPU; on CPUs it leaves cores idle.
batch_models: false

# Significance and model comparison.
statistics:
  # An electrode is significant if its corrected p value is under this.
  alpha: 0.001
  # The correction for the number of electrodes: bonferroni or fdr. The tables give both.
  correction: bonferroni

# The recognition branch.
letters:
  # A folder in ISOLET's naming, or a table of path, label, speaker.
  corpus:
  # Shares of the speakers, and of the utterances, to train on.
  train_fractions: [0.1, 0.25, 0.5, 0.9]
  # Rotations of the training part, for each share. The demo runs at most 3.
  splits: 10
  # Cortical areas in parallel; more are slower and slightly more accurate.
  areas: 96
  # Models scored on the same splits. The time of mfcc-dtw grows with the corpus squared.
  baselines: [literal, mfcc-dtw, mfcc-svm]

# Seeds everything that is random.
seed: 0
