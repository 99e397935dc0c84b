"""Reads two lists of scores, genuine and impostor. As in pyeer, a line's score is its last token."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from evenface.core.arrays import Floats, Ints
from evenface.core.data import Pairs, ScoredPairs, Scores
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.codes import Growing
from evenface.read.formats.arrays import SCORE_ARRAYS
from evenface.read.formats.text import blocks
from evenface.read.limits import MAX_HISTOGRAM_SCORES
from evenface.read.nulls import MARK
from evenface.read.pairs.scored import ScoredFile
from evenface.read.sources import File, InputSource, as_file
from evenface.read.table import InputTable, Stream
from evenface.read.tables import container, open_array_table, open_table
from evenface.read.values import Numbers

_SCORE = "score"
# A histogram has a few lines, but not many more than there are scores. Its counts go well past any score.
_FEWEST_BINS = 4
_MOST_LINES_A_SCORE = 4
_FAR_ABOVE_SCORES = 1.5
_GENUINE_IN_NAME = re.compile(r"(?i)[-_. ]*(?<![a-z])(genuine|gen)(?![a-z])[-_. ]*")
_FRACTION_BEFORE_THE_END = r"(^|[\s;,])-?\d*\.\d+[\s;,]"
# In `a,b,0.5` and `7,0.5` commas part the cells, and this finds the last. In `0,5` it is a decimal comma.
_LAST_CELL = r"^(?:.*,.*|.*[^-−+\d].*),([^,]*)$|^\d+,(-?\d*\.[^,]*|(?i:nan))$"


class _ScoreList(NamedTuple):
    """The scores of one kind, each with its row."""

    values: Floats
    rows: Ints
    origin: InputSource


def read_score_lists(genuine: Source, impostor: Source, options: InputOptions) -> ScoredFile:
    """Reads one system's two lists as a table of pairs, which is named after the genuine one."""
    same, different = _read_list(genuine, "genuine", options), _read_list(impostor, "impostor", options)
    if options.format == "histogram":
        different = _from_histogram(different)
    elif options.format is None and _looks_like_histogram(different.values, same.values):
        raise different.origin.error(
            "this looks like pyeer's histogram, whose line i counts the scores that equal i",
            "Say which it is, with --format histogram or --format scores.",
            code="scores-or-histogram",
        )._suggesting("--format", "histogram")
    counts = len(same.values), len(different.values)
    pairs = Pairs(np.repeat([True, False], counts), rows=np.concatenate([same.rows, different.rows]))
    scores = Scores(_SCORE, np.concatenate([same.values, different.values]))
    records = same.origin.record("genuine", counts[0]), different.origin.record("impostor", counts[1])
    stem = _GENUINE_IN_NAME.sub("_", same.origin.stem).strip("_")
    return ScoredFile(ScoredPairs(pairs, (scores,)), stem or _SCORE, records)


def _read_list(source: Source, role: str, options: InputOptions) -> _ScoreList:
    """Reads an array, a table with a column of scores, or text with a score at the end of each line."""
    source = as_file(source, options.encoding)
    if isinstance(source, File):
        kind = container(source)
        if kind == "text" and not _has_header(source):
            return _last_tokens(source, options.no_score)
        if kind in SCORE_ARRAYS:
            source = open_array_table(source)
    return _score_column(open_table(source, role, options.encoding), options.no_score)


def _has_header(file: File) -> bool:
    """Tells whether the first line names several columns, or starts with the blank name of pandas' index."""
    line = next(blocks(file, 4096)).data.decode().strip().partition("\n")[0]
    words = re.findall(r'[^\s,;"]+', line)
    named = len(words) > 1 and headers.sure_names(words) > 0 and not any(map(headers.is_value, words))
    return named or (line.startswith(",") and len(words) == 1)


def _score_column(stream: Stream, no_score: Sequence[str]) -> _ScoreList:
    """Reads a table's only column, or the one that is named like a score."""
    named = [name for name in stream.head.frame.columns if not (stream.headed and headers.is_unnamed(name))]
    name = named[0] if len(named) == 1 else stream.head.find(*headers.SCORE)
    if name is None:
        raise stream.head.lacks("column 'score'", "Give a plain list of scores, or name their column so.")
    numbers, values, rows = Numbers(name, stream.separator, no_score), Growing(np.float64), Growing(np.int32)
    for batch in stream.batches([name]):
        values.add(numbers.read(batch))
        rows.add(batch.rows)
    stream.origin.note("score-list")
    return _ScoreList(values.array(), rows.array(), stream.origin)


