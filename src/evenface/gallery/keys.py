"""A gallery's key file: 64 hexadecimal digits, made once and never changed."""

import os
import re
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from evenface.core.cipher import Key, driver
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.files import OWNER_ONLY, sync_folder
from evenface.findings import gallery as found
from evenface.options.types import PathLike

_KEY_BYTES = 32
_DIGITS = re.compile(rb"[0-9a-fA-F]{64}")
_MOST_BYTES = 1024  # far more than a key and the blank space around it


def read_key(file: PathLike) -> Key:
    """Reads a key. No error quotes what the file holds."""
    path = Path(file)
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # a command reads it more than once, so a pipe will not do
            raise InputError(
                "a key must be a regular file", "Name the key's file.", file=path, code="bad-key"
            )
        with path.open("rb") as opened:
            digits = opened.read(_MOST_BYTES).strip()
    except FileNotFoundError as error:
        raise InputError(
            "there is no key here, and one is made only for a new gallery",
            "Check the path. To encrypt a plain gallery, run `evenface rekey GALLERY --new-key FILE`.",
            file=path,
            code="key-not-found",
        ) from error
    except OSError as error:
        problem = f"the key could not be read: {error.strerror}"
        raise InputError(problem, "Check its path and permissions.", file=path, code="bad-key") from error
    if not _DIGITS.fullmatch(digits):
        raise InputError(
            "this is not a key, or it is damaged: a key file holds 64 hexadecimal digits",
            "Check the path, or restore the key from a backup. To make a new key, name a file that does "
            "not exist yet.",
            file=path,
            code="bad-key",
        )
    return Key(bytes.fromhex(digits.decode()))


def make_key(file: PathLike, gallery: PathLike) -> None:
    """Makes a random key unless the file exists, and sees that it is on the disk before it is used."""
    path, database = Path(os.path.realpath(file)), os.path.realpath(gallery)
    if str(path) in {database + suffix for suffix in ("", "-journal", "-wal", "-shm")}:
        problem = "the key cannot have the name of the gallery or its journal"
        raise InputError(problem, "Give it another.", file=file, code="bad-key")
    key = Key(secrets.token_bytes(_KEY_BYTES))
    driver(key)  # no key is made that cannot be used
    try:
        if not os.path.lexists(file):
            path.parent.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # another run was first, and its key is the one
                _create(path, key)
        sync_folder(path.parent)
    except OSError as error:
        problem = f"the key could not be written: {error.strerror}"
        remedy = "Check the path, its permissions and the free space."
        raise InputError(problem, remedy, file=file, code="bad-key") from error


def _create(path: Path, key: Key) -> None:
    """Links a finished draft into place. Unlike a rename, that never replaces a file."""
    descriptor, draft = tempfile.mkstemp(prefix=".", suffix=".partial", dir=path.parent)
    try:
        _write(descriptor, key)
        try:
            os.link(draft, path)
        except OSError:  # some disks, such as FAT, have no links. If the file exists, this fails too.
            _write(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, OWNER_ONLY), key)
    finally:
        Path(draft).unlink()


def _write(descriptor: int, key: Key) -> None:
    with os.fdopen(descriptor, "w") as opened:
        opened.write(key.secret.hex() + "\n")
        opened.flush()
        os.fsync(descriptor)


def about_key(file: PathLike | None) -> tuple[Finding, ...]:
    """Warns of a key that is not its owner's alone. Secret stores mount keys so, so it is not refused."""
    if file is None or os.name != "posix" or not Path(file).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return ()
    return (found.key_open_to_others(),)
