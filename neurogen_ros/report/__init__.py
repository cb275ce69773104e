"""Pages, from a run folder, a study folder or a bag."""

import re
from collections import Counter
from pathlib import Path

import jinja2

from neurogen_ros.drawing import svg
from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.run_files import CHAMPION_FILE, FIGURES_FOLDER, REPORT_FILE, STUDY_FILE
from neurogen_ros.report.page import Page
from neurogen_ros.runs.files import write_whole, writing
from neurogen_ros.tasks.files.stored import TaskFile

_LOADERS = jinja2.PackageLoader(__name__), jinja2.PackageLoader("neurogen_ros.drawing", "static")


def write_report(source: Path, task_file: TaskFile | None = None, *, pdf: bool = False) -> Path:
    """Write ``report.html`` and its figures in a folder, or beside a bag's file. Return its path.

    A run or a study that was made with a user's task file needs that again.
    """
    if not source.exists():
        raise NeurogenError(f"there is no {source}")
    path, figures = source / REPORT_FILE, source / FIGURES_FOLDER
    if not source.is_dir():
        path, figures = source.with_suffix(".html"), source.with_name(f"{source.stem}_figures")
    page = _page(source, task_file)
    _save_figures(page, figures, pdf=pdf)
    templates = jinja2.Environment(loader=jinja2.ChoiceLoader(_LOADERS), autoescape=True)
    write_whole(path, templates.get_template("page.html").render(page=page, figures=figures.name))
    return path


def _save_figures(page: Page, folder: Path, *, pdf: bool) -> None:
    uses = Counter[str]()
    with writing(folder):
        folder.mkdir(exist_ok=True)
        for picture in page.pictures():
            name = re.sub(r"\W+", "_", picture.name, flags=re.ASCII)[:100]  # a user's may be in it
            uses[name] += 1
            path = folder / (f"{name}-{uses[name]}.svg" if uses[name] > 1 else f"{name}.svg")
            drawing = svg.sheet(name, [picture], 1).svg()
            path.write_text(drawing, encoding="utf-8")
            if pdf or path.with_suffix(".pdf").exists():  # or it would be out of date
                import vl_convert

                path.with_suffix(".pdf").write_bytes(vl_convert.svg_to_pdf(drawing))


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
