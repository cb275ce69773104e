"""The launch files, under the real ``ros2 launch``, where the package has been built."""

import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import PATIENCE, TINY, kept, pairs

import neurogen_ros

BUILT = (
    shutil.which("ros2")
    and not subprocess.run(
        ["ros2", "pkg", "prefix", "neurogen_ros"], capture_output=True
    ).returncode
)
pytestmark = pytest.mark.skipif(not BUILT, reason="needs ros2 launch, and a sourced colcon build")


def launch(name, *arguments):
    command = ["ros2", "launch", "neurogen_ros", f"{name}.launch.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


def test_evolve_gives_the_local_routes_result_and_run_drives_it(namespace):
    evolved = launch("evolve", *pairs(TINY | {"out": "run", "namespace": namespace}))
    assert evolved.returncode == 0, evolved.stdout
    assert kept("run") == kept(neurogen_ros.evolve(**TINY).folder)
    ran = launch(
        "run", "champion:=run/champion.json", "duration:=5", "speed:=0", f"namespace:={namespace}"
    )
    assert (ran.returncode, '"steps": 50' in ran.stdout) == (0, True)


def test_a_misspelt_argument_fails_before_anything_starts():
    result = launch("evolve", "generatoins:=3")
    assert result.returncode != 0
    assert "the nearest is generations" in result.stdout + result.stderr
    assert not Path("runs").exists()


def test_show_args_lists_the_schema():
    assert "'growth.diffusion'" in launch("evolve", "--show-args").stdout
