import csv
import json
import random
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from helpers import TINY, kept, neurogen, pairs, wait_until

import neurogen_ros
from neurogen_ros import NeurogenError
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.runs import run as run_module
from neurogen_ros.runs.files import claim
from neurogen_ros.runs.run import _resume_command
from neurogen_ros.settings.loading import load_settings

SEARCHES = {
    "steady_state": ("michel_cartpole", {"target": "null", "restart_after": 7}),
    "truncation": ("walker", {}),
    "cmaes": ("explore", {"restart_after": 9}),
    "tuned": ("cartpole", {"tuned.shaping": 4, "tuned.tuning": 5, "tuned.population": 6}),
}


def evolve(experiment="maze", **keys):
    return neurogen_ros.evolve(experiment, **TINY | keys)


def test_a_run_folder_holds_everything_and_its_settings_repeat_the_run():
    run = evolve(report=True)
    names = {
        "settings.yaml",
        "history.csv",
        "champion.json",
        "summary.json",
        "checkpoint.json",
        "report.html",
        "figures",
    }
    assert {path.name for path in run.folder.glob("[!.]*")} == names
    assert run.folder.parent == Path("runs")
    with (run.folder / "history.csv").open() as file:
        assert [row["evaluations"] for row in csv.DictReader(file)] == ["8", "16", "28"]
    summary = json.loads((run.folder / "summary.json").read_text())
    assert (summary["evaluations"], summary["generations"], summary["held_out"]["steps"]) == (
        28,  # two generations of 8 find a shape, and one of 12 tunes it
        3,
        160,
    )
    again = neurogen_ros.evolve(run.folder / "settings.yaml", report=False)
    assert again.folder != run.folder
    assert kept(again.folder) == kept(run.folder)


def test_a_champion_stands_alone_and_scores_what_the_summary_says():
    shutil.copy(shipped("world")["ell"], "mine.yaml")
    run = evolve("walker", world="mine.yaml", **{"held_out.world": "mine.yaml"})
    shutil.move(run.folder / "champion.json", "alone.json")
    Path("mine.yaml").unlink()
    assert neurogen_ros.load("alone.json").score() | {"seconds": 0} == run.summary["held_out"] | {
        "seconds": 0
    }


def test_the_champion_is_the_best_in_validation_not_the_luckiest_in_training():
    calls = []

    def lucky_in_training(trajectories):
        speed = float(sum(trial["left"].mean() for trial in trajectories))
        validating = len(trajectories) == 3
        calls.append((validating, speed))
        return -speed if validating else speed

    run = evolve("walker", fitness=lucky_in_training, generations=12, **{"validation.trials": 3})
    assert run.summary["fitness"] == -min(speed for validating, speed in calls if validating)
    assert len({speed for validating, speed in calls if validating}) > 2


def test_identical_networks_on_identical_trials_are_run_once_but_counted():
    calls = []
    keys = {
        "growth": {"mutation": 0, "addition": 0, "deletion": 0, "crossover": 0},
        "population": 20,
    }
    run = evolve(
        "michel_maze",
        fitness=lambda t: calls.append(len(t)) or 0.0,
        trials=1,
        generations=30,
        **keys,
    )
    assert run.summary["evaluations"] == 20 + 29 * 4
    assert calls.count(1) <= 20


@pytest.mark.parametrize("value", [float("nan"), None, "1"])
def test_a_fitness_that_is_no_number_stops_the_run(value):
    with pytest.raises(NeurogenError, match="not a finite number"):
        evolve(fitness=lambda _: value)


@pytest.mark.parametrize(
    ("experiment", "keys"),
    [
        ("walker", {"encoding": "grown", "network": "clocks"}),
        ("michel_cartpole", {"encoding": "layered", "search": "truncation"}),
        ("michel_maze", {"search": "cmaes"}),
        ("double_pole", {"encoding": "grown", "search": "steady_state"}),
    ],
)
def test_encodings_searches_and_tasks_combine(experiment, keys):
    run = evolve(experiment, **keys)
    assert run.champion.score()["fitness"] == run.summary["held_out"]["fitness"]
    assert ("clock0" in run.champion.network.names("input")) == ("network" in keys)


@pytest.mark.parametrize("search", SEARCHES)
def test_workers_never_change_a_result(search):
    experiment, keys = SEARCHES[search]
    keys = keys | {"population": 70, "steps": 1000}
    assert kept(evolve(experiment, workers=1, **keys).folder) == kept(
        evolve(experiment, workers=3, **keys).folder
    )


