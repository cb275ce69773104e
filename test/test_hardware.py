"""The serial side, through real pyserial and an emulator on a pseudo-terminal. No ROS."""

import contextlib
import threading
import time

import numpy as np
import pytest
import serial
from helpers import wait_until
from hypothesis import given
from hypothesis import strategies as st

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.hardware import protocol
from neurogen_ros.hardware.back_end import Reading
from neurogen_ros.hardware.driver import Driver
from neurogen_ros.hardware.emulator import Emulator, Terminal
from neurogen_ros.hardware.firmware import Firmware
from neurogen_ros.hardware.touch import backing_off, touch
from neurogen_ros.settings.tools import Emulation, load_tool

KHEPERA1 = read_profile(shipped("robot")["khepera1"])


@pytest.fixture
def robot(tmp_path):
    """An emulator in a thread, so that a test can reach into it."""
    done, threads = threading.Event(), []

    def start(**keys):
        emulator = Emulator(
            load_tool(Emulation, {"world": "unfamiliar", "baud": 38400} | keys), tmp_path
        )

        def serve():
            while not done.is_set():
                emulator.poll()
            emulator.unplug()

        threads.append(threading.Thread(target=serve))
        threads[-1].start()
        return emulator

    yield start
    done.set()
    for thread in threads:
        thread.join()


def driver_for(emulator):
    return contextlib.closing(Driver(emulator.path, 38400, 12, 0.5))


def driven(driver, wheels, seconds):
    """Return the metres that each wheel is reported to have rolled, once it has stopped."""
    travel, end = np.zeros(2), time.monotonic() + seconds
    while time.monotonic() < end:
        travel += wait_until(driver.read).travel
        driver.drive(wheels)
    driver.stop()
    time.sleep(0.05)
    return travel + wait_until(driver.read).travel


@pytest.mark.parametrize(
    ("letter", "line", "numbers"),
    [
        ("N", b"n,0,1,2,3,4,5,6,1023\r\n", (0, 1, 2, 3, 4, 5, 6, 1023)),
        ("H", b"h,-2147483648,7\r\n", (-(2**31), 7)),
        ("D", b"d\r\n", ()),
        *(("N", line, None) for line in (
            b"n,0,1,2,3,4,5,6\r\n", b"n,0,1,2,3,4,5,6,1024\r\n",
            b"n,0,1,2,3,4,5,6,10", b"o,0,1,2,3,4,5,6,7\r\n",
            b"n,0,1,2,3,4,5,6,-1\r\n", b"n,0,1,2,3,4,5,,7\r\n",
            b"n,0,1,2,3,4,5,6,023\r\n", b"n,0,1,2,3,4,5,6,1_0\r\n",
            b"n,0,1,2,3,4,5,6, 7\r\n", b"n,0,1,2,3,4,5,6,7\n",
        )),
    ],
)  # fmt: skip
def test_replies_are_checked_strictly(letter, line, numbers):
    assert protocol.parse_reply(letter, line) == numbers


@given(
    st.one_of(st.binary(), st.text("nh,-0123456789\r\n").map(str.encode)), st.sampled_from("DHN")
)
def test_any_line_is_a_reply_exactly_or_not_at_all(line, letter):
    numbers = protocol.parse_reply(letter, line)
    assert numbers is None or protocol.request(letter.lower(), *numbers)[:-1] + b"\r\n" == line


@pytest.fixture(scope="module")
def firmware():
    return Firmware(load_tool(Emulation, {}))


@given(request_line=st.one_of(st.binary(), st.text("CDGHKLNP,-19").map(str.encode)))
def test_the_firmware_answers_any_line(firmware, request_line):
    assert firmware.answer(request_line).endswith(b"\r\n")
    firmware.tick()


