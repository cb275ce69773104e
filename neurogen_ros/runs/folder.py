"""The run folder: settings, history, checkpoint, champion and summary."""

import csv
import itertools
import mmap
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model, json_text, read_bytes, read_json
from neurogen_ros.formats.run_files import (
    CHAMPION_FILE,
    CHECKPOINT_FILE,
    FIGURES_FOLDER,
    HISTORY_FILE,
    REPORT_FILE,
    RUN_FILES,
    SETTINGS_FILE,
    START_FILE,
    STUDY_FILE,
    SUMMARY_FILE,
    TASK_FOLDER,
    Checkpoint,
)
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.changes import digested, refuse_changes
from neurogen_ros.runs.evolution import Evolution, Row
from neurogen_ros.runs.files import refuse_to_overwrite, write_whole, writing
from neurogen_ros.settings.layers import Layer, typed_layer
from neurogen_ros.settings.resolving import resolve
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.start_from import start_text, with_ancestry
from neurogen_ros.settings.stored import read_champion, read_checkpoint, read_experiment

_BUDGET_KEYS = ("generations",)


class RunFolder:
    """A folder that this process has claimed."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self._settings = path, settings
        self._origin = {"plant": settings.plant}
        self._experiment = digested(settings)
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
        if not done:
            self._keep_inputs()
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
        layer, genome, network = read_champion(self.path)
        champion = Champion(self._settings, genome, network)
        if layer.data.get("generations") != self._settings.generations:
            champion.save(self.path / CHAMPION_FILE)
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
            if self._settings.own_fitness:  # which format 1 named only in the checkpoint
                load_champion(self.path, {}).save(kept / CHAMPION_FILE)
            else:
                write_whole(kept / CHAMPION_FILE, read_bytes(self.path / CHAMPION_FILE))
        for file in report, self.path / FIGURES_FOLDER, summary:
            if file.exists() and not (kept / file.name).is_dir():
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

    def _keep_inputs(self) -> None:
        """Write what the settings only refer to."""
        for name, text in inputs_of(self._settings).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(self.path / name, text)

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


def inputs_of(settings: Settings) -> dict[Path, bytes]:
    """Return the content of the files that a run begins with, beside its settings."""
    texts = {Path(START_FILE): start_text(settings.ancestry).encode()} if settings.ancestry else {}
    if settings.task_file:
        texts |= {TASK_FOLDER / n: text for n, text in settings.task_file.code.copies().items()}
    return texts


def check_folder(path: Path, settings: Settings) -> Checkpoint | None:
    """Refuse to overwrite a run, or to resume it as a different one. Return its checkpoint."""
    if not (settings.resume and (path / SETTINGS_FILE).exists()):
        # A start that was cut short may have left these, but then they are the same.
        inputs = inputs_of(settings).items()
        others = [n for n, text in inputs if (path / n).exists() and read_bytes(path / n) != text]
        refuse_to_overwrite(path, (*RUN_FILES, STUDY_FILE, *map(str, others)))
        return None
    checkpoint = read_checkpoint(path)
    if not checkpoint and (
        _last_row_number(path) or any((path / n).exists() for n in (CHAMPION_FILE, SUMMARY_FILE))
    ):
        raise NeurogenError(
            f"resume: {path} has lost its {CHECKPOINT_FILE}, so it cannot go on; "
            f"to repeat the run in a new folder, name {path} as the experiment"
        )
    # settings.yaml comes last, because it is the file that people edit.
    if checkpoint and checkpoint.experiment:
        begun = checkpoint.experiment
    elif (path / CHAMPION_FILE).exists():
        begun = _digest_of(read_champion(path).layer, path)
    else:
        begun = _digest_of(with_ancestry(read_experiment(path)), path)
    refuse_changes(path, begun, digested(settings), _BUDGET_KEYS)
    return checkpoint


def _digest_of(stored: Layer, folder: Path) -> dict[str, Any]:
    return digested(resolve([stored, typed_layer({"out": folder})], "evolve"))


def read_summary(folder: Path) -> dict[str, Any] | None:
    """Return a run's summary, unless it has none or has gone on since."""
    if not (folder / SUMMARY_FILE).exists():
        return None
    document = read_json(folder / SUMMARY_FILE)
    outdated = _last_row_number(folder) > document.validate(_Summary).generations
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


def _last_row_number(folder: Path) -> int:
    """Return the number of the history's last whole row, or 0."""
    path = folder / HISTORY_FILE
    if not path.exists():
        return 0
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 1000))
        numbers = [line.partition(b",")[0] for line in file.read().split(b"\n")[1:-1]]
    return max(map(int, filter(bytes.isdigit, numbers)), default=0)
