"""One run from start to finish: search with checkpoints, then score the champion."""

import importlib.metadata
import logging
import platform
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neurogen_ros.drawing.figures import fitness_chart
from neurogen_ros.errors import say
from neurogen_ros.formats.documents import json_text
from neurogen_ros.formats.episodes import Position
from neurogen_ros.formats.run_files import CHAMPION_FILE, CHECKPOINT_FILE, SUMMARY_FILE
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.paths import working_size
from neurogen_ros.runs.champion import Champion
from neurogen_ros.runs.evaluator import NOT_FIGURES
from neurogen_ros.runs.evolution import Evolution
from neurogen_ros.runs.files import claim, new_folder, write_whole
from neurogen_ros.runs.folder import RunFolder, read_history
from neurogen_ros.runs.observer import Observer, StoppedError
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.progress import Progress
from neurogen_ros.settings.schema import Settings
from neurogen_ros.version import VERSION

_log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 1.0
CHECKPOINT_SHARE = 0.02  # of the run's time, at most
_CHARTED_ROWS = 500
_LAUNCH = ("ros2", "launch", "neurogen_ros")
_LIBRARIES = ("numpy", "numba", "llvmlite", "shapely")


@dataclass(frozen=True)
class Run:
    """A finished run: its folder, its champion and the contents of ``summary.json``."""

    folder: Path
    champion: Champion
    summary: dict[str, Any]

    def _repr_html_(self) -> str:
        curve = fitness_chart(read_history(self.folder, _CHARTED_ROWS))
        return self.champion.card(str(self.folder), self.summary_text().splitlines(), [curve])

    def summary_text(self, launched: bool = False) -> str:
        """Return the result in words, and the command that runs the champion."""
        command = ["neurogen", "run", path := str(self.folder / CHAMPION_FILE)]
        if launched:
            command = [*_LAUNCH, "run.launch.py", f"champion:={path}"]
        command += _task_key(self.champion.settings)
        return f"{self._result_text()}\nRun it with: {shlex.join(command)}"

    def _result_text(self) -> str:
        summary = self.summary
        if "held_out" not in summary:
            return f"Champion: not scored, after {summary['evaluations']:,} evaluations"
        held_out = ", ".join(
            f"{name} {value}" if isinstance(value, str) else f"{name} {value:.6g}"
            for name, value in summary["held_out"].items()
            if name not in NOT_FIGURES
        )
        worlds = summary["held_out"].get("worlds")
        where = f" in {', '.join(worlds)}" if worlds else ""
        solved = ", solved" if summary["solved"] else ""
        return (
            f"Champion: fitness {summary['fitness']:.6g}{solved}, after "
            f"{summary['evaluations']:,} evaluations in {summary['seconds']:.1f} s\n"
            f"Held out{where}: {held_out}"
        )


def checked_evolution(problem: Problem) -> Evolution:
    """Return a new evolution, once it is known that it can begin.

    A search that could meet one of its limits midway is refused, unless it is already under way.
    """
    evolution, settings = Evolution(problem), problem.settings
    if not (settings.resume and Path(settings.out or "", CHECKPOINT_FILE).exists()):
        evolution.search.check()
    return evolution


def rehearse(settings: Settings) -> tuple[Evolution, dict[str, Any]]:
    """Meet now whatever would refuse a run. Return a run of one step, and its summary."""
    evolution = checked_evolution(Problem.of(settings))
    task = evolution.problem.task
    plans = {name: plan._replace(trials=1, steps=1) for name, plan in task.schedule.plans.items()}
    task.schedule = task.schedule._replace(plans=plans, target=None)
    evolution.step()
    evolution.validate()
    return evolution, _summary(evolution, _champion(evolution), 0.0, {})


def folder_label(settings: Settings) -> str:
    """Return what the name of a new run folder begins with."""
    return Path(settings.task).stem


def run_experiment(
    problem: Problem,
    *,
    observer: Observer | None = None,
    progress: Progress | None = None,
    launched: bool = False,
    position: Position = "true",
) -> Run:
    """Evolve, or resume, and fill the run folder but for its report.

    Args:
        problem: What to evolve. Its settings also say how, and where to keep the run.
        observer: Is told how the search goes, and may pause or stop it.
        progress: The one to show, if the route tells it of each episode.
        launched: Whether the user typed ``ros2 launch``, as they then would to resume.
        position: Where the route's poses come from.
    """
    evolution, settings = checked_evolution(problem), problem.settings
    say(evolution.remarks)
    problem.warm_up()
    progress = progress or Progress(problem.task, settings)
    path = Path(settings.out) if settings.out else new_folder(folder_label(settings))
    with claim(path):
        folder = RunFolder(path, settings)
        seconds = folder.restore(evolution)
        _log.info("Run folder: %s", path)
        if evolution.finished and (result := folder.result()):
            return Run(path, *result)
        summary: dict[str, Any] | None = None
        try:
            folder.set_result_aside()
            with progress.evolving(evolution.counters.generations):
                seconds = _search(evolution, folder, seconds, observer or Observer(), progress)
                champion = _save_champion(evolution, path)
                progress.search_done()
                found = _summary(evolution, champion, seconds, provenance(settings, position))
            found |= {} if evolution.finished else {"stopped": True}
            write_whole(path / SUMMARY_FILE, json_text(found))
            summary = found
        except StoppedError:  # a real robot, which must not be driven on to score the champion
            champion = _save_champion(evolution, path)
            summary = {"evaluations": evolution.counters.evaluations, "stopped": True}
        finally:
            if summary is None or summary.get("stopped"):
                _log.warning("Stopped. To resume: %s", _resume_command(path, settings, launched))
    return Run(path, champion, summary)


