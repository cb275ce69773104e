"""What is drawn is where the numbers say."""

import math

import numpy as np
import pytest
import shapely
from drawing_helpers import charted, elements, in_units, numbers
from helpers import QUIET, box, path_of, profile_of
from hypothesis import given
from hypothesis import strategies as st

import neurogen_ros
from neurogen_ros.drawing import svg
from neurogen_ros.drawing.beams import Beams
from neurogen_ros.drawing.charts import Curve, line_chart
from neurogen_ros.drawing.episode import Episode, FloorPlan, Moment, Stage
from neurogen_ros.drawing.film import camera_for
from neurogen_ros.drawing.world import path_picture
from neurogen_ros.runs.replays import Replayer, simulated


@given(
    st.lists(st.integers(-100, 100), min_size=2, max_size=30),
    st.sampled_from([1e-4, 1, 1e4]),
    st.sampled_from([0, 1e4]),
)
def test_a_curve_can_be_read_back_from_its_axes(levels, unit, offset):
    x, y = np.arange(len(levels)) * 30.0, (np.array(levels) + offset) * unit
    [points] = charted(line_chart("a", "A", "x", [Curve(x, y, "curve", svg.BLUE)]))
    assert np.allclose(
        points, np.column_stack([x, y]), 0, [1, 0.002 * (np.ptp(y) or y[0] + 2) + unit]
    )


@pytest.mark.parametrize("corner", [(0, 0), (500_000, 5_000_000)])
def test_a_straight_path_with_no_walls_can_be_read_back(corner):
    path = np.column_stack([np.arange(5.0), np.zeros(5)]) + corner
    series = {"x": path[:, 0], "y": path[:, 1]}
    picture = path_picture("a", Episode(Stage("line", FloorPlan()), np.arange(5.0), series))
    assert picture.height > 150
    assert np.allclose(charted(picture, "0.9")[0], path, 0, 0.01)


def test_a_replay_shows_the_trajectory_and_the_controllers_neurons():
    champion = neurogen_ros.load("maze", trials=1, steps=60)
    [trajectory], controller = champion.trajectories(), champion.controller()
    [scene] = Replayer(champion.settings).film(champion.network).scenes
    assert (len(scene.frames), scene.frames[-1].caption) == (61, "6.0 s, at 2.5 times real time")
    for step, ([robot, neurons], _) in enumerate(scene.frames):
        x, y, _, _, degrees = numbers([*elements(robot, "g")][-1].get("transform"))
        assert in_units(scene.pictures[0], np.array([[x, y]]))[0] == pytest.approx(
            path_of(trajectory)[step], abs=1e-3
        )
        assert math.radians(degrees) == pytest.approx(trajectory["heading"][step], abs=1e-2)
        controller.step([trajectory[name][step] for name in controller.ports.observations])
        levels = [level for level in controller.activations.values() if level]
        areas = [(float(disc.get("r")) / 8.2) ** 2 for disc in elements(neurons, "circle")]
        assert areas == pytest.approx(np.abs(levels), abs=0.02)


@pytest.mark.parametrize(("name", "tolerance"), [("maze", 0.006), ("roam", 0.25)])
def test_a_beam_that_sees_ends_on_a_wall(name, tolerance):
    size = 0.1 if name == "maze" else 1.5
    world = box(size, size, (0.45 * size, 0.5 * size, 20))
    champion = neurogen_ros.load(name, world=world, starts="fixed", khepera=QUIET, steps=1)
    [episode] = simulated(champion.settings, champion.network, {"held_out": 1})
    values, walls = episode.moment(0).values, shapely.LineString(world["walls"][0])
    tips = [complex(*ends[2:]) for ends, sees in Beams(episode.stage.robot)(values) if sees]
    assert len(tips) >= 4
    for tip in np.array(tips) * np.exp(1j * values["heading"]) + complex(values["x"], values["y"]):
        assert walls.distance(shapely.Point(tip.real, tip.imag)) < tolerance


def test_a_beam_that_sees_nothing_has_its_sensors_reach():
    robot = profile_of("khepera1")
    [(ends, sees)] = Beams(robot)({"ir2": 0})
    assert not sees
    assert math.hypot(*ends[2:]) == pytest.approx(robot.radius + robot.sensors[2].reach)


def test_only_the_lamp_that_shone_is_drawn_lit():
    champion = neurogen_ros.load("t_maze")
    for episode in simulated(champion.settings, champion.network, {"held_out": 4}):
        paths = elements(path_picture("a", episode).body, "path")
        fills = [own.get("fill") for own in paths if own.get("fill") in ("white", svg.YELLOW)]
        went_east = episode.series["x"][-1] > 0
        assert fills == (["white", svg.YELLOW] if went_east else [svg.YELLOW, "white"])


def test_a_pole_leans_the_way_that_it_falls():
    champion = neurogen_ros.load("cartpole")
    [episode] = simulated(champion.settings, champion.network, {"held_out": 1}, 1)
    [layer], _ = camera_for(episode).frame(Moment(0, {"x": 0, "theta": math.pi / 6}))
    [pole] = (own for own in elements(layer, "path") if own.get("stroke") == svg.ORANGE)
    metre = 360 / 4.8  # pixels
    assert numbers(pole.get("d"))[2:] == pytest.approx([metre / 2, -metre * 3**0.5 / 2], abs=0.1)


def test_between_two_moments_the_robot_turns_the_short_way():
    before, after = Moment(0, {"x": 0, "heading": 3.0}), Moment(1, {"x": 1, "heading": -3.0})
    halfway = before.towards(after, 0.5).values
    assert (halfway["x"], math.cos(halfway["heading"])) == pytest.approx((0.5, -1))


def test_the_largest_map_makes_a_small_picture():
    starts = np.random.default_rng(1).uniform(0, 100, (200_000, 2))
    stage = Stage("clutter", FloorPlan(np.hstack([starts, starts + 0.05])))
    episode = Episode(stage, np.zeros(1), {"x": np.zeros(1), "y": np.zeros(1)})
    assert len(path_picture("a", episode).svg()) < 400_000
