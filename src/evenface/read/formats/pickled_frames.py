"""Takes a pickled pandas frame apart without pandas. BFW's table is released as one."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenface.read.formats.frames import series_of
from evenface.read.formats.pickles import Cells, as_array, as_bytes, called
from evenface.read.headers import column_names
from evenface.read.limits import MAX_COLUMNS


def frame_of(pickled: Any, cells: Cells) -> pl.DataFrame:
    """Rebuilds the frame from its index and its blocks, each of which holds some of the columns."""
    manager = pickled.state.get("_mgr") or pickled.state["_data"]
    if manager.state is None:
        blocks, axes = [block.args[:2] for block in manager.args[0]], manager.args[1]
    else:  # before pandas 1.3
        state = manager.state[3]["0.14.1"]
        blocks, axes = [(block["values"], block["mgr_locs"]) for block in state["blocks"]], state["axes"]
    names = column_names([str(name) for name in _index(axes[0], cells)])
    columns: dict[int, pl.Series] = {}
    for values, places in blocks:
        at = range(len(names))[slice(*places.args)] if called(places, "slice") else as_array(places).tolist()
        columns.update(zip(at, map(series_of, np.atleast_2d(_values(values, cells))), strict=True))
    if len({len(column) for column in columns.values()}) != 1:
        raise ValueError("columns of unequal length")
    frame = pl.DataFrame({name: columns[position] for position, name in enumerate(names)})
    stored = axes[1].args[1]
    name = "#0" if stored.get("name") is None else str(cells.read(stored["name"]))
    if "data" not in stored or name in names:  # a RangeIndex, or one of several levels
        return frame
    return frame.insert_column(0, series_of(_values(stored["data"], cells)).alias(name))


def _index(index: Any, cells: Cells) -> NDArray[Any]:
    """Gives the values of an Index or a RangeIndex."""
    stored = index.args[1]
    if "data" in stored:
        return _values(stored["data"], cells)
    return np.array(range(stored["start"], stored["stop"], stored["step"])[: MAX_COLUMNS + 1])


def _values(stored: Any, cells: Cells) -> NDArray[Any]:
    """Gives a block's cells, from a plain array, or from one of pandas' arrays of text or categories."""
    if called(stored, "ArrowStringArray"):
        return _counted(_arrow_text(stored.state.get("_pa_array") or stored.state["_data"]), cells)
    if called(stored, "Categorical"):
        codes = stored.state.get("_codes") or stored.state["_ndarray"]
        return _categories(stored.state["_dtype"], codes, cells)
    if called(stored, "__pyx_unpickle_NDArrayBacked"):
        kind, array = stored.state[:2]
        return _categories(kind, array, cells) if called(kind, "CategoricalDtype") else _values(array, cells)
    values = as_array(stored)
    if values.dtype.kind != "O":
        cells.count(values.size)
        return values
    return np.fromiter(map(cells.read, values.flat), object, values.size).reshape(values.shape)


def _categories(kind: Any, codes: Any, cells: Cells) -> NDArray[Any]:
    names = _index(kind.state.get("categories") or kind.state["_categories"], cells)
    return _counted(np.array([*names.tolist(), None], object)[as_array(codes)], cells)  # -1 is missing


def _counted(values: NDArray[Any], cells: Cells) -> NDArray[Any]:
    cells.count(values.size, sum(len(cell) for cell in values.flat if isinstance(cell, str)))
    return values


def _arrow_text(array: Any) -> NDArray[Any]:
    """Decodes an Arrow array of text from its three buffers."""
    kind, length, _, offset, (validity, offsets, text) = array.args[0][:5]
    width = {"string": "<i4", "large_string": "<i8"}[kind.args[0]]
    bounds = np.frombuffer(as_bytes(offsets), width, length + 1, offset * np.dtype(width).itemsize)
    if (np.diff(bounds) < 0).any():
        raise ValueError("offsets out of order")
    data, ends = as_bytes(text) if text else b"", bounds.tolist()
    cells = np.array([data[ends[row] : ends[row + 1]].decode() for row in range(length)], object)
    if validity is not None:
        present = np.unpackbits(np.frombuffer(as_bytes(validity), np.uint8), bitorder="little")
        cells[present[offset : offset + length] == 0] = None
    return cells
