import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, box
from PIL import Image

import neurogen_ros
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.report import trajectories, write_report
from neurogen_ros.report.charts import histories_chart


def pictures(page):
    found = re.findall(r'src="data:image/png;base64,([^"]+)"', page)
    return [
        np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")) for data in found
    ]


@pytest.mark.parametrize(
    ("experiment", "grown"), [("maze", True), ("walker", False), ("double_pole", False)]
)
def test_a_run_has_one_offline_page(experiment, grown):
    run = neurogen_ros.evolve(experiment, **TINY | {"report": True})
    page = (run.folder / "report.html").read_text()
    titles = ["Result", "Evolution", "The champion at work", "The network"]
    titles += ["Growth", "The genomic network", "Other bodies"] if grown else []
    assert re.findall("<h2>(.*)</h2>", page) == titles
    assert all(
        address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert all(image.std() > 3 for image in pictures(page))
    assert len(page) < 5e6


def test_the_film_shows_growth_and_ends_with_the_champions_links():
    Path("champion.json").write_text(shipped("champion")["maze"].read_text())
    page = write_report(Path()).read_text()
    film = page[page.index('class="film"') : page.index('class="controls"')]
    captions, frames = re.findall('alt="([^"]*)"', film), pictures(film)
    assert captions[0].startswith("Step 0:")
    assert captions[20].startswith("Step 20:")
    assert captions[-1] == f"{len(neurogen_ros.load('maze').network.links)} axons have connected"
    assert len({frame.tobytes() for frame in frames}) > 20


def test_a_pages_figures_agree_or_say_why_not():
    run = neurogen_ros.evolve("maze", generations=10, population=100, report=True)
    page, network = (run.folder / "report.html").read_text(), run.champion.network
    assert run.summary["links"] < len(network.links)
    assert f"<p>{run.summary['links']} links and {run.summary['hidden']} hidden neurons," in page
    assert f"file has {len(network.links)} links" in page
    assert "in validation (laps, in 10,000 steps)" in page
    assert "Fitness in training is in laps, in 400 steps." in page


def test_a_studys_curve_has_a_band_and_is_dotted_once_a_run_has_ended():
    def run(generations, level):
        columns = [(name, float) for name in ("generation", "best", "mean", "mean_length")]
        return np.array([(g, level, 0, 0) for g in range(1, generations + 1)], columns)

    panel = histories_chart({"a": [run(4, 1), run(10, 2), run(10, 7)]}).axes[0]
    reach = {line.get_linestyle(): max(line.get_xdata()) for line in panel.lines}
    assert reach == {"-": 4, ":": 10}
    assert set(panel.lines[0].get_ydata()) == {2}
    assert set(panel.collections[0].get_paths()[0].vertices[:, 1]) == {1.5, 4.5}


def test_a_straight_path_with_no_walls_keeps_its_panel_open():
    path = trajectories.Path("line", {"x": np.arange(5.0), "y": np.zeros(5)}, ())
    figure = trajectories.paths_picture([path])
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().height > 0.5


def test_names_stay_text():
    hostile = '<img src=x onerror=alert(1)> $\\frac{$ "'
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


def test_anything_else_is_refused():
    with pytest.raises(NeurogenError, match="there is no nowhere"):
        write_report(Path("nowhere"))
    with pytest.raises(NeurogenError, match="not a run folder"):
        write_report(Path())
