"""Every sentence of compare, probe and the terminal, read with some or all of its figures undefined."""

import random
import re
from dataclasses import fields, is_dataclass, replace

import pytest

import evenface
from evenface.auditing.report.answer import audit_answer
from evenface.comparison.report import verdict as comparison_words
from evenface.comparison.report.answer import compare_answer
from evenface.comparison.result import Evidence
from evenface.leakage.attackers import ATTACKERS
from evenface.leakage.report import verdict as probe_words
from evenface.leakage.report.answer import probe_answer
from evenface.leakage.result import CurvePoint, LearningCurve
from evenface.render.document import Callout, present
from tests.auditing.audits import uneven
from tests.mitigate.people import population, table

X, FACES = population(0, 40)[0], table(population(0, 40)[1])
BROKEN = re.compile(
    r"\b(None|nan|inf)\b|\de\+\d|\(\)|\( | [,.)]|  |\.\.|interval\)|: \."
    r"|(from|to|in|right|was|it is|most) (not measured|undefined)|(not measured|undefined) (of|to|\()"
)


def blanked(value, rng, share):
    """A copy in which each value and limit is None with this chance. A gap's groups may be unknown too."""
    if isinstance(value, dict):
        return {key: blanked(item, rng, share) for key, item in value.items()}
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return tuple(blanked(item, rng, share) for item in value)
    if not is_dataclass(value):
        return value
    changes = {}
    for name in (field.name for field in fields(value) if field.name[0] != "_"):
        figure = name in ("value", "low", "high", "most_cost", "p_value")
        changes[name] = None if figure and rng.random() < share else blanked(getattr(value, name), rng, share)
    return replace(value, **changes)


def variants(result):
    rng = random.Random(0)
    return [result, blanked(result, rng, 1), *(blanked(result, rng, share) for share in (0.2, 0.5) * 8)]


def sentences(answer):
    for block in (block for lines in (0, 500) for block in present(answer.within(lines))):
        yield from block.paragraphs if isinstance(block, Callout) else [block] * isinstance(block, str)


def read(texts):
    for text in texts:
        assert text.strip()
        assert not BROKEN.search(text), text
    return "\n".join(texts)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for name in ("mlp", "paper-mlp"):
        monkeypatch.setitem(ATTACKERS, name, ATTACKERS["linear"])


def test_the_pattern_knows_a_broken_sentence():
    for text in ("not measured of genuine pairs fail", "3e+02", "(95% interval )", "from undefined to 1%"):
        assert BROKEN.search(text)


def test_compare():
    result = evenface.compare(
        X, FACES, group="tone", method=["cohort", "leace"], fmr=0.1, rename={"dark": "Dim"}
    )
    baseline, cohort, leace = result.methods
    change = cohort.operating_points[0].change.group_fnmr
    payer = max(change, key=lambda name: change[name].value)
    opening = result.summary().splitlines()[:4]
    assert "for Dim" in opening[2]
    assert "Dim" not in replace(result, group_names={}).to_json()
    assert "It changes " in opening[0]
    told = comparison_words.reason("recommended", [cohort], result.methods, 0, result.terms).splitlines()[3]
    assert re.search(
        rf"(rise most|fall least|stay the same) for {payer},.* to \+{100 * change[payer].high:.3g}", told
    )

    hider = replace(leace, budget=0.05, evidence=Evidence(True, 3.0, ("dark",), ("tone",), True))
    free = replace(
        cohort, needs_groups=True, evidence=Evidence(True, -0.1, (), (), just_missed=("cost", "gap"))
    )
    texts = []
    for each in variants(replace(result, methods=(baseline, free, hider))):
        methods = each.methods
        for verdict, best in (("none", []), ("recommended", methods[1:]), ("trade-off", methods[2:])):
            texts += comparison_words.reason(verdict, best, methods, 0, result.terms).splitlines()
        texts += [
            *comparison_words.limits(each),
            comparison_words.protocol(each),
            *sentences(compare_answer(each)),
        ]
    text = read(texts)
    assert all(
        part in text for part in ("cannot measure how", "for any group", "leak that could not", "just missed")
    )


def test_probe():
    fitted = FACES["person"].str.contains("[0-4]$").to_numpy()
    fix = evenface.fit(X[fitted], FACES.filter(fitted), group="tone")
    result = evenface.probe(X, FACES, group="tone", mitigation=fix, rename=["dark=Dim", "light=Pale"])
    tone = result.attributes["tone"]
    assert "Deploying transport reduces leakage" in result.summary().splitlines()[0]
    worded = result._in_words().attributes["tone"]
    assert [*worded.leak.people] == [*worded.confusion.shares["Dim"]] == ["Dim", "Pale"]

    curve = LearningCurve(tone.leak.attacks[0], (CurvePoint(300, tone.before.accuracy),) * 3, True)
    rising = replace(tone, leak=tone.before, learning_curve=curve)
    alone = replace(result, mitigation=None, attributes={"tone": replace(rising, before=None, change=None)})
    texts = []
    for each in (
        v for one in (result, replace(result, attributes={"tone": rising}), alone) for v in variants(one)
    ):
        texts += [*probe_words.summary(each), *probe_words.limits(each), *sentences(probe_answer(each))]
    text = read(texts)
    assert all(part in text for part in ("no attacker's accuracy", "Do not deploy", "most exposed", "rising"))


def test_a_wrong_rename_is_refused():
    for verb in (evenface.probe, evenface.compare):
        with pytest.raises(evenface.InputError, match="no group 'AF' to rename"):
            verb(X, FACES, group="tone", rename="AF=Asian women")


def test_why_a_gate_was_not_passed():
    audit = uneven()
    answers = [audit_answer(replace(audit, gate=gate)) for gate in variants(audit.gate)]
    text = read([line for answer in answers for line in sentences(answer) if line.startswith("- ")])
    assert all(part in text for part in ("not measured.", "it is at least", "bounds: "))
