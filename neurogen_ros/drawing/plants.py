"""Each kind of plant in motion: a robot in its world, a cart with its poles, or else gauges."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from neurogen_ros.drawing import charts, svg
from neurogen_ros.drawing.beams import Beams
from neurogen_ros.drawing.charts import RIGHT, TOP, Axis
from neurogen_ros.drawing.episode import Moment, Stage, Values
from neurogen_ros.drawing.svg import BLUE, GREY, INK, ORANGE, PALE, RED, YELLOW, Picture
from neurogen_ros.drawing.world import Map
from neurogen_ros.formats.sensors import FloorSensor, LightSensor
from neurogen_ros.network.ports import FORCE, Channel
from neurogen_ros.plants.base import Floats

_TRAIL = 500  # frames
_SMALLEST_ROBOT, _UNKNOWN_ROBOT = 4.0, 7.0  # pixels of radius
_TOUCHES = ("contact", "bumper_left", "bumper_right")
_RAIL = 190  # pixels from the top
_SHORTEST_POLE = 24  # pixels


class RobotPanel:
    """A robot with its trail and what its sensors see. The map also holds the places given."""

    def __init__(self, stage: Stage, holding: Floats) -> None:
        assert stage.plan
        robot = stage.robot
        self._beams = Beams(robot) if robot else None
        if self._beams and not len(stage.plan.walls):  # they end on walls that the map lacks
            holding = np.concatenate([holding - self._beams.reach, holding + self._beams.reach])
        self._map = Map(stage.plan, holding)
        self._radius = _UNKNOWN_ROBOT
        if robot:
            self._radius = max(_SMALLEST_ROBOT, robot.radius * self._map.scale)
        self._detectors = robot.detectors if robot else []
        self._trail: deque[str] = deque(maxlen=_TRAIL)
        self.picture = self._map.picture("robot", stage.title)

    def draw(self, moment: Moment) -> str:
        """Return the moving layer, and add this place to the trail."""
        values = moment.values
        x, y = self._map.pixel(values["x"], values["y"])
        self._trail.append(f"{x:.1f} {y:.1f} ")
        trail = svg.stroke("M" + "".join(self._trail), BLUE, 1.5, opacity=0.6)
        touching = any(values.get(name, 0) > 0 for name in _TOUCHES)
        body = svg.tag("circle", r=self._radius, fill=ORANGE if touching else BLUE)
        nose = svg.stroke(f"M0 0H{self._radius - 1:.1f}", "white", 2)
        # Within this, x is ahead and y to the left.
        place = (
            f"translate({x:.1f} {y:.1f}) scale(1 -1) rotate({math.degrees(values['heading']):.1f})"
        )
        parts = self._distances(values), body, nose, self._light_and_floor(values)
        return self._map.lamps(values) + trail + svg.tag("g", *parts, transform=place)

    def _distances(self, values: Values) -> str:
        beams, scale = self._beams(values) if self._beams else [], self._map.scale
        blind = np.reshape([ends for ends, sees in beams if not sees], (-1, 4)) * scale
        seeing = np.reshape([ends for ends, sees in beams if sees], (-1, 4)) * scale
        return (
            svg.stroke(svg.segments(blind), GREY, opacity=0.4)
            + svg.stroke(svg.segments(seeing), RED, 1.2)
            + svg.dots(seeing[:, 2:], RED, 4)
        )

    def _light_and_floor(self, values: Values) -> str:
        parts = []
        for name, sensor, bearing, _ in self._detectors:
            if not isinstance(sensor, LightSensor | FloorSensor) or name not in values:
                continue
            level = min(1, max(0, (values[name] - sensor.dark) / (sensor.bright - sensor.dark)))
            if isinstance(sensor, FloorSensor):
                place = [sensor.x * self._map.scale, sensor.y * self._map.scale]
                parts.append(svg.dots(place, f"hsl(0,0%,{level:.0%})", 0.7 * self._radius))
            elif level > 0.05:
                ray = f"M{self._radius:.1f} 0h{2 * level * self._radius:.1f}"
                parts.append(svg.stroke(ray, YELLOW, 3, transform=f"rotate({bearing:g})"))
        return "".join(parts)


class CartPanel:
    """A cart on its track, from the side. Its channels are its position, then its poles."""

    def __init__(self, stage: Stage) -> None:
        self._cart, *self._poles = (own for own in stage.channels if own.kind != FORCE)
        self._force = next((own for own in stage.channels if own.kind == FORCE), None)
        self._x = Axis(self._cart.low, self._cart.high, 40, svg.WIDTH - 40)
        left, right = self._x.first - 22, self._x.last + 22
        track = svg.stroke(f"M{left} {_RAIL - 16}v16H{right}v-16", INK, 2)
        axis = charts.bottom_axis(self._x, _RAIL + 10, "metres")
        self.picture = Picture(
            "cart", stage.title, svg.heading(stage.title) + track + axis, _RAIL + 52
        )

    def draw(self, moment: Moment) -> str:
        """Return the moving layer."""
        values = moment.values
        parts = [
            svg.tag("rect", x=-20, y=0, width=40, height=16, rx=3, fill=BLUE),
            svg.dots([-12, 17, 12, 17], INK, 9),
        ]
        for pole, colour in zip(self._poles, (ORANGE, svg.GREEN), strict=False):
            length, angle = max(_SHORTEST_POLE, pole.length * self._x.scale), values[pole.name]
            tip = length * math.sin(angle), -length * math.cos(angle)
            parts.append(svg.stroke(svg.segments([0, 0, *tip]), colour, 5))
        if self._force and (push := values.get(self._force.name, 0) / self._force.high):
            side = math.copysign(1, push)
            arrow = (
                f"M{24 * side:g} 8h{36 * push:.1f}m{-4 * side:g} -4l{4 * side:g} 4 {-4 * side:g} 4"
            )
            parts.append(svg.stroke(arrow, RED, 2))
        return svg.moved("".join(parts), float(self._x(values[self._cart.name])), _RAIL - 22)


class GaugePanel:
    """A bar for each channel, for a plant that has no drawing of its own."""

    def __init__(self, stage: Stage) -> None:
        left = 12 + max(svg.text_width(own.name) for own in stage.channels)
        self._gauges = [
            (own.name, Axis(own.low, own.high, left, RIGHT - 50), TOP + 12 + 24 * row)
            for row, own in enumerate(stage.channels)
        ]
        parts = [
            svg.text(left - 8, y, name, "end") + svg.stroke(f"M{x.first} {y}H{x.last}", PALE, 8)
            for name, x, y in self._gauges
        ]
        body = svg.heading(stage.title) + "".join(parts)
        self.picture = Picture("plant", stage.title, body, TOP + 24 * len(parts))

    def draw(self, moment: Moment) -> str:
        """Return the moving layer."""
        return "".join(
            svg.stroke(f"M{x.first} {y}H{np.clip(x(value), x.first, x.last):.1f}", BLUE, 8)
            + svg.text(x.last + 10, y, f"{value:.3g}")
            for name, x, y in self._gauges
            if (value := moment.values.get(name)) is not None
        )


def is_cart(channels: Sequence[Channel]) -> bool:
    """Return whether some channels have poles among them."""
    return any(channel.length for channel in channels)
