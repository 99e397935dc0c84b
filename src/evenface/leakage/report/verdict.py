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

LEAK_TITLE = "Accuracy of the best attacker tried (other attackers may do better)"
NO_PROOF = (
    "The embeddings reveal at least as much as these attackers found. A low accuracy does not show that an "
    "attribute is gone: an attacker with more people to learn from, more photos of a person or a better "
    "model may do better."
)
_NO_COST = (
    "A probe does not measure how many more people a mitigation refuses, or who they are. The compare "
    "command does."
)
_AT_CHANCE = (
    "Do not rely on this probe: the embeddings hardly tell people apart, either overall or in one group. "
    "If their rows are not in the order of the faces table, the attackers learn from wrong labels and miss "
    "a real leak."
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
        f"The attackers had no outside data{which}, so the leak measured is a minimum. A thief with a "
        "public set of labelled faces may be right much more often: measure that with probe --also."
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
    state = _reveal(names, bool(leaking))
    codes = {item.code for item in probe.findings if item.severity == "warning"}
    # Only a result that release 0.1.0 saved can have been tested on fitted people.
    if probe.mitigation is None and "fitted-people" in codes:
        return (
            "These embeddings were changed by a mitigation that may have been fitted on these people, so "
            f"this probe cannot judge it. The embeddings {state}."
        )
    if probe.mitigation is None:
        return (
            f"The embeddings {state}. Protect them as carefully as you would protect those labels. No "
            "mitigation was tested."
        )
    if "embeddings-unchanged" in codes:
        return (
            f"Do not deploy {probe.mitigation} for privacy: it changes scores, not embeddings, and hides "
            f"nothing. The embeddings {state}."
        )
    if "fitted-people" in codes and not _is_paired(probe):
        return (
            f"This probe cannot judge {probe.mitigation}, which was fitted on these people. Without it, the "
            f"embeddings {state}."
        )
    after = f"With {probe.mitigation}, the embeddings {'still ' if leaking else ''}{state}."
    if codes & {"fitted-people", "fitted-people-unknown"}:
        return (
            f"This probe cannot judge {probe.mitigation}, which may have been fitted on these people. {after}"
        )
    if not _is_paired(probe):
        return (
            f"With {probe.mitigation}, the gallery's embeddings {state}. The gallery has no original "
            "embeddings to compare them with."
        )
    falls, rises = [], []
    for name, each in probe.attributes.items():
        if each.before is None or each.change is None:
            continue
        if surely_falls(each.change) and (fall := from_to(each.before.accuracy, each.leak.accuracy)):
            falls.append(f"{fall} for {name}")
        if surely_rises(each.change):
            rises.append(name)
    worse = f" It makes {words.listing(rises)} easier to guess." if rises else ""
    if not falls:
        probed = words.listing(list(probe.attributes), 3)
        return f"Do not deploy {probe.mitigation} to hide {probed}: it is not shown to do so.{worse} {after}"
    return (
        f"Deploying {probe.mitigation} reduces leakage, at least to the attackers tried. The best "
        f"attacker's accuracy falls {words.listing(falls, 3)}.{worse} {after}"
    )


def _reveal(attributes: str, shown: bool) -> str:
    """Completes a sentence that starts with "The embeddings"."""
    if shown:
        return f"reveal people's {attributes}"
    return f"were not shown either to reveal or to hide people's {attributes}"


def _is_paired(probe: Probe) -> bool:
    """Whether the same people were probed before and after a mitigation."""
    return any(each.before for each in probe.attributes.values())


def from_to(before: Estimate | None, after: Estimate | None, show: words.Format = words.percent) -> str:
    """Writes "from 3.00% to 2.00%", or nothing unless both were measured."""
    if before is None or after is None or before.value is None or after.value is None:
        return ""
    return f"from {show(before.value)} to {show(after.value)}"


def _of_the_time(share: Estimate) -> str:
    """Writes "91.00% of the time (95% interval 81.65% to 96.56%)"."""
    interval = words.interval(share)
    return f"{words.value(share)} of the time" + (f" (95% interval {interval})" if interval else "")


def _most_exposed(probe: Probe) -> str:
    """Names the group that is guessed with the highest precision.

    Recall would not do: an attacker that names one group for everyone has a perfect recall of it.
    """
    finest = list(probe.attributes.values())[-1]
    known = {name: row.precision.value or 0 for name, row in finest.confusion.groups.items()}
    if not finest.leak.above_chance or not any(known.values()):
        return ""
    group = max(known, key=known.__getitem__)
    precision = finest.confusion.groups[group].precision
    return (
        f"As measured, the most exposed group is {group}. When one of the attackers guesses that group, it "
        f"is right {_of_the_time(precision)}, with all groups weighted equally."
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
    subject = "The embeddings" if before is None else f"With {mitigation}, the embeddings"
    still = "still " if before and leak.above_chance else ""
    claim = f"{subject} {still}{_reveal(attribute, leak.above_chance)}"
    if leak.accuracy.value is None:
        return f"{claim}: no attacker's accuracy could be measured."
    who = (
        "a thief can guess correctly at least"
        if leak.above_chance
        else ("the best attacker tried guesses correctly")
    )
    text = f"{claim}: {who} {_of_the_time(leak.accuracy)}. Guessing at random gets {chance(leak)}."
    if before is None or change is None or before.accuracy.value is None:
        return text + _rising(exposure.learning_curve)
    if seen:
        effect = "The change shows nothing, because the mitigation may have been fitted on these people"
    elif surely_falls(change):
        effect = "So the mitigation reduces leakage to these attackers"
    elif surely_rises(change):
        effect = "So the mitigation increases leakage"
    else:
        effect = "The change could be due to chance"
    without = (
        f"Without the mitigation, the best attacker is right {words.value(before.accuracy)} of the time."
    )
    return f"{text} {without} {effect}.{_rising(exposure.learning_curve)}"


def _rising(curve: LearningCurve | None) -> str:
    """Gives a sentence to append if the leak still rises with the attacker's people."""
    if curve is None or not curve.still_rising:
        return ""
    few, many = with_a_quarter(curve.points), curve.points[-1]
    if few.accuracy.value is None or many.accuracy.value is None:
        return ""
    return (
        " The attacker's accuracy is still rising as it learns from more people, from "
        f"{words.value(few.accuracy)} with {few.people:,} people to {words.value(many.accuracy)} with "
        f"{many.people:,}. An attacker with more people would do better."
    )


def limits(probe: Probe) -> list[str]:
    """Lists what cannot be concluded from this probe."""
    items = [
        NO_PROOF,
        "Nothing here makes embeddings anonymous. They are made to identify people, and anyone who learns "
        "who a person is can look up that person's group.",
        "The figures hold for people and photos like these, and are only as good as the table's labels.",
    ]
    for name, exposure in probe.attributes.items():
        few = [f"{group} ({size})" for group, size in exposure.leak.people.items() if size < _FEW_PEOPLE]
        if few and not exposure.leak.had_outside_data:
            items.append(
                f"For {name}, the leak is probably understated, because the attackers had fewer than "
                f"{_FEW_PEOPLE} people to learn from in these groups: {words.listing(few)}."
            )
    return items + [finding.message for finding in probe.findings if finding.severity == "warning"]
