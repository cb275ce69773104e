"""Where the time of a Khepera's step goes, and how near that is to the processor's limit."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from llvmlite import ir

from benchmarks.common import fastest, one_core, perceptrons, problem_of, say, step_rate
from neurogen_ros.compiled.jit import dispatcher
from neurogen_ros.compiled.lanes import WIDTH, allocate, fma, rows
from neurogen_ros.network.step import think
from neurogen_ros.plants.khepera import beams, body, responses, walls
from neurogen_ros.tasks.exploration import count_coverage

CALLS = 5000  # of a part, at once
PARTS = ("finding walls", "beams", "noise", "infrared counts", "network", "moving", "coverage")
# LLVM's instructions that compute nothing.
MOVES = {"load", "bitcast", "shufflevector", "insertelement", "extractvalue", "phi", "fneg"}


@dispatcher
def repeat(part, robots, tally, networks):
    """Run one of PARTS over and over, on a block in the middle of its trials."""
    state, build = rows(robots.state), robots.build
    for step in range(CALLS):
        x, y, cos, sin = state[body.X], state[body.Y], state[body.COS], state[body.SIN]
        if part == 0 and step % 2 == 0:
            walls.fetch(robots.nearby, x, y)
        elif part == 1:
            slots = robots.nearby.slots[: robots.slots_used[0]]
            beams.look(build.beams, True, slots, (x, y, cos, sin), robots.observation)
        elif part == 2:
            responses.draw_noise(rows(robots.keys)[0], step, robots.scratch)
        elif part == 3:
            responses.read_infrared(
                build.counts, build.infrared, robots.scratch, robots.observation
            )
        elif part == 4:
            think(networks, robots.observation, robots.scales, step, robots.command)
        elif part == 5:
            body.move(robots, step)
        elif part == 6:
            count_coverage(robots, tally, step, cos < 2.0)


@dispatcher
def multiply_and_add(values):
    """Make 300 x CALLS fused multiply-adds, in three chains that never wait for memory."""
    first, second, third = rows(values)[0], rows(values)[1], rows(values)[2]
    for _ in range(100 * CALLS):
        first, second, third = fma(first, 0.5, 1.0), fma(second, 0.5, 1.0), fma(third, 0.5, 1.0)
    rows(values)[0] = first + second + third


def operations_a_step():
    """Compile everything with a counter after each operation on lanes, and read it."""
    count, insert = np.zeros(1, np.int64), ir.IRBuilder._insert

    def counting(builder, instruction):
        insert(builder, instruction)
        if isinstance(instruction.type, ir.VectorType) and computes(instruction):
            whole = ir.IntType(64)
            counter = whole(count.ctypes.data).inttoptr(whole.as_pointer())
            builder.atomic_rmw("add", counter, whole(1), "monotonic")

    with mock.patch.object(ir.IRBuilder, "_insert", counting):
        result = problem_of("walker", world="square").evaluate(perceptrons())
    return count[0] * WIDTH / result.by_trial["steps"].sum()


def computes(instruction):
    if instruction.opname == "call":
        return "fence" not in instruction.callee.name
    return instruction.opname not in MOVES


def step_profile():
    """Nanoseconds for each part of one robot's step in a box, with each part timed alone."""
    # In a new process, and with a cache that nothing else will load.
    code = "from benchmarks.step_profile import operations_a_step; print(operations_a_step())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path("counting").resolve())}
    root = Path(__file__).resolve().parents[1]
    operations = float(
        subprocess.check_output([sys.executable, "-c", code], cwd=root, env=environment)
    )

    problem, values = problem_of("walker", world="square"), allocate(3)
    with one_core():
        whole = 1e9 / step_rate(problem, perceptrons())[0]
        simulator = problem.evaluator.simulator
        block = *simulator._block(0)[:2], simulator._networks[0][1]
        parts = [fastest(lambda: repeat(n, *block))[0] for n in range(len(PARTS))]
        peak = 300 * CALLS * WIDTH / fastest(lambda: multiply_and_add(values))[0] / 1e9
    times = dict(zip(PARTS, np.multiply(parts, 1e9 / CALLS / WIDTH), strict=True))
    times["the rest"] = whole - sum(times.values())
    for name, time in times.items():
        say(f"{name}: {time:.1f} ({time / whole:.0%})")
    say(f"a step: {whole:.1f}, for {operations:.0f} operations")
    say(
        f"that is {operations / whole:.0f} a nanosecond: {operations / whole / peak:.0%} of the "
        f"{peak:.0f} multiply-adds that this core makes when it does nothing else"
    )


BENCHMARKS = (step_profile,)
