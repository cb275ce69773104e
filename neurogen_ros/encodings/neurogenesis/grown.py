"""Neurogenesis as an encoding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import Encoding, Genome, Genomes
from neurogen_ros.encodings.neurogenesis import chromosome, growth, layouts
from neurogen_ros.encodings.neurogenesis.space import make_torus
from neurogen_ros.network.batch import ANTI_HEBBIAN, FIXED, HEBBIAN, LINK, Batch, Frame, bounds_of
from neurogen_ros.network.wiring import Ports
from neurogen_ros.settings.schema import Experiment

# (rule, weight) for an axon's id modulo 8. The cart-pole's are those of section 7.3.1.
CARTPOLE_SYNAPSES = [(FIXED, weight) for weight in (1.0, -1.0, 0.1, -0.1, 10.0, -10.0, 0.8, -0.8)]
KHEPERA_SYNAPSES = [(FIXED, weight) for weight in (0.5, -0.5, 1.0, -1.0, 5.0, -5.0)]
KHEPERA_SYNAPSES += [(HEBBIAN, 0.5), (ANTI_HEBBIAN, -0.5)]


class Grown(Encoding):
    """A chromosome grows its network from one cell for each input and output.

    Attributes:
        plan: The space, the first cells and the rules of growth.
    """

    worth_a_thread = 16

    def __init__(self, experiment: Experiment, inputs: tuple[str, ...], ports: Ports) -> None:
        self._settings = settings = experiment.growth
        outputs = sum(ports.paired, ()) or ports.signed
        sweeps = experiment.sweeps or 1
        self.frame = Frame(inputs, outputs, experiment.activation, sweeps, experiment.learning)
        self.dimension, self.most_weights = 4 * settings.genes, settings.max_genes

        torus = make_torus(settings.width, settings.height)
        cells = np.ones(self.frame.terminals, growth.CELL)
        cells["place"] = layouts.first_places(self.frame, settings.layout, torus)
        cells["type"] = layouts.cell_types(self.frame)
        self._cell_types = int(cells["type"].max()) + 1
        table = KHEPERA_SYNAPSES if experiment.on_khepera else CARTPOLE_SYNAPSES
        synapses = [(0, 0, rule if settings.plastic else FIXED, weight) for rule, weight in table]
        self.plan = growth.Plan(
            torus=torus,
            first_cells=cells,
            inputs=len(inputs),
            steps=settings.steps,
            diffusion=settings.diffusion,
            daughters_stay=settings.daughters == "stay_beside",
            synapses=np.array(synapses, LINK),
            max_weight=settings.max_weight if settings.weights == "evolved" else 0.0,
        )
        self._embryos: dict[int, growth.Embryo] = {}

    def random(self, count: int, rng: np.random.Generator) -> list[Genome]:
        """Draw chromosomes of ``growth.genes`` genes."""
        return self._from_shares(rng.random((count, self.dimension)))

    def vary(self, parents: Genomes, mates: Genomes, rng: np.random.Generator) -> list[Genome]:
        """Cross, then mutate."""
        if len(mates):
            parents = chromosome.crossed(parents, mates, self._settings.crossover, rng)
        return chromosome.mutated(parents, self._settings, self._cell_types, rng)

    def from_vectors(self, vectors: NDArray[np.float64]) -> list[Genome]:
        """Spread each field's range over -2 to 2, which wraps round."""
        return self._from_shares((vectors / 4 + 0.5) % 1 % 1)  # the first can round up to 1

    def weights(self, genome: Genome) -> NDArray[np.float64]:
        """Return the weight fields, from -1 to 1, of the genes that sprout axons."""
        return genome[chromosome.sprouting(genome), chromosome.WEIGHT] / chromosome.WEIGHT_SCALE

    def with_weights(self, genome: Genome, vectors: NDArray[np.float64]) -> list[Genome]:
        """Change those fields alone, so that every copy grows the same shape."""
        copies = np.tile(genome, (len(vectors), 1, 1))
        fields = np.rint(np.clip(vectors, -1, 1) * chromosome.WEIGHT_SCALE)
        copies[:, chromosome.sprouting(genome), chromosome.WEIGHT] = fields
        return list(copies)

    def decode(self, genomes: Genomes, worker: int = 0) -> Batch:
        """Grow each chromosome."""
        return self.develop(genomes, self.plan, worker)[0]

    def develop(
        self, genomes: Genomes, plan: growth.Plan, worker: int = 0
    ) -> tuple[Batch, growth.Embryo]:
        """Grow by any plan, and also return the last embryo, which the next growth overwrites."""
        settings, lengths = self._settings, [len(genome) for genome in genomes]
        embryo = self._embryos.get(worker)
        if embryo is None or len(embryo.spent) < max(lengths):
            room = (
                2 * max(lengths),
                max(settings.max_cells, self.frame.terminals),
                settings.max_axons,
            )
            embryo = self._embryos[worker] = growth.make_embryo(plan.torus, *room)
        links = np.empty(len(genomes) * settings.max_axons, LINK)
        ends = np.zeros(len(genomes) + 1, np.int64)
        growth.grow(plan, embryo, np.concatenate(genomes), bounds_of(lengths), links, ends)
        return Batch(self.frame, links[: ends[-1]], ends), embryo

    def axon_paths(self, genome: Genome) -> list[tuple[list[int], bool]]:
        """Return the places that each axon passes, and whether it makes a link."""
        _, embryo = self.develop([genome], self.plan)
        paths = []
        for cell, gene in embryo.axons[: embryo.counts[growth.AXONS]].tolist():
            path = [int(embryo.cells["place"][cell])]
            while (ahead := growth.next_place(self.plan, embryo, genome, gene, path[-1])) != path[
                -1
            ]:
                path.append(ahead)
            paths.append((path, bool(embryo.occupant[ahead] >= self.plan.inputs)))
        return paths

    def parse(self, stored: ArrayLike) -> Genome:
        """Check the range of every field."""
        return chromosome.parse(stored)

    def _from_shares(self, shares: NDArray[np.float64]) -> list[Genome]:
        proteins = chromosome.protein_count(self._settings.genes, self._cell_types)
        genes = chromosome.genes_from(shares.reshape(-1, 4), proteins, self._settings)
        return list(genes.reshape(len(shares), -1, 4))
