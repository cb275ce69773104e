"""What a page is made of. The template escapes all text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from neurogen_ros.drawing.film import Film
from neurogen_ros.drawing.svg import Picture


@dataclass(frozen=True)
class Table:
    """Rows of text under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Section:
    """A heading with any of: a paragraph, named figures, a film, pictures and tables."""

    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()
    film: Film | None = None
    facts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by their heading


@dataclass(frozen=True)
class Page:
    """One file."""

    title: str
    sections: list[Section] = field(default_factory=list)

    def pictures(self) -> Iterator[Picture]:
        """Yield each picture, and the last frame of each film."""
        for section in self.sections:
            yield from section.film.scenes[-1].shown(-1) if section.film else ()
            yield from section.pictures


def table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Table:
    """Return a table, with numbers to four or five figures."""
    return Table(header, [[_text(value) for value in row] for row in rows])


def facts(values: Mapping[str, Any]) -> dict[str, str]:
    """Return named figures, written in the same way."""
    return {name.replace("_", " "): _text(value) for name, value in values.items()}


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
