"""Pictures and pages, from a run folder, a study folder or a bag."""

from pathlib import Path

import jinja2

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.run_files import CHAMPION_FILE, REPORT_FILE, STUDY_FILE
from neurogen_ros.report.page import Page
from neurogen_ros.runs.files import write_whole
from neurogen_ros.tasks.files.task import TaskFile


def write_report(source: Path, task_file: TaskFile | None = None) -> Path:
    """Write ``report.html`` in a folder, or beside a bag's file, and return its path.

    A run or a study that was made with a user's task file needs that again.
    """
    if not source.exists():
        raise NeurogenError(f"there is no {source}")
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__), autoescape=True)
    path = source / REPORT_FILE if source.is_dir() else source.with_suffix(".html")
    write_whole(path, templates.get_template("page.html").render(page=_page(source, task_file)))
    return path


def _page(source: Path, task_file: TaskFile | None) -> Page:
    # Each kind has slow imports of its own.
    if (source / STUDY_FILE).is_file():
        from neurogen_ros.report.study_page import study_page

        return study_page(source, task_file)
    if (source / CHAMPION_FILE).is_file():
        from neurogen_ros.report.run_page import run_page

        return run_page(source, task_file)
    if task_file:
        raise NeurogenError("task: has no effect: a bag is drawn as it was recorded")
    from neurogen_ros.report.bag_page import bag_page

    return bag_page(source)
