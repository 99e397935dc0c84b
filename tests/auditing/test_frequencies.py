from types import SimpleNamespace

import pytest

from evenface.auditing.report.frequencies import how_often
from evenface.auditing.report.view import FMR, FNMR
from evenface.findings.auditing import group_sets_the_threshold, too_few_people_to_search
from evenface.findings.wording import of_transactions


@pytest.mark.parametrize(
    ("errors", "form"),
    [((70, 20), "1 in "), ((70, 130), "%"), ((70, 3), " of 1,000"), ((130, 0), " of 1,000")],
)
def test_two_rates_in_a_sentence_have_one_format(errors, form):
    first, second = (SimpleNamespace(errors=each, trials=1000, value=each / 1000) for each in errors)
    assert form in how_often(first, FMR, second)
    assert form in how_often(second, FNMR, first)


def test_a_finding_takes_the_terms_of_a_policy_only_if_it_names_any():
    assert of_transactions(group_sets_the_threshold(group="a", share=0.9)).fields["transactions"] is True
    unchanged = too_few_people_to_search(people_needed=5)
    assert of_transactions(unchanged) == unchanged
