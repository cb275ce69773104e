"""The covariance matrix adaptation evolution strategy, from the ``cmaes`` library."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Encoding, Genome
from neurogen_ros.errors import NeurogenError
from neurogen_ros.search.base import Search, packed, unpacked
from neurogen_ros.settings.schema import Experiment

MAX_DIMENSION = 1000
MAX_UPDATE = 25_000_000  # the library's update holds population x dimension^2 numbers

# What a generation changes in the library's object, which has no way to store it but a pickle.
# Its eigenvectors are left out, since telling discards them.
_ARRAYS = ("_mean", "_C", "_pc", "_p_sigma", "_funhist_values")


def check_size(population: int, dimension: int) -> None:
    """Raise a NeurogenError if the library could not search so much."""
    if dimension > MAX_DIMENSION or population * dimension**2 > MAX_UPDATE:
        raise NeurogenError(
            f"search: {population} genomes of up to {dimension:,} numbers are past the limits of "
            f"CMA-ES: {MAX_DIMENSION:,} numbers, and genomes x numbers² of {MAX_UPDATE:,}"
        )


class Cmaes(Search):
    """Searches whole genomes from zero, or the weights of one ``shape`` from where they are."""

    def __init__(
        self, experiment: Experiment, encoding: Encoding, attempt: int, shape: Genome | None = None
    ) -> None:
        import cmaes  # takes most of a second, which other searches should not pay

        super().__init__(experiment, encoding, attempt)
        self._shape = shape
        mean = np.zeros(encoding.dimension) if shape is None else encoding.weights(shape)
        size = experiment.population
        check_size(size, len(mean))
        seed = int(self._rng().integers(2**32))
        self._strategy = cmaes.CMA(mean, experiment.cmaes.sigma, seed=seed, population_size=size)
        self._strategy._funhist_values[:] = 0  # it is allocated empty, and would be stored so
        self._vectors: list[NDArray[np.float64]] = []

    @classmethod
    def check_limits(cls, experiment: Experiment, encoding: Encoding) -> None:
        """Its size is fixed from the start."""
        check_size(experiment.population, encoding.dimension)

    @property
    def converged(self) -> bool:
        """Whether the distribution has collapsed, diverged or met a plateau."""
        return self.generation > 0 and bool(self._strategy.should_stop())

    def state(self) -> dict[str, Any]:
        """Add the distribution and its random numbers."""
        strategy = self._strategy
        arrays = {name: packed(getattr(strategy, name)) for name in _ARRAYS}
        kind, words, *rest = strategy._rng.get_state()
        noise = [kind, words.tolist(), *rest]
        return super().state() | {"arrays": arrays, "sigma": float(strategy._sigma), "noise": noise}

    def restore(self, state: dict[str, Any]) -> None:
        """Restore the distribution, or replay the fitnesses that the first release stored."""
        if "told" in state:
            for fitness in state["told"]:
                self.ask()
                self.tell(np.array(fitness, np.float64))
            return
        super().restore(state)
        strategy = self._strategy
        for name in _ARRAYS:
            array = getattr(strategy, name)
            array[:] = unpacked(state["arrays"][name], array).reshape(array.shape)
        strategy._g, strategy._sigma = self.generation, float(state["sigma"])
        strategy._rng.set_state(tuple(state["noise"]))

    def _propose(self) -> list[Genome]:
        self._vectors = [self._strategy.ask() for _ in range(self.experiment.population)]
        if self._shape is None:
            return self.encoding.from_vectors(np.array(self._vectors))
        return self.encoding.with_weights(self._shape, np.array(self._vectors))

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        super()._select(genomes, fitness)
        self._strategy.tell(list(zip(self._vectors, (-fitness).tolist(), strict=True)))
