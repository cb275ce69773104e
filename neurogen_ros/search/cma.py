"""The covariance matrix adaptation evolution strategy, from the ``cmaes`` library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Encoding, Genome
from neurogen_ros.errors import NeurogenError
from neurogen_ros.search.base import Search
from neurogen_ros.settings.schema import Experiment

MAX_DIMENSION = 1000
MAX_UPDATE = 25_000_000  # the library's update holds population x dimension^2 numbers


class Cmaes(Search):
    """Searches whole genomes from zero, or the weights of one ``shape`` from where they are.

    It resumes by replaying what it was told.
    """

    def __init__(
        self, experiment: Experiment, encoding: Encoding, attempt: int, shape: Genome | None = None
    ) -> None:
        import cmaes  # takes most of a second, which other searches should not pay

        super().__init__(experiment, encoding, attempt)
        self._shape = shape
        mean = np.zeros(encoding.dimension) if shape is None else encoding.weights(shape)
        dimension, size = len(mean), experiment.population
        if dimension > MAX_DIMENSION or size * dimension**2 > MAX_UPDATE:
            raise NeurogenError(
                f"search: {size} genomes of {dimension} numbers are past the limits of cmaes"
            )
        seed = int(self._rng().integers(2**32))
        self._strategy = cmaes.CMA(mean, experiment.cmaes.sigma, seed=seed, population_size=size)
        self._vectors: list[NDArray[np.float64]] = []
        self._told: list[NDArray[np.float64]] = []

    @property
    def converged(self) -> bool:
        """Whether the distribution has collapsed, diverged or met a plateau."""
        return self.generation > 0 and bool(self._strategy.should_stop())

    def state(self) -> dict[str, Any]:
        """Return every fitness that it was told."""
        return {"told": [fitness.tolist() for fitness in self._told]}

    def restore(self, state: dict[str, Any]) -> None:
        """Ask and tell again."""
        for fitness in state["told"]:
            self.ask()
            self.tell(np.array(fitness, np.float64))

    def _propose(self) -> list[Genome]:
        self._vectors = [self._strategy.ask() for _ in range(self.experiment.population)]
        if self._shape is None:
            return self.encoding.from_vectors(np.array(self._vectors))
        return self.encoding.with_weights(self._shape, np.array(self._vectors))

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        super()._select(genomes, fitness)
        self._told.append(fitness)
        self._strategy.tell(list(zip(self._vectors, (-fitness).tolist(), strict=True)))
