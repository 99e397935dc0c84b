"""All pairs of some faces, arranged by group and person: who meets whom, and how often, without scoring."""

from collections.abc import Iterator

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.data import Faces
from evenface.scoring.all_pairs.blocks import Blocks, group_codes
from evenface.scoring.all_pairs.tiles import FaceRun, Job
from evenface.stats.person_counts import PersonCounts, PersonIndex, compact

# Past this many group pairs, if they average fewer pairs than this, they share their jobs.
MANY_GROUP_PAIRS, _SMALL_GROUP_PAIR = 300, 2**18


class Layout:
    """The person index of all pairs of some faces, and the jobs that cover them.

    A *member* is a person within a block, and a group pair's entries are the members of its two blocks.
    `rows` has the found faces of each block, in order of person. The layout is `crowded` if the group pairs
    are too many, and too small, for each to be worth a job of its own.
    """

    def __init__(self, faces: Faces, found: Bools, fold: Ints, folds: int, blocks: Blocks) -> None:
        self.faces, self.found, self.fold, self.folds, self.blocks = faces, found, fold, folds, blocks
        self.person, people = faces.person.codes, len(faces.person.names)
        block, count = blocks.of_face, int(blocks.of_face.max(initial=0)) + 1
        # Members are numbered by block, and within it by person.
        members, self._member = compact(block * people + self.person)
        member_block, self._member_person = np.divmod(members, people)
        self._first_member = np.searchsorted(member_block, np.arange(count + 1))
        order = np.flatnonzero(found)[np.argsort(self._member[found], kind="stable")]
        self.rows = np.split(order, np.searchsorted(block[order], np.arange(1, count)))

        # Entries are numbered by group pair, side and member. A block that meets itself has only one side. So
        # a member's entry is its own number, plus the offset of the group pair and side.
        sizes = np.diff(self._first_member)[blocks.pairs]
        sizes[blocks.pairs[:, 0] == blocks.pairs[:, 1], 1] = 0
        starts = (np.cumsum(sizes) - sizes.ravel()).reshape(-1, 2)
        self._offset = np.where(sizes > 0, starts, starts[:, :1]) - self._first_member[blocks.pairs]
        member = np.arange(sizes.sum()) - np.repeat(self._offset.ravel(), sizes.ravel())

        # If groups describe attempts, such as the camera, a person's group is read from their probes.
        person_group = np.zeros(people, np.int16)
        grouped = slice(None) if faces.roles is None or faces.personal is None else faces.roles.probe
        np.maximum.at(person_group, self.person[grouped], group_codes(faces)[grouped])
        group_pair = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes.sum(axis=1))
        self.person_index = PersonIndex(
            self._member_person[member].astype(np.int32), group_pair, blocks.group_pairs, 2, person_group
        )
        self._entry_member, self._member_block = member.astype(np.int32), member_block
        # The block that each entry meets, and the same person's member there: one past the last, if none.
        other = np.repeat(blocks.pairs[:, ::-1].ravel(), sizes.ravel())
        twin = other * people + self.person_index.person
        place = np.searchsorted(members, twin)
        self._other = other.astype(np.int32)
        self._twin = np.where(members.take(place, mode="clip") == twin, place, len(members)).astype(np.int32)

        # The pairs of faces in each group pair, roughly.
        pairs = np.bincount(block, minlength=count)[blocks.pairs].prod(axis=1)
        self.crowded = len(pairs) > MANY_GROUP_PAIRS and pairs.mean() < _SMALL_GROUP_PAIR

    def entry(self, group_pair: int | Ints, side: int, rows: Ints) -> Ints:
        """Gives the entry of each of these faces, on one side of a group pair."""
        return np.asarray(self._offset[group_pair, side] + self._member[rows], np.int32)

    def dyad_trials(self, among: Bools, first: Ints, second: Ints) -> Ints:
        """Counts the pairs, `among` the marked faces, between each two entries."""
        faces = np.bincount(self._member[among], minlength=len(self._member_person))
        return np.asarray(faces[self._entry_member[first]] * faces[self._entry_member[second]])

    def trials(self, among: Bools) -> PersonCounts:
        """Counts by person the impostor pairs `among` the marked faces."""
        faces = np.bincount(self._member[among], minlength=len(self._member_person)).astype(np.float64)
        # Each entry's faces meet all of the other block's, but for those of the same person.
        ours, same_person = faces.take(self._entry_member), np.append(faces, 0).take(self._twin)
        theirs, their_squares = (
            np.bincount(self._member_block, each).take(self._other) for each in (faces, faces**2)
        )
        index = self.person_index
        by_entry = ours**2 * (their_squares - same_person**2)  # Σn² over its dyads, each of which has two
        squares = np.bincount(index.group_pair, by_entry, len(index.group_pairs)) / 2
        return PersonCounts((ours * (theirs - same_person)).astype(np.int64), squares, squares)

    def trials_inside_folds(self, among: Bools) -> PersonCounts:
        """Counts likewise, but only the pairs whose two faces are of one fold."""
        first, *others = (self.trials(among & (self.fold == fold)) for fold in range(self.folds))
        return sum(others, first)

    def jobs(self, group_pairs: Bools, size: int, *, by_fold: bool = False) -> Iterator[Job]:
        """Yields jobs of at most `size` faces a side over these group pairs: `by_fold`, only inside folds."""
        for fold in range(self.folds if by_fold else 1):
            runs = [self.runs(rows[self.fold[rows] == fold] if by_fold else rows, size) for rows in self.rows]
            for group_pair in np.flatnonzero(group_pairs).tolist():
                first, second = self.blocks.pairs[group_pair]
                for index, left in enumerate(runs[first]):
                    for right in runs[second][index if first == second else 0 :]:
                        yield Job(group_pair, fold, left, None if right is left else right)

    def runs(self, rows: Ints, size: int) -> list[FaceRun]:
        """Cuts faces into the fewest runs of at most `size`, all about equally long."""
        runs = np.array_split(rows, -(-len(rows) // size)) if len(rows) else []
        return [FaceRun(run.astype(np.int32), self.person[run]) for run in runs]
