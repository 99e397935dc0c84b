"""The gallery file: one row of settings, and a unit float32 vector for each enrolled face.

Only a gallery whose mitigation needs each face's group has the further column `faces.group_name`.
Version 2 adds the table `mitigation`, for a copy of that; a row without content says that it was given up.
Its settings may hold a policy. A file of version 1 stays so until either is written, since a reader of that
version would ignore them.
"""

import hashlib
import json
import secrets
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import numpy as np

from evenface.core.arrays import Floats
from evenface.core.database import Database, Mode
from evenface.core.errors import InputError
from evenface.core.plain import plain
from evenface.gallery.opening import open_file
from evenface.gallery.settings import ChosenThreshold, Settings
from evenface.gallery.templates import Templates, pooled
from evenface.options.declare import checked
from evenface.options.types import File, KeyFile, PathLike

_FIRST_VERSION = 1
_MITIGATION_TABLE = "CREATE TABLE mitigation (id INTEGER PRIMARY KEY, digest BLOB, content BLOB)"


class _GalleryFile(Database):
    """The kind of file that a gallery is, which opens in its first version too."""

    def _is_blank(self, connection: sqlite3.Connection, path: Path, mode: str) -> bool:
        kind = replace(self, version=_FIRST_VERSION) if _version(connection) == _FIRST_VERSION else self
        return Database._is_blank(kind, connection, path, mode)


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


_GALLERY = _GalleryFile(
    what="gallery",
    maker="evenface enroll",
    mark=b"EFga",
    version=2,
    schema=(
        "CREATE TABLE settings (id INTEGER PRIMARY KEY, json TEXT NOT NULL, revision TEXT NOT NULL)",
        "CREATE TABLE faces (person TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL,"
        " UNIQUE (person, digest))",
        _MITIGATION_TABLE,
    ),
)
_APPLICATION_ID = slice(68, 72)  # in the header of an SQLite file
_STORED = np.dtype("<f4")
_BATCH = 16_384  # rows to fetch at a time


@contextmanager
def open_store(
    path: PathLike, mode: Mode, key: PathLike | None = None, *, scrub: bool = False
) -> Iterator["Store"]:
    """Opens a gallery for one transaction. `scrub` then rebuilds the file, so that no deleted byte stays."""
    with open_file(_GALLERY, Path(path), mode, key_of(path, key), scrub) as connection:
        store = Store(connection)
        if mode == "create" and store.is_new():  # an empty file that was there may be open to others
            Path(path).chmod(Path(path).stat().st_mode & stat.S_IRWXU)
        yield store
        if connection.total_changes:
            connection.execute("UPDATE settings SET revision = ?", [secrets.token_hex(8)])


def seems_gallery(path: PathLike) -> bool:
    """Whether a file has a gallery's mark. An encrypted one shows nothing, so it is told by its suffix."""
    if isinstance(path, Gallery):
        return True
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            header = file.read(_APPLICATION_ID.stop)
    except OSError:
        return False  # whoever reads it next says why
    if header.startswith(b"SQLite format 3"):
        return header[_APPLICATION_ID] == _GALLERY.mark
    return Path(path).suffix.lower() in (".db", ".sqlite", ".sqlite3")


def key_of(gallery: PathLike, given: PathLike | None) -> PathLike | None:
    """Gives the key's file that was named, or else that of a loaded `Gallery`."""
    return gallery._key if given is None and isinstance(gallery, Gallery) else given


def settings_if_made(gallery: PathLike, key: PathLike | None) -> Settings | None:
    """Reads a gallery's settings, or gives None if `enroll` has yet to make it."""
    try:
        with open_store(gallery, "read", key) as store:
            return store.settings()
    except InputError as error:
        if error.code != "no-gallery":
            raise
    return None


