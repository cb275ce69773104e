"""A task file gives what its functions give in plain Python, and its mistakes get a line."""

import math
import os
import runpy
import signal
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from helpers import ROOT, lively_networks, problem_for

import neurogen_ros
from neurogen_ros import NeurogenError, Problem
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.tasks.files import standard
from neurogen_ros.tasks.trials import Trials

TRIALS = Trials("training", 2, 3, 150)

EVERYDAY = """
import math
from math import hypot
import numpy as np
GOALS = [(0, 0.5), (0.3, 0.2)]
TABLE = np.arange(5.0)
MEMORY = ("path", "last_x", "last_y")

def setup(start, memory, random):
    memory.last_x, memory.last_y = start.x, start.y

def nearest(x, y, scale=2):
    return scale * min(math.dist((x, y), goal) for goal in GOALS)

def reward(robot, memory):
    memory.path += hypot(robot.x - memory.last_x, robot.y - memory.last_y)
    memory.last_x, memory.last_y = robot.x, robot.y
    total = sum(weight * near for weight, near in zip((1, 0.5, 2), robot.near[1:4]))
    if robot.contact or any(near > 0.9 for near in robot.near):
        total -= 1
    elif robot.step % 3 == 0 and robot.left > robot.right:
        total += 2 ** -(robot.step % 4) + TABLE[robot.step % 5]
    turns = 0
    while turns < robot.step % 3:
        turns += 1
    angle = math.remainder(7 * robot.heading, math.tau)
    return total + turns + nearest(robot.x, robot.y) + math.cos(angle) * math.sin(robot.heading)

def done(robot, memory):
    if memory.path > 0.6:
        return True
"""
ODDS_AND_ENDS = """
import math
PAIRS, SIDES, T = ((0, 0.5), (2, 0.25)), range(3), [1, 0.5, 2]
zone = 1
def fitness_old(measures): pass
def scaled(x, *, by=2): return x * by

def reward(robot, memory):
    k = robot.step % 3
    total = float(robot.contact) + any((k == 1, robot.left > 0)) + all([k, robot.step])
    for index, weight in PAIRS:
        total += weight * robot.near[index] + T[k] + T[2 ** (k % 2)] + pow(2.0, -k)
    for side in SIDES:
        if side == k:
            chosen = side
            break
    else:
        chosen = 9
    total += T[max(n for n in SIDES if n <= k)] + max((v for v in T if v > 5), default=chosen)
    total += sum((a * b for a in SIDES for b in T if a), 1)
    total += min((v, n) for n, v in enumerate(T))[1]
    total += math.dist((robot.x, 0), (1, 1)) + sum(v for v in (robot.x, k)) + math.log(8, 2)
    total += len([v for v in T if v > k]) + math.cbrt(-8) + math.factorial(k)
    total += math.acos(robot.left)
    total += sum(late for late in T) + (lambda late: late)(k)
    late = 2
    k **= -robot.step % late
    return total + scaled(k) + scaled(k, by=3) + math.exp(-k)
"""


def in_plain_python(names, trajectory, profile):
    """Return the sum of the rewards, the memory, and the step after which it was done."""
    memory, total = SimpleNamespace(**dict.fromkeys(names.get("MEMORY", ()), 0.0)), 0
    names.get("setup", print)(
        SimpleNamespace(x=trajectory["x"][0], y=trajectory["y"][0]), memory, 0
    )
    dark = 1 + (1023 - 1) / 8  # a Khepera I is saturated at the near gap
    for step in range(1, TRIALS.steps + 1):
        now = {name: series[step] for name, series in trajectory.items()}
        near = tuple(max(0, now[name] - dark) / (1023 - dark) for name in profile.names)
        shares = {"left": now["left"] / 12, "right": now["right"] / 12}
        robot = SimpleNamespace(**now | shares, near=near, step=step)
        total += names["reward"](robot, memory)
        if names.get("done", lambda *_: False)(robot, memory):
            break
    return {"reward": total, **vars(memory), "steps": step}


@pytest.mark.kernels
@pytest.mark.parametrize(
    "text", [shipped("task")["avoid"].read_text(), EVERYDAY, ODDS_AND_ENDS], ids=len
)
def test_it_gives_what_plain_python_gives(text):
    Path("mine.py").write_text(text)
    problem = problem_for("walker", task="mine.py", layered={"initial_weight": 4})
    outcomes, recorded = problem.evaluator.simulator.record(lively_networks(problem, 12), TRIALS)
    names, profile = runpy.run_path("mine.py"), problem.task.plant.profile
    for network, trials in enumerate(recorded):
        for trial, trajectory in enumerate(trials):
            expected = in_plain_python(names, trajectory, profile)
            measures = {name: outcomes[name][network, trial] for name in expected}
            assert measures == pytest.approx(expected, rel=1e-5, abs=1e-4)
    assert outcomes["contacts"].any()
    assert ("done" in names) == (0 < outcomes["running"].mean() < 1)
    assert np.array_equal(problem.task.fitness(outcomes), outcomes["reward"].mean(axis=1))


