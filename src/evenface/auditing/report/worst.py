"""The most confident errors, and the people behind most errors."""

from collections.abc import Mapping, Sequence

from evenface.core import words
from evenface.core.terms import Terms
from evenface.metrics.results import Worst, WorstPair, WorstPerson
from evenface.render.document import Block, Cell, Table


def worst_blocks(worst: Worst | None, thumbnails: Mapping[str, bytes], terms: Terms) -> list[Block]:
    """Tabulates the worst errors, and says what they often come from."""
    if worst is None or not (worst.false_matches or worst.false_non_matches):
        return []
    return [
        f"These are errors at threshold {words.score(worst.threshold)}. When an error's score is extreme, "
        "or one person has many errors, the cause is often a wrong label: one person under two names, or a "
        "stranger's photo under a name. Check them before trusting a small rate.",
        _pairs(f"The most confident {terms.false_matches}", worst.false_matches, thumbnails),
        _pairs(f"The most confident {terms.false_non_matches}", worst.false_non_matches, thumbnails),
        _people(f"The people with the most {terms.false_matches}", worst.false_match_people),
        _people(f"The people with the most {terms.false_non_matches}", worst.false_non_match_people),
    ]


def _both(names: Sequence[str | None] | None) -> str:
    """Names both sides of a pair, or one if they are the same."""
    return " and ".join(dict.fromkeys(name or "none" for name in names or ()))


def _pairs(title: str, pairs: Sequence[WorstPair], thumbnails: Mapping[str, bytes]) -> Table:
    """Tabulates pairs, with where each is in the input and any photos of it."""
    rows = []
    for pair in pairs:
        faces = pair.faces or ()
        place = "" if pair.row is None else f"row {pair.row}"
        if pair.face_rows:
            place = ", ".join(filter(None, [place, "embeddings {} and {}".format(*pair.face_rows)]))
        photos = tuple(thumbnails[face] for face in faces if face in thumbnails)
        cells = [Cell(place, faces), Cell(_both(pair.people) or "unknown", photos=photos)]
        rows.append([*cells, Cell(_both(pair.groups)), Cell(words.score(pair.score))])
    note = "Embeddings are counted from 0." if any(pair.face_rows for pair in pairs) else ""
    return Table(title, ["In the input", "People", "Group", "Score"], rows, note, text_columns=3)


def _people(title: str, people: Sequence[WorstPerson]) -> Table:
    """Tabulates the people who are in most errors."""
    rows = [
        [item.person, item.group or "none", f"{item.errors:,} of {item.trials:,}", words.percent(item.share)]
        for item in people
    ]
    return Table(
        title, ["Person", "Group", "Errors in their pairs", "Share of all such errors"], rows, text_columns=2
    )
