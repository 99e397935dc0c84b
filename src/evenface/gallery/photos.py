"""Embeds the photos that are offered to a gallery in the way that its own were embedded."""

from typing import Any

from evenface.core.errors import InputError
from evenface.gallery.settings import Pipeline, check_detector
from evenface.options.gallery import OfferOptions
from evenface.options.photos import EmbedOptions
from evenface.options.types import Source
from evenface.photos.embed import EmbedResult, embed
from evenface.photos.identity import NAMED_ENCODERS, feeding_in, views_in
from evenface.photos.responses import is_callable

# The codes with which an encoder refuses a way of feeding it.
_NOT_FED_SO = ("bad-option", "fixed-preprocessing")


def embed_as_recorded(photos: Source, options: OfferOptions, recorded: Pipeline | None) -> EmbedResult:
    """Embeds photos as the gallery records, and else as the command says. A new gallery records nothing."""
    given = {
        "detector": options.detector,
        "encoder": None if options.encoder == "" else options.encoder,
        "flip": options.flip or None,
        "views": options.views,
    }
    settings = {name: value for name, value in given.items() if value is not None}
    if recorded is not None:
        settings |= _recorded_settings(recorded, settings)
    embed_options = EmbedOptions.of(photos=photos, models=options.models, **settings)
    try:
        return embed(embed_options)
    except InputError as error:
        if recorded and "size" in settings and error.code in _NOT_FED_SO:
            raise _other_encoder(
                recorded, "this encoder does not accept the same crop size and pre-processing"
            ) from error
        raise


def _recorded_settings(recorded: Pipeline, given: dict[str, Any]) -> dict[str, Any]:
    """Gives the options of `embed` that the gallery decides, and refuses a contrary one before any work."""
    check_detector(recorded.detector, given.get("detector"))
    settings: dict[str, Any] = {"detector": recorded.detector} if recorded.detector else {}
    if recorded.encoder is None:
        return settings
    name, identity = recorded.encoder.name, recorded.encoder.fingerprint or ""

    for option, value in views_in(identity).items():
        if given.get(option, value) != value:
            raise _other_encoder(recorded, f"--{option} says otherwise", f"Leave out --{option}.")
        settings[option] = value

    if "encoder" in given:
        if str(given["encoder"]).lower() not in NAMED_ENCODERS:
            settings |= feeding_in(identity)
    elif is_callable(recorded.encoder):
        raise InputError(
            f"the gallery's encoder is {name}, which is Python code, and evenface never runs code just "
            "because a file names it",
            "Give it again with --encoder MODULE:CALLABLE.",
            code="encoder-needed",
            encoder=name,
        )
    elif name.lower() in NAMED_ENCODERS:
        settings["encoder"] = name
    return settings


def _other_encoder(recorded: Pipeline, but: str, remedy: str = "Use the gallery's encoder.") -> InputError:
    problem = f"the gallery's encoder is {recorded.encoder}, but {but}"
    return InputError(problem, remedy, code="other-encoder", gallery=recorded.encoder)