@pytest.mark.parametrize(
    "text",
    [
        "def reward(robot, memory): return robot.heading",
        "reward = lambda robot, memory: robot.heading",
        "def reward(robot, memory): return robot[3]",
        "def reward(*both): return both[0].heading",
        "def reward(me, robot): return sum(me.heading for _ in (0,))",
        "def facing(body): return body.heading\ndef reward(robot, memory): return facing(robot)",
    ],
)
def test_an_attribute_is_there_however_it_is_reached(text):
    Path("mine.py").write_text(text)
    problem = problem_for("walker", task="mine.py")
    outcomes, [trials] = problem.evaluator.simulator.record(lively_networks(problem, 1), TRIALS)
    headings = [np.angle(np.exp(1j * trial["heading"][1:])).sum() for trial in trials]
    assert outcomes["reward"][0] == pytest.approx(headings, abs=1e-3)


def test_the_shipped_avoidance_is_short():
    assert len(shipped("task")["avoid"].read_text().splitlines()) <= 15


def test_our_versions_of_maths_functions_agree_with_it():
    values = np.random.default_rng(0).normal(0, [[1], [1e4]], (2, 300)).ravel().tolist()
    for function in math.sin, math.cos:
        ours = numba.njit(standard.SUBSTITUTES[function])
        assert [*map(ours, values)] == pytest.approx([*map(function, values)], abs=2e-15, rel=0)
        assert [ours(0), ours(math.pi / 2)] == [function(0), pytest.approx(function(math.pi / 2))]
        peaks = np.add.outer(np.arange(4) * math.pi / 2, np.linspace(-1e-7, 1e-7, 999))
        assert max(abs(ours(angle)) for angle in peaks.ravel().tolist()) == 1
    for function in math.hypot, math.fmod, math.remainder, math.isclose:
        ours = standard.SUBSTITUTES[function]
        assert [*map(ours, values, values[::-1])] == pytest.approx(
            [*map(function, values, values[::-1])], abs=1e-9
        )


@pytest.mark.kernels
def test_memory_starts_from_a_seeded_setup_and_reaches_the_network():
    Path("mine.py").write_text(
        "MEMORY = ('side', 'in_square', 'driven')\nINPUTS = 'side'\n"
        "def setup(start, memory, random):\n"
        "    memory.side, memory.in_square = random.choice((-1, 1)), start.world == 'square'\n"
        "def reward(robot, memory):\n    memory.driven += robot.left\n    return 0\n"
        "def fitness(measures):\n    return (measures['driven'] * measures['side']).min(axis=1)\n"
    )
    problem = Problem("walker", task="mine.py", trials=40, steps=7, activation="clip_signed")
    networks = [problem.network([(source, "left", 1)]) for source in ("side", "bias")]
    result, other = (problem.evaluate_networks(networks, generation=number) for number in (0, 1))
    assert result["fitness"].tolist() == [7, -7]
    assert result.by_trial["in_square"][0].tolist() == [0, 1] * 20
    sides = result.by_trial["side"]
    assert sides[0].tolist() == sides[1].tolist() != other.by_trial["side"][0].tolist()
    assert abs(sides.mean()) < 0.5


def reward(*lines, top=""):
    return f"{top}\ndef reward(robot, memory):\n" + "".join(f"    {line}\n" for line in lines)


