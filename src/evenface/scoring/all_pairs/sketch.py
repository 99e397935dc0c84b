"""Faces in fewer dimensions and fewer bits, each with the length of what that leaves out.

By Cauchy-Schwarz those lengths bound the error of every product, whatever the axes are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenface.core.arrays import Floats, Ints
from evenface.scoring.all_pairs.integers import FULL, ZERO

_NEGLIGIBLE = 2e-4  # the share of the squared length that the axes may leave out, on average
_AXES_STEP = 16
_ROWS_AT_ONCE = 256


def leading_axes(sample: Floats) -> Floats:
    """Orthonormal columns that span nearly all of the sample.

    They are turned at random, which evens out the coordinates: rounding then loses least, also where one
    component is huge.
    """
    moments, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    filled = int(np.count_nonzero(np.cumsum(moments) > _NEGLIGIBLE * moments.sum()))
    axes = axes[:, ::-1][:, : filled + -filled % _AXES_STEP]
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((axes.shape[1],) * 2))[0]
    return np.asarray(axes @ turn)


class Rounded(NamedTuple):
    """Each row is its `integers` times its `scale`, but for a vector of length `error`."""

    integers: NDArray[Any]
    scale: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Sketch:
    """`rest` is the length of each row outside the axes, and no row is longer than `longest`."""

    coordinates: Floats
    rest: Floats
    longest: float
    most: int

    @classmethod
    def of(cls, factor: Floats, axes: Floats, most: int) -> "Sketch":
        coordinates = np.empty((len(factor), axes.shape[1]), np.float32)
        whole, kept = np.empty((2, len(factor)))
        for part in _parts(len(factor)):
            rows = factor[part].astype(np.float64)
            coordinates[part] = along = rows @ axes
            whole[part], kept[part] = np.vecdot(rows, rows), np.vecdot(along, along)
        rest = np.sqrt(whole * (1 + 1e-10) - kept)  # float64 errs by far less
        return cls(coordinates, rest.astype(np.float32), float(np.sqrt(whole.max())), most)

    @cached_property
    def as_rows(self) -> Rounded:
        rounded = self._rounded(FULL)
        return rounded._replace(integers=rounded.integers.view(np.uint8) ^ np.uint8(ZERO))

    @cached_property
    def as_columns(self) -> Rounded:
        rounded = self._rounded(self.most)
        return rounded._replace(integers=np.ascontiguousarray(rounded.integers.T))

    def _rounded(self, most: int) -> Rounded:
        integers = np.empty(self.coordinates.shape, np.int8)
        scale, error = np.empty((2, len(integers)), np.float32)
        for part in _parts(len(integers)):
            rows = self.coordinates[part]
            scale[part] = np.maximum(np.abs(rows).max(axis=1), 1e-10) / most
            integers[part] = nearest = np.rint(rows / scale[part, None])
            lost = rows - nearest * scale[part, None]
            error[part] = np.sqrt(np.vecdot(lost, lost))
        return Rounded(integers, scale, error)


@dataclass(frozen=True, eq=False)
class Sketches:
    """The two sides of a job."""

    left: Sketch
    right: Sketch

    @cached_property
    def _rounding(self) -> float:
        """Of float32: once for each term of a product, and amply for the steps around it."""
        terms: int = self.left.coordinates.shape[1]
        return (terms + 32) * 2.0**-24 * self.left.longest * self.right.longest

    def margins(self, rows: Ints, columns: Ints) -> Floats:
        """How far each pair's product of coordinates can be from its product of factors."""
        return np.asarray(self.left.rest.take(rows) * self.right.rest.take(columns) + self._rounding)

    @cached_property
    def widest(self) -> np.float32:
        return np.float32(self.left.rest.max() * self.right.rest.max() + self._rounding)

    def integer_margins(self) -> tuple[Floats, Floats]:
        """The same for the product of integers, as a part for each row plus a part for each column.

        With a = â + r and b = b̂ + s, a·b − â·b̂ = r·b + â·s.
        """
        rows, columns = self.left.as_rows.error, self.right.as_columns.error
        return rows * self.right.longest + self.widest, columns * (self.left.longest + rows.max())

    def products(self, rows: Ints, columns: Ints) -> Floats:
        ours, theirs = self.left.coordinates, self.right.coordinates
        products = np.empty(len(rows), np.float32)
        for part in _parts(len(rows)):
            products[part] = np.vecdot(ours.take(rows[part], axis=0), theirs.take(columns[part], axis=0))
        return products


def _parts(rows: int) -> list[slice]:
    """Few enough rows to stay in the processor's cache."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE)]
