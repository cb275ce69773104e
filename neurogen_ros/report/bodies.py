"""One chromosome on several bodies: what grows on each, and how that drives."""

import contextlib
from typing import NamedTuple

from neurogen_ros.drawing.episode import Episode
from neurogen_ros.drawing.growth import grown_picture
from neurogen_ros.drawing.svg import Picture
from neurogen_ros.drawing.world import path_picture
from neurogen_ros.encodings.neurogenesis.grown import Grown
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import Profile, read_profile
from neurogen_ros.formats.shipped import find
from neurogen_ros.network.paths import working_size
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.replays import simulated
from neurogen_ros.settings.parts import encoding_of

OTHER_BODIES = "epuck", "ring16", "ring48"
STEPS = 1500  # drawn, at most


class Body(NamedTuple):
    """A champion on one robot, and its first held-out trial."""

    champion: Champion
    trial: Episode

    def pictures(self) -> list[Picture]:
        """Draw its cells and links from above, and its path."""
        settings, encoding = self.champion.settings, encoding_of(self.champion.settings)
        assert isinstance(encoding, Grown)
        assert self.champion.genome
        robot, (links, _) = settings.robots[0], working_size(self.champion.network)
        name = f"body_{robot.model}"
        title = f"{robot.model}: {len(robot.names)} sensors, {links} links"
        grown = grown_picture(name, title, encoding, encoding.parse(self.champion.genome))
        return [grown, path_picture(f"{name}_path", self.trial)]


def regrown_bodies(champion: Champion) -> list[Body]:
    """Return a grown champion on its own robot, then on each other that could do its task."""
    robots = champion.settings.robots
    if not robots:
        return []
    champions = [champion]
    for name in OTHER_BODIES:
        other = read_profile(find("robot", name))
        if other.model != robots[0].model and _kinds(other) == _kinds(robots[0]):
            with contextlib.suppress(NeurogenError):  # it may be too slow
                settings = champion.settings.model_copy(update={"robot": other})
                champions.append(champion.regrown(settings))
    bodies = []
    for own in champions if len(champions) > 1 else ():
        with contextlib.suppress(NeurogenError):  # or too wide
            bodies.append(Body(own, *simulated(own.settings, own.network, {"held_out": 1}, STEPS)))
    return bodies


def _kinds(robot: Profile) -> set[str]:
    return {sensor.kind for sensor in robot.sensors}
