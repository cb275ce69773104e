"""Imports point one way, and the docs and metadata keep up with the code."""

import ast
import graphlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

import neurogen_ros
from neurogen_ros import dependencies
from neurogen_ros.compiled.jit import KERNEL_PACKAGES
from neurogen_ros.nodes.main import NODES
from neurogen_ros.settings.manual import settings_page

PACKAGE = ROOT / "neurogen_ros"
LAYERS = [
    *("version", "errors", "dependencies", "process", "formats", "options", "user_code"),
    *("compiled", "network", "encodings", "plants", "tasks", "search", "settings", "drawing"),
    *("runs", "report", "view", "hardware", "api", "nodes", "cli"),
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
        ros = {name for name in names if re.match(r"rcl|launch|\w+_(msgs|srvs|interfaces)$", name)}
        assert not ros or layer_of(path) == "nodes", path
        assert not names & {"pickle", "marshal", "shelve"}, path


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, **options
    ).stdout


def test_no_module_imports_itself_by_any_path_however_lazily():
    def file_of(name):
        path = ROOT.joinpath(*name)
        return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

    def imported_by(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("neurogen_ros."):
                module = node.module.split(".")
                within = (file_of([*module, alias.name]) for alias in node.names)
                yield from (own if own.exists() else file_of(module) for own in within)

    order = graphlib.TopologicalSorter({path: set(imported_by(path)) for path in MODULES})
    assert len(list(order.static_order())) == len(MODULES)


def test_the_nodes_folders_import_in_one_order():
    order = ["messages", "starting", "roles", "main"]
    for path in PACKAGE.glob("nodes/*/*.py"):
        used = [name[2] for name in imports_of(path) if name[:2] == ["neurogen_ros", "nodes"]]
        assert all(order.index(own) <= order.index(path.parent.name) for own in used), path


def test_only_a_plants_own_tasks_and_drivers_name_it():
    naming = {
        str(path.relative_to(PACKAGE))
        for path in MODULES
        if re.search(r"plants\.(khepera|cartpole)", path.read_text()) and layer_of(path) != "plants"
    }
    tasks = ("driving", "maze", "exploration", "roaming", "balancing", "double_pole")
    assert naming == {
        *(f"tasks/{task}.py" for task in tasks),
        "hardware/firmware.py",
        "hardware/calibration.py",
    }


@pytest.mark.parametrize("arguments", ["evolve", "score", "study walker", "evolve task:=avoid"])
def test_help_needs_no_numba(arguments):
    code = f"import sys; from neurogen_ros import cli; cli._dispatch({arguments.split()} + ['-h'])"
    assert python(f"{code}; print('numba' in sys.modules)").endswith("False\n")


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
    ros = r"rcl\w+|launch\w*|ament\w+|\w+_(msgs|srvs|interfaces)"
    libraries = {name for name in imported if not re.fullmatch(ros, name)}
    assert libraries - {"neurogen_ros", "distributed"} == set(dependencies.MODULES)
    for module in dependencies.MODULES:
        names = {"PIL": "pillow", "yaml": "pyyaml", "serial": "pyserial"}
        name = (names | {"vl_convert": "vl-convert-python"}).get(module, module)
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
    } <= set(KERNEL_PACKAGES)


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
