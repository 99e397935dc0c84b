"""Faces in fewer dimensions and fewer bits, each with the length of what that leaves out.

By Cauchy-Schwarz those lengths bound the error of every product, whatever the axes are.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenface.core.arrays import Floats, Ints
from evenface.core.cached import cached_property
from evenface.scoring.all_pairs.integers import FULL, ZERO

_NEGLIGIBLE = 2e-4  # the share of the squared length that the axes may leave out, on average
_AXES_STEP = 16  # the number of axes is rounded up to a multiple of this
_ROWS_AT_ONCE = 256  # few enough to stay in the processor's cache


def leading_axes(sample: Floats) -> Floats:
    """Finds orthonormal columns that span nearly all of the sample: its principal axes.

    They are turned at random, which evens out the coordinates. Rounding then loses least, also where one
    component is huge.
    """
    moments, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64))
    filled = int(np.count_nonzero(np.cumsum(moments) > _NEGLIGIBLE * moments.sum()))
    axes = axes[:, ::-1][:, : filled + -filled % _AXES_STEP]
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((axes.shape[1],) * 2))[0]
    return np.asarray(axes @ turn)


class Rounded(NamedTuple):
    """Coordinates in 8 bits. Each row is its `integers` times its `scale`, but for a vector `error` long."""

    integers: NDArray[Any]
    scale: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Sketch:
    """Some faces' `coordinates` on the leading axes.

    `rest` is the length of each face's factor outside the axes, and no factor is longer than `longest`. As
    columns of the integer product, they are rounded to within ± `most`.
    """

    coordinates: Floats
    rest: Floats
    longest: float
    most: int

    @classmethod
    def of(cls, factor: Floats, axes: Floats, most: int) -> "Sketch":
        """Projects each row of a factor onto the axes."""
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
        """The left operand of the integer product: unsigned, with `ZERO` for 0."""
        rounded = self._rounded(FULL)
        # Flipping the top bit of a signed byte adds 128.
        return rounded._replace(integers=rounded.integers.view(np.uint8) ^ np.uint8(ZERO))

    @cached_property
    def as_columns(self) -> Rounded:
        """The right operand of the integer product: signed, and transposed."""
        rounded = self._rounded(self.most)
        return rounded._replace(integers=np.ascontiguousarray(rounded.integers.T))

    def _rounded(self, most: int) -> Rounded:
        """Scales each row so that its largest coordinate is ± `most`, and rounds it."""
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
    """The sketches of a job's two sides, and the bounds on the errors of their products."""

    left: Sketch
    right: Sketch

    @cached_property
    def _rounding(self) -> float:
        """The error of float32: one rounding for each term of a product, and ample for the other steps."""
        terms: int = self.left.coordinates.shape[1]
        return (terms + 32) * 2.0**-24 * self.left.longest * self.right.longest

    def margins(self, rows: Ints, columns: Ints) -> Floats:
        """Bounds how far each pair's product of coordinates can be from its product of factors."""
        return np.asarray(self.left.rest.take(rows) * self.right.rest.take(columns) + self._rounding)

    @cached_property
    def widest(self) -> np.float32:
        """The greatest of all the margins."""
        return np.float32(self.left.rest.max() * self.right.rest.max() + self._rounding)

    def integer_margins(self) -> tuple[Floats, Floats]:
        """Bounds the same for the product of integers, as a part for each row plus a part for each column.

        With a = â + r and b = b̂ + s, a·b − â·b̂ = r·b + â·s.
        """
        rows, columns = self.left.as_rows.error, self.right.as_columns.error
        return rows * self.right.longest + self.widest, columns * (self.left.longest + rows.max())

    def products(self, rows: Ints, columns: Ints) -> Floats:
        """Gives each listed pair's product of coordinates, in float32."""
        ours, theirs = self.left.coordinates, self.right.coordinates
        products = np.empty(len(rows), np.float32)
        for part in _parts(len(rows)):
            products[part] = np.vecdot(ours.take(rows[part], axis=0), theirs.take(columns[part], axis=0))
        return products


def _parts(rows: int) -> list[slice]:
    """Cuts so many rows into slices of `_ROWS_AT_ONCE`."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE)]
