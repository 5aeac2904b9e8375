"""Can the results be trusted? Recordings, folds and learning curves."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from heschl.report.page import Block, Figure, Heading, Paragraph, Section, Table
from heschl.report.results import Results
from heschl.report.style import COLOURS, GREY, WIDTH, panels
from heschl.report.words import count

SPECTRA_PER_FIGURE, GROUPS_SHOWN = 24, 6
ROLES = {"unused": "#ffffff", "training": "#cccccc", "validation": COLOURS[4], "test": COLOURS[0]}


def section(results: Results) -> Section:
    recordings = results.recordings
    summary = pd.DataFrame([_summary(name, data) for name, data in recordings.items()])
    excluded = pd.DataFrame(
        [
            (name, channel, reason)
            for name, data in recordings.items()
            if "reason" in data
            for channel, reason in zip(data["excluded"].values, data["reason"].values, strict=True)
        ],
        columns=["recording", "channel", "reason"],
    )
    section = Section("Quality")
    section.blocks += [
        Heading("Recordings"),
        Table("recordings", summary.dropna(axis=1, how="all"), "The recordings."),
        Table(
            "excluded-channels",
            excluded,
            f"{count(len(excluded), 'channel')} left out, and why.",
            folded=True,
        ),
        *_spectra({name: data for name, data in recordings.items() if "spectrum" in data}),
        *_clocks({name: data for name, data in recordings.items() if "clock_residual" in data}),
        Heading("Folds"),
        *_folds(results),
    ]
    _learning(section, results)
    return section


def _summary(name: str, data: xr.Dataset) -> dict[str, object]:
    row = {
        "recording": name,
        "source": data.attrs["source"],
        "electrodes": data.sizes["electrode"],
        "excluded": data.sizes.get("excluded", 0),
        "space": data.attrs["space"] or None,
        "mains_hz": data.attrs.get("mains"),
        "drift_ppm": data.attrs.get("drift_ppm"),
    }
    if "clock_residual" in data:
        used = data["marker_used"].values.astype(bool)
        row["markers_used"] = f"{used.sum()} of {len(used)}"
        row["worst_used_ms"] = 1000 * np.abs(data["clock_residual"].values[used]).max(initial=0)
    return row


def _spectra(recordings: dict[str, xr.Dataset]) -> list[Block]:
    if not recordings:
        return [Paragraph("The responses came ready made, so heschl cleaned nothing.")]
    blocks: list[Block] = []
    for page, start in enumerate(range(0, len(recordings), SPECTRA_PER_FIGURE), 1):
        names = list(recordings)[start : start + SPECTRA_PER_FIGURE]
        height, width = (1.15, WIDTH) if len(names) > 4 else (1.9, min(WIDTH, 3 * len(names)))
        figure, axes = panels(len(names), columns=4, height=height, width=width)
        for ax, name in zip(axes, names, strict=True):
            spectrum = recordings[name]["spectrum"].sel(cleaning=["before", "after"]).load()
            decibels = 10 * np.log10(spectrum.where(spectrum > 0))
            for values, colour, label in zip(
                decibels, (COLOURS[4], COLOURS[0]), ("before", "after"), strict=True
            ):
                ax.plot(spectrum["frequency"], values, color=colour, linewidth=0.7, label=label)
            ax.set_ylim(bottom=max(ax.get_ylim()[0], decibels[0].min() - 20))  # notches are deep
            ax.set_title(name.replace("_", " "), fontsize=6)
            ax.locator_params(nbins=3)
        figure.supxlabel("Frequency (Hz)", fontsize=8)
        figure.supylabel(f"Power (dB re 1 {spectrum.attrs['units']})", fontsize=8)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        caption = "Median power over electrodes, before and after cleaning."
        blocks.append(Figure(f"spectra-{page}", figure, caption))
    return blocks


def _clocks(recordings: dict[str, xr.Dataset]) -> list[Block]:
    if not recordings:
        return []
    names = list(recordings)
    table = pd.concat(
        pd.DataFrame(
            {
                "recording": name,
                "marker_time_s": data["marker_time"].values,
                "residual_ms": 1000 * data["clock_residual"].values,
                "used": data["marker_used"].values.astype(bool),
            }
        )
        for name, data in recordings.items()
    )
    figure, (ax,) = panels(height=0.9 + 0.15 * len(names))
    for used, marker, colour in (True, "o", COLOURS[0]), (False, "X", COLOURS[1]):
        own = table[table["used"] == used]
        rows, label = (
            [names.index(name) for name in own["recording"]],
            "used" if used else "left out",
        )
        ax.plot(
            own["residual_ms"], rows, marker, color=colour, markersize=3.5, alpha=0.7, label=label
        )
    ax.axvline(0, color="black", linewidth=0.5)
    reach = max(12, 1.5 * table["residual_ms"].abs().max())
    ticks = np.array([5, 10, 100, 1000, 10_000, 100_000])
    ax.set_xscale("symlog", linthresh=10)
    ax.set_xticks([*-ticks, 0, *ticks], map(str, [*-ticks, 0, *ticks]))
    ax.set_yticks(range(len(names)), names)
    ax.set(xlim=(-reach, reach), ylim=(len(names) - 0.5, -0.5), xlabel="Off the fitted line (ms)")
    figure.legend(loc="outside upper right", ncols=2)
    caption = "Each marker's residual from the clock fit. The scale is logarithmic beyond 10 ms."
    return [
        Figure("clock-residuals", figure, caption),
        Table("clock-residuals", table, "The residuals, marker by marker.", folded=True),
    ]


def _folds(results: Results) -> list[Block]:
    roles = {group.name: group.dataset["role"].values for group in results.groups}
    shown, folds = results.groups[:GROUPS_SHOWN], results.scores.sizes["fold"]
    figure, axes = panels(len(shown), columns=1, height=0.75 + 0.13 * folds)
    for ax, group in zip(axes, shown, strict=True):
        role = roles[group.name]
        ax.imshow(
            role[:, :: 1 + role.shape[1] // 4000],
            cmap=ListedColormap(list(ROLES.values())),
            vmin=0,
            vmax=len(ROLES) - 1,
            aspect="auto",
            interpolation="none",
            extent=(0, role.shape[1] / results.rate, folds + 0.5, 0.5),
        )
        joins = group.dataset["segment_frames"].values.cumsum()[:-1] / results.rate
        ax.plot(joins, np.full(len(joins), 0.5), "|", color="black", markersize=7)
        ax.set_yticks(range(1, folds + 1))
        ax.set(ylabel="Fold", title=group.name if len(roles) > 1 else "")
    axes[-1].set_xlabel("Modelled sound, end to end (s)")
    keys = [Patch(fc=colour, ec=GREY, label=role) for role, colour in ROLES.items()]
    figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))
    table = pd.DataFrame(
        [
            (name, fold, *np.bincount(row, minlength=len(ROLES)) / results.rate)
            for name, role in roles.items()
            for fold, row in enumerate(role, 1)
        ],
        columns=["group", "fold", *(f"{role}_s" for role in ROLES)],
    )
    caption = "The folds that all models share. Ticks on top mark joins between segments."
    if len(shown) < len(roles):
        caption += f" The first {len(shown)} of {len(roles)} groups of recordings are drawn."
    return [
        Figure("folds", figure, caption),
        Table("folds", table, "Seconds in each role.", folded=True),
    ]


def _curves(ax: Axes, fit: xr.Dataset, colour: str) -> pd.DataFrame:
    """Draw a fit's learning curves, and give a row on each fold and seed."""
    for loss, alpha in ("train_loss", 0.25), ("validation_loss", 0.9):
        curves = fit[loss].values.reshape(-1, fit.sizes["epoch"])
        lines = [np.column_stack([np.arange(len(curve)) + 1, curve]) for curve in curves]
        ax.add_collection(LineCollection(lines, color=colour, alpha=alpha, linewidth=0.6))
    runs = fit[["best_epoch", "hit_limit", "weight_decay"]].to_dataframe(["fold", "seed"])
    runs = runs.reset_index().astype({"hit_limit": bool})
    runs[["fold", "seed", "best_epoch"]] += 1
    runs["epochs"] = np.isfinite(curves).sum(axis=1)
    limited = runs[runs["hit_limit"]]
    ax.plot(limited["epochs"], curves[limited.index, limited["epochs"] - 1], "x", color="black")
    return runs


