"""Which job a fit did, and how well the groups can still be read from its vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evenface.core.words import listing
from evenface.mitigate.kernels import held_out_leak, people_attacked
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.validation import held_out_folds

# Of two values of every attribute. An attacker who learns from fewer reads little even where nothing is
# hidden, and a low figure would pass for hiding.
_LEAST_PEOPLE = 20


@dataclass(frozen=True)
class Readable:
    """A quick attacker's balanced accuracy on one attribute, cross-validated on so many `people`.

    `after` is the least that can be read: an attacker with more people to learn from reads more.
    """

    before: float
    after: float
    standard_error: float
    chance: float
    people: int


def still_readable(
    training: Training, fold_maps: Sequence[FoldMap] | None, attributes: Sequence[str]
) -> dict[str, Readable]:
    """Attacks each fold's people before and after its map, or gives nothing where that cannot be done.

    `fold_maps` is None for a method that leaves the vectors as they are.
    """
    folds = held_out_folds(training) if fold_maps is None else [each.held for each in fold_maps]
    if not folds:
        return {}
    sizes = [counts[counts > 0] for counts in people_attacked(training, folds)]
    if any((counts >= _LEAST_PEOPLE).sum() < 2 for counts in sizes if len(counts) > 1):
        return {}
    unmapped = [FoldMap(held, np.asarray, training.vectors.shape[1]) for held in folds]
    before, error = held_out_leak(training, unmapped)
    after = before if fold_maps is None else held_out_leak(training, fold_maps)[0]
    return {
        name: Readable(float(before[i]), float(after[i]), float(error[i]), 1 / len(counts), int(counts.sum()))
        for i, (name, counts) in enumerate(zip(attributes, sizes, strict=True))
        if len(counts) > 1
    }


def job_line(hides: bool | None, attributes: Sequence[str], readable: Mapping[str, Readable]) -> str:
    """Says which of the two jobs the fit did. `hides` is None for a result that does not record it."""
    if hides is None:
        return ""
    if hides:
        unhidden = [
            name for name, each in readable.items() if each.before - each.after <= each.standard_error
        ]
        failed = f" It is not shown to do so for {listing(unhidden)}." if unhidden else ""
        return f"Its job is to make people's {listing(attributes)} harder to guess.{failed}"
    return f"Its job is to even out false matches, not to hide people's {listing(attributes)}."


def readable_line(readable: Mapping[str, Readable]) -> str:
    """Says what can still be read, or that this was not measured."""
    if not readable:
        return (
            "What the embeddings still reveal was not measured. Assume that nothing is hidden, unless "
            "`evenface probe` shows otherwise."
        )
    figures = "; ".join(
        f"{name} {each.after:.0%} of the time ({each.before:.0%} before, {each.chance:.0%} by chance)"
        for name, each in readable.items()
    )
    people = max(each.people for each in readable.values())
    return (
        f"A simple attacker still correctly guesses people's {figures}. That is a minimum, cross-validated "
        f"on the {people:,} people in the fit. On other people, `evenface probe --also` can find a far "
        "larger leak."
    )
