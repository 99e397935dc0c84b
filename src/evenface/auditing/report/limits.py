"""What an audit cannot say, and the words that its evidence uses."""

from collections.abc import Iterator

from evenface.auditing.about import About
from evenface.auditing.report.policy import policy_limits
from evenface.auditing.report.view import groups_in_words, kinds_at, kinds_in, measured, terms_at, terms_in
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.core.estimates import Finding
from evenface.core.provenance import InputFile
from evenface.metrics.results import OperatingPoint
from evenface.render.dates import today
from evenface.render.document import Bullets, Section, Table
from evenface.render.sections import findings_table


def system_name(audit: Audit) -> str:
    """Names the system as the user does, and else as the input does."""
    tested = words.listing([system.name for system in audit.systems], 4)
    about = About.of(audit)
    name = f"{about.system} ({tested})" if about.system and about.system != tested else tested
    return f"{name}, version {about.version}" if about.version else name


def groups_by(audit: Audit) -> str:
    """Says how many groups an audit has, and of what. It is empty if there are none."""
    groups = len(audit.systems[0].group_counts)
    return groups_in_words(groups, audit.attribute) if groups else ""


def subtitle(audit: Audit) -> str:
    """Gives the line under a report's title: the system, the date and the size of the test."""
    counts, pairs = audit.systems[0].counts, terms_in(audit).pairs
    parts = [system_name(audit), today(), groups_by(audit)]
    if all(system.counts == counts for system in audit.systems):
        parts += [
            words.plural(counts.people, "person", "people") if counts.people else "",
            f"{counts.genuine_pairs:,} genuine and {counts.impostor_pairs:,} impostor {pairs}",
        ]
    if audit.systems[0].operating_points[0].transactions:
        parts.append(audit.policy.in_words())
    return " · ".join(filter(None, [*parts, *mitigated_with(audit)]))


def mitigations(audit: Audit) -> list[tuple[InputFile, str | None]]:
    """Lists each mitigation's file, and each input that `apply` wrote, with the method.

    An audit that release 0.1.0 saved does not record the method.
    """
    found = []
    for file in audit.provenance.inputs:
        note = file.note("mitigation") or file.note("mitigated")
        if note or file.role == "mitigation":
            found.append((file, note.get("method") if note else None))
    return found


def mitigated_with(audit: Audit) -> list[str]:
    """Names each mitigation by its method and its file."""
    named = []
    for file, method in mitigations(audit):
        by = f" by the method {method}" if method else ""
        which = "the first system " if any(system.unmitigated for system in audit.systems) else ""
        named.append(
            f"{which}mitigated{by} ({file.name})"
            if file.role == "mitigation"
            else f"{file.name} mitigated{by}"
        )
    return named


def limits_section(audit: Audit) -> Section:
    """Lists what cannot be concluded, with the warnings in sight and the notes folded."""
    items = [*data_limits(audit), *standing_limits(audit), *filter(None, [About.of(audit).limits])]
    warnings = [finding for finding in audit.findings if _is_new_warning(finding, audit)]
    notes = [finding for finding in audit.findings if not _is_new_warning(finding, audit)]
    title = f"{words.plural(len(notes), 'more note')} on the data"
    folded = Section(title, [findings_table(notes, "Notes")], folded=True)
    return Section("What cannot be concluded", [Bullets(items), findings_table(warnings), folded])


def standing_limits(audit: Audit) -> list[str]:
    """Lists the limits that any such test has."""
    attacked = any(point.iapar for system in audit.systems for point in system.operating_points)
    attacks = "other kinds of attack than those tested" if attacked else "attacks with masks or stolen photos"
    limits = [
        "A gap that this test does not show may still exist: the intervals show how large it could be.",
        "The figures hold for people and photos like these, with the labels as given. They do not show why "
        f"groups differ, and say nothing of other attributes, or of {attacks}.",
        *policy_limits(audit),
    ]
    return limits if any(system.group_counts for system in audit.systems) else limits[1:]


def is_warning(finding: Finding) -> bool:
    """Whether a finding is a warning, other than those that `data_limits` tells in its own words."""
    is_told = finding.code == "too-few-errors" and not {"genuine_pairs_needed", "rate"} & set(finding.fields)
    return finding.severity == "warning" and not is_told


def _is_new_warning(finding: Finding, audit: Audit) -> bool:
    """Whether a finding should be in sight, because the report says it nowhere else."""
    if finding.code == "same-group-fmr":  # under --impostors all, the verdict tells it
        return audit.impostors == "within" and len(audit.systems) <= 3
    return is_warning(finding)


