"""The simulated plants as nodes: in lockstep with a controller, in real time, or in batches."""

import math
import time
from abc import abstractmethod
from typing import Any

from numpy.typing import NDArray

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.requests import Evaluate, pack_measures
from neurogen_ros.nodes.roles.khepera_view import KheperaView
from neurogen_ros.nodes.roles.plant import PlantNode
from neurogen_ros.plants import cartpole
from neurogen_ros.plants.khepera import body
from neurogen_ros.plants.khepera.kinematics import Pose
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.driving import DrivingTask
from neurogen_ros.tasks.simulator import Simulator

_RECORDER_LEAD = topics.DEPTH // 4  # steps


class SimulatorNode(PlantNode):
    """In lockstep it steps only on the command whose stamp answers its last observation."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        self._period = round(self.task.period * topics.NANOSECONDS)
        self._time = self._recorded = 0  # ns
        self._command: tuple[float, ...] | None = None
        self._commanded_at = 0  # ns
        self._due = 0.0
        self._clock_publisher = self.publisher(topics.CLOCK)
        self._simulator = Simulator(self.task, Workers(settings.cores))
        self.serve("evaluate", Evaluate, self._evaluate)
        if settings.record:
            self.subscription(topics.RECORDED, self._on_recorded)

    @abstractmethod
    def show(self, *, moved: bool) -> None:
        """Publish what viewers want of the current state."""

    def now(self) -> int:
        """Return the simulated time."""
        return self._time

    def place(self, start: NDArray[Any]) -> None:
        """Teleport. Time moves on, so that no two episodes share a stamp."""
        self.live.reset(start)
        self._time += self._period
        self.halt()

    def begin(self) -> None:
        """Publish the first observation."""
        super().begin()
        self._recorded, self._due = self._time, time.monotonic() + self._pace()
        self._publish(moved=False)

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
        self.live.step(self._command or (0.0,) * len(self.task.ports.signed))
        self._time += self._period
        if lockstep:
            self.halt()
        self._publish(moved=True)
        return math.inf if lockstep else self._due - now

    def _pace(self) -> float:
        request = self.episode.request
        speed = request.speed or (math.inf if request.lockstep else 1.0)
        return self.task.period / speed

    def _publish(self, *, moved: bool) -> None:
        if self._clock_publisher.get_subscription_count():
            self._clock_publisher.publish(topics.CLOCK.type(clock=topics.stamp_of(self._time)))
        self.observe(self.live.observation, self._time)
        self.show(moved=moved)

    def _on_recorded(self, stamp: Any) -> None:
        self._recorded = max(self._recorded, topics.nanoseconds_of(stamp))

    def _evaluate(self, request: Evaluate) -> dict[str, Any]:
        outcomes = self._simulator(*request.unpack(self.trials_of(request)))
        return {"names": outcomes.names, "values": pack_measures(outcomes.values)}


class KheperaSimulator(SimulatorNode):
    """The simulated Khepera."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        if not settings.on_khepera:
            raise NeurogenError(f"the task {settings.task} needs cartpole_sim")
        super().__init__(settings, champion)
        assert isinstance(self.task, DrivingTask)
        self._khepera = self.task.khepera
        self._view = KheperaView(self, self._khepera)

    def place(self, start: NDArray[Any]) -> None:
        """Also show the trial's world."""
        super().place(start)
        self._view.show_world(self._time, int(start["arena"][0]))

    def show(self, *, moved: bool) -> None:
        """Publish the true pose, and odometry from the wheels."""
        state = self.live.state
        travel = state[body.LEFT_TRAVEL :] if moved else (0.0, 0.0)
        self._view.odometry.update(travel[0], travel[1], self.task.period)
        self._view.show(self._time, self._pose, self.live.observation)

    def inspect(self) -> None:
        """Also report health, as the bridge does."""
        super().inspect()
        self._view.show_health(self._time, "ok", "simulated", {})

    def _pose(self) -> Pose:
        return Pose(*self._khepera.pose(self.live.state, self.live.start["arena"][0]).tolist())


class CartPoleSimulator(SimulatorNode):
    """The simulated cart with one pole or two."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        if settings.on_khepera:
            raise NeurogenError(f"the task {settings.task} needs khepera_sim")
        super().__init__(settings, champion)
        self._joints = self.publisher(topics.JOINT_STATES)

    def show(self, *, moved: bool) -> None:
        """Publish the whole state, with the velocities that the controller is denied."""
        if self._joints.get_subscription_count():
            names = list(self.task.ports.observations)
            state = self.live.state[: 2 * len(names)]
            message = topics.JOINT_STATES.type(
                name=names, position=state[cartpole.X :: 2], velocity=state[cartpole.X_RATE :: 2]
            )
            message.header.stamp = topics.stamp_of(self._time)
            self._joints.publish(message)
