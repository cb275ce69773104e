"""The launch files, under the real ``ros2 launch``, where the package has been built."""

import os
import re
import shutil
import signal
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

# Each has arguments of its own, one of which is named like ours. The first robot's `record` must
# not reach the second.
PARENTS = {
    "py": """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch_ros.actions import PushRosNamespace, SetParameter
from launch_ros.substitutions import FindPackageShare

def robot(**arguments):
    file = [FindPackageShare("neurogen_ros"), "/launch/run.launch.py"]
    return IncludeLaunchDescription(file, launch_arguments=arguments.items())

def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument("use_sim_time", default_value="true"),
        DeclareLaunchArgument("use_rviz", default_value="false"),
        DeclareLaunchArgument("world", default_value="house.sdf"),
        PushRosNamespace("NAMESPACE"),
        SetParameter("base_frame", "base"),
        robot(namespace="a", duration="0.5", speed="0", record="true", out="bags"),
        GroupAction([robot(namespace="b", duration="4")], forwarding=False),
    ])
""",
    "xml": """<launch>
  <arg name="use_sim_time" default="true"/>
  <arg name="world" default="house.sdf"/>
  <push_ros_namespace namespace="NAMESPACE"/>
  <include file="$(find-pkg-share neurogen_ros)/launch/run.launch.py">
    <arg name="namespace" value="a"/><arg name="duration" value="0.5"/>
    <arg name="record" value="true"/><arg name="out" value="bags"/>
  </include>
  <include file="$(find-pkg-share neurogen_ros)/launch/run.launch.py">
    <arg name="namespace" value="b"/><arg name="duration" value="4"/>
  </include>
</launch>""",
    "yaml": """launch:
- arg: {name: world, default: house.sdf}
- set_use_sim_time: {value: true}
- group:
  - push_ros_namespace: {namespace: NAMESPACE/a}
  - include:
      file: $(find-pkg-share neurogen_ros)/launch/run.launch.py
      arg: [{name: duration, value: "0.5"}, {name: record, value: "true"}, {name: out, value: bags}]
- group:
  - push_ros_namespace: {namespace: NAMESPACE/b}
  - include:
      file: $(find-pkg-share neurogen_ros)/launch/run.launch.py
      arg: [{name: duration, value: "4"}]
""",
}


def command_of(name, *arguments):
    file = [name] if "." in name else ["neurogen_ros", f"{name}.launch.py"]
    return ["ros2", "launch", *file, *arguments]


def launch(*arguments):
    return subprocess.run(command_of(*arguments), capture_output=True, text=True, timeout=PATIENCE)


def parent(kind, namespace, text=None):
    Path(name := f"parent.launch.{kind}").write_text(
        (text or PARENTS[kind]).replace("NAMESPACE", namespace)
    )
    return name


def test_evolve_gives_the_local_routes_result_and_run_drives_it(namespace):
    evolved = launch("evolve", *pairs(TINY | {"out": "run", "namespace": namespace}))
    assert evolved.returncode == 0, evolved.stdout
    assert kept("run") == kept(neurogen_ros.evolve(**TINY).folder)
    ran = launch(
        "run", "champion:=run/champion.json", "duration:=5", "speed:=0", f"namespace:={namespace}"
    )
    assert (ran.returncode, '"steps": 50' in ran.stdout) == (0, True)


@pytest.mark.parametrize("kind", PARENTS)
def test_two_included_robots_each_finish_their_own_work(kind, namespace):
    done = launch(parent(kind, namespace), "world:=office.sdf")
    assert done.returncode == 0, done.stdout
    assert sorted(map(int, re.findall(r'{"steps": (\d+)', done.stdout))) == [5, 40]
    assert sorted(re.findall(r"Namespace (\S+),", done.stdout)) == [
        f"{namespace}/{n}" for n in "ab"
    ]
    assert done.stdout.count("Recording to") == 1
    assert "ERROR" not in done.stdout


def test_one_robots_failure_fails_the_launch_but_spares_the_other(namespace):
    Path("bags").write_text("not a folder")
    done = launch(parent("xml", namespace), "speed:=4")  # which the parent leaves to its includes
    assert done.returncode == 1
    assert '{"steps": 40' in done.stdout
    assert "the node recorder ended (1)" in done.stdout + done.stderr


def test_a_misspelt_argument_fails_before_anything_starts(namespace):
    misspelt = PARENTS["xml"].replace('"duration"', '"durration"')
    for result, nearest in [
        (launch("evolve", "generatoins:=3"), "generations"),
        (launch(parent("xml", namespace, misspelt)), "duration"),
    ]:
        assert result.returncode != 0
        assert f"the nearest is {nearest}" in result.stdout + result.stderr
    assert not Path("runs").exists()


def test_ctrl_c_is_quiet(namespace):
    command = command_of("evolve", "experiment:=homing", f"namespace:={namespace}")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as launched:
        next(line for line in launched.stdout if "generation 1/" in line)
        os.killpg(launched.pid, signal.SIGINT)
        said = launched.communicate(timeout=PATIENCE)[0]
    assert "To resume: ros2 launch" in said
    assert "ERROR" not in said


def test_show_args_lists_the_keys_that_apply():
    assert "'growth.diffusion'" in launch("evolve", "--show-args").stdout
    of_run = launch("run", "--show-args").stdout
    assert ("'duration'" in of_run, "'growth." in of_run) == (True, False)
