"""The options that say how to read the input."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from evenface.options.conditions import WITHHELD, Condition
from evenface.options.declare import Options, option
from evenface.options.types import (
    Assignments,
    CommaSeparated,
    Count,
    Data,
    DataOrList,
    Encoding,
    Switch,
    Text,
    Texts,
    choice,
    count_from,
)

if TYPE_CHECKING:
    from evenface.core.provenance import InputFile

Metric = Literal["cosine", "euclidean", "sqeuclidean"]
TABLE_FORMATS = ("table", "bfw", "bob", "bt4vt")
LIST_FORMATS = ("lfw", "list", "voxceleb", "ijb", "calfw")
ARRAY_FORMATS = ("matrix", "embeddings")
IMPOSTOR_FORMATS = ("histogram", "scores")
FORMATS = (
    f"For INPUT: {', '.join(TABLE_FORMATS + ARRAY_FORMATS)}; for --pairs: {', '.join(LIST_FORMATS)}; "
    f"for --impostor: {', '.join(IMPOSTOR_FORMATS)}."
)

# Headings in --help.
FACES, SELECTION = "Faces, people and groups", "Which rows to use"
PAIRS, SCORES, RUNNING = "Pairs", "Scores", "Running"
POLICY = "Photos enrolled and tries allowed"


@dataclass(frozen=True, kw_only=True, eq=False)
class TextOptions(Options):
    """For every command that reads a text table."""

    encoding: Encoding | None = option(
        None,
        "NAME",
        "The text files' encoding, such as cp1251. Default: UTF-8, UTF-16, UTF-32 or Windows-1252.",
        heading=RUNNING,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class SeedOptions(Options):
    """For every command that draws something at random."""

    seed: Count = option(0, "N", "The seed for everything that is drawn at random.", heading=RUNNING)


@dataclass(frozen=True, kw_only=True, eq=False)
class PolicyOptions(Options):
    """For every command that measures transactions under a policy."""

    enrolled: Annotated[int, count_from(1)] | None = option(
        None, "K", "The photos that are pooled in each person's template. Default: 1.", heading=POLICY
    )
    tries: Annotated[int, count_from(1)] | None = option(
        None,
        "N",
        "The photos that owners and strangers may show. Any match accepts them. Default: 1.",
        heading=POLICY,
    )

    @property
    def policy(self) -> tuple[int, int]:
        """The photos enrolled, and the tries."""
        return self.enrolled or 1, self.tries or 1

    @property
    def has_policy(self) -> bool:
        """Whether the policy is other than one photo and one try."""
        return self.policy != (1, 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class FaceOptions(SeedOptions, TextOptions):
    """How to read faces and their groups: for `check`, `audit`, `plan`, `probe`, `compare` and `fit`."""

    faces: Data | None = option(
        None,
        "TABLE",
        "A table with a row for each embedding: its person, and attributes. Not needed if the embeddings' "
        "own table has them.",
        heading=FACES,
    )
    people: Data | None = option(
        None, "TABLE", "A table of people's attributes, joined by their id.", heading=FACES
    )
    templates: Data | None = option(
        None,
        "FILE",
        "Pool the embeddings into templates, by IJB's list of 'image template media'.",
        heading=FACES,
    )
    group: Texts = option(
        (), "COLUMN", "The attribute to group by. Give several to cross them.", heading=FACES
    )
    bands: Assignments = option(
        (),
        "COLUMN=CUTS",
        "Cut a number or a time into bands, such as age=30,60 or time=month. They split the groups.",
        heading=FACES,
    )
    attempt: Texts = option(
        (),
        "COLUMN",
        "A column that describes an attempt, such as its camera, and not a person. It splits the groups.",
        heading=FACES,
    )
    roles: Text | None = option(
        None,
        "COLUMN",
        "The column that says whether a face is a reference or a probe. Only references are scored against "
        "probes.",
        heading=FACES,
    )
    map: Assignments = option(
        (),
        "ROLE=COLUMN",
        "Say which column is the score, label, person, person1, face2, embedding, attack and so on.",
        python='A dict will do, such as `{"label": "truth"}`.',
        heading=FACES,
    )
    person_from: Text | None = option(
        None,
        "REGEX",
        "A regular expression, whose first group finds the person in a face's name.",
        heading=FACES,
    )
    where: Texts = option(
        (),
        "COLUMN=VALUE",
        "Keep only these rows, as in site=north, or leave them out, as in label!=spoof or person!=NAME. "
        "'group!=' leaves out those with no group.",
        heading=SELECTION,
    )
    drop_repeats: Switch = option(
        False,
        "",
        "Leave out repeated faces, pairs of a face with itself, and repeated or mirrored pairs.",
        heading=SELECTION,
    )
    # With one face a person there would be no genuine pair.
    max_faces: Annotated[int, count_from(2)] | None = option(
        None,
        "N",
        "Keep at most this many faces of each person, drawn at random. With --roles, as many of each role.",
        heading=SELECTION,
    )
    not_null: Texts = option(
        (),
        "NAME",
        "A real name of a person or group that would be taken for a null, such as Na.",
        heading=FACES,
    )

    def selection(self, files: "Iterable[InputFile]") -> list[str]:
        """Gives each --where as it may be shared: with its value only if `files` show that as a category."""
        notes = filter(None, (file.note("rows-chosen") for file in files))
        shown = {text for note in notes for text in note["conditions"]}
        return [text if text in shown else Condition.of(text).withheld() for text in self.where]

    def recorded(self, files: "Iterable[InputFile]" = ()) -> dict[str, Any]:
        withheld = {"where": self.selection(files), "not_null": [WITHHELD] * len(self.not_null)}
        return super().recorded(files) | withheld


@dataclass(frozen=True, kw_only=True, eq=False)
class PairOptions(FaceOptions):
    """Adds lists of pairs, for the commands that score pairs."""

    pairs: DataOrList | None = option(
        None,
        "FILE",
        "A list of the pairs of embeddings to score, in place of all pairs; or the labels of a file of "
        "scores.",
        heading=PAIRS,
    )
    format: (
        Annotated[str, choice((*TABLE_FORMATS, *LIST_FORMATS, *ARRAY_FORMATS, *IMPOSTOR_FORMATS))] | None
    ) = option(None, "NAME", f"The layout, where it cannot be told from the file. {FORMATS}", heading=PAIRS)
    genuine_label: Texts = option(
        (), "WORD", "A label that means one person, in place of the usual ones.", heading=PAIRS
    )
    impostor_label: Texts = option(
        (), "WORD", "A label that means two people, in place of the usual ones.", heading=PAIRS
    )
    allow_missing: Switch = option(
        False, "", "Pairs in --pairs with a photo that was not embedded count as unscored.", heading=PAIRS
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class InputOptions(PairOptions):
    """Adds scores, for the commands that take every kind of input. The readers are given one of these."""

    group_by_file: Switch = option(
        False, "", "Each table, or each list of pairs, is a group that is named by its file.", heading=PAIRS
    )
    score: Texts = option(
        (), "COLUMN", "The column of a system's scores. Default: all of them.", heading=SCORES
    )
    columns: CommaSeparated = option(
        (), "NAMES", "The columns of a file without a header, such as score,label.", heading=SCORES
    )
    distance: Switch = option(
        False, "", "Lower scores are more alike. Embeddings are scored by 1 - cosine.", heading=SCORES
    )
    no_score: Texts = option(
        (),
        "VALUE",
        "A score that stands for a failed comparison, such as -1; or 'none', if there is none.",
        heading=SCORES,
    )
    transaction: Text | None = option(
        None,
        "COLUMN",
        "Rows of a log with the same value here are the tries of one transaction. Any match accepts it.",
        heading=POLICY,
    )
    genuine: DataOrList | None = option(
        None, "FILE", "A list of genuine scores, in place of INPUT.", heading=SCORES
    )
    impostor: DataOrList | None = option(
        None, "FILE", "The impostor scores for each --genuine.", heading=SCORES
    )
    metric: Annotated[Metric, choice(get_args(Metric))] = option(
        "cosine", "NAME", f"How to score embeddings: {', '.join(get_args(Metric))}.", heading=SCORES
    )
    # The readers need this column too, but only `audit` declares it as an option.
    adjust: tuple[str, ...] = ()

    @classmethod
    def like(cls, options: Options) -> "InputOptions":
        """Takes the input options of a command that has only some of them."""
        return cls(**options.changed(cls))

    def described(self) -> tuple[str, ...]:
        """Lists the columns that are named as describing faces."""
        banded = (each.rpartition("=")[0].strip() for each in self.bands)
        return (*self.group, *banded, *self.attempt, *self.adjust, *filter(None, [self.roles]))
