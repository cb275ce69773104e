"""Describe the schema, for ``--help``, ``--show-args`` and the settings page of the docs."""

import json
import textwrap
from typing import Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from neurogen_ros.formats.shipped import Kind, shipped
from neurogen_ros.settings.schema import Settings, described_keys
from neurogen_ros.settings.study import StudyFile
from neurogen_ros.settings.tools import Calibration, Emulation

_MODELS: dict[str, tuple[type[BaseModel], ...]] = {
    "study": (StudyFile, Settings),
    "calibrate": (Calibration,),
    "emulate": (Emulation,),
    "report": (),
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
below; `config/` shows what each shipped experiment sets. Sections take dots (`growth.steps:=30`),
a list takes brackets (`"world:=[ell, square]"`), and `null` unsets a key. A path in a file is
relative to that file.

A file may not choose `plant`, `port`, `discovery` or `scheduler`. For `score` and `run`, the keys
`world`, `trials`, `steps` and `starts` choose the held-out trials. [Limits](limits.md) has the
ranges. `python -m neurogen_ros.settings.manual` prints this page.
"""


class Key(NamedTuple):
    """One key in words. The default is what holds where the experiment is silent."""

    name: str
    default: str
    meaning: str


def keys_of(command: str) -> list[Key]:
    """Return the keys that a command takes."""
    keys = []
    for model in _MODELS.get(command, (Settings,)):
        for name, info in described_keys(model):
            literals = (info.annotation, *get_args(info.annotation))
            choices = [
                c for kind in literals if get_origin(kind) is Literal for c in get_args(kind)
            ]
            meaning = f"{info.description} One of: {', '.join(choices)}." if choices else None
            unset = info.is_required() or info.default in (None, [])
            default = "" if unset else json.dumps(info.default).strip('"')
            keys.append(Key(name, default, meaning or str(info.description)))
    return keys


def shipped_line(command: str) -> list[str]:
    """Return a line that lists the shipped files which a command can name, if there are any."""
    kind = _SUBJECTS.get(command)
    return [f"Shipped: {', '.join(shipped(kind))}."] if kind else []


def settings_page() -> str:
    """Return docs/settings.md."""
    lines = [_INTRODUCTION]
    titles = {
        "evolve": "evolve, run, score and study",
        "emulate": "emulate",
        "calibrate": "calibrate",
    }
    for command, title in titles.items():
        lines += [f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += [
            f"| `{name}` | {default} | {meaning} |" for name, default, meaning in keys_of(command)
        ]
        lines += [""]
    return "\n".join(lines)


def key_lines(command: str) -> list[str]:
    """Return a paragraph for each key."""
    lines = [
        textwrap.fill(
            key.meaning.replace("`", ""),
            width=100,
            initial_indent=f"  {key.name}:={key.default}".ljust(35) + " ",
            subsequent_indent=" " * 36,
        )
        for key in keys_of(command)
    ]
    return ["", "Keys, with the values that hold unless a file sets them:", *lines] if lines else []


if __name__ == "__main__":
    print(settings_page(), end="")
