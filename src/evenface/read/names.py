"""Joins whatever carries the faces' names to the faces table. Names win over order, and must match."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.errors import InputError
from evenface.core.words import listing
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.identities import are_photos
from evenface.read.paths import find_by_path
from evenface.read.table import InputTable, Stream
from evenface.read.tables import tidied, whole
from evenface.read.values import as_text, has_fractions, mostly_numbers, shown

INDEX = "__index_level_0__"  # as pandas stores an index that has no name
# How a column of names or ids ends, as `headers.key` spells it.
_ID = re.compile(r"(id|index|idx|key|name|identity|face|path|image|img|file|photo)s?$")
_SAMPLE = 500  # names that are tried against each column of the faces table
_SHOWN = 3
_LONGEST_NAME = 1024  # bytes; longer cells are vectors or images as text
_ALIKE = "Give each face a name of its own, and write it alike in both."


def with_index(source: Source) -> Source:
    """Makes the index of a pandas frame or series a column, unless it is the one that pandas makes up."""
    if not hasattr(source, "iloc"):
        return source
    frame = source if source.ndim == 2 else source.to_frame("embedding")
    if _is_made_up(frame.index) and (frame.columns.dtype.kind != "i" or _is_made_up(frame.columns)):
        return source
    frame = frame.rename(columns=str)
    return frame.rename_axis(INDEX) if frame.index.names == [None] else frame


def _is_made_up(index: Any) -> bool:
    return index.name is None and (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)


def with_faces_index(source: Source) -> Source:
    """Takes the text in a pandas index for the names of a table's faces, if no column has them."""
    if not hasattr(source, "iloc") or not source.index.is_unique:
        return source
    if source.index.inferred_type != "string":
        return with_index(source) if source.ndim == 2 and source.columns.dtype.kind != "i" else source
    name = source.name if source.ndim == 1 and isinstance(source.name, str) else "person"
    frame = source if source.ndim == 2 else source.to_frame(name)
    if source.index.name is not None or any(headers.key(str(each)) in headers.FACE for each in frame):
        return frame
    has_people = any(headers.key(str(each)) in headers.PERSON for each in frame)
    return frame.rename_axis("face" if has_people else INDEX)


def is_id(column: str) -> bool:
    """Tells whether a column is called as one of names or ids is, or is an index."""
    return headers.is_unnamed(column) or bool(_ID.search(headers.key(column)))


def counts_from(start: int, names: Iterable[str]) -> bool:
    """Tells whether names are just their places, counted from `start`."""
    return all(name == str(number) for number, name in enumerate(names, start))


def naming_part(stream: Stream, without: Sequence[str] = ()) -> InputTable | None:
    """Reads the columns that may name a table's faces: `face`, `person`, and any whose cells all differ."""
    head, skipped = stream.head, set(without)
    known = {head.find(*headers.FACE), head.find(*headers.PERSON)}
    columns = [
        column.name
        for column in head.frame
        if column.name not in skipped and (column.name in known or _may_name(column))
    ]
    return tidied(whole(stream, columns)) if columns else None


