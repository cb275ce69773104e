"""Lay keys over each other, and validate the result as settings."""

import logging
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.errors import NeurogenError, Remark
from neurogen_ros.formats.documents import Document
from neurogen_ros.formats.run_files import SETTINGS_FILE
from neurogen_ros.formats.shipped import user_path
from neurogen_ros.formats.world import MAX_POINTS_IN_ALL
from neurogen_ros.settings import parts
from neurogen_ros.settings.layers import WALKER_NETWORKS, Layer, dotted_layer, names_code
from neurogen_ros.settings.relevance import Command, idle_keys, may_apply
from neurogen_ros.settings.schema import PLANS, SESSION_KEYS, WORLD_KEYS, Settings, nested
from neurogen_ros.settings.world_lists import read_worlds
from neurogen_ros.tasks.trials import MAX_EPISODES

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
_FIXED_START = {"starts": "fixed", "validation.starts": None, "held_out.starts": None}


class Resolved(NamedTuple):
    """Settings, and a refusal for each written key that has no effect, by (layer, key)."""

    settings: Settings
    refusals: dict[tuple[int, str], NeurogenError]


def resolve(layers: Sequence[Layer], command: Command) -> Settings:
    """Return the settings of some layers, of which the later win and the last was typed."""
    settings, refusals = resolved(layers, command)
    if refusals:
        raise next(iter(refusals.values()))
    return settings


def resolved(layers: Sequence[Layer], command: Command) -> Resolved:
    """Do the same, but leave it to the caller to refuse keys that have no effect."""
    layers = _completed(layers)
    first = _draft(layers)
    remarks = {} if is_resumed(layers[0], layers[-1]) else _other_units(layers, first)
    if remarks:
        first = _draft(layers, without=remarks)
    idle, unused = idle_keys(first), idle_keys(first, command)
    refusals = _refusals(layers, command, idle, unused)

    merged = _merged(layers, without={*remarks, *idle})
    merged.data.update(read_worlds(merged, _placing(layers)))
    found = {
        "idle": idle,
        "unused": unused,
        "remarks": (*remarks.values(), *_other_plant(layers, first)),
    }
    settings = _validated(merged).model_copy(update=found)
    if problem := _conflict(settings):
        raise merged.fault("", problem)
    return Resolved(settings, refusals)


def is_resumed(stored: Layer, typed: Layer) -> bool:
    """Return whether an experiment is the one in the folder that ``out`` names."""
    out = typed.data.get("out")
    return (
        isinstance(out, str) and Path(stored.source).resolve() == Path(out, SETTINGS_FILE).resolve()
    )


def _completed(layers: Sequence[Layer]) -> list[Layer]:
    """Add the keys that others imply."""
    *stored, typed = (own.over(_FIXED_START) if "start.x" in own.data else own for own in layers)
    for layer in stored:
        if names_code(layer) and not layer.data["task_file"]:
            name = Path(layer.data["task"]).name
            if typed.data.get("task") != name:
                path = shlex.quote(str(user_path(layer.data["task"], Path(layer.source).parent)))
                problem = f"a file may not choose code to run; type task:={path} too"
                raise layer.fault("task", problem)
            layer.data.update(task=name, task_file=typed.data["task_file"])
    if typed.data.get("plant") in ("hardware", "ros"):
        # It is one robot in one world, so unless told otherwise they are taken to be the first.
        place: dict[str, Any] = {key: [] for key in WORLD_KEYS}
        place["world"] = stored[0].data.get("world", [])[:1]
        if isinstance(robots := stored[0].data.get("robot"), list):
            place["robot"] = robots[:1]
        budget = {} if is_resumed(stored[0], typed) else HARDWARE_BUDGET | place
        stored.append(Layer({}).over({"evaluation": "topics", **budget}))
    return [*stored, typed]


def _merged(layers: Sequence[Layer], without: Collection[str] = ()) -> Document:
    """Return the keys that win, over the defaults of the plant that they choose."""
    flat: dict[str, Any] = {}
    places: dict[str, str] = {}
    for layer in layers:
        flat |= layer.data
        places |= dict.fromkeys(layer.data, layer.source) | layer.places
    choice = Settings.model_construct(**{k: flat[k] for k in ("task", "task_file") if k in flat})
    defaults = dotted_layer(Document(dict(parts.plant_type(choice).DEFAULTS)), Path()).data
    flat |= {key: value for key, value in defaults.items() if not flat.get(key)}
    flat |= _encodings_defaults(layers, flat)
    kept = {key: value for key, value in flat.items() if _whole(key) not in without}
    return Document(kept, "" if layers[-1].data else layers[0].source, places)


def _encodings_defaults(layers: Sequence[Layer], flat: dict[str, Any]) -> dict[str, Any]:
    """Return those that no layer overrides. A search that was named for another encoding yields."""
    encoding = searched = Settings.model_fields["encoding"].default
    for layer in layers:
        encoding = layer.data.get("encoding", encoding)
        searched = encoding if "search" in layer.data else searched
    given = flat.keys() - ({"search"} if searched != encoding else set())
    return {k: v for k, v in ENCODINGS[encoding].defaults(flat).items() if k not in given}


def _placing(layers: Sequence[Layer]) -> Layer:
    """Return the layer whose world a place is in: the typed one, or else that of the place."""
    if layers[-1].data.keys() & WORLD_KEYS:
        return layers[-1]
    return next(
        (own for own in layers[::-1] if own.data.keys() & {"start.x", "inside"}), layers[-1]
    )


