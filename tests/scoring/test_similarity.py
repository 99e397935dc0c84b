"""Exact scores equal the formulas, and screened ones stay within the range that is promised."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from evenface.scoring.all_pairs.tiles import screened
from evenface.scoring.similarity import Scorer

pytestmark = pytest.mark.filterwarnings("error")


def lifted(scores, first, second):
    return scores + 0.01 * (first + second)


SCORERS = [
    {},
    {"adjustment": lifted},
    {"metric": "euclidean"},
    {"metric": "sqeuclidean"},
    {"metric": "sqeuclidean", "normalise": True},
]


def by_formula(vectors, rows, metric="cosine", normalise=False, adjustment=None):
    x = vectors.astype(float)
    if normalise or metric == "cosine":
        x = x / np.linalg.norm(x, axis=1, keepdims=True)
    a, b = x[rows.T]
    if metric == "cosine":
        return adjustment((a * b).sum(axis=1), *rows.T) if adjustment else (a * b).sum(axis=1)
    return -(((a - b) ** 2).sum(axis=1) ** (0.5 if metric == "euclidean" else 1))


def every_pair(faces):
    return np.array([*product(range(faces), repeat=2)])


@pytest.mark.parametrize("options", SCORERS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_screened_scores_lie_near_the_exact_ones(options, dtype):
    vectors = (300 + 90 * np.random.default_rng(0).standard_normal((7, 5))).astype(dtype)
    vectors[6] = np.nan
    scorer, expected = Scorer.of(vectors, **options), by_formula(vectors, every_pair(7), **options)
    assert_allclose(scorer.pairs(every_pair(7)), expected, rtol=1e-12)
    squares = pytest.approx(sum(value**2 for value in vectors[0].tolist()), rel=1e-14)
    block, exact = scorer.block(np.arange(6)), expected.reshape(7, 7)[:6, :6]
    tile = screened(scorer, block.factor(left=True) @ block.factor(left=False).T, block.rows, block.rows)
    assert (tile.dtype, scorer.centre.dtype, scorer.squares[0]) == (np.float32, float, squares)
    for near, score in zip(tile.ravel(), exact.ravel(), strict=True):
        low, high = scorer.screen_range(score, score)
        assert low < near < high
    assert_allclose(scorer.from_screen(tile), exact, atol=1e-3 * abs(exact).max())
    assert scorer.screen_range(-1e300, np.inf) == (-np.inf, np.inf)
    assert scorer.screen_range(np.inf, np.inf) == (np.inf, np.inf)


@pytest.mark.parametrize(
    ("options", "score", "screen", "roundings"),
    [(SCORERS[0], 0.5, 0.5, 18 + 2), (SCORERS[1], 0.5, 0.5, 2), (SCORERS[2], -10, -4, 4 * 18 + 16)],
)
def test_the_range_allows_a_rounding_for_each_term_and_sixteen_more(options, score, screen, roundings):
    scorer = Scorer.of(np.array([[4.0, 5], [1, 1], [-2, -3]]), **options)
    assert scorer.screen_range(score, score) == (screen - roundings * 2**-24, screen + roundings * 2**-24)
    assert scorer.from_screen(np.float32([screen])) == score


@pytest.mark.parametrize(("faces", "dimension"), [(3, 2**15), (2, 2**16 + 1), (130, 1)])
def test_long_vectors_and_long_lists_are_scored_in_pieces(faces, dimension):
    vectors = np.arange(faces * dimension, dtype=float).reshape(faces, -1) ** 2 % 1009
    rows = np.stack(
        np.triu_indices(faces) if dimension > 1 else np.divmod(np.arange(faces**2), faces), axis=1
    )
    scorer = Scorer.of(vectors, "sqeuclidean")
    assert_allclose(scorer.pairs(rows), by_formula(vectors, rows, "sqeuclidean"))
    assert_allclose(scorer.squares, (vectors**2).sum(axis=1))
    assert scorer.radius == pytest.approx(np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).max())


def test_distances_are_screened_about_the_mean_of_a_thousand_faces_or_fewer():
    vectors = np.arange(2000.0)[:, None]
    assert [Scorer.of(vectors[:faces], "euclidean").centre for faces in (999, 1000, 2000)] == [499, 499, 999]
    assert [Scorer.of(same, "euclidean").radius for same in (np.ones((2, 2)), np.full((2, 2), np.nan))] == [
        1,
        1,
    ]


@pytest.mark.parametrize("options", SCORERS[:3])
def test_copies_of_a_few_vectors_score_as_the_originals(options):
    vectors = np.array([[1.0, 2], [1, -2], [3, -1]])[np.arange(70) ** 2 % 7 % 3 + (np.arange(70) == 40)]
    scorer, (first, second) = Scorer.of(vectors, **options), np.divmod(np.arange(34 * 36), 36)
    found = scorer.block(np.arange(34)).exact(scorer.block(np.arange(34, 70)), first, second)
    assert_allclose(found, by_formula(vectors, np.stack([first, second + 34], axis=1), **options))


def test_one_face_against_many_copies_of_another():
    scorer, zeros = Scorer.of(np.array([[3.0, 4]] + [[1, 0]] * 3)), np.zeros(99, int)
    assert_allclose(scorer.block(np.arange(1)).exact(scorer.block(np.arange(1, 4)), zeros, zeros + 2), 0.6)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_a_score_does_not_depend_on_how_its_vectors_are_stored_or_fetched(dtype, order):
    vectors = np.random.default_rng(0).standard_normal((40, 37)).astype(np.float16)
    stored = vectors.astype(dtype, order=order)
    scorer, rows = Scorer.of(stored), np.arange(40)[::-1]
    expected = Scorer.of(vectors.astype(float)).pairs(np.stack([rows, rows[::-1]], axis=1))
    for count in (9, 10):
        block, first = scorer.block(rows), np.arange(count)
        block.factor(left=True)
        assert block.exact(block, first, 39 - first).tolist() == expected[:count].tolist()
        assert ("vectors" in vars(block)) == (order == "F" or (dtype, count) == ("f2", 10))
    assert (stored == vectors).all()


def test_half_floats_are_screened_in_float32():
    vectors = np.random.default_rng(0).standard_normal((9, 5)).astype(np.float16)
    scorer = Scorer.of(vectors)
    expected = np.float32(vectors) * np.float32(scorer.squares[:, None] ** -0.5)
    assert (scorer.block(np.arange(9)).factor(left=True) == expected).all()


def test_vectors_count_as_normalised_if_they_are_or_are_made_so():
    unit, long = np.float16([[0.6, 0.8], [np.nan] * 2]), np.array([[0.6, 0.8], [0, 1.002]])
    scorers = Scorer.of(unit, "euclidean"), Scorer.of(long), Scorer.of(long, "euclidean", True)
    assert all(scorer.normalised for scorer in scorers)
    assert not Scorer.of(long, "euclidean").normalised


def test_doubles_stored_by_column_keep_their_last_digits():
    vectors = np.asfortranarray(np.random.default_rng(0).standard_normal((7, 5)))
    assert_allclose(Scorer.of(vectors).pairs(every_pair(7)), by_formula(vectors, every_pair(7)), rtol=1e-12)


def test_each_end_of_a_range_has_its_own_margin():
    scorer = Scorer.of(np.eye(2))
    assert scorer.screen_range(0, 1) == (scorer.screen_range(0, 0)[0], scorer.screen_range(1, 1)[1])


def test_an_offset_moves_exact_scores_and_leaves_the_screen_alone():
    plain = Scorer.of(np.array([[1.0, 0], [3, 4]]), adjustment=lifted)
    moved, pair = replace(plain, offset=-1.0), np.array([[0, 1]])
    assert moved.pairs(pair) == plain.pairs(pair) - 1
    assert moved.screen_range(-0.75, -0.5) == plain.screen_range(0.25, 0.5)
    assert moved.from_screen(np.float32([0.25])) == -0.75
