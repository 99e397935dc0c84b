"""Reads the rows that are marked as presentation attacks, which are neither kind of pair."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, Attacks, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import NOT_ATTACKS, rows_are_attacks, rows_marked_as_attacks
from evenface.options.inputs import InputOptions
from evenface.read import headers
from evenface.read.attributes import Attributes, Cells
from evenface.read.codes import Coder, compact, cross, look_up, relabel
from evenface.read.groups import folded
from evenface.read.identities import people_by_pattern
from evenface.read.pairs.columns import PairColumns
from evenface.read.pairs.rows import PairRows, read_pair_rows
from evenface.read.people import PeopleTable
from evenface.read.roles import REFERENCE
from evenface.read.selection import mapped_columns, only, plain, rows_where, some_values
from evenface.read.table import Stream
from evenface.read.values import has_fractions

_NAMES = re.compile(r"(probe|is)?(presentation)?(attack|spoof)(type|kind|label)?|pai(species|type)?")
_UNSURE_NAMES = ("presentation", "presentationtype")  # which may just as well count attempts
_BONA_FIDE = (
    *headers.NO_NUMBER, "-", "0", "false", "f", "no", "n", "bonafide", "bona fide", "bona_fide", "bona-fide",
    "real", "live", "genuine", "impostor", "imposter", "licit", "zero-effort", "zero_effort", "no attack",
)  # fmt: skip
# A label or an id that marks an attack, and may go on to its type, as bob's "attack/print" does.
_MARK = r"(?i)^\s*(?:presentation[ _-]?)?(?:attack|spoof)\s*(?:$|[/:]\s*)"
_NO_TYPE = (*_BONA_FIDE, "1", "true", "t", "yes", "y", "fake")


def marks_attacks(column: pl.Series) -> bool:
    """Tells whether a column says which rows are attacks. One of fractions is a detector's score."""
    name = headers.key(column.name)
    if name in _UNSURE_NAMES:
        marks = bool(plain(column).str.contains("attack|spoof|bona").any())
    else:
        marks = _NAMES.fullmatch(name) is not None
    return marks and not has_fractions(column)


def _marking_columns(stream: Stream) -> list[str]:
    """Lists the columns that mark attacks. Where a name does not tell, its last rows may."""

    def marks(column: pl.Series) -> bool:
        if headers.key(column.name) not in _UNSURE_NAMES:
            return marks_attacks(column)
        return any(marks_attacks(batch.frame[column.name]) for batch in stream.batches([column.name]))

    return [column.name for column in stream.head.frame if marks(column)]


@dataclass(frozen=True, eq=False)
class AttackRows:
    """A table's rows of attacks, and the columns that mark them."""

    stream: Stream
    marks: Sequence[str]

    def read(
        self,
        columns: PairColumns,
        attributes: Attributes,
        options: InputOptions,
        *,
        person_in_path: str | None,
        people: PeopleTable | None,
        group: Labels | None,
    ) -> dict[str, Attacks]:
        """Reads the attacks of each score column. `group` is that of the table's other rows.

        Cells that those must have may be blank here, since a mask or a print is nobody.
        """
        unchecked = replace(columns, label=None, person=None, fold=None)
        read = read_pair_rows(self.stream, unchecked, options)
        person = None
        if person_in_path is not None and read.face is not None:
            person = people_by_pattern(read.face, person_in_path)
        elif columns.person:
            person = self._cells(columns.person)
            marked = pl.Series(person.names, dtype=pl.String).str.contains(_MARK)
            person = relabel(person.codes, pl.Series(person.names, dtype=pl.String).set(marked, None))
        probe_first = self._probe_first(read.attributes.get(options.roles or ""), len(read.rows))
        if person is not None:
            person = _reference_first(person, probe_first) if person.names else None

        described = []
        for name in attributes.chosen if group is not None else ():
            if (values := read.attributes.get(name)) is not None:
                cells = Cells(values, read.rows, self.stream.origin, name, self.stream.separator)
            else:
                assert people is not None
                cells = people.cells(people.table.column(name).name)
                values = _of_people(people, cells, person, read.face, len(read.rows))
            if (values.codes != MISSING).any():
                values = attributes.tidy(name, values, cells, None, [])
            sides = _reference_first(values, probe_first)
            codes = sides.codes[:, 0]
            if options.roles is not None:  # an attempt's attributes are its probe's, as for any pair
                one_person = person is None or person.codes[:, 0] == person.codes[:, 1]
                codes = np.where(one_person | (name in options.attempt), sides.codes[:, 1], codes)
            described.append(replace(values, codes=codes))
        own = _named_as(compact(reduce(cross, described)), group) if described and group else None
        kind = self._types()
        return {
            name: Attacks(scores, kind, person, own, read.transaction) for name, scores in read.scores.items()
        }

    def _cells(self, names: Sequence[str]) -> Labels:
        coder = Coder(names)
        for batch in self.stream.batches(list(dict.fromkeys(names))):
            coder.add(batch.frame)
        return coder.finish()

    def _types(self) -> Labels:
        """Gives each attack's type: the first of its marks that says more than that it is an attack."""
        parts = []
        for batch in self.stream.batches(self.marks):
            cells = (plain(batch.frame[name]).str.replace(_MARK, "") for name in self.marks)
            named = [each.set(each.is_in([*_NO_TYPE, *headers.LABEL_WORDS]), None) for each in cells]
            parts.append(pl.select(pl.coalesce(named).alias("type")).to_series())
        types = pl.concat(parts)
        return relabel(np.arange(len(types)), types)

    @staticmethod
    def _probe_first(role: Labels | None, rows: int) -> Bools:
        """Marks the rows whose second face is the reference. Without roles, the first is taken for it."""
        if role is None:
            return np.zeros(rows, bool)
        is_reference = np.array([headers.key(name) in REFERENCE for name in role.names], np.int32)
        return np.asarray(look_up(is_reference, role.codes[:, 1]) > 0)


