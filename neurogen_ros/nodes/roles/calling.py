"""Call other nodes' services, with patience for one that starts, restarts or says "not yet"."""

import logging
import math
import select
import sys
import time
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from neurogen_ros.errors import NeurogenError
from neurogen_ros.formats.documents import Model
from neurogen_ros.nodes.messages import services
from neurogen_ros.nodes.messages.replies import Done
from neurogen_ros.nodes.messages.requests import Empty
from neurogen_ros.nodes.messages.services import NotYetError
from neurogen_ros.nodes.roles.base import IDLE, QUIET_WAIT, NeurogenNode
from neurogen_ros.nodes.starting.graph import in_graph

_log = logging.getLogger(__name__)

TRIES = 3
STARTING_TIME = 120.0  # s for a node to appear at first, if no graph watches over it
RETURNING_TIME = 20.0  # s for it to come back
REPLY_TIME = 3.0  # s
_POLL = 0.01  # s


class Caller:
    """A node's clients of our services. A node that is gone or hangs raises a NeurogenError."""

    def __init__(self, node: NeurogenNode) -> None:
        self._node = node
        self._clients: dict[str, Any] = {}

    def call[ModelT: BaseModel](
        self,
        service: str,
        values: Model,
        reply: type[ModelT],
        work: float = 0.0,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> ModelT:
        """Return a service's reply, repeating the request while the node says "not yet".

        ``work`` is the seconds that answering may take. ``meanwhile`` is called between repeats.
        """
        deadline, told = time.monotonic() + RETURNING_TIME, False
        while True:
            try:
                return services.decode_reply(
                    self._exchange(service, values, REPLY_TIME + work), service, reply
                )
            except NotYetError as error:
                meanwhile()
                if error.patient:
                    if not told:
                        _log.warning("Waiting: %s", error)
                    told, deadline = True, time.monotonic() + RETURNING_TIME
                    self._pass_on_enter()
                elif time.monotonic() > deadline:
                    raise NeurogenError(f"{service}: {error}") from None
                time.sleep(IDLE if error.patient else _POLL)

    def is_offered(self, service: str) -> bool:
        """Return whether a service is there, or appears within a few seconds."""
        return self._node.spin_until(self._client(service).service_is_ready, QUIET_WAIT, _POLL)

    def _client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = self._node.create_client(services.Service, service)
        return self._clients[service]

    def _exchange(self, service: str, values: Model, timeout: float) -> Any:
        # Compiling takes as long as the machine needs, and a graph ends if a node dies.
        first_patience = math.inf if in_graph() else STARTING_TIME
        patience = RETURNING_TIME if service in self._clients else first_patience
        client, request = self._client(service), services.encode_request(values)
        for _ in range(TRIES):
            if not self.is_offered(service):
                _log.info(
                    "Waiting for a node to offer %s", self._node.resolve_service_name(service)
                )
                if not self._node.spin_until(client.service_is_ready, patience - QUIET_WAIT, _POLL):
                    raise NeurogenError(f"{service}: no node has offered it for {patience:.0f} s")
            # spin_until_future_complete leaks tasks on Jazzy, and slows with every call.
            future = client.call_async(request)
            if self._node.spin_until(future.done, timeout, IDLE):
                return future.result()
            client.remove_pending_request(future)
            patience = RETURNING_TIME
        raise NeurogenError(
            f"{service}: no reply to {TRIES} tries of {timeout:.0f} s; the node hangs"
        )

    def _pass_on_enter(self) -> None:
        if sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline():
            self.call("plant/continue", Empty(), Done)
