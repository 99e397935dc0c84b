"""Opens and unpacks a file or a pipe, and keeps the record of how each input was read."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from evenface.core.errors import InputError
from evenface.core.fitted_people import Mark
from evenface.core.paths import VECTOR_TYPES, file_and_part, spelled
from evenface.core.plain import plain
from evenface.core.provenance import InputFile, Note
from evenface.findings.notes import input_file
from evenface.options.types import Source, is_path
from evenface.read import limits
from evenface.read.data_sets import saved_data_set

START_BYTES = 4096  # enough to tell what kind of file it is


class _Packer(NamedTuple):
    """A format of compression, and the function that unpacks it."""

    name: str
    open: Callable[[BinaryIO], Any]


# Each packer, by the bytes that its files start with.
_PACKERS = {
    b"\x1f\x8b": _Packer("gzip", gzip.open),
    b"\xfd7zXZ\x00": _Packer("xz", lzma.open),
    **{b"BZh%d1AY&SY" % level: _Packer("bzip2", bz2.open) for level in range(1, 10)},
}
_MAGIC_BYTES = max(map(len, _PACKERS))
_PACKED_SUFFIXES = (".gz", ".xz", ".bz2", ".zip")


class InputSource:
    """One input, from a file or from memory.

    `label` names it in errors, and `name` in results. Its `notes` say how it was read.
    """

    def __init__(self, label: str, digest: Callable[[], str], name: str | None = None) -> None:
        self.label = spelled(label)
        self.name = spelled(name or label)
        self.notes: list[Note] = []
        self.marks: tuple[Mark, ...] = ()  # of the mitigations that mapped its vectors
        self.vector_type: str | None = None  # of its vectors' raw bytes, if the user named it
        self.digest = digest

    @property
    def stem(self) -> str:
        """Gives the name without its suffix, nor that of a packer."""
        path = Path(self.name)
        return Path(path.stem).stem if path.suffix.lower() in _PACKED_SUFFIXES else path.stem

    def note(self, code: str, /, **fields: Any) -> None:
        """Records a fact about how this is read. `findings/notes.py` has the codes."""
        if (note := Note(code, plain(fields))) not in self.notes:
            self.notes.append(note)

    def record(self, role: str, rows: int) -> InputFile:
        """Makes this input's record for a result's provenance."""
        return input_file(self.name, role, self.digest(), rows, *self.notes)

    def error(self, problem: str, remedy: str = "", row: int | None = None, **facts: Any) -> InputError:
        """Makes an error that points to this input."""
        return InputError(problem, remedy, file=self.label, row=row, **facts)


class File(InputSource):
    """A file, or all that a pipe gave. `start` is the first of its bytes, unpacked.

    The name that was `given` may end in `#PART`, for one of the file's tables, and then in `#TYPE`.
    A data set's folder is its first file, and `further` has the others. `content` replaces a file's.
    """

    def __init__(
        self, source: str | os.PathLike[str], encoding: str | None = None, content: bytes | None = None
    ) -> None:
        self.given = os.fspath(source)
        self._path, after = file_and_part(source)
        piped, ending = self.given == "-", "" if after is None else f"#{after}"
        label, name = ("standard input", "stdin") if piped else (self._path, self._path.name)
        super().__init__(f"{label}{ending}", self._hash, f"{name}{ending}")
        before, _, last = ending.rpartition("#")
        if last in VECTOR_TYPES:
            ending, self.vector_type = before, last
        self.part = ending[1:] or None
        self.encoding = encoding  # unless it is named, it is found when text is first read
        self._sha256: str | None = None
        with self._reading():
            self.further: list[File] = []
            if content is None and not piped and (saved := saved_data_set(self._path)):
                self._path, self.further = saved[0], list(map(File, saved[1:]))
            self._held = content or (self._read_stdin() if piped else self._read_if_a_pipe())
            self.size = self._path.stat().st_size if self._held is None else len(self._held)
            with self._raw() as raw:
                magic = raw.read(_MAGIC_BYTES)
        self._packer = next((packer for start, packer in _PACKERS.items() if magic.startswith(start)), None)
        if self._packer:
            self.note("packed", packer=self._packer.name)
        self.start = next(self.chunks(START_BYTES), b"")
        if not self.start:
            raise self.error("the file is empty", "Check the step that wrote it.", code="empty-file")

    @property
    def stem(self) -> str:
        """Gives the name of the table, if one was named, or else the file's."""
        return spelled(self.part) if self.part else super().stem

    def _read_stdin(self) -> bytes:
        if sys.stdin is None or sys.stdin.isatty():
            raise self.error("nothing is piped in", "Pipe a table in, or name a file.", code="no-input")
        return sys.stdin.buffer.read()

    def _read_if_a_pipe(self) -> bytes | None:
        """Reads a named pipe whole, since it gives its bytes only once. A regular file stays on disk."""
        if "\0" in str(self._path):
            raise self.error("this is not a path", "Name a file.", code="not-a-file")
        if self._path.is_dir():
            raise self.error("this is a folder", "Name a file.", code="not-a-file")
        if self._path.is_char_device():
            raise self.error("this is a device", "Name a file, or - for standard input.", code="not-a-file")
        return None if self._path.is_file() else self._path.read_bytes()

    @property
    def path(self) -> Path | None:
        """Gives the path, if the bytes there are the content itself, and so can be memory-mapped."""
        return self._path if self._held is None and self._packer is None else None

    def chunks(self, size: int) -> Iterator[bytes]:
        """Yields the unpacked content, piece by piece."""
        with self._reading(), self._raw() as raw:
            stream = self._packer.open(raw) if self._packer else raw
            total = 0
            while chunk := stream.read(size):
                total += len(chunk)
                self.check_unpacked(total, raw.tell())
                yield chunk

    def content(self) -> bytes:
        return b"".join(self.chunks(2**24))

    def path_or_content(self) -> Path | bytes:
        return self.path or self.content()

    @contextmanager
    def archive(self) -> Iterator[zipfile.ZipFile]:
        """Opens the file as a zip archive (Excel, .npz), if what it unpacks to is within the limits."""
        try:
            with self._reading(), zipfile.ZipFile(self.path or io.BytesIO(self.content())) as archive:
                self.check_unpacked(sum(member.file_size for member in archive.infolist()))
                yield archive
        except (RuntimeError, UnicodeError) as error:
            raise self.error(
                "the archive is locked or damaged", "Save or copy it again.", code="damaged"
            ) from error

    def check_unpacked(self, size: int, packed: int | None = None) -> None:
        """Refuses a file of which `packed` bytes, or else all, unpack to too large a `size`."""
        packed = self.size if packed is None else packed
        allowed = max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_UNPACKING_RATIO * packed)
        if size > max(packed, min(allowed, limits.MAX_UNPACKED_BYTES)):
            raise self.error(
                f"it unpacks to more than the limit: {limits.MAX_UNPACKING_RATIO} times its own size, "
                f"and at most {limits.MAX_UNPACKED_BYTES // 2**30} GiB",
                "If it is what you meant, save it as plain CSV or .npy.",
                code="unpacks-too-large",
            )

    def _raw(self) -> io.BufferedReader | io.BytesIO:
        return self._path.open("rb") if self._held is None else io.BytesIO(self._held)

    def _hash(self) -> str:
        if self._sha256 is None:
            with self._reading(), self._raw() as raw:
                digest = hashlib.file_digest(raw, "sha256")
            digest.update("".join(each.digest() for each in self.further).encode())
            self._sha256 = digest.hexdigest()
        return self._sha256

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turns the errors of the system and of the packers into an InputError."""
        try:
            yield
        except FileNotFoundError as error:
            raise self.error("there is no such file", "Check the path.", code="no-such-file") from error
        except PermissionError as error:
            raise self.error(
                "you may not read this file", "Check its permissions.", code="unreadable"
            ) from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or error
            raise self.error(
                f"the file could not be read ({cause})",
                "If it is damaged or cut short, copy it again.",
                code="unreadable",
            ) from error


def as_file(source: Source, encoding: str | None) -> Source:
    """Opens a path as a File, and leaves any other source as it is."""
    return File(source, encoding) if is_path(source) else source
