"""Networks that were made elsewhere: from a list of links, and into batches."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.formats.documents import Document
from neurogen_ros.network.batch import Batch, Frame
from neurogen_ros.network.network import Network
from neurogen_ros.network.ports import Ports
from neurogen_ros.network.wiring import BIAS, CLOCKS


def validated_network(network: Network | Mapping[str, Any]) -> Network:
    """Return a network, which may be given as a champion's file has it.

    Raises:
        NeurogenError: if it is malformed, or past a limit.
    """
    if isinstance(network, Mapping):
        network = Document(dict(network), "network").validate(Network)
    if not isinstance(network, Network):
        raise NeurogenError(f"a network is a Network or a dict, not {type(network).__name__}")
    try:
        return network.within_limits()
    except ValueError as error:
        raise NeurogenError(f"network: {error}") from None


def network_from_links(
    links: Iterable[Sequence[Any]], hidden: Iterable[Any], usual: Frame, ports: Ports, **more: Any
) -> Network:
    """Return a network with the usual inputs, and with any others that its links name.

    Its outputs are of the kind that they name, signed or paired, or else the usual ones.
    """
    rows = [tuple(link) if isinstance(link, Iterable) else () for link in links]
    if any(len(row) not in (3, 4) for row in rows):
        raise NeurogenError("a link is (from, to, weight), and may end with its rule")
    named = {name for row in rows for name in row[:2]}
    others = [n for n in (*ports.inputs, *CLOCKS, BIAS) if n in named and n not in usual.inputs]
    kinds = [kind for kind in (ports.signed, sum(ports.paired, ())) if named.intersection(kind)]
    roles = {
        "input": (*usual.inputs, *others),
        "output": sum(kinds, ()) or usual.outputs,
        "hidden": tuple(hidden),
    }
    neurons = [(name, role) for role, names in roles.items() for name in names]
    numbers = {name: number for number, (name, _) in enumerate(neurons)}
    if len(numbers) < len(neurons):
        raise NeurogenError("hidden: each neuron needs a name of its own")
    for name in named - numbers.keys():
        guess = nearest(str(name), map(str, [*numbers, *ports.signed]))
        raise NeurogenError(f"no neuron {name!r}; list it in hidden, or did you mean {guess}?")
    fields = "from", "to", "weight", "rule"
    return validated_network(
        {
            "activation": usual.activation,
            "sweeps": usual.sweeps,
            "learning": usual.learning,
            **more,
            "neurons": [{"name": str(name), "role": role} for name, role in neurons],
            "links": [
                dict(zip(fields, (numbers[source], numbers[target], *rest), strict=False))
                for source, target, *rest in rows
            ],
        }
    )


def batches_of(networks: Sequence[Network]) -> list[tuple[list[int], Batch]]:
    """Return a batch for each frame that some networks have, with their places in the list."""
    batches = list(map(Batch.of, networks))
    places: dict[Frame, list[int]] = {}
    for place, batch in enumerate(batches):
        places.setdefault(batch.frame, []).append(place)
    return [(own, Batch.joined([batches[place] for place in own])) for own in places.values()]
