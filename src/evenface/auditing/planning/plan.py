"""`plan`: how large must a test be, for its gate to pass?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from evenface.auditing.planning import report, sizing
from evenface.auditing.planning.allocation import allocate
from evenface.auditing.planning.assumptions import assumptions_of
from evenface.auditing.planning.cohorts import Test
from evenface.auditing.planning.demands import demands_of, refuse_if_hopeless, refuse_unplannable
from evenface.auditing.planning.expectations import parse_expected
from evenface.auditing.planning.listing import MOST_CALLS, FacesAtHand, pair_table, read_faces_at_hand
from evenface.auditing.planning.pilot import Pilot, read_pilot
from evenface.auditing.planning.power import Simulator
from evenface.auditing.planning.result import GroupCalls, PairsToSend, Plan
from evenface.auditing.rules import Rule, parse_rules
from evenface.core.data import Reading
from evenface.core.errors import InputError
from evenface.core.provenance import provenance
from evenface.findings.planning import list_falls_short_of_power
from evenface.options.auditing import PlanOptions
from evenface.options.inputs import InputOptions
from evenface.render.document import Block
from evenface.render.result import Result

if TYPE_CHECKING:
    from evenface.render.answer import Answer

_MOST_POWER = 0.999  # it takes 10,000 simulated tests of each size to show this much
# The input options that mean something without a pilot: always, and for reading a table of faces.
_WITHOUT_PILOT = ("seed", "distance", "no_score", "group", "roles")
_OF_FACES = ("faces", "people", "map", "where", "person_from", "bands", "max_faces", "not_null", "encoding")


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

    _TABLES = ("sizes", "rates")
    _PRODUCTS = (report.LIST_FILE,)

    _pairs: pl.DataFrame | None = field(default=None, compare=False)

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = report.plan_frames(self)
        if self._pairs is not None:
            tables["pairs"] = self._pairs
        return tables

    def to_frame(self, table: str | None = None) -> pl.DataFrame:
        if table == "pairs" and self.pairs_to_send:
            return self._product(self._pairs, report.LIST_FILE)
        return super().to_frame(table)

    def summary(self) -> str:
        return report.plan_summary(self)

    def _private(self, names: Collection[str]) -> Collection[str]:
        return self._PRODUCTS

    def _answer(self, out: Path | None) -> "Answer":
        from evenface.render.answer import Answer

        return Answer([report.summary_paragraph(self)], table=lambda _: report.sizes_table(self))

    def _detail(self, out: Path | None) -> list[Block]:
        return [report.summary_paragraph(self), report.sizes_table(self), *report.detail_tables(self)]


def plan(options: PlanOptions) -> PlanResult:
    """Does the work of `evenface.plan`."""
    rules = parse_rules(options.gate, has_point=True, has_baseline=True)
    refuse_unplannable(rules)
    given = parse_expected(options.expect)
    _check_limits(options)
    _check_combinations(options)
    pilot, reading, at_hand = _read(options, rules)

    assumed = assumptions_of(pilot, at_hand, given, options)
    groups = len(assumed.groups)
    demands = list(demands_of(rules, assumed.expected, assumed.groups, options.unscored))
    for demand in demands:
        from_pilot = assumed.is_from_pilot(demand.kind)
        refuse_if_hopeless(demand, assumed.groups, assumed.scheme.overall_fmr_factor, from_pilot=from_pilot)
    simulator = Simulator(demands, assumed.clustering, assumed.scheme, options.power, options.seed)

    listed, sent, pairs = None, None, None
    if at_hand and options.calls is not None:
        listed = allocate(at_hand.cohorts(), options.calls, simulator)
        sent = _pairs_to_send(listed, assumed.groups, simulator)
        pairs = pair_table(at_hand, listed, options.seed)

    faces = options.faces_per_person or min(_usual_faces(pilot, at_hand), sizing.MOST_FACES)
    people = sizing.people_needed(simulator, groups, faces)
    planned = sizing.equal_groups(groups, people, faces)
    size, in_doubt = sizing.size_of(planned, simulator), assumed.in_doubt(demands, planned)
    half = sizing.equal_groups(groups, max(people // 2, 2), faces)
    start, start_from = _start(listed, at_hand, pilot, half)
    start_size = sizing.size_of(start, simulator)
    is_enough = start_size.power >= options.power

    sources = [source for source in (reading, at_hand) if source]
    findings = [finding for source in sources for finding in source.findings]
    findings += assumed.findings(demands, [planned, listed] if listed else [planned], options)
    if sent and sent.power < options.power:
        findings.append(list_falls_short_of_power(power=sent.power, target_power=options.power))
    files = [file for source in sources for file in source.files]
    return PlanResult(
        people_per_group=people,
        faces_per_person=faces,
        groups=groups,
        genuine_pairs=size.genuine_pairs,
        impostor_pairs=size.impostor_pairs,
        power=size.power,
        target_power=options.power,
        rule_power={rule.text: _power_of_rule(rule, planned, simulator) for rule in rules},
        people_range=sizing.people_range(simulator, planned, in_doubt) if in_doubt else None,
        threshold=pilot.threshold if pilot else options.threshold,
        rates=assumed.rates(),
        start=start_size,
        start_from=start_from,
        alternatives=() if is_enough else tuple(sizing.alternatives(simulator, start, planned)),
        pairs_to_send=sent,
        findings=tuple(findings),
        provenance=provenance(
            files, _recorded(options) | {"where": options.selection(files)}, options.seed, {}
        ),
        _pairs=pairs,
    )


def _recorded(options: PlanOptions) -> dict[str, Any]:
    """Gives the options for the provenance. Its format has these four as the pilot's audit has them."""
    of_audit = options.audit_of_pilot().recorded()
    as_in_audit = {name: of_audit[name] for name in ("fmr", "threshold", "identification", "names")}
    return options.recorded() | as_in_audit