def _reference_first(labels: Labels, probe_first: Bools) -> Labels:
    """Puts the reference's value first in each row, and fills a blank from the other side."""
    codes = np.where(probe_first[:, None], labels.codes[:, ::-1], labels.codes)
    return replace(labels, codes=np.where(codes == MISSING, codes[:, ::-1], codes))


def _of_people(
    people: PeopleTable, cells: Cells, person: Labels | None, face: Labels | None, rows: int
) -> Labels:
    """Looks up a column of the table of people, which may lack any or all of these."""
    if face is not None and people.is_by_photo(cells.column):
        return people.of_photos(cells.column, face)
    codes: Ints = np.full((rows, 2), MISSING)
    if person is not None:
        values = people.look_up(cells.column)(pl.Series(person.names, dtype=pl.String))
        code_of = {name: code for code, name in enumerate(cells.values.names)}
        codes = look_up(np.array([code_of.get(value, MISSING) for value in values]), person.codes)
    return replace(cells.values, codes=codes)


def _named_as(own: Labels, group: Labels) -> Labels:
    """Spells the attacks' groups as the pairs' are spelt."""
    spelling = {folded(name): name for name in group.names}
    return relabel(own.codes, [spelling.get(folded(name), name) for name in own.names])


def read_without_attacks(
    stream: Stream,
    columns: PairColumns,
    unselected: Stream,
    options: InputOptions,
    findings: list[Finding],
) -> tuple[Stream, PairRows, AttackRows | None]:
    """Reads the rows of pairs, and gives their stream and the rows of attacks too.

    `unselected` is the table before --where, so that no selection changes which columns mark attacks.
    Looking for attacks among the labels takes a pass over the table, so it waits for a label to be refused.
    """

    def read(label: str | None) -> tuple[Stream, PairRows, AttackRows | None]:
        found: list[Finding] = []
        of_pairs, of_attacks = _split(stream, columns, label, unselected, options, found)
        rows = read_pair_rows(of_pairs, columns, options)
        findings.extend(found)
        return of_pairs, rows, of_attacks

    try:
        return read(None)
    except InputError as error:
        if error.code != "not-a-label":
            raise
    return read(columns.label)


def _split(
    stream: Stream,
    columns: PairColumns,
    label: str | None,
    unselected: Stream,
    options: InputOptions,
    findings: list[Finding],
) -> tuple[Stream, AttackRows | None]:
    """Parts the rows of pairs from those of attacks, which the `label` column may mark too."""
    head, origin = unselected.head.frame, stream.origin
    mapped = dict(mapped_columns(options)).get("attack")
    if mapped and "attack" in head.columns:
        if has_fractions(head["attack"]):
            remedy = "Give the column that says which rows are attacks, and not a detector's score."
            raise origin.error(
                f"--map attack={mapped} names a column of fractions", remedy, code="bad-option"
            )
        marks = ["attack"]
    else:
        marks = [name for name in _marking_columns(unselected) if name not in columns.scores]
        marks = [] if mapped == "" else marks
    found = [rows_where(stream, marks, lambda cells: ~cells.is_in(_BONA_FIDE))] if marks else []
    # bob's older files give an attack such a word for its real id.
    real_id = columns.person[1] if columns.person and columns.layout == "bob" else None
    for name in filter(None, (label, real_id)):
        if mapped != "":
            is_text = head[name].dtype in (pl.String, pl.Categorical, pl.Enum)
            if is_text and (attack := _says_attack(stream, name)).any():
                found.append(attack)
                marks.append(name)
    attack = np.any(found, axis=0)
    if not attack.any():
        return stream, None
    if attack.all():
        problem = (
            f"every row is an attack, going by {marks[0]!r} ({some_values(stream.head.frame[marks[0]])})"
        )
        remedy = "Add genuine and impostor rows, with that cell blank."
        if options.where:
            remedy = "Let --where keep the genuine and impostor rows too: leave out a type with COLUMN!=TYPE."
        if not mapped:
            remedy += f" {NOT_ATTACKS}"
        raise origin.error(problem, remedy, code="no-rows-left")
    rows, total = int(attack.sum()), len(attack)
    if mapped:
        findings.append(rows_marked_as_attacks(file=origin.name, rows=rows, total=total))
    else:
        findings.append(rows_are_attacks(file=origin.name, rows=rows, total=total, columns=marks))
    return only(stream, ~attack), AttackRows(only(stream, attack), marks)


def _says_attack(stream: Stream, column: str) -> Bools:
    """Marks the rows in which a column of text has a word for an attack."""
    batches = (batch.frame[column].cast(pl.String) for batch in stream.batches([column]))
    return np.concatenate([cells.str.contains(_MARK).fill_null(False).to_numpy() for cells in batches])
