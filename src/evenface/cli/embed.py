from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import OutDir, TextFlags, flag, with_flags
from evenface.cli.steps import after_embed


@with_flags(TextFlags)
def command(
    photos: Annotated[
        list[Path],
        typer.Argument(
            metavar="PHOTOS",
            help="A folder of person/photo or group/person/photo, a table of paths, a .bin pack, or photos.",
        ),
    ],
    out: OutDir = None,
    detector: Annotated[
        str | None, flag("NAME", "yunet (default), mtcnn, or none for aligned crops (a pack's default).")
    ] = None,
    encoder: Annotated[
        str, flag("NAME", "sface, arcface, an ONNX file, or MODULE:CALLABLE from crops to vectors.")
    ] = "sface",
    models: Annotated[
        Path | None, flag("DIR", "Take the models from here, not from the hub. Default: EVENFACE_MODELS.")
    ] = None,
    flip: Annotated[bool, typer.Option("--flip", help="Average each face with its mirror image.")] = False,
    layout: Annotated[
        str | None, flag("people|groups", "What the top folders are. Default: told by their depth.")
    ] = None,
    root: Annotated[
        Path | None, flag("DIR", "Where a table's paths start. Default: beside the table.")
    ] = None,
    size: Annotated[
        str | None, flag("WxH", "Your encoder's crop size. Default: an ONNX file's own, or 112x112.")
    ] = None,
    channels: Annotated[str | None, flag("rgb|bgr", "Your encoder's channel order. Default: rgb.")] = None,
    mean: Annotated[
        str | None, flag("X[,X,X]", "An ONNX file is fed (pixel - mean) / std. Default: as ArcFace.")
    ] = None,
    std: Annotated[str | None, flag("X[,X,X]", "See --mean.")] = None,
    mask_preview: Annotated[
        bool, typer.Option("--mask-preview", help="Also write masks.png: 40 faces beside their skin masks.")
    ] = False,
    **shared: Any,
) -> None:
    """Turn photos into embeddings, with a status and a skin tone for each.

    With -o it writes embeddings.npy, faces.csv and embed.json. Run it again to finish an interrupted run.

    Example: evenface embed photos -o embedded
    """
    flags = dict(locals())
    notice = "Nothing was saved: add -o DIR." if out is None else f"Saved in {out}"
    run(evenface.embed, flags, step=lambda _: after_embed(flags["out"]), saves=False, notice=notice)
