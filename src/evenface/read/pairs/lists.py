"""Reads a list of the pairs to score: LFW's, VoxCeleb's, IJB's, `path1 path2 label`, or a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, Labels
from evenface.core.estimates import Finding
from evenface.findings.reading import rows_left_out_by_where
from evenface.options.conditions import Condition
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.formats.arrays import SCORE_ARRAYS
from evenface.read.pairs import columns as pair_columns
from evenface.read.pairs.calfw import is_calfw, read_calfw
from evenface.read.pairs.columns import PairColumns
from evenface.read.pairs.labels import label_words
from evenface.read.pairs.lfw import is_lfw, read_lfw
from evenface.read.pairs.rows import read_pair_rows
from evenface.read.selection import mapped, only, plain, rows_where
from evenface.read.sides import sides
from evenface.read.sources import File, InputSource, as_file
from evenface.read.table import Stream
from evenface.read.tables import container, open_array_table, open_table, whole
from evenface.read.values import label_share

WIDEST_LIST = 3  # face1, face2, and a score or a label
_LABEL_LAST = PairColumns("label-last", label="#3", face=("#1", "#2"))
_LABEL_FIRST = PairColumns("voxceleb", label="#1", face=("#2", "#3"))


@dataclass(frozen=True, eq=False)
class PairFile:
    """A list of pairs, by the names of their faces.

    Where `numbered`, a name is LFW's `person/number`. `genuine` is None if the list has no labels.
    `interleaved` counts the labels of a list that names no faces, and `placed` has the pairs' rows among the
    faces where those are not found by name. `may_lack` allows names that fit no face. `conditions` are the
    --where that were about its labels.
    """

    origin: InputSource
    rows: Ints
    face: Labels
    genuine: Bools | None
    fold: Labels | None
    numbered: bool = False
    interleaved: int | None = None
    placed: Ints | None = None
    may_lack: bool = False
    conditions: tuple[str, ...] = ()


def open_cells(
    source: Source, label: str, encoding: str | None, columns: Sequence[str] = (), *, ragged: bool = False
) -> Stream:
    """Opens scores or labels, which may be a table or a bare array."""
    source = as_file(source, encoding)
    if isinstance(source, File) and container(source) in SCORE_ARRAYS:
        return open_array_table(source, columns, widest=max(len(columns), WIDEST_LIST))
    return open_table(source, label, encoding, columns, ragged=ragged)


def open_list(source: Source, options: InputOptions) -> Stream:
    """Opens what --pairs names."""
    stream = open_cells(source, "pairs", options.encoding, ragged=True)
    return mapped(stream, options) if stream.headed else stream


def bare_labels(stream: Stream) -> PairColumns | None:
    """Finds the labels, and any folds, of a list that holds nothing else."""
    head = stream.head
    filled = [column.name for column in head.frame if column.count()]
    fold = head.find("fold")
    if stream.headed:
        filled = [name for name in filled if name != fold and not headers.is_unnamed(name)]
    return PairColumns("table", label=filled[0], fold=fold) if len(filled) == 1 else None


def read_pair_list(source: Source, options: InputOptions, findings: list[Finding]) -> PairFile:
    """Reads a list in the layout that --format names, or that its first lines show."""
    stream, layout = open_list(source, options), options.format
    lacking = options.allow_missing
    if layout == "calfw" or (layout is None and is_calfw(stream)):
        return PairFile(stream.origin, *read_calfw(whole(stream)), fold=None, may_lack=lacking)
    if layout == "lfw" or (layout is None and is_lfw(stream)):
        rows, face, genuine, fold = read_lfw(whole(stream), findings)
        return PairFile(stream.origin, rows, face, genuine, fold, numbered=True, may_lack=lacking)
    bare = bare_labels(stream)
    columns = bare or (_named_columns(stream) if stream.headed else unnamed_columns(stream, options))
    conditions, kept = _without_other_labels(stream, columns.label, options, findings)
    read = read_pair_rows(only(stream, kept), columns, options)
    if bare:
        stream.origin.note("interleaved-pairs")
        count = len(read.rows) if kept is None else len(kept)
        placed = np.arange(2 * count, dtype=np.int32).reshape(-1, 2)[slice(None) if kept is None else kept]
        nameless = Labels(np.full_like(placed, MISSING), ())
        listed = PairFile(stream.origin, read.rows, nameless, read.genuine, read.fold, conditions=conditions)
        return replace(listed, interleaved=count, placed=placed)
    if read.face is None or read.face.codes.min() < 0:
        index = 0 if read.face is None else int(np.argmin(read.face.codes.min(axis=1)))
        raise stream.origin.error(
            "the pair does not name two faces", "Complete it.", int(read.rows[index]), code="bad-line"
        )
    stream.origin.note("pair-columns", layout=columns.layout, columns=columns.by_role())
    return PairFile(
        stream.origin, read.rows, read.face, read.genuine, read.fold, may_lack=lacking, conditions=conditions
    )


def _without_other_labels(
    stream: Stream, label: str | None, options: InputOptions, findings: list[Finding]
) -> tuple[tuple[str, ...], Bools | None]:
    """Applies each `--where label!=VALUE` whose value the list has. Gives those, and the rows that stay."""
    dropped: dict[str, Bools] = {}
    for text, each in zip(options.where, map(Condition.of, options.where), strict=True):
        if label and not each.must_equal and headers.key(each.column) in ("label", headers.key(label)):
            rows = rows_where(stream, [label], plain(pl.Series([each.value])).eq)
            dropped |= {text: rows} if rows.any() else {}
    if not dropped:
        return (), None
    kept = ~np.any(list(dropped.values()), axis=0)
    if not kept.any():
        raise stream.origin.error("--where leaves none of its pairs", "Loosen it.", code="no-rows-left")
    stream.origin.note("rows-chosen", conditions=list(dropped))
    findings.append(rows_left_out_by_where(file=stream.origin.name, rows=int((~kept).sum()), total=len(kept)))
    return tuple(dropped), kept


def _named_columns(stream: Stream) -> PairColumns:
    """Finds the faces, the label and the fold in a list with a header."""
    found = pair_columns.identify(stream.head, None)
    face = found.face or sides(stream.head, "id")
    if face is None:
        raise stream.head.lacks("'face1' and 'face2'", "Name the two columns of faces so.")
    return PairColumns(found.layout, label=found.label, face=face, fold=found.fold)


def unnamed_columns(stream: Stream, options: InputOptions) -> PairColumns:
    """Tells where the faces and the label are in a list without a header."""
    frame, layout, words = stream.head.frame, options.format, label_words(options)
    filled = [column for column in frame if (column.cast(pl.String).str.strip_chars() != "").any()]
    if len(filled) == 2 and layout is None and min(map(label_share, filled)) < 1:
        return PairColumns("unlabelled", face=("#1", "#2"))
    if len(filled) == 3:
        first, last = label_share(filled[0], words), label_share(filled[2], words)
        if layout is not None:
            return _LABEL_FIRST if layout == "voxceleb" else _LABEL_LAST
        if first == last == 1:
            problem = "either the first or the last column could be the label"
            raise stream.origin.error(
                problem,
                "Say which with --format voxceleb (first) or --format list (last).",
                code="ambiguous-label",
            )
        if first == last == 0:  # labels in unknown words still have fewer values than faces do
            return _LABEL_FIRST if filled[0].n_unique() < filled[2].n_unique() else _LABEL_LAST
        return _LABEL_FIRST if first > last else _LABEL_LAST
    raise stream.origin.error(
        f"its lines have {len(filled)} fields, which fits no list of pairs",
        "Write 'face1 face2 label' on each line, with tabs or commas if the names hold spaces.",
        int(stream.head.rows[0]),
        code="bad-line",
    )
