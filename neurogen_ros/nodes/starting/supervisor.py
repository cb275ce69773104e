"""Start a graph's nodes as child processes, with no need of ``launch``."""

import contextlib
import os
import signal
import subprocess
import sys
import time

from neurogen_ros.errors import NeurogenError
from neurogen_ros.nodes.main import interrupted_status
from neurogen_ros.nodes.starting.graph import (
    PACKAGE,
    PARENT_VARIABLE,
    Graph,
    Process,
    claim_namespace,
)
from neurogen_ros.process import HOLD_INTERRUPTS, deferred_signals

_GRACE = 1.5  # s between asking the nodes to end and killing them


def supervise(graph: Graph) -> int:
    """Run the nodes until the leader ends, leave none behind, and return the leader's status."""
    children: dict[Process, subprocess.Popen[bytes]] = {}
    with claim_namespace(graph.namespace):
        try:
            for process in (graph.leader, *graph.others):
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
    module = [*HOLD_INTERRUPTS, sys.executable, "-P", "-m", f"{PACKAGE}.nodes.main"]
    return [*module * (process.package == PACKAGE), process.executable, *process.arguments]


def _wait(graph: Graph, children: dict[Process, subprocess.Popen[bytes]]) -> None:
    while (status := children[graph.leader].poll()) is None:
        for process in graph.others:
            if process.package == PACKAGE and children[process].poll() is not None:
                time.sleep(0.02)  # if Ctrl-C ended it, ours is on its way
                raise NeurogenError(_exit_message(process, children[process].returncode))
        time.sleep(0.02)
    if status < 0:
        raise NeurogenError(_exit_message(graph.leader, status))


def _exit_message(process: Process, status: int) -> str:
    how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"ended ({status})"
    return f"the node {process.executable} {how}, so the others were stopped"


def _end(graph: Graph, children: dict[Process, subprocess.Popen[bytes]]) -> None:
    for child in children.values():
        child.send_signal(signal.SIGINT)
    deadline = time.monotonic() + _GRACE
    for process in (*graph.others, graph.leader):  # the plant is first
        if process not in children:
            continue
        child = children[process]
        # These two must finish, to stop the robot and to close the bag.
        extra = 10 * (process.executable in ("khepera_bridge", "recorder"))
        try:
            child.wait(max(0.0, deadline + extra - time.monotonic()))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
