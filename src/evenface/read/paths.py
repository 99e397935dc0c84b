"""Finds a face by its name or path, however another file spells that."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

_EXTENSION = re.compile(r"(?i)(\.(jpe?g|png|bmp|tiff?|webp|heic|avif|p[gp]m|jp2|gif|wav|m4a|flac|npy))+$")
Finder = Callable[[str], Sequence[int]]  # gives the rows that a name fits


def path_parts(name: str) -> tuple[str, ...]:
    """Splits a path into its folders and its stem."""
    return tuple(
        part for part in _EXTENSION.sub("", name).replace("\\", "/").split("/") if part not in ("", ".")
    )


def _loose_parts(name: str) -> tuple[str, ...]:
    """Splits a path without its case, or the zeros that a spreadsheet drops from the front of a number."""
    return tuple(re.sub(r"^0+(?=\d+$)", "", part) for part in path_parts(name.casefold()))


def find_by_path(names: Sequence[str]) -> Finder:
    """Finds a name as it is written, or else whatever its extension, slashes, leading folders and case."""
    exact: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        exact[name].append(row)
    by_parts, loosely = _find_by_parts(names, path_parts), _find_by_parts(names, _loose_parts)
    return lambda name: (exact.get(name) or by_parts(name) or loosely(name)) if name else ()


def _find_by_parts(names: Sequence[str], split: Callable[[str], tuple[str, ...]]) -> Finder:
    """Finds the paths that have a name's parts, or else end in them, or else are their end."""
    # These are filled only when a name is not found as it is written.
    by_path: dict[tuple[str, ...], list[int]] = defaultdict(list)
    by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)

    def find(name: str) -> Sequence[int]:
        if not (parts := split(name)):
            return ()
        if not by_path:
            for row, path in enumerate(map(split, names)):
                by_path[path].append(row)
                for ending in _endings(path):
                    by_ending[ending].append(row)
        if rows := by_path.get(parts) or by_ending.get(parts):
            return rows
        return next((by_path[ending] for ending in _endings(parts) if ending in by_path), ())

    return find


def _endings(parts: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Lists a path without its first folder, without its first two, and so on."""
    return [parts[start:] for start in range(1, len(parts))]
