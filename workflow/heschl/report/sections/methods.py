"""The methods paragraphs, written from the settings and files of this run."""

import platform
from importlib.metadata import version

import numpy as np

from heschl import __version__
from heschl.audio.compression import FLOOR
from heschl.core.defaults import MANY_ELECTRODES, WEAK_PATTERN
from heschl.core.model import TEST, TRAIN, UNUSED
from heschl.evaluation.dataset import Dataset
from heschl.models.linear.moments import INNER_FOLDS
from heschl.models.registry import model_spec
from heschl.report.names import feature_meaning, model_methods
from heschl.report.page import Section
from heschl.report.results import Results
from heschl.report.sections.folds import timeline_sentence
from heschl.report.sections.preprocessing import recording_methods
from heschl.report.words import count, listing, when
from heschl.settings.features import feature_parts
from heschl.stats.onsets import ONSET_SECONDS
from heschl.stats.significance import LEVEL

PACKAGES = "jax", "optax", "mne", "numpy", "scipy", "xarray", "matplotlib"
FROM_THE_SPECTROGRAM = {"freq", "smtm", "envelope"}
COMPRESSIONS = {
    "log": "Its amplitudes a were pooled over about 0.3 octave and compressed as "
    f"log(1 + a / floor), with the floor {-20 * np.log10(FLOOR):.0f} dB under the sounds' "
    "typical amplitude.",
    "cube-root": "Its amplitudes were compressed by a cube root.",
    "none": "Its amplitudes were not compressed.",
}
SOURCES = {
    "onsets": "Acoustic edges were peaks in the rise of the envelope (Oganian & Chang, 2019).",
    "pitch": "Pitch was tracked by YIN (de Cheveigné & Kawahara, 2002).",
}


def section(results: Results) -> Section:
    """The methods of the encoding study. Each further analysis adds its own paragraph."""
    paragraphs = recording_methods, _features, _folds, _models, _statistics
    return Section("", methods=[write(results) for write in paragraphs])


def software(seed: int) -> Section:
    """The versions with which the report was made."""
    versions = listing(f"{name} {version(name)}" for name in PACKAGES)
    sentence = (
        f"The analysis ran in heschl {__version__} with random seed {seed}, on Python "
        f"{platform.python_version()} with {versions}."
    )
    return Section("", methods=[sentence])


def _features(results: Results) -> str:
    names = dict.fromkeys([*results.features, *(features for features, _ in results.fits)])
    sets = [f"“{name}”, {feature_meaning(results, name)}" for name in names]
    sentences = [
        f"The sound was described by {count(len(sets), 'feature set')}: {'; '.join(sets)}."
    ]
    if FROM_THE_SPECTROGRAM & set(names):
        sentences.append(
            "The auditory spectrogram followed a model of the cochlea (Chi et al., 2005), with 24 "
            f"channels to the octave. {COMPRESSIONS[results.settings.extraction.compression]}"
        )
    return " ".join([*sentences, *(text for name, text in SOURCES.items() if name in names)])


def _folds(results: Results) -> str:
    folds, roles = results.settings.folds, [group.data.roles for group in results.groups]
    guarded = any(((own == UNUSED) & own.any(axis=0)).any() for own in roles)
    guard = f", and left {folds.guard:g} s unused on either side of a held-out stretch"
    sentences = [
        timeline_sentence(results),
        f"All models shared {count(folds.count, 'fold')} of contiguous stretches or whole sounds. "
        f"Each tested on {100 * folds.test_share:.3g}% of the modelled time{when(guarded, guard)}. "
        "Test sets were disjoint, and no test response affected its fold's fit.",
    ]
    if any(_copies_cross_folds(group.data) for group in results.groups):
        sentences.append("Some sounds that recurred were both trained and tested on.")
    else:
        sentences.append(
            "No sound that a fold tested on, or copy of it, was among its training data."
        )
    if len(results.groups) > len(results.conditions):
        sentences.append(
            f"Recordings that heard different sounds were fitted apart, in {len(results.groups)} "
            "groups."
        )
    return " ".join(sentences)


def _copies_cross_folds(data: Dataset) -> bool:
    sound = np.asarray(data.stored.get("sound", np.arange(data.roles.shape[1])))
    return any(
        np.isin(sound[(role == TEST) & (sound >= 0)], sound[role == TRAIN]).any()
        for role in data.roles
    )


def _models(results: Results) -> str:
    models = list(dict.fromkeys(model for _, model in results.fits))
    specs, networks = {model: model_spec(model) for model in models}, results.settings.networks
    sentences = [model_methods(results, model) for model in models]
    linear = [model for model, spec in specs.items() if spec.kind == "linear"]
    if linear:
        sentences.append(_penalties(results, linear))
    if linear and len(linear) < len(models):
        role = "baselines" if len(linear) > 1 else "baseline"
        sentences.append(f"We used {listing(linear)} as the linear {role}.")
    if trained := [model for model, spec in specs.items() if spec.is_network]:
        sentences.append(_training(results, trained))
    if any(spec.kind == "recurrent" for spec in specs.values()):
        sentences.append(
            "In LSTMs (Hochreiter & Schmidhuber, 1997), gradients were truncated at "
            f"{1000 * networks.truncation:g} ms."
        )
    return " ".join(sentences)


