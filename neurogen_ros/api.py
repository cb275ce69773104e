"""The Python API: evolve a controller, and load a champion to score or step it."""

from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.runs.run import Run, run_experiment
from neurogen_ros.runs.scoring import Fitness
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.schema import Settings

__all__ = ["Champion", "Run", "evolve", "load"]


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
        NeurogenError: for a bad setting or file, before anything starts.
    """
    loaded = load_settings(experiment, settings, own_fitness=fitness is not None)
    run = run_experiment(_local(loaded), fitness=fitness)
    add_report(run)
    return run


def load(champion: str | Path | None = None, **settings: Any) -> Champion:
    """Load a shipped champion (by default ``maze``), a champion file or a run folder's.

    ``world``, ``trials``, ``steps``, ``starts`` and ``seed`` choose the trials that it will face.

    Raises:
        NeurogenError: if the file is malformed, or its network does not fit the plant.
    """
    loaded = load_champion(champion, settings)
    _local(loaded.settings)
    return loaded


def add_report(run: Run) -> None:
    """Write a run's ``report.html``, unless its settings say not to."""
    if run.champion.settings.report:
        from neurogen_ros.report import write_report  # Matplotlib is slow to import

        write_report(run.folder)


def _local(settings: Settings) -> Settings:
    if settings.needs_nodes:
        raise NeurogenError("the Python API has no nodes; use the command line or a launch file")
    return settings
