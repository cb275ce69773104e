"""What growth works on: the plan of an experiment, and the embryo of one chromosome."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.lanes import WIDTH, allocate
from neurogen_ros.encodings.neurogenesis.chromosome import MAX_PROTEINS
from neurogen_ros.encodings.neurogenesis.fields import Fields, make_fields
from neurogen_ros.encodings.neurogenesis.space import NOWHERE, Torus
from neurogen_ros.network.batch import Links

CELL = np.dtype([("place", "u4"), ("type", "u4")])
AXON = np.dtype([("cell", "u4"), ("gene", "u4"), ("target", "i4")])  # the last may be EMPTY
CELLS, AXONS = range(2)
EMPTY = -1
NO_TYPE = MAX_PROTEINS


class Plan(NamedTuple):
    """What is the same for every chromosome of an experiment."""

    torus: Torus
    first_cells: NDArray[Any]  # of CELL: the inputs, then the outputs
    inputs: int
    steps: int
    diffusion: float
    divides: bool
    migrates: bool
    daughters_stay: bool
    synapses: Links  # [axon id mod 8]: rule and weight
    max_weight: float  # of evolved weights; 0 to take the table's
    graded: bool
    sizes: NDArray[np.float64]  # [first cell]: a factor on its graded weights


class Embryo(NamedTuple):
    """One chromosome's growth."""

    counts: NDArray[np.int64]  # [CELLS, AXONS]
    most_cells: int
    # These three have room for whole rows of lanes. A cell that is not there is NOWHERE.
    places: NDArray[np.uint32]  # [cell]
    types: NDArray[np.uint32]  # [cell], or NO_TYPE
    signs: NDArray[np.int32]  # [cell]: whether the field of its type attracts it
    axons: NDArray[Any]  # of AXON
    occupant: NDArray[np.int32]  # [place]: a cell, or EMPTY
    fields: Fields
    inside: NDArray[np.float32]  # [protein, cell]: what each cell made in the last step
    present: NDArray[np.bool_]  # [protein]: whether it is a cell's type, or has been made
    levels: NDArray[np.float32]  # [protein, cell]
    regulated: NDArray[np.int32]  # [protein]: the step that its levels are of
    spent: NDArray[np.uint64]  # [gene, row of cells]: lane bits; a gene divides or sprouts once


def make_embryo(torus: Torus, genes: int, cells: int, axons: int) -> Embryo:
    """Allocate room for chromosomes of up to ``genes`` genes."""
    places, cell_rows = len(torus.neighbours), -(-cells // WIDTH)
    room = cell_rows * WIDTH
    return Embryo(
        counts=np.zeros(2, np.int64),
        most_cells=cells,
        places=np.full(room, NOWHERE, np.uint32),
        types=np.full(room, NO_TYPE, np.uint32),
        signs=np.zeros(room, np.int32),
        axons=np.zeros(axons, AXON),
        occupant=np.full(places, EMPTY, np.int32),
        fields=make_fields(torus, genes, cells),
        inside=allocate(MAX_PROTEINS, cell_rows).reshape(-1, room),
        present=np.zeros(MAX_PROTEINS, np.bool_),
        levels=allocate(MAX_PROTEINS, cell_rows).reshape(-1, room),
        regulated=np.full(MAX_PROTEINS, -1, np.int32),
        spent=np.zeros((genes, cell_rows), np.uint64),
    )
