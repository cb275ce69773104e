"""From networks to results, by whichever route runs the episodes: the last half of a Problem."""

import collections
import functools
import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Batch, Frame
from neurogen_ros.plants.base import Floats
from neurogen_ros.runs.result import Result
from neurogen_ros.settings.parts import make_task
from neurogen_ros.settings.schema import Fitness, Settings
from neurogen_ros.tasks.simulator import RECORDED_STEPS, LazyTrajectories, Simulator
from neurogen_ros.tasks.trials import Outcomes, Trajectory, Trials
from neurogen_ros.user_code import explaining, is_finite, place_of

type Route = Callable[[Batch, Trials], Outcomes]  # takes pruned networks
type _Scored = tuple[Floats, NDArray[np.float32]]  # fitness, and [network, trial, measure]

NOT_FIGURES = ("steps", "seconds", "worlds")  # what ``held_out`` says of the trials themselves
_REMEMBERED_NETWORKS = 100_000  # for each purpose
_REMEMBERED_NUMBERS = 4_000_000


class Evaluator:
    """Evaluates networks, and runs identical ones on identical trials only once.

    Args:
        settings: The experiment.
        route: What runs the episodes; by default, compiled code in this process.
    """

    def __init__(self, settings: Settings, route: Route | None = None) -> None:
        self.task, self.workers = make_task(settings), Workers(settings.cores)
        self._settings, self._other_route = settings, route
        self._memos = collections.defaultdict[str, _Memo](lambda: _Memo(len(self.task.MEASURES)))
        self._starts = functools.lru_cache(maxsize=8)(self.task.starts)

    @functools.cached_property
    def simulator(self) -> Simulator:
        """The local route."""
        return Simulator(self.task, self.workers, self._starts)

    def route(self) -> Route:
        """Return what runs the episodes, with its kernels ready."""
        return self._other_route or self.simulator

    def check(self) -> None:
        """Raise a NeurogenError if the user's code is missing, or any trial could not start."""
        self._own_fitness()
        self.task.check()

    def evaluate(self, batch: Batch, trials: Trials, *, remember: bool = True) -> Result:
        """Return the result of each network. Where none will recur, ``remember`` only costs."""
        fitness, measures = self._evaluated(batch, trials, remember=remember)
        return self._result(fitness, Outcomes(trials, self.task.MEASURES, measures))

    def evaluate_apart(self, batches: Sequence[tuple[list[int], Batch]], trials: Trials) -> Result:
        """Do the same for batches whose frames differ, each with its networks' places in all."""
        order = np.argsort(np.concatenate([places for places, _ in batches]))
        parts = [self._evaluated(batch, trials, remember=True) for _, batch in batches]
        fitness, measures = (np.concatenate(own)[order] for own in zip(*parts, strict=True))
        return self._result(fitness, Outcomes(trials, self.task.MEASURES, measures))

    def solved(self, network: Batch, fitness: float) -> bool:
        """Return whether one network, with this validation fitness, ends the search."""
        return self.task.solved(fitness, lambda trials: self.route()(network.pruned(), trials))

    def held_out(self, network: Batch) -> dict[str, Any]:
        """Return what ``neurogen score`` prints for one network."""
        pruned, trials = network.pruned(), self.task.trials("held_out")
        effort, route = {"steps": 0, "seconds": 0.0}, self.route()

        def timed(batch: Batch, trials: Trials) -> Outcomes:
            began = time.perf_counter()
            outcomes = route(batch, trials)
            effort["seconds"] += time.perf_counter() - began
            effort["steps"] += int(outcomes["steps"].sum())
            return outcomes

        outcomes = timed(pruned, trials)
        fitness = (
            self._scored(pruned, trials)[0] if self._own_fitness() else self.task.fitness(outcomes)
        )
        figures = {k: float(v[0]) for k, v in self._result(fitness, outcomes).figures.items()}
        figures |= self.task.further_tests(functools.partial(timed, pruned))
        return figures | effort | self.task.world_names(self._starts(trials))

    def _evaluated(self, batch: Batch, trials: Trials, *, remember: bool) -> _Scored:
        pruned = batch.pruned()
        if remember:
            fitness, measures = self._memos[trials.purpose].results(pruned, trials, self._scored)
        else:
            fitness, measures = self._scored(pruned, trials)
        if trials.purpose == "training" and (cost := self._settings.link_cost):
            fitness = fitness - cost * np.diff(pruned.bounds)
        return fitness, measures

    def _result(self, fitness: Floats, outcomes: Outcomes) -> Result:
        return Result(fitness, outcomes, self.task, self._starts)

    def _own_fitness(self) -> Fitness | None:
        own = self._settings.own_fitness
        return own.function(self._settings.task) if own else None

    def _scored(self, pruned: Batch, trials: Trials) -> _Scored:
        function = self._own_fitness()
        if function is None:
            outcomes = self.route()(pruned, trials)
            return self.task.fitness(outcomes), outcomes.array
        pieces = math.ceil(len(pruned) * trials.count * trials.steps / RECORDED_STEPS)
        fitness, measures = [], []
        for piece in np.array_split(np.arange(len(pruned)), min(pieces, len(pruned))):
            outcomes, recorded = self._recorded(pruned.take(piece), trials)
            fitness += [_called(function, trajectories) for trajectories in recorded]
            measures.append(outcomes.array)
            del recorded  # before the next piece is made
        return np.array(fitness), np.concatenate(measures)

    def _recorded(
        self, pruned: Batch, trials: Trials
    ) -> tuple[Outcomes, Sequence[Sequence[Trajectory]]]:
        if trials.count * trials.steps <= RECORDED_STEPS:
            return self.simulator.record(pruned, trials)
        return self.simulator(pruned, trials), [LazyTrajectories(self.simulator, pruned, trials)]


