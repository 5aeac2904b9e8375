"""Electrode maps: on a template brain for template coordinates, otherwise subject by subject."""

from math import ceil

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from heschl.report.page import Block, Figure, Paragraph
from heschl.report.results import Results
from heschl.report.style import GREY, SEQUENTIAL, panels
from heschl.report.words import count

# The BIDS coordinate systems that match an adult MNI brain to within a few millimetres.
TEMPLATES = r"(?i)MNI(152.*|305|Colin27)?|ICBM452.*|IXI549Space|fsaverage\d?"
COLUMNS, PER_FIGURE = 3, 21


def positions(results: Results) -> np.ndarray:
    """(electrode, axis) in mm, in the order of the scores."""
    scores = results.scores
    names = pd.MultiIndex.from_arrays([scores["recording"].values, scores["name"].values])
    tables = {name: data["position"].to_pandas() for name, data in results.recordings.items()}
    return pd.concat(tables).reindex(names).to_numpy()


def map_blocks(results: Results, fit: int, test: str, name: str, lead: str) -> list[Block]:
    """Maps of a fit's r, coloured where the variable `test` of the scores holds."""
    scores = results.scores
    spaces = {name: data.attrs["space"] for name, data in results.recordings.items()}
    contacts = pd.DataFrame(positions(results), columns=list("xyz")).assign(
        subject=scores["subject"].values,
        space=[spaces[recording] for recording in scores["recording"].values],
        r=scores["r"].values[fit],
        passed=scores[test].values[fit],
    )
    placed = contacts.dropna(subset=["x", "y"]).sort_values("r")
    if placed.empty:
        return [Paragraph("No electrode has a position, so there is no map.")]
    high = max(contacts["r"].max(), 0.05)
    caption = (
        f"{lead} that {results.label(fit)} predicts significantly, coloured by r; "
        "the others are small and grey."
    )
    blocks: list[Block] = []
    standard = placed["space"].str.fullmatch(TEMPLATES) & placed["z"].notna()
    if standard.any():
        figure = _on_template(placed[standard], high)
        systems = ", ".join(sorted(set(placed["space"][standard])))
        note = f"Coordinates are in {systems}; the outlines are nilearn's, of the MNI brain."
        blocks.append(Figure(f"{name}-template", figure, f"{caption} {note}"))
    subjects = list(placed[~standard].fillna({"z": 0}).groupby(["subject", "space"]))
    for page, start in enumerate(range(0, len(subjects), PER_FIGURE), 1):
        figure = _by_subject(subjects[start : start + PER_FIGURE], high)
        note = (
            "Each subject is drawn in its own coordinates, so no template brain applies. Left: y "
            "across and z up (in ACPC, from the side, facing right). Right: x across and y up "
            "(from above)."
        )
        blocks.append(Figure(f"{name}-subjects-{page}", figure, f"{caption} {note}"))
    if missing := len(contacts) - len(placed):
        note = f"Fitted and listed, but without a position to draw: {count(missing, 'electrode')}."
        blocks.append(Paragraph(note))
    return blocks


def _dots(ax: Axes, x: pd.Series, y: pd.Series, contacts: pd.DataFrame, high: float) -> None:
    passed = contacts["passed"]
    ax.plot(x[~passed], y[~passed], ".", color=GREY, markersize=2, zorder=2)
    style: dict = {
        "cmap": SEQUENTIAL,
        "vmin": 0,
        "vmax": high,
        "edgecolors": "black",
        "linewidths": 0.3,
    }
    ax.scatter(x[passed], y[passed], 14, contacts["r"][passed], zorder=3, **style)
    ax.set_aspect("equal")
    ax.set_axis_off()


def _colour_bar(figure: matplotlib.figure.Figure, ax: Axes) -> None:
    shrink = min(1.2 / figure.get_figheight(), 0.8)
    figure.colorbar(ax.collections[-1], ax=figure.axes, label="Spearman r", shrink=shrink, pad=0.02)


def _on_template(contacts: pd.DataFrame, high: float) -> matplotlib.figure.Figure:
    from nilearn.plotting.glass_brain import plot_brain_schematics  # slow, and seldom needed

    figure, axes = panels(3, height=2.2)
    left = contacts["x"] < 0
    views = ("Left", contacts[left]), ("From above", contacts), ("Right", contacts[~left])
    for ax, (title, shown) in zip(axes, views, strict=True):
        across, up, along = list("xyz" if shown is contacts else "yzx")
        corners = np.reshape(plot_brain_schematics(ax, along, alpha=0.4), (2, 2)).T
        ax.update_datalim(corners)
        _dots(ax, shown[across], shown[up], shown, high)
        ax.set_title(title)
    axes[0].invert_xaxis()
    _colour_bar(figure, axes[0])
    return figure


def _by_subject(subjects: list[tuple], high: float) -> matplotlib.figure.Figure:
    """All on one pair of axes and one scale; a pair of axes for each is many times slower."""
    columns = min(COLUMNS, len(subjects))
    rows = ceil(len(subjects) / columns)
    cell = 1.15 * max(20, *(np.ptp(own[list("xyz")], axis=0).max() for _, own in subjects))
    step = np.array([2.15, -1.25]) * cell
    figure, (ax,) = panels(
        height=0.3 + rows * 1.25 * 6.2 / 2.15 / max(columns, 2), width=min(7, 0.8 + 3.1 * columns)
    )
    views = []
    for n, ((subject, space), own) in enumerate(subjects):
        x, y = step * divmod(n, columns)[::-1]
        centred = own[list("xyz")] - (own[list("xyz")].min() + own[list("xyz")].max()) / 2
        for shift, (across, up) in enumerate([("y", "z"), ("x", "y")]):
            at = {"x": x + centred[across] + (shift + 0.5) * cell, "y": y + centred[up] - cell / 2}
            views.append(own.assign(**at))
        outline = np.array([[0, 2, 2, 0, 0, 1, 1], [0, 0, -1, -1, 0, 0, -1]]) * cell
        ax.plot(x + outline[0], y + outline[1], color="#dddddd", linewidth=0.6)
        ax.text(x, y + 0.03 * cell, subject + (f" ({space})" if space else ""), va="bottom", size=7)
    contacts = pd.concat(views, ignore_index=True)
    _dots(ax, contacts["x"], contacts["y"], contacts, high)
    bar, foot = 10 ** np.floor(np.log10(cell / 2)), rows * step[1] + 0.15 * cell
    ax.plot([0, bar], [foot, foot], color="black")
    ax.text(bar + 0.04 * cell, foot, f"{bar:g} mm", va="center", size=7)
    ax.margins(0.01)
    _colour_bar(figure, ax)
    return figure
