"""From genomes to networks. A new encoding is one module, and its name here and in the schema."""

from collections.abc import Callable

from neurogen_ros.encodings.base import Encoding
from neurogen_ros.encodings.layered import Layered
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.network.wiring import Ports
from neurogen_ros.settings.schema import Experiment

ENCODINGS: dict[str, Callable[[Experiment, tuple[str, ...], Ports], Encoding]] = {
    "grown": Grown,
    "layered": Layered,
}


def make_encoding(experiment: Experiment, inputs: tuple[str, ...], ports: Ports) -> Encoding:
    """Return the encoding that an experiment names, for networks with these inputs."""
    return ENCODINGS[experiment.encoding](experiment, inputs, ports)
