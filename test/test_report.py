import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from drawing_helpers import films
from helpers import TINY, box, neurogen
from PIL import Image

import neurogen_ros
from neurogen_ros.drawing import svg
from neurogen_ros.drawing.film import Film, FilmFrame, FilmScene
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.report import write_report
from neurogen_ros.report.exporting import export
from neurogen_ros.report.gif import write_gif
from neurogen_ros.report.study_page import median_curves


@pytest.mark.parametrize(
    ("experiment", "grown"), [("maze", True), ("walker", False), ("double_pole", False)]
)
def test_a_run_has_one_offline_page(experiment, grown):
    run = neurogen_ros.evolve(experiment, **TINY | {"report": True})
    page = (run.folder / "report.html").read_text()
    titles = ["Result", "Replay", "Evolution", "The champion at work", "The network"]
    titles += ["Growth", "The genomic network", "Other bodies"] if grown else []
    assert re.findall("<h2>(.*)</h2>", page) == [*titles, "Files"]
    assert not re.search("(src|href)=", page)
    assert len(page) < 1e6
    figures = {path.stem: ElementTree.parse(path) for path in run.folder.glob("figures/*.svg")}
    assert len(figures) == page.count("<svg ")
    assert {"fitness", "length", "network"} < figures.keys()


def test_the_film_shows_growth_and_ends_with_the_champions_links():
    Path("champion.json").write_text(shipped("champion")["maze"].read_text())
    _, growth = films(write_report(Path()).read_text())
    layers, captions = zip(*growth["scenes"][0]["frames"], strict=True)
    assert captions[0].startswith("Step 0:")
    assert captions[20].startswith("Step 20:")
    assert captions[-1] == f"{len(neurogen_ros.load('maze').network.links)} axons have connected"
    assert len({layer for [layer] in layers}) > 20


def test_a_pages_figures_agree_or_say_why_not():
    run = neurogen_ros.evolve("maze", generations=10, population=100, report=True)
    page, network = (run.folder / "report.html").read_text(), run.champion.network
    assert run.summary["links"] < len(network.links)
    assert f"<p>{run.summary['links']} links and {run.summary['hidden']} hidden neurons," in page
    assert f"file has {len(network.links)} links" in page
    assert "in validation (laps, in 10,000 steps)" in page
    assert "The unit of fitness in training: laps, in 400 steps." in page
    assert "robots, which vary only in the first" in page


def test_a_studys_curve_runs_by_evaluations_in_a_band_and_is_dotted_once_a_run_has_ended():
    def run(generations, size, level):
        rows = [(size * number, level) for number in range(1, generations + 1)]
        return np.array(rows, [("evaluations", float), ("best", float)])

    [curve] = median_curves({"a": [run(4, 50, 1), run(10, 50, 2), run(50, 10, 7)]}, "best")
    assert (curve.x[0], curve.dotted_from, curve.x[-1]) == (50, 200, 500)
    assert [set(values) for values in (curve.y, *curve.band)] == [{2}, {1.5}, {4.5}]


