"""Widening limits for a threshold that was itself fitted to the data."""

import numpy as np
from scipy import special

from evenface.model.arrays import Floats
from evenface.numerics.limits import Bounds
from evenface.numerics.ratios import combined


def log_odds(errors: Floats, trials: Floats) -> Floats:
    """Half an error is added on each side, so that none is not infinitely few."""
    return np.asarray(np.log((errors + 0.5) / (trials - errors + 0.5)))


def drifted(bounds: Bounds, centre: Floats, down: Floats, up: Floats, correlation: Floats) -> Bounds:
    """Limits that also allow each rate to move `down` or `up` in log odds, a column for each level.

    They never get narrower: they must still hold the rate at the threshold that the report prints.
    """
    centre, correlation = centre[:, None], correlation[:, None]
    own_low, own_high = (
        special.logit(np.clip(side, 1e-300, 1 - 1e-16)) for side in (bounds.low, bounds.high)
    )
    low = special.expit(centre - combined(np.maximum(centre - own_low, 0), down, correlation))
    high = special.expit(centre + combined(np.maximum(own_high - centre, 0), up, correlation))
    low = np.minimum.accumulate(np.minimum(low, bounds.low), axis=1)
    return Bounds(
        bounds.value, low, np.maximum.accumulate(np.maximum(high, bounds.high), axis=1), bounds.levels
    )
