"""Read what was stored in format 1. Nothing else knows how it differs from today's."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from neurogen_ros.encodings.base import packed
from neurogen_ros.encodings.neurogenesis.layouts import on_the_rim
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, read_json
from neurogen_ros.formats.profile import Profile
from neurogen_ros.formats.run_files import (
    CHAMPION_FILE,
    CHECKPOINT_FILE,
    MAX_CHECKPOINT_BYTES,
    SETTINGS_FILE,
)
from neurogen_ros.search.base import Search
from neurogen_ros.search.cma import Cmaes
from neurogen_ros.search.gaussian import Gaussian
from neurogen_ros.search.tuned import Tuned
from neurogen_ros.settings.layers import Layer

# Format 1 stored the sections of all parts, and put sensor cells here whatever the profile said.
_SECTIONS = {"khepera", "cartpole", "maze", "exploration", "growth", "layered", "cmaes", "tuned"}
_BEARINGS = [73.0, 44.0, 12.0, -12.0, -44.0, -73.0, -168.0, 168.0]


def migrated_experiment(layer: Layer, *, champion: bool = False) -> Layer:
    """Let what format 1 stored of an experiment mean what it did. A user's own file is left be."""
    whole = {key.partition(".")[0] for key in layer.data} >= _SECTIONS
    if layer.format > 1 or not (whole or champion):
        return layer
    data = {"readings": "raw", "varied": False, "growth.weights": "table", **layer.data}
    if isinstance(data.get("robot"), dict | Profile):  # that release had no lists of them
        robot = Document(dict(data["robot"]), layer.source).validate(Profile, "robot")
        if [on_the_rim(own.bearing) for own in robot.sensors] != [*map(on_the_rim, _BEARINGS)]:
            data["growth.bearings"] = _BEARINGS
    if name := _own_fitness(Path(layer.source)):
        data["own_fitness"] = {"name": name}
    return dataclasses.replace(layer, data=data, implied=frozenset(data))


def migrated_checkpoint(document: Document) -> Document:
    """Drop the name of its own fitness, which the run's settings now hold."""
    if document.format == 1:
        with contextlib.suppress(LookupError, AttributeError):
            document.data["origin"].pop("fitness")
    return document


def migrated_search(state: dict[str, Any], search: Search) -> dict[str, Any]:
    """Return a search's state as it is stored today. ``search`` is a new one, and is used up.

    Format 1 stored genomes as lists, and for CMA-ES only the fitnesses that it was told.
    """
    if isinstance(search, Tuned):
        tuning = state["shape"] is not None
        stage = search.tuner(search.encoding.parse(state["shape"])) if tuning else search
        return state | {"stage": _with_packed_genomes(state["stage"], stage)}
    return _with_packed_genomes(state, search)


def _with_packed_genomes(state: dict[str, Any], search: Search) -> dict[str, Any]:
    if "told" in state and isinstance(search, Cmaes):
        return _replayed(state["told"], search)
    genomes = state["genomes"]
    if genomes and isinstance(genomes[0], list):
        genomes = [packed(search.encoding.parse(genome)) for genome in genomes]
    return state | {"genomes": genomes}


def _replayed(told: list[list[float]], search: Cmaes) -> dict[str, Any]:
    """Return where some fitnesses led the ``cmaes`` library, with which that release searched."""
    import cmaes

    first, size = search.gaussian, search.breeding.population
    seed = int(search.rng().integers(2**32))
    strategy = cmaes.CMA(first.mean, first.sigma, seed=seed, population_size=size)
    for fitness in told:
        vectors = np.array([strategy.ask() for _ in range(size)])
        strategy.tell([(vector, -own) for vector, own in zip(vectors, fitness, strict=True)])
    if told:
        order, genomes = np.argsort(np.negative(fitness), kind="stable"), search.genomes_of(vectors)
        search.genomes, search.fitness = [genomes[n] for n in order], np.take(fitness, order)
    search.generation = len(told)
    search.gaussian = Gaussian(
        strategy.mean, strategy._sigma, strategy._C, strategy._pc, strategy._p_sigma
    )
    return search.state() | {"extremes": [f(own) for own in told for f in (max, min)]}


def _own_fitness(file: Path) -> str | None:
    """Only the checkpoint beside a run's settings and champion named its function."""
    if file.name in (SETTINGS_FILE, CHAMPION_FILE):
        with contextlib.suppress(NeurogenError, LookupError, TypeError):
            checkpoint = read_json(file.with_name(CHECKPOINT_FILE), MAX_CHECKPOINT_BYTES)
            return str(checkpoint.data["origin"]["fitness"] or "")
    return None
