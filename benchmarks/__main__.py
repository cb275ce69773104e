"""Run the named benchmarks, or those against the peers: `make bench ARGS="growth scaling"`."""

import logging
import os
import sys
import tempfile

os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_DOMAIN_ID": str(1 + os.getpid() % 100),
    "OPENBLAS_NUM_THREADS": "1",
}

from benchmarks import (
    overheads,
    own_work,
    papers,
    quality,
    regrowing,
    ros,
    scaling,
    speed,
    step_profile,
    stopping,
    survival,
    transfer,
    versus,
    viewing,
)

MODULES = (
    *(versus, step_profile, speed, scaling, own_work, overheads),
    *(ros, viewing, stopping),
    *(quality, regrowing, transfer, papers, survival),
)
BENCHMARKS = {function.__name__: function for module in MODULES for function in module.BENCHMARKS}
names = sys.argv[1:] or [function.__name__ for function in versus.BENCHMARKS]
if unknown := set(names) - {"all", *BENCHMARKS}:
    sys.exit(f"no benchmark {unknown.pop()}; there are: all, {', '.join(BENCHMARKS)}")
logging.disable(logging.WARNING)
for name in BENCHMARKS if "all" in names else names:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        BENCHMARKS[name]()
        os.chdir("/")