class _Memo:
    """The results of the networks that have run one set of trials, by their digests."""

    def __init__(self, measures: int) -> None:
        self._about: tuple[Trials, Frame] | None = None
        self._rows: dict[int, int] = {}
        self._fitness, self._measures = np.empty(0), np.empty((0, 0, measures), np.float32)

    def results(
        self,
        pruned: Batch,
        trials: Trials,
        score: Callable[[Batch, Trials], _Scored],
    ) -> _Scored:
        """Return the fitness and the measures of each, and score those that are new."""
        digests = pruned.digests()
        if self._about != (trials, pruned.frame) or len(self._rows) + len(digests) > len(
            self._fitness
        ):
            self._about, self._rows = (trials, pruned.frame), {}
            self._make_room(len(digests), trials.count)
        rows = self._rows
        new = {digest: index for index, digest in enumerate(digests) if digest not in rows}
        if len(new) == len(digests):
            return self._keep(new, score(pruned, trials))
        if new:
            self._keep(new, score(pruned.take(np.array([*new.values()])), trials))
        chosen = np.array([rows[digest] for digest in digests])
        return self._fitness[chosen], self._measures[chosen]

    def _keep(self, digests: Collection[int], scored: _Scored) -> _Scored:
        first, end = len(self._rows), len(self._rows) + len(digests)
        self._fitness[first:end], self._measures[first:end] = scored
        self._rows.update(zip(digests, range(first, end), strict=True))
        return scored

    def _make_room(self, networks: int, trials: int) -> None:
        measures = self._measures.shape[2]
        room = max(networks, min(_REMEMBERED_NETWORKS, _REMEMBERED_NUMBERS // (trials * measures)))
        if self._measures.shape[:2] != (room, trials):
            self._fitness = np.empty(room)
            self._measures = np.empty((room, trials, measures), np.float32)


def _called(function: Fitness, trajectories: Sequence[Trajectory]) -> float:
    with explaining(place_of(function)):
        value = function(trajectories)
    if not is_finite(value, math.inf):
        problem = f"the fitness function returned {value!r:.60}, not a finite number"
        raise NeurogenError(f"{place_of(function)}: {problem}")
    return float(value)
