import csv
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import gone, neurogen, wait_until

from neurogen_ros.errors import NeurogenError
from neurogen_ros.report import write_report
from neurogen_ros.runs.statistics import analyse
from neurogen_ros.settings.study import load_study

STUDY = """
experiment: walker
seeds: 3
settings: {generations: 4, population: 10, steps: 100, held_out.steps: 100}
variants:
  plain:
  "=1+1 <script>alert(1)</script> $\\\\frac$": {network: clocks}
"""


@pytest.fixture(autouse=True)
def _study_file(_in_scratch_folder):
    Path("study.yaml").write_text(STUDY)


def results(folder):
    with Path(folder, "results.csv").open() as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


def finished(folder):
    return list(Path(folder).glob("variant*/seed*"))


def test_a_study_writes_a_row_for_each_run_and_resumes_what_is_missing():
    neurogen("study", "study.yaml", out="whole").finish()
    rows = results("whole")
    assert [(row["variant"][:5], row["seed"]) for row in rows] == [
        (v, s) for v in ("plain", "'=1+1") for s in "123"
    ]
    alone = neurogen("score", "whole/variant2/seed3").result()
    assert float(rows[5]["held_out_coverage"]) == alone["coverage"]
    page = Path("whole/report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page

    neurogen("study", "study.yaml", out="part", seeds=2, workers=1, report=False).finish()
    shutil.rmtree("part/variant1/seed2")
    untouched = Path("part/variant1/seed1/summary.json").read_text()
    assert "already holds" in neurogen("study", "study.yaml", out="part").refusal()
    assert (
        "different steps"
        in neurogen("study", "study.yaml", out="part", resume=True, steps=9).refusal()
    )
    neurogen("study", "study.yaml", out="part", resume=True, report=False).finish()
    assert results("part") == rows
    assert Path("part/variant1/seed1/summary.json").read_text() == untouched


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_study(spawn, number):
    study = spawn("study", "study.yaml", "out:=a", "generations:=1000000", "workers:=2")
    wait_until(lambda: len(study.children()) >= 2)
    workers = study.children()
    study.process.send_signal(number)
    study.finish(130 if number == signal.SIGINT else -number)
    assert wait_until(lambda: gone(workers), 10)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_results_of_a_local_study(spawn):
    # The workers have neither the task file nor its module, which lie in our folder.
    Path("gain.py").write_text("GAIN = 2")
    Path("east.py").write_text("from gain import *\ndef reward(robot, _): return GAIN * robot.x")
    keys = "seeds:=8", "generations:=150", "report:=false", "task:=east.py"
    spawn("study", "study.yaml", "out:=local", *keys).finish()
    started = []

    def dask(module, folder, *arguments):
        Path(folder).mkdir()
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{module}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0", *arguments]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        dask("dask_scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
        file = Path("scheduler/address.json")
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for folder in "one", "two":
            dask("dask_worker", folder, address, "--nthreads", "1", "--no-nanny")
        study = spawn("study", "study.yaml", "out:=remote", f"scheduler:={address}", *keys)
        wait_until(lambda: len(finished("remote")) >= 3)
        started[1].kill()
        assert len(finished("remote")) < 16
        study.finish()
    finally:
        for process in started:
            process.kill()
            process.wait()
    assert results("remote") == results("local")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "  big: {search: cmaes, layered.hidden: 64, layered.recurrent: true}",
            "variants.big: search",
        ),
        ("measures: [held_out_coverge]", "the nearest is held_out_coverage"),
    ],
)
def test_a_study_that_would_fail_late_is_refused_before_it_starts(more, message):
    Path("study.yaml").write_text(STUDY + more)
    assert message in neurogen("study", "study.yaml").refusal()
    assert not Path("runs").exists()


@pytest.mark.slow
def test_a_study_keeps_its_results_until_those_of_more_seeds_are_whole(spawn):
    neurogen("study", "study.yaml", out="a", report=False).finish()
    before = [Path("a", name).read_text() for name in ("study.json", "results.csv")]
    assert {row["worlds"] for row in results("a")} == {"unfamiliar"}
    more = spawn("study", "study.yaml", "out:=a", "resume:=true", "seeds:=1000")
    wait_until(lambda: len(finished("a")) > 8)
    more.ctrl_c()
    more.finish(130)
    assert [Path("a", name).read_text() for name in ("study.json", "results.csv")] == before
    page = write_report(Path("a")).read_text()
    assert "Each dot is one of 3 runs" in page
    assert "The held-out trials are in unfamiliar." in page


def test_a_bad_study_names_the_place():
    Path("bad.yaml").write_text("experiment: walker\nvariants:\n  a: {}\n  b:\n    sede: 3\n")
    with pytest.raises(NeurogenError, match=r"bad\.yaml:5: sede: unknown key; the nearest is seed"):
        load_study("bad.yaml", {})
    Path("bad.yaml").write_text(
        "experiment: walker\nvariants: {alpha: {}}\ncompare: [[alpha, alfa]]"
    )
    with pytest.raises(NeurogenError, match="no variant 'alfa'; the nearest is alpha"):
        load_study("bad.yaml", {})


def analysed(**samples):
    rows = [{"variant": name, "m": value} for name, values in samples.items() for value in values]
    return analyse(rows, ["m"], [("b", "a")])


def test_statistics_match_a_hand_calculation():
    statistics = analysed(a=[1, 2, 3], b=[5, 6, 7])
    mean, difference = statistics["means"][0], statistics["differences"][0]
    # From tables of t: 4.303 with 2 degrees of freedom, and 2.776 with 4.
    assert (mean["low"], mean["high"]) == pytest.approx(
        (2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3
    )
    assert difference["low"] == pytest.approx(4 - 2.776 * (2 / 3) ** 0.5, abs=1e-3)
    assert difference["p_rank"] == pytest.approx(2 / 20)  # two of the twenty orders are as extreme


def test_what_cannot_be_computed_is_left_out():
    assert analysed(a=[1], b=[2])["means"][0]["low"] is None
    assert analysed(a=[1, 1], b=[2, 2])["differences"][0]["p"] is None


def test_a_study_of_several_experiments_compares_and_charts_each_apart():
    Path("two.yaml").write_text(
        "experiment: walker\nseeds: 2\nsettings: {generations: 2, population: 6, steps: 50}\n"
        "variants:\n  plain:\n  pole: {experiment: double_pole}\n  clocks: {network: clocks}\n"
        "  grown pole: {experiment: double_pole, encoding: grown}\n"
    )
    study = load_study("two.yaml", {"out": "out"})
    assert study.compare == [("clocks", "plain"), ("grown pole", "pole")]
    assert [own.task for own in study.variants.values()] == ["exploration", "double_pole"] * 2
    neurogen("study", "two.yaml", out="out").finish()
    assert [bool(row["held_out_coverage"]) for row in results("out")[::2]] == [True, False] * 2
    page = Path("out/report.html").read_text()
    assert page.index("Results: walker") < page.index("Results: double_pole")
