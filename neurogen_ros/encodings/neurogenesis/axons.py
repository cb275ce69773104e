"""Guide the axons of a grown embryo, and make their synapses (Michel, section 5.4.2).

Each axon climbs the field of one protein until it is level, and connects to a cell there.
"""

import math

import numpy as np

from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.encodings.neurogenesis.chromosome import (
    DATA,
    FUNCTION,
    GRADE,
    NEGATIVE,
    SYNAPSE_TYPES,
    WEIGHT,
    WEIGHT_SCALE,
    Genes,
)
from neurogen_ros.encodings.neurogenesis.embryo import AXONS, EMPTY, Embryo, Plan
from neurogen_ros.encodings.neurogenesis.fields import NO_FIELD
from neurogen_ros.encodings.neurogenesis.space import uphill
from neurogen_ros.network.batch import Links

# The level from which a protein gives the whole weight. It has that two hexagons from a source.
FULL_LEVEL = 0.125


@inlined
def sign_of(genes: Genes, gene: int) -> int:
    """Return 1 for a gene that activates or attracts, and -1 for one that represses or repels."""
    return -1 if genes[gene, FUNCTION] & NEGATIVE else 1


@inlined
def advance_axon(plan: Plan, embryo: Embryo, genes: Genes, gene: int, place: int) -> int:
    """Return where a gene's axon goes from a place, in the finished fields."""
    field = embryo.fields.levels[embryo.fields.field_of[np.uint32(genes[gene, DATA])]]
    return uphill(plan.torus, field, sign_of(genes, gene), place)


@kernel
def next_place(plan: Plan, embryo: Embryo, genes: Genes, gene: int, place: int) -> int:
    """Call ``advance_axon`` from Python."""
    return advance_axon(plan, embryo, genes, gene, np.uint32(place))  # type: ignore[arg-type]


@inlined
def guide(plan: Plan, embryo: Embryo, genes: Genes) -> None:
    """Let the axons travel, and note the cell on which each ends."""
    for axon in embryo.axons[: embryo.counts[AXONS]]:
        place = embryo.places[axon.cell]
        ahead = advance_axon(plan, embryo, genes, axon.gene, place)
        while ahead != place:
            place, ahead = ahead, advance_axon(plan, embryo, genes, axon.gene, ahead)
        # The plant overwrites whatever reaches an input.
        axon.target = embryo.occupant[place] if embryo.occupant[place] >= plan.inputs else EMPTY


@inlined
def connect(plan: Plan, embryo: Embryo, genes: Genes, links: Links) -> int:
    """Make a link of each axon that has reached a cell, and return how many there are."""
    made, gene, weight = 0, np.uint32(len(genes)), 0.0
    for axon in embryo.axons[: embryo.counts[AXONS]]:
        if axon.target == EMPTY:
            continue
        if axon.gene != gene:  # a gene's axons mostly come together
            gene, weight = axon.gene, _weight(plan, genes[axon.gene, WEIGHT] / WEIGHT_SCALE)
        links[made] = plan.synapses[genes[gene, DATA] % SYNAPSE_TYPES]
        links[made].source, links[made].target = axon.cell, axon.target
        if plan.graded:
            links[made].weight = weight * _grade(plan, embryo, genes[gene, GRADE], axon.cell)
        elif plan.max_weight:
            links[made].weight = weight
        made += 1
    return made


@inlined
def _weight(plan: Plan, share: float) -> float:
    """Both curves give fine steps among small weights, and still reach large ones."""
    if plan.graded:
        return math.sinh(share * math.asinh(plan.max_weight))
    return plan.max_weight * share * share * share


@inlined
def _grade(plan: Plan, embryo: Embryo, protein: int, cell: int) -> float:
    """Return the share of its gene's weight that a cell's axon gets, from one protein's level.

    A field falls about tenfold in two hexagons. Its cube root still spans a few sensors.
    """
    size = plan.sizes[cell] if cell < len(plan.sizes) else 1.0
    field = embryo.fields.field_of[protein]
    if field == NO_FIELD:  # nothing secretes it, so it grades nothing
        return size
    level = embryo.fields.levels[field, embryo.places[cell]]
    return size * math.copysign(math.pow(min(abs(level) / FULL_LEVEL, 1.0), 1 / 3), level)
