"""The least test that is enough: by its people, and by each other way in which a test can grow."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from evenface.auditing.planning.cohorts import KINDS, Cohort, Kind
from evenface.auditing.planning.power import Test, Trial
from evenface.auditing.planning.result import Alternative, Change, PeopleRange, Size
from evenface.core.errors import InputError

MOST_PEOPLE, MOST_FACES = 1_000_000, 1000


def equal_groups(groups: int, people: int, faces: int) -> Test:
    return (Cohort((faces,), (people,)),) * groups


def size_of(test: Test, trial: Trial) -> Size:
    impostor, genuine = (sum(round(cohort.pairs(kind, trial.scheme)) for cohort in test) for kind in KINDS)
    people = [cohort.size for cohort in test]
    faces = np.average([cohort.mean_faces for cohort in test], weights=people)
    return Size(round(min(people)), round(float(faces), 1), genuine, impostor, trial.power(test))


def people_needed(trial: Trial, groups: int, faces: int) -> int:
    def test_of(people: int) -> Test:
        return equal_groups(groups, people, faces)

    people = _confirmed(trial, test_of, 2, MOST_PEOPLE)
    if people is None:
        raise InputError(
            f"not even {MOST_PEOPLE:,} people a group, with {faces} faces each, would pass often enough",
            "The rates are too close to its limits, or errors too rare to compare: loosen the rules.",
        )
    if faces == 2 and any(
        each.kind == "fnmr" and each.scope in ("overall", "groups") for each in trial.demands
    ):
        # Binomial power jumps up whenever one more error is allowed, and then falls: try the jump before.
        for fewer in sorted({max(round(people * share), 2) for share in np.arange(0.8, 0.99, 0.015)}):
            if trial.enough(test_of(fewer)) and trial.power(test_of(fewer)) >= trial.target:
                return fewer
    return people


def people_range(trial: Trial, planned: Test, over: Literal["rates", "dependence"]) -> PeopleRange:
    people, (faces,) = round(planned[0].size), planned[0].faces

    def least(low: int, high: int, *, kind: bool) -> int | None:
        if over == "rates":
            rough = replace(trial, demands=[each.at_limits(kind=kind) for each in trial.demands], rough=True)
        else:
            clustering = {name: each.times(0 if kind else 2) for name, each in trial.clustering.items()}
            rough = replace(trial, clustering=clustering, rough=True)
        if any(demand.truth(trial.scheme.overall) >= demand.limit for demand in rough.demands):
            return None
        return rough.least(lambda people: equal_groups(len(planned), people, faces), low, high)

    return PeopleRange(over, least(2, people, kind=True) or people, least(people, MOST_PEOPLE, kind=False))


def alternatives(trial: Trial, start: Test, planned: Test) -> Iterator[Alternative]:
    """From a `start` that is not enough. `planned` is enough, and is one of them if it is `start` grown."""
    rough, scheme = replace(trial, rough=True), trial.scheme
    needed = {demand.kind for demand in trial.demands}

    def alternative(
        change: Change, test_of: Callable[[int], Test], low: int, high: int, never: str
    ) -> Alternative:
        found = _confirmed(rough, test_of, low, high)
        if found is None:
            return Alternative(change, None, never.format(f"{rough.power(test_of(high)):.0%}"))
        return Alternative(change, size_of(test_of(found), rough))

    def scored(cohort: Cohort, pairs: Callable[[Kind], float]) -> Cohort:
        """Where all pairs were scored, they still are."""
        impostor, genuine = (math.inf if is_whole(cohort, kind) else math.ceil(pairs(kind)) for kind in KINDS)
        return replace(cohort, genuine=genuine, impostor=impostor)

    def is_whole(cohort: Cohort, kind: Kind) -> bool:
        return cohort.pairs(kind, scheme) >= 0.99 * cohort.most(kind, scheme)

    def with_people(cohort: Cohort, people: int) -> Cohort:
        size = max(people, cohort.size)
        grown = scored(cohort, lambda kind: cohort.pairs(kind, scheme) * size / cohort.size)
        return replace(grown, people=tuple(each * size / cohort.size for each in cohort.people))

    def with_faces(cohort: Cohort, faces: int) -> Cohort:
        whole = replace(cohort, faces=tuple(max(each, faces) for each in cohort.faces))
        share = {kind: cohort.pairs(kind, scheme) / max(cohort.most(kind, scheme), 1) for kind in KINDS}
        return replace(scored(cohort, lambda kind: share[kind] * whole.most(kind, scheme)), faces=whole.faces)

    def with_pairs(cohort: Cohort, percent: int) -> Cohort:
        return scored(
            cohort, lambda kind: cohort.pairs(kind, scheme) * (percent / 100 if kind in needed else 1)
        )

    def each(grow: Callable[[Cohort, int], Cohort]) -> Callable[[int], Test]:
        return lambda amount: tuple(grow(cohort, amount) for cohort in start)

    if each(with_people)(round(planned[0].size)) == planned:
        yield Alternative("more-people", size_of(planned, trial))
    else:
        fewest = round(min(cohort.size for cohort in start))
        never = f"{MOST_PEOPLE:,} people a group would give {{}}"
        yield alternative("more-people", each(with_people), fewest, MOST_PEOPLE, never)
    fewest = min(min(cohort.faces) for cohort in start)
    never = f"{MOST_FACES:,} faces each would give {{}}"
    yield alternative("more-faces", each(with_faces), min(fewest, MOST_FACES), MOST_FACES, never)
    if all(is_whole(cohort, kind) for cohort in start for kind in needed):
        yield Alternative("more-pairs", None, "all the pairs that the gate counts are scored already")
    else:
        most = max(
            cohort.most(kind, scheme) / max(cohort.pairs(kind, scheme), 1)
            for cohort in start
            for kind in needed
        )
        # All pairs can be worse than some, if a few people have most of the faces: so double, and see.
        steps = [math.ceil(100 * min(2**times, most)) for times in range(math.ceil(math.log2(most)) + 1)]
        enough = next((step for step in steps[1:] if rough.enough(each(with_pairs)(step))), steps[-1])
        yield alternative("more-pairs", each(with_pairs), 100, enough, "all their pairs would give {}")


def _confirmed(trial: Trial, test_of: Callable[[int], Test], low: int, high: int) -> int | None:
    """The search settles some sizes on few simulated tests; the answer is tried on all of them."""
    found = trial.least(test_of, low, high)
    while found is not None and trial.power(test_of(found)) < trial.target:
        found = trial.least(test_of, found + 1, high) if found < high else None
    return found
