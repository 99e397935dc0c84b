"""Findings about who is in the input, and about the repeats and faces that the user may leave out."""

from evenface.core.terms import terms_for
from evenface.core.words import listing, plural
from evenface.findings.wording import Text, finding

# What becomes of pairs with no score, by the value of --unscored.
HOW_UNSCORED_COUNT = {
    None: "The rates leave them out, unless an audit is given --unscored non-match.",
    "apart": "The rates leave them out, as --unscored apart says.",
    "non-match": "The rates count them as refused, as --unscored non-match says.",
}
_WITHOUT_GROUP = (
    "Those pairs are in no group's rates. They are in the overall rates only with --impostors all."
)


def _people(count: int) -> str:
    return plural(count, "person", "people")


@finding("no-genuine-pairs", "warning")
def input_lacks_genuine_pairs(*, transactions: bool = False) -> Text:
    terms = terms_for(transactions)
    return Text(f"There is no genuine {terms.pair}, so {terms.fnmr} cannot be measured.")


@finding("no-impostor-pairs", "warning")
def input_lacks_impostor_pairs(*, transactions: bool = False) -> Text:
    terms = terms_for(transactions)
    return Text(f"There is no impostor {terms.pair}, so {terms.fmr} cannot be measured.")


@finding("no-identities", "warning")
def input_names_no_people(*, transactions: bool = False) -> Text:
    return Text(
        f"The input names no people, so the intervals treat {terms_for(transactions).pairs} as independent. "
        "They are too narrow if the same people appear more than once.",
        "Gates widen their bounds to allow for that, unless --independent-pairs is given. Add the columns "
        "person1 and person2.",
    )


@finding("no-group", "warning")
def input_pairs_lack_a_group(*, pairs: int, total: int) -> Text:
    return Text(f"Faces with no group are in {pairs:,} of {plural(total, 'pair')}.", _WITHOUT_GROUP)


@finding("no-group", "warning")
def input_faces_lack_a_group(*, faces: int, total: int, people: int) -> Text:
    return Text(
        f"There is no group for {faces:,} of {plural(total, 'face')} ({_people(people)}).", _WITHOUT_GROUP
    )


@finding("unscored", "warning")
def input_faces_lack_an_embedding(
    *, system: str, faces: int, total_faces: int, pairs: int, total_pairs: int, counted_as: str | None = None
) -> Text:
    return Text(
        f"{system} has no embedding for {faces:,} of {plural(total_faces, 'face')}, leaving "
        f"{pairs:,} of {plural(total_pairs, 'pair')} unscored.",
        HOW_UNSCORED_COUNT[counted_as],
    )


@finding("dominant-person", "warning")
def one_person_dominates(
    *, overall: float | None, groups: dict[str, float], transactions: bool = False
) -> Text:
    """The figures are that person's share of the genuine pairs, wherever it is too large."""
    shares = [] if overall is None else [f"{overall:.0%} of all genuine pairs"]
    shares += [f"{share:.0%} of the genuine pairs in {group}" for group, share in groups.items()]
    return Text(
        f"A single person gives {listing(shares)}, so {terms_for(transactions).fnmr} there depends heavily "
        "on that one person.",
        "--max-faces N keeps at most N faces of each person.",
    )


@finding("folds-share-people", "warning")
def people_in_several_folds(*, people: int, total: int) -> Text:
    return Text(
        f"More than one fold has {people:,} of {_people(total)}. A threshold set on some folds is then "
        "tested on people it has seen, so figures over folds may look too good."
    )


@finding("person-in-two-groups", "warning")
def people_in_several_groups(*, people: int, total: int) -> Text:
    return Text(
        f"More than one group is given for {people:,} of {_people(total)}.",
        "Each face counts under the group given for it: check the labels, and that no two people share an "
        "id. If the column describes an attempt, like its camera, say so with --attempt COLUMN.",
    )


@finding("alike-ids", "warning")
def ids_spelt_alike(*, ids: int, total: int) -> Text:
    return Text(
        f"{ids:,} of {plural(total, 'id')} differ from another only in case, spacing or zeros, and were "
        "taken for different people.",
        "If they are one person, spell them alike.",
    )


@finding("faces-capped", "info")
def faces_past_max_faces(*, max_faces: int, faces: int, people: int, pairs: int | None) -> Text:
    """`pairs` counts the listed pairs that went with those faces, and is None if none are listed."""
    with_pairs = "" if pairs is None else f", and with them {plural(pairs, 'pair')}"
    return Text(
        f"--max-faces {max_faces} left out {plural(faces, 'face')} of {_people(people)}, drawn at "
        f"random{with_pairs}."
    )


# Each kind of repeat is a warning where it was kept, and a note where --drop-repeats left it out.
_SELF_PAIR = "of a photo with itself"
_REPEATED = "already listed"
_MIRRORED = "already listed with the faces swapped"


def _kept(what: str) -> Text:
    return Text(f"Kept in the data: {what}.", "--drop-repeats leaves such repeats out.")


def _dropped(what: str) -> Text:
    return Text(f"Left out, as asked: {what}.")


def _pairs(count: int, kind: str, first_row: int | None) -> str:
    where = "" if first_row is None else f" (the first on row {first_row})"
    return f"{plural(count, 'pair')} {kind}{where}"


def _faces(count: int) -> str:
    return f"{plural(count, 'face')} already listed, which would pair a photo with itself"


@finding("self-pairs", "warning")
def self_pairs_kept(*, pairs: int, first_row: int | None) -> Text:
    return _kept(_pairs(pairs, _SELF_PAIR, first_row))


@finding("self-pairs", "info")
def self_pairs_dropped(*, pairs: int, first_row: int | None) -> Text:
    return _dropped(_pairs(pairs, _SELF_PAIR, first_row))


@finding("repeated-pairs", "warning")
def repeated_pairs_kept(*, pairs: int, first_row: int | None) -> Text:
    return _kept(_pairs(pairs, _REPEATED, first_row))


@finding("repeated-pairs", "info")
def repeated_pairs_dropped(*, pairs: int, first_row: int | None) -> Text:
    return _dropped(_pairs(pairs, _REPEATED, first_row))


@finding("mirrored-pairs", "warning")
def mirrored_pairs_kept(*, pairs: int, first_row: int | None) -> Text:
    return _kept(_pairs(pairs, _MIRRORED, first_row))


@finding("mirrored-pairs", "info")
def mirrored_pairs_dropped(*, pairs: int, first_row: int | None) -> Text:
    return _dropped(_pairs(pairs, _MIRRORED, first_row))


@finding("self-pairs", "warning")
def repeated_faces_kept(*, faces: int) -> Text:
    return _kept(_faces(faces))


@finding("self-pairs", "info")
def repeated_faces_dropped(*, faces: int) -> Text:
    return _dropped(_faces(faces))
