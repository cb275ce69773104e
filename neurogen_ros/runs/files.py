"""Write files so that a crash or a full disk leaves the old one whole, and claim folders."""

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from neurogen_ros.errors import NeurogenError


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file if writing it fails, as the system's error does not."""
    try:
        yield
    except OSError as error:
        raise NeurogenError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file to write, which takes the place of ``path`` in one step once it is whole."""
    if path.is_dir():
        raise NeurogenError(f"cannot write {path}: it is a folder")
    partial = path.with_name(f".{path.name}.partial")
    with writing(path):
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file in one step."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def spreadsheet_cell(value: Any) -> Any:
    """Keep a spreadsheet from taking a user's text for a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def new_folder(label: str) -> Path:
    """Create a folder under ``runs/`` that no other run has."""
    stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    Path("runs").mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError


def claim(folder: Path) -> IO[str]:
    """Create a folder if need be, and lock it until the returned file is closed or we die."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = (folder / ".lock").open("a")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise NeurogenError(f"out: another run is using {folder}") from None
    return lock


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    """Raise a NeurogenError if the folder has any of these files."""
    for name in names:
        if (folder / name).exists():
            raise NeurogenError(
                f"out: {folder} already holds {name}; choose another folder, or add resume:=true"
            )