@dataclass(frozen=True)
class Store:
    """A gallery during one transaction."""

    connection: sqlite3.Connection

    def is_new(self) -> bool:
        return self.revision() is None

    def revision(self) -> str | None:
        """Gives a token that changes with every write, or None if the gallery is new."""
        row = self.connection.execute("SELECT revision FROM settings").fetchone()
        return None if row is None else str(row[0])

    def settings(self) -> Settings:
        try:
            (text,) = self.connection.execute("SELECT json FROM settings").fetchone()
            return msgspec.json.decode(text, type=Settings)
        except (msgspec.DecodeError, TypeError) as error:
            raise sqlite3.DatabaseError(f"its settings are damaged ({error})") from error

    def record(self, settings: Settings) -> None:
        if settings.thresholds and settings.thresholds.policy:
            self._upgrade()
        self.connection.execute("REPLACE INTO settings VALUES (1, ?, '')", [json.dumps(plain(settings))])

    def mitigation(self) -> bytes | None:
        """Reads the copy of the mitigation's file. A damaged one counts as none, and so can be replaced."""
        digest, content = self._mitigation_row() or (None, None)
        return content if isinstance(content, bytes) and _digest(content) == digest else None

    def wants_mitigation(self) -> bool:
        """Whether it has no sound copy of its mitigation, and has not given one up."""
        return self._mitigation_row() != (None, None) and self.mitigation() is None

    def set_mitigation(self, content: bytes | None) -> None:
        """Stores the copy, or with None gives it up."""
        self._upgrade()
        digest = None if content is None else _digest(content)
        self.connection.execute("REPLACE INTO mitigation VALUES (1, ?, ?)", [digest, content])

    def _upgrade(self) -> None:
        if _version(self.connection) == _FIRST_VERSION:
            self.connection.execute(_MITIGATION_TABLE)
            self.connection.execute(f"PRAGMA user_version = {_GALLERY.version}")

    def _mitigation_row(self) -> tuple[bytes | None, bytes | None] | None:
        if _version(self.connection) == _FIRST_VERSION:
            return None
        row = self.connection.execute("SELECT digest, content FROM mitigation").fetchone()
        return None if row is None else (row[0], row[1])

    def counts(self) -> tuple[int, int]:
        """Counts the people and the faces."""
        people, faces = self.connection.execute(
            "SELECT count(DISTINCT person), count(*) FROM faces"
        ).fetchone()
        return people, faces

    def some_people(self, most: int, rng: np.random.Generator) -> list[str]:
        """Draws up to `most` people by their faces, without reading a large gallery through."""
        (last,) = self.connection.execute("SELECT coalesce(max(rowid), 0) FROM faces").fetchone()
        query = "SELECT person FROM faces WHERE rowid > ? ORDER BY rowid LIMIT 1"
        rows = rng.choice(last, min(last, most), replace=False).tolist()
        return sorted({self.connection.execute(query, [row]).fetchone()[0] for row in rows})

    def add_group_column(self) -> None:
        self.connection.execute("ALTER TABLE faces ADD COLUMN group_name TEXT")

    def add(self, people: Sequence[str], vectors: Floats, groups: Sequence[str | None] | None = None) -> int:
        """Adds faces, and counts the new ones. Skipping those that a person has makes a rerun harmless."""
        blobs = (row.tobytes() for row in vectors.astype(_STORED, copy=False))
        rows = ((person, _digest(blob), blob) for person, blob in zip(people, blobs, strict=True))
        if groups is None:
            return self.connection.executemany("INSERT OR IGNORE INTO faces VALUES (?, ?, ?)", rows).rowcount
        grouped = ((*row, group) for row, group in zip(rows, groups, strict=True))
        return self.connection.executemany(
            "INSERT OR IGNORE INTO faces VALUES (?, ?, ?, ?)", grouped
        ).rowcount

    def has(self, person: str) -> bool:
        row = self.connection.execute("SELECT 1 FROM faces WHERE person = ?", [person]).fetchone()
        return row is not None

    def remove(self, person: str) -> int:
        """Deletes a person's faces, and counts them."""
        return self.connection.execute("DELETE FROM faces WHERE person = ?", [person]).rowcount

    def faces(self, person: str) -> Floats:
        """Reads an enrolled person's vectors, in an order that does not depend on when each was added."""
        query = "SELECT person, digest, vector FROM faces WHERE person = ? ORDER BY digest"
        return _vectors(self.connection.execute(query, [person]).fetchall())

    def groups(self, person: str) -> list[str | None]:
        """Reads the group of each of a person's faces, in the order of `faces`."""
        query = "SELECT group_name FROM faces WHERE person = ? ORDER BY digest"
        return [group for (group,) in self.connection.execute(query, [person])]

    def templates_of(self, people: Iterable[str]) -> Templates:
        """Pools the faces of those of these people who are enrolled."""
        faces = {person: self.faces(person) for person in dict.fromkeys(people) if self.has(person)}
        owners = [person for person, own in faces.items() for _ in own]
        vectors = np.concatenate(list(faces.values())) if faces else np.empty((0, 0), np.float32)
        return pooled(owners, vectors, self.settings().thresholds)

    def templates(self) -> Templates:
        """Reads every face, and pools each person's, in the order of their ids."""
        return pooled(*self.all_faces(), self.settings().thresholds)

    def all_faces(self) -> tuple[list[str], Floats]:
        """Reads each face's person and vector, in the order of their ids."""
        # The index gives the order, and the table is read as it lies. Following the index through the
        # table would read a page for every face, and decrypt it too.
        cursor = self.connection.execute("SELECT rowid FROM faces ORDER BY person, digest")
        places = np.argsort(np.fromiter((rowid for (rowid,) in cursor), np.int64))
        cursor = self.connection.execute("SELECT person, digest, vector FROM faces ORDER BY rowid")
        owners, vectors, done = np.empty(len(places), object), np.empty((0, 0), np.float32), 0
        while rows := cursor.fetchmany(_BATCH):
            batch, at = _vectors(rows), places[done : done + len(rows)]
            if not done:
                vectors = np.empty((len(places), batch.shape[1]), np.float32)
            vectors[at], owners[at] = batch, [row[0] for row in rows]
            done += len(rows)
        return owners.tolist(), vectors


