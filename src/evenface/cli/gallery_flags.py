"""The arguments that enroll, verify, identify and forget share."""

from pathlib import Path
from typing import Annotated

import typer

INPUT_HELP = "Photos, a folder of them, the folder that `embed` wrote, or embeddings."

GalleryFile = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery's SQLite file.")]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help=INPUT_HELP)]
Faces = Annotated[
    Path | None, typer.Option(metavar="TABLE", help="One row for each embedding: person, face.")
]
Mitigation = Annotated[
    Path | None, typer.Option(metavar="FILE", help="De-bias with this file: the same one in every call.")
]
Detector = Annotated[
    str | None, typer.Option(metavar="NAME", help="For photos: yunet (default), mtcnn or none.")
]
Encoder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="For photos: sface (default), arcface or an ONNX file. For embeddings: any name."
    ),
]
Models = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="For photos: where the models are. Default: EVENFACE_MODELS."),
]
Flip = Annotated[bool, typer.Option("--flip", help="For photos: average each face with its mirror image.")]
