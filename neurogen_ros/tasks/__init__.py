"""Trials and fitness. A new task is one module here, and its name in TASKS and in the schema."""

from collections.abc import Callable

from neurogen_ros.settings.schema import Experiment
from neurogen_ros.tasks.balancing import Balancing
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.double_pole import DoublePole
from neurogen_ros.tasks.exploration import Exploration
from neurogen_ros.tasks.maze import Maze

TASKS: dict[str, Callable[[Experiment], Task]] = {
    "maze": Maze,
    "exploration": Exploration,
    "balancing": Balancing,
    "double_pole": DoublePole,
}


def make_task(experiment: Experiment) -> Task:
    """Return the task that an experiment names."""
    return TASKS[experiment.task](experiment)
