"""The run folder: settings, history, checkpoint, champion and summary."""

import csv
import dataclasses
import hashlib
import itertools
import json
import mmap
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model, read_bytes, read_json
from neurogen_ros.runs.champion import CHAMPION_FILE, Champion, load_champion
from neurogen_ros.runs.evolution import Evolution, Row
from neurogen_ros.runs.files import json_text, refuse_to_overwrite, write_whole, writing
from neurogen_ros.settings.loading import (
    CHECKPOINT_FILE,
    MAX_CHECKPOINT_BYTES,
    SETTINGS_FILE,
    flatten,
    load_settings,
)
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.world_lists import WORLD_KEYS

HISTORY_FILE = "history.csv"
SUMMARY_FILE = "summary.json"
REPORT_FILE = "report.html"
STUDY_FILE = "study.json"
RUN_FILES = (SETTINGS_FILE, HISTORY_FILE, CHECKPOINT_FILE, CHAMPION_FILE, SUMMARY_FILE, REPORT_FILE)

_BUDGET_KEYS = ("generations",)


class _Checkpoint(Model):
    origin: dict[str, str | None]
    experiment: dict[str, Any] | None = None  # as ``_digested``; the first release left it out
    seconds: float
    evolution: dict[str, Any]


class RunFolder:
    """A folder that this process has claimed."""

    def __init__(self, path: Path, settings: Settings, fitness_name: str | None) -> None:
        self.path, self._settings = path, settings
        self._origin = {"plant": settings.plant, "fitness": fitness_name}
        self._experiment = _digested(settings)
        self._rows: list[Row] = []  # since the last checkpoint

    def restore(self, evolution: Evolution) -> float:
        """Go back to the checkpoint, or to the very start; return the seconds searched so far."""
        seconds = 0.0
        if checkpoint := check_folder(self.path, self._settings):
            refuse_changes(self.path, checkpoint.origin, self._origin)
            try:
                evolution.restore(checkpoint.evolution)
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                path = self.path / CHECKPOINT_FILE
                raise NeurogenError(f"{path}: damaged: {error!s:.100}") from None
            seconds = checkpoint.seconds
        done = evolution.counters.generations
        if done > self._settings.generations:
            raise NeurogenError(f"generations: {self.path} has already made {done}")
        end = self._end_of_row(done) if done else None
        write_whole(self.path / SETTINGS_FILE, self._settings.to_yaml())  # first, for resuming
        if end:
            os.truncate(self.path / HISTORY_FILE, end)
        else:
            write_whole(self.path / HISTORY_FILE, ",".join(Row._fields) + "\n")
        return seconds

    def result(self) -> tuple[Champion, dict[str, Any]] | None:
        """Return the champion and the summary, if the folder holds them for its last generation."""
        summary = read_summary(self.path)
        if summary is None or not (self.path / CHAMPION_FILE).exists():
            return None
        stored = load_champion(self.path, {})
        champion = dataclasses.replace(stored, settings=self._settings)
        if stored.settings.generations != self._settings.generations:
            write_whole(self.path / CHAMPION_FILE, champion.to_json())
        return champion, summary

    def set_result_aside(self) -> None:
        """Before the search goes on, move what it would outdate to ``generation<N>``."""
        summary, report = self.path / SUMMARY_FILE, self.path / REPORT_FILE
        if not summary.exists():
            report.unlink(missing_ok=True)  # of an unfinished run, which can be drawn again
            return
        kept = self.path / f"generation{read_json(summary).validate(_Summary).generations}"
        kept.mkdir(exist_ok=True)
        if read_summary(self.path) and (self.path / CHAMPION_FILE).exists():
            write_whole(kept / CHAMPION_FILE, read_bytes(self.path / CHAMPION_FILE))
        for file in report, summary:
            if file.exists():
                file.replace(kept / file.name)

    def append(self, row: Row) -> None:
        """Add a generation to the history."""
        self._rows.append(row)

    def checkpoint(self, evolution: Evolution, seconds: float) -> None:
        """Save all state. The history reaches the disk first, so it is never the shorter."""
        path = self.path / HISTORY_FILE
        with writing(path), path.open("a", encoding="utf-8", newline="") as history:
            csv.writer(history, lineterminator="\n").writerows(self._rows)
            history.flush()
            os.fsync(history.fileno())
        self._rows.clear()
        data = {"origin": self._origin, "experiment": self._experiment, "seconds": seconds}
        write_whole(self.path / CHECKPOINT_FILE, json_text(data | {"evolution": evolution.state()}))

    def _end_of_row(self, generation: int) -> int:
        """Return where a row of the history ends. It is sought from the end, which is near."""
        path = self.path / HISTORY_FILE
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
                start = text.rfind(b"\n%d," % generation)
                if start >= 0 and (end := text.find(b"\n", start + 1)) >= 0:
                    return end + 1
        raise NeurogenError(f"{path}: shorter than the checkpoint's {generation} rows")


