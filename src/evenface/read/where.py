"""Implements `--where`: which rows it keeps, and which of its values are categories that may be shown."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evenface.core.arrays import Bools
from evenface.core.estimates import Finding
from evenface.findings.reading import rows_left_out_by_where, where_value_in_no_row
from evenface.options.conditions import Condition
from evenface.options.inputs import InputOptions
from evenface.read import headers
from evenface.read.attributes import Attributes
from evenface.read.bands import Bands
from evenface.read.groups import SKIN_TONE
from evenface.read.headers import key
from evenface.read.identities import check_pattern
from evenface.read.limits import MAX_GROUPS
from evenface.read.nulls import NO_GROUP, NO_ID, NO_PERSON, is_null
from evenface.read.people import PeopleTable
from evenface.read.roles import REFERENCE
from evenface.read.selection import mapped_columns, plain, some_values
from evenface.read.sides import sides
from evenface.read.table import Stream
from evenface.read.values import as_text, tidy_text

_FEWEST_PEOPLE = 5  # a value that fewer share singles them out; disclosure control commonly uses this count
_MOST_CATEGORIES = 20  # in a table that names no people, a column with more values may be their ids
_PERSONAL = re.compile("person|subject|identity|name|mail|user|customer|client|employee|account|id[12]?$")
_NEVER_PERSONAL = ("fold", *headers.LABEL)
_BLANK_GROUP = "group!="


@dataclass(frozen=True, eq=False)
class _Cells:
    """One value a row, which `read` makes from these columns of the table."""

    columns: tuple[str, ...]
    read: Callable[[pl.DataFrame], pl.Series]

    @classmethod
    def of(cls, column: str) -> "_Cells":
        return cls((column,), lambda frame: frame[column])

    def then(self, step: Callable[[pl.Series], pl.Series]) -> "_Cells":
        return replace(self, read=lambda frame: step(tidy_text(as_text(self.read(frame)))))


@dataclass(frozen=True)
class Naming:
    """The columns that name a row's faces and their people, one of each or two, and its own groups.

    With a `pattern`, the people are found in the faces' names.
    """

    faces: Sequence[str]
    persons: Sequence[str]
    pattern: str | None
    default_group: str | None
    of_pairs: bool


class Selection:
    """Applies --where to a table of faces, or of pairs, where a condition must hold for both faces."""

    def __init__(
        self, stream: Stream, naming: Naming, options: InputOptions, people: PeopleTable | None
    ) -> None:
        self._stream, self._options, self._people = stream, options, people
        self._default, self._of_pairs = naming.default_group, naming.of_pairs
        self._faces, self._persons = list(map(_Cells.of, naming.faces)), list(map(_Cells.of, naming.persons))
        if pattern := naming.pattern:
            check_pattern(pattern)
            self._persons = [each.then(lambda names: names.str.extract(pattern, 1)) for each in self._faces]
        self._conditions = list(map(Condition.of, options.where))
        self._cells = {_subject(each): self._cells_for(each) for each in self._conditions}
        self._values = {each: plain(pl.Series([each.value]))[0] for each in self._conditions}
        self._holders, self._seen = {subject: _Holders() for subject in self._cells}, set[Condition]()

    def columns(self) -> list[str]:
        """Lists the table's columns that the conditions read."""
        return _columns([cells for each in self._cells.values() for cells in each])

    def meeting(self) -> Bools:
        """Marks the rows that meet every condition. Several `=` on one column are alternatives."""
        masks = []
        for batch in self._stream.batches(list(dict.fromkeys(self.columns() + _columns(self._persons)))):
            mask, persons = np.ones(len(batch), bool), [each.read(batch.frame) for each in self._persons]
            for subject, readers in self._cells.items():
                own = [each for each in self._conditions if _subject(each) == subject]
                for side, cells in enumerate(plain(each.read(batch.frame)) for each in readers):
                    equal = {each: (cells == self._values[each]).to_numpy() for each in own}
                    if blanks := [each for each in own if not self._values[each]]:
                        equal |= dict.fromkeys(blanks, self._blank(readers[side], subject, batch.frame))
                    self._seen |= {each for each in own if equal[each].any()}
                    if wanted := [equal[each] for each in own if each.must_equal]:
                        mask &= np.any(wanted, axis=0)
                    mask &= ~np.any([equal[each] for each in own if not each.must_equal], axis=0)
                    self._holders[subject].add(side, cells, persons)
            masks.append(mask)
        return np.concatenate(masks)

    def kept_rows(self, findings: list[Finding]) -> Bools:
        """Marks the rows that meet every condition, and records the conditions and what they left out."""
        kept, origin, values = self.meeting(), self._stream.origin, self._values
        if not kept.any():
            unmet = (each for each in self._conditions if each.must_equal != (each in self._seen))
            first = next(unmet, self._conditions[0])
            cells = self._cells[_subject(first)][0].read(self._stream.head.frame)
            remedy = f"Check its values: {first.column!r} has {some_values(cells)}."
            raise origin.error("no row meets --where", remedy, column=first.column, code="no-rows-left")
        shown = [
            text if self._holders[_subject(each)].is_category(each.column, values[each]) else each.withheld()
            for text, each in zip(self._options.where, self._conditions, strict=True)
        ]
        origin.note("rows-chosen", conditions=shown)
        # Leaving out blanks where there are none is no misspelling.
        unseen = [
            text
            for text, each in zip(shown, self._conditions, strict=True)
            if each not in self._seen and (values[each] or each.must_equal)
        ]
        file, rows, total = origin.name, int((~kept).sum()), len(kept)
        if unseen:
            findings.append(
                where_value_in_no_row(file=file, rows=rows, total=total, conditions=headers.shortened(unseen))
            )
        else:
            findings.append(rows_left_out_by_where(file=file, rows=rows, total=total))
        return kept

    def _blank(self, cells: _Cells, subject: str, frame: pl.DataFrame) -> Bools:
        """Marks the cells that are blank, or a word for a null in a column of their kind."""
        words: Sequence[str] = NO_GROUP
        if cells in self._persons or subject in map(key, _columns(self._persons)):
            words = NO_PERSON
        elif subject in ("fold", key(self._options.transaction or "fold")):
            words = NO_ID
        return is_null(tidy_text(as_text(cells.read(frame))), words, self._options.not_null).to_numpy()

    def _cells_for(self, condition: Condition) -> list[_Cells]:
        """Finds what a condition is about. `group!=` is about every column that is grouped by."""
        options, name = self._options, condition.column
        if _subject(condition) == _BLANK_GROUP:
            default = self._default or (self._people and self._people.table.find("group"))
            if grouped_by := Attributes(options, "group" if default else None).chosen:
                return [cells for each in grouped_by for cells in self._group_cells(each)]
        role_of = {key(column): role for role, column in mapped_columns(options) if role != "score"}
        return self._named(role_of.get(key(name), name))

    def _named(self, name: str) -> list[_Cells]:
        """Finds a column, the two of a pair, the people or faces, or a column of the table of people."""
        head, people = self._stream.head, self._people
        if key(name) == "person" and self._persons:
            return self._persons
        if key(name) == "group" and self._default:
            name = self._default
        own, both = head.find(name), sides(head, name) if self._of_pairs else None
        # Where there are all three, the groups are read from the two.
        if both and (not own or name in (self._default, *self._options.described())):
            return list(map(_Cells.of, both))
        if own and not (people and people.overrules(head, name)):
            return [_Cells.of(own)]
        if key(name) == "face" and self._faces:
            return self._faces
        if people and (column := people.table.find(name)):
            by_photo = bool(self._faces) and people.is_by_photo(column)
            if ids := self._faces if by_photo else self._persons:
                return [each.then(people.look_up(column, by_photo=by_photo)) for each in ids]
        raise head.lacks_column(name, "Give --where one of these, or check the spelling.")

    def _group_cells(self, name: str) -> list[_Cells]:
        """Gives a column that is grouped by, which is blank where it leaves a face without a group."""
        head, options = self._stream.head, self._options
        numeric = key(name) in (key(Bands.of(each).column) for each in options.bands)
        if key(name) == key(SKIN_TONE) and not head.find(name) and head.find("ita"):
            name, numeric = "ita", True
        found = self._named(name)
        if numeric:
            found = [each.then(lambda cells: plain(cells).replace(headers.NO_NUMBER, "")) for each in found]
        if options.roles is None:
            return found
        roles = self._named(options.roles)
        if len(found) != len(roles):
            return found
        return [_unless_reference(cells, role) for cells, role in zip(found, roles, strict=True)]


