"""Move the tests to the Python that `make setup` made, since colcon starts them on the system's."""

import os
import sys
from pathlib import Path


def pytest_addoption(pluginmanager):  # the one hook that comes before test/conftest.py's imports
    python = Path(__file__).resolve().parent / f".venv-{os.environ.get('ROS_DISTRO')}/bin/python"
    if sys.prefix == sys.base_prefix and python.exists():
        pluginmanager.get_plugin("capturemanager").stop_global_capturing()
        os.execv(python, [python, *sys.orig_argv[1:]])
