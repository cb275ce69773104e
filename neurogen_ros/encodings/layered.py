"""Networks of a fixed shape, whose genome is their weights (Walker and Miglino, section 3)."""

from collections.abc import Set
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import INNER_LINKS, Encoding, Genome, Genomes, NetworkOptions
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import FIXED, LINK, Batch, Frame
from neurogen_ros.network.network import MAX_LINKS, MAX_WEIGHT, Learning
from neurogen_ros.network.ports import Ports
from neurogen_ros.network.wiring import BIAS
from neurogen_ros.options import DECODING, MUTATION, Need, Options, Share, option

_MIDDLE_BYTE = 127.5
_HIDDEN_LAYER = Need("layered.hidden is 0")
_BIAS_INPUT = Need("bias is false")


class LayeredOptions(Options):
    """The section ``layered``."""

    SECTION = "layered"
    NEEDS = (DECODING,)

    hidden: int = option(0, "Hidden neurons, in one layer.", ge=0, le=64)
    hidden_bias: bool = option(
        False, "Link the bias to the hidden neurons too.", _HIDDEN_LAYER, _BIAS_INPUT
    )
    recurrent: bool = option(
        False, "Link the hidden neurons (with none, the outputs) to one another."
    )
    shortcuts: bool = option(
        False, "Also link inputs to outputs past a hidden layer.", _HIDDEN_LAYER
    )
    genome: Literal["bytes", "floats"] = option("bytes", "How a weight is stored.")
    max_weight: float = option(10.0, "Largest size of a weight.", gt=0, le=MAX_WEIGHT)
    initial_weight: float = option(
        1.0, "Largest size of a weight in a random genome.", MUTATION, gt=0, le=MAX_WEIGHT
    )
    mutation: Share = option(0.04, "Chance that each bit flips, or each float moves.", MUTATION)


class Layered(Encoding):
    """A perceptron, or one hidden layer. Weights are in order of target, then source."""

    OPTIONS = (NetworkOptions, LayeredOptions)
    GENES = "weights"

    def __init__(self, ports: Ports, network: NetworkOptions, options: LayeredOptions) -> None:
        self._options, inputs = options, network.inputs(ports)
        sweeps = network.sweeps or (2 if options.hidden else 1)
        self.frame = Frame(inputs, ports.signed, network.activation, sweeps, Learning())
        self.gene = np.dtype(np.uint8 if options.genome == "bytes" else np.float32)
        senses = [index for index, name in enumerate(inputs) if name != BIAS]
        bias = [index for index, name in enumerate(inputs) if name == BIAS]
        outputs = list(range(len(inputs), self.frame.terminals))
        hidden = list(range(self.frame.terminals, self.frame.terminals + options.hidden))
        to_outputs = (senses if options.shortcuts or not hidden else []) + bias + hidden
        to_outputs += outputs if options.recurrent and not hidden else []
        to_hidden = senses + (bias if options.hidden_bias else [])
        to_hidden += hidden if options.recurrent else []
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
        if self.dimension > MAX_LINKS:
            problem = f"{self.dimension:,} links are past the limit of {MAX_LINKS:,}"
            raise NeurogenError(f"layered.hidden: {problem}")

    def provides(self) -> Set[Need]:
        """Say whether there is a bias, and whether some links do not come from an input."""
        holds = {
            _HIDDEN_LAYER: self._options.hidden,
            _BIAS_INPUT: BIAS in self.frame.inputs,
            INNER_LINKS: self._options.hidden or self._options.recurrent,
        }
        return {need for need, held in holds.items() if held}

    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw weights evenly within ``initial_weight``."""
        size = self._options.initial_weight
        return list(self.from_vectors(rng.uniform(-size, size, (count, self.dimension))))

    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Flip bits, or move floats by normal steps of ``initial_weight``. Mates play no part."""
        options, genomes = self._options, np.array(parents)
        if options.genome == "bytes":
            flips = rng.random(genomes.size * 8, np.float32) < options.mutation
            return list(genomes ^ np.packbits(flips).reshape(genomes.shape))
        moved = rng.random(genomes.shape) < options.mutation
        steps = rng.normal(0, options.initial_weight, genomes.shape)
        return list(self.from_vectors(genomes + moved * steps))

    def from_vectors(self, vectors: NDArray[np.float64]) -> Genomes:
        """Take the numbers as weights, within ``max_weight``."""
        limit = self._options.max_weight
        weights = np.clip(vectors, -limit, limit)
        if self._options.genome == "bytes":
            weights = np.rint((weights / limit + 1) * _MIDDLE_BYTE)
        return weights.astype(self.gene)

    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return the weights themselves."""
        if self._options.genome == "bytes":
            return (genome / _MIDDLE_BYTE - 1) * self._options.max_weight
        return genome.astype(np.float64)

    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> Genomes:
        """Replace the whole genome, which is nothing but weights."""
        return self.from_vectors(vectors)

    def decode(self, genomes: Genomes, worker: int = 0) -> Batch:
        """Give every network the same links, with its own weights."""
        links = np.tile(self._links.view(np.uint64), len(genomes)).view(LINK)
        links["weight"] = self.weights(np.ravel(genomes))
        return Batch(
            self.frame, links, np.arange(len(genomes) + 1) * self.dimension, is_pruned=True
        )

    def parse(self, stored: ArrayLike) -> Genome:
        """Check the length and the range."""
        values, as_bytes = np.array(stored, float), self._options.genome == "bytes"
        limit = float(np.float32(self._options.max_weight))
        low, high = (0, 255) if as_bytes else (-limit, limit)
        sound = (
            (low <= values) & (values <= high) & (np.rint(values) == values if as_bytes else True)
        )
        if values.shape != (self.dimension,) or not sound.all():
            kind = "whole numbers" if as_bytes else "numbers"
            raise ValueError(f"a genome is {self.dimension} {kind} from {low:g} to {high:g}")
        return values.astype(self.gene)

    def adopt(self, genomes: Genomes, source: Self) -> list[Genome]:
        """Keep each link's weight, by the names of its ends. A new link starts at zero."""
        places = {ends: place for place, ends in enumerate(self._link_names())}
        if lost := [ends for ends in source._link_names() if ends not in places]:
            raise ValueError("this network has no link from {} to {}".format(*lost[0]))
        weights = source.weights(np.array(genomes))
        if np.abs(weights).max() > np.float32(self._options.max_weight):
            raise ValueError("its weights are past layered.max_weight")
        vectors = np.zeros((len(genomes), self.dimension))
        vectors[:, [places[ends] for ends in source._link_names()]] = weights
        return list(self.from_vectors(vectors))

    def _link_names(self) -> list[tuple[str, str]]:
        hidden = (f"h{number}" for number in range(self._options.hidden))
        names = (*self.frame.inputs, *self.frame.outputs, *hidden)
        return [(names[source], names[target]) for target, source, *_ in self._links.tolist()]