def _may_name(column: pl.Series) -> bool:
    """Tells whether cells are text or whole numbers that all differ. Under a heading like `id`, most must."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        return False
    cells = as_text(column)
    if (cells.str.len_bytes() > _LONGEST_NAME).any() or (mostly_numbers(cells) and has_fractions(cells)):
        return False
    distinct = cells.drop_nulls().n_unique()
    return 2 * distinct > len(cells) if is_id(column.name) else distinct == len(cells)


def face_column(table: InputTable) -> str | None:
    """Finds the column that says outright that it names faces."""
    identity = table.find("identity")
    return table.find(*headers.FACE) or (identity if identity and are_photos(table.frame[identity]) else None)


def needs_a_table(carried: InputTable) -> bool:
    """Tells whether these columns name faces but not people, so that a faces table is joined by them.

    A reply or a database needs one even if it names people, since nobody chose its order.
    """
    is_store = any(note.code in ("json-records", "sqlite") for note in carried.origin.notes)
    person = carried.find(*headers.PERSON)
    if person and not is_store and not carried.frame[person].is_unique().all():
        return False
    ids = (each for each in _keys(carried) if is_id(each.name))
    return any(
        not (counts_from(0, each) or (headers.is_unnamed(each.name) and mostly_numbers(each))) for each in ids
    )


def _keys(table: InputTable) -> Iterator[pl.Series]:
    """Yields the columns that may name faces, the surest first.

    A face's name that recurs, as `1.jpg` does in each person's folder, is also tried behind its person's.
    """
    face, person = face_column(table), table.find(*headers.PERSON)
    if face and person and face != person and table.frame[face].is_duplicated().any():
        yield (table.frame[person] + "/" + table.frame[face]).alias(face)
    for column in sorted(table.frame, key=lambda each: (each.name != face, not is_id(each.name))):
        if column.name == face or (column.is_unique().all() if column.name == person else _may_name(column)):
            yield column


def _are_one_id(names: pl.Series, numbers: pl.Series) -> bool:
    """Tells whether a table's column of numbers may be these names. Any two may overlap by chance."""
    if headers.is_unnamed(numbers.name):  # an index, which may be left over
        return (
            not counts_from(0, numbers) and not counts_from(0, names) and names.sort().equals(numbers.sort())
        )
    is_named_alike = headers.key(names.name) == headers.key(numbers.name)
    return is_named_alike or (is_id(numbers.name) and (not names.name or is_id(names.name)))


