"""Neurogenesis as an encoding."""

import math
from collections.abc import Hashable, Mapping, Set
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import INNER_LINKS, Encoding, Genome, Genomes, NetworkOptions
from neurogen_ros.encodings.neurogenesis import chromosome, growth, layouts
from neurogen_ros.encodings.neurogenesis.axons import next_place
from neurogen_ros.encodings.neurogenesis.embryo import AXONS, CELL, EMPTY, Embryo, Plan, make_embryo
from neurogen_ros.encodings.neurogenesis.motifs import Motifs
from neurogen_ros.encodings.neurogenesis.options import (
    BODY_LAYOUT,
    DIVISION,
    EVOLVED_WEIGHTS,
    GRADED_DEFAULTS,
    GRADED_WEIGHTS,
    MOTIFS,
    NEW_CELLS,
    PLASTIC_SYNAPSES,
    GrowthOptions,
)
from neurogen_ros.encodings.neurogenesis.space import make_torus
from neurogen_ros.network.batch import ANTI_HEBBIAN, FIXED, HEBBIAN, LINK, Batch, Frame, bounds_of
from neurogen_ros.network.network import PLASTIC_LINKS, Learning
from neurogen_ros.network.paths import on_a_path
from neurogen_ros.network.ports import Ports
from neurogen_ros.options import CHROMOSOMES, Need

# (rule, weight) for an axon's id modulo 8: where one neuron drives a motor either way (section
# 7.3.1), and where a pair of them does (section 8).
SIGNED_SYNAPSES = [(FIXED, weight) for weight in (1.0, -1.0, 0.1, -0.1, 10.0, -10.0, 0.8, -0.8)]
PAIRED_SYNAPSES = [(FIXED, weight) for weight in (0.5, -0.5, 1.0, -1.0, 5.0, -5.0)]
PAIRED_SYNAPSES += [(HEBBIAN, 0.5), (ANTI_HEBBIAN, -0.5)]

_TUNING_STEP = 0.25  # what 1 is in a vector of graded weights: 0.25 of a small one, 28% of a large


