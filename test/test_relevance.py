"""A key that can have no effect is refused with the reason, and is neither shown nor stored."""

import importlib
import json
from pathlib import Path

import pytest
import yaml
from helpers import TINY, neurogen

import neurogen_ros
from neurogen_ros import NeurogenError, cli
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.nodes.main import NODES
from neurogen_ros.nodes.starting.planning import plan_graph
from neurogen_ros.runs.champion import load_champion
from neurogen_ros.settings.layers import parse_pairs
from neurogen_ros.settings.loading import load_settings
from neurogen_ros.settings.manual import possible_entries
from neurogen_ros.settings.study import load_study
from neurogen_ros.settings.tools import Calibration, Emulation, load_tool

LOADERS = {
    "evolve": load_settings,
    "launch": lambda subject, keys: plan_graph("evolve", subject, keys),
    "node": lambda subject, keys: load_settings(subject, keys, "node"),
    "score": load_champion,
    "run": lambda subject, keys: plan_graph("run", subject, keys),
    "study": load_study,
    "emulate": lambda _, keys: load_tool(Emulation, keys),
    "calibrate": lambda _, keys: load_tool(Calibration, keys),
}
ROBOT = "plant:=hardware port:=x"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("evolve maze layered.hidden:=5", "only encoding:=layered uses it"),
        ("evolve michel_maze cmaes.sigma:=2", "only search:=cmaes or search:=tuned uses it"),
        ("evolve maze cartpole.period:=0.01", "only task:=balancing uses it"),
        ("evolve maze network:=hidden", "only encoding:=layered uses it"),
        ("evolve maze network:=perceptron", "only encoding:=layered uses it"),
        ("evolve maze clocks:=false network:=clocks", "what it stands for is given too"),
        ("evolve walker clocks:=true layered.hidden:=2 network:=hidden", "is given too"),
        ("evolve maze target:=null maze.clean_trials:=5", "there is no target"),
        ("evolve maze growth.plastic:=false learning.rate:=1", "no link is plastic"),
        ("evolve maze search:=truncation growth.crossover:=1", "does not cross genomes"),
        ("evolve michel_maze growth.max_weight:=3", "add growth.weights:=graded"),
        ("evolve michel_maze khepera.margin:=0.01", "charges nothing for close calls"),
        ("evolve double_pole target:=1", "its own test of being solved"),
        ("evolve double_pole fresh_trials:=true", "nothing in the training trials is random"),
        ("evolve maze start_from:=maze search:=cmaes growth.initial_weight:=1", "not mutate them"),
        ("score cartpole seed:=4", "nothing in these trials is random"),
        ("evolve double_pole cartpole.effort:=1", "only task:=balancing uses it"),
        ("evolve cartpole robot:=khepera2", "not a robot in a world"),
        ("evolve michel_cartpole cartpole.spread:=0.5", "no trial has a random start"),
        ("evolve explore layered.mutation:=0.5", "does not mutate genomes"),
        ("evolve walker layered.shortcuts:=true", "layered.hidden is 0"),
        ("evolve walker bias:=false layered.hidden:=2 layered.hidden_bias:=true", "bias is false"),
        ("evolve walker sweeps:=2", "one update does all"),
        ("evolve walker task:=avoid exploration.cell:=1", "only task:=exploration uses it"),
        ("evolve maze starts:=random start:=[0.1,0.1]", "drawn at random; .* give inside"),
        ("evolve maze start:=[0.1,0.1] inside:=[0.1,0.1]", "start already chooses"),
        ("score maze starts:=random start:=[0.1,0.1]", "drawn at random"),
        ("evolve walker duration:=3", "only run"),
        ("evolve walker namespace:=a", "starts no node"),
        ("evolve walker baud:=38400", "add plant:=hardware"),
        ("evolve walker evaluation:=topics cmd_vel_timeout:=1", "in lockstep"),
        (f"evolve walker {ROBOT} speed:=2", "only the simulator"),
        (f"evolve walker {ROBOT} khepera.sensor_noise:=2", "only the simulator"),
        ("launch maze truncation.selected:=0.5", "only search:=truncation uses it"),
        ("launch maze autostart:=false", "started on its own"),
        ("node maze layered.hidden:=5", "only encoding:=layered uses it"),
        ("score hebbian activation:=tanh", "network is already made"),
        ("score hebbian sweeps:=2", "network is already made"),
        ("score maze validation.trials:=2", "past training"),
        ("score maze seed:=2 population:=9", "only evolve and study"),
        ("score maze out:=x", "add record:=true"),
        ("score maze evaluation:=service speed:=1", "no episode runs over topics"),
        ("score explore learning.rate:=0", "no link is plastic"),
        ("run maze growth.mutation:=0.5", "network is already made"),
        ("run hebbian controller:=false learning.rate:=0", "no controller runs"),
        ("run maze steps:=5", "for duration seconds"),
        ("run maze maze.fitness:=distance", "scores none"),
        ("study walker growth.steps:=5", "only encoding:=grown uses it"),
        ("study walker scheduler:=tcp://127.0.0.1:1 workers:=2", "this machine's cores"),
        ("emulate - faults.late_by:=1", "faults.late is 0"),
        ("calibrate - baud:=38400", "there is no port"),
    ],
)
def test_a_typed_key_with_no_effect_is_refused_with_the_reason(command, reason):
    name, subject, *words = command.split()
    keys = parse_pairs(words)
    with pytest.raises(NeurogenError, match=f"^{[*keys][-1]}: has no effect: .*{reason}"):
        LOADERS[name](subject, keys)


