"""Neurogenesis as an encoding."""

from collections.abc import Set

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import INNER_LINKS, Encoding, Genome, Genomes, NetworkOptions
from neurogen_ros.encodings.neurogenesis import chromosome, growth, layouts
from neurogen_ros.encodings.neurogenesis.axons import next_place
from neurogen_ros.encodings.neurogenesis.embryo import AXONS, CELL, Embryo, Plan, make_embryo
from neurogen_ros.encodings.neurogenesis.options import (
    BODY_LAYOUT,
    EVOLVED_WEIGHTS,
    PLASTIC_SYNAPSES,
    GrowthOptions,
)
from neurogen_ros.encodings.neurogenesis.space import make_torus
from neurogen_ros.network.batch import ANTI_HEBBIAN, FIXED, HEBBIAN, LINK, Batch, Frame, bounds_of
from neurogen_ros.network.network import PLASTIC_LINKS, Learning
from neurogen_ros.network.ports import Ports
from neurogen_ros.options import Need

# (rule, weight) for an axon's id modulo 8: where one neuron drives a motor either way (section
# 7.3.1), and where a pair of them does (section 8).
SIGNED_SYNAPSES = [(FIXED, weight) for weight in (1.0, -1.0, 0.1, -0.1, 10.0, -10.0, 0.8, -0.8)]
PAIRED_SYNAPSES = [(FIXED, weight) for weight in (0.5, -0.5, 1.0, -1.0, 5.0, -5.0)]
PAIRED_SYNAPSES += [(HEBBIAN, 0.5), (ANTI_HEBBIAN, -0.5)]


class Grown(Encoding):
    """A chromosome grows its network from one cell for each input and output.

    Attributes:
        plan: The space, the first cells and the rules of growth.
        type_names: What the first cells of each type are.
    """

    OPTIONS = (NetworkOptions, Learning, GrowthOptions)
    WORTH_A_THREAD = 16
    OFTEN_ALIKE = True

    gene = np.dtype((np.int32, 4))

    def __init__(
        self, ports: Ports, network: NetworkOptions, learning: Learning, options: GrowthOptions
    ) -> None:
        self._ports, self._options = ports, options
        inputs, outputs = network.inputs(ports), sum(ports.paired, ()) or ports.signed
        self.frame = Frame(inputs, outputs, network.activation, network.sweeps or 1, learning)
        evolved = options.weights == "evolved"
        self.dimension, self.most_weights = 4 * options.genes, options.max_genes if evolved else 0

        torus = make_torus(options.width, options.height)
        self._on_body = options.layout == "body" and layouts.has_body(ports)
        if self._on_body:
            spots = layouts.body_spots(self.frame, ports, options.bearings)
        else:
            spots = layouts.row_spots(self.frame, torus, far=options.layout == "far_rows")
        self.type_names, types = layouts.cell_types(self.frame, ports)
        cells = np.ones(self.frame.terminals, CELL)
        cells["place"], cells["type"] = layouts.first_places(spots, types, torus), types
        table = PAIRED_SYNAPSES if ports.paired else SIGNED_SYNAPSES
        synapses = [(0, 0, rule if options.plastic else FIXED, weight) for rule, weight in table]
        self.plan = Plan(
            torus=torus,
            first_cells=cells,
            inputs=len(inputs),
            steps=options.steps,
            diffusion=options.diffusion,
            daughters_stay=options.daughters == "stay_beside",
            synapses=np.array(synapses, LINK),
            max_weight=options.max_weight if evolved else 0.0,
        )
        self._embryos: dict[int, Embryo] = {}

    def provides(self) -> Set[Need]:
        """Say what kinds of link can grow, and how the cells lie."""
        holds = {
            INNER_LINKS: True,
            EVOLVED_WEIGHTS: self.most_weights,
            PLASTIC_SYNAPSES: self._ports.paired,
            PLASTIC_LINKS: self._ports.paired and self._options.plastic,
            BODY_LAYOUT: self._on_body,
        }
        return {need for need, held in holds.items() if held}

    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw chromosomes of ``growth.genes`` genes."""
        genomes = self._from_shares(rng.random((count, self.dimension)))
        if self._options.paired:
            types, inputs = self.plan.first_cells["type"].tolist(), self.plan.inputs
            kinds = sorted(set(types[:inputs])), types[inputs:]
            chromosome.pair_up(genomes, self._options.paired, kinds, rng)
        return list(genomes)

    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Cross, then mutate."""
        if len(mates):
            parents = chromosome.crossed(parents, mates, self._options.crossover, rng)
        return chromosome.mutated(parents, self._options, len(self.type_names), rng)

    def from_vectors(self, vectors: NDArray[np.float64]) -> Genomes:
        """Spread each field's range over -2 to 2, which wraps round."""
        shares = (vectors / 4 + 0.5) % 1 % 1  # the first can round up to 1
        return list(self._from_shares(shares))

    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return the weight fields, from -1 to 1, of the genes that sprout axons."""
        return genome[chromosome.sprouting(genome), chromosome.WEIGHT] / chromosome.WEIGHT_SCALE

    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> Genomes:
        """Change those fields alone, so that every copy grows the same shape."""
        copies = np.tile(genome, (len(vectors), 1, 1))
        fields = np.rint(np.clip(vectors, -1, 1) * chromosome.WEIGHT_SCALE)
        copies[:, chromosome.sprouting(genome), chromosome.WEIGHT] = fields
        return list(copies)

    def decode(self, genomes: Genomes, worker: int = 0) -> Batch:
        """Grow each chromosome."""
        return self.develop(genomes, self.plan, worker)[0]

    def develop(self, genomes: Genomes, plan: Plan, worker: int = 0) -> tuple[Batch, Embryo]:
        """Grow by any plan, and also return the last embryo, which the next growth overwrites."""
        options, lengths = self._options, [len(genome) for genome in genomes]
        embryo = self._embryos.get(worker)
        if embryo is None or len(embryo.spent) < max(lengths):
            room = (
                2 * max(lengths),
                max(options.max_cells, self.frame.terminals),
                options.max_axons,
            )
            embryo = self._embryos[worker] = make_embryo(plan.torus, *room)
        links = np.empty(len(genomes) * options.max_axons, LINK)
        ends = np.zeros(len(genomes) + 1, np.int64)
        growth.grow(plan, embryo, np.concatenate(genomes), bounds_of(lengths), links, ends)
        return Batch(self.frame, links[: ends[-1]], ends), embryo

    def axon_paths(self, genome: Genome) -> list[tuple[list[int], bool]]:
        """Return the places that each axon passes, and whether it makes a link."""
        _, embryo = self.develop([genome], self.plan)
        paths = []
        for cell, gene in embryo.axons[: embryo.counts[AXONS]].tolist():
            path = [int(embryo.cells["place"][cell])]
            while True:
                ahead = next_place(self.plan, embryo, genome, gene, path[-1])
                if ahead == path[-1]:
                    break
                path.append(ahead)
            paths.append((path, bool(embryo.occupant[ahead] >= self.plan.inputs)))
        return paths

    def parse(self, stored: ArrayLike) -> Genome:
        """Check the range of every field."""
        return chromosome.parse(stored)

    def _from_shares(self, shares: NDArray[np.float64]) -> chromosome.Genes:
        proteins = chromosome.protein_count(self._options.genes, len(self.type_names))
        genes = chromosome.genes_from(shares.reshape(-1, 4), proteins, self._options)
        return genes.reshape(len(shares), -1, 4)
