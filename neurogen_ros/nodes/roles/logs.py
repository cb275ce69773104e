"""Send the package's log through a node's, to the console and to ``/rosout``."""

import logging
from typing import Any


class _NodeHandler(logging.Handler):
    def __init__(self, logger: Any, replaced: list[logging.Handler]) -> None:
        super().__init__()
        self._logger, self.replaced = logger, replaced

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy allows each line of code only one severity.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())


def log_through(logger: Any) -> None:
    """Use a node's logger from now on, at its level. With None, go back to what was used before."""
    own = logging.getLogger("neurogen_ros")
    if own.handlers and isinstance(own.handlers[0], _NodeHandler):
        own.handlers = own.handlers[0].replaced
    if logger is not None:
        own.handlers = [_NodeHandler(logger, own.handlers)]
        own.setLevel(max(logging.INFO, int(logger.get_effective_level())))
