"""ir-sim's steps a second, for a robot that turns on the spot and has no controller."""

import json
import sys
import time

from irsim_scene import environment

work = json.load(sys.stdin)
env, times = environment(work, work["rays"], work["period"]), []
for _ in range(work["repeats"] + 1):
    began = time.perf_counter()
    for _ in range(work["steps"]):
        env.step([0, 1])
    times.append(time.perf_counter() - began)
assert min(env.get_lidar_scan()["ranges"]) < 3.5
print(json.dumps({"rate": work["steps"] / min(times[1:])}))
