"""Serve the page, and stream to each tab the latest of everything. A tab can send nothing back."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import jinja2
from aiohttp import web

from neurogen_ros.view.address import HOST, listening_socket

END = "end"  # the last event
_OWN_NAMES = (HOST, "localhost", "::1")
_POLICY = "default-src 'none'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; "
_POLICY += "script-src 'unsafe-inline'"
_CLOSING_TIME = 0.25  # s that a slow tab gets to take the last event


class Server:
    """Keeps only the latest event of each name, so a tab that is slow skips some.

    Attributes:
        was_opened: Whether any tab has connected.
    """

    def __init__(self, port: int | None) -> None:
        self._socket = listening_socket(port)
        self.address = f"http://{HOST}:{self._socket.getsockname()[1]}/"
        self.was_opened = False
        self._latest: dict[str, bytes] = {}  # in the order of posting
        self._tabs: set[asyncio.Event] = set()
        loaders = (
            jinja2.PackageLoader("neurogen_ros.view"),
            jinja2.PackageLoader("neurogen_ros.drawing", "static"),
        )
        templates = jinja2.Environment(loader=jinja2.ChoiceLoader(loaders))
        self._page = templates.get_template("live.html").render()

    @property
    def has_tabs(self) -> bool:
        """Whether a tab is open."""
        return bool(self._tabs)

    def post(self, name: str, data: Any) -> None:
        """Replace an event. This never waits."""
        event = f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
        if event != self._latest.get(name):
            self._latest.pop(name, None)
            self._latest[name] = event
            for news in self._tabs:
                news.set()

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """Serve from the running loop."""
        application = web.Application(middlewares=[_only_by_our_own_name])
        application.add_routes([web.get("/", self._send_page), web.get("/events", self._stream)])
        runner = web.AppRunner(
            application, access_log=None, handler_cancellation=True, shutdown_timeout=_CLOSING_TIME
        )
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        try:
            yield
        finally:
            await runner.cleanup()

    async def _send_page(self, _: web.Request) -> web.Response:
        headers = {"Content-Security-Policy": _POLICY}
        return web.Response(text=self._page, content_type="text/html", headers=headers)

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        news, sent = asyncio.Event(), dict[str, bytes]()
        self._tabs.add(news)
        self.was_opened = True
        try:
            with contextlib.suppress(ConnectionError):  # the tab was closed
                await response.prepare(request)
                while END not in sent:
                    fresh = [own for name, own in self._latest.items() if sent.get(name) is not own]
                    sent = dict(self._latest)
                    news.clear()
                    await response.write(b"".join(fresh))
                    if END not in sent:
                        await news.wait()
        finally:
            self._tabs.remove(news)
        return response


@web.middleware
async def _only_by_our_own_name(request: web.Request, handler: Any) -> web.StreamResponse:
    """Another site's page could otherwise read ours, by pointing its name at this host."""
    if request.url.host not in _OWN_NAMES:
        raise web.HTTPForbidden
    return await handler(request)
