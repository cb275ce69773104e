"""One network, stepped from Python: the controller node's and the API's view of the kernels."""

from collections.abc import Sequence

import numpy as np

from neurogen_ros.compiled.cache import kernel
from neurogen_ros.compiled.lanes import WIDTH, Rows, allocate
from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Batch, working_part
from neurogen_ros.network.network import Network
from neurogen_ros.network.ports import Ports
from neurogen_ros.network.scaling import scale_table
from neurogen_ros.network.step import NetworkBlock, load, make_network_block, think


class Controller:
    """A network that turns a plant's observations into its commands.

    Of several robots, it reads the sensors of the one at the place ``robot`` in their list.
    """

    def __init__(self, network: Network, ports: Ports, robot: int = 0) -> None:
        self.ports = ports
        working = working_part(network)
        self._network, self._names = Batch.of(working), _distinct_names(working)
        self._block = make_network_block(self._network.frame, ports, len(self._network.links))
        self._observation = allocate(len(ports.observations))
        table = scale_table(ports, robot)
        self._scales = allocate(*table.shape)
        self._scales[:] = table[..., None]
        self._command = allocate(len(ports.signed))
        self._steps = 0
        self.reset()

    def reset(self) -> None:
        """Begin an episode: neurons and clocks return to 0, and plastic links forget."""
        load(self._block, self._network.links, self._network.bounds, np.zeros(WIDTH, np.int64))
        self._steps = 0

    def step(self, observation: Sequence[float]) -> list[float]:
        """Answer an observation, whose values are in the order of ``ports.observations``.

        Raises:
            NeurogenError: if a value is missing or not finite.
        """
        if len(observation) != len(self._observation) or not np.isfinite(observation).all():
            raise NeurogenError(f"an observation is finite {', '.join(self.ports.observations)}")
        self._observation[:, 0] = observation
        _think(self._block, self._observation, self._scales, self._steps, self._command)
        self._steps += 1
        command: list[float] = self._command[:, 0].tolist()
        return command

    @property
    def activations(self) -> dict[str, float]:
        """The inputs, the outputs and the hidden neurons that can reach an output, by name."""
        return dict(zip(self._names, self._block.activations[:, 0].tolist(), strict=False))


def _distinct_names(network: Network) -> list[str]:
    """Return the neurons' names. A file may give a hidden one another's, so it gains a prime."""
    names: list[str] = []
    for neuron in network.neurons:
        name = neuron.name
        while name in names:
            name += "'"
        names.append(name)
    return names


@kernel
def _think(block: NetworkBlock, observation: Rows, scales: Rows, step: int, command: Rows) -> None:
    think(block, observation, scales, step, command)
