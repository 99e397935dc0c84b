"""The scores that identification is measured from."""

from dataclasses import dataclass

from evenface.model.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Searches:
    """One entry for each searching face; `rows` indexes the faces table and the dicts' keys are sizes.

    `mate` is the score against the searcher's own enrolled face, or NaN if this is that face. `rival` is
    the best of the others in that gallery, and `stranger` the best in a gallery without the searcher.
    """

    rows: Ints
    mate: Floats
    stranger: dict[int, Floats]
    rival: dict[int, Floats]
