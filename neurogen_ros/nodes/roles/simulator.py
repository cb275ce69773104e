"""Any simulated plant as a node: in lockstep with a controller, in real time, or in batches."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.errors import NeurogenError
from neurogen_ros.hardware.back_end import Diagnosis
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.replies import Evaluated
from neurogen_ros.nodes.messages.requests import Evaluate
from neurogen_ros.nodes.roles.plant import PlantNode
from neurogen_ros.nodes.roles.robot_view import RobotView
from neurogen_ros.plants.base import LAMP, Starts
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.parts import plant_executable
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.simulator import Simulator
from neurogen_ros.tasks.trials import Trials

_RECORDER_LEAD = topics.DEPTH // 4  # steps


class SimulatorNode(PlantNode):
    """In lockstep it steps only on the command whose stamp answers its last observation."""

    KEYS = (*PlantNode.KEYS, "speed", "workers", "controller", "record")
    SETTABLE = ("speed",)

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        self._period = round(self.plant.period * topics.NANOSECONDS)
        self._time = self._recorded = 0  # ns
        self._command: tuple[float, ...] | None = None
        self._commanded_at = 0  # ns
        self._due = 0.0
        self._clock_publisher = self.publisher(topics.CLOCK)
        self._view = RobotView(self, self.plant.robot) if self.plant.robot else None
        self._joints = None if self._view else self.publisher(topics.JOINT_STATES)
        self._lamps = self.publisher(topics.LAMPS) if self.plant.switches() else None
        self._speed: float | None = None  # once its parameter is set, in place of a request's
        self._simulator = Simulator(self.task, Workers(settings.cores))
        self._coming: Trials | None = None  # what the next generation is likely to ask for
        self.serve("evaluate", Evaluate, self._evaluate)
        if settings.record:
            self.subscription(topics.RECORDED, self._on_recorded)

    @classmethod
    def check(cls, executable: str, settings: Settings) -> None:
        """Each plant's simulator has a name of its own, and none drives a real robot."""
        needed = plant_executable(settings)
        if executable != needed:
            raise NeurogenError(f"with these settings, the task {settings.task} needs {needed}")

    def declare_settings(self, typed: Mapping[str, Any]) -> None:
        """Let ``speed`` be changed."""
        super().declare_settings(typed)
        self.add_on_set_parameters_callback(self._on_parameters)

    def poll(self) -> float:
        """Also draw the next generation's starts, while the evolver breeds it."""
        coming, self._coming = self._coming, None
        if coming:
            with contextlib.suppress(NeurogenError):  # it comes again if they are asked for
                self._simulator.starts(coming)
        return super().poll()

    def now(self) -> int:
        """Return the simulated time."""
        return self._time

    def place(self, start: Starts) -> None:
        """Teleport. Time moves on, so that no two episodes share a stamp."""
        self.live.reset(start)
        self._time += self._period
        self.halt()
        if self._view:
            self._view.show_start(self._time, start[0])

    def begin(self) -> None:
        """Publish the first observation."""
        super().begin()
        self._show_speed()
        self._recorded, self._due = self._time, time.monotonic() + self._pace()
        self._publish()

    def obey(self, command: tuple[float, ...], stamp: int | None) -> None:
        """Keep the command for the next step."""
        if not self.episode.request.lockstep or stamp == self._time:
            self._command, self._commanded_at = command, self._time

    def halt(self) -> None:
        """Forget the last command."""
        self._command = None

    def advance(self) -> float:
        """Step once, unless something must be waited for. The pace never changes a result."""
        lockstep = self.episode.request.lockstep
        ahead = self.settings.record and self._time - self._recorded > _RECORDER_LEAD * self._period
        if self.episode.phase != "running" or ahead or (lockstep and self._command is None):
            return math.inf
        now = time.monotonic()
        if now < self._due:
            return self._due - now
        self._due = max(self._due + self._pace(), now)  # after a delay, do not race to catch up
        if self._time - self._commanded_at >= self.settings.cmd_vel_timeout * topics.NANOSECONDS:
            self.halt()
        self.live.step(self._command or (0.0,) * len(self.task.ports.motors))
        self._time += self._period
        if lockstep:
            self.halt()
        self._publish()
        return math.inf if lockstep else self._due - now

    def inspect(self) -> None:
        """Also report a robot's health, as the bridge does."""
        super().inspect()
        if self._view:
            self._view.show_health(self._time, Diagnosis("ok", "simulated", {}))

    def _pace(self) -> float:
        request = self.episode.request
        speed = request.speed if self._speed is None else self._speed
        return self.plant.period / (speed or (math.inf if request.lockstep else 1.0))

    def _show_speed(self) -> None:
        """Until a user sets the parameter, it follows what each episode was asked for."""
        asked = self.episode.request.speed
        is_ours = self._speed is None and self.has_parameter("speed")
        if is_ours and self.get_parameter("speed").value != asked:
            self.set_parameters([Parameter("speed", value=asked)])
            self._speed = None

    def _on_parameters(self, parameters: list[Any]) -> SetParametersResult:
        for speed in (own.value for own in parameters if own.name == "speed"):
            if type(speed) not in (int, float) or not 0 <= speed < math.inf:
                return SetParametersResult(reason="speed: should be a number, 0 or more")
            self._speed = speed
            self._due = min(self._due, time.monotonic() + self._pace())
        return SetParametersResult(successful=True)

    def _publish(self) -> None:
        if self._clock_publisher.get_subscription_count():
            self._clock_publisher.publish(topics.CLOCK.type(clock=topics.stamp_of(self._time)))
        observation, state = self.live.observation, self.live.state
        self.observe(observation, self._time)
        if self._lamps and self._lamps.get_subscription_count():
            self._lamps.publish(self._lamps_message(state))
        if self._view:
            robot, start = self._view.robot, self.live.start[0]
            self._view.odometry.update(*robot.travel(state), robot.period)
            self._view.show(self._time, lambda: robot.pose(state, start), observation)
        elif self._joints and self._joints.get_subscription_count():
            message = topics.JOINT_STATES.type(**self.plant.joints(state)._asdict())
            message.header.stamp = topics.stamp_of(self._time)
            self._joints.publish(message)

    def _lamps_message(self, state: list[float]) -> Any:
        series = self.plant.series(np.array([state]), self.live.start[0])
        levels = {n.removeprefix(LAMP): own[0] for n, own in series.items() if n.startswith(LAMP)}
        message = topics.LAMPS.type(name=list(levels), position=list(levels.values()))
        message.header.stamp = topics.stamp_of(self._time)
        return message

    def _on_recorded(self, stamp: Any) -> None:
        self._recorded = max(self._recorded, topics.nanoseconds_of(stamp))

    def _evaluate(self, request: Evaluate) -> Evaluated:
        batch, trials = request.unpack(self.trials_of(request))
        if trials.purpose == "training":
            self._coming = dataclasses.replace(trials, number=trials.number + 1)
        return Evaluated.of(self._simulator(batch, trials))
