"""Search for a network's shape with the steady-state algorithm, and tune its weights, in turn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Genome, Genomes, packed, unpacked
from neurogen_ros.options import SEARCHING, Options, option
from neurogen_ros.search.base import Breeding, Search
from neurogen_ros.search.cma import Cmaes, CmaesOptions, Estimate, check_size
from neurogen_ros.search.steady_state import SteadyState, SteadyStateOptions


class TunedOptions(Options):
    """The section ``tuned``."""

    SECTION = "tuned"
    NEEDS = (SEARCHING,)

    shaping: int = option(50, "Generations that search for a network's shape.", ge=1)
    tuning: int = option(200, "Generations that then tune its weights.", ge=1)
    population: int = option(32, "Individuals while tuning.", ge=4, le=256)
    rounds: int = option(1, "Times that an attempt does both, each from the last result.", ge=1)


class Tuned(Search):
    """Two searches in turn. It has converged, and so restarts, when the last tuning is over.

    Estimating a velocity takes large weights that almost cancel. Mutating one at a time seldom
    finds those, but a learnt covariance does. Each round hands its covariance on to the next.
    """

    OPTIONS = (TunedOptions, SteadyStateOptions, CmaesOptions)
    PROVIDES = SteadyState.PROVIDES

    def __init__(
        self,
        breeding: Breeding,
        options: TunedOptions,
        shaping: SteadyStateOptions,
        tuning: CmaesOptions,
    ) -> None:
        super().__init__(breeding)
        self._options, self._shaping, self._tuning = options, shaping, tuning
        self._round = 0
        self._earlier: Estimate | None = None  # from the last round
        self._stage: SteadyState | Cmaes = SteadyState(breeding, shaping)
        self._shape: Genome | None = None  # what is being tuned

    def check(self) -> None:
        """Any genome may be the one to be tuned."""
        check_size(self._options.population, self.encoding.most_weights)

    def tuner(self, shape: Genome) -> Cmaes:
        """Return the search of the second stage."""
        breeding = self._breeding(shape)._replace(population=self._options.population)
        return Cmaes(breeding, self._tuning, self._earlier)

    @property
    def converged(self) -> bool:
        """Whether the last round is over."""
        return self._round + 1 >= self._options.rounds and self._is_tuned()

    def state(self) -> dict[str, Any]:
        """Return the state of the current stage, and what the last round handed on."""
        shape = None if self._shape is None else self._shape.tolist()
        state = {"generation": self.generation, "shape": shape, "stage": self._stage.state()}
        if self._earlier:
            state |= {"round": self._round, "earlier": [*map(packed, self._earlier)]}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Restore the current stage."""
        if "round" in state:
            genome, numbers = state["earlier"]
            genome = self.encoding.unpack(genome)
            size = len(self.encoding.weights(genome))
            covariance = unpacked(numbers, np.float64).reshape(size, size)
            self._begin_round(int(state["round"]), Estimate(genome, covariance))
        if state["shape"] is not None:
            self._begin_tuning(self.encoding.parse(state["shape"]))
        self._stage.restore(state["stage"])
        self.generation = int(state["generation"])
        self._follow_stage()

    def _propose(self) -> Genomes:
        if isinstance(self._stage, SteadyState):
            if self._stage.generation >= self._options.shaping:
                self._begin_tuning(self.genomes[0])
        elif self._round + 1 < self._options.rounds and self._is_tuned():
            self._begin_round(self._round + 1, self._stage.estimate())
        return self._stage.ask()

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        self._stage.tell(fitness)
        self._follow_stage()

    def _follow_stage(self) -> None:
        stage = self._stage
        self.genomes, self.fitness, self.selected = stage.genomes, stage.fitness, stage.selected

    def _begin_tuning(self, shape: Genome) -> None:
        self._stage, self._shape = self.tuner(shape), shape

    def _begin_round(self, number: int, earlier: Estimate) -> None:
        self._round, self._earlier, self._shape = number, earlier, None
        self._stage = SteadyState(self._breeding(earlier.genome), self._shaping)

    def _is_tuned(self) -> bool:
        """Return whether a tuning has used its generations, or has stalled."""
        spent = self._stage.generation >= self._options.tuning
        return self._shape is not None and (spent or self._stage.converged)

    def _breeding(self, ancestor: Genome) -> Breeding:
        return self.breeding._replace(ancestors=[ancestor], round=self._round)
