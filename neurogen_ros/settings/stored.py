"""Read the settings that experiments, champions and run folders hold."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from neurogen_ros.formats.documents import Document, Model, read_json, read_yaml
from neurogen_ros.formats.run_files import (
    CHAMPION_FILE,
    CHECKPOINT_FILE,
    MAX_CHECKPOINT_BYTES,
    SETTINGS_FILE,
    Checkpoint,
)
from neurogen_ros.formats.shipped import find
from neurogen_ros.network.network import Network
from neurogen_ros.settings.layers import NEVER_STORED, Layer, stored_layer
from neurogen_ros.settings.migration import migrated_checkpoint, migrated_experiment
from neurogen_ros.settings.schema import Experiment, Settings


class _ChampionFile(Model):
    settings: dict[str, Any]
    genome: list[Any] | None = None
    network: Annotated[Network, AfterValidator(Network.within_limits)]


class StoredChampion(NamedTuple):
    """The parts of a champion's file."""

    layer: Layer
    genome: list[Any] | None
    network: Network


def read_experiment(experiment: str | Path, base: Path = Path()) -> Layer:
    """Read an experiment by name or path. A run folder stands for its settings."""
    path = find("experiment", experiment, base)
    path = path / SETTINGS_FILE if path.is_dir() else path
    return migrated_experiment(stored_layer(read_yaml(path), path.parent))


def read_champion(reference: str | Path) -> StoredChampion:
    """Read a shipped champion, a file or a run folder's."""
    path = find("champion", reference)
    document = read_json(path / CHAMPION_FILE if path.is_dir() else path)
    file = document.validate(_ChampionFile)
    return StoredChampion(embedded_layer(file.settings, document), file.genome, file.network)


def embedded_layer(settings: dict[str, Any], file: Document) -> Layer:
    """Prepare an experiment that is one value of a JSON file."""
    for key in settings.keys() & Settings.declared().keys() - Experiment.declared().keys():
        if key not in NEVER_STORED:  # which have a message of their own
            raise file.fault(key, "a champion may not choose this")
    document = Document(settings, file.source, {}, file.format)
    return migrated_experiment(stored_layer(document, Path(file.source).parent), champion=True)


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """Return a run's checkpoint, if it has one."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return None
    return migrated_checkpoint(read_json(path, MAX_CHECKPOINT_BYTES)).validate(Checkpoint)
