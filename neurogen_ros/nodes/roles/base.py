"""What our nodes share: settings from arguments and parameters, and one single-threaded loop."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

import rclpy
from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.messages import services
from neurogen_ros.nodes.messages.topics import Topic
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.nodes.starting.graph import in_graph
from neurogen_ros.nodes.starting.parameters import parameter_overrides
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.settings.layers import parse_pairs
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import all_keys
from neurogen_ros.settings.schema import Settings

IDLE = 0.1  # s that a node with nothing due waits for a message
# Ours would be empty, and ROS does not start without a home folder that it can write them to.
_NO_LOG_FILE = ("--ros-args", "--disable-external-lib-logs", "--")


class NeurogenNode(Node):
    """A node whose settings come from an ``experiment`` or a ``champion``, and typed keys.

    Attributes:
        KEYS: Those that it uses, of the keys that say how a command is carried out.
    """

    NAME: ClassVar[str]
    NEEDS_CHAMPION: ClassVar = False
    KEYS: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(self.NAME, namespace=settings.namespace)
        self.settings, self.champion = settings, champion
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        fixed = ParameterDescriptor(read_only=True)
        used = self.used_keys(has_champion=champion is not None) - settings.unused.keys()
        for key, value in settings.dotted_values().items():
            if key in used and isinstance(value, bool | int | float | str):
                self.declare_parameter(key, value, fixed, ignore_override=True)

    @classmethod
    def used_keys(cls, *, has_champion: bool) -> set[str]:
        """Return the keys that can have an effect on this node."""
        return {"namespace", "discovery", *cls.KEYS, *(["regrow"] if has_champion else [])}

    @classmethod
    def check(cls, executable: str, settings: Settings) -> None:
        """Raise a NeurogenError if this is not the node that some settings call for."""

    @classmethod
    def load(cls, executable: str, typed: dict[str, Any]) -> tuple[Settings, Champion | None]:
        """Return its settings, and its champion if it has one."""
        has_champion = "champion" in typed or cls.NEEDS_CHAMPION
        unused = all_keys().keys() - cls.used_keys(has_champion=has_champion)
        if not in_graph() and (others := [key for key in typed if key in unused]):
            raise NeurogenError(f"{others[0]}: has no effect: {executable} does not use it")
        if has_champion:
            champion = load_champion(typed.pop("champion", None), typed, "champion_node")
            # A node on its own may be asked for any trials.
            settings = champion.settings.for_held_out_trials() if in_graph() else champion.settings
        else:
            champion, settings = None, load_settings(typed.pop("experiment", None), typed, "node")
        cls.check(executable, settings)
        return settings, champion

    @classmethod
    def main(cls, executable: str, arguments: list[str]) -> None:
        """Load the settings, then start ROS, run the node and clean up."""
        split = arguments.index("--ros-args") if "--ros-args" in arguments else len(arguments)
        ros_arguments = [cls.NAME, *_NO_LOG_FILE, *arguments[split:]]
        typed = parameter_overrides(ros_arguments) | parse_pairs(arguments[:split])
        settings, champion = cls.load(executable, typed)
        os.environ.update(discovery_environment(settings.discovery, settings.plant))
        try:
            rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise NeurogenError(f"ROS cannot start with these arguments: {error}") from None
        try:
            cls(settings, champion).run()
        finally:
            rclpy.shutdown()

    def run(self) -> None:
        """Serve until interrupted."""
        while True:
            self.spin(self.poll())

    def poll(self) -> float:
        """Do what is due, and return the seconds until more may be."""
        return IDLE

    def spin(self, seconds: float) -> None:
        """Handle one message or request, waiting at most this long for it."""
        self._executor.spin_once(timeout_sec=min(max(seconds, 0.0), IDLE))

    def publisher(self, topic: Topic) -> Any:
        """Return a publisher. Each default event handler would slow every turn of the loop."""
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(topic.type, topic.name, topic.qos, event_callbacks=quiet)

    def subscription(
        self, topic: Topic, callback: Callable[..., None], *, raw: bool = False
    ) -> Any:
        """Return a subscription."""
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            topic.type, topic.name, callback, topic.qos, event_callbacks=quiet, raw=raw
        )

    def serve[ModelT: BaseModel](
        self, name: str, model: type[ModelT], handler: Callable[[ModelT], BaseModel | None]
    ) -> None:
        """Offer one of our services, as ``<node>/<name>``."""
        self.create_service(
            services.Service,
            f"{self.NAME}/{name}",
            lambda request, response: services.respond(request, response, model, handler),
        )