def test_the_page_plays_in_a_browser_and_fits_a_phone(tab):
    folder = neurogen_ros.evolve(**TINY | {"report": True}).folder
    tab.set_viewport_size({"width": 360, "height": 1500})
    tab.goto((folder / "report.html").resolve().as_uri())
    replay = tab.locator(".film").first
    for seconds in "0.5", "1.5":
        replay.get_by_role("slider").fill(str(int(10 * float(seconds))))
        assert replay.locator("output").inner_text().startswith(f"{seconds} s")
    replay.get_by_role("button", name="Play").click()
    tab.wait_for_function("() => document.querySelector('input').valueAsNumber > 25")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_names_stay_text():
    hostile = '<img src=x onerror=alert(1)> $\\frac{$ "\a'
    champion = json.loads(shipped("champion")["hebbian"].read_text())
    champion["settings"]["world"] = box(0.6, 0.6, name=hostile)
    champion["network"]["neurons"][-1]["name"] = hostile
    last = len(champion["network"]["neurons"]) - 1
    champion["network"]["links"] += [  # enough to be listed in a table
        {"from": last, "to": to, "weight": 0, "rule": "hebbian"} for to in [*range(last)] * 20
    ]
    folder = Path("<b>run")
    folder.mkdir()
    (folder / "champion.json").write_text(json.dumps(champion))
    page = write_report(folder).read_text()
    assert "&lt;img src=x" in page
    assert "<img src=x" not in page
    assert "<b>" not in page
    assert "<img" not in json.dumps(films(page))
    assert all(ElementTree.parse(path) for path in folder.glob("figures/*.svg"))
    export(str(folder), {"out": "paths.csv", "trials": "1", "steps": "1"})
    assert rows_of("paths.csv")[0]["world"] == hostile


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_figures_can_be_pdfs_which_then_stay_current():
    folder = neurogen_ros.evolve("double_pole", **TINY).folder
    neurogen("report", folder, pdf=True).finish()
    (folder / "figures" / "fitness.pdf").write_text("out of date")
    write_report(folder)
    for figure in folder.glob("figures/*.svg"):
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("champion", ["t_maze", "double_pole"])
def test_a_champions_csv_holds_its_trajectories(champion):
    export(champion, {"out": "paths.csv", "trials": "3", "steps": "40"})
    rows = rows_of("paths.csv")
    for number, trial in enumerate(neurogen_ros.load(champion, trials=3, steps=40).trajectories()):
        own = [row for row in rows if row["trial"] == str(number + 1)]
        assert [int(row["step"]) for row in own] == list(range(len(trial["x"])))
        for name, values in trial.items():
            assert [float(row[name]) for row in own] == pytest.approx(values, rel=1e-9)


def test_a_replay_is_saved_as_a_gif_in_which_the_robot_moves():
    neurogen("export", "maze", out="lap.gif", trials=1, steps=10).finish()
    with Image.open("lap.gif") as gif:
        first = np.asarray(gif.convert("RGB"))
        gif.seek(10)
        assert (gif.n_frames, gif.width) == (11, 880)
        assert (first != np.asarray(gif.convert("RGB")))[:400, :440].any(axis=2).sum() > 300


def test_a_gif_keeps_the_colour_of_what_is_translucent():
    veil = svg.tag("rect", width=9, height=9, fill=svg.BLUE, opacity=0.5)
    write_gif(
        Film([FilmScene([svg.Picture("", "", "", 9)], [FilmFrame([veil], "")])]), Path("a.gif")
    )
    with Image.open("a.gif") as gif:
        assert gif.convert("RGB").getpixel((4, 4)) == pytest.approx((143, 183, 216), abs=10)


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        ("maze", {}, "name the file to write"),
        ("maze", {"out": "true"}, "name the file to write"),
        ("maze", {"out": "mine.csv"}, "mine.csv exists"),
        ("mazee", {"out": "a.csv"}, "the nearest is maze"),
        (".", {"out": "a.csv", "trials": "2"}, "trials: has no effect"),
        ("maze", {"out": "nowhere/a.csv"}, "cannot write nowhere/a.csv"),
    ],
)
def test_a_bad_export_is_refused_and_loses_nothing(source, keys, message):
    Path("mine.csv").write_text("mine")
    with pytest.raises(NeurogenError, match=message):
        export(source, keys)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_notebook_gets_a_short_summary_with_pictures():
    run = neurogen_ros.evolve("walker", **TINY | {"out": "<i>run"})
    card = run._repr_html_()
    assert "&lt;i&gt;run" in card
    assert "after 24 evaluations" in card
    assert (card.count("<img"), run.champion._repr_html_().count("<img")) == (3, 2)
    assert len(repr(run.champion)) < 80


def test_anything_else_is_refused():
    with pytest.raises(NeurogenError, match="there is no nowhere"):
        write_report(Path("nowhere"))
    with pytest.raises(NeurogenError, match="not a run folder"):
        write_report(Path())
