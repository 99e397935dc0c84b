"""Copies and missing pairs, in lists short enough to check by eye."""

from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest

from evenface.auditing.suspects import GenuineCounts, Suspects, one_photo_test, placeholder_scores
from evenface.core.data import Labels, Pairs
from evenface.scoring.pair_list import PairList
from evenface.scoring.similarity import Scorer

pytestmark = pytest.mark.filterwarnings("error")


def listed(scores, genuine=True, **columns):
    """These pairs, which follow one of the other kind."""

    def after_one(column):
        if isinstance(column, Labels):
            return Labels(after_one(column.codes), column.names)
        return np.vstack([[0, 0], column])

    pairs = Pairs(
        np.array([not genuine] + [genuine] * len(scores)),
        **{name: after_one(own) for name, own in columns.items()},
    )
    trials = PairList(pairs, 0).trials(np.array([0, *scores], float))
    return trials.genuine if genuine else trials.impostors


def marked(flags):
    assert flags.dtype == bool
    return np.flatnonzero(flags).tolist()


# Two faces and a score.
REPEATS = np.array(
    [
        (0, 1, 5),
        (1, 0, 5),
        (0, 1, 6),
        (2, 2, 9),
        (0, 2, 5),
        (1, 2, 5),
        (3, 3, nan),
        (3, 3, -inf),
        (-1, 1, 5),
        (1, -1, 5),
        (1, 2, 5),
    ]
)


@pytest.mark.parametrize(("genuine", "copies"), [(True, [1, 2, 3, 10]), (False, [0, 1, 3, 10])])
def test_a_face_with_itself_and_all_but_a_pairs_worst_listing_are_copies(genuine, copies):
    faces, scores = REPEATS[:, :2].astype(int), REPEATS[:, 2]
    by_name = {"face": Labels(faces, tuple("wxyz"))}
    for columns in (by_name, {"face_rows": faces}, {"face_rows": faces, "face": Labels(0 * faces, ("w",))}):
        assert marked(Suspects(repeats=True).copies(listed(scores, genuine, **columns))) == copies
    assert marked(Suspects().copies(listed(scores, genuine, **by_name))) == []
    assert marked(Suspects(repeats=True).copies(listed(scores, genuine))) == []


def test_only_a_genuine_pair_can_be_one_photo():
    suspects = Suspects(repeats=True, one_photo=lambda own: own.scores == 6)
    for genuine, copies in ((True, [1, 2]), (False, [1])):
        assert (
            marked(suspects.copies(listed([5, 5, 6], genuine, face_rows=[[0, 1], [0, 1], [0, 2]]))) == copies
        )


def test_one_photo_is_twenty_times_nearer_than_strangers_are():
    """The mean of these directions is (0.36, 0.48), so 1 − cosine is 0.64 between two drawn at random."""
    test = one_photo_test(Scorer.of(np.array([[5, 0], [nan, nan], [-0.56, 1.92]])), None)
    assert marked(test(listed([1, 0.9681, 0.9679, nan, -inf]))) == [0, 1]
    in_distances = replace(Scorer.of(np.array([[5, 0], [-0.56, 1.92]])), offset=-1.0)
    assert marked(one_photo_test(in_distances, None)(listed([-0.0319, -0.0321]))) == [0]


@pytest.mark.parametrize(
    ("vectors", "copies"), [([[nan, nan]], [0]), ([[1.0, 0]], []), ([[1.0, 0], [-1, 0]], [0])]
)
def test_with_hardly_any_faces(vectors, copies):
    assert marked(one_photo_test(Scorer.of(np.array(vectors)), None)(listed([1, 0.94]))) == copies


@pytest.mark.parametrize(("faces", "copies"), [(1999, [0]), (2000, []), (3999, [])])
def test_of_many_faces_every_few_stand_for_the_strangers(faces, copies):
    vectors = np.resize([[1.0, 0], [-1, 0]], (faces, 2))
    assert marked(one_photo_test(Scorer.of(vectors), None)(listed([0.99]))) == copies


