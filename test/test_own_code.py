"""Users' code is never stale, never resumed after an edit, and never chosen by a stored file."""

import functools
import gc
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, kept, neurogen, pairs, slow

import neurogen_ros
from neurogen_ros import NeurogenError, Problem, cli
from neurogen_ros.tasks.files.definition import TaskCode
from neurogen_ros.user_code import fingerprint

FILES = {
    "tâche une.py": "import gains\nfrom lab.parts import doubled\nMEMORY = INPUTS = ('sum',)\n"
    "def reward(robot, memory):\n"
    "    memory.sum += robot.left / 100\n    return gains.A + doubled(1) + gains.READ + robot.x\n",
    "gains.py": "import os\nA = 1\nREAD = float(os.environ.get('READ', 0))\n",
    "lab/parts.py": "from .deep import K\ndef doubled(x):\n    return K * x\n",
    "lab/deep.py": "K = 2\n",
}
TASK = "my work/tâche une.py"


@pytest.fixture(autouse=True)
def _files(_in_scratch_folder):
    for name, text in FILES.items():
        Path("my work", name).parent.mkdir(exist_ok=True)
        Path("my work", name).write_text(text)


def edit(name, old, new):
    Path("my work", name).write_text(FILES[name].replace(old, new))


def reward_a_step():
    result = Problem("walker", task=TASK, steps=1).evaluate(np.zeros(20))
    return round((result["fitness"] - result["x"])[0], 4)


def evolve(**keys):
    return neurogen_ros.evolve("walker", **TINY | keys)


def test_no_edit_runs_stale_code_even_of_a_module_that_was_imported_before(monkeypatch):
    monkeypatch.syspath_prepend("my work")
    imported = __import__("gains")
    del sys.modules["gains"]
    monkeypatch.setitem(sys.modules, "gains", imported)  # so that it is gone after the test
    rewards = [reward_a_step()]
    for change in (
        ("gains.py", "A = 1", "A = 5"),
        ("lab/deep.py", "2", "3"),
        ("tâche une.py", "(1)", "(2)"),
    ):
        edit(*change)
        rewards.append(reward_a_step())
    monkeypatch.setenv("READ", "0.5")
    assert [*rewards, reward_a_step()] == [3, 7, 8, 11, 11.5]
    assert sys.modules["gains"] is imported
    assert "lab" not in sys.modules


@pytest.mark.parametrize("name", ["tâche une.py", "lab/deep.py"])
def test_an_edit_is_refused_on_resuming_but_the_folders_copy_is_not(name):
    unbroken = kept(evolve(task=TASK, generations=5).folder)
    evolve(task=TASK, out="run")
    edit(name, "\n", "\n\n")
    with pytest.raises(NeurogenError, match="begun with a different task file"):
        evolve(task=TASK, out="run", resume=True, generations=5)
    resumed = evolve(task="run/task/tâche une.py", out="run", resume=True, generations=5)
    assert kept(resumed.folder) == unbroken


def test_a_choice_among_functions_of_one_name_is_never_stale(monkeypatch):
    Path(TASK).write_text(
        "import os\nbonus = {'a': lambda: 1, 'b': lambda: 5}[os.environ['BONUS']]\n"
        "if os.environ['MODE'] == 'a':\n def reward(robot, _): return robot.x + bonus()\n"
        "else:\n def reward(robot, _): return robot.x - bonus()\nMEMORY = INPUTS = 'm'"
    )
    rewards, digests = [], set()
    for mode, bonus in "aa", "ab", "ba":
        monkeypatch.setenv("MODE", mode)
        monkeypatch.setenv("BONUS", bonus)
        rewards.append(reward_a_step())
        digests.add(TaskCode.read(Path(TASK)).digest)
    assert (rewards, len(digests)) == ([1, 5, -1], 3)


def test_the_digest_depends_neither_on_the_folder_the_encoding_nor_the_process():
    text = (
        "# coding: latin-1\nimport pathlib, scipy.stats  # é\n"
        "HERE = pathlib.Path(__file__).parent\n"
        "LAW = scipy.stats.norm(2, 1)\ndef setup(start, memory, random): return HERE, LAW\n"
        "def reward(robot, memory): return 1"
    )
    Path(TASK).write_text(text, "latin-1")
    evolve(task=TASK, out="run")
    np.random.seed(5)
    evolve(task="run/task/tâche une.py", out="run", resume=True, generations=4)
    assert Path("run/task/tâche une.py").read_text("latin-1") == text