class _Summary(Model, extra="ignore"):
    generations: int


def check_folder(path: Path, settings: Settings) -> _Checkpoint | None:
    """Refuse to overwrite a run, or to resume it as a different one. Return its checkpoint."""
    if not (settings.resume and (path / SETTINGS_FILE).exists()):
        refuse_to_overwrite(path, (*RUN_FILES, STUDY_FILE))
        return None
    checkpoint = None
    if (path / CHECKPOINT_FILE).exists():
        checkpoint = read_json(path / CHECKPOINT_FILE, MAX_CHECKPOINT_BYTES).validate(_Checkpoint)
    elif _last_generation(path) or any((path / n).exists() for n in (CHAMPION_FILE, SUMMARY_FILE)):
        raise NeurogenError(
            f"resume: {path} has lost its {CHECKPOINT_FILE}, so it cannot go on; "
            f"to repeat the run in a new folder, name {path} as the experiment"
        )
    # settings.yaml comes last, because it is the file that people edit.
    if checkpoint and checkpoint.experiment:
        begun = checkpoint.experiment
    elif (path / CHAMPION_FILE).exists():
        begun = _digested(load_champion(path, {}).settings)
    else:
        begun = _digested(load_settings(path / SETTINGS_FILE, {"out": path}))
    refuse_changes(path, begun, _digested(settings), _BUDGET_KEYS)
    return checkpoint


def refuse_changes(
    path: Path, before: dict[str, Any], now: dict[str, Any], allowed: Collection[str] = ()
) -> None:
    """Raise a NeurogenError that names every dotted key whose value has changed."""
    old, new = dict(flatten(before)), dict(flatten(now))
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key) and key not in allowed]
    if changed:
        raise NeurogenError(f"resume: {path} was begun with a different {', '.join(changed)}")


def read_summary(folder: Path) -> dict[str, Any] | None:
    """Return a run's summary, unless it has none or has gone on since."""
    if not (folder / SUMMARY_FILE).exists():
        return None
    document = read_json(folder / SUMMARY_FILE)
    outdated = _last_generation(folder) > document.validate(_Summary).generations
    return None if outdated else document.data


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


def _last_generation(folder: Path) -> int:
    """Return the number of the history's last whole row, or 0."""
    path = folder / HISTORY_FILE
    if not path.exists():
        return 0
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1000))
        numbers = [line.partition(b",")[0] for line in file.read().split(b"\n")[1:-1]]
    return max(map(int, filter(bytes.isdigit, numbers)), default=0)


def _digested(settings: Settings) -> dict[str, Any]:
    """Return the experiment's dotted keys, with a digest for each that can be long."""
    keys = dict(flatten(settings.stored()))
    for key in (*WORLD_KEYS, "robot"):
        keys[key] = hashlib.sha256(json.dumps(keys[key]).encode()).hexdigest()[:16]
    return keys
