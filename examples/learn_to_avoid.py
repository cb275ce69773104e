"""Learning in a lifetime (Michel, section 9): a network that was written out, not evolved.

Its bumpers make it turn. Hebbian links from the front sensors start at zero, and grow whenever
they are active during a turn, until the robot turns before it touches.
"""

import numpy as np

import neurogen_ros

champion = neurogen_ros.load("hebbian")
for name, learner in ("learning", champion), ("not learning", champion.without_learning()):
    contacts = np.array([trial["contact"][1:] for trial in learner.trajectories()])
    early, *_, late = (part.sum(axis=1).mean() for part in np.split(contacts, 6, axis=1))
    print(f"{name}: {early:.1f} contacts in the first sixth of a trial, {late:.1f} in the last")