def _learning(section: Section, results: Results) -> None:
    networks = [fit for fit, data in results.groups[0].fits.items() if "validation_loss" in data]
    if not networks:
        return
    sets, models = (list(dict.fromkeys(names)) for names in zip(*networks, strict=True))
    colours = {features: COLOURS[n % len(COLOURS)] for n, features in enumerate(sets)}
    figure, axes = panels(len(models), height=2, width=min(WIDTH, 4 * len(models)))
    tables = []
    for features, model in networks:
        ax = axes[models.index(model)]
        for group in results.groups:
            runs = _curves(ax, group.fits[features, model], colours[features])
            names = pd.DataFrame([{"group": group.name, "features": features, "model": model}])
            tables.append(names.merge(runs, how="cross"))
        ax.autoscale_view()
        ax.set(title=model, xlabel="Epoch", ylabel="Loss" if models.index(model) % 3 == 0 else "")
        ax.locator_params(nbins=4)
    keys = [Line2D([], [], color=colour, label=features) for features, colour in colours.items()]
    keys.append(Line2D([], [], color="black", marker="x", ls="", label="epoch limit"))
    figure.legend(handles=keys, loc="outside upper right", ncols=min(len(keys), 6))

    table = pd.concat(tables)
    section.blocks.append(Heading("Learning curves"))
    if limited := int(table["hit_limit"].sum()):
        warning = (
            f"The epoch limit stopped {limited:,} of {count(len(table), 'network fit')}, so their "
            "scores may be too low. Raise networks.max_epochs."
        )
        section.findings.append(warning)
        section.blocks.append(Paragraph(warning, warning=True))
    caption = "Validation loss (dark) and training loss (faint) of each fold and seed."
    section.blocks += [
        Figure("learning-curves", figure, caption),
        Table("training", table, "How each fit ended; epochs count from 1.", folded=True),
    ]
