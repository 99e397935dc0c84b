"""The options of `dataset propose`, `dataset review` and `dataset build`."""

from dataclasses import dataclass
from typing import Annotated

from evenface.options.declare import OUTPUT, REQUIRED, Options, option
from evenface.options.inputs import SeedOptions, TextOptions
from evenface.options.mitigation import out_option
from evenface.options.photos import models_option
from evenface.options.types import Count, Data, File, Function, Ids, Number, Switch, Text, Texts, count_from

# Headings in --help.
FACES, ATTRIBUTES, LABELS = "The faces", "Attributes", "Where labels come from"
SIZE, TABLE, PROJECT = "The set", "From a table", "From a project"


@dataclass(frozen=True, kw_only=True, eq=False)
class ProposeOptions(SeedOptions, TextOptions):
    """The options of `dataset propose`."""

    source: Data = option(
        REQUIRED, "INPUT", "Photos as for `embed`, the folder that it wrote, or embeddings.", argument=True
    )
    faces: Data | None = option(
        None, "TABLE", "A table with a row for each embedding: its person, and attributes.", heading=FACES
    )
    photos: File | None = option(None, "DIR", "The folder that the table's paths start from.", heading=FACES)
    preset: Text | None = option(None, "bfw", "BFW's four ethnicities by two genders.", heading=ATTRIBUTES)
    group: Texts = option(
        (),
        "NAME=VALUE,VALUE",
        "An attribute and its values. With several, each combination of values is a subgroup.",
        heading=ATTRIBUTES,
    )
    alias: Texts = option(
        (), "WORD=VALUE", "Read WORD in your tables as this value.", heading=ATTRIBUTES, recorded=False
    )
    labels: Data | None = option(
        None,
        "TABLE",
        "Labels that you already have, by person. They are used instead of guesses.",
        heading=LABELS,
    )
    names: Data | None = option(
        None, "TABLE", "Surnames by group, laid out as in the US Census file.", heading=LABELS
    )
    first_names: Data | None = option(None, "TABLE", "The same for first names.", heading=LABELS)
    fit_on: Data | None = option(
        None, "EMBEDDINGS", "Fit a face classifier on this labelled set.", heading=LABELS
    )
    fit_faces: Data | None = option(None, "TABLE", "The faces table of --fit-on.", heading=LABELS)
    classifier: Ids = option(
        (), "ATTRIBUTE=FILE.onnx", "Your own face classifier.", heading=LABELS, recorded=False
    )
    models: File | None = models_option()
    shortlist: Annotated[int, count_from(1)] | None = option(
        None,
        "N",
        "Review only this many people in each subgroup: those whose labels are most certain.",
        heading=OUTPUT,
    )
    out: File | None = out_option("PROJECT", "The project's folder.")


@dataclass(frozen=True, kw_only=True, eq=False)
class ReviewOptions(Options):
    """The options of `dataset review`."""

    project: File = option(REQUIRED, "PROJECT", "The folder that `dataset propose` wrote.", argument=True)
    reviewers: Count | None = option(
        None,
        "N",
        "The number of reviewers. Default: as in the last run, or 4. Their links stay valid between runs.",
    )
    reviewer: Texts = option((), "NAME", "A reviewer's name. Give one for each, instead of --reviewers.")
    port: Count = option(8765, "N", "The port on 127.0.0.1. With 0, any free one.")
    status: Switch = option(False, "", "Only show progress and agreement, and serve nothing.")
    on_ready: Function | None = option(
        None, "", "A function that gets the secret links by reviewer, in place of printing them."
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class BuildOptions(SeedOptions, TextOptions):
    """The options of `dataset build`."""

    source: Data = option(
        REQUIRED, "TABLE-OR-PROJECT", "A labelled faces table, or a project's folder.", argument=True
    )
    people_per_group: Count = option(
        REQUIRED, "N", "The people to draw for each subgroup. BFW has 100.", heading=SIZE
    )
    faces_per_person: Count = option(
        REQUIRED, "N", "The faces to draw for each person. BFW has 25.", heading=SIZE
    )
    subgroup: Texts = option((), "NAME", "Use only these subgroups. Default: all.", heading=SIZE)
    folds: Count | None = option(
        None,
        "N",
        "The number of folds. Default: 5, or fewer if a subgroup has under 10 people.",
        heading=SIZE,
    )
    impostor_ratio: Number = option(
        3.0, "X", "The number of impostor pairs for each genuine pair.", heading=SIZE
    )
    group: Texts = option(
        (),
        "COLUMN",
        "The attribute to balance. With several, each combination of values is a subgroup.",
        heading=TABLE,
    )
    embeddings: Data | None = option(
        None,
        "FILE",
        "The table's embeddings. Those of the chosen faces are saved with the set.",
        heading=TABLE,
    )
    photos: File | None = option(None, "DIR", "The folder that the table's paths start from.", heading=TABLE)
    labelled_by: Text | None = option(
        None, "TEXT", "Who or what labelled its groups, for the datasheet.", heading=TABLE
    )
    reviewers: Count | None = option(
        None,
        "N",
        "How many reviewers must say yes. Default: all. A single no always leaves the person or photo out.",
        heading=PROJECT,
    )
    unreviewed: Switch = option(
        False, "", "Also take unreviewed proposals, marked as model-labelled.", heading=PROJECT
    )
    out: File | None = out_option("DIR", "The folder to write.")
