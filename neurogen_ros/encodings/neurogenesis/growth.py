"""Grow one chromosome into cells, protein fields and axons (Michel, sections 5.3 and 5.4).

In each step the genes of every cell are expressed, proteins diffuse, and cells migrate. Once the
fields have formed, the axons travel.
"""

from typing import Any

import numpy as np

from neurogen_ros.compiled.arithmetic import clip, next_lane
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import WIDTH, gather, lane_bits, lanes_at, splat, store_at, where
from neurogen_ros.encodings.neurogenesis.axons import connect, guide, sign_of
from neurogen_ros.encodings.neurogenesis.chromosome import (
    ACTION,
    DATA,
    DIVIDE,
    EXTERNAL,
    FUNCTION,
    ID,
    INTERNAL,
    MAX_PROTEINS,
    SPROUT,
    Genes,
)
from neurogen_ros.encodings.neurogenesis.embryo import (
    AXONS,
    CELLS,
    EMPTY,
    NO_TYPE,
    Embryo,
    Plan,
)
from neurogen_ros.encodings.neurogenesis.fields import NO_FIELD, secrete, spread, start_afresh
from neurogen_ros.encodings.neurogenesis.space import NOWHERE, Torus, uphill
from neurogen_ros.network.batch import Links

_WIDTH = np.uint64(WIDTH)  # unsigned indices spare numba's check for negative ones


@kernel
def grow(plan: Plan, embryo: Embryo, genes: Genes, bounds: Any, links: Links, ends: Any) -> None:
    """Grow each chromosome ``genes[bounds[n]:bounds[n + 1]]``, and leave the last in the embryo.

    Network ``n`` is written to ``links[ends[n]:ends[n + 1]]``.
    """
    for network in range(len(bounds) - 1):
        chromosome = genes[bounds[network] : bounds[network + 1]]
        # While weights are tuned, a whole generation shares one shape.
        if network == 0 or not _same_shape(
            chromosome, genes[bounds[network - 1] : bounds[network]]
        ):
            _develop(plan, embryo, chromosome)
            guide(plan, embryo, chromosome)
        ends[network + 1] = ends[network] + connect(
            plan, embryo, chromosome, links[ends[network] :]
        )


@inlined
def _same_shape(first: Genes, second: Genes) -> bool:
    if len(first) != len(second):
        return False
    for gene in range(len(first)):
        for field in (ID, FUNCTION, DATA):
            if first[gene, field] != second[gene, field]:
                return False
    return True


@inlined
def _develop(plan: Plan, embryo: Embryo, genes: Genes) -> None:
    _seed(plan, embryo, genes)
    for step in range(plan.steps):
        settled = embryo.counts[CELLS]
        _regulate(embryo, genes, step)
        _express(plan, embryo, genes, step)
        spread(embryo.fields, plan.torus, plan.diffusion)
        if plan.migrates:
            for cell in range(np.uint64(settled)):
                _migrate(plan, embryo, cell)
        _settle(plan, embryo, settled)


@inlined
def _seed(plan: Plan, embryo: Embryo, genes: Genes) -> None:
    """Clear what the last chromosome left, and lay the first cells."""
    for cell in range(embryo.counts[CELLS]):
        embryo.occupant[embryo.places[cell]] = EMPTY
        embryo.places[cell], embryo.types[cell] = NOWHERE, NO_TYPE
    for protein in range(MAX_PROTEINS):
        if embryo.present[protein]:
            _clear(embryo.inside[protein])
            embryo.present[protein] = False
            embryo.regulated[protein] = -1
    for gene in range(len(genes)):
        for row in range(embryo.spent.shape[1]):
            embryo.spent[gene, row] = 0
    for cell, first in enumerate(plan.first_cells):
        embryo.places[cell], embryo.types[cell], embryo.signs[cell] = first.place, first.type, 1
        embryo.occupant[first.place] = cell
        embryo.present[first.type] = True
    embryo.counts[CELLS], embryo.counts[AXONS] = len(plan.first_cells), 0
    start_afresh(embryo.fields)


@inlined
def _clear(values: Any) -> None:
    for first in range(0, len(values), WIDTH):
        store_at(values, first, splat(0.0))