def test_a_file_as_windows_saves_it_is_the_same_task():
    evolve(task=TASK, out="run")
    Path(TASK).write_bytes(b"\xef\xbb\xbf" + Path(TASK).read_bytes().replace(b"\n", b"\r\n"))
    assert evolve(task=TASK, out="run", resume=True, generations=4).summary["generations"] == 4


def test_no_stored_file_chooses_code_and_each_command_says_what_to_type():
    run = evolve(task=TASK, out="run")
    Path("run/task/gains.py").write_text("open('ran', 'w')")
    Path("mine.yaml").write_text(f"task: {TASK}\ntarget: 5\nsteps: 60")
    for command in (
        "score run",
        "run run",
        "report run",
        "evolve run",
        "evolve out:=run resume:=true",
    ):
        with pytest.raises(NeurogenError, match=r"add task:='run/task/tâche une\.py'$"):
            cli._dispatch(command.split())
    with pytest.raises(NeurogenError, match="a file may not choose code to run; type task:="):
        neurogen_ros.evolve("mine.yaml")
    assert not Path("ran").exists()
    seen = [*range(10), 0.5]
    assert neurogen_ros.load("run").controller().step(seen) == run.champion.controller().step(seen)
    assert neurogen_ros.evolve("mine.yaml", task=TASK, **TINY).summary["solved"]
    assert cli._dispatch(["report", "run", f"task:={TASK}"]) == 0


def test_a_new_process_runs_a_cached_task_that_uses_more_of_numba():
    Path("wide.py").write_text(
        "import numpy as np\ndef reward(robot, memory):\n"
        "    return len({'a', 'b'}) + np.linalg.norm(np.array(robot.near))\n"
    )
    expected = neurogen_ros.load("maze", task="wide.py", trials=1, steps=5).score()["fitness"]
    assert (
        neurogen("score", "maze", task="wide.py", trials=1, steps=5).result()["fitness"] == expected
    )


@pytest.mark.parametrize("route", ["service", slow("topics")])
def test_the_nodes_give_the_same_champion_and_run_it(route, namespace):
    keys = TINY | {"task": TASK, "evaluation": route, "out": route, "namespace": namespace}
    said = neurogen("evolve", "walker", **keys).finish().stdout
    assert kept(route) == kept(evolve(task=TASK).folder)
    _, *command = shlex.split(said.rpartition("Run it with: ")[2])
    ran = neurogen(*command, duration=8, speed=0, namespace=namespace).result()
    assert ran["sum"] == neurogen_ros.load(route, task=TASK, trials=1).score()["sum"]


def test_a_study_gives_the_same_champion_and_keeps_the_task():
    Path("s.yaml").write_text("experiment: walker\nseeds: 1\nvariants: {a: }")
    neurogen("study", "s.yaml", task=TASK, out="s", **TINY).finish()
    assert kept("s/variant1/seed1") == kept(evolve(task=TASK).folder)
    assert Path("s/variant1/seed1/task/lab/deep.py").read_text() == "K = 2\n"


def test_on_the_robot_it_sees_the_readings_and_a_mistake_stops_the_wheels(emulator, namespace):
    Path("feel.py").write_text(
        "MEMORY = ('nearest', 'driven')\ndef reward(robot, memory):\n"
        "    memory.nearest = max(memory.nearest, max(robot.near))\n"
        "    memory.driven += abs(robot.left)\n    return 1 / (robot.step - 12)\n"
    )
    Path("wall.yaml").write_text(json.dumps({"walls": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}))
    robot = emulator(world="wall.yaml", start="[0.955,0.5,0]", baud=38400)
    keys = {"task": "feel.py", "plant": "hardware", "port": robot.port, "namespace": namespace}
    ran = neurogen("run", **keys, baud=38400, duration=1).result()
    assert ran["nearest"] > 0.5
    assert ran["driven"] > 0
    failed = neurogen("run", **keys, baud=38400).finish(1)
    assert "feel.py:5: ZeroDivisionError: division by zero, in step 12" in failed.stderr
    speeds = [entry["request"] for entry in robot.wire() if entry["request"].startswith("D")]
    assert speeds[-1] == "D,0,0" != speeds[-5]


