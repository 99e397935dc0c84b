"""Draws transactions from faces, and scores them.

In a *transaction* someone shows some photos, the *tries*, to one person's *template*, and is accepted if any
of them matches. So its score is that of the best try, and it is measured as one listed pair:

    drawn = draw_transactions(faces, enrolled=3, tries=2, seed=0)
    trials = PairList(drawn.pairs, seed=0).trials(drawn.scores(Scorer.of(vectors)))

No photo is in two templates, and none is tried twice against one template. There are therefore never more
transactions than pairs of photos, however many are asked for, and none is a redrawn copy of another.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, Faces, Pairs
from evenface.core.vectors import by_blocks, shuffled_rank, unit, unit_rows
from evenface.scoring.pairs import pairs_of
from evenface.scoring.similarity import Adjustment, Scorer
from evenface.stats.folds import usable_folds
from evenface.stats.person_counts import compact, spans

# Makes a mitigation's adjustment of the scores of some vectors and their faces, as `Mitigation.adjustment`.
Adjuster = Callable[[Floats, Faces], Adjustment]

IMPOSTOR_TRANSACTIONS = 1_000_000  # which set a threshold for 1 in 1,000 to within 3% of that rate
# Of one person's templates, and of the owner's transactions against each. More would say little that is new,
# and would let a person with hundreds of photos outweigh everyone else.
_MOST_EACH = 25


@dataclass(frozen=True, eq=False)
class Transactions:
    """Transactions among some `faces`, the genuine ones first. They do not depend on the embeddings.

    `enrolled` (templates, K) has the rows of each template's faces. `template` says which of them each
    transaction is against, and `tried` (transactions, N) has the rows of its tries. `pairs` describes each as
    a pair of its first try and its template's first face. `possible` counts the impostor transactions that
    there were to draw from.
    """

    faces: Faces
    enrolled: Ints
    template: Ints
    tried: Ints
    pairs: Pairs
    possible: int

    def scores(self, scorer: Scorer, adjuster: Adjuster | None = None) -> Floats:
        """Gives each transaction's best score, or NaN where no try or no enrolled photo has a face."""
        return np.asarray(np.fmax.reduce(self.scores_of_tries(scorer, adjuster), axis=1))

    def best_tries(self, scorer: Scorer, adjuster: Adjuster | None = None) -> tuple[Floats, Pairs]:
        """Gives the `scores`, and the `pairs` with the face of each best try in place of the first's."""
        scores = self.scores_of_tries(scorer, adjuster)
        best = np.arange(len(scores)), np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1)
        rows = np.stack([self.tried[best], self.enrolled[self.template, 0]], axis=1, dtype=np.int32)
        face, row = self.faces.face, self.faces.row
        pairs = replace(
            self.pairs, face=face and face.take(rows), face_rows=rows if row is None else row[rows]
        )
        return scores[best], pairs

    def scores_of_tries(self, scorer: Scorer, adjuster: Adjuster | None = None) -> Floats:
        """Scores every try against its template, in the shape of `tried`. Higher is more alike.

        `scorer` has the faces' vectors, after any mitigation that maps them. One that adjusts scores needs an
        `adjuster` too, and takes a template as it would one face.
        """
        against = self.enrolled[self.template, 0]
        if self.enrolled.shape[1] > 1:
            scorer, against = self._with_templates(scorer, adjuster), len(self.faces) + self.template
        rows = np.stack(np.broadcast_arrays(self.tried, against[:, None]), axis=2)
        return scorer.pairs(rows.reshape(-1, 2)).reshape(self.tried.shape)

    def short_people(self) -> Bools:
        """Marks, by person code, the people who have faces but too few for a genuine transaction."""
        short, person = np.zeros(len(self.faces.person.names), bool), self.faces.person.codes
        short[person] = True
        short[person[self.tried[self.pairs.genuine, 0]]] = False
        return short

    def _with_templates(self, scorer: Scorer, adjuster: Adjuster | None) -> Scorer:
        """Makes a scorer whose rows are the faces and then the templates."""
        pooled = templates(scorer.vectors, self.enrolled, normalised=scorer.normalised)
        vectors, adjustment = np.concatenate([scorer.vectors, pooled]), None
        if scorer.adjustment is not None:
            assert adjuster is not None
            rows = np.concatenate([np.arange(len(self.faces)), self.enrolled[:, 0]])
            adjustment = adjuster(vectors, self.faces.take(rows))
        return replace(Scorer.of(vectors, scorer.metric, scorer.normalise, adjustment), offset=scorer.offset)


def templates(vectors: Floats, enrolled: Ints, *, normalised: bool = True) -> Floats:
    """Pools the vectors in each row of `enrolled`: the normalised mean of their unit vectors, in float32.

    Unless `normalised`, as for a distance between raw embeddings, it is their plain mean. A photo with no
    face is one fewer to enrol, and a template of none is NaN.
    """

    def pool(rows: Ints) -> Floats:
        faces = vectors[rows.ravel()]
        faces = (unit_rows(faces) if normalised else faces.astype(np.float64)).reshape(*rows.shape, -1)
        found = np.count_nonzero(~np.isnan(faces[:, :, :1]), axis=1)
        mean = np.nansum(faces, axis=1) / np.where(found, found, np.nan)
        return np.asarray(unit(mean) if normalised else mean)

    return by_blocks(pool, enrolled, vectors.shape[1])  # type: ignore[arg-type]


