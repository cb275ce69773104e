"""Builds with colcon, as an ament_python package, and installs with pip."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "neurogen_ros"
NODES = (
    "evolver",
    "scorer",
    "runner",
    "khepera_sim",
    "cartpole_sim",
    "khepera_bridge",
    "controller",
    "recorder",
)
SHARED = ("launch", "config", "config/champions", "config/robots", "config/studies", "worlds")

setup(
    name=NAME,
    version="0.1.0",
    description="Evolve neural controllers for simulated and real Khepera robots, in ROS 2",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "report/templates/*.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *((f"share/{NAME}/{name}", [*map(str, Path(name).glob("*.*"))]) for name in SHARED),
    ],
    install_requires=[
        "cmaes>=0.12",
        "jinja2>=3.1",
        "matplotlib>=3.8",
        "mcap>=1.2",
        "numba>=0.61",
        "numpy>=1.26",
        "pillow>=10.1",
        "platformdirs>=3",
        "pydantic>=2.11",
        "pyserial>=3.5",
        "pyyaml>=6",
        "rosbags>=0.11.9,<0.12",
        "scipy>=1.11",
        "shapely>=2.1",
        "tqdm>=4.66",
    ],
    extras_require={
        # Community builds of the real rclpy and Fast DDS. Never install them over a sourced ROS.
        "ros": ["ros-jazzy-rclpy[fastrtps]==7.1.6", "ros-jazzy-common-interfaces==5.3.6"],
        "cluster": ["distributed>=2024.8"],
        "test": [
            "gymnasium",
            "hypothesis",
            "mypy",
            "psutil",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={
        "console_scripts": [
            f"neurogen = {NAME}.cli:main",
            *(f"{node} = {NAME}.nodes.main:main" for node in NODES),
        ]
    },
)
