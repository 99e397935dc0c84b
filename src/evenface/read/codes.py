"""Turns text columns into integer codes, batch by batch, so that the text is never all in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from evenface.core.arrays import Ints
from evenface.core.data import MISSING, Labels
from evenface.read.values import as_text, tidy_text

_BLOCK_ROWS = 2**18
_SLOTS = 2**18


class Growing:
    """An array that grows in place, where a list of batches would need twice the memory to be joined."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._bytes = bytearray()

    def add(self, values: NDArray[Any]) -> None:
        self._bytes += np.ascontiguousarray(values, self._dtype).data

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._dtype)


class Coder:
    """Codes one column, or the two that describe a pair's faces."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = tuple(columns)
        self._type = pl.Categorical(pl.Categories.random())
        self._distinct = pl.Series([""]).cast(self._type)  # codes count up from this one's 0
        self._codes = Growing(np.int32)

    def add(self, frame: pl.DataFrame) -> None:
        self._codes.add(np.stack([self._code(as_text(frame[name])) for name in self.columns], axis=1))

    def _code(self, column: pl.Series) -> Ints:
        """Codes a batch's cells, and remembers the text of those that are new. A blank is 0."""
        coded = column.cast(self._type)
        physical = coded.to_physical()
        codes = (physical.fill_null(0) if physical.has_nulls() else physical).to_numpy()
        new = np.flatnonzero(codes >= len(self._distinct))
        if len(new):
            self._distinct.append(coded.gather(new[np.unique(codes[new], return_index=True)[1]]))
        return codes

    def finish(self, *, as_written: bool = False) -> Labels:
        """Gives the labels, with their names sorted, and stripped unless `as_written`."""
        codes = self._codes.array()
        if len(self.columns) > 1:
            codes = codes.reshape(-1, len(self.columns))
        names = self._distinct.cast(pl.String)
        return relabel(codes, names if as_written else tidy_text(names), out=codes)


class PathCoder(Coder):
    """Codes long names that recur, which are three times as slow to code as to hash and compare.

    Each slot of a hash table remembers the last code that fell in it. Only a cell that differs from that
    code's name is coded in the slow way.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(columns)
        self._last_code = np.zeros(_SLOTS, np.uint32)  # by hash
        self._names = pl.Series([""])

    def _code(self, column: pl.Series) -> Ints:
        """Codes a batch's cells by their hash, and only the misses in the slow way."""
        slots = (column.hash().to_numpy() & (_SLOTS - 1)).view(np.int64)
        codes: Ints = self._last_code.take(slots)
        misses = self._names.gather(codes).ne_missing(column).arg_true().to_numpy()
        found = codes[misses] = super()._code(column.gather(misses))
        if len(self._names) < _SLOTS:
            self._last_code[slots[misses]] = found
            new = self._distinct[len(self._names) :].cast(pl.String)
            self._names = self._names.append(new).rechunk()
        return codes


def relabel(codes: Ints, names: pl.Series | Sequence[str | None], out: Ints | None = None) -> Labels:
    """Makes labels from codes into `names`, which may repeat, be blank and come in any order."""
    text = pl.Series(names, dtype=pl.String).replace("", None)
    ranks = (text.rank("dense").cast(pl.Int32) - 1).fill_null(MISSING).to_numpy()
    return Labels(look_up(ranks, codes, out), tuple(text.drop_nulls().unique().sort().to_list()))


def look_up(table: Ints, codes: Ints, out: Ints | None = None) -> Ints:
    """Gives `table[codes]` with MISSING kept, in blocks: NumPy would first widen all codes to int64."""
    padded = np.append(table, [MISSING]).astype(np.int32)
    out = np.empty(codes.shape, np.int32) if out is None else out
    for start in range(0, len(codes), _BLOCK_ROWS):
        out[start : start + _BLOCK_ROWS] = padded.take(codes[start : start + _BLOCK_ROWS])
    return out


def tally(labels: Labels) -> Ints:
    """Counts how often each name occurs."""
    counts = np.zeros(len(labels.names) + 1, np.int64)
    for start in range(0, len(labels.codes), _BLOCK_ROWS):
        counts += np.bincount(labels.codes[start : start + _BLOCK_ROWS].ravel() + 1, minlength=len(counts))
    return counts[1:]


def labels_of(column: pl.Series, *, as_written: bool = False) -> Labels:
    """Codes a column that is all in memory."""
    coder = Coder(["_"])
    coder.add(column.to_frame("_"))
    return coder.finish(as_written=as_written)


def compact(labels: Labels) -> Labels:
    """Drops the names that no row has."""
    used = tally(labels) > 0
    if used.all():
        return labels
    return relabel(
        labels.codes, [name if kept else None for name, kept in zip(labels.names, used, strict=True)]
    )


def cross(first: Labels, second: Labels) -> Labels:
    """Crosses two sets of labels into names like `female/asian`, which are missing where either is."""
    size = len(second.names)
    both = np.where(
        (first.codes < 0) | (second.codes < 0), MISSING, first.codes.astype(np.int64) * size + second.codes
    )
    found = np.sort(pl.Series(both.ravel()).unique().to_numpy())
    names = [
        None if code < 0 else f"{first.names[code // size]}/{second.names[code % size]}" for code in found
    ]
    return relabel(np.searchsorted(found, both), names)


def concatenate(parts: Sequence[Labels]) -> Labels:
    """Puts labels one after another, and merges their names."""
    offsets = np.cumsum([0, *(len(part.names) for part in parts)])
    codes = [
        np.where(part.codes < 0, MISSING, part.codes + at) for part, at in zip(parts, offsets, strict=False)
    ]
    return relabel(np.concatenate(codes), [name for part in parts for name in part.names])


def first_blank(labels: Labels) -> tuple[int, int] | None:
    """Finds the row and the side of the first missing value."""
    if labels.codes.min(initial=0) >= 0:
        return None
    return divmod(int(labels.codes.argmin()), int(labels.codes[0].size))


def in_several(inner: Labels, outer: Ints) -> Ints:
    """Lists the codes of `inner` that occur with more than one code of `outer`, missing ones aside."""
    outer = np.broadcast_to(outer, inner.codes.shape)
    first_seen = np.full(len(inner.names), MISSING, np.int32)
    several = np.zeros(len(inner.names), bool)
    for start in range(0, len(outer), _BLOCK_ROWS):
        inner_codes, outer_codes = (
            inner.codes[start : start + _BLOCK_ROWS].ravel(),
            outer[start : start + _BLOCK_ROWS].ravel(),
        )
        if min(inner_codes.min(), outer_codes.min()) < 0:
            known = (inner_codes >= 0) & (outer_codes >= 0)
            inner_codes, outer_codes = inner_codes[known], outer_codes[known]
        differs = first_seen.take(inner_codes) != outer_codes
        inner_codes, outer_codes = inner_codes[differs], outer_codes[differs]
        new = first_seen[inner_codes] < 0
        first_seen[inner_codes[new]] = outer_codes[new]
        several[inner_codes[first_seen[inner_codes] != outer_codes]] = True
    return np.flatnonzero(several)
