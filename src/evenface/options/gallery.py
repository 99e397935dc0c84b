"""The options of `enroll`, `verify`, `identify`, `forget` and `rekey`."""

from dataclasses import dataclass
from typing import Annotated

from evenface.options.declare import OUTPUT, REQUIRED, Options, option
from evenface.options.inputs import TextOptions
from evenface.options.photos import ModelOptions
from evenface.options.types import Data, File, Id, Ids, KeyFile, Number, Photos, Share, Text, count_from

# Headings in --help.
FACES, THRESHOLD = "The faces", "The threshold"
_SOURCE = "Photos, a folder of them, the folder that `embed` wrote, or embeddings."


@dataclass(frozen=True, kw_only=True, eq=False)
class GalleryOptions(Options):
    """For every command on a gallery."""

    gallery: File = option(REQUIRED, "GALLERY", "The gallery's SQLite file.", argument=True)
    key: KeyFile | None = option(
        None,
        "FILE",
        "The key of an encrypted gallery. `enroll` makes a key if neither it nor the gallery exists yet.",
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class OfferOptions(ModelOptions, TextOptions, GalleryOptions):
    """For the commands that offer faces to a gallery."""

    source: Photos = option(REQUIRED, "INPUT...", _SOURCE, argument=True)
    faces: Data | None = option(
        None,
        "TABLE",
        "A table with a row for each embedding. It has the columns person and face, and the attributes if "
        "the mitigation is group-threshold.",
        heading=FACES,
    )
    mitigation: Data | None = option(
        None,
        "FILE",
        "Apply this mitigation to the faces. The gallery keeps a copy, so give it only once.",
        python="The result of `fit`, or a `Debiaser`, will do.",
        heading=FACES,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class EnrollOptions(OfferOptions):
    """The options of `enroll`."""

    source: Photos | None = option(None, "INPUT...", f"{_SOURCE} With none, no face is added.", argument=True)
    person: Id | None = option(
        None,
        "ID",
        "The person whom all these faces show. Default: taken from --faces or the folders' names.",
        heading=FACES,
    )
    audit: Data | None = option(
        None,
        "audit.json",
        "Take the thresholds from this audit, with its --enrolled and --tries. If it has a gate, the gate "
        "must have passed.",
        python="Its result will do.",
        heading=THRESHOLD,
    )
    fmr: Share | None = option(
        None,
        "X",
        "Use the audit's threshold for this target FMR. Default: the audit's main threshold, unless it has "
        "only the default targets.",
        heading=THRESHOLD,
    )
    fnmr: Share | None = option(
        None, "X", "Use the audit's threshold for this target FNMR.", heading=THRESHOLD
    )
    system: Text | None = option(None, "NAME", "The audit's system, if it has several.", heading=THRESHOLD)
    threshold: Number | None = option(
        None,
        "T",
        "Set the threshold to this cosine, without an audit. The gallery keeps its numbers of photos "
        "and tries.",
        heading=THRESHOLD,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class VerifyOptions(OfferOptions):
    """The options of `verify`."""

    person: Id | None = option(
        None,
        "ID",
        "The person whom the faces claim to be. Default: taken from --faces or the folders' names.",
        heading=FACES,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class IdentifyOptions(OfferOptions):
    """The options of `identify`."""

    top: Annotated[int, count_from(1)] = option(
        5, "N", "How many candidates to list for each face.", heading=OUTPUT
    )
    fpir: Share | None = option(
        None,
        "X",
        "The share of strangers who may be taken for someone enrolled. The threshold for it comes from the "
        "audit, or is measured on the gallery. Default: 0.01.",
        heading=THRESHOLD,
    )
    threshold: Number | None = option(
        None,
        "T",
        "Use this cosine as the threshold of the search, instead of a measured one.",
        heading=THRESHOLD,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ForgetOptions(GalleryOptions):
    """The options of `forget`."""

    person: Ids = option(REQUIRED, "PERSON...", "The ids to remove.", argument=True)
    mitigation: Data | None = option(
        None,
        "FILE",
        "The gallery's mitigation, if the gallery keeps no copy. It is checked for these people's faces.",
        python="The result of `fit`, or a `Debiaser`, will do.",
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class RekeyOptions(GalleryOptions):
    """The options of `rekey`."""

    key: KeyFile | None = option(None, "OLD", "The gallery's key, if it is encrypted already.")
    new_key: KeyFile = option(
        REQUIRED, "NEW", "The key to encrypt it with. If the file does not exist, a new key is made there."
    )
