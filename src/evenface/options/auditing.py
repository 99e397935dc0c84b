"""The options of `check`, `audit`, `plan` and `demo`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from evenface.core.paths import expanded
from evenface.options.config import read_config, saved_audit
from evenface.options.declare import option
from evenface.options.inputs import POLICY, RUNNING, SCORES, InputOptions, PolicyOptions, SeedOptions
from evenface.options.types import (
    Assignments,
    Count,
    Data,
    File,
    Inputs,
    NameOrData,
    Number,
    Share,
    Shares,
    Switch,
    Text,
    Texts,
    Thresholds,
    choice,
    count_from,
)

# The false match rates at which the paper gives its results.
DEFAULT_TARGETS = (0.3, 0.1, 1e-2, 1e-3, 1e-4)
DEFAULT_TARGETS_HELP = "0.3, 0.1, 0.01, 0.001 and 0.0001"

Impostors = Literal["within", "all"]
Unscored = Literal["apart", "non-match"]
Device = Literal["cpu", "gpu"]

# Headings in --help.
POINTS, COUNTING, GATE = "Thresholds", "How pairs are counted", "The gate"
MORE, REPORT, TEST = "More to measure", "The report", "The test to plan"


def rename_option() -> Any:
    """Declares `--rename`, which every command with a report has."""
    return option(
        (),
        "GROUP=WORDS",
        'What pages and the terminal call a group, as in AF="Asian women". The JSON is not changed.',
        python='A dict will do, such as `{"AF": "Asian women"}`.',
        heading=REPORT,
        recorded=False,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckOptions(InputOptions):
    """The options of `check`."""

    inputs: Inputs = option(
        (),
        "INPUT...",
        "Tables of scored pairs, or embeddings with --faces. Each input is a separate system. Give - to "
        "read standard input.",
        python="Each is a path, an array or a frame.",
        argument=True,
    )

    @classmethod
    def of(cls, **given: Any) -> Self:
        options = super().of(**given)
        if options.faces is None and options.templates is None:
            return replace(options, inputs=tuple(expanded(options.inputs)))
        return options  # a pattern of embeddings stays one input, since the files are its shards


@dataclass(frozen=True, kw_only=True, eq=False)
class CountingOptions(PolicyOptions, CheckOptions):
    """How pairs are scored and counted. A plan must be told the same as the audit that it is for."""

    normalise: Switch = option(
        False,
        "",
        "Scale embeddings to unit length before measuring a distance.",
        flags=("--normalise", "--normalize"),
        heading=SCORES,
    )
    mitigation: Data | None = option(
        None,
        "FILE",
        "Score the embeddings after this mitigation.",
        python="The result of `fit`, or a `Debiaser`, will do.",
        heading=SCORES,
    )
    held_out: Switch = option(
        False,
        "",
        "Keep only the people that the mitigation was not fitted on, such as those of fit --hold-out.",
        heading=SCORES,
    )
    impostors: Annotated[Impostors, choice(get_args(Impostors))] = option(
        "within",
        "within|all",
        "Count only the impostor pairs inside a group, or all of them.",
        heading=COUNTING,
    )
    unscored: Annotated[Unscored, choice(get_args(Unscored))] | None = option(
        None,
        "apart|non-match",
        "Leave a pair with no score out of the rates (apart), or count it as refused (non-match). By "
        "default the rates leave it out, and a rule must hold both ways.",
        heading=COUNTING,
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class AuditOptions(CountingOptions):
    """The options of `audit`."""

    fmr: Shares = option(
        (),
        "X",
        "A target false match rate (FMR), as 0.01 or 1%. Default, unless --fnmr, --threshold or --certify "
        f"is given: {DEFAULT_TARGETS_HELP}.",
        heading=POINTS,
    )
    fnmr: Shares = option(
        (),
        "X",
        "A target false non-match rate (FNMR): find the strictest threshold that refuses at most this share.",
        heading=POINTS,
    )
    threshold: Thresholds = option(
        (),
        "[NAME=]T",
        "A deployed threshold, in the input's units. With NAME= it is one system's own.",
        python='A dict will do, such as `{"v1": 0.6, "v2": 71}`.',
        heading=POINTS,
    )
    certify: Shares = option(
        (),
        "X",
        "Find the loosest threshold at which every group's FMR is shown to be at most this.",
        heading=POINTS,
    )
    gate: Texts = option(
        (),
        "RULE",
        "A rule that the system must be shown to meet, such as 'fmr_max_min<=1.5' or nist-800-63a. If that "
        "is not shown, the command exits 3.",
        python="Nothing is raised: read `result.gate`.",
        heading=GATE,
    )
    baseline: NameOrData | None = option(
        None,
        "NAME|audit.json|none",
        "The system, or the saved audit, that the others are compared with, for a rule such as --gate "
        "'group_fnmr_rise<=0.01'. With --mitigation, give none to compare with the same embeddings "
        "unmitigated.",
        python="The result of an audit will do.",
        heading=GATE,
    )
    different_rows: Switch = option(
        False,
        "",
        "Declare that the baseline is meant to be a different test, such as last month's. Otherwise it must "
        "select the same rows, and its genuine pairs that are missing here count as refused.",
        heading=GATE,
    )
    enough_photos_only: Switch = option(
        False,
        "",
        "Declare that the test covers only the people who have enough photos for the policy. Otherwise a "
        "gate counts the others as refused.",
        heading=POLICY,
    )
    draws: Annotated[int, count_from(1000)] | None = option(
        None, "N", "The most impostor transactions to draw. Default: a million.", heading=POLICY
    )
    independent_pairs: Switch = option(
        False,
        "",
        "Declare that no two pairs share a person, when the input names no people. Otherwise a gate widens "
        "its bounds in case they do.",
        heading=COUNTING,
    )
    adjust: Texts = option(
        (),
        "COLUMN",
        "Also give the rates as if every group had the same mix of this column, such as the camera.",
        heading=MORE,
    )
    identification: Switch = option(
        False,
        "",
        "Also measure searches of a gallery, by its size: strangers wrongly identified (FPIR), enrolled "
        "people missed (FNIR) and rank-1 accuracy.",
        heading=MORE,
    )
    rename: Assignments = rename_option()
    about: File | None = option(
        None,
        "FILE.toml",
        "Facts for the statement that the data does not hold, such as the system's name and who was tested.",
        heading=REPORT,
    )
    names: Switch = option(False, "", "Name the people and faces of the worst errors.", heading=REPORT)
    photos: File | None = option(
        None, "DIR", "Show the worst errors' photos, from this folder.", heading=REPORT
    )
    verbose: Switch = option(False, "", "Whether the command prints the detail too.", recorded=False)
    config: File | None = option(
        None,
        "FILE",
        "Options in TOML, as -o saves them. Those that are given here overrule it.",
        heading=RUNNING,
    )
    scheduler: Text | None = option(
        None, "ADDRESS", "Score all pairs on this Dask cluster.", heading=RUNNING, recorded=False
    )
    device: Annotated[Device, choice(get_args(Device))] = option(
        "cpu", "cpu|gpu", "With gpu, JAX scores all pairs.", heading=RUNNING, recorded=False
    )
    checkpoint: File | None = option(
        None,
        "DIR",
        "Where a long run saves its progress. The command's default is the -o folder.",
        heading=RUNNING,
    )

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Checks what the user gave, over what `config` holds."""
        config = cls.converted({"config": given.get("config")}).get("config")
        saved = {} if config is None else read_config(config, cls)
        inputs = given.get("inputs") or saved.get("inputs")
        typed = {name: value for name, value in given.items() if value is not None}
        return super().of(**saved | typed | {"inputs": inputs})

    @property
    def has_points(self) -> bool:
        """Whether the user chose the operating points."""
        return bool(self.fmr or self.fnmr or self.threshold or self.certify)

    @property
    def targets(self) -> tuple[float, ...]:
        """The FMRs to fit thresholds to."""
        return self.fmr if self.has_points else DEFAULT_TARGETS

    def input_paths(self) -> tuple[Path, ...]:
        file, _ = saved_audit(self.baseline)
        return (*super().input_paths(), *([file.absolute()] if file else []))


