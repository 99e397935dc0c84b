"""Text columns as integer codes, built batch by batch so that the text is never all in memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from evenface.core.arrays import Ints
from evenface.core.data import MISSING, Labels
from evenface.read.values import as_text, tidy_text

_STEP = 2**18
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
    """Codes one column, or the two that describe a pair's faces. `finish` strips and sorts the names."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = tuple(columns)
        self._type = pl.Categorical(pl.Categories.random())
        self._distinct = pl.Series([""]).cast(self._type)  # codes count up from this one's 0
        self._codes = Growing(np.int32)

    def add(self, frame: pl.DataFrame) -> None:
        self._codes.add(np.stack([self._code(as_text(frame[name])) for name in self.columns], axis=1))

    def _code(self, column: pl.Series) -> Ints:
        coded = column.cast(self._type)
        physical = coded.to_physical()
        codes = (physical.fill_null(0) if physical.has_nulls() else physical).to_numpy()
        new = np.flatnonzero(codes >= len(self._distinct))
        if len(new):
            self._distinct.append(coded.gather(new[np.unique(codes[new], return_index=True)[1]]))
        return codes

    def finish(self, *, as_written: bool = False) -> Labels:
        codes = self._codes.array()
        if len(self.columns) > 1:
            codes = codes.reshape(-1, len(self.columns))
        names = self._distinct.cast(pl.String)
        return relabel(codes, names if as_written else tidy_text(names), out=codes)


class PathCoder(Coder):
    """For long names that recur, which are three times as slow to code as to hash and compare."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__(columns)
        self._last_code = np.zeros(_SLOTS, np.uint32)  # by hash
        self._names = pl.Series([""])

    def _code(self, column: pl.Series) -> Ints:
        slots = (column.hash().to_numpy() & (_SLOTS - 1)).view(np.int64)
        codes: Ints = self._last_code.take(slots)
        others = self._names.gather(codes).ne_missing(column).arg_true().to_numpy()
        found = codes[others] = super()._code(column.gather(others))
        if len(self._names) < _SLOTS:
            self._last_code[slots[others]] = found
            new = self._distinct[len(self._names) :].cast(pl.String)
            self._names = self._names.append(new).rechunk()
        return codes


def relabel(codes: Ints, names: pl.Series | Sequence[str | None], out: Ints | None = None) -> Labels:
    """Labels from codes into `names`, which may repeat, be blank and come in any order."""
    text = pl.Series(names, dtype=pl.String).replace("", None)
    ranks = (text.rank("dense").cast(pl.Int32) - 1).fill_null(MISSING).to_numpy()
    return Labels(look_up(ranks, codes, out), tuple(text.drop_nulls().unique().sort().to_list()))


def look_up(table: Ints, codes: Ints, out: Ints | None = None) -> Ints:
    """`table[codes]` with MISSING kept, in steps: NumPy would first widen all the codes to int64."""
    padded = np.append(table, MISSING).astype(np.int32)
    out = np.empty(codes.shape, np.int32) if out is None else out
    for start in range(0, len(codes), _STEP):
        out[start : start + _STEP] = padded.take(codes[start : start + _STEP])
    return out


def tally(labels: Labels) -> Ints:
    """How often each name occurs."""
    counts = np.zeros(len(labels.names) + 1, np.int64)
    for start in range(0, len(labels.codes), _STEP):
        counts += np.bincount(labels.codes[start : start + _STEP].ravel() + 1, minlength=len(counts))
    return counts[1:]


def labels_of(column: pl.Series, *, as_written: bool = False) -> Labels:
    coder = Coder(["_"])
    coder.add(column.to_frame("_"))
    return coder.finish(as_written=as_written)


def compact(labels: Labels) -> Labels:
    """Without the names that no row has."""
    used = tally(labels) > 0
    if used.all():
        return labels
    return relabel(
        labels.codes, [name if kept else None for name, kept in zip(labels.names, used, strict=True)]
    )


def cross(first: Labels, second: Labels) -> Labels:
    """Names like `female/asian`; missing where either is."""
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
    offsets = np.cumsum([0, *(len(part.names) for part in parts)])
    codes = [
        np.where(part.codes < 0, MISSING, part.codes + at) for part, at in zip(parts, offsets, strict=False)
    ]
    return relabel(np.concatenate(codes), [name for part in parts for name in part.names])


def first_blank(labels: Labels) -> tuple[int, int] | None:
    """The row and the side of the first missing value."""
    if labels.codes.min(initial=0) >= 0:
        return None
    return divmod(int(labels.codes.argmin()), int(labels.codes[0].size))


def in_several(inner: Labels, outer: Ints) -> Ints:
    """The codes of `inner` that occur with more than one code of `outer`. Missing ones don't count."""
    outer = np.broadcast_to(outer, inner.codes.shape)
    seen = np.full(len(inner.names), MISSING, np.int32)
    several = np.zeros(len(inner.names), bool)
    for start in range(0, len(outer), _STEP):
        mine, theirs = inner.codes[start : start + _STEP].ravel(), outer[start : start + _STEP].ravel()
        if min(mine.min(), theirs.min()) < 0:
            known = (mine >= 0) & (theirs >= 0)
            mine, theirs = mine[known], theirs[known]
        differs = seen.take(mine) != theirs
        mine, theirs = mine[differs], theirs[differs]
        new = seen[mine] < 0
        seen[mine[new]] = theirs[new]
        several[mine[seen[mine] != theirs]] = True
    return np.flatnonzero(several)
