"""Opens the faces table, or a bare list of labels that stands in its place."""

import json
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.embeddings import labelled_photos
from evenface.read.formats.arrays import named_arrays
from evenface.read.formats.frames import open_frame
from evenface.read.formats.text import Lines, blocks, text_start
from evenface.read.formats.titles import MOST_TITLES
from evenface.read.headers import key
from evenface.read.identities import are_photos
from evenface.read.names import with_faces_index
from evenface.read.selection import mapped_columns
from evenface.read.sources import File, InputSource, as_file
from evenface.read.table import HEAD_ROWS, InputTable, Stream, row_numbers, stream_of
from evenface.read.tables import container, open_table, whole
from evenface.read.values import as_text, shown, tidy_text

_HEADINGS = {*labelled_photos.PERSON_HEADINGS, *headers.FACE}

_BLOCK_BYTES = 2**18
_SPARE_LINES = 100_000  # past twice the embeddings' number, before a list is refused unread
_WORD = r'[^\s,;|"#]+'
_SEPARATOR = r'^[^"]*([\t;|]|,\S|,$)|"[\t;|,]'  # not the comma of `Smith, Ann`


def open_faces(source: Source, options: InputOptions, count: int | None) -> Stream:
    """Opens the faces table, and makes a bare list a table of one column. `count` rows are due."""
    if isinstance(source, Stream):
        return source
    source = with_faces_index(source)
    if any(role in ("person", "face") for role, _ in mapped_columns(options)):
        return open_table(source, "faces", options.encoding)
    source, kind = as_file(source, options.encoding), None
    if isinstance(source, File):
        kind = container(source)
        if kind == "npy":
            return _one_column(_array_list(source), options)
        if kind == "text" and not options.person_from and (split := _labelled_photos(source, count)):
            return split
        if kind == "text" and (lines := _lines(source, count)):
            return _one_column(_below_header(lines, count), options)
    stream = open_table(source, "faces", options.encoding)
    columns = [name for name in stream.head.frame.columns if not (stream.headed and headers.is_unnamed(name))]
    if len(columns) != 1 or stream.head.frame[columns[0]].dtype.is_nested():
        return stream
    if stream.headed and stream.head.find(*headers.PERSON, *headers.FACE):
        return stream
    if kind == "excel":
        table = whole(stream, columns)
        if stream.headed:  # that was a guess, so the header goes back among the labels
            cells = pl.Series([columns[0], *table.frame.to_series()])
            table = InputTable(cells.to_frame(), np.insert(table.rows, 0, table.rows[0] - 1), table.origin)
        return _one_column(_below_header(table, count), options)
    is_series = getattr(source, "ndim", 0) == 1 or isinstance(source, pl.Series)
    if is_series or kind == "mat" or not stream.headed or key(columns[0]) in (*_HEADINGS, "0"):
        return _one_column(whole(stream, columns), options)
    return stream


def _one_column(table: InputTable, options: InputOptions) -> Stream:
    """Names the labels' column: they are people, unless they are the faces' own names."""
    cells = table.frame.to_series()
    if options.person_from or (options.pairs is not None and as_text(cells).is_unique().all()):
        role = "face"
    else:
        role = "identity" if are_photos(cells) else "person"
    if role == "person":
        _refuse_own_people(table)
    table.origin.note("label-list")
    return stream_of(cells.to_frame(role), table.rows, table.origin)


def _refuse_own_people(table: InputTable) -> None:
    """Refuses a list in which no label recurs, since its lines then name faces, or hold more than a label."""
    labels = tidy_text(as_text(table.frame.to_series())).drop_nulls()
    # In memory, plain ids such as range(n) are given on purpose, where lines of several cells are not.
    is_in_doubt = isinstance(table.origin, File) or labels.str.contains(r"[\s,;|]").all()
    if is_in_doubt and len(labels) > 1 and labels.is_unique().all():
        raise table.origin.error(
            f"no label, such as {shown(labels[0])}, recurs, so each face would be a person of its own",
            "If part of each label is the person, say which with --person-from REGEX. Otherwise give a table "
            "with a header and a column 'person', which may also have one face a person.",
            int(table.rows[0]),
            code="labels-all-differ",
        )


def _labelled_photos(file: File, count: int | None) -> Stream | None:
    """Reads a list of a photo and a label a line as a faces table, or gives None if the file is not one."""
    start = _text_lines(next(blocks(file, _BLOCK_BYTES)))
    layouts = list(labelled_photos.layouts(start.filter(start.str.contains(_WORD)).head(HEAD_ROWS)))
    if not layouts:
        return None
    lines = _all_lines(file, count)
    filled = lines.str.contains(_WORD).arg_true()
    for above, pattern in layouts:
        rows = filled.slice(above)
        cells = labelled_photos.split(lines.gather(rows), pattern)
        if not labelled_photos.has_people(cells.drop_nulls()):
            continue
        table = InputTable(cells, rows.to_numpy().astype(np.int32) + 1, file)
        if len(unfit := cells["face"].is_null().arg_true()):
            problem = "this line is not a photo and a label, as the others are"
            raise table.error(unfit[0], None, problem, "Complete or remove it.", code="bad-line")
        file.note("labelled-photos", line=table.rows[0])
        return stream_of(cells, table.rows, file)
    return None


def _table(cells: Sequence[str | None] | pl.Series, origin: InputSource) -> InputTable:
    return InputTable(pl.Series(cells).to_frame(), row_numbers(len(cells)), origin)


