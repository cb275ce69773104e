"""Draw the pictures of the README and the docs again: python docs/images/draw.py."""

import io
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import vl_convert
from PIL import Image
from playwright.sync_api import sync_playwright

import neurogen_ros
from neurogen_ros.drawing import svg
from neurogen_ros.drawing.episode import Episode, FloorPlan, Stage
from neurogen_ros.drawing.growth import growth_film
from neurogen_ros.drawing.world import path_picture
from neurogen_ros.formats.shipped import shipped
from neurogen_ros.formats.world_files import read_world
from neurogen_ros.plants.arena import Arena
from neurogen_ros.report.gif import palette_for, write_gif
from neurogen_ros.settings.parts import encoding_of

HERE = Path(__file__).parent

champion = neurogen_ros.load("maze")
encoding = encoding_of(champion.settings)
write_gif(growth_film(encoding, encoding.parse(champion.genome)), HERE / "growth.gif")

pictures = []
for name, file in shipped("world").items():
    arena = Arena(read_world(file), 0.028)
    x, y, _ = np.reshape(arena.fixed_start(), (3, 1))
    start = Episode(Stage(name, FloorPlan.of(arena)), np.zeros(1), {"x": x, "y": y})
    pictures.append(path_picture(name, start))
worlds = svg.sheet("worlds", sorted(pictures, key=lambda picture: picture.height), 4)
painted = Image.open(io.BytesIO(vl_convert.svg_to_png(worlds.svg(), scale=0.75)))
painted.convert("RGB").quantize(128).save(HERE / "worlds.png")

# The live page, as the default run leaves it.
command = ["neurogen", "evolve", "view:=true", "out:=runs/first"]
with (
    tempfile.TemporaryDirectory() as scratch,
    subprocess.Popen(command, cwd=scratch, stderr=subprocess.PIPE, text=True) as run,
    sync_playwright() as playwright,
):
    address = next(filter(None, (re.search(r"Live page: (\S+)", line) for line in run.stderr)))[1]
    found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    browser = playwright.chromium.launch(executable_path=found)
    tab, shots = browser.new_page(viewport={"width": 1100, "height": 560}), []
    tab.goto(address)
    for frame in range(0, 500, 3):
        tab.get_by_role("slider").fill(str(frame))
        tab.get_by_role("slider").blur()
        shots.append(Image.open(io.BytesIO(tab.screenshot())).convert("RGB"))
    run.communicate()
palette = palette_for(shots[-1])
first, *rest = (shot.quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots)
first.save(HERE / "live.gif", save_all=True, append_images=rest, duration=120, loop=0)
