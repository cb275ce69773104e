"""Read YAML and JSON, and turn what is wrong with them into one line that names the place."""

import json
import math
import stat
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from neurogen_ros.errors import NeurogenError, nearest

FORMAT = 2
MAX_FILE_BYTES = 100 * 2**20  # an experiment's worlds at their limit take 85 MB at the most
MAX_DEPTH = 20
MAX_VALUES = 1_000_000


class Model(BaseModel):
    """A part of the schema: immutable, with no unknown keys, NaN or infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Document:
    """Keys and values that are not validated yet, and where each came from."""

    data: dict[str, Any]
    source: str = ""
    places: dict[str, str] = field(default_factory=dict)  # dotted key -> "file:line"
    format: int = FORMAT

    def fault(self, key: str, problem: str) -> NeurogenError:
        """Describe a problem with a dotted key, at the nearest place that is known."""
        parts = key.split(".")
        prefixes = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        place = next((self.places[p] for p in prefixes if p in self.places), self.source)
        return NeurogenError(": ".join(filter(None, (place, key, problem))))

    def validate[ModelT: BaseModel](self, model: type[ModelT], section: str = "") -> ModelT:
        """Build ``model``, or raise a NeurogenError for the first fault, under ``section``."""
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            # A misspelt key is also a missing key; the misspelling is the better message.
            first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
            key = ".".join(map(str, (section, *first["loc"]))).removeprefix(".")
            raise self.fault(key, _explain(model, first)) from None


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a regular file of at most ``limit`` bytes."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise NeurogenError(f"{path}: not a file")
        if status.st_size > limit:
            raise NeurogenError(f"{path}: larger than the limit of {limit >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise NeurogenError(f"{path}: {error.strerror}") from None


def read_yaml(path: Path) -> Document:
    """Read a YAML mapping. Scalars stay text, so that the schema alone decides their type."""
    data, places = parse_yaml(read_bytes(path), str(path))
    return _versioned(data, str(path), places)


def read_json(path: Path, limit: int = MAX_FILE_BYTES) -> Document:
    """Read a JSON object."""
    return _versioned(parse_json(read_bytes(path, limit), str(path)), str(path), {})


def parse_json(text: bytes | str, source: str) -> Any:
    """Parse JSON, refusing repeated keys."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in pairs:
            if key in mapping:
                raise NeurogenError(f"{source}: {key}: given twice")
            mapping[key] = value
        return mapping

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        where = f"{source}:{error.lineno}:{error.colno}"
        raise NeurogenError(f"{where}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise NeurogenError(f"{source}: not valid JSON: {error}") from None


def parse_yaml(text: bytes | str, source: str) -> tuple[Any, dict[str, str]]:
    """Parse YAML into lists, dicts, text and None, with the place of each key."""
    places: dict[str, str] = {}
    budget = iter(range(MAX_VALUES))  # counts aliases in full

    def plain(node: yaml.Node, path: tuple[str, ...]) -> Any:
        if next(budget, None) is None or len(path) > MAX_DEPTH:
            raise _too_large(source)
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, (*path, str(index))) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, place = str(key_node.value), f"{source}:{key_node.start_mark.line + 1}"
            if key in mapping:
                raise NeurogenError(f"{place}: {key}: given twice")
            places[".".join((*path, key))] = place
            mapping[key] = plain(value_node, (*path, key))
        return mapping

    try:
        _refuse_deep_nesting(text, source)
        root = yaml.compose(text, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise NeurogenError(f"{source}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise NeurogenError(f"{source}: not UTF-8 text: {str(error).splitlines()[0]}") from None
    return (plain(root, ()) if root else None), places


def dump_yaml(data: Mapping[str, Any]) -> str:
    """Write a mapping as YAML of the current format, with lists of numbers on one line."""
    return yaml.dump(
        {"format": FORMAT, **data},
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
    )


def json_text(data: dict[str, Any], depth: int = 2) -> str:
    """Return a JSON object of the current format, with one line for each value at ``depth``."""

    def text(value: Any, level: int) -> str:
        if level == depth or not value or not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        if isinstance(value, list):
            ends, items = "[]", [text(item, level + 1) for item in value]
        else:
            ends = "{}"
            items = [f"{text(k, depth)}: {text(v, level + 1)}" for k, v in value.items()]
        indent = "\n" + "  " * level
        return f"{ends[0]}{indent}  " + f",{indent}  ".join(items) + f"{indent}{ends[1]}"

    return text({"format": FORMAT, **data}, 0) + "\n"


def limits_of(model: type[BaseModel], field: str) -> tuple[float, float]:
    """Return the least and the greatest number that a field takes."""
    schema = model.model_json_schema()["properties"][field]
    least = schema.get("minimum", math.nextafter(schema.get("exclusiveMinimum", 0), math.inf))
    return least, schema["maximum"]


def unknown_key(key: str, keys: Collection[str]) -> str:
    """Say that a key is not among some, and which of those may be meant."""
    misplaced = [known for known in keys if known.endswith(f".{key}")]
    return f"unknown key; the nearest is {misplaced[0] if misplaced else nearest(key, keys)}"


def _nested_models(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield the models that a type annotation mentions."""
    if get_args(annotation):
        for argument in get_args(annotation):
            yield from _nested_models(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _refuse_deep_nesting(text: bytes | str, source: str) -> None:
    # libyaml's composer recurses on the C stack, so look before it does.
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise _too_large(source)


def _too_large(source: str) -> NeurogenError:
    return NeurogenError(f"{source}: past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")


def _versioned(data: Any, source: str, places: dict[str, str]) -> Document:
    if not isinstance(data, dict):
        raise NeurogenError(f"{source}: empty, or not a mapping of keys to values")
    version = data.pop("format", FORMAT)
    number = str(version).removesuffix(".0")
    if number not in map(str, range(1, FORMAT + 1)):
        problem = (
            f"this release reads formats up to {FORMAT}, not {version!r}; upgrade neurogen_ros"
        )
        raise Document(data, source, places).fault("format", problem)
    return Document(data, source, places, int(number))


def _keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, info in model.model_fields.items():
        key = prefix + (info.alias or name)
        yield key
        for inner in _nested_models(info.annotation):
            yield from _keys(inner, key + ".")


def _explain(model: type[BaseModel], error: Mapping[str, Any]) -> str:
    given, kind = error["input"], error["type"]
    if kind == "extra_forbidden":
        key = ".".join(part for part in error["loc"] if isinstance(part, str))
        if isinstance(given, dict) and given:
            key += f".{next(iter(given))}"
        return unknown_key(key, list(_keys(model)))
    if kind == "missing":
        return "missing"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    problem = error["msg"].replace("Input should", "should")
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"{problem}, not {given!r:.60}; the nearest is {nearest(str(given), choices)}"
    return problem if isinstance(given, dict | list) else f"{problem}, not {given!r:.60}"
