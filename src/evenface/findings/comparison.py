"""Findings about a comparison of mitigations: its pairs, the data that it fits on, and the user's methods."""

from collections.abc import Callable, Sequence
from typing import Any

from evenface.core.estimates import Finding
from evenface.core.words import listing
from evenface.findings.checks import (
    input_faces_lack_a_group,
    input_faces_lack_an_embedding,
    input_pairs_lack_a_group,
)
from evenface.findings.leakage import faces_capped_for_attackers, faces_without_embeddings_not_used
from evenface.findings.transactions import people_with_too_few_photos
from evenface.findings.wording import Text, finding, text_of

_WITHOUT_GROUP = "Their pairs count only in the rates over all impostors."


@finding("no-group", "warning")
def compared_pairs_lack_a_group(**fields: Any) -> Text:
    return Text(text_of(input_pairs_lack_a_group(**fields)).fact, _WITHOUT_GROUP)


@finding("no-group", "warning")
def compared_faces_lack_a_group(**fields: Any) -> Text:
    return Text(text_of(input_faces_lack_a_group(**fields)).fact, _WITHOUT_GROUP)


@finding("unscored", "warning")
def compared_faces_lack_an_embedding(**fields: Any) -> Text:
    return Text(
        text_of(input_faces_lack_an_embedding(**fields)).fact, "They do not count in the error rates."
    )


@finding("too-few-photos", "warning")
def compared_people_have_too_few_photos(**fields: Any) -> Text:
    return Text(text_of(people_with_too_few_photos(**fields)).fact, "Add photos of them to count them.")


_WITHOUT_AUDIT_FLAGS = {
    people_with_too_few_photos.__name__: compared_people_have_too_few_photos,
    input_pairs_lack_a_group.__name__: compared_pairs_lack_a_group,
    input_faces_lack_a_group.__name__: compared_faces_lack_a_group,
    input_faces_lack_an_embedding.__name__: compared_faces_lack_an_embedding,
}


def for_a_comparison(found: Finding) -> Finding:
    """Gives a finding of the input's checks other advice, where its own names a flag of `audit`."""
    instead = _WITHOUT_AUDIT_FLAGS.get(found.kind)
    return instead(**found.fields) if instead else found


@finding("faces-capped", "info")
def faces_capped_for_fits(*, most: int, left_out: int) -> Text:
    return Text(
        f"The methods and the attackers learned from at most {most} faces of each person, drawn at random. "
        f"The other {left_out:,} were used only to measure the error rates."
    )


@finding("unscored", "warning")
def photos_fail_in_transactions(*, missing: int, faces: int) -> Text:
    return Text(
        f"There is no embedding for {missing:,} of {faces:,} faces. Each counts as a failed try, or leaves "
        "its person with one photo fewer to enrol.",
        "An attempt that is left with no score at all does not count in the error rates.",
    )


_STILL_TESTED: dict[str, Callable[..., Finding]] = {
    faces_capped_for_attackers.__name__: faces_capped_for_fits,
    faces_without_embeddings_not_used.__name__: photos_fail_in_transactions,
}


def for_transactions(found: Finding) -> Finding:
    """Rewords a finding that some faces were not used, since transactions are drawn from them too."""
    instead = _STILL_TESTED.get(found.kind)
    return instead(**found.fields) if instead else found


@finding("pairs-sampled", "info")
def compared_transactions_sampled(*, within: int, anyone: int) -> Text:
    return Text(
        f"Impostor attempts were drawn at random inside each fold: {within:,} between people of the same "
        f"group, and {anyone:,} between any two people."
    )


@finding("pairs-sampled", "info")
def compared_pairs_sampled(*, within: int, anyone: int, cap: int | None) -> Text:
    """`cap` is the most pairs that a group was given, if that left some group with fewer than it has."""
    fact = (
        f"Impostor pairs were drawn at random: {within:,} between people of the same "
        f"group, and {anyone:,} between any two people."
    )
    if cap is not None:
        fact += (
            f" No group was given more than {cap:,} pairs, so large groups have less effect on the "
            "threshold than they do in an audit."
        )
    return Text(fact)


@finding("pairs-across-folds", "warning")
def listed_pairs_across_folds(*, left_out: int, pairs: int) -> Text:
    return Text(
        f"{left_out:,} of {pairs:,} listed pairs were left out, because their two people are in different "
        "folds. Every fitted method has seen one of the two.",
        "Use --fit-on to test them all.",
    )


@finding("groups-for-fit-only", "warning")
def groups_for_the_fit_only(*, column: str, columns: Sequence[str]) -> Text:
    return Text(
        f"The table under test has no column {column!r}, so --group is used only to fit the methods.",
        f"Its columns are {listing(columns, 20)}." if columns else "",
    )


def _shared_names(shared: int, people: int) -> str:
    return f"{shared:,} of the {people:,} people to fit on have the name of someone under test"


@finding("fitted-people", "warning")
def fitted_on_people_under_test(*, shared: int, people: int) -> Text:
    return Text(
        f"{_shared_names(shared, people)}. If they are the same people, these figures do not predict how a "
        "method does on others.",
        "In that case leave out --fit-on. If they are not, give them other names.",
    )


@finding("fitted-people", "info")
def people_under_test_left_out_of_fit(*, shared: int, people: int) -> Text:
    return Text(f"{_shared_names(shared, people)}, and were left out of the fit.")


@finding("method-not-tried", "warning")
def method_not_tried(*, method: str, budget: float | None, error_code: str, problem: str) -> Text:
    """`error_code` and `problem` are those of the InputError that the fit raised."""
    at_budget = "" if budget is None else f" at budget {budget:g}"
    return Text(f"{method}{at_budget} was left out: {problem}.")


@finding("own-method-no-also", "warning")
def own_methods_without_also(*, methods: Sequence[str]) -> Text:
    return Text(
        f"The faces in --also were not given to {listing(methods)}, so the built-in methods may have had "
        "more to learn from."
    )


@finding("own-method-no-group", "info")
def own_method_without_ungrouped_faces() -> Text:
    return Text("Faces with no group were left out.")


@finding("own-method-fitted", "warning")
def own_method_already_fitted() -> Text:
    return Text(
        "The transformer was already fitted when it was given, and its copies keep what it learned. If it "
        "learned from the people under test, its figures are too good."
    )


@finding("own-method-batch", "warning")
def own_method_depends_on_batch(*, fitted_faces: int) -> Text:
    return Text(
        "Its output for a face is random, or depends on the other faces in the batch. So each tested face "
        f"was transformed separately, in a batch with up to {fitted_faces} of the faces that it was fitted "
        "on. If it also remembers the faces that it transforms, its figures are too good."
    )
