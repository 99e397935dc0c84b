"""What keeps a system from passing a gate, whatever its figures: signs that they measure a mistake.

These are the mistakes that are in no particular pairs. Pairs that are in doubt are for `countings`.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from evenface.auditing.rules import Rule
from evenface.checks.scores import at_chance
from evenface.core.estimates import Finding
from evenface.findings.auditing import REASONS
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.operating_point import NOT_CERTIFIED, NOT_REACHED
from evenface.metrics.results import AccuracyTable, OperatingPoint, System
from evenface.options.auditing import AuditOptions
from evenface.read.pairs.separation import NEAR_CHANCE_AUC

_FEWEST_GENUINE = 30  # pairs, to say of one group that it is at chance
_AUC_SAMPLE = 10_000  # genuine scores, which is plenty to tell an AUC from chance
_ANY_IMPOSTOR, _NO_GENUINE = 0.9, 0.99  # the FMR and FNMR from which a threshold decides nothing
_CHANCE_EER = 0.43  # where normal scores have the AUC that counts as near chance
# Normal scores with the AUC that counts as near chance have means this many standard deviations apart.
_CHANCE_DISTANCE = float(np.sqrt(2) * special.ndtri(NEAR_CHANCE_AUC))
_TIED_MATCHES = 10  # as many as an audit lists
_AT_CHANCE = "the system can hardly tell genuine pairs from impostor pairs"
# Warnings on the input, after which no figure can be trusted.
_DOUBTS = ("label-is-decision", "scores-are-labels", "fitted-people")


class Veto(NamedTuple):
    """Why a rule cannot pass: as the `cause` of a check, and as its `reason`."""

    cause: str
    reason: str


AT_CHANCE = Veto("near-chance", REASONS["near-chance"])
NO_THRESHOLD = Veto("not-certified", NOT_CERTIFIED)
GROUP_THRESHOLDS = Veto(
    "group-thresholds",
    "the preset requires one threshold for everyone, and this mitigation has one for each group",
)
ONE_TRY = Veto("strangers-had-one-try", REASONS["strangers-had-one-try"])
UNKNOWN_RATES = Veto(
    "under-floor",
    "the threshold is looser than every score, so pairs with no score may match: test at a threshold inside "
    "the range of the scores",
)
FEWER_ROWS = Veto(
    "other-rows",
    "many of the baseline's pairs are missing here: add them, or give --different-rows if they are left out "
    "on purpose",
)
OTHER_ROWS = Veto(
    "other-rows",
    "other options chose which rows to audit: give both audits the same options, or give --different-rows "
    "if the rows differ on purpose",
)


def no_threshold(point: OperatingPoint) -> Veto:
    """Says why an operating point, or the baseline's that matches it, has no threshold."""
    return NO_THRESHOLD if point.target_fnmr is None else Veto("fnmr-not-reached", NOT_REACHED)


def in_findings(findings: Sequence[Finding], systems: int) -> Veto | None:
    """Finds what the checks of the input hold against every system."""
    # With several systems, one at chance must not stop the others: see `warned_of_chance`.
    if systems == 1 and at_chance(findings):
        return AT_CHANCE
    return _first_warning(findings, _DOUBTS)


def warned_of_chance(findings: Sequence[Finding], system: str) -> bool:
    """Tells whether the checks of the input, which see every pair, found this system near chance."""
    return at_chance(each for each in findings if each.fields.get("system") == system)


def in_saved_findings(findings: Sequence[Finding]) -> Veto | None:
    """Finds the same in a saved audit."""
    return _first_warning(findings, _DOUBTS)


def without_account(saved: System) -> Veto | None:
    """Vetoes an audit of release 0.1.0 whose worst false matches all tie, as with a failure code."""
    scores = [pair.score for pair in saved.worst.false_matches] if saved.worst else []
    if saved.account is None and len(scores) >= _TIED_MATCHES and len(set(scores)) == 1:
        return Veto(
            "older-audit",
            "the worst false matches all have one score, which may mean a failed comparison, and release "
            "0.1.0 did not check that: audit it again",
        )
    return None


def _first_warning(findings: Sequence[Finding], codes: Sequence[str]) -> Veto | None:
    warned = {finding.code for finding in findings if finding.severity == "warning"}
    return next((Veto(code, REASONS[code]) for code in codes if code in warned), None)


