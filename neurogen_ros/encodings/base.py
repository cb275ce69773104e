"""What an encoding is: random genomes, their variation, and their decoding into networks."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neurogen_ros.network.batch import Batch, Frame
from neurogen_ros.network.network import MAX_SWEEPS, Activation
from neurogen_ros.network.ports import Ports
from neurogen_ros.network.wiring import BIAS, CLOCKS
from neurogen_ros.options import DECODING, ROBOT, Need, Options, Part, option

type Genome = NDArray[Any]
type Genomes = Sequence[Genome] | NDArray[Any]  # an array is [genome, ...]

INNER_LINKS = Need("every link runs from an input to an output, so one update does all")


class NetworkOptions(Options):
    """The keys that every encoding takes."""

    NEEDS = (DECODING,)

    activation: Activation = option("clip_unit", "The transfer function.")
    sweeps: int | None = option(
        None,
        "Network updates a step (default: 1, or one a layer).",
        INNER_LINKS,
        ge=1,
        le=MAX_SWEEPS,
    )
    readings: Literal["profile", "raw"] = option(
        "profile",
        "Give the network each reading from 0 to 1 in terms of the robot's profile, or as it is.",
        ROBOT,
    )
    bias: bool = option(True, "Give the network an input that is always 1.")
    clocks: bool = option(False, "Give the network Walker's two clocks as inputs.")

    def inputs(self, ports: Ports) -> tuple[str, ...]:
        """Return the names of an evolved network's inputs."""
        given = [sensor for sensor in ports.sensors if sensor.name not in ports.withheld]
        names = [own.name if self.readings == "raw" else own.scaled or own.name for own in given]
        if self.clocks:
            names += CLOCKS
        if self.bias:
            names.append(BIAS)
        return tuple(names)


def packed(array: NDArray[Any]) -> str:
    """Return an array as base64, which is exact, and far quicker to store than its numbers."""
    return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()


def unpacked(text: str, dtype: DTypeLike) -> NDArray[Any]:
    """Return the numbers that were packed, as a flat array."""
    return np.frombuffer(base64.b64decode(text), np.dtype(dtype).newbyteorder("<")).astype(dtype)


class Encoding(Part, ABC):
    """Made as ``Encoding(ports, *options)``.

    Every method takes a whole generation, so that none loops in Python over genes.

    Attributes:
        frame: What all of its networks share.
        dimension: The length of the vectors that ``from_vectors`` takes.
        most_weights: The most numbers that ``weights`` can return; 0 if they have no effect.
        gene: The type of one entry of a genome, which may be a row of numbers.
        GENES: What a report calls those entries.
        WORTH_A_THREAD: How many genomes take long enough to decode to be shared out.
        OFTEN_ALIKE: Whether unlike vectors often give the same network.
    """

    GENES: ClassVar = "genes"
    WORTH_A_THREAD: ClassVar = 1_000_000
    OFTEN_ALIKE: ClassVar = False

    frame: Frame
    dimension: int
    most_weights: int
    gene: np.dtype[Any]

    @classmethod
    def defaults(cls, keys: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the values that suit it, under some dotted keys, in place of the schema's."""
        return {}

    def unpack(self, text: str) -> Genome:
        """Return the genome that ``packed`` was given. This raises what ``parse`` does."""
        return self.parse(unpacked(text, self.gene.base).reshape(-1, *self.gene.shape))

    def adopt(self, genomes: Genomes, source: Self) -> list[Genome]:
        """Return the genomes of another experiment's encoding as this one's.

        Raises:
            ValueError: if they cannot be carried over.
        """
        return [self.parse(genome) for genome in genomes]

    def weight_names(self, genome: Genome) -> list[Hashable]:
        """Return a name for each of ``weights``, by which it is known in a relative's genome."""
        return list(range(len(self.weights(genome))))

    @abstractmethod
    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw a first generation."""

    @abstractmethod
    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Return a child of each parent. With no mates, reproduction is asexual."""

    @abstractmethod
    def from_vectors(self, vectors: NDArray[np.float64]) -> Genomes:
        """Read [genome, dimension] real numbers as genomes, for searches that work on those."""

    @abstractmethod
    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return at least one number: those that set a genome's weights but not its shape."""

    @abstractmethod
    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> Genomes:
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
