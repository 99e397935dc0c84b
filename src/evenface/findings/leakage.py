"""Findings about the faces, folds and attackers with which `probe` and `compare` measure a leak."""

from collections.abc import Sequence
from typing import Literal

from evenface.core.words import listing
from evenface.findings.wording import Text, finding

FoldFault = Literal["incomplete", "count", "shared-people", "confined-group"]

_FOLD_FAULTS: dict[FoldFault, str] = {
    "incomplete": "leave out some faces",
    "count": "number fewer than 3 or more than 10",
    "shared-people": "put the same person in more than one fold",
    "confined-group": "put all of a group in only one or two folds",
}
_MOST_GROUPS_NAMED = 9


@finding("faces-not-used", "info")
def faces_without_embeddings_not_used(*, missing: int, faces: int) -> Text:
    return Text(f"There is no embedding for {missing:,} of {faces:,} faces, so they were not used.")


@finding("faces-capped", "info")
def faces_capped_for_attackers(*, most: int, left_out: int) -> Text:
    return Text(
        f"At most {most} faces of each person were used, drawn at random. That left out {left_out:,}."
    )


@finding("people-sampled", "warning")
def people_sampled_for_attackers(*, faces: int) -> Text:
    return Text(
        f"Only {faces:,} faces were used. People were left out at random, from the largest groups first.",
        "An attacker with more people to learn from may do better.",
    )


@finding("folds-redrawn", "warning")
def given_folds_redrawn(*, fault: FoldFault, folds: int) -> Text:
    return Text(
        f"The given folds {_FOLD_FAULTS[fault]}, so the people were split into {folds} new folds instead."
    )


def what_a_probe_needs(most: int, fewest_people: int) -> str:
    """Says what an attribute must have to be probed."""
    return f"2 to {most} groups of at least {fewest_people} people with an embedding"


@finding("attribute-not-probed", "warning")
def attribute_not_probed(*, attribute: str, most: int, fewest_people: int) -> Text:
    return Text(
        f"{attribute} was not probed, because a probe needs {what_a_probe_needs(most, fewest_people)}."
    )


@finding("faces-not-probed", "info")
def unlabelled_faces_not_probed(*, attribute: str, unlabelled: int, faces: int) -> Text:
    return Text(
        f"{unlabelled:,} of {faces:,} faces have no label for {attribute}, and were left out when it was "
        "probed."
    )


@finding("group-not-probed", "warning")
def small_groups_not_probed(*, attribute: str, groups: Sequence[str], fewest_people: int) -> Text:
    named = listing(groups, _MOST_GROUPS_NAMED)
    return Text(
        f"These groups have fewer than {fewest_people} people to test, and were left out of the probe of "
        f"{attribute}: {named}."
    )


@finding("attackers-left-out", "warning")
def network_attackers_left_out() -> Text:
    return Text(
        "JAX is not installed, so the neural network attackers were left out: the leak may be "
        "understated, and a mitigation may seem to hide more than it does."
    )


@finding("embeddings-unchanged", "warning")
def probed_embeddings_unchanged(*, method: str) -> Text:
    return Text(f"{method} adjusts scores and leaves the embeddings as they are: it hides nothing.")


@finding("mitigation-file", "info")
def probed_mitigation_file(*, holds: str) -> Text:
    return Text(f"The mitigation's file holds {holds}.")


@finding("no-fitted-attacker", "info")
def no_fitted_people_for_attackers() -> Text:
    return Text(
        "This table has none of the people whom the mitigation was fitted on, so no attacker could learn "
        "from them.",
        "An attacker who does can be the strongest. Add their faces, which will be used only to train "
        "attackers.",
    )


@finding("fitted-people", "info")
def fitted_people_only_train_attackers(*, fitted: int, tested: int) -> Text:
    return Text(
        f"{fitted:,} people have the name of someone the mitigation was fitted on. Attackers learned from "
        f"them, and were tested only on the other {tested:,}."
    )


@finding("fitted-people", "warning")
def too_few_unseen_to_probe(*, method: str, fitted: int, people: int) -> Text:
    return Text(
        f"{fitted:,} of {people:,} people have the name of someone {method} was fitted on, and the others "
        "are too few to test it on. Only the original embeddings were probed.",
        "Fit again with --hold-out 0.4, or add other people's faces.",
    )


@finding("fitted-people-unknown", "warning")
def fitted_people_unknown(*, method: str) -> Text:
    return Text(
        f"The gallery does not say whom {method} was fitted on. If any of those people are enrolled, they "
        "were tested too, which can understate the leak.",
        "Give the mitigation's file with --mitigation, and they will not be tested.",
    )


@finding("also-attackers", "info")
def attackers_had_outsiders(*, people: int, faces: int, given: int) -> Text:
    unused = (
        f" Its other {given - faces:,} faces have no label, or were over the limit on the number of faces."
        if given > faces
        else ""
    )
    return Text(f"Attackers also learned from {faces:,} faces of {people:,} people in --also.{unused}")


@finding("also-split", "info")
def also_split_between_fits_and_attackers(*, for_fits: int, for_attackers: int) -> Text:
    return Text(
        f"The people in --also were split: {for_fits:,} faces went to fitting the methods, and "
        f"{for_attackers:,} to training the attackers. An attacker learns little from people whom a method "
        "was fitted on."
    )


@finding("also-fitted", "info")
def some_outsiders_were_fitted_on(*, fitted: int, people: int) -> Text:
    return Text(
        f"The mitigation was fitted on {fitted:,} of the {people:,} people in --also. An attacker learns "
        "little from such people, so they were given only to the attacker that learns from everyone."
    )


@finding("also-fitted", "warning")
def most_outsiders_were_fitted_on(*, fitted: int, people: int) -> Text:
    return Text(
        f"The mitigation was fitted on {fitted:,} of the {people:,} people in --also. It made their groups "
        "look alike, so an attacker learns little from them. A thief with other people's faces may do "
        "better.",
        "For --also, use people whom the mitigation was not fitted on.",
    )


@finding("also-lacks-groups", "warning")
def outsiders_lack_groups(*, attribute: str, groups: Sequence[str]) -> Text:
    return Text(
        f"For {attribute}, --also has nobody labelled {listing(groups, _MOST_GROUPS_NAMED)}, so a thief who "
        "has faces of such people may do better."
    )
