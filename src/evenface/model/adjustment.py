"""How a mitigation that changes scores, not vectors, plugs into scoring."""

from typing import Protocol

from evenface.model.arrays import Floats, Ints


class Adjustment(Protocol):
    """Prepared for one set of faces. Picklable, so that it can travel to workers."""

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        """New float64 scores from the float64 cosines of the faces in rows `first` and `second`.

        The three arrays broadcast: all of shape (n,), or a tile with rows (r, 1) and (1, c). The
        result is finite, symmetric in the two faces, and does not depend on the other pairs.
        """
        ...