def test_python_refuses_them_too():
    with pytest.raises(NeurogenError, match=r"^duration: has no effect"):
        neurogen_ros.evolve("walker", duration=3)
    with pytest.raises(NeurogenError, match=r"^exploration\.fitness: .* your own function"):
        neurogen_ros.evolve("walker", fitness=len, exploration={"fitness": "coverage"})


def test_a_files_start_still_chooses_the_space_of_random_starts():
    Path("a.yaml").write_text("world: rooms\nstart: [0.2, 0.2]")
    assert load_settings("a.yaml", {"starts": "random"}).world[0].start.x == 0.2


def test_learning_reaches_a_champions_links():
    champion = neurogen_ros.load("hebbian", learning={"rate": 0}, trials=2)
    learner = neurogen_ros.load("hebbian", trials=2)
    scores = [own.score()["fitness"] for own in (champion, learner.without_learning(), learner)]
    assert scores[0] == scores[1] != scores[2]


def test_a_files_key_is_refused_only_if_its_own_choices_and_the_typed_ones_leave_it_idle():
    Path("a.yaml").write_text("growth: {steps: 9}\nlayered:\n  hidden: 2\nbaud: 38400\n")
    with pytest.raises(NeurogenError, match=r"^a\.yaml:3: layered\.hidden: has no effect"):
        load_settings("a.yaml", {})
    stored = load_settings("a.yaml", {"encoding": "layered"}).stored()
    assert (stored["layered"]["hidden"], "growth" in stored) == (2, False)
    Path("a.yaml").write_text("duration: 5")
    with pytest.raises(NeurogenError, match=r"^a\.yaml:1: duration: has no effect"):
        load_settings("a.yaml", {})


@pytest.mark.parametrize("experiment", shipped("experiment"))
@pytest.mark.parametrize("choice", ["encoding:=layered", "search:=cmaes", "task:=double_pole"])
@pytest.mark.parametrize("fitness", [None, len])
def test_any_choice_can_be_typed_over_any_experiment_and_is_read_back(experiment, choice, fitness):
    settings = load_settings(experiment, parse_pairs([choice]), fitness=fitness)
    Path("again.yaml").write_text(settings.to_yaml())
    assert load_settings("again.yaml", {}).stored() == settings.stored()


def test_stored_files_hold_only_the_active_parts():
    neurogen_ros.evolve("double_pole", out="run", **TINY)
    settings = yaml.safe_load(Path("run/settings.yaml").read_text())
    assert settings.pop("format") == 2
    assert settings == json.loads(Path("run/champion.json").read_text())["settings"]
    sections = {name: set(keys) for name, keys in settings.items() if isinstance(keys, dict)}
    assert sections.keys() == {"validation", "held_out", "layered", "cartpole", "cmaes"}
    assert sections["cartpole"] == {"spread", "draw"}
    assert not settings.keys() & {"world", "robot", "target"}


