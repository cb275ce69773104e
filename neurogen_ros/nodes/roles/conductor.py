"""Run episodes on other nodes: in batches by one service, or one at a time over topics."""

import contextlib
import logging
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.episodes import Mark, Status, read_mark
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.network import Network
from neurogen_ros.nodes.messages import services, topics
from neurogen_ros.nodes.messages.replies import Answered, Done, Evaluated
from neurogen_ros.nodes.messages.requests import (
    Empty,
    Evaluate,
    Load,
    Named,
    Reset,
    fingerprint,
)
from neurogen_ros.nodes.roles.base import IDLE, NeurogenNode
from neurogen_ros.nodes.roles.calling import Caller
from neurogen_ros.runs.observer import Observer, StoppedError
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.trials import Outcomes, Purpose, Trials

_log = logging.getLogger(__name__)

EPISODE_TRIES = 3
STALL_TIME = 3.0  # s without a step, beyond the pace
_STEPS_A_CALL = 100_000_000
_SLOWEST_RATE = 1e8  # link updates a second that a plant is allowed before it counts as hung
_LINKS_A_STEP = 20  # what the plant's own step costs, in links
_LINKS_A_LOOPING_STEP = 10_000  # the same, for a task file with loops


class SpoiltEpisodeError(NeurogenError):
    """An episode went wrong in a way that running it again may mend."""


class ResetError(SpoiltEpisodeError):
    """Someone else reset the plant, or it was restarted.

    Attributes:
        status: The plant's, since then.
        steps: Those that our episode had made, if that is known.
    """

    def __init__(self, status: Status, steps: int = 0) -> None:
        super().__init__("the plant was restarted or reset during an episode")
        self.status, self.steps = status, steps


class _HeldError(Exception):
    """A user has paused or stopped the job."""


