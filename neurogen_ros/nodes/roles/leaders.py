"""The nodes that lead a graph and end it: the evolver, the scorer and the runner."""

import contextlib
import functools
import json
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from neurogen_ros.api import add_report
from neurogen_ros.errors import NeurogenError, say
from neurogen_ros.network.network import Network
from neurogen_ros.nodes.messages.replies import Viewing
from neurogen_ros.nodes.messages.requests import Empty, Reset
from neurogen_ros.nodes.roles.base import IDLE, NeurogenNode
from neurogen_ros.nodes.roles.conductor import Conductor, ResetError
from neurogen_ros.nodes.roles.job import JobObserver
from neurogen_ros.nodes.starting.discovery import announce
from neurogen_ros.nodes.starting.graph import LAUNCHED_VARIABLE, VIEWER
from neurogen_ros.process import deferred_signals
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.observer import Observer, StoppedError
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.progress import Progress
from neurogen_ros.runs.run import provenance, run_experiment
from neurogen_ros.settings.parts import experiment_keys, make_task
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.trials import Outcomes, Trials

_log = logging.getLogger(__name__)

TAB_TIME = 30.0  # s that a finished evolution waits for its live page to be seen
_SHOWN_STEPS = 1000  # of a champion's trial that is driven over topics, at most


class Leader(NeurogenNode):
    """A node that has others run episodes."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        announce(settings, self.get_namespace())
        self.task = make_task(settings)
        self.progress = Progress(self.task, settings)
        self.conductor = Conductor(self, self.task, self.progress.episode_done, self.observer())

    def observer(self) -> Observer:
        """Return what may pause or stop its episodes."""
        return Observer()

    @classmethod
    def used_keys(cls, *, has_champion: bool) -> set[str]:
        """Add the experiment's."""
        return super().used_keys(has_champion=has_champion) | experiment_keys()

    def provenance(self) -> dict[str, str]:
        """Return what a result must say of itself if it came from a real robot."""
        return provenance(self.settings, self.conductor.status().position)


class Evolver(Leader):
    """Evolves by the chosen route, then drives the champion over topics."""

    NAME = "evolver"
    KEYS = ("evaluation", "speed", "record", "rviz", "view", "workers", "report")

    def observer(self) -> Observer:
        """Return the job, as other nodes see it."""
        self._job = JobObserver(self, self.task, self._show)
        return self._job

    def run(self) -> None:
        """Fill the run folder, and say how to run the champion again."""
        settings = self.settings
        route = functools.partial(self.conductor.route, shown="training")
        problem = Problem.of(settings, None if settings.evaluation == "local" else route)
        problem.warm_up()  # while the plant does the same
        plant = self.conductor.status()  # first, so that its start-up is not timed as search
        if settings.record:
            self.conductor.await_recorder()
        launched = LAUNCHED_VARIABLE in os.environ
        run = run_experiment(
            problem,
            observer=self._job,
            progress=self.progress,
            launched=launched,
            position=plant.position,
        )
        if settings.evaluation == "service" and (settings.is_watched or not settings.view):
            with ThreadPoolExecutor(1) as pool:  # this node only waits while the others drive
                report = pool.submit(add_report, run)
                self._drive(run.champion.network)
                report.result()
        else:
            add_report(run)
        print(run.summary_text(launched), flush=True)
        self._job.end(run)
        if settings.view:
            # The result is safe, so neither Ctrl-C nor a lost viewer is a failure now.
            with contextlib.suppress(KeyboardInterrupt, NeurogenError):
                self._await_tabs(is_stopped=bool(run.summary.get("stopped")))
            deferred_signals()

    def _drive(self, champion: Network) -> None:
        trials = self.task.trials("held_out")
        lap = Trials("held_out", 0, trials.count, min(trials.steps, _SHOWN_STEPS))
        with contextlib.suppress(StoppedError):
            measures = self.conductor.scored(champion, lap, 0, "champion")
            _log.info("Drove the champion over topics for %d steps", measures["steps"])

    def _show(self, network: Network, generation: int) -> None:
        if self.settings.is_watched and self.settings.evaluation != "topics":
            trials = Trials("validation", 0, 1, min(self.settings.steps, _SHOWN_STEPS))
            with contextlib.suppress(StoppedError):
                self.conductor.scored(network, trials, 0, f"champion of generation {generation}")

    def _await_tabs(self, *, is_stopped: bool) -> None:
        """Let open tabs see the end. A search can be over before anyone has opened one."""
        service, began, told = f"{VIEWER}/status", time.monotonic(), False
        caller = self.conductor.caller
        while caller.is_offered(service) and time.monotonic() - began < TAB_TIME:
            page = caller.call(service, Empty(), Viewing)
            if not page.showing and (page.opened or is_stopped):
                return
            if not (told or page.opened) and time.monotonic() - began > 1:
                told = True
                _log.info("Open %s within %.0f s to see it", page.address, TAB_TIME)
            time.sleep(IDLE)


class Scorer(Leader):
    """Scores a champion on the held-out trials through other nodes."""

    NAME = "scorer"
    KEYS = ("evaluation", "speed", "record", "rviz")
    NEEDS_CHAMPION = True

    def run(self) -> None:
        """Print one JSON object."""
        assert self.champion
        with self.progress.scoring():
            figures = self.champion.score_by(
                functools.partial(self.conductor.route, shown="held_out")
            )
        print(json.dumps(figures | self.provenance()))


class Runner(Leader):
    """Runs one live episode: the first held-out trial, for ``duration`` seconds."""

    NAME = "runner"
    KEYS = ("duration", "speed", "record", "controller", "enable_stamped_cmd_vel")
    NEEDS_CHAMPION = True

    def run(self) -> None:
        """Print the episode's figures as one JSON object, if it comes to an end."""
        assert self.champion
        settings = self.settings
        say(self.task.plant.remarks())
        request = Reset(
            steps=settings.steps_of(self.task.plant.period),
            lockstep=settings.runs_in_lockstep,
            speed=1.0 if settings.speed is None else settings.speed,
            label="run",
        )
        network = self.champion.network if settings.controller else None
        while True:
            try:
                measures = self.conductor.episode(network, request)
                break
            except ResetError as reset:
                _log.info("The plant was reset, so the run goes on from its new start")
                start = reset.status.model_dump(include={"purpose", "number", "trial"})
                left = request.steps and max(1, request.steps - reset.steps)
                request = request.model_copy(update={**start, "steps": left})
        made = int(measures["steps"])
        values = np.array([[[*measures.values()]]], np.float32)
        trials = Trials("held_out", 0, 1, made)
        figures = self.task.figures(Outcomes(trials, tuple(measures), values))
        scalars = {name: float(value[0]) for name, value in figures.items()}
        starts = self.task.starts(Trials(request.purpose, request.number, request.trial + 1, made))
        where = self.task.world_names(starts[-1:]) | self.provenance()
        print(json.dumps({"steps": made, **scalars, **where}))
