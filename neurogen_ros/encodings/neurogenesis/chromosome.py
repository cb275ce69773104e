"""Chromosomes of any length, and their variation (Michel, sections 5.2 and 6).

A chromosome is [gene, (ID, FUNCTION, DATA, WEIGHT)]. The paper's genes have the first three
fields; WEIGHT counts only under ``growth.weights: evolved``.
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurogen_ros.encodings.base import Genome, Genomes
from neurogen_ros.encodings.neurogenesis.options import MAX_GENES, GrowthOptions
from neurogen_ros.network.batch import bounds_of

ID, FUNCTION, DATA, WEIGHT = range(4)

# Table 1. The low two bits are the action; the third makes it repress or repel.
FUNCTIONS = ("INT_A", "EXT_A", "CELL_A", "LINK_A", "INT_R", "EXT_R", "CELL_R", "LINK_R")
INTERNAL, EXTERNAL, DIVIDE, SPROUT = range(4)
NEGATIVE = 4

FEWEST_PROTEINS = 8
MAX_PROTEINS = MAX_GENES // 2
WEIGHT_SCALE = 10_000  # WEIGHT runs from minus this to this

_ATTRACTANTS = 4  # proteins that paired genes choose among
_SECRETING = 0.4  # of those genes; the others sprout

type Genes = NDArray[np.int32]


def protein_count(genes: Any, cell_types: int) -> Any:
    """Return how many ids new genes draw from: Kauffman's N / K with K = 2, for N ``genes``."""
    return np.maximum(genes // 2, max(FEWEST_PROTEINS, cell_types))


def genes_from(shares: NDArray[np.float64], proteins: Any, options: GrowthOptions) -> Genes:
    """Turn [gene, field] numbers in [0, 1) into genes with ids below ``proteins``."""
    genes = np.empty(shares.shape, np.int32)
    genes[:, ID], genes[:, DATA] = shares[:, ID] * proteins, shares[:, DATA] * proteins
    genes[:, FUNCTION] = shares[:, FUNCTION] * len(FUNCTIONS)
    reach = min(1, options.initial_weight / options.max_weight) ** (1 / 3)
    genes[:, WEIGHT] = (2 * shares[:, WEIGHT] - 1) * reach * WEIGHT_SCALE
    return genes


def pair_up(
    chromosomes: Genes, share: float, types: tuple[list[int], list[int]], rng: np.random.Generator
) -> None:
    """Redraw a share of each of [chromosome, gene, field] so that they are likely to make links.

    A link takes one gene by which a cell secretes a protein, and another by which an axon seeks
    it. Random genes seldom meet so. ``types`` are those of the input and of the output cells.
    """
    inputs, outputs = types
    genes = chromosomes[:, : round(share * chromosomes.shape[1])]
    shape = genes.shape[:2]
    secretes = rng.random(shape) < _SECRETING
    genes[..., ID] = np.where(secretes, rng.choice(outputs, shape), rng.choice(inputs, shape))
    genes[..., FUNCTION] = np.where(secretes, EXTERNAL, SPROUT)
    genes[..., DATA] = max(*inputs, *outputs) + 1 + rng.integers(_ATTRACTANTS, size=shape)


def sprouting(genes: Genes) -> NDArray[np.intp]:
    """Return which genes sprout axons; if none does, the first, so that there is one to tune."""
    indices = np.flatnonzero(genes[:, FUNCTION] % NEGATIVE == SPROUT)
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
    touched = np.flatnonzero(redrawn.view(np.uint32))
    proteins = np.repeat(protein_count(lengths, cell_types), lengths)[touched]
    fresh = genes_from(rng.random((len(touched), 4)), proteins, options)
    genes[touched] = np.where(redrawn[touched], fresh, genes[touched])
    if options.weights == "evolved":
        _nudge(genes[:, WEIGHT], lengths, options.nudging, rng)
    bounds = bounds_of(lengths).tolist()
    return [genes[first:end].copy() for first, end in itertools.pairwise(bounds)]


def _nudge(weights: Genes, lengths: Any, chance: float, rng: np.random.Generator) -> None:
    """Move some weights. Each child has its own step size, so coarse and fine are both tried."""
    sizes = WEIGHT_SCALE * 0.2 * 0.01 ** rng.random(len(lengths))
    nudged = np.flatnonzero(rng.random(len(weights)) < chance)
    steps = np.rint(rng.standard_normal(len(nudged)) * np.repeat(sizes, lengths)[nudged])
    weights[nudged] = np.clip(weights[nudged] + steps, -WEIGHT_SCALE, WEIGHT_SCALE)


def parse(stored: ArrayLike) -> Genes:
    """Return a stored chromosome, once every field is known to be in range."""
    genes = np.array(stored, float)
    low = (0, 0, 0, -WEIGHT_SCALE)
    high = (MAX_PROTEINS - 1, len(FUNCTIONS) - 1, MAX_PROTEINS - 1, WEIGHT_SCALE)
    shaped = genes.shape[1:] == (4,) and 0 < len(genes) <= MAX_GENES
    if not (shaped and ((low <= genes) & (genes <= high) & (genes % 1 == 0)).all()):
        raise ValueError(
            f"a chromosome is 1 to {MAX_GENES} genes of whole numbers, from {low} to {high}"
        )
    return genes.astype(np.int32)
