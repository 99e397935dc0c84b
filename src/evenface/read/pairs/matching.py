"""Finds the faces that a list of pairs names among the rows of the faces table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from evenface.core.arrays import Ints
from evenface.core.data import MISSING, Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import photo_numbers_taken_for_rows
from evenface.read.codes import look_up
from evenface.read.pairs.lists import PairFile
from evenface.read.values import shown

_EXTENSION = re.compile(r"(?i)(\.(jpe?g|png|bmp|tiff?|webp|heic|avif|p[gp]m|jp2|gif|wav|m4a|flac|npy))+$")
Finder = Callable[[str], Sequence[int]]  # gives the rows that a name fits


def face_rows(listed: PairFile, faces: Faces, findings: list[Finding]) -> Ints:
    """Finds each listed pair's two rows of `faces`. A name must fit exactly one face.

    Where the list `may_lack` faces, a name that fits none gives MISSING.
    """
    if listed.placed is not None:
        return listed.placed
    names = None if faces.face is None else names_of(faces.face)
    if listed.numbered and names is None:
        findings.append(photo_numbers_taken_for_rows())
        find = _find_by_order(faces.person)
    elif names is None:
        raise listed.origin.error(
            "it names faces, but the faces table has no column 'face'",
            "Add that column, with each face's name as this list writes it.",
            code="no-face-names",
        )
    else:
        find = _find_by_number(names, faces.person) if listed.numbered else find_by_path(names)
    fits = [find(name) for name in listed.face.names]
    fits = [rows if len(rows) < 2 else _narrowed(rows, listed, names, faces) for rows in fits]
    rows = look_up(only_fits(fits), listed.face.codes)
    # Without names, a missing photo would shift the numbers of the person's others.
    can_lack = names is not None and rows.min(axis=1).max() >= 0
    allowed = np.array([not each and can_lack and listed.may_lack for each in fits])
    if (wrong := (rows < 0) & ~allowed[listed.face.codes]).any():
        error = _not_placed(listed, fits, *divmod(int(wrong.argmax()), 2))
        raise error._suggesting("--allow-missing") if can_lack and max(map(len, fits)) == 1 else error
    return rows


def only_fits(fits: Iterable[Sequence[int]]) -> Ints:
    """Gives the one row that each name fits, or MISSING if it fits none or several."""
    return np.array([rows[0] if len(rows) == 1 else MISSING for rows in fits])


def _not_placed(listed: PairFile, fits: Sequence[Sequence[int]], index: int, side: int) -> InputError:
    """Makes the error for a face of the pair at this index that fits no row, or several."""
    face = listed.face.codes[index, side]
    name, rows = listed.face.names[face], len(fits[face])
    person, _, number = name.rpartition("/")
    what = f"photo {number} of {person!r}" if listed.numbered else shown(name)
    if rows:
        code, problem = "ambiguous-face", f"{what} fits {rows} rows of the faces table"
        remedy = "Give every face a name of its own, such as its whole path."
    else:
        code, problem = "unknown-face", f"{what} is not in the faces table"
        remedy = "Name faces alike in both. If some photos were not embedded, give --allow-missing."
    unplaced = sum(len(each) != 1 for each in fits)
    problem += f" ({unplaced:,} of the {len(fits):,} listed faces cannot be placed)"
    return listed.origin.error(problem, remedy, int(listed.rows[index]), code=code, face=name)


def names_of(labels: Labels) -> list[str]:
    """Gives each row's name, or an empty one for a blank."""
    return [labels.names[code] if code >= 0 else "" for code in labels.codes.tolist()]


def _parts(name: str) -> tuple[str, ...]:
    """Splits a path into its folders and its stem."""
    return tuple(
        part for part in _EXTENSION.sub("", name).replace("\\", "/").split("/") if part not in ("", ".")
    )


def _loose_parts(name: str) -> tuple[str, ...]:
    """Splits a path without its case, or the zeros that a spreadsheet drops from the front of a number."""
    return tuple(re.sub(r"^0+(?=\d+$)", "", part) for part in _parts(name.casefold()))


def find_by_path(names: Sequence[str]) -> Finder:
    """Finds a name as it is written, or else whatever its extension, slashes, leading folders and case."""
    exact: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(names):
        exact[name].append(row)
    by_parts, loosely = _find_by_parts(names, _parts), _find_by_parts(names, _loose_parts)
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


def _find_by_number(names: Sequence[str], person: Labels) -> Finder:
    """Finds LFW's `name/4` as the person's file whose name ends in that number: `name/name_0004.jpg`."""
    rows: dict[str, list[int]] = defaultdict(list)
    people = names_of(person)
    for row, name in enumerate(names):
        *folders, stem = _parts(name) or ("",)
        if match := re.fullmatch(r"(.*?)[_-]?(\d{1,9})", stem):
            # The list may call the person as the table, the file or its folder does.
            for owner in {people[row], match[1], *folders[-1:]} - {""}:
                rows[f"{owner}/{int(match[2])}"].append(row)
    return lambda name: rows.get(name, ())


def _find_by_order(person: Labels) -> Finder:
    """Finds LFW's `name/4` as the person's fourth row."""
    rows: dict[str, list[int]] = {}
    seen: dict[str, int] = defaultdict(int)
    for row, name in enumerate(names_of(person)):
        seen[name] += 1
        rows[f"{name}/{seen[name]}"] = [row]
    return lambda name: rows.get(name, ())


def _narrowed(
    rows: Sequence[int], listed: PairFile, names: Sequence[str] | None, faces: Faces
) -> Sequence[int]:
    """Keeps those of the rows that are in a folder or group that the list's own name mentions.

    RFW's ids recur across races, and `African_pairs.txt` means the faces under `African`.
    """
    words = set(re.split(r"[\W_]+", listed.origin.stem.casefold()))

    def places(row: int) -> set[str]:
        group = (
            faces.group.names[faces.group.codes[row]] if faces.group and faces.group.codes[row] >= 0 else ""
        )
        folders = _parts(names[row])[:-1] if names else ()
        return {place.casefold() for place in (*folders, *group.split("/")) if place}

    return [row for row in rows if places(row) & words] or rows
