"""What only the user knows of a system and its test: the TOML file that `--about` names."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from evenface.core.errors import InputError

# Characters. The statement has two pages, and cutting a user's words short could change their sense.
_SHORT, _LONG = 80, 300
_NAMES = ("system", "version", "supplier", "tested_by")


@dataclass(frozen=True)
class About:
    """Each is empty if it was left out."""

    system: str = ""
    version: str = ""
    supplier: str = ""
    purpose: str = ""
    tested_by: str = ""
    people: str = ""
    labels: str = ""
    conditions: str = ""
    limits: str = ""


def read_about(source: object) -> About:
    if source is None:
        return About()
    if not isinstance(source, str | os.PathLike):
        raise InputError("about is not one path", "Give one TOML file.")
    path = Path(source)
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"), parse_float=str)  # version 2.10 is not 2.1
    except OSError as error:
        raise InputError(f"could not be read: {error.strerror}", "Check the path.", file=path) from error
    except ValueError as error:
        remedy = 'Write lines like system = "Acme Verify".'
        raise InputError(f"this is not TOML in UTF-8: {error}", remedy, file=path) from error
    return About(**{key.replace("-", "_"): _text(key, value, path) for key, value in table.items()})


def _text(key: str, value: object, path: Path) -> str:
    keys, name = [field.name for field in fields(About)], key.replace("-", "_")
    if name not in keys:
        raise InputError(f"there is no key {key!r}", f"Choose from: {', '.join(keys)}.", file=path)
    if isinstance(value, bool | list | dict):
        raise InputError(f"{key} is not text", "Put it in quotes.", file=path)
    text, most = " ".join(str(value).split()), _SHORT if name in _NAMES else _LONG
    if len(text) > most:
        problem = f"{key} has {len(text):,} characters, and the statement has room for {most}"
        raise InputError(problem, "Shorten it, or cite a document that says the rest.", file=path)
    return text
