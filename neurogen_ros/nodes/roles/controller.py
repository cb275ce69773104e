"""The controller node: a network that answers each observation with one command."""

from typing import Any

from rclpy.duration import Duration

from neurogen_ros.errors import NeurogenError
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.controller import Controller
from neurogen_ros.network.network import Learning
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.messages.commands import commands_for
from neurogen_ros.nodes.messages.replies import Answered
from neurogen_ros.nodes.messages.requests import Empty, Load
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.starting.graph import in_graph
from neurogen_ros.plants import PLANTS
from neurogen_ros.runs.champion import Champion
from neurogen_ros.settings.parts import make_task
from neurogen_ros.settings.schema import Settings

_STOPPING_TIME = 0.3  # s to wait for the last command to be received


class ControllerNode(NeurogenNode):
    """Silent until it has a network. Observations drive it, so it needs no clock."""

    NAME = "controller"
    KEYS = ("autostart", "plant", "record", "enable_stamped_cmd_vel")

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        task = make_task(settings)
        self._ports, self._commands = task.ports, commands_for(task.plant, settings)
        self._names = list(self._ports.observations)
        idle = Batch.idle(self._ports.signed).network(0)
        Controller(idle, self._ports).step([0.0] * len(self._names))  # compiles
        self._network = champion.controller() if champion and settings.autostart else None
        self._episode, self._since, self._steps = "", 0, 0
        self._has_commanded = False
        self._publisher = self.publisher(self._commands.topic)
        self._activations = self.publisher(topics.ACTIVATIONS)
        self._loaded = self.publisher(topics.NETWORK)
        if champion and self._network:
            self._loaded.publish(topics.NETWORK.type(data=champion.network.model_dump_json()))
        self._observations = self.subscription(topics.OBSERVATION, self._on_observation)
        self.serve("load", Load, self._load)
        self.serve("status", Empty, lambda _: Answered(episode=self._episode, steps=self._steps))

    @classmethod
    def used_keys(cls, *, has_champion: bool) -> set[str]:
        """Add those that decide the ports, and how a champion learns."""
        ports = (key for plant in PLANTS.values() for key in plant.PORT_KEYS)
        learning = Learning.declared() if has_champion else {}
        return {*super().used_keys(has_champion=has_champion), "task", *ports, *learning}

    def run(self) -> None:
        """Serve, and end with a stop, since whatever it drives may have no watchdog."""
        # A command's own simulator ends with it, and its bag holds one command for each step.
        is_own_simulator = in_graph() and self.settings.plant == "sim"
        try:
            super().run()
        finally:
            if self._has_commanded and not is_own_simulator:
                # A stamp of zero answers no observation, so a plant in lockstep takes no step.
                stop = self._commands.write([0.0] * len(self._ports.motors), topics.stamp_of(0))
                self._publisher.publish(stop)
                self._publisher.wait_for_all_acked(Duration(seconds=_STOPPING_TIME))

    def awaited(self) -> str:
        """It needs a network, and then a plant."""
        if self._network is None:
            return f"a network: give champion:=NAME, or call {self.service_name('load')}"
        return "" if self._has_commanded else f"a plant to publish {self._observations.topic_name}"

    def _load(self, request: Load) -> None:
        if request.episode and request.episode == self._episode:
            return
        if request.robot >= max(1, len(self.settings.robots)):
            raise NeurogenError("robot: the controller's list has no such place")
        network = Controller(request.parsed(), self._ports, request.robot)
        recorders = 1 if self.settings.record else 0
        heard = self._publisher.get_subscription_count() > recorders
        if request.episode and not (heard and self._observations.get_publisher_count()):
            raise NotYetError("the controller is not connected to the plant's topics")
        self._network, self._episode, self._since = network, request.episode, request.since
        self._steps, self._commands.robot = 0, request.robot
        self._loaded.publish(topics.NETWORK.type(data=request.network))

    def _on_observation(self, message: Any) -> None:
        stamp = message.header.stamp
        if self._network is None or topics.nanoseconds_of(stamp) < self._since:
            return
        try:
            if message.name != self._names:
                raise NeurogenError(f"an observation's names are {', '.join(self._names)}")
            command = self._network.step(message.position)
        except NeurogenError as error:
            self.get_logger().warning(f"Ignoring a message: {error}", throttle_duration_sec=5)
            return
        self._has_commanded = True
        self._publisher.publish(self._commands.write(command, stamp))
        self._steps += 1
        if self._activations.get_subscription_count():
            values = self._network.activations
            shown = topics.ACTIVATIONS.type(name=list(values), position=list(values.values()))
            shown.header.stamp = stamp
            self._activations.publish(shown)
