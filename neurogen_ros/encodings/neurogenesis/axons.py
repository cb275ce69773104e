"""Guide the axons of a grown embryo, and make their synapses (Michel, section 5.4.2).

Each axon climbs the field of one protein until it is level, and connects to a cell there.
"""

import numpy as np

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.encodings.neurogenesis.chromosome import (
    DATA,
    FUNCTION,
    NEGATIVE,
    WEIGHT,
    WEIGHT_SCALE,
    Genes,
)
from neurogen_ros.encodings.neurogenesis.embryo import AXONS, Embryo, Plan
from neurogen_ros.encodings.neurogenesis.space import uphill
from neurogen_ros.network.batch import Links


@inlined
def sign_of(genes: Genes, gene: int) -> int:
    """Return 1 for a gene that activates or attracts, and -1 for one that represses or repels."""
    return -1 if genes[gene, FUNCTION] & NEGATIVE else 1


@inlined
def advance_axon(plan: Plan, embryo: Embryo, genes: Genes, gene: int, place: int) -> int:
    """Return where a gene's axon goes from a place, in the finished fields."""
    field = embryo.fields[plan.steps % 2, embryo.field_of[genes[gene, DATA]]]
    return uphill(plan.torus, field, sign_of(genes, gene), place)


@kernel
def next_place(plan: Plan, embryo: Embryo, genes: Genes, gene: int, place: int) -> int:
    """Call ``advance_axon`` from Python."""
    return advance_axon(plan, embryo, genes, gene, np.uint32(place))  # type: ignore[arg-type]


@inlined
def connect(plan: Plan, embryo: Embryo, genes: Genes, links: Links) -> int:
    """Let the axons travel, and return how many links they make."""
    made = 0
    for axon in embryo.axons[: embryo.counts[AXONS]]:
        place = embryo.cells[axon.cell].place
        ahead = advance_axon(plan, embryo, genes, axon.gene, place)
        while ahead != place:
            place, ahead = ahead, advance_axon(plan, embryo, genes, axon.gene, ahead)
        if embryo.occupant[place] >= plan.inputs:  # the plant overwrites whatever reaches an input
            links[made] = plan.synapses[genes[axon.gene, DATA] % len(plan.synapses)]
            links[made].source, links[made].target = axon.cell, embryo.occupant[place]
            if plan.max_weight:
                # The cube gives fine steps among small weights and still reaches large ones.
                share = genes[axon.gene, WEIGHT] / WEIGHT_SCALE
                links[made].weight = plan.max_weight * share * share * share
            made += 1
    return made
