"""Find a network's shape with the steady-state algorithm, then tune its weights with CMA-ES."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Encoding, Genome
from neurogen_ros.search.base import Search
from neurogen_ros.search.cma import Cmaes, check_size
from neurogen_ros.search.steady_state import SteadyState
from neurogen_ros.settings.schema import Experiment


class Tuned(Search):
    """Two searches in turn. It has converged, and so restarts, when the tuning is over.

    Estimating a velocity takes large weights that almost cancel. Mutating one at a time seldom
    finds those, but a learnt covariance does.
    """

    def __init__(self, experiment: Experiment, encoding: Encoding, attempt: int) -> None:
        super().__init__(experiment, encoding, attempt)
        self._stage: Search = SteadyState(experiment, encoding, attempt)
        self._shape: Genome | None = None  # what is being tuned

    @classmethod
    def check_limits(cls, experiment: Experiment, encoding: Encoding) -> None:
        """Any genome may be the one to be tuned."""
        check_size(experiment.tuned.population, encoding.most_weights)

    @property
    def converged(self) -> bool:
        """Whether the tuning has used its generations, or has stalled."""
        spent = self._stage.generation >= self.experiment.tuned.tuning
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

    def _propose(self) -> list[Genome]:
        if self._shape is None and self.generation >= self.experiment.tuned.shaping:
            self._begin_tuning(self.genomes[0])
        return self._stage.ask()

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        self._stage.tell(fitness)
        self.genomes, self.fitness = self._stage.genomes, self._stage.fitness

    def _begin_tuning(self, shape: Genome) -> None:
        smaller = self.experiment.model_copy(
            update={"population": self.experiment.tuned.population}
        )
        self._stage, self._shape = Cmaes(smaller, self.encoding, self.attempt, shape), shape
