"""How a network's named inputs and outputs meet a plant's observations and commands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Rows, fma, rint, rows, splat
from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.network.batch import Frame

BIAS = "bias"
CLOCKS = {"clock0": 0.002, "clock1": 0.004}  # rise a step, from Walker and Miglino

_BIAS_CHANNEL, _CLOCK_CHANNEL = -1, -2
_INPUT = np.dtype([("channel", "i8"), ("period", "i8"), ("scale", "f8")])


@dataclass(frozen=True)
class Ports:
    """What a plant offers to networks.

    Attributes:
        plant: Its name, for messages.
        observations: The full scale of each observed value, in the plant's order.
        signed: For each command, the output whose whole range spans -limit to limit.
        paired: For each command, two outputs whose difference is its share of the limit.
        limit: The largest command.
        whole: Whether commands are rounded to whole numbers.
    """

    plant: str
    observations: Mapping[str, float]
    signed: tuple[str, ...]
    paired: tuple[tuple[str, str], ...]
    limit: float
    whole: bool


class Wiring(NamedTuple):
    """Ports and a frame, resolved to numbers."""

    inputs: NDArray[Any]  # of _INPUT
    gains: NDArray[np.float32]  # [command, output]
    offsets: NDArray[np.float32]  # [command]
    limit: float
    whole: bool


def wire(frame: Frame, ports: Ports) -> Wiring:
    """Connect by name.

    Raises:
        NeurogenError: if the network has an input or output that the plant lacks.
    """
    sources = {
        name: (channel, 0, 1 / scale)
        for channel, (name, scale) in enumerate(ports.observations.items())
    }
    sources |= {name: (_CLOCK_CHANNEL, round(1 / rise) + 1, rise) for name, rise in CLOCKS.items()}
    sources[BIAS] = (_BIAS_CHANNEL, 0, 1.0)

    unsigned = frame.activation in ("clip_unit", "logistic")
    spread, shift = (2, -1) if unsigned else (1, 0)
    effects = {name: (command, spread, shift) for command, name in enumerate(ports.signed)}
    for command, (forward, backward) in enumerate(ports.paired):
        effects |= {forward: (command, 1, 0), backward: (command, -1, 0)}

    for role, names, known in ("input", frame.inputs, sources), ("output", frame.outputs, effects):
        for name in names:
            if name not in known:
                raise NeurogenError(
                    f"the network does not fit the {ports.plant}, which has no {role} {name!r}; "
                    f"the nearest is {nearest(name, known)}"
                )
    if not frame.outputs:
        raise NeurogenError(f"the network does not fit the {ports.plant}: it has no output")

    gains = np.zeros((len(ports.signed), len(frame.outputs)), np.float32)
    offsets = np.zeros(len(ports.signed), np.float32)
    for output, name in enumerate(frame.outputs):
        command, gain, offset = effects[name]
        gains[command, output] = gain * ports.limit
        offsets[command] += offset * ports.limit
    inputs = np.array([sources[name] for name in frame.inputs], _INPUT)
    return Wiring(inputs, gains, offsets, float(ports.limit), ports.whole)


@inlined
def write_inputs(wiring: Wiring, observation: Rows, step: int, activations: Rows) -> None:
    """Set the input neurons."""
    for neuron, source in enumerate(wiring.inputs):
        if source.channel >= 0:
            value = rows(observation)[source.channel]
        elif source.channel == _CLOCK_CHANNEL:
            value = splat(step % source.period)
        else:
            value = splat(1.0)
        rows(activations)[neuron] = value * source.scale


@inlined
def read_outputs(wiring: Wiring, activations: Rows, command: Rows) -> None:
    """Turn the output neurons into the plant's command."""
    first = len(wiring.inputs)
    for index in range(len(wiring.offsets)):
        total = splat(wiring.offsets[index])
        for output in range(wiring.gains.shape[1]):
            total = fma(rows(activations)[first + output], wiring.gains[index, output], total)
        total = clip(total, -wiring.limit, wiring.limit)
        rows(command)[index] = rint(total) if wiring.whole else total
