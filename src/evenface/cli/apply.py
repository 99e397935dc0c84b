from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import Embeddings, MitigationFile, TextFlags, with_flags
from evenface.cli.steps import after_apply


@with_flags(TextFlags)
def command(
    mitigation: MitigationFile,
    embeddings: Embeddings,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.npy", help="The file to write.")],
    **shared: Any,
) -> None:
    """Map embeddings with a fitted mitigation. It needs no labels, and keeps rows in order.

    \b
    Example: evenface apply fix.safetensors embeddings.npy -o mitigated.npy
    """
    flags = dict(locals())
    run(evenface.apply, flags, step=lambda _: after_apply(flags), saves=False)
