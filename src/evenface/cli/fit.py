from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import Embeddings, FacesTable, TableFlags, TextFlags, flag, with_flags
from evenface.cli.steps import after_fit

_METHODS = (
    "On vectors: transport, subspace, adversarial, leace. On scores: group-threshold, faircal, fsn, cohort. "
    "If it is left out, --budget chooses."
)
_FMR = "Where --budget holds, and where group-threshold and fsn set their thresholds."
_BUDGET = "Hide as much as possible while the groups' mean FNMR rises by at most X: 0.05 is five points."


@with_flags(TableFlags, TextFlags)
def command(
    context: typer.Context,
    embeddings: Embeddings,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE.safetensors", help="The file to write.")],
    faces: FacesTable = None,
    method: Annotated[str, flag("NAME", _METHODS)] = "transport",
    fmr: Annotated[float, typer.Option(help=_FMR)] = 1e-3,
    budget: Annotated[float | None, flag("X", _BUDGET)] = None,
    also: Annotated[Path | None, flag("EMBEDDINGS", "More faces to learn from, labelled or not.")] = None,
    also_faces: Annotated[Path | None, flag("TABLE", "The table for --also, if it has one.")] = None,
    **shared: Any,
) -> None:
    """Fit a mitigation on embeddings whose groups are known.

    \b
    Example: evenface fit embeddings.npy --faces faces.csv --group gender -o fix.safetensors
    """
    flags = dict(locals())
    if flags.pop("context").get_parameter_source("method").name == "DEFAULT":
        del flags["method"]
    run(evenface.fit, flags, step=lambda _: after_fit(flags), saves=False)
