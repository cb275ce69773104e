"""A new part is one module and one line."""

import re
from pathlib import Path

import new_parts
import pytest
from helpers import ROOT, TINY

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.nodes.messages.commands import commands_for
from neurogen_ros.nodes.messages.topics import stamp_of
from neurogen_ros.nodes.starting.planning import plan_graph
from neurogen_ros.plants import PLANTS
from neurogen_ros.search import SEARCHES
from neurogen_ros.settings.manual import key_lines
from neurogen_ros.settings.parts import make_task
from neurogen_ros.tasks import TASKS


def test_a_new_plant_encoding_and_search_evolve_together(monkeypatch, namespace):
    monkeypatch.setitem(PLANTS, "tank", new_parts.Tank)
    monkeypatch.setitem(ENCODINGS, "gains", new_parts.Gains)
    monkeypatch.setitem(SEARCHES, "climbing", new_parts.Climbing)
    Path("fill.py").write_text(
        'PLANT = "tank"\ndef reward(robot, memory):\n    return -abs(robot.level - 2)'
    )
    choices = {"task": "fill.py", "encoding": "gains", "search": "climbing"}
    keys = {"tank.leak": 0.2, "climbing.kept": 2, "generations": 60, "population": 20, "steps": 50}
    run = neurogen_ros.evolve("explore", **choices, **keys, clocks=False, out="run")

    # A level of 2 loses 0.4 in a step, so that is what the pump must give there.
    assert run.champion.controller().step([2.0]) == pytest.approx([0.4], abs=0.03)
    stored = run.champion.settings.stored()
    assert (stored["tank"], stored["climbing"]) == ({"leak": 0.2}, {"kept": 2})
    assert not stored.keys() & {"world", "robot", "khepera", "layered", "cmaes"}
    assert "  tank.leak:=0.2" in "\n".join(key_lines("evolve", [run.champion.settings]))
    assert "The champion at work" in Path("run/report.html").read_text()
    with pytest.raises(NeurogenError, match="only search:=climbing uses it"):
        neurogen_ros.evolve(**{"climbing.kept": 2})

    graph = plan_graph("run", "run", {"task": "fill.py", "namespace": namespace})
    assert [process.executable for process in graph.others] == ["plant_sim", "controller"]
    commands = commands_for(make_task(run.champion.settings).plant, run.champion.settings)
    assert commands.read(commands.write([7.0], stamp_of(5))) == ((1.0,), 5)


def test_the_manuals_built_in_task_runs_as_written(monkeypatch):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "extending.md").read_text(), re.S)
    Path("eastwards.py").write_text(code)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(TASKS, "eastwards", __import__("eastwards").Eastwards)
    champion = neurogen_ros.evolve("walker", task="eastwards", world="square", **TINY).champion
    east = [trial["x"][1:].mean() - 0.3 for trial in champion.trajectories()]
    assert champion.score()["fitness"] == pytest.approx(sum(east) / 2, abs=1e-5)
