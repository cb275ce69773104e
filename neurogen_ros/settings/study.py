"""A study file: variants of one experiment, each run with the same seeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.formats.documents import Document, Model, read_yaml
from neurogen_ros.formats.shipped import find
from neurogen_ros.settings.loading import experiment_layer, resolve, stored_layer, typed_layer
from neurogen_ros.settings.schema import SEEDS, Settings
from neurogen_ros.settings.world_lists import with_one_world_for_all

Name = Annotated[str, Field(min_length=1, max_length=100)]


class StudyFile(Model):
    """The keys of the file."""

    experiment: str
    question: str = ""
    seeds: int = Field(10, ge=1, le=1000, description="Runs of each variant, from `seed` upwards.")
    settings: dict[str, Any] = {}
    variants: dict[Name, dict[str, Any] | None] = Field(min_length=1, max_length=100)
    measures: list[str] = []
    compare: list[tuple[Name, Name]] = []


@dataclass(frozen=True)
class Study:
    """A study with every variant resolved.

    Attributes:
        measures: The columns of the results to analyse; if empty, the champions' figures.
        compare: Pairs of variants, as (this, against that).
    """

    name: str
    question: str
    seeds: int
    variants: dict[str, Settings]
    measures: list[str]
    compare: list[tuple[str, str]]


def load_study(reference: str | Path, typed: Mapping[str, Any]) -> Study:
    """Load a study by name or path. Typed keys, but for ``seeds``, apply to every variant."""
    path, typed = find("study", reference), dict(typed)
    document = read_yaml(path)
    if "seeds" in typed:
        document.data["seeds"], document.places["seeds"] = typed.pop("seeds"), ""
    file = document.validate(StudyFile)

    def layer(prefix: str, keys: dict[str, Any] | None) -> Document:
        places = {key.removeprefix(prefix): place for key, place in document.places.items()}
        return stored_layer(Document(keys or {}, document.source, places), path.parent)

    # A variant's own world leaves the held-out ones, so that all are compared in the same.
    common = with_one_world_for_all(layer("settings.", file.settings))
    shared = experiment_layer(file.experiment, path.parent), common
    last = with_one_world_for_all(typed_layer(typed))
    variants = {
        name: resolve(*shared, layer(f"variants.{name}.", keys), last)
        for name, keys in file.variants.items()
    }
    for name in sum(file.compare, ()):
        if name not in variants:
            problem = f"no variant {name!r}; the nearest is {nearest(name, variants)}"
            raise document.fault("compare", problem)
    if any(settings.evaluation != "local" or settings.record for settings in variants.values()):
        raise NeurogenError("a study runs by the local route, on the simulator, with no bag")
    if any(settings.seed + file.seeds > SEEDS for settings in variants.values()):
        raise NeurogenError(f"seeds: the last would be past the limit of {SEEDS - 1}")
    first, *others = variants
    compare = file.compare or [(other, first) for other in others]
    return Study(path.stem, file.question, file.seeds, variants, file.measures, compare)
