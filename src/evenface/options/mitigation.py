"""The options of `probe`, `compare`, `fit`, `apply` and `export`."""

from dataclasses import dataclass
from typing import Any

from evenface.options.auditing import DEFAULT_TARGETS_HELP, REPORT, rename_option
from evenface.options.declare import OUTPUT, REQUIRED, Options, option
from evenface.options.inputs import FaceOptions, PairOptions, PolicyOptions, TextOptions
from evenface.options.types import (
    Assignments,
    Data,
    File,
    Fraction,
    Fractions,
    KeyFile,
    Objects,
    Positive,
    Share,
    Shares,
    Text,
    Weight,
    Widths,
)

# The FMR at which a budget holds, unless the user gives another.
USUAL_FMR = 0.001

# Headings in --help.
METHOD, MORE_DATA = "The mitigation", "Other faces to learn from"
NETWORK = "For --method adversarial"
_FITTED = "The result of `fit`, or a `Debiaser`, will do."


def out_option(metavar: str, help: str, default: Any = None) -> Any:
    """Declares `-o`, for a verb that writes its own output."""
    return option(default, metavar, help, flags=("--out", "-o"), heading=OUTPUT)


@dataclass(frozen=True, kw_only=True, eq=False)
class EmbeddingOptions(TextOptions):
    """For the commands that take one system's embeddings."""

    embeddings: Data = option(
        REQUIRED,
        "EMBEDDINGS",
        "One vector for each face.",
        python="A path, an array or a frame.",
        argument=True,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class AlsoOptions(Options):
    """A second set of faces for a fit to learn from."""

    also: Data | None = option(
        None,
        "EMBEDDINGS",
        "More embeddings from the same encoder to learn from, labelled or not.",
        heading=MORE_DATA,
    )
    also_faces: Data | None = option(
        None, "TABLE", "The faces table of --also, if it has one.", heading=MORE_DATA
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ProbeOptions(FaceOptions, EmbeddingOptions):
    """The options of `probe`."""

    embeddings: Data = option(
        REQUIRED,
        "EMBEDDINGS",
        "One vector for each face, or a gallery.",
        python="A path, an array or a frame.",
        argument=True,
    )
    key: KeyFile | None = option(None, "FILE", "The key of an encrypted gallery.")
    also: Data | None = option(
        None,
        "EMBEDDINGS",
        "Other labelled people for the attackers to learn from, such as a public set, embedded by the same "
        "encoder. Any mitigation is applied to them first.",
        heading=MORE_DATA,
    )
    also_faces: Data | None = option(None, "TABLE", "The attributes of --also.", heading=MORE_DATA)
    method: Objects = option(
        None,
        "MODULE:CLASS",
        "Fit your own scikit-learn transformer on half of the people, and probe the others before and after.",
        python="It may also be a transformer, its class, or a dict with its name.",
        heading=METHOD,
        recorded=False,
    )
    mitigation: Data | None = option(
        None,
        "FILE",
        "Probe the same people before and after this mitigation. People whom it was fitted on are used "
        "only to train the attackers.",
        python=_FITTED,
        heading=METHOD,
    )
    rename: Assignments = rename_option()


@dataclass(frozen=True, kw_only=True, eq=False)
class CompareOptions(AlsoOptions, PolicyOptions, PairOptions, EmbeddingOptions):
    """The options of `compare`."""

    method: Objects = option(
        None,
        "NAME",
        "A method to try, or MODULE:CLASS for your own scikit-learn transformer. Default: transport, "
        "adversarial, leace, hubness, group-threshold, faircal, fsn and cohort, and with --budget subspace.",
        python="Yours may also be a transformer, its class, or a dict of them by name. A fresh clone is "
        "fitted in each fold, with the groups as `y`.",
        heading=METHOD,
        recorded=False,
    )
    fmr: Shares = option(
        (),
        "X",
        f"A target FMR. The verdict uses the first one. Default: {DEFAULT_TARGETS_HELP}.",
        heading=METHOD,
    )
    budget: Fractions = option(
        (),
        "X",
        "How much the groups' mean FNMR may rise in order to hide the groups, as for fit. Give several to "
        "see how much each one hides.",
        heading=METHOD,
    )
    fit_on: Data | None = option(
        None,
        "EMBEDDINGS",
        "Fit each method once on this other data set, instead of on folds of the tested one.",
        heading=MORE_DATA,
    )
    fit_faces: Data | None = option(None, "TABLE", "The faces table of --fit-on.", heading=MORE_DATA)
    photos: File | None = option(
        None,
        "DIR",
        "The folder of photos, for showing pairs that each method fixes and breaks.",
        heading=REPORT,
    )
    rename: Assignments = rename_option()


@dataclass(frozen=True, kw_only=True, eq=False)
class FitOptions(AlsoOptions, FaceOptions, EmbeddingOptions):
    """The options of `fit`."""

    method: Text | None = option(
        None,
        "NAME",
        "To change embeddings: transport, subspace, adversarial, leace or hubness. To change scores: "
        "group-threshold, faircal, fsn or cohort. Default: transport, or with --budget whichever of "
        "transport and subspace hides more.",
        heading=METHOD,
    )
    fmr: Share = option(
        USUAL_FMR,
        "X",
        "The FMR at which --budget holds, and at which group-threshold and fsn set their thresholds.",
        heading=METHOD,
    )
    budget: Fraction | None = option(
        None,
        "X",
        "Hide the groups as well as possible, while their mean FNMR rises by at most this much. 0.05 is "
        "five percentage points.",
        heading=METHOD,
    )
    hold_out: Share | None = option(
        None,
        "X",
        "Keep this share of each group's people out of the fit, such as 0.4, for audit --held-out.",
        heading=METHOD,
    )
    lambda_: Weight | None = option(
        None,
        "X",
        "The weight of the reversed gradient. A higher one hides more, and raises FNMR more. Default: 1.8.",
        flags=("--lambda",),
        heading=NETWORK,
    )
    layers: Widths | None = option(
        None,
        "WIDTHS",
        "The widths of the map's hidden layers, such as 256,128, or 0 for a linear map. Default: 128.",
        heading=NETWORK,
    )
    epochs: Positive | None = option(
        None,
        "N",
        "The number of passes over the faces. Default: until the groups are hard to guess, or with "
        "--lambda enough for 1,000 batches.",
        heading=NETWORK,
    )
    also_hold_out: Share | None = option(
        None,
        "X",
        "Keep this share of the people of --also out of the fit, such as 0.6, for probe --also.",
        heading=MORE_DATA,
    )
    out: File | None = out_option("FILE.safetensors", "The file to write.")


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedOptions(Options):
    """For the commands that start from a fitted mitigation."""

    mitigation: Data = option(
        REQUIRED, "FILE.safetensors", "The file that `fit` wrote.", python=_FITTED, argument=True
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ApplyOptions(EmbeddingOptions, FittedOptions):
    """The options of `apply`."""

    faces: Data | None = option(
        None,
        "TABLE",
        "If the embeddings are stored under their faces' names, write them in the order of this "
        "table's rows.",
    )
    out: File | None = out_option(
        "OUT.npy", "The file to write. The vectors are streamed there, and need not fit in memory."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class ExportOptions(FittedOptions):
    """The options of `export`."""

    out: File | None = out_option("OUT.onnx", "The file to write.")
