"""Run every variant of a study with every seed, and collect the results."""

import csv
import io
import logging
import shlex
import shutil
import tempfile
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from neurogen_ros import __version__
from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.runs.executors import open_executor
from neurogen_ros.runs.files import claim, json_text, new_folder, refuse_to_overwrite, write_whole
from neurogen_ros.runs.folder import (
    REPORT_FILE,
    RUN_FILES,
    STUDY_FILE,
    SUMMARY_FILE,
    refuse_changes,
)
from neurogen_ros.runs.progress import progress_bar
from neurogen_ros.runs.run import checked_task, run_experiment
from neurogen_ros.runs.statistics import Result, analyse
from neurogen_ros.settings.documents import Model, read_json
from neurogen_ros.settings.schema import Settings
from neurogen_ros.settings.study import Study

_log = logging.getLogger(__name__)

RESULTS_FILE = "results.csv"
STATISTICS_FILE = "statistics.json"


class StoredStudy(Model):
    """The keys of ``study.json``."""

    name: str
    question: str
    seeds: int
    variants: dict[str, dict[str, Any]]


class _Summary(BaseModel):
    """What a row of results takes from a run's summary."""

    fitness: float
    solved: bool
    evaluations: int
    validations: int
    generations: int
    restarts: int
    seconds: float
    links: int
    hidden: int
    held_out: dict[str, int | float]
    last_generation: dict[str, float] = {}


def run_folder(study: Path, variant: int, seed: int) -> Path:
    """Return where one run of a study is kept. Variants go by number, since names are any text."""
    return study / f"variant{variant + 1}" / f"seed{seed}"


def run_study(study: Study, command: str) -> Path:
    """Carry out the runs that the folder lacks, then write results and statistics.

    Args:
        study: What to run.
        command: What the user typed but for ``out`` and ``resume``, to tell them how to resume.
    """
    session = next(iter(study.variants.values()))
    for settings in study.variants.values():
        checked_task(settings)
    path = Path(session.out) if session.out else new_folder(f"study-{study.name}")
    runs = {
        run_folder(path, number, seed): (name, settings.stored() | {"seed": seed})
        for number, (name, settings) in enumerate(study.variants.items())
        for seed in range(settings.seed, settings.seed + study.seeds)
    }
    with claim(path):
        _describe(study, path, resume=session.resume)
        _log.info("Study folder: %s", path)
        try:
            _carry_out({folder: run for folder, (_, run) in runs.items()}, session)
        except BaseException:
            _log.warning(
                "Stopped. To resume: %s", f"{command} out:={shlex.quote(str(path))} resume:=true"
            )
            raise
        results = [_result(folder, name, run["seed"]) for folder, (name, run) in runs.items()]
        write_whole(path / RESULTS_FILE, _csv_text(results))
        statistics = analyse(results, _measures(study, results), study.compare)
        write_whole(path / STATISTICS_FILE, json_text(statistics))
    return path


def run_remotely(experiment: dict[str, Any], version: str) -> dict[str, str]:
    """Carry out one run anywhere, and return the text of its files: no disk need be shared."""
    if version != __version__:
        raise NeurogenError(f"a worker has neurogen_ros {__version__}, but this is {version}")
    with tempfile.TemporaryDirectory(prefix="neurogen_ros-") as scratch:
        run_experiment(Settings(**experiment, workers=1, out=scratch))
        files = (Path(scratch, name) for name in RUN_FILES)
        return {file.name: file.read_text("utf-8") for file in files if file.exists()}


def read_results(path: Path, variants: list[str]) -> dict[str, list[Result]]:
    """Return the results of the runs that a study's folder holds, for each variant."""
    return {
        name: sorted(
            (
                _result(folder, name, int(folder.name.removeprefix("seed")))
                for folder in run_folder(path, number, 0).parent.glob("seed[0-9]*")
            ),
            key=lambda result: result["seed"],
        )
        for number, name in enumerate(variants)
    }


def _describe(study: Study, path: Path, *, resume: bool) -> None:
    """Store what the study is. More seeds may be added on resuming; nothing else may change."""
    variants = {name: settings.stored() for name, settings in study.variants.items()}
    if resume and (path / STUDY_FILE).exists():
        stored = read_json(path / STUDY_FILE).validate(StoredStudy)
        if list(stored.variants) != list(variants):
            raise NeurogenError(f"resume: {path} was begun with different variants")
        for name, experiment in variants.items():
            refuse_changes(path, stored.variants[name], experiment)
        if study.seeds < stored.seeds:
            raise NeurogenError(f"seeds: {path} was begun with {stored.seeds}")
    else:
        refuse_to_overwrite(path, (STUDY_FILE, RESULTS_FILE, REPORT_FILE, "variant1"))
    data = {"name": study.name, "question": study.question, "seeds": study.seeds}
    write_whole(path / STUDY_FILE, json_text(data | {"variants": variants}, depth=3))


def _carry_out(runs: dict[Path, dict[str, Any]], session: Settings) -> None:
    missing = {folder: experiment for folder, experiment in runs.items() if not folder.exists()}
    with open_executor(session) as executor:
        futures = {
            executor.submit(run_remotely, experiment, __version__): folder
            for folder, experiment in missing.items()
        }
        with progress_bar("run", len(runs) - len(missing), len(runs)) as bar:
            for future in as_completed(futures):
                _store(futures.pop(future), future.result())
                bar.update()


def _store(folder: Path, files: dict[str, str]) -> None:
    """Make a run's folder appear whole or not at all."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name in files.keys() & set(RUN_FILES):
        write_whole(partial / name, files[name])
    partial.rename(folder)


def _result(folder: Path, variant: str, seed: int) -> Result:
    summary = read_json(folder / SUMMARY_FILE).validate(_Summary)
    return {
        "variant": variant,
        "seed": seed,
        **summary.model_dump(exclude={"held_out", "last_generation"}),
        **{
            f"held_out_{k}": v for k, v in summary.held_out.items() if k not in ("steps", "seconds")
        },
        **summary.last_generation,
    }


def _columns(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in result))


def _measures(study: Study, results: list[Result]) -> list[str]:
    numeric = _columns(results)[2:]
    for measure in study.measures:
        if measure not in numeric:
            raise NeurogenError(
                f"measures: no column {measure!r}; the nearest is {nearest(measure, numeric)}. "
                "The runs are kept: mend the study, and add resume:=true"
            )
    return study.measures or [
        "fitness",
        *(name for name in numeric if name.startswith("held_out_")),
    ]


def _csv_text(results: list[Result]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(results), lineterminator="\n")
    writer.writeheader()
    for result in results:
        formula = result["variant"].lstrip().startswith(("=", "+", "-", "@"))  # to a spreadsheet
        writer.writerow(result | {"variant": "'" * formula + result["variant"]})
    return text.getvalue()