@pytest.mark.parametrize(
    "scoring", [{"metric": "euclidean"}, {"adjustment": lambda scores, i, j: scores + 1}]
)
def test_other_scores_are_set_aside_for_the_plain_cosine(scoring):
    vectors = np.array([[1.0, 0], [9, 0], [0, 1], [-1, 0]])
    scorer, pairs = Scorer.of(vectors, **scoring), listed([0, 1], face_rows=[[0, 1], [2, 3]])
    assert marked(one_photo_test(scorer, None)(pairs)) == [0]
    assert marked(one_photo_test(scorer, np.array([3, 2, 1, 0]))(pairs)) == [1]


def genuine_pairs(people=True, groups=True):
    """Group a has people r and p, b has q, c has nobody, and s has a face of no group."""
    person = np.array([2, 1, 0, 2, 3, 0, 1])[:, None].repeat(2, axis=1)
    group = np.array([(0, 0), (1, 1), (0, 1), (0, 0), (0, -1), (0, 0), (1, 1)])
    columns = {"person": Labels(person, tuple("pqrst"))} if people else {}
    return listed([1] * 7, **columns, **({"group": Labels(group, tuple("abc"))} if groups else {}))


def test_genuine_pairs_are_counted_by_their_first_face_and_by_person():
    def counts(genuine):
        found = GenuineCounts.of(genuine.indexed.pairs, genuine.indexed.chosen)
        return found.by_group, found.by_person

    assert counts(genuine_pairs()) == (
        {None: 1, "a": 4, "b": 2, "c": 0},
        {"p": 2, "q": 2, "r": 2, "s": 1, "t": 0},
    )
    assert counts(genuine_pairs(people=False, groups=False)) == ({None: 7}, {})


@pytest.mark.parametrize(
    ("by_group", "by_person", "people", "stand_ins"),
    [
        ({None: 1, "a": 4, "b": 1}, {"p": 2, "q": 1}, True, []),
        ({"a": 5, "b": 1}, {}, True, [2]),
        ({"a": 9}, {}, True, [2, 5, 0, 3, 2]),
        ({"a": 9}, {"p": 9}, False, [0, 2, 3, 5, 0]),
        ({None: 3, "b": 3}, {}, True, [4, 4, 1]),
        ({"a": 4}, {"p": 9}, False, []),
        ({"c": 3}, {}, True, [2, 5, 1]),
        ({"a": 6}, {"r": 4}, True, [0, 0]),
        ({"a": 7}, {"r": 4, "t": 1}, True, [2, 5, 0]),
        ({"a": 4}, {"q": 3, "r": 1, "s": 2}, True, [1, 4]),
    ],
)
def test_a_missing_pair_is_stood_for_by_one_of_its_person_or_else_of_its_group(
    by_group, by_person, people, stand_ins
):
    found = Suspects(baseline=GenuineCounts(by_group, by_person)).stand_ins(genuine_pairs(people))
    assert (found.tolist(), found.dtype.kind) == (stand_ins, "i")


@pytest.mark.parametrize(
    ("short", "people", "stand_ins"),
    [
        ({"a": 2}, True, [2, 5, 0, 3]),
        ({None: 1, "c": 1}, True, [4, 2, 5]),
        ({}, True, []),
        ({"a": 2}, False, []),
    ],
)
def test_a_person_with_too_few_photos_weighs_as_the_average_one_of_their_group_or_else_of_all(
    short, people, stand_ins
):
    found = Suspects(short=short).stand_ins_for_short(genuine_pairs(people))
    assert (found.tolist(), found.dtype.kind) == (stand_ins, "i")


def test_without_a_baseline_or_a_genuine_pair_nothing_stands_in():
    for suspects, genuine in (
        (Suspects(), genuine_pairs()),
        (Suspects(baseline=GenuineCounts({None: 5})), listed([])),
    ):
        found = suspects.stand_ins(genuine)
        assert (found.tolist(), found.dtype.kind) == ([], "i")


