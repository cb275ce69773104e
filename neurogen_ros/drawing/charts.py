"""Axes, and the two kinds of chart: curves, and a row of dots for each variant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurogen_ros.drawing import svg
from neurogen_ros.drawing.svg import GREY, INK, PALE, WIDTH, Picture
from neurogen_ros.plants.base import Floats

TOP, RIGHT = 30, WIDTH - 20  # of the area that is plotted in
_CHART_HEIGHT = 190
_ROW_HEIGHT = 24
_MOST_DOTS = 2000  # in one chart
_DOTTED = "1 4"


@dataclass(frozen=True)
class Axis:
    """Maps the values from ``low`` to ``high`` on to the pixels from ``first`` to ``last``."""

    low: float
    high: float
    first: float
    last: float

    def __call__(self, values: ArrayLike) -> Floats:
        """Return the pixels of some values."""
        return self.first + (np.asarray(values, float) - self.low) * self.scale

    @property
    def scale(self) -> float:
        """Pixels for each unit."""
        return (self.last - self.first) / (self.high - self.low)

    def ticks(self, spacing: float) -> list[tuple[float, str]]:
        """Return the pixel and the label of round values, at least ``spacing`` pixels apart."""
        least = spacing / abs(self.scale)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        decimals = max(0, -math.floor(math.log10(step)))
        numbers = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        style = f",.{decimals}f" if decimals < 7 and step < 1e8 else ".3g"
        return [(float(self(n * step)), format(n * step, style)) for n in numbers]


class Curve(NamedTuple):
    """One line of a chart.

    Attributes:
        band: The lower and the upper edge of a shaded band round it.
        dotted_from: The x beyond which it is dotted.
    """

    x: Floats
    y: Floats
    label: str
    colour: str
    band: tuple[Floats, Floats] | None = None
    dotted_from: float = math.inf


class DotRow(NamedTuple):
    """Some values, with their mean and its interval."""

    label: str
    values: Sequence[float]
    mean: float
    interval: tuple[float, float] | None


def span(values: ArrayLike, margin: float = 0.04) -> tuple[float, float]:
    """Return a range with some width that holds the finite values."""
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers)]
    low, high = (float(numbers.min()), float(numbers.max())) if len(numbers) else (0.0, 0.0)
    if high - low <= 1e-9 * abs(high):
        return low - max(1, abs(low) / 10), high + max(1, abs(high) / 10)
    return low - margin * (high - low), high + margin * (high - low)


def room_for_labels(y: Axis) -> float:
    """Return the pixels that a vertical axis needs on its left."""
    return 12 + max((svg.text_width(label) for _, label in y.ticks(30)), default=0)


def bottom_axis(x: Axis, height: float, title: str) -> str:
    """Draw a horizontal axis, which takes the 40 pixels below ``height``."""
    widest = max((svg.text_width(label) for _, label in x.ticks(45)), default=0)
    ticks = x.ticks(max(45, widest + 10))
    marks = [(x.first, height, x.last, height), *((at, height, at, height + 4) for at, _ in ticks)]
    labels = (svg.text(at, height + 14, label, "middle") for at, label in ticks)
    name = svg.text((x.first + x.last) / 2, height + 31, title, "middle")
    return svg.stroke(svg.segments(marks), GREY) + "".join(labels) + name


def left_axis(y: Axis, left: float, reach: float) -> str:
    """Draw a vertical axis, whose ticks go as far as ``reach``."""
    ticks = y.ticks(30)
    marks = svg.stroke(svg.segments([(left, at, reach, at) for at, _ in ticks]), PALE)
    return marks + "".join(svg.text(left - 6, at, label, "end") for at, label in ticks)


def line_chart(
    name: str, title: str, x_title: str, curves: Sequence[Curve], *, from_zero: bool = False
) -> Picture:
    """Draw curves, with a legend for them all."""
    heights = [values for curve in curves for values in (curve.y, *(curve.band or ()))]
    bottom = TOP + _CHART_HEIGHT
    y = Axis(*span(np.concatenate([*heights, [0.0] if from_zero else []])), bottom, TOP)
    x = Axis(*span(np.concatenate([curve.x for curve in curves]), 0), room_for_labels(y), RIGHT)
    entries = [(curve.label, svg.line_sample(curve.colour)) for curve in curves]
    key, height = svg.legend(entries, bottom + 42)
    parts = [svg.heading(title), left_axis(y, x.first, x.last), bottom_axis(x, bottom, x_title)]
    parts += [_band(curve, x, y) for curve in curves] + [_curve(curve, x, y) for curve in curves]
    return Picture(name, title, "".join(parts) + key, height)


def dot_chart(name: str, title: str, rows: Sequence[DotRow]) -> Picture:
    """Draw a bar to each row's mean, a black line over its interval, and a dot for each value."""
    left = 12 + min(WIDTH / 2.4, max(svg.text_width(row.label) for row in rows))
    ends = [end for row in rows for end in (*row.values, *(row.interval or ()))]
    x, bottom = Axis(*span([0, *ends]), left, RIGHT), TOP + len(rows) * _ROW_HEIGHT
    parts = [svg.heading(title), bottom_axis(x, bottom, "")]
    for number, row in enumerate(rows):
        y, colour = TOP + (number + 0.5) * _ROW_HEIGHT, svg.colour_of(number)
        values = row.values[:: math.ceil(len(row.values) * len(rows) / _MOST_DOTS)]
        spread = y + np.linspace(-7, 7, len(values) + 2)[1:-1]
        bar = svg.segments([float(x(0)), y, float(x(row.mean)), y])
        size = min(12.0, 12 * (left - 12) / (svg.text_width(row.label) or 1))
        parts += [
            svg.text(left - 6, y, row.label, "end", font_size=size),
            svg.stroke(bar, colour, 17, opacity=0.3, stroke_linecap="butt"),
            svg.dots(np.column_stack([x(values), spread]), colour, 4),
        ]
        if row.interval:
            low, high = x(row.interval)
            parts.append(svg.stroke(svg.segments([low, y, high, y]), INK, 1.5))
    return Picture(name, title, "".join(parts), bottom + 28)


def _band(curve: Curve, x: Axis, y: Axis) -> str:
    if curve.band is None:
        return ""
    low, high = (np.column_stack([x(curve.x), y(edge)]) for edge in curve.band)
    outline = svg.line_through(np.concatenate([low, high[::-1]]))
    return svg.tag("path", d=outline, fill=curve.colour, opacity=0.18)


def _curve(curve: Curve, x: Axis, y: Axis) -> str:
    points, known = np.column_stack([x(curve.x), y(curve.y)]), np.isfinite(curve.y)
    solid, dotted = (
        points[known & part]
        for part in (curve.x <= curve.dotted_from, curve.x >= curve.dotted_from)
    )
    drawn = svg.stroke(svg.line_through(solid), curve.colour, 1.4)
    if len(dotted) > 1:
        drawn += svg.stroke(svg.line_through(dotted), curve.colour, 1.4, stroke_dasharray=_DOTTED)
    return drawn + (svg.dots(solid, curve.colour, 5) if len(points) < 20 else "")
