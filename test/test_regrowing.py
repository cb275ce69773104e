"""One chromosome on any body."""

import json
import math
from pathlib import Path

import pytest
from helpers import FIXTURES, ROOT, TINY, neurogen

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.report.bodies import regrown_bodies

OLD_MAZE = FIXTURES / "format1" / "champions" / "maze.json"


def named_links(champion):
    names = [neuron.name for neuron in champion.network.neurons]
    return sorted((names[k.source], names[k.target], k.weight) for k in champion.network.links)


@pytest.mark.parametrize(("robot", "sensors"), [("epuck", 8), ("ring16", 16), ("ring48", 48)])
def test_the_shipped_chromosome_laps_the_maze_on_bodies_that_it_never_met(robot, sensors):
    champion = neurogen_ros.load("maze", robot=robot, regrow=True)
    assert (
        len({source for source, *_ in named_links(champion) if source.startswith("ir")}) == sensors
    )
    score = champion.score()
    assert score["laps"] >= 8
    assert score["contact_free"] >= 0.9


@pytest.mark.parametrize("champion", ["maze", OLD_MAZE])
def test_on_its_own_body_it_grows_the_same_network(champion):
    regrown = neurogen_ros.load(champion, robot="khepera1", regrow=True)
    assert regrown.network == neurogen_ros.load(champion).network


def test_another_kind_of_sensor_changes_the_meaning_of_no_gene():
    regrown = neurogen_ros.load("maze", robot="khepera_homing", regrow=True)
    assert regrown.genome != neurogen_ros.load("maze").genome  # the types are numbered otherwise
    assert named_links(regrown) == named_links(neurogen_ros.load("maze"))


def test_the_caps_on_growth_rise_with_the_body():
    stored = json.loads((ROOT / "config/champions/maze.json").read_text())
    stored["settings"]["growth"]["max_axons"] = 48
    stored["genome"] = [[2, 1, 8, 0, 2], *[[0, 3, 8, 100, 0]] * 3]  # three axons from each sensor
    Path("capped.json").write_text(json.dumps(stored))
    assert len(neurogen_ros.load("capped.json", robot="ring48", regrow=True).network.links) == 144


def test_a_regrown_champion_is_saved_whole_and_can_be_evolved_further():
    regrown = neurogen_ros.load("maze", robot="ring48", regrow=True)
    regrown.save("ring.json")
    assert neurogen_ros.load("ring.json").network == regrown.network
    run = neurogen_ros.evolve(start_from="ring.json", out="run", **TINY)
    assert len(run.champion.network.names("input")) == 49


@pytest.mark.slow
def test_the_nodes_regrow_it_too():
    keys = {"robot": "ring16", "regrow": True, "trials": 1, "steps": 150}
    by_topics = neurogen("score", "maze", evaluation="topics", **keys).result()
    assert by_topics["laps"] == neurogen_ros.load("maze", **keys).score()["laps"] > 0.1


@pytest.mark.parametrize(
    ("champion", "keys", "message"),
    [
        ("maze", {"regrow": True}, "say on which body"),
        ("explore", {"regrow": True, "robot": "epuck"}, "only a chromosome can be grown again"),
        ("cartpole", {"regrow": True}, "not a robot in a world"),
        ("bare.json", {"regrow": True, "robot": "epuck"}, "but no chromosome"),
        ("bad.json", {"regrow": True, "robot": "epuck"}, "regrow: a chromosome is"),
        ("maze", {"robot": "turtlebot3"}, "add regrow:=true"),
        ("maze", {"robot": "ring48"}, "ir0 faces 176 degrees on this robot, but 72 .* add regrow"),
        ("explore", {"robot": "ring16"}, "ir0 faces 169 degrees .* the champion's own$"),
    ],
)
def test_what_cannot_be_regrown_is_refused(champion, keys, message):
    stored = json.loads((ROOT / "config/champions/maze.json").read_text())
    Path("bare.json").write_text(json.dumps(stored | {"genome": None}))
    Path("bad.json").write_text(json.dumps(stored | {"genome": [[1, 2]]}))
    with pytest.raises(NeurogenError, match=message):
        neurogen_ros.load(champion, **keys)
    with pytest.raises(NeurogenError, match="only score and run take a champion"):
        neurogen_ros.evolve(regrow=True)


def test_a_champion_runs_unchanged_only_where_its_sensors_face_much_the_same_way():
    def turned(degrees):
        profile = neurogen_ros.load("maze").settings.robots[0].model_dump(mode="json")
        for sensor in profile["sensors"]:
            sensor["bearing"] = math.remainder(sensor["bearing"] + degrees, 360)
        return profile

    assert neurogen_ros.load("maze", robot=turned(44)).network == neurogen_ros.load("maze").network
    with pytest.raises(NeurogenError, match="ir0 faces 26 degrees"):
        neurogen_ros.load("maze", robot=turned(-46))


def test_a_report_shows_the_bodies_that_could_do_the_task():
    def shown(champion):
        bodies = regrown_bodies(neurogen_ros.load(champion))
        return [body.champion.settings.robots[0].model for body in bodies]

    assert shown("maze") == ["khepera1", "epuck", "ring16", "ring48"]
    assert shown("t_maze") == shown("cartpole") == []
