"""What several test modules share."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from neurogen_ros.formats.profile import read_profile
from neurogen_ros.formats.shipped import find
from neurogen_ros.network.batch import Batch
from neurogen_ros.network.network import Network
from neurogen_ros.nodes.main import NODES
from neurogen_ros.plants.kinematics import Pose
from neurogen_ros.runs.problem import Problem
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.tasks.live import LiveEpisode
from neurogen_ros.tasks.trials import Trials

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "test" / "fixtures"
PATIENCE = 120  # s; covers a first compilation on a busy machine
QUIET = {"motor_noise": 0, "sensor_noise": 0}
TINY = {"generations": 3, "population": 8, "trials": 2, "steps": 60, "report": False}
TINY |= {"validation.trials": 2, "validation.steps": 60, "held_out.trials": 2, "held_out.steps": 80}


def pairs(keys):
    return [f"{key}:={value}" for key, value in keys.items()]


def slow(*values):
    """A case that only `make test-all` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


class Program:
    """``neurogen`` with some arguments, or one node, as a process of its own."""

    def __init__(self, name, *arguments, prefix=(), **options):
        module = "neurogen_ros.nodes.main" if name in NODES else "neurogen_ros.cli"
        self._out, self._err = (Path(tempfile.mkstemp(dir=".", prefix=".log")[1]) for _ in range(2))
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [*prefix, sys.executable, "-m", module, name, *map(str, arguments)]
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                process_group=0,  # as a shell starts it; Ctrl-Z passes over a session's leader
                **options,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def finish(self, status=0):
        assert self.process.wait(PATIENCE) == status, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def result(self):
        return json.loads(self.finish().stdout.splitlines()[-1])

    def refusal(self):
        """Return the one line of a failure."""
        errors = [line for line in self.finish(1).stderr.splitlines() if line.startswith("error: ")]
        assert len(errors) == 1, self.stderr
        return errors[0]

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def node(self, name):
        return wait_until(lambda: [c for c in self.children() if name in c.cmdline()])[0]

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def neurogen(*arguments, **keys):
    return Program(*arguments, *pairs(keys))


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def profile_of(name):
    return read_profile(find("robot", name))


def problem_for(experiment, **keys):
    return Problem.of(load_settings(experiment, {"workers": 1} | keys, "node"))


def simulator_for(experiment, **keys):
    return problem_for(experiment, **keys).evaluator.simulator


def network_of(inputs, outputs, links, activation="clip_signed", hidden=(), **more):
    """Links are (from, to, weight) or (from, to, weight, rule), by name."""
    roles = {"input": inputs, "output": outputs, "hidden": hidden}
    neurons = [{"name": name, "role": role} for role, names in roles.items() for name in names]
    names = [neuron["name"] for neuron in neurons]
    rows = [
        {"from": names.index(a), "to": names.index(b), "weight": w, "rule": (*rule, "fixed")[0]}
        for a, b, w, *rule in links
    ]
    return Network(activation=activation, neurons=neurons, links=rows, **more)


def pruned(network):
    return Batch.of(network).pruned()


def lively_networks(problem, count):
    """Random networks whose outputs hear the most inputs. Most grown ones do nothing at all."""
    encoding = problem.encoding
    networks = encoding.decode(encoding.random(50 * count, np.random.default_rng(0))).pruned()
    links, frame = networks.links, networks.frame
    direct = np.cumsum(
        [0, *(links["source"] < len(frame.inputs)) & (links["target"] < frame.terminals)]
    )
    return networks.take(np.argsort(-np.diff(direct[networks.bounds]), kind="stable")[:count])


def steady_driver(left, right):
    """A network that commands these shares of the top speed, whatever it senses."""
    links = [("bias", "left", left), ("bias", "right", right)]
    return pruned(network_of(["bias"], ["left", "right"], links))


def box(width, height, start=None, **more):
    walls = [[[0, 0], [width, 0], [width, height], [0, height], [0, 0]], *more.pop("walls", [])]
    pose = start and dict(zip(("x", "y", "heading"), start, strict=True))
    return {"walls": walls, "start": pose, **more}


def path_of(trajectory):
    return np.column_stack([trajectory["x"], trajectory["y"]])


def kept(folder):
    return [Path(folder, name).read_text() for name in ("history.csv", "champion.json")]


def readings_at(poses, world, **keys):
    task = simulator_for("walker", world=world, **{"khepera": QUIET} | keys).task
    live, start = LiveEpisode(task), task.starts(Trials("training", 0, 1, 1))
    readings = []
    for pose in poses:
        start["key"] += 1
        live.reset(task.plant.moved(start, Pose(*pose)))
        readings.append(live.observation[:-2])
    return np.array(readings)
