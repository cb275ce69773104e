"""The real nodes, as separate processes, give exactly what the local route gives."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import rclpy
from helpers import (
    PATIENCE,
    TINY,
    gone,
    kept,
    lively_networks,
    network_of,
    neurogen,
    pairs,
    problem_for,
    pruned,
    slow,
    wait_until,
)

import neurogen_ros
from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.messages import topics
from neurogen_ros.nodes.roles import calling, conductor
from neurogen_ros.nodes.roles.base import NeurogenNode
from neurogen_ros.tasks.trials import Trials


@pytest.fixture
def conduct(namespace, spawn):
    """Start a plant and a controller, and return a conductor in this process."""

    class Leader(NeurogenNode):
        NAME = "leader"

    nodes = []

    def start(experiment, **keys):
        shared = {"namespace": namespace, "autostart": False}
        problem = problem_for(experiment, **keys | shared | {"workers": 1})
        names = problem.task.plant.NODE, "controller"

        def start_node(index):
            return spawn(
                names[index], f"experiment:={experiment}", *pairs((keys, {})[index] | shared)
            )

        nodes.append(Leader(problem.settings, None))
        return (
            conductor.Conductor(nodes[-1], problem.task),
            problem,
            [start_node(0), start_node(1)],
            start_node,
        )

    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield start
    for node in nodes:
        node.destroy_node()
    rclpy.shutdown()


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [
        ("michel_maze", {"starts": "random", "workers": 3}),
        slow("walker", {"network": "clocks", "workers": 1, "layered.initial_weight": 5}),
        slow("michel_cartpole", {"workers": 2}),
        slow("double_pole", {"workers": 1}),
    ],
)
def test_every_individual_gets_the_same_measures_by_all_three_routes(conduct, experiment, keys):
    leader, problem, _, _ = conduct(experiment, **keys)
    task, trials = problem.task, Trials("training", 7, 2, 80)
    networks = lively_networks(problem, 24)
    local = problem.evaluator.simulator(networks, trials)
    assert len(set(task.fitness(local))) > 3
    assert np.array_equal(leader.by_service(networks, trials).array, local.array)
    assert np.array_equal(leader.by_topics(networks, trials).array, local.array)


@pytest.mark.parametrize("experiment", ["maze", slow("michel_cartpole")])
def test_whole_runs_agree_and_leave_no_node_behind(experiment, namespace, spawn):
    expected = kept(neurogen_ros.evolve(experiment, **TINY).folder)
    for route in "service", "topics":
        run = spawn(
            "evolve",
            experiment,
            *pairs(TINY | {"evaluation": route, "out": route, "namespace": namespace}),
        )
        run.node("controller")
        nodes = run.children()
        assert "Run it with: neurogen run" in run.finish().stdout
        assert re.search(f"Namespace {namespace}, .*, open to this host alone", run.stderr)
        assert ("Drove the champion over topics" in run.stderr) == (route == "service")
        assert kept(route) == expected
        assert gone(nodes)


def test_run_and_score_over_topics_agree_with_the_api(namespace):
    expected = neurogen_ros.load("maze", trials=1, steps=300).score()
    ran = neurogen("run", duration=30, speed=0, namespace=namespace).result()
    assert (ran["steps"], ran["laps"]) == (300, expected["laps"])
    scored = neurogen(
        "score", "maze", trials=1, steps=300, evaluation="topics", speed=100, namespace=namespace
    ).result()
    assert scored | {"seconds": 0} == expected | {"seconds": 0}
    assert scored["seconds"] >= 0.3  # 30 s at a hundred times real time


def test_the_routes_agree_on_parallel_links_that_add_up_past_the_limit_of_one(conduct):
    leader, problem, _, _ = conduct("michel_cartpole")
    network = pruned(network_of(["theta"], ["force"], [("theta", "force", 600)] * 2))
    trials = Trials("training", 0, 2, 50)
    local = problem.evaluator.simulator(network, trials).array
    assert np.array_equal(leader.by_topics(network, trials).array, local)
    assert np.array_equal(leader.by_service(network, trials).array, local)


@pytest.mark.parametrize("victim", [0, 1], ids=["plant", "controller"])
def test_a_node_restarted_in_mid_episode_never_changes_a_result(conduct, victim, monkeypatch):
    monkeypatch.setattr(conductor, "STALL_TIME", 1.0)
    leader, problem, programs, start_node = conduct("maze")
    network, trials = neurogen_ros.load("maze").network, Trials("held_out", 0, 1, 2000)
    seen = []

    def restart_once(message):
        seen.append(message)
        if len(seen) == 100:
            programs[victim].process.terminate()
            programs[victim].finish()
            start_node(victim)

    leader.node.subscription(topics.OBSERVATION, restart_once)
    measures = leader.scored(network, trials, 0, "")
    assert len(seen) > 100
    expected = problem.evaluator.simulator(pruned(network), trials)
    assert list(measures.values()) == expected.array[0, 0].tolist()


@pytest.mark.parametrize("victim", [0, 1], ids=["plant", "controller"])
def test_a_hung_node_is_an_error_and_never_a_fitness(conduct, victim, monkeypatch):
    leader, _, programs, _ = conduct("maze")
    network, trials = neurogen_ros.load("maze").network, Trials("held_out", 0, 1, 20)
    assert leader.scored(network, trials, 0, "")["steps"] == 20
    monkeypatch.setattr(calling, "REPLY_TIME", 0.3)
    programs[victim].process.send_signal(signal.SIGSTOP)
    with pytest.raises(NeurogenError, match="the node hangs"):
        leader.scored(network, trials, 0, "")


def test_recording_waits_for_a_plant_that_is_slow_to_start(namespace, spawn):
    patience = 7  # s; DDS repeats an announcement that was missed after 3
    code = (
        f"from neurogen_ros.nodes.roles import calling; calling.RETURNING_TIME = {patience};"
        "import sys; from neurogen_ros.nodes import main; main.main(sys.argv[1:])"
    )
    keys = "champion:=maze", f"namespace:={namespace}"
    command = [
        sys.executable,
        "-c",
        code,
        "runner",
        *keys,
        "record:=true",
        "duration:=1",
        "speed:=0",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as runner:
        spawn("recorder", *keys, "out:=run")
        spawn("controller", *keys, "record:=true", "autostart:=false")
        wait_until(Path("run/bag").exists)
        time.sleep(patience + 3)
        spawn("khepera_sim", *keys, "record:=true", "autostart:=false")
        assert '"steps": 10' in runner.communicate(timeout=PATIENCE)[0]


@pytest.mark.parametrize("blow", ["ctrl-c", "plant dies", "parent dies"])
def test_a_broken_graph_ends_whole_and_its_run_resumes(blow, namespace, spawn):
    keys = TINY | {
        "generations": 10**6,
        "evaluation": "service",
        "namespace": namespace,
        "out": "run",
    }
    run = spawn("evolve", "walker", *pairs(keys))
    wait_until(Path("run/champion.json").exists)
    nodes = run.children()
    if blow == "ctrl-c":
        run.ctrl_c()
        run.finish(130)
    elif blow == "plant dies":
        run.node("khepera_sim").kill()
        assert "the node khepera_sim was killed by SIGKILL" in run.refusal()
    else:
        run.process.kill()
    assert wait_until(lambda: gone(nodes), 10)
    assert "To resume: neurogen evolve out:=run resume:=true evaluation:=service" in run.stderr
    total = len(Path("run/history.csv").read_text().splitlines()) + 5
    neurogen_ros.evolve(out="run", resume=True, generations=total, report=False)
    assert kept("run") == kept(
        neurogen_ros.evolve("walker", **TINY | {"generations": total}).folder
    )


def test_namespaces_do_not_hear_each_other_and_each_takes_one_plant(namespace, spawn, probe):
    clock = probe.listen(topics.CLOCK)
    spawn("run", f"namespace:={namespace}", "speed:=1")
    probe.until(lambda: clock)

    def listening_to(program, **keys):  # a probe that does not spin drops messages
        started = spawn(program, *pairs(keys))
        probe.until(lambda: started.process.poll() is not None)
        return started

    other = listening_to("run", namespace=f"{namespace}_b", duration=200, speed=0).result()
    assert other["laps"] == neurogen_ros.load("maze", trials=1, steps=2000).score()["laps"]
    for second in "run", "khepera_sim":
        assert "already running" in listening_to(second, namespace=namespace).refusal()
    probe.idle(0.5)
    assert set(np.diff([topics.nanoseconds_of(message.clock) for message in clock])) == {10**8}
    assert "/clock" not in dict(probe.node.get_topic_names_and_types())
