"""The nodes that lead a graph and end it: the evolver, the scorer and the runner."""

import json
import logging
import math
import os

import numpy as np

from neurogen_ros.api import add_report
from neurogen_ros.errors import say
from neurogen_ros.network.batch import Batch
from neurogen_ros.nodes.messages.requests import Empty, Reset
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.roles.conductor import Conductor
from neurogen_ros.nodes.starting.discovery import announce
from neurogen_ros.nodes.starting.graph import LAUNCHED_VARIABLE
from neurogen_ros.runs import scoring
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.progress import Progress
from neurogen_ros.runs.run import provenance, run_experiment
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks import make_task
from neurogen_ros.tasks.base import Outcomes, Trials

_log = logging.getLogger(__name__)

_SHOWN_STEPS = 1000  # steps, at most


class Leader(NeurogenNode):
    """A node that has others run episodes."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        announce(settings)
        self.task = make_task(settings)
        self.progress = Progress(self.task, settings)
        self.conductor = Conductor(self, self.progress.episode_done)


class Evolver(Leader):
    """Evolves by the chosen route, then drives the champion over topics."""

    NAME = "evolver"

    def run(self) -> None:
        """Fill the run folder, and say how to run the champion again."""
        settings, task = self.settings, self.task
        self.conductor.call("plant/status", Empty())  # so that its start-up is not timed as search
        route = None if settings.evaluation == "local" else self._route
        watched = (settings.record or settings.rviz) and settings.evaluation != "topics"
        launched = LAUNCHED_VARIABLE in os.environ
        run = run_experiment(
            settings,
            route,
            on_champion=self._show if watched else None,
            progress=self.progress,
            launched=launched,
        )
        if settings.evaluation == "service":
            trials = task.trials("held_out")
            lap = Trials("held_out", 0, trials.count, min(trials.steps, _SHOWN_STEPS))
            measures = self.conductor.scored(run.champion.network, lap, 0, "champion")
            _log.info("Drove the champion over topics for %d steps", measures["steps"])
        add_report(run)
        print(run.summary_text(launched))

    def _route(self, batch: Batch, trials: Trials) -> Outcomes:
        # In simulation the routes agree, so the long tests need not crawl over topics.
        slowly = trials.purpose == "training" or self.settings.plant == "hardware"
        if self.settings.evaluation == "topics" and slowly:
            return self.conductor.by_topics(batch, trials)
        return self.conductor.by_service(batch, trials)

    def _show(self, network: Batch, generation: int) -> None:
        trials = Trials("validation", 0, 1, min(self.settings.steps, _SHOWN_STEPS))
        self.conductor.scored(network.network(0), trials, 0, f"champion of generation {generation}")


class Scorer(Leader):
    """Scores a champion on the held-out trials through other nodes."""

    NAME = "scorer"
    NEEDS_CHAMPION = True

    def run(self) -> None:
        """Print one JSON object."""
        assert self.champion
        settings, conductor, network = self.settings, self.conductor, self.champion.network
        say(self.task.remarks())

        def route(batch: Batch, trials: Trials) -> Outcomes:
            watched = settings.evaluation != "service" or settings.record or settings.rviz
            if watched and trials.purpose == "held_out":
                return conductor.episodes([network], trials)
            return conductor.by_service(batch, trials)

        with self.progress.scoring():
            figures = scoring.Scorer(self.task, route).held_out(Batch.of(network))
        print(json.dumps(figures | provenance(settings)))


class Runner(Leader):
    """Runs one live episode: the first held-out trial, for ``duration`` seconds."""

    NAME = "runner"
    NEEDS_CHAMPION = True

    def run(self) -> None:
        """Print the episode's figures as one JSON object, if it comes to an end."""
        assert self.champion
        settings = self.settings
        say(self.task.remarks())
        steps = settings.duration and math.ceil(round(settings.duration / self.task.period, 6))
        stamped = settings.enable_stamped_cmd_vel or not settings.on_khepera
        request = Reset(
            steps=steps and int(steps),
            lockstep=settings.plant == "sim" and settings.controller and stamped,
            speed=1.0 if settings.speed is None else settings.speed,
            label="run",
        )
        network = self.champion.network if settings.controller else None
        measures = self.conductor.episode(network, request)
        made = int(measures["steps"])
        values = np.array([[[*measures.values()]]], np.float32)
        trials = Trials("held_out", 0, 1, made)
        figures = self.task.figures(Outcomes(trials, tuple(measures), values))
        scalars = {name: float(value[0]) for name, value in figures.items()}
        where = self.task.world_names(trials) | provenance(settings)
        print(json.dumps({"steps": made, **scalars, **where}))
