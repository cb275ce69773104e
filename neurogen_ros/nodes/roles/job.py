"""An evolution as other nodes see it: two latched topics, and three services."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import KeyValue
from std_srvs.srv import Trigger

from neurogen_ros.network.network import Network
from neurogen_ros.network.paths import working_size
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.roles.base import IDLE, NeurogenNode
from neurogen_ros.runs.evolution import Contender, Row
from neurogen_ros.runs.observer import Observer
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.run import Run
from neurogen_ros.settings.parts import fitness_unit
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.trials import Purpose

_log = logging.getLogger(__name__)

_PURPOSES: tuple[Purpose, ...] = ("training", "validation")
_REPORT_PERIOD = 0.1  # s; a generation can take less time than a message


class JobObserver(Observer):
    """Publishes ``progress`` and ``champion``, and serves ``pause``, ``resume`` and ``stop``.

    Args:
        node: The evolver.
        task: Its task.
        on_champion: Called with each new champion's network and generation.
    """

    def __init__(
        self, node: NeurogenNode, task: Task[Any], on_champion: Callable[[Network, int], None]
    ) -> None:
        self._node, self._on_champion = node, on_champion
        self._progress, self._champion = map(node.publisher, (topics.PROGRESS, topics.CHAMPION))
        self._training, self._validation = (
            f"in {purpose} ({fitness_unit(node.settings, task, task.trials(purpose))})"
            for purpose in _PURPOSES
        )
        self._phase, self._row = "starting", dict[str, Any]()
        self._is_paused = self._is_stopping = self._has_announced = False
        self._paused_for, self._reported_at = 0.0, -math.inf
        for name, order in ("pause", self._pause), ("resume", self._resume), ("stop", self._stop):
            node.create_service(Trigger, f"{node.NAME}/{name}", self._answering(order))
        self._report()

    @property
    def is_held(self) -> bool:
        """Whether a pause or a stop was asked for."""
        return self._is_paused or self._is_stopping

    def may_go_on(self) -> bool:
        """Serve for as long as it is paused."""
        if self._is_paused:
            began = time.perf_counter()
            _log.info("Paused. To go on, call %s", self._node.service_name("resume"))
            self._report("paused")
            while self._is_paused:
                self._node.spin(IDLE)
            self._report()
            self._paused_for += time.perf_counter() - began
        return not self._is_stopping

    def clock(self) -> float:
        """Leave the pauses out."""
        return time.perf_counter() - self._paused_for

    def generation_done(self, row: Row) -> None:
        """Now and then, publish it and hear any request."""
        self._row = row._asdict()
        if self._phase == "starting" or time.monotonic() - self._reported_at > _REPORT_PERIOD:
            self._phase = "searching"
            self._report()
            self._node.spin(0)

    def champion_found(self, champion: Contender, problem: Problem) -> None:
        """Publish it."""
        network = problem.decode([champion.genome]).network(0)
        figures = {name: getattr(champion, name) for name in ("generation", "fitness", "solved")}
        words = f"from generation {champion.generation}, "
        words += f"fitness {champion.fitness:.4g} {self._validation}"
        self._announce(network, words, figures)
        self._on_champion(network, champion.generation)

    def search_done(self) -> None:
        """Say so."""
        self._phase = "scoring"
        self._report()

    def end(self, run: Run) -> None:
        """Say that the run folder is complete, and publish its champion if none was."""
        if not self._has_announced:
            self._announce(run.champion.network, "the one in the run folder", {})
        self._phase = "stopped" if run.summary.get("stopped") else "finished"
        self._report()

    def _announce(self, network: Network, words: str, figures: Mapping[str, Any]) -> None:
        self._has_announced, (links, hidden) = True, working_size(network)
        size = {"links": links, "hidden": hidden, "network": network.model_dump_json()}
        self._publish(self._champion, words, {**figures, **size})

    def _report(self, phase: str = "") -> None:
        words = phase = phase or self._phase
        settings, row, self._reported_at = self._node.settings, self._row, time.monotonic()
        if row:
            words += f": generation {row['generation']} of {settings.generations}"
            words += f", best fitness {row['best']:.4g} {self._training}"
        values = {"phase": phase, **row, "generations": settings.generations}
        self._publish(self._progress, words, values | {"folder": settings.out or ""})

    def _publish(self, publisher: Any, words: str, values: Mapping[str, Any]) -> None:
        pairs = [KeyValue(key=key, value=_text(value)) for key, value in values.items()]
        name = self._node.get_fully_qualified_name()
        publisher.publish(publisher.msg_type(name=name, message=words, values=pairs))

    def _answering(self, order: Callable[[], str]) -> Callable[[Any, Any], Any]:
        def answer(_: Any, response: Any) -> Any:
            is_over = self._phase in ("finished", "stopped")
            response.success = not (is_over or (self._is_stopping and order != self._stop))
            response.message = order() if response.success else "the run is ending"
            return response

        return answer

    def _pause(self) -> str:
        self._is_paused = True
        return "pausing"

    def _resume(self) -> str:
        self._is_paused = False
        return "going on"

    def _stop(self) -> str:
        self._is_paused, self._is_stopping = False, True
        return "stopping; the run can be resumed"


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
