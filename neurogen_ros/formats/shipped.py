"""Find the files that ship with the package, and users' files, by name or by path."""

import os
from functools import cache
from pathlib import Path
from typing import Literal

from neurogen_ros.errors import NeurogenError, nearest

Kind = Literal["experiment", "study", "robot", "champion", "world", "task"]

_PATTERNS: dict[Kind, str] = {
    "experiment": "config/*.yaml",
    "study": "config/studies/*.yaml",
    "robot": "config/robots/*.yaml",
    "champion": "config/champions/*.json",
    "task": "config/tasks/*.py",
    "world": "worlds/*.yaml",
}


@cache
def share() -> Path:
    """Return the folder that holds config/ and worlds/: the checkout, or the install's share."""
    package = Path(__file__).resolve().parents[1]
    candidates = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for folder in candidates:
        if (folder / "package.xml").is_file():
            return folder
    raise NeurogenError(f"no share/{package.name} above {package}; reinstall the package")


def shipped(kind: Kind) -> dict[str, Path]:
    """Return the shipped files of a kind, by name."""
    return {path.stem: path for path in sorted(share().glob(_PATTERNS[kind]))}


def user_path(text: str | Path, base: Path = Path()) -> Path:
    """Return a path as a user typed it: ``~`` is expanded, and it is relative to ``base``."""
    return base / os.path.expanduser(text)


def find(kind: Kind, reference: str | Path, base: Path = Path()) -> Path:
    """Return the shipped file of that name, or else the file at that path.

    Raises:
        NeurogenError: if there is neither; it names the nearest that there is.
    """
    names = shipped(kind)
    if isinstance(reference, str) and reference in names:
        return names[reference]
    path = user_path(reference, base)
    if os.path.exists(path):
        return path
    beside = path.parent.glob(f"*{path.suffix}") if path.suffix else ()
    choices = [*names, *map(str, beside)]
    raise NeurogenError(
        f"no {kind} or file named '{reference}'; the nearest is {nearest(str(reference), choices)}"
    )
