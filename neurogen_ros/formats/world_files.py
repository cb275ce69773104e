"""Read a world from either kind of file."""

from pathlib import Path

from neurogen_ros.formats.documents import read_yaml
from neurogen_ros.formats.world import Placing, World


def read_world(path: Path, placing: Placing | None = None) -> World:
    """Read a world file, or the YAML of a ROS map. A ``placing`` replaces the file's own."""
    document = read_yaml(path)
    if placing:
        document.data.update(dict(placing))
        document.places.update(dict.fromkeys(Placing.model_fields, document.source))
    if "image" in document.data or "resolution" in document.data:
        from neurogen_ros.formats.ros_map import world_of_map  # SciPy is slow to import

        return world_of_map(document, path)
    document.data.setdefault("name", path.stem)
    return document.validate(World)
