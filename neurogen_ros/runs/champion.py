"""A champion: a network, and all that is needed to run it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import field_validator

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.errors import NeurogenError, say
from neurogen_ros.formats.documents import Document, Model, read_json
from neurogen_ros.formats.shipped import find
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.controller import Controller
from neurogen_ros.network.network import Network
from neurogen_ros.network.wiring import wire
from neurogen_ros.plants import ports_of
from neurogen_ros.runs.files import json_text
from neurogen_ros.runs.scoring import Fitness, Scorer
from neurogen_ros.settings.loading import resolve, stored_layer, typed_layer
from neurogen_ros.settings.schema import Experiment, Settings
from neurogen_ros.settings.sections import MAX_WEIGHT
from neurogen_ros.tasks import make_task
from neurogen_ros.tasks.base import Trajectory
from neurogen_ros.tasks.simulator import Simulator

CHAMPION_FILE = "champion.json"
DEFAULT_CHAMPION = "maze"
# A champion is past training, so these keys speak of the trials that it is about to face.
_TRIAL_KEYS = ("world", "trials", "steps", "starts")


class _ChampionFile(Model):
    settings: dict[str, Any]
    genome: list[Any] | None = None
    network: Network

    @field_validator("network")
    @classmethod
    def _within_limits(cls, network: Network) -> Network:
        for index, link in enumerate(network.links):
            if abs(link.weight) > MAX_WEIGHT:
                raise ValueError(f"the weight of link {index} is past the limit of {MAX_WEIGHT:g}")
        return network


@dataclass(frozen=True)
class Champion:
    """A network that fits the plant of its settings.

    Attributes:
        genome: What it was decoded from; None if it was made by hand.
    """

    settings: Settings
    genome: list[Any] | None
    network: Network

    def controller(self) -> Controller:
        """Return the network at rest, ready to be stepped."""
        return Controller(self.network, ports_of(self.settings))

    def score(self, fitness: Fitness | None = None) -> dict[str, Any]:
        """Return what ``neurogen score`` prints, by the task's fitness or the one given."""
        simulator = self._simulator()
        say(simulator.task.remarks())
        return Scorer(simulator.task, simulator, fitness).held_out(Batch.of(self.network))

    def trajectories(self) -> list[Trajectory]:
        """Return what happens in each held-out trial."""
        simulator = self._simulator()
        pruned, _ = Batch.of(self.network).pruned()
        return simulator.record(pruned, simulator.task.trials("held_out"))[0]

    def without_learning(self) -> "Champion":
        """Return a copy whose plastic links keep their first weights."""
        learning = self.network.learning.model_copy(update={"rate": 0.0})
        return replace(self, network=self.network.model_copy(update={"learning": learning}))

    def to_json(self) -> str:
        """Return the text of ``champion.json``."""
        network = self.network.model_dump(mode="json")
        data = {"settings": self.settings.stored(), "genome": self.genome, "network": network}
        return json_text(data, depth=3)

    def _simulator(self) -> Simulator:
        task = make_task(self.settings.for_held_out_trials())
        return Simulator(task, Workers(self.settings.cores))


def load_champion(reference: str | Path | None, typed: Mapping[str, Any]) -> Champion:
    """Load a shipped champion, a file or a run folder's, under the keys that the user typed.

    Raises:
        NeurogenError: if it is malformed, or does not fit the plant.
    """
    path = find("champion", reference or DEFAULT_CHAMPION)
    path = path / CHAMPION_FILE if path.is_dir() else path
    file = read_json(path).validate(_ChampionFile)
    stored = stored_layer(Document(file.settings, str(path)), path.parent)
    for key in stored.data.keys() & Settings.model_fields.keys() - Experiment.model_fields.keys():
        raise stored.fault(key, "a champion may not choose this")
    renamed = {f"held_out.{key}" if key in _TRIAL_KEYS else key: v for key, v in typed.items()}
    settings = resolve(stored, typed_layer(renamed))
    try:
        wire(Batch.of(file.network).frame, ports_of(settings))
    except NeurogenError as error:
        raise NeurogenError(f"{path}: {error}") from None
    return Champion(settings, file.genome, file.network)