def _last_tokens(file: File, no_score: Sequence[str]) -> _ScoreList:
    """Reads the last token of each line that is not blank, a comment or a heading."""
    numbers, values, rows = Numbers(_SCORE, None, no_score), Growing(np.float64), Growing(np.int32)
    file.note("score-last-on-line")
    has_earlier_fraction = False
    for block in blocks(file):
        lines = pl.Series(_SCORE, block.data.decode().split("\n")[:-1], pl.String).str.strip_chars(" \r")
        is_comment = lines.str.starts_with("#") & ~lines.str.contains(MARK)
        kept = (lines.str.strip_chars() != "") & ~is_comment
        if kept.any() and not len(rows.array()):  # the first line may be a heading
            first = int(kept.arg_true()[0])
            kept[first] = not _is_heading(lines.slice(first, 3).to_list(), no_score)
        lines = lines.filter(kept)
        if lines.str.contains(r"[\t;,]$").all():  # each line ends in a separator
            lines = lines.str.head(-1)
        has_earlier_fraction |= bool(lines.str.contains(_FRACTION_BEFORE_THE_END).any())
        tokens = lines.str.extract(r'([^\s;"]*)"?$').str.replace(_LAST_CELL, "${1}${2}")
        table = InputTable(tokens.to_frame(_SCORE), block.rows()[kept.to_numpy()], file)
        values.add(numbers.read(table))
        rows.add(table.rows)
    scores = values.array()
    if not len(scores):
        raise file.error("there are no scores in it", "Give one score a line.", code="no-rows")
    if has_earlier_fraction and (len(scores) == 1 or (scores == scores.round()).all()):
        problem = "a line has several numbers, and the last does not look like its one score"
        raise file.error(
            problem,
            "Give one score a line, or one table with --columns.",
            int(rows.array()[0]),
            code="bad-line",
        )
    return _ScoreList(scores, rows.array(), file)


def _is_heading(lines: list[str], no_score: Sequence[str]) -> bool:
    """Tells whether the first of a list's lines is a heading or a title, and not a failed comparison."""
    if headers.key(lines[0].strip('"')) in (*headers.SCORE, "genuine", "impostor", "result", "results"):
        return True
    first, *below = (re.findall(r'[^\s,;"]+', line) for line in lines)
    failures = {each.lower() for each in no_score}
    if not first or not below or any(headers.is_value(word) or word.lower() in failures for word in first):
        return False
    return len(first) > 1 and len(first) != len(below[0]) and not any(map(str.isdigit, lines[0]))


def _from_histogram(histogram: _ScoreList) -> _ScoreList:
    """Expands pyeer's histogram of impostor scores, whose line i, from 0, counts the scores that equal i."""
    counts, rows, origin = histogram
    if not _are_counts(counts) or not counts.any():
        raise origin.error(
            "a histogram has a whole number, 0 or more, on each line",
            "Leave out --format.",
            code="not-a-histogram",
        )
    if (gaps := np.diff(rows) != 1).any():
        remedy = "Write 0 there: a line's place is its score."
        raise origin.error(
            "a line of the histogram is blank", remedy, int(rows[gaps.argmax()]) + 1, code="blank-cell"
        )
    if counts.sum() > MAX_HISTOGRAM_SCORES:
        raise origin.error(
            f"the histogram counts {counts.sum():,.0f} scores, and the limit is {MAX_HISTOGRAM_SCORES:,}",
            "Give that of a random sample of the pairs.",
            code="too-large",
            limit=MAX_HISTOGRAM_SCORES,
        )
    origin.note("histogram")
    scores, repeats = np.arange(len(counts), dtype=float), counts.astype(int)
    return _ScoreList(np.repeat(scores, repeats), np.repeat(rows, repeats), origin)


def _are_counts(values: Floats) -> bool:
    return bool(((values >= 0) & (values == values.round())).all())


def _looks_like_histogram(impostor: Floats, genuine: Floats) -> bool:
    """Tells whether a list of whole numbers may be counts of scores, by rules of thumb.

    Counts change smoothly from line to line, and there are about as many lines as possible scores.
    """
    if (
        len(impostor) < _FEWEST_BINS
        or not _are_counts(impostor)
        or not _are_counts(genuine[~np.isnan(genuine)])
    ):
        return False
    highest_score, logs, steps = np.nanmax(genuine, initial=0), np.log1p(impostor), np.diff(impostor)
    if not np.ptp(logs):
        return False
    if (steps >= 0).all() or (steps <= 0).all():
        # Sorted scores are smooth too, but they stay within the range of the genuine ones.
        beyond_scores = impostor.max() > _FAR_ABOVE_SCORES * highest_score
        return bool(beyond_scores and _MOST_LINES_A_SCORE * np.median(genuine) > len(impostor))
    # In random order, the mean squared step would be twice the variance.
    smooth = np.mean(np.diff(logs) ** 2) < logs.var()
    few_lines = len(impostor) <= _MOST_LINES_A_SCORE * (highest_score + 1)
    return bool(smooth and (few_lines or (impostor == 0).mean() > 0.5))
