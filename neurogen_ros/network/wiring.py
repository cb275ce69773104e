"""How a network's named inputs and outputs meet a plant's observations and commands."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurogen_ros.compiled.arithmetic import clip
from neurogen_ros.compiled.cache import inlined
from neurogen_ros.compiled.lanes import Rows, fma, rint, rows, splat
from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.network.batch import Frame
from neurogen_ros.network.ports import RANGE, WHEEL, Ports
from neurogen_ros.network.scaling import scaled

BIAS = "bias"
CLOCKS = {"clock0": 0.002, "clock1": 0.004}  # rise a step, from Walker and Miglino

_SCALED, _SCALED_RANGE, _RAW, _CLOCK, _CONSTANT = range(5)  # the sources of an input
_INPUT = np.dtype([("source", "u4"), ("channel", "u4"), ("period", "i8"), ("factor", "f8")])
_MOTOR = np.dtype([("offset", "f4"), ("low", "f4"), ("high", "f4"), ("whole", "u4")])


class Wiring(NamedTuple):
    """Ports and a frame, resolved to numbers."""

    inputs: NDArray[Any]  # of _INPUT
    gains: NDArray[np.float32]  # [command, output]
    motors: NDArray[Any]  # of _MOTOR


def wire(frame: Frame, ports: Ports) -> Wiring:
    """Connect by name.

    Raises:
        NeurogenError: if the network has an input or output that the plant lacks.
    """
    sources = {}
    for channel, sensor in enumerate(ports.sensors):
        sources[sensor.name] = _RAW, channel, 0, 1 / sensor.high
        if sensor.scaled:
            sources[sensor.scaled] = (
                _SCALED_RANGE if sensor.kind == RANGE else _SCALED,
                channel,
                0,
                1,
            )
    sources |= {name: (_CLOCK, 0, round(1 / rise) + 1, rise) for name, rise in CLOCKS.items()}
    sources[BIAS] = _CONSTANT, 0, 0, 1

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

    gains = np.zeros((len(ports.motors), len(frame.outputs)), np.float32)
    motors = np.array([(0, m.low, m.high, m.kind == WHEEL) for m in ports.motors], _MOTOR)
    for output, name in enumerate(frame.outputs):
        command, gain, offset = effects[name]
        gains[command, output] = gain * ports.motors[command].high
        motors["offset"][command] += offset * ports.motors[command].high
    return Wiring(np.array([sources[name] for name in frame.inputs], _INPUT), gains, motors)


@inlined
def write_inputs(
    wiring: Wiring, observation: Rows, scales: Rows, step: int, activations: Rows
) -> None:
    """Set the input neurons."""
    for neuron, own in enumerate(wiring.inputs):
        if own.source <= _SCALED_RANGE:
            value = scaled(observation, scales, own.channel, own.source == _SCALED_RANGE)
        elif own.source == _RAW:
            value = rows(observation)[own.channel] * own.factor
        elif own.source == _CLOCK:
            value = splat(step % own.period) * own.factor
        else:
            value = splat(1.0)
        rows(activations)[neuron] = value


@inlined
def read_outputs(wiring: Wiring, activations: Rows, command: Rows) -> None:
    """Turn the output neurons into the plant's command."""
    first = len(wiring.inputs)
    for index, motor in enumerate(wiring.motors):
        total = splat(motor.offset)
        for output in range(wiring.gains.shape[1]):
            total = fma(rows(activations)[first + output], wiring.gains[index, output], total)
        total = clip(total, motor.low, motor.high)
        rows(command)[index] = rint(total) if motor.whole else total
