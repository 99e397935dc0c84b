"""The comparison's report: the recommendation, its limits, then the evidence."""

from evenface.model.compare import Comparison
from evenface.report import compare_groups, compare_methods, compare_words, words
from evenface.report.document import SIMULATED, Block, Bullets, Callout, Document, Section, Tone
from evenface.report.sections import findings_table, provenance_section

_TONES: dict[str, Tone] = {"recommended": "good", "trade-off": "unsure", "none": "unsure"}


def brief(comparison: Comparison) -> list[Block]:
    """What the terminal shows."""
    return [
        SIMULATED if comparison.provenance.simulated else None,
        _verdict(comparison),
        compare_methods.overview(comparison, comparison.headline),
        compare_methods.leaks(comparison),
        compare_methods.costs(comparison),
    ]


def document(comparison: Comparison) -> Document:
    lead = comparison.headline
    others = [
        Section(
            f"At a false-match rate of {words.exact_percent(target.target_fmr)}",
            [
                None if target.support.supported else "There are too few people or pairs to measure this.",
                compare_methods.overview(comparison, index),
                compare_methods.changes(comparison, index),
                compare_groups.tpr(comparison, index),
                compare_groups.percent_error(comparison, index),
            ],
            folded=True,
        )
        for index, target in enumerate(comparison.targets)
        if index != lead
    ]
    return Document(
        "Which mitigation helps",
        comparison.system + (f", by {comparison.attribute}" if comparison.attribute else ""),
        [
            Section("Verdict", [_verdict(comparison), compare_words.protocol(comparison)]),
            Section("What cannot be concluded", [Bullets(compare_words.limits(comparison))]),
            Section(
                "The methods side by side",
                [
                    compare_methods.trade_offs(comparison),
                    compare_methods.changes(comparison, lead),
                    compare_methods.leak_figure(comparison),
                    compare_methods.costs(comparison),
                ],
            ),
            Section(
                "Group by group",
                [compare_groups.percent_error(comparison, lead), compare_groups.tpr(comparison, lead)],
            ),
            Section("Pairs fixed and broken", compare_groups.flips(comparison)),
            Section("Other targets", others),
            Section("Checks of the data", [findings_table(comparison.findings)]),
            provenance_section(comparison.provenance),
        ],
        comparison.provenance.simulated,
    )


def _verdict(comparison: Comparison) -> Callout:
    return Callout(compare_words.verdict(comparison), _TONES[comparison.recommendation.verdict])
