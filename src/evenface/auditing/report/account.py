"""The account in words: which pairs the rates count, how a gate counts them, and what the user declared."""

from evenface.auditing.report.view import rejects_unscored, terms_in
from evenface.auditing.result import Audit, LeftOut
from evenface.core import words
from evenface.metrics.results import Account, Rates, SetAside, System
from evenface.render.document import Table

# For each reason: what the pairs are, and the worst way in which a gate counts them.
_SET_ASIDE = {
    "no-group": (
        "with no group",
        "They count in the overall rates, and each group in turn is judged as if their errors were its own.",
    ),
    "across-groups": (
        "across groups",
        "If the input lists these pairs, a limit on the impostors accepted must also hold when they are "
        "counted.",
    ),
    "unscored": (
        "with no score",
        "Genuine pairs count as refused. Impostor pairs are left out, or count as accepted if the threshold "
        "is below every score.",
    ),
    "copies": ("of a photo with itself or a near copy, or listed twice", "They are left out."),
    "failure-code": ("with a score that may mean failure", "They count as having no score."),
    "too-few-photos": (
        "that people with too few photos would have made",
        "They count as refused. Each such person is taken to make as many as the others in their group.",
    ),
    "missing": ("in the baseline but missing here", "They count as refused."),
}
_LEFT_OUT = {
    "not-selected": "not selected",
    "same-role": "of two references or two probes",
    "not-listed": "not listed",
    "fitted-on": "of people that the mitigation was fitted on",
    "capped": "over the limit for one person",
    "copies": "repeated",
    "attacks": "of presentation attacks",
}


def account_table(audit: Audit) -> Table | None:
    """Tabulates where every pair of each system ended."""
    rows = []
    for system in audit.systems:
        if (account := system.account) is None:
            continue
        name = [system.name] if len(audit.systems) > 1 else []
        rows.append([*name, "With nothing in doubt", "Counted.", "As they were scored.", *_counts(account)])
        for each in account.set_aside:
            what, worst = _SET_ASIDE[each.reason]
            how = f"As {each.flag} says." if each.flag else worst
            rows.append([*name, words.capitalised(what), _in_the_rates(audit, each), how, *_counts(each)])
        if overall := _overall(system):
            totals = [words.count(overall.fnmr.trials), words.count(overall.fmr.trials)]
            rows.append([*name, "Total in the overall rates", "", "", *totals])
    if not rows:
        return None
    texts = [
        *(["System"] if len(audit.systems) > 1 else []),
        terms_in(audit).pairs.capitalize(),
        "In the reported rates",
        "In the worst case, which a gate must also pass",
    ]
    note = " ".join(_declared(audit))
    return Table(
        f"How every {terms_in(audit).pair} was counted",
        [*texts, "Genuine", "Impostor"],
        rows,
        note,
        len(texts),
    )


def account_in_brief(audit: Audit) -> str:
    """Says the same in a few sentences, for the system with the most pairs in doubt."""
    doubted = {system.name: system.account.set_aside for system in audit.systems if system.account}
    if not doubted:
        return "The release of evenface that made this audit did not record which pairs were counted."
    name, pairs = max(doubted, key=lambda each: sum(map(_pairs, doubted[each]))), terms_in(audit).pairs
    counted, left_out = [], []
    for each in doubted[name]:
        told = f"{_pairs(each):,} {_SET_ASIDE[each.reason][0]}"
        if each.reason == "unscored" and each is not doubted[name][0]:  # a pair counts under its first reason
            told = f"{_pairs(each):,} others {_SET_ASIDE[each.reason][0]}"
        if not is_in_overall_rates(audit, each):
            left_out.append(told)
        elif each.reason == "no-group" and not rejects_unscored(audit):
            counted.append(f"{told} (if scored)")
        else:
            counted.append(told)
    size = f"the scored {pairs}"
    if overall := _overall(next(system for system in audit.systems if system.name == name)):
        size = f"{overall.fnmr.trials:,} genuine and {overall.fmr.trials:,} impostor {pairs}"
    text = f"The overall rates count {size}"
    text += f", including {'; and '.join(counted)}." if counted else "."
    text += f" They leave out {'; and '.join(left_out)}." if left_out else ""
    if any(each.reason == "unscored" for each in doubted[name][1:]):
        text += f" Any unscored {pairs} with no group or across groups are in those counts."
    sentences = [f"{name}: {text}" if len(doubted) > 1 else text]
    if doubted[name] and audit.gate is not None:
        sentences.append(f"A rule passes only if it also holds in the worst case for these {pairs}.")
    return " ".join([*sentences, *_declared(audit)])


def is_in_overall_rates(audit: Audit, pairs: SetAside) -> bool:
    """Whether the overall rates that the audit reports count these pairs, though they are in doubt."""
    if pairs.reason == "unscored":
        return rejects_unscored(audit)
    if pairs.reason == "no-group":
        return audit.impostors == "all"
    return pairs.reason in ("copies", "failure-code")


def _in_the_rates(audit: Audit, pairs: SetAside) -> str:
    if not is_in_overall_rates(audit, pairs):
        return "Left out."
    if pairs.reason == "no-group":
        return f"Counted in the overall rates only{'' if rejects_unscored(audit) else ', if scored'}."
    return "Counted as refused." if pairs.reason == "unscored" else "Counted."


def _overall(system: System) -> Rates | None:
    """Gives a system's overall rates at any point that has a threshold: all have the same trials."""
    return next((point.overall for point in system.operating_points if point.threshold is not None), None)


def _pairs(counts: Account | SetAside) -> int:
    return counts.genuine_pairs + counts.impostor_pairs


def _counts(counts: Account | SetAside) -> list[str]:
    return [words.count(counts.genuine_pairs), words.count(counts.impostor_pairs)]


def _declared(audit: Audit) -> list[str]:
    """Says what was left out as the input was read, and lists the flags that say how pairs count."""
    options = audit.provenance.options
    flags = [
        f"--{name.replace('_', '-')} {value}"
        for name in ("where", "no_score")
        for value in options.get(name) or ()
    ]
    if options.get("unscored"):
        flags.append(f"--unscored {options['unscored']}")
    flags += [
        f"--{name.replace('_', '-')}"
        for name in ("independent_pairs", "different_rows", "enough_photos_only")
        if options.get(name)
    ]
    sentences = []
    if audit.left_out:
        sentences.append(
            f"Left out when the input was read: {words.listing(list(map(_left_out, audit.left_out)))}."
        )
    if flags:
        sentences.append(f"The audit was run with {words.listing(flags, len(flags))}.")
    return sentences


def _left_out(left_out: LeftOut) -> str:
    how_many = words.plural(left_out.count, left_out.unit.removesuffix("s"))
    return f"{how_many} {_LEFT_OUT[left_out.reason]}" + (f" ({left_out.flag})" if left_out.flag else "")
