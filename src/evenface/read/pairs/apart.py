"""Joins scores in one file to their labels in another: by name or, where there are no names, by order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import scored_pairs_not_listed
from evenface.options.conditions import Condition
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.pairs import columns as pair_columns
from evenface.read.pairs.attacks import marks_attacks
from evenface.read.pairs.calfw import is_calfw
from evenface.read.pairs.lfw import is_lfw
from evenface.read.pairs.lists import WIDEST_LIST, bare_labels, open_list, read_pair_list, unnamed_columns
from evenface.read.pairs.scored import ScoredFile, read_scored
from evenface.read.people import PeopleTable
from evenface.read.selection import mapped_columns, plain, score_columns
from evenface.read.sides import sides
from evenface.read.table import InputTable, Stream, stream_of
from evenface.read.tables import tidied, whole
from evenface.read.values import Numbers, as_text, has_fractions, label_share, mostly_numbers, shown
from evenface.read.where import Naming, Selection

_PAIR_ID = ("pairid", "pair", "trialid", "trial", "requestid", "id")
_SURELY_NAMES = 20  # a column that has so many of the listed faces holds no mere codes
# The list is the authority on these, so the file of scores may say otherwise.
_OF_THE_LIST = (*headers.LABEL, "person", "person1", "person2", "face", "face1", "face2")


@dataclass(frozen=True, eq=False)
class _Scores:
    """A file of scores: `table` has every column, and `values` has the scores as numbers.

    `kept` marks the rows that meet the --where on this file's own columns. The others' scores are not read.
    """

    table: InputTable
    values: pl.DataFrame
    kept: Bools


def open_labels(source: Source, options: InputOptions, findings: list[Finding]) -> InputTable:
    """Reads any list of pairs as a table with named columns."""
    stream, layout = open_list(source, options), options.format
    if stream.headed and layout is None and not is_lfw(stream):
        return whole(stream)
    numbered = layout in ("lfw", "calfw") or (layout is None and (is_lfw(stream) or is_calfw(stream)))
    if not (stream.headed or numbered):  # its labels stay as written, for --where and for attacks
        found = bare_labels(stream) or unnamed_columns(stream, options)
        if found.face:
            stream.origin.note("pair-columns", layout=found.layout, columns=found.by_role())
        stored = dict(zip(("face1", "face2"), found.face or (), strict=False)) | {"label": found.label}
        names = {column: name for name, column in stored.items() if column}
        table = whole(stream, list(names))
        return replace(table, frame=table.frame.rename(names))
    listed = read_pair_list(stream, replace(options, where=()), findings)
    faces = pl.Series(listed.face.names)
    columns = {f"face{side + 1}": faces.gather(listed.face.codes[:, side]) for side in (0, 1)}
    if listed.numbered:
        columns |= {f"person{side}": columns[f"face{side}"].str.extract("^(.*)/") for side in "12"}
    if listed.genuine is not None:
        columns["label"] = pl.Series(listed.genuine)
    if listed.fold is not None:
        columns["fold"] = pl.Series(listed.fold.names).gather(listed.fold.codes)
    return InputTable(pl.DataFrame(columns), listed.rows, listed.origin)


def read_apart(
    source: Stream,
    labels: InputTable,
    options: InputOptions,
    people: PeopleTable | None,
    findings: list[Finding],
) -> ScoredFile:
    """Adds each listed pair's scores to the table of `labels`, and reads that as a table of scored pairs."""
    scores = _read_scores(source, labels, options)
    (rows, swapped), origin = _rows_of(labels, scores, findings), scores.table.origin
    # MISSING points to the NaN at the end.
    values = {column.name: np.append(column.to_numpy(), np.nan)[rows] for column in scores.values}
    frame = labels.frame.drop(filter(None, map(labels.find, values))).with_columns(
        pl.Series(name, each) for name, each in values.items()
    )
    describing = _describing_columns(scores, labels, rows, swapped, options)
    frame = frame.with_columns(describing)
    # Both tables have their roles' names already.
    absent = tuple(f"{role}=" for role, column in mapped_columns(options) if not column)
    rest = replace(options, map=absent, score=tuple(values), columns=(), format=None, no_score=())
    stream, label_named = (
        stream_of(frame, labels.rows, labels.origin),
        "label" in dict(mapped_columns(options)),
    )
    try:
        joined = read_scored(stream, rest, people, findings, label_named=label_named)
    except InputError as error:
        if error.file != labels.origin.label:
            raise
        if error.code == "no-column" and error.fields.get("name"):
            raise _in_neither(error, scores.table, labels) from error
        _point_to_scores(error, scores.table, labels, rows, [each.name for each in describing])
        raise
    files = (origin.record("scores", len(scores.table)), labels.origin.record("pairs", len(labels)))
    return replace(joined, stem=origin.stem, files=files)


