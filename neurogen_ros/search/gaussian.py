"""The distribution that CMA-ES adapts, with Hansen's usual rates and negative weights.

Samples come from the covariance's Cholesky factor, in place of its eigenvectors. It costs far less,
and is unique, where the signs of eigenvectors differ from one library to another.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from neurogen_ros.plants.base import Floats


class Rates(NamedTuple):
    """How fast each part of the distribution learns."""

    weights: Floats  # [rank]: positive for the better half, and negative for the rest
    parents: float  # how many the positive weights amount to
    step_path: float
    damping: float
    path: float
    rank_one: float
    rank_mu: float


@cache
def rates_for(dimension: int, population: int) -> Rates:
    """Return them for a population of at least four."""
    ranks = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
    better, worse = ranks[: population // 2], ranks[population // 2 :]
    parents, rejects = (float(own.sum() ** 2 / (own @ own)) for own in (better, worse))
    rank_one = 2 / ((dimension + 1.3) ** 2 + parents)
    rank_mu = 2 * (parents - 2 + 1 / parents) / ((dimension + 2) ** 2 + parents)
    rank_mu = min(rank_mu, 1 - rank_one - 1e-8)  # a little of the old covariance keeps it regular
    negative = min(
        1 + rank_one / rank_mu,
        1 + 2 * rejects / (parents + 2),
        (1 - rank_one - rank_mu) / (dimension * rank_mu),
    )
    step_path = (parents + 2) / (dimension + parents + 5)
    return Rates(
        weights=np.concatenate([better / better.sum(), -negative * worse / worse.sum()]),
        parents=parents,
        step_path=step_path,
        damping=1 + step_path + 2 * max(0, math.sqrt((parents - 1) / (dimension + 1)) - 1),
        path=(4 + parents / dimension) / (dimension + 4 + 2 * parents / dimension),
        rank_one=rank_one,
        rank_mu=rank_mu,
    )


@dataclass
class Gaussian:
    """N(mean, sigma² x covariance), with the two evolution paths that led to it."""

    mean: Floats
    sigma: float
    covariance: Floats
    path: Floats
    step_path: Floats

    def factor(self) -> Floats | None:
        """Return the lower Cholesky factor, or None if rounding has left the covariance none."""
        try:
            return np.linalg.cholesky(self.covariance)
        except np.linalg.LinAlgError:
            return None

    def adapt(self, draws: Floats, steps: Floats, generation: int) -> None:
        """Learn from [rank, dimension] standard normal draws, and the steps that they became.

        ``generation`` counts from 1, and enters the test of the path as in the ``cmaes`` library.
        """
        population, dimension = draws.shape
        rates = rates_for(dimension, population)
        better = np.maximum(rates.weights, 0)
        step = better @ steps
        self.mean = self.mean + self.sigma * step

        self.step_path = _faded(self.step_path, better @ draws, rates.step_path, rates.parents)
        usual = math.sqrt(dimension) * (1 - 1 / (4 * dimension) + 1 / (21 * dimension**2))
        length = float(np.linalg.norm(self.step_path)) / usual
        self.sigma *= math.exp(rates.step_path / rates.damping * (length - 1))

        # While sigma is far too small, the path would stretch the covariance in its place.
        settled = math.sqrt(1 - (1 - rates.step_path) ** (2 * (generation + 1)))
        steady = length / settled < 1.4 + 2 / (dimension + 1)
        self.path = _faded(self.path, step if steady else 0 * step, rates.path, rates.parents)
        lost = 0 if steady else rates.path * (2 - rates.path)

        # A bad step counts as if it had the usual length, which keeps the covariance positive.
        weights = np.where(better, better, rates.weights * dimension / (draws**2).sum(axis=1))
        kept = 1 + rates.rank_one * (lost - 1) - rates.rank_mu * rates.weights.sum()
        directions = np.vstack([self.path, steps])
        gains = np.append(rates.rank_one, rates.rank_mu * weights)
        self.covariance = kept * self.covariance + directions.T * gains @ directions


def _faded(path: Floats, step: Floats, rate: float, parents: float) -> Floats:
    """Add a step to an evolution path."""
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * parents) * step
