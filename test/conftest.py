import itertools
import json
import logging
import os
import shutil
import signal
from pathlib import Path

import pytest
from helpers import PATIENCE, Program, wait_until
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since the first example of a kernel's test compiles it.
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=100,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("quick")

# Each worker of each run has a ROS domain of its own, and each test a namespace.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
_RUN = os.getppid() if "PYTEST_XDIST_WORKER" in os.environ else os.getpid()
os.environ["ROS_DOMAIN_ID"] = str(1 + (4 * _RUN + _WORKER) % 100)
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_numbers = itertools.count()

# If a script that runs the tests ignores these, the programs that they start must not inherit that.
for _number in signal.SIGQUIT, signal.SIGTSTP:
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logging.getLogger("neurogen_ros").setLevel(logging.WARNING)


@pytest.fixture
def namespace():
    return f"/t{os.getpid()}_{next(_numbers)}"


@pytest.fixture
def spawn():
    """Start our programs, and kill whichever of them are left when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(Program(*arguments, **options))
        return started[-1]

    yield start
    for program in started:
        program.kill()


@pytest.fixture
def probe(namespace):
    from ros_helpers import Probe

    node = Probe(namespace)
    yield node
    node.close()


@pytest.fixture
def tab():
    """A tab of headless Chromium, whose console must stay free of errors."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        found = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium")))
        path = next(found, playwright.chromium.executable_path)
        if not Path(path).exists():
            pytest.skip("needs Chromium, which `make browser` installs")
        browser = playwright.chromium.launch(executable_path=path)
        page, errors = browser.new_page(), []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", errors.append)
        yield page
        browser.close()
    assert errors == []


@pytest.fixture
def emulator(spawn):
    """Start ``neurogen emulate``. The result has its ``port``, and ``wire()`` gives its log."""

    def start(**keys):
        program = spawn("emulate", "log:=wire.jsonl", *(f"{k}:={v}" for k, v in keys.items()))
        program.port = wait_until(lambda: program.stdout.strip())
        program.wire = lambda: [
            json.loads(line) for line in Path("wire.jsonl").read_text().split("\n")[:-1]
        ]
        return program

    return start