@inlined
def _regulate(embryo: Embryo, genes: Genes, step: int) -> None:
    """Work out, for each protein that genes answer to, its level in each cell (equation 3)."""
    cells = embryo.counts[CELLS]
    for gene in range(np.uint64(len(genes))):
        protein = np.uint32(genes[gene, ID])
        if embryo.present[protein] and embryo.regulated[protein] != step:
            embryo.regulated[protein], field = step, embryo.fields.field_of[protein]
            for first in range(0, cells, WIDTH):
                level = where(lanes_at(embryo.types, first) == protein, splat(1.0), 0.0)
                level += lanes_at(embryo.inside[protein], first)
                if field != NO_FIELD:
                    level += gather(embryo.fields.levels[field], lanes_at(embryo.places, first))
                store_at(embryo.levels[protein], first, level)
    for gene in range(np.uint64(len(genes))):
        if genes[gene, FUNCTION] & ACTION == INTERNAL:
            _clear(embryo.inside[np.uint32(genes[gene, DATA])])


@inlined
def _express(plan: Plan, embryo: Embryo, genes: Genes, step: int) -> None:
    """Carry out the function of every gene in each cell where it is active (table 1)."""
    cells = embryo.counts[CELLS]
    for gene in range(np.uint64(len(genes))):
        protein = np.uint32(genes[gene, ID])
        if embryo.regulated[protein] != step:
            continue
        action, product = genes[gene, FUNCTION] & ACTION, np.uint32(genes[gene, DATA])
        sign = sign_of(genes, gene)
        for first in range(0, cells, WIDTH):
            level = lanes_at(embryo.levels[protein], first)
            active = lane_bits(level > 0.0)
            if action >= DIVIDE:
                row = np.uint64(first) // _WIDTH
                active &= ~embryo.spent[gene, row]
                embryo.spent[gene, row] |= active
            if not active:
                continue
            embryo.present[product] = True
            if action == INTERNAL:
                inside = embryo.inside[product]
                store_at(inside, first, lanes_at(inside, first) + clip(level, 0.0, 1.0) * sign)
                continue
            while active:
                lane, active = next_lane(active)
                cell = np.uint64(first) + lane
                if action == EXTERNAL:
                    amount = np.float32(sign) * min(embryo.levels[protein, cell], np.float32(1))
                    secrete(embryo.fields, plan.torus, product, embryo.places[cell], amount)
                elif action == SPROUT:
                    _sprout(embryo, cell, gene)
                elif plan.divides:
                    _divide(embryo, embryo.places[cell], product, sign)


@inlined
def _divide(embryo: Embryo, place: int, cell_type: Any, sign: int) -> None:
    new = embryo.counts[CELLS]
    if new < embryo.most_cells:
        embryo.places[new], embryo.types[new], embryo.signs[new] = place, cell_type, sign
        embryo.counts[CELLS] += 1


@inlined
def _sprout(embryo: Embryo, cell: Any, gene: int) -> None:
    if embryo.counts[AXONS] < len(embryo.axons):
        axon = embryo.axons[embryo.counts[AXONS]]
        axon.cell, axon.gene = cell, gene
        embryo.counts[AXONS] += 1


@inlined
def _goal(plan: Plan, embryo: Embryo, cell: Any) -> Any:
    """Return the hexagon up the field of a cell's type, if that is free, or else its own."""
    field, place = embryo.fields.field_of[embryo.types[cell]], embryo.places[cell]
    if field == NO_FIELD:
        return place
    goal = uphill(plan.torus, embryo.fields.levels[field], embryo.signs[cell], place)
    return goal if embryo.occupant[goal] == EMPTY else place


@inlined
def _migrate(plan: Plan, embryo: Embryo, cell: Any) -> None:
    place, goal = embryo.places[cell], _goal(plan, embryo, cell)
    if goal != place:
        embryo.occupant[place], embryo.occupant[goal], embryo.places[cell] = EMPTY, cell, goal


@inlined
def _settle(plan: Plan, embryo: Embryo, settled: int) -> None:
    """Find each new cell a free hexagon. One that finds none is removed."""
    for cell in range(settled, embryo.counts[CELLS]):
        goal = _goal(plan, embryo, cell) if plan.migrates else embryo.places[cell]
        if plan.daughters_stay and embryo.occupant[goal] != EMPTY:
            goal = _free_neighbour(plan.torus, embryo, goal)
        cell_type, sign = embryo.types[cell], embryo.signs[cell]
        embryo.places[cell], embryo.types[cell] = NOWHERE, NO_TYPE
        if embryo.occupant[goal] == EMPTY:
            embryo.places[settled], embryo.types[settled] = goal, cell_type
            embryo.signs[settled], embryo.occupant[goal] = sign, settled
            settled += 1
    embryo.counts[CELLS] = settled


@inlined
def _free_neighbour(torus: Torus, embryo: Embryo, place: int) -> int:
    for direction in range(6):
        if embryo.occupant[torus.neighbours[place, direction]] == EMPTY:
            return torus.neighbours[place, direction]
    return place
