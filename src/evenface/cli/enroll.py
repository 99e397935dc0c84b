from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import SOURCE_HELP, GalleryFile, GalleryFlags, TextFlags, flag, with_flags
from evenface.cli.steps import after_enroll


@with_flags(GalleryFlags, TextFlags)
def command(
    gallery: GalleryFile,
    source: Annotated[list[Path] | None, typer.Argument(metavar="INPUT", help=SOURCE_HELP)] = None,
    person: Annotated[str | None, flag("ID", "Whose faces these are.")] = None,
    audit: Annotated[Path | None, flag("audit.json", "Take the thresholds from this audit.")] = None,
    fmr: Annotated[float | None, flag("X", "The audit's operating point. Default: its headline.")] = None,
    system: Annotated[str | None, flag("NAME", "The audit's system, if it has several.")] = None,
    threshold: Annotated[float | None, flag("T", "A cosine, in place of an audit.")] = None,
    **shared: Any,
) -> None:
    """Add faces to a gallery, which is created if need be.

    With no input, show what the gallery holds, and set its threshold if one is given.

    \b
    Example: evenface enroll gallery.db photos --audit audit/audit.json
    """
    flags = locals() | {"source": source or None}
    run(evenface.enroll, flags, step=lambda result: after_enroll(result, flags))