@pytest.mark.parametrize("search", SEARCHES)
def test_a_larger_budget_continues_exactly(search):
    experiment, keys = SEARCHES[search]
    keys = keys | {"validation.every": 4}
    for generations in 3, 6, 13, 25:
        evolve(experiment, out="resumed", resume=True, generations=generations, **keys)
    assert kept("resumed") == kept(evolve(experiment, generations=25, **keys).folder)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_stop_at_any_write_resumes_exactly(search, monkeypatch):
    experiment, keys = SEARCHES[search]
    keys = keys | {"generations": 25, "validation.every": 4}
    unbroken, rng, replace, stops = evolve(experiment, **keys), random.Random(1), Path.replace, 0

    def sometimes_interrupted(path, target):
        if rng.random() < 0.15:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(run_module, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run_module, "CHECKPOINT_SHARE", 100)
    monkeypatch.setattr(Path, "replace", sometimes_interrupted)
    while not Path("broken/summary.json").exists():
        try:
            evolve(experiment, out="broken", resume=True, **keys)
        except KeyboardInterrupt:
            stops += 1
    assert stops > 3
    assert kept("broken") == kept(unbroken.folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signalled_process_resumes_exactly(number, spawn):
    program = spawn("evolve", "walker", *pairs(TINY | {"generations": 10**6, "out": "my run"}))
    checkpoint = Path("my run/checkpoint.json")
    wait_until(lambda: Path("my run/champion.json").exists())
    time.sleep(0.1)
    program.process.send_signal(number)
    program.finish(-number if number == signal.SIGKILL else 130)
    if number != signal.SIGKILL:
        assert "To resume: neurogen evolve 'out:=my run' resume:=true" in program.stderr
    total = json.loads(checkpoint.read_text())["evolution"]["counters"]["generations"] + 15
    neurogen_ros.evolve(out="my run", resume=True, generations=total, report=False)
    assert kept("my run") == kept(evolve("walker", generations=total).folder)


def test_an_earlier_run_is_never_overwritten_or_resumed_as_another():
    before = kept(evolve(out="first").folder)
    with pytest.raises(NeurogenError, match="already holds"):
        evolve(out="first", seed=2)
    with pytest.raises(NeurogenError, match=r"begun with a different seed, world, growth\.steps"):
        evolve(out="first", resume=True, seed=2, world="ell", growth={"steps": 9})
    with pytest.raises(NeurogenError, match="different fitness"):
        evolve(out="first", resume=True, fitness=len)
    with pytest.raises(NeurogenError, match="has already made 3"):
        evolve(out="first", resume=True, generations=2)
    with claim(Path("first")), pytest.raises(NeurogenError, match="another run is using first"):
        evolve(out="first", resume=True)
    assert kept("first") == before


@pytest.mark.parametrize(
    "damage",
    [lambda text: text[:300], lambda text: re.sub(r'("genomes": \[")....', r"\1////", text)],
)
def test_a_damaged_checkpoint_is_refused(damage):
    checkpoint = evolve(out="run").folder / "checkpoint.json"
    checkpoint.write_text(damage(checkpoint.read_text()))
    with pytest.raises(NeurogenError, match=r"checkpoint\.json"):
        evolve(out="run", resume=True, generations=5)


def test_a_full_disk_leaves_the_last_checkpoint_whole(spawn):
    keys = {"population": 200, "tuned.shaping": 20}
    before = (evolve(out="run", **keys).folder / "checkpoint.json").read_bytes()

    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

    resumed = "evolve", "out:=run", "resume:=true", "generations:=9", "report:=false"
    assert "cannot write run/checkpoint.json" in spawn(*resumed, preexec_fn=cap_files).refusal()
    assert Path("run/checkpoint.json").read_bytes() == before
    neurogen(*resumed).finish()
    assert kept("run") == kept(evolve(generations=9, **keys).folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(format=3), "this release reads formats up to 2"),
        (lambda c: c["settings"].update(plant="hardware"), "plant: a file may not choose this"),
        (lambda c: c["settings"].update(record=True), "record: a champion may not choose this"),
        (lambda c: c["settings"].update(task="os.system"), "task: should be 'maze'"),
        (lambda c: c.update(settings={"task": "balancing"}), "does not fit the cart-pole"),
        (lambda c: c["network"]["links"][0].update(to=99), "link 0 names a neuron"),
        (
            lambda c: c["network"]["links"][1].update(weight=float("nan")),
            "network.links.1.weight: should be a finite",
        ),
        (
            lambda c: c["network"]["neurons"].extend([{"name": "h", "role": "hidden"}] * 256),
            "at most 256",
        ),
        (
            lambda c: c["network"]["links"][1].update(weight=1001),
            "link 1 is past the limit of 1000",
        ),
        (lambda c: c["network"]["neurons"][0].update(name="ir1_near"), "are named 'ir1_near'"),
        (lambda c: c.pop("network"), "network: missing"),
    ],
)
def test_a_bad_champion_is_refused(change, message):
    champion = json.loads(shipped("champion")["maze"].read_text())
    change(champion)
    Path("bad.json").write_text(json.dumps(champion))
    with pytest.raises(NeurogenError, match=message):
        neurogen_ros.load("bad.json")


def test_the_shipped_champions_do_what_the_readme_says():
    maze = neurogen_ros.load("maze", seed=99).score()
    assert maze["laps"] >= 15
    assert maze["contact_free"] >= 0.95
    assert neurogen_ros.load("cartpole").score()["generalisation"] >= 350
    assert neurogen_ros.load("explore", world="unfamiliar", trials=100).score()["coverage"] >= 0.95
    poles = neurogen_ros.load("double_pole").score()
    assert (poles["endurance"], poles["generalisation"] >= 200) == (100_000, True)


@pytest.mark.parametrize("experiment", ["michel_cartpole", "double_pole"])
def test_the_quick_experiments_are_solved(experiment):
    summary = neurogen_ros.evolve(experiment, report=False).summary
    assert summary["solved"]
    assert summary["held_out"].get("endurance", summary["fitness"]) in (6006, 100_000)


def test_the_command_to_resume_keeps_what_governs_a_real_robot():
    keys = {
        "plant": "ros",
        "robot": "epuck",
        "cmd_vel_timeout": 0.2,
        "enable_stamped_cmd_vel": False,
    }
    command = _resume_command(Path("run"), load_settings("maze", keys, "launch"), launched=False)
    assert {"cmd_vel_timeout:=0.2", "enable_stamped_cmd_vel:=false"} <= set(command.split())
