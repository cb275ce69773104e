"""Where the live page listens."""

import socket

from neurogen_ros.errors import NeurogenError

HOST = "127.0.0.1"


def listening_socket(port: int | None) -> socket.socket:
    """Listen on loopback: on a port, or on any that is free."""
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise NeurogenError(f"view_port: cannot listen on {HOST}:{port}: {reason}") from None
