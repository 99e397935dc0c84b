"""Embeds the photos that are offered to a gallery in the way that its own, or its audit's, were."""

from typing import Any

from evenface.core.errors import InputError
from evenface.gallery.settings import Pipeline, check_audited_detector, check_detector
from evenface.options.gallery import OfferOptions
from evenface.options.photos import EmbedOptions
from evenface.options.types import Source
from evenface.photos.embed import EmbedResult, embed
from evenface.photos.identity import NAMED_ENCODERS, feeding_in, views_in
from evenface.photos.responses import is_callable

# The codes with which an encoder refuses a way of feeding it.
_NOT_FED_SO = ("bad-option", "fixed-preprocessing")
_LARGEST_CROP = 224  # pixels a side: common encoders take 112 to 224, and LFW's whole photos have 250


def embed_as_recorded(
    photos: Source, options: OfferOptions, recorded: Pipeline | None, audited: Pipeline | None
) -> EmbedResult:
    """Embeds photos as the gallery records, or else as the command says, or else as the audit's were."""
    given = {
        "detector": options.detector,
        "encoder": None if options.encoder == "" else options.encoder,
        "flip": options.flip or None,
        "views": options.views,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if recorded is not None:
        settings |= _recorded_settings(recorded, settings)
    detector_chosen = "detector" in settings
    if audited is not None:
        check_audited_detector(settings.get("detector"), audited.detector)
        settings = _audited_settings(audited, settings) | settings
    embed_options = EmbedOptions.of(photos=photos, models=options.models, **settings)
    try:
        embedded = embed(embed_options)
    except InputError as error:
        if (expected := recorded or audited) and "size" in settings and error.code in _NOT_FED_SO:
            raise _other_encoder(
                expected, "this encoder does not accept the same crop size and pre-processing"
            ) from error
        raise
    if not detector_chosen and settings.get("detector") == "none":
        _check_crops(embedded)
    return embedded


def _audited_settings(audited: Pipeline, given: dict[str, Any]) -> dict[str, Any]:
    """Gives the options of `embed` that the audit recorded. It never names a file or code to run."""
    settings: dict[str, Any] = {"detector": audited.detector} if audited.detector else {}
    if audited.encoder is None:
        return settings
    name, identity = audited.encoder.name, audited.encoder.fingerprint or ""
    if "encoder" not in given and name.lower() in NAMED_ENCODERS:
        settings["encoder"] = name
    elif "encoder" in given and str(given["encoder"]).lower() not in NAMED_ENCODERS:
        settings |= feeding_in(identity)
    return settings | views_in(identity)


def _check_crops(embedded: EmbedResult) -> None:
    """Refuses to take whole photos for aligned crops unasked: strangers would match by their backgrounds."""
    if (embedded.faces["size"] > _LARGEST_CROP).any():
        raise InputError(
            "the audit was of aligned crops, with no detector, and these look like whole photos",
            "Audit photos like these. If they are aligned crops, add --detector none.",
            code="not-crops",
        )


def _recorded_settings(recorded: Pipeline, given: dict[str, Any]) -> dict[str, Any]:
    """Gives the options of `embed` that the gallery decides, and refuses a contrary one before any work."""
    detector = recorded.expected_detector
    check_detector(detector, given.get("detector"))
    settings: dict[str, Any] = {"detector": detector} if detector else {}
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
