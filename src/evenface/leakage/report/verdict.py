"""Says what a probe shows, and does not show, in plain sentences."""

from collections.abc import Mapping

from evenface.checks.scores import at_chance
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.leakage.accuracy import surely_falls, surely_rises
from evenface.leakage.learning_curve import with_a_quarter
from evenface.leakage.result import Attack, Exposure, Leak, LearningCurve, Probe
from evenface.render.document import SIMULATED
from evenface.render.terminal import one_line

_ATTACKERS = {
    "linear": "linear",
    "mlp": "MLP",
    "knn": "k-NN",
    "paper-mlp": "paper's MLP",
    "quadratic": "quadratic",
    "kernel-linear": "linear kernel",
    "kernel-quadratic": "quadratic kernel",
    "kernel-rbf": "RBF kernel",
}
_TRAINED_ON = {
    "new": "",
    "fitted": "fitted people",
    "both": "all people",
    "outside": "outside people",
    "everyone": "outside and own people",
}
_FEW_PEOPLE = 30  # a rule of thumb: the page cautions that a smaller group's leak is probably understated

LEAK_TITLE = "The least that can be read: the accuracy of the best attacker tried"
NO_PROOF = (
    "Each leak is the least that can be read, and a low one does not show that an attribute is gone: an "
    "attacker with more people, more photos of a person or a better model may do better."
)
_NO_OUTSIDE_DATA = "a thief with a public labelled set may read much more. --also measures that."
_NO_COST = (
    "A probe does not measure how many more people a mitigation refuses, or who they are: compare does."
)
_AT_CHANCE = (
    "Do not rely on this probe: overall or in a group, the embeddings hardly tell people apart. If their "
    "rows do not follow the faces table, attackers learn from wrong labels, and a real leak goes unseen."
)


def attack_name(attack: Attack) -> str:
    """Names an attack, as in "MLP, fitted people, averaged"."""
    parts = [
        _ATTACKERS[attack.attacker],
        _TRAINED_ON[attack.trained_on],
        "averaged" if attack.averaged else "",
    ]
    return ", ".join(filter(None, parts))


def chance(leak: Leak) -> str:
    """Writes the accuracy of guessing without padding: 50%, 12.5%, 33.33%."""
    return words.percent(leak.chance).replace(".00", "").replace(".50", ".5")


def without_outside_data(leaks: Mapping[str, Leak]) -> str:
    """Says which of these leaks were measured with no thief's data, or nothing if none was."""
    lacking = [name for name, leak in leaks.items() if not leak.had_outside_data]
    if not lacking:
        return ""
    which = "" if len(lacking) == len(leaks) else f" for {words.listing(lacking, 3)}"
    return (
        f"The attackers had no outside data{which}, so this is the least that can be read: {_NO_OUTSIDE_DATA}"
    )


def summary(probe: Probe) -> list[str]:
    """Gives the paragraphs of `ProbeResult.summary`."""
    label = [SIMULATED] if probe.provenance.simulated else []
    return [*label, *opening(probe), *verdict(probe)]


def opening(probe: Probe) -> list[str]:
    """Says what to do, what that gains, who is most exposed, and that `compare` measures the cost."""
    if at_chance(probe.findings):
        return [_AT_CHANCE]
    floor = without_outside_data({name: each.leak for name, each in probe.attributes.items()})
    texts = (f"{_purpose(probe)} {_advice(probe)}".strip(), floor, _most_exposed(probe), _NO_COST)
    return [one_line(text) for text in texts if text]


def _purpose(probe: Probe) -> str:
    """Says what the mitigation was fitted to hide, and where that is not what was probed."""
    hidden = probe.fitted_to_hide
    if hidden is None or probe.mitigation is None:
        return ""
    if not hidden:
        return f"{probe.mitigation} was fitted to even out errors, and not to hide any attribute."
    probed = {name.casefold(): name for name in probe.provenance.options["group"]}
    fitted = {name.casefold(): name for name in hidden}
    text = f"{probe.mitigation} was fitted to hide {words.listing(hidden)}"
    if others := [name for key, name in probed.items() if key not in fitted]:
        text += f", and not {words.listing(others)}"
    if untested := [name for key, name in fitted.items() if key not in probed]:
        text += f". This probe does not test {words.listing(untested)}: add --group for that"
    return f"{text}."


def _advice(probe: Probe) -> str:
    """Says what the embeddings reveal, and whether to deploy the mitigation if one was probed."""
    leaking = [name for name, each in probe.attributes.items() if each.leak.above_chance]
    names = words.listing(leaking or list(probe.attributes))
    state = f"reveal {names}" if leaking else f"were not shown to reveal {names}, nor to hide it"
    codes = {item.code for item in probe.findings if item.severity == "warning"}
    # Only a result that release 0.1.0 saved can have been tested on fitted people.
    if probe.mitigation is None and "fitted-people" in codes:
        return (
            "These embeddings were mapped by a mitigation that may have been fitted on these people, "
            f"so this cannot judge it. They {state}."
        )
    if probe.mitigation is None:
        return f"The embeddings {state}. Protect them as you would those labels. No mitigation was tested."
    if "embeddings-unchanged" in codes:
        return (
            f"Do not deploy {probe.mitigation} for privacy: it changes scores, not embeddings, and hides "
            f"nothing. The embeddings {state}."
        )
    if "fitted-people" in codes and not _is_paired(probe):
        return (
            f"This cannot judge {probe.mitigation}, which was fitted on these people. "
            f"Without it, the embeddings {state}."
        )
    after = f"After it, the embeddings {'still ' if leaking else ''}{state}."
    if codes & {"fitted-people", "fitted-people-unknown"}:
        return f"This cannot judge {probe.mitigation}, which may have been fitted on these people. {after}"
    if not _is_paired(probe):
        return (
            f"With {probe.mitigation}, the gallery's embeddings {state}. It has no originals to compare with."
        )
    falls, rises = [], []
    for name, each in probe.attributes.items():
        if each.before is None or each.change is None:
            continue
        if surely_falls(each.change) and (fall := from_to(each.before.accuracy, each.leak.accuracy)):
            falls.append(f"{name} {fall}")
        if surely_rises(each.change):
            rises.append(name)
    worse = f" It increases the leak of {words.listing(rises)}." if rises else ""
    if not falls:
        probed = words.listing(list(probe.attributes), 3)
        return f"Do not deploy {probe.mitigation} to hide {probed}: it is not shown to do so.{worse} {after}"
    return (
        f"Deploying {probe.mitigation} reduces leakage to the attackers tried: the best one's accuracy falls "
        f"for {words.listing(falls, 3)}.{worse} {after}"
    )