@dataclass(frozen=True, kw_only=True, eq=False)
class PlanOptions(CountingOptions):
    """The options of `plan`."""

    inputs: Inputs = option(
        (),
        "[PILOT]",
        "One system's scored pairs, or embeddings with --faces. Without a pilot, give --expect.",
        argument=True,
    )
    gate: Texts = option(
        (), "RULE", "A rule to plan for, such as 'group_fnmr<=0.05' or nist-800-63b.", heading=TEST
    )
    expect: Assignments = option(
        (),
        "RATE=X",
        "The true rate that you expect, such as fnmr=0.02, or fnmr=0.02,0.03 for two groups. It overrules "
        "the pilot's.",
        python='A dict will do, such as `{"fmr": 1e-5}`.',
        heading=TEST,
    )
    groups: Count | None = option(
        None, "N", "How many groups the test will have, if no input gives them.", heading=TEST
    )
    faces_per_person: Count | None = option(
        None,
        "K",
        "How many faces of each person the test will have. Default: as many as the pilot or --faces has, or "
        "else 2.",
        heading=TEST,
    )
    power: Share = option(0.8, "P", "Size the test to have this chance of passing the gate.", heading=TEST)
    calls: Count | None = option(
        None,
        "N",
        "List at most this many pairs of --faces to send to a service, and save them with -o. A pilot must "
        "then be scored pairs.",
        heading=TEST,
    )
    threshold: Number | None = option(
        None, "T", "The threshold that will be deployed, in the input's units.", heading=POINTS
    )
    fmr: Share | None = option(None, "X", "Set the threshold on the pilot, for this FMR.", heading=POINTS)

    def audit_of_pilot(self) -> AuditOptions:
        """Gives the options of the audit that measures the pilot."""
        return AuditOptions.of(**self.changed(AuditOptions))


@dataclass(frozen=True, kw_only=True, eq=False)
class DemoOptions(SeedOptions):
    """The options of `demo`."""
