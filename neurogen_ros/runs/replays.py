"""Simulate a network's trials again, to draw them."""

from collections.abc import Mapping

import numpy as np

from neurogen_ros.drawing.episode import Episode, FloorPlan, Stage
from neurogen_ros.drawing.film import MOST_FRAMES, Film, replay, steps_a_frame
from neurogen_ros.network.batch import Batch, working_part
from neurogen_ros.network.controller import Controller
from neurogen_ros.network.network import Network
from neurogen_ros.runs.evaluator import Evaluator
from neurogen_ros.settings.schema import Settings
from neurogen_ros.tasks.trials import Purpose, Trials

LONGEST = 5000  # steps drawn
_MOST_SCENES = 6


class Replayer:
    """The simulator of one experiment."""

    def __init__(self, settings: Settings) -> None:
        self._simulator = Evaluator(settings).simulator
        self.task = self._simulator.task

    def episode(self, network: Network, purpose: Purpose, trial: int, longest: int) -> Episode:
        """Return at most ``longest`` steps of one of the experiment's trials."""
        plant, trials = self.task.plant, self._trials(purpose, trial, longest)
        trajectory, cells = self._simulator.watch(Batch.of(network).pruned(), trials, trial)
        seconds = np.arange(len(next(iter(trajectory.values())))) * plant.period
        title = f"{purpose.replace('_', '-')} trial {trial + 1}"
        stage = Stage(title, channels=self.task.ports.sensors + self.task.ports.motors)
        if robot := plant.robot:
            start = self._simulator.starts(trials)[trial]
            profile = robot.profiles[robot.robot_of(start)]
            model = f", {profile.model}" if len(robot.profiles) > 1 else ""
            title = f"{trajectory.world}: {title}{model}"
            stage = Stage(title, FloorPlan.of(robot.arena(start)), profile)
        return Episode(stage, seconds, trajectory, cells=cells)

    def with_neurons(self, network: Network, trial: int, longest: int) -> Episode:
        """Do the same for a held-out trial, and add what each neuron did."""
        episode, ports = self.episode(network, "held_out", trial, longest), self.task.ports
        start = self._simulator.starts(self._trials("held_out", trial, longest))[trial]
        controller, levels = Controller(network, ports, self.task.plant.robot_of(start)), []
        for observation in np.column_stack([episode.series[name] for name in ports.observations]):
            controller.step(observation)
            levels.append(list(controller.activations.values()))
        return episode._replace(
            stage=episode.stage._replace(network=working_part(network)),
            activations=dict(zip(controller.activations, np.transpose(levels), strict=True)),
        )

    def film(self, network: Network, frames: int = MOST_FRAMES) -> Film:
        """Return a replay of the first held-out trials, as far as some frames reach."""
        stride, episodes = steps_a_frame(self.task.plant.period), []
        left = frames * stride
        for trial in range(min(self.task.trials("held_out").count, _MOST_SCENES)):
            if left > frames * stride / 5:
                episodes.append(self.with_neurons(network, trial, left))
                left -= len(episodes[-1].seconds)
        return replay(episodes, stride)

    def _trials(self, purpose: Purpose, trial: int, longest: int) -> Trials:
        return Trials(purpose, 0, trial + 1, min(self.task.trials(purpose).steps, longest))


def simulated(
    settings: Settings, network: Network, wanted: Mapping[Purpose, int], longest: int = LONGEST
) -> list[Episode]:
    """Return the first few trials of some purposes, with how each went in its title."""
    replayer, episodes = Replayer(settings), []
    for purpose, count in wanted.items():
        for trial in range(min(count, replayer.task.trials(purpose).count)):
            episode = replayer.episode(network, purpose, trial, longest)
            title = f"{episode.stage.title}, {len(episode.seconds) - 1:,} steps"
            if cells := episode.cells:
                title += f", {cells.visited.sum() / cells.reachable.sum():.0%}"
            episodes.append(episode._replace(stage=episode.stage._replace(title=title)))
    return episodes