def _array_list(file: File) -> InputTable:
    (values,) = named_arrays(file, "npy").values()
    if not values.size or values.squeeze().ndim > 1:
        remedy = "Give --faces one label for each embedding; the embeddings go first on the command line."
        raise file.error(
            f"the array has shape {values.shape}, so it is no list of labels", remedy, code="not-labels"
        )
    return _table(whole(open_frame(values.ravel(), file.label)).frame.to_series(), file)


def _lines(file: File, count: int | None) -> InputTable | None:
    """Reads one label a line, whatever spaces it holds, or a JSON list of them. A table gives None."""
    if re.match(r'\s*\[\s*["\d-]', text_start(file)):
        return _json_list(file)
    start = _text_lines(next(blocks(file, _BLOCK_BYTES)))
    if _is_table(start.filter(start != "").head(HEAD_ROWS)):
        return None
    lines = _all_lines(file, count).str.replace(r'^"(.*)"$', "${1}").str.replace_all('""', '"', literal=True)
    filled = (lines != "").arg_true()
    if filled.is_empty():
        return None
    return _table(lines.head(filled[-1] + 1), file)


def _text_lines(block: Lines) -> pl.Series:
    return pl.Series([block.data.decode()[:-1]]).str.split("\n").explode().str.strip_chars(" \r")


def _all_lines(file: File, count: int | None) -> pl.Series:
    """Reads every line, unless there are far more than the `count` that are due."""
    parts = []
    for block in blocks(file, _BLOCK_BYTES):
        parts.append(_text_lines(block))
        if count is not None and block.first > 2 * count + _SPARE_LINES:
            raise file.error(
                f"it has far more lines than the {count:,} embeddings",
                "Give one label for each.",
                code="too-many-labels",
            )
    return pl.concat(parts)


def _is_table(lines: pl.Series) -> bool:
    """Tells whether most lines hold a separator, or an early one is a header."""
    if 2 * lines.str.contains(_SEPARATOR).sum() > len(lines):
        return True
    lengths = lines.str.count_matches(_WORD)
    # A header has as many words as the rows below it, where a title seldom has.
    first = lines.filter((lengths == headers.commonest(lengths)) & ~lines.str.starts_with("# ")).first()
    for line in lines.filter(lines.is_unique()).head(headers.HEADER_WITHIN):
        words = re.findall(_WORD, line)
        named = sum(key(word) in _HEADINGS for word in words)
        if key(line.strip('"# ')) in (*headers.PERSON, *headers.FACE):
            return True
        if (line == first or named > 1) and named and len(words) > 1 and key(line) not in _HEADINGS:
            return min(map(len, words)) > 1 and not any(map(headers.is_value, words))  # not `Person A`
    return False


def _json_list(file: File) -> InputTable:
    """Reads a JSON list of names or numbers. Numbers keep their text."""
    remedy = 'Write one label a line, or a list such as ["ann", "ann", "bo"].'
    try:
        text = b"".join(block.data for block in blocks(file))
        labels = json.loads(text, parse_int=str, parse_float=str)
        cells = pl.Series(labels, dtype=pl.String) if all(isinstance(each, str) for each in labels) else None
    except (ValueError, RecursionError) as error:
        raise file.error("this is not a valid JSON list", remedy, code="bad-json") from error
    if cells is None:
        raise file.error("the list holds more than names and numbers", remedy, code="not-labels")
    return _table(cells, file)


def _below_title(table: InputTable, count: int | None) -> InputTable:
    """Drops the first lines if a blank line or a header follows them, and then exactly `count` labels."""
    cells, last = table.frame.to_series().fill_null(""), len(table) - (count or len(table)) - 1
    if not 0 < last <= MOST_TITLES or (cells.slice(last + 1) == "").any():
        return table
    if cells[last] and key(cells[last]) not in _HEADINGS:
        return table
    if cells.head(last).is_in(cells.slice(last + 1).implode()).any():  # they are labels
        return table
    return InputTable(table.frame.slice(last), table.rows[last:], table.origin)


def _below_header(table: InputTable, count: int | None) -> InputTable:
    """Drops the first line if it is a word for a header that no other line has, and the count agrees."""
    table = _below_title(table, count)
    cells = table.frame.to_series().fill_null("")
    filled = cells != ""
    if len(table) != count and count in (filled.sum(), filled.sum() - 1):  # blank lines only space it out
        table = InputTable(table.frame.filter(filled), table.rows[filled.to_numpy()], table.origin)
        cells = cells.filter(filled)
    first, one_more = cells[0], len(table) - 1 == count
    alone = len(table) > 1 and not (cells.slice(1) == first).any()
    by_pandas = first == "0" and one_more and not cells.slice(1).str.contains(r"^\d+$").all()
    is_sentence = len(first.split()) > 2 and not cells.slice(1).str.contains(" ").any()
    is_title = one_more and (is_sentence or first.startswith("# ") or first == str(count))
    if alone and (key(first.lstrip("# ")) in _HEADINGS or by_pandas or is_title):
        table.origin.note("header", line=table.rows[0])
        return InputTable(table.frame.slice(1), table.rows[1:], table.origin)
    if one_more:
        raise table.origin.error(
            f"it has {len(table):,} labels for {count:,} embeddings",
            f"If its first line, {shown(first)}, is a header, say so with --map person={first[:40]}. "
            "Otherwise give one label for each embedding, in the same order.",
            code="label-count",
            labels=len(table),
            embeddings=count,
        )._suggesting("--map", f"person={first}")
    return table
