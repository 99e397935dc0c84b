"""Counts of pairs by person: all that an interval needs to know, however many pairs there were.

A *group pair* is all the pairs between two groups, with "no group" as the last group. An *entry* is one
person's part in one group pair. A *dyad* is two entries that meet: all the impostor pairs between two people.
"""

from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.sorting import ascending


@dataclass(frozen=True, eq=False)
class PersonIndex:
    """The entries of one kind of pair. Each pair is counted in `sides` entries: one for each person in it.

    `person_group` is each person's group. Unless `named`, the people are arbitrary bins of independent pairs.
    """

    person: Ints
    group_pair: Ints
    group_pairs: Ints
    sides: int
    person_group: Ints
    named: bool = True

    def by_group_pair(self, counts: Ints) -> Floats:
        return np.bincount(self.group_pair, counts, len(self.group_pairs)) / self.sides


@dataclass(frozen=True, eq=False)
class PersonCounts:
    """Chosen pairs by entry. With e of a dyad's n pairs chosen, each group pair also has Σe² and Σen."""

    counts: Ints
    squares: Floats
    cross: Floats

    def __add__(self, other: "PersonCounts") -> "PersonCounts":
        return PersonCounts(
            self.counts + other.counts, self.squares + other.squares, self.cross + other.cross
        )


def compact(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each key's place among them. Sorts only if keys are sparse."""
    size = int(keys.max(initial=-1)) + 1
    if size > 8 * keys.size + 1024:
        order, place = ascending(keys.ravel()), np.empty(keys.size, np.int32)
        rising = keys.take(order)
        first = np.append(True, rising[1:] != rising[:-1])
        place[order] = np.cumsum(first, dtype=np.int32) - 1
        return rising.compress(first), place.reshape(keys.shape)
    present = np.zeros(size, bool)
    present[keys] = True
    return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[keys]


def spans(starts: Ints, sizes: Ints, steps: Ints | None = None) -> Ints:
    """Ranges of integers, end to end."""
    before = np.cumsum(sizes) - sizes
    if steps is None:
        return np.asarray(np.repeat(starts - before, sizes) + np.arange(sizes.sum()))
    return np.repeat(starts - before * steps, sizes) + np.repeat(steps, sizes) * np.arange(sizes.sum())


class PairIndex:
    """Listed pairs, located in a person index by the `entry` of each side."""

    def __init__(self, person_index: PersonIndex, entry: Ints) -> None:
        self.person_index = person_index
        self.group_pair = person_index.group_pair[entry[:, 0]]
        first, last, size = entry[:, 0], entry[:, -1], len(person_index.person)
        dyads, self._dyad = compact(np.minimum(first, last).astype(np.int64) * size + np.maximum(first, last))
        self.dyad_entries = np.divmod(dyads, max(size, 1))

    @classmethod
    def of(cls, person: Ints, group: Ints, person_group: Ints, named: bool) -> "PairIndex":
        """With a new person index. `person` has a column for each side; `group` has two, with no blanks."""
        groups, people = int(group.max(initial=0)) + 1, max(len(person_group), 1)
        group_pairs, group_pair = compact(group[:, 0] * np.int32(groups) + group[:, 1])
        entries, entry = compact(group_pair[:, None].astype(np.int64) * people + person)
        entry_groups, entry_person = (part.astype(np.int32) for part in np.divmod(entries, people))
        groups_of = np.stack(np.divmod(group_pairs, groups), axis=1)
        return cls(
            PersonIndex(entry_person, entry_groups, groups_of, person.shape[1], person_group, named), entry
        )

    def split(self, chosen: Ints, part: Ints) -> "PairIndex":
        """The chosen pairs in a new index, whose group pairs are each one of these and a `part`."""
        old, parts = self.person_index, int(part.max(initial=0)) + 1
        entry = np.stack([entries[self._dyad[chosen]] for entries in self.dyad_entries[: old.sides]], axis=1)
        entries, entry = compact(entry * parts + part[:, None])
        was, own = np.divmod(entries, parts)
        cells, cell = compact(old.group_pair[was].astype(np.int64) * parts + own)
        group_pairs = np.stack(np.divmod(cells, parts), axis=1)
        return PairIndex(
            replace(old, person=old.person[was], group_pair=cell, group_pairs=group_pairs), entry
        )

    def by_dyad(self, chosen: np.ndarray) -> Ints:
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # faster than indexing by a mask
        return np.bincount(self._dyad.take(chosen), minlength=len(self.dyad_entries[0]))

    def count_by_person(self, chosen: np.ndarray, dyad_trials: Ints) -> PersonCounts:
        """`chosen` is a mask over the pairs, or their indices."""
        person_index, by_dyad = self.person_index, self.by_dyad(chosen)
        hit = np.flatnonzero(by_dyad > 0)
        errors = by_dyad[hit].astype(np.float64)
        sides = [entries[hit] for entries in self.dyad_entries[: person_index.sides]]
        counts = np.sum([np.bincount(side, errors, len(person_index.person)) for side in sides], axis=0)
        group_pair, group_pairs = person_index.group_pair[sides[0]], len(person_index.group_pairs)
        return PersonCounts(
            counts.astype(np.int64),
            np.bincount(group_pair, errors**2, group_pairs).astype(np.float64),
            np.bincount(group_pair, errors * dyad_trials[hit], group_pairs).astype(np.float64),
        )
