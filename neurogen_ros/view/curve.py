"""The fitness curve of a run that is going on."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from neurogen_ros.drawing.figures import fitness_chart
from neurogen_ros.drawing.svg import Picture
from neurogen_ros.formats.run_files import HISTORY_FILE
from neurogen_ros.runs.folder import read_history

_MOST_ROWS = 400
_COLUMNS = ("generation", "best", "mean")


class LiveCurve:
    """What the run folder held at first, and then the generations that are reported."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._rows: list[tuple[float, ...]] = []
        self._spacing = 1.0  # generations between the rows that are kept

    def add(self, progress: Mapping[str, str]) -> None:
        """Take the values of a message on ``progress``."""
        if "generation" not in progress:
            return
        if not self._rows:
            self.read_folder()
        row, rows = tuple(float(progress[name]) for name in _COLUMNS), self._rows
        if rows and row[0] <= rows[-1][0]:
            return
        if len(rows) > 1 and rows[-1][0] - rows[-2][0] < self._spacing:
            rows.pop()
        rows.append(row)
        if len(rows) > _MOST_ROWS:
            self._rows, self._spacing = rows[::2], 2 * row[0] / _MOST_ROWS

    def read_folder(self) -> None:
        """Take the history that is on disk."""
        if self._folder and (self._folder / HISTORY_FILE).exists():
            self._rows = read_history(self._folder, _MOST_ROWS)[list(_COLUMNS)].tolist()

    def chart(self) -> Picture | None:
        """Draw it, once there is anything to draw."""
        if not self._rows:
            return None
        return fitness_chart(np.array(self._rows, [(name, float) for name in _COLUMNS]))
