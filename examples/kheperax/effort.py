"""Kheperax's task: spend little on the wheels."""

STEPS = 250
STRIDE = 0.025  # m that a wheel moves in a step, at most


def reward(robot, memory):
    """Charge the square of each wheel's travel."""
    effort = STRIDE**2 * (robot.left**2 + robot.right**2)
    # In Kheperax a robot that touches a wall is stuck there, and goes on giving the same command.
    steps = STEPS - robot.step + 1 if robot.contact else 1
    return -effort * steps


def done(robot, memory):
    """Nothing more happens after a contact."""
    return robot.contact
