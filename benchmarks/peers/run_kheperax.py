"""Kheperax's Robot under jit, vmap and scan. Reads the work as JSON, and prints steps a second.

It gets its fastest form: one ray a sensor, no noise, no fitness, and no border walls of its own.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
from kheperax.simu.geoms import Pos, Segment
from kheperax.simu.maze import Maze
from kheperax.simu.posture import Posture
from kheperax.simu.robot import Robot

work = json.load(sys.stdin)
STEPS, RADIUS, REACH, STRIDE = (work[key] for key in ("steps", "radius", "reach", "stride"))


def segments(walls):
    return Segment(Pos(walls[:, 0], walls[:, 1]), Pos(walls[:, 2], walls[:, 3]))


walls = jnp.array(work["walls"], jnp.float32)
maze = Maze(inside_walls=segments(walls[:1]), border_walls=segments(walls[1:]))
bearings = jnp.radians(jnp.array(work["bearings"]))
key = jax.random.PRNGKey(0)


def episode(weights, pose):
    def robot_at(posture):
        return Robot(posture=posture, radius=RADIUS, laser_ranges=REACH, laser_angles=bearings)

    def step(posture, _):
        robot = robot_at(posture)
        proximity = (REACH - robot.laser_measures(maze, key)) / (REACH - RADIUS)
        left, right = (
            2 * jax.nn.sigmoid(weights[:, :-1] @ proximity + weights[:, -1]) - 1
        ) * STRIDE
        return robot.move(left, right, maze)[0].posture, None

    return jax.lax.scan(step, Posture(*pose), length=STEPS)[0]


run = jax.jit(jax.vmap(episode))
arguments = jnp.array(work["weights"]).reshape(-1, 2, len(bearings) + 1), jnp.array(work["poses"])
jax.block_until_ready(run(*arguments))  # compiles
times = []
for _ in range(work["repeats"]):
    began = time.perf_counter()
    jax.block_until_ready(run(*arguments))
    times.append(time.perf_counter() - began)
print(json.dumps({"rate": len(work["poses"]) * STEPS / min(times)}))
