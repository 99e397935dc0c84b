from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import evenface
from evenface.cli.common import run
from evenface.cli.flags import (
    Embeddings,
    FacesTable,
    OutDir,
    RenameFlags,
    TableFlags,
    TextFlags,
    flag,
    with_flags,
)

if TYPE_CHECKING:
    from evenface.render.answer import Answer

_METHODS = (
    "Repeatable. Default, all: transport, adversarial, leace, group-threshold, faircal, fsn, cohort, "
    "and with --budget subspace. MODULE:CLASS is your own scikit-learn transformer."
)
_TARGETS = "A target FMR. Repeatable; the first leads. Default: 0.3, 0.1, 0.01, 0.001 and 0.0001."


@with_flags(TableFlags, TextFlags, RenameFlags)
def command(
    embeddings: Embeddings,
    faces: FacesTable = None,
    method: Annotated[list[str] | None, flag("NAME", _METHODS)] = None,
    fmr: Annotated[list[float] | None, flag("X", _TARGETS)] = None,
    budget: Annotated[
        list[float] | None,
        flag("X", "A rise in FNMR to pay for hiding, as for fit. Repeat it to draw the frontier."),
    ] = None,
    pairs: Annotated[Path | None, flag("FILE", "Test on these pairs only.")] = None,
    fit_on: Annotated[Path | None, flag("EMBEDDINGS", "Fit on another data set, not on folds.")] = None,
    fit_faces: Annotated[Path | None, flag("TABLE", "The table for --fit-on.")] = None,
    also: Annotated[Path | None, flag("EMBEDDINGS", "More faces for each fit to learn from.")] = None,
    also_faces: Annotated[Path | None, flag("TABLE", "The table for --also, if it has one.")] = None,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Try mitigations on people they were not fitted on, and recommend one, or none.

    \b
    Example: evenface compare embeddings.npy --faces faces.csv --group gender -o fixes
    """
    run(evenface.compare, locals(), _show, answer=_answer, step=lambda result: result._step)


def _answer(result: "evenface.CompareResult") -> "Answer":
    from evenface.comparison.report.answer import compare_answer

    return compare_answer(result._in_words())


def _show(result: "evenface.CompareResult") -> None:
    from evenface.comparison.report.page import brief
    from evenface.render.console import print_blocks

    print_blocks(brief(result._in_words()))
