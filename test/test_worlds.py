import math
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from helpers import box, path_of, simulator_for
from PIL import Image

import neurogen_ros
from neurogen_ros.errors import NeurogenError
from neurogen_ros.plants.khepera.arena import Arena
from neurogen_ros.settings.shipped import shipped
from neurogen_ros.settings.world import World, read_world

pytestmark = pytest.mark.kernels

RADIUS = 0.028
FREE, UNKNOWN, OCCUPIED = 254, 205, 0


def saved_map(pixels, name="map.pgm", **keys):
    image = (
        pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.array(pixels, np.uint8))
    )
    image.save(name)
    description = {"image": name, "resolution": 0.1, "origin": [0, 0, 0], "negate": 0}
    description |= {"occupied_thresh": 0.65, "free_thresh": 0.196}
    Path("map.yaml").write_text(yaml.safe_dump(description | keys))
    return Path("map.yaml")


def free_space(path):
    shell, *holes = read_world(path).walls
    return shapely.Polygon(shell, holes)


def corner_room(wall=OCCUPIED, free=FREE):
    """Four rows of six, free only in the top left two rows of three."""
    pixels = np.full((4, 6), wall)
    pixels[:2, :3] = free
    return pixels


ROOM = shapely.box(0, 0.2, 0.3, 0.4)


def same(first, second):
    return first.symmetric_difference(second).area < 1e-5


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


@pytest.mark.parametrize("name", ["map.pgm", "map.png", "map.bmp"])
@pytest.mark.parametrize("wall", [OCCUPIED, UNKNOWN])
def test_a_maps_bottom_row_is_its_first_and_unknown_space_is_solid(name, wall):
    assert same(free_space(saved_map(corner_room(wall), name)), ROOM)


def test_origin_and_yaw_place_the_maps_bottom_left_corner():
    path = saved_map(corner_room(), origin=[2, 3, math.pi / 2])
    assert same(free_space(path), shapely.box(2 - 0.4, 3, 2 - 0.2, 3.3))


@pytest.mark.parametrize(
    ("pixels", "keys"),
    [
        (255 - corner_room(), {"negate": 1}),
        (255 - corner_room(), {"negate": True}),
        (corner_room(free=UNKNOWN), {"free_thresh": 0.25}),
        (corner_room(wall=128), {"mode": "scale", "map_type": "occupancy"}),
        (corner_room(wall=100, free=0), {"mode": "raw"}),
        (corner_room(wall=255, free=0), {"mode": "raw"}),
        (corner_room(), {"origin": [0, 0, "-nan"]}),
    ],
)
def test_a_maps_keys_mean_what_map_server_takes_them_to(pixels, keys):
    assert same(free_space(saved_map(pixels, **keys)), ROOM)


def test_colour_transparency_and_sixteen_bits():
    room = corner_room()
    white_but_clear = np.dstack([np.full((4, 6, 3), 255), np.where(room == FREE, 255, 0)])
    for pixels in (
        np.dstack([room] * 3).astype(np.uint8),
        white_but_clear.astype(np.uint8),
        (corner_room(UNKNOWN) * 257).astype(np.uint16),
    ):
        assert same(free_space(saved_map(Image.fromarray(pixels), "map.png")), ROOM)


def test_the_largest_free_space_of_any_map_is_outlined_exactly():
    from scipy import ndimage

    free = np.random.default_rng(0).random((40, 50)) > 0.25
    labels, _ = ndimage.label(free)
    largest = labels == np.bincount(labels[free]).argmax()
    row, column = np.indices(free.shape)
    space = free_space(saved_map(np.where(free, FREE, OCCUPIED)))
    assert np.array_equal(
        shapely.contains_xy(space, (column + 0.5) / 10, (39.5 - row) / 10), largest
    )


def test_a_map_gives_the_same_episode_as_the_same_walls_in_a_world_file():
    pixels = np.full((8, 14), OCCUPIED)
    pixels[1:-1, 1:-1] = FREE
    as_map = saved_map(pixels, origin=[-0.1, -0.1, 0])
    paths = [
        path_of(neurogen_ros.load("explore", world=world, trials=1, steps=150).trajectories()[0])
        for world in (as_map, box(1.2, 0.6))
    ]
    np.testing.assert_allclose(*paths, atol=1e-4)


def test_a_bad_map_is_refused_with_its_cause():
    with pytest.raises(
        NeurogenError, match=r"map.yaml:\d+: image: cannot read lost.pgm: No such file"
    ):
        read_world(saved_map(corner_room(), image="lost.pgm"))
    with pytest.raises(NeurogenError, match="has no free space"):
        read_world(saved_map(np.zeros((4, 4))))
    with pytest.raises(NeurogenError, match="no room for the robot"):
        simulator_for("walker", world=saved_map(corner_room(), resolution=0.01))
    path = saved_map(corner_room())
    Path("map.pgm").write_bytes(b"P5 6000 6000 255\n")
    with pytest.raises(NeurogenError, match="limit of 25,000,000 pixels"):
        read_world(path)
    Path("map.pgm").write_bytes(b"P5 60 60 255\nshort")
    with pytest.raises(NeurogenError, match=r"cannot read map\.pgm"):
        read_world(path)