def draw_transactions(
    faces: Faces,
    enrolled: int,
    tries: int,
    *,
    seed: int,
    within: bool = True,
    usable: Bools | None = None,
    most: int = IMPOSTOR_TRANSACTIONS,
) -> Transactions:
    """Draws genuine transactions, and at `most` so many impostor ones, from the `usable` faces.

    Where faces have roles, references are enrolled and probes are tried. The tries of one transaction have
    the same group and stratum, which are the transaction's. If `within`, strangers are of the template's
    group, or one of the two has none.
    """
    rng, person = np.random.default_rng(seed), faces.person.codes
    usable = np.ones(len(faces), bool) if usable is None else usable
    references = np.flatnonzero(usable if faces.roles is None else usable & ~faces.roles.probe)
    probes = np.flatnonzero(usable if faces.roles is None else usable & faces.roles.probe)
    sitting = _sittings(faces)

    pooled = references[_sets(person[references], enrolled, rng)]
    pooled = pooled[shuffled_rank(person[pooled[:, 0]], rng) < _MOST_EACH]
    own_template, own_tries = _genuine(person, sitting, pooled, probes, tries, rng)
    attempts = probes[_sets(sitting[probes], tries, rng)]
    attempts = attempts[shuffled_rank(person[attempts[:, 0]], rng) < _MOST_EACH]
    other_template, attempt, possible = _impostors(faces, pooled[:, 0], attempts[:, 0], within, most, rng)

    template = np.concatenate([own_template, other_template]).astype(np.int32)
    tried = np.concatenate([own_tries, attempts[attempt]]).astype(np.int32)
    rows = np.stack([tried[:, 0], pooled[template, 0]], axis=1, dtype=np.int32)
    pairs = pairs_of(faces, rows, usable_folds(faces.fold))
    if pairs.stratum is not None:
        pairs = replace(pairs, stratum=replace(pairs.stratum, codes=pairs.stratum.codes[:, [0, 0]]))
    return Transactions(faces, pooled, template, tried, pairs, possible)


def _sittings(faces: Faces) -> Ints:
    """Numbers the sets of faces that may be tried together: one person's, in one group and stratum."""
    code = faces.person.codes.astype(np.int64)
    for labels in filter(None, (faces.group, faces.stratum)):
        code = compact(code * (len(labels.names) + 1) + labels.codes + 1)[1].astype(np.int64)
    return code


def _sets(code: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Deals the places of each code, at random, into as many sets of this size as they fill."""
    order = rng.permutation(len(code))
    order = order[np.argsort(code[order], kind="stable")]
    _, starts, counts = np.unique(code[order], return_index=True, return_counts=True)
    return order[spans(starts, counts - counts % size)].reshape(-1, size)


def _genuine(
    person: Ints, sitting: Ints, pooled: Ints, probes: Ints, tries: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Deals each owner's other photos into tries, anew for each template. Gives templates and tries."""
    probes = probes[np.argsort(person[probes], kind="stable")]
    owner = person[pooled[:, 0]]
    starts, ends = (np.searchsorted(person[probes], owner, side) for side in ("left", "right"))
    template, face = np.repeat(np.arange(len(pooled)), ends - starts), probes[spans(starts, ends - starts)]
    enrolled_in = np.full(len(person), MISSING)
    enrolled_in[pooled] = np.arange(len(pooled))[:, None]
    other = enrolled_in[face] != template
    template, face = template[other], face[other]
    dealt = _sets(template * len(person) + sitting[face], tries, rng)
    dealt = dealt[shuffled_rank(template[dealt[:, 0]], rng) < _MOST_EACH]
    return template[dealt[:, 0]], face[dealt]


def _impostors(
    faces: Faces, references: Ints, probes: Ints, within: bool, most: int, rng: np.random.Generator
) -> tuple[Ints, Ints, int]:
    """Draws templates and strangers' attempts, each meeting being equally likely, and counts all meetings.

    Each template and attempt is given by its first face, in `references` and in `probes`.
    """
    blocks = _blocks(faces, references, probes) if within else None
    blocks = blocks or [(np.arange(len(references)), np.arange(len(probes)))]
    share = min(most / max(sum(len(ours) * len(theirs) for ours, theirs in blocks), 1), 1)
    owner, stranger, people = (
        faces.person.codes[references],
        faces.person.codes[probes],
        len(faces.person.names),
    )
    drawn, possible = [], 0
    for ours, theirs in blocks:
        meetings = len(ours) * len(theirs)
        numbers = np.sort(rng.choice(meetings, int(share * meetings), replace=False, shuffle=False))
        template, attempt = np.divmod(numbers, max(len(theirs), 1))
        drawn.append(np.stack([ours[template], theirs[attempt]]))
        possible += meetings - int(np.bincount(owner[ours], minlength=people)[stranger[theirs]].sum())
    template, attempt = np.concatenate(drawn, axis=1)
    apart = owner[template] != stranger[attempt]
    return template[apart], attempt[apart], possible


def _blocks(faces: Faces, references: Ints, probes: Ints) -> list[tuple[Ints, Ints]]:
    """Lists, for each group, the templates that its attempts meet, and those attempts.

    Those with no group meet everyone, since a gate counts their errors against each group.
    """
    if faces.group is None:
        return []
    of_attempt = faces.group.codes[probes]
    blocks: list[tuple[Ints, Ints]] = []
    for group in np.unique(of_attempt):
        if faces.roles is None:
            met = faces.group.codes[references]
        else:
            met = faces.roles.meeting[group, (faces.personal or faces.group).codes[references]]
        meets = (met == group) | (met == MISSING) | (group == MISSING)
        blocks.append((np.flatnonzero(meets), np.flatnonzero(of_attempt == group)))
    return blocks