def data_limits(audit: Audit, *, leading_only: bool = False) -> list[str]:
    """Lists what this data is too thin to show. A limit names its systems, unless it holds for all."""
    systems: dict[str, list[str]] = {}
    for system in audit.systems:
        leading = system.operating_points[audit.headline]
        points = [leading] if leading_only else system.operating_points
        for limit in dict.fromkeys(filter(None, [*_unmeasured(leading), *map(_shortfall, points)])):
            systems.setdefault(limit, []).append(system.name)
    return [
        limit if len(names) == len(audit.systems) else f"{words.listing(names)}: {limit}"
        for limit, names in systems.items()
    ]


def _unmeasured(point: OperatingPoint) -> Iterator[str]:
    """Says which groups have no pairs for a kind of error."""
    for kind in kinds_at(point):
        known = measured(point, kind)
        missing = [name for name in point.groups if name not in known]
        if missing and point.threshold is not None:
            yield (
                f"Nothing is known of {kind.errors} for {words.listing(missing)}: "
                f"there are no scored {kind.attempt} {terms_at(point).pairs}."
            )


def _shortfall(point: OperatingPoint) -> str:
    """Says that a target FMR is too low to measure, if it is, and how much data that would take."""
    support = point.support
    if support is None or point.target_fmr is None or (support.supported and not support.unsupported_groups):
        return ""
    terms = terms_at(point)
    text = f"A {terms.false_match} rate ({terms.fmr}) as low as {words.exact_percent(point.target_fmr)}"
    if support.supported:
        every = len(support.unsupported_groups) == len(point.groups)
        groups = "any single group" if every else words.listing(support.unsupported_groups)
        text += f" can be measured overall, but there are too few {terms.pairs} or people for {groups}."
    else:
        expected = (
            f"about {support.expected_errors:,.0f}" if support.expected_errors >= 1.5 else "fewer than 2"
        )
        text += f" cannot be measured. This test would give {expected} {terms.false_matches}, "
        text += "which are too few or come from too few people."
    if support.impostor_pairs_needed:
        text += f" Measuring it well{' in every group' if point.groups else ''} would take about "
        text += f"{support.impostor_pairs_needed:,} impostor {terms.pairs}"
        text += (
            f", from {support.people_needed:,} people if they are paired as in this test."
            if support.people_needed
            else "."
        )
        if not point.transactions:  # which a plan does not size
            text += " More pairs or faces of the same people may be enough: evenface plan works that out."
    return text


def _rate_terms(audit: Audit, counted: str) -> dict[str, str]:
    """Explains the two rates. `counted` says which impostors are."""
    (accepts, rejects), terms = kinds_in(audit), {}
    impostor = "an impostor pair (photos of two different people) is accepted as a match"
    genuine = "a genuine pair (two photos of the same person) is refused"
    if audit.systems[0].operating_points[0].transactions:
        terms["Transaction"] = (
            "One person's tries against one enrolled identity. Its score is that of its best try. The rates "
            "count transactions in place of pairs, but flags, rules and files still call them fmr and fnmr."
        )
        impostor, genuine = (
            "an impostor's transaction is accepted",
            "the enrolled person's own transaction is refused",
        )
    target = (
        "A “target {}” means that the threshold is set so that the overall rate is no higher than that "
        "target."
    )
    return terms | {
        accepts.name: f"How often {impostor}. {target.format(accepts.short)} {counted}",
        rejects.name: f"How often {genuine}. {target.format(rejects.short)} "
        "The true positive rate (TPR) is the share accepted.",
    }


def terms_section(audit: Audit) -> Section:
    """Explains the terms that the report uses."""
    counted = (
        "Only impostor pairs from inside one group are counted, since people who look alike are mostly in "
        "the same group."
        if audit.impostors == "within"
        else "All impostor pairs are counted, including pairs of people from different groups."
    )
    grouped = any(system.group_counts for system in audit.systems)
    terms = {
        "Threshold": "The system scores how alike two photos are, and calls them a match if the score "
        "reaches the threshold. A stricter one lets fewer impostors in and turns more genuine people away.",
        **_rate_terms(audit, counted if grouped else ""),
        "Failure to acquire": "An attempt that gave no score at all, as when no face is found in a photo.",
        "95% interval": "The range in which the rate for other people like these probably lies. Tables give "
        "it in small print, and plots draw it as a line.",
    }
    if any(point.iapar for system in audit.systems for point in system.operating_points):
        terms["Attacks accepted (IAPAR)"] = (
            "How often a presentation attack, such as a print, a replay or a mask, is called a match."
        )
    return Section(
        "Terms",
        [Table("The words that this report uses", ["Term", "Meaning"], list(terms.items()), text_columns=2)],
    )
