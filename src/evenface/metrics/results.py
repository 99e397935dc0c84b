"""What an audit found. Field names are the keys of its JSON.

Thresholds and scores are in the input's own units. Without groups, every by-group mapping is empty.
"""

from dataclasses import dataclass, field
from typing import Literal

from evenface.core.estimates import Estimate, Rate
from evenface.metrics.identification.results import Identification


@dataclass(frozen=True)
class Rates:
    """Errors at one threshold.

    Attributes
    ----------
    fmr
        False matches among scored impostor pairs.
    fnmr
        False non-matches among scored genuine pairs.
    unscored
        Pairs of either kind with no score.
    tpr
        1 − FNMR.
    rejection
        FNMR with unscored genuine pairs counted as rejected.

    Examples
    --------
    >>> point = evenface.audit("out/inputs/scores.csv", fmr=0.01).systems[0].operating_points[0]
    >>> point.overall.fmr.value <= 0.01
    True
    """

    fmr: Rate
    fnmr: Rate
    unscored: int
    tpr: Estimate
    rejection: Rate


@dataclass(frozen=True)
class GroupRates(Rates):
    """One group's `Rates`.

    Attributes
    ----------
    percent_error
        How far its FMR is above the overall FMR, in percent of that (the paper's Eq. 8).

    Examples
    --------
    >>> point = evenface.audit("out/inputs/scores.csv", fmr=0.01).systems[0].operating_points[0]
    >>> point.groups["asian_female"].percent_error.low > 0
    True
    """

    percent_error: Estimate


@dataclass(frozen=True)
class Gap:
    """The groups with the highest and lowest rate, and whether any two differ by more than chance.

    `p_value` allows for all pairs of groups. `beyond_chance` also allows for every rate, operating
    point and system in the audit: only then may a verdict claim a disparity. `surest` names the higher
    and lower group of the best-established difference, which a small noisy group can keep from being
    `worst` and `best`.
    """

    worst: str | None
    best: str | None
    p_value: float | None
    beyond_chance: bool
    surest: tuple[str, str] | None


@dataclass(frozen=True)
class Support:
    """Whether the data can measure a target FMR, and about how much would (None where there is enough).

    `independent_errors` is what the thinnest group's expected errors are worth, given that they share people.
    """

    supported: bool
    expected_errors: float
    independent_errors: float
    impostor_pairs_needed: int | None
    people_needed: int | None
    unsupported_groups: tuple[str, ...]


@dataclass(frozen=True)
class HeldOutRates:
    """Error rates on folds that the threshold was not set on. `threshold` is the mean over folds."""

    threshold: float | None
    fmr: Rate
    fnmr: Rate


@dataclass(frozen=True)
class ThresholdRule:
    """A threshold rule set on some folds and judged on the others."""

    overall: HeldOutRates
    groups: dict[str, HeldOutRates]
    fmr_max_min: Estimate
    fnmr_max_min: Estimate


@dataclass(frozen=True)
class Certificate:
    """The evidence for a certified threshold: the one-sided 95% upper bound of FMR, `overall` and by group.

    `binding_group` is the first whose bound would pass the limit at a looser threshold. Where none is
    `shown`, `reason` says why, the bounds are the lowest that the data allows, and the test that is needed
    has the groups' shares and pairs people as this one does.
    """

    shown: bool
    reason: str | None
    binding_group: str | None
    overall: float | None
    groups: dict[str, float | None]
    people_needed: int | None = None
    impostor_pairs_needed: int | None = None


@dataclass(frozen=True)
class AdjustedRates:
    """One group's rates, standardised over the strata."""

    fmr: Estimate
    fnmr: Estimate


@dataclass(frozen=True)
class StratumRates:
    """One group's rates in one stratum."""

    fmr: Rate
    fnmr: Rate


@dataclass(frozen=True)
class Stratum:
    """One value of the covariate. Its shares of all groups' pairs are the weights of FMR and of FNMR."""

    impostor_share: float
    genuine_share: float
    groups: dict[str, StratumRates]


