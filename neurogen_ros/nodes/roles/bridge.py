"""A real robot as a plant node, with the simulator's topics and episode services."""

import contextlib
import math
import time
from collections import deque

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import Position
from neurogen_ros.formats.profile import STOPPED, Wheels
from neurogen_ros.hardware.back_end import BLIND_LIMIT, BackEnd, Reading
from neurogen_ros.hardware.checks import check_back_end
from neurogen_ros.hardware.detached import DetachedDriver
from neurogen_ros.hardware.touch import backing_off, touch
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.requests import Empty
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.plant import PlantNode
from neurogen_ros.nodes.roles.robot_view import PoseView, RobotView
from neurogen_ros.nodes.roles.ros_robot import RosRobot
from neurogen_ros.plants.base import Starts
from neurogen_ros.plants.kinematics import Pose
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.schema import Settings

LONGEST_BACKING = 6.0  # s
_LONGEST_GAP = 1.0  # s without a reading that a scored episode survives
_MESSAGE_PAUSE = 0.004  # s for messages between two readings, however far behind the link is


class Bridge(PlantNode):
    """Reads a back end once a period. Its pose is dead reckoning from the world's start."""

    KEYS = (*PlantNode.KEYS, "port", "baud", "between_episodes")
    command_depth = 1  # a queue of old commands would keep the robot moving

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        assert self.plant.robot
        self._robot = self.plant.robot
        self._view = (PoseView if settings.plant == "ros" else RobotView)(self, self._robot)
        self._odom_in_map: Pose | None = None
        self._start_pose: Pose | None = None  # where the user sets the robot before an episode
        self._commands_sent = deque([STOPPED, STOPPED], maxlen=2)  # those that a reading spans
        self._commanded_at = self._due = self._clear_by = 0.0
        self._cleared = False
        self._stamp = 0
        self._observed: deque[tuple[int, float]] = deque(maxlen=topics.DEPTH)  # stamp, and when
        self._readings: deque[float] = deque(maxlen=20)  # their times

    @classmethod
    def check(cls, executable: str, settings: Settings) -> None:
        """It needs a back end."""
        if not settings.on_hardware:
            raise NeurogenError("the bridge needs plant:=ros, or plant:=hardware and a port")
        check_back_end(settings)

    def run(self) -> None:
        """Connect, serve, and stop the robot however that ends."""
        self._back_end = self._connect()
        with contextlib.closing(self._back_end):
            self.serve("continue", Empty, self._continue)
            super().run()

    def now(self) -> int:
        """Return the node's time, which under ``use_sim_time`` is that of ``/clock``."""
        self._stamp = max(self._stamp + 1, self.get_clock().now().nanoseconds)
        return self._stamp

    def position(self) -> Position:
        """It is the back end's."""
        return self._back_end.position

    def place(self, start: Starts) -> None:
        """Begin to back off, or to wait. A user who moves the robot sets it at the start."""
        self.halt()
        self.live.reset(start)
        arena = self._robot.arena(start[0])
        if self._odom_in_map is None or self.settings.between_episodes == "wait":
            drawn = self._robot.pose(self.live.state, start[0])
            self._start_pose = Pose(*arena.fixed_start()) if arena.world.start else drawn
            self._anchor()
            if self.settings.between_episodes == "back_off":
                self._start_pose = None  # it is there now, and may back off from there
        self._view.show_start(self.now(), start[0])
        self._cleared, self._clear_by = False, time.monotonic() + LONGEST_BACKING

    def check_ready(self) -> None:
        """Also wait for the link, and for the robot to be clear."""
        super().check_ready()
        if self._back_end.silence > BLIND_LIMIT:
            raise NotYetError("the robot does not answer")
        if self._cleared:
            return
        if self.settings.between_episodes == "wait":
            service = self.service_name("continue")
            raise NotYetError(
                f"set the robot at its start; press Enter, or call {service}", patient=True
            )
        raise NotYetError("the robot is backing clear of walls")

    def begin(self) -> None:
        """Measure from where the robot really is."""
        self._anchor()
        self._start_pose = None
        self.live.reset(self._robot.moved(self.live.start, self._pose()))
        self._commanded_at = time.monotonic()
        super().begin()

    def obey(self, command: tuple[float, ...], stamp: int | None) -> None:
        """Drive at once, unless the command answers an observation that is no longer true."""
        observed_at = next((at for own, at in reversed(self._observed) if own == stamp), math.inf)
        if time.monotonic() - observed_at > self.settings.cmd_vel_timeout:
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
            if self._back_end.silence > _LONGEST_GAP:
                self.end("the robot stopped answering")
            elif (
                time.monotonic() - self._commanded_at > _LONGEST_GAP + self.settings.cmd_vel_timeout
            ):
                self.end("the controller stopped answering")
        if reading := self._back_end.read():
            self._view.odometry.update(*reading.travel, reading.seconds)
            if self._back_end.silence <= BLIND_LIMIT:  # else we were suspended while it came
                self._readings.append(time.monotonic())
                self._take(reading)
        if not self._back_end.is_polled:
            return math.inf
        self._due = max(self._due + self._robot.period, time.monotonic() + _MESSAGE_PAUSE)
        return self._due - time.monotonic()

    def inspect(self) -> None:
        """Also report the link's health."""
        super().inspect()
        diagnosis, times = self._back_end.diagnose(), self._readings
        rate = (len(times) - 1) / (time.monotonic() - times[0]) if len(times) > 1 else 0
        diagnosis.values["rate_hz"] = f"{rate:.1f}"
        self._view.show_health(self.now(), diagnosis)

    def _connect(self) -> BackEnd:
        settings, robot = self.settings, self._robot
        if settings.plant == "ros":
            return RosRobot(self, robot)
        assert settings.port
        return DetachedDriver(
            settings.port, settings.baud, robot.max_speed, settings.cmd_vel_timeout
        )

    def _take(self, reading: Reading) -> None:
        stamp, episode = self.now(), self.episode
        if episode.phase == "running":
            if time.monotonic() - self._commanded_at > self.settings.cmd_vel_timeout:
                self._commands_sent.append(STOPPED)  # as the driver has
            felt = touch(self._robot.profile, reading, self._commands_sent)
            self.live.sense([*reading.sensors, *felt[1:]])
            if episode.observations:
                state = self._robot.followed(self.live.start[0], self._pose(), reading.travel, felt)
                self.live.follow(self._commands_sent[-1], state)
            self._observed.append((stamp, time.monotonic()))
            self.observe(self.live.observation, stamp)
        elif episode.phase == "ready" and not self._cleared:
            self._back_off(reading)
        self._view.show(stamp, self._pose, reading.sensors)

    def _back_off(self, reading: Reading) -> None:
        if self.settings.between_episodes == "back_off":
            # Nobody expects the robot to move before a controller or a person drives it.
            backing = self.episode.request.scored and time.monotonic() < self._clear_by
            robot = self._robot
            wheels = backing_off(robot.profile, reading, robot.max_speed) if backing else STOPPED
            self._drive(wheels)
            self._cleared = wheels == STOPPED

    def _drive(self, wheels: Wheels) -> None:
        self._commands_sent.append(wheels)
        self._back_end.drive(wheels)

    def _continue(self, _: Empty) -> None:
        self._cleared = True

    def _anchor(self) -> None:
        if self._start_pose:
            self._odom_in_map = self._start_pose.then(self._view.odometry.pose.inverse())

    def _pose(self) -> Pose:
        return (self._odom_in_map or Pose()).then(self._view.odometry.pose)
