"""Fast, straight and clear of walls: Floreano and Mondada's obstacle avoidance (1994).

Try it with: neurogen evolve walker task:=avoid
"""

import math


def reward(robot, memory):
    """Return V (1 - √Δv) (1 - i): the wheels' speed, their difference, and the nearest wall."""
    speed = (abs(robot.left) + abs(robot.right)) / 2
    turning = abs(robot.left - robot.right) / 2
    return speed * (1 - math.sqrt(turning)) * (1 - max(robot.near))