class Conductor:
    """The client of the plant, the controller and the recorder. A fault never becomes a result."""

    def __init__(
        self,
        node: NeurogenNode,
        task: Task[Any],
        on_episode: Callable[[Trials], None] = lambda _: None,
        observer: Observer | None = None,
    ) -> None:
        self._observer = observer or Observer()
        self.node, self._settings, self._on_episode = node, node.settings, on_episode
        self._task, self._experiment = task, fingerprint(node.settings)
        # A champion's own network has the names that ``activations`` should show.
        self._named = node.champion.network if node.champion and node.NEEDS_CHAMPION else None
        self.caller = Caller(node)
        self._ended: Mark | None = None  # of the last episode that the plant marked as over
        node.subscription(topics.EPISODE, self._on_mark)

    def route(self, batch: Batch, trials: Trials, shown: Purpose) -> Outcomes:
        """Run a batch as the settings say. ``shown`` is the purpose that is worth watching.

        In simulation the routes agree, so trials of any other need not crawl over topics.
        """
        settings = self._settings
        watched = settings.evaluation == "topics" or (shown == "held_out" and settings.is_watched)
        if settings.on_hardware:
            return self.by_topics(batch, trials)
        if watched and trials.purpose == shown:
            with contextlib.suppress(StoppedError):  # the service ends the generation at once
                return self.by_topics(batch, trials)
        return self.by_service(batch, trials)

    def by_service(self, batch: Batch, trials: Trials) -> Outcomes:
        """Have the plant run the batch in compiled code."""
        most = max(1, _STEPS_A_CALL // (trials.count * trials.steps))
        own_step = _LINKS_A_LOOPING_STEP if self._task.may_hang else _LINKS_A_STEP
        parts = []
        for first in range(0, len(batch), most):
            whole = len(batch) <= most
            part = batch if whole else batch.take(np.arange(first, min(first + most, len(batch))))
            links = (len(part.links) * part.frame.sweeps + own_step * len(part)) * trials.count
            work = links * trials.steps / _SLOWEST_RATE
            request = Evaluate.of(part, trials, self._experiment)
            reply = self.caller.call("plant/evaluate", request, Evaluated, work)
            parts.append(reply.outcomes(trials))
        return Outcomes(trials, parts[0].names, np.concatenate([part.array for part in parts]))

    def by_topics(self, batch: Batch, trials: Trials) -> Outcomes:
        """Have the controller and the plant close the loop for each episode."""
        results = []
        for index in range(len(batch)):
            network = self._named or batch.network(index)
            for trial in range(trials.count):
                results.append(self.scored(network, trials, trial, trials.purpose))
                self._on_episode(trials)
        values = np.array([[*measures.values()] for measures in results], np.float32)
        return Outcomes(
            trials, tuple(results[0]), values.reshape(-1, trials.count, len(results[0]))
        )

    def scored(self, network: Network, trials: Trials, trial: int, label: str) -> dict[str, float]:
        """Return the measures of one whole episode, which is run again if it is spoilt or paused.

        Raises:
            StoppedError: if a user stops the job first.
        """
        settings = self._settings
        usual_speed = 1.0 if settings.rviz else 0.0
        speed = usual_speed if settings.speed is None else settings.speed
        request = Reset(
            purpose=trials.purpose,
            number=trials.number,
            trials=trials.count,
            trial=trial,
            steps=trials.steps,
            lockstep=not settings.on_hardware,
            scored=True,
            speed=speed,
            label=label,
        )
        spoilt = 0
        while self._observer.may_go_on():
            try:
                return self.episode(network, request)
            except _HeldError:
                self.caller.call("plant/stop", Named(), Status)
            except SpoiltEpisodeError as error:
                if (spoilt := spoilt + 1) == EPISODE_TRIES:
                    raise
                _log.warning("Running an episode again: %s", error)
        raise StoppedError

    def episode(self, network: Network | None, request: Reset) -> dict[str, float]:
        """Run one episode to its end, and return its measures.

        Raises:
            SpoiltEpisodeError: if it stalled or failed, or a node was restarted during it.
        """
        named = Named(episode=uuid.uuid4().hex)
        request = request.model_copy(update={**dict(named), "experiment": self._experiment})
        if self._settings.record:
            self.await_recorder()
        ready = self.caller.call("plant/reset", request, Status)
        if network:
            text = network.model_dump_json()
            load = Load(episode=named.episode, network=text, since=ready.since, robot=ready.robot)
            self.caller.call("controller/load", load, Done)
        try:
            # The robot may be backing off first, for longer than a pause should wait.
            self.caller.call("plant/start", named, Status, meanwhile=self._raise_if_held)
        except services.RefusedError:
            raise ResetError(self.status()) from None
        status = self._await_end(request)
        if network:
            answered = self.caller.call("controller/status", Empty(), Answered)
            # A user may stop an episode that is not scored between a command and its step.
            spare = (0,) if request.scored else (0, 1)
            in_step = answered.steps - status.steps in spare or not request.lockstep
            if answered.episode != named.episode or not in_step:
                raise SpoiltEpisodeError("the commands did not all come from the loaded network")
        if self._settings.record:
            self.caller.call("recorder/sync", named, Done)
        assert status.measures
        return status.measures

    def await_recorder(self) -> None:
        """Return once it hears the others' topics, which they offer when they have compiled."""
        self.status()
        if self._settings.controller:
            self.caller.call("controller/status", Empty(), Answered)
        self.caller.call("recorder/sync", Named(), Done)

    def status(self) -> Status:
        """Return the plant's, once it has started."""
        return self.caller.call("plant/status", Empty(), Status)

    def _await_end(self, request: Reset) -> Status:
        pace = self._task.plant.period / request.speed if request.speed else 0
        steps, patience = -1, STALL_TIME + pace

        def end() -> Mark | None:
            self._raise_if_held()
            return self._ended if self._ended and self._ended.episode == request.episode else None

        while True:
            self.node.spin_until(lambda: end() is not None, patience, IDLE)
            status, mark = self.status(), end()
            if status.episode != request.episode:
                raise ResetError(status, mark.steps if mark else 0)
            if status.phase == "ended":
                return status
            if status.phase == "failed":
                raise SpoiltEpisodeError(f"an episode failed: {status.failure}")
            if status.steps == steps and request.lockstep:
                raise SpoiltEpisodeError("an episode stalled: the controller or recorder is silent")
            steps = status.steps

    def _on_mark(self, message: Any) -> None:
        if (mark := read_mark(message.data)) and mark.event == "end":
            self._ended = mark

    def _raise_if_held(self) -> None:
        if self._observer.is_held:
            raise _HeldError
