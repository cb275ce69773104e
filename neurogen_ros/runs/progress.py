"""Show progress: a bar on a terminal, and a plain line now and then anywhere else."""

import logging
import sys

from tqdm import tqdm

_log = logging.getLogger(__name__)
_WORDS = "{desc} {n_fmt}/{total_fmt}{postfix}, at most {remaining} left"


class _Lines:
    """Where tqdm writes when nothing can be redrawn."""

    last = ""

    def write(self, text: str) -> None:
        line = text.strip()
        if line and line != self.last and "at most ?" not in line:  # no estimate yet
            self.last = line
            _log.info(line)

    def flush(self) -> None:
        """The log flushes itself."""


def progress_bar(counted: str, done: int, total: int) -> "tqdm[None]":
    """Return a bar, which is silent unless the package's log shows information."""
    terminal = sys.stderr.isatty()
    return tqdm(
        desc=counted,
        initial=done,
        total=total,
        file=sys.stderr if terminal else _Lines(),
        bar_format="{bar:20} " + _WORDS if terminal else _WORDS,
        mininterval=0.1 if terminal else 2.0,
        miniters=1,
        smoothing=0.1,
        disable=not _log.isEnabledFor(logging.INFO),
    )
