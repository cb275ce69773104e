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
from neurogen_ros.report import write_report
from neurogen_ros.settings.shipped import shipped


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
    assert re.findall("<h2>(.*)</h2>", page) == titles + ["Growth", "The genomic network"] * grown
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


def test_names_stay_text():
    hostile = '<img src=x onerror=alert(1)> $\\frac{$ "'
    champion = json.loads(shipped("champion")["hebbian"].read_text())
    champion["settings"]["world"] = box(0.6, 0.6, name=hostile)
    champion["network"]["neurons"][-1]["name"] = hostile
    champion["network"]["links"] *= 3  # enough to be listed in a table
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