Answer = Literal["explains", "does-not-explain", "cannot-tell"]
Why = Literal[
    "most-goes",
    "most-remains",
    "part-remains",
    "part-goes",
    "too-uncertain",
    "absent-from-stratum",
    "no-stratum",
    "no-gap",
]


@dataclass(frozen=True)
class Explanation:
    """Whether the covariate explains the gap in one kind of error, and `why` that is the `answer`.

    `gap` is the widest established difference in rate, that of the higher of `groups` over the lower.
    `change` is what giving those two the same mix adds to it. `remaining` is the widest gap that is then
    left, as a share of `gap`. That one is between `remaining_groups`, which may be others.
    """

    answer: Answer
    why: Why
    groups: tuple[str, str] | None = None
    gap: float | None = None
    change: Estimate | None = None
    remaining: Estimate | None = None
    remaining_groups: tuple[str, str] | None = None


@dataclass(frozen=True)
class Adjusted:
    """Each group's rates had it the same mix of `strata` as all groups together.

    `disparity` has `fmr_max_min` and `fnmr_max_min`, and `gaps` and `explanations` have `fmr` and `fnmr`.
    `answer` says whether the covariate explains every established gap. Release 0.1.0 saved none.
    """

    covariate: str
    groups: dict[str, AdjustedRates]
    disparity: dict[str, Estimate]
    gaps: dict[str, Gap]
    strata: dict[str, Stratum]
    answer: Answer | None = None
    explanations: dict[str, Explanation] = field(default_factory=dict)


@dataclass(frozen=True)
class AttackRates:
    """The share of presentation attacks that are accepted (IAPAR): `overall`, by group, and by type.

    Of all the attacks, `unscored` have no score, and `ungrouped` count overall but in no group.
    """

    overall: Rate
    groups: dict[str, Rate]
    types: dict[str, Rate]
    unscored: int
    ungrouped: int


@dataclass(frozen=True)
class OperatingPoint:
    """Everything at one threshold. Without groups, the mappings by group are empty.

    Attributes
    ----------
    target_fmr
        The FMR that the threshold was fitted to; None if it was set in another way.
    threshold
        In the input's units. None, as are the rates, where none could be certified or reach `target_fnmr`.
    equivalent_cosine
        The threshold as a cosine, for distances between vectors of unit length.
    overall
        All pairs that count, pooled.
    groups
        By group name.
    disparity
        `fmr_` and `fnmr_` before each of `max_min`, `max_mean`, `max_geomean`, `log_spread` and `gini`;
        then `garbe`, `fdr`, `inequity_rate`, `ser` and `std`.
    gaps
        For `fmr` and `fnmr`: the `worst` and `best` group, and whether any two differ `beyond_chance`.
    group_mean
        For `fmr` and `fnmr`: the mean with groups weighted equally.
    same_group_fmr
        Over the impostor pairs inside a group, whatever `impostors` was.
    fmr_matrix
        `[a][b]` is the FMR between two groups; symmetric.
    sampled_groups
        Between any two of these, the matrix is estimated from a sample, whose errors and trials it gives.
    support
        Whether the target is `supported`, and how much data would do. None without `target_fmr`.
    policies
        Held-out rates under a `global` and a `per_group` threshold. Empty without `target_fmr`.
    certified_fmr
        What every group's FMR is shown to be at most, where the threshold is from `certify`.
    certificate
        There: whether it is `shown`, the `binding_group`, each group's bound, and the test that is needed.
    adjusted
        With `adjust`: the `answer`, the `groups`' standardised rates, their `disparity`, and the `strata`.
    target_fnmr
        The FNMR that the threshold was fitted to, where it is from `fnmr`.
    iapar
        Where a log has attack rows, the share accepted: `overall`, and for each of the `groups` and `types`.
    transactions
        Whether the rates count transactions, and so are false accept and false reject rates.

    Examples
    --------
    >>> point = evenface.audit("out/inputs/scores.csv", fmr=0.01).systems[0].operating_points[0]
    >>> point.gaps["fmr"].worst, point.gaps["fmr"].beyond_chance
    ('asian_female', True)
    """

    target_fmr: float | None
    threshold: float | None
    equivalent_cosine: float | None
    overall: Rates
    groups: dict[str, GroupRates]
    disparity: dict[str, Estimate]
    gaps: dict[str, Gap]
    group_mean: dict[str, Estimate]
    same_group_fmr: Rate | None
    fmr_matrix: dict[str, dict[str, Rate]]
    support: Support | None
    policies: dict[str, ThresholdRule]
    certified_fmr: float | None = None
    certificate: Certificate | None = None
    adjusted: Adjusted | None = None
    target_fnmr: float | None = None
    iapar: AttackRates | None = None
    transactions: bool = False
    sampled_groups: tuple[str, ...] = ()


