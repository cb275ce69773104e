"""Settings as the keys that would give them again, each a number, a truth or some text."""

import json
import os
from collections.abc import Mapping
from typing import Any

from neurogen_ros.formats.profile import Profile, read_profile
from neurogen_ros.formats.shipped import Kind, find, shipped
from neurogen_ros.formats.world import World
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.network.network import Learning
from neurogen_ros.settings.loading import TRIAL_KEYS
from neurogen_ros.settings.parts import all_keys
from neurogen_ros.settings.schema import PLANS, Settings

_SUBJECTS: tuple[Kind, ...] = ("experiment", "champion")
_FOLDED = ("network", "inside")  # other keys hold what these did, as they do for ``start``


def typed_form(
    settings: Settings, typed: Mapping[str, Any], *, has_champion: bool
) -> dict[str, bool | int | float | str]:
    """Return the keys that have an effect, and the experiment or champion that ``typed`` names.

    A world or a robot is given by name if it is a shipped one, and otherwise in full.
    """
    keys, values = all_keys(), settings.dotted_values()
    values["robot"] = settings.robots or None
    for prefix, part in ("", settings), *((f"{own}.", getattr(settings, own)) for own in PLANS):
        values[f"{prefix}world"] = part.world
    values = {k: v for k, v in values.items() if k in keys and k not in _FOLDED}
    if has_champion:
        values = _past_training(values, typed)
    if settings.task_file and settings.task not in shipped("task"):
        file = settings.task_file
        values["task"] = os.path.abspath(file.code.path) if file.is_loaded else None
    if settings.own_fitness:
        values["task"] = None  # naming it would set the function aside
    for kind in _SUBJECTS:
        if name := typed.get(kind):
            values[kind] = name if name in shipped(kind) else str(find(kind, name).resolve())
    unused = settings.unused.keys() - (TRIAL_KEYS if has_champion else ())
    if has_champion:
        unused |= {key for key in TRIAL_KEYS if f"held_out.{key}" in settings.unused}
    return {
        key: _plain(value)
        for key, value in values.items()
        if key not in unused and (value is not None or typed.get(key) == "null")
    }


def _past_training(values: dict[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
    """For a champion, the short keys stand for the held-out ones, and learning is its network's."""
    for key in values.keys() & TRIAL_KEYS:
        own = values.pop(f"held_out.{key}")
        values[key] = values[key] if own in (None, []) else own
    return values | {key: typed.get(key) for key in Learning.declared()}


def _plain(value: Any) -> bool | int | float | str:
    if isinstance(value, bool | int | float | str):
        return value
    if value and isinstance(value[0], World | Profile):
        value = list(map(_name_or_content, value))
        if len(value) == 1 and isinstance(value[0], str):
            return value[0]
    return json.dumps(value)


def _name_or_content(own: World | Profile) -> str | dict[str, Any]:
    if isinstance(own, World):
        file = shipped("world").get(own.name)
        return own.name if file and _same(read_world(file), own) else own.for_yaml()
    file = shipped("robot").get(own.model)
    return own.model if file and _same(read_profile(file), own) else own.model_dump(mode="json")


def _same(*models: World | Profile) -> bool:
    first, second = (own.model_dump() for own in models)
    return first == second
