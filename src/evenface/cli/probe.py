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


@with_flags(TableFlags, TextFlags, RenameFlags)
def command(
    embeddings: Embeddings,
    faces: FacesTable = None,
    mitigation: Annotated[Path | None, flag("FILE", "Probe before and after this fitted mitigation.")] = None,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Measure how well attackers can read people's groups from their embeddings.

    \b
    Example: evenface probe embeddings.npy --faces faces.csv --group gender -o leaks
    """
    run(evenface.probe, locals(), _show, answer=_answer, step=lambda result: result._step)


def _answer(result: "evenface.ProbeResult") -> "Answer":
    from evenface.leakage.report.answer import probe_answer

    return probe_answer(result._in_words())


def _show(result: "evenface.ProbeResult") -> None:
    from evenface.leakage.report.page import brief
    from evenface.render.console import print_blocks

    print_blocks(brief(result._in_words()))