def _in_neither(error: InputError, scores: InputTable, labels: InputTable) -> InputError:
    """Makes the error for a column that neither file has, from that for the file of labels."""
    both = dict.fromkeys([*scores.frame.columns, *labels.frame.columns])
    columns = headers.shortened(each for each in both if not headers.is_unnamed(each))
    name = error.fields["name"]
    problem = f"neither it nor {labels.origin.name} has a column {name!r}: {headers.listed(columns)}"
    facts = error.fields | {"columns": columns}
    return scores.origin.error(problem, error.remedy, None, code=error.code, **facts)


def _point_to_scores(
    error: InputError, scores: InputTable, labels: InputTable, rows: Ints, joined: Sequence[str]
) -> None:
    """Moves an error about a column that was `joined` from the file of scores to that file and its row."""
    if error.column and set(pair_columns.attribute_sides(scores, error.column) or ()) & set(joined):
        index = MISSING if error.row is None else rows[np.searchsorted(labels.rows, error.row)]
        if error.row is None or index >= 0:
            error.file, error.row = scores.origin.label, None if index < 0 else int(scores.rows[index])


def _describing_columns(
    scores: _Scores, labels: InputTable, rows: Ints, swapped: Bools, options: InputOptions
) -> list[pl.Series]:
    """Gives the groups, and the columns that an option names, that only the file of scores has.

    A listed pair that the file lacks meets any --where on them, so that it stays in the account as unscored.
    """
    table, conditions = scores.table, list(map(Condition.of, options.where))
    names = ["group", *options.described(), *(each.column for each in conditions)]
    names += [options.transaction] if options.transaction else []
    names += [role for role, column in mapped_columns(options) if column and role != "score"]
    names += [column.name for column in table.frame if marks_attacks(column)]
    wanted = {headers.key(each.column): each.value for each in conditions if each.must_equal}
    columns: dict[str, pl.Series] = {}
    for name in names:
        own, theirs = (pair_columns.attribute_sides(each, name) for each in (table, labels))
        if own is None or own[0] in scores.values.columns:
            continue
        lacking = pl.Series([None if theirs else wanted.get(headers.key(name))], dtype=pl.String)
        first, second = (pl.concat([as_text(table.frame[side]), lacking]).gather(rows) for side in own)
        cells = second.zip_with(pl.Series(swapped), first), first.zip_with(pl.Series(swapped), second)
        if theirs is None:
            columns |= dict(zip(own, cells, strict=True))
        elif headers.key(name) not in _OF_THE_LIST:
            for column, joined in zip(theirs, cells, strict=True):
                _check_agree(labels, column, joined, table.origin.name)
    return [cells.alias(name) for name, cells in columns.items()]


def _check_agree(labels: InputTable, column: str, of_scores: pl.Series, scores_file: str) -> None:
    """Refuses a column that is needed, and to which the two files give different values."""
    listed, scored = plain(labels.frame[column]), plain(of_scores)
    if (differs := (listed != scored) & (scored != "")).any():
        index = differs.arg_true()[0]
        problem = f"this is {shown(listed[index])}, but {shown(scored[index])} in {scores_file}"
        raise labels.error(
            index, column, problem, "Rename the column in one of the files.", code="column-in-both-files"
        )