class Grown(Encoding):
    """A chromosome grows its network from one cell for each input and output.

    Attributes:
        plan: The space, the first cells and the rules of growth.
        type_names: What the first cells of each type are.
    """

    OPTIONS = (NetworkOptions, Learning, GrowthOptions)
    WORTH_A_THREAD = 16
    OFTEN_ALIKE = True

    @classmethod
    def defaults(cls, keys: Mapping[str, Any]) -> Mapping[str, Any]:
        """Graded weights have a search and settings of their own."""
        if keys.get("growth.weights", "graded") != "graded":
            return {}
        asks_for_learning = not keys.keys().isdisjoint(Learning.declared())
        return GRADED_DEFAULTS | {"growth.plastic": asks_for_learning}

    def __init__(
        self, ports: Ports, network: NetworkOptions, learning: Learning, options: GrowthOptions
    ) -> None:
        self._ports, self._options = ports, options
        inputs, outputs = network.inputs(ports), sum(ports.paired, ()) or ports.signed
        self.frame = Frame(inputs, outputs, network.activation, network.sweeps or 1, learning)
        evolved, graded = options.weights != "table", options.weights == "graded"
        self._fields = chromosome.field_count(options)
        self.gene = np.dtype((np.int32, self._fields))
        self.dimension = self._fields * options.genes
        self.most_weights = options.max_genes if evolved else 0
        self._span = math.asinh(options.max_weight) / _TUNING_STEP if graded else 1.0

        torus = make_torus(options.width, options.height)
        self._on_body = options.layout in ("body", "rings") and layouts.has_body(ports)
        if self._on_body:
            rings = options.layout == "rings"
            spots = layouts.body_spots(self.frame, ports, options.bearings, rings=rings)
        else:
            spots = layouts.row_spots(self.frame, torus, far=options.layout == "far_rows")
        self.type_names, types = layouts.cell_types(self.frame, ports)
        cells = np.empty(self.frame.terminals, CELL)
        cells["place"], cells["type"] = layouts.first_places(spots, types, torus), types
        table = PAIRED_SYNAPSES if ports.paired else SIGNED_SYNAPSES
        synapses = [(0, 0, rule if options.plastic else FIXED, weight) for rule, weight in table]
        self.plan = Plan(
            torus=torus,
            first_cells=cells,
            inputs=len(inputs),
            steps=options.steps,
            diffusion=options.diffusion,
            divides=options.division,
            migrates=options.migration,
            daughters_stay=options.daughters == "stay_beside",
            synapses=np.array(synapses, LINK),
            max_weight=options.max_weight if evolved else 0.0,
            graded=graded,
            sizes=layouts.cell_sizes(self.frame, ports),
        )
        self._motifs = None
        if graded and options.motifs:
            kinds = types[: len(inputs)], types[len(inputs) :]
            self._motifs = Motifs(self.type_names, *kinds, options)
        # CMA-ES asks for the tunable genes of one chromosome in every generation, so keep them.
        self._last_tunable: tuple[Any, NDArray[np.intp]] = None, np.empty(0, np.intp)
        self._embryos: dict[int, Embryo] = {}

    def provides(self) -> Set[Need]:
        """Say what kinds of link can grow, and how the cells lie."""
        holds = {
            CHROMOSOMES: True,
            INNER_LINKS: True,
            EVOLVED_WEIGHTS: self.most_weights,
            GRADED_WEIGHTS: self.plan.graded,
            MOTIFS: self._motifs,
            DIVISION: self._options.division,
            NEW_CELLS: self._options.division and self._options.new_cells,
            PLASTIC_SYNAPSES: self._ports.paired,
            PLASTIC_LINKS: self._ports.paired and self._options.plastic,
            BODY_LAYOUT: self._on_body,
        }
        return {need for need, held in holds.items() if held}

    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw chromosomes of ``growth.genes`` genes."""
        if self._motifs:
            return [self._motifs.random(rng) for _ in range(count)]
        return list(self._from_shares(rng.random((count, self.dimension))))

    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Cross, mutate, and add motifs."""
        options = self._options
        if len(mates):
            parents = chromosome.crossed(parents, mates, options.crossover, rng)
        children = chromosome.mutated(parents, options, len(self.type_names), rng)
        if self._motifs:
            for index, count in enumerate(rng.poisson(options.motifs, len(children)).tolist()):
                if count and len(children[index]) < options.max_genes:
                    children[index] = self._motifs.extended(children[index], count, rng)
        return children

    def from_vectors(self, vectors: NDArray[np.float64]) -> Genomes:
        """Spread each field's range over -2 to 2, which wraps round."""
        shares = (vectors / 4 + 0.5) % 1 % 1  # the first can round up to 1
        return list(self._from_shares(shares))

    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return the weight fields of the genes whose axons can matter."""
        fields = genome[self._tunable(genome), chromosome.WEIGHT]
        return fields / chromosome.WEIGHT_SCALE * self._span

    def weight_names(self, genome: Genome) -> list[Hashable]:
        """Name each by the other fields of its gene."""
        others = np.delete(genome[self._tunable(genome)], chromosome.WEIGHT, axis=1)
        return list(map(tuple, others.tolist()))

    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> Genomes:
        """Change those fields alone, so that every copy grows the same shape."""
        copies = np.tile(genome, (len(vectors), 1, 1))
        fields = np.rint(np.clip(vectors / self._span, -1, 1) * chromosome.WEIGHT_SCALE)
        copies[:, self._tunable(genome), chromosome.WEIGHT] = fields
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
        for cell, gene, target in embryo.axons[: embryo.counts[AXONS]].tolist():
            path = [int(embryo.places[cell])]
            while True:
                ahead = next_place(self.plan, embryo, genome, gene, path[-1])
                if ahead == path[-1]:
                    break
                path.append(ahead)
            paths.append((path, target != EMPTY))
        return paths

    def parse(self, stored: ArrayLike) -> Genome:
        """Check the range of every field."""
        return chromosome.parse(stored, self._fields)

    def adopt(self, genomes: Genomes, source: Self) -> list[Genome]:
        """Keep what each gene means, though the first cells may be of other types."""
        types = source.type_names, self.type_names
        return [chromosome.carried(genome, *types, self._fields) for genome in genomes]

    def _tunable(self, genome: Genome) -> NDArray[np.intp]:
        """Return the genes that sprout; with graded weights, only those that make working links."""
        if not self.plan.graded:
            return chromosome.sprouting(genome)
        if not np.array_equal(genome, self._last_tunable[0]):
            network, embryo = self.develop([genome], self.plan)
            axons = embryo.axons[: embryo.counts[AXONS]]
            working = axons["gene"][axons["target"] != EMPTY][on_a_path(self.frame, network.links)]
            self._last_tunable = genome.copy(), np.unique(working if len(working) else [0])
        return self._last_tunable[1]

    def _from_shares(self, shares: NDArray[np.float64]) -> chromosome.Genes:
        proteins = chromosome.protein_count(self._options.genes, len(self.type_names))
        genes = chromosome.genes_from(shares.reshape(-1, self._fields), proteins, self._options)
        return genes.reshape(len(shares), -1, self._fields)
