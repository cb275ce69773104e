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
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.plants.arena import Arena
from neurogen_ros.settings.loading import load_settings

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
        (corner_room(free=190), {"free_thresh": 0.3}),
        (255 - corner_room(UNKNOWN), {"negate": 1, "free_thresh": 0.25}),
        (corner_room(wall=128), {"mode": "scale", "map_type": "occupancy"}),
        (corner_room(wall=100, free=0), {"mode": "raw"}),
        (corner_room(wall=255, free=0), {"mode": "raw"}),
        (corner_room(), {"origin": [0, 0, "-nan"]}),
        (corner_room(), {"origin": [0, 0, math.nan]}),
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


def drawn(background, *rooms, side=60):
    """A picture with square rooms round its middle, as (half-width in pixels, floor's level)."""
    pixels, middle = np.full((side, side), background), side // 2
    for half, floor in rooms:
        pixels[middle - half - 1 : middle + half + 1, middle - half - 1 : middle + half + 1] = (
            OCCUPIED
        )
        pixels[middle - half : middle + half, middle - half : middle + half] = floor
    return pixels


def square(half):
    return shapely.box(-half, -half, half, half)


@pytest.mark.parametrize("origin", [(-3, -3), (-1, -1), (20, 20)], ids=["in", "out", "off"])
@pytest.mark.parametrize("door", [False, True])
@pytest.mark.parametrize(
    ("background", "keys"),
    [(UNKNOWN, {"free_thresh": 0.25}), (UNKNOWN, {"free_thresh": 0.6}), (216, {}), (255, {})],
)
def test_the_arena_is_the_room_and_never_what_lies_round_it(background, keys, door, origin):
    pixels = drawn(background, (10, FREE))
    if door:
        pixels[19, 27:33] = background
    space = free_space(saved_map(pixels, origin=[*origin, 0], **keys))
    room = shapely.affinity.translate(square(1), origin[0] + 3, origin[1] + 3)
    assert room.difference(space).area < 1e-6
    assert space.difference(room).area < 0.061  # at most the doorway is added


def test_a_room_on_a_canvas_past_the_limit_loads():
    path = saved_map(drawn(216, (5, FREE), side=500), resolution=0.5, origin=[-125, -125, 0])
    assert Arena(read_world(path), 0.028).bounds.tolist() == [-2.5, -2.5, 2.5, 2.5]


@pytest.mark.parametrize("floor", [OCCUPIED, FREE], ids=["solid", "outlined"])
def test_obstacles_with_no_wall_round_them_keep_their_floor(floor):
    pixels = np.tile(drawn(FREE, (3, floor), side=30), (2, 2))
    assert free_space(saved_map(pixels)).area == pytest.approx(36 - 4 * 0.64)


@pytest.mark.parametrize("origin", [[-3, -3, 0], [-1.7, -3, 0]], ids=["infield", "on it"])
def test_a_drawn_track_is_taken_and_the_choice_is_told(origin):
    path = saved_map(drawn(FREE, (15, FREE), (9, FREE)), origin=origin)
    assert free_space(path).area == pytest.approx(9 - 4)
    assert "among 2 separate spaces" in read_world(path).choice


def two_rooms(**keys):
    """The smaller, from x = -1 to 0.2, holds (0, 0); the larger is from 0.3 to 3."""
    pixels = np.full((20, 40), FREE)
    pixels[:, 12] = pixels[[0, -1]] = OCCUPIED
    return saved_map(pixels, origin=[-1, -1, 0], **keys)


def first_places(world, **keys):
    champion = neurogen_ros.load("explore", world=world, trials=20, steps=1, **keys)
    return np.array([path_of(trajectory)[0] for trajectory in champion.trajectories()])


def test_the_space_where_mapping_began_is_taken_unless_the_file_or_the_user_picks_another():
    assert (first_places(two_rooms())[:, 0] < 0.2).all()
    assert (first_places(two_rooms(), inside="[2, 0]")[:, 0] > 0.3).all()
    assert (first_places(two_rooms(inside=[2, 0]))[:, 0] > 0.3).all()
    assert (first_places(two_rooms(inside=[2, 0]), inside=[0, 0])[:, 0] < 0.2).all()
    with pytest.raises(NeurogenError, match=r"inside: \(0.25, 0.0\) is not in the map's free"):
        first_places(two_rooms(), inside=[0.25, 0])


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ({"start": {"x": 2, "y": 0.5}}, {"starts": "fixed"}),
        ({}, {"start": "[2, 0.5, 90]"}),
        ({"inside": [0, 0]}, {"start": "{x: 2, y: 0.5}"}),
        ({}, {"start.x": 2, "start.y": 0.5}),
    ],
)
def test_a_start_is_obeyed_from_the_file_or_typed(stored, typed):
    np.testing.assert_allclose(first_places(two_rooms(**stored), **typed), [[2, 0.5]] * 20, 1e-6)


def test_a_typed_place_reaches_an_experiments_map_but_is_refused_among_several_worlds():
    Path("mine.yaml").write_text(f"world: {two_rooms()}")
    assert load_settings("mine.yaml", {"inside": "[2,0]"}).world[0].inside == (2, 0)
    with pytest.raises(NeurogenError, match="inside: this is a place in one world"):
        load_settings("explore", {"inside": "[0.2,0.2]"})


def test_a_map_in_utm_gives_the_same_episode_as_at_the_origin():
    corner, paths = (500_000, 4_649_776), []
    for origin in (0, 0), corner:
        world = saved_map(drawn(UNKNOWN, (5, FREE)), origin=[*origin, 0])
        champion = neurogen_ros.load("explore", world=world, trials=1, steps=150)
        paths.append(path_of(champion.trajectories()[0]) - origin)
    np.testing.assert_allclose(*paths, atol=1e-4)


@pytest.mark.parametrize("image", ["/maps/lab/map.pgm", "lab/map.pgm", r"C:\maps\map.pgm"])
def test_a_map_that_was_copied_finds_the_image_beside_it(image):
    assert same(free_space(saved_map(corner_room(), image=image)), ROOM)