def _read_scores(stream: Stream, labels: InputTable, options: InputOptions) -> _Scores:
    """Reads the file of scores whole, and each system's column in it as numbers."""
    table = whole(stream)
    if stream.headed or options.columns:
        found = pair_columns.identify(stream.head, None)
        found = replace(found, transaction=options.transaction and stream.head.find(options.transaction))
        systems = pair_columns.with_scores(stream, found, score_columns(options))[0].scores
    else:
        names = dict(zip(table.frame.columns, _headless_names(table), strict=True))
        table, systems = replace(table, frame=table.frame.rename(names)), ("score",)

    def is_own(name: str) -> bool:
        has_it = (pair_columns.attribute_sides(each, name) is not None for each in (table, labels))
        return tuple(has_it) == (True, False) and table.find(name) not in systems

    kept = np.ones(len(table), bool)
    if own := tuple(text for text in options.where if is_own(Condition.of(text).column)):
        naming = Naming((), (), None, None, of_pairs=True)
        chosen = replace(options, where=tuple(text for text in own if Condition.of(text).value.strip()))
        if chosen.where:
            kept = Selection(stream_of(table.frame, table.rows, table.origin), naming, chosen, None).meeting()
    cells = replace(
        table,
        frame=table.frame.select(
            pl.when(pl.Series(kept)).then(pl.nth(table.frame.get_column_index(name))).alias(name)
            for name in systems
        ),
    )
    values = {name: Numbers(name, stream.separator, options.no_score).read(cells) for name in systems}
    return _Scores(table, pl.DataFrame(values), kept)


def _headless_names(table: InputTable) -> list[str]:
    """Names the columns of a file without a header: a score, perhaps before or after two faces."""
    columns = table.frame.get_columns()
    if len(columns) == 1:
        return ["score"]
    if len(columns) != WIDEST_LIST or label_share(columns[-1]) == 1:
        raise table.origin.error(
            "beside --pairs, a file without a header has a score, or 'face1 face2 score', on each line",
            "Name its columns with --columns. For embeddings, add --faces TABLE.",
            int(table.rows[0]),
            code="no-header",
        )
    if has_fractions(columns[0]) and not has_fractions(columns[-1]):
        return ["score", "face1", "face2"]
    return ["face1", "face2", "score"]


def _naming_columns(table: InputTable) -> dict[str, Sequence[str]]:
    """Finds each kind of column that could name a pair, the surest first."""
    faces, pair_id = pair_columns.face_sides(table), table.find(*_PAIR_ID)
    people = sides(table, *headers.PAIR_PERSON)
    found = {"faces": faces, "id": [pair_id] if pair_id else None, "people": people}
    return {kind: columns for kind, columns in found.items() if columns}


