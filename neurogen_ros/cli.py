"""The ``neurogen`` command. Each subcommand imports what it needs, so that help is instant."""

import json
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NoReturn

from neurogen_ros.errors import NeurogenError, nearest
from neurogen_ros.process import run_program
from neurogen_ros.version import VERSION

Pairs = dict[str, str]


def evolve(experiment: str | None, pairs: Pairs) -> int:
    """Evolve a controller, and write a run folder."""
    from neurogen_ros.settings.loading import load_settings

    settings = load_settings(experiment, pairs)
    if settings.needs_nodes:
        return _with_nodes("evolve", experiment, pairs)
    from neurogen_ros.api import add_report
    from neurogen_ros.runs.problem import Problem
    from neurogen_ros.runs.run import run_experiment

    run = run_experiment(Problem.of(settings))
    add_report(run)
    print(run.summary_text())
    return 0


def run(champion: str | None, pairs: Pairs) -> int:
    """Drive a champion live, with plant and controller nodes."""
    return _with_nodes("run", champion, pairs)


def score(champion: str | None, pairs: Pairs) -> int:
    """Score a champion on held-out trials, and print one JSON object."""
    from neurogen_ros.runs.champion import load_champion

    loaded = load_champion(champion, pairs)
    if loaded.settings.needs_nodes:
        return _with_nodes("score", champion, pairs)
    print(json.dumps(loaded.score()))
    return 0


def study(reference: str | None, pairs: Pairs) -> int:
    """Run variants of an experiment with many seeds, and compare them."""
    from neurogen_ros.settings.study import load_study

    loaded = load_study(_required(reference, "study"), pairs)
    from neurogen_ros.report import write_report
    from neurogen_ros.runs.study import run_study

    kept = [f"{key}:={value}" for key, value in pairs.items() if key not in ("out", "resume")]
    folder = run_study(loaded, shlex.join(["neurogen", "study", str(reference), *kept]))
    session = next(iter(loaded.variants.values()))
    typed_task = session.task_file if "task" in pairs else None
    print(write_report(folder, typed_task) if session.report else folder)
    return 0


def report(source: str | None, pairs: Pairs) -> int:
    """Write report.html and its figures for a run folder, a study folder or a bag."""
    from neurogen_ros.formats.shipped import user_path
    from neurogen_ros.report import write_report
    from neurogen_ros.settings.layers import typed_layer
    from neurogen_ros.settings.tools import Reporting, load_tool

    keys = load_tool(Reporting, pairs)
    task_file = keys.task and typed_layer({"task": keys.task}).data.get("task_file")
    if keys.task and not task_file:
        raise NeurogenError("task: report takes only the task file that the run was made with")
    path = user_path(_required(source, "run, study or bag"))
    print(write_report(path, task_file or None, pdf=keys.pdf))
    return 0


def export(source: str | None, pairs: Pairs) -> int:
    """Save a champion's or a bag's replay as a GIF, or its trajectories as CSV."""
    from neurogen_ros.report.exporting import export

    print(export(_required(source, "champion, run or bag"), pairs))
    return 0


def calibrate(table: str | None, pairs: Pairs) -> int:
    """Write a robot profile, from a connected robot or an Evorobot sample table."""
    from neurogen_ros.formats.shipped import user_path
    from neurogen_ros.hardware.calibration import calibrate
    from neurogen_ros.settings.tools import Calibration, load_tool

    print(calibrate(user_path(table) if table else None, load_tool(Calibration, pairs)))
    return 0


def emulate(unwanted: str | None, pairs: Pairs) -> int:
    """Put a simulated Khepera on a pseudo-terminal, and print its path."""
    from neurogen_ros.hardware.emulator import emulate
    from neurogen_ros.settings.tools import Emulation, load_tool

    if unwanted:
        raise NeurogenError(f"'{unwanted}' is not of the form key:=value")
    emulate(load_tool(Emulation, pairs))
    return 0


