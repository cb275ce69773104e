"""From genomes to networks. A new encoding is one module, and one line here."""

from neurogen_ros.encodings import layered
from neurogen_ros.encodings.base import Encoding
from neurogen_ros.encodings.neurogenesis import grown

ENCODINGS: dict[str, type[Encoding]] = {
    "grown": grown.Grown,
    "layered": layered.Layered,
}
