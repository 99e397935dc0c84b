from itertools import combinations

import numpy as np

from evenface.comparison import pairs
from evenface.core.data import Faces, Labels

PERSON = np.repeat(np.arange(45), 3)
GROUP = np.digitize(PERSON, [3, 12]) - 1
FOLD = PERSON % 3
FACES = Faces(
    Labels(PERSON, tuple(f"p{index:02}" for index in range(45))), group=Labels(GROUP, ("few", "many"))
)


def listed(protocol, chosen):
    return sorted(tuple(sorted(pair)) for pair in protocol.face_rows[chosen].tolist())


def test_small_data_has_every_pair_inside_a_fold_once():
    protocol = pairs.drawn_protocol(FACES, FOLD, 0)
    inside = [(a, b) for a, b in combinations(range(135), 2) if FOLD[a] == FOLD[b]]
    assert listed(protocol, protocol.anyone) == inside
    assert listed(protocol, protocol.within) == [(a, b) for a, b in inside if GROUP[a] == GROUP[b] != -1]
    assert np.array_equal(protocol.pairs.genuine, np.equal(*PERSON[protocol.face_rows].T))
    assert protocol.findings == ()


def test_after_a_fit_on_other_people_every_pair_is_listed_with_both_its_folds():
    protocol = pairs.drawn_protocol(FACES, FOLD, 0, across_folds=True)
    assert listed(protocol, protocol.anyone) == list(combinations(range(135), 2))
    assert np.array_equal(protocol.pairs.fold.codes, FOLD[protocol.face_rows])


def test_sampling_spares_small_groups_and_genuine_pairs_and_says_so(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_IMPOSTORS", 500)
    protocol = pairs.drawn_protocol(FACES, FOLD, 0)
    impostors = protocol.within & ~protocol.pairs.genuine
    few, many = np.bincount(GROUP[protocol.face_rows[impostors, 0]])
    assert few == 3 * 3 * 9
    assert many == 500 - few
    assert protocol.pairs.genuine.sum() == 45 * 3
    assert len(set(listed(protocol, impostors))) == impostors.sum()
    assert [finding.code for finding in protocol.findings] == ["pairs-sampled"]
    assert protocol.findings[0].fields == {"within": 500, "anyone": 500, "cap": many}
