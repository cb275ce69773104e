"""The launch path up to ``launch`` itself: colcon's build, on a Python that lacks our libraries."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import PATIENCE, ROOT, TINY, kept

import neurogen_ros

SYSTEM_PYTHON = Path(sys.executable).resolve()
# What launching.py has launch do, with the standard library in launch's place.
STARTER = """
import json, os, subprocess, sys
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.starting.launch_plan import LaunchPlan, launch_arguments

prefix, command, typed = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
try:
    plan = LaunchPlan(prefix, command, dict.fromkeys(launch_arguments(prefix, command), "") | typed)
    nodes = [
        subprocess.Popen(
            [f"{prefix}/lib/{node.package}/{node.executable}", *node.arguments, "--ros-args"]
            + plan.ros_arguments,
            env=os.environ | plan.environment(node),
        )
        for node in plan.graph.processes
    ]
    assert plan.finished_by(plan.graph.leader, nodes[0].wait())
except NeurogenError as error:
    sys.exit(str(error))
"""

pytestmark = pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs to run in a venv")


def with_tools():
    """Lend the system's Python the colcon, setuptools and pytest that apt would give it."""
    return os.environ | {"ROS_DISTRO": "test", "PYTHONPATH": os.pathsep.join(sys.path)}


def built(workspace):
    """Follow the README, with this venv for the one that `make setup` makes."""
    source = workspace / "src" / "neurogen_ros"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "*.egg-info"))
    (source / ".venv-test").symlink_to(sys.prefix)
    command = [SYSTEM_PYTHON, "-m", "colcon", "build"]
    subprocess.run(command, cwd=workspace, env=with_tools(), check=True, capture_output=True)
    return workspace / "install" / "neurogen_ros"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return built(tmp_path_factory.mktemp("os=linux"))


def system_python(prefix, *arguments):
    [packages] = prefix.glob("lib/python*/site-packages")
    path = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "ROS_DISTRO": "test"}
    environment.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)
    command = [SYSTEM_PYTHON, "-S", *arguments]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )


def launch(prefix, command, **typed):
    texts = {key: own if isinstance(own, list) else str(own) for key, own in typed.items()}
    return system_python(prefix, "-c", STARTER, prefix, command, json.dumps(texts))


def test_a_built_package_evolves_and_runs_with_no_venv_active(prefix, namespace):
    keys = TINY | {"experiment": "double_pole"}  # it has the least to compile
    evolved = launch(prefix, "evolve", **keys, out="run", ros_namespace=namespace, emulate_tty=1)
    assert evolved.returncode == 0, evolved.stderr
    assert f"Namespace {namespace}," in evolved.stderr
    assert "Drove the champion over topics" in evolved.stderr
    assert "Run it with: ros2 launch neurogen_ros run.launch.py champion:=run/" in evolved.stdout
    assert kept("run") == kept(neurogen_ros.evolve(**keys).folder)
    Path("shared.yaml").write_text("/**: {ros__parameters: {duration: 0.04, base_frame: base}}")
    Path("own.yaml").write_text("/**/runner: {ros__parameters: {record: true, out: bags}}")
    usual = {"use_sim_time": True, "log_level": "warn", "params_file": "own.yaml"}
    keys = {"champion": "run", "speed": 0, "namespace": f"{namespace}_b"}
    ran = launch(prefix, "run", **keys, **usual, global_params=["shared.yaml"])
    assert (json.loads(ran.stdout)["steps"], ran.stderr) == (2, "")
    assert Path("bags/bag/bag_0.mcap").exists()


def test_a_bad_argument_is_one_line_and_starts_nothing(prefix):
    said = launch(prefix, "evolve", generatoins=3).stderr
    assert said == "generatoins: unknown key; the nearest is generations\n"
    Path("typo.yaml").write_text("/**: {ros__parameters: {generatoins: 3}}")
    assert launch(prefix, "evolve", params_file="typo.yaml").stderr == said
    nodes = [f"{name}: {{ros__parameters: {{seed: {len(name)}}}}}" for name in ("evolver", "plant")]
    Path("two.yaml").write_text("\n".join(nodes))
    assert launch(prefix, "evolve", params_file="two.yaml").stderr.startswith("seed: the plant has")
    assert not Path("runs").exists()


def test_pytest_on_the_systems_python_hands_over_to_the_venv(prefix):
    source = prefix.parents[1] / "src" / "neurogen_ros"
    (source / "test_where.py").write_text("import sys\ndef test(): print('in', sys.prefix)")
    command = [SYSTEM_PYTHON, "-m", "pytest", "-s", "test_where.py"]
    done = subprocess.run(command, cwd=source, env=with_tools(), capture_output=True, text=True)
    assert f"in {source}/.venv-test" in done.stdout


def test_a_build_whose_venv_is_gone_says_what_to_run(tmp_path):
    prefix = built(tmp_path)
    (tmp_path / "src" / "neurogen_ros" / ".venv-test").unlink()
    [line] = launch(prefix, "evolve").stderr.splitlines()
    assert line.endswith("run: make -C src/neurogen_ros setup && colcon build")
