"""Many networks in flat arrays, as kernels and services take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import digested
from neurogen_ros.compiled.cache import inlined, kernel
from neurogen_ros.network.network import (
    MAX_NEURONS,
    Activation,
    Learning,
    Link,
    Network,
    Neuron,
    Rule,
)

RULES: tuple[Rule, ...] = get_args(Rule)
FIXED, HEBBIAN, ANTI_HEBBIAN = range(3)
LINK = np.dtype([("target", "u1"), ("source", "u1"), ("rule", "u2"), ("weight", "f4")])

Links = NDArray[Any]  # of LINK


@dataclass(frozen=True)
class Frame:
    """What the networks of a batch share. Neurons are numbered inputs, outputs, then hidden."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    activation: Activation
    sweeps: int
    learning: Learning

    @property
    def terminals(self) -> int:
        """How many inputs and outputs there are."""
        return len(self.inputs) + len(self.outputs)


@dataclass(frozen=True)
class Batch:
    """Networks with one frame. Network ``n`` is ``links[bounds[n]:bounds[n + 1]]``."""

    frame: Frame
    links: Links
    bounds: NDArray[np.int64]
    is_pruned: bool = False

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @classmethod
    def of(cls, network: Network) -> Self:
        """Return a batch of one."""
        inputs, outputs = network.names("input"), network.names("output")
        frame = Frame(inputs, outputs, network.activation, network.sweeps, network.learning)
        roles = [("input", "output", "hidden").index(neuron.role) for neuron in network.neurons]
        number = np.argsort(np.argsort(roles, kind="stable"))
        links = [
            (number[link.target], number[link.source], RULES.index(link.rule), link.weight)
            for link in network.links
        ]
        return cls(frame, np.array(links, LINK), np.array([0, len(links)]))

    @classmethod
    def idle(cls, outputs: tuple[str, ...]) -> Self:
        """Return one network that has no links, and so commands nothing."""
        frame = Frame((), outputs, "clip_signed", 1, Learning())
        return cls(frame, np.empty(0, LINK), np.zeros(2, np.int64), is_pruned=True)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> Self:
        """Return the networks of several batches with one frame, in order."""
        links = np.concatenate([batch.links.view(np.uint64) for batch in batches]).view(LINK)
        sizes = np.concatenate([np.diff(batch.bounds) for batch in batches])
        return cls(batches[0].frame, links, bounds_of(sizes), all(own.is_pruned for own in batches))

    def network(self, index: int, hidden: Sequence[str] = ()) -> Network:
        """Return one network in the form that users read; ``hidden`` may name those neurons."""
        frame, links = self.frame, self.links[self.bounds[index] : self.bounds[index + 1]]
        hidden = hidden or [f"h{n}" for n in range(neuron_count(frame, links) - frame.terminals)]
        return Network(
            activation=frame.activation,
            sweeps=frame.sweeps,
            learning=frame.learning,
            neurons=[
                *(Neuron(name=name, role="input") for name in frame.inputs),
                *(Neuron(name=name, role="output") for name in frame.outputs),
                *(Neuron(name=name, role="hidden") for name in hidden),
            ],
            links=[
                # str() gives the shortest decimal that reads back as the same 32 bits.
                Link(source=source, target=target, weight=float(str(weight)), rule=RULES[rule])
                for (target, source, rule, _), weight in zip(
                    links.tolist(), links["weight"], strict=True
                )
            ],
        )

    def take(self, indices: NDArray[np.int64]) -> "Batch":
        """Return the networks at some indices."""
        sizes = np.diff(self.bounds)[indices]
        bounds = bounds_of(sizes)
        places = np.repeat(self.bounds[indices] - bounds[:-1], sizes) + np.arange(bounds[-1])
        return Batch(self.frame, self.links.take(places), bounds, self.is_pruned)

    def pruned(self) -> "Batch":
        """Return the networks without what cannot reach an output.

        Links are sorted by ``link_order``. That fixes the order of each neuron's sum, which is why
        every route prunes before it runs a network.
        """
        return self if self.is_pruned else self._pruned(np.empty(MAX_NEURONS, np.int64))

    def digests(self) -> list[int]:
        """Return a number for each network, which tells pruned ones apart."""
        digests = np.empty(len(self), np.uint64)
        _digest(self.links.view(np.uint64), self.bounds, digests)
        numbers: list[int] = digests.tolist()
        return numbers

    def _pruned(self, numbers: NDArray[np.int64]) -> "Batch":
        """This leaves in ``numbers`` the new number of each neuron of the last network, or -1."""
        links, bounds = np.empty_like(self.links), np.zeros_like(self.bounds)
        inputs, terminals = len(self.frame.inputs), self.frame.terminals
        _prune(self.links, self.bounds, inputs, terminals, numbers, links, bounds)
        return Batch(self.frame, links[: bounds[-1]], bounds, is_pruned=True)