def _digest(blob: bytes) -> bytes:
    return hashlib.sha256(blob).digest()[:8]


def _vectors(rows: Sequence[tuple[str, bytes, bytes]]) -> Floats:
    """Checks and decodes vectors. SQLite keeps no checksums, and a changed byte would change a score."""
    if any(not isinstance(blob, bytes) or _digest(blob) != digest for _, digest, blob in rows):
        raise sqlite3.DatabaseError("a stored vector is damaged")
    return np.frombuffer(b"".join(row[2] for row in rows), _STORED).reshape(len(rows), -1)


@dataclass(frozen=True, eq=False)
class _Contents:
    """A gallery as it was read at one revision, and the thresholds chosen for it so far, by target FPIR."""

    revision: str | None
    settings: Settings
    templates: Templates
    chosen: dict[float, ChosenThreshold] = field(default_factory=dict)


class Gallery:
    """Give this to `identify` in place of a path, to read the file and measure its threshold only once.

    Each search asks whether the file has changed, so someone who was forgotten is never returned.

    Parameters
    ----------
    path
        The gallery's file.
    key
        The key's file, if the gallery is encrypted. Any function that is given the gallery uses it.

    Raises
    ------
    InputError
        If it is no gallery, or the key is missing or wrong.

    Examples
    --------
    >>> people = len(evenface.Gallery("out/gallery/gallery.db"))
    """

    def __init__(self, path: PathLike, *, key: PathLike | None = None) -> None:
        self._path = Path(checked("path", path, File)).absolute()
        self._key = None if key is None else Path(checked("key", key, KeyFile)).absolute()
        self._held: _Contents | None = None
        self._current()

    def _current(self, key: PathLike | None = None) -> _Contents:
        """Gives what the file holds now, and reads it again only if it has changed."""
        with open_store(self, "read", key) as store:
            # Another thread may replace `_held` meanwhile, so it is read once.
            revision, held = store.revision(), self._held
            if held is None or held.revision != revision:
                held = _Contents(revision, store.settings(), store.templates())
                self._held = held
        return held

    def __fspath__(self) -> str:
        return str(self._path)

    def __len__(self) -> int:
        templates = self._current().templates
        return len(templates.people) + len(templates.left_out)

    def __repr__(self) -> str:
        return f"Gallery({str(self._path)!r})"