SCRIPT = """
import sys, functools, numpy as np, neurogen_ros
GOAL = np.array([{}, 0.2])
class Near:
    def distance(self, trial): return np.hypot(*(GOAL - [trial["x"][-1], trial["y"][-1]]))
def fitness(trials, ruler=Near()): return -sum(map(ruler.distance, trials))
neurogen_ros.evolve("walker", fitness=functools.partial(fitness), out="run", resume=True, **{})
"""


@pytest.mark.slow
def test_a_script_resumes_in_a_new_process_unless_a_value_of_its_fitness_has_changed():
    def run(goal, generations):
        Path("mine.py").write_text(SCRIPT.format(goal, TINY | {"generations": generations}))
        return subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True).stderr

    assert run(0.1, 3) == run(0.1, 4) == ""
    assert "begun with a different fitness function" in run(0.3, 5)


def test_a_fingerprint_follows_code_closures_defaults_and_objects():
    def scaled(factor):
        return lambda trials: factor * len(trials)

    class Ruler:
        def __init__(self, length):
            self.length = length

        def __call__(self, trials):
            return self.length

    def functions():
        return [
            *(lambda t: 1, lambda t: 2, lambda t: t[0], lambda t, k=1: k, lambda t, k=2: k),
            *(scaled(1), scaled(2), scaled(np.zeros(9)), scaled(np.eye(3)), scaled({"a": {1, 2}})),
            *(Ruler(1), Ruler(2), Ruler(1).__call__, Ruler(2).__call__, len, max),
            *(functools.partial(max, 1), functools.partial(max, 2)),
        ]

    first, second = ([*map(fingerprint, functions())] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)


def test_a_fingerprint_follows_attributes_and_modules_that_a_function_imports(monkeypatch):
    def fitness(trials):
        import gains

        return gains.A * fitness.weight

    monkeypatch.syspath_prepend("my work")
    digests = set()
    for fitness.weight, value in (1, "1"), (2, "1"), (2, "3"):
        edit("gains.py", "1", value)
        digests.add(fingerprint(fitness))
    assert len(digests) == 3


def test_a_run_with_its_own_fitness_is_never_taken_for_one_without():
    run = evolve(fitness=lambda trials: 1000.7, out="run")
    assert run.champion.score()["fitness"] == 1000.7
    with pytest.raises(NeurogenError, match="begun with a different fitness function"):
        evolve(fitness=lambda trials: -0.27, out="run", resume=True, generations=4)
    for command in "score", "evolve":
        refusal = neurogen(command, "run", *pairs({"evaluation": "service"})).refusal()
        assert "pass it as fitness= in Python, or add task:=exploration" in refusal
    by_the_task = neurogen_ros.load("run", task="exploration").score()
    assert by_the_task["fitness"] == pytest.approx(
        by_the_task["coverage"] * 2 * 108
    )  # Walker's sum


def test_an_exception_in_a_fitness_gets_its_line():
    def broken(trials):
        return trials[0]["z"]

    line = broken.__code__.co_firstlineno + 1
    with pytest.raises(NeurogenError, match=rf"test_own_code\.py:{line}: KeyError: 'z'") as error:
        evolve(fitness=broken)
    assert isinstance(error.value.__cause__, KeyError)


@pytest.mark.parametrize("door", ["command", "python"])
def test_a_file_that_a_task_leaves_open_loses_nothing(door):
    Path("logging_task.py").write_text(
        "import csv\nLOG = csv.writer(open('mine.log', 'w'))\n"
        "def reward(robot, memory):\n    return robot.left\n"
        "def fitness(measures):\n    LOG.writerow(['called'])\n"
        "    return measures['reward'][:, 0]\n"
    )
    for _ in range(2):  # once it is cached, no collection has put the file's parts in order
        if door == "command":
            neurogen("evolve", "walker", task="logging_task.py", **TINY).finish()
        else:
            evolve(task="logging_task.py")
            gc.collect()
    assert Path("mine.log").read_text().count("called") >= TINY["generations"]
