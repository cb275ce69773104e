"""Ranges, lidars, lights and floors, against Shapely and against figures worked out by hand."""

import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import QUIET, box, problem_for, profile_of, readings_at, simulator_for, steady_driver
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from neurogen_ros.errors import NeurogenError
from neurogen_ros.tasks.trials import Trials

pytestmark = pytest.mark.kernels

BODY = {"model": "test", "diameter": 0.2, "wheel_separation": 0.16}
LIDAR = {"kind": "lidar", "sectors": 24, "reach": 3.5, "x": -0.032}
LIGHTS = [{"kind": "light", "bearing": bearing} for bearing in (0, 60, 180)]
FLOOR = {"kind": "floor", "x": 0.05, "y": 0.02}


def robot(*sensors):
    return BODY | {"sensors": list(sensors)}


@pytest.mark.slow
@pytest.mark.parametrize("sensor", [{"kind": "range", "reach": 1}, {"kind": "lidar", "reach": 1}])
def test_the_largest_robot_fits_the_record_that_all_share(sensor):
    sensors = [sensor] * 64 if sensor["kind"] == "range" else [sensor | {"sectors": 64}]
    largest, usual = (simulator_for("walker", robot=own) for own in (robot(*sensors), "khepera1"))
    assert (
        largest.starts(Trials("training", 0, 1, 1)).dtype
        == usual.starts(Trials("training", 0, 1, 1)).dtype
    )


def nearest_in_wedge(obstacles, apex, bearing, width, reach):
    angles = bearing + np.radians(np.linspace(-width / 2, width / 2, 5))
    rim = apex + 2 * reach * np.column_stack([np.cos(angles), np.sin(angles)])
    seen = obstacles.intersection(
        shapely.Polygon([apex, *rim]) if width else shapely.LineString([apex, rim[0]])
    )
    return reach if seen.is_empty else min(reach, seen.distance(shapely.Point(apex)))


def scene(world, body, seed, count=8):
    """Return the obstacles, some free poses, and what the robot reads there."""
    arena = simulator_for("walker", world=world, robot=body).task.plant.arenas[0]
    rng = np.random.default_rng(seed)
    poses = np.column_stack([arena.draw_points(count, rng), rng.uniform(-3.14, 3.14, count)])
    return shapely.MultiLineString(arena.outlines), poses, readings_at(poses, world, robot=body)


def check_lidar(world, lidar, seed, count=8):
    obstacles, poses, readings = scene(world, robot(lidar), seed, count)
    field, sectors = lidar.get("field", 360), lidar["sectors"]
    middles = lidar.get("bearing", 0) - field / 2 + (np.arange(sectors) + 0.5) * field / sectors
    for (x, y, heading), found in zip(poses, readings, strict=True):
        apex = np.array([x, y]) + lidar["x"] * np.array([math.cos(heading), math.sin(heading)])
        # A corner on a sector's very edge may fall to either side.
        most, least = (
            [
                nearest_in_wedge(obstacles, apex, heading + math.radians(middle), width, 3.5)
                for middle in middles
            ]
            for width in field / sectors + np.array([-0.005, 0.005])
        )
        assert (np.subtract(least, 1e-3) <= found).all()
        assert (found <= np.add(most, 1e-3)).all()


POINT = st.tuples(st.floats(0.1, 5.9), st.floats(0.1, 3.9))


@settings(max_examples=25)
@given(
    st.lists(st.lists(POINT, min_size=2, max_size=3), max_size=4),
    st.lists(st.tuples(POINT, st.floats(0.002, 0.3)), max_size=4),
    st.sampled_from([(24, 360, 0), (3, 360, 0), (7, 200, 30), (64, 270, -90), (32, 360, 180)]),
    st.integers(0, 1000),
)
def test_each_sector_reads_the_nearest_thing_in_it(walls, discs, layout, seed):
    world = box(6, 4, walls=walls, discs=[{"centre": c, "radius": r} for c, r in discs])
    check_lidar(
        world, LIDAR | dict(zip(("sectors", "field", "bearing"), layout, strict=True)), seed
    )


def test_so_it_does_among_the_stairs_and_specks_of_a_map():
    rows, columns = np.mgrid[:120, :120]
    free = np.hypot(rows - 60, columns - 60) < 55 + 3 * np.sin(rows / 5)
    free &= np.random.default_rng(1).random(free.shape) > 0.003
    Image.fromarray(np.where(free, 254, 0).astype(np.uint8)).save("map.pgm")
    thresholds = "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196"
    Path("map.yaml").write_text(
        f"image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n{thresholds}"
    )
    check_lidar("map.yaml", LIDAR, 1, count=60)


def test_a_table_leg_at_the_end_of_its_reach_is_seen_from_every_heading():
    world = box(20, 20, discs=[{"centre": [13.45, 10], "radius": 0.005}])
    poses = [(10, 10, heading) for heading in np.radians(np.arange(0, 360, 0.25))]
    readings = readings_at(poses, world, robot=robot(LIDAR | {"x": 0}))
    assert readings.min(axis=1) == pytest.approx(3.445, abs=0.001)
    assert ((readings < 3.5).sum(axis=1) <= 2).all()


@pytest.mark.parametrize("beam", [0, 30, 90])
def test_a_range_sensor_reads_the_gap_on_its_ray_or_in_its_wedge(beam):
    sensor = {"kind": "range", "bearing": 40, "beam": beam, "reach": 1.0}
    obstacles, poses, readings = scene("workshop", robot(sensor), beam, count=60)
    expected = [
        nearest_in_wedge(obstacles, pose[:2], pose[2] + math.radians(40), beam, 1.1) - 0.1
        for pose in poses
    ]
    assert readings[:, 0] == pytest.approx(expected, abs=1e-4)


