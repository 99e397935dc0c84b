"""Seeded splits by person."""

import numpy as np

from evenface.model.arrays import Ints


def folds_by_person(person: Ints, group: Ints | None, folds: int, seed: int) -> Ints:
    """A fold for each row: a person's rows stay together, and each group's people are dealt evenly.

    The order of the rows does not matter. A person in several groups is dealt with the last of them.
    """
    people = int(person.max(initial=-1)) + 1
    group_of = np.full(people, -2)  # a code that no row uses
    np.maximum.at(group_of, person, np.int64(0) if group is None else group.astype(np.int64))
    order = np.lexsort((np.random.default_rng(seed).permutation(people), group_of))
    fold_of = np.empty(people, np.int32)
    fold_of[order] = np.arange(people) % folds
    return fold_of[person]
