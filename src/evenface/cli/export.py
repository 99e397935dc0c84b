from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import MitigationFile, with_flags
from evenface.cli.steps import after_export


@with_flags()
def command(
    mitigation: MitigationFile,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="OUT.onnx", help="The file to write.")],
    **shared: Any,
) -> None:
    """Write a fitted mitigation as an ONNX model, to run it without evenface.

    \b
    Example: evenface export fix.safetensors -o fix.onnx
    """
    flags = dict(locals())
    run(evenface.export, flags, step=lambda _: after_export(flags), saves=False)
