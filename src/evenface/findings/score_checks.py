"""Findings about a system's scores or embeddings, from the checks that run before anything is measured."""

from evenface.core.terms import terms_for
from evenface.core.words import listing, plural
from evenface.findings.checks import HOW_UNSCORED_COUNT
from evenface.findings.wording import Text, finding

# One vector under this many people is more likely a placeholder than one photo that was filed twice.
_PLACEHOLDER_PEOPLE = 3
EXAMPLE_ROWS = 3  # the most that a finding lists
_ONE_ID_EACH = (
    "Their pairs count as impostor pairs, which raises an error rate or the threshold: give each person one "
    "id."
)


@finding("unscored", "warning")
def column_has_blank_scores(
    *, system: str, pairs: int, genuine: int, total: int, counted_as: str | None = None
) -> Text:
    return Text(
        f"{system} has no score for {pairs:,} of {plural(total, 'pair')} ({genuine:,} genuine).",
        HOW_UNSCORED_COUNT[counted_as],
    )


@finding("constant-scores", "warning")
def all_scores_equal(*, system: str) -> Text:
    return Text(f"All scores of {system} are equal, so it cannot tell people apart.")


@finding("constant-scores", "warning")
def all_embeddings_equal(*, system: str) -> Text:
    return Text(f"All embeddings of {system} are the same, so it cannot tell people apart.")


def wrong_way(auc: float, distance: bool) -> Text:
    """Words scores that run the wrong way, for the findings below and for the error that stops a run."""
    side = "higher" if distance else "lower"
    flag = "similarities, leave out --distance" if distance else "distances, add --distance"
    return Text(
        f"genuine pairs score {side} than impostor pairs (AUC {auc:.2f})",
        f"If they are {flag}; if the labels are inverted, correct them.",
    )


@finding("score-direction", "warning")
def scores_may_be_reversed(*, system: str, auc: float, distance: bool) -> Text:
    observed, advice = wrong_way(auc, distance)
    return Text(f"In {system}, {observed}, though on too few pairs to be sure.", advice)


@finding("reversed-above-floor", "warning")
def scores_reversed_above_a_floor(*, system: str, auc: float, distance: bool) -> Text:
    observed, advice = wrong_way(auc, distance)
    return Text(
        f"{system} is blank mostly for impostor pairs, as when a service returns no score below some "
        f"minimum. Among the scores that are left, {observed}.",
        advice,
    )


def _near_chance(system: str, where: str) -> str:
    return f"{system} can hardly tell genuine pairs from impostor pairs {where}."


def _within(groups: dict[str, float]) -> str:
    return "within " + listing([f"{group} (AUC {auc:.2f})" for group, auc in groups.items()])


def _out_of_order(rows: str) -> str:
    return (
        f"Most likely {rows} are not in the order of the faces table, as happens when one of the two is "
        "sorted. Or the ids in that table may not identify people."
    )


@finding("near-chance", "warning")
def scores_near_chance(*, system: str, auc: float) -> Text:
    return Text(
        _near_chance(system, f"(AUC {auc:.2f})"),
        "Check that the column holds scores, and that they belong to these rows.",
    )


@finding("near-chance", "warning")
def scores_near_chance_in_groups(*, system: str, groups: dict[str, float]) -> Text:
    return Text(
        _near_chance(system, _within(groups)),
        "Check that the scores there belong to their rows, and run the same way as the rest.",
    )


@finding("near-chance", "warning")
def embeddings_near_chance(*, system: str, auc: float) -> Text:
    return Text(_near_chance(system, f"(AUC {auc:.2f} on a sample)"), _out_of_order("the embeddings' rows"))


@finding("near-chance", "warning")
def embeddings_near_chance_in_groups(*, system: str, groups: dict[str, float]) -> Text:
    return Text(_near_chance(system, _within(groups)), _out_of_order("the embeddings' rows there"))


@finding("scores-are-labels", "warning")
def scores_equal_the_labels(*, system: str) -> Text:
    return Text(
        f"{system} is 1 for every genuine pair and 0 for every impostor pair.",
        "If it is a copy of the labels, the rates mean nothing: pick the scores with --score.",
    )


@finding("perfect-scores", "warning")
def many_perfect_scores(
    *, system: str, pairs: int, total: int, score: float, transactions: bool = False
) -> Text:
    return Text(
        f"{system} gives {pairs:,} of {plural(total, 'genuine pair')} the perfect score {score:g}, and few "
        "other pairs come close.",
        f"If those compare a photo with itself, {terms_for(transactions).fnmr} is too low: leave them out.",
    )


