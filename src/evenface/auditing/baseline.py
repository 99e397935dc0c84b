"""What the other systems are judged against: one of them, or a saved audit."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from evenface.auditing.across_groups import judged_across
from evenface.auditing.result import Audit, GateCheck
from evenface.auditing.rises import Evidence, growths_of, rise_checks
from evenface.auditing.rules import RISES, Rule
from evenface.auditing.suspects import GenuineCounts
from evenface.auditing.systems import AuditedSystem
from evenface.auditing.thresholds import unknown_system
from evenface.auditing.unlimited_rises import uncounted_rises
from evenface.auditing.vetoes import (
    AT_CHANCE,
    OTHER_ROWS,
    in_saved_findings,
    warned_of_chance,
    without_account,
)
from evenface.core.data import EmbeddedFaces, Reading
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.paths import spelled
from evenface.core.plain import plain
from evenface.core.policy import Policy
from evenface.core.provenance import InputFile, Note
from evenface.core.saved import as_result, saved_bytes, saved_fields
from evenface.core.words import listing
from evenface.findings.auditing import baseline_has_other_rows, baseline_is_not_paired
from evenface.findings.notes import input_file
from evenface.metrics.differences import independent_difference, same_people
from evenface.metrics.results import Difference, OperatingPoint, System
from evenface.metrics.system import differences
from evenface.options.auditing import AuditOptions
from evenface.options.config import saved_audit

# What an operating point is matched by: its flag, and that flag's value.
_Key = tuple[str, float]
# `--baseline none` makes two systems of one input, which have these names.
MITIGATED, UNMITIGATED = "mitigated", "unmitigated"
# The options that choose which of an input's rows are audited.
_SELECTING = ("where", "max_faces", "drop_repeats", "roles", "held_out")


@dataclass(frozen=True)
class Changes:
    """How the systems differ from the baseline, and how the rules on a rise came out."""

    differences: tuple[Difference, ...]
    checks: tuple[GateCheck, ...] = ()
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Baseline:
    """One of this audit's systems, called `name`; or a `saved` audit, whose file is called `name`.

    `system` is the one to take from a saved audit, where the user wrote FILE#SYSTEM.
    """

    name: str
    saved: Audit | None = None
    file: InputFile | None = None
    system: str | None = None

    @classmethod
    def of(cls, given: object, systems: Sequence[str]) -> "Baseline":
        """Finds what `--baseline` names. A system's name wins over a file of the same name."""
        if _is_none(given, systems):
            return cls(UNMITIGATED)
        if isinstance(given, str) and given in systems:
            if len(systems) == 1:
                remedy = "Add the other's score column, or give the audit.json of the earlier version."
                raise InputError(f"the baseline {given} is the only system", remedy, code="only-system")
            return cls(given)
        path, system = saved_audit(given)
        if path is not None:
            name, content = spelled(path.name), saved_bytes(path)
        elif isinstance(given, Audit):
            name, content = "the baseline audit", msgspec.json.encode(plain(given))
        else:
            raise unknown_system("--baseline", str(given), systems, "; or give a saved audit.json")
        saved = as_result(saved_fields(content, path), Audit, path)
        note = Note("audit", {"systems": [each.name for each in saved.systems]})
        file = input_file(name, "baseline", hashlib.sha256(content).hexdigest(), len(saved.systems), note)
        return cls(name, saved, file, system)

    def check(
        self,
        groups: Mapping[str, Sequence[str]],
        thresholds: Mapping[str, Sequence[float]],
        options: AuditOptions,
        rules: Sequence[Rule],
    ) -> None:
        """Refuses, before anything is scored, what could not be compared. The mappings are by system."""
        if self.saved is None:
            for system, own in groups.items():
                self._check_groups(system, own, groups[self.name])
            return
        for system, own in groups.items():
            theirs = self._saved_system(system)
            self._check_groups(system, own, list(theirs.group_counts))
            self._check_points(theirs, _keys_asked_for(options, thresholds[system]), rules)
            self._check_unscored(theirs, options)
        if self.saved.impostors != options.impostors:
            problem = f"it counts --impostors {self.saved.impostors}"
            raise self._counted_otherwise(problem, "--impostors", self.saved.impostors)

    def check_policy(self, policy: Policy) -> None:
        """Refuses a saved audit that measured another policy."""
        if self.saved is not None and (theirs := self.saved.policy) != policy:
            raise InputError(
                f"it measured {theirs.in_words()}, and this audit {policy.in_words()}",
                "Give both the same --enrolled and --tries, or the same --transaction.",
                file=self.name,
                code="baseline-policy",
                enrolled=theirs.enrolled,
                tries=theirs.tries,
            )

    def genuine_counts(self, system: str, reading: Reading) -> GenuineCounts | None:
        """Counts the baseline's genuine pairs, unless they are the very pairs of this system."""
        if self.saved is not None:
            return _saved_counts(self._saved_system(system))
        part = next(part for part in reading.parts if any(each.name == self.name for each in part.systems))
        if part.pairs is None or any(each.name == system for each in part.systems):
            return None
        return GenuineCounts.of(part.pairs, np.flatnonzero(part.pairs.genuine))

    def changes(
        self,
        audited: Sequence[AuditedSystem],
        options: AuditOptions,
        rules: Sequence[Rule],
        recorded: Mapping[str, Any],
    ) -> Changes:
        """Sets each system against the baseline, and judges the rules on a rise.

        `recorded` has this audit's options as a saved one has them.
        """
        selected_otherwise = [] if options.different_rows else self._selected_otherwise(recorded)
        live = None if self.saved else next(each for each in audited if each.system.name == self.name)
        rises = [rule for rule in rules if rule.figure in RISES]
        found: list[Difference] = []
        checks: list[GateCheck] = []
        findings: list[Finding] = []
        for ours in audited:
            if ours is live:
                continue
            theirs = live.system if live else self._saved_system(ours.system.name)
            matches = self._matches(_keys(ours.system.operating_points), theirs)
            if live and _paired(ours, live):
                (difference,) = differences([ours], live)
            else:
                name = theirs.name if live else f"{theirs.name} in {self.name}"
                difference = _unpaired_difference(ours.system, theirs, name, matches)
            found.append(difference)
            before = [None if index is None else theirs.operating_points[index] for index in matches]
            findings += uncounted_rises(ours, before, live if difference.paired else None, options)
            if not rises:
                continue
            groups = list(ours.system.group_counts)
            evidence = (
                live.evidence if live else self._evidence(theirs, groups, options, bool(selected_otherwise))
            )
            assert ours.evidence is not None and evidence is not None
            matched = [index for index in matches if index is not None]  # all of them, as `check` made sure
            for rule in rises:
                growths = (
                    () if options.different_rows else growths_of(rule, ours.system, theirs, options.unscored)
                )
                own = rise_checks(
                    rule, ours.evidence, evidence, matched, paired=difference.paired, growths=growths
                )
                checks += judged_across(own, ours.system, options, before)
        if selected_otherwise:
            findings.append(baseline_has_other_rows(baseline=self.name, options=selected_otherwise))
        if not all(each.paired for each in found):
            findings.append(baseline_is_not_paired(baseline=self.name, saved=self.saved is not None))
        return Changes(tuple(found), tuple(checks), tuple(findings))

    def _selected_otherwise(self, recorded: Mapping[str, Any]) -> list[str]:
        """Lists the flags that select rows, and that the saved audit had at another value."""
        if self.saved is None:
            return []

        def value(options: Mapping[str, Any], name: str) -> object:
            given = options.get(name) or None
            return {"".join(each.split()) for each in given} if isinstance(given, list | tuple) else given

        theirs, declared = self.saved.provenance.options, AuditOptions.declared()
        return [declared[name].flag for name in _SELECTING if value(recorded, name) != value(theirs, name)]

    def _matches(self, ours: Sequence[_Key], theirs: System) -> list[int | None]:
        """Finds the baseline's operating point for each of ours, where it has one.

        Two versions may have different scales, so thresholds are matched by their order. But a saved audit
        may have been given other thresholds, or the same in another order, and there one of the same value
        wins.
        """
        keys = _keys(theirs.operating_points)
        matches = [keys.index(key) if key in keys and key[0] != "threshold" else None for key in ours]
        if self.saved is not None and not self.saved.provenance.options.get("threshold"):
            return matches  # any threshold there was chosen by a preset
        mine, yours = (
            [place for place, key in enumerate(each) if key[0] == "threshold"] for each in (ours, keys)
        )
        by_value = self.saved is not None and (
            len(mine) != len(yours) or all(ours[each] in keys for each in mine)
        )
        for number, place in enumerate(mine):
            if not by_value:
                matches[place] = yours[number]
            elif ours[place] in keys:
                matches[place] = keys.index(ours[place])
        return matches

    def _check_unscored(self, saved: System, options: AuditOptions) -> None:
        """Requires that both count unscored pairs as rejected, or that neither does."""
        assert self.saved is not None
        theirs = self.saved.provenance.options.get("unscored")
        if theirs == "non-match" and options.unscored != "non-match":
            raise self._counted_otherwise("it counts unscored pairs as rejected", "--unscored", "non-match")
        if theirs != "non-match" and options.unscored == "non-match" and saved.counts.unscored:
            raise InputError(
                "it leaves its unscored pairs out of its rates, and this audit counts them as rejected",
                "Audit the baseline again with --unscored non-match, or leave that flag out here.",
                file=self.name,
                code="baseline-counting",
                flag="--unscored",
                value=theirs,
            )

    def _check_groups(self, system: str, ours: Sequence[str], theirs: Sequence[str]) -> None:
        if differing := sorted(set(ours) ^ set(theirs)):
            raise InputError(
                f"the baseline has other groups than {system}: only one of them has {listing(differing)}",
                "Give both the same --group and --bands, and keep the groups they share with --where.",
                file=self.file and self.file.name,
                code="baseline-groups",
                groups=differing,
            )

    def _check_points(self, saved: System, ours: list[_Key], rules: Sequence[Rule]) -> None:
        """Requires a point in common. A rule on a rise is judged at every point, so it needs them all."""
        assert self.saved is not None
        lacking = [key for key, match in zip(ours, self._matches(ours, saved), strict=True) if match is None]
        if lacking == ours or (lacking and any(rule.figure in RISES for rule in rules)):
            given = bool(self.saved.provenance.options.get("threshold"))
            theirs = [key for key in _keys(saved.operating_points) if given or key[0] != "threshold"]
            raise InputError(
                f"it has no operating point to match {_described(lacking[0])}",
                f"It was audited at {listing(list(map(_described, theirs)))}. Ask for those, or audit it "
                "again at the threshold that it was deployed with.",
                file=self.name,
                code="baseline-points",
                lacking=lacking,
            )

    def _counted_otherwise(self, problem: str, flag: str, value: str) -> InputError:
        remedy = f"Give {flag} {value} here too."
        error = InputError(problem, remedy, file=self.name, code="baseline-counting", flag=flag, value=value)
        return error._suggesting(flag, value)

    def _saved_system(self, name: str) -> System:
        """Picks from the saved audit the system that the user named, or our namesake, or its only one."""
        assert self.saved is not None
        systems = {each.name: each for each in self.saved.systems}
        if (wanted := self.system or name) in systems:
            return systems[wanted]
        if len(systems) == 1 and self.system is None:
            return self.saved.systems[0]
        raise InputError(
            f"it has no system called {wanted}",
            f"Write --baseline '{self.name}#SYSTEM', with one of: {', '.join(systems)}.",
            file=self.name,
            code="unknown-system",
            flag="--baseline",
            system=wanted,
        )

    def _evidence(
        self, saved: System, groups: Sequence[str], options: AuditOptions, other_rows: bool
    ) -> Evidence:
        assert self.saved is not None
        cautious = saved.counts.people is None and not self.saved.provenance.options.get("independent_pairs")
        veto = OTHER_ROWS if other_rows else in_saved_findings(self.saved.findings) or without_account(saved)
        veto = veto or (AT_CHANCE if warned_of_chance(self.saved.findings, saved.name) else None)
        evidence = Evidence.saved(saved, groups, veto, cautious=cautious, both_ways=options.unscored is None)
        return evidence.doubting(self.saved.findings, groups, options.unscored)


