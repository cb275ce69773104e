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
from neurogen_ros.network.wiring import Ports, Wiring, read_outputs, wire, write_inputs
from neurogen_ros.settings.sections import MAX_NEURONS, Activation

CLIP_UNIT, CLIP_SIGNED, LOGISTIC, TANH = range(4)  # in the order of Activation
NEURONS, PLASTIC_LINKS = range(2)
_NO_MORE_LINKS = 1 << 24  # above any link_order


class Brains(NamedTuple):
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
    counts: NDArray[np.int64]  # [NEURONS, PLASTIC_LINKS]
    cursors: NDArray[np.int64]  # [lane]: scratch for merging


def make_brains(frame: Frame, ports: Ports, capacity: int) -> Brains:
    """Allocate a block for networks that have at most ``capacity`` links between them."""
    return Brains(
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
        cursors=np.zeros(WIDTH, np.int64),
    )


@kernel
def load(brains: Brains, links: Links, bounds: Any, networks: Any) -> None:
    """Put the pruned network ``networks[lane]`` in each lane, at rest."""
    for lane in range(WIDTH):
        brains.cursors[lane] = bounds[networks[lane]]
    neurons = len(brains.wiring.inputs) + brains.wiring.gains.shape[1]
    merged, plastic, next_target = 0, 0, 0
    while True:
        order = _least_pending(brains, links, bounds, networks)
        if order == _NO_MORE_LINKS:
            break
        target, source, rule = order >> 16, order >> 8 & 0xFF, order & 0xFF
        while next_target <= target:
            brains.first_link[next_target] = merged
            next_target += 1
        neurons = max(neurons, target + 1, source + 1)
        brains.sources[merged] = source
        rate = brains.rate if rule == HEBBIAN else -brains.rate
        for lane in range(WIDTH):
            cursor = brains.cursors[lane]
            present = cursor < bounds[networks[lane] + 1] and link_order(links[cursor]) == order
            brains.weights[merged, lane] = links[cursor].weight if present else 0.0
            brains.rates[plastic, lane] = rate if present else 0.0
            brains.cursors[lane] += present
        if rule != FIXED:
            brains.plastic[plastic, 0], brains.plastic[plastic, 1] = merged, target
            plastic += 1
        merged += 1
    for neuron in range(next_target, neurons + 1):
        brains.first_link[neuron] = merged
    for neuron in range(neurons):
        rows(brains.activations)[neuron] = splat(0.0)
    brains.counts[NEURONS], brains.counts[PLASTIC_LINKS] = neurons, plastic


@inlined
def _least_pending(brains: Brains, links: Links, bounds: Any, networks: Any) -> int:
    least = _NO_MORE_LINKS
    for lane in range(WIDTH):
        if brains.cursors[lane] < bounds[networks[lane] + 1]:
            least = min(least, link_order(links[brains.cursors[lane]]))
    return least


@inlined
def think(brains: Brains, observation: Rows, step: int, command: Rows) -> None:
    """Make one control step: from the plant's observation to its command."""
    write_inputs(brains.wiring, observation, step, brains.activations)
    for _ in range(brains.sweeps):
        _sweep(brains)
    read_outputs(brains.wiring, brains.activations, command)
    _learn(brains)


@inlined
def _sweep(brains: Brains) -> None:
    """Update every neuron but the inputs, all at once (Michel's equations 1 and 7)."""
    activations, weights, sums = rows(brains.activations), rows(brains.weights), rows(brains.sums)
    updated = range(np.uint64(len(brains.wiring.inputs)), np.uint64(brains.counts[NEURONS]))
    for neuron in updated:
        total = splat(0.0)
        for link in range(brains.first_link[neuron], brains.first_link[neuron + np.uint64(1)]):
            total = fma(weights[link], activations[brains.sources[link]], total)
        sums[neuron] = total
    for neuron in updated:
        activations[neuron] = _transfer(brains.activation, sums[neuron])


@inlined
def _transfer(activation: int, total: Lanes) -> Lanes:
    if activation == LOGISTIC:
        return logistic(total)
    if activation == TANH:
        return fma(logistic(total + total), 2.0, -1.0)
    return clip(total, 0.0 if activation == CLIP_UNIT else -1.0, 1.0)


@inlined
def _learn(brains: Brains) -> None:
    """Move each plastic weight by its rate times the activity at its two ends."""
    activations, weights = rows(brains.activations), rows(brains.weights)
    for index in range(brains.counts[PLASTIC_LINKS]):
        link, target = brains.plastic[index, 0], brains.plastic[index, 1]
        activity = activations[brains.sources[link]] * activations[target]
        weight = fma(rows(brains.rates)[index], activity, weights[link])
        weights[link] = clip(weight, -brains.bound, brains.bound)