def failure_code(system: str, score: float, pairs: int, genuine: int, nearest: float) -> Text:
    """Words a score that may stand for a failure, for the findings below and for an error that it causes."""
    return Text(
        f"{system} is {score:g} for {plural(pairs, 'pair')} ({genuine:,} genuine), and the nearest other "
        f"score is {nearest:g}.",
        f"If that stands for a failed comparison, give --no-score={score:g}; if it is a real score, give "
        "--no-score=none.",
    )


@finding("failure-code", "warning")
def score_may_be_a_failure_code(
    *, system: str, score: float, pairs: int, genuine: int, nearest: float
) -> Text:
    return failure_code(system, score, pairs, genuine, nearest)


@finding("failure-code", "info")
def failure_code_counts_as_rejected(
    *, system: str, score: float, pairs: int, genuine: int, nearest: float
) -> Text:
    return failure_code(system, score, pairs, genuine, nearest)


@finding("piled-score", "info")
def scores_pile_up(*, system: str, scores: list[float], pairs: int, genuine: int) -> Text:
    shown = list(dict.fromkeys(f"{score:g}" for score in scores))  # some may differ only by rounding
    return Text(
        f"{system} is exactly {listing(shown)} for {plural(pairs, 'pair')} ({genuine:,} genuine), far more "
        "often than any score nearby. A gate must also hold without those scores.",
        f"If that stands for a failed comparison, give --no-score={scores[0]:g}; if it is a real score, "
        "give --no-score=none.",
    )


def _such_as(rows: list[int]) -> str:
    """Points to rows of the embeddings. Templates have none."""
    if not rows:
        return ""
    return f" (such as rows {listing([str(row) for row in rows])} of the embeddings, counting from 0)"


@finding("identical-vectors", "warning")
def one_vector_under_several_people(
    *, system: str, faces: int, people: int, most_people: int, rows: list[int]
) -> Text:
    """`most_people` share the commonest of these vectors, which is at `rows`."""
    cause = "One photo may be filed under two ids: its pairs count as the wrong person accepted."
    if most_people >= _PLACEHOLDER_PEOPLE:
        cause = (
            f"One vector stands for {most_people:,} people. If it marks a face that was not found, use a "
            "row of NaN instead. Otherwise such faces match each other, and count in the rates."
        )
    return Text(
        f"In {system}, {plural(faces, 'face')} of {people:,} people have the very same embedding as someone "
        f"else's face{_such_as(rows)}.",
        cause,
    )


def _copies(system: str, counted: str, rows: list[int]) -> Text:
    return Text(
        f"In {system}, one person has the very same embedding twice in {counted}{_such_as(rows)}.",
        "A photo always matches its copy, so too few refusals are counted: leave the copies out.",
    )


@finding("copied-faces", "warning")
def faces_are_copies(*, system: str, faces: int, rows: list[int]) -> Text:
    return _copies(system, plural(faces, "face"), rows)


@finding("copied-faces", "warning")
def genuine_pairs_are_copies(*, system: str, pairs: int, rows: list[int]) -> Text:
    return _copies(system, plural(pairs, "genuine pair"), rows)


@finding("person-under-two-ids", "warning")
def two_ids_by_embeddings(*, system: str, pairs: int, rows: list[int], compared_with: int | None) -> Text:
    """`compared_with` is None where everyone was compared with everyone."""
    advice = _ONE_ID_EACH
    if compared_with is not None:
        advice += f" Each person was compared with at most {compared_with:,} others, so there may be more."
    return Text(
        f"In {system}, {plural(pairs, 'pair')} of ids may be one person each: they are far more alike than "
        f"other look-alikes{_such_as(rows)}.",
        advice,
    )


@finding("person-under-two-ids", "warning")
def two_ids_by_scores(*, system: str, pairs: int, first_row: int | None) -> Text:
    where = "" if first_row is None else f" (the first on row {first_row})"
    return Text(
        f"In {system}, {plural(pairs, 'pair')} of ids may be one person each: they score with each other as "
        f"genuine pairs do{where}.",
        _ONE_ID_EACH,
    )


@finding("groups-unrelated", "info")
def groups_unrelated_to_embeddings(*, system: str) -> Text:
    return Text(
        f"In {system}, people of one group are no more alike than people of different groups.",
        "That is expected after a mitigation, or for groups that cannot be seen in a face. Otherwise the "
        "group labels may be on the wrong rows, which would hide any gap between them.",
    )