def test_the_emulator_speaks_the_protocol_at_the_baud_rates_pace(robot):
    with serial.Serial(robot(baud=2400).path, timeout=10) as port:
        time.sleep(0.6)
        port.reset_input_buffer()
        began = time.monotonic()
        port.write(b"B\rG,5,-6\nH\r\nQ\nD,1\n")
        replies = [port.readline() for _ in range(5)]
        assert time.monotonic() - began > sum(map(len, replies)) * 11 / 2400
    assert replies == [
        b"b,5.02,5.01\r\n",
        b"g\r\n",
        b"h,5,-6\r\n",
        b"Command not found\r\n",
        b"z,Protocol error\r\n",
    ]


def test_connecting_stops_a_moving_robot_and_the_port_is_exclusive(robot):
    emulator = robot()
    emulator.firmware.answer(b"D,3,-3")
    with driver_for(emulator):
        wait_until(lambda: emulator.firmware.answer(b"E") == b"e,0,0\r\n", 2)
        with pytest.raises(NeurogenError, match="another program has it open"):
            driver_for(emulator)


@pytest.mark.parametrize(
    ("model", "name"), [("khepera3", "Khepera III,"), ("khepera4", "Khepera IV,")]
)
def test_a_later_model_is_refused_by_name_before_anything_moves(emulator, model, name):
    later = emulator(pose_as=model)
    with pytest.raises(NeurogenError, match=name):
        Driver(later.port, 9600, 12, 0.5)
    assert {entry["request"] for entry in later.wire()} == {"N", "B"}


def test_silence_is_refused():
    with (
        contextlib.closing(Terminal()) as terminal,
        pytest.raises(NeurogenError, match="no Khepera answers"),
    ):
        Driver(terminal.path, 38400, 12, 0.5)


def test_odometry_survives_the_counters_wrap_and_speeds_are_clamped(robot):
    emulator = robot()
    emulator.firmware.answer(b"G,2147483600,-2147483600")
    with driver_for(emulator) as driver:
        began = time.monotonic()
        travel = driven(driver, (100, -100), 0.6)
        assert travel == pytest.approx(emulator.firmware.robot.travel, abs=2e-4)
        assert 0.01 < travel[0] < 0.1 * (time.monotonic() - began)


@pytest.mark.parametrize("upset", ["reboot", "counters"])
def test_a_reboot_or_a_leap_of_the_counters_is_not_taken_for_motion(robot, upset):
    emulator = robot()
    emulator.firmware.answer(b"G,90000,90000")
    with driver_for(emulator) as driver:
        wait_until(driver.read)
        emulator.reboot() if upset == "reboot" else emulator.firmware.answer(b"G,5,5")
        assert driven(driver, (0, 0), 0.4).tolist() == [0, 0]
        assert driver.health.reboots == (upset == "reboot")


def test_bad_replies_never_become_readings(emulator):
    faults = {
        "faults.drop": 0.07,
        "faults.garble": 0.15,
        "faults.late": 0.03,
        "faults.late_by": 0.07,
    }
    noisy = emulator(baud=115200, world="maze", **faults)
    with contextlib.closing(Driver(noisy.port, 115200, 12, 0.5)) as driver:
        readings = [driver.read() for _ in range(150)]
    sent = iter(entry["reply"] for entry in noisy.wire())
    received = ["n," + ",".join(map(str, reading.sensors)) for reading in readings if reading]
    assert len(received) > 130
    assert all(line in sent for line in received)  # each was really sent, and in this order
    assert all(reading.travel == (0, 0) for reading in readings if reading)
    assert min(driver.health.missing_replies, driver.health.rejected_replies) > 10


@pytest.mark.parametrize(
    "faults",
    [
        {"late": 0.05},
        {"late": 0.1, "drop": 0.1, "late_by": 0.3},
        {"late": 0.3, "late_by": 0.06},  # it comes during the next try
    ],
)
def test_a_late_reply_never_passes_for_a_fresh_reading(robot, faults):
    emulator = robot(baud=115200)
    answer, sensed_at = emulator.firmware.answer, []

    def numbered(request):
        """Make the first sensor tell which request it answers."""
        if request != b"N":
            return answer(request)
        sensed_at.append(time.monotonic())
        return b"n,%d,0,0,0,0,0,0,0\r\n" % (len(sensed_at) - 1)

    emulator.firmware.answer = numbered
    with driver_for(emulator) as driver:
        emulator.faults = emulator.faults.model_copy(update={"late_by": 1.0} | faults)
        for _ in range(50):
            earlier = len(sensed_at)
            number = wait_until(driver.read).sensors[0]
            assert number >= earlier
            assert time.monotonic() - sensed_at[number] <= driver.silence
    assert driver.health.missing_replies > 10


