"""The covariance matrix adaptation evolution strategy."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from neurogen_ros.encodings.base import Genome, Genomes, packed, unpacked
from neurogen_ros.errors import NeurogenError
from neurogen_ros.options import SEARCHING, Options, option
from neurogen_ros.plants.base import Floats
from neurogen_ros.search.base import Breeding, Search
from neurogen_ros.search.gaussian import Gaussian

MAX_DIMENSION = 1000
WIDENING = 3.0  # of the steps that are carried over from an earlier tuning
_NARROWEST = 1e-6  # variance of those, as a share of a new weight's
_NEGLIGIBLE = 1e-12  # a difference in fitness; or a step, as a share of the first
_WIDEST = 1e4  # a step that means that the search has diverged
_MOST_ELONGATED = 1e7  # one axis over another; beyond it, the covariance is lost in rounding


class CmaesOptions(Options):
    """The section ``cmaes``."""

    SECTION = "cmaes"
    NEEDS = (SEARCHING,)

    sigma: float = option(1.0, "The initial step size.", ge=1e-6, le=100)


def check_size(population: int, dimension: int) -> None:
    """Raise a NeurogenError if there is too much to search, or nothing."""
    if not dimension:
        raise NeurogenError("search: there are no weights to tune; try growth.weights:=graded")
    if population < 4:
        raise NeurogenError("population: cmaes needs at least 4")
    if dimension > MAX_DIMENSION:
        raise NeurogenError(
            f"search: genomes of up to {dimension:,} numbers are past the limit of CMA-ES, "
            f"which is {MAX_DIMENSION:,}"
        )


class Estimate(NamedTuple):
    """What a tuning has learnt: the genome at its mean, and the covariance of those weights."""

    genome: Genome
    covariance: Floats


class Cmaes(Search):
    """Searches whole genomes from zero, or the first ancestor's weights from where they are.

    Given an ``earlier`` estimate, the weights that it shares with that one vary together as then.
    """

    OPTIONS = (CmaesOptions,)

    def __init__(
        self, breeding: Breeding, options: CmaesOptions, earlier: Estimate | None = None
    ) -> None:
        super().__init__(breeding)
        self._earlier, self._sigma = earlier, options.sigma
        self._shape = breeding.ancestors[0] if breeding.ancestors else None
        self._draws = self._steps = np.empty((0, 0))
        self._extremes: list[float] = []  # the best and the worst fitness of recent generations

    def check(self) -> None:
        """Its size is fixed from the start."""
        tunable = self._shape is None or self.encoding.most_weights
        check_size(self.breeding.population, len(self._mean()) if tunable else 0)

    @property
    def converged(self) -> bool:
        """Whether the distribution has collapsed, diverged or met a plateau."""
        if not self.generation:
            return False
        if self._factor is None:
            return True
        own, axes = self.gaussian, np.diag(self._factor)
        deviations = own.sigma * np.sqrt(np.diag(own.covariance))
        is_flat = self.generation > self._patience and np.ptp(self._extremes) < _NEGLIGIBLE
        return bool(
            is_flat
            or not self._sigma * _NEGLIGIBLE < deviations.max() < _WIDEST
            or axes.max() > _MOST_ELONGATED * axes.min()
            or (own.mean + deviations / 5 == own.mean).any()
        )

    @cached_property
    def gaussian(self) -> Gaussian:
        """The distribution that it draws from."""
        self.check()
        mean = self._mean()
        zeros = np.zeros_like(mean)
        return Gaussian(mean, self._sigma, self._covariance(len(mean)), zeros, zeros)

    def genomes_of(self, vectors: Floats) -> Genomes:
        """Return the genomes that points of that distribution stand for."""
        if self._shape is None:
            return self.encoding.from_vectors(vectors)
        return self.encoding.with_weights(self._shape, vectors)

    def estimate(self) -> Estimate:
        """Return what it has learnt of its ancestor's weights."""
        own = self.gaussian
        [genome] = self.genomes_of(own.mean[None])
        return Estimate(genome, own.sigma**2 * own.covariance)

    def state(self) -> dict[str, Any]:
        """Add the distribution, and what tells a plateau."""
        gaussian = {name: packed(np.asarray(own)) for name, own in vars(self.gaussian).items()}
        return super().state() | {"gaussian": gaussian, "extremes": self._extremes}

    def restore(self, state: dict[str, Any]) -> None:
        """Restore those too."""
        super().restore(state)
        for name, new in vars(self.gaussian).items():
            stored = unpacked(state["gaussian"][name], np.float64).reshape(np.shape(new))
            setattr(self.gaussian, name, stored[()])
        self._extremes = list(map(float, state["extremes"]))[-2 * self._patience :]

    @cached_property
    def _factor(self) -> Floats | None:
        return self.gaussian.factor()

    @property
    def _patience(self) -> int:
        """Generations with one fitness that make a plateau."""
        return 10 + math.ceil(30 * len(self.gaussian.mean) / self.breeding.population)

    def _mean(self) -> Floats:
        if self._shape is None:
            return np.zeros(self.encoding.dimension)
        return self.encoding.weights(self._shape)

    def _covariance(self, dimension: int) -> Floats:
        """Return the first one, in units of ``sigma``. No direction starts wider than that."""
        if self._earlier is None or self._shape is None:
            return np.eye(dimension)
        names, old = (self.encoding.weight_names(g) for g in (self._shape, self._earlier.genome))
        shared = [name for name in dict.fromkeys(names) if name in old]
        here, there = ([own.index(name) for name in shared] for own in (names, old))
        covariance = np.eye(dimension)
        kept = self._earlier.covariance[np.ix_(there, there)]
        covariance[np.ix_(here, here)] = kept * (WIDENING / self._sigma) ** 2
        variances, axes = np.linalg.eigh(covariance)
        bounded: Floats = axes * np.clip(variances, _NARROWEST, 1) @ axes.T
        return bounded

    def _propose(self) -> Genomes:
        own = self.gaussian
        # Whoever goes on past convergence gets steps along the axes alone.
        factor = np.diag(np.diag(own.covariance) ** 0.5) if self._factor is None else self._factor
        self._draws = self.rng().standard_normal((self.breeding.population, len(own.mean)))
        self._steps = self._draws @ factor.T
        return self.genomes_of(own.mean + own.sigma * self._steps)

    def _select(self, genomes: list[Genome], fitness: Floats) -> None:
        super()._select(genomes, fitness)
        order = np.argsort(-fitness, kind="stable")
        self.gaussian.adapt(self._draws[order], self._steps[order], self.generation + 1)
        del self._factor
        self._extremes = [*self._extremes, *self.fitness[[0, -1]].tolist()][-2 * self._patience :]
