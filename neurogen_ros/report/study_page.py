"""The page of a study: the counterparts of the papers' figures, with statistics."""

from pathlib import Path
from typing import Any

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model, read_json
from neurogen_ros.formats.run_files import STUDY_FILE
from neurogen_ros.report.charts import histories_chart, results_chart
from neurogen_ros.report.page import Page, Section, picture, table
from neurogen_ros.report.run_page import (
    behaviour_section,
    champion_with_code,
    growth_sections,
    network_section,
)
from neurogen_ros.runs.folder import read_history
from neurogen_ros.runs.statistics import Result
from neurogen_ros.runs.study import STATISTICS_FILE, StoredStudy, read_results, run_folder
from neurogen_ros.tasks.files.task import TaskFile

_MOST_ROWS = 300  # of each history
_MOST_RUNS = 50  # of each variant, in the chart of histories
_MOST_SHOWN = 6  # champions
_MOST_MEASURES = 12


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
    charted = list(dict.fromkeys(row["measure"] for row in means))[:_MOST_MEASURES]
    histories = {
        name: [
            read_history(run_folder(folder, number, run["seed"]), _MOST_ROWS)
            for run in runs[:_MOST_RUNS]
        ]
        for number, (name, runs) in enumerate(results.items())
    }
    sections = [
        Section(
            "Results",
            f"{study.question} Each dot is one of {study.seeds} runs; a bar is their mean, and its "
            f"black line the 95% interval. {_worlds(results)}",
            pictures=[
                picture(results_chart([row for row in means if row["measure"] in charted], results))
            ],
        ),
        Section(
            "Differences",
            "With Welch's 95% interval and p, Mann and Whitney's p, and q: Welch's p corrected for "
            "the number of rows.",
            [_table(statistics.differences)],
        ),
        Section(
            "Evolution",
            f"In training: the median of up to {_MOST_RUNS} runs, in a band between their "
            "quartiles. A run that has ended keeps its last value, and a line is dotted from "
            "where the first one ends.",
            pictures=[picture(histories_chart(histories))],
        ),
    ]
    champions = {}
    for number, (name, runs) in enumerate(list(results.items())[:_MOST_SHOWN]):
        seed = sorted(runs, key=lambda run: run["held_out_fitness"])[len(runs) // 2]["seed"]
        champions[name] = champion_with_code(run_folder(folder, number, seed), task_file)
        sections.append(
            behaviour_section(champions[name], f"{name}: the median champion (seed {seed})")
        )
    name, first = next(iter(champions.items()))
    sections += [network_section(first.network, f"The network of {name}"), *growth_sections(first)]
    return Page(f"Study: {study.name}", [*sections, Section("Means", tables=[_table(means)])])


def _worlds(results: dict[str, list[Result]]) -> str:
    """Say where the held-out figures are from."""
    worlds = {name: runs[0]["worlds"] for name, runs in results.items() if "worlds" in runs[0]}
    places = set(worlds.values())
    if len(places) > 1:
        places = {"; ".join(f"{where} for {name}" for name, where in worlds.items())}
    return "".join(f"The held-out trials are in {where}." for where in places)


def _table(rows: list[dict[str, Any]]) -> Any:
    return table(list(rows[0]) if rows else [], (row.values() for row in rows))
