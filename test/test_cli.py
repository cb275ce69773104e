import resource
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, TINY, neurogen, slow

from neurogen_ros.cli import COMMANDS


def test_help_lists_commands_and_keys():
    overview = neurogen("--help").finish().stdout
    assert all(f"neurogen {command} " in overview for command in COMMANDS)
    assert "growth.diffusion:=0.3" in neurogen("evolve", "--help").finish().stdout
    assert "faults.garble:=0.0" in neurogen("emulate", "-h").finish().stdout


def test_evolve_prints_a_command_for_its_champion_and_score_one_json_object():
    said = neurogen("evolve", "michel_cartpole", **TINY, out="a run").finish().stdout
    _, _, champion = shlex.split(said.rpartition("Run it with: ")[2])
    scoring = neurogen("score", champion, trials=3, steps=50)
    assert {"fitness", "steps", "seconds", "generalisation"} <= scoring.result().keys()
    assert len(scoring.stdout.splitlines()) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evovle", "no command 'evovle'; the nearest is evolve"),
        ("evolve world:=PILLARS", "named 'PILLARS'; the nearest is pillars"),
        ("evolve mase", "no experiment or file named 'mase'; the nearest is maze"),
        ("evolve seed=3", "'seed=3' is not of the form key:=value"),
        ("evolve seed:=1 seed:=2", "seed: given twice"),
        ("evolve generatoins:=3 evaluation:=service", "the nearest is generations"),
        ("evolve population:=1000000000", "population: should be less than or equal to 10000"),
        ("evolve duration:=3", "duration: has no effect: only run"),
        ("evolve scheduler:=tcp://127.0.0.1:1", "scheduler: has no effect: only study"),
        ("evolve world:=/dev/zero", "/dev/zero: not a file"),
        ("evolve plant:=hardware", "port: the hardware needs one"),
        ("run plant:=hardware port:=x baud:=57600", "a Khepera I goes up to 38400"),
        ("evolve plant:=hardware port:=nowhere", "port: there is no nowhere"),
        ("evolve evaluation:=topics enable_stamped_cmd_vel:=false", "lockstep needs"),
        ("run missing.json", "no champion or file named 'missing.json'"),
        ("score cartpole task:=maze", "does not fit the robot khepera1"),
        ("study", "name the study"),
        ("calibrate", "either a sample table or port"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(arguments, message, spawn):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    program = spawn(*arguments.split(), preexec_fn=cap)
    assert message in program.refusal()
    assert len(program.stderr.splitlines()) == 1
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("learn_to_avoid", "trial, 0.0 in the last\nnot learning"),
        ("own_fitness", "m near the middle"),
        ("map_elites 4000", "of the archive is filled"),
        slow("evolve_with_neat", "Contact-free in"),
        ("step_a_champion", "wall ahead: left"),
    ],
)
def test_the_examples_run(example, expected):
    name, *arguments = example.split()
    command = [sys.executable, ROOT / "examples" / f"{name}.py", *arguments]
    assert expected in subprocess.run(command, capture_output=True, text=True, check=True).stdout
