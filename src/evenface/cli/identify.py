from typing import Annotated, Any

import evenface
from evenface.cli.common import line_for_each, run
from evenface.cli.flags import GalleryFile, GalleryFlags, Offered, OutDir, TextFlags, flag, with_flags


@with_flags(GalleryFlags, TextFlags)
def command(
    gallery: GalleryFile,
    source: Offered,
    top: Annotated[int, flag("N", "How many candidates to list for each face.")] = 5,
    fpir: Annotated[
        float | None, flag("X", "The share of strangers to match: 0.1, 0.01 (default), 0.001.")
    ] = None,
    threshold: Annotated[float | None, flag("T", "A cosine, in place of the audit's.")] = None,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Who in the gallery, if anyone, is this?

    The threshold comes from an `audit --identification` that `enroll` recorded. Any other warns.

    \b
    Example: evenface identify gallery.db new.jpg
    """
    run(evenface.identify, locals(), answer=line_for_each)
