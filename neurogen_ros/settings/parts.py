"""Make an experiment's parts, and hand each what it needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.encodings.base import Encoding, Genome
from neurogen_ros.formats.world import World
from neurogen_ros.options import Key, Options, Part
from neurogen_ros.plants import PLANTS
from neurogen_ros.plants.base import Plant, Scene
from neurogen_ros.search import SEARCHES
from neurogen_ros.search.base import Breeding, Search
from neurogen_ros.settings.schema import (
    SESSION_KEYS,
    Experiment,
    HeldOut,
    OtherTrials,
    Settings,
    Validation,
)
from neurogen_ros.tasks import TASKS
from neurogen_ros.tasks.base import Task, Unit, sum_over
from neurogen_ros.tasks.files.task import FileTask
from neurogen_ros.tasks.trials import Purpose, Schedule, TrialPlan, Trials

# By the key that chooses among them.
REGISTRIES: Mapping[str, Mapping[str, type[Part]]] = {
    "task": TASKS,
    "encoding": ENCODINGS,
    "search": SEARCHES,
}
OWN_OPTIONS: tuple[type[Options], ...] = (Settings, Validation, HeldOut)


def keys_of(kinds: Sequence[type[Options]]) -> dict[str, Key]:
    """Return the keys of some options."""
    return {name: key for kind in kinds for name, key in kind.declared().items()}


def all_keys() -> dict[str, Key]:
    """Return every key that users can set, whichever parts they choose."""
    registries = PLANTS, *REGISTRIES.values()
    parts = [part for registry in registries for part in registry.values()]
    return keys_of([*OWN_OPTIONS, *(kind for part in parts for kind in part.OPTIONS)])


def experiment_keys() -> set[str]:
    """Return the keys that decide an experiment, on which a plant and its leader must agree."""
    return all_keys().keys() - SESSION_KEYS | {"plant", "out", "resume"}  # these imply others


def plant_type(experiment: Experiment) -> type[Plant]:
    """Return the kind of plant that the task holds."""
    file = experiment.task_file
    return PLANTS[file.plant] if file else TASKS[experiment.task].PLANT


def option_types(experiment: Experiment) -> list[type[Options]]:
    """Return the options of the parts that an experiment names."""
    task = FileTask if experiment.task_file else TASKS[experiment.task]
    parts = (
        ENCODINGS[experiment.encoding],
        plant_type(experiment),
        task,
        SEARCHES[experiment.search],
    )
    return list(dict.fromkeys(kind for part in parts for kind in part.OPTIONS))


def plant_executable(settings: Settings) -> str:
    """Return the node that stands for the plant."""
    return "khepera_bridge" if settings.on_hardware else plant_type(settings).NODE


def make_task(experiment: Experiment) -> Task[Plant]:
    """Return the task, with its plant."""
    worlds: list[World] = []

    def plan(own: OtherTrials) -> TrialPlan:
        used = own.world or experiment.world
        worlds.extend(world for world in used if world not in worlds)
        counts = own.trials or experiment.trials, own.steps or experiment.steps
        fixed = (own.starts or experiment.starts) == "fixed"
        varied = experiment.varied if own.varied is None else own.varied
        return TrialPlan(*counts, fixed, tuple(map(worlds.index, used)), varied)

    plans: dict[Purpose, TrialPlan] = {
        "training": plan(OtherTrials()),
        "validation": plan(experiment.validation),
        "held_out": plan(experiment.held_out),
    }
    plant = _made(plant_type(experiment), experiment, Scene(experiment.robots, worlds))
    schedule = Schedule(experiment.seed, plans, experiment.target)
    if experiment.task_file:
        return FileTask(plant, schedule, experiment.task, experiment.task_file)
    return _made(TASKS[experiment.task], experiment, plant, schedule)


def make_encoding(experiment: Experiment, task: Task[Plant]) -> Encoding:
    """Return the encoding, for networks that fit a task."""
    return _made(ENCODINGS[experiment.encoding], experiment, task.ports)


def encoding_of(experiment: Experiment) -> Encoding:
    """Do the same, for the experiment's own task."""
    return make_encoding(experiment, make_task(experiment))


def make_search(
    experiment: Experiment, encoding: Encoding, attempt: int = 0, ancestors: Sequence[Genome] = ()
) -> Search:
    """Begin an attempt with the search."""
    sizes = experiment.seed, experiment.population, experiment.fresh_trials
    return _made(
        SEARCHES[experiment.search], experiment, Breeding(encoding, *sizes, attempt, ancestors)
    )


def fitness_unit(experiment: Experiment, task: Task[Plant], trials: Trials) -> Unit:
    """Return the unit of the fitness on some trials, be it the task's or the user's."""
    if own := experiment.own_fitness:
        return Unit(f"the units of {own.name}", sum_over(trials), own.digest)
    return task.unit(trials)


def _made(part: Any, experiment: Experiment, *surroundings: Any) -> Any:
    return part(*surroundings, *experiment.options_of(part.OPTIONS))
