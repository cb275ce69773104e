"""Two graphs: the neural network, and the genomic network that grew it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.charts import TOP
from neurogen_ros.drawing.episode import Moment
from neurogen_ros.drawing.svg import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, WIDTH, Picture
from neurogen_ros.encodings.neurogenesis import chromosome
from neurogen_ros.network.network import Network

ROLE_COLOURS = {"input": GREEN, "output": PURPLE, "hidden": "#59636e"}
_MOST_LABELS = 24  # weights written on their links
MOST_ARROWS = 400
_LEARNING = "5 4"
_ACTIONS = {  # in the order of a gene's function, with their dashes
    "makes it inside the cell": None,
    "secretes it": "7 4",
    "divides into that type": "1 4",
    "sprouts an axon that seeks it": "8 4 1 4",
}
_HALO: dict[str, Any] = {"stroke": "white", "stroke_width": 3, "paint_order": "stroke"}
_ALONG = np.linspace(0, 1, 21)


class NetworkPanel:
    """Inputs on the left and outputs on the right. A link's width shows its strength."""

    def __init__(self, network: Network) -> None:
        self._network = network
        counts = [len(network.names(role)) for role in ("input", "hidden", "output")]
        self._height = min(760, max(200, 34 * max(counts)), max(340, 13 * max(counts)))
        self._radius = min(9.0, 0.42 * self._height / max(counts))
        self._spots = self._lay_out()
        self._lights = [
            (neuron.name, f'<circle cx="{spot.real:.1f}" cy="{spot.imag:.1f}" ')
            for neuron, spot in zip(network.neurons, self._spots, strict=True)
        ]

    @property
    def picture(self) -> Picture:
        """The network with hollow neurons, for ``draw`` to light."""
        lit = [("active", svg.dots([11, 0], svg.YELLOW, 14))]
        if self._network.activation in ("tanh", "clip_signed"):
            lit.append(("below zero", svg.dots([11, 0], INK, 14)))
        return self._picture("neurons", lit, labelled=False)

    def figure(self) -> Picture:
        """Return the network on its own, with its weights if they are few."""
        return self._picture("network", [], labelled=len(self._network.links) <= _MOST_LABELS)

    def draw(self, moment: Moment) -> str:
        """Return the moving layer: in each neuron, a disc whose area shows its activation."""
        discs = []
        for name, start in self._lights:
            if level := moment.activations.get(name):
                radius = (self._radius - 0.8) * math.sqrt(min(1, abs(level)))
                discs.append(f'{start}r="{radius:.1f}" fill="{INK if level < 0 else svg.YELLOW}"/>')
        return "".join(discs)

    def _lay_out(self) -> list[complex]:
        neurons, spots = self._network.neurons, {}
        left, right = (
            20 + min(110, max(map(svg.text_width, self._network.names(role)), default=0))
            for role in ("input", "output")
        )
        columns = {"input": left, "hidden": (left + WIDTH - right) / 2, "output": WIDTH - right}
        for role, x in columns.items():
            members = [index for index, neuron in enumerate(neurons) if neuron.role == role]
            for rank, index in enumerate(members):
                zigzag = 60 * (rank % 2 - 0.5) if role == "hidden" and len(members) > 3 else 0
                y = TOP + 8 + self._height * (rank + 0.5) / len(members)
                spots[index] = complex(x + zigzag, y)
        return [spots[index] for index in range(len(neurons))]

    def _picture(self, name: str, entries: list[tuple[str, str]], *, labelled: bool) -> Picture:
        network, spots, parts, labels = self._network, self._spots, [], []
        links = sorted(network.links, key=lambda link: -abs(link.weight))[:MOST_ARROWS]
        largest = max([1e-9, *(abs(link.weight) for link in links)])
        for link in links:
            curve = _curve(spots[link.source], spots[link.target], 0.05)
            width = 0.5 + 2.5 * math.sqrt(abs(link.weight) / largest)
            dashes = None if link.rule == "fixed" else _LEARNING
            parts.append(_arrow(curve, BLUE if link.weight >= 0 else ORANGE, width, dashes))
            if labelled:
                labels.append(
                    _weight_label(
                        curve[3 + (link.target % 3 * 4 + link.source % 2 * 2)], link.weight
                    )
                )
        for neuron, spot in zip(network.neurons, spots, strict=True):
            ring = {"fill": "white", "stroke": ROLE_COLOURS[neuron.role], "stroke_width": 1.8}
            parts.append(svg.tag("circle", cx=spot.real, cy=spot.imag, r=self._radius, **ring))
            side, anchor = (-1, "end") if neuron.role == "input" else (1, "start")
            x, size = spot.real + side * (self._radius + 4), min(12.0, 2.2 * self._radius)
            labels.append(svg.text(x, spot.imag, neuron.name, anchor, font_size=size, **_HALO))
        kinds = [("excites", svg.line_sample(BLUE)), ("inhibits", svg.line_sample(ORANGE))]
        kinds += [("learns", svg.line_sample(INK, _LEARNING))] if network.is_plastic else []
        key, height = svg.legend(kinds + entries, TOP + self._height + 14)
        title = "The network"
        return Picture(name, title, "".join([svg.heading(title), *parts, *labels, key]), height)


