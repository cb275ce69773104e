"""Charts of histories and of a study's results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

WIDTH = 9.0  # inches
BLUE, ORANGE, GREY = "#1f6fb2", "#d9622b", "#8a939e"


def panels(
    count: int, columns: int, height: float, left: float = 0.08, gap: float = 0.28
) -> tuple[Figure, list[Axes]]:
    """Return a figure with ``count`` panels, each row ``height`` inches tall."""
    rows = -(-count // columns)
    figure = Figure((WIDTH, rows * height))
    # Fixed margins, since a layout engine draws everything twice.
    bottom, top = 0.55 / height / rows, 1 - 0.35 / height / rows
    margins = {"left": left, "right": 0.98, "bottom": bottom, "top": top}
    grid = figure.add_gridspec(rows, columns, wspace=gap, hspace=0.95 / (height - 0.9), **margins)
    axes = [figure.add_subplot(grid[divmod(index, columns)]) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str) -> str:
    """Return users' text in a form that Matplotlib neither takes for mathematics nor hides."""
    shown = "".join(c if c.isprintable() else " " for c in text[:40]).replace("$", r"\$")
    return " " * shown.startswith("_") + shown


def history_chart(history: NDArray[Any], length_unit: str) -> Figure:
    """Draw fitness and genome length by generation (Michel's figures 7 and 8)."""
    figure, (fitness, length) = panels(2, 2, 3.2)
    generation, dots = history["generation"], "." if len(history) < 20 else None
    fitness.plot(generation, history["best"], color=BLUE, lw=1, marker=dots, label="best")
    fitness.plot(generation, history["mean"], color=GREY, lw=1, marker=dots, label="mean")
    fitness.set(xlabel="generation", title="Fitness in training")
    fitness.legend(frameon=False, loc="upper left")
    length.plot(generation, history["best_length"], color=BLUE, lw=1, marker=dots)
    length.plot(generation, history["mean_length"], color=GREY, lw=1, marker=dots)
    length.set(xlabel="generation", title=f"Chromosome length, in {length_unit}", ylim=(0, None))
    return figure


def histories_chart(histories: Mapping[str, Sequence[NDArray[Any]]]) -> Figure:
    """Draw each variant's median, in a band of its quartiles.

    A run that has ended keeps its last value, so the line is dotted once the first has.
    """
    titles = {
        "best": "Best fitness",
        "mean": "Mean fitness",
        "mean_length": "Mean chromosome length",
    }
    figure, axes = panels(3, 3, 3.4)
    for number, (variant, runs) in enumerate(histories.items()):
        ends, colour = [run["generation"][-1] for run in runs], f"C{number}"
        generations = np.unique([*np.linspace(1, max(ends), 300).round(), min(ends)])
        all_going = generations <= min(ends)
        for panel, column in zip(axes, titles, strict=True):
            series = [np.interp(generations, run["generation"], run[column]) for run in runs]
            low, median, high = np.percentile(series, (25, 50, 75), axis=0)
            panel.fill_between(generations, low, high, color=colour, alpha=0.18, lw=0)
            panel.plot(generations, median, ":", color=colour, lw=1.3)
            panel.plot(
                generations[all_going],
                median[all_going],
                color=colour,
                lw=1.3,
                label=plain(variant),
            )
    for panel, title in zip(axes, titles.values(), strict=True):
        panel.set(xlabel="generation", title=title)
    axes[-1].legend(fontsize=8)
    return figure


def results_chart(
    means: Sequence[Mapping[str, Any]], results: Mapping[str, Sequence[Any]]
) -> Figure:
    """Draw a panel for each measure: each variant's mean, its 95% interval, and every run."""
    measures, variants = list(dict.fromkeys(row["measure"] for row in means)), list(results)
    figure, axes = panels(
        len(measures), min(3, len(measures)), 1.3 + 0.3 * len(variants), left=0.2, gap=0.12
    )
    for row in means:
        panel, place = axes[measures.index(row["measure"])], variants.index(row["variant"])
        values = [float(result[row["measure"]]) for result in results[row["variant"]]]
        panel.barh(place, row["mean"], 0.7, color=f"C{place}", alpha=0.35)
        spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        panel.plot(values, place + spread, ".", color=f"C{place}", ms=4)
        if row["low"] is not None:
            panel.plot([row["low"], row["high"]], [place, place], color="black", lw=1.5)
    for index, (panel, measure) in enumerate(zip(axes, measures, strict=True)):
        labels = [plain(name) for name in variants] if index % 3 == 0 else []
        panel.set_yticks(range(len(variants)), labels or [""] * len(variants), fontsize=9)
        panel.set_title(plain(measure).replace("_", " "), fontsize=10)
        panel.locator_params("x", nbins=3)
        panel.invert_yaxis()
    return figure
