"""The page of a study: the counterparts of the papers' figures, with statistics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurogen_ros.drawing.charts import Curve, DotRow, dot_chart, line_chart
from neurogen_ros.drawing.figures import History
from neurogen_ros.drawing.svg import colour_of
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model, read_json
from neurogen_ros.formats.run_files import STUDY_FILE
from neurogen_ros.report.page import Page, Section, table
from neurogen_ros.report.run_page import (
    behaviour_section,
    champion_with_code,
    growth_sections,
    network_section,
    replay_section,
)
from neurogen_ros.runs.folder import read_history
from neurogen_ros.runs.statistics import ResultRow
from neurogen_ros.runs.study import STATISTICS_FILE, StoredStudy, read_results, run_folder
from neurogen_ros.tasks.files.stored import TaskFile

_MOST_ROWS = 300  # of each history
_MOST_RUNS = 50  # of each variant, in the chart of histories
_MOST_SHOWN = 6  # champions
_MOST_MEASURES = 12
_CURVE_POINTS = 100
_CURVES = {"best": "Best fitness", "mean": "Mean fitness", "mean_length": "Mean genome length"}


class _Mean(Model):
    measure: str
    variant: str
    runs: int
    mean: float
    low: float | None
    high: float | None
    median: float


class _Statistics(Model):
    means: list[_Mean]
    differences: list[dict[str, str | float | None]]


class _Runs(NamedTuple):
    """Those of one variant."""

    study: Path
    number: int
    results: list[ResultRow]

    def folder_of(self, seed: int) -> Path:
        return run_folder(self.study, self.number, seed)

    def median_seed(self) -> int:
        ranked = sorted(self.results, key=lambda run: run["held_out_fitness"])
        return int(ranked[len(ranked) // 2]["seed"])


def study_page(folder: Path, task_file: TaskFile | None) -> Page:
    """Describe a finished study."""
    study = read_json(folder / STUDY_FILE).validate(StoredStudy)
    results = read_results(folder, study)
    path = folder / STATISTICS_FILE
    statistics = read_json(path).validate(_Statistics) if path.exists() else None
    counts = {
        *map(len, results.values()),
        *(row.runs for row in (statistics.means if statistics else ())),
    }
    if statistics is None or counts != {study.seeds}:
        raise NeurogenError(f"{folder}: the study has not finished; resume it first")
    means = [row.model_dump() for row in statistics.means]
    runs = {name: _Runs(folder, number, results[name]) for number, name in enumerate(results)}
    groups: dict[str, dict[str, _Runs]] = {}
    for name, own in runs.items():
        groups.setdefault(study.experiments.get(name, ""), {})[name] = own
    sections = [
        _results_section(_titled("Results", name), study, group, means)
        for name, group in groups.items()
    ]
    text = (
        "With Welch's 95% interval and p, Mann and Whitney's p, and q: Welch's p corrected for "
        "the number of rows."
    )
    sections.append(Section("Differences", text, [_table(statistics.differences)]))
    sections += [
        _evolution_section(_titled("Evolution", name), own) for name, own in groups.items()
    ]
    shown = [next(iter(group)) for group in groups.values()] if len(groups) > 1 else list(runs)
    champions = {}
    for name in shown[:_MOST_SHOWN]:
        seed = runs[name].median_seed()
        champions[name] = champion_with_code(runs[name].folder_of(seed), task_file)
        sections.append(
            behaviour_section(champions[name], f"{name}: the median champion (seed {seed})")
        )
    name, first = next(iter(champions.items()))
    sections += [
        replay_section(first, f"Replay of {name}"),
        network_section(first.network, f"The network of {name}"),
        *growth_sections(first),
    ]
    return Page(f"Study: {study.name}", [*sections, Section("Means", tables=[_table(means)])])


def _titled(title: str, experiment: str) -> str:
    return f"{title}: {experiment}" if experiment else title


def _results_section(
    title: str, study: StoredStudy, variants: dict[str, _Runs], means: list[dict[str, Any]]
) -> Section:
    results = {name: own.results for name, own in variants.items()}
    rows = [row for row in means if row["variant"] in results]
    # A measure that is zero throughout, as `solved` is with no target, would make an empty chart.
    charted = list(dict.fromkeys(row["measure"] for row in rows if row["mean"]))[:_MOST_MEASURES]
    question = study.question if next(iter(study.variants)) in variants else ""
    text = (
        f"{question} Each dot is one of {study.seeds} runs; a bar is their mean, and its black "
        f"line the 95% interval. {_worlds(results)}"
    )
    charts = [
        dot_chart(
            f"results_{measure}",
            measure.replace("_", " "),
            [_row(row, results) for row in rows if row["measure"] == measure],
        )
        for measure in charted
    ]
    return Section(title, text, pictures=charts)


def _row(mean: dict[str, Any], results: dict[str, list[ResultRow]]) -> DotRow:
    values = [float(result[mean["measure"]]) for result in results[mean["variant"]]]
    interval = None if mean["low"] is None else (mean["low"], mean["high"])
    return DotRow(mean["variant"], values, mean["mean"], interval)


def _evolution_section(title: str, variants: dict[str, _Runs]) -> Section:
    histories = {
        name: [read_history(own.folder_of(r["seed"]), _MOST_ROWS) for r in own.results[:_MOST_RUNS]]
        for name, own in variants.items()
    }
    text = (
        f"In training: the median of up to {_MOST_RUNS} runs, in a band between their quartiles. "
        "A run that has ended keeps its last value, and a line is dotted from where the first one "
        "ends."
    )
    charts = [
        line_chart(f"evolution_{column}", words, "evaluations", median_curves(histories, column))
        for column, words in _CURVES.items()
    ]
    return Section(title, text, pictures=charts)


def median_curves(histories: Mapping[str, Sequence[History]], column: str) -> list[Curve]:
    """Return each variant's median by evaluations, since their generations may differ in size."""
    curves = []
    for number, (variant, runs) in enumerate(histories.items()):
        first = max(run["evaluations"][0] for run in runs)
        ends = [run["evaluations"][-1] for run in runs]
        evaluations = np.unique([*np.linspace(first, max(ends), _CURVE_POINTS), min(ends)])
        series = [np.interp(evaluations, run["evaluations"], run[column]) for run in runs]
        low, median, high = np.percentile(series, (25, 50, 75), axis=0)
        curves.append(
            Curve(evaluations, median, variant, colour_of(number), (low, high), min(ends))
        )
    return curves


def _worlds(results: dict[str, list[ResultRow]]) -> str:
    """Say where the held-out figures are from."""
    worlds = {name: runs[0]["worlds"] for name, runs in results.items() if "worlds" in runs[0]}
    places = set(worlds.values())
    if len(places) > 1:
        places = {"; ".join(f"{where} for {name}" for name, where in worlds.items())}
    return "".join(f"The held-out trials are in {where}." for where in places)


def _table(rows: list[dict[str, Any]]) -> Any:
    return table(list(rows[0]) if rows else [], (row.values() for row in rows))
