"""Which keys can have no effect, and why."""

from collections.abc import Set
from typing import Literal

from neurogen_ros.options import (
    CHAMPION,
    CHANCE,
    DECODING,
    FRESHNESS,
    MUTATION,
    NEW_GENES,
    RANDOM_GENOMES,
    RANDOM_STARTS,
    SCORING,
    SEARCHING,
    SIMULATION,
    TARGET,
    TASK_FITNESS,
    TRAINING,
    VARIED,
    Need,
    Part,
)
from neurogen_ros.settings import parts
from neurogen_ros.settings.schema import (
    CORES,
    FIXED_STARTS,
    FOLDER,
    FREE_RUNNING,
    HARDWARE,
    LIVE,
    LONE_NODE,
    NO_START,
    NODES,
    SERIAL,
    STUDY,
    VIEWABLE,
    VIEWED,
    WATCHED,
    Settings,
)
from neurogen_ros.tasks.base import Task

# ``launch`` is evolve under ros2 launch. A node takes the keys of any command that it could serve.
Command = Literal["evolve", "launch", "study", "problem", "score", "run", "node", "champion_node"]

_EVOLVING = {DECODING, TRAINING, SEARCHING, SCORING, FOLDER, CORES, CHANCE}
_AS_NODE = {SCORING, FOLDER, CORES, NODES, WATCHED, FREE_RUNNING, LIVE, LONE_NODE, VIEWABLE, VIEWED}
_ALWAYS: dict[Command, set[Need]] = {
    "evolve": _EVOLVING | {VIEWABLE},
    "launch": _EVOLVING | {NODES, VIEWABLE},
    "study": _EVOLVING - {CORES} | {STUDY},
    "problem": {CHANCE, DECODING, TRAINING, SCORING, CORES},
    "score": {CHAMPION, SCORING, CORES},
    "run": {CHAMPION, NODES, WATCHED, LIVE, VIEWABLE},
    "node": _EVOLVING | _AS_NODE,
    "champion_node": _AS_NODE | {CHAMPION},
}
_OF_ANY_COMMAND = set().union(*_ALWAYS.values(), [SIMULATION, HARDWARE, SERIAL])
# No key is set aside for want of these.
_KEPT = _OF_ANY_COMMAND | {TASK_FITNESS, FRESHNESS, FIXED_STARTS}


def idle_keys(settings: Settings, command: Command | None = None) -> dict[str, str]:
    """Return the keys that have no effect on an experiment, or on one command with it."""
    if command and TRAINING not in _ALWAYS[command]:
        settings = settings.for_held_out_trials()
    provided = _of_experiment(settings)
    provided |= _of_command(command, settings) if command else _KEPT
    active = parts.keys_of([*parts.OWN_OPTIONS, *map(type, settings.options)])
    idle = {}
    for name, key in (parts.all_keys() | active).items():
        lacking = [need for need in key.needs if need not in provided]
        # What the command rules out comes first, since no other key would mend that.
        reasons = [need.reason for need in lacking if need in _OF_ANY_COMMAND]
        reasons += [] if name in active else [f"only {_owners(name)} uses it"]
        reasons += [need.reason for need in lacking]
        if reasons:
            idle[name] = reasons[0]
    return idle


def may_apply(needs: tuple[Need, ...], command: Command) -> bool:
    """Return whether other keys could ever give a key with these needs an effect on a command."""
    fixed = {CHAMPION, DECODING, TRAINING, SEARCHING, SCORING, LIVE, LONE_NODE, STUDY, VIEWABLE}
    if command in ("study", "problem"):
        fixed |= {NODES, HARDWARE, SERIAL, WATCHED}
    if command == "run":
        fixed |= {CORES}
    return not fixed.intersection(needs) - _ALWAYS[command]


def _of_experiment(settings: Settings) -> set[Need]:
    task = parts.make_task(settings)
    encoding = parts.make_encoding(settings, task)
    in_use: list[Part] = [task, task.plant, encoding, parts.make_search(settings, encoding)]
    fixed = [plan.fixed for plan in task.schedule.plans.values()]
    holds = {
        TASK_FITNESS: settings.own_fitness is None,
        TARGET: settings.target is not None,
        RANDOM_STARTS: not all(fixed),
        FIXED_STARTS: any(fixed) or settings.on_hardware,
        VARIED: any(plan.varied for plan in task.schedule.plans.values()),
        NO_START: settings.start is None,
        CHANCE: task.is_random("held_out"),
        FRESHNESS: task.is_random("training"),
        RANDOM_GENOMES: settings.ancestry is None,
    }
    provided = _held(holds).union(*(part.provides() for part in in_use))
    return provided | _held({NEW_GENES: bool(provided & {RANDOM_GENOMES, MUTATION})})


def _of_command(command: Command, settings: Settings) -> Set[Need]:
    by_service_alone = settings.evaluation == "service" and not settings.is_watched
    holds = {
        SIMULATION: not settings.on_hardware,
        HARDWARE: settings.on_hardware,
        SERIAL: settings.plant == "hardware",
        NODES: settings.needs_nodes,
        # An evolver ends by driving its champion over topics.
        WATCHED: settings.needs_nodes and not (command == "score" and by_service_alone),
        FREE_RUNNING: settings.on_hardware or (command == "run" and not settings.runs_in_lockstep),
        FOLDER: settings.record,
        VIEWED: settings.view,
        CORES: command == "study" and not settings.scheduler,
    }
    return _ALWAYS[command] | _held(holds)


def _held(conditions: dict[Need, bool]) -> set[Need]:
    return {need for need, holds in conditions.items() if holds}


def _owners(key: str) -> str:
    """Name the choices that bring a key."""
    choices = [
        f"{kind}:={name}"
        for kind, registry in parts.REGISTRIES.items()
        for name, part in registry.items()
        if key
        in parts.keys_of(part.OPTIONS + (part.PLANT.OPTIONS if issubclass(part, Task) else ()))
    ]
    return " or ".join(choices) or "another plant"