def _subject(condition: Condition) -> str:
    """Names what a condition is about, alike for all those on one column."""
    if key(condition.column) == "group" and not (condition.must_equal or condition.value.strip()):
        return _BLANK_GROUP
    return key(condition.column)


def _columns(cells: Sequence[_Cells]) -> list[str]:
    return list(dict.fromkeys(name for each in cells for name in each.columns))


def _unless_reference(cells: _Cells, role: _Cells) -> _Cells:
    """Takes no reference's cell for a blank, since an attempt has its probe's attributes."""

    def read(frame: pl.DataFrame) -> pl.Series:
        roles = plain(role.read(frame))
        return roles.zip_with(roles.is_in(REFERENCE), plain(cells.read(frame)))

    return _Cells((*cells.columns, *role.columns), read)


class _Holders:
    """Counts the people who have each value of a column, to tell a category from a name."""

    def __init__(self) -> None:
        # For each side of a pair, and each of its people, the distinct values with who has them.
        self._held: dict[tuple[int, int], pl.DataFrame] = {}
        self._values = pl.Series(dtype=pl.String)

    def add(self, side: int, cells: pl.Series, persons: Sequence[pl.Series]) -> None:
        if len(self._values) > MAX_GROUPS:
            return
        self._values = pl.concat([self._values, cells.filter(cells != "").unique()]).unique()
        for whose, person in enumerate(persons):
            held = pl.DataFrame({"value": cells, "person": as_text(person)}).unique()
            self._held[side, whose] = pl.concat([self._held.get((side, whose), held), held]).unique()

    def is_category(self, column: str, value: str) -> bool:
        """Tells whether a value may be shown. Where the table cannot tell, it may not."""
        if not value or key(column) in _NEVER_PERSONAL:
            return True
        if len(self._values) > MAX_GROUPS:
            return False
        shared = self._shared()
        if self._held and value in self._values:
            return value in shared
        # Nobody is known to have this value, so its column and its looks must both speak for it.
        if _PERSONAL.search(key(column)) or key(column).rstrip("12") in headers.PAIR_FACE:
            return False
        if not re.fullmatch(r"[\w-]+|[\d.]+", value):
            return False
        if self._held:
            return 2 * len(shared) > len(self._values)
        return 0 < len(self._values) <= _MOST_CATEGORIES

    def _shared(self) -> set[str]:
        """Gives the values that many people have. One person's address is paired with many others."""
        by_side: dict[int, set[str]] = {}
        for (side, _), held in self._held.items():
            counts = held.filter(pl.col("value") != "").group_by("value").len()
            many = set(counts.filter(pl.col("len") >= _FEWEST_PEOPLE)["value"])
            by_side[side] = by_side.get(side, many) & many
        return set[str]().union(*by_side.values())
