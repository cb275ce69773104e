"""The keys that name worlds: find their files, and read those that the run will use."""

import functools
from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document, parse_yaml
from neurogen_ros.formats.shipped import Kind, find
from neurogen_ros.formats.world import Placing, Start, World
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.settings.schema import WORLD_KEYS, nested


def found_files(kind: Kind, value: Any, folder: Path) -> list[Any]:
    """Return a key's worlds or robots as a list, with a path for each that is named."""
    if isinstance(value, str) and value.startswith("["):
        value, _ = parse_yaml(value, "the list")
    return [
        find(kind, item, folder) if isinstance(item, str | Path) else item
        for item in (value if isinstance(value, list | tuple) else [value])
    ]


def parsed_place(key: str, value: Any) -> Any:
    """Return ``start`` or ``inside`` as a world file has it, from text or from a list."""
    if isinstance(value, str):
        value, _ = parse_yaml(value, key)
    if key == "start" and isinstance(value, list | tuple) and len(value) <= len(Start.model_fields):
        return dict(zip(Start.model_fields, value, strict=False))
    return value


def read_worlds(merged: Document, typed: Document) -> dict[str, list[Any]]:
    """Return the worlds of each key. A place is in the typed world, or else in the only one."""
    keys = {k: v for k, v in merged.data.items() if k.partition(".")[0] in Placing.model_fields}
    placing = Document(nested(keys), merged.source, merged.places).validate(Placing)
    lists = {key: merged.data[key] for key in WORLD_KEYS if key in merged.data}
    placed = None
    if placing.point:
        named = [world for key in WORLD_KEYS for world in typed.data.get(key, [])]
        candidates = named or [world for worlds in lists.values() for world in worlds]
        if not candidates or any(world != candidates[0] for world in candidates):
            key = "start" if placing.start else "inside"
            raise merged.fault(key, "this is a place in one world; name it with world:=")
        placed = candidates[0]
    read_file = functools.cache(read_world)

    def read(key: str, world: Any) -> Any:
        own = placing if world == placed else None
        if not isinstance(world, Path):
            return dict(world) | dict(own) if own and isinstance(world, dict | World) else world
        try:
            return read_file(world, own)
        except NeurogenError as error:
            raise merged.fault(key, str(error)) if merged.places.get(key) else error from None

    return {key: [read(key, world) for world in worlds] for key, worlds in lists.items()}
