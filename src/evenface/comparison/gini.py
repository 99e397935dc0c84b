"""A paired interval for the change in how unequal the groups' rates are.

Max/min is undefined as soon as one group makes no error, so the recommendation rests on the Gini coefficient.
"""

import numpy as np
from scipy import special

from evenface.model.arrays import Floats
from evenface.model.estimates import Estimate
from evenface.numerics.limits import Bounds
from evenface.numerics.rates import estimate
from evenface.numerics.spread import gini

_DRAWS = 10_000


def gini_change(after: Bounds, before: Bounds, correlation: Floats, z: float, seed: int) -> Estimate:
    """Each group's two rates are drawn from their limits, with the `correlation` its people give them."""
    known = ~np.isnan(after.value + before.value)
    if known.sum() < 2:
        return Estimate(None, None, None, "fewer than two groups have trials")
    after, before, correlation = after.take(known), before.take(known), np.clip(correlation[known], -1, 1)
    if not (after.value.any() and before.value.any()):
        return Estimate(None, None, None, "there are no false matches")
    shared, own = np.random.default_rng(seed).standard_normal((2, _DRAWS, int(known.sum())))
    paired = correlation * shared + np.sqrt(1 - correlation**2) * own
    drawn = gini(after.draw(paired) + 1e-300) - gini(before.draw(shared) + 1e-300)
    value = float(gini(after.value) - gini(before.value))
    # Noise inflates a small Gini more than a large one, which moves the draws off the value. Allow for both.
    low, centre, high = np.quantile(drawn, special.ndtr([-z, 0, z]))
    low, high = min(low, low + value - centre), max(high, high + value - centre)
    return estimate(value, max(low, -1.0), min(high, 1.0))