def _is_none(given: object, systems: Sequence[str]) -> bool:
    """Tells whether a baseline is the word `none`, and not one of several systems that is called so."""
    return isinstance(given, str) and given == "none" and (given not in systems or len(systems) == 1)


def beside_unmitigated(reading: Reading, options: AuditOptions) -> Reading | None:
    """Gives the reading with its embeddings as two systems, if `--baseline none` asks for that."""
    names, part = [system.name for part in reading.parts for system in part.systems], reading.parts[0]
    if not _is_none(options.baseline, names):
        return None
    if options.mitigation is None or not isinstance(part, EmbeddedFaces):
        raise InputError(
            "--baseline none stands for the same embeddings without their mitigation",
            "Give embeddings and --mitigation FILE; or name a system, or a saved audit.json.",
            code="needs-mitigation",
        )
    if len(names) > 1:
        raise InputError(
            "--baseline none takes one system's embeddings, since a mitigation is fitted to one encoder",
            "Give one, or pick it with --map embedding=COLUMN.",
            code="several-systems",
        )
    systems = tuple(replace(part.systems[0], name=name) for name in (MITIGATED, UNMITIGATED))
    return replace(reading, parts=(replace(part, systems=systems),))


def _saved_counts(saved: System) -> GenuineCounts | None:
    """Counts a saved system's genuine pairs. An audit of release 0.1.0 does not tell those with no group."""
    point = next((each for each in saved.operating_points if each.threshold is not None), None)
    if point is None:
        return None
    if not point.groups:
        return GenuineCounts({None: point.overall.rejection.trials})
    set_aside = () if saved.account is None else saved.account.set_aside
    ungrouped = sum(each.genuine_pairs for each in set_aside if each.reason == "no-group")
    return GenuineCounts(
        {None: ungrouped} | {name: own.rejection.trials for name, own in point.groups.items()}
    )


