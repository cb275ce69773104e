"""The names of a run folder's files, and the form of its checkpoint."""

from typing import Any

from neurogen_ros.formats.documents import Model

SETTINGS_FILE = "settings.yaml"
START_FILE = "start.json"
TASK_FOLDER = "task"
HISTORY_FILE = "history.csv"
CHECKPOINT_FILE = "checkpoint.json"
CHAMPION_FILE = "champion.json"
SUMMARY_FILE = "summary.json"
REPORT_FILE = "report.html"
FIGURES_FOLDER = "figures"
STUDY_FILE = "study.json"

RUN_FILES = (SETTINGS_FILE, HISTORY_FILE, CHECKPOINT_FILE, CHAMPION_FILE, SUMMARY_FILE, REPORT_FILE)
MAX_CHECKPOINT_BYTES = 2**29  # the largest population of the longest chromosomes fits


class Checkpoint(Model):
    """The keys of ``checkpoint.json``."""

    origin: dict[str, str]
    experiment: dict[str, Any] | None = None  # by dotted key, with a digest for each long value
    seconds: float
    evolution: dict[str, Any]
