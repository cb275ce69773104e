"""Which links and neurons lie on a path from an input to an output."""

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.network.batch import FIXED, Batch, Frame, Links
from neurogen_ros.network.network import MAX_NEURONS, Network


def on_a_path(frame: Frame, links: Links) -> NDArray[np.bool_]:
    """Return whether each link of one network does. The bias counts as an input."""
    sources, targets, inputs = links["source"], links["target"], len(frame.inputs)
    heeded = targets >= inputs
    driven = _reached(range(inputs), sources[heeded], targets[heeded])
    driving = _reached(range(inputs, frame.terminals), targets[heeded], sources[heeded])
    between: NDArray[np.bool_] = heeded & driven[sources] & driving[targets]
    return between


def working_size(network: Network) -> tuple[int, int]:
    """Return how many links and hidden neurons do. Parallel links are one, and a zero is none."""
    pruned = Batch.of(network).pruned()
    links = pruned.links[(pruned.links["weight"] != 0) | (pruned.links["rule"] != FIXED)]
    links = links[on_a_path(pruned.frame, links)]
    return len(links), int((np.unique(links["target"]) >= pruned.frame.terminals).sum())


def size_in_words(network: Network) -> str:
    """Return the same for people."""
    return "{} links and {} hidden neurons".format(*working_size(network))


def _reached(first: range, tails: NDArray[np.uint8], heads: NDArray[np.uint8]) -> NDArray[np.bool_]:
    reached = np.zeros(MAX_NEURONS, np.bool_)
    reached[first.start : first.stop] = True
    while (new := reached[tails] & ~reached[heads]).any():
        reached[heads[new]] = True
    return reached
