"""How programs start and end in poor surroundings."""

import os
import resource
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from helpers import PATIENCE, ROOT, TINY, pairs, slow, wait_until

from neurogen_ros.dependencies import MODULES

NEUROGEN = f"{sys.executable} -m neurogen_ros.cli"


@pytest.mark.slow
def test_the_first_start_compiles_and_so_does_one_with_a_damaged_or_full_cache(spawn, tmp_path):
    def score(**options):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        program = spawn("score", "cartpole", env=environment, **options)
        return program.result()["generalisation"], program.stderr

    def cut_short(pattern):
        [file] = Path("cache").rglob(pattern)
        file.write_bytes(file.read_bytes()[:50])

    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    expected, said = score()
    assert "Compiling" in said
    cut_short("*_prune*.nbi")
    cut_short("*step.load*.nbc")
    balanced, said = score(preexec_fn=cap_files)
    assert balanced == expected
    assert said.count(f"Cannot write to {tmp_path}/cache/") == 1
    balanced, said = score()
    assert (balanced, "Compiling" in said, "Cannot" in said) == (expected, True, False)
    assert score() == (expected, "")


def test_processes_that_start_together_compile_a_kernel_once():
    code = """
        import os, time
        from neurogen_ros.compiled.jit import dispatcher
        def double(number): return 2 * number
        kernel = dispatcher(double, on_disk=True)
        open(f"ready{os.getpid()}", "w").close()
        while sum(name.startswith("ready") for name in os.listdir()) < 2:
            time.sleep(0.001)
        print(kernel(4), len(kernel.stats.cache_misses))
    """
    Path("program.py").write_text(textwrap.dedent(code))
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": "cache"}, "stdout": subprocess.PIPE}
    both = [subprocess.Popen([sys.executable, "program.py"], **options) for _ in range(2)]
    assert sorted(own.communicate(timeout=PATIENCE)[0] for own in both) == [b"8 0\n", b"8 1\n"]


def test_ctrl_c_inside_the_compiler_is_not_blamed_on_the_cache():
    code = """
        from numba.core.codegen import CPUCodeLibrary
        def interrupted(*_): raise KeyboardInterrupt
        CPUCodeLibrary._object_compiled_hook = interrupted
        from neurogen_ros.compiled.jit import dispatcher
        def double(number): return 2 * number
        print(dispatcher(double, on_disk=True)(4))
    """
    Path("program.py").write_text(textwrap.dedent(code))
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "program.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == "8\n"
    assert "Cannot write" not in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("home", [None, "/proc/nowhere"])
def test_nodes_run_with_no_home(home, namespace, spawn):
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    environment = {key: value for key, value in os.environ.items() if key != "HOME"}
    environment |= {"XDG_CACHE_HOME": str(cache)} | ({"HOME": home} if home else {})
    run = spawn("run", "duration:=1", "speed:=0", f"namespace:={namespace}", env=environment)
    assert run.result()["steps"] == 10


@pytest.mark.parametrize("route", ["local", slow("service")])
@pytest.mark.parametrize("streams", ["<&- >&- 2>&-", "2>&1 | true", "| true"])
def test_a_run_that_nobody_hears_still_ends_with_its_champion(route, streams, namespace):
    nodes = {"evaluation": route, "namespace": namespace} if route == "service" else {}
    keys = pairs(TINY | nodes | {"out": "run"})
    command = f"{NEUROGEN} evolve walker {' '.join(keys)} {streams}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0
    assert not any(word in done.stderr for word in ("Traceback", "Error", "error"))
    assert Path("run/summary.json").exists()
    assert len(Path("run/history.csv").read_text().splitlines()) == 1 + 3


@pytest.mark.parametrize("delay", [0, 0.01, 0.03, 0.1, 0.4])
def test_ctrl_c_as_the_nodes_start_ends_quietly(delay, namespace, spawn):
    run = spawn("evolve", "evaluation:=service", f"namespace:={namespace}")
    wait_until(run.children)
    time.sleep(delay)
    os.killpg(run.process.pid, signal.SIGINT)
    said = run.finish(130).stderr
    assert not any(word in said for word in ("Fatal", "Error", "error"))


@pytest.mark.parametrize(
    ("sourced", "remedy"),
    [({}, '-m pip install ".[ros]"'), ({"ROS_DISTRO": "jazzy"}, "setup && colcon build")],
)
def test_a_missing_library_gets_one_line_that_says_what_to_run(sourced, remedy):
    bare = [sys.executable, "-S", "-m", "neurogen_ros.cli", "evolve"]
    environment = {"PYTHONPATH": str(ROOT), **sourced}
    done = subprocess.run(bare, env=environment, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert f"lacks {', '.join(MODULES)}; " in line
    assert line.endswith(remedy)


def test_a_library_that_is_too_old_gets_that_line_too(spawn):
    Path("old/pydantic").mkdir(parents=True)
    Path("old/pydantic/__init__.py").touch()
    refusal = spawn("evolve", env=os.environ | {"PYTHONPATH": "old"}).refusal()
    assert "pydantic" in refusal
    assert ", run: " in refusal


SWALLOWER = """
import os, signal, time
from neurogen_ros.process import run_program

def main():
    try:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)
    except KeyboardInterrupt:
        pass
    try:
        time.sleep(60)
    finally:
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.5)
        print("cleaned up")

run_program(main)
"""


def test_a_swallowed_interrupt_is_repeated_and_a_second_one_spares_the_clean_up():
    done = subprocess.run(
        [sys.executable, "-c", SWALLOWER], capture_output=True, text=True, timeout=30
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, "cleaned up\n", "")
