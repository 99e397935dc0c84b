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
        "The folder that holds the models. Default: EVENFACE_MODELS, or else they are downloaded from "
        "Hugging Face.",
        heading=MODELS,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(Options):
    """How photos become embeddings."""

    detector: Annotated[str, choice(("yunet", "mtcnn", "none"))] | None = option(
        None,
        "NAME",
        "yunet, mtcnn, or none for aligned crops. Default: yunet, but a gallery uses its own, and a .bin "
        "pack needs none.",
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
        None,
        "1|2",
        "The number of crops of each face to embed and average. Default: as in the gallery, or else 1.",
        heading=MODELS,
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
        "With 2, a second crop is aligned afresh and mirrored. Fewer genuine pairs are refused, but it "
        "takes 2 to 3 times as long.",
        heading=MODELS,
    )
    layout: Annotated[str, choice(("people", "groups"))] | None = option(
        None,
        "people|groups",
        "Whether the top folders are people or groups. Default: judged by how deep the photos are.",
        heading=PHOTOS,
    )
    root: File | None = option(
        None,
        "DIR",
        "The folder that a table's paths start from. Default: the table's own folder.",
        heading=PHOTOS,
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
        "An ONNX model is given (pixel - mean) / std. Default: as for ArcFace.",
        heading=OWN_ENCODER,
    )
    std: TextOrNumbers | None = option(None, "X[,X,X]", "See --mean.", heading=OWN_ENCODER)
    out: File | None = out_option(
        "DIR", "The folder to save in. A run that was interrupted there goes on where it stopped."
    )
    mask_preview: Switch = option(
        False, "", "Also make masks.png: 40 faces beside their skin masks.", heading=OUTPUT
    )
