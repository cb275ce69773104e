"""What the live page and the reports cost."""

import contextlib
import json
import os
import re
import shutil
import threading
import time
import urllib.request
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.common import neurogen, say, start, timed

REPEATS = 3
WINDOWS, WINDOW_SECONDS = 8, 3
EVOLUTIONS = ("maze target:=null evaluation:=service", "walker workers:=1", "walker")
# By a word of each one's command line.
WATCHED = {name: name for name in ("evolver", "khepera_sim", "controller", "viewer")}
WATCHED["--type=renderer"] = "the page"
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
# The least that a browser can be asked to draw at the page's rate.
ONE_SQUARE = """<canvas id=square width=40 height=40></canvas><script>
  const pen = square.getContext("2d");
  setInterval(() => { pen.reset(); pen.fillRect(30 * Math.random(), 0, 9, 9); }, 1000 / 21);
</script>"""


@contextlib.contextmanager
def served(command):
    """Give the address of a command's live page, and end the command afterwards."""
    with start(*command.split(), view=True) as run:
        try:
            matches = (re.search(r"Live page: (\S+)", line) for line in run.stderr)
            address = next(filter(None, matches))[1]
            threading.Thread(target=run.stderr.read, daemon=True).start()  # or its pipe would fill
            yield address
        finally:
            run.terminate()
            run.wait()


@contextlib.contextmanager
def new_tab():
    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium")))
        yield playwright.chromium.launch(executable_path=next(found, None)).new_page()


def opened(tab, address):
    tab.goto(address)
    tab.locator(".picture svg + svg > *").first.wait_for(state="attached")
    return tab


@contextlib.contextmanager
def streamed(address):
    """Take the page's events and draw nothing, which is all that a tab on another machine costs."""
    done = threading.Event()

    def read():
        with urllib.request.urlopen(f"{address}events") as events:
            while not done.is_set() and events.read1():
                pass

    threading.Thread(target=read, daemon=True).start()
    yield
    done.set()


def rate_in_a_window(folder):
    """Generations a second, between two checkpoints that are yet to be written."""
    marks = []
    for seconds in 1.2, WINDOW_SECONDS:
        time.sleep(seconds)
        state = json.loads(Path(folder, "checkpoint.json").read_text())
        marks.append((state["evolution"]["counters"]["generations"], state["seconds"]))
    generations, seconds = np.diff(marks, axis=0)[0]
    return generations / seconds


def shares_kept(tab, address, folder):
    """Return the share of its rate that a run keeps in each case, in one round of them all."""
    tab.set_content(ONE_SQUARE)
    rates = {"one moving square, and no page": rate_in_a_window(folder)}
    opened(tab, address)
    rates["the page"] = rate_in_a_window(folder)
    tab.goto("about:blank")
    closed = rate_in_a_window(folder)
    with streamed(address):
        rates["the page, drawn elsewhere"] = rate_in_a_window(folder)
    return {case: rate / closed for case, rate in rates.items()}


def view():
    """The live page's frames a second, and the share of its rate that evolution keeps."""
    with new_tab() as tab:
        for command in "run maze", "run roam", "run cartpole":
            with served(command) as address:
                say(f"{command}: {opened(tab, address).evaluate(COUNT_FRAMES):.1f} frames a second")
        for number, keys in enumerate(EVOLUTIONS):
            with served(f"evolve {keys} generations:=1000000 out:={number}") as address:
                frames = opened(tab, address).evaluate(COUNT_FRAMES)
                tab.goto("about:blank")
                # A machine's pace drifts, so the cases take turns within one run.
                rounds = [shares_kept(tab, address, str(number)) for _ in range(WINDOWS)]
            say(f"evolve {keys}: {frames:.1f} frames a second. Of its rate it keeps, with")
            for case in rounds[0]:
                shares = np.percentile([own[case] for own in rounds], (50, 0, 100))
                say("  {}: {:.0%} ({:.0%} to {:.0%})".format(case, *shares))


def memory():
    """Megabytes of each node and of the open page, every tenth of MINUTES (default 60)."""
    command = "evolve evaluation:=service target:=null generations:=100000000 out:=run"
    with new_tab() as tab, served(command) as address:
        opened(tab, address)
        for _ in range(10):
            tab.wait_for_timeout(6000 * float(os.environ.get("MINUTES", "60")))
            children = psutil.Process().children(recursive=True)
            sizes = {
                name: own["memory_info"].rss / 1e6
                for own in (child.as_dict(["cmdline", "memory_info"]) for child in children)
                for name in WATCHED.keys() & " ".join(own["cmdline"] or ()).split()
            }
            assert sizes.keys() == WATCHED.keys(), f"only these still run: {', '.join(sizes)}"
            figures = (f"{WATCHED[name]} {size:.0f}" for name, size in sorted(sizes.items()))
            generations = Path("run/history.csv").read_bytes().count(b"\n") - 1
            say(f"{generations:,} generations: {', '.join(figures)}")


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


BENCHMARKS = view, memory, reports
