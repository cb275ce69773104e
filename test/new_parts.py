"""A small plant, encoding and search, each written as a module of the package would be."""

from typing import NamedTuple

import numpy as np

from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Rows, absolute, allocate, rows, store_doubles
from neurogen_ros.encodings.base import Encoding, NetworkOptions
from neurogen_ros.network.batch import FIXED, LINK, Batch, Frame
from neurogen_ros.network.network import Learning
from neurogen_ros.network.ports import Channel, Ports
from neurogen_ros.options import MUTATION, SEARCHING, Options, option
from neurogen_ros.plants.base import Kernels, Plant, Shown
from neurogen_ros.search.base import Search


class TankOptions(Options):
    SECTION = "tank"

    leak: float = option(0.1, "Share of the level that is lost in a step.", ge=0, le=1)


class Tanks(NamedTuple):
    state: Rows
    observation: Rows
    scales: Rows
    command: Rows
    leak: float


@inlined
def place(tanks, lane, start):
    tanks.state[0, lane] = start.level


@inlined
def sense(tanks, step):
    rows(tanks.observation)[0] = rows(tanks.state)[0]


@inlined
def move(tanks, step):
    rows(tanks.state)[0] = rows(tanks.state)[0] * (1 - tanks.leak) + rows(tanks.command)[0]


@inlined
def measure(tanks, measures, running):
    return absolute(rows(tanks.state)[0]) < 100.0


@inlined
def show(tanks, out, wanted):
    store_doubles(out[0], rows(tanks.state)[0])


class Tank(Plant):
    """A leaking tank, with a pump."""

    OPTIONS = (TankOptions,)
    KERNELS = Kernels(place, sense, move, measure, show)

    def __init__(self, scene, options):
        self.period, self.view, self._leak = 1.0, (Shown("level"),), options.leak
        self.ports = Ports(
            "tank", (Channel("level", "height", 0, 4),), (Channel("pump", "flow", -1, 1),)
        )

    def block(self):
        return Tanks(allocate(1), allocate(1), allocate(0, 3), allocate(1), self._leak)

    def starts(self, count, worlds, seed, *, fixed):
        levels = np.ones(count) if fixed else np.random.default_rng(seed).uniform(0, 4, count)
        return levels.astype([("level", "f4")])

    def series(self, states, start):
        return {"level": states[:, 0]}

    def start_values(self, start):
        return {"level": float(start["level"])}


class Gains(Encoding):
    """A weight from each input to the first output."""

    OPTIONS = (NetworkOptions,)
    gene = np.dtype(np.float32)

    def __init__(self, ports, network):
        inputs = network.inputs(ports)
        self.frame = Frame(inputs, ports.signed, network.activation, 1, Learning())
        self.dimension = self.most_weights = len(inputs)

    def random(self, count, rng):
        return list(self.from_vectors(rng.normal(size=(count, self.dimension))))

    def vary(self, parents, mates, rng):
        return list(self.from_vectors(parents + rng.normal(0, 0.3, np.shape(parents))))

    def from_vectors(self, vectors):
        return np.clip(vectors, -100, 100).astype(self.gene)

    def weights(self, genome):
        return genome.astype(float)

    def with_weights(self, genome, vectors):
        return self.from_vectors(vectors)

    def decode(self, genomes, worker=0):
        links = [(self.dimension, n, FIXED, w) for genome in genomes for n, w in enumerate(genome)]
        return Batch(
            self.frame, np.array(links, LINK), np.arange(len(genomes) + 1) * self.dimension
        )

    def parse(self, stored):
        genome = np.array(stored, self.gene)
        if genome.shape != (self.dimension,) or not (np.abs(genome) <= 100).all():
            raise ValueError(f"a genome is {self.dimension} numbers within 100")
        return genome


class ClimbingOptions(Options):
    SECTION = "climbing"
    NEEDS = (SEARCHING,)

    kept: int = option(1, "How many of the fittest stay.", ge=1)


class Climbing(Search):
    """Mutants of the best replace all but a few."""

    OPTIONS = (ClimbingOptions,)
    PROVIDES = (MUTATION,)

    def __init__(self, breeding, options):
        super().__init__(breeding)
        self._kept = options.kept

    def _propose(self):
        if not self.genomes:
            return self._first_generation(self.rng())
        parents = self.genomes[:1] * (self.breeding.population - self._kept)
        return self.genomes[: self._kept] + self.encoding.vary(parents, [], self.rng())
