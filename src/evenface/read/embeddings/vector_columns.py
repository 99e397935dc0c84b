"""Decides which of a table's columns hold the vectors: one of lists or text, or one for each dimension."""

import re
from collections import defaultdict

import polars as pl

from evenface.read import headers
from evenface.read.embeddings.vector_bytes import bytes_width
from evenface.read.embeddings.vector_text import text_width
from evenface.read.formats.arrays import ARRAY_NAMES
from evenface.read.headers import key, names_vectors
from evenface.read.table import InputTable, Stream
from evenface.read.values import as_text, has_fractions, number_share

LONG = 16  # more values than a box or five landmarks have, and more columns than anyone has systems
_NAME_COLUMNS = 4  # text before the numbers, such as the face and the person
_FEW_ROWS = 8  # too few to tell an index from a dimension that happens to be whole


def list_columns(head: InputTable) -> dict[str, int]:
    """Finds the columns whose cells are lists of numbers, each with about how many."""
    widths = {}
    for column in head.frame:
        named = key(column.name) in ARRAY_NAMES
        if isinstance(column.dtype, pl.List | pl.Array):
            if named or getattr(column.dtype.inner, "is_numeric", bool)():
                widths[column.name] = _list_width(column)
        elif column.dtype == pl.String and (named or _opens_a_bracket(column)):
            widths[column.name] = text_width(column, bare=named)
        if not widths.get(column.name) and _may_hold_bytes(column):
            named = named or names_vectors(column.name)
            widths[column.name] = bytes_width(column, named=named) or _printed_width(column)
    return {name: width for name, width in widths.items() if width or head.frame[name].dtype.is_nested()}


def _list_width(column: pl.Series) -> int:
    return max(map(len, column.drop_nulls().head(20)), default=0)


def _may_hold_bytes(column: pl.Series) -> bool:
    """Tells quickly whether a column is bytes, or text that is long enough to spell out a vector."""
    if column.dtype != pl.String:
        return column.dtype == pl.Binary
    return bool((column.str.len_bytes() >= 2 * LONG).any())


def _printed_width(column: pl.Series) -> int:
    """Gives the width of vectors that are printed as text, in a column of bytes."""
    return text_width(as_text(column.drop_nulls().head(LONG)), bare=False) if column.dtype == pl.Binary else 0


def _opens_a_bracket(column: pl.Series) -> bool:
    return bool(column.str.contains_any(["[", "{", "("]).any())


def numbered_columns(stream: Stream) -> list[list[str]]:
    """Finds the sets of columns such as e0, e1, ..., each in order, and the largest first."""
    sets = defaultdict(list)
    for name in stream.head.frame.columns if stream.headed else ():
        stem = re.sub(r"(?<!\d)\d+$", "", name.strip())
        if stem != name.strip() and not headers.is_unnamed(name):
            sets[stem].append(name)
    ordered = (sorted(names, key=lambda name: (len(name), name)) for names in sets.values() if names[1:])
    return sorted(ordered, key=len, reverse=True)


def vector_columns(stream: Stream, *, chosen: bool, own_faces: bool) -> list[str]:
    """Names one column of vectors, or several of dimensions. `chosen` says that --map picked it."""
    head = stream.head
    if chosen:
        return [head.column("embedding").name]
    lists = list_columns(head)
    named = [name for name in lists if key(name) in ARRAY_NAMES]
    if named and not own_faces and all(head.frame[name].dtype.is_nested() for name in lists):
        return [min(named, key=lambda name: ARRAY_NAMES.index(key(name)))]
    # Beside a score, a few numbered columns are a pair's sides, or systems.
    is_scored = stream.headed and not own_faces and head.find(*headers.SCORE, *headers.BFW_SYSTEMS)
    if is_scored and not lists and all(len(names) < LONG for names in numbered_columns(stream)):
        raise head.origin.error(
            "this is a table of scored pairs, not embeddings", "Leave out --faces.", code="not-embeddings"
        )
    likely = _likeliest(stream, lists, named)
    if len(likely) == 1 or len(likely) >= LONG:
        return likely
    if name := head.find("embedding", "embeddings"):  # blank so far, or not readable
        return [name]
    return likely or _unnumbered(stream)


def _likeliest(stream: Stream, lists: dict[str, int], named: list[str]) -> list[str]:
    """Picks a column of lists or a set of numbered columns: one that is long or `named`, or the only one."""
    sets = numbered_columns(stream)
    found = [([name], width) for name, width in lists.items()]
    found += [(names, len(names)) for names in sets if len(names) == len(sets[0]) or len(names) >= LONG]
    likely = [names for names, width in found if width >= LONG or names[0] in named]
    likely = likely or [names for names, _ in found]
    if len(likely) > 1:
        candidates = [names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}" for names in likely]
        raise stream.origin.error(
            f"several columns could be the vectors: {headers.listed(candidates)}",
            "Pick a column of vectors with --map embedding=COLUMN, or keep one set of numbered columns.",
            code="ambiguous-vectors",
            columns=candidates,
        )
    return likely[0] if likely else []


def _unnumbered(stream: Stream) -> list[str]:
    """Takes all the columns of numbers for dimensions, but never an index or an id."""
    head = stream.head
    names = head.frame.columns
    if stream.headed:
        names = [name for name in names if not (headers.is_unnamed(name) or headers.known_names([name]))]
    if names and not as_text(head.frame[names[-1]]).str.len_bytes().max():
        names.pop()  # lines that end in a separator
    for _ in range(_NAME_COLUMNS):
        if names and number_share(head.frame[names[0]]) == 0 and head.frame[names[0]].count():
            names.pop(0)
    if len(names) < 2:
        raise head.lacks(
            "set of columns that holds vectors",
            "Name their column with --map embedding=COLUMN, or name the dimensions e0, e1 and so on. If "
            "this is the faces table, give it as --faces, and the embeddings as INPUT.",
        )
    first, last = head.frame[names[0]], head.frame[names[-1]]
    if len(head) > _FEW_ROWS and not has_fractions(first) and has_fractions(last) and first.n_unique() > 2:
        problem = "this column holds whole numbers, so it may be an index or an id rather than a dimension"
        raise head.error(
            0,
            names[0],
            problem,
            "Remove it, or add a header that names the dimensions e0, e1, ...",
            code="index-or-dimension",
        )
    return names
