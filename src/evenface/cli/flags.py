"""The flags that commands share. Each is named after the verb's keyword. Nothing heavy is imported here."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from evenface.read.options import FORMATS, METRICS

Command = TypeVar("Command", bound=Callable[..., None])

FACES_HELP = "One row for each embedding: person, attributes."
SOURCE_HELP = "Photos, a folder of them, the folder that `embed` wrote, or embeddings."
_INPUT_HELP = "Tables of scored pairs, or embeddings with --faces. Several are several systems; - is stdin."
_FORMAT_HELP = f"Overrule the layout. {FORMATS}"
_ENCODER_HELP = "For photos: sface (default), arcface, an ONNX file or MODULE:CALLABLE. Else any name."
_GROUP_HELP = "The attribute to group by. Repeat it to cross several."
_MAP_HELP = "This column is the score, label, person1, face2, person, embedding, ... Repeatable."
_ENCODING_HELP = "The text files' encoding, such as cp1251. Default: UTF-8, UTF-16, UTF-32 or Windows-1252."


def flag(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


Inputs = Annotated[list[Path] | None, Argument(metavar="INPUT...", help=_INPUT_HELP, show_default=False)]
Embeddings = Annotated[Path, Argument(metavar="EMBEDDINGS", help="One row for each face.")]
MitigationFile = Annotated[Path, Argument(metavar="FILE.safetensors", help="Written by `fit`.")]
GalleryFile = Annotated[Path, Argument(metavar="GALLERY", help="The gallery's SQLite file.")]
Offered = Annotated[list[Path], Argument(metavar="INPUT...", help=SOURCE_HELP)]
FacesTable = Annotated[Path | None, flag("TABLE", f"{FACES_HELP} Not needed if EMBEDDINGS has them.")]
Groups = Annotated[list[str] | None, flag("COLUMN", _GROUP_HELP)]
Seed = Annotated[int, Option(min=0, help="Seed for everything that is drawn at random.")]
OutDir = Annotated[
    Path | None, Option("--out", "-o", metavar="DIR", help="Write the results into this folder.")
]


@dataclass
class Printing:
    """Every command has these."""

    json: Annotated[bool, Option("--json", help="Print the result as JSON, alone, on standard output.")] = (
        False
    )
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print no summary and no progress.")] = False
    verbose: Annotated[bool, Option("--verbose", "-v", help="Print the detail too, not only the answer.")] = (
        False
    )


@dataclass
class TextFlags:
    """For every command that reads a text table."""

    encoding: Annotated[str | None, flag("NAME", _ENCODING_HELP)] = None


@dataclass
class TableFlags:
    """For check, audit, probe, compare and fit."""

    group: Groups = None
    map: Annotated[list[str] | None, flag("ROLE=COLUMN", _MAP_HELP)] = None
    where: Annotated[
        list[str] | None, flag("COLUMN=VALUE", "Keep only these rows; != leaves them out. Repeatable.")
    ] = None
    person_from: Annotated[
        str | None, flag("REGEX", "The person is the first group that this finds in a face's name.")
    ] = None
    bands: Annotated[
        list[str] | None, flag("COLUMN=CUTS", "Cut a number or a time into groups: age=30,60 or time=month.")
    ] = None
    seed: Seed = 0


@dataclass
class RenameFlags:
    """For the commands whose reports name groups."""

    rename: Annotated[
        list[str] | None, flag("GROUP=WORDS", 'What pages call a group: AF="Asian women". Repeatable.')
    ] = None


@dataclass
class InputFlags:
    """For check and audit, which take every kind of input."""

    faces: Annotated[Path | None, flag("TABLE", FACES_HELP)] = None
    pairs: Annotated[
        list[Path] | None,
        flag("FILE", "The pairs of embeddings to score, or the labels of scores. Repeatable."),
    ] = None
    people: Annotated[Path | None, flag("TABLE", "Attributes of people, joined by their id.")] = None
    templates: Annotated[
        Path | None, flag("FILE", "Pool embeddings by IJB's 'image template media' list.")
    ] = None
    genuine: Annotated[
        list[Path] | None, flag("FILE", "A list of genuine scores, in place of INPUT. Repeatable.")
    ] = None
    impostor: Annotated[list[Path] | None, flag("FILE", "The impostor scores for each --genuine.")] = None
    score: Annotated[
        list[str] | None, flag("COLUMN", "A system's score column. Repeatable; the default is all.")
    ] = None
    no_score: Annotated[
        list[str] | None, flag("VALUE", "This score stands for a failed comparison. Repeatable.")
    ] = None
    columns: Annotated[str | None, flag("NAMES", "The columns of a file without a header: score,label.")] = (
        None
    )
    format: Annotated[str | None, flag("NAME", _FORMAT_HELP)] = None
    group_by_file: Annotated[
        bool,
        Option("--group-by-file", help="Each table, or each --pairs list, is a group named by its file."),
    ] = False
    distance: Annotated[bool, Option("--distance", help="In the table, lower scores are more alike.")] = False
    metric: Annotated[str, flag("NAME", f"How to score embeddings: {', '.join(METRICS)}.")] = "cosine"
    drop_repeats: Annotated[
        bool, Option("--drop-repeats", help="Leave out self-pairs, and repeated and mirrored pairs.")
    ] = False
    roles: Annotated[
        str | None, flag("COLUMN", "It says reference or probe: only references are scored against probes.")
    ] = None
    attempt: Annotated[
        list[str] | None,
        flag("COLUMN", "It describes an attempt, like its camera, not a person. Repeatable."),
    ] = None
    max_faces: Annotated[int | None, flag("N", "Keep at most N faces a person, drawn at random.")] = None


@dataclass
class GalleryFlags:
    """For enroll, verify and identify."""

    faces: Annotated[Path | None, flag("TABLE", "One row for each embedding: person, face.")] = None
    mitigation: Annotated[
        Path | None, flag("FILE", "De-bias with this file: the same one in every call.")
    ] = None
    detector: Annotated[str | None, flag("NAME", "For photos: yunet (default), mtcnn or none.")] = None
    encoder: Annotated[str | None, flag("NAME", _ENCODER_HELP)] = None
    models: Annotated[
        Path | None, flag("DIR", "For photos: where the models are. Default: EVENFACE_MODELS.")
    ] = None
    flip: Annotated[bool, Option("--flip", help="For photos: average each face with its mirror image.")] = (
        False
    )


def with_flags(*groups: type) -> Callable[[Command], Command]:
    """Gives a command these groups' flags, in its `**shared`. --help lists them at its `*`, or last."""

    def add(command: Command) -> Command:
        own = signature(command).parameters.values()
        parameters = [
            *(each for each in own if each.kind == Parameter.POSITIONAL_OR_KEYWORD),
            *(each for group in groups for each in signature(group).parameters.values()),
            *(each for each in own if each.kind == Parameter.KEYWORD_ONLY),
            *signature(Printing).parameters.values(),
        ]
        vars(command)["__signature__"] = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
        return command

    return add
