"""Show progress: a bar on a terminal, and a plain line now and then anywhere else."""

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from neurogen_ros.runs.evolution import Row
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.trials import Trials

_log = logging.getLogger(__name__)

_BETWEEN_EPISODES = 2.0  # s that the robot typically takes to back off

Episodes = list[tuple[int, Trials]]  # how many networks run each set of trials


class Progress:
    """How far a command is through all its episodes: training, validation and the held-out ones.

    It is measured in the plant's seconds, which on the robot are real ones.
    """

    def __init__(self, task: Task[Any], settings: Settings) -> None:
        self._task, self._settings = task, settings
        self._on_robot = settings.on_hardware
        contenders = min(settings.validation.contenders, settings.population)
        self._training: Episodes = [(settings.population, task.trials("training"))]
        self._validation: Episodes = [(contenders, task.trials("validation"))]
        self._costs = self._seconds(self._training), self._seconds(self._validation)
        scored = 1 + (settings.population if settings.held_out.population else 0)
        self._scoring: Episodes = [(scored, task.trials("held_out"))]
        self._bar: Any = None

    @contextmanager
    def evolving(self, done: int) -> Iterator[None]:
        """Show the rest of a run that has made ``done`` generations, to its held-out score."""
        settings, task = self._settings, self._task
        every = settings.validation.every
        validations = math.ceil(settings.generations / every) - done // every
        rest = [((settings.generations - done) * n, trials) for n, trials in self._training]
        rest += [(validations * n, trials) for n, trials in self._validation]
        rest += [(1, trials) for trials in task.trials_of_solving()]
        label = f"generation {done}/{settings.generations}"
        with self._shown(label, self._after(done), rest + self._scoring):
            yield

    @contextmanager
    def scoring(self) -> Iterator[None]:
        """Show the held-out trials of one champion."""
        with self._shown("scoring", 0, [(1, self._task.trials("held_out"))]):
            yield

    def generation_done(self, row: Row) -> None:
        """Move on to the end of a generation, and of its validation."""
        label = f"generation {row.generation}/{self._settings.generations}"
        self._bar.desc = f"{label}, best fitness {row.best:.6g}"
        self._move_to(self._after(row.generation))
        if row.generation == 1 < self._settings.generations:
            self._bar.refresh()

    def search_done(self) -> None:
        """Move on to the held-out trials, past any generations that were not needed."""
        self._bar.desc += ", now scoring"
        self._move_to(self._bar.total - self._seconds(self._scoring))
        if self._on_robot:
            self._bar.refresh()

    def episode_done(self, trials: Trials) -> None:
        """Move on by one episode, for a route that runs them one at a time."""
        if self._bar is not None:
            self._move_to(self._bar.n + self._seconds([(1, trials)]) / trials.count)

    @contextmanager
    def _shown(self, label: str, done: float, rest: Episodes) -> Iterator[None]:
        seconds = self._seconds(rest)
        if self._on_robot:
            episodes = sum(networks * trials.count for networks, trials in rest)
            minutes = max(seconds / 60, 1)
            _log.info("On the robot: up to %d episodes, about %.0f min", episodes, minutes)
        kind = _RealTimeBar if self._on_robot else tqdm
        with _bar(kind, "{desc}", label, done, done + seconds) as self._bar:
            self._bar.desc = label  # which a silent bar does not keep
            yield
            self._bar.desc = self._bar.desc.removesuffix(", now scoring")
            self._move_to(self._bar.total)
        self._bar = None

    def _after(self, generations: int) -> float:
        training, validation = self._costs
        return generations * training + generations // self._settings.validation.every * validation

    def _seconds(self, episodes: Episodes) -> float:
        pause = _BETWEEN_EPISODES if self._on_robot else 0
        period = self._task.plant.period
        return sum(n * trials.count * (trials.steps * period + pause) for n, trials in episodes)

    def _move_to(self, seconds: float) -> None:
        self._bar.update(max(0, min(seconds, self._bar.total) - self._bar.n))


class _RealTimeBar(tqdm):  # type: ignore[type-arg]
    """Counts real seconds, so its pace is known, and the first episodes need not suggest one."""

    @property
    def format_dict(self) -> dict[str, Any]:
        return {**super().format_dict, "rate": 1.0}


class _Lines:
    """Where tqdm writes when nothing can be redrawn."""

    last = ""

    def write(self, text: str) -> None:
        line = text.strip()
        if line and line != self.last and "at most ?" not in line:  # no estimate yet
            self.last = line
            _log.info(line)

    def flush(self) -> None:
        """The log flushes itself."""


def progress_bar(counted: str, done: int, total: int) -> "tqdm[None]":
    """Return a bar that counts things."""
    return _bar(tqdm, "{desc} {n_fmt}/{total_fmt}", counted, done, total)


def _bar(kind: Any, words: str, label: str, done: float, total: float) -> Any:
    """Return a bar, which is silent unless the package's log shows information."""
    terminal, words = sys.stderr.isatty(), words + ", at most {remaining} left"
    return kind(
        desc=label,
        initial=done,
        total=total,
        file=sys.stderr if terminal else _Lines(),
        bar_format="{bar:20} " + words if terminal else words,
        mininterval=0.1 if terminal else 2.0,
        miniters=0,
        smoothing=0.1,
        disable=not _log.isEnabledFor(logging.INFO),
    )
