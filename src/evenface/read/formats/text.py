"""A text file as blocks of whole UTF-8 lines."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenface.core.arrays import Ints
from evenface.read.formats.encoding import as_utf8, count_byte
from evenface.read.limits import MAX_LINE_BYTES
from evenface.read.sources import File

BLOCK_BYTES = 4 * 2**20


@dataclass(frozen=True, eq=False)
class Lines:
    """`count` lines that each end in a newline. `first` numbers the first."""

    data: bytes
    count: int
    first: int

    @cached_property
    def ends(self) -> Ints:
        """The newlines' offsets."""
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))

    def rows(self) -> Ints:
        return np.arange(self.first, self.first + self.count, dtype=np.int32)

    def from_row(self, row: int) -> "Lines":
        skipped = min(row - self.first, self.count)
        if skipped <= 0:
            return self
        return Lines(self.data[int(self.ends[skipped - 1]) + 1 :], self.count - skipped, self.first + skipped)


def blocks(file: File, size: int | None = None) -> Iterator[Lines]:
    first, chunks = 1, as_utf8(file, size or BLOCK_BYTES)
    if b"\r" in file.start[:-2] and b"\n" not in file.start:  # the line ends of old Macs
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    for data in _whole_lines(chunks):
        if b"\0" in data:
            row = first + data.count(b"\n", 0, data.index(b"\0"))
            raise file.error("this is not text, nor a table in a known format", "Save it as CSV.", row)
        lines, half = Lines(data, count_byte(data, b"\n"), first), MAX_LINE_BYTES // 2
        sparse = any(data.find(b"\n", start, start + half) < 0 for start in range(0, len(data), half))
        if sparse and (too_long := np.diff(lines.ends, prepend=-1) > MAX_LINE_BYTES).any():
            raise file.error(
                f"the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB",
                "Give a table with one row a line.",
                first + int(too_long.argmax()),
            )
        yield lines
        first += lines.count


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        cut = _last_row_end(rest, chunk)
        if cut:
            yield b"".join((rest, memoryview(chunk)[:cut]))
            rest = b""
        rest += chunk[cut:]
        if len(rest) > MAX_LINE_BYTES:  # a runaway line or quote, which the caller refuses
            cut = rest.rfind(b"\n") + 1 or len(rest)
            yield rest[:cut].removesuffix(b"\n") + b"\n"
            rest = rest[cut:]
    if rest:
        yield rest.removesuffix(b"\n") + b"\n"


def _last_row_end(rest: bytes, chunk: bytes) -> int:
    """Just past the chunk's last newline that is outside quotes, or 0."""
    if b'"' not in chunk:
        return 0 if rest.count(b'"') % 2 else chunk.rfind(b"\n") + 1
    data = np.frombuffer(chunk, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    quotes_before = np.searchsorted(np.flatnonzero(data == ord('"')), ends) + rest.count(b'"')
    return int(ends[quotes_before % 2 == 0].max(initial=-1)) + 1
