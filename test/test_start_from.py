"""Carrying a champion or a population into a new run."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import FIXTURES, TINY, kept, neurogen

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.runs.problem import Problem
from neurogen_ros.runs.run import checked_evolution
from neurogen_ros.settings.loading import load_settings


def first_generation(experiment=None, **keys):
    evolution = checked_evolution(Problem.of(load_settings(experiment, keys)))
    return [genome.tolist() for genome in evolution.search.ask()]


def test_a_run_begins_with_the_champion_and_the_last_population_of_its_source():
    source = neurogen_ros.evolve("maze", out="old", **TINY)
    evolution = checked_evolution(Problem.of(source.champion.settings))
    evolution.restore(json.loads(Path("old/checkpoint.json").read_text())["evolution"])
    last = [genome.tolist() for genome in evolution.search.genomes]
    first = first_generation(start_from="old", world="cross", population=30)
    expected = [source.champion.genome, *(g for g in last if g != source.champion.genome)]
    assert (first[: len(expected)], len(first)) == (expected, 30)


@pytest.mark.parametrize("search", ["steady_state", "truncation", "cmaes", "tuned"])
def test_a_carried_champion_is_never_lost_whatever_the_search(search):
    keys = TINY | {"search": search, "validation.steps": 2000, "world": "maze", "target": None}
    carried = neurogen_ros.evolve(start_from="maze", **keys)
    problem = neurogen_ros.Problem(carried.folder)
    [given] = problem.evaluate_networks([neurogen_ros.load().network], trials="validation")[
        "fitness"
    ]
    assert carried.summary["fitness"] >= given > 3
    assert neurogen_ros.evolve(**keys).summary["fitness"] < 1


def test_another_experiment_takes_over_the_network_which_may_gain_inputs():
    Path("t.py").write_text("MEMORY = INPUTS = ('fuel',)\ndef reward(robot, memory): return 1")
    settings = load_settings("maze", {"start_from": "explore", "task": "t.py"})
    evolution = checked_evolution(Problem.of(settings))
    carried = evolution.problem.champion(genome=evolution.search.ask()[0]).controller()
    original, seen = neurogen_ros.load("explore").controller(), [0, 0, 700, 300, 0, 0, 0, 9, 0, 0]
    assert (settings.encoding, settings.search) == ("layered", "steady_state")
    assert [carried.step([*seen, 5]) for _ in range(9)] == [original.step(seen) for _ in range(9)]
    assert [remark.text for remark in evolution.remarks if "genome" in remark.text] == []


def test_a_limit_on_genes_is_not_held_against_a_number_that_has_no_effect():
    neurogen_ros.evolve(growth={"genes": 8, "max_genes": 12}, out="short", **TINY)
    assert max(map(len, first_generation(start_from="short", population=50))) <= 12
    with pytest.raises(NeurogenError, match=r"genes is above growth\.max_genes"):
        load_settings("short", {"growth.genes": 13})


def test_start_up_warns_if_a_chromosome_grows_another_network():
    evolution = checked_evolution(
        Problem.of(load_settings(None, {"start_from": "maze", "growth.steps": 2}))
    )
    assert any("gives another network" in remark.text for remark in evolution.remarks)


def test_a_run_resumes_and_repeats_without_its_source():
    shutil.copytree(FIXTURES / "format1" / "grown", "old")
    keys = TINY | {"start_from": "old", "restart_after": 2, "validation.every": 1}
    unbroken = kept(neurogen_ros.evolve(**keys | {"generations": 7}).folder)
    neurogen_ros.evolve(**keys, out="run")
    with pytest.raises(NeurogenError, match=r"different start_from$"):
        neurogen_ros.evolve("run", out="run", resume=True, start_from="old/champion.json")
    shutil.rmtree("old")
    assert (
        kept(neurogen_ros.evolve(out="run", resume=True, generations=7, report=False).folder)
        == unbroken
    )
    assert kept(neurogen_ros.evolve("run", report=False).folder) == unbroken


def test_a_study_can_compare_carrying_with_beginning_anew():
    Path("s.yaml").write_text(
        "experiment: maze\nseeds: 1\nvariants: {anew: , carried: {start_from: maze}}"
    )
    neurogen("study", "s.yaml", out="s", **TINY).finish()
    alone = neurogen_ros.evolve("maze", start_from="maze", **TINY).folder
    assert kept("s/variant2/seed1") == kept(alone) != kept("s/variant1/seed1")
    assert Path("s/variant2/seed1/start.json").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"start_from": "hebbian"}, "no genome to vary"),
        ({"start_from": "edited.json"}, "its network was edited"),
        ({"start_from": "."}, "holds no run"),
        ({"start_from": "explore", "encoding": "grown"}, "its genomes need encoding:=layered"),
        ({"start_from": "explore", "clocks": False}, "no link from clock0 to left"),
        ({"start_from": "explore", "task": "balancing"}, "another plant"),
        ({"start_from": "maze", "task": "balancing"}, "another plant"),
        ({"start_from": "maze", "growth.genes": 9}, "has no effect: start_from gives"),
    ],
)
def test_what_cannot_be_carried_is_refused(keys, message):
    champion = json.loads(shipped("champion")["explore"].read_text())
    champion["network"]["links"][0]["weight"] = 1
    Path("edited.json").write_text(json.dumps(champion))
    with pytest.raises(NeurogenError, match=message):
        neurogen_ros.evolve(**keys)
    assert not Path("runs").exists()
