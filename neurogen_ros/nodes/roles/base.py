"""What our nodes share: settings from arguments and parameters, and one single-threaded loop."""

import logging
import math
import os
import time
from collections.abc import Callable, Mapping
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
from neurogen_ros.nodes.roles.logs import log_through
from neurogen_ros.nodes.starting.discovery import discovery_environment
from neurogen_ros.nodes.starting.graph import NO_LOG_FILE, in_graph, split_arguments
from neurogen_ros.nodes.starting.parameters import node_parameters
from neurogen_ros.process import error_line
from neurogen_ros.runs.champion import Champion, load_champion
from neurogen_ros.settings.layers import parse_pairs
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.parts import all_keys
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.typed_form import typed_form

_log = logging.getLogger(__name__)

IDLE = 0.1  # s that a node with nothing due waits for a message
QUIET_WAIT = 4.0  # s that it waits for another node before it says so


class NeurogenNode(Node):
    """A node whose settings come from an ``experiment`` or a ``champion``, and typed keys.

    Attributes:
        KEYS: Those that it uses, of the keys that say how a command is carried out.
        SETTABLE: Those whose parameters are not read-only.
    """

    NAME: ClassVar[str]
    NEEDS_CHAMPION: ClassVar = False
    KEYS: ClassVar[tuple[str, ...]] = ()
    SETTABLE: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(self.NAME, namespace=settings.namespace)
        self.settings, self.champion = settings, champion
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self)
        self._speaks_at = math.inf if in_graph() else time.monotonic() + QUIET_WAIT
        log_through(self.get_logger())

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
    def main(cls, executable: str, arguments: list[str]) -> int:
        """Load the settings, then start ROS, run the node and clean up. Return the exit status."""
        pairs, for_ros = split_arguments(arguments)
        ros_arguments = [cls.NAME, *NO_LOG_FILE, *for_ros]
        typed: dict[str, Any] = parse_pairs(pairs)
        if not in_graph():  # else its parameters are among the keys
            typed = node_parameters([cls.NAME], typed.get("namespace"), for_ros) | typed
        settings, champion = cls.load(executable, dict(typed))
        os.environ.update(discovery_environment(settings.discovery, settings.plant))
        try:
            rclpy.init(args=ros_arguments, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise NeurogenError(f"ROS cannot start with these arguments: {error}") from None
        try:
            node = cls(settings, champion)
            node.declare_settings(typed)
            node.run()
        except NeurogenError as error:
            _log.error("%s", error_line(error))  # while /rosout can still hear it
            return 1
        finally:
            log_through(None)
            rclpy.shutdown()
        return 0

    def declare_settings(self, typed: Mapping[str, Any]) -> None:
        """Declare parameters that, given back to a node, make it the same as this one."""
        has_champion, keys = self.champion is not None, all_keys()
        values = typed_form(self.settings, typed, has_champion=has_champion)
        values["namespace"] = self.get_namespace()
        if "speed" not in self.settings.unused:
            is_paced = has_champion or self.settings.rviz or not in_graph()
            values.setdefault("speed", 1.0 if is_paced else 0.0)
        used = self.used_keys(has_champion=has_champion)
        for name, value in values.items():
            if name in used or name not in keys:
                settable = name in self.SETTABLE
                meaning = keys[name].info.description if name in keys else "A name or a file."
                descriptor = ParameterDescriptor(
                    description=meaning, read_only=not settable, dynamic_typing=settable
                )
                self.declare_parameter(name, value, descriptor, ignore_override=True)

    def run(self) -> None:
        """Serve until interrupted."""
        while True:
            self.spin(self.poll())
            self.say_what_is_awaited()

    def awaited(self) -> str:
        """Name what it can do nothing without, if anything."""
        return ""

    def say_what_is_awaited(self) -> None:
        """Do so once, a little after a node was started on its own."""
        if time.monotonic() > self._speaks_at:
            self._speaks_at = math.inf
            if what := self.awaited():
                _log.info("Waiting for %s", what)

    def poll(self) -> float:
        """Do what is due, and return the seconds until more may be."""
        return IDLE

    def spin(self, seconds: float) -> None:
        """Handle one message or request, waiting at most this long for it."""
        self._executor.spin_once(timeout_sec=min(max(seconds, 0.0), IDLE))

    def spin_until(self, condition: Callable[[], bool], seconds: float, interval: float) -> bool:
        """Return whether a condition came to hold in time. It is tested at least each interval."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.spin(interval)
        return True

    def take_all(self) -> None:
        """Handle every message that has arrived. The executor would take a turn for each."""
        for subscription in self.subscriptions:
            with subscription.handle:
                while taken := subscription.handle.take_message(
                    subscription.msg_type, subscription.raw
                ):
                    subscription.callback(*taken[: 2 if subscription.raw else 1])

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

    def service_name(self, name: str) -> str:
        """Return the full name of one of its services."""
        return self.resolve_service_name(f"{self.NAME}/{name}")

    def serve[ModelT: BaseModel](
        self, name: str, model: type[ModelT], handler: Callable[[ModelT], BaseModel | None]
    ) -> None:
        """Offer one of our services, as ``<node>/<name>``."""
        self.create_service(
            services.Service,
            f"{self.NAME}/{name}",
            lambda request, response: services.respond(request, response, model, handler),
        )