def _search(
    evolution: Evolution, folder: RunFolder, seconds: float, observer: Observer, progress: Progress
) -> float:
    """Step to the end, or until stopped, and return the seconds searched.

    After an exception, a run resumes from its last checkpoint.
    """
    saved, announced, clock = None, None, observer.clock

    def announce() -> None:
        nonlocal announced
        if evolution.champion and evolution.champion is not announced:
            announced = evolution.champion
            observer.champion_found(announced, evolution.problem)

    if not evolution.counters.generations:
        folder.checkpoint(evolution, seconds)
    began, due = clock() - seconds, clock() + CHECKPOINT_SECONDS
    while not evolution.finished:
        row = evolution.step()
        folder.append(row)
        progress.generation_done(row)
        observer.generation_done(row)
        announce()
        now = clock()
        if now >= due or observer.is_held:
            folder.checkpoint(evolution, now - began)
            if evolution.champion is not saved:
                saved = evolution.champion
                _save_champion(evolution, folder.path)
            due = now + max(CHECKPOINT_SECONDS, (clock() - now) / CHECKPOINT_SHARE)
        if not observer.may_go_on():
            break
    # The last validation comes after the checkpoint, so that a larger budget continues exactly.
    seconds = clock() - began
    folder.checkpoint(evolution, seconds)
    began = clock() - seconds
    evolution.validate()
    seconds = clock() - began
    announce()
    observer.search_done()
    return seconds


def _champion(evolution: Evolution) -> Champion:
    return evolution.problem.champion(genome=evolution.best_genome())


def _save_champion(evolution: Evolution, path: Path) -> Champion:
    champion = _champion(evolution)
    champion.save(path / CHAMPION_FILE)
    return champion


def _summary(
    evolution: Evolution, champion: Champion, seconds: float, source: dict[str, str]
) -> dict[str, Any]:
    best, counters, settings = evolution.champion, evolution.counters, champion.settings
    assert best
    links, hidden = working_size(champion.network)
    summary = {
        "fitness": best.fitness,
        "solved": best.solved,
        "evaluations": counters.evaluations,
        "validations": counters.validations,
        "generations": counters.generations,
        "restarts": counters.attempt,
        "champion_generation": best.generation,
        "seconds": seconds,
        "links": links,
        "hidden": hidden,
        "held_out": evolution.problem.evaluator.held_out(Batch.of(champion.network)) | source,
    }
    if settings.held_out.population:
        summary["last_generation"] = _population_means(evolution)
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    own = {"neurogen_ros": VERSION, "python": platform.python_version()}
    return summary | source | {"versions": own | versions}


def provenance(settings: Settings, position: Position) -> dict[str, str]:
    """Return what a result must say of itself if it came from a real robot."""
    return {"plant": settings.plant, "position": position} if settings.on_hardware else {}


def _population_means(evolution: Evolution) -> dict[str, float]:
    """Return Walker's means of everyone, of the selected and of the best in training."""
    search, problem = evolution.search, evolution.problem
    held_out = problem.evaluate_unchecked(search.genomes, problem.task.trials("held_out")).figures
    figures = {"training": search.fitness} | {f"held_out_{k}": v for k, v in held_out.items()}
    groups = {"population": None, "selected": search.selected, "best": 1}
    return {
        f"{group}_{name}": float(np.mean(values[:size]))
        for name, values in figures.items()
        for group, size in groups.items()
    }


def _task_key(settings: Settings) -> list[str]:
    """Return what a command needs for a user's task file."""
    file = None if settings.task in shipped("task") else settings.task_file
    return [f"task:={file.code.path}"] if file else []


def _resume_command(path: Path, settings: Settings, launched: bool) -> str:
    code = _task_key(settings)
    if settings.own_fitness:
        task = "".join(f"task={pair.removeprefix('task:=')!r}, " for pair in code)
        return f"evolve({task}fitness=..., out={str(path)!r}, resume=True)"
    keys = {"evaluation", "plant", "port", "baud", "between_episodes", "record", "namespace"}
    keys = {*keys, "discovery", "view", "view_port", "cmd_vel_timeout", "enable_stamped_cmd_vel"}
    chosen = settings.model_dump(include=keys - settings.unused.keys(), exclude_defaults=True)
    typed = {"out": path, "resume": True, **chosen}
    typed |= {key: str(value).lower() for key, value in typed.items() if isinstance(value, bool)}
    pairs = [f"{key}:={value}" for key, value in typed.items()]
    program = [*_LAUNCH, "evolve.launch.py"] if launched else ["neurogen", "evolve"]
    return shlex.join([*program, *pairs, *code])
