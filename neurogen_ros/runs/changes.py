"""Tell whether an experiment is still the one that a run or a study began with."""

import hashlib
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, Model
from neurogen_ros.formats.profile import Profile, common_speed
from neurogen_ros.formats.run_files import CHAMPION_FILE
from neurogen_ros.formats.world import World
from neurogen_ros.settings.parts import all_keys
from neurogen_ros.settings.schema import WORLD_KEYS, Settings, flatten

_TASK_CODE = "task file (or a module or value that it uses)"
_FITNESS_CODE = "fitness function (or a value that it uses)"


def described(settings: Settings) -> dict[str, Any]:
    """Return an experiment's stored keys, and a digest of the genomes that it starts from."""
    return settings.stored() | (
        {"start_from": settings.ancestry.digest} if settings.ancestry else {}
    )


def digested(experiment: Settings | Mapping[str, Any]) -> dict[str, Any]:
    """Return such a description by dotted key, with a digest for each value that can be long."""
    keys = dict(flatten(described(experiment) if isinstance(experiment, Settings) else experiment))
    for key in keys.keys() & WORLD_KEYS:
        keys[key] = [_digest(Document(dict(world)).validate(World)) for world in keys[key]]
    if robot := keys.get("robot"):
        robots = robot if isinstance(robot, list) else [robot]
        profiles = [Document(dict(own)).validate(Profile) for own in robots]
        keys["robot"] = [_digest(own) for own in profiles]
        # A top speed that is left to the robots is the same as that speed typed.
        keys["khepera.max_speed"] = keys.get("khepera.max_speed") or common_speed(profiles)
    file, own = keys.pop("task_file", None) or {}, keys.pop("own_fitness", None) or {}
    keys |= {_TASK_CODE: file.get("digest"), "fitness": own.get("name")}
    if own.get("digest"):
        keys[_FITNESS_CODE] = own["digest"]
    return keys | {"start_from": keys.get("start_from")}


def refuse_changes(
    path: Path, before: Mapping[str, Any], now: Mapping[str, Any], allowed: Collection[str] = ()
) -> None:
    """Raise a NeurogenError that names every key whose value has changed.

    A key that had no effect then, or that a later release has added, counts as at its default.
    """
    before = {name: key.info.default for name, key in all_keys().items()} | {**before}
    changed = [key for key, value in now.items() if before.get(key, value) != value]
    if changed := [key for key in changed if key not in allowed]:
        problem = f"resume: {path} was begun with a different {', '.join(changed)}"
        edited = {_TASK_CODE, _FITNESS_CODE}.issuperset(changed) and (path / CHAMPION_FILE).exists()
        remedy = f"; to go on with yours, begin a new run with start_from:={shlex.quote(str(path))}"
        raise NeurogenError(problem + remedy if edited else problem)


def _digest(model: Model) -> str:
    """Leave out defaults, so that a field which a later release adds changes nothing."""
    text = model.model_dump_json(exclude_defaults=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
