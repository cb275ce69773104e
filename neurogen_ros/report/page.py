"""What a page is made of. The template escapes all text, and pictures are inert images."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

DPI = 110


@dataclass(frozen=True)
class Table:
    """Rows of text under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """A heading with any of: a paragraph, tables, pictures, and frames that play as a film."""

    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    pictures: Sequence[str] = ()
    frames: Sequence[tuple[str, str]] = ()  # (picture, caption)


@dataclass(frozen=True)
class Page:
    """One file."""

    title: str
    sections: list[Section] = field(default_factory=list)


def table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Table:
    """Return a table, with numbers to four or five figures."""
    return Table(header, [[_text(value) for value in row] for row in rows])


def picture(drawing: Figure | Image.Image) -> str:
    """Return a figure or an image as a ``data:`` address."""
    data = io.BytesIO()
    if isinstance(drawing, Figure):
        drawing.savefig(data, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    else:
        drawing.save(data, format="png", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(data.getvalue()).decode()


def _text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and abs(value) >= 1000):
        return f"{value:,.0f}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
