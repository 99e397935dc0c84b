"""Finds people in the names of their faces: by a pattern, or by the photos' folders."""

import numpy as np
import polars as pl

from evenface.core.data import Labels
from evenface.core.errors import InputError
from evenface.read.codes import relabel, tally
from evenface.read.sources import InputSource
from evenface.read.values import as_text, shown

PHOTO = r"(?i)\.(jpe?g|png|bmp|tiff?|webp|heic|p[gp]m|jp2|gif)\s*$"
_EXAMPLES = "such as '^([^_]+)_' for p12_003.jpg, or '([^/]+)/[^/]+$' for the folder"
_REMEDY = "Say which part of the path is the person, such as --person-from '([^/_]+)_[^/]*$' for ann_01.jpg."


def people_by_pattern(face: Labels, pattern: str) -> Labels:
    """Takes the pattern's first group in each face's name for its person, who is missing if it has none."""
    return relabel(face.codes, pl.Series(face.names, dtype=pl.String).str.extract(pattern, 1))


def check_pattern(pattern: str) -> None:
    """Refuses a --person-from that is no regular expression."""
    try:
        pl.Series([""]).str.extract(pattern, 1)
    except pl.exceptions.PolarsError as error:
        remedy = f"Give a regular expression without look-around or back-references, {_EXAMPLES}."
        raise InputError(
            f"--person-from {shown(pattern)} is not a pattern",
            remedy,
            code="bad-option",
            option="person_from",
        ) from error


def people_from(face: Labels, pattern: str, origin: InputSource) -> Labels:
    """Applies --person-from, which must find a person in every name."""
    check_pattern(pattern)
    person = people_by_pattern(face, pattern)
    if face.codes.min() < 0:
        raise origin.error(
            "a face has no name, so --person-from finds no person", "Name every face.", code="blank-cell"
        )
    if len(unmatched := np.unique(face.codes[person.codes < 0])):
        raise origin.error(
            f"--person-from finds nobody in {len(unmatched):,} of {len(face.names):,} names, "
            f"such as {shown(face.names[unmatched[0]])}",
            f"Put the person's part of the pattern in brackets, {_EXAMPLES}.",
            code="no-person-in-name",
        )
    origin.note("people-from-names", pattern=pattern)
    return person


def are_photos(column: pl.Series) -> bool:
    """Tells whether the cells name image files, with fewer than four rows a name on average."""
    names = as_text(column).drop_nulls()
    return bool(names.str.contains(PHOTO).all()) and 4 * names.n_unique() > len(names)


def people_from_folders(face: Labels, origin: InputSource) -> Labels:
    """Takes each photo's folder for its person, as DeepFace's `identity` means it.

    Any layout but one folder a person is refused, since a folder's name could then merge or split people.
    """
    folders = [name.replace("\\", "/").rpartition("/")[0] for name in face.names]
    distinct = dict.fromkeys(folders)
    if len(distinct) < 2 or "" in distinct:
        raise origin.error(
            "its photos are not in one folder for each person", _REMEDY, code="folders-not-people"
        )
    seen: dict[str, str] = {}
    for folder in distinct:
        parent, _, name = folder.rpartition("/")
        # It is in doubt if it lies inside another folder of photos, or has the name of one.
        other = parent if parent in distinct else seen.setdefault(name, folder)
        if other != folder:
            problem = f"the folders {shown(other)} and {shown(folder)} may be one person's or two people's"
            raise origin.error(problem, _REMEDY, code="folders-not-people")
    origin.note("people-from-folders", crowded_photos=np.count_nonzero(tally(face) > 1))
    return relabel(face.codes, [folder.rpartition("/")[2] for folder in folders])
