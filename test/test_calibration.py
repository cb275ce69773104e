"""Calibration recovers a known profile, and refuses what is not a wall."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from helpers import box, neurogen, readings_at
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.hardware.calibration import calibrate
from neurogen_ros.hardware.samples import parse_table
from neurogen_ros.settings.tools import Calibration, load_tool

KHEPERA1 = read_profile(shipped("robot")["khepera1"])


def table_of(profile, world=None):
    """An Evorobot table, from the simulator's own kernels."""
    lines = ["8 60 14 5 3"]
    for turn, gap in enumerate(range(5, 47, 3)):
        poses = [
            (1 - 0.0275 - gap / 1000, 0.5, heading) for heading in np.radians(np.arange(0, 360, 6))
        ]
        rows = readings_at(poses, world or box(1, 1), robot=profile).astype(int)
        lines += [f"TURN {turn}", *(" ".join(map(str, row)) + " " for row in rows)]
    return "\r\n".join([*lines, "END"])


def altered_profile():
    sensors = [
        s.model_copy(update={"baseline": 20.0 + 5 * n, "reach": 0.03 + 0.001 * n})
        for n, s in enumerate(KHEPERA1.sensors)
    ]
    return KHEPERA1.model_copy(update={"sensors": sensors})


def test_calibration_recovers_a_known_profile_from_a_table():
    truth = altered_profile()
    Path("wall.sam").write_bytes(table_of(truth).encode("utf-8-sig"))
    said = neurogen("calibrate", "wall.sam", out="mine.yaml").finish().stdout
    assert float(said.split("840 samples: ")[1].split()[0]) < 0.29  # the error of rounding
    for fitted, true in zip(read_profile(Path("mine.yaml")).sensors, truth.sensors, strict=True):
        assert fitted.bearing == pytest.approx(true.bearing, abs=0.2)
        assert (fitted.baseline, fitted.gain, fitted.reach) == pytest.approx(
            (true.baseline, true.gain, true.reach), rel=0.02
        )
    with pytest.raises(NeurogenError, match=r"mine\.yaml exists"):
        calibrate(Path("wall.sam"), load_tool(Calibration, {"out": "mine.yaml"}))


def lamp_table():
    """A lamp lights every sensor that faces it, however far off it is."""
    bearings = np.radians([sensor.bearing for sensor in KHEPERA1.sensors])
    lines = ["8 60 10 13 20"]
    for turn, angle in np.ndindex(10, 60):
        facing = np.maximum(np.cos(bearings + np.radians(6 * angle)), 0)
        lines.append(" ".join(map(str, (1000 * facing / (1 + turn / 10)).astype(int))))
    return "\n".join(lines)


@pytest.mark.parametrize("radius", [0.012, 0.03, 0.08, None])
@pytest.mark.slow
def test_calibration_refuses_a_post_or_a_lamp(radius):
    post = radius and box(2, 1, discs=[{"centre": [1 + radius, 0.5], "radius": radius}])
    Path("other.sam").write_text(table_of(KHEPERA1, post) if post else lamp_table())
    with pytest.raises(NeurogenError, match="not of a flat wall"):
        calibrate(Path("other.sam"), load_tool(Calibration, {}))
    assert not Path("profile.yaml").exists()


@pytest.mark.slow
def test_calibration_recovers_a_known_profile_from_a_connected_robot(emulator):
    truth = altered_profile()
    Path("truth.yaml").write_text(dump_yaml(truth.model_dump()))
    Path("wall.yaml").write_text(dump_yaml(box(1, 1, (0.9718, 0.5, 0))))
    port = emulator(robot="truth.yaml", world="wall.yaml", baud=38400).port
    neurogen("calibrate", port=port, baud=38400).finish()
    for fitted, true in zip(read_profile(Path("profile.yaml")).sensors, truth.sensors, strict=True):
        assert fitted.bearing == pytest.approx(true.bearing, abs=3)
        assert fitted.baseline == pytest.approx(true.baseline, abs=2)
        assert fitted.reach == pytest.approx(true.reach, abs=0.004)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("8 3 3 5 2\nTURN 0\n1 2 3", "t:3: expected 8 readings"),
        ("8 3 3 5 2\n" + "1 " * 8, "has 1 rows, not 9"),
        ("a b", "t:1: expected sensors"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(text, message):
    with pytest.raises(NeurogenError, match=message):
        parse_table(text, "t")


@given(
    st.lists(
        st.sampled_from(
            ["8 3 3 5 2", "TURN 1", "END", "1 " * 8, "nan " * 8, "8 1e3 0 0 0", "x", ""]
        ),
        max_size=14,
    )
)
def test_any_table_is_parsed_or_refused(lines):
    with contextlib.suppress(NeurogenError):
        assert parse_table("\n".join(lines), "t").readings.shape == (9, 8)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"port": "nowhere"}, "there is no nowhere"),
        ({"port": "/dev/null", "baud": 115200}, "38400"),
    ],
)
def test_a_port_that_cannot_work_is_refused_as_by_the_bridge(keys, cause):
    assert cause in neurogen("calibrate", **keys).refusal()
