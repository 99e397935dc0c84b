import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, precision_recall_fscore_support

from evenface.core.data import Labels
from evenface.leakage.accuracy import leak_change, leak_of
from evenface.leakage.attacks import Guesses
from evenface.leakage.confusion import confusion_of
from evenface.leakage.result import Attack


def guesses(truth, person, *rows):
    target = Labels(np.asarray(truth), tuple("abcd"[: max(truth) + 1]))
    names = ["paper-mlp", *(f"other{index}" for index in range(1, len(rows)))]
    made = {Attack(name, "new", False): np.asarray(row) for name, row in zip(names, rows, strict=True)}
    return Guesses(target, np.asarray(person), made)


def noisy(rng, truth, accuracy):
    return np.where(rng.random(len(truth)) < accuracy, truth, 1 - truth)


def test_equals_scikit_learn_with_people_and_groups_weighted_equally():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(90), rng.integers(1, 9, 90))
    truth = np.digitize(person, [10, 40])
    guess = np.where(rng.random(len(truth)) < 0.6, truth, rng.integers(0, 3, len(truth)))
    weight = 1 / np.bincount(person)[person] / np.array([10, 30, 50])[truth]
    made = guesses(truth, person, guess)

    leak, confusion = leak_of(made), confusion_of(made, 0)
    assert leak.accuracy.value == pytest.approx(balanced_accuracy_score(truth, guess, sample_weight=weight))
    assert (leak.people, leak.chance, leak.above_chance) == ({"a": 10, "b": 30, "c": 50}, 1 / 3, True)
    shares = [list(row.values()) for row in confusion.shares.values()]
    assert np.allclose(shares, confusion_matrix(truth, guess, sample_weight=weight, normalize="true"))
    table = [[row.precision.value, row.recall.value, row.f1.value] for row in confusion.groups.values()]
    assert np.allclose(
        table,
        np.transpose(precision_recall_fscore_support(truth, guess, average=None, sample_weight=weight)[:3]),
    )
    assert confusion.mean.recall.value == pytest.approx(leak.accuracy.value)
    assert confusion.mean.f1.low < confusion.mean.f1.value < confusion.mean.f1.high


def test_more_photos_of_the_same_people_do_not_narrow_the_interval():
    truth = np.arange(60) % 2
    guess = noisy(np.random.default_rng(0), truth, 0.7)
    once, often = (
        leak_of(guesses(*(np.repeat(part, photos) for part in (truth, np.arange(60), guess))))
        for photos in (1, 20)
    )
    assert once.accuracy == often.accuracy


def test_a_perfect_score_on_few_people_is_not_certain():
    truth = np.arange(12) % 2
    accuracy = leak_of(guesses(truth, np.arange(12), truth)).accuracy
    assert (accuracy.value, accuracy.high) == (1, 1)
    assert accuracy.low < 0.75


def test_the_best_of_many_blind_attackers_is_not_called_a_leak():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    leaks = [
        leak_of(guesses(truth, np.arange(200), *(noisy(rng, truth, 0.5) for _ in range(16))))
        for _ in range(100)
    ]
    assert np.mean([leak.accuracy.value for leak in leaks]) > 0.55
    assert sum(leak.above_chance for leak in leaks) <= 2
    assert all(leak.accuracy.low < leak.attacks[0].accuracy.low for leak in leaks)


def test_the_change_compares_the_two_strongest_and_its_interval_holds():
    rng, truth, person = np.random.default_rng(0), np.arange(400) % 2, np.arange(400)
    held = []
    for _ in range(50):
        before = guesses(truth, person, *(noisy(rng, truth, accuracy) for accuracy in (0.9, 0.9, 0.6)))
        after = guesses(truth, person, *(noisy(rng, truth, accuracy) for accuracy in (0.5, 0.7, 0.7)))
        change = leak_change(after, before)
        assert change.value == pytest.approx(leak_of(after).accuracy.value - leak_of(before).accuracy.value)
        held.append(change.low < -0.2 < change.high < 0)
    assert sum(held) >= 47


def test_a_group_that_is_never_guessed_has_no_precision():
    truth = np.arange(20) % 2
    confusion = confusion_of(guesses(truth, np.arange(20), np.zeros(20, int)), 0)
    assert confusion.groups["a"].precision.value == 0.5
    assert confusion.groups["b"].precision.value is None
    assert confusion.mean.precision.reason
