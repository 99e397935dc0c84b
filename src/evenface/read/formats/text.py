"""Reads a text file, in any encoding, as blocks of whole UTF-8 lines."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from evenface.core.arrays import Ints
from evenface.core.cached import cached_property
from evenface.read.formats.binary import refuse_binary
from evenface.read.limits import MAX_LINE_BYTES
from evenface.read.sources import START_BYTES, File

BLOCK_BYTES = 4 * 2**20
_REMEDY = "Name its encoding with --encoding, or save it again as UTF-8."
# The encodings that are recognised without being named, with what a message calls them.
_NARROW = {"utf_8": "UTF-8", "cp1252": "Windows-1252"}
_WIDE = {f"utf_{bits}{order}": f"UTF-{bits}" for bits in (16, 32) for order in ("", "_le", "_be")}


@dataclass(frozen=True, eq=False)
class Lines:
    """A block of `count` lines that each end in a newline. `first` is the number of the first."""

    data: bytes
    count: int
    first: int

    @cached_property
    def ends(self) -> Ints:
        """Gives the offsets of the newlines."""
        return np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n"))

    def rows(self) -> Ints:
        return np.arange(self.first, self.first + self.count, dtype=np.int32)

    def from_row(self, row: int) -> "Lines":
        """Drops the lines before this one."""
        skipped = min(row - self.first, self.count)
        if skipped <= 0:
            return self
        return Lines(self.data[int(self.ends[skipped - 1]) + 1 :], self.count - skipped, self.first + skipped)


def blocks(file: File, size: int | None = None) -> Iterator[Lines]:
    """Yields the file in blocks of about `size` bytes, none of which ends inside quotes."""
    first, chunks = 1, as_utf8(file, size or BLOCK_BYTES)
    if b"\r" in file.start[:-2] and b"\n" not in file.start:  # the line ends of old Macs
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    for data in _whole_lines(chunks):
        if b"\0" in data:
            row = first + data.count(b"\n", 0, data.index(b"\0"))
            raise file.error(
                "this is not text, nor a table in a known format", "Save it as CSV.", row, code="not-text"
            )
        lines = Lines(data, count_byte(data, b"\n"), first)
        _check_lengths(lines, file)
        yield lines
        first += lines.count


def _check_lengths(lines: Lines, file: File) -> None:
    """Refuses a line that is past the limit."""
    # No line is too long if each piece of half the limit has a newline, which is much quicker to see.
    half = MAX_LINE_BYTES // 2
    if all(lines.data.find(b"\n", start, start + half) >= 0 for start in range(0, len(lines.data), half)):
        return
    if (too_long := np.diff(lines.ends, prepend=-1) > MAX_LINE_BYTES).any():
        raise file.error(
            f"the line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB",
            "Give a table with one row a line.",
            lines.first + int(too_long.argmax()),
            code="too-large",
            limit=MAX_LINE_BYTES,
        )


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cuts and joins chunks so that each ends with a row."""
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
    """Finds the offset just past the chunk's last newline that is outside quotes, or 0."""
    if b'"' not in chunk:
        return 0 if rest.count(b'"') % 2 else chunk.rfind(b"\n") + 1
    data = np.frombuffer(chunk, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    quotes_before = np.searchsorted(np.flatnonzero(data == ord('"')), ends) + rest.count(b'"')
    return int(ends[quotes_before % 2 == 0].max(initial=-1)) + 1


def as_utf8(file: File, size: int) -> Iterator[bytes]:
    """Yields the content as UTF-8. Unless the encoding is named, the first bytes past ASCII settle it."""
    refuse_binary(file)
    decoder, row = None, 1
    for index, (chunk, following) in enumerate(pairwise(chain(file.chunks(size), [b""]))):
        if not file.encoding and b"\0" in file.start[:8]:  # UTF-16 and UTF-32 pad ASCII with zeros
            file.encoding = _detected(file, file.start[:16], _WIDE)
        elif not file.encoding and not chunk.isascii():
            past_ascii = next(re.finditer(rb"[\x80-\xff]+", chunk + following))[0]
            file.encoding = _detected(file, past_ascii, _NARROW)
        if file.encoding:
            decoder = decoder or codecs.getincrementaldecoder(file.encoding)()
            try:
                text = decoder.decode(chunk, final=not following)
            except UnicodeError as error:
                row += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
                encoding = (_NARROW | _WIDE).get(file.encoding, file.encoding)
                raise file.error(
                    f"this is not text, or not all {encoding}",
                    _REMEDY,
                    row,
                    code="bad-encoding",
                    encoding=encoding,
                ) from error
            chunk = (text.removeprefix("\ufeff") if index == 0 else text).encode()
        row += count_byte(chunk, b"\n")
        yield chunk


def count_byte(data: bytes, byte: bytes) -> int:
    """Counts a byte ten times as fast as `bytes.count`, in pieces that stay in the processor's cache."""
    view, step = np.frombuffer(data, np.uint8), 2**18
    return sum(int(np.count_nonzero(view[at : at + step] == byte[0])) for at in range(0, len(view), step))


def text_start(file: File) -> str:
    """Decodes the start of the file."""
    return next(as_utf8(file, START_BYTES)).decode()


def _detected(file: File, sample: bytes, encodings: dict[str, str]) -> str:
    """Picks one of these encodings that the sample fits, and UTF-8 if that does or none does."""
    from charset_normalizer import from_bytes

    # Its ranking is for prose, and would take a UTF-8 table with a group `€` for Windows-1252.
    fits = from_bytes(sample, cp_isolation=list(encodings), threshold=float("inf"))
    encoding = min((fit.encoding for fit in fits), key=lambda name: name != "utf_8", default="utf_8")
    if encoding != "utf_8":
        file.note("encoding-assumed", encoding=encodings[encoding])
    return encoding
