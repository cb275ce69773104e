"""The fields of the proteins that one chromosome secretes (Michel, section 5.3).

A field follows from where and how much was secreted in each step, and many chromosomes share such a
history. So fields that have come up twice are kept, by a digest of theirs. A protein goes from one
kept field to the next for as long as it can, and diffuses in a pair of its own from then on.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import digested
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import WIDTH, allocate, lanes_at, store_at
from neurogen_ros.encodings.neurogenesis.chromosome import MAX_PROTEINS
from neurogen_ros.encodings.neurogenesis.space import Torus, diffuse

NO_FIELD = 0  # which stays empty
PROTEINS, DOSES, KEPT = range(3)

_DOSE = np.dtype([("protein", "u4"), ("place", "u4"), ("amount", "f4")])
_SEEN = np.dtype([("history", "u8"), ("field", "u8")])
_KEPT_BYTES = 4 << 20
_BUCKETS = np.uint64(1 << 13)


class Fields(NamedTuple):
    """The empty field, the kept ones, and from ``first_own`` on two for each secreted protein."""

    levels: NDArray[np.float32]  # [field, place]: activator less repressor
    reached: NDArray[np.int64]  # [field, (first row, last row)]
    first_own: int
    counts: NDArray[np.int64]  # [PROTEINS, DOSES, KEPT]
    proteins: NDArray[np.uint32]  # in the order in which they were first secreted
    field_of: NDArray[np.uint32]  # [protein]
    histories: NDArray[np.uint64]  # [protein]: 0 until it is secreted
    doses: NDArray[Any]  # of _DOSE: this step's, for the proteins that have no field of their own
    seen: NDArray[Any]  # [bucket], of _SEEN


def make_fields(torus: Torus, genes: int, cells: int) -> Fields:
    """Allocate room for chromosomes of up to ``genes`` genes."""
    places, proteins = len(torus.neighbours), min(genes, MAX_PROTEINS)
    first_own = 1 + _KEPT_BYTES // (4 * places)
    count = first_own + 2 * proteins
    return Fields(
        levels=allocate(count, places // WIDTH).reshape(count, places),
        reached=np.zeros((count, 2), np.int64),
        first_own=first_own,
        counts=np.zeros(3, np.int64),
        proteins=np.zeros(proteins, np.uint32),
        field_of=np.zeros(MAX_PROTEINS, np.uint32),
        histories=np.zeros(MAX_PROTEINS, np.uint64),
        doses=np.zeros(genes * cells, _DOSE),
        seen=np.zeros(_BUCKETS, _SEEN),
    )


@inlined
def start_afresh(fields: Fields) -> None:
    """Begin a chromosome. If there is no room to keep more fields, forget those that were."""
    for protein in fields.proteins[: fields.counts[PROTEINS]]:
        fields.field_of[protein], fields.histories[protein] = NO_FIELD, 0
    fields.counts[PROTEINS] = 0
    if fields.counts[KEPT] + 1 == fields.first_own:
        fields.counts[KEPT] = 0
        for seen in fields.seen:
            seen.history = 0


@inlined
def secrete(fields: Fields, torus: Torus, protein: Any, place: Any, amount: Any) -> None:
    """Add some of a protein at a place."""
    if fields.field_of[protein] >= fields.first_own:
        _add(fields, torus, fields.field_of[protein], place, amount)
        return
    if not fields.histories[protein]:
        fields.proteins[fields.counts[PROTEINS]] = protein
        fields.counts[PROTEINS] += 1
    dose = fields.doses[fields.counts[DOSES]]
    dose.protein, dose.place, dose.amount = protein, place, amount
    fields.counts[DOSES] += 1
    word = np.uint64(place) << np.uint64(32) | np.uint64(np.float32(amount).view(np.uint32))
    fields.histories[protein] = digested(fields.histories[protein], word)


@inlined
def spread(fields: Fields, torus: Torus, coefficient: float) -> None:
    """Diffuse every protein by one step."""
    for rank, protein in enumerate(fields.proteins[: fields.counts[PROTEINS]]):
        own = fields.first_own + 2 * rank
        is_shared = fields.field_of[protein] < fields.first_own
        if is_shared:
            if _recall(fields, protein, coefficient):
                continue
            _take_over(fields, torus, protein, own)
        now = np.int64(fields.field_of[protein])
        later = fields.field_of[protein] = own + 1 if now == own else own
        fields.reached[later, 0], fields.reached[later, 1] = diffuse(
            torus, coefficient, fields.reached[now], fields.levels[now], fields.levels[later]
        )
        if is_shared:
            _note(fields, fields.histories[protein], later)
    fields.counts[DOSES] = 0


@inlined
def _recall(fields: Fields, protein: Any, coefficient: float) -> bool:
    """Add a step of diffusion to a protein's history, and return whether its field was kept."""
    history = digested(fields.histories[protein], np.float64(coefficient).view(np.uint64))
    fields.histories[protein], seen = history, fields.seen[history % _BUCKETS]
    if seen.history != history or seen.field == NO_FIELD:
        return False
    fields.field_of[protein] = seen.field
    return True


@inlined
def _take_over(fields: Fields, torus: Torus, protein: Any, own: int) -> None:
    """Give a protein a pair of fields of its own, with this step's doses."""
    _copy(fields, fields.field_of[protein], own)
    _copy(fields, NO_FIELD, own + 1)
    if fields.field_of[protein] == NO_FIELD:
        fields.reached[own, 0] = len(torus.spans)
    fields.field_of[protein] = own
    for dose in fields.doses[: fields.counts[DOSES]]:
        if dose.protein == protein:
            _add(fields, torus, own, dose.place, dose.amount)


@inlined
def _note(fields: Fields, history: Any, field: int) -> None:
    """Note a history the first time that it comes up, and keep its field the second."""
    seen = fields.seen[history % _BUCKETS]
    if seen.history != history:
        seen.history, seen.field = history, NO_FIELD
    elif fields.counts[KEPT] + 1 < fields.first_own:
        fields.counts[KEPT] += 1
        seen.field = fields.counts[KEPT]
        _copy(fields, field, fields.counts[KEPT])


@inlined
def _add(fields: Fields, torus: Torus, field: Any, place: Any, amount: Any) -> None:
    fields.levels[field, place] += amount
    fields.reached[field, 0] = min(fields.reached[field, 0], torus.row_of[place])
    fields.reached[field, 1] = max(fields.reached[field, 1], torus.row_of[place])


@inlined
def _copy(fields: Fields, source: Any, target: Any) -> None:
    for place in range(0, fields.levels.shape[1], WIDTH):
        store_at(fields.levels[target], place, lanes_at(fields.levels[source], place))
    for end in range(2):
        fields.reached[target, end] = fields.reached[source, end]
