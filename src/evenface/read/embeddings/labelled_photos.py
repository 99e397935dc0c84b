"""Splits a list that has a photo and its person's label on each line, as CelebA's and Caffe's lists do."""

import re
from collections.abc import Iterator

import polars as pl

from evenface.read import headers
from evenface.read.formats.stores import PEOPLE_NAMES
from evenface.read.formats.titles import MOST_TITLES
from evenface.read.identities import PHOTO

PERSON_HEADINGS = {*PEOPLE_NAMES, "classid", "classname", "personname", "userid", "speaker"}
_FACE_HEADING = re.compile("(?i)image|img|photo|face|file|path")
_FEWEST_PEOPLE = 3  # beside ids that are not plainly photos, a column of two values may be a gender
# A line's two cells, with the photo first and then with the label first. Only a photo may hold spaces where
# spaces separate.
_CELLS = [
    pattern
    for separator in ("\t", ";", r"\|", ",")
    for face, person in [(f'(?<face>[^"{separator}]+?)', f'(?<person>"[^"]*"|[^"{separator}]*?)')]
    for pattern in (
        rf'^"?{face}"? *{separator} *{person} *{separator}?$',
        rf'^{person} *{separator} *"?{face}"? *{separator}?$',
    )
] + [
    r'^"?(?<face>[^"\t;|,]+?)"?[ \t]+(?<person>"[^"]*"|[^\s;|,]+)$',
    r'^(?<person>"[^"]*"|[^\s;|,/\\]+|\\N)[ \t]+"?(?<face>[^"\t;|,]+?)"?$',
]
_LABEL_THEN_SPACE = _CELLS[-1]


def layouts(lines: pl.Series) -> Iterator[tuple[int, str]]:
    """Yields each way to split these lines: how many lie above the list, and the pattern of the others."""
    for pattern in _CELLS:
        cells = split(lines, pattern)
        for above in range(min(MOST_TITLES + 1, len(lines) - 1)):
            if _are_faces(cells["face"].slice(above)):
                if _fits(cells.slice(above), pattern) and not (above and _is_other_header(cells, above - 1)):
                    yield above, pattern
                break


def split(lines: pl.Series, pattern: str) -> pl.DataFrame:
    """Gives each line's `face` and `person`, which are null where it does not fit the pattern."""
    return (
        lines.str.extract_groups(pattern)
        .struct.unnest()
        .select("face", pl.col("person").str.strip_chars('"'))
    )


def has_people(cells: pl.DataFrame) -> bool:
    """Tells whether the labels of a whole list recur as people do, where its faces are not plainly photos."""
    return _are_photos(cells["face"]) or _FEWEST_PEOPLE <= cells["person"].n_unique() < len(cells)


def _are_photos(cells: pl.Series) -> bool:
    return bool(cells.str.contains(PHOTO).all())


def _are_faces(cells: pl.Series) -> bool:
    """Tells whether the cells are all photos, or all numbered names that differ."""
    if cells.has_nulls():
        return False
    return _are_photos(cells) or bool(cells.is_unique().all() and cells.str.contains(r"\d").all())


def _fits(cells: pl.DataFrame, pattern: str) -> bool:
    """Tells whether the other cells are labels, and not photos, nor the start of a name with a space."""
    face, person = cells["face"], cells["person"]
    if person.str.contains(PHOTO).any() or person.str.contains(r"^-?\d*\.\d*[1-9]").any():
        return False
    if face.str.contains(" ").any() and not _are_photos(face):  # the line has more than two cells
        return False
    if pattern != _LABEL_THEN_SPACE:
        return True
    # `Ann Lee/1.jpg` and `Ann Lee 1.jpg` are paths, where `7 db/1.jpg` and `ann ann/1.jpg` have a label.
    is_in_path = cells.select(pl.col("face").str.contains(pl.col("person"), literal=True)).to_series()
    is_label = person.str.contains(r"^\D{0,3}\d+$|^\\N$") | is_in_path
    return bool(is_label.all() or not face.str.contains(r"[/\\ ]|^[A-Z][a-z]").any())


def _is_other_header(cells: pl.DataFrame, index: int) -> bool:
    """Tells whether a line is the header of an ordinary table, or calls the labels anything but people."""
    face, person = cells.row(index)
    if face is None or not person or re.search(r"\s", face) or face.startswith("#"):
        return False  # a title or a count
    is_ordinary = headers.key(face) in headers.FACE and headers.key(person) in headers.PERSON
    names_faces = _are_photos(cells["face"].slice(index + 1)) or _FACE_HEADING.search(face)
    return is_ordinary or not names_faces or headers.key(person) not in {*PERSON_HEADINGS, *headers.PERSON}
