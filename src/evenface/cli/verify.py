from typing import Annotated, Any

import evenface
from evenface.cli.common import line_for_each, run
from evenface.cli.flags import GalleryFile, GalleryFlags, Offered, OutDir, TextFlags, flag, with_flags


@with_flags(GalleryFlags, TextFlags)
def command(
    gallery: GalleryFile,
    source: Offered,
    person: Annotated[str | None, flag("ID", "Whom the faces claim to be.")] = None,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Is this face the person it claims to be?

    The exit code is 0 whatever the answer: read `match` in --json.

    \b
    Example: evenface verify gallery.db new.jpg --person ada
    """
    run(evenface.verify, locals(), answer=line_for_each)