def near_chance(error_rates: ErrorRates, options: AuditOptions) -> Veto | None:
    """Vetoes a system whose AUC is near chance, overall or in any group, among the scored pairs."""
    impostors, genuine = error_rates.impostors, error_rates.genuine
    for subset in range(len(error_rates.groups) + 1):
        same, different = genuine.subset_scores[subset].scores, impostors.subset_scores[subset]
        same = same[same.searchsorted(-np.inf, "right") :]  # rejected pairs with no score are at -inf
        scored = different.at_least(np.finfo(float).min)
        if not scored or len(same) < (_FEWEST_GENUINE if subset else 1):
            continue
        # Rejections that fall mostly on impostors, as below a floor, themselves tell people apart. Their own
        # AUC is a half, plus half of the difference between the two shares.
        blank_impostors = impostors.unscored[subset] / (impostors.unscored[subset] + scored)
        blank_genuine = genuine.unscored[subset] / (genuine.unscored[subset] + len(same))
        blanks_tell = blank_impostors - blank_genuine >= 2 * NEAR_CHANCE_AUC - 1
        if blanks_tell and options.unscored == "non-match":
            continue
        # Of many scores, the middle one of each run of a few stands for the rest.
        same = same[len(same) // (2 * _AUC_SAMPLE) :: len(same) // _AUC_SAMPLE + 1]
        beaten = different.at_least(same) + different.at_least(np.nextafter(same, np.inf))  # a tie is half
        if (auc := 1 - beaten.mean() / (2 * scored)) < NEAR_CHANCE_AUC:
            where = " in one of the groups" if subset else ""
            hint = "; if pairs with no score were refused, give --unscored non-match" if blanks_tell else ""
            return Veto("near-chance", f"{_AT_CHANCE}{where} (AUC {auc:.2f}){hint}")
    return None


def accepts_at(point: Point) -> Literal["every", "no"] | None:
    """Says whether a threshold accepts nearly every pair, or nearly no pair, as in the wrong units."""
    return _accepts(point.fmr.fixed.intervals.value[0], point.fnmr.fixed.intervals.value[0])


def idle_threshold(point: Point) -> Veto | None:
    """Vetoes a threshold that decides nothing: it is beyond the scores, or treats all pairs alike."""
    return _idle(point.fmr.fixed.intervals.value[0], point.fnmr.fixed.intervals.value[0])


def of_report(system: System, point: OperatingPoint) -> Veto | None:
    """Looks for the same two signs in a saved audit, as far as it shows them."""
    if any((each.value or 0) > _CHANCE_EER for each in (system.eer, *system.group_eer.values())):
        return Veto("near-chance", _AT_CHANCE)
    fmr, fnmr = (
        np.nan if rate.value is None else rate.value for rate in (point.overall.fmr, point.overall.fnmr)
    )
    return _idle(fmr, fnmr)


def _accepts(fmr: float, fnmr: float) -> Literal["every", "no"] | None:
    """Reads it from the two rates. One is NaN where there are no pairs of its kind."""
    if fmr >= _ANY_IMPOSTOR or (np.isnan(fmr) and fnmr == 0):
        return "every"
    if fnmr >= _NO_GENUINE or (np.isnan(fnmr) and fmr == 0):
        return "no"
    return None


def _idle(fmr: float, fnmr: float) -> Veto | None:
    if accepts := _accepts(fmr, fnmr):
        reason = f"the threshold is beyond the scores: it accepts {accepts} pair, or almost {accepts} pair"
        return Veto("idle-threshold", reason)
    if special.ndtri(1 - fnmr) - special.ndtri(fmr) < _CHANCE_DISTANCE:
        return Veto("near-chance", f"at this threshold {_AT_CHANCE}")
    return None


def trivial_accuracy(rule: Rule, table: AccuracyTable | None) -> Veto | None:
    """Vetoes a rule on accuracy that a system would pass by giving every pair the same answer."""
    share = table and table.impostor_share
    if share and not rule.is_ceiling and rule.holds(max(share, 1 - share)):
        return Veto(
            "trivial",
            f"a system that gave every pair the same answer would pass too, since {share:.0%} of the pairs "
            "are impostor pairs",
        )
    return None
