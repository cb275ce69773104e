"""Run a block of networks, one to a lane.

The lanes share one list of links: the union of their networks' links, with weight 0 where a lane's
own network has none. Adding zero is exact, so a network's neighbours never change its result.
"""

from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip, logistic
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.compiled.lanes import WIDTH, Lanes, Rows, allocate, fma, rows, splat
from neurogen_ros.network.batch import FIXED, HEBBIAN, Frame, Links, link_order
from neurogen_ros.network.network import MAX_NEURONS, MAX_SWEEPS, Activation
from neurogen_ros.network.ports import Ports
from neurogen_ros.network.wiring import Wiring, read_outputs, wire, write_inputs

CLIP_UNIT, CLIP_SIGNED, LOGISTIC, TANH = range(4)  # in the order of Activation
NEURON_COUNT, PLASTIC_COUNT = range(2)
FIRST_SWEEP, LAST_SWEEP = range(2)  # that update a neuron, from 1
_NO_MORE_LINKS = 1 << 24  # above any link_order


class NetworkBlock(NamedTuple):
    """The networks of one block, and their state."""

    wiring: Wiring
    activation: int
    sweeps: int
    rate: float
    bound: float
    activations: Rows  # [neuron]
    sums: Rows  # [neuron]
    first_link: NDArray[np.uint32]  # [neuron + 1]: links are sorted by target
    sources: NDArray[np.uint8]  # [link]
    weights: Rows  # [link]
    plastic: NDArray[np.uint32]  # [plastic link, (link, target)]
    rates: Rows  # [plastic link]
    counts: NDArray[np.int64]  # [NEURON_COUNT, PLASTIC_COUNT]
    first_update: NDArray[np.uint32]  # [sweep + 1]
    updates: NDArray[np.uint8]  # the neurons that each sweep has to update
    spans: NDArray[np.int64]  # [neuron, (FIRST_SWEEP, LAST_SWEEP)]: scratch for planning those
    cursors: NDArray[np.int64]  # [lane]: scratch for merging


def make_network_block(frame: Frame, ports: Ports, capacity: int) -> NetworkBlock:
    """Allocate a block for networks that have at most ``capacity`` links between them."""
    return NetworkBlock(
        wiring=wire(frame, ports),
        activation=get_args(Activation).index(frame.activation),
        sweeps=frame.sweeps,
        rate=frame.learning.rate,
        bound=frame.learning.bound,
        activations=allocate(MAX_NEURONS),
        sums=allocate(MAX_NEURONS),
        first_link=np.zeros(MAX_NEURONS + 1, np.uint32),
        sources=np.zeros(capacity, np.uint8),
        weights=allocate(capacity),
        plastic=np.zeros((capacity, 2), np.uint32),
        rates=allocate(capacity),
        counts=np.zeros(2, np.int64),
        first_update=np.zeros(MAX_SWEEPS + 1, np.uint32),
        updates=np.zeros(MAX_SWEEPS * MAX_NEURONS, np.uint8),
        spans=np.zeros((MAX_NEURONS, 2), np.int64),
        cursors=np.zeros(WIDTH, np.int64),
    )


@kernel
def load(block: NetworkBlock, links: Links, bounds: Any, chosen: Any) -> None:
    """Put the pruned network ``chosen[lane]`` in each lane, at rest."""
    for lane in range(WIDTH):
        block.cursors[lane] = bounds[chosen[lane]]
    neurons = len(block.wiring.inputs) + block.wiring.gains.shape[1]
    merged, plastic, next_target = 0, 0, 0
    while True:
        order = _least_pending(block, links, bounds, chosen)
        if order == _NO_MORE_LINKS:
            break
        target, source, rule = order >> 16, order >> 8 & 0xFF, order & 0xFF
        while next_target <= target:
            block.first_link[next_target] = merged
            next_target += 1
        neurons = max(neurons, target + 1, source + 1)
        block.sources[merged] = source
        rate = block.rate if rule == HEBBIAN else -block.rate
        for lane in range(WIDTH):
            cursor = block.cursors[lane]
            present = cursor < bounds[chosen[lane] + 1] and link_order(links[cursor]) == order
            block.weights[merged, lane] = links[cursor].weight if present else 0.0
            block.rates[plastic, lane] = rate if present else 0.0
            block.cursors[lane] += present
        if rule != FIXED:
            block.plastic[plastic, 0], block.plastic[plastic, 1] = merged, target
            plastic += 1
        merged += 1
    for neuron in range(next_target, neurons + 1):
        block.first_link[neuron] = merged
    for neuron in range(neurons):
        rows(block.activations)[neuron] = splat(0.0)
    block.counts[NEURON_COUNT], block.counts[PLASTIC_COUNT] = neurons, plastic
    _plan_sweeps(block, len(block.wiring.inputs), neurons)


