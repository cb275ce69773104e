"""A champion: a network, and all that is needed to run it again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neurogen_ros.drawing.figures import episode_pictures, notebook_card
from neurogen_ros.drawing.graphs import NetworkPanel
from neurogen_ros.drawing.svg import Picture
from neurogen_ros.errors import NeurogenError, say
from neurogen_ros.formats.documents import Document, json_text
from neurogen_ros.formats.shipped import user_path
from neurogen_ros.network.batch import Batch, working_part
from neurogen_ros.network.controller import Controller
from neurogen_ros.network.network import PLASTIC_LINKS, Learning, Network
from neurogen_ros.network.paths import size_in_words
from neurogen_ros.network.wiring import wire
from neurogen_ros.runs.evaluator import Evaluator, Route
from neurogen_ros.runs.files import write_whole
from neurogen_ros.runs.regrowing import regrow
from neurogen_ros.runs.replays import simulated
from neurogen_ros.settings.loading import champion_settings
from neurogen_ros.settings.parts import make_task
from neurogen_ros.settings.relevance import Command
from neurogen_ros.settings.schema import Fitness, OwnFitness, Settings, flatten
from neurogen_ros.settings.stored import read_champion
from neurogen_ros.tasks.trials import Trajectory

DEFAULT_CHAMPION = "maze"
_MOST_TURNED = 45  # degrees by which a sensor of the same name may face elsewhere


@dataclass(frozen=True)
class Champion:
    """A network that fits the plant of its settings.

    Attributes:
        genome: What it was decoded from; None if it was made in another way.
    """

    settings: Settings
    genome: list[Any] | None
    network: Network

    def __post_init__(self) -> None:
        wire(Batch.of(self.network).frame, make_task(self.settings).ports)

    def controller(self) -> Controller:
        """Return the network at rest, ready to be stepped."""
        return Controller(self.network, make_task(self.settings).ports)

    def score(self, fitness: Fitness | None = None) -> dict[str, Any]:
        """Return what ``neurogen score`` prints, by the fitness of its run or by the one given."""
        own = {"own_fitness": OwnFitness.of(fitness)} if fitness else {}
        return replace(self, settings=self.settings.model_copy(update=own)).score_by(None)

    def score_by(self, route: Route | None) -> dict[str, Any]:
        """Do the same, with episodes that other nodes may run."""
        evaluator = Evaluator(self.settings.for_held_out_trials(), route)
        evaluator.check()
        say(evaluator.task.plant.remarks())
        return evaluator.held_out(Batch.of(self.network))

    def trajectories(self) -> list[Trajectory]:
        """Return what happens in each held-out trial."""
        simulator = Evaluator(self.settings.for_held_out_trials()).simulator
        pruned = Batch.of(self.network).pruned()
        _, [trajectories] = simulator.record(pruned, simulator.task.trials("held_out"))
        return trajectories

    def without_learning(self) -> "Champion":
        """Return a copy whose plastic links keep their first weights."""
        return replace(self, network=_learning_by(self.network, {"rate": 0.0}))

    def regrown(self, settings: Settings) -> "Champion":
        """Return what its chromosome grows into on the robot of other settings."""
        settings, genome, network = regrow(self.settings, self.genome, settings)
        return Champion(settings, genome, _learning_by(network, dict(self.network.learning)))

    def _repr_html_(self) -> str:
        return self.card(f"A champion of {self.settings.task}")

    def __repr__(self) -> str:
        return f"<Champion of {self.settings.task}: {size_in_words(self.network)}>"

    def card(self, title: str, lines: Sequence[str] = (), more: Sequence[Picture] = ()) -> str:
        """Return what a notebook shows: some lines, a held-out trial and the network."""
        pictures = [*more, NetworkPanel(working_part(self.network)).figure()]
        file = self.settings.task_file
        if file is None or file.is_loaded:
            episodes = simulated(self.settings.for_held_out_trials(), self.network, {"held_out": 1})
            pictures[-1:-1] = episode_pictures("trial", episodes)[:2]
        size = f"Its network uses {size_in_words(self.network)}."
        return notebook_card(title, [*lines, size], pictures)

    def save(self, path: str | Path) -> None:
        """Write it as a champion's file, which ``load`` and every command take."""
        network = self.network.model_dump(mode="json")
        data = {"settings": self.settings.stored(), "genome": self.genome, "network": network}
        write_whole(user_path(path), json_text(data, depth=3))


def load_champion(
    reference: str | Path | None, typed: Mapping[str, Any], command: Command = "score"
) -> Champion:
    """Load a shipped champion, a file or a run folder's, under the keys that the user typed.

    Raises:
        NeurogenError: if it is malformed, or does not fit the plant.
    """
    layer, genome, network = read_champion(reference or DEFAULT_CHAMPION)
    # The constants of learning are the network's own, so that is where typed ones go.
    keys = dict(flatten(typed))
    learning = {key: keys.pop(key) for key in keys.keys() & Learning.declared()}
    if learning and not network.is_plastic:
        raise NeurogenError(f"{min(learning)}: has no effect: {PLASTIC_LINKS.reason}")
    network = _learning_by(network, {key.partition(".")[2]: v for key, v in learning.items()})
    settings = champion_settings(layer, keys, command)
    if learning and not settings.controller:
        raise NeurogenError(f"{min(learning)}: has no effect: no controller runs the network")
    if settings.regrow and "robot" not in keys:
        raise NeurogenError("regrow: has no effect: say on which body, such as robot:=epuck")
    try:
        if "robot" not in keys:
            return Champion(settings, genome, network)
        evolved = champion_settings(layer, {}, "score")
        if settings.regrow:
            return Champion(evolved, genome, network).regrown(settings)
        champion = Champion(settings, genome, network)
        _require_like_bearings(evolved, champion)
        return champion
    except NeurogenError as error:
        could_regrow = "robot" in keys and not settings.regrow and "regrow" not in settings.unused
        remedy = "; add regrow:=true to grow it on this body" if could_regrow else ""
        raise NeurogenError(f"{layer.source}: {error}{remedy}") from None


def _require_like_bearings(evolved: Settings, champion: Champion) -> None:
    """Sensors are wired by name, so one that faces elsewhere would steer the robot into walls."""
    before, now = (make_task(own).ports.inputs for own in (evolved, champion.settings))
    for name in champion.network.names("input"):
        old, new = (ports[name].bearing if name in ports else None for ports in (before, now))
        if old is None or new is None:
            continue
        if abs(math.remainder(new - old, 360)) > _MOST_TURNED:
            raise NeurogenError(
                f"{now[name].name} faces {new:.0f} degrees on this robot, "
                f"but {old:.0f} on the champion's own"
            )


def _learning_by(network: Network, constants: Mapping[str, Any]) -> Network:
    learning = Document({**dict(network.learning), **constants}).validate(Learning, "learning")
    return network.model_copy(update={"learning": learning})
