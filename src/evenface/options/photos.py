"""The options of `embed`, and those of them that other commands share."""

from dataclasses import dataclass
from typing import Annotated, Any

from evenface.options.declare import OUTPUT, REQUIRED, Options, option
from evenface.options.inputs import TextOptions
from evenface.options.mitigation import out_option
from evenface.options.types import Encoder, File, Photos, Switch, TextOrNumbers, choice, count_among

# Headings in --help.
MODELS, OWN_ENCODER, PHOTOS = "Models for photos", "Your own encoder", "Finding the photos"


def models_option() -> Any:
    """Declares `--models`, which every command that reads photos has."""
    return option(
        None,
        "DIR",
        "The folder that holds the models. Default: EVENFACE_MODELS, or else the hub.",
        heading=MODELS,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(Options):
    """How photos become embeddings."""

    detector: Annotated[str, choice(("yunet", "mtcnn", "none"))] | None = option(
        None,
        "NAME",
        "yunet, mtcnn, or none for aligned crops. Default: a gallery's own, none for a pack, else yunet.",
        heading=MODELS,
    )
    encoder: Encoder | None = option(
        None,
        "NAME",
        "For photos: sface (the default), arcface, an ONNX file, or MODULE:CALLABLE. With embeddings, it "
        "only names what made them.",
        heading=MODELS,
    )
    models: File | None = models_option()
    flip: Switch = option(False, "", "Average each face with its mirror image.", heading=MODELS)
    views: Annotated[int, count_among(1, 2)] | None = option(
        None, "1|2", "The views of each face in a photo. Default: the gallery's, or else 1.", heading=MODELS
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class EmbedOptions(ModelOptions, TextOptions):
    """The options of `embed`."""

    photos: Photos = option(
        REQUIRED,
        "PHOTOS",
        "A folder of person/photo or group/person/photo, a table of paths or of images, a table of pairs "
        "such as BFW's, a .bin pack, or photos.",
        python="RGB arrays will do.",
        argument=True,
    )
    encoder: Encoder = option(
        "sface",
        "NAME",
        "sface, arcface, an ONNX file, or MODULE:CALLABLE.",
        python="A callable is handed up to 32 aligned crops, as a uint8 array of shape (N, height, width, "
        "3), and returns N vectors.",
        heading=MODELS,
    )
    views: Annotated[int, count_among(1, 2)] = option(
        1,
        "1|2",
        "2 adds a second crop, aligned afresh and mirrored: fewer misses, in 2 to 3 times the time.",
        heading=MODELS,
    )
    layout: Annotated[str, choice(("people", "groups"))] | None = option(
        None, "people|groups", "What the top folders are. Default: told by their depth.", heading=PHOTOS
    )
    root: File | None = option(
        None, "DIR", "Where a table's paths start. Default: beside the table.", heading=PHOTOS
    )
    size: TextOrNumbers | None = option(
        None, "WxH", "The size of its crops. Default: an ONNX file's own, or 112x112.", heading=OWN_ENCODER
    )
    channels: Annotated[str, choice(("rgb", "bgr"))] | None = option(
        None, "rgb|bgr", "Its order of channels. Default: rgb.", heading=OWN_ENCODER
    )
    mean: TextOrNumbers | None = option(
        None,
        "X[,X,X]",
        "An ONNX file is fed (pixel - mean) / std. Default: as for ArcFace.",
        heading=OWN_ENCODER,
    )
    std: TextOrNumbers | None = option(None, "X[,X,X]", "See --mean.", heading=OWN_ENCODER)
    out: File | None = out_option(
        "DIR", "The folder to save in. A run that was interrupted there goes on where it stopped."
    )
    mask_preview: Switch = option(
        False, "", "Also make masks.png: 40 faces beside their skin masks.", heading=OUTPUT
    )
