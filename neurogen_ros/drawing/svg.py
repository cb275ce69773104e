"""The parts of an SVG picture. Lengths are in pixels, and y runs down."""

import html
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

WIDTH = 440  # of a picture: two fit side by side on a laptop, and one is legible on a phone
LINE_HEIGHT = 17
INK, GREY, PALE = "#1c2430", "#7b8591", "#d5dae0"
BLUE, ORANGE, RED, YELLOW = "#1f6fb2", "#d9622b", "#d1233a", "#f2b705"
GREEN, PURPLE = "#2f8f4b", "#8a4fbf"
COLOURS = INK, GREY, BLUE, ORANGE, RED, YELLOW, GREEN, PURPLE
_PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#b8860b", "#0f9aa8", "#c2438f", "#59636e")
_LETTER_WIDTH = 6.6  # on average, and a little more
_LONGEST_LABEL = 60  # characters


class Picture(NamedTuple):
    """One picture. Its name is that of its file."""

    name: str
    title: str
    body: str
    height: float
    width: float = WIDTH

    def svg(self, **attributes: Any) -> str:
        """Return it as a document, which can also stand inside HTML."""
        return tag(
            "svg",
            self.body,
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {self.width:.0f} {self.height:.0f}",
            width=round(self.width),
            height=round(self.height),
            role="img",
            aria_label=self.title,
            font_family="Helvetica, Arial, 'Liberation Sans', sans-serif",
            font_size=12,
            stroke_linecap="round",
            stroke_linejoin="round",
            **attributes,
        )

    def under(self, layer: str) -> "Picture":
        """Return it with more drawn on top."""
        return self._replace(body=self.body + layer)


def tag(name: str, *children: str, **attributes: Any) -> str:
    """Return an element. Children are markup, and an attribute that is None is left out."""
    written = "".join(
        f' {key.replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{''.join(children)}</{name}>"


def text(x: float, y: float, words: str, anchor: str = "start", **attributes: Any) -> str:
    """Return a label whose middle is at the height ``y``."""
    shown = words if len(words) <= _LONGEST_LABEL else words[: _LONGEST_LABEL - 1] + "…"
    style = {"fill": INK, "text_anchor": anchor} | attributes
    return tag("text", _escaped(shown), x=x, y=y + 4, **style)


def heading(words: str) -> str:
    """Return a picture's title, which takes its first 26 pixels."""
    size = min(14.0, 11.5 * WIDTH / (text_width(words) + 1))
    return text(WIDTH / 2, 12, words, "middle", font_size=size, font_weight="bold")


def text_width(words: str) -> float:
    """Return about how wide a label is."""
    return _LETTER_WIDTH * min(len(words), _LONGEST_LABEL)


def stroke(lines: str, colour: str, width: float = 1, **attributes: Any) -> str:
    """Return path data as lines. One of no length is a dot."""
    return tag("path", d=lines, fill="none", stroke=colour, stroke_width=width, **attributes)


def line_through(points: ArrayLike) -> str:
    """Return the path data of [point, (x, y)]."""
    numbers = np.ravel(points).tolist()
    return "M" + "%.1f %.1f " * (len(numbers) // 2) % tuple(numbers) if numbers else ""


def segments(ends: ArrayLike) -> str:
    """Return the path data of [segment, (x0, y0, x1, y1)]."""
    numbers = np.ravel(ends).tolist()
    return "M%.1f %.1f %.1f %.1f" * (len(numbers) // 4) % tuple(numbers)


def dots(points: ArrayLike, colour: str, size: float, **attributes: Any) -> str:
    """Return a dot at each of [point, (x, y)]."""
    numbers = np.ravel(points).tolist()
    return stroke("M%.1f %.1fh0" * (len(numbers) // 2) % tuple(numbers), colour, size, **attributes)


def colour_of(number: int) -> str:
    """Return the colour of one of several series."""
    return _PALETTE[number % len(_PALETTE)]


def line_sample(colour: str, dashes: str | None = None) -> str:
    """Return how a legend shows a line."""
    return stroke("M0 0h22", colour, 2, stroke_dasharray=dashes)


def legend(entries: Iterable[tuple[str, str]], top: float) -> tuple[str, float]:
    """Lay out (label, sample) pairs in rows. Return them, and the height at which they end."""
    parts: list[str] = []
    x, y = 10.0, top + LINE_HEIGHT / 2
    for label, sample in entries:
        width = 42 + text_width(label)
        if parts and x + width > WIDTH + 10:
            x, y = 10.0, y + LINE_HEIGHT
        parts.append(moved(sample, x, y) + text(x + 28, y, label))
        x += width
    return "".join(parts), y + LINE_HEIGHT / 2 + 4 if parts else top


def moved(markup: str, x: float, y: float) -> str:
    """Return something shifted."""
    return tag("g", markup, transform=f"translate({x:.1f} {y:.1f})")


def sheet(name: str, pictures: Sequence[Picture], columns: int) -> Picture:
    """Return pictures in rows, on white."""
    parts, top = [], 0.0
    for first in range(0, len(pictures), columns):
        row = pictures[first : first + columns]
        parts += [moved(own.body, column * WIDTH, top) for column, own in enumerate(row)]
        top += max(own.height for own in row)
    width = WIDTH * min(columns, len(pictures))
    paper = tag("rect", width=width, height=round(top), fill="white")
    return Picture(name, pictures[0].title, paper + "".join(parts), top, width)


def _value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    return _escaped(str(value))


def _escaped(words: str) -> str:
    """XML cannot hold control characters at all."""
    if not words.isprintable():
        words = "".join(letter if letter.isprintable() else " " for letter in words)
    return html.escape(words)