COMMANDS: dict[str, tuple[Callable[[str | None, Pairs], int], str]] = {
    "evolve": (evolve, "[EXPERIMENT] [key:=value ...]"),
    "run": (run, "[CHAMPION] [key:=value ...]"),
    "score": (score, "[CHAMPION] [key:=value ...]"),
    "study": (study, "STUDY [key:=value ...]"),
    "report": (report, "RUN_OR_STUDY_OR_BAG [key:=value ...]"),
    "export": (export, "CHAMPION_OR_BAG out:=FILE.gif|FILE.csv [key:=value ...]"),
    "calibrate": (calibrate, "[TABLE] [key:=value ...]"),
    "emulate": (emulate, "[key:=value ...]"),
}


def main() -> NoReturn:
    """Run the command that the arguments name."""
    run_program(lambda: _dispatch(sys.argv[1:]))


def _dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(VERSION if name == "--version" else _overview())
        return 0
    if name not in COMMANDS:
        raise NeurogenError(f"no command '{name}'; the nearest is {nearest(name, COMMANDS)}")
    from neurogen_ros.settings.layers import parse_pairs

    wants_help = bool({"-h", "--help"} & set(rest))
    rest = [word for word in rest if word not in ("-h", "--help")]
    subject = next((word for word in rest if ":=" not in word), None)
    if subject is not None:
        if subject.startswith("-") or ("=" in subject and not Path(subject).exists()):
            raise NeurogenError(f"'{subject}' is not of the form key:=value")
        rest.remove(subject)
    pairs = parse_pairs(rest)
    # The launch files take the subject as a key, so accept that here too.
    subject_key = {"evolve": "experiment", "run": "champion", "score": "champion"}.get(name, "")
    subject = subject or pairs.pop(subject_key, None)
    if wants_help:
        print(_help(name, subject, pairs))
        return 0
    return COMMANDS[name][0](subject, pairs)


def _required(subject: str | None, what: str) -> str:
    if subject is None:
        raise NeurogenError(f"name the {what}; see --help")
    return subject


def _with_nodes(
    command: Literal["evolve", "run", "score"], subject: str | None, pairs: Pairs
) -> int:
    from neurogen_ros.nodes.starting.planning import plan_graph
    from neurogen_ros.nodes.starting.supervisor import supervise

    return supervise(plan_graph(command, subject, pairs))


def _overview() -> str:
    lines = ["Evolve neural controllers for robots.", ""]
    for name, (function, usage) in COMMANDS.items():
        lines += [f"neurogen {name} {usage}", f"    {function.__doc__}"]
    return "\n".join([*lines, "", "neurogen COMMAND ... --help lists the keys that apply."])


def _help(name: str, subject: str | None, pairs: Pairs) -> str:
    from neurogen_ros.settings.manual import shipped_line

    function, usage = COMMANDS[name]
    head = [f"neurogen {name} {usage}", "", str(function.__doc__), *shipped_line(name)]
    return "\n".join([*head, *_key_lines(name, subject, pairs)])


def _key_lines(name: str, subject: str | None, pairs: Pairs) -> list[str]:
    from neurogen_ros.runs.champion import load_champion
    from neurogen_ros.settings.loading import load_settings
    from neurogen_ros.settings.manual import key_lines, tool_lines
    from neurogen_ros.settings.study import load_study

    match name:
        case "evolve":
            return key_lines(name, [load_settings(subject, pairs)])
        case "score" | "run":
            champion = load_champion(subject, pairs, name)
            return key_lines(name, [champion.settings], champion.network)
        case "study" if subject:
            return key_lines(name, load_study(subject, pairs).variants.values())
        case "study":
            return key_lines(name, [load_settings(None, pairs, name)])
        case "export":
            return ["", "A champion also takes the keys of score that choose its robot and trials."]
    return tool_lines(name)


if __name__ == "__main__":
    main()