def working_part(network: Network) -> Network:
    """Return a network as it is run, which is pruned, but with its own names for its neurons."""
    batch, numbers = Batch.of(network), np.empty(MAX_NEURONS, np.int64)
    pruned = batch._pruned(numbers)
    hidden = zip(network.names("hidden"), numbers[batch.frame.terminals :], strict=False)
    return pruned.network(0, [name for name, number in hidden if number >= 0])


def bounds_of(sizes: Any) -> NDArray[np.int64]:
    """Return where consecutive pieces of these sizes start, and where the last ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def neuron_count(frame: Frame, links: Links) -> int:
    """Return how many neurons the frame and some links use."""
    return max(
        frame.terminals, int(np.maximum(links["target"], links["source"]).max(initial=0)) + 1
    )


@inlined
def link_order(link: Any) -> int:
    """Return the key that sorts links by target, then source, then rule."""
    return np.int64(link.target) << 16 | np.int64(link.source) << 8 | np.int64(link.rule)  # type: ignore[return-value]


@inlined
def _number_live_neurons(links: Links, inputs: int, terminals: int, numbers: Any) -> None:
    """Number the terminals, and the hidden neurons that reach an output; the rest get -1."""
    for neuron in range(len(numbers)):
        numbers[neuron] = 0 if neuron < terminals else -1
    highest, spreading = terminals - 1, True
    while spreading:
        spreading = False
        for link in links:
            if numbers[link.source] < 0 and numbers[link.target] == 0 and link.target >= inputs:
                numbers[link.source], spreading = 0, True
                highest = max(highest, int(link.source))
    live = 0
    for neuron in range(highest + 1):
        if numbers[neuron] == 0:
            numbers[neuron] = live
            live += 1


@inlined
def _insert(links: Links, first: int, end: int) -> int:
    """Sort ``links[end]`` into ``links[first:end]``, and return the new end.

    Parallel fixed links become one. Plastic ones each learn, so they stay apart.
    """
    new = links[end]
    target, source, rule, weight = new.target, new.source, new.rule, new.weight
    order, place, beyond = link_order(new), first, end
    while place < beyond:
        middle = (place + beyond) >> 1
        is_after = link_order(links[np.uint64(middle)]) > order
        place, beyond = (place, middle) if is_after else (middle + 1, beyond)
    if rule == FIXED and place > first and link_order(links[place - 1]) == order:
        links[place - 1].weight += weight
        return end
    for later in range(end, place, -1):
        links[np.uint64(later)] = links[np.uint64(later - 1)]
    new = links[place]
    new.target, new.source, new.rule, new.weight = target, source, rule, weight
    return end + 1


@kernel
def _prune(
    links: Links,
    bounds: Any,
    inputs: int,
    terminals: int,
    numbers: Any,
    kept: Links,
    kept_bounds: Any,
) -> None:
    end = kept_bounds[0]
    for network in range(len(bounds) - 1):
        own = links[bounds[network] : bounds[network + 1]]
        _number_live_neurons(own, inputs, terminals, numbers)
        for link in own:
            if numbers[link.target] >= inputs:
                kept[end] = link
                kept[end].target, kept[end].source = numbers[link.target], numbers[link.source]
                end = _insert(kept, kept_bounds[network], end)
        kept_bounds[network + 1] = end


@kernel
def _digest(words: Any, bounds: Any, digests: Any) -> None:
    for network in range(len(digests)):
        digest = np.uint64(1)
        for word in words[bounds[network] : bounds[network + 1]]:
            digest = digested(digest, word)
        digests[network] = digest
