from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import QUIET, box, neurogen, simulator_for, steady_driver

import neurogen_ros
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import dump_yaml
from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.formats.world import World
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.plants.arena import Arena
from neurogen_ros.tasks.trials import Trials

pytestmark = pytest.mark.kernels

RADIUS = 0.028


@pytest.mark.parametrize("name", shipped("world"))
def test_every_shipped_world_is_closed_and_has_a_free_start(name):
    arena = Arena(read_world(shipped("world")[name]), RADIUS)
    points = arena.draw_points(500, np.random.default_rng(0))
    obstacles = shapely.union_all([*map(shapely.LineString, arena.outlines), *arena.solids])
    assert shapely.distance(obstacles, shapely.points(points)).min() > RADIUS + 0.009
    assert arena.reachable.contains(shapely.Point(arena.fixed_start()[:2]))


def test_starts_are_spread_evenly_over_the_free_space():
    points = Arena(World(**box(1, 1, polygons=[[[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]])), RADIUS)
    x, y = points.draw_points(6000, np.random.default_rng(0)).T
    counts, _, _ = np.histogram2d(x, y, 2, [[0, 1], [0, 1]])
    assert counts.ravel() / 6000 == pytest.approx([0, 0.324, 0.324, 0.352], abs=0.02)


def test_only_reachable_cells_count():
    shut_off = [[0.6, 0], [0.6, 0.4]]
    solid = [[0.1, 0.1], [0.3, 0.1], [0.3, 0.3], [0.1, 0.3]]
    cells = Arena(
        World(**box(0.9, 0.4, walls=[shut_off], polygons=[solid])), RADIUS
    ).reachable_cells(0.1)
    assert cells.shape == (4, 6)
    assert cells.sum() == 24 - 4


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        ({}, "is open: it has no walls"),
        ({"walls": [[[0, 0], [1, 0], [1, 1], [0, 1]]]}, "is open"),
        ({**box(1, 1), "start": {"x": 2, "y": 2}}, r"is open: no walls enclose \(2.0, 2.0\)"),
        (box(1, 1, (0.01, 0.5, 0)), "has a blocked start"),
        (
            box(1, 1, (0.5, 0.5, 0), discs=[{"centre": [0.5, 0.5], "radius": 0.2}]),
            "has a blocked start",
        ),
        (box(0.05, 0.05), "no space that the robot fits in"),
        (box(900, 400), "is it in metres"),
        (box(1, 1, polygons=[[[0.2, 0.2], [0.4, 0.4], [0.4, 0.2], [0.2, 0.4]]]), "not simple"),
    ],
)
def test_a_bad_world_is_refused_with_its_cause(world, cause):
    with pytest.raises(NeurogenError, match=cause):
        Arena(World(**world), RADIUS)


@pytest.mark.parametrize("dot", [[[0.5, 0.2]] * 2, [[0.5, 0.2], [0.500001, 0.2]]])
def test_a_wall_of_no_length_is_solid(dot):
    simulator = simulator_for(
        "walker", world=box(1, 0.4, (0.1, 0.2, 0), walls=[dot]), starts="fixed", khepera=QUIET
    )
    _, [[trajectory]] = simulator.record(steady_driver(1, 1), Trials("training", 0, 1, 100))
    assert trajectory["x"].max() == pytest.approx(0.5 - RADIUS - 0.005, abs=0.005)
    assert trajectory["contact"][-1] == 1


def test_start_up_gives_the_arenas_size_and_says_if_it_had_to_choose(caplog):
    halves = box(1, 0.4, walls=[[[0.6, 0], [0.6, 0.4]]], name="halves")
    with caplog.at_level("INFO", "neurogen_ros"):
        neurogen_ros.load("explore", world=halves, trials=1, steps=1).score()
        neurogen_ros.load("explore", world=halves, inside=(0.8, 0.2), trials=1, steps=1).score()
    assert [text for text in caplog.messages if "halves" in text] == [
        "Arena of halves: 0.6 m x 0.4 m, with 0.1871 m² in reach",  # less 28 mm at each wall
        "The arena of halves is the largest among 2 separate spaces, at (0.30, 0.20). "
        "For another, give inside:=[X,Y]",
        "Arena of halves: 0.4 m x 0.4 m, with 0.1183 m² in reach",
    ]


def test_a_champion_is_scored_where_it_fits_though_it_does_not_where_it_trained(namespace):
    wide = read_profile(shipped("robot")["khepera1"]).model_copy(update={"diameter": 0.2})
    Path("wide.yaml").write_text(dump_yaml(wide.model_dump()))
    keys = {"world": "square", "robot": "wide.yaml", "trials": 1, "steps": 20}
    assert neurogen_ros.load("maze", **keys).score()["steps"] == 20
    by_nodes = neurogen("score", "maze", **keys, evaluation="service", namespace=namespace)
    assert by_nodes.result()["steps"] == 20
    assert by_nodes.stderr.count("Arena of") == 1
