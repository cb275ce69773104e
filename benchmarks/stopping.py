"""How soon a robot is told to stop, whatever befalls our processes."""

import contextlib
import math
import os
import shutil
import signal
import sys
import time

import psutil

from benchmarks.common import say, start
from benchmarks.drivers import TurtleBot
from benchmarks.ros import emulator, wire

OPEN_ROOM = {"poses": [(0, 0, 0)], "ranges": [3.0] * 360, "angle_min": 0.0}
OPEN_ROOM["angle_increment"] = math.tau / 360


def node(run, name):
    children = psutil.Process(run.pid).children(recursive=True)
    return next(c for c in children if any(word.endswith(name) for word in c.cmdline()))


def to_group(number):
    return lambda run: os.killpg(run.pid, number)


def serial_delay(blow, attempt, program):
    """Drive the emulator, strike, and return the seconds until the stop has crossed the wire."""
    mute = {} if blow else {"faults.mute_at": 8 + attempt / 30}
    process, port = emulator(**mute)
    struck = time.monotonic() + mute.get("faults.mute_at", 0)
    run = start(plant="hardware", port=port, program=program)
    while sum(entry["request"].startswith("D") for entry in wire()) < 5:
        time.sleep(0.01)
    if blow:
        time.sleep(attempt / 30)
        struck = time.monotonic()
        blow(run)
    time.sleep(struck + 1.5 - time.monotonic())
    speeds = [entry for entry in wire() if entry["request"].startswith("D")]
    last_move = max(n for n, entry in enumerate(speeds) if entry["request"] != "D,0,0")
    with contextlib.suppress(ProcessLookupError):
        os.killpg(run.pid, signal.SIGKILL)
    process.terminate()
    for program in run, process:
        program.communicate()
    return speeds[last_move + 1]["time"] - struck


def driver_delay(blow, attempt, program):
    """The same for a ROS driver, until it hears zero speeds after the last that are not."""
    with contextlib.closing(TurtleBot("/stopping", 0.2)) as driver:
        run = start(champion="roam", plant="ros", namespace="/stopping", program=program)
        while driver.command == (0, 0):
            driver.step(OPEN_ROOM, paced=True)
        for _ in range(5):
            driver.step(OPEN_ROOM, paced=True)
        driver.step(OPEN_ROOM)
        time.sleep(attempt / 15)
        struck = time.monotonic()
        if blow:
            blow(run)
        while time.monotonic() < struck + 1.5:
            driver.step(OPEN_ROOM, paced=True) if blow else driver.listen(0.1)
        assert driver.command == (0, 0)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        return driver.stopped_at - struck


def strike(delay, helper):
    """Print the seconds from each blow to the stop, as the worst of three."""
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # a background job ignores it, and so would ours
    blows = {
        "Ctrl-C": to_group(signal.SIGINT),
        "Ctrl-Z": to_group(signal.SIGTSTP),
        "Ctrl-\\": to_group(signal.SIGQUIT),
        "SIGSTOP to the group": to_group(signal.SIGSTOP),
        "SIGKILL to the group": to_group(signal.SIGKILL),
        "SIGTERM": lambda run: run.terminate(),
        "controller killed": lambda run: node(run, "controller").kill(),
        "commands cease": lambda run: node(run, "controller").send_signal(signal.SIGSTOP),
        "parent killed": lambda run: run.kill(),
        "bridge killed": lambda run: node(run, "khepera_bridge").kill(),
        "its helper killed": lambda run: node(run, helper).kill(),
        "readings cease": None,
    }
    programs = {"neurogen": (sys.executable, "-m", "neurogen_ros.cli", "run")}
    if shutil.which("ros2"):  # and the workspace is sourced
        programs["launch"] = "ros2", "launch", "neurogen_ros", "run.launch.py"
    for name, blow in blows.items():
        delays = {
            label: max(delay(blow, attempt, program) for attempt in range(3))
            for label, program in programs.items()
        }
        say(f"{name}: {', '.join(f'{delay:.2f} under {label}' for label, delay in delays.items())}")


def stopping():
    """Seconds from each blow until the stop has crossed the serial wire."""
    strike(serial_delay, "hardware.detached")


def driver_stopping():
    """Seconds until a ROS driver hears a stop, and until a missing one is reported."""
    strike(driver_delay, "roles.guard")
    began, run = time.monotonic(), start("run", "roam", plant="ros")
    next(line for line in run.stderr if "Waiting for the robot" in line)
    say(f"with no driver, the topic is named after {time.monotonic() - began:.1f} s")
    run.terminate()
    run.communicate()


BENCHMARKS = stopping, driver_stopping
