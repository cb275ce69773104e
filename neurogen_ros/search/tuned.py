"""Find a network's shape with the steady-state algorithm, then tune its weights with CMA-ES."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Genome, Genomes
from neurogen_ros.options import SEARCHING, Options, option
from neurogen_ros.search.base import Breeding, Search
from neurogen_ros.search.cma import Cmaes, CmaesOptions, check_size
from neurogen_ros.search.steady_state import SteadyState, SteadyStateOptions


class TunedOptions(Options):
    """The section ``tuned``."""

    SECTION = "tuned"
    NEEDS = (SEARCHING,)

    shaping: int = option(50, "Generations that search for a network's shape.", ge=1)
    tuning: int = option(200, "Generations that then tune its weights.", ge=1)
    population: int = option(32, "Individuals while tuning.", ge=4, le=256)


class Tuned(Search):
    """Two searches in turn. It has converged, and so restarts, when the tuning is over.

    Estimating a velocity takes large weights that almost cancel. Mutating one at a time seldom
    finds those, but a learnt covariance does.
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
        self._options, self._tuning = options, tuning
        self._stage: Search = SteadyState(breeding, shaping)
        self._shape: Genome | None = None  # what is being tuned

    def check(self) -> None:
        """Any genome may be the one to be tuned."""
        check_size(self._options.population, self.encoding.most_weights)

    def tuner(self, shape: Genome) -> Cmaes:
        """Return the search of the second stage."""
        breeding = self.breeding._replace(population=self._options.population, ancestors=[shape])
        return Cmaes(breeding, self._tuning)

    @property
    def converged(self) -> bool:
        """Whether the tuning has used its generations, or has stalled."""
        spent = self._stage.generation >= self._options.tuning
        return self._shape is not None and (spent or self._stage.converged)

    def state(self) -> dict[str, Any]:
        """Return the state of the current stage."""
        shape = None if self._shape is None else self._shape.tolist()
        return {"generation": self.generation, "shape": shape, "stage": self._stage.state()}

    def restore(self, state: dict[str, Any]) -> None:
        """Restore the current stage."""
        if state["shape"] is not None:
            self._begin_tuning(self.encoding.parse(state["shape"]))
        self._stage.restore(state["stage"])
        self.generation = int(state["generation"])
        self.genomes, self.fitness = self._stage.genomes, self._stage.fitness

    def _propose(self) -> Genomes:
        if self._shape is None and self.generation >= self._options.shaping:
            self._begin_tuning(self.genomes[0])
        return self._stage.ask()

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        self._stage.tell(fitness)
        self.genomes, self.fitness = self._stage.genomes, self._stage.fitness

    def _begin_tuning(self, shape: Genome) -> None:
        self._stage, self._shape = self.tuner(shape), shape
