"""The walls, lamps and patches of some arenas, in the forms that kernels look them up in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from neurogen_ros.formats.sensors import Lidar
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.khepera.lamps import Lighting, make_lighting
from neurogen_ros.plants.khepera.lidar import Scanner, make_scanner
from neurogen_ros.plants.khepera.lidar_index import LidarIndex, index_for_lidar
from neurogen_ros.plants.khepera.patches import Flooring, make_flooring
from neurogen_ros.plants.khepera.walls import Nearby, WallIndex, index_walls, make_nearby

_BEYOND_REACH = 1.001  # so that what is out of reach reads so, whatever the rounding


@dataclass(frozen=True)
class Surroundings:
    """Each table is made when it is first wanted, and then shared by all blocks.

    Attributes:
        horizons: For each arena, the metres within which its robot feels walls but for its lidar.
        switches: The row of the state for each lamp.
    """

    arenas: Sequence[Arena]
    horizons: Sequence[float]
    lidar: Lidar | None
    lidar_reach: float
    switches: Mapping[str, int]

    def nearby(self) -> Nearby:
        """Allocate one block's slots for walls."""
        return make_nearby(self._walls)

    def scanner(self, first: int) -> Scanner | None:
        """Allocate one block's lidars, if there are any, whose readings begin at ``first``."""
        horizon = self.lidar_reach * _BEYOND_REACH
        return make_scanner(self.lidar, self._far_walls, horizon, first) if self.lidar else None

    @cached_property
    def lighting(self) -> Lighting:
        """The lamps and their shadows."""
        return make_lighting(self.arenas, self.switches)

    @cached_property
    def flooring(self) -> Flooring:
        """The patches."""
        return make_flooring(self.arenas)

    @cached_property
    def _walls(self) -> WallIndex:
        return index_walls(self.arenas, self.horizons)

    @cached_property
    def _far_walls(self) -> LidarIndex:
        return index_for_lidar(self.arenas, self.lidar_reach)
