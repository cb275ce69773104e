"""Turn networks into fitnesses and held-out figures, by whichever route runs the episodes."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Batch
from neurogen_ros.tasks.base import Floats, Outcomes, Task, Trajectory, Trials
from neurogen_ros.tasks.simulator import Simulator

Route: TypeAlias = Callable[[Batch, Trials], Outcomes]  # takes pruned networks
Fitness: TypeAlias = Callable[[list[Trajectory]], float]  # of one individual's trials

_REMEMBERED = 100_000  # fitnesses for each purpose
_RECORDED_STEPS = 500_000  # at once, for a user's fitness: about 100 MB


class Scorer:
    """Scores networks, and runs identical networks on identical trials only once."""

    def __init__(self, task: Task, route: Route, own_fitness: Fitness | None = None) -> None:
        self.task, self.route, self.own_fitness = task, route, own_fitness
        self._known: dict[str, tuple[Trials, dict[int, float]]] = {}

    def fitness(self, batch: Batch, trials: Trials) -> Floats:
        """Return the fitness of each network."""
        known_trials, known = self._known.get(trials.purpose, (None, {}))
        if known_trials != trials or len(known) > _REMEMBERED:
            known = {}
            self._known[trials.purpose] = trials, known
        pruned, digests = batch.pruned()
        keys = digests.tolist()
        new = {key: index for index, key in enumerate(keys) if key not in known}
        if new:
            unknown = pruned if len(new) == len(keys) else pruned.take(np.array([*new.values()]))
            known.update(zip(new, self._evaluate(unknown, trials), strict=True))
        fitness = np.array([known[key] for key in keys])
        if trials.purpose == "training" and (cost := self.task.experiment.link_cost):
            fitness -= cost * np.diff(pruned.bounds)
        return fitness

    def solved(self, network: Batch, fitness: float) -> bool:
        """Return whether one network, with this validation fitness, ends the search."""
        return self.task.solved(fitness, lambda trials: self.route(network.pruned()[0], trials))

    def figures(self, batch: Batch, trials: Trials) -> dict[str, Floats]:
        """Return the fitness of each network, and the task's other figures."""
        pruned, _ = batch.pruned()
        return self._figures(pruned, self.route(pruned, trials))

    def held_out(self, network: Batch) -> dict[str, Any]:
        """Return what ``neurogen score`` prints for one network."""
        pruned, _ = network.pruned()
        effort = {"steps": 0, "seconds": 0.0}

        def run(trials: Trials) -> Outcomes:
            began = time.perf_counter()
            outcomes = self.route(pruned, trials)
            effort["seconds"] += time.perf_counter() - began
            effort["steps"] += int(outcomes["steps"].sum())
            return outcomes

        trials = self.task.trials("held_out")
        figures = self._figures(pruned, run(trials))
        scalars = {name: float(values[0]) for name, values in figures.items()}
        return {
            **scalars,
            **self.task.further_tests(run),
            **effort,
            **self.task.world_names(trials),
        }

    def _figures(self, pruned: Batch, outcomes: Outcomes) -> dict[str, Floats]:
        fitness = self.task.fitness(outcomes)
        if self.own_fitness:
            fitness = np.array(self._evaluate(pruned, outcomes.trials))
        return {"fitness": fitness, **self.task.figures(outcomes)}

    def _evaluate(self, pruned: Batch, trials: Trials) -> list[float]:
        if self.own_fitness is None:
            return self.task.fitness(self.route(pruned, trials)).tolist()
        assert isinstance(self.route, Simulator)
        chunks = math.ceil(len(pruned) * trials.count * trials.steps / _RECORDED_STEPS)
        record = functools.partial(self.route.record, trials=trials)
        return [
            _finite(self.own_fitness(trajectories))
            for chunk in np.array_split(np.arange(len(pruned)), min(chunks, len(pruned)))
            for trajectories in record(pruned.take(chunk))
        ]


def _finite(value: Any) -> float:
    if not isinstance(value, int | float | np.number) or not math.isfinite(value):
        raise NeurogenError(f"the fitness function returned {value!r:.60}, not a finite number")
    return float(value)
