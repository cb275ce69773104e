"""A task file with a memory: drive to one goal after another, by a compass that points at it.

neurogen evolve explore task:=examples/fetch_goals.py world:=square generations:=60
"""

import math

MEMORY = ("goal_x", "goal_y", "ahead", "to_the_left", "reached")
INPUTS = ("ahead", "to_the_left")  # the network gets these too


def setup(start, memory, random):
    """Draw the first goal. This is ordinary Python, and runs once for each trial."""
    memory.goal_x = random.uniform(0.1, 0.5)
    memory.goal_y = random.uniform(0.1, 0.5)


def reward(robot, memory):
    """Pay for each goal, and a little for facing it."""
    east, north = memory.goal_x - robot.x, memory.goal_y - robot.y
    distance = math.hypot(east, north)
    if distance < 0.03:
        memory.reached += 1
        memory.goal_x, memory.goal_y = memory.goal_y, 0.6 - memory.goal_x  # a quarter turn on
        return 10
    cos, sin = math.cos(robot.heading), math.sin(robot.heading)
    memory.ahead = (cos * east + sin * north) / distance
    memory.to_the_left = (cos * north - sin * east) / distance
    return 0.01 * memory.ahead


def done(robot, memory):
    """End a trial early."""
    return memory.reached >= 100
