"""Turn to the side on which a lamp shone, long after it went out: Jakobi's T-maze (1997).

Try it with: neurogen evolve t_maze
"""

MEMORY = ("side", "left_lamp", "right_lamp", "progress", "correct")
LAMPS = ("left_lamp", "right_lamp")

# In metres from the junction. The first corridor runs north to it.
START, LAMPS_END, JUNCTION, ARM = -0.55, -0.45, -0.03, 0.2


def setup(start, memory, random):
    """Light one lamp. East is to the robot's right."""
    memory.side = random.choice((-1, 1))
    memory.left_lamp, memory.right_lamp = memory.side < 0, memory.side > 0


def reward(robot, memory):
    """Pay 1 in all for the lamp's arm. Short of that, pay up to a half for the way there."""
    if robot.y > LAMPS_END:
        memory.left_lamp = memory.right_lamp = 0
    along = memory.side * robot.x
    memory.correct = along >= ARM
    north = min((robot.y - START) / (JUNCTION - START), 1)
    sideways = max(along / ARM, 0) if north > 0.8 else 0
    before, memory.progress = memory.progress, 1 if memory.correct else (north + sideways) / 4
    return memory.progress - before


def done(robot, memory):
    """The robot has chosen an arm."""
    return abs(robot.x) >= ARM
