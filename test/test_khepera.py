import math

import numpy as np
import pytest
import shapely
from helpers import (
    QUIET,
    box,
    network_of,
    path_of,
    problem_for,
    pruned,
    readings_at,
    simulator_for,
    steady_driver,
)
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.plants.kinematics import Odometry, Pose, twist_of, wheels_of
from neurogen_ros.tasks.trials import Trials

pytestmark = pytest.mark.kernels

RADIUS = 0.0275
PROFILE = read_profile(shipped("robot")["khepera1"])
INFRARED = PROFILE.names


def drive(network, world, steps, trials=1, starts="fixed", **khepera):
    simulator = simulator_for("walker", world=world, starts=starts, khepera=QUIET | khepera)
    return simulator.record(network, Trials("training", 0, trials, steps))[1][0]


def test_it_drives_straight_at_eight_millimetres_a_second_for_each_unit():
    [trajectory] = drive(steady_driver(1, 1), box(2, 2, (0.5, 0.5, 30)), 100)
    assert path_of(trajectory)[-1] == pytest.approx([0.5 + 0.96 * 3**0.5 / 2, 0.5 + 0.48], abs=1e-5)


def test_unequal_wheels_draw_the_exact_circle():
    [trajectory] = drive(steady_driver(0.5, 1), box(2, 2, (1, 1, 0)), 1000)
    radius = 0.053 / 2 * (12 + 6) / (12 - 6)
    assert np.hypot(*(path_of(trajectory) - (1, 1 + radius)).T) == pytest.approx(radius, abs=2e-5)
    assert np.unwrap(trajectory["heading"])[-1] == pytest.approx(
        1000 * 6 * 0.0008 / 0.053, rel=1e-5
    )


def test_motor_noise_has_the_set_deviation():
    trials = drive(steady_driver(1, 1), box(9, 9, (4.5, 4.5, 0)), 200, trials=20, motor_noise=0.05)
    turns = np.concatenate([np.diff(np.unwrap(trial["heading"])) for trial in trials])
    assert turns.std() == pytest.approx(0.05 * 0.0096 * 2**0.5 / 0.053, rel=0.05)


@pytest.mark.parametrize(
    ("heading", "speed", "bumpers"),
    [(0, 1, (1, 1)), (-40, 1, (1, 0)), (40, 1, (0, 1)), (180, -1, (0, 0))],
)
def test_a_wall_blocks_the_robot_and_presses_the_bumper_on_its_side(heading, speed, bumpers):
    [trajectory] = drive(steady_driver(speed, speed), box(1, 1, (0.9, 0.5, heading)), 30)
    assert 1 - RADIUS - 0.0101 < trajectory["x"][-1] <= 1 - RADIUS
    assert (trajectory["contact"][3], trajectory["contact"][-1]) == (0, 1)
    assert (trajectory["bumper_left"][-1], trajectory["bumper_right"][-1]) == bumpers


POINT = st.tuples(st.floats(0.05, 0.75), st.floats(0.05, 0.55))


@given(
    st.lists(st.lists(POINT, min_size=2, max_size=3), max_size=3),
    st.lists(st.tuples(POINT, st.floats(0.001, 0.05)), max_size=3),
    st.integers(1, 40),
    st.integers(0, 1000),
)
def test_no_robot_ever_enters_or_crosses_a_wall(walls, discs, max_speed, seed):
    world = box(1.2, 0.6, walls=walls, discs=[{"centre": c, "radius": r} for c, r in discs])
    problem = problem_for(
        "walker", world=world, seed=seed, khepera={"max_speed": max_speed, "motor_noise": 0.2},
        layered={"initial_weight": 10}, held_out={"world": world},
    )  # fmt: skip
    simulator, encoding = problem.evaluator.simulator, problem.encoding
    networks = encoding.decode(encoding.random(8, np.random.default_rng(seed))).pruned()
    lines = shapely.MultiLineString(world["walls"])
    for trials in simulator.record(networks, Trials("training", 0, 4, 150))[1]:
        for trajectory in trials:
            path = shapely.LineString(path_of(trajectory))  # the whole of every step
            assert path.distance(lines) > RADIUS - 1e-6
            assert all(path.distance(shapely.Point(c)) > RADIUS + r - 0.000501 for c, r in discs)


# From a real Khepera's table. Gap in mm: least, median and greatest over the eight sensors.
PEAKS = {
    5: (1023, 1023, 1023), 15: (1023, 1023, 1023), 19: (607, 1023, 1023), 21: (455, 865, 1023),
    23: (326, 675, 1023), 25: (150, 450, 817), 27: (67, 325, 591), 29: (53, 275, 540),
    31: (11, 188, 416), 33: (14, 95, 349), 37: (0, 12, 206), 43: (0, 12, 70),
}  # fmt: skip
HALF_PEAK_WIDTHS = {
    5: (90, 106, 122), 11: (72, 90, 108), 15: (54, 73, 92), 17: (46, 66, 82), 19: (42, 55, 74),
    21: (36, 49, 70), 23: (34, 44, 56), 25: (22, 41, 54), 27: (8, 33, 52), 29: (4, 27, 52),
}  # fmt: skip


def turning_at(gap, **keys):
    radius = 0.035 if "robot" in keys else RADIUS
    poses = [(1 - radius - gap / 1000, 0.5, heading) for heading in np.radians(np.arange(360))]
    return readings_at(poses, box(1, 1), **keys)


@pytest.mark.parametrize("gap", PEAKS)
def test_the_peak_follows_the_real_robot(gap):
    low, real, high = PEAKS[gap]
    peak = np.median(turning_at(gap, khepera={}).max(axis=0))  # with noise, as the table has
    assert low <= peak <= high
    assert abs(peak - real) <= 90


