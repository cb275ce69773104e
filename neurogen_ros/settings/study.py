"""A study file: variants of one experiment or of several, each run with the same seeds."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.formats.documents import Document, read_yaml
from neurogen_ros.formats.shipped import find
from neurogen_ros.options import Options, option
from neurogen_ros.settings.layers import Layer, stored_layer, typed_layer
from neurogen_ros.settings.resolving import resolved
from neurogen_ros.settings.schema import CODE_KEYS, SEEDS, SESSION_KEYS, Experiment, Settings
from neurogen_ros.settings.start_from import with_ancestry
from neurogen_ros.settings.stored import read_experiment

Name = Annotated[str, Field(min_length=1, max_length=100)]


class StudyFile(Options):
    """The keys of the file."""

    experiment: str
    question: str = ""
    seeds: int = option(10, "Runs of each variant, from `seed` upwards.", ge=1, le=1000)
    settings: dict[str, Any] = {}
    variants: dict[Name, dict[str, Any] | None] = Field(min_length=1, max_length=100)
    measures: list[str] = []
    compare: list[tuple[Name, Name]] = []


@dataclass(frozen=True)
class Study:
    """A study with every variant resolved.

    Attributes:
        experiments: For each variant, the name of the experiment that it varies.
        measures: The columns of the results to analyse; if empty, the champions' figures.
        compare: Pairs of variants, as (this, against that).
    """

    name: str
    question: str
    seeds: int
    variants: dict[str, Settings]
    experiments: dict[str, str]
    measures: list[str]
    compare: list[tuple[str, str]]


def load_study(reference: str | Path, typed: Mapping[str, Any]) -> Study:
    """Load a study by name or path. Typed keys, but for ``seeds``, apply to every variant."""
    path, typed = find("study", reference), dict(typed)
    document = read_yaml(path)
    if "seeds" in typed:
        document.data["seeds"], document.places["seeds"] = typed.pop("seeds"), ""
    file = document.validate(StudyFile)

    def layer(prefix: str, keys: dict[str, Any] | None) -> Layer:
        places = {
            k.removeprefix(prefix): v for k, v in document.places.items() if k.startswith(prefix)
        }
        return stored_layer(Document(keys or {}, document.source, places), path.parent)

    # A variant's own world leaves the held-out ones, so that all are compared in the same.
    common = layer("settings.", file.settings).with_one_world_for_all()
    own, experiments = {}, {}
    for name, keys in file.variants.items():
        keys = dict(keys or {})
        experiments[name] = str(keys.pop("experiment", file.experiment))
        own[name] = layer(f"variants.{name}.", keys)
    last = typed_layer(typed).with_one_world_for_all()
    _refuse_overriding(own, last)
    if "start_from" in last.data:  # what it brings must yield to what the variants vary
        common.data["start_from"] = last.data.pop("start_from")
    bases = {
        name: with_ancestry(read_experiment(name, path.parent))
        for name in dict.fromkeys(experiments.values())
    }
    common = with_ancestry(common)
    variants = _variants(
        {name: [bases[experiments[name]], common, with_ancestry(own[name]), last] for name in own}
    )
    for name in sum(file.compare, ()):
        if name not in variants:
            problem = f"no variant {name!r}; the nearest is {nearest(name, variants)}"
            raise document.fault("compare", problem)
    if any(settings.needs_nodes for settings in variants.values()):
        raise NeurogenError(
            "a study runs by the local route, on the simulator, with no bag or viewer"
        )
    if any(settings.seed + file.seeds > SEEDS for settings in variants.values()):
        raise NeurogenError(f"seeds: the last would be past the limit of {SEEDS - 1}")
    firsts = {experiment: name for name, experiment in reversed(experiments.items())}
    usual = [(name, firsts[of]) for name, of in experiments.items() if name != firsts[of]]
    compare = file.compare or usual
    return Study(
        path.stem, file.question, file.seeds, variants, experiments, file.measures, compare
    )


def _refuse_overriding(variants: dict[str, Layer], typed: Layer) -> None:
    """A typed key would take away what the variants differ in. A budget may still be set."""
    for name, layer in variants.items():
        for key in layer.data.keys() & SESSION_KEYS:
            raise layer.fault(key, "this holds for a whole study, so a variant may not set it")
        varied = layer.data.keys() - {"generations", *CODE_KEYS}
        for key in sorted(typed.data.keys() & varied, key=lambda key: (key in typed.implied, key)):
            raise typed.fault(key, f"the study varies this, as in its variant {name!r}")


def _variants(layers: dict[str, list[Layer]]) -> dict[str, Settings]:
    """Resolve each. A layer's key is refused only if it has an effect on none that share it."""
    results = {name: resolved(own, "study") for name, own in layers.items()}
    for name, (_, refusals) in results.items():
        for (number, key), refusal in refusals.items():
            sharing = [other for other in layers if layers[other][number] is layers[name][number]]
            if all((number, key) in results[other].refusals for other in sharing):
                raise refusal
    variants = {name: settings for name, (settings, _) in results.items()}
    for first, second in itertools.combinations(variants, 2):
        if _is_same(variants[first], variants[second]):
            raise NeurogenError(f"variants: {first!r} and {second!r} are the same experiment")
    return variants


def _is_same(first: Settings, second: Settings) -> bool:
    fields = (*Experiment.model_fields, "start_from")
    return all(getattr(first, name) == getattr(second, name) for name in fields)
