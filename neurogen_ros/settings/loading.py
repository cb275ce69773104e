"""Layer a stored experiment and typed ``key:=value`` pairs into validated settings."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, ModelT, read_json, read_yaml
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import find, user_path
from neurogen_ros.formats.world import Placing
from neurogen_ros.settings.schema import POLE_TASKS, Settings, described_keys
from neurogen_ros.settings.units import fitness_unit, validation_unit
from neurogen_ros.settings.world_lists import (
    WORLD_KEYS,
    found_worlds,
    parsed_place,
    read_worlds,
    with_one_world_for_all,
)

DEFAULT_EXPERIMENT = "maze"
SETTINGS_FILE = "settings.yaml"
CHECKPOINT_FILE = "checkpoint.json"
MAX_CHECKPOINT_BYTES = 2**29  # the largest population of the longest chromosomes fits
# These reach outside the process, so only the person at the keyboard may choose them.
NEVER_STORED = ("plant", "port", "discovery", "scheduler")

_SECTIONS = {name for name, info in Settings.model_fields.items() if not info.description}
_OWNERS = {
    "duration": ("run",),
    "controller": ("run",),
    "scheduler": ("study",),
    "resume": ("evolve", "study"),
    "generations": ("evolve", "study"),
    "population": ("evolve", "study"),
    "trials": ("evolve", "study", "score"),
    "steps": ("evolve", "study", "score"),
}

WALKER_NETWORKS = {
    "perceptron": {"clocks": False, "layered.hidden": 0},
    "clocks": {"clocks": True, "layered.hidden": 0},
    "hidden": {"clocks": False, "layered.hidden": 5},
}
# About an hour of a robot's time, in place of a budget that was meant for the simulator.
HARDWARE_BUDGET = {
    "population": 10,
    "generations": 10,
    "target": None,
    "tuned.population": 10,
    "trials": 1,
    "steps": 250,
    "validation.every": 2,
    "validation.contenders": 2,
    "validation.trials": 1,
    "validation.steps": 250,
    "held_out.trials": 3,
    "held_out.steps": 600,
    "held_out.population": False,
}


class _Resuming(BaseModel):
    resume: bool = False


def parse_pairs(arguments: Iterable[str]) -> dict[str, str]:
    """Split ``key:=value`` arguments."""
    pairs: dict[str, str] = {}
    for argument in arguments:
        key, separator, value = argument.partition(":=")
        if not (key and separator):
            raise NeurogenError(f"'{argument}' is not of the form key:=value")
        if key in pairs:
            raise NeurogenError(f"{key}: given twice")
        pairs[key] = value
    return pairs


def refuse_foreign_keys(command: str, typed: Mapping[str, Any]) -> None:
    """Refuse a key that only another command heeds, rather than ignore it."""
    for key in typed.keys() & _OWNERS.keys():
        if command not in _OWNERS[key]:
            raise NeurogenError(
                f"{key}: only {' and '.join(_OWNERS[key])} can use this, not {command}"
            )


def load_settings(
    experiment: str | Path | None, typed: Mapping[str, Any], *, own_fitness: bool = False
) -> Settings:
    """Load an experiment, by name or path, under the keys that the user typed.

    With no experiment, a run that resumes is its own experiment, and any other is the default.
    With ``own_fitness``, a function of the user's takes the place of the task's.
    """
    if experiment is None and typed.get("out") and Document(dict(typed)).validate(_Resuming).resume:
        experiment = user_path(typed["out"]) / SETTINGS_FILE
        if not experiment.is_file():
            raise NeurogenError(f"resume: {experiment.parent} holds no run")
    stored, last = experiment_layer(experiment or DEFAULT_EXPERIMENT), typed_layer(typed)
    if not _is_resumed(stored, last):
        last = with_one_world_for_all(last)
    return resolve(stored, last, own_fitness=own_fitness)


def experiment_layer(experiment: str | Path, base: Path = Path()) -> Document:
    """Read an experiment by name or path. A run folder stands for its settings."""
    path = find("experiment", experiment, base)
    path = path / SETTINGS_FILE if path.is_dir() else path
    return stored_layer(read_yaml(path), path.parent)


def stored_layer(document: Document, folder: Path) -> Document:
    """Prepare the keys of a file, whose paths are relative to its ``folder``."""
    layer = _layer(document, folder)
    for key in NEVER_STORED:
        if key in layer.data:
            raise document.fault(key, f"a file may not choose this; type {key}:=... instead")
    return layer


def typed_layer(typed: Mapping[str, Any]) -> Document:
    """Prepare keys from the command line, a launch file, node parameters or Python."""
    layer = _layer(Document(dict(typed)), Path())
    optional = {key for key, info in described_keys(Settings) if info.default is None}
    layer.data.update({key: None for key in optional if layer.data.get(key) == "null"})
    return layer


def resolve(*layers: Document, own_fitness: bool = False) -> Settings:
    """Validate layers of dotted keys, of which the later win and the last was typed."""
    *stored, typed = layers
    if typed.data.get("plant") == "hardware":
        # The robot is in one world, so unless told otherwise it is taken to be the first.
        worlds: dict[str, Any] = {key: [] for key in WORLD_KEYS} | {
            "world": stored[0].data.get("world", [])[:1]
        }
        budget = {} if _is_resumed(stored[0], typed) else HARDWARE_BUDGET | worlds
        stored.append(Document({"evaluation": "topics", **budget}))
    flat: dict[str, Any] = {}
    places: dict[str, str] = {}
    for layer in (*stored, typed):
        if "start.x" in layer.data:
            flat |= {"starts": "fixed", "validation.starts": None, "held_out.starts": None}
        flat.update(layer.data)
        places.update(dict.fromkeys(layer.data, layer.source) | layer.places)
    source = "" if typed.data else layers[0].source  # of faults that no one key has
    if flat.get("task") in POLE_TASKS:
        # Switching the task must not trip over the worlds of the experiment underneath.
        flat = {k: v for k, v in flat.items() if k not in WORLD_KEYS or k in typed.data}
        flat["robot"] = None
    else:
        flat["world"] = flat.get("world") or [find("world", "maze")]
        flat["robot"] = flat.get("robot") or read_profile(find("robot", "khepera1"))
    settings = validated(Document(flat, source, places), typed, Settings, _SECTIONS)
    if _is_resumed(stored[0], typed):
        return settings
    for key in "target", "link_cost":
        given = getattr(settings, key) != Settings.model_fields[key].default
        if given and (reason := _other_unit(key, stored, typed, settings, own_fitness)):
            settings = settings.without(key, reason)
    return settings


def validated(
    merged: Document, typed: Document, model: type[ModelT], sections: Collection[str] = ()
) -> ModelT:
    """Build a model from dotted keys, with the worlds that they name."""
    placing = {k: v for k, v in merged.data.items() if k.partition(".")[0] in Placing.model_fields}
    place = Document(_nested(placing, ["start"]), merged.source, merged.places).validate(Placing)
    flat = merged.data | read_worlds(merged, typed, place)
    data = _nested(flat, [*sections, "start"])
    return Document(data, merged.source, merged.places).validate(model)


def had_own_fitness(folder: Path) -> bool:
    """Return whether a run was made with a user's function, as far as its checkpoint tells."""
    with contextlib.suppress(NeurogenError, KeyError, TypeError):
        checkpoint = read_json(folder / CHECKPOINT_FILE, MAX_CHECKPOINT_BYTES)
        return bool(checkpoint.data["origin"]["fitness"])
    return False


