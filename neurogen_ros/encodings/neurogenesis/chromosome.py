"""Chromosomes of any length, and their variation (Michel, sections 5.2 and 6).

A chromosome is [gene, field]. The paper's genes have an ID, a FUNCTION and DATA. WEIGHT counts
unless weights come from the paper's table, and only graded weights have the fifth field, GRADE.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import Genome, Genomes
from neurogen_ros.encodings.neurogenesis.options import MAX_GENES, GrowthOptions
from neurogen_ros.network.batch import bounds_of

ID, FUNCTION, DATA, WEIGHT, GRADE = range(5)
PROTEIN_FIELDS = ID, DATA, GRADE

# Table 1. The low two bits are the action; the third makes it repress or repel.
FUNCTIONS = ("INT_A", "EXT_A", "CELL_A", "LINK_A", "INT_R", "EXT_R", "CELL_R", "LINK_R")
INTERNAL, EXTERNAL, DIVIDE, SPROUT = range(4)
ACTION, NEGATIVE = 3, 4  # those bits

SYNAPSE_TYPES = 8  # an axon's id picks among them
FEWEST_PROTEINS = 8
MAX_PROTEINS = MAX_GENES // 2
WEIGHT_SCALE = 10_000  # WEIGHT runs from minus this to this

type Genes = NDArray[np.int32]


def protein_count(genes: Any, cell_types: int) -> Any:
    """Return how many ids new genes draw from: Kauffman's N / K with K = 2, for N ``genes``."""
    return np.maximum(genes // 2, max(FEWEST_PROTEINS, cell_types))


def field_count(options: GrowthOptions) -> int:
    """Return how many fields a gene has."""
    return GRADE + 1 if options.weights == "graded" else GRADE


def weight_share(weight: float, options: GrowthOptions) -> float:
    """Return the share of WEIGHT_SCALE that stands for a positive weight."""
    if options.weights == "graded":
        return min(1, math.asinh(weight) / math.asinh(options.max_weight))
    return math.pow(min(1, weight / options.max_weight), 1 / 3)


def genes_from(shares: NDArray[np.float64], proteins: Any, options: GrowthOptions) -> Genes:
    """Turn [gene, field] numbers in [0, 1) into genes with ids below ``proteins``."""
    genes = np.empty(shares.shape, np.int32)
    genes[:, ID], genes[:, DATA] = shares[:, ID] * proteins, shares[:, DATA] * proteins
    genes[:, FUNCTION] = shares[:, FUNCTION] * len(FUNCTIONS)
    genes[:, GRADE:] = shares[:, GRADE:] * np.reshape(proteins, (-1, 1))
    reach = weight_share(options.initial_weight, options)
    genes[:, WEIGHT] = (2 * shares[:, WEIGHT] - 1) * reach * WEIGHT_SCALE
    return genes


def sprouting(genes: Genes) -> NDArray[np.intp]:
    """Return which genes sprout axons; if none does, the first, so that there is one to tune."""
    indices = np.flatnonzero(genes[:, FUNCTION] & ACTION == SPROUT)
    return indices if len(indices) else np.zeros(1, np.intp)


def crossed(parents: Genomes, mates: Genomes, chance: float, rng: np.random.Generator) -> Genomes:
    """Cut both parents at the same share of their lengths, and join a head to a tail."""
    sexual, cuts = rng.random((2, len(parents))).tolist()
    return [
        np.concatenate([parent[: int(cut * len(parent)) + 1], mate[int(cut * len(mate)) + 1 :]])
        if draw < chance
        else parent
        for parent, mate, draw, cut in zip(parents, mates, sexual, cuts, strict=True)
    ]


def mutated(
    chromosomes: Genomes, options: GrowthOptions, cell_types: int, rng: np.random.Generator
) -> list[Genome]:
    """Add, delete and change genes. Old ids keep their meaning whatever the new length."""
    genes = np.concatenate(chromosomes)
    lengths = np.array([len(chromosome) for chromosome in chromosomes])
    firsts = bounds_of(lengths)[:-1]
    deleted, added = rng.random((2, len(genes))) < [[options.deletion], [options.addition]]
    copies = np.add(~deleted, added, dtype=np.int64)
    new_lengths = np.add.reduceat(copies, firsts)
    out_of_bounds = (new_lengths < 1) | (new_lengths > options.max_genes)
    unchanged = np.repeat(out_of_bounds, lengths)
    copies[unchanged], added[unchanged] = 1, False
    lengths = np.where(out_of_bounds, lengths, new_lengths)

    genes = np.repeat(genes, copies, axis=0)
    redrawn = rng.random(genes.shape) < options.mutation
    redrawn[np.cumsum(copies)[added] - 1] = True
    touched = np.unique(np.flatnonzero(redrawn) // genes.shape[1])
    proteins = np.repeat(protein_count(lengths, cell_types), lengths)[touched]
    fresh = genes_from(rng.random((len(touched), genes.shape[1])), proteins, options)
    genes[touched] = np.where(redrawn[touched], fresh, genes[touched])
    if options.weights != "table":
        _nudge(genes[:, WEIGHT], lengths, options.nudging, rng)
    bounds = bounds_of(lengths).tolist()
    return [genes[first:end].copy() for first, end in itertools.pairwise(bounds)]


def _nudge(weights: Genes, lengths: Any, chance: float, rng: np.random.Generator) -> None:
    """Move some weights. Each child has its own step size, so coarse and fine are both tried."""
    sizes = WEIGHT_SCALE * 0.2 * 0.01 ** rng.random(len(lengths))
    nudged = np.flatnonzero(rng.random(len(weights)) < chance)
    steps = np.rint(rng.standard_normal(len(nudged)) * np.repeat(sizes, lengths)[nudged])
    weights[nudged] = np.clip(weights[nudged] + steps, -WEIGHT_SCALE, WEIGHT_SCALE)


def parse(stored: ArrayLike, fields: int) -> Genes:
    """Return a stored chromosome, once every field is known to be in range."""
    genes = np.array(stored, float)
    low = (0, 0, 0, -WEIGHT_SCALE, 0)[:fields]
    last = MAX_PROTEINS - 1
    high = (last, len(FUNCTIONS) - 1, last, WEIGHT_SCALE, last)[:fields]
    shaped = genes.shape[1:] == (fields,) and 0 < len(genes) <= MAX_GENES
    if not (shaped and ((low <= genes) & (genes <= high) & (genes % 1 == 0)).all()):
        raise ValueError(
            f"a chromosome is 1 to {MAX_GENES} genes of whole numbers, from {low} to {high}"
        )
    return genes.astype(np.int32)


def carried(genes: Genes, types: Sequence[str], new_types: Sequence[str], fields: int) -> Genes:
    """Renumber the proteins so that, among other first cells, each gene means what it did.

    Cell types are the lowest ids, so a robot with another kind of sensor numbers them otherwise.
    """
    genes = np.column_stack([genes, genes[:, ID]])[:, :fields]  # a type is seldom secreted
    columns = [field for field in PROTEIN_FIELDS if field < fields]
    used = set(genes[:, columns].ravel().tolist())
    taken, ids = used | set(range(len(new_types))), np.arange(MAX_PROTEINS, dtype=np.int32)
    for protein in sorted(used):
        if protein < len(types) and types[protein] in new_types:
            ids[protein] = new_types.index(types[protein])
        elif protein < len(new_types):
            alike = range(protein, MAX_PROTEINS, SYNAPSE_TYPES)
            if not (free := [other for other in alike if other not in taken]):
                raise ValueError("it uses too many proteins to make room for these cells")
            ids[protein] = free[0]
            taken.add(free[0])
    genes[:, columns] = ids[genes[:, columns]]
    return np.ascontiguousarray(genes)
