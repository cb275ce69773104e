"""Run every variant of a study with every seed, and collect the results."""

import csv
import io
import logging
import shlex
import shutil
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from neurogen_ros.errors import NeurogenError, nearest, say
from neurogen_ros.formats.documents import MAX_FILE_BYTES, Document, Model, json_text, read_json
from neurogen_ros.formats.run_files import REPORT_FILE, RUN_FILES, STUDY_FILE, SUMMARY_FILE
from neurogen_ros.runs.changes import described, digested, refuse_changes
from neurogen_ros.runs.evaluator import NOT_FIGURES
from neurogen_ros.runs.executors import open_executor
from neurogen_ros.runs.files import (
    claim,
    new_folder,
    refuse_to_overwrite,
    spreadsheet_cell,
    write_whole,
)
from neurogen_ros.runs.folder import inputs_of
from neurogen_ros.runs.parcel import Parcel, run_parcel
from neurogen_ros.runs.progress import progress_bar
from neurogen_ros.runs.run import rehearse
from neurogen_ros.runs.statistics import ResultRow, analyse
from neurogen_ros.settings.layers import Layer
from neurogen_ros.settings.migration import migrated_experiment
from neurogen_ros.settings.schema import Settings, flatten
from neurogen_ros.settings.study import Study

_log = logging.getLogger(__name__)

RESULTS_FILE = "results.csv"
STATISTICS_FILE = "statistics.json"


class StoredStudy(Model):
    """The keys of ``study.json``."""

    name: str
    question: str
    seeds: int
    experiments: dict[str, str] = {}  # by variant, if they differ
    variants: dict[str, dict[str, Any]]


class _Seed(BaseModel):
    seed: int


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
    held_out: dict[str, int | float | list[str]]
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
    measures = _rehearsed_measures(study)
    variants = {name: described(settings) for name, settings in study.variants.items()}
    about: dict[str, Any] = {"name": study.name, "question": study.question, "seeds": study.seeds}
    if len(set(study.experiments.values())) > 1:
        about["experiments"] = study.experiments
    description = json_text(about | {"variants": variants}, depth=3).encode()
    if len(description) > MAX_FILE_BYTES:
        raise NeurogenError(f"the variants' worlds are past the limit of {MAX_FILE_BYTES >> 20} MB")
    path = Path(session.out) if session.out else new_folder(f"study-{study.name}")
    runs = {
        run_folder(path, number, seed): (name, seed)
        for number, (name, settings) in enumerate(study.variants.items())
        for seed in range(settings.seed, settings.seed + study.seeds)
    }
    with claim(path):
        if session.resume and (path / STUDY_FILE).exists():
            _refuse_another_study(path, variants, study.seeds)
        else:
            refuse_to_overwrite(path, (STUDY_FILE, RESULTS_FILE, "variant1", *RUN_FILES))
            write_whole(path / STUDY_FILE, description)
        _log.info("Study folder: %s", path)
        try:
            _carry_out(runs, study, session)
        except BaseException:
            _log.warning(
                "Stopped. To resume: %s", f"{command} out:={shlex.quote(str(path))} resume:=true"
            )
            raise
        # Until now, a study that is given more seeds has kept its earlier results whole.
        results = [_result(folder, *run) for folder, run in runs.items()]
        (path / REPORT_FILE).unlink(missing_ok=True)
        write_whole(path / STUDY_FILE, description)
        write_whole(path / RESULTS_FILE, _csv_text(results))
        write_whole(path / STATISTICS_FILE, json_text(analyse(results, measures, study.compare)))
    return path


def read_results(path: Path, study: StoredStudy) -> dict[str, list[ResultRow]]:
    """Return the results of the study's runs that its folder holds, for each variant."""
    results = {}
    for number, (name, experiment) in enumerate(study.variants.items()):
        first = Document(experiment, str(path / STUDY_FILE)).validate(_Seed).seed
        folders = {
            seed: run_folder(path, number, seed) for seed in range(first, first + study.seeds)
        }
        results[name] = [_result(f, name, seed) for seed, f in folders.items() if f.exists()]
    return results


def _rehearsed_measures(study: Study) -> list[str]:
    """Try every variant, so that none can fail midway, and return the columns to analyse."""
    rehearsals = []
    for name, settings in study.variants.items():
        try:
            rehearsals.append(rehearse(settings))
        except NeurogenError as error:
            raise NeurogenError(f"variants.{name}: {error}") from None
    say(remark for evolution, _ in rehearsals for remark in evolution.remarks)
    numeric = _columns([_figures(_Summary(**summary)) for _, summary in rehearsals])
    for measure in study.measures:
        if measure not in numeric:
            raise NeurogenError(
                f"measures: no column {measure!r}; the nearest is {nearest(measure, numeric)}"
            )
    return study.measures or ["fitness", *(n for n in numeric if n.startswith("held_out_"))]


def _refuse_another_study(path: Path, variants: dict[str, dict[str, Any]], seeds: int) -> None:
    """More seeds may be added on resuming; nothing else may change."""
    document = read_json(path / STUDY_FILE)
    stored = document.validate(StoredStudy)
    if list(stored.variants) != list(variants):
        raise NeurogenError(f"resume: {path} was begun with different variants")
    for name, experiment in variants.items():
        layer = Layer(dict(flatten(stored.variants[name])), document.source, {}, document.format)
        refuse_changes(path, digested(migrated_experiment(layer).data), digested(experiment))
    if seeds < stored.seeds:
        raise NeurogenError(f"seeds: {path} was begun with {stored.seeds}")


def _carry_out(runs: dict[Path, tuple[str, int]], study: Study, session: Settings) -> None:
    missing = {folder: run for folder, run in runs.items() if not folder.exists()}
    parcels = {name: Parcel.of(settings) for name, settings in study.variants.items()}
    inputs = {name: inputs_of(settings) for name, settings in study.variants.items()}
    with open_executor(session) as executor:
        futures = {
            executor.submit(run_parcel, parcels[name]._asdict(), seed): folder
            for folder, (name, seed) in missing.items()
        }
        with progress_bar("run", len(runs) - len(missing), len(runs)) as bar:
            for future in as_completed(futures):
                folder, texts = futures.pop(future), future.result()
                results = {Path(name): texts[name].encode() for name in texts.keys() & RUN_FILES}
                _store(folder, inputs[runs[folder][0]] | results)
                bar.update()


def _store(folder: Path, files: dict[Path, bytes]) -> None:
    """Make a run's folder appear whole or not at all."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    for name, text in files.items():
        (partial / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(partial / name, text)
    partial.rename(folder)


def _result(folder: Path, variant: str, seed: int) -> ResultRow:
    summary = read_json(folder / SUMMARY_FILE).validate(_Summary)
    worlds = summary.held_out.get("worlds")
    names = {"worlds": ", ".join(worlds)} if isinstance(worlds, list) else {}
    return {"variant": variant, "seed": seed, **_figures(summary), **names}


def _figures(summary: _Summary) -> ResultRow:
    held_out = {k: v for k, v in summary.held_out.items() if k not in NOT_FIGURES}
    return {
        **summary.model_dump(exclude={"held_out", "last_generation"}),
        **{f"held_out_{name}": value for name, value in held_out.items()},
        **summary.last_generation,
    }


def _columns(results: list[ResultRow]) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in result))


def _csv_text(results: list[ResultRow]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(results), lineterminator="\n")
    writer.writeheader()
    for result in results:
        writer.writerow({name: spreadsheet_cell(value) for name, value in result.items()})
    return text.getvalue()
