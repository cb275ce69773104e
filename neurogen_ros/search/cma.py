"""The covariance matrix adaptation evolution strategy, from the ``cmaes`` library."""

import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Genome, Genomes, packed, unpacked
from neurogen_ros.errors import NeurogenError
from neurogen_ros.options import SEARCHING, Options, option
from neurogen_ros.search.base import Breeding, Search

MAX_DIMENSION = 1000
MAX_UPDATE = 25_000_000  # the library's update holds population x dimension^2 numbers
WIDENING = 3.0  # of the steps that are carried over from an earlier tuning
_NARROWEST = 1e-6  # variance of those, as a share of a new weight's

# What a generation changes in the library's object, which has no way to store it but a pickle.
# Its eigenvectors are left out, since telling discards them.
_ARRAYS = ("_mean", "_C", "_pc", "_p_sigma", "_funhist_values")


class CmaesOptions(Options):
    """The section ``cmaes``."""

    SECTION = "cmaes"
    NEEDS = (SEARCHING,)

    sigma: float = option(1.0, "The initial step size.", ge=1e-6, le=100)


def check_size(population: int, dimension: int) -> None:
    """Raise a NeurogenError if the library could not search so much, or there is nothing to."""
    if not dimension:
        raise NeurogenError("search: tuning a grown network needs growth.weights:=graded")
    if population < 4:
        raise NeurogenError("population: cmaes needs at least 4")
    if dimension > MAX_DIMENSION or population * dimension**2 > MAX_UPDATE:
        raise NeurogenError(
            f"search: {population} genomes of up to {dimension:,} numbers are past the limits of "
            f"CMA-ES: {MAX_DIMENSION:,} numbers, and genomes x numbers² of {MAX_UPDATE:,}"
        )


def _library() -> Any:
    """Import ``cmaes`` without the optional scipy.stats, which takes a second and is not used."""
    is_hidden = sys.modules.setdefault("scipy.stats", None) is None  # type: ignore[arg-type]
    try:
        import cmaes
    finally:
        if is_hidden:
            del sys.modules["scipy.stats"]
    return cmaes


class Estimate(NamedTuple):
    """What a tuning has learnt: the genome at its mean, and the covariance of those weights."""

    genome: Genome
    covariance: NDArray[np.float64]


class Cmaes(Search):
    """Searches whole genomes from zero, or the first ancestor's weights from where they are.

    Given an ``earlier`` estimate, the weights that it shares with that one vary together as then.
    """

    OPTIONS = (CmaesOptions,)

    def __init__(
        self, breeding: Breeding, options: CmaesOptions, earlier: Estimate | None = None
    ) -> None:
        super().__init__(breeding)
        self._earlier = earlier
        self._sigma, self._seed = options.sigma, int(self._rng().integers(2**32))
        self._shape = breeding.ancestors[0] if breeding.ancestors else None
        self._vectors: list[NDArray[np.float64]] = []

    def check(self) -> None:
        """Its size is fixed from the start."""
        tunable = self._shape is None or self.encoding.most_weights
        check_size(self.breeding.population, len(self._mean()) if tunable else 0)

    @property
    def converged(self) -> bool:
        """Whether the distribution has collapsed, diverged or met a plateau."""
        return self.generation > 0 and bool(self._strategy.should_stop())

    def estimate(self) -> Estimate:
        """Return what it has learnt of its ancestor's weights."""
        assert self._shape is not None
        strategy = self._strategy
        [genome] = self.encoding.with_weights(self._shape, strategy._mean[None])
        return Estimate(genome, strategy._sigma**2 * strategy._C)

    def state(self) -> dict[str, Any]:
        """Add the distribution and its random numbers."""
        strategy = self._strategy
        arrays = {name: packed(getattr(strategy, name)) for name in _ARRAYS}
        kind, words, *rest = strategy._rng.get_state()
        noise = [kind, words.tolist(), *rest]
        return super().state() | {"arrays": arrays, "sigma": float(strategy._sigma), "noise": noise}

    def restore(self, state: dict[str, Any]) -> None:
        """Restore the distribution too."""
        super().restore(state)
        strategy = self._strategy
        for name in _ARRAYS:
            array = getattr(strategy, name)
            array[:] = unpacked(state["arrays"][name], array.dtype).reshape(array.shape)
        strategy._g, strategy._sigma = self.generation, float(state["sigma"])
        strategy._rng.set_state(tuple(state["noise"]))

    def _mean(self) -> NDArray[np.float64]:
        if self._shape is None:
            return np.zeros(self.encoding.dimension)
        return self.encoding.weights(self._shape)

    def _covariance(self) -> NDArray[np.float64] | None:
        """Return the first one, in units of ``sigma``. No direction starts wider than that."""
        if self._earlier is None or self._shape is None:
            return None
        names, old = (self.encoding.weight_names(g) for g in (self._shape, self._earlier.genome))
        shared = [name for name in dict.fromkeys(names) if name in old]
        here, there = ([own.index(name) for name in shared] for own in (names, old))
        covariance = np.eye(len(names))
        kept = self._earlier.covariance[np.ix_(there, there)]
        covariance[np.ix_(here, here)] = kept * (WIDENING / self._sigma) ** 2
        variances, axes = np.linalg.eigh(covariance)
        bounded: NDArray[np.float64] = axes * np.clip(variances, _NARROWEST, 1) @ axes.T
        return bounded

    @cached_property
    def _strategy(self) -> Any:
        self.check()
        size = self.breeding.population
        strategy = _library().CMA(
            self._mean(), self._sigma, seed=self._seed, population_size=size, cov=self._covariance()
        )
        strategy._funhist_values[:] = 0  # it is allocated empty, and would be stored so
        return strategy

    def _propose(self) -> Genomes:
        self._vectors = [self._strategy.ask() for _ in range(self.breeding.population)]
        if self._shape is None:
            return self.encoding.from_vectors(np.array(self._vectors))
        return self.encoding.with_weights(self._shape, np.array(self._vectors))

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        super()._select(genomes, fitness)
        self._strategy.tell(list(zip(self._vectors, (-fitness).tolist(), strict=True)))
