"""What an earlier release stored opens whole. The fixtures were written by 0.1.0."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import FIXTURES, TINY, kept, neurogen

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.options import Options, option
from neurogen_ros.report import write_report
from neurogen_ros.runs.study import run_study
from neurogen_ros.search.truncation import Truncation
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.study import load_study

FORMAT_1 = FIXTURES / "format1"
COMMANDS = json.loads((FORMAT_1 / "commands.json").read_text())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_champion_gives_the_same_commands_for_the_same_observations(name):
    controller = neurogen_ros.load(FORMAT_1 / "champions" / f"{name}.json").controller()
    commands = [controller.step(seen) for seen in COMMANDS[name]["observations"]]
    assert commands == COMMANDS[name]["commands"]


@pytest.mark.parametrize("name", ["grown", "layered", "wide_bearings"])
def test_a_run_folder_scores_and_resumes(name):
    shutil.copytree(FORMAT_1 / name, "run")
    summary = json.loads(Path("run/summary.json").read_text())
    history = Path("run/history.csv").read_text()
    score = neurogen_ros.load("run/champion.json").score()
    assert score.pop("worlds")
    assert score | {"seconds": 0} == pytest.approx(summary["held_out"] | {"seconds": 0})
    champion = Path("run/champion.json").read_text()
    resumed = neurogen_ros.evolve(out="run", resume=True, generations=summary["generations"] + 2)
    assert resumed.summary["generations"] == summary["generations"] + 2
    assert Path("run/history.csv").read_text().startswith(history)
    assert Path(f"run/generation{summary['generations']}/champion.json").read_text() == champion
    assert Path("run/report.html").exists()
    assert json.loads(Path("run/champion.json").read_text())["format"] == 2
    neurogen_ros.evolve(
        out="run", resume=True, generations=summary["generations"] + 3, report=False
    )


def test_a_chromosome_grows_the_same_network_whatever_its_robots_bearings():
    champion = neurogen_ros.load(FORMAT_1 / "wide_bearings")
    problem = neurogen_ros.Problem(FORMAT_1 / "wide_bearings")
    assert problem.champion(genome=champion.genome).network == champion.network
    by_profile = neurogen_ros.Problem(FORMAT_1 / "wide_bearings", growth={"bearings": None})
    assert (by_profile.encoding.plan.first_cells != problem.encoding.plan.first_cells).any()


def test_a_run_with_its_own_fitness_is_known_for_one():
    def eastwards(trajectories):
        return float(sum(trial["x"][-1] for trial in trajectories))

    eastwards.__qualname__ = "eastwards"
    shutil.copytree(FORMAT_1 / "own_fitness", "run")
    held_out = json.loads(Path("run/summary.json").read_text())["held_out"]["fitness"]
    with pytest.raises(NeurogenError, match="evolved for the function eastwards"):
        neurogen_ros.load("run").score()
    assert neurogen_ros.load("run").score(eastwards)["fitness"] == pytest.approx(held_out)
    neurogen_ros.evolve(out="run", resume=True, fitness=eastwards, generations=4, report=False)
    with pytest.raises(NeurogenError, match="evolved for the function eastwards"):
        neurogen_ros.load("run/generation3/champion.json").score()


def test_an_old_runs_settings_take_a_list_of_robots():
    stored = yaml.safe_load((FORMAT_1 / "grown" / "settings.yaml").read_text())
    Path("a.yaml").write_text(yaml.safe_dump(stored | {"robot": ["khepera1", "epuck"]}))
    assert [own.model for own in load_settings("a.yaml", {}).robots] == ["khepera1", "epuck"]


def test_a_study_is_drawn_and_takes_more_seeds():
    shutil.copytree(FORMAT_1 / "study", "study")
    assert "Do clocks help?" in write_report(Path("study")).read_text()
    before = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    keys = {"out": "study", "resume": True, "report": False}
    assert (
        "different steps" in neurogen("study", FORMAT_1 / "study.yaml", steps=9, **keys).refusal()
    )
    neurogen("study", FORMAT_1 / "study.yaml", seeds=2, **keys).finish()
    after = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    assert [row["seed"] for row in after] == ["1", "2", "1", "2"]
    assert all(new.items() >= old.items() for old, new in zip(before, after[::2], strict=True))


def test_a_key_that_a_later_release_adds_keeps_nothing_from_resuming(monkeypatch):
    class Later(Options):
        SECTION = "truncation"

        later: int = option(3, "A new key.")

    Path("s.yaml").write_text("experiment: walker\nseeds: 1\nvariants: {a: }")
    run_study(load_study("s.yaml", TINY | {"out": "study"}), "")
    unbroken = kept(neurogen_ros.evolve("walker", out="run", **TINY).folder)[0]
    monkeypatch.setattr(Truncation, "OPTIONS", (*Truncation.OPTIONS, Later))
    monkeypatch.setattr(
        Truncation, "__init__", lambda *given, init=Truncation.__init__: init(*given[:3])
    )
    run_study(load_study("s.yaml", TINY | {"out": "study", "resume": True}), "")
    neurogen_ros.evolve(out="run", resume=True, generations=4, report=False)
    assert kept("run")[0].startswith(unbroken)
    changed = load_study("s.yaml", TINY | {"out": "study", "resume": True, "truncation.later": 4})
    with pytest.raises(NeurogenError, match=r"different truncation\.later$"):
        run_study(changed, "")