@pytest.mark.parametrize("gap", HALF_PEAK_WIDTHS)
def test_the_width_at_half_peak_follows_the_real_robot(gap):
    low, real, high = HALF_PEAK_WIDTHS[gap]
    readings = turning_at(gap)
    width = np.median((readings >= readings.max(axis=0) / 2).sum(axis=0))
    assert low <= width <= high
    assert abs(width - real) <= (8 if gap <= 25 else 16)


def test_each_sensor_looks_where_the_real_one_does():
    readings = turning_at(23) - 1
    bearings = -np.degrees(np.angle(np.exp(1j * np.radians(np.arange(360))) @ readings))
    assert bearings == pytest.approx([73, 44, 12, -12, -44, -73, -168, 168], abs=2.5)


def test_the_khepera_2_follows_its_manual():
    peaks = [turning_at(gap, robot="khepera2").max() for gap in range(10, 101, 10)]
    assert peaks == pytest.approx([1000, 450, 275, 190, 150, 125, 110, 100, 90, 80], abs=8)


def test_noise_in_the_dark_is_the_real_robots():
    trials = drive(steady_driver(0, 0), box(1, 1, (0.5, 0.5, 0)), 3000, sensor_noise=1)
    readings = np.concatenate([trials[0]["ir2"], trials[0]["ir3"]])
    assert (readings == readings.round()).all()
    assert (readings.mean(), readings.std()) == pytest.approx((2.8, 3.3), abs=0.25)
    assert (readings.min(), readings.max()) == (0, 14)


@pytest.mark.parametrize("world", ["maze", "boulders", "baffles", "pillars"])
def test_a_reading_is_of_the_nearest_obstacle_in_the_beam_as_shapely_finds_it(world):
    task = simulator_for("walker", world=world).task
    arena, profile, rng = task.plant.arenas[0], task.plant.profile, np.random.default_rng(0)
    obstacles = shapely.MultiLineString([line.tolist() for line in arena.outlines])
    points = rng.uniform(arena.bounds[:2], arena.bounds[2:], (1500, 2))
    points = points[shapely.contains_xy(arena.reachable, points)]
    points = points[shapely.distance(obstacles, shapely.points(points)) < 0.07][:120]
    poses = np.column_stack([points, rng.uniform(0, math.tau, len(points))])
    graded = 0
    for (x, y, heading), readings in zip(poses, readings_at(poses, world), strict=True):
        for sensor, reading in zip(profile.sensors, readings, strict=True):
            edges = heading + np.radians(sensor.bearing + np.array([-1, 1]) * profile.beam / 2)
            beam = shapely.Polygon(
                [(x, y), *zip(x + np.cos(edges), y + np.sin(edges), strict=True)]
            )
            gap = obstacles.intersection(beam).distance(shapely.Point(x, y)) - RADIUS
            light = sensor.gain * (
                (gap + sensor.offset) ** -2 - (sensor.reach + sensor.offset) ** -2
            )
            assert reading == pytest.approx(min(1023, sensor.baseline + max(0, light)), abs=0.6)
            if 50 < reading < 1023:
                graded += 1
                assert sensor.gap_at(reading) == pytest.approx(gap, abs=1e-4)
    assert graded > 30


def test_swapping_mirrors_the_readings_of_some_trials_and_glare_raises_each_for_a_trial():
    def readings(**khepera):
        trials = drive(steady_driver(0, 0), box(1, 1, (0.95, 0.951, 20)), 1, trials=200, **khepera)
        return np.array([[trial[name] for name in INFRARED] for trial in trials]).transpose(2, 0, 1)

    true, (swapped, _) = readings()[0, 0], readings(swapped=0.5)
    mirrored = (swapped == true[[5, 4, 3, 2, 1, 0, 7, 6]]).all(axis=1)
    assert (mirrored != (swapped == true).all(axis=1)).all()
    assert mirrored.mean() == pytest.approx(0.5, abs=0.1)
    first, second = readings(glare=600)
    assert np.array_equal(first, second)
    assert first.max() == 1023
    assert (first - true)[:, 6:].mean() == pytest.approx(300, abs=30)


def test_odometry_from_the_commands_retraces_the_simulated_path():
    links = [("bias", "left", 1), ("bias", "right", 1), ("ir2", "right", -4), ("ir1", "right", -3)]
    links += [("ir3", "right", -4), ("ir4", "right", -3)]
    network = pruned(network_of(["bias", *INFRARED], ["left", "right"], links))
    [trajectory] = drive(network, box(0.6, 0.6, (0.3, 0.3, 10)), 500)
    odometry = Odometry(0.053)
    for left, right in zip(trajectory["left"], trajectory["right"], strict=True):
        odometry.update(left * 0.0008, right * 0.0008, 0.1)
    assert not trajectory["contact"].any()
    end = Pose(0.3, 0.3, math.radians(10)).then(odometry.pose)
    assert end == pytest.approx([trajectory[name][-1] for name in Pose._fields], abs=1e-4)


@given(st.integers(-40, 40), st.integers(-40, 40))
def test_wheel_speeds_survive_the_trip_through_a_twist(left, right):
    assert wheels_of(*twist_of(left, right, PROFILE), PROFILE, 40) == (left, right)


@given(st.floats(), st.floats())
def test_any_twist_gives_speeds_within_the_limit(linear, angular):
    wheels = wheels_of(linear, angular, PROFILE, 12)
    assert max(map(abs, wheels)) <= (12 if math.isfinite(linear) and math.isfinite(angular) else 0)
