"""What is drawn of an episode, whether it was simulated, recorded or is going on now."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import shapely

from neurogen_ros.formats.profile import Profile
from neurogen_ros.network.network import Network
from neurogen_ros.network.ports import Channel
from neurogen_ros.plants.arena import Arena
from neurogen_ros.plants.base import Floats
from neurogen_ros.tasks.base import Cells

type Values = Mapping[str, float]
type Series = Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """A world, in metres. A bag of odometry alone has an empty one.

    Attributes:
        walls: [wall, (x0, y0, x1, y1)], those round the solids among them.
        solids: The outline of each, as [point, (x, y)].
        patches: Outlines on the floor, each with its shade from black to white.
        lamps: [lamp, (x, y)].
    """

    walls: Floats = field(default_factory=lambda: np.empty((0, 4)))
    solids: Sequence[Floats] = ()
    patches: Sequence[tuple[Floats, float]] = ()
    lamps: Floats = field(default_factory=lambda: np.empty((0, 2)))

    @classmethod
    def of(cls, arena: Arena) -> Self:
        """Return that of an arena."""
        return cls(
            np.concatenate([np.hstack([line[:-1], line[1:]]) for line in arena.outlines]),
            [shapely.get_coordinates(solid) for solid in arena.solids],
            [(shapely.get_coordinates(shape), shade) for shape, shade in arena.patches],
            np.reshape([lamp.centre for lamp in arena.world.lamps], (-1, 2)),
        )


class Stage(NamedTuple):
    """What stays the same throughout an episode.

    Attributes:
        plan: None unless the plant is a robot.
        robot: None if it is not known, as in someone else's bag.
        channels: What is shown of a plant that is no robot.
        network: The part that is run.
    """

    title: str
    plan: FloorPlan | None = None
    robot: Profile | None = None
    channels: Sequence[Channel] = ()
    network: Network | None = None


class Moment(NamedTuple):
    """One instant.

    Attributes:
        values: By the names of a trajectory. What was not heard is missing.
        activations: By neuron.
    """

    seconds: float
    values: Values
    activations: Values = {}

    def towards(self, later: "Moment", share: float) -> "Moment":
        """Return the instant that is a share of the way to a later one."""
        values = dict(later.values)
        for name in values.keys() & self.values.keys():
            change = values[name] - self.values[name]
            if name == "heading":
                change = math.remainder(change, math.tau)
            values[name] -= (1 - share) * change
        return later._replace(values=values)


class Episode(NamedTuple):
    """A whole episode, or its beginning.

    Attributes:
        seconds: From its start, for each step.
        series: By the names of a trajectory. What was not heard is NaN.
        activations: By neuron.
    """

    stage: Stage
    seconds: Floats
    series: Series
    activations: Series = {}
    cells: Cells | None = None

    @property
    def path(self) -> Floats:
        """A robot's [step, (x, y)]."""
        return np.column_stack([self.series["x"], self.series["y"]])

    def moment(self, step: int) -> Moment:
        """Return one of its steps."""

        def known(series: Series) -> Values:
            values = ((name, float(own[step])) for name, own in series.items())
            return {name: value for name, value in values if math.isfinite(value)}

        return Moment(float(self.seconds[step]), known(self.series), known(self.activations))
