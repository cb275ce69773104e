"""Your own search: pyribs' MAP-Elites finds a robot for each place in which a trial can end.

It needs pyribs: pip install ".[examples]".
"""

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

import neurogen_ros

problem = neurogen_ros.Problem("explore", world="rooms", trials=1, steps=500, starts="fixed")
archive = GridArchive(solution_dim=problem.dimension, dims=(40, 30), ranges=[(0, 1.2), (0, 0.9)])
emitter = GaussianEmitter(
    archive, sigma=0.5, x0=np.zeros(problem.dimension), batch_size=2048, seed=1
)
scheduler = Scheduler(archive, [emitter])

for _ in range(50):
    result = problem.evaluate(scheduler.ask())
    scheduler.tell(result["fitness"], np.column_stack([result["x"], result["y"]]))

problem.champion(archive.best_elite["solution"]).save("best.json")
print(f"{archive.stats.coverage:.0%} of the archive is filled")
print(f"The best covers {archive.stats.obj_max:.0%} of the world; see: neurogen score best.json")