def best_fit(names: pl.Series, faces: InputTable) -> tuple[float, pl.Series | None]:
    """Finds the column of `faces` that has the most of these names, and the share of them that it has."""
    sample = names.drop_nulls().gather_every(len(names) // _SAMPLE + 1)
    best: tuple[float, pl.Series | None] = 0, None
    for column in _keys(faces):
        if mostly_numbers(column) and not _are_one_id(names, column):
            continue
        if sample.is_in(column.implode()).all():
            return 1, column
        find = find_by_path(column.fill_null("").to_list())
        share = sum(bool(find(name)) for name in sample) / max(len(sample), 1)
        best = max(best, (share, column), key=lambda each: each[0])
    return best


def order_by_name(
    carried: InputTable | None, faces: Stream, *, exactly: bool = False, needed: bool = False
) -> Ints | None:
    """Gives the row of `carried` for each row of `faces`, or None where names say nothing or agree.

    With `exactly`, both claim to be the faces table, so they must give each face the same person.
    `needed` says that `carried` has no order to fall back on.
    """
    if carried is None:
        return None
    theirs = naming_part(faces)
    keys = theirs and _shared_key(carried, theirs)
    if needed and not keys:
        remedy = f"Add one with each face's name, such as {shown(carried.frame.item(0, 0))}."
        raise faces.head.lacks(
            f"column 'face' to find in {carried.origin.name}", remedy, code="no-face-names"
        )
    if theirs is None:
        return None
    order = _order(*keys, carried, theirs) if keys else None
    _check_people(carried, order, theirs, exactly=exactly, named=bool(keys))
    return order


def _shared_key(carried: InputTable, faces: InputTable) -> tuple[pl.Series, pl.Series] | None:
    """Picks the column of each that names the faces. Where both plainly name them, it need not match."""
    face, their_face = face_column(carried), face_column(faces)
    if face and their_face and carried.frame[face].equals(faces.frame[their_face]):
        return carried.frame[face], faces.frame[their_face]
    keys = list(_keys(carried))
    if face and their_face:  # then a serial number that both happen to have must not stand in
        keys = [each for each in keys if each.name == face or not mostly_numbers(each)]
    best, found = 0.0, None
    for names in keys:
        share, column = best_fit(names, faces)
        if headers.is_unnamed(names.name) and mostly_numbers(names):  # an index may be left over
            if counts_from(0, names):
                if share == 1 and column is not None and not counts_from(0, column) and len(keys) == 1:
                    raise numbers_or_names(carried.origin.label, column.name)
                continue
            share = share if share > 0.5 else 0
        if share > best and column is not None:
            best, found = share, (names, column)
    if found or not their_face:
        return found
    person = carried.find(*headers.PERSON)
    for names in keys:
        is_person = names.name == person and headers.key(person) != "identity"
        if names.name == face or (is_id(names.name) and not is_person and not mostly_numbers(names)):
            return names, faces.frame[their_face]
    return None


def numbers_or_names(file: str, column: str) -> InputError:
    return InputError(
        f"its rows are numbered from 0, and the faces table's {column!r} has those numbers in another order",
        "If the numbers are the faces' names, call their column 'face'. Otherwise save it without them.",
        file=file,
        code="numbers-or-names",
    )


def _order(names: pl.Series, column: pl.Series, carried: InputTable, faces: InputTable) -> Ints | None:
    """Gives the place among `names` of each of `column`, or None if they agree row by row."""
    if names.equals(column):
        return None
    rows = rows_named(names.fill_null("").to_list(), column, carried.origin.label, faces, in_order=True)
    refuse_missing(np.isin(np.arange(len(faces)), rows), column, carried.origin.name, faces)
    return None if (np.diff(rows) == 1).all() else np.argsort(rows)


def rows_named(
    names: Sequence[str], column: pl.Series, file: str, faces: InputTable, *, in_order: bool = False
) -> Ints:
    """Finds the one row of `faces` that each of a file's names fits in this column, and no other name does.

    With `in_order` a name may recur, as a photo with two faces does, if both sides agree row by row.
    """
    fits = list(map(find_by_path(column.fill_null("").to_list()), names))
    if in_order and len(fits) == len(column) and all(row in each for row, each in enumerate(fits)):
        return np.arange(len(fits))
    counts, table = np.array(list(map(len, fits))), faces.origin.name
    if not counts.all():
        problem = f"{table} lacks {{}}; its {column.name!r} has names such as {shown(column[0])}"
        remedy = "Write the names alike in both, and give each face a row in the table."
        raise _unmatched(names, counts == 0, problem, remedy, file, "unknown-face")
    if counts.max() > 1:
        raise _unmatched(
            names, counts > 1, f"{table} has several rows for {{}}", _ALIKE, file, "ambiguous-face"
        )
    rows: Ints = np.array([each[0] for each in fits])
    if (repeated := np.bincount(rows)[rows] > 1).any():
        raise _unmatched(
            names, repeated, "a face is named more than once, by {}", _ALIKE, file, "bad-face-name"
        )
    return rows


def refuse_missing(present: Bools, column: pl.Series, file: str, faces: InputTable) -> None:
    """Refuses the rows of `faces` that a file has nothing for. They may be the faces that failed."""
    if not present.all():
        remedy = "Add them there, with NaN for a face that was not found; or remove these rows."
        names = column.fill_null("").to_list()
        raise _unmatched(names, ~present, f"{file} lacks {{}}", remedy, faces.origin.label, "missing-face")


def _unmatched(
    names: Sequence[str], wrong: Bools, problem: str, remedy: str, file: str, code: str
) -> InputError:
    """Makes an error that counts and lists the wrong names, at `{}` in the problem."""
    count, first = int(wrong.sum()), [names[index] for index in np.flatnonzero(wrong)[:_SHOWN]]
    which = f"{count:,} of the {len(names):,} names, such as {listing(list(map(shown, first)))}"
    return InputError(problem.replace("{}", which, 1), remedy, file=file, code=code, faces=first, count=count)


def _check_people(
    carried: InputTable, order: Ints | None, faces: InputTable, *, exactly: bool, named: bool
) -> None:
    """Refuses people that are those of `faces` in another order, or with `exactly` any that differ."""
    one, other = carried.find(*headers.PERSON), faces.find(*headers.PERSON)
    if not (one and other):
        if exactly and not named:
            raise carried.lacks(f"column of people like {faces.origin.name}'s", "Name it alike in both.")
        return
    rows = np.arange(len(carried)) if order is None else order
    ours, theirs = carried.frame[one].gather(rows), faces.frame[other]
    if len(ours) != len(theirs) or (named and one == face_column(carried)):
        return
    differs = ours.ne_missing(theirs)
    if differs.any() and (exactly or ours.sort().equals(theirs.sort())):
        index = differs.arg_true()[0]
        problem = f"this is {shown(ours[index])}, where {faces.origin.name} has {shown(theirs[index])}"
        remedy = "Give each face one person." if named else "Give both a column 'face', or the same order."
        raise carried.error(int(rows[index]), one, problem, remedy, code="other-order")
