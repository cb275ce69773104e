"""Imports point one way, and the docs and metadata keep up with the code."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from helpers import ROOT

import neurogen_ros
from neurogen_ros import dependencies
from neurogen_ros.encodings import ENCODINGS
from neurogen_ros.nodes.main import NODES
from neurogen_ros.search import SEARCHES
from neurogen_ros.settings.manual import settings_page
from neurogen_ros.settings.schema import Experiment
from neurogen_ros.tasks import TASKS

PACKAGE = ROOT / "neurogen_ros"
LAYERS = [
    *("version", "errors", "dependencies", "process", "formats", "settings", "compiled", "network"),
    *(
        "encodings",
        "plants",
        "tasks",
        "search",
        "runs",
        "report",
        "hardware",
        "api",
        "nodes",
        "cli",
    ),
]
MODULES = [path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_imports_point_one_way():
    wrong = [
        f"{path} imports {'.'.join(name)}"
        for path in MODULES
        for name in imports_of(path)
        if name[0] == "neurogen_ros"
        and name[1:]
        and LAYERS.index(name[1]) > LAYERS.index(layer_of(path))
    ]
    assert wrong == []


def test_only_the_nodes_import_ros_and_nothing_imports_pickle():
    for path in MODULES:
        names = {name[0] for name in imports_of(path)}
        ros = {name for name in names if re.match(r"rcl|launch|\w+_(msgs|interfaces)$", name)}
        assert not ros or layer_of(path) == "nodes", path
        assert not names & {"pickle", "marshal", "shelve"}, path


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def test_the_settings_need_no_numba():
    code = (
        "import sys, neurogen_ros.cli, neurogen_ros.settings.manual; print('numba' in sys.modules)"
    )
    assert python(code) == "False\n"


def test_the_launch_files_import_only_what_the_systems_python_has():
    ros = {"launch", "launch_ros", "ament_index_python"}
    waiting, seen = [*(ROOT / "launch").glob("*.py")], set()
    while waiting:
        seen.add(path := waiting.pop())
        for name in imports_of(path):
            if name[0] == "neurogen_ros":
                waiting += {ROOT.joinpath(*name).with_suffix(".py")} - seen
            else:
                assert name[0] in ros | sys.stdlib_module_names, path
    assert PACKAGE / "nodes" / "starting" / "launch_plan.py" in seen


def test_every_library_is_declared_and_those_whose_private_parts_we_use_are_bounded():
    declared = (ROOT / "setup.py").read_text()
    imported = {name[0] for path in MODULES for name in imports_of(path)} - sys.stdlib_module_names
    ros = r"rcl\w+|launch\w*|ament\w+|\w+_(msgs|interfaces)"
    libraries = {name for name in imported if not re.fullmatch(ros, name)}
    assert libraries - {"neurogen_ros", "distributed"} == set(dependencies.MODULES)
    for module in dependencies.MODULES:
        name = {"PIL": "pillow", "yaml": "pyyaml", "serial": "pyserial"}.get(module, module)
        bound = r",<[\d.]+" if name in ("numba", "llvmlite", "rosbags", "cmaes") else ""
        assert re.search(rf'"{name}>=[\d.]+{bound}"', declared), name


def test_a_change_to_any_kernels_source_moves_the_cache():
    shutil.copytree(PACKAGE, "neurogen_ros")
    code = "from neurogen_ros.compiled.jit import cache_folder; print(cache_folder())"
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache", "PYTHONPATH": "."}
    folders = [python(code, env=environment)]
    for callee in "compiled/lanes.py", "formats/profile.py":
        with Path("neurogen_ros", callee).open("a") as file:
            file.write("\n")
        folders.append(python(code, env=environment))
    assert len(set(folders)) == 3
    assert {
        layer_of(path)
        for path in MODULES
        if re.search(r"^@(kernel|inlined)", path.read_text(), re.M)
    } <= set(LAYERS[4:11])


@pytest.mark.parametrize(
    ("key", "registry"), [("task", TASKS), ("encoding", ENCODINGS), ("search", SEARCHES)]
)
def test_the_schema_names_what_is_registered(key, registry):
    assert set(get_args(Experiment.model_fields[key].annotation)) == set(registry)


def test_the_metadata_agrees():
    setup = (ROOT / "setup.py").read_text()
    assert f'version="{neurogen_ros.__version__}"' in setup
    assert f"<version>{neurogen_ros.__version__}<" in (ROOT / "package.xml").read_text()
    assert all(f'"{node}"' in setup for node in NODES)


def test_the_settings_page_is_current():
    # To renew it: python -m neurogen_ros.settings.manual > docs/settings.md
    assert (ROOT / "docs" / "settings.md").read_text() == settings_page()


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"