@pytest.mark.parametrize(("lost", "expected"), [(b"H", b"HHNDHND"), (b"N", b"HNNDHND")])
def test_a_lost_reply_costs_one_request(robot, lost, expected):
    """More would keep the robot on its last speeds for long enough to meet a wall."""
    emulator = robot(baud=115200)
    answer, letters = emulator.firmware.answer, bytearray()

    def losing_the_first(request):
        letters.extend(request[:1])
        return b"?\r\n" if request == lost and letters.count(lost) == 1 else answer(request)

    with driver_for(emulator) as driver:
        emulator.firmware.answer = losing_the_first
        for _ in range(2):
            assert driver.read()
            driver.drive((1, 1))
        assert letters == expected


def test_it_reads_again_after_a_long_silence(robot):
    emulator = robot(baud=115200)
    with driver_for(emulator) as driver:
        clean, emulator.faults = emulator.faults, emulator.faults.model_copy(update={"drop": 1})
        assert [driver.read() for _ in range(10)] == [None] * 10
        emulator.faults = clean
        assert any(driver.read() for _ in range(3))


def test_it_reconnects_after_unplugging_and_first_stops_the_robot(robot):
    emulator = robot(faults={"unplug_at": 2, "unplug_for": 0.5})
    with driver_for(emulator) as driver:
        while driver.connected:
            driver.read()
            driver.drive((5, -5))
        assert driver.read() is None
        wait_until(driver.read, 10)
        assert driver.health.reconnections == 1
        wait_until(lambda: emulator.firmware.answer(b"E") == b"e,0,0\r\n", 2)


def test_the_watchdog_stops_the_robot_while_the_caller_is_stuck(robot):
    emulator = robot()
    with driver_for(emulator) as driver:
        wait_until(driver.read)
        driver.drive((10, -10))
        wait_until(lambda: emulator.firmware.robot.travel[0] > 0, 2)
        wait_until(lambda: emulator.firmware.answer(b"E") == b"e,0,0\r\n", 2)
        assert emulator.firmware.robot.travel[0] < 0.08 * 1.0


@pytest.mark.parametrize(
    ("proximity", "rolled", "command", "felt"),
    [
        ((0, 1023, 1023, 500, 0, 0, 0, 0), 0.0, (10, 10), (True, True, False)),
        ((0, 0, 1023, 1023, 0, 0, 0, 0), 0.001, (10, 10), (True, True, True)),
        (
            (0, 0, 1023, 1023, 0, 0, 0, 0),
            0.008,
            (10, 10),
            (False, False, False),
        ),  # near, but moving
        (
            (0, 0, 1023, 1023, 0, 0, 0, 0),
            0.0,
            (5, -5),
            (False, False, False),
        ),  # turning on the spot
        ((0, 0, 0, 0, 0, 0, 0, 0), 0.0, (10, 10), (False, False, False)),
        ((0, 0, 0, 0, 0, 0, 1023, 0), 0.0, (-9, -9), (True, False, False)),
    ],
)
def test_a_touch_takes_both_saturation_and_a_stall(proximity, rolled, command, felt):
    assert touch(KHEPERA1, Reading(proximity, (rolled, rolled), 0.1), [command, command]) == felt


def test_backing_off_leads_away_from_the_wall():
    def wheels(*near):
        return backing_off(
            KHEPERA1, Reading(tuple(1023 * (n in near) for n in range(8)), (0, 0), 0.1), 12
        )

    assert [wheels(), wheels(2), wheels(6), wheels(0), wheels(3, 7)] == [
        (0, 0),
        (-4, -4),
        (4, 4),
        (-4, 4),
        (-4, 4),
    ]