def test_nothing_is_suspected_by_default_and_nothing_stands_in_where_there_is_no_pair():
    assert (Suspects().failures, Suspects().repeats, Suspects().short) == ((), False, {})
    nobody = listed([], person=Labels(np.empty((0, 2), int), ("p",)))
    assert len(Suspects(short={None: 1}).stand_ins_for_short(nobody)) == 0


def test_stand_ins_are_taken_in_the_order_of_the_rows():
    codes = (np.arange(90) % 2)[:, None].repeat(2, axis=1)
    genuine = listed(
        [1] * 90,
        group=Labels(codes, ("a", "b")),
        person=Labels(np.arange(90)[:, None].repeat(2, axis=1) % 4, tuple("pqrs")),
    )
    assert Suspects(baseline=GenuineCounts({"a": 68})).stand_ins(genuine).tolist() == list(range(0, 90, 4))


def test_copies_of_a_photo_are_one_face_and_a_failure_is_no_copy():
    genuine = listed(
        [9, 5, 6, 5, 7, 4, 8], face_rows=[[4, 1], [1, 2], [2, 4], [1, 2], [0, 2], [3, 4], [3, 1]]
    )
    assert marked(Suspects(one_photo=lambda own: own.scores == 9).copies(genuine)) == [0, 2, 6]
    assert marked(Suspects((9,), one_photo=lambda own: own.scores == 9).copies(genuine)) == []


@pytest.mark.parametrize(("people", "scores"), [([0, 1, 2], (1,)), ([0, 1, 1], ()), ([0, 0, 0], ())])
def test_a_vector_that_three_people_have_is_a_placeholder(people, scores):
    vectors = np.array([[nan, nan], [0, 1], [1, 1], [0, 1], *[[2, 0]] * 3])
    assert placeholder_scores(Scorer.of(vectors), np.array([3, 4, 5, 6, *people])) == scores


def rows_again(people, scores, failures=()):
    person = Labels(np.array(people), tuple(map(str, range(np.max(people) + 1))))
    return marked(Suspects(failures).copies(listed(scores, False, person=person)))


@pytest.mark.parametrize("crowded", [1, 20])
def test_rows_without_faces_are_repeats_only_if_far_more_agree_than_by_chance(crowded):
    def again(people, scores):
        rows = [(*sorted(both), score) for both, score in zip(people, scores, strict=True)]
        return [place for place, row in enumerate(rows) if row in rows[:place]]

    for twice in range(8, 36):
        people = [(0, 1)] * crowded + [(k, k + 1)[::way] for k in range(2, 2 + twice) for way in (1, -1)]
        scores = np.array([0] * crowded + [min(both) for both in people[crowded:]])
        found, by_chance = again(people, scores), again(people, np.random.default_rng(0).permutation(scores))
        assert rows_again(people, scores) == (found if len(found) > 3 * len(by_chance) + 10 else [])


def test_blanks_and_failures_are_no_repeats():
    people, scores = [(k // 2, 99) for k in range(72)], np.arange(72) // 2
    assert rows_again([(0, 1)] * 4 + people, [-inf, -inf, -1, -1, *scores], (-1,)) == list(range(5, 76, 2))


@pytest.mark.parametrize(("rows", "first", "found"), [(19_999, 1, 30), (20_000, 1, 0), (20_000, 2, 30)])
def test_of_many_rows_those_of_every_few_people_tell_whether_there_are_repeats(rows, first, found):
    person, scores = np.arange(rows) % 500, np.arange(rows)
    person[:60], scores[:60] = first + np.arange(60) // 2 * 6, np.arange(60) // 2
    assert len(rows_again(np.stack([person, 0 * person + 501], axis=1), scores)) == found


def test_each_placeholder_is_scored_against_itself_whatever_other_photos_its_people_have():
    vectors = np.array([[1.0, 1], [1, 2], [1, 3], *[[2, 0]] * 3, *[[0, 2]] * 3])
    assert placeholder_scores(Scorer.of(vectors), np.arange(9) % 3) == (1,)