def _penalties(results: Results, models: list[str]) -> str:
    combined = any(feature_parts(name)[1:] for name, model in results.fits if model in models)
    return (
        f"Ridge regressions used standardised features. For each electrode, "
        f"{results.settings.ridge.penalties} penalties were judged by {INNER_FOLDS}-fold "
        "cross-validation within the training data."
    ) + when(combined, " Each part of a combined feature set had its own penalty.")


def _mixtures(results: Results, models: list[str]) -> str:
    many = any(group.size > MANY_ELECTRODES for group in results.groups)
    return when(
        any(name == "cnn" or "-lstm" in name for name in models),
        " Networks with memory did not see principal components of the "
        f"standardised features with a variance under {WEAK_PATTERN:g}, if those were at least a "
        "quarter of all.",
    ) + when(
        many,
        f" With over {MANY_ELECTRODES} electrodes, a network was trained on those weighted sums of "
        "them that a linear fit to the training data predicted best. Each electrode was then "
        "predicted from the network's outputs by ridge regression.",
    )


def _training(results: Results, models: list[str]) -> str:
    settings = results.settings
    networks = settings.networks
    options = [
        f"basic step size {networks.learning_rate:g}",
        f"batches of up to {networks.batch} stretches",
    ]
    if any(networks.weight_decay):
        chosen = when(networks.weight_decay[1:], "chosen on the validation data from ")
        decays = listing(f"{decay:g}" for decay in networks.weight_decay)
        options.append(f"decoupled weight decay {chosen}{decays}")
    if networks.dropout:
        options.append(f"dropout {networks.dropout:g}")
    text = (
        f"Each network ({listing(models)}) predicted together all electrodes that shared their "
        "stimuli. It minimised the mean squared error on standardised data with Adam (Kingma & Ba, "
        f"2015; {', '.join(options)}). A further {100 * settings.folds.validation:g}% of the "
        "modelled time was held out for validation. The step size shrank when the validation loss "
        f"stopped falling. Training ended after {count(networks.patience, 'epoch')} without a "
        f"gain, or at {networks.max_epochs}, and the running average of the weights with the "
        "lowest validation loss was kept."
    )
    if networks.mixtures:
        text += _mixtures(results, models)
    if networks.seeds > 1:
        text += f" Each was fitted from {networks.seeds} seeds, whose scores were averaged."
    return text


def _statistics(results: Results) -> str:
    fdr = results.settings.statistics.correction == "fdr"
    over = "all electrodes" + when(len(results.conditions) > 1, " and conditions")
    sentences = [
        "The score was Spearman's correlation between predicted and observed test responses, "
        "averaged over folds. It was tested against chance with a one-sided t-test on an effective "
        "sample size, found from the autocorrelations of both series' ranks (Bartlett, 1935) and "
        "reduced for the data that folds share. Chance was the score earned by the time course "
        f"that test responses shared within {ONSET_SECONDS:g} s of a sound's start or end. "
        "Electrodes were significant at "
        f"{results.threshold}{' (Benjamini & Hochberg, 1995)' if fdr else ''} over {over}."
    ]
    if any(own.subjects.names for own in results.conditions.values()):
        sentences.append(
            "Mean scores were taken over the responsive electrodes: in each fold, those that any "
            f"fit predicted in the other folds (p < {LEVEL:g}, Bonferroni corrected over "
            "electrodes and fits)."
            if results.scores.sizes["fold"] > 1
            else "With a single fold, all electrodes counted as responsive."
        )
    subjects = max(len(own.subjects.names) for own in results.conditions.values())
    compared = {
        "models on a feature set": "paired",
        "feature sets under a model": "paired_features",
    }
    pairs = [name for name, table in compared.items() if len(results.tables[table])]
    if pairs and subjects:
        unit = (
            "Differences were averaged within subjects, and tested with subjects and folds as "
            "crossed random effects, estimated by the method of moments"
            if subjects > 1
            else "With one subject, the mean difference was tested over folds"
        )
        sentences.append(
            f"Fits were compared on these, electrode by electrode. {unit}. The variance over "
            "folds was corrected for shared training data (Nadeau & Bengio, 2003), and p values "
            f"for the number of pairs of {' or of '.join(pairs)} (Holm, 1979)."
        )
    if np.isfinite(results.scores["ceiling"]).any():
        sentences.append(
            "Pearson's r was divided by its noise ceiling (CCnorm; Schoppe et al., 2016), with the "
            "signal power estimated as the covariance between the means of odd and even repeats."
        )
    return " ".join(sentences)
