"""Finds the faces that a list of pairs names among the rows of the faces table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from evenface.core.arrays import Ints
from evenface.core.data import MISSING, Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import photo_numbers_taken_for_rows
from evenface.read.codes import look_up
from evenface.read.pairs.lists import PairFile
from evenface.read.paths import Finder, find_by_path, path_parts
from evenface.read.values import shown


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


def _find_by_number(names: Sequence[str], person: Labels) -> Finder:
    """Finds LFW's `name/4` as the person's file whose name ends in that number: `name/name_0004.jpg`."""
    rows: dict[str, list[int]] = defaultdict(list)
    people = names_of(person)
    for row, name in enumerate(names):
        *folders, stem = path_parts(name) or ("",)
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
        folders = path_parts(names[row])[:-1] if names else ()
        return {place.casefold() for place in (*folders, *group.split("/")) if place}

    return [row for row in rows if places(row) & words] or rows
