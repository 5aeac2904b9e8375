"""The leading analysis: which electrodes are predicted, and which model predicts them best."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from heschl.report.maps import map_blocks
from heschl.report.page import Block, Figure, Heading, Paragraph, Section, Table
from heschl.report.results import Results
from heschl.report.style import COLOURS, GREY, model_panels
from heschl.report.words import count, listing, p_value
from heschl.stats.paired import families
from heschl.stats.significance import LEVEL


def section(results: Results) -> Section:
    coverage = _coverage_finding(results)
    section = Section("Model comparison", findings=[coverage], headlines=[coverage])
    if results.simulated:
        section.simulated = "The encoding study's recordings are simulated; no brain made them."
    section.findings += _constant_findings(results)
    if results.subjects.names:
        verdicts = [_verdict(results, name) for name in set(results.scores["features"].values)]
        section.findings += [sentence for _, sentence in sorted(verdicts, reverse=True)]
        section.headlines.append(max(verdicts)[1].split(". ")[0].rstrip(".") + ".")
        section.blocks += _comparison_blocks(results)
    else:
        nothing = "No electrode responds reliably enough to compare models on."
        section.findings.append(nothing)
        section.blocks.append(Paragraph(nothing, warning=True))
    if len(set(results.scores["subject"].values)) == 1 or len(results.subjects.names) == 1:
        section.findings.append(
            "The evidence comes from one subject. It speaks for these electrodes on new sounds "
            "like those tested, and says nothing about other subjects."
        )

    tables = results.tables
    models = "Mean r of each model. Columns that begin with sample_ hold for these subjects only."
    paired = "Each pair of models; a positive difference favours model_a."
    counts = "Significant electrodes by each test and correction."
    section.blocks += [
        Table("models", tables["models"], models, folded=True),
        Table("paired", tables["paired"], paired, folded=True),
        Heading("Where the models predict"),
        Table(
            "significant-electrodes",
            by_model(tables["coverage"], "significant"),
            f"Significant electrodes, of {results.scores.sizes['electrode']:,} "
            f"({results.threshold}).",
        ),
        Table("coverage", tables["coverage"], counts, folded=True),
        *map_blocks(results, results.widest, "significant", "map", "Electrodes"),
    ]
    return section


def by_model(coverage: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each model and a column for each feature set."""
    table = coverage.pivot(index="model", columns="features", values=column).convert_dtypes()
    ordered = table.loc[coverage["model"].unique(), coverage["features"].unique()]
    return ordered.reset_index(allow_duplicates=True)


def _coverage_finding(results: Results) -> str:
    scores = results.scores
    total = (
        f"{count(scores.sizes['electrode'], 'electrode')} in "
        f"{count(len(set(scores['subject'].values)), 'subject')}"
    )
    found = int(scores["significant"][results.widest].sum())
    if not found:
        return f"No electrode is predicted above chance ({total}; {results.threshold})."
    most = "; no model predicts more" if len(results.fits) > 1 else ""
    return (
        f"Of {total}, {results.label(results.widest)} predicts {found:,} above chance "
        f"({results.threshold}){most}."
    )


def _constant_findings(results: Results) -> list[str]:
    scores = results.scores
    scored = scores["fold_weight"].values.any(axis=1)
    constant = ~scores["fold_variance"].values.any(axis=2) & scored
    findings = []
    if constant.any():
        fits = [
            f"{results.label(fit)} ({count(n, 'electrode')})"
            for fit, n in enumerate(constant.sum(axis=1))
            if n
        ]
        findings.append(f"The prediction is constant, and scores r = 0, for {listing(fits)}.")
    if not scored.all():
        findings.append(
            f"The response is missing or constant in all test data, and scores r = 0, for "
            f"{count((~scored).sum(), 'electrode')}."
        )
    return findings


