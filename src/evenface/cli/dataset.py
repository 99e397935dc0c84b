"""`evenface dataset propose`, `review` and `build`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import Groups, OutDir, Seed, TextFlags, flag, with_flags
from evenface.cli.steps import after_build, after_propose, after_review

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Build a balanced test set: machines propose, people review, a seeded draw balances.\n\n\b\n"
    "Example: evenface dataset build faces.csv --people-per-group 100 --faces-per-person 25 -o set",
)

Photos = Annotated[Path | None, flag("DIR", "The folder that a faces table's photo paths start from.")]


@app.command()
@with_flags(TextFlags)
def propose(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="Photos as for `embed`, the folder that it wrote, or embeddings."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="PROJECT", help="The project's folder.")],
    faces: Annotated[Path | None, flag("TABLE", "One row for each embedding.")] = None,
    photos: Photos = None,
    preset: Annotated[str | None, flag("bfw", "BFW's four ethnicities by two genders.")] = None,
    group: Annotated[
        list[str] | None, flag("NAME=VALUE,VALUE", "An attribute. Repeat it to cross several.")
    ] = None,
    alias: Annotated[
        list[str] | None, flag("WORD=VALUE", "What another table calls a value. Repeatable.")
    ] = None,
    labels: Annotated[
        Path | None, flag("TABLE", "Labels you have, by person. They prevail over guesses.")
    ] = None,
    names: Annotated[Path | None, flag("TABLE", "Surnames by group, laid out as the US Census file.")] = None,
    first_names: Annotated[Path | None, flag("TABLE", "The same for first names.")] = None,
    fit_on: Annotated[Path | None, flag("EMBEDDINGS", "Fit a face classifier on this labelled set.")] = None,
    fit_faces: Annotated[Path | None, flag("TABLE", "The labels of --fit-on.")] = None,
    classifier: Annotated[
        list[str] | None, flag("ATTRIBUTE=FILE.onnx", "Your own face classifier. Repeatable.")
    ] = None,
    shortlist: Annotated[int | None, flag("N", "Review only each subgroup's N surest people.")] = None,
    models: Annotated[Path | None, flag("DIR", "Where the models are. Default: EVENFACE_MODELS.")] = None,
    seed: Seed = 0,
    **shared: Any,
) -> None:
    """Rank people for each subgroup, and flag doubtful photos and ids.

    \b
    Example: evenface dataset propose photos --preset bfw --fit-on fairface-embedded -o project
    """
    run(evenface.dataset_propose, locals(), step=lambda _: after_propose(out), saves=False)


@app.command()
@with_flags()
def review(
    project: Annotated[Path, typer.Argument(metavar="PROJECT", help="The folder that `propose` wrote.")],
    reviewers: Annotated[int | None, flag("N", "How many. Default: as before, or 4.")] = None,
    reviewer: Annotated[
        list[str] | None, flag("NAME", "Name a reviewer, in place of a number. Repeatable.")
    ] = None,
    port: Annotated[int, flag("N", "On 127.0.0.1. With 0, any free one.")] = 8765,
    status: Annotated[bool, typer.Option("--status", help="Only show progress and agreement.")] = False,
    **shared: Any,
) -> None:
    """Serve the review page on this machine, with a secret link for each reviewer, until Ctrl-C.

    \b
    Example: evenface dataset review project --reviewers 2
    """
    run(evenface.dataset_review, locals(), step=lambda _: after_review(project))


@app.command()
@with_flags(TextFlags)
def build(
    source: Annotated[
        Path, typer.Argument(metavar="TABLE-OR-PROJECT", help="A labelled faces table, or a project.")
    ],
    people_per_group: Annotated[int, flag("N", "BFW has 100.")],
    faces_per_person: Annotated[int, flag("N", "BFW has 25.")],
    out: OutDir = None,
    group: Groups = None,
    subgroup: Annotated[list[str] | None, flag("NAME", "Use only these. Repeatable.")] = None,
    folds: Annotated[int | None, flag("N", "Default: 5, or fewer below 10 people a group.")] = None,
    impostor_ratio: Annotated[float, flag("X", "Impostor pairs for each genuine one.")] = 3.0,
    embeddings: Annotated[
        Path | None, flag("FILE", "A table's embeddings: those of the set are written too.")
    ] = None,
    photos: Photos = None,
    labelled_by: Annotated[
        str | None, flag("TEXT", "Who or what made a table's groups, for the datasheet.")
    ] = None,
    reviewers: Annotated[
        int | None, flag("N", "The yeses needed. Default: all. One no always excludes.")
    ] = None,
    unreviewed: Annotated[
        bool, typer.Option("--unreviewed", help="Also take unreviewed proposals, marked model-labelled.")
    ] = False,
    seed: Seed = 0,
    **shared: Any,
) -> None:
    """Draw equal people and faces for each subgroup; write pairs.csv, faces.csv and a datasheet.

    \b
    Example: evenface dataset build faces.csv --people-per-group 100 --faces-per-person 25 -o set
    """
    run(evenface.dataset_build, locals(), step=lambda _: after_build(out))
