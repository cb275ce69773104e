"""Pictures of graphs: the neural network, and the genomic network that grew it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from neurogen_ros.encodings.neurogenesis import chromosome
from neurogen_ros.network.network import Network
from neurogen_ros.report.charts import BLUE, GREY, ORANGE, WIDTH, plain

ROLE_COLOURS = {"input": "#3f9d58", "output": "#8a4fbf", "hidden": "#59636e"}
_ACTION_STYLES = ("-", "--", ":", "-.")  # inside, secreted, division, axon
MOST_LABELS = 24
_MOST_ARROWS = 400

Spot = tuple[float, float]


def network_picture(network: Network) -> Figure:
    """Draw inputs on the left and outputs on the right. A link's width shows its size."""
    figure, axes = _canvas(5.0)
    spots: dict[int, Spot] = {}
    for role, x in ("input", 0.0), ("hidden", 4.0), ("output", 8.0):
        members = [index for index, neuron in enumerate(network.neurons) if neuron.role == role]
        for rank, index in enumerate(members):
            zigzag = (rank % 2 - 0.5) * 1.4 * (role == "hidden" and len(members) > 3)
            spots[index] = x + zigzag, 4.6 * (1 - (rank + 0.5) / len(members))
            shift, side = {"input": (-0.2, "right"), "output": (0.2, "left")}.get(
                role, (0.15, "left")
            )
            name = plain(network.neurons[index].name)
            axes.text(
                spots[index][0] + shift, spots[index][1], name, ha=side, va="center", fontsize=9
            )
    _nodes(
        axes,
        spots,
        {index: ROLE_COLOURS[neuron.role] for index, neuron in enumerate(network.neurons)},
    )
    links = sorted(network.links, key=lambda link: -abs(link.weight))[:_MOST_ARROWS]
    largest = max([abs(link.weight) for link in links] + [1e-9])
    curves = [_curve(spots[link.source], spots[link.target], 0.05) for link in links]
    _edges(
        axes,
        curves,
        colors=[BLUE if link.weight >= 0 else ORANGE for link in links],
        linewidths=[0.5 + 2.5 * math.sqrt(abs(link.weight) / largest) for link in links],
        linestyles=["-" if link.rule == "fixed" else "--" for link in links],
    )
    if len(links) <= MOST_LABELS:
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}
        for number, (link, curve) in enumerate(zip(links, curves, strict=True)):
            x, y = curve[4 + number % 4 * 3]
            axes.text(x, y, f"{link.weight:.3g}", fontsize=8, ha="center", va="center", bbox=box)
    axes.set(xlim=(-1.6, 9.8), ylim=(-0.2, 5.2))
    return figure


def genomic_picture(genes: chromosome.Genes, cell_names: Mapping[int, str]) -> Figure:
    """Draw proteins on a ring, and each gene as an arrow from its id to its data (figure 5)."""
    figure, axes = _canvas(5.4)
    shown = genes[:_MOST_ARROWS].tolist()
    proteins = sorted(
        {*cell_names, *(g[chromosome.ID] for g in shown), *(g[chromosome.DATA] for g in shown)}
    )
    spots = {}
    for rank, protein in enumerate(proteins):
        angle = math.tau * rank / len(proteins)
        x, y = spots[protein] = 2.2 * math.sin(angle), 2.2 * math.cos(angle)
        label = f"{protein} {cell_names.get(protein, '')}".strip()
        side = "center" if abs(x) < 0.01 else "left" if x > 0 else "right"
        axes.text(
            1.1 * x, 1.1 * y, label, ha=side, va="center", fontsize=9 if len(proteins) < 50 else 5
        )
    _nodes(axes, spots, {p: ROLE_COLOURS["input"] if p in cell_names else GREY for p in proteins})
    curves = [
        _curve(
            spots[gene[chromosome.ID]],
            spots[gene[chromosome.DATA]],
            0.08 + 0.03 * gene[chromosome.FUNCTION],
        )
        for gene in shown
    ]
    functions = [gene[chromosome.FUNCTION] for gene in shown]
    _edges(
        axes,
        curves,
        colors=[ORANGE if function & chromosome.NEGATIVE else BLUE for function in functions],
        linewidths=[1.3] * len(curves),
        linestyles=[_ACTION_STYLES[function % chromosome.NEGATIVE] for function in functions],
    )
    actions = (
        "makes it inside the cell",
        "secretes it",
        "divides into that type",
        "sprouts an axon that seeks it",
    )
    for style, action in zip(_ACTION_STYLES, actions, strict=True):
        axes.plot([], [], style, color="black", label=action)
    axes.legend(frameon=False, loc="lower right", fontsize=9)
    axes.set(xlim=(-3.9, 5.7), ylim=(-2.9, 2.9))
    return figure


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height))
    return figure, figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[])


def _nodes(axes: Axes, spots: Mapping[Any, Spot], colours: Mapping[Any, str]) -> None:
    x, y = np.array(list(spots.values())).T
    axes.scatter(
        x, y, s=130 if len(spots) < 50 else 30, c=[colours[key] for key in spots], zorder=3
    )


def _curve(start: Spot, end: Spot, bend: float) -> Any:
    """Return 21 points along a bowed line, or round a loop if it ends where it starts."""
    first, last, share = complex(*start), complex(*end), np.linspace(0, 1, 21)
    if start == end:
        points = first + (0.12 + bend / 2) * 1j * (1 - np.exp(1j * math.tau * share))
    else:
        bend += 0.25 * (first.real == last.real)  # clear of the others in its column
        points = first + (last - first) * (share + 2j * bend * share * (1 - share))
    return np.column_stack([points.real, points.imag])


def _edges(axes: Axes, curves: list[Any], **style: Any) -> None:
    if curves:
        axes.add_collection(LineCollection(curves, alpha=0.75, **style))
        tips, tails = np.array(curves)[:, 17], np.array(curves)[:, 16]
        way = (tips - tails) / np.hypot(*(tips - tails).T)[:, None]
        heads: dict[str, Any] = {
            "headwidth": 5,
            "headlength": 6,
            "headaxislength": 5.5,
            "width": 0.002,
        }
        axes.quiver(
            *tips.T, *way.T, color=style["colors"], angles="xy", pivot="mid", scale=80, **heads
        )
