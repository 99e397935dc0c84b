"""`plan`: how large must a test be, for its gate to pass?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import polars as pl

from evenface.auditing.options import AuditOptions, audit_options
from evenface.auditing.planning import sizing
from evenface.auditing.planning.allocation import allocate
from evenface.auditing.planning.assumptions import assumptions_of
from evenface.auditing.planning.demands import demands_of, refuse_if_hopeless, refuse_unplannable
from evenface.auditing.planning.expectations import parse_expected
from evenface.auditing.planning.listing import MOST_CALLS, Album, pair_table, read_album
from evenface.auditing.planning.pilot import Pilot, read_pilot
from evenface.auditing.planning.power import Test, Trial
from evenface.auditing.planning.report import LIST_FILE, plan_summary, plan_tables
from evenface.auditing.planning.result import GroupCalls, PairsToSend, Plan
from evenface.auditing.rules import parse_rules
from evenface.core.arguments import verb
from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.plain import plain
from evenface.core.provenance import provenance
from evenface.read.options import FILES, Codes, Names, ReadOptions, Roles, Source, names
from evenface.render.commands import Blank, Step, changed, file_for
from evenface.render.result import Result

_MOST_POWER = 0.999
_OF_FACES = ("faces", "people", "group", "map", "where", "person_from", "bands", "max_faces", "encoding")
# Options that decide a figure, and so must be the audit's too. A list's columns need none of the rest.
_OF_SCORES = ("distance", "no_score", "unscored", "impostors")
_OF_INPUT = ("group", "score", "map", "bands", "roles", "attempt", "person_from", "metric", "normalise")


@dataclass(frozen=True, kw_only=True, repr=False)
class PlanResult(Result, Plan):
    """What `plan` returns. With `calls`, its table "pairs" is the list to send.

    Attributes
    ----------
    people_per_group
        How many people to test in each group, with all their pairs scored.
    faces_per_person
        How many faces of each.
    power
        The chance that the whole gate then passes: at least `target_power`.
    rule_power
        That of each rule alone.
    people_range
        The people that the pilot's intervals allow, or else a dependence other than BFW's. None if neither
        plays a part.
    rates
        The true rates that were assumed, by rate and group.
    start
        The test at hand, as `start_from` says: the pilot, the faces, the list, or else half the people.
    alternatives
        What more people, more faces or more pairs would each take from there. Empty if it is enough.
    pairs_to_send
        The list's size and power, or None without `calls`.

    Examples
    --------
    >>> result = evenface.plan(gate="group_fnmr<=0.05", expect={"fnmr": 0.02}, groups=4)
    >>> result.faces_per_person, result.power >= 0.8
    (2, True)
    """

    _TABLES = ("sizes", "rates", "pairs")

    _next: Step = field(compare=False)
    _pairs: pl.DataFrame | None = field(default=None, compare=False)

    def tables(self) -> dict[str, pl.DataFrame]:
        return plan_tables(self) | ({} if self._pairs is None else {"pairs": self._pairs})

    def summary(self) -> str:
        return plan_summary(self)


@verb
def plan(
    *inputs: Source,
    gate: Names = None,
    expect: Roles = None,
    groups: int | None = None,
    faces_per_person: int | None = None,
    power: float = 0.8,
    calls: int | None = None,
    threshold: float | None = None,
    fmr: float | None = None,
    impostors: str = "within",
    unscored: str | None = None,
    mitigation: Source | None = None,
    normalise: bool = False,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str = "cosine",
    drop_repeats: bool = False,
    max_faces: int | None = None,
    map: Roles = None,
    where: Names = None,
    person_from: str | None = None,
    bands: Names = None,
    roles: str | None = None,
    attempt: Names = None,
    no_score: Codes = None,
    encoding: str | None = None,
    seed: int = 0,
) -> PlanResult:
    """Say how many people, faces and pairs a test needs for a gate to pass, at a fixed threshold.

    Parameters
    ----------
    *inputs
        A pilot of one system, as for `audit`: scored pairs, or embeddings with `faces`. It may be left out.
    gate
        The rules, as for `audit`: on rates, the groups' rates, their ratios to overall, and max/min.
    expect
        The true rates, such as "fnmr=0.02" or `{"fmr": 1e-5}`; "fnmr=0.02,0.03" has one for each group.
        They overrule the pilot's.
    groups
        How many groups the test has, where no input says.
    faces_per_person
        Default: as many as give the pilot's genuine pairs a person, or as `faces` has; else 2.
    power
        The chance of passing to aim for.
    calls
        List at most this many pairs of `faces` to send to a service. A pilot must then be scored pairs.
    threshold
        The one that will be deployed, in the input's units.
    fmr
        Set the threshold on the pilot, for this FMR.
    impostors
        "within" (default) counts impostor pairs inside a group only, and "all" every one.
    unscored
        "apart" or "non-match", as the audit will be told.
    mitigation
        Read the pilot after this mitigation.
    normalise
        Whether embeddings are scaled to unit length before a distance.
    faces
        The table of the pilot's embeddings; with `calls` or no pilot, of the faces that you have.
    pairs
        Lists of the pairs of embeddings to score, in place of all.
    people
        A table of attributes, joined by person.
    templates
        IJB's list, which pools embeddings before they are scored.
    genuine
        A list of genuine scores, or several, in place of `inputs`.
    impostor
        The impostor scores for each `genuine`.
    group
        The attributes to group by, crossed.
    score
        The score columns. Default: all.
    columns
        The columns of a file without a header.
    format
        The layout's name, where it is not to be told from the file.
    group_by_file
        Whether each table, or each list of pairs, is a group.
    distance
        Whether a table's lower scores are more alike.
    metric
        cosine (default), euclidean or sqeuclidean.
    drop_repeats
        Leave out self-pairs and repeated pairs.
    max_faces
        Keep at most this many faces a person.
    map
        Which column has which role, such as `{"label": "truth"}` or "label=truth".
    where
        Keep only the rows that meet these, such as "site=north" or "label!=spoof".
    person_from
        A regular expression, whose first group finds the person in a face's name.
    bands
        Cuts a number or a time into groups, such as "age=30,60" or "time=month".
    roles
        The column that says which faces are a `reference` and which a `probe`. Only those meet.
    attempt
        The columns that describe an attempt, such as its camera, and not a person.
    no_score
        Scores that stand for a failed comparison, such as -1; or "none" if there are none.
    encoding
        The text files' encoding, as for `audit`.
    seed
        For the simulation, and the list.

    Returns
    -------
    PlanResult

    Raises
    ------
    InputError
        If a rule cannot be planned for, lacks a rate, or could never pass at these rates.

    Examples
    --------
    >>> result = evenface.plan("out/inputs/scores.csv", fmr=0.01, gate="group_fnmr<=0.3")
    """
    options = audit_options(locals() | {"inputs": inputs or None}, None)
    rules = parse_rules(options.gate, has_point=True, has_baseline=True)
    refuse_unplannable(rules)
    given = parse_expected(names(expect))
    _check(options, power, faces_per_person, calls)
    pilot, reading, album = _read(options, calls)
    assumed = assumptions_of(pilot, album, given, groups, options)
    demands = list(demands_of(rules, assumed.expected, assumed.groups, options.unscored))
    for demand in demands:
        source = "the pilot's rates" if assumed.is_pilots(demand.kind) else "the expected rates"
        refuse_if_hopeless(demand, assumed.groups, assumed.scheme.overall, source)
    trial, count = Trial(demands, assumed.clustering, assumed.scheme, power, seed), len(assumed.groups)

    start = (
        album.cohorts() if album else pilot.cohorts if pilot and len(pilot.cohorts or ()) == count else None
    )
    listed = None if calls is None or start is None else _listed(start, calls, trial)
    each = faces_per_person or (_usual_faces(start) if album and start else pilot.faces if pilot else 2)
    each = min(each, sizing.MOST_FACES)
    needed = sizing.people_needed(trial, count, each)
    test = sizing.equal_groups(count, needed, each)
    at_hand = listed or start or sizing.equal_groups(count, max(needed // 2, 2), each)
    size, passes = sizing.size_of(test, trial), trial.passes(test)
    doubt = assumed.in_doubt(demands, test)
    sent = listed and _sent(listed, assumed.groups, trial)
    deployed = pilot.threshold if pilot else threshold
    own = {
        "expect": names(expect),
        "groups": groups,
        "faces_per_person": faces_per_person,
        "power": power,
        "calls": calls,
    }
    sources = [source for source in (reading, album) if source]
    return PlanResult(
        people_per_group=needed,
        faces_per_person=each,
        groups=count,
        genuine_pairs=size.genuine_pairs,
        impostor_pairs=size.impostor_pairs,
        power=size.power,
        target_power=power,
        rule_power={
            rule.text: float(passes[[demand.rule is rule for demand in demands]].all(axis=0).mean())
            for rule in rules
        },
        people_range=doubt and sizing.people_range(trial, test, doubt),
        threshold=deployed,
        rates=assumed.rates(),
        start=sizing.size_of(at_hand, trial),
        start_from="list" if listed else "half" if start is None else "faces" if album else "pilot",
        alternatives=()
        if trial.power(at_hand) >= power
        else tuple(sizing.alternatives(trial, at_hand, test)),
        pairs_to_send=sent or None,
        findings=(
            *(finding for source in sources for finding in source.findings),
            *assumed.findings(demands, [test, *([listed] if listed else [])], options),
            *(_short(sent, power) if sent else ()),
        ),
        provenance=provenance(
            (file for source in sources for file in source.files), plain(options.settings() | own), seed, {}
        ),
        _next=_audit_of_test(options, reading, deployed, listed=bool(listed)),
        _pairs=pair_table(album, listed, seed) if album and listed else None,
    )


def _has_pilot(options: AuditOptions) -> bool:
    return bool(options.inputs) or options.genuine is not None or options.impostor is not None


def _check(options: AuditOptions, power: float, faces: int | None, calls: int | None) -> None:
    used = {
        "seed",
        "distance",
        "no_score",
        "group",
        "roles",
        *(_OF_FACES if options.faces is not None else ()),
    }
    idle = [
        f.name
        for f in fields(ReadOptions)
        if f.name not in used and getattr(options, f.name) is not f.default
    ]
    idle = [name for name in idle if name in FILES or getattr(options, name) != getattr(ReadOptions, name)]
    idle += ["fmr"] * bool(options.fmr) + ["mitigation"] * (options.mitigation is not None)
    faults = (
        (not 0 < power < 1, f"--power {power:g} is not between 0 and 1", "Give a chance, such as 0.8."),
        (
            power > _MOST_POWER,
            f"--power {power:g} is more than simulation can show",
            f"Give {_MOST_POWER} or less.",
        ),
        (
            faces is not None and not 2 <= faces <= sizing.MOST_FACES,
            f"--faces-per-person cannot be {faces}",
            f"Give 2 to {sizing.MOST_FACES:,}: a genuine pair takes two faces.",
        ),
        (
            bool(idle) and not _has_pilot(options),
            f"--{idle and idle[0].replace('_', '-')} is about a pilot, and there is none",
            "Give the pilot, or leave it out and say what you expect, like --expect fmr=1e-5.",
        ),
        (
            calls is not None and options.faces is None,
            "--calls lists pairs of your faces, and there is no table of them",
            "Add --faces TABLE, with the columns face and person.",
        ),
        (
            calls is not None
            and (options.impostors == "all" or options.roles is not None or bool(options.attempt)),
            "--calls pairs all faces of a group, which rules out --impostors all, --roles and --attempt",
            "Leave that flag out.",
        ),
        ((calls or 0) > MOST_CALLS, f"--calls is above the limit of {MOST_CALLS:,}", "Give fewer."),
    )
    for wrong, problem, remedy in faults:
        if wrong:
            raise InputError(problem, remedy)


def _read(options: AuditOptions, calls: int | None) -> tuple[Pilot | None, Reading | None, Album | None]:
    if not _has_pilot(options):
        return None, None, None if options.faces is None else read_album(options, named=calls is not None)
    if calls is None:
        return *read_pilot(options), None
    # --map and --where name the columns of one table, and the pilot is read first.
    try:
        pilot, reading = read_pilot(replace(options, faces=None))
    except InputError as error:
        error.remedy += " With --calls, --faces is the faces to list, so the pilot must be scored pairs."
        raise
    return pilot, reading, read_album(replace(options, map=(), where=(), format=None, columns=()), named=True)


def _usual_faces(test: Test) -> int:
    """The median, among people with a genuine pair."""
    faces = np.concatenate([np.repeat(cohort.faces, np.array(cohort.people, int)) for cohort in test])
    return round(float(np.median(faces[faces > 1])))


def _listed(cohorts: Test, calls: int, trial: Trial) -> Test:
    if calls < 2 * len(cohorts):
        raise InputError(
            f"--calls {calls} is too few to give every group a genuine and an impostor pair",
            f"That takes {2 * len(cohorts)}, and a gate far more: leave out --calls to see how many pairs.",
        )
    return allocate(cohorts, calls, trial)


def _sent(listed: Test, groups: Sequence[str], trial: Trial) -> PairsToSend:
    by_group = {
        name: GroupCalls(round(cohort.size), round(cohort.genuine), round(cohort.impostor))
        for name, cohort in zip(groups, listed, strict=True)
    }
    calls = sum(each.genuine_pairs + each.impostor_pairs for each in by_group.values())
    return PairsToSend(calls, trial.power(listed), by_group)


def _short(sent: PairsToSend, power: float) -> Iterator[Finding]:
    if sent.power < power:
        message = f"The list's power is {sent.power:.0%}, not {power:.0%}. Enlarge it before you pay for it."
        yield Finding("too-few-calls", "warning", message)


def _audit_of_test(
    options: AuditOptions, reading: Reading | None, threshold: float | None, *, listed: bool
) -> Step:
    """The audit that the plan is for. It reads its input as the pilot was read, or else is of the list."""
    flags = changed(options, _OF_SCORES if listed else (*_OF_INPUT, *_OF_SCORES))
    flags |= {
        "mitigation": file_for(options.mitigation, "FIX.safetensors"),
        "threshold": Blank("THRESHOLD") if threshold is None else threshold,
        "gate": options.gate,
        "out": "audit",
    }
    if listed:
        return Step("fill the list's score column and audit it", "audit", (LIST_FILE,), flags)
    if reading is not None and isinstance(reading.parts[0], EmbeddedFaces):
        return Step("audit the test", "audit", (Blank("TEST.npy"),), {"faces": Blank("TEST.csv"), **flags})
    return Step("audit the test", "audit", (Blank("TEST.csv"),), flags)
