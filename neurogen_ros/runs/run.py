"""One run from start to finish: search with checkpoints, then score the champion."""

import copy
import importlib.metadata
import logging
import platform
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neurogen_ros.compiled.workers import Workers
from neurogen_ros.encodings import make_encoding
from neurogen_ros.errors import say
from neurogen_ros.network.batch import Batch, neuron_count
from neurogen_ros.runs.champion import CHAMPION_FILE, Champion
from neurogen_ros.runs.evolution import Evolution
from neurogen_ros.runs.files import claim, json_text, new_folder, write_whole
from neurogen_ros.runs.folder import SUMMARY_FILE, RunFolder
from neurogen_ros.runs.progress import Progress
from neurogen_ros.runs.scoring import Fitness, Route, Scorer
from neurogen_ros.search import SEARCHES
from neurogen_ros.search.truncation import selected_count
from neurogen_ros.settings.loading import CHECKPOINT_FILE
from neurogen_ros.settings.schema import PLANS, Settings
from neurogen_ros.tasks import make_task
from neurogen_ros.tasks.base import Task
from neurogen_ros.tasks.simulator import Simulator
from neurogen_ros.version import VERSION

_log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_SHARE = 0.02  # of the run's time, at most
_LAUNCH = ("ros2", "launch", "neurogen_ros")
_LIBRARIES = ("numpy", "numba", "llvmlite", "shapely", "cmaes")


@dataclass(frozen=True)
class Run:
    """A finished run: its folder, its champion and the contents of ``summary.json``."""

    folder: Path
    champion: Champion
    summary: dict[str, Any]

    def summary_text(self, launched: bool = False) -> str:
        """Return the result in words, and the command that runs the champion."""
        summary, path = self.summary, str(self.folder / CHAMPION_FILE)
        held_out = ", ".join(
            f"{name} {value}" if isinstance(value, str) else f"{name} {value:.6g}"
            for name, value in summary["held_out"].items()
            if name not in ("steps", "seconds", "worlds")
        )
        worlds = summary["held_out"].get("worlds")
        where = f" in {', '.join(worlds)}" if worlds else ""
        command = ["neurogen", "run", path]
        if launched:
            command = [*_LAUNCH, "run.launch.py", f"champion:={path}"]
        solved = ", solved" if summary["solved"] else ""
        return (
            f"Champion: fitness {summary['fitness']:.6g}{solved}, after "
            f"{summary['evaluations']:,} evaluations in {summary['seconds']:.1f} s\n"
            f"Held out{where}: {held_out}\n"
            f"Run it with: {shlex.join(command)}"
        )


def checked_task(settings: Settings) -> Task:
    """Return the task, once it is known that every kind of trial can start."""
    task = make_task(settings)
    for purpose in ("training", "validation", "held_out"):
        task.starts(task.trials(purpose))
    return task


def check_search(task: Task, settings: Settings) -> None:
    """Refuse a search that could meet one of its limits midway, unless it is already under way."""
    if not (settings.resume and Path(settings.out or "", CHECKPOINT_FILE).exists()):
        encoding = make_encoding(settings, task.inputs, task.ports)
        SEARCHES[settings.search].check_limits(settings, encoding)


def rehearse(settings: Settings) -> tuple[Task, dict[str, Any]]:
    """Meet now whatever would refuse a run. Return its task, and the summary of a one-step run."""
    task, brief = checked_task(settings), {"trials": 1, "steps": 1}
    check_search(task, settings)
    plans = {name: getattr(settings, name).model_copy(update=brief) for name in PLANS}
    # The task keeps its arenas, which are slow to build.
    short, workers = copy.copy(task), Workers(1)
    short.experiment = settings = settings.model_copy(update=brief | plans | {"target": None})
    evolution = Evolution(Scorer(short, Simulator(short, workers)), workers)
    evolution.step()
    evolution.validate()
    return task, _summary(evolution, _champion(evolution, settings), 0.0)


def run_experiment(
    settings: Settings,
    route: Route | None = None,
    fitness: Fitness | None = None,
    *,
    on_champion: Callable[[Batch, int], None] | None = None,
    progress: Progress | None = None,
    launched: bool = False,
) -> Run:
    """Evolve, or resume, and fill the run folder but for its report.

    Args:
        settings: What to evolve, and where to keep it.
        route: What runs the episodes; by default, compiled code in this process.
        fitness: The user's own, in place of the task's.
        on_champion: Called with each new champion's network and generation.
        progress: The one to show, if the route tells it of each episode.
        launched: Whether the user typed ``ros2 launch``, as they then would to resume.
    """
    task, workers = checked_task(settings), Workers(settings.cores)
    check_search(task, settings)
    say([*settings.remarks, *task.remarks()])
    evolution = Evolution(Scorer(task, route or Simulator(task, workers), fitness), workers)
    progress = progress or Progress(task, settings)
    path = Path(settings.out) if settings.out else new_folder(settings.task)
    fitness_name = getattr(fitness, "__qualname__", type(fitness).__name__) if fitness else None
    with claim(path):
        folder = RunFolder(path, settings, fitness_name)
        seconds = folder.restore(evolution)
        _log.info("Run folder: %s", path)
        if evolution.finished and (result := folder.result()):
            return Run(path, *result)
        try:
            folder.set_result_aside()
            with progress.evolving(evolution.counters.generations):
                seconds = _search(evolution, folder, settings, seconds, on_champion, progress)
                champion = _save_champion(evolution, path, settings)
                progress.search_done()
                summary = _summary(evolution, champion, seconds)
            write_whole(path / SUMMARY_FILE, json_text(summary))
        except BaseException:
            _log.warning(
                "Stopped. To resume: %s", _resume_command(path, settings, fitness_name, launched)
            )
            raise
    return Run(path, champion, summary)


