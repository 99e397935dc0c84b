"""Paths as users give them: patterns, and names that are not UTF-8."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

# What FILE#TYPE may call the numbers in raw bytes, and how NumPy reads them. Bytes that fit bfloat16 fit
# other types too, so it is first.
VECTOR_TYPES = {
    "bfloat16": "<u2", "float32": "<f4", "float64": "<f8", "float16": "<f2",
    "float32be": ">f4", "float64be": ">f8", "int8": "i1", "uint8": "u1",
}  # fmt: skip


def file_and_part(name: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Splits a name such as faces.db#test into its file and what follows. A name that exists is not split."""
    text = os.fspath(name)
    if not os.path.lexists(text):
        for place in reversed([place for place, character in enumerate(text) if character == "#"]):
            if os.path.isfile(text[:place]):  # noqa: PTH113 (never raises)
                return Path(text[:place]), text[place + 1 :]
    return Path(text), None


def matches(pattern: str | os.PathLike[str]) -> list[Path]:
    """Lists the files that a pattern such as *.csv stands for, sorted. A name that exists is no pattern."""
    path = Path(pattern)
    if not any(mark in str(path) for mark in "*?[") or os.path.lexists(path):
        return []
    root = next((each for each in path.parents if os.path.isdir(each)), Path())  # noqa: PTH112 (never raises)
    return [root / name for name in sorted(glob.glob(str(path.relative_to(root)), root_dir=root))]  # noqa: PTH207


def expanded(sources: Iterable[Any]) -> list[Any]:
    """Replaces each pattern by its files. One that matches nothing stays, for its reader to refuse."""
    files: list[Any] = []
    for source in sources:
        matched = matches(source) if isinstance(source, str | os.PathLike) else []
        files += matched or [source]
    return files


def paths_in(arguments: Iterable[object]) -> tuple[Path, ...]:
    """Lists the existing files and folders that these arguments name, or have mapped into memory."""
    named = (file_and_part(each)[0] for each in expanded(_names(arguments)))
    return tuple(path.absolute() for path in named if os.path.exists(path))  # noqa: PTH110 (never raises)


def _names(arguments: Iterable[object]) -> Iterator[object]:
    """Yields the paths among these arguments, looking into lists and dicts."""
    for argument in arguments:
        listed = list(argument.values()) if isinstance(argument, dict) else argument
        for each in listed if isinstance(listed, list | tuple) else [listed]:
            name = each if isinstance(each, str | os.PathLike) else getattr(each, "filename", None)
            if isinstance(name, str | os.PathLike) and str(name) and "\0" not in str(name):
                yield name


def spelled(text: str) -> str:
    """Spells out the bytes of a name that are not UTF-8, as \\xe9, so that any text file can hold it."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:  # half of a UTF-16 pair, as Windows allows
        return text.encode(errors="backslashreplace").decode()