def _keys(points: Sequence[OperatingPoint]) -> list[_Key]:
    """Gives the key of each operating point that was measured."""
    keys: list[_Key] = []
    for point in points:
        if point.target_fmr is not None:
            keys.append(("fmr", point.target_fmr))
        elif point.target_fnmr is not None:
            keys.append(("fnmr", point.target_fnmr))
        elif point.certified_fmr is not None:
            keys.append(("certify", point.certified_fmr))
        else:
            assert point.threshold is not None
            keys.append(("threshold", point.threshold))
    return keys


def _keys_asked_for(options: AuditOptions, thresholds: Sequence[float]) -> list[_Key]:
    """Gives the key of each operating point that will be measured."""
    return [
        *(("fmr", each) for each in options.targets),
        *(("fnmr", each) for each in options.fnmr),
        *(("threshold", each) for each in thresholds),
        *(("certify", each) for each in options.certify),
    ]


def _described(key: _Key) -> str:
    flag, value = key
    return f"--{flag} {value:g}"


def _paired(ours: AuditedSystem, theirs: AuditedSystem) -> bool:
    """Says whether two systems were scored on the same people. The order of their rows does not matter."""
    if ours.points[0].fnmr.subsets.person_index is theirs.points[0].fnmr.subsets.person_index:
        return True
    same_ids = ours.people is not None and ours.people == theirs.people
    return same_ids and same_people(ours.points[0], theirs.points[0])


def _unpaired_difference(
    ours: System, theirs: System, name: str, matches: Sequence[int | None]
) -> Difference:
    """Subtracts a baseline that is taken as independent. `matches` has its point for each of ours, if any."""
    points = (None if index is None else theirs.operating_points[index] for index in matches)
    changes = tuple(map(independent_difference, ours.operating_points, points))
    return Difference(ours.name, name, changes, paired=False)
