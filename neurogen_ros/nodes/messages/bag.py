"""Write a rosbag2 in MCAP, with the ``rosbags`` library and Jazzy's message definitions."""

import itertools
import time
from pathlib import Path
from typing import Any, Final, cast

from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from neurogen_ros.version import VERSION

_METADATA_VERSION: Final = 9  # Jazzy's
_FLUSH_PERIOD = 1.0  # s: the most that a killed recorder loses


def new_bag_path(folder: Path) -> Path:
    """Return ``bag`` in a folder, or ``bag2`` and so on if that is taken."""
    names = (f"bag{number if number > 1 else ''}" for number in itertools.count(1))
    return next(folder / name for name in names if not (folder / name).exists())


def storage_file(bag: Path) -> Path:
    """Return a bag's file of messages, under the only name that ``ros2 bag reindex`` finds."""
    return bag / f"{bag.name}_0.mcap"


class BagWriter:
    """A new bag."""

    def __init__(self, path: Path) -> None:
        self._store = get_typestore(Stores.ROS2_JAZZY)
        self._writer = Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_custom_data("neurogen_ros", VERSION)
        self._writer.open()
        self._storage = cast(Any, self._writer.storage)
        self._storage.path = self._storage.path.rename(storage_file(path))
        self._connections: dict[str, interfaces.Connection] = {}
        self._flushed_at, self._unflushed = time.monotonic(), False

    def add(self, topic: str, type_name: str, *, latched: bool) -> None:
        """Declare a topic, so that playback offers it as it was offered."""
        durability, unlimited = interfaces.QosDurability, interfaces.QosTime(0, 0)
        qos = interfaces.Qos(
            history=interfaces.QosHistory.KEEP_LAST,
            depth=10,
            reliability=interfaces.QosReliability.RELIABLE,
            durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
            deadline=unlimited,
            lifespan=unlimited,
            liveliness=interfaces.QosLiveliness.AUTOMATIC,
            liveliness_lease_duration=unlimited,
            avoid_ros_namespace_conventions=False,
        )
        self._connections[topic] = self._writer.add_connection(
            topic, type_name, typestore=self._store, offered_qos_profiles=[qos]
        )

    def write(self, topic: str, nanoseconds: int, data: bytes | memoryview) -> None:
        """Add a serialised message."""
        self._writer.write(self._connections[topic], nanoseconds, data)
        self._unflushed = True

    def flush_if_due(self) -> None:
        """End the chunk now and then; the library would hold a megabyte in memory."""
        if self._unflushed and time.monotonic() - self._flushed_at > _FLUSH_PERIOD:
            if self._storage.chunk.bio.tell():
                self._storage.close_chunk()
            self._storage.bio.flush()
            self._flushed_at, self._unflushed = time.monotonic(), False

    def close(self) -> None:
        """Write the index and ``metadata.yaml``."""
        self._writer.close()

    def types(self, type_name: str) -> Any:
        """Return the library's class for a type."""
        return self._store.types[type_name]

    def encode(self, message: Any) -> memoryview:
        """Serialise an instance of one of those classes."""
        return self._store.serialize_cdr(message, message.__msgtype__)

    def decode(self, data: bytes, type_name: str) -> Any:
        """Deserialise a message."""
        return self._store.deserialize_cdr(data, type_name)
