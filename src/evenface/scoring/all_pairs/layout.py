"""All pairs of some faces, arranged by group and person: who meets whom, and how often, without scoring."""

from collections.abc import Iterator

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import Faces
from evenface.scoring.all_pairs.blocks import Blocks, group_codes
from evenface.scoring.all_pairs.tiles import FaceRun, Job
from evenface.stats.person_counts import PersonCounts, PersonIndex, compact


class Layout:
    """A *member* is a person within a block. A group pair's entries are the members of its two blocks."""

    def __init__(self, faces: Faces, found: Bools, fold: Ints, folds: int, blocks: Blocks) -> None:
        self.faces, self.found, self.fold, self.folds, self.blocks = faces, found, fold, folds, blocks
        self.person, people = faces.person.codes, len(faces.person.names)
        block, count = blocks.of_face, int(blocks.of_face.max(initial=0)) + 1
        members, self._member = compact(block * people + self.person)
        member_block, self._member_person = np.divmod(members, people)
        self._first_member = np.searchsorted(member_block, np.arange(count + 1))
        order = np.flatnonzero(found)[np.argsort(self._member[found], kind="stable")]
        self.rows = np.split(order, np.searchsorted(block[order], np.arange(1, count)))

        sizes = np.diff(self._first_member)[blocks.pairs]
        sizes[blocks.pairs[:, 0] == blocks.pairs[:, 1], 1] = 0
        starts = (np.cumsum(sizes) - sizes.ravel()).reshape(-1, 2)
        self._offset = np.where(sizes > 0, starts, starts[:, :1]) - self._first_member[blocks.pairs]
        member = np.arange(sizes.sum()) - np.repeat(self._offset.ravel(), sizes.ravel())
        person_group = np.zeros(people, np.int16)
        grouped = slice(None) if faces.roles is None or faces.personal is None else faces.roles.probe
        np.maximum.at(person_group, self.person[grouped], group_codes(faces)[grouped])
        group_pair = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes.sum(axis=1))
        self.person_index = PersonIndex(
            self._member_person[member].astype(np.int32), group_pair, blocks.group_pairs, 2, person_group
        )
        self._entry_member = member.astype(np.int32)

    def entry(self, group_pair: int | Ints, side: int, rows: Ints) -> Ints:
        return np.asarray(self._offset[group_pair, side] + self._member[rows], np.int32)

    def dyad_trials(self, among: Bools, first: Ints, second: Ints) -> Ints:
        """The pairs of these faces between two entries."""
        faces = np.bincount(self._member[among], minlength=len(self._member_person))
        return np.asarray(faces[self._entry_member[first]] * faces[self._entry_member[second]])

    def trials(self, among: Bools) -> PersonCounts:
        """The impostor pairs among these faces."""
        faces = np.bincount(self._member[among], minlength=len(self._member_person)).astype(np.float64)
        counts, squares = [np.zeros(0)], np.zeros(len(self.person_index.group_pairs))
        for group_pair, blocks in enumerate(self.blocks.pairs):
            ours, theirs = (slice(*self._first_member[block : block + 2]) for block in blocks)
            a, b = faces[ours], faces[theirs]
            a_too, b_too = (self._also_in(*sides, faces) for sides in ((ours, theirs), (theirs, ours)))
            counts.append(a * (b.sum() - a_too))
            squares[group_pair] = a**2 @ ((b**2).sum() - a_too**2) / (2 if ours == theirs else 1)
            if ours != theirs:
                counts.append(b * (a.sum() - b_too))
        return PersonCounts(np.concatenate(counts).astype(np.int64), squares, squares)

    def _also_in(self, ours: slice, theirs: slice, faces: Floats) -> Floats:
        """For each of our members, the faces that the same person has in their block."""
        people, others = self._member_person[ours], self._member_person[theirs]
        place = np.minimum(np.searchsorted(others, people), len(others) - 1)
        return np.where(others[place] == people, faces[theirs][place], 0)

    def jobs(self, group_pairs: Bools, size: int, *, by_fold: bool = False) -> Iterator[Job]:
        """Jobs of at most `size` faces a side, over these group pairs or, `by_fold`, inside folds."""
        for fold in range(self.folds if by_fold else 1):
            runs = [
                self._runs(rows[self.fold[rows] == fold] if by_fold else rows, size) for rows in self.rows
            ]
            for group_pair in np.flatnonzero(group_pairs).tolist():
                first, second = self.blocks.pairs[group_pair]
                for index, left in enumerate(runs[first]):
                    for right in runs[second][index if first == second else 0 :]:
                        yield Job(group_pair, fold, left, None if right is left else right)

    def _runs(self, rows: Ints, size: int) -> list[FaceRun]:
        runs = np.array_split(rows, -(-len(rows) // size)) if len(rows) else []
        return [FaceRun(run.astype(np.int32), self.person[run]) for run in runs]
