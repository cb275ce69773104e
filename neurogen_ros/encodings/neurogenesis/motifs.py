"""Add genes to a chromosome in small groups that work together.

A link takes one gene by which its target secretes a protein, and another by which an axon seeks
that protein. Genes that are drawn one at a time seldom meet so. A motif is drawn at random too, but
among the groups that can work. Its genes are ordinary ones: they name types, never cells, and
mutation may change or delete each on its own.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from neurogen_ros.encodings.neurogenesis.chromosome import (
    DATA,
    DIVIDE,
    EXTERNAL,
    FUNCTION,
    GRADE,
    ID,
    MAX_PROTEINS,
    PROTEIN_FIELDS,
    SPROUT,
    SYNAPSE_TYPES,
    WEIGHT_SCALE,
    Genes,
    weight_share,
)
from neurogen_ros.encodings.neurogenesis.options import GrowthOptions
from neurogen_ros.network.wiring import BIAS

_LATCH_INPUT = 7.0  # the largest weight into a latch: enough to flip it
_LATCH_LOOP = 0.9, 2.0  # the range of its weight onto itself; from 1 up, it holds its state
_SHARED_ODDS = 3  # how much oftener a type with several cells is drawn than one with a single cell
_ROOM = 16  # more proteins than one motif can need


class Motifs:
    """Draws motifs for one set of first cells.

    Args:
        names: Of the first cells' types.
        inputs, outputs: The type of each such cell.
    """

    def __init__(
        self, names: Sequence[str], inputs: list[int], outputs: list[int], options: GrowthOptions
    ) -> None:
        self.options, self.outputs, self.types = options, outputs, len(names)
        self.shared = {kind for kind in inputs if inputs.count(kind) > 1}
        self.inputs = sorted([*set(inputs), *[*self.shared] * (_SHARED_ODDS - 1)])
        self.landmarks = outputs + [kind for kind, name in enumerate(names) if name == BIAS]
        self.mirrored = {
            kind: names.index(name.replace(side, other))
            for kind, name in enumerate(names)
            for side, other in itertools.permutations(("left", "right"))
            if side in name and name.replace(side, other) in names
        }

    def random(self, rng: np.random.Generator) -> Genes:
        """Draw motifs until there are ``growth.genes`` genes, or few new ones are left to draw."""
        draft = _Draft(self, [], rng)
        for _ in range(self.options.genes):
            if len(draft.genes) < self.options.genes:
                draft.add_motif()
        return draft.finished()

    def extended(self, genes: Genes, count: int, rng: np.random.Generator) -> Genes:
        """Return a chromosome with some more motifs."""
        draft = _Draft(self, genes.tolist(), rng)
        for _ in range(count):
            draft.add_motif()
        return draft.finished()


class _Draft:
    """A chromosome that is being added to."""

    def __init__(self, motifs: Motifs, genes: list[list[int]], rng: np.random.Generator) -> None:
        self._motifs, self._options, self.genes, self._rng = motifs, motifs.options, genes, rng
        self._used = {gene[field] for gene in genes for field in PROTEIN_FIELDS}
        self._axons = {(g[ID], g[DATA], g[GRADE]) for g in genes if g[FUNCTION] == SPROUT}
        self._secreted = {g[ID]: g[DATA] for g in genes[::-1] if g[FUNCTION] == EXTERNAL}

    def finished(self) -> Genes:
        return np.array(self.genes[: self._options.max_genes], np.int32)

    def add_motif(self) -> None:
        """Link two types; or make a new cell, with a way in and a way out."""
        options, rng = self._options, self._rng
        if len(self._used) + self._motifs.types > MAX_PROTEINS - _ROOM:
            return
        neurons = self._motifs.outputs + [g[DATA] for g in self.genes if g[FUNCTION] == DIVIDE]
        if not options.division or rng.random() >= options.new_cells:
            self._link(self._source(neurons), self._one_of(neurons), self._weight())
            return
        cell, mother = self._new_protein(), self._one_of(neurons)
        self.genes.append([mother, DIVIDE, cell, 0, mother])
        self._link(cell, self._one_of(neurons), self._weight())
        if rng.random() < options.latches:
            self._link(self._source(neurons), cell, self._weight(_LATCH_INPUT))
            self._link(cell, cell, weight_share(rng.uniform(*_LATCH_LOOP), options))
        else:
            self._link(self._source(neurons), cell, self._weight())

    def _link(self, source: int, target: int, weight: float) -> None:
        """Add the genes of a link, and of its mirror image.

        Where many cells share the source's type, the weight is graded by what a landmark secretes.
        """
        motifs = self._motifs
        landmark = self._one_of(motifs.landmarks) if source in motifs.shared else None
        self._sprout(source, target, landmark, weight)
        # A cell with no twin may stand for the difference between the two sides.
        if max(source, target) >= motifs.types and self._rng.random() < 0.5:
            weight = -weight
        twin = motifs.mirrored.get
        landmark = None if landmark is None else twin(landmark, landmark)
        self._sprout(twin(source, source), twin(target, target), landmark, weight)

    def _sprout(self, source: int, target: int, landmark: int | None, weight: float) -> None:
        """Add the gene of an axon, unless the chromosome has it already."""
        attractant = self._secreted_by(target)
        grade = source if landmark is None else self._secreted_by(landmark)
        if (source, attractant, grade) not in self._axons:
            self._axons.add((source, attractant, grade))
            self.genes.append([source, SPROUT, attractant, round(weight * WEIGHT_SCALE), grade])

    def _secreted_by(self, kind: int) -> int:
        """Return the first protein that a type secretes. If there is none, add a gene for one."""
        if kind not in self._secreted:
            self._secreted[kind] = self._new_protein()
            self.genes.append([kind, EXTERNAL, self._secreted[kind], 0, kind])
        return self._secreted[kind]

    def _new_protein(self) -> int:
        """Draw among a few, since an attractant's id picks the type of its synapses."""
        unused = (n for n in range(self._motifs.types, MAX_PROTEINS) if n not in self._used)
        protein = self._one_of([*itertools.islice(unused, SYNAPSE_TYPES)])
        self._used.add(protein)
        return protein

    def _source(self, neurons: list[int]) -> int:
        is_feedback = self._rng.random() < self._options.feedback
        return self._one_of(neurons if is_feedback else self._motifs.inputs)

    def _weight(self, largest: float | None = None) -> float:
        reach = weight_share(largest or self._options.initial_weight, self._options)
        return reach * (2 * self._rng.random() - 1)

    def _one_of(self, choices: list[int]) -> int:
        return choices[int(self._rng.random() * len(choices))]
