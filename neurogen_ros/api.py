"""The Python API: evolve a controller, evaluate your own, and load a champion."""

from pathlib import Path
from typing import Any

from neurogen_ros.network.network import Network
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.result import Result
from neurogen_ros.runs.run import Run, run_experiment
from neurogen_ros.settings.loading import in_this_process, load_settings
from neurogen_ros.settings.schema import Fitness

__all__ = ["Champion", "Network", "Problem", "Result", "Run", "evolve", "load"]


def evolve(
    experiment: str | Path | None = None, *, fitness: Fitness | None = None, **settings: Any
) -> Run:
    """Evolve in this process, and write a run folder.

    Args:
        experiment: A shipped name or a YAML file; by default ``maze``, or the run that resumes.
        fitness: Takes one individual's trajectories, one for each trial, and returns a number to
            maximise in place of the task's fitness.
        **settings: Any keys of the schema. Give a section as a dict: ``growth={"steps": 30}``.

    Raises:
        NeurogenError: for a bad setting or file, before anything starts, and for a mistake in
            your own code.
    """
    loaded = in_this_process(load_settings(experiment, settings, fitness=fitness))
    run = run_experiment(Problem.of(loaded))
    add_report(run)
    return run


def load(champion: str | Path | None = None, **settings: Any) -> Champion:
    """Load a shipped champion (by default ``maze``), a champion file or a run folder's.

    ``world``, ``trials``, ``steps``, ``starts``, ``varied`` and ``seed`` choose its trials.

    Raises:
        NeurogenError: if the file is malformed, or its network does not fit the plant.
    """
    loaded = load_champion(champion, settings)
    in_this_process(loaded.settings)
    return loaded


def add_report(run: Run) -> None:
    """Write a run's ``report.html``, unless its settings say not to."""
    settings = run.champion.settings
    if settings.report:
        from neurogen_ros.report import write_report  # Jinja is slow to import

        write_report(run.folder, settings.task_file)
