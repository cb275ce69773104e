"""Load an experiment or a champion under the keys that the user typed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Document
from neurogen_ros.formats.run_files import SETTINGS_FILE
from neurogen_ros.settings.layers import Layer, typed_layer
from neurogen_ros.settings.relevance import Command
from neurogen_ros.settings.resolving import is_resumed, resolve
from neurogen_ros.settings.schema import Fitness, Settings
from neurogen_ros.settings.start_from import experiment_of, with_ancestry
from neurogen_ros.settings.stored import read_experiment

DEFAULT_EXPERIMENT = "maze"
# A champion is past training, so these keys speak of the trials that it is about to face.
TRIAL_KEYS = ("world", "trials", "steps", "starts", "varied")


class _Resuming(BaseModel):
    resume: bool = False


def load_settings(
    experiment: str | Path | None,
    typed: Mapping[str, Any],
    command: Command = "evolve",
    fitness: Fitness | None = None,
) -> Settings:
    """Load an experiment, by name or path.

    With none, it is that of the run which resumes, or of ``start_from``, or else the default.
    """
    last = typed_layer(typed, fitness)
    stored = read_experiment(experiment) if experiment else _implied_experiment(last)
    if not is_resumed(stored, last):
        last = last.with_one_world_for_all()
    if "start_from" in last.data:
        stored.data.pop("start_from", None)  # so that it is not read in vain
    return resolve([with_ancestry(stored), with_ancestry(last)], command)


def champion_settings(stored: Layer, typed: Mapping[str, Any], command: Command) -> Settings:
    """Return the settings of a champion's file."""
    last = typed_layer(typed)
    for key in last.data.keys() & TRIAL_KEYS:
        if f"held_out.{key}" in last.data:
            raise last.fault(key, f"given twice, since for a champion it means held_out.{key}")
        last.data[f"held_out.{key}"] = last.data.pop(key)
    try:
        return resolve([stored, last], command)
    except NeurogenError as error:
        key = str(error).partition(": ")[0].removeprefix("held_out.")
        raise (
            NeurogenError(str(error).removeprefix("held_out.")) if key in typed else error
        ) from None


def in_this_process(settings: Settings) -> Settings:
    """Return settings that the Python API can carry out."""
    if settings.needs_nodes:
        raise NeurogenError("the Python API has no nodes; use the command line or a launch file")
    return settings


def _implied_experiment(typed: Layer) -> Layer:
    out, source = str(typed.data.get("out") or ""), typed.data.get("start_from")
    resuming = out and Document(typed.data).validate(_Resuming).resume
    if resuming and Path(out, SETTINGS_FILE).is_file():
        return read_experiment(Path(out))
    if source:
        return experiment_of(source)
    if resuming:
        raise NeurogenError(f"resume: {out} holds no run")
    return read_experiment(DEFAULT_EXPERIMENT)
