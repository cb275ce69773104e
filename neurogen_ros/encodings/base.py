"""What an encoding is: random genomes, their variation, and their decoding into networks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.network.batch import Batch, Frame

Genome: TypeAlias = NDArray[Any]
Genomes: TypeAlias = Sequence[Genome]


class Encoding(ABC):
    """Every method takes a whole generation, so that none loops in Python over genes.

    Attributes:
        frame: What all of its networks share.
        dimension: The length of the vectors that ``from_vectors`` takes.
        most_weights: The most numbers that ``weights`` can return.
        worth_a_thread: How many genomes take long enough to decode to be shared out.
    """

    frame: Frame
    dimension: int
    most_weights: int
    worth_a_thread = 1_000_000

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw a first generation."""

    @abstractmethod
    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Return a child of each parent. With no mates, reproduction is asexual."""

    @abstractmethod
    def from_vectors(self, vectors: NDArray[np.float64]) -> list[Genome]:
        """Read [genome, dimension] real numbers as genomes, for searches that work on those."""

    @abstractmethod
    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return at least one number: those that set a genome's weights but not its shape."""

    @abstractmethod
    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> list[Genome]:
        """Return a copy of a genome for each row of such numbers."""

    @abstractmethod
    def decode(self, genomes: Genomes, worker: int = 0) -> Batch:
        """Return the network of each genome. Threads that decode at once pass different workers."""

    @abstractmethod
    def parse(self, stored: ArrayLike) -> Genome:
        """Return the genome whose numbers were stored.

        Raises:
            ValueError: if it is no genome of this encoding.
        """