def genomic_picture(genes: chromosome.Genes, cell_names: Mapping[int, str]) -> Picture:
    """Draw proteins on a ring, and each gene as an arrow from its id to its data (figure 5)."""
    shown = genes[:MOST_ARROWS]
    grades = {}  # by gene; only an axon has a weight to grade
    if shown.shape[1] > chromosome.GRADE:
        sprouting = shown[:, chromosome.FUNCTION] % chromosome.NEGATIVE == chromosome.SPROUT
        grades = {int(gene): int(shown[gene, chromosome.GRADE]) for gene in sprouting.nonzero()[0]}
    named = shown[:, [chromosome.ID, chromosome.DATA]].ravel().tolist()
    proteins = sorted({*cell_names, *named, *grades.values()})
    centre = complex(WIDTH / 2, TOP + 165)
    turns = np.exp(1j * math.tau * (np.arange(len(proteins)) / len(proteins) - 0.25))
    spots = dict(zip(proteins, (centre + 125 * turns).tolist(), strict=True))

    parts, dashes = [], list(_ACTIONS.values())
    for number, (source, function, target, *_) in enumerate(shown.tolist()):
        curve = _curve(spots[source], spots[target], 0.08 + 0.03 * function)
        colour = ORANGE if function & chromosome.NEGATIVE else BLUE
        parts.append(_arrow(curve, colour, 1.2, dashes[function % chromosome.NEGATIVE]))
        if number in grades:
            ends = _pairs([spots[grades[number]], curve[10]])
            parts.append(svg.stroke(svg.line_through(ends), GREY, 0.5) + svg.dots(ends[1], GREY, 3))
    size = min(12.0, 500 / len(proteins))
    for protein, turn in zip(proteins, turns.tolist(), strict=True):
        label, at = f"{protein} {cell_names.get(protein, '')}".strip(), centre + 140 * turn
        anchor = "middle" if abs(turn.real) < 0.01 else "start" if turn.real > 0 else "end"
        colour = GREEN if protein in cell_names else GREY
        parts.append(svg.dots(_pairs([spots[protein]]), colour, size))
        parts.append(svg.text(at.real, at.imag, label, anchor, font_size=min(size, 10.5)))

    entries = [(action, svg.line_sample(INK, own)) for action, own in _ACTIONS.items()]
    if grades:
        entries.append(("grades that axon's weight", svg.stroke("M0 0h22", GREY, 0.5)))
    key, height = svg.legend(entries, centre.imag + 160)
    title = "Proteins and genes"
    return Picture("genomic_network", title, svg.heading(title) + "".join(parts) + key, height)


def _curve(start: complex, end: complex, bend: float) -> list[complex]:
    """Return points along a bowed line, or round a loop if it ends where it starts."""
    if start == end:
        points = start - (10 + 30 * bend) * 1j * (1 - np.exp(1j * math.tau * _ALONG))
    else:
        bend += 0.25 * (start.real == end.real)  # clear of the others in its column
        points = start + (end - start) * (_ALONG - 2j * bend * _ALONG * (1 - _ALONG))
    return points.tolist()


def _arrow(curve: list[complex], colour: str, width: float, dashes: str | None) -> str:
    tip, way = curve[17], (curve[17] - curve[16]) / abs(curve[17] - curve[16])
    head = _pairs([tip + way * (3 + width) * corner for corner in (1, -0.6 + 0.6j, -0.6 - 0.6j)])
    line = svg.stroke(svg.line_through(_pairs(curve)), colour, width, stroke_dasharray=dashes)
    return svg.tag("g", line, svg.tag("path", d=svg.line_through(head), fill=colour), opacity=0.7)


def _weight_label(at: complex, weight: float) -> str:
    """Put it in a box, or its link would pass for a minus sign."""
    label = f"{weight:.3g}".replace("-", "\N{MINUS SIGN}")
    width, paper = svg.text_width(label) + 2, {"fill": "white", "stroke": svg.PALE, "rx": 3}
    box = svg.tag("rect", x=at.real - width / 2, y=at.imag - 6, width=width, height=13, **paper)
    return box + svg.text(at.real, at.imag, label, "middle", font_size=10)


def _pairs(points: list[complex]) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]
