"""The gaps that an audit established, and the two groups that a sentence sets side by side for each."""

from collections.abc import Mapping
from dataclasses import dataclass

from evenface.auditing.report.view import (
    FNMR,
    UNREAD,
    UNSCORED,
    ErrorWording,
    kinds_at,
    measured,
    rejects_unscored,
)
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.results import Gap, OperatingPoint, System
from evenface.render.document import Cell, Rows, Table


@dataclass(frozen=True)
class Contrast:
    """An established gap, and the two groups that a sentence sets side by side to show it.

    `higher` and `lower` are `worst` and `best`, unless those rates are too uncertain to show the gap.
    """

    kind: ErrorWording
    rates: Mapping[str, Rate]
    ratio: Estimate | None
    worst: str
    best: str
    higher: str
    lower: str

    @property
    def whom(self) -> str:
        """Completes a sentence that says what the system did."""
        if self.higher == self.worst:
            return f"most often for {self.higher}"
        return f"more often for {self.higher} than for {self.lower}"

    @property
    def width(self) -> float:
        """The highest rate less the lowest."""
        return (self.rates[self.worst].value or 0) - (self.rates[self.best].value or 0)


def contrasts(audit: Audit, system: System) -> list[Contrast]:
    """Lists the gaps that the leading operating point establishes.

    Failures to acquire come first if no gap is wider than theirs.
    """
    point, found = system.operating_points[audit.headline], system.failure_to_acquire
    errors = [contrast for kind in kinds_at(point) if (contrast := _at(point, kind))]
    kind = UNREAD if found and found.unit == "faces" else UNSCORED
    failures = _contrast(kind, found.groups, found.gap, found.max_min) if found else None
    if failures is None:
        return errors
    # An FNMR that includes these failures is no rival to them.
    rivals = [each.width for each in errors if not (each.kind.key == FNMR.key and rejects_unscored(audit))]
    return [failures, *errors] if failures.width >= max(rivals, default=0) else [*errors, failures]


def elsewhere(audit: Audit, system: System) -> list[tuple[Contrast, OperatingPoint]]:
    """Lists the gaps that only other operating points establish, each at the nearest of them."""
    leading = system.operating_points[audit.headline]
    nearest = sorted(
        system.operating_points, key=lambda point: abs((point.threshold or 0) - (leading.threshold or 0))
    )
    found = []
    for kind in kinds_at(leading):
        if _at(leading, kind) is not None:
            continue
        for point in nearest:
            if contrast := _at(point, kind):
                found.append((contrast, point))
                break
    return found


def gaps_table(point: OperatingPoint) -> Table:
    """Tabulates the test behind the verdict, with the same two groups as the verdict names."""
    rows: Rows = []
    for kind in kinds_at(point):
        gap, contrast = point.gaps.get(kind.key), _at(point, kind)
        if gap is None or gap.worst is None or gap.best is None:
            continue
        shown = Cell("not shown")
        if contrast:
            extremes = (contrast.higher, contrast.lower) == (gap.worst, gap.best)
            between = f"shown by {contrast.higher} against {contrast.lower}, whose rates are more certain"
            shown = Cell("yes", () if extremes else (between,), "bad")
        rows.append([kind.short, gap.worst, gap.best, shown, _p_value(gap.p_value)])
    note = (
        "Even when groups are treated alike, one of them comes last by chance. The p-value says how often "
        "chance alone would give a gap this clear between any two of the groups. The answer is “yes” only "
        "after a stricter test, which also allows for the number of rates, operating points and systems in "
        "this report."
    )
    headers = ["Rate", "Highest", "Lowest", "Do groups differ by more than chance?", "p-value"]
    return Table("Is the gap larger than chance would give?", headers, rows, note, text_columns=4)


def _p_value(p: float | None) -> str:
    if p is None:
        return words.NOT_MEASURED
    return "below 0.0001" if p < 1e-4 else f"{p:.2g}"


def _at(point: OperatingPoint, kind: ErrorWording) -> Contrast | None:
    """Gives the gap in one kind of error at an operating point, if it is established."""
    ratio = point.disparity.get(f"{kind.key}_max_min")
    return _contrast(kind, measured(point, kind), point.gaps.get(kind.key), ratio)


def _contrast(
    kind: ErrorWording, rates: Mapping[str, Rate], gap: Gap | None, ratio: Estimate | None
) -> Contrast | None:
    """Chooses the two groups that show a gap, if it is established."""
    if not (gap and gap.beyond_chance and gap.worst and gap.best and {gap.worst, gap.best} <= set(rates)):
        return None

    def apart(higher: str, lower: str) -> bool:
        low, high = rates[higher].low, rates[lower].high
        return low is not None and high is not None and low > high

    # The extremes make the simpler sentence, wherever their own intervals set them apart.
    higher, lower = gap.surest or (gap.worst, gap.best)
    higher = gap.worst if apart(gap.worst, lower) else higher
    lower = gap.best if apart(higher, gap.best) else lower
    return Contrast(kind, rates, ratio, gap.worst, gap.best, higher, lower)
