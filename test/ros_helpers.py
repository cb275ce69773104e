"""A real rclpy node with which tests listen to, and call, our nodes."""

import json
import time

import rclpy
from helpers import PATIENCE
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from neurogen_ros.nodes.messages import services
from neurogen_ros.nodes.messages.commands import commands_for
from neurogen_ros.settings.parts import make_task


def command_topic(settings):
    return commands_for(make_task(settings).plant, settings).topic


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


class Probe:
    def __init__(self, namespace):
        self._context = rclpy.Context()
        self._context.init([])
        self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {}

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "timed out"
            self._executor.spin_once(timeout_sec=0.01)
        return result

    def idle(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def listen(self, topic):
        """Return a list that grows with each message."""
        heard = []
        self.node.create_subscription(topic.type, topic.name, heard.append, topic.qos)
        return heard

    def speaker(self, topic):
        publisher = self.node.create_publisher(topic.type, topic.name, topic.qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def call(self, name, **values):
        """Return the reply's JSON, with ``ok``. Requests are built as any ROS user would."""
        parameters = [
            Parameter(key, value=value).to_parameter_msg() for key, value in values.items()
        ]
        result = self.request(name, services.Service, parameters=parameters).result
        return {"ok": result.successful, **json.loads(result.reason)}

    def request(self, name, kind, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.until(self._clients[name].service_is_ready)
        for _ in range(5):  # a reply can be lost during discovery
            future, deadline = (
                self._clients[name].call_async(kind.Request(**fields)),
                time.monotonic() + 5,
            )
            self.until(lambda: future.done() or time.monotonic() > deadline)  # noqa: B023
            if future.done():
                return future.result()
        raise AssertionError(f"no reply from {name}")

    def begin(self, **values):
        assert self.call("plant/reset", **values)["ok"]
        self.until(lambda: self.call("plant/start")["ok"])
