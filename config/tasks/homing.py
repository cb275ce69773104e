"""Keep moving, and go back to recharge in time: Floreano and Mondada's homing (1996).

Try it with: neurogen evolve homing
"""

MEMORY = ("battery", "alive")
INPUTS = ("battery",)

BATTERY_STEPS, LIFE_STEPS = 50, 150
BLACK = 0.25  # no varied floor sensor reads a white floor as darker, or a black one as lighter


def setup(start, memory, random):
    """Start with a full battery."""
    memory.battery = memory.alive = 1


def reward(robot, memory):
    """Return V (1 - i): the wheels' speed, and the nearest wall. The charger pays nothing."""
    if robot.floor[0] < BLACK:
        memory.battery = 1
        return 0
    memory.battery -= 1 / BATTERY_STEPS
    if memory.battery < 0.5 / BATTERY_STEPS:
        memory.alive = 0
    speed = (abs(robot.left) + abs(robot.right)) / 2
    return speed * (1 - max(robot.near))


def done(robot, memory):
    """A flat battery ends the trial."""
    return not memory.alive


def fitness(measures):
    """Return the mean reward, times a steep power of the share of their lives that robots lived.

    By the reward alone, spinning on the spot until the battery is flat beats most ways of homing.
    """
    return measures["reward"].mean(axis=1) * (measures["steps"].mean(axis=1) / LIFE_STEPS) ** 8
