"""One look for all figures: sized for print, and legible to colour-blind readers."""

from math import ceil

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator

# Okabe and Ito's palette. Pair it with MARKERS, so that a print in grey still reads.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#999999"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
WIDTH = 7.0  # inches: two columns of a journal

STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # a fixed place spares matplotlib a slow search
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "lines.markersize": 4,
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "heschl",  # the same figure gives the same file
    "text.parse_math": False,  # a $ in a user's name is a $
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}


def panels(
    count: int = 1, *, columns: int = 3, height: float = 2.2, width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` axes, in rows that are each `height` inches high."""
    matplotlib.style.use(["default", STYLE])
    columns = min(columns, count)
    rows = ceil(count / columns)
    figure = Figure(figsize=(width, rows * height), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[n]) for n in range(count)]


def plain_log_ticks(axis: Axis, steps: tuple[float, ...] = (1,)) -> None:
    """Label a logarithmic axis with ordinary numbers; the style has no mathematical text."""
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def model_panels(titles: list[str], models: list[str], label: str) -> tuple[Figure, list[Axes]]:
    """A panel for each title, on one scale, with row n for model n."""
    columns = 2 if len(titles) == 4 else 3
    width = min(WIDTH, 2.2 + 1.8 * len(titles))
    figure, axes = panels(len(titles), columns=columns, height=0.8 + 0.2 * len(models), width=width)
    for n, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set(title=title, xlabel=label, ylim=(len(models) - 0.4, -0.5))
        ax.set_yticks(range(len(models)), models if n % columns == 0 else [])
        ax.locator_params("x", nbins=4)
        if n:
            ax.sharex(axes[0])
    return figure, axes
