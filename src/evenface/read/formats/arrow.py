"""Reads Arrow's IPC file, which is also Feather, and its stream, in which Hugging Face saves data sets.

Polars unpacks whatever a file asks for, so the sizes that it declares are added up first. They are in
FlatBuffers tables, whose fields are numbered as in Arrow's `File.fbs` and `Message.fbs`.
"""

import io
import mmap
import struct
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from evenface.read.formats.frames import damage_refused
from evenface.read.headers import column_names
from evenface.read.sources import File
from evenface.read.table import Stream, row_numbers, stream_of

FILE_START = b"ARROW1"
MESSAGE_START = b"\xff\xff\xff\xff"
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_KIND, _MESSAGE_HEADER, _MESSAGE_BODY_LENGTH = 1, 2, 3
_DICTIONARY_KIND, _BATCH_KIND = 2, 3
_DICTIONARY_BATCH = 1
_BATCH_ROWS, _BATCH_ARRAYS, _BATCH_BUFFERS, _BATCH_COMPRESSION = 0, 1, 2, 3
_ROW_BYTES = 8

Content = bytes | mmap.mmap


def open_arrow(file: File) -> Stream:
    """Opens an Arrow file or stream whole, with any further files of its data set."""
    file.note("arrow")
    with damage_refused(file, "Arrow"):
        frame = pl.concat(map(_frame, [file, *file.further]), rechunk=False)
    return stream_of(frame, row_numbers(frame.height), file)


def _frame(file: File) -> pl.DataFrame:
    is_file = file.start.startswith(FILE_START)
    source = file.path_or_content()
    with damage_refused(file, "Arrow"):
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as raw:
            if isinstance(source, bytes):
                size = _declared_size(source, is_file)
            else:
                with mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    size = _declared_size(content, is_file)
            file.check_unpacked(size)
            frame = pl.read_ipc(raw) if is_file else pl.read_ipc_stream(raw)
        frame.columns = column_names(frame.columns)
        file.check_unpacked(sum(map(_text_bytes, frame)))
    return frame


def _text_bytes(column: pl.Series) -> int:
    """Adds up a column's text, in which many cells may share one stored value."""
    if column.dtype in (pl.Categorical, pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _number(content: Content, kind: str, at: int) -> int:
    """Reads one number of this `struct` kind."""
    if not 0 <= at <= len(content) - struct.calcsize(kind):
        raise OSError("it points past its own end")
    return int(struct.unpack_from(f"<{kind}", content, at)[0])


class _Table(NamedTuple):
    """A FlatBuffers table that starts at this offset."""

    content: Content
    start: int

    def place(self, field: int) -> int | None:
        """Gives the offset of a field, or None if it is absent."""
        layout, entry = self.start - _number(self.content, "i", self.start), 4 + 2 * field
        if entry >= _number(self.content, "H", layout):
            return None
        offset = _number(self.content, "H", layout + entry)
        return self.start + offset if offset else None

    def number(self, field: int, kind: str) -> int:
        place = self.place(field)
        return 0 if place is None else _number(self.content, kind, place)

    def table(self, field: int) -> "_Table":
        place = self.place(field)
        if place is None:
            raise OSError("a message has no header")
        return _pointed_to(self.content, place)

    def structs(self, field: int, size: int) -> range:
        """Gives the offsets of the items in a field that lists structs of this size."""
        if self.place(field) is None:
            return range(0)
        start = self.table(field).start
        return range(start + 4, start + 4 + size * _number(self.content, "I", start), size)


def _pointed_to(content: Content, place: int) -> _Table:
    return _Table(content, place + _number(content, "I", place))


def _message_at(content: Content, start: int) -> tuple[_Table, int] | None:
    """Gives a message and the offset of its body, or None at the end of a stream."""
    if content[start : start + 4] == MESSAGE_START:
        start += 4
    length = 0 if start == len(content) else _number(content, "I", start)
    return (_pointed_to(content, start + 4), start + 4 + length) if length else None


def _messages(content: Content, is_file: bool) -> Iterator[tuple[_Table, int]]:
    """Yields the messages that a file's footer lists, or all those of a stream."""
    if is_file:
        end = len(content) - len(FILE_START) - 4
        footer = _pointed_to(content, end - _number(content, "I", end))
        for field in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
            for block in footer.structs(field, 24):  # each starts with its message's offset
                if message := _message_at(content, _number(content, "Q", block)):
                    yield message
        return
    start = 0
    while message := _message_at(content, start):
        yield message
        start = message[1] + message[0].number(_MESSAGE_BODY_LENGTH, "Q")


def _declared_size(content: Content, is_file: bool) -> int:
    """Adds up the bytes that the batches will take once they are read."""
    size = 0
    for message, body in _messages(content, is_file):
        kind = message.number(_MESSAGE_KIND, "B")
        if kind not in (_DICTIONARY_KIND, _BATCH_KIND):
            continue
        batch = message.table(_MESSAGE_HEADER)
        if kind == _DICTIONARY_KIND:
            batch = batch.table(_DICTIONARY_BATCH)
        is_packed, buffer_bytes = batch.place(_BATCH_COMPRESSION) is not None, 0
        for buffer in batch.structs(_BATCH_BUFFERS, 16):
            offset, length = _number(content, "Q", buffer), _number(content, "Q", buffer + 8)
            if is_packed and length:  # it starts with its unpacked length
                length = max(length, _number(content, "q", body + offset))
            buffer_bytes += length
        # An array of nulls has a length, and no buffer.
        values = sum(_number(content, "Q", array) for array in batch.structs(_BATCH_ARRAYS, 16))
        size += max(buffer_bytes, values, _ROW_BYTES * batch.number(_BATCH_ROWS, "Q"))
    return size