def _search(
    evolution: Evolution,
    folder: RunFolder,
    settings: Settings,
    seconds: float,
    on_champion: Callable[[Batch, int], None] | None,
    progress: Progress,
) -> float:
    """Step to the end, and return the seconds searched. A stop goes back to the last checkpoint."""
    saved, announced = None, evolution.champion

    def announce() -> None:
        nonlocal announced
        if on_champion and evolution.champion and evolution.champion is not announced:
            announced = evolution.champion
            on_champion(evolution.decode([announced.genome]), announced.generation)

    if not evolution.counters.generations:
        folder.checkpoint(evolution, seconds)
    began = time.perf_counter() - seconds
    due = time.perf_counter() + CHECKPOINT_SECONDS
    while not evolution.finished:
        row = evolution.step()
        folder.append(row)
        progress.generation_done(row)
        announce()
        now = time.perf_counter()
        if now >= due:
            folder.checkpoint(evolution, now - began)
            if evolution.champion is not saved:
                saved = evolution.champion
                _save_champion(evolution, folder.path, settings)
            due = now + max(CHECKPOINT_SECONDS, (time.perf_counter() - now) / CHECKPOINT_SHARE)
    # The last validation comes after the checkpoint, so that a larger budget continues exactly.
    seconds = time.perf_counter() - began
    folder.checkpoint(evolution, seconds)
    began = time.perf_counter() - seconds
    evolution.validate()
    seconds = time.perf_counter() - began
    announce()
    return seconds


def _champion(evolution: Evolution, settings: Settings) -> Champion:
    assert evolution.champion
    genome = evolution.champion.genome
    return Champion(settings, genome.tolist(), evolution.decode([genome]).network(0))


def _save_champion(evolution: Evolution, path: Path, settings: Settings) -> Champion:
    champion = _champion(evolution, settings)
    write_whole(path / CHAMPION_FILE, champion.to_json())
    return champion


def _summary(evolution: Evolution, champion: Champion, seconds: float) -> dict[str, Any]:
    best, counters, settings = evolution.champion, evolution.counters, champion.settings
    assert best
    pruned, _ = Batch.of(champion.network).pruned()
    summary = {
        "fitness": best.fitness,
        "solved": best.solved,
        "evaluations": counters.evaluations,
        "validations": counters.validations,
        "generations": counters.generations,
        "restarts": counters.attempt,
        "champion_generation": best.generation,
        "seconds": seconds,
        "links": len(pruned.links),
        "hidden": neuron_count(pruned.frame, pruned.links) - pruned.frame.terminals,
        "held_out": evolution.scorer.held_out(Batch.of(champion.network)) | provenance(settings),
    }
    if settings.held_out.population:
        summary["last_generation"] = _last_generation(evolution)
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    own = {"neurogen_ros": VERSION, "python": platform.python_version()}
    return summary | provenance(settings) | {"versions": own | versions}


def provenance(settings: Settings) -> dict[str, str]:
    """Return what a result must say of itself if it came from the robot."""
    return {"plant": "hardware", "position": "odometry"} if settings.plant == "hardware" else {}


def _last_generation(evolution: Evolution) -> dict[str, float]:
    """Return Walker's means of everyone, of the selected and of the best in training."""
    search = evolution.search
    networks, trials = evolution.decode(search.genomes), evolution.task.trials("held_out")
    held_out = evolution.scorer.figures(networks, trials)
    figures = {"training": search.fitness} | {f"held_out_{k}": v for k, v in held_out.items()}
    groups = {"population": None, "selected": selected_count(evolution.experiment), "best": 1}
    return {
        f"{group}_{name}": float(np.mean(values[:size]))
        for name, values in figures.items()
        for group, size in groups.items()
    }


def _resume_command(
    path: Path, settings: Settings, fitness_name: str | None, launched: bool
) -> str:
    if fitness_name:
        return f"evolve(fitness={fitness_name}, out={str(path)!r}, resume=True)"
    keys = ("evaluation", "plant", "port", "baud", "between_episodes", "record", "namespace")
    chosen = settings.model_dump(include={*keys, "discovery"}, exclude_defaults=True)
    pairs = [f"{key}:={value}" for key, value in {"out": path, "resume": "true", **chosen}.items()]
    return shlex.join(
        [*([*_LAUNCH, "evolve.launch.py"] if launched else ["neurogen", "evolve"]), *pairs]
    )
