"""Describe the schema, for ``--help``, ``--show-args`` and the settings page of the docs."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args, get_origin

from neurogen_ros.encodings.neurogenesis.options import GRADED_DEFAULTS
from neurogen_ros.formats.shipped import Kind, shipped
from neurogen_ros.network.network import Learning, Network
from neurogen_ros.options import Key
from neurogen_ros.settings.loading import TRIAL_KEYS
from neurogen_ros.settings.parts import REGISTRIES, all_keys
from neurogen_ros.settings.relevance import Command, may_apply
from neurogen_ros.settings.schema import WORLD_KEYS, Settings
from neurogen_ros.settings.study import StudyFile
from neurogen_ros.settings.tools import Calibration, Emulation, Faults, Reporting

_TOOLS = {
    "report": Reporting.declared(),
    "emulate": Emulation.declared() | Faults.declared(),
    "calibrate": Calibration.declared(),
}
_SUBJECTS: dict[str, Kind] = {
    "evolve": "experiment",
    "run": "champion",
    "score": "champion",
    "study": "study",
}
_INTRODUCTION = """# Settings

One schema serves YAML files, `key:=value` on the command line and under launch, node parameters
and Python's keywords. A typed key wins over the experiment's file, and the file over the defaults
below, some of which [differ for a grown network](#defaults-with-graded-weights). `config/` shows
what each shipped experiment sets. Sections take dots (`growth.steps:=30`),
a list takes brackets (`"world:=[ell, square]"`), and `null` unsets a key. A path in a file is
relative to that file.

A key that can have no effect is refused, with the reason: `layered.hidden` for a grown network,
say, or `activation` for a champion. If your own keys are what leaves a file's key idle, it is
dropped instead, so `neurogen evolve maze encoding:=layered` works. `neurogen evolve walker --help`
shows the keys that apply to that command, with their values.

A file may not choose a task file, `plant`, `port`, `discovery` or `scheduler`. For `score` and
`run`, the keys `world`, `trials`, `steps`, `starts` and `varied` choose the held-out trials, and
`learning` changes the champion's plastic links. [Limits](limits.md) has the ranges.
`python -m neurogen_ros.settings.manual` prints this page.
"""
_GRADED = """## Defaults with graded weights

A [grown network](growth.md) has these in place of the defaults above, unless `growth.weights` is
`table` or `evolved`. Typing `encoding:=grown` also sets aside a `search` that a file named for
another encoding. Giving a `learning` key makes `growth.plastic` true.
"""


class Entry(NamedTuple):
    """One key in words."""

    name: str
    value: str
    meaning: str


def possible_entries(command: Command) -> list[Entry]:
    """Return the keys that some experiment or champion gives an effect on a command."""
    return _entries({n: key for n, key in _keys(command).items() if may_apply(key.needs, command)})


def shipped_line(command: str) -> list[str]:
    """Return a line that lists the shipped files which a command can name, if there are any."""
    kind = _SUBJECTS.get(command)
    return [f"Shipped: {', '.join(shipped(kind))}."] if kind else []


def settings_page() -> str:
    """Return docs/settings.md."""
    lines = [_INTRODUCTION]
    for title, keys in {"evolve, run, score and study": all_keys(), **_TOOLS}.items():
        lines += [f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += [f"| `{name}` | {value} | {meaning} |" for name, value, meaning in _entries(keys)]
        lines += [""]
    lines += [_GRADED, "| Key | Default |", "|---|---|"]
    lines += [f"| `{name}` | {_text(value)} |" for name, value in GRADED_DEFAULTS.items()]
    return "\n".join([*lines, ""])


def tool_lines(command: str) -> list[str]:
    """Return a paragraph for each key of ``report``, ``emulate`` or ``calibrate``."""
    return ["", "Keys, with their defaults:", *_paragraphs(_entries(_TOOLS[command]))]


def key_lines(
    command: Command, variants: Iterable[Settings], network: Network | None = None
) -> list[str]:
    """Return a paragraph for each key that has an effect on any of some settings, or a champion."""
    values: dict[str, Any] = {}
    for settings in variants:
        own = _shown_values(settings, past_training=network is not None)
        values = {
            name: value for name, value in own.items() if name not in settings.unused
        } | values
    if network:
        values = {name: value for name, value in values.items() if name not in Learning.declared()}
        values |= {Learning.dotted(name): v for name, v in network.learning if network.is_plastic}
    possible = possible_entries(command)
    entries = _entries(StudyFile.declared()) if command == "study" else []
    entries += [e._replace(value=_text(values[e.name])) for e in possible if e.name in values]
    others = [entry.name for entry in possible if entry.name not in values]
    hidden = {own.partition(".")[0] for own in others} - {own.partition(".")[0] for own in values}
    names = [
        f"{n.partition('.')[0]}.*" if "." in n and n.partition(".")[0] in hidden else n
        for n in others
    ]
    rest = f"These need other choices, which --help also takes: {', '.join(dict.fromkeys(names))}."
    ending = ["", textwrap.fill(rest, 100)] if others else []
    return ["", "The keys that apply, with their values:", *_paragraphs(entries), *ending]


def _keys(command: Command) -> dict[str, Key]:
    """For a champion, the short keys stand for the held-out ones."""
    keys = all_keys()
    if command in ("score", "run"):
        for name in TRIAL_KEYS:
            keys[name] = keys[name]._replace(needs=keys.pop(f"held_out.{name}").needs)
    return keys


def _shown_values(settings: Settings, *, past_training: bool) -> dict[str, Any]:
    values = settings.dotted_values()
    if "start.x" in values:
        values["start"] = [values.pop(f"start.{name}") for name in ("x", "y", "heading")]
    for key in values.keys() & WORLD_KEYS:
        values[key] = [world["name"] for world in values[key]]
    if settings.robot:
        values["robot"] = [robot.model for robot in settings.robots]
    for name in values.keys() & TRIAL_KEYS if past_training else ():
        own = values[f"held_out.{name}"]
        values[name] = values[name] if own in (None, []) else own
    return values


def _entries(keys: Mapping[str, Key]) -> list[Entry]:
    entries = []
    for name, (info, _) in keys.items():
        literals = [
            own
            for own in (info.annotation, *get_args(info.annotation))
            if get_origin(own) is Literal
        ]
        choices = [*REGISTRIES.get(name, ()), *(c for kind in literals for c in get_args(kind))]
        if name == "task":
            choices += [*shipped("task"), "or a task file"]
        meaning = (
            f"{info.description} One of: {', '.join(choices)}." if choices else info.description
        )
        entries.append(Entry(name, "" if info.is_required() else _text(info.default), str(meaning)))
    return entries


def _text(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        return _text(value[0])
    return "" if value in (None, []) else json.dumps(value, separators=(",", ":")).replace('"', "")


def _paragraphs(entries: Iterable[Entry]) -> list[str]:
    return [
        textwrap.fill(
            entry.meaning.replace("`", ""),
            width=100,
            initial_indent=f"  {entry.name}:={entry.value}".ljust(35) + " ",
            subsequent_indent=" " * 36,
        )
        for entry in entries
    ]


if __name__ == "__main__":
    print(settings_page(), end="")
