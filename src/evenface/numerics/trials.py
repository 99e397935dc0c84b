"""A rate from a list of trials that each belong to one person."""

import numpy as np

from evenface.model.arrays import Bools, Ints
from evenface.model.estimates import Rate
from evenface.numerics.rates import rate_by_person


def rate_of_trials(wrong: Bools, person: Ints, counted: Bools) -> Rate:
    _, index, trials = np.unique(person[counted], return_inverse=True, return_counts=True)
    return rate_by_person(np.bincount(index[wrong[counted]], minlength=len(trials)), trials)
