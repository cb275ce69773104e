"""Run episodes on other nodes: in batches by one service, or one at a time over topics."""

import logging
import math
import os
import select
import sys
import time
import uuid
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.network import Network
from neurogen_ros.nodes.messages import services, topics
from neurogen_ros.nodes.messages.requests import (
    Empty,
    Evaluate,
    Load,
    Named,
    Reset,
    fingerprint,
    unpack_measures,
)
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.base import IDLE, NeurogenNode
from neurogen_ros.nodes.starting.graph import PARENT_VARIABLE
from neurogen_ros.tasks.base import Outcomes, Trials

_log = logging.getLogger(__name__)

TRIES = 3
STARTING_TIME = 120.0  # s for a node to appear at first, if no graph watches over it
RETURNING_TIME = 20.0  # s for it to come back
REPLY_TIME = 3.0  # s
STALL_TIME = 3.0  # s without a step, beyond the pace
_STEPS_A_CALL = 100_000_000
_SLOWEST_RATE = 1e8  # link updates a second that a plant is allowed before it counts as hung
_LINKS_A_STEP = 20  # what the plant's own step costs, in links


class SpoiltEpisodeError(NeurogenError):
    """An episode went wrong in a way that running it again may mend."""


class Conductor:
    """The client of the plant, the controller and the recorder. A fault never becomes a result."""

    def __init__(
        self, node: NeurogenNode, on_episode: Callable[[Trials], None] = lambda _: None
    ) -> None:
        self.node, self._settings, self._on_episode = node, node.settings, on_episode
        self._experiment = fingerprint(node.settings)
        self._clients: dict[str, Any] = {}
        self._marked: str | None = None  # the last episode that the plant marked as over
        node.subscription(topics.EPISODE, self._on_mark)

    def by_service(self, batch: Batch, trials: Trials) -> Outcomes:
        """Have the plant run the batch in compiled code."""
        most = max(1, _STEPS_A_CALL // (trials.count * trials.steps))
        values, names = [], ()
        for first in range(0, len(batch), most):
            whole = len(batch) <= most
            part = batch if whole else batch.take(np.arange(first, min(first + most, len(batch))))
            links = (len(part.links) * part.frame.sweeps + _LINKS_A_STEP * len(part)) * trials.count
            timeout = REPLY_TIME + links * trials.steps / _SLOWEST_RATE
            reply = self.call(
                "plant/evaluate", Evaluate.of(part, trials, self._experiment), timeout
            )
            values.append(unpack_measures(reply["values"]))
            names = tuple(reply["names"])
        shape = len(batch), trials.count, len(names)
        return Outcomes(trials, names, np.concatenate(values).reshape(shape))

    def by_topics(self, batch: Batch, trials: Trials) -> Outcomes:
        """Have the controller and the plant close the loop for each episode."""
        return self.episodes(map(batch.network, range(len(batch))), trials)

    def episodes(self, networks: Iterable[Network], trials: Trials) -> Outcomes:
        """Do the same for networks whose neurons have names."""
        results = []
        for network in networks:
            for trial in range(trials.count):
                results.append(self.scored(network, trials, trial, trials.purpose))
                self._on_episode(trials)
        values = np.array([[*measures.values()] for measures in results], np.float32)
        return Outcomes(
            trials, tuple(results[0]), values.reshape(-1, trials.count, len(results[0]))
        )

    def scored(self, network: Network, trials: Trials, trial: int, label: str) -> dict[str, float]:
        """Return the measures of one whole episode, which is run again if it is spoilt."""
        settings = self._settings
        speed = float(settings.rviz) if settings.speed is None else settings.speed
        request = Reset(
            purpose=trials.purpose,
            number=trials.number,
            trials=trials.count,
            trial=trial,
            steps=trials.steps,
            lockstep=settings.plant == "sim",
            scored=True,
            speed=speed,
            label=label,
        )
        for _ in range(TRIES - 1):
            try:
                return self.episode(network, request)
            except SpoiltEpisodeError as error:
                _log.warning("Running an episode again: %s", error)
        return self.episode(network, request)

    def episode(self, network: Network | None, request: Reset) -> dict[str, float]:
        """Run one episode to its end, and return its measures.

        Raises:
            SpoiltEpisodeError: if it stalled or failed, or a node was restarted during it.
        """
        named = Named(episode=uuid.uuid4().hex)
        request = request.model_copy(update={**dict(named), "experiment": self._experiment})
        if self._settings.record:
            # The recorder needs the others' topics, which they offer once they have compiled.
            self.call("plant/status", Empty())
            if network:
                self.call("controller/status", Empty())
            self.call("recorder/sync", Named())
        since = self.call("plant/reset", request)["since"]
        if network:
            text = network.model_dump_json()
            self.call("controller/load", Load(episode=named.episode, network=text, since=since))
        try:
            self.call("plant/start", named)
        except services.RefusedError as error:
            raise SpoiltEpisodeError(str(error)) from None
        status = self._await_end(request)
        if network:
            answered = self.call("controller/status", Empty())
            in_step = answered["steps"] == status["steps"] or not request.lockstep
            if answered["episode"] != named.episode or not in_step:
                raise SpoiltEpisodeError("the commands did not all come from the loaded network")
        if self._settings.record:
            self.call("recorder/sync", named)
        measures: dict[str, float] = status["measures"]
        return measures

    def call(self, service: str, values: Model, timeout: float = REPLY_TIME) -> dict[str, Any]:
        """Return a service's reply, repeating the request while the node says "not yet"."""
        deadline, told = time.monotonic() + RETURNING_TIME, False
        while True:
            try:
                return services.decode_reply(self._exchange(service, values, timeout), service)
            except NotYetError as error:
                if error.patient:
                    if not told:
                        _log.warning("Waiting: %s", error)
                    told, deadline = True, time.monotonic() + RETURNING_TIME
                    self._pass_on_enter()
                elif time.monotonic() > deadline:
                    raise NeurogenError(f"{service}: {error}") from None
                time.sleep(IDLE if error.patient else 0.01)

    def _exchange(self, service: str, values: Model, timeout: float) -> Any:
        patience = RETURNING_TIME
        if service not in self._clients:
            # Compiling takes as long as the machine needs, and a graph ends if a node dies.
            patience = math.inf if PARENT_VARIABLE in os.environ else STARTING_TIME
            self._clients[service] = self.node.create_client(services.Service, service)
        client, request = self._clients[service], services.encode_request(values)
        for _ in range(TRIES):
            if not self._spin_until(client.service_is_ready, patience, 0.01):
                raise NeurogenError(f"{service}: no node has offered it for {patience:.0f} s")
            # spin_until_future_complete leaks tasks on Jazzy, and slows with every call.
            future = client.call_async(request)
            if self._spin_until(future.done, timeout, IDLE):
                return future.result()
            client.remove_pending_request(future)
            patience = RETURNING_TIME
        raise NeurogenError(
            f"{service}: no reply to {TRIES} tries of {timeout:.0f} s; the node hangs"
        )

    def _spin_until(self, condition: Any, seconds: float, interval: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            self.node.spin(interval)
        return True

    def _await_end(self, request: Reset) -> dict[str, Any]:
        steps, patience = -1, STALL_TIME + (0.1 / request.speed if request.speed else 0)
        while True:
            self._spin_until(lambda: self._marked == request.episode, patience, IDLE)
            status = self.call("plant/status", Empty())
            if status["episode"] != request.episode:
                raise SpoiltEpisodeError("the plant was restarted or reset during an episode")
            if status["phase"] == "ended":
                return status
            if status["phase"] == "failed":
                raise SpoiltEpisodeError(f"an episode failed: {status['failure']}")
            if status["steps"] == steps and request.lockstep:
                raise SpoiltEpisodeError("an episode stalled: the controller or recorder is silent")
            steps = status["steps"]

    def _on_mark(self, message: Any) -> None:
        self._marked = topics.ended_episode(message.data)

    def _pass_on_enter(self) -> None:
        if sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline():
            self.call("plant/continue", Empty())