def _is_paired(probe: Probe) -> bool:
    """Whether the same people were probed before and after a mitigation."""
    return any(each.before for each in probe.attributes.values())


def from_to(before: Estimate | None, after: Estimate | None, show: words.Format = words.percent) -> str:
    """Writes "from 3.00% to 2.00%", or nothing unless both were measured."""
    if before is None or after is None or before.value is None or after.value is None:
        return ""
    return f"from {show(before.value)} to {show(after.value)}"


def _most_exposed(probe: Probe) -> str:
    """Names the group that is guessed with the highest precision.

    Recall would not do: an attacker that names one group for everyone has a perfect recall of it.
    """
    finest = list(probe.attributes.values())[-1]
    known = {name: row.precision.value or 0 for name, row in finest.confusion.groups.items()}
    if not finest.leak.above_chance or not any(known.values()):
        return ""
    group = max(known, key=known.__getitem__)
    right = words.with_interval(finest.confusion.groups[group].precision)
    return (
        f"As measured, the group most exposed is {group}. When one of the attackers names that group, it is "
        f"right {right} of the time, with all groups weighted equally."
    )


def verdict(probe: Probe) -> list[str]:
    """Gives a paragraph for each attribute, the one furthest above chance first, and then the caveats."""
    ordered = sorted(probe.attributes.items(), key=lambda item: -_excess(item[1].leak))
    warned = {item.code: item.message for item in probe.findings if item.severity == "warning"}
    seen = "fitted-people" in warned
    paragraphs = [_paragraph(one_line(name), exposure, probe.mitigation, seen) for name, exposure in ordered]
    caveats = (
        "fitted-people",
        "fitted-people-unknown",
        "also-fitted",
        "embeddings-unchanged",
        "attackers-left-out",
    )
    return paragraphs + [warned[code] for code in caveats if code in warned]


def _excess(leak: Leak) -> float:
    """Places a leak's lower limit on a scale from chance (0) to always right (1)."""
    return ((leak.accuracy.low or 0) - leak.chance) / (1 - leak.chance)


def _paragraph(attribute: str, exposure: Exposure, mitigation: str | None, seen: bool) -> str:
    """Describes one leak. `seen` says that the mitigation may have been fitted on the people tested."""
    leak, before, change = exposure.leak, exposure.before, exposure.change
    subject = "The embeddings" if before is None else f"After {mitigation}, the embeddings"
    if leak.above_chance:
        claim = f"{subject} {'still ' if before else ''}reveal {attribute}"
    else:
        claim = f"{subject} were not shown to reveal {attribute}, nor to hide it"
    if leak.accuracy.value is None:
        return f"{claim}: no attacker's accuracy could be measured."
    who = "a thief can be right at least" if leak.above_chance else "the attackers tried are right at best"
    text = f"{claim}: {who} {words.percent(leak.accuracy.value)} of the time"
    if interval := words.interval(leak.accuracy):
        text += f" (95% interval {interval})"
    text += f", where guessing gets {chance(leak)}."
    if before is None or change is None or before.accuracy.value is None:
        return text + _rising(exposure.learning_curve)
    if seen:
        effect = "on people that the mitigation may have been fitted on, the change shows nothing"
    elif surely_falls(change):
        effect = "the mitigation reduces leakage to these attackers"
    elif surely_rises(change):
        effect = "the mitigation increases leakage"
    else:
        effect = "the change is within what chance could give"
    return (
        f"{text} Before, it was {words.value(before.accuracy)}: {effect}.{_rising(exposure.learning_curve)}"
    )


def _rising(curve: LearningCurve | None) -> str:
    """Gives a sentence to append if the leak still rises with the attacker's people."""
    if curve is None or not curve.still_rising:
        return ""
    few, many = with_a_quarter(curve.points), curve.points[-1]
    if few.accuracy.value is None or many.accuracy.value is None:
        return ""
    return (
        " The leak is still rising with the people that the attacker learns from "
        f"({words.value(few.accuracy)} with {few.people:,}, {words.value(many.accuracy)} with "
        f"{many.people:,}): one with more would read more."
    )


def limits(probe: Probe) -> list[str]:
    """Lists what cannot be concluded from this probe."""
    items = [
        NO_PROOF,
        "Nothing here makes embeddings anonymous: they identify people by design, and whoever knows who "
        "someone is can look up their group.",
        "The figures hold for people and photos like these, and are only as good as the table's labels.",
    ]
    for name, exposure in probe.attributes.items():
        few = [f"{group} ({size})" for group, size in exposure.leak.people.items() if size < _FEW_PEOPLE]
        if few and not exposure.leak.had_outside_data:
            items.append(
                f"For {name}, attackers had under {_FEW_PEOPLE} people to learn from in "
                f"{words.listing(few)}, so the leak is probably understated."
            )
    return items + [finding.message for finding in probe.findings if finding.severity == "warning"]
