"""Carry the genomes of a champion or of a run's population into a new run."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from neurogen_ros.encodings.base import Encoding, Genome, packed
from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.documents import Model, json_text, read_json
from neurogen_ros.formats.run_files import (
    CHAMPION_FILE,
    MAX_CHECKPOINT_BYTES,
    SETTINGS_FILE,
    START_FILE,
)
from neurogen_ros.network.batch import working_part
from neurogen_ros.options import CROSSOVER, DECODING, MUTATION, NEW_GENES, RANDOM_GENOMES
from neurogen_ros.settings import parts
from neurogen_ros.settings.layers import Layer
from neurogen_ros.settings.migration import migrated_search
from neurogen_ros.settings.resolving import resolve
from neurogen_ros.settings.schema import WORLD_KEYS, Ancestry, Experiment, Settings, nested
from neurogen_ros.settings.stored import (
    StoredChampion,
    embedded_layer,
    read_champion,
    read_checkpoint,
    read_experiment,
)


class _StartFile(Model):
    name: str
    settings: dict[str, Any]
    genomes: list[str] = Field(min_length=1)


def with_ancestry(layer: Layer) -> Layer:
    """Read the genomes that a layer names, and take over the keys that make networks of them."""
    if not layer.data.get("start_from"):
        return layer.over({"ancestry": None}) if "start_from" in layer.data else layer
    ancestry = _read_ancestry(Path(layer.data["start_from"]))
    keys, varying = parts.all_keys(), {MUTATION, CROSSOVER, RANDOM_GENOMES, NEW_GENES}
    inherited = {
        name: value
        for name, value in ancestry.experiment.dotted_values(set(Experiment.model_fields)).items()
        if name.startswith("learning.")
        or (name in keys and DECODING in keys[name].needs and varying.isdisjoint(keys[name].needs))
    }
    return layer.over(inherited | {"ancestry": ancestry})


def experiment_of(source: str) -> Layer:
    """Return the experiment of a run folder or a champion."""
    is_run = Path(source, SETTINGS_FILE).is_file()
    return read_experiment(Path(source)) if is_run else _champion_of(Path(source)).layer


def start_text(ancestry: Ancestry) -> str:
    """Return the text of ``start.json``, with which a run needs its source no more."""
    values = ancestry.experiment.dotted_values(set(Experiment.model_fields))
    settings = nested({key: value for key, value in values.items() if key not in WORLD_KEYS})
    genomes = [packed(genome) for genome in ancestry.genomes]
    return json_text({"name": ancestry.name, "settings": settings, "genomes": genomes})


def adopted(settings: Settings, encoding: Encoding) -> tuple[list[Genome], list[Remark]]:
    """Return the genomes that a search begins from, and what start-up says of them."""
    ancestry = settings.ancestry
    if ancestry is None:
        return [], []
    source = parts.encoding_of(ancestry.experiment)
    with _errors_naming(ancestry.name):
        if type(source) is not type(encoding):
            raise ValueError(f"its genomes need encoding:={ancestry.experiment.encoding}")
        if not set(source.frame.outputs) & set(encoding.frame.outputs):
            raise ValueError("it was evolved for another plant")
        genomes = encoding.adopt(ancestry.genomes, source)
    count = f"the {len(genomes):,} genomes" if len(genomes) > 1 else "the champion"
    remarks = [Remark(f"Starting from {count} of {ancestry.name}", logging.INFO)]
    if _behaviour(source, ancestry.genomes[0]) != _behaviour(encoding, genomes[0]):
        text = "Under these settings its champion's genome gives another network than it did"
        remarks.append(Remark(text, logging.WARNING))
    return genomes, remarks


def _read_ancestry(path: Path) -> Ancestry:
    if path.name == START_FILE:
        document = read_json(path, MAX_CHECKPOINT_BYTES)
        file = document.validate(_StartFile)
        experiment = _without_worlds(embedded_layer(file.settings, document))
        with _errors_naming(path):
            genomes = list(map(parts.encoding_of(experiment).unpack, file.genomes))
        return Ancestry(file.name, experiment, genomes)
    champion = _champion_of(path)
    experiment = _without_worlds(champion.layer)
    encoding = parts.encoding_of(experiment)
    with _errors_naming(path):
        if champion.genome is None:
            raise ValueError("it has a network, but no genome to vary")
        first = encoding.parse(champion.genome)
        if (
            working_part(encoding.decode([first]).network(0)).links
            != working_part(champion.network).links
        ):
            raise ValueError(
                "its network was edited, and is no longer the one that its genome gives"
            )
        others = _population(path, experiment, encoding) if path.is_dir() else []
    others = [genome for genome in others if genome.tobytes() != first.tobytes()]
    return Ancestry(str(path), experiment, [first, *others])


def _champion_of(path: Path) -> StoredChampion:
    if path.is_dir() and not (path / CHAMPION_FILE).exists():
        raise NeurogenError(f"start_from: {path} holds no run that has come as far as a champion")
    return read_champion(path)


def _population(folder: Path, experiment: Experiment, encoding: Encoding) -> list[Genome]:
    checkpoint = read_checkpoint(folder)
    if checkpoint is None:
        return []
    attempt, state = checkpoint.evolution["counters"]["attempt"], checkpoint.evolution["search"]
    state = migrated_search(state, parts.make_search(experiment, encoding, attempt))
    return list(map(encoding.unpack, state.get("stage", state)["genomes"]))


def _without_worlds(layer: Layer) -> Settings:
    for key in WORLD_KEYS:
        layer.data.pop(key, None)
    return resolve([layer, Layer({})], "node")


def _behaviour(encoding: Encoding, genome: Genome) -> Any:
    """Return what decides a network's commands, whatever the order of its neurons."""
    network = working_part(encoding.decode([genome]).network(0))
    names = [neuron.name for neuron in network.neurons]
    links = [
        (names[k.source], names[k.target], k.weight, k.rule) for k in network.links if k.weight
    ]
    return network.activation, network.sweeps, sorted(links)


@contextlib.contextmanager
def _errors_naming(source: str | Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError) as error:
        raise NeurogenError(f"start_from: {source}: {error!s:.200}") from None
