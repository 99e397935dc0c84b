"""Findings about building a test set: those of `dataset propose`, then those of `dataset build`."""

from collections.abc import Mapping, Sequence

from evenface.core.words import listing, plural
from evenface.findings.wording import Text, finding


@finding("other-labels", "warning")
def labels_outside_the_subgroups(*, attribute: str, labels: Sequence[str]) -> Text:
    return Text(
        f"People whose {attribute} is labelled {listing(labels)} are in no subgroup.",
        "If such a label means one of your values, say so with --alias WORD=VALUE.",
    )


@finding("unmatched-labels", "warning")
def labelled_people_without_a_face(*, people: int) -> Text:
    return Text(
        f"No face was found here for {plural(people, 'person', 'people')} in --labels.",
        "Check that their ids match the folders.",
    )


@finding("names-listed", "info")
def names_in_the_name_table(*, attribute: str, part: str, listed: int, people: int) -> Text:
    return Text(f"To guess {attribute}, {listed:,} of {people:,} {part}s were found in the table of names.")


@finding("names-listed", "warning")
def no_name_in_the_name_table(*, attribute: str, part: str, people: int) -> Text:
    return Text(
        f"None of the {people:,} {part}s is in the table of names, so they could not be used to guess "
        f"{attribute}.",
        "Give people's names in a column `name` of --labels.",
    )


@finding("guesses-checked", "info")
def guesses_against_given_labels(
    *, attribute: str, agreed: Mapping[str, int], checked: Mapping[str, int]
) -> Text:
    counts = ", ".join(
        f"{agreed[value]:,} of {people:,} labelled {value}" for value, people in checked.items()
    )
    return Text(f"Among the people whose {attribute} was given, the guess agreed for {counts}.")


@finding("guesses-unchecked", "info")
def guesses_without_given_labels(*, attribute: str) -> Text:
    return Text(
        f"Guesses of {attribute} can be little better than chance on photos unlike those that the "
        "classifier learned from.",
        "Give --labels for some people in each group, to see how often the guesses agree.",
    )


@finding("model-labelled", "warning")
def model_labelled_people(*, people: int) -> Text:
    return Text(
        f"{plural(people, 'person is', 'people are')} model-labelled: a model guessed their subgroup.",
        "The categories are coarse, and a guessed label is for choosing test data, never for deciding "
        "anything about a person.",
    )


@finding("no-subgroup", "info")
def people_in_no_subgroup(*, people: int) -> Text:
    return Text(
        f"No subgroup is proposed for {plural(people, 'person', 'people')}. Either they seem to be in none, "
        "or there is nothing to guess it from."
    )


@finding("flags-unchecked", "warning")
def photos_not_checked_for_flags() -> Text:
    return Text(
        "The photos were not checked for duplicates, or for photos of the wrong person. That needs at "
        "least two people, one of whom has two photos."
    )


@finding("model-labelled", "warning")
def model_labelled_faces(*, faces: int) -> Text:
    return Text(
        f"{plural(faces, 'face is', 'faces are')} model-labelled.", "Say so beside any figure from this set."
    )


@finding("model-screened", "warning")
def set_screened_by_the_encoder() -> Text:
    return Text(
        "Without a review, an encoder chose which photos and people to keep, and it dropped the cases that "
        "it finds hardest. An audit of that encoder on this set will understate its errors."
    )


@finding("fewer-folds", "info")
def set_has_fewer_folds(*, folds: int, usual: int) -> Text:
    return Text(
        f"The set has {plural(folds, 'fold')}, not {usual}, so that each holds two people of every subgroup."
    )


@finding("few-impostors", "info")
def set_has_few_impostor_pairs(*, ratio: float, wanted: float) -> Text:
    return Text(
        f"The folds are so small that there are only {ratio:.2f} impostor pairs for each genuine pair, "
        f"instead of {wanted:g}. Both people of a pair must be in the same fold.",
        "Give fewer --folds, or more people.",
    )