def _columns_by_values(labels: InputTable, scores: _Scores) -> tuple[Sequence[str], Sequence[str]] | None:
    """Finds the columns of the scores and of the list that name the pairs, whatever they are called.

    They are the one or two that tell the listed pairs apart and hold the same names in both files.
    """
    ours = tidied(replace(scores.table, frame=scores.table.frame.drop(scores.values.columns))).frame
    theirs, faces = tidied(labels).frame, pair_columns.face_sides(labels)
    candidates: list[tuple[Sequence[str], Sequence[str]]]
    if faces:
        names = pl.concat([theirs[side] for side in faces]).unique().implode()
        # Counting distinct values passes over a return code that happens to be some face's number.
        fewest = max(min(len(ours), *(theirs[side].n_unique() for side in faces)) // 2, 1)
        naming = [
            each.name for each in ours if each.unique().is_in(names).sum() >= min(fewest, _SURELY_NAMES)
        ]
        candidates = [(two, faces) for two in permutations(naming, 2)]
    else:
        shared = {
            name: other
            for name in ours.columns
            if not headers.is_unnamed(name)
            and (other := labels.find(name))
            and headers.key(name) not in headers.LABEL
        }
        candidates = [
            (some, [shared[name] for name in some]) for size in (2, 1) for some in combinations(shared, size)
        ]

    def pairs_in_common(columns: tuple[Sequence[str], Sequence[str]]) -> int:
        scored, listed = ours[list(columns[0])].unique(), theirs[list(columns[1])].unique()
        return listed.join(scored, left_on=listed.columns, right_on=scored.columns, how="semi").height

    best = max(candidates, key=pairs_in_common, default=None)
    if best is None:
        return None
    if faces and not mostly_numbers(theirs[faces[0]]):  # only numbers can agree by chance
        return best
    if not faces and all(ours[one].equals(theirs[other]) for one, other in zip(*best, strict=True)):
        return None  # they are in one order, and need not be distinct
    return best if 2 * pairs_in_common(best) >= min(len(ours), len(theirs)) else None


def _rows_of(labels: InputTable, scores: _Scores, findings: list[Finding]) -> tuple[Ints, Bools]:
    """Finds the row of each listed pair's scores, or MISSING, and marks the pairs that it has swapped."""
    origin, list_file = scores.table.origin, labels.origin.name
    in_scores, in_labels = _naming_columns(scores.table), _naming_columns(labels)
    kind = next((kind for kind in in_scores if kind in in_labels), None)
    columns = (in_scores[kind], in_labels[kind]) if kind else _columns_by_values(labels, scores)
    if columns is None and not in_scores:
        if len(labels) != len(scores.table):
            raise origin.error(
                f"it has {len(scores.table):,} scores, but {list_file} lists {len(labels):,} pairs",
                "Give one for each pair, in the same order, or name the faces in both.",
                code="row-count",
            )
        origin.note("joined-by-order", file=list_file)
        return np.arange(len(labels)), np.zeros(len(labels), bool)
    if columns is None:
        named = headers.listed(next(iter(in_scores.values())))
        raise labels.lacks(
            f"column to join {origin.name}'s {named} by",
            "Name the pairs in both, as face1 and face2 (see --map), or give bare scores in the same order.",
        )
    origin.note("joined-by-columns", file=list_file, columns=headers.shortened(columns[0]))
    listed, scored = _keys(labels, columns[1]), _keys(scores.table, columns[0])
    distinct = _distinct_pairs(scored, scores)
    rows, swapped = _joined(listed, distinct), np.zeros(len(labels), bool)
    if listed.width == 2:  # a pair may have been scored with its faces swapped
        reverse = _joined(listed.select(key0="key1", key1="key0"), distinct)
        swapped = (rows < 0) & (reverse >= 0)
        rows = np.where(swapped, reverse, rows)
    if rows.max() < 0:
        problem = f"none of its pairs, such as {_first_pair(scored)}, is listed, as {_first_pair(listed)} is"
        raise origin.error(problem, f"Write the names as {list_file} does.", code="no-names-in-common")
    if unlisted := distinct.height - len(np.unique(rows[rows >= 0])):
        findings.append(scored_pairs_not_listed(file=origin.name, list_file=list_file, pairs=unlisted))
    return rows, swapped


def _distinct_pairs(keys: pl.DataFrame, scores: _Scores) -> pl.DataFrame:
    """Lists each scored pair once, with its `row`. One that is given twice must have the same scores.

    A row that --where leaves out stands for its pair only if no other does.
    """
    pairs = keys.hstack(scores.values.rename(lambda name: f"score {name}")).with_row_index("row")
    left_out = pairs.filter(~scores.kept)
    pairs = pairs.filter(scores.kept).unique(pairs.columns[1:], keep="first", maintain_order=True)
    conflicting = pairs.filter(~pl.struct(keys.columns).is_first_distinct())
    if conflicting.height:
        problem = f"the pair {_first_pair(conflicting.select(keys.columns))} has different scores in two rows"
        remedy = (
            "Keep one row a pair: if these are retries, choose among them with --where. "
            "Different pairs need different names."
        )
        raise scores.table.error(conflicting["row"][0], None, problem, remedy, code="conflicting-rows")
    if left_out.height:
        pairs = pl.concat([pairs, left_out]).unique(keys.columns, keep="first", maintain_order=True)
    return pairs.select(*keys.columns, "row")


def _joined(keys: pl.DataFrame, scored: pl.DataFrame) -> Ints:
    joined = keys.join(scored, keys.columns, "left", maintain_order="left")
    return joined["row"].cast(pl.Int32).fill_null(MISSING).to_numpy()


def _first_pair(keys: pl.DataFrame) -> str:
    return shown(" ".join(keys.row(0)))


def _keys(table: InputTable, columns: Sequence[str]) -> pl.DataFrame:
    """Gives the columns that name each pair, as `key0` and perhaps `key1`."""
    frame = tidied(replace(table, frame=table.frame[list(columns)])).frame
    for column in frame:
        if column.has_nulls():
            raise table.error(
                column.is_null().arg_true()[0],
                column.name,
                "the cell is blank",
                "Fill it in.",
                code="blank-cell",
            )
    return frame.rename({name: f"key{side}" for side, name in enumerate(columns)})