def _has_pilot(options: PlanOptions) -> bool:
    return bool(options.inputs) or options.genuine is not None or options.impostor is not None


def _check_limits(options: PlanOptions) -> None:
    """Refuses a number that is beyond what can be simulated or listed."""
    faces = options.faces_per_person
    if options.power > _MOST_POWER:
        problem = f"--power {options.power:g} is more than simulation can show"
        raise InputError(problem, f"Give {_MOST_POWER} or less.", code="bad-option", option="power")
    if faces is not None and not 2 <= faces <= sizing.MOST_FACES:
        raise InputError(
            f"--faces-per-person cannot be {faces}",
            f"Give 2 to {sizing.MOST_FACES:,}: a genuine pair takes two faces.",
            code="bad-option",
            option="faces_per_person",
        )
    if options.calls is not None and options.calls > MOST_CALLS:
        problem = f"--calls is above the limit of {MOST_CALLS:,}"
        raise InputError(problem, "Give fewer.", code="bad-option", option="calls")


def _check_combinations(options: PlanOptions) -> None:
    """Refuses an option that would have no effect, or that another rules out."""
    if options.has_policy or options.transaction is not None:
        name = next(
            name for name in ("transaction", "tries", "enrolled") if getattr(options, name) not in (None, 1)
        )
        raise InputError(
            f"a plan is for one photo and one try, so it cannot take --{name}",
            "Leave it out. To see what a policy's test can show, audit the pilot with it.",
            code="policy-not-planned",
            option=name,
        )
    if not _has_pilot(options):
        used = _WITHOUT_PILOT if options.faces is None else (*_WITHOUT_PILOT, *_OF_FACES)
        unused = [name for name in options.changed(InputOptions) if name not in used]
        unused += [name for name in ("fmr", "mitigation") if getattr(options, name) is not None]
        unused += ["held_out"] if options.held_out else []
        if unused:
            raise InputError(
                f"{options.declared()[unused[0]].flag} is about a pilot, and there is none",
                "Give the pilot, or leave it out and say what you expect, like --expect fmr=1e-5.",
                code="needs-pilot",
                option=unused[0],
            )
    if options.calls is None:
        return
    if options.faces is None:
        raise InputError(
            "--calls lists pairs of your faces, and there is no table of them",
            "Add --faces TABLE, with the columns face and person.",
            code="needs-faces",
        )
    if options.impostors == "all" or options.roles is not None or options.attempt:
        raise InputError(
            "--calls pairs all faces of a group, which rules out --impostors all, --roles and --attempt",
            "Leave that flag out.",
            code="conflicting-options",
        )


def _read(
    options: PlanOptions, rules: Sequence[Rule]
) -> tuple[Pilot | None, Reading | None, FacesAtHand | None]:
    """Reads the pilot and the faces at hand. Without `--calls`, a pilot's `--faces` are of its embeddings."""
    if not _has_pilot(options):
        if options.faces is None:
            return None, None, None
        return None, None, read_faces_at_hand(options, to_list=options.calls is not None)
    if options.calls is None:
        return *read_pilot(options.audit_of_pilot(), rules), None
    try:
        pilot, reading = read_pilot(replace(options, faces=None).audit_of_pilot(), rules)
    except InputError as error:
        if error.code not in ("no-faces", "no-header"):
            raise
        raise InputError(
            "with --calls, --faces is the faces to list, so the pilot must be a table of scored pairs",
            "Give the pilot as such a table, with a header, or give its rates with --expect.",
            file=error.file,
            code=error.code,
        ) from error
    # These options name the columns of one table, which is the pilot's.
    of_faces = replace(options, map=(), where=(), format=None, columns=())
    return pilot, reading, read_faces_at_hand(of_faces, to_list=True)


def _usual_faces(pilot: Pilot | None, at_hand: FacesAtHand | None) -> int:
    """Gives the default for `--faces-per-person`. Of faces at hand it is the median, where there are two."""
    if at_hand:
        cohorts = at_hand.cohorts()
        faces = np.concatenate([np.repeat(cohort.faces, np.array(cohort.people, int)) for cohort in cohorts])
        return round(float(np.median(faces[faces > 1])))
    return pilot.usual_faces if pilot else 2


def _start(
    listed: Test | None, at_hand: FacesAtHand | None, pilot: Pilot | None, half: Test
) -> tuple[Test, Literal["list", "faces", "pilot", "half"]]:
    """Picks the test that the alternatives add to, and says which it is."""
    if listed:
        return listed, "list"
    if at_hand:
        return at_hand.cohorts(), "faces"
    if pilot and pilot.cohorts and len(pilot.cohorts) == len(half):
        return pilot.cohorts, "pilot"
    return half, "half"


def _power_of_rule(rule: Rule, test: Test, simulator: Simulator) -> float:
    """Gives the chance that a test passes this one rule, which may have two demands."""
    own = [demand.rule is rule for demand in simulator.demands]
    return float(simulator.outcomes(test)[own].all(axis=0).mean())


def _pairs_to_send(listed: Test, groups: Sequence[str], simulator: Simulator) -> PairsToSend:
    """Describes the list of pairs for the result, with its power."""
    by_group = {
        name: GroupCalls(round(cohort.size), round(cohort.genuine), round(cohort.impostor))
        for name, cohort in zip(groups, listed, strict=True)
    }
    calls = sum(each.genuine_pairs + each.impostor_pairs for each in by_group.values())
    return PairsToSend(calls, simulator.power(listed), by_group)
