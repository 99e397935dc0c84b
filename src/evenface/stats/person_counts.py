"""Counts of pairs by person: all that an interval needs to know, however many pairs there were.

A *group pair* is all the pairs between two groups, with "no group" as the last group. An *entry* is one
person's part in one group pair. A *dyad* is two entries that meet: all the impostor pairs between two people.
"""

from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.sorting import ascending


@dataclass(frozen=True, eq=False)
class PersonIndex:
    """The entries of one kind of pair, each with its `person` and its `group_pair`.

    `group_pairs` has the two groups of each group pair, and `person_group` the group of each person. A pair
    is counted in `sides` entries, one for each person in it. Unless they are `named`, the people are
    arbitrary bins of independent pairs.
    """

    person: Ints
    group_pair: Ints
    group_pairs: Ints
    sides: int
    person_group: Ints
    named: bool = True

    def by_group_pair(self, counts: Ints) -> Floats:
        """Turns counts by entry into pairs by group pair."""
        return np.bincount(self.group_pair, counts, len(self.group_pairs)) / self.sides

    def where(self, group_pairs: Bools, there: "PersonCounts", elsewhere: "PersonCounts") -> "PersonCounts":
        """Takes the counts of the marked group pairs from `there`, and the others from `elsewhere`."""
        return PersonCounts(
            np.where(group_pairs[self.group_pair], there.counts, elsewhere.counts),
            np.where(group_pairs, there.squares, elsewhere.squares),
            np.where(group_pairs, there.cross, elsewhere.cross),
        )


@dataclass(frozen=True, eq=False)
class PersonCounts:
    """Some chosen pairs, such as the errors, counted by entry.

    With e of a dyad's n pairs chosen, each group pair also has Σe² in `squares`, and Σen in `cross`.
    """

    counts: Ints
    squares: Floats
    cross: Floats

    def __add__(self, other: "PersonCounts") -> "PersonCounts":
        return PersonCounts(
            self.counts + other.counts, self.squares + other.squares, self.cross + other.cross
        )


def compact(keys: Ints) -> tuple[Ints, Ints]:
    """Gives the distinct keys in order, and each key's place among them, as np.unique does."""
    size = int(keys.max(initial=-1)) + 1
    # Keys are sorted only if they are sparse. Otherwise a table of all possible keys is faster.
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
    """Joins ranges of integers end to end. Each has its start, its size, and its step or else 1."""
    before = np.cumsum(sizes) - sizes
    if steps is None:
        return np.asarray(np.repeat(starts - before, sizes) + np.arange(sizes.sum()))
    return np.repeat(starts - before * steps, sizes) + np.repeat(steps, sizes) * np.arange(sizes.sum())


class PairIndex:
    """Listed pairs, located in a person index by the `entry` of each side.

    `group_pair` is that of each pair, and `dyad_entries` are the lower and the higher entry of each dyad.
    """

    def __init__(self, person_index: PersonIndex, entry: Ints) -> None:
        self.person_index = person_index
        self.group_pair = person_index.group_pair[entry[:, 0]]
        first, last, size = entry[:, 0], entry[:, -1], len(person_index.person)
        dyads, self._dyad = compact(np.minimum(first, last).astype(np.int64) * size + np.maximum(first, last))
        self.dyad_entries = np.divmod(dyads, max(size, 1))

    @classmethod
    def of(cls, person: Ints, group: Ints, person_group: Ints, named: bool) -> "PairIndex":
        """Makes a person index for some pairs. `person` has a column for each side, and `group` has two."""
        groups, people = int(group.max(initial=0)) + 1, max(len(person_group), 1)
        group_pairs, group_pair = compact(group[:, 0] * np.int32(groups) + group[:, 1])
        entries, entry = compact(group_pair[:, None].astype(np.int64) * people + person)
        entry_groups, entry_person = (part.astype(np.int32) for part in np.divmod(entries, people))
        groups_of = np.stack(np.divmod(group_pairs, groups), axis=1)
        return cls(
            PersonIndex(entry_person, entry_groups, groups_of, person.shape[1], person_group, named), entry
        )

    def split(self, chosen: Ints, part: Ints) -> "PairIndex":
        """Indexes the chosen pairs anew, so that each group pair is one of the present ones and a `part`."""
        old, parts = self.person_index, int(part.max(initial=0)) + 1
        entries, entry = compact(self._entries(chosen) * parts + part[:, None])
        was, own = np.divmod(entries, parts)
        cells, cell = compact(old.group_pair[was].astype(np.int64) * parts + own)
        group_pairs = np.stack(np.divmod(cells, parts), axis=1)
        return PairIndex(
            replace(old, person=old.person[was], group_pair=cell, group_pairs=group_pairs), entry
        )

    def take(self, rows: Ints) -> "PairIndex":
        """Indexes these pairs, which may repeat, among the same entries."""
        return PairIndex(self.person_index, self._entries(rows))

    def _entries(self, rows: Ints) -> Ints:
        sides = self.dyad_entries[: self.person_index.sides]
        return np.stack([entries[self._dyad[rows]] for entries in sides], axis=1)

    def by_dyad(self, chosen: np.ndarray) -> Ints:
        """Counts the chosen pairs of each dyad. `chosen` is a mask over the pairs, or their indices."""
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # faster than indexing by a mask
        return np.bincount(self._dyad.take(chosen), minlength=len(self.dyad_entries[0]))

    def count_by_person(self, chosen: np.ndarray, dyad_trials: Ints) -> PersonCounts:
        """Counts the chosen pairs by entry. `dyad_trials` has all the trials of each dyad."""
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
