"""Grow one chromosome into cells, protein fields and axons (Michel, sections 5.3 and 5.4).

In each step the genes of every cell are expressed, proteins diffuse, and cells migrate. Once the
fields have formed, the axons travel.
"""

from typing import Any

import numpy as np

from neurogen_ros.compiled.arithmetic import next_lane
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import WIDTH, lane_bits, rows
from neurogen_ros.encodings.neurogenesis.axons import connect, sign_of
from neurogen_ros.encodings.neurogenesis.chromosome import (
    DATA,
    DIVIDE,
    EXTERNAL,
    FUNCTION,
    ID,
    INTERNAL,
    MAX_PROTEINS,
    NEGATIVE,
    SPROUT,
    Genes,
)
from neurogen_ros.encodings.neurogenesis.embryo import AXONS, CELLS, EMPTY, FIELDS, Embryo, Plan
from neurogen_ros.encodings.neurogenesis.space import Torus, diffuse, uphill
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
        now, later = embryo.fields[step % 2], embryo.fields[1 - step % 2]
        settled = embryo.counts[CELLS]
        _regulate(embryo, genes, now, step)
        _express(plan, embryo, genes, now, step)
        for field in range(1, embryo.counts[FIELDS]):
            diffuse(plan.torus, plan.diffusion, now[field], later[field])
        _migrate(plan, embryo, later, settled)


@inlined
def _seed(plan: Plan, embryo: Embryo, genes: Genes) -> None:
    """Clear what the last chromosome left, and lay the first cells."""
    for cell in range(embryo.counts[CELLS]):
        embryo.occupant[embryo.cells[cell].place] = EMPTY
    for protein in range(MAX_PROTEINS):
        if embryo.present[protein]:
            _fill(embryo.inside[protein], 0.0)
            embryo.present[protein] = False
            embryo.field_of[protein], embryo.regulated[protein] = 0, -1
    for gene in range(len(genes)):
        _fill(embryo.spent[gene], 0)
    for cell, first in enumerate(plan.first_cells):
        embryo.cells[cell] = first
        embryo.occupant[first.place] = cell
        embryo.present[first.type] = True
    embryo.counts[CELLS], embryo.counts[AXONS], embryo.counts[FIELDS] = len(plan.first_cells), 0, 1


@inlined
def _fill(values: Any, value: Any) -> None:
    for index in range(len(values)):
        values[index] = value


@inlined
def _regulate(embryo: Embryo, genes: Genes, fields: Any, step: int) -> None:
    """Work out, for each protein that genes answer to, its level in each cell (equation 3)."""
    cells = embryo.cells[: embryo.counts[CELLS]]
    for gene in range(len(genes)):
        protein = np.uint32(genes[gene, ID])
        if embryo.present[protein] and embryo.regulated[protein] != step:
            embryo.regulated[protein] = step
            inside, field = embryo.inside[protein], fields[embryo.field_of[protein]]
            for index in range(np.uint64(len(cells))):
                cell = cells[index]
                level = np.float32(cell.type == protein) + inside[index] + field[cell.place]
                embryo.levels[protein, index // _WIDTH, index % _WIDTH] = level
    for gene in range(len(genes)):
        if genes[gene, FUNCTION] % NEGATIVE == INTERNAL:
            _fill(embryo.inside[genes[gene, DATA]], 0.0)


@inlined
def _express(plan: Plan, embryo: Embryo, genes: Genes, fields: Any, step: int) -> None:
    """Carry out the function of every gene in each cell where it is active (table 1)."""
    settled = embryo.counts[CELLS]
    for gene in range(len(genes)):
        protein = np.uint32(genes[gene, ID])
        if embryo.regulated[protein] != step:
            continue
        action, product = genes[gene, FUNCTION] % NEGATIVE, np.uint32(genes[gene, DATA])
        sign = sign_of(genes, gene)
        for row in range((settled + WIDTH - 1) // WIDTH):
            living = np.uint64((1 << min(settled - row * WIDTH, WIDTH)) - 1)
            active = lane_bits(rows(embryo.levels)[protein, row] > 0.0) & living
            if action >= DIVIDE:
                active &= ~embryo.spent[gene, row]
                embryo.spent[gene, row] |= active
            if not active:
                continue
            embryo.present[product] = True
            field = fields[_field_for(embryo, fields, product) if action == EXTERNAL else 0]
            while active:
                lane, active = next_lane(active)
                cell = np.uint64(row) * _WIDTH + lane
                amount = np.float32(sign) * min(embryo.levels[protein, row, lane], np.float32(1))
                if action == INTERNAL:
                    embryo.inside[product, cell] += amount
                elif action == EXTERNAL:
                    field[embryo.cells[cell].place] += amount
                elif action == SPROUT:
                    _sprout(embryo, cell, gene)
                elif plan.divides:
                    _divide(embryo, embryo.cells[cell].place, product, sign)


@inlined
def _field_for(embryo: Embryo, fields: Any, protein: Any) -> Any:
    if embryo.field_of[protein] == 0:
        embryo.field_of[protein] = embryo.counts[FIELDS]
        embryo.counts[FIELDS] += 1
        _fill(fields[embryo.field_of[protein]], 0.0)
    return embryo.field_of[protein]


@inlined
def _divide(embryo: Embryo, place: int, cell_type: Any, sign: int) -> None:
    if embryo.counts[CELLS] < len(embryo.cells):
        daughter = embryo.cells[embryo.counts[CELLS]]
        daughter.place, daughter.type, daughter.sign = place, cell_type, sign
        embryo.counts[CELLS] += 1


@inlined
def _sprout(embryo: Embryo, cell: Any, gene: int) -> None:
    if embryo.counts[AXONS] < len(embryo.axons):
        axon = embryo.axons[embryo.counts[AXONS]]
        axon.cell, axon.gene = cell, gene
        embryo.counts[AXONS] += 1


@inlined
def _migrate(plan: Plan, embryo: Embryo, fields: Any, settled: int) -> None:
    """Move each cell along the field of its type. A daughter with no hexagon of her own dies."""
    survivors = 0
    for index in range(embryo.counts[CELLS]):
        cell = embryo.cells[index]
        field = embryo.field_of[cell.type] if plan.migrates else np.uint32(0)
        goal = uphill(plan.torus, fields[field], cell.sign, cell.place) if field else cell.place
        if embryo.occupant[goal] != EMPTY:
            goal = cell.place
        if index < settled:
            embryo.occupant[cell.place] = EMPTY
        elif plan.daughters_stay and embryo.occupant[goal] != EMPTY:
            goal = _free_neighbour(plan.torus, embryo, goal)
        if embryo.occupant[goal] == EMPTY:
            cell.place, embryo.occupant[goal] = goal, survivors
            embryo.cells[survivors] = cell
            survivors += 1
    embryo.counts[CELLS] = survivors


@inlined
def _free_neighbour(torus: Torus, embryo: Embryo, place: int) -> int:
    for direction in range(6):
        if embryo.occupant[torus.neighbours[place, direction]] == EMPTY:
            return torus.neighbours[place, direction]
    return place
