"""Networks of a fixed shape, whose genome is their weights (Walker and Miglino, section 3)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import Encoding, Genome, Genomes
from neurogen_ros.network.batch import FIXED, LINK, Batch, Frame
from neurogen_ros.network.wiring import BIAS, Ports
from neurogen_ros.settings.schema import Experiment

_MIDDLE_BYTE = 127.5


class Layered(Encoding):
    """A perceptron, or one hidden layer. Weights are in order of target, then source."""

    def __init__(self, experiment: Experiment, inputs: tuple[str, ...], ports: Ports) -> None:
        self._settings = settings = experiment.layered
        sweeps = experiment.sweeps or (2 if settings.hidden else 1)
        self.frame = Frame(inputs, ports.signed, experiment.activation, sweeps, experiment.learning)
        senses = [index for index, name in enumerate(inputs) if name != BIAS]
        bias = [index for index, name in enumerate(inputs) if name == BIAS]
        outputs = list(range(len(inputs), self.frame.terminals))
        hidden = list(range(self.frame.terminals, self.frame.terminals + settings.hidden))
        to_outputs = (senses if settings.shortcuts or not hidden else []) + bias + hidden
        to_outputs += outputs if settings.recurrent and not hidden else []
        to_hidden = senses + (hidden if settings.recurrent else [])
        self._links = np.array(
            [
                (target, source, FIXED, 0)
                for targets, sources in ((outputs, to_outputs), (hidden, to_hidden))
                for target in targets
                for source in sources
            ],
            LINK,
        )
        self.dimension = self.most_weights = len(self._links)

    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw weights evenly within ``initial_weight``."""
        size = self._settings.initial_weight
        return self.from_vectors(rng.uniform(-size, size, (count, self.dimension)))

    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Flip bits, or move floats by normal steps of ``initial_weight``. Mates play no part."""
        settings, genomes = self._settings, np.array(parents)
        if settings.genome == "bytes":
            flips = rng.random(genomes.size * 8, np.float32) < settings.mutation
            return list(genomes ^ np.packbits(flips).reshape(genomes.shape))
        moved = rng.random(genomes.shape) < settings.mutation
        steps = rng.normal(0, settings.initial_weight, genomes.shape)
        return self.from_vectors(genomes + moved * steps)

    def from_vectors(self, vectors: NDArray[np.float64]) -> list[Genome]:
        """Take the numbers as weights, within ``max_weight``."""
        limit = self._settings.max_weight
        weights = np.clip(vectors, -limit, limit)
        if self._settings.genome == "bytes":
            return list(np.rint((weights / limit + 1) * _MIDDLE_BYTE).astype(np.uint8))
        return list(weights.astype(np.float32))

    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return the weights themselves."""
        if self._settings.genome == "bytes":
            return (genome / _MIDDLE_BYTE - 1) * self._settings.max_weight
        return genome.astype(np.float64)

    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> list[Genome]:
        """Replace the whole genome, which is nothing but weights."""
        return self.from_vectors(vectors)

    def decode(self, genomes: Genomes, worker: int = 0) -> Batch:
        """Give every network the same links, with its own weights."""
        links = np.tile(self._links.view(np.uint64), len(genomes)).view(LINK)
        links["weight"] = self.weights(np.concatenate(genomes))
        return Batch(self.frame, links, np.arange(len(genomes) + 1) * self.dimension)

    def parse(self, stored: ArrayLike) -> Genome:
        """Check the length and the range."""
        values, as_bytes = np.array(stored, float), self._settings.genome == "bytes"
        limit = float(np.float32(self._settings.max_weight))
        low, high = (0, 255) if as_bytes else (-limit, limit)
        if values.shape != (self.dimension,) or not ((low <= values) & (values <= high)).all():
            raise ValueError(f"a genome is {self.dimension} numbers from {low:g} to {high:g}")
        return values.astype(np.uint8 if as_bytes else np.float32)
