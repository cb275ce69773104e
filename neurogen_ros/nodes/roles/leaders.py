"""The nodes that lead a graph and end it: the evolver, the scorer and the runner."""

import functools
import json
import logging
import os

import numpy as np

from neurogen_ros.api import add_report
from neurogen_ros.errors import say
from neurogen_ros.network.batch import Batch
from neurogen_ros.nodes.messages.requests import Reset
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.nodes.roles.conductor import Conductor
from neurogen_ros.nodes.starting.discovery import announce
from neurogen_ros.nodes.starting.graph import LAUNCHED_VARIABLE
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.progress import Progress
from neurogen_ros.runs.run import provenance, run_experiment
from neurogen_ros.settings.parts import experiment_keys, make_task
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.trials import Outcomes, Trials

_log = logging.getLogger(__name__)

_SHOWN_STEPS = 1000  # steps, at most


class Leader(NeurogenNode):
    """A node that has others run episodes."""

    def __init__(self, settings: Settings, champion: Champion | None) -> None:
        super().__init__(settings, champion)
        announce(settings)
        self.task = make_task(settings)
        self.progress = Progress(self.task, settings)
        self.conductor = Conductor(self, self.task, self.progress.episode_done)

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
    KEYS = ("evaluation", "speed", "record", "rviz", "workers", "report")

    def run(self) -> None:
        """Fill the run folder, and say how to run the champion again."""
        settings, task = self.settings, self.task
        plant = self.conductor.status()  # first, so that its start-up is not timed as search
        route = functools.partial(self.conductor.route, shown="training")
        watched = settings.is_watched and settings.evaluation != "topics"
        launched = LAUNCHED_VARIABLE in os.environ
        run = run_experiment(
            settings,
            None if settings.evaluation == "local" else route,
            on_champion=self._show if watched else None,
            progress=self.progress,
            launched=launched,
            position=plant.position,
        )
        if settings.evaluation == "service":
            trials = task.trials("held_out")
            lap = Trials("held_out", 0, trials.count, min(trials.steps, _SHOWN_STEPS))
            measures = self.conductor.scored(run.champion.network, lap, 0, "champion")
            _log.info("Drove the champion over topics for %d steps", measures["steps"])
        add_report(run)
        print(run.summary_text(launched))

    def _show(self, network: Batch, generation: int) -> None:
        trials = Trials("validation", 0, 1, min(self.settings.steps, _SHOWN_STEPS))
        self.conductor.scored(network.network(0), trials, 0, f"champion of generation {generation}")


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
        measures = self.conductor.episode(network, request)
        made = int(measures["steps"])
        values = np.array([[[*measures.values()]]], np.float32)
        trials = Trials("held_out", 0, 1, made)
        figures = self.task.figures(Outcomes(trials, tuple(measures), values))
        scalars = {name: float(value[0]) for name, value in figures.items()}
        where = self.task.world_names(self.task.starts(trials)) | self.provenance()
        print(json.dumps({"steps": made, **scalars, **where}))