@inlined
def _plan_sweeps(block: NetworkBlock, inputs: int, neurons: int) -> None:
    """List the updates that matter, which in a layered network is one for each neuron.

    A neuron has settled one sweep after all its sources have. Before that, it needs an update only
    if the next sweep reads it.
    """
    spans, sweeps = block.spans, block.sweeps
    for neuron in range(neurons):
        spans[neuron, LAST_SWEEP] = 1 if neuron >= inputs else 0
    for sweep in range(1, sweeps):
        for target in range(inputs, neurons):
            for link in range(block.first_link[target], block.first_link[target + 1]):
                if spans[block.sources[link], LAST_SWEEP] >= sweep:
                    spans[target, LAST_SWEEP] = sweep + 1
    for neuron in range(neurons):
        spans[neuron, FIRST_SWEEP] = spans[neuron, LAST_SWEEP]
    for sweep in range(sweeps, 1, -1):
        for target in range(inputs, neurons):
            if spans[target, FIRST_SWEEP] <= sweep <= spans[target, LAST_SWEEP]:
                for link in range(block.first_link[target], block.first_link[target + 1]):
                    source = block.sources[link]
                    spans[source, FIRST_SWEEP] = min(spans[source, FIRST_SWEEP], sweep - 1)
    planned = 0
    for sweep in range(1, sweeps + 1):
        for neuron in range(inputs, neurons):
            if spans[neuron, FIRST_SWEEP] <= sweep <= spans[neuron, LAST_SWEEP]:
                block.updates[planned] = neuron
                planned += 1
        block.first_update[sweep] = planned


@inlined
def _least_pending(block: NetworkBlock, links: Links, bounds: Any, chosen: Any) -> int:
    least = _NO_MORE_LINKS
    for lane in range(WIDTH):
        if block.cursors[lane] < bounds[chosen[lane] + 1]:
            least = min(least, link_order(links[block.cursors[lane]]))
    return least


@inlined
def think(block: NetworkBlock, observation: Rows, scales: Rows, step: int, command: Rows) -> None:
    """Make one control step: from the plant's observation to its command."""
    write_inputs(block.wiring, observation, scales, step, block.activations)
    for sweep in range(block.sweeps):
        _sweep(block, block.updates[block.first_update[sweep] : block.first_update[sweep + 1]])
    read_outputs(block.wiring, block.activations, command)
    _learn(block)


@inlined
def _sweep(block: NetworkBlock, neurons: NDArray[np.uint8]) -> None:
    """Update some neurons, all at once (Michel's equations 1 and 7)."""
    activations, weights, sums = rows(block.activations), rows(block.weights), rows(block.sums)
    for neuron in neurons:
        total = splat(0.0)
        for link in range(block.first_link[neuron], block.first_link[neuron + np.uint64(1)]):
            total = fma(weights[link], activations[block.sources[link]], total)
        sums[neuron] = total
    for neuron in neurons:
        activations[neuron] = _transfer(block.activation, sums[neuron])


@inlined
def _transfer(activation: int, total: Lanes) -> Lanes:
    if activation == LOGISTIC:
        return logistic(total)
    if activation == TANH:
        return fma(logistic(total + total), 2.0, -1.0)
    return clip(total, 0.0 if activation == CLIP_UNIT else -1.0, 1.0)


@inlined
def _learn(block: NetworkBlock) -> None:
    """Move each plastic weight by its rate times the activity at its two ends."""
    activations, weights = rows(block.activations), rows(block.weights)
    for index in range(block.counts[PLASTIC_COUNT]):
        link, target = block.plastic[index, 0], block.plastic[index, 1]
        activity = activations[block.sources[link]] * activations[target]
        weight = fma(rows(block.rates)[index], activity, weights[link])
        weights[link] = clip(weight, -block.bound, block.bound)
