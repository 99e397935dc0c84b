"""Reads a table of people or of photos, and joins it to pairs or faces by their ids."""

from collections.abc import Callable

import numpy as np
import polars as pl

from evenface.core.data import MISSING, Labels
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.findings.reading import people_not_in_people_table
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.attributes import Cells
from evenface.read.codes import in_several, labels_of, look_up
from evenface.read.identities import are_photos
from evenface.read.names import rows_named, with_faces_index
from evenface.read.tables import InputTable, read_table
from evenface.read.values import mostly_numbers, shown

_MEASURES_OF_PHOTOS = ("norm", "size", "sharpness", "turn")
_PHOTO_IDS = (*headers.FACE, "imageid", "photoid", "img", "imgid", "imagename")


class PeopleTable:
    """The table that --people names. Its ids are in a column with a known name, or else in the first.

    They are people's, or as in CelebA's attributes, photos'.
    """

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.table = table = read_table(with_faces_index(source), "people", encoding)
        self.is_used = False
        first = (
            each.name for each in table.frame if not (headers.is_unnamed(each.name) and mostly_numbers(each))
        )
        person, self._photo = table.find(*headers.PERSON), table.find(*_PHOTO_IDS)
        self._id = person or table.find("id", "voxceleb1id") or self._photo or next(first, "")
        if not self._id or all(map(headers.is_unnamed, table.frame.columns)):
            raise table.lacks("header", "Start the table with a row of column names, such as person,gender.")
        if not person and are_photos(table.frame[self._id]):
            self._photo = self._id
        has_id = table.frame[self._id].is_not_null()
        if not has_id.any():
            raise table.error(0, self._id, "every id is blank", "Fill them in.", code="blank-cell")
        if not has_id.all():
            table.origin.note("rows-of-nobody", rows=(~has_id).sum())
            self.table = InputTable(table.frame.filter(has_id), table.rows[has_id.to_numpy()], table.origin)
        self._ids = labels_of(self.table.frame[self._id])
        table.origin.note("people-by-photo" if self._id == self._photo else "people-by", column=self._id)

    def is_by_photo(self, column: str) -> bool:
        """Tells whether a column is joined by photo: if no person is named, or a person's photos disagree."""
        if self._photo is None or self._photo == self._id:
            return self._photo is not None
        return len(in_several(self._ids, labels_of(self.table.frame[column]).codes)) > 0

    def overrules(self, faces: InputTable, name: str) -> bool:
        """Says whether a column of ours is meant, where `embed` gave the faces a measure of the same name."""
        is_measure = headers.key(name) in _MEASURES_OF_PHOTOS and faces.find("faces_found")
        return bool(is_measure and self.table.find(name))

    def record(self) -> InputFile:
        return self.table.origin.record("people", len(self.table))

    def cells(self, column: str) -> Cells:
        return Cells(labels_of(self.table.frame[column]), self.table.rows, self.table.origin, column)

    def look_up(self, column: str, *, by_photo: bool = False) -> Callable[[pl.Series], pl.Series]:
        """Makes the function from ids to the column's values, with null for those whom the table lacks."""
        if by_photo:
            return lambda faces: self._cells_of_photos(column, labels_of(faces))
        values = self._by_id(column)
        cells = pl.Series([*values.names, None], dtype=pl.String).gather(values.codes)
        ids = pl.Series(self._ids.names)
        return lambda people: people.replace_strict(ids, cells, default=None, return_dtype=pl.String)

    def _by_id(self, column: str) -> Labels:
        """Gives the column's one value for each id."""
        self.is_used = True
        values = labels_of(self.table.frame[column])
        if len(conflicting := in_several(self._ids, values.codes)):
            index = int(np.flatnonzero(self._ids.codes == conflicting[0])[-1])
            problem = (
                f"{shown(self._ids.names[conflicting[0]])} is listed more than once, with different values"
            )
            raise self.table.error(index, column, problem, "Keep one row a person.", code="conflicting-rows")
        by_id = np.full(len(self._ids.names), MISSING)
        np.maximum.at(by_id, self._ids.codes, values.codes)
        return Labels(by_id, values.names)

    def of_photos(self, column: str, face: Labels) -> Labels:
        """Gives the column's value for each face. The table must have each, and may list others too."""
        self.is_used = True
        photos = self.table.frame[self._photo or self._id]
        cells = pl.DataFrame({"photo": photos, "value": self.table.frame[column]})
        once = np.flatnonzero(cells.to_struct().is_first_distinct())  # a row may be there twice
        rows = once[rows_named(face.names, photos.gather(once), "the input", self.table)]
        values = labels_of(self.table.frame[column])
        return Labels(look_up(values.codes[rows], face.codes), values.names)

    def _cells_of_photos(self, column: str, face: Labels) -> pl.Series:
        values = self.of_photos(column, face)
        return pl.Series([*values.names, None], dtype=pl.String).gather(values.codes)

    def attribute(self, column: str, person: Labels, face: Labels | None, findings: list[Finding]) -> Labels:
        """Gives the column's value for each of `person`. It is missing for those whom the table lacks."""
        if face is not None and self.is_by_photo(column):
            return self.of_photos(column, face)
        values = self._by_id(column)
        positions = {name: position for position, name in enumerate(self._ids.names)}
        in_table = np.array([positions.get(name, MISSING) for name in person.names])
        absent = int((in_table < 0).sum())
        if absent == len(in_table):
            raise self.table.error(
                0,
                self._id,
                f"no id here, such as {shown(self._ids.names[0])}, is one of the input's, "
                f"such as {shown(person.names[0])}",
                "Write the ids alike in both, and name their column here 'person', or 'face' for photos.",
                code="no-names-in-common",
            )
        if absent:
            findings.append(people_not_in_people_table(people=absent, total=len(in_table)))
        return Labels(look_up(look_up(values.codes, in_table), person.codes), values.names)