def is_sampled(first: str, second: str, sampled_groups: tuple[str, ...]) -> bool:
    """Whether the FMR between two groups is estimated from a sample. Inside one group it never is."""
    return first != second and first in sampled_groups and second in sampled_groups


@dataclass(frozen=True)
class GroupAccuracy:
    """A column of the paper's Table III. Thresholds are means over folds, each set on the others."""

    genuine_pairs: int
    impostor_pairs: int
    at_global: Estimate
    own_threshold: float | None
    at_own: Estimate


@dataclass(frozen=True)
class AccuracyTable:
    """Accuracy by fold and by group, which depends on `impostor_share`.

    RFW's two figures compare the groups' `at_own`.
    """

    protocol: str
    threshold: float | None
    folds: dict[str, float]
    groups: dict[str, GroupAccuracy]
    impostor_share: float | None = None
    rfw_ser: Estimate | None = None
    rfw_std: Estimate | None = None


@dataclass(frozen=True)
class Band:
    """95% limits at one threshold of a curve."""

    threshold: float
    fmr: Rate
    fnmr: Rate


@dataclass(frozen=True)
class Curve:
    """Errors at each of `Curves.thresholds`. Differences of neighbours are the score histograms.

    False matches before index `exact_from` are estimated from a sample (large all-pairs audits only).
    """

    impostor_pairs: int
    genuine_pairs: int
    false_matches: tuple[int, ...]
    false_non_matches: tuple[int, ...]
    exact_from: int
    bands: tuple[Band, ...]


@dataclass(frozen=True)
class Curves:
    """Error counts on a grid of thresholds.

    Thresholds run from loose to strict, unevenly, and include every operating point's. The first accepts
    every pair and the last none. `histogram_edges` indexes an evenly spaced subset.
    """

    thresholds: tuple[float, ...]
    histogram_edges: tuple[int, ...]
    overall: Curve
    groups: dict[str, Curve]


@dataclass(frozen=True)
class WorstPair:
    """A pair that was decided wrongly.

    People are aliases ("person 12") and faces None, unless the user asked for names or photos.
    """

    score: float
    row: int | None
    face_rows: tuple[int, int] | None
    groups: tuple[str | None, str | None]
    people: tuple[str, str] | None
    faces: tuple[str, str] | None


@dataclass(frozen=True)
class WorstPerson:
    """A person with many errors. `share` is the part of all such errors that involve them."""

    person: str
    group: str | None
    errors: int
    trials: int
    share: float


@dataclass(frozen=True)
class Worst:
    """The most confident errors at the headline operating point."""

    threshold: float
    false_matches: tuple[WorstPair, ...]
    false_non_matches: tuple[WorstPair, ...]
    false_match_people: tuple[WorstPerson, ...]
    false_non_match_people: tuple[WorstPerson, ...]


@dataclass(frozen=True)
class Counts:
    """How much data there is. None means that the input does not say.

    Pairs are those that count under the audit's `impostors`.
    """

    people: int | None
    faces: int | None
    genuine_pairs: int
    impostor_pairs: int
    unscored: int


