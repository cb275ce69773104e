"""The run folder: settings, history, checkpoint, champion and summary."""

import csv
import itertools
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError
from neurogen_ros.runs.champion import CHAMPION_FILE
from neurogen_ros.runs.evolution import Evolution, Row
from neurogen_ros.runs.files import claim, json_text, refuse_to_overwrite, write_whole
from neurogen_ros.settings.documents import Model, dump_yaml, read_json
from neurogen_ros.settings.loading import SETTINGS_FILE, flatten, load_settings
from neurogen_ros.settings.schema import Settings

HISTORY_FILE = "history.csv"
CHECKPOINT_FILE = "checkpoint.json"
SUMMARY_FILE = "summary.json"
REPORT_FILE = "report.html"
STUDY_FILE = "study.json"
RUN_FILES = (SETTINGS_FILE, HISTORY_FILE, CHECKPOINT_FILE, CHAMPION_FILE, SUMMARY_FILE, REPORT_FILE)

_MAX_CHECKPOINT_BYTES = 2**29  # the largest population of the longest chromosomes fits
_BUDGET_KEYS = ("generations",)


class _Checkpoint(Model):
    origin: dict[str, str | None]
    seconds: float
    evolution: dict[str, Any]


class RunFolder:
    """A folder that this process has claimed, and the history that it is appending to."""

    def __init__(self, path: Path, history: IO[str], origin: dict[str, str | None]) -> None:
        self.path, self._history, self._origin = path, history, origin
        self._rows = csv.writer(history, lineterminator="\n")

    def restore(self, evolution: Evolution) -> float:
        """Go back to the checkpoint, or to the very start; return the seconds searched so far."""
        seconds, path = 0.0, self.path / CHECKPOINT_FILE
        if path.exists():
            checkpoint = read_json(path, _MAX_CHECKPOINT_BYTES).validate(_Checkpoint)
            refuse_changes(self.path, checkpoint.origin, self._origin)
            try:
                evolution.restore(checkpoint.evolution)
            except (KeyError, TypeError, ValueError) as error:
                raise NeurogenError(f"{path}: damaged: {error!s:.100}") from None
            seconds = checkpoint.seconds
        done = evolution.counters.generations
        if done > evolution.experiment.generations:
            raise NeurogenError(f"generations: {self.path} has already made {done}")
        self._cut_history(done)
        write_whole(self.path / SETTINGS_FILE, dump_yaml(evolution.experiment.stored()))
        return seconds

    def append(self, row: Row) -> None:
        """Add a generation to the history."""
        self._rows.writerow(row)

    def checkpoint(self, evolution: Evolution, seconds: float) -> None:
        """Save all state. The history reaches the disk first, so it is never the shorter."""
        self._history.flush()
        os.fsync(self._history.fileno())
        data = {"origin": self._origin, "seconds": seconds, "evolution": evolution.state()}
        write_whole(self.path / CHECKPOINT_FILE, json_text(data))

    def _cut_history(self, generations: int) -> None:
        with (self.path / HISTORY_FILE).open("rb") as file:
            lines = sum(line.endswith(b"\n") for line in itertools.islice(file, generations + 1))
            if generations and lines != generations + 1:
                raise NeurogenError(
                    f"{file.name}: shorter than the checkpoint's {generations} rows"
                )
            self._history.truncate(file.tell() if generations else 0)
        if not generations:
            self._rows.writerow(Row._fields)


@contextmanager
def open_run(path: Path, settings: Settings, fitness_name: str | None) -> Iterator[RunFolder]:
    """Claim a folder for a new run, or for one that resumes."""
    with claim(path):
        check_folder(path, settings)
        if not (path / SETTINGS_FILE).exists():  # first, so that any later crash can be resumed
            write_whole(path / SETTINGS_FILE, dump_yaml(settings.stored()))
        with (path / HISTORY_FILE).open("a", encoding="utf-8", newline="") as history:
            yield RunFolder(path, history, {"plant": settings.plant, "fitness": fitness_name})


def check_folder(path: Path, settings: Settings) -> None:
    """Refuse to overwrite a run, or to resume it as a different experiment."""
    if settings.resume and (path / SETTINGS_FILE).exists():
        stored = load_settings(path / SETTINGS_FILE, {}).stored()
        refuse_changes(path, stored, settings.stored(), _BUDGET_KEYS)
    else:
        refuse_to_overwrite(path, RUN_FILES)


def refuse_changes(
    path: Path, before: dict[str, Any], now: dict[str, Any], allowed: Collection[str] = ()
) -> None:
    """Raise a NeurogenError that names every dotted key whose value has changed."""
    old, new = dict(flatten(before)), dict(flatten(now))
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key) and key not in allowed]
    if changed:
        raise NeurogenError(f"resume: {path} was begun with a different {', '.join(changed)}")


def read_history(folder: Path, most: int) -> NDArray[Any]:
    """Return at most about ``most`` evenly spaced rows of a history, with the last among them."""
    path = folder / HISTORY_FILE
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        count = sum(line.endswith("\n") for line in file) - 1
        file.seek(0)
        stride = max(1, -(-count // most))
        lines = list(itertools.islice(file, 1 + (count - 1) % stride, max(count + 1, 0), stride))
    try:
        rows = [tuple(map(float, row)) for row in csv.reader(lines) if row]
        return np.array(rows, [(name, float) for name in Row._fields])
    except (ValueError, csv.Error) as error:
        raise NeurogenError(f"{path}: not a history: {error}") from None
