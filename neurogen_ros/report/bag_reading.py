"""Read the messages of a rosbag2: ours, ``ros2 bag record``'s, or one whose recorder was killed."""

import logging
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mcap import records
from mcap.stream_reader import StreamReader
from rosbags.rosbag2 import Reader, ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from neurogen_ros.errors import NeurogenError

_log = logging.getLogger(__name__)

_LARGEST_RECORD = 2**28  # bytes

Wanted = Callable[[str, str], bool]  # (topic, type)
Raw = tuple[str, str, bytes]  # topic, type, data


def read_messages(source: Path, wanted: Wanted) -> Iterator[tuple[str, str, Any]]:
    """Yield (topic, type, message). Types come from Jazzy's definitions, never from the bag's."""
    store = get_typestore(Stores.ROS2_JAZZY)
    try:
        for topic, type_name, data in _raw_messages(source, wanted):
            yield topic, type_name, store.deserialize_cdr(data, type_name)
    except (ReaderError, SerdeError, struct.error, UnicodeError, AssertionError) as error:
        raise NeurogenError(f"{source}: not a bag that can be read: {error}") from None


def _raw_messages(source: Path, wanted: Wanted) -> Iterator[Raw]:
    if (source / "metadata.yaml").is_file() and _is_compressed(source):
        yield from _indexed(source, wanted)
        return
    # Go by the storage: a killed recorder leaves no metadata.yaml, and rosbags passes over any
    # topic whose entry there differs from the storage's.
    files = (
        sorted(source.iterdir(), key=lambda f: (len(f.name), f.name))
        if source.is_dir()
        else [source]
    )
    storage = [file for file in files if file.suffix in (".mcap", ".db3") and file.is_file()]
    if not storage:
        raise NeurogenError(f"{source}: not a run folder with a champion, a study folder or a bag")
    for file in storage:
        yield from (_streamed if file.suffix == ".mcap" else _indexed)(file, wanted)


def _is_compressed(folder: Path) -> bool:
    with Reader(folder) as reader:
        return reader.compression_mode in ("file", "message")


def _indexed(path: Path, wanted: Wanted) -> Iterator[Raw]:
    with Reader(path) as reader:
        connections = [c for c in reader.connections if wanted(c.topic, c.msgtype)]
        for connection, _, data in reader.messages(connections) if connections else ():
            yield connection.topic, connection.msgtype, data


def _streamed(path: Path, wanted: Wanted) -> Iterator[Raw]:
    """Read from the start, as far as the file is whole."""
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, record_size_limit=_LARGEST_RECORD).records:
                if isinstance(record, records.Schema):
                    schemas[record.id] = record.name
                elif isinstance(record, records.Channel):
                    channel = record.topic, schemas.get(record.schema_id, "")
                    if wanted(*channel):
                        channels[record.id] = channel
                elif isinstance(record, records.Message) and record.channel_id in channels:
                    yield (*channels[record.channel_id], record.data)
        except Exception as error:  # each decompressor has its own error for a chunk cut short
            _log.warning("%s ends early (%s); reading what is whole", path, type(error).__name__)
