"""What other people's drivers send, as our readings and our steps."""

import math
import time

import numpy as np
import pytest
from helpers import profile_of
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.formats.sensors import Lidar, RangeSensor
from neurogen_ros.hardware.back_end import Reading
from neurogen_ros.hardware.ranges import BlindError, Sectors, infrared_counts, range_metres
from neurogen_ros.hardware.timing import Freshness, Pace
from neurogen_ros.hardware.touch import backing_off, touch
from neurogen_ros.plants.kinematics import Odometry, travel_of

TURTLEBOT, EPUCK = profile_of("turtlebot3"), profile_of("epuck")
DEGREE, LIMITS = math.radians(1), (0.12, 3.5)


def sectors(ranges, first=0.0, step=DEGREE, limits=LIMITS, lidar=TURTLEBOT.lidar):
    return Sectors(lidar).read(ranges, first, step, limits)


@pytest.mark.parametrize("nothing", [0.0, math.nan, math.inf, -1.0, 3.5, 4.2, 0.01])
def test_every_spelling_of_nothing_is_free_and_one_beam_finds_a_leg(nothing):
    ranges = [nothing] * 360
    ranges[20] = 1.5  # sectors run from -180°, so 15° to 30° is the fourteenth
    assert sectors(ranges) == [3.5] * 13 + [1.5] + [3.5] * 10


@given(st.integers(48, 500), st.floats(-7, 7), st.booleans(), st.integers(0, 2**32))
def test_any_count_start_and_direction_of_beams_with_some_dropped(count, first, clockwise, seed):
    rng, step = np.random.default_rng(seed), math.tau / count * (-1 if clockwise else 1)
    ranges = rng.uniform(0.2, 3, count)
    dropped = rng.random(count) < 0.2
    expected = [3.5] * 24
    for beam in np.flatnonzero(~dropped):
        angle = math.degrees(math.remainder(first + beam * step, math.tau))
        sector = math.floor((angle + 180.001) / 15) % 24
        expected[sector] = min(expected[sector], ranges[beam])
    ranges[dropped] = rng.choice([0, math.nan], dropped.sum())
    assert sectors(ranges, first, step, (0.0, 100.0)) == expected


@pytest.mark.parametrize("ranges", [[], [0.0] * 360, [math.nan] * 360, [1.0] * 180])
def test_a_scan_that_says_nothing_of_some_or_all_directions_is_blind(ranges):
    with pytest.raises(BlindError):
        sectors(ranges)


def test_a_narrow_field_takes_only_its_own_beams_and_too_near_is_nearest():
    lidar = Lidar(kind="lidar", sectors=2, field=90, nearest=0.1, reach=2)
    ranges = [0.5] * 45 + [1.0] * 45 + [-math.inf] * 45 + [0.5] * 45
    assert sectors(ranges, -90 * DEGREE, lidar=lidar) == [1.0, 0.1]


def test_a_near_wall_outlasts_one_scan_of_dropped_beams_and_no_more():
    reader, wall = Sectors(TURTLEBOT.lidar), [0.4] * 360
    holed = [0.0] * 15 + wall[15:]
    assert [reader.read(scan, 0, DEGREE, LIMITS)[12] for scan in (wall, holed, holed)] == [
        0.4,
        0.4,
        3.5,
    ]


@pytest.mark.parametrize(
    ("metres", "max_range", "counts"),
    [
        *((nothing, 0.04, 120) for nothing in (0.07, 0.082, -1.0, math.inf, 0.04)),
        (0.03, 0.025, 235),  # the real e-puck's table, beyond the limit that its driver claims
        *((touching, 0.04, 4095) for touching in (0.0, -0.001, -math.inf)),
    ],
)
def test_an_infrared_range_becomes_counts(metres, max_range, counts):
    found = infrared_counts(EPUCK.sensors[0], 4095, metres, max_range)
    assert found == pytest.approx(counts, rel=0.03)


def test_a_sonar_with_no_echo_sees_nothing_and_nan_is_no_reading():
    sonar = RangeSensor(kind="range", nearest=0.02, reach=4)
    said = [0.0, -1.0, math.inf, 3.0, 1.5, 0.01, -math.inf]
    assert [range_metres(sonar, metres, 3.0) for metres in said] == [4, 4, 4, 4, 1.5, 0.02, 0.02]
    with pytest.raises(BlindError):
        range_metres(sonar, math.nan, 3.0)


@pytest.mark.parametrize(
    ("interval", "period", "mean"),
    [(0.2, 0.2, 0.2), (0.1, 0.2, 0.2), (0.064, 0.1, 0.1), (0.02, 0.1, 0.1), (0.25, 0.2, 0.25)],
)
def test_steps_keep_the_profiles_period_whatever_the_drivers_rate(interval, period, mean):
    stamps = (np.arange(2000) + np.random.default_rng(1).uniform(-0.05, 0.05, 2000)) * interval
    pace = Pace(period)
    steps = [seconds for stamp in stamps if (seconds := pace.step(stamp)) is not None]
    assert np.mean(steps[1:]) == pytest.approx(mean, rel=0.05)
    assert max(steps[1:]) < period + interval * 0.7
    assert pace.step(stamps[-1]) is None
    assert pace.step(0.0) == math.inf  # a simulator began again


def test_repeated_and_delayed_messages_are_no_news_whatever_the_drivers_clock():
    def verdicts(messages):
        news = Freshness()
        for stamp, arrived in messages:
            try:
                news.check(stamp, arrived)
                news.accept(stamp, arrived)
                yield True
            except BlindError:
                yield False

    ahead = time.time() + 500
    dated = [(0, 0), (0, 0.2), (0.2, 0.3), (0.4, 1.5), (-5, 1.6), (1.7, 1.7), (-500, 1.8)]
    expected = [True, False, True, False, False, True, True]  # the last puts its clock right
    assert list(verdicts((ahead + stamp, arrived) for stamp, arrived in dated)) == expected
    assert all(verdicts([(10, 0), (10.2, 0.4), (10.4, 5), (0.1, 5.2)]))  # slow, then reset


@given(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1))
def test_a_change_of_pose_gives_back_the_wheels_travel(left, right):
    odometry = Odometry(0.16)
    odometry.update(left, right, 1)
    assert travel_of(odometry.pose, 0.16) == pytest.approx((left, right), abs=1e-9)


def test_a_lidar_feels_a_wall_at_the_rim_though_the_wheels_slip_and_backs_off_it():
    def reading(ahead):
        return Reading((3.5,) * 11 + (ahead,) * 2 + (3.5,) * 11, (0.04, 0.04), 0.2)

    forwards = [(40, 40)] * 2  # the rim is 0.132 m ahead of the lidar
    assert touch(TURTLEBOT, reading(0.125), forwards) == (True, True, True)
    assert touch(TURTLEBOT, reading(0.14), forwards) == (False, False, False)
    assert backing_off(TURTLEBOT, reading(0.14), 44) == (-14, -14)
    assert backing_off(TURTLEBOT, reading(0.2), 44) == (0, 0)