FINE = reward("return 1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def reward(robot, memory)\n", "1: SyntaxError: expected ':'"),
        ("\nimport nothing", "2: ModuleNotFoundError: No module named 'nothing'"),
        ("import sys\nsys.exit(3)", "2: SystemExit: 3"),
        ("x = 1", " a task file must define reward"),
        ("def reward(robot): return 1", r"1: reward must be a function reward\(robot, memory\)"),
        (FINE + "def set_up(s, m, r): pass", "4: nothing uses set_up; did you mean setup"),
        (FINE + "PLANT = 'cart'", "4: no plant 'cart'; the nearest is cartpole"),
        (FINE + "MEMORY = ('x',)", "4: the name x is taken"),
        (FINE + "INPUTS = ('a',)", "4: INPUTS has 'a', which is not in MEMORY"),
        (FINE + "MEMORY = [f'm{n}' for n in range(65)]", "4: MEMORY is past the limit of 64"),
        (reward("a = 1", "return robot.speed"), "4: robot has no speed; it has step, x, y"),
        (reward("memory.fule = 1", "return 0", top="MEMORY = 'fuel'"), "3: .* nearest is fuel"),
        (reward("return f(robot)", top="def f(r): return r.z"), "1: robot has no z"),
        (reward("return mth.pi"), "3: mth is not defined"),
        (reward("return math.root(2)", top="import math"), "3: math has no root"),
        (reward("robot.x = 3", "return 0"), r"3: robot\.x cannot be changed"),
        (reward("global n", "n += 1", "return n", top="n = 0"), "4: a global cannot be changed"),
        (reward("return D['a']", top="D = {'a': 1}"), "3: D cannot be compiled"),
        (reward("return robot.near + 1"), r"3: `return robot.near \+ 1` cannot be compiled"),
        (reward("return robot.near[8]"), "3: an index is out of range"),
        (reward("robot.x"), "2: reward must return one number"),
        (reward("if robot.x > 9:", "    a = 1", "return a"), "5: a is not always set"),
        (reward("return reward(robot, memory)"), "2: reward calls itself"),
        (reward("return random.random()", top="import random"), "2: .* may not draw random"),
        (reward("return 1 / (robot.step - 7)"), "3: ZeroDivisionError: .*, in step 7$"),
        (reward("return robot.near[robot.step]"), "3: IndexError: .*, in step 8$"),
        (
            reward("return math.sqrt(5 - robot.step)", top="import math"),
            "3: ValueError: .* step 6$",
        ),
        (reward("return min(1, math.acos(2))", top="import math"), "3: ValueError: .* step 1$"),
        (reward("return max(v for v in robot.near if v > 2)"), "3: ValueError: max"),
        (reward("k = 1 - robot.step", "return 2 ** k"), "2: a whole number has a negative power"),
        (reward("return 1e999 * robot.step"), "2: reward returned inf, not a finite number"),
        (reward("if robot.step < 3:", "    return 1"), "2: reward returned None, .* step 3$"),
        (reward("return 1e38"), "2: the sum of the rewards is past the limit"),
        (reward("memory.a = 1e999", "return 0", top="MEMORY = 'a'"), r"2: .* memory\.a to inf"),
        (reward("while robot.x > -9:", "    pass", "return 1"), "3: this loop has not ended"),
        (FINE + "def setup(s, m, r):\n    m.a = 1", "5: AttributeError: memory has no a"),
        (
            FINE + "import random\nMEMORY = 'a'\ndef setup(s, m, r): m.a = random.random()",
            "6: setup gives another",
        ),
        (FINE + "def fitness(m): return m['reward']", "4: fitness must return a number for each"),
        (FINE + "def fitness(m): return m['x'][:, 0] / 0", "4: fitness returned inf"),
        (FINE + "def fitness(m):\n    import mine", "5: import your own modules at the top"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_gets_its_file_and_line_in_words(text, message):
    Path("mine.py").write_text(text)
    with pytest.raises(NeurogenError, match=rf"^mine\.py:{message}") as error:
        Problem("walker", task="mine.py", steps=20).evaluate(np.ones((2, 18)))
    assert "\n" not in str(error.value)


HOURS = ["for _ in range(10**6 * (robot.left > 0)):", "for n in range(10**6):"]


@pytest.mark.parametrize(
    ("workers", "lines"),
    [
        (2, ["total = 0.0", HOURS[0], f" {HOURS[1]} total = (total + n) % 7", "return total"]),
        (1, [f"return len([1 {HOURS[0][:-1]} {HOURS[1][:-1]} if (n * robot.x) % 1 > 2])"]),
    ],
)
def test_a_loop_that_takes_hours_can_be_interrupted_and_leaves_no_thread_running(workers, lines):
    Path("slow.py").write_text(reward(*lines))
    problem = Problem("walker", task="slow.py", workers=workers)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        problem.evaluate(np.ones((40, 18)))
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.1
    assert problem.evaluate(-np.ones(18))["fitness"] == [0]


def test_start_up_says_if_a_file_leaves_the_experiments_plant_unawares():
    Path("mine.py").write_text(FINE)
    remarks = [
        load_settings(name, {"task": "mine.py"}).remarks for name in ("double_pole", "walker")
    ]
    assert [len(own) for own in remarks] == [1, 0]
    assert remarks[0][0].text.startswith("mine.py sets no PLANT")


def test_the_example_with_a_memory_learns_to_reach_its_goals():
    keys = {"world": "square", "generations": 15, "steps": 500, "report": False}
    keys |= {"trials": 8, "validation.trials": 8, "held_out.trials": 8}
    run = neurogen_ros.evolve("explore", task=ROOT / "examples" / "fetch_goals.py", **keys)
    assert run.summary["held_out"]["reached"] > 5
