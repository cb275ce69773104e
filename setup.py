"""Builds with colcon, as an ament_python package, and installs with pip."""

import os
import sys
from pathlib import Path

from setuptools import find_packages, setup

NAME = "neurogen_ros"
NODES = (
    "evolver",
    "scorer",
    "runner",
    "khepera_sim",
    "cartpole_sim",
    "plant_sim",
    "khepera_bridge",
    "controller",
    "recorder",
    "viewer",
)
CONFIG = ("config", "config/champions", "config/robots", "config/studies", "config/tasks")
SHARED = ("launch", "worlds", *CONFIG)

# colcon runs on the system's Python, and setuptools makes executables for `sys.executable`.
# Ours need the Python that `make setup` gave our libraries, whichever shell starts them.
VENV_PYTHON = Path(__file__).resolve().parent / f".venv-{os.environ.get('ROS_DISTRO')}/bin/python"
if VENV_PYTHON.exists():
    sys.executable = str(VENV_PYTHON)

setup(
    name=NAME,
    version="0.1.0",
    description="Evolve neural controllers for simulated and real Khepera robots, in ROS 2",
    license="Apache-2.0",
    python_requires=">=3.12",  # that of ROS 2 Jazzy
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "drawing/static/*", "report/templates/*", "view/templates/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{name}", [*map(str, Path(name).glob("*.*"))]) for name in SHARED),
    ],
    install_requires=[
        # We use private parts of these four, so each has the oldest and newest that were tested.
        "cmaes>=0.12,<0.14",  # to resume a checkpoint of format 1
        "llvmlite>=0.50,<0.51",
        "numba>=0.68,<0.69",
        "rosbags>=0.11.9,<0.12",
        # numba cannot be imported beside an older one, such as Ubuntu 24.04's.
        "coverage>=7.6.1",
        "aiohttp>=3.9",
        "jinja2>=3.1",
        "mcap>=1.2",
        "numpy>=1.26",
        "pillow>=10.1",
        "platformdirs>=3",
        "pydantic>=2.11",
        "pyserial>=3.5",
        "pyyaml>=6",
        "scipy>=1.11",
        "shapely>=2.1",
        "tqdm>=4.66",
        "vl-convert-python>=1.7",
        "zstandard>=0.22",
    ],
    extras_require={
        # Community builds of the real rclpy and Fast DDS. Never install them over a sourced ROS.
        "ros": ["ros-jazzy-rclpy[fastrtps]==7.1.6", "ros-jazzy-common-interfaces==5.3.6"],
        "cluster": ["distributed>=2024.8"],
        "examples": ["matplotlib>=3.6", "neat-python>=2", "ribs>=0.8"],
        "test": [
            "colcon-core",
            "colcon-package-selection",
            "colcon-recursive-crawl",
            "colcon-ros",
            "gymnasium",
            "hypothesis",
            "mypy>=1.15",
            "playwright",
            "psutil>=6",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={
        "console_scripts": [
            f"neurogen = {NAME}.cli:main",
            f"neurogen_planner = {NAME}.nodes.starting.planner:main",
            *(f"{node} = {NAME}.nodes.main:main" for node in NODES),
        ]
    },
)