def _verdict(results: Results, features: str) -> tuple[float, str]:
    """The best mean r on a feature set, and what can be said of the model that has it."""
    own = results.tables["models"].query("features == @features")
    means = own.set_index("model")["r_responsive"]
    best, r = means.idxmax(), means.max()
    score = f"mean r = {r:.2f} on responsive electrodes"
    if len(means) == 1:
        return r, f"On {features}, {best} reaches {score}. No other model was fitted to it."
    pairs = results.tables["paired"].query("features == @features")
    pairs = pairs.assign(other=pairs["model_b"].where(pairs["model_a"] == best, pairs["model_a"]))
    pairs = pairs.query("(model_a == @best or model_b == @best) and other in @means.index")
    general = pairs["p_holm"] < LEVEL
    here = ~general & (pairs["sample_p_holm"] < LEVEL)
    sentences = [f"On {features}, {best} scores highest, with {score}."]
    if general.any():
        sentences.append(f"Across subjects it beats {_margins(pairs[general], 'p_holm')}.")
    if here.any():
        margins = _margins(pairs[here], "sample_p_holm")
        sentences.append(
            f"In these subjects it beats {margins}; that it would in others is not shown."
            if len(results.subjects.names) > 1
            else f"In this subject it beats {margins}."
        )
    if unclear := pairs["other"][~general & ~here].tolist():
        others = "the other models" if len(unclear) > 3 else listing(unclear)
        sentences.append(f"Its lead over {others} may be chance.")
    return r, " ".join(sentences)


def _margins(pairs: pd.DataFrame, p: str) -> str:
    low, high = (f"{size:#.2g}" for size in pairs["difference"].abs().agg(["min", "max"]))
    margin = low if low == high else f"{low} to {high}"
    worst = p_value(pairs[p].max())
    worst = worst if len(pairs) == 1 else f"all {worst.replace('=', '≤')}"
    return f"{listing(pairs['other'])} by {margin} ({worst}, Holm corrected)"


def _estimates(ax: Axes, results: Results, rows: dict[int, np.ndarray]) -> None:
    """Each row's subjects as dots, and their mean with its intervals."""
    subjects = results.subjects
    estimates = pd.DataFrame([subjects.estimate(values) for values in rows.values()], list(rows))
    if len(subjects.names) > 1:
        dots = np.array([subjects.means(values) for values in rows.values()])
        heights = np.add.outer(list(rows), np.linspace(0.2, 0.4, dots.shape[1]))
        ax.plot(dots.ravel(), heights.ravel(), ".", color=GREY, markersize=3)
    for scope, colour, width in ("sample_", COLOURS[5], 3), ("", COLOURS[0], 1):
        ends = estimates[f"{scope}ci_low"], estimates[f"{scope}ci_high"]
        ax.hlines(estimates.index, *ends, color=colour, linewidth=width)
    ax.plot(estimates["mean"], estimates.index, "o", color=COLOURS[0], markersize=3.5)
    ax.axvline(0, color="black", linewidth=0.5)


def _comparison_blocks(results: Results) -> list[Block]:
    subjects, r = results.subjects, results.scores["fold_r"].values
    sets = families(results.scores)
    models = list(dict.fromkeys(model for _, model in results.fits))
    marks = (
        "Bars are 95% intervals for this subject, over folds."
        if len(subjects.names) == 1
        else "Grey dots are subjects, and the blue dot is their mean. Its 95% interval is the thin "
        "line for subjects at large, and the thick one for these subjects."
    )
    figure, axes = model_panels(list(sets), models, "Spearman r")
    for ax, fits in zip(axes, sets.values(), strict=True):
        _estimates(ax, results, {models.index(model): r[fit] for model, fit in fits.items()})
    selection = (
        "An electrode is responsive in a fold if any model predicts it in the other folds, so no "
        "score both selects an electrode and is compared on it."
        if r.shape[2] > 1
        else "A single fold can neither select electrodes nor show how scores vary with the sound."
    )
    blocks: list[Block] = [
        Paragraph(
            f"Models are compared on {count(subjects.electrodes.sum(), 'responsive electrode')} "
            f"in {count(len(subjects.names), 'subject')}. {selection}"
        ),
        Figure("model-scores", figure, f"Mean test score on responsive electrodes. {marks}"),
    ]
    if len(models) == 1:
        return blocks

    # Only banded-ridge can be absent from a feature set, so it never serves as the reference.
    reference = min(models, key=lambda model: (model != "lagged-ridge", model == "banded-ridge"))
    others = [model for model in models if model != reference]
    figure, axes = model_panels(list(sets), others, f"r minus that of {reference}")
    for ax, fits in zip(axes, sets.values(), strict=True):
        rows = {n: r[fits[m]] - r[fits[reference]] for n, m in enumerate(others) if m in fits}
        _estimates(ax, results, rows)
    caption = (
        f"Each model against {reference}, electrode by electrode. {marks} "
        "The intervals are not corrected for the number of pairs; the table's Holm p values are."
    )
    return [*blocks, Figure("model-differences", figure, caption)]