@dataclass(frozen=True)
class Acquisition:
    """Faces that gave no embedding or, in a table of scores, genuine pairs that have no score."""

    overall: Rate
    groups: dict[str, Rate]
    unit: Literal["faces", "genuine pairs"] = "faces"
    gap: Gap | None = None
    max_min: Estimate | None = None


@dataclass(frozen=True)
class SetAside:
    """The pairs that were set aside for one `reason`. A gate counts them in the worst way for a rule.

    The reasons are `no-group`, `across-groups`, `unscored`, `copies`, `failure-code` and `missing`. `flag` is
    the option by which the user said how they count, if any.
    """

    reason: str
    genuine_pairs: int
    impostor_pairs: int
    flag: str | None = None


@dataclass(frozen=True)
class Account:
    """Where each of a system's pairs ended: among those counted without a doubt, or set aside.

    The `missing` pairs are the baseline's, and the only ones that are not in the input.
    """

    genuine_pairs: int
    impostor_pairs: int
    set_aside: tuple[SetAside, ...]


@dataclass(frozen=True)
class System:
    """What an audit found for one score column, or one set of embeddings.

    Attributes
    ----------
    name
        From the column or the file.
    metric
        `score`, `distance`, `cosine`, `cosine distance`, `euclidean` or `sqeuclidean`.
    distance
        Whether lower is more alike.
    normalised
        Whether embeddings had unit length when scored; None for a table of scores.
    counts
        Of `people`, `faces`, `genuine_pairs`, `impostor_pairs` and `unscored` pairs.
    group_counts
        The same by group.
    eer
        The equal error rate.
    group_eer
        The same by group, each at its own threshold.
    accuracy
        Over folds, by LFW's protocol.
    accuracy_table
        Accuracy by group, at the global threshold and its own (the paper's Table III).
    operating_points
        One for each `fmr`, then for each `fnmr`, each `threshold` and each `certify`.
    curves
        Error counts on a grid of thresholds, for DET and ROC curves and histograms.
    worst
        The most confident errors at the headline operating point, and the people in most errors.
    failure_to_acquire
        Faces that gave no embedding; None for a table of scores.
    identification
        Error rates of search, with `identification=True`.
    account
        How many pairs were counted, and how many set aside for each reason. None in an audit of release
        0.1.0.
    unmitigated
        Whether it is the baseline of `baseline="none"`, and so was scored without the audit's mitigation.

    Examples
    --------
    >>> evenface.audit("out/inputs/scores.csv", fmr=0.01).systems[0].counts.people
    800
    """

    name: str
    metric: str
    distance: bool
    normalised: bool | None
    counts: Counts
    group_counts: dict[str, Counts]
    eer: Estimate
    group_eer: dict[str, Estimate]
    accuracy: Estimate
    accuracy_table: AccuracyTable | None
    operating_points: tuple[OperatingPoint, ...]
    curves: Curves | None
    worst: Worst | None
    failure_to_acquire: Acquisition | None = None
    identification: Identification | None = None
    account: Account | None = None
    unmitigated: bool = False


@dataclass(frozen=True)
class RateDifferences:
    """A system's error rates minus the baseline's."""

    fmr: Estimate
    fnmr: Estimate


@dataclass(frozen=True)
class PointDifference:
    """The differences at one operating point. `disparity` has the same measures as the point."""

    target_fmr: float | None
    overall: RateDifferences
    groups: dict[str, RateDifferences]
    disparity: dict[str, Estimate]
    target_fnmr: float | None = None


@dataclass(frozen=True)
class Difference:
    """`system` minus `baseline` at each operating point. Unless `paired` by person, they are independent."""

    system: str
    baseline: str
    operating_points: tuple[PointDifference, ...]
    paired: bool = True


@dataclass(frozen=True)
class SkinTones:
    """Faces by ITA in degrees (the paper's Fig. 6): counts between `edges`, and the median, by group."""

    edges: tuple[float, ...]
    counts: dict[str, tuple[int, ...]]
    medians: dict[str, float | None]
