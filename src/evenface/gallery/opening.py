"""Opening a gallery's file, plain or encrypted, and saying what is wrong with a key that does not fit."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evenface.core.cipher import PAGE_BYTES
from evenface.core.database import Database, Mode
from evenface.core.errors import InputError
from evenface.gallery.keys import make_key, read_key
from evenface.options.types import PathLike

_KILLED_REKEY = "If `rekey` was interrupted, try its new key."


@contextmanager
def open_file(
    kind: Database, path: Path, mode: Mode, key_file: PathLike | None, scrub: bool
) -> Iterator[sqlite3.Connection]:
    """Opens the file for one transaction. The key is made if both it and the gallery are new."""
    if key_file is not None and _is_new(path):
        if mode != "create":
            raise kind.absent(path)
        make_key(key_file, path)
    key = None if key_file is None else read_key(key_file)
    try:
        with kind.open(path, mode, key, scrub=scrub) as connection:
            if mode != "read":
                draft_of(path).unlink(missing_ok=True)  # a killed `rekey` left it, with everyone's faces
            yield connection
    except InputError as error:
        if error.code == "not-a-database" and (refusal := _refuse_key(kind, path, key_file)):
            raise refusal from error
        raise


def draft_of(gallery: Path) -> Path:
    """Names the file that `rekey` fills. It does so only while it holds the gallery's lock for writing."""
    real = gallery.resolve()
    return real.with_name(f".{real.name}.rekey")


def _is_new(path: Path) -> bool:
    """Whether there is no file, or an empty one, as a first `enroll` leaves if it fails."""
    return not os.path.exists(path) or (path.is_file() and not path.stat().st_size)  # noqa: PTH110 (never raises)


def _refuse_key(kind: Database, path: Path, key_file: PathLike | None) -> InputError | None:
    """Says why the file looked like no database, if a key may be why."""
    if key_file is not None and _opens_plain(kind, path):
        remedy = "Leave out --key, or encrypt it with `evenface rekey GALLERY --new-key FILE`."
        return InputError("this gallery is not encrypted", remedy, file=path, code="not-encrypted")
    if path.stat().st_size % PAGE_BYTES:  # its size is all that tells an encrypted file from any other
        return None
    if key_file is None:
        problem = "this gallery is encrypted, or the file is not a gallery"
        return InputError(problem, "Give its key with --key FILE.", file=path, code="key-needed")
    return InputError(
        f"the key in {os.fspath(key_file)} does not open this file",
        f"Give the key that it was encrypted with. {_KILLED_REKEY}",
        file=path,
        code="wrong-key",
    )


def _opens_plain(kind: Database, path: Path) -> bool:
    try:
        with kind.open(path, "read"):
            return True
    except InputError:
        return False