def flatten(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield dotted keys and their values. A world or a profile is one value."""
    for name, value in mapping.items():
        key = prefix + name
        if isinstance(value, Mapping) and key not in (*WORLD_KEYS, "robot"):
            yield from flatten(value, f"{key}.")
        else:
            yield key, value


def _is_resumed(stored: Document, typed: Document) -> bool:
    out = typed.data.get("out")
    return (
        isinstance(out, str) and Path(stored.source).resolve() == Path(out, SETTINGS_FILE).resolve()
    )


def _other_unit(
    key: str, stored: list[Document], typed: Document, settings: Settings, own_fitness: bool
) -> str | None:
    """Say why a file's ``target`` or ``link_cost`` is not in the run's unit, if it is not."""
    if key in typed.data:
        return None
    last = max(number for number, layer in enumerate(stored) if key in layer.data)
    source = Path(stored[last].source)
    if own_fitness or (source.name == SETTINGS_FILE and had_own_fitness(source.parent)):
        return "it was set for another fitness function"
    keys = {
        k: v for layer in stored[: last + 1] for k, v in layer.data.items() if k not in WORLD_KEYS
    }
    meant = validation_unit(_nested(keys, _SECTIONS))
    unit = fitness_unit(settings, settings.validation)
    # A cost only weighs links against the fitness, so over other trials it still serves.
    same = meant == unit if key == "target" else meant.quantity == unit.quantity
    return None if same else f"it is in {meant}, but this fitness is in {unit}"


def _layer(document: Document, folder: Path) -> Document:
    flat: dict[str, Any] = {}
    places = document.data.keys() & Placing.model_fields.keys()
    data = document.data | {key: parsed_place(key, document.data[key]) for key in places}
    for key, value in flatten(data):
        if key in flat:
            raise document.fault(key, "given twice")
        if value is None and key in _SECTIONS:  # all its lines are commented out
            continue
        try:
            flat[key] = _with_files_read(key, value, folder)
        except NeurogenError as error:
            raise document.fault(key, str(error)) if document.source else error from None
    shorthand = WALKER_NETWORKS.get(str(flat.get("network")), {})
    return Document({**shorthand, **flat}, document.source, document.places)


def _with_files_read(key: str, value: Any, folder: Path) -> Any:
    named = isinstance(value, str | Path) and value != ""
    if key == "out" and named:
        return str(user_path(value, folder))
    if key == "robot" and named:
        return read_profile(find("robot", value, folder))
    return found_worlds(value, folder) if key in WORLD_KEYS else value


def _nested(flat: Mapping[str, Any], sections: Collection[str]) -> dict[str, Any]:
    """Gather the dotted keys of some sections. Any other is left for the schema to refuse."""
    gathered: dict[str, Any] = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if not (dot and section in sections):
            gathered[key] = value
        elif section not in flat:  # else a lone value stands for the section, and is refused
            gathered.setdefault(section, {})[name] = value
    return gathered
