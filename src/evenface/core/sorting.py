"""Sorting long arrays, and finding their repeated rows."""

import numpy as np
import polars as pl

from evenface.core.arrays import Bools, Floats, Ints


def ascending(values: Floats | Ints) -> Ints:
    """Gives the order that sorts the values, as a stable argsort does. NaN comes last.

    NumPy sorts integers several times as fast as it argsorts anything. So we first sort integers that hold a
    rounded value in their upper half, and its row in the lower. The stable sort then has little left to do.
    """
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32) + np.float32(0)  # which turns −0 into 0
    bits = np.abs(rounded).view(np.int32)  # positive floats are in the order of their bits
    keys = np.where(rounded < 0, -bits, bits).astype(np.int64) << 32 | np.arange(len(values))
    keys.sort()
    nearly = keys & 0xFFFF_FFFF
    return np.asarray(nearly.take(np.argsort(values.take(nearly), kind="stable")), np.intp)


def seen_before(*columns: Floats | Ints) -> Bools:
    """Marks the rows that repeat an earlier one in every column."""
    first = pl.DataFrame(list(columns), orient="col").select(pl.struct(pl.all()).is_first_distinct())
    return ~np.asarray(first.to_series().to_numpy(), bool)
