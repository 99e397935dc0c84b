"""`rekey`: encrypt a plain gallery, or change its key.

An encrypted copy is written beside the gallery, and takes its place in one rename. SQLCipher's `PRAGMA rekey`
is not used, since it cannot encrypt a plain file.
"""

import os
import sqlite3
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from evenface.core.cipher import Key, driver
from evenface.core.database import connect
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.files import OWNER_ONLY, sync_folder
from evenface.core.words import plural
from evenface.findings import gallery as found
from evenface.gallery.keys import about_key, make_key, read_key
from evenface.gallery.opening import draft_of
from evenface.gallery.store import key_of, open_store
from evenface.options.gallery import RekeyOptions
from evenface.render.result import Result

_RENAMES_OPEN_FILES = os.name == "posix"  # Windows replaces no file that is open, even by us


@dataclass(frozen=True, kw_only=True, repr=False)
class RekeyResult(Result):
    """What `rekey` returns. It holds no key.

    Attributes
    ----------
    was_encrypted
        Whether the gallery had a key before.
    people
        The number of people in it.
    faces
        The number of faces in it.

    Examples
    --------
    >>> enrolled = evenface.enroll("locked.db", [0.6, 0.8], person="ada", key="old.key")
    >>> result = evenface.rekey("locked.db", key="old.key", new_key="new.key")
    >>> result.was_encrypted
    True
    """

    format: Literal["evenface.rekey"] = "evenface.rekey"
    version: Literal[1] = 1
    was_encrypted: bool
    people: int
    faces: int
    findings: tuple[Finding, ...] = ()

    def tables(self) -> dict[str, pl.DataFrame]:
        names = ("was_encrypted", "people", "faces")
        return {"summary": pl.DataFrame({name: [getattr(self, name)] for name in names})}

    def summary(self) -> str:
        done = "Changed the gallery's key" if self.was_encrypted else "Encrypted the gallery"
        return (
            f"{done}. It holds {plural(self.faces, 'face')} of "
            f"{plural(self.people, 'person', 'people')}.\nBack up the new key, and keep it apart from the "
            "gallery. Nothing else opens the gallery."
        )


def rekey(options: RekeyOptions) -> RekeyResult:
    """Does the work of `evenface.rekey`."""
    old_file = key_of(options.gallery, options.key)
    # The lock for writing is held until the copy is in place, so no other program's change is lost.
    with open_store(options.gallery, "write", old_file) as store:
        path = Path(options.gallery).resolve()
        if path.stat().st_nlink > 1:
            raise InputError(
                "the gallery has a second name (a hard link), and the file under that name would not be "
                "changed",
                "Delete the other name first.",
                file=options.gallery,
                code="hard-linked",
            )
        make_key(options.new_key, path)
        new = read_key(options.new_key)
        if old_file is not None and new == read_key(old_file):
            remedy = "For --new-key, name a file that does not exist yet."
            raise InputError("the new key is the old one", remedy, file=options.new_key, code="same-key")
        people, faces = store.counts()
        _write_draft(store.connection, path, new)
        if _RENAMES_OPEN_FILES:
            _put_draft_in_place(path)
    if not _RENAMES_OPEN_FILES:
        _put_draft_in_place(path)
    return RekeyResult(
        was_encrypted=old_file is not None,
        people=people,
        faces=faces,
        findings=(*about_key(options.new_key), found.earlier_copies_unchanged(plain=old_file is None)),
    )


def _write_draft(source: sqlite3.Connection, path: Path, key: Key) -> None:
    draft = draft_of(path)
    try:
        draft.touch(OWNER_ONLY, exist_ok=False)
        _copy(source, draft, key)
        _copy_permissions(path, draft)
        # A writer that was killed early leaves a journal that SQLite ignores. It holds the old file's pages.
        Path(f"{path}-journal").unlink(missing_ok=True)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _put_draft_in_place(path: Path) -> None:
    try:
        draft_of(path).replace(path)
    except OSError as error:
        draft_of(path).unlink(missing_ok=True)
        remedy = "The gallery is unchanged. Close any program that has it open, and try again."
        raise InputError(f"could not be replaced: {error.strerror}", remedy, file=path) from error
    sync_folder(path.parent)


def _copy(source: sqlite3.Connection, draft: Path, key: Key) -> None:
    """Copies every table, and the marks of the format. The commit puts them on the disk."""
    try:
        with connect(draft, key) as target:
            target.execute("PRAGMA journal_mode = OFF")  # an unfinished draft is thrown away
            target.execute("PRAGMA synchronous = FULL")
            target.execute("BEGIN")
            for mark in ("application_id", "user_version"):
                (value,) = source.execute(f"PRAGMA {mark}").fetchone()
                target.execute(f"PRAGMA {mark} = {value}")
            query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid"
            for kind, name, statement in source.execute(query).fetchall():
                target.execute(statement)
                if kind == "table":
                    table = '"' + name.replace('"', '""') + '"'
                    rows = source.execute(f"SELECT * FROM {table}")
                    slots = ", ".join("?" * len(rows.description))
                    target.executemany(f"INSERT INTO {table} VALUES ({slots})", rows)
            target.execute("COMMIT")
    except driver(key).Error as error:  # a plain gallery's transaction knows only sqlite3's errors
        failure = sqlite3.DatabaseError(f"it could not be copied ({error})")
        failure.sqlite_errorcode = getattr(error, "sqlite_errorcode", 0)
        raise failure from error


def _copy_permissions(path: Path, draft: Path) -> None:
    """Keeps the gallery open to the service that uses it, whoever runs `rekey`."""
    old, new = path.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        os.chown(draft, old.st_uid, old.st_gid)
    if old.st_mode != new.st_mode:
        draft.chmod(stat.S_IMODE(old.st_mode))
