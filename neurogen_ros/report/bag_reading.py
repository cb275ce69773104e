"""Read the messages of a rosbag2: ours, ``ros2 bag record``'s, or one that is cut short."""

import shutil
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader
from rosbags.rosbag2 import Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from neurogen_ros.errors import NeurogenError

_LARGEST_RECORD = 2**28  # bytes
_STORAGE = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")

Wanted = Callable[[str, str], bool]  # (topic, type)
Raw = tuple[str, str, int, bytes]  # topic, type, time of recording, data

_STAMPS = {b"\0\0": struct.Struct(">iI"), b"\0\1": struct.Struct("<iI")}  # by byte order
_STORE = get_typestore(Stores.ROS2_JAZZY)  # types never come from the bag


class Message(NamedTuple):
    """One that is still serialised, since most of a long bag is never shown."""

    topic: str
    type_name: str
    recorded: int  # ns
    data: bytes
    bag: Path

    @property
    def stamp(self) -> int:
        """In nanoseconds, for a type that begins with a header."""
        try:
            seconds, nanoseconds = _STAMPS[bytes(self.data[:2])].unpack_from(self.data, 4)
        except (struct.error, KeyError):
            raise self._fault() from None
        return int(seconds * 10**9 + nanoseconds)

    def decoded(self) -> Any:
        """Return its fields."""
        try:
            # deserialize_cdr would refuse the spare bytes that rclpy leaves for an empty array.
            kind = _STORE.get_msgdef(self.type_name)
            read = {b"\0\0": kind.deserialize_cdr_be, b"\0\1": kind.deserialize_cdr_le}
            return read[bytes(self.data[:2])](self.data[4:], 0, kind.cls, _STORE)[0]
        except (SerdeError, struct.error, ValueError, LookupError, AssertionError):
            raise self._fault() from None

    def _fault(self) -> NeurogenError:
        problem = f"a message on {self.topic} is not a valid {self.type_name}"
        return NeurogenError(f"{self.bag}: {problem}")


class BagReader:
    """Goes by the storage files, since ``metadata.yaml`` may be missing or out of date.

    Attributes:
        damage: A sentence for each file that could not be read to its end.
    """

    def __init__(self, source: Path) -> None:
        files = sorted(source.iterdir(), key=_by_number) if source.is_dir() else [source]
        self._source = source
        self._files = [file for file in files if file.name.endswith(_STORAGE) and file.is_file()]
        self.damage: list[str] = []
        if self._files:
            return
        if old := next((file for file in files if file.suffix == ".bag"), None):
            raise NeurogenError(f"{old}: a ROS 1 bag; rosbags-convert makes a ROS 2 bag of it")
        raise NeurogenError(f"{source}: not a run folder with a champion, a study folder or a bag")

    def messages(self, wanted: Wanted) -> Iterator[Message]:
        """Yield those of the topics that are wanted."""
        for file in self._files:
            try:
                for topic, type_name, recorded, data in _stored(file, wanted):
                    packed = data[:4] == zstandard.FRAME_HEADER  # compression by message
                    plain = zstandard.decompress(data) if packed else data
                    yield Message(topic, type_name, recorded, plain, self._source)
            except OSError:
                raise
            except Exception:  # each storage and decompressor has its own error for this
                self.damage.append(f"{file.name} is cut short or damaged")


def _by_number(file: Path) -> tuple[int, str]:
    return len(file.name), file.name


def _stored(file: Path, wanted: Wanted) -> Iterator[Raw]:
    if file.suffix != ".zstd":
        yield from (_streamed if file.suffix == ".mcap" else _indexed)(file, wanted)
        return
    with tempfile.TemporaryDirectory(prefix="neurogen_ros-") as scratch:
        plain = Path(scratch, file.stem)
        with zstandard.open(file) as packed, plain.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        yield from _stored(plain, wanted)


def _indexed(path: Path, wanted: Wanted) -> Iterator[Raw]:
    with Reader(path) as reader:
        connections = [c for c in reader.connections if wanted(c.topic, c.msgtype)]
        for connection, recorded, data in reader.messages(connections) if connections else ():
            yield connection.topic, connection.msgtype, recorded, data


def _streamed(path: Path, wanted: Wanted) -> Iterator[Raw]:
    """Read from the start, as far as the file is whole."""
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, record_size_limit=_LARGEST_RECORD).records:
            if isinstance(record, records.Schema):
                schemas[record.id] = record.name
            elif isinstance(record, records.Channel):
                channel = record.topic, schemas.get(record.schema_id, "")
                if wanted(*channel):
                    channels[record.id] = channel
            elif isinstance(record, records.Message) and record.channel_id in channels:
                yield (*channels[record.channel_id], record.log_time, record.data)