def test_light_falls_with_distance_and_angle_and_walls_shade_it():
    lamp = {"centre": [3, 1], "radius": 0.5, "brightness": 0.8}
    world = box(4, 4, walls=[[[2, 2], [4, 2]]], lamps=[lamp])
    poses = (2.5, 1, 0), (2, 1, -math.pi / 3), (3, 3, -math.pi / 2)
    expected = np.array([[0.4, 0.2, 0], [0.08, 0.16, 0], [0, 0, 0]])
    assert readings_at(poses, world, robot=robot(*LIGHTS)) == pytest.approx(expected, abs=1e-5)


def test_a_lamp_is_seen_just_where_no_wall_lies_between():
    discs = [{"centre": [1.5, 1.5], "radius": 0.2}]
    world = box(4, 3, walls=[[[2, 0.5], [3, 1], [2.5, 2]]], discs=discs, lamps=[{"centre": [2, 1]}])
    ring = [{"kind": "light", "bearing": bearing} for bearing in (0, 120, -120)]
    obstacles, poses, readings = scene(world, robot(*ring), 1, count=300)
    in_sight = [not obstacles.intersects(shapely.LineString([(2, 1), p[:2]])) for p in poses]
    assert 0.3 < np.mean(in_sight) < 0.8
    assert readings.any(axis=1).tolist() == in_sight


def test_a_floor_sensor_reads_the_topmost_patch_in_its_own_units():
    triangle = [[0.3, 0.3], [1.8, 0.5], [0.9, 1.7]]
    patches = [{"points": triangle}, {"centre": [1.2, 1.2], "radius": 0.4, "shade": 0.5}]
    body = robot(FLOOR | {"dark": 900, "bright": 100})
    _, poses, readings = scene(box(2, 2, patches=patches), body, 1, count=200)
    places = poses[:, 0] + 1j * poses[:, 1] + (0.05 + 0.02j) * np.exp(1j * poses[:, 2])
    expected = np.where(
        shapely.contains_xy(shapely.Polygon(triangle), places.real, places.imag), 900, 100
    )
    expected[np.abs(places - (1.2 + 1.2j)) < 0.4] = 500
    assert set(expected) == {100, 500, 900}
    assert readings[:, 0] == pytest.approx(expected, abs=0.01)


def test_a_task_file_switches_a_lamp_and_reads_every_kind():
    Path("blink.py").write_text(
        "MEMORY = ('beacon', 'seen', 'shade')\nLAMPS = ('beacon',)\n"
        "def reward(robot, memory):\n"
        "    memory.seen += robot.light[0] > 0\n"
        "    memory.shade = robot.floor[0]\n"
        "    memory.beacon = robot.step >= 6\n"
        "    return len(robot.near)\n"
    )
    lamps, patches = (
        [{"centre": [3, 1], "name": "beacon"}],
        [{"centre": [1, 1], "radius": 0.5, "shade": 0.25}],
    )
    world = box(4, 2, (1, 1, 0), lamps=lamps, patches=patches)
    keys = {"world": world, "robot": robot(FLOOR, LIDAR, *LIGHTS), "starts": "fixed"}
    outcomes = simulator_for("walker", task="blink.py", **keys)(
        steady_driver(0, 0), Trials("training", 0, 1, 10)
    )
    assert [outcomes[name].item() for name in ("seen", "shade", "reward")] == [4, 0.25, 240]


def test_a_turtlebot_gathers_speed_at_its_acceleration():
    keys = {"world": box(9, 9, (1, 1, 0)), "starts": "fixed", "robot": "turtlebot3"}
    simulator = simulator_for("walker", khepera=QUIET, **keys)
    _, [[trajectory]] = simulator.record(steady_driver(1, 1), Trials("training", 0, 1, 10))
    assert trajectory["x"][1] == pytest.approx(1 + 0.2**2 / 2, abs=1e-6)
    assert trajectory["x"][10] == pytest.approx(1 + 0.22 * 2 - 0.22**2 / 2, abs=1e-5)


def test_the_epucks_profile_follows_its_drivers_table():
    table = {0: 4095, 5: 2133, 10: 1466, 15: 601, 20: 384, 30: 235, 40: 158, 50: 120}
    sensor = profile_of("epuck").sensors[0]
    errors = [
        math.log(min(sensor.level_at(mm / 1000), 4095) / counts) for mm, counts in table.items()
    ]
    assert np.sqrt(np.mean(np.square(errors))) < 0.13


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ({"robot": robot(*[{"kind": "range", "reach": 1}] * 100_000)}, 64),
        ({"robot": robot(LIDAR | {"sectors": 62}, *LIGHTS)}, 64),
        ({"robot": robot(LIDAR | {"sectors": 360})}, 64),
        ({"world": box(1, 1, lamps=[{"centre": [0.5, 0.5]}] * 33)}, 32),
    ],
)
def test_too_many_sensors_or_lamps_are_refused_with_the_limit(keys, limit):
    with pytest.raises(NeurogenError, match=rf"(sensors|lamps).* {limit}\b"):
        simulator_for("walker", **keys)


def test_a_layer_with_too_many_links_for_its_sensors_is_refused():
    keys = {"robot": robot(LIDAR | {"sectors": 64}), "layered": {"hidden": 64, "recurrent": True}}
    with pytest.raises(NeurogenError, match="8,322 links are past the limit of 8,192"):
        problem_for("walker", **keys)
