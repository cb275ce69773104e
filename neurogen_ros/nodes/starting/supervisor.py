"""Start a graph's nodes as child processes, with no need of ``launch``."""

import contextlib
import os
import signal
import subprocess
import sys
import time

from neurogen_ros.nodes.starting.graph import (
    PACKAGE,
    PARENT_VARIABLE,
    Graph,
    Process,
    claim_namespace,
    interrupted_status,
)
from neurogen_ros.process import HOLD_INTERRUPTS, deferred_signals

_GRACE = 1.5  # s between asking the nodes to end and killing them
_FINISHING = 10.0  # s more for those that must stop the robot or close the bag
_POLL = 0.02  # s


def supervise(graph: Graph) -> int:
    """Run the nodes until the leader ends, leave none behind, and return the leader's status."""
    children: dict[Process, subprocess.Popen[bytes]] = {}
    with claim_namespace(graph.namespace):
        try:
            for process in graph.processes:
                environment = os.environ | {PARENT_VARIABLE: str(os.getpid())} | process.environment
                children[process] = subprocess.Popen(_command(process), env=environment)
            with contextlib.suppress(KeyboardInterrupt):
                _wait(graph, children)
        finally:
            deferred_signals()
            _end(graph, children)
    status = children[graph.leader].returncode
    # Below zero, it was interrupted and then too slow to end.
    return status if status >= 0 else interrupted_status(graph.leader.executable)


def _command(process: Process) -> list[str]:
    command = [process.executable, *process.arguments]
    if process.package != PACKAGE:
        return command
    return [*HOLD_INTERRUPTS, sys.executable, "-P", "-m", f"{PACKAGE}.nodes.main", *command]


def _wait(graph: Graph, children: dict[Process, subprocess.Popen[bytes]]) -> None:
    while True:
        ended = [process for process, child in children.items() if child.poll() is not None]
        if graph.leader not in ended:
            time.sleep(_POLL)  # if Ctrl-C ended another node, ours is on its way
        if any(graph.is_ended_by(process, children[process].returncode) for process in ended):
            return


def _end(graph: Graph, children: dict[Process, subprocess.Popen[bytes]]) -> None:
    for child in children.values():
        child.send_signal(signal.SIGINT)
    deadline = time.monotonic() + _GRACE
    for process in (*graph.others, graph.leader):  # the plant is first
        if process not in children:
            continue
        child = children[process]
        extra = _FINISHING if process.executable in ("khepera_bridge", "recorder") else 0
        try:
            child.wait(max(0.0, deadline + extra - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