@pytest.mark.parametrize(
    ("text", "typed", "message"),
    [
        ("maze\nvariants: {a: {network: perceptron}, b: {network: hidden}}", {}, "network: has no"),
        ("walker\nsettings: {cmaes.sigma: 2}\nvariants: {a: , b: {seed: 9}}", {}, "sigma: has no"),
        ("maze\nsettings: {speed: 2}\nvariants: {a: }", {}, "speed: has no effect"),
        ("walker\nvariants: {a: , b: {network: clocks}}", {"network": "hidden"}, "study varies"),
        ("walker\nvariants: {a: , b: {network: clocks}}", {"clocks": "true"}, "study varies"),
        ("walker\nvariants: {a: , b: {clocks: false}}", {}, "'a' and 'b' are the same"),
        ("walker\nvariants: {a: }", {"rviz": "true"}, "no bag or viewer"),
        ("walker\nvariants: {a: , b: {workers: 1}}", {}, "holds for a whole study"),
    ],
)
def test_a_study_never_compares_what_does_not_differ(text, typed, message):
    Path("s.yaml").write_text(f"experiment: {text}")
    with pytest.raises(NeurogenError, match=message):
        load_study("s.yaml", typed)


def test_what_start_from_brings_yields_to_what_a_study_varies():
    Path("s.yaml").write_text("experiment: maze\nvariants: {a: , b: {activation: logistic}}")
    first, second = load_study("s.yaml", {"start_from": "explore"}).variants.values()
    assert (first.activation, second.activation, second.encoding) == ("tanh", "logistic", "layered")


def test_a_variant_may_have_a_world_and_a_start_in_it():
    Path("s.yaml").write_text("experiment: walker\nvariants: {a: {world: ell, start: [0.1, 0.2]}}")
    [settings] = load_study("s.yaml", {}).variants.values()
    assert (settings.world[0].start.y, settings.held_out.world[0].name) == (0.2, "unfamiliar")


def test_a_key_that_a_studys_variants_share_need_only_serve_one():
    Path("s.yaml").write_text("experiment: maze\nvariants: {a: , b: {encoding: layered}}")
    grown, layered = load_study(
        "s.yaml", {"layered.hidden": 3, "growth.steps": 9}
    ).variants.values()
    assert (grown.growth.steps, layered.layered.hidden) == (9, 3)


@pytest.mark.parametrize(
    ("arguments", "shown", "hidden"),
    [
        ("evolve", "growth.genes:=30", "layered.hidden"),
        ("evolve maze encoding:=layered", "layered.hidden:=0", "growth.genes"),
        ("evolve cartpole", "cartpole.effort:=0.15", "khepera.glare"),
        ("score hebbian", "learning.rate:=", "activation"),
        ("run", "duration:=", "trials"),
        ("study walker", "seeds:=10", "namespace"),
    ],
)
def test_help_shows_the_keys_that_apply(arguments, shown, hidden, capsys):
    assert cli._dispatch([*arguments.split(), "--help"]) == 0
    page = capsys.readouterr().out
    assert f"\n  {shown}" in page
    assert f"\n  {hidden}:=" not in page


def test_launch_declares_only_the_arguments_that_could_apply():
    run, evolve = ({entry.name for entry in possible_entries(name)} for name in ("run", "launch"))
    assert run >= {"task", "world", "duration", "port", "khepera.max_speed"}
    assert not run & {"growth.mutation", "generations", "activation", "steps", "autostart"}
    assert "duration" not in evolve >= {"growth.mutation", "layered.hidden", "start_from"}


@pytest.mark.parametrize(
    "command",
    [
        "controller champion:=maze khepera.max_speed:=5 world:=ell",
        "controller champion:=hebbian learning.rate:=0 speed:=2",
        "khepera_sim champion:=hebbian speed:=2 learning.rate:=0",
        "khepera_sim world:=ell report:=false",
        f"khepera_bridge {ROBOT} workers:=1",
        "recorder out:=x plant:=hardware steps:=5",
        "evolver evaluation:=service cmd_vel_timeout:=1",
        "scorer trials:=2 duration:=1",
        "runner duration:=1 autostart:=false",
    ],
)
def test_a_lone_node_refuses_only_the_keys_of_other_nodes(command):
    executable, *words = command.split()
    module, name = NODES[executable]
    role = getattr(importlib.import_module(f"neurogen_ros.nodes.roles.{module}"), name)
    Path("x").touch()
    role.load(executable, parse_pairs(words[:-1]))
    last = words[-1].partition(":=")[0]
    with pytest.raises(NeurogenError, match=f"^{last}: has no effect: {executable} does not"):
        role.load(executable, parse_pairs(words))


def test_a_lone_plant_heeds_duration_and_refuses_to_stand_for_the_robot(namespace, spawn, probe):
    spawn("cartpole_sim", "experiment:=cartpole", "duration:=0.06", f"namespace:={namespace}")
    probe.until(lambda: probe.call("plant/status")["phase"] == "ended")
    assert probe.call("plant/status")["steps"] == 3
    assert "needs khepera_bridge" in neurogen("khepera_sim", plant="hardware").refusal()