def _draft(layers: Sequence[Layer], without: Collection[str] = ()) -> Settings:
    """Return settings that lack their worlds, which are slow to read."""
    return _validated(_merged(layers, {*WORLD_KEYS, *without}))


def _validated(merged: Document) -> Settings:
    own = {*Settings.model_fields, *PLANS}
    core = {key: value for key, value in merged.data.items() if key.partition(".")[0] in own}
    settings = Document(nested(core), merged.source, merged.places).validate(Settings)
    options = []
    for kind in parts.option_types(settings):
        keys = {name: kind.dotted(name) for name in kind.model_fields}
        values = {name: merged.data[key] for name, key in keys.items() if key in merged.data}
        options.append(Document(values, merged.source, merged.places).validate(kind, kind.SECTION))
    return settings.model_copy(update={"options": tuple(options)})


def _whole(key: str) -> str:
    return "start" if key.startswith("start.") else key


def _refusals(
    layers: Sequence[Layer], command: Command, idle: dict[str, str], unused: dict[str, str]
) -> dict[tuple[int, str], NeurogenError]:
    """Refuse a file's key only if its own choices, too, leave it idle."""
    refusals, keys = {}, parts.all_keys()
    # An experiment's file serves any command, but these keys could serve none that evolves it.
    misplaced = SESSION_KEYS if command in ("evolve", "launch", "study") else ()
    never = {
        key: unused[key]
        for key in misplaced
        if key in unused and not may_apply(keys[key].needs, "launch")
    }
    for number, layer in enumerate(layers, 1):
        for_one = number == len(layers) or (command == "study" and number > 1)
        reasons = _with_shorthand(layer, unused if for_one else idle | never)
        written = (k for k, v in layer.data.items() if k not in layer.implied and v is not None)
        suspects = [key for key in map(_whole, written) if key in reasons]
        if suspects and number < len(layers):
            own = idle_keys(_draft(layers[:number]), command if for_one else None) | never
            suspects = [key for key in suspects if key in _with_shorthand(layer, own)]
        for key in suspects:
            refusals[number - 1, key] = layer.fault(key, f"has no effect: {reasons[key]}")
    return refusals


def _with_shorthand(layer: Layer, reasons: dict[str, str]) -> dict[str, str]:
    """Add a reason for a layer's ``network``, if it cannot give the network that it names."""
    name = layer.data.get("network")
    if name not in WALKER_NETWORKS or "network" in reasons:
        return reasons
    if name != "clocks" and "layered.hidden" in reasons:  # any encoding can have clocks
        return reasons | {"network": reasons["layered.hidden"]}
    if all(key in reasons or key not in layer.implied for key in WALKER_NETWORKS[name]):
        return reasons | {"network": "what it stands for is given too"}
    return reasons


def _other_units(layers: Sequence[Layer], settings: Settings) -> dict[str, Remark]:
    """Set aside a file's ``target`` and ``link_cost`` if they are not in the run's unit."""

    def unit_under(own: Settings) -> Any:
        task = parts.make_task(own)
        return parts.fitness_unit(own, task, task.trials("validation"))

    remarks = {}
    for key in "target", "link_cost":
        value = getattr(settings, key)
        if value == Settings.model_fields[key].default or key in layers[-1].data:
            continue
        last = max(number for number, layer in enumerate(layers, 1) if key in layer.data)
        meant, unit = unit_under(_draft(layers[:last])), unit_under(settings)
        # A cost only weighs links against the fitness, so over other trials it still serves.
        if meant == (unit if key == "target" else unit._replace(extent=meant.extent)):
            continue
        reason = f"it is in {meant}, but this fitness is in {unit}"
        if str(meant) == str(unit):
            reason = "it was set for another version of your code"
        text = f"Not using {key} {value:g}: {reason}. Give {key} to set one."
        remarks[key] = Remark(text, logging.WARNING)
    return remarks


def _other_plant(layers: Sequence[Layer], settings: Settings) -> list[Remark]:
    """Warn if a typed task file leaves the experiment's plant without saying so."""
    file = layers[-1].data.get("task_file")
    if not file or file.code.names_plant:
        return []
    if parts.plant_type(_draft(layers[:-1])) is parts.plant_type(settings):
        return []
    text = f"{settings.task} sets no PLANT, so it runs on the {file.plant}, not the experiment's"
    return [Remark(text, logging.WARNING)]


def _conflict(settings: Settings) -> str | None:
    """Say why some keys, each of which is sound, do not go together."""
    for options in settings.options:
        if problem := options.conflict(settings.idle):
            return problem
    worlds = settings.world + settings.validation.world + settings.held_out.world
    if sum(world.points for world in worlds) > MAX_POINTS_IN_ALL:
        return f"world: past the limit of {MAX_POINTS_IN_ALL:,} points in all"
    held_out = (settings.held_out.trials or 0) if settings.held_out.population else 0
    if settings.population * max(settings.trials, held_out) > MAX_EPISODES:
        return f"population times trials is past the limit of {MAX_EPISODES:,}"
    if settings.resume and not settings.out:
        return "resume: say which run, with out:=FOLDER"
    if settings.rviz and not settings.robot:
        return "rviz: the layout shows only a robot in a world"
    if not settings.on_hardware:
        return None
    robot = parts.make_task(settings).plant.robot
    if robot is None:
        return f"plant: the hardware is a robot on wheels, which cannot do {settings.task}"
    if settings.evaluation != "topics":
        return f"evaluation: the hardware runs by topics, not {settings.evaluation}"
    if settings.task_file and settings.task_file.is_loaded and settings.task_file.code.lamps:
        return f"task: {settings.task} switches lamps, which only the simulator can do"
    return robot.beyond_hardware()
