"""Trials and fitness. A new task is one module, and one line here; or a user's task file."""

from typing import Any

from neurogen_ros.tasks import balancing, double_pole, exploration, maze, roaming
from neurogen_ros.tasks.base import Task

TASKS: dict[str, type[Task[Any]]] = {
    "maze": maze.Maze,
    "exploration": exploration.Exploration,
    "roaming": roaming.Roaming,
    "balancing": balancing.Balancing,
    "double_pole": double_pole.DoublePole,
}
