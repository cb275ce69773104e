"""An evolution as other nodes see it: its topics, its services and its log."""

import json
from pathlib import Path

import pytest
from helpers import TINY, kept, pairs, slow, wait_until
from rcl_interfaces.msg import Log
from ros_helpers import values_of
from std_srvs.srv import Trigger

import neurogen_ros
from neurogen_ros.nodes.messages import topics


def phase_of(progress):
    return progress and values_of(progress[-1])["phase"]


@pytest.mark.parametrize("route", ["service", slow("topics")])
def test_pausing_and_stopping_change_no_result(route, namespace, spawn, probe):
    progress, log = probe.listen(topics.PROGRESS), probe.listen(topics.Topic("/rosout", Log, True))
    keys = TINY | {"generations": 10**6, "validation.every": 2, "report": route == "service"}
    run = spawn(
        "evolve",
        "walker",
        *pairs(keys | {"evaluation": route, "out": "run"}),
        f"namespace:={namespace}",
    )

    def generation():
        return int(values_of(progress[-1]).get("generation", 0)) if progress else 0

    probe.until(lambda: generation() > 2)
    assert probe.request("evolver/pause", Trigger).success
    probe.until(lambda: phase_of(progress) == "paused")
    paused_at = generation()
    latched = probe.listen(topics.CHAMPION)
    [champion] = probe.until(lambda: latched)
    assert neurogen_ros.Network.model_validate_json(values_of(champion)["network"]).links
    probe.idle(0.5)
    assert generation() == paused_at
    assert probe.request("evolver/resume", Trigger).success
    probe.until(lambda: generation() > paused_at + 1)
    assert probe.request("evolver/stop", Trigger).success
    probe.until(lambda: run.process.poll() is not None)
    assert "To resume: neurogen evolve out:=run resume:=true" in run.finish().stderr

    summary = json.loads(Path("run/summary.json").read_text())
    assert (phase_of(progress), generation()) == ("stopped", summary["generations"])
    assert summary["stopped"]
    assert Path("run/report.html").exists() == keys["report"]
    said = {(line.name.rpartition(".")[2], line.level, line.msg[:11]) for line in log}
    assert {("evolver", 20, "Run folder:"), ("evolver", 30, "Stopped. To")} <= said
    more = {"generations": summary["generations"] + 3, "report": False}
    assert "stopped" not in neurogen_ros.evolve(out="run", resume=True, **more).summary
    assert kept("run") == kept(neurogen_ros.evolve("walker", **keys | more).folder)


def test_pausing_and_stopping_halt_a_real_robot(namespace, spawn, probe, emulator):
    robot = emulator(world="square")
    keys = {"plant": "hardware", "port": robot.port, "steps": 1000, "out": "run"}
    run = spawn("evolve", "start_from:=maze", *pairs(keys), f"namespace:={namespace}")

    def is_moving():
        orders = [line["request"] for line in robot.wire() if line["request"].startswith("D")]
        return orders and orders[-1] != "D,0,0"

    for order in "pause", "stop":
        probe.until(is_moving)
        assert probe.request(f"evolver/{order}", Trigger).success
        probe.idle(0.6)
        halted = len(robot.wire())
        probe.idle(0.6)
        assert not is_moving()
        assert {line["request"] for line in robot.wire()[halted:]} <= {"D,0,0", "N", "H"}
        if order == "pause":
            assert probe.request("evolver/resume", Trigger).success
    assert "Champion: not scored" in run.finish().stdout
    assert "The run has not finished" in Path("run/report.html").read_text()
    assert neurogen_ros.load("run").genome
    again = spawn("evolve", "resume:=true", *pairs(keys), f"namespace:={namespace}")
    wait_until(is_moving)
    again.ctrl_c()
    again.finish(130)
