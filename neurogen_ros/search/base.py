"""What a search is: ask for genomes, tell their fitness. It knows nothing of evaluation."""

import base64
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.encodings.base import Encoding, Genome
from neurogen_ros.settings.schema import Experiment

_SEARCH_STREAM = 100  # keeps a search's random numbers apart from those of trials


def packed(array: NDArray[Any]) -> str:
    """Return an array as base64, which is exact, and far quicker to store than its numbers."""
    return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()


def unpacked(text: str, example: NDArray[Any]) -> NDArray[Any]:
    """Return the array that was packed, given another that differs at most in its length."""
    values = np.frombuffer(base64.b64decode(text), example.dtype.newbyteorder("<"))
    return values.reshape(-1, *example.shape[1:]).astype(example.dtype)


class Search(ABC):
    """One attempt at an experiment, from a random start.

    Random numbers are drawn afresh from (seed, attempt, generation), so none needs storing.

    Attributes:
        generation: How many times it has been told.
        genomes: The population, the fittest first.
        fitness: Theirs.
    """

    def __init__(self, experiment: Experiment, encoding: Encoding, attempt: int) -> None:
        self.experiment, self.encoding, self.attempt = experiment, encoding, attempt
        self.generation = 0
        self.genomes: list[Genome] = []
        self.fitness: NDArray[np.float64] = np.empty(0)
        self._asked: list[Genome] | None = None

    @classmethod  # noqa: B027
    def check_limits(cls, experiment: Experiment, encoding: Encoding) -> None:
        """Raise a NeurogenError if any generation could be too large for this search."""

    @property
    def converged(self) -> bool:
        """Whether further generations are of no use."""
        return False

    def ask(self) -> list[Genome]:
        """Return the genomes to evaluate next.

        Raises:
            RuntimeError: if the last ones have not been told.
        """
        if self._asked is not None:
            raise RuntimeError("ask() was called twice without tell()")
        self._asked = self._propose()
        return self._asked

    def tell(self, fitness: NDArray[np.float64]) -> None:
        """Take a fitness for each genome that ``ask`` returned.

        Raises:
            RuntimeError: if nothing was asked.
            ValueError: if a fitness is missing or not finite.
        """
        if self._asked is None:
            raise RuntimeError("tell() was called before ask()")
        if len(fitness) != len(self._asked) or not np.isfinite(fitness).all():
            raise ValueError(f"tell() needs {len(self._asked)} finite numbers")
        self._select(self._asked, fitness)
        self.generation += 1
        self._asked = None

    def state(self) -> dict[str, Any]:
        """Return, as plain data, all that ``restore`` needs."""
        genomes = [packed(genome) for genome in self.genomes]
        return {"generation": self.generation, "genomes": genomes, "fitness": self.fitness.tolist()}

    def restore(self, state: dict[str, Any]) -> None:
        """Continue, in a new search, from where ``state`` was taken."""
        self.generation = int(state["generation"])
        [example] = self.encoding.random(1, self._rng())
        self.genomes = [  # the first release stored lists
            self.encoding.parse(unpacked(genome, example) if isinstance(genome, str) else genome)
            for genome in state["genomes"]
        ]
        self.fitness = np.array(state["fitness"], np.float64)
        if {len(self.genomes), len(self.fitness)} != {
            self.generation and self.experiment.population
        }:
            raise ValueError("the population is not whole")

    def _rng(self) -> np.random.Generator:
        seed = self.experiment.seed, _SEARCH_STREAM, self.attempt, self.generation
        return np.random.default_rng(seed)

    @abstractmethod
    def _propose(self) -> list[Genome]:
        """Return new genomes. If they are fewer than the population, the fittest others stay."""

    def _select(self, genomes: list[Genome], fitness: NDArray[np.float64]) -> None:
        """Rank the new genomes with the survivors, which come behind any that equal them."""
        kept = self.experiment.population - len(genomes)
        genomes = genomes + self.genomes[:kept]
        fitness = np.concatenate([fitness, self.fitness[:kept]])
        order = np.argsort(-fitness, kind="stable")
        self.genomes, self.fitness = [genomes[index] for index in order.tolist()], fitness[order]
