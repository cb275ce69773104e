"""The real Khepera as a plant node, with the simulator's topics and episode services."""

import contextlib
import dataclasses
import math
import time
from collections import deque
from typing import Any

from numpy.typing import NDArray

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.profile import PERIOD, STOPPED, Wheels
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.driver import BLIND_LIMIT, Reading
from neurogen_ros.hardware.touch import backing_off, touch
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.requests import Empty
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.khepera_view import KheperaView
from neurogen_ros.nodes.roles.plant import PlantNode
from neurogen_ros.plants.khepera.kinematics import Pose
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.driving import DrivingTask

LONGEST_BACKING = 6.0  # s
_LONGEST_GAP = 1.0  # s without a reading that a scored episode survives
_MESSAGE_PAUSE = 0.004  # s for messages between two readings, however far behind the link is


class Bridge(PlantNode):
    """Reads the robot ten times a second. Its pose is dead reckoning from the world's start."""

    command_depth = 1  # a queue of old commands would keep the robot moving

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        if not settings.port:
            raise NeurogenError("the bridge needs plant:=hardware and port:=DEVICE")
        super().__init__(settings, champion)  # compiles, before a motor can move
        assert isinstance(self.task, DrivingTask)
        self._khepera = self.task.khepera
        self._view = KheperaView(self, self._khepera)
        self._odom_in_map: Pose | None = None
        self._start_pose: Pose | None = None  # where the user sets the robot before an episode
        self._commands_sent = deque([STOPPED, STOPPED], maxlen=2)  # those that a reading spans
        self._commanded_at = self._due = self._clear_by = 0.0
        self._cleared = False
        self._stamp = 0
        self._observed: deque[int] = deque(maxlen=topics.DEPTH)  # the latest observations' stamps
        self._readings: deque[float] = deque(maxlen=20)  # their times
        self._trouble = 0

    def run(self) -> None:
        """Connect, serve, and stop the robot however that ends."""
        settings = self.settings
        assert settings.port
        limits = settings.khepera.max_speed, settings.cmd_vel_timeout
        self._driver = DetachedDriver(settings.port, settings.baud, *limits)
        with contextlib.closing(self._driver):
            self.serve("continue", Empty, self._continue)
            super().run()

    def now(self) -> int:
        """Return the wall time."""
        self._stamp = max(self._stamp + 1, time.time_ns())
        return self._stamp

    def place(self, start: NDArray[Any]) -> None:
        """Begin to back off, or to wait. A user who moves the robot sets it at the start."""
        self.halt()
        self.live.reset(start)
        arena = self._khepera.arenas[int(start["arena"][0])]
        if self._odom_in_map is None or self.settings.between_episodes == "wait":
            drawn = self._khepera.pose(start["pose"][0], start["arena"][0]).tolist()
            self._start_pose = Pose(*arena.fixed_start() if arena.world.start else drawn)
            self._anchor()
            if self.settings.between_episodes == "back_off":
                self._start_pose = None  # it is there now, and may back off from there
        self._view.show_world(self.now(), int(start["arena"][0]))
        self._cleared, self._clear_by = False, time.monotonic() + LONGEST_BACKING

    def check_ready(self) -> None:
        """Also wait for the link, and for the robot to be clear."""
        super().check_ready()
        if self._driver.silence > BLIND_LIMIT:
            raise NotYetError("the robot does not answer")
        if self._cleared:
            return
        if self.settings.between_episodes == "wait":
            service = self.resolve_service_name("plant/continue")
            raise NotYetError(
                f"set the robot at its start; press Enter, or call {service}", patient=True
            )
        raise NotYetError("the robot is backing clear of walls")

    def begin(self) -> None:
        """Measure from where the robot really is."""
        self._anchor()
        self._start_pose = None
        start = self.live.start.copy()
        start["pose"] = self._state_pose()
        self.live.reset(start)
        self._commanded_at = time.monotonic()
        super().begin()

    def obey(self, command: tuple[float, ...], stamp: int | None) -> None:
        """Drive at once, unless the command answers an observation that is no longer true."""
        age = time.time_ns() - stamp if stamp and stamp in self._observed else 0
        if age > self.settings.cmd_vel_timeout * topics.NANOSECONDS:
            return
        self._commanded_at = time.monotonic()
        self._drive((int(command[0]), int(command[1])))

    def halt(self) -> None:
        """Stop the wheels."""
        self._drive(STOPPED)

    def advance(self) -> float:
        """Take a reading if one is due. What the robot did not report is not published."""
        if time.monotonic() < self._due:
            return self._due - time.monotonic()
        if self.episode.phase == "running" and self.episode.request.scored:
            if self._driver.silence > _LONGEST_GAP:
                self.end("the robot stopped answering")
            elif (
                time.monotonic() - self._commanded_at > _LONGEST_GAP + self.settings.cmd_vel_timeout
            ):
                self.end("the controller stopped answering")
        if reading := self._driver.read():
            self._view.odometry.update(*reading.travel, reading.seconds)
            if self._driver.silence <= BLIND_LIMIT:  # else we were suspended while it came
                self._readings.append(time.monotonic())
                self._take(reading)
        self._due = max(self._due + PERIOD, time.monotonic() + _MESSAGE_PAUSE)
        return self._due - time.monotonic()

    def inspect(self) -> None:
        """Also report the link's health."""
        super().inspect()
        health, times = self._driver.health, self._readings
        trouble = health.missing_replies + health.rejected_replies + health.reboots
        if self._driver.silence > BLIND_LIMIT:
            verdict = "error", "no readings" if self._driver.connected else "disconnected"
        else:
            verdict = ("warn", "bad replies") if trouble > self._trouble else ("ok", "connected")
        self._trouble = trouble
        rate = (len(times) - 1) / (time.monotonic() - times[0]) if len(times) > 1 else 0
        values = {
            "port": self.settings.port,
            "rate_hz": f"{rate:.1f}",
            **dataclasses.asdict(health),
        }
        self._view.show_health(self.now(), *verdict, values)

    def _take(self, reading: Reading) -> None:
        stamp, episode = self.now(), self.episode
        if episode.phase == "running":
            if time.monotonic() - self._commanded_at > self.settings.cmd_vel_timeout:
                self._commands_sent.append(STOPPED)  # as the driver has
            felt = [float(f) for f in touch(self._khepera.profile, reading, self._commands_sent)]
            if episode.observations:
                state = (*self._state_pose(), felt[0], *felt, *reading.travel)
                self.live.follow(self._commands_sent[-1], state)
            self._observed.append(stamp)
            self.observe([*map(float, reading.proximity), *felt[1:]], stamp)
        elif episode.phase == "ready" and not self._cleared:
            self._back_off(reading)
        self._view.show(stamp, self._pose, reading.proximity)

    def _back_off(self, reading: Reading) -> None:
        if self.settings.between_episodes == "back_off":
            # Nobody expects the robot to move before a controller or a person drives it.
            backing = self.episode.request.scored and time.monotonic() < self._clear_by
            wheels = backing_off(self._khepera.profile, reading) if backing else STOPPED
            self._drive(wheels)
            self._cleared = wheels == STOPPED

    def _drive(self, wheels: Wheels) -> None:
        self._commands_sent.append(wheels)
        self._driver.drive(wheels)

    def _continue(self, _: Empty) -> None:
        self._cleared = True

    def _anchor(self) -> None:
        if self._start_pose:
            self._odom_in_map = self._start_pose.then(self._view.odometry.pose.inverse())

    def _pose(self) -> Pose:
        return (self._odom_in_map or Pose()).then(self._view.odometry.pose)

    def _state_pose(self) -> tuple[float, float, float, float]:
        """Return the pose as kernels hold it."""
        x, y, heading = self._pose()
        origin = self._khepera.arenas[self.live.start["arena"][0]].origin
        return x - origin[0], y - origin[1], math.cos(heading), math.sin(heading)
