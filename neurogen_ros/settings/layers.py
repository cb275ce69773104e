"""Prepare the keys of one file, or those that were typed, to be laid over others."""

import dataclasses
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.formats.documents import Document, unknown_key
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.run_files import TASK_FOLDER
from neurogen_ros.formats.shipped import find, shipped, user_path
from neurogen_ros.formats.world import Placing
from neurogen_ros.plants import PLANTS
from neurogen_ros.settings.parts import REGISTRIES, all_keys
from neurogen_ros.settings.schema import CODE_KEYS, WORLD_KEYS, Fitness, OwnFitness, flatten
from neurogen_ros.settings.world_lists import found_files, parsed_place
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.tasks.files.stored import TaskFile

# These reach outside the process, so only the person at the keyboard may choose them.
NEVER_STORED = ("plant", "port", "discovery", "scheduler")

WALKER_NETWORKS = {
    "perceptron": {"clocks": False, "layered.hidden": 0},
    "clocks": {"clocks": True, "layered.hidden": 0},
    "hidden": {"clocks": False, "layered.hidden": 5},
}


@dataclass(frozen=True)
class Layer(Document):
    """Dotted keys, with the files that they name found or read.

    Attributes:
        implied: Those that nobody wrote, which are dropped in silence if they have no effect.
    """

    implied: frozenset[str] = frozenset()

    def over(self, implied: Mapping[str, Any]) -> Self:
        """Return a copy with more keys, which yield to its own."""
        added = self.implied | implied.keys() - self.data.keys()
        return dataclasses.replace(self, data={**implied, **self.data}, implied=added)

    def with_one_world_for_all(self) -> Self:
        """Let its ``world`` also replace the worlds that others validate and score in."""
        return self.over({key: [] for key in WORLD_KEYS}) if "world" in self.data else self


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


def stored_layer(document: Document, folder: Path) -> Layer:
    """Prepare the keys of a file, whose paths are relative to its ``folder``."""
    layer = _with_choices(_checked(dotted_layer(document, folder), CODE_KEYS))
    for key in NEVER_STORED:
        if key in layer.data:
            raise document.fault(key, f"a file may not choose this; type {key}:=... instead")
    if names_code(layer) and layer.data["task_file"]:
        layer.data["task_file"] = _without_code(layer, folder)
    return layer


def typed_layer(typed: Mapping[str, Any], fitness: Fitness | None = None) -> Layer:
    """Prepare keys from the command line, a launch file, node parameters or Python."""
    layer = _checked(dotted_layer(Document(dict(typed)), Path()))
    optional = {name for name, key in all_keys().items() if key.info.default is None}
    layer.data.update({key: None for key in optional if layer.data.get(key) == "null"})
    if fitness is not None:
        layer.data["own_fitness"] = OwnFitness.of(fitness)
    if names_code(layer):
        path = find("task", layer.data["task"])
        layer.data.update(task=path.name, task_file=TaskFile.of(TaskCode.read(path)))
    return _with_choices(layer)


def names_code(layer: Layer) -> bool:
    """Return whether a layer's task is a file of the user's."""
    return str(layer.data.get("task")).endswith(".py")


def dotted_layer(document: Document, folder: Path) -> Layer:
    """Flatten a document's sections, and find the worlds and the profile that it names."""
    flat: dict[str, Any] = {}
    places = document.data.keys() & Placing.model_fields.keys()
    data = document.data | {key: parsed_place(key, document.data[key]) for key in places}
    for key, value in flatten(data):
        if key in flat:
            raise document.fault(key, "given twice")
        try:
            flat[key] = _with_files_read(key, value, folder)
        except NeurogenError as error:
            raise document.fault(key, str(error)) if document.source else error from None
    return Layer(flat, document.source, document.places, document.format)


def _with_files_read(key: str, value: Any, folder: Path) -> Any:
    named = isinstance(value, str | Path) and value not in ("", "null")
    if key == "out" and named:
        return str(user_path(value, folder))
    if key == "start_from" and named:
        return str(find("champion", value, folder))
    if key == "robot" and (named or isinstance(value, list | tuple)):
        return _robots(value, folder)
    return found_files("world", value, folder) if key in WORLD_KEYS else value


def _robots(value: Any, folder: Path) -> Any:
    found = found_files("robot", value, folder)
    robots = [read_profile(item) if isinstance(item, Path) else item for item in found]
    return robots[0] if len(robots) == 1 else robots


def _checked(layer: Layer, also_known: Iterable[str] = ()) -> Layer:
    """Refuse unknown keys, and spell out the shorthand."""
    keys = all_keys()
    sections = {name.partition(".")[0] for name in keys if "." in name}
    for key, value in list(layer.data.items()):
        if key in sections and value is None:  # all its lines are commented out
            del layer.data[key]
        elif key in sections:
            raise layer.fault(key, f"this is a section, with keys such as {nearest(key, keys)}")
        elif not (key in keys or key in also_known or key.startswith("start.")):
            raise layer.fault(key, unknown_key(key, keys))
    return layer.over(WALKER_NETWORKS.get(str(layer.data.get("network")), {}))


def _with_choices(layer: Layer) -> Layer:
    """Check the names of parts. Choosing a task sets aside any code of the layers below."""
    for key, registry in REGISTRIES.items():
        name, names = layer.data.get(key), [*registry, *(shipped("task") if key == "task" else ())]
        if key in layer.data and name not in names and not (key == "task" and names_code(layer)):
            choices = f"{', '.join(map(repr, names))}{' or a .py file' if key == 'task' else ''}"
            problem = f"should be {choices}, not {name!r:.60}"
            raise layer.fault(key, f"{problem}; the nearest is {nearest(str(name), names)}")
    if "task" not in layer.data:
        if "task_file" in layer.data:
            raise layer.fault("task_file", "this describes a task that the file does not name")
        return layer
    if path := shipped("task").get(str(layer.data["task"])):
        layer.data["task_file"] = TaskFile.of(TaskCode.read(path))
    elif not names_code(layer):
        layer.data.pop("task_file", None)
    return layer.over(dict.fromkeys(CODE_KEYS))


def _without_code(layer: Layer, folder: Path) -> TaskFile:
    """Return what a file says of its task file, which is never opened on its word."""
    stored = Document(layer.data["task_file"], layer.source).validate(TaskFile, "task_file")
    if stored.plant not in PLANTS:
        raise layer.fault("task_file", f"this release has no plant {stored.plant!r}")
    name = Path(layer.data["task"]).name
    copy = folder / TASK_FOLDER / name
    return stored.kept_at(shlex.quote(str(copy) if copy.is_file() else name))
