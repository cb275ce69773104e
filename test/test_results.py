"""A result means what it says: its unit, its worlds, and what its run folder holds."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, TINY, box, kept, neurogen

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.report import write_report
from neurogen_ros.runs import run as run_module
from neurogen_ros.runs.evolution import Evolution
from neurogen_ros.search.base import Search
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.study import load_study


def evolve(experiment="walker", **keys):
    return neurogen_ros.evolve(experiment, **TINY | keys)


def resume(**keys):
    return neurogen_ros.evolve(out="run", resume=True, **{"report": False} | keys)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*")}


@pytest.mark.parametrize(
    ("experiment", "typed", "target"),
    [
        ("maze", {"task": "balancing"}, None),
        ("maze", {"task": "exploration"}, None),
        ("maze", {"maze.fitness": "distance"}, None),
        ("maze", {"validation.steps": "20000"}, None),
        ("maze", {"trials": "30", "steps": "100", "validation.trials": "5", "world": "cross"}, 15),
        ("maze", {"task": "balancing", "target": "5"}, 5),
        ("michel_cartpole", {"trials": "30"}, None),
        ("michel_cartpole", {"steps": "5000"}, None),
        ("michel_cartpole", {"validation.trials": "30"}, None),
        ("michel_cartpole", {"trials": "30", "validation.trials": "6"}, 6006),
        ("michel_cartpole", {"trials": "6", "seed": "4"}, 6006),
    ],
)
def test_a_files_target_holds_only_in_the_unit_that_it_was_written_in(experiment, typed, target):
    settings = load_settings(experiment, typed)
    assert settings.target == target
    assert len(settings.remarks) == (target is None)


def test_a_falling_pole_is_not_solved_by_the_target_of_fewer_trials():
    run = neurogen("evolve", "michel_cartpole", trials=60, generations=60, report=False).finish()
    assert float(re.search(r"Champion: fitness (\d+)", run.stdout)[1]) > 6006
    assert "solved" not in run.stdout
    assert "Not using target 6006: it is in steps balanced, summed over 6 trials" in run.stderr


def test_a_cost_of_links_survives_other_trials_but_not_another_measure():
    Path("mine.yaml").write_text("task: balancing\nlink_cost: 300\n")
    assert load_settings("mine.yaml", {"trials": "8"}).link_cost == 300
    assert load_settings("mine.yaml", {"task": "double_pole"}).link_cost == 0
    assert load_settings("mine.yaml", {}, fitness=len).link_cost == 0


def test_a_target_never_passes_between_the_tasks_fitness_and_the_users():
    def large(trajectories):
        return 1e4

    keys = {"generations": 12, "population": 8, "report": False}
    assert not neurogen_ros.evolve("michel_cartpole", fitness=large, **keys).summary["solved"]
    neurogen_ros.evolve("michel_cartpole", fitness=large, target=2e4, out="run", **keys)
    assert resume(fitness=large, generations=13).champion.settings.target == 2e4
    assert load_settings("run", {"task": "balancing"}).target is None


def test_a_studys_variant_drops_a_target_of_other_trials():
    Path("a.yaml").write_text("experiment: michel_cartpole\nvariants: {six: {}, more: {trials: 9}}")
    assert [settings.target for settings in load_study("a.yaml", {}).variants.values()] == [
        6006,
        None,
    ]


def test_a_typed_world_is_the_one_scored_and_results_name_it():
    run = evolve("explore", world=box(1, 0.6, name="my room"))
    assert run.summary["held_out"]["worlds"] == ["my room"]
    in_the_room = neurogen_ros.load(run.folder, world=box(1, 0.6)).score()
    assert run.summary["held_out"]["coverage"] == in_the_room["coverage"]
    assert "Held out in my room: " in run.summary_text()
    elsewhere = evolve(
        "explore", world="ell", out="run", **{"held_out.world": "[hall, maze, cross]"}
    )
    assert elsewhere.summary["held_out"]["worlds"] == ["hall", "maze"]  # there are two trials
    assert resume(world="ell", generations=4).summary["held_out"]["worlds"] == ["hall", "maze"]


@pytest.mark.parametrize(
    ("text", "typed", "held_out"),
    [
        ("variants: {a: {world: ell}}", {}, ["unfamiliar"]),
        ("settings: {world: ell}\nvariants: {a: }", {}, []),
        ("variants: {a: }", {"world": "ell"}, []),
    ],
)
def test_a_studys_world_is_scored_in_unless_only_a_variant_has_it(text, typed, held_out):
    Path("a.yaml").write_text(f"experiment: walker\n{text}")
    assert [w.name for w in load_study("a.yaml", typed).variants["a"].held_out.world] == held_out


@pytest.mark.parametrize("first_release", [False, True])
def test_an_edit_of_a_runs_settings_is_refused_by_key(first_release):
    if first_release:
        shutil.copytree(FIXTURES / "format1" / "grown", "run")
    else:
        evolve(out="run")
    settings = Path("run/settings.yaml")
    settings.write_text(re.sub(r"^steps: \d+", "steps: 77", settings.read_text(), flags=re.M))
    before = contents("run")
    with pytest.raises(NeurogenError, match=r"begun with a different steps$"):
        resume(generations=50)
    assert contents("run").items() >= before.items()


@pytest.mark.parametrize(
    "lost",
    [["checkpoint.json"], ["checkpoint.json", "champion.json", "summary.json"], ["history.csv"]],
)
def test_a_run_that_has_lost_a_file_loses_no_more(lost):
    evolve(out="run")
    for name in lost:
        Path("run", name).unlink()
    before = contents("run")
    with pytest.raises(NeurogenError, match=lost[0]):
        resume(generations=5)
    assert contents("run") == before


def test_a_finished_result_is_set_aside_before_the_run_goes_on(monkeypatch):
    evolve(out="run", report=True, **{"validation.every": 1})
    finished = {
        name: Path("run", name).read_text()
        for name in ("champion.json", "summary.json", "report.html")
    }
    step = Evolution.step

    def until_ctrl_c(evolution):
        if evolution.counters.generations == 30:
            raise KeyboardInterrupt
        return step(evolution)

    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run_module, "CHECKPOINT_SHARE", 100)
    monkeypatch.setattr(Evolution, "step", until_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        resume(generations=100)
    assert {name: Path("run/generation3", name).read_text() for name in finished} == finished
    assert not {"summary.json", "report.html"} & {path.name for path in Path("run").iterdir()}
    assert "The run has not finished" in write_report(Path("run")).read_text()
    # The first release left the old summary in place.
    Path("run/summary.json").write_text(finished["summary.json"])
    assert "The run has not finished" in write_report(Path("run")).read_text()


def test_resuming_a_finished_run_changes_nothing():
    run = evolve(out="run")
    champion = json.loads(Path("run/champion.json").read_text())
    champion["network"]["links"][0]["weight"] = 0.125
    Path("run/champion.json").write_text(json.dumps(champion))
    before = contents("run")
    assert resume().summary == run.summary
    assert contents("run") == before


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [("explore", {}), ("cartpole", {"tuned.shaping": 2, "tuned.population": 6})],
)
def test_resuming_repeats_no_generation(experiment, keys, monkeypatch):
    evolve(experiment, out="run", generations=20, **keys)
    told, tell = [], Search.tell
    monkeypatch.setattr(
        Search, "tell", lambda *given: told.append(given[0].generation) or tell(*given)
    )
    resume(generations=21)
    assert min(told) >= 18


def test_a_history_that_a_spreadsheet_saved_resumes_at_the_right_row():
    evolve(out="run", generations=12)
    history = Path("run/history.csv")
    history.write_bytes(b"\xef\xbb\xbf" + history.read_bytes().replace(b"\n", b"\r\n") + b"13,1")
    resume(generations=14)
    assert kept("run")[0].lstrip("\ufeff") == kept(evolve(generations=14).folder)[0]


def test_the_largest_worlds_are_read_back_and_more_are_refused_before_anything_is_written():
    rng = np.random.default_rng(0)
    largest = {"walls": rng.normal(0, 1e-5, (100_000, 2, 2)).tolist()}
    largest["discs"] = [{"centre": [x, x], "radius": 0.1} for x in rng.random(5000)]
    settings = load_settings("walker", {"world": largest, "held_out.world": largest})
    Path("settings.yaml").write_text(settings.to_yaml())
    assert load_settings("settings.yaml", {}).held_out.world == settings.world
    assert Path("settings.yaml").stat().st_size / 420_000 * 1_500_000 < 90 * 2**20
    with pytest.raises(NeurogenError, match="limit of 1,500,000 points in all"):
        evolve(world=settings.world * 8)
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [
        ("explore", {"search": "tuned", "layered.hidden": 64}),
        ("explore", {"layered.hidden": 64, "evaluation": "service"}),
    ],
)
def test_a_search_that_could_meet_a_limit_midway_is_refused_before_it_starts(experiment, keys):
    assert "past the limit of CMA-ES" in neurogen("evolve", experiment, **keys).refusal()
    assert not Path("runs").exists()
