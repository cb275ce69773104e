"""What the live page and the reports cost."""

import contextlib
import json
import re
import shutil
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.common import neurogen, say, start, timed

REPEATS = 3
WINDOWS, WINDOW_SECONDS = 8, 3
EVOLUTIONS = ("maze target:=null evaluation:=service", "walker workers:=1", "walker")
# Counts the browser's own frames in which the moving layer is new.
COUNT_FRAMES = """async () => {
  let frames = 0, last;
  const began = performance.now();
  while (performance.now() - began < 4000) {
    await new Promise(requestAnimationFrame);
    const drawn = document.querySelector(".picture svg + svg").firstChild;
    frames += drawn !== last;
    last = drawn;
  }
  return frames / (performance.now() - began) * 1000;
}"""


@contextlib.contextmanager
def served(command):
    """Give the address of a command's live page, and end the command afterwards."""
    with start(*command.split(), view=True) as run:
        try:
            yield next(filter(None, (re.search(r"Live page: (\S+)", line) for line in run.stderr)))[
                1
            ]
        finally:
            run.terminate()
            run.communicate()


def opened(tab, address):
    tab.goto(address)
    tab.locator(".picture svg + svg > *").first.wait_for(state="attached")
    return tab


def rate_in_a_window(folder):
    """Generations a second, between two checkpoints that are yet to be written."""
    marks = []
    for seconds in 1.2, WINDOW_SECONDS:
        time.sleep(seconds)
        state = json.loads(Path(folder, "checkpoint.json").read_text())
        marks.append((state["evolution"]["counters"]["generations"], state["seconds"]))
    generations, seconds = np.diff(marks, axis=0)[0]
    return generations / seconds


def processor_seconds(word):
    own = [child for child in psutil.Process().children(True) if word in " ".join(child.cmdline())]
    return sum(sum(child.cpu_times()[:2]) for child in own)


def view():
    """The live page's frames a second, and the share of its rate that evolution keeps."""
    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium")))
        tab = playwright.chromium.launch(executable_path=next(found, None)).new_page()
        for command in "run maze", "run roam", "run cartpole":
            with served(command) as address:
                say(f"{command}: {opened(tab, address).evaluate(COUNT_FRAMES):.1f} frames a second")
        for number, keys in enumerate(EVOLUTIONS):
            with served(f"evolve {keys} generations:=1000000 out:={number}") as address:
                frames, shares, loads = opened(tab, address).evaluate(COUNT_FRAMES), [], []
                # A machine's pace drifts, so the tab is open and closed by turns within one run.
                for _ in range(WINDOWS):
                    tab.goto("about:blank")
                    closed = rate_in_a_window(str(number))
                    opened(tab, address)
                    before = np.array([*map(processor_seconds, ("viewer", "chromium"))])
                    seconds, rate = timed(lambda: rate_in_a_window(str(number)))
                    loads.append(
                        ([*map(processor_seconds, ("viewer", "chromium"))] - before) / seconds
                    )
                    shares.append(rate / closed)
            viewer, browser = np.median(loads, axis=0)
            kept = "{:.0%} ({:.0%} to {:.0%})".format(*np.percentile(shares, (50, 0, 100)))
            say(f"evolve {keys}: {frames:.1f} frames a second, and {kept} of its rate")
            say(f"  of a core, the viewer takes {viewer:.0%} and the browser {browser:.0%}")


def reports():
    """The time and the size of each kind of report, and the time of each export."""
    sources = {
        "maze": ("evolve", "maze"),
        "roam": ("evolve", "roam", "generations:=5"),
        "large": (
            "evolve",
            "maze",
            "robot:=ring48",
            "growth.width:=256",
            "growth.height:=256",
            "generations:=2",
        ),
        "study": ("study", "walker"),
        "minute/bag": ("run", "duration:=60", "speed:=0", "record:=true"),
        "hour/bag": ("run", "duration:=3600", "speed:=0", "record:=true"),
    }
    for source, command in sources.items():
        neurogen(*command, out=Path(source).parts[0])
        seconds = min(timed(lambda: neurogen("report", source))[0] for _ in range(REPEATS))
        say(f"{source}: {seconds:.1f} s, {Path(source, 'report.html').stat().st_size / 1e6:.1f} MB")
    for source, out in ("maze", "a.gif"), ("maze", "a.csv"), ("hour/bag", "b.csv"):
        seconds = timed(lambda: neurogen("export", source, out=out))[0]
        say(f"export {source} out:={out}: {seconds:.1f} s, {Path(out).stat().st_size / 1e6:.1f} MB")


BENCHMARKS = view, reports
