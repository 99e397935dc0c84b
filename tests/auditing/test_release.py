"""The words come from the judgement that gives the exit code."""

import re

import numpy as np
import polars as pl
import pytest
from markupsafe import Markup

from evenface.auditing.report.page import audit_html, audit_markdown
from evenface.auditing.report.release import candidates
from evenface.auditing.report.statement import statement_html
from evenface.core import words
from evenface.render.console import print_blocks
from evenface.render.plot import Plot
from tests.auditing.audits import audited, pairs
from tests.auditing.test_statement import text_of
from tests.pages import printed

SYSTEMS = ("v1", "v2")
GENUINE = pl.col("person1") == pl.col("person2")
TWINS = pairs({"east": 0.0, "north": 0.0, "west": 0.0}, ("v1",), people=25, impostors=400)
RULES = [
    "group_fnmr_rise<=0.03", "group_fmr_rise<=0.02", "fnmr_rise<=0.2", "group_fnmr_rise<=0.001",
    "group_fnmr<=0.1", "group_fmr<=0.3", "fmr_max_min<=1.05", "eer<=0.3",
]  # fmt: skip


@pytest.fixture(autouse=True)
def drawn_only_for_a_browser(request, monkeypatch):
    if "browser" not in request.fixturenames:
        monkeypatch.setattr(Plot, "svg", Markup("<svg></svg>"))


def release(group, genuine=0.0, impostor=0.0):
    """Simulated: v2 is v1, with one group's scores moved."""
    shift = pl.when(GENUINE).then(genuine).otherwise(impostor) * (pl.col("group1") == group)
    return TWINS.with_columns(v2=pl.col("v1") + shift)


def every_form(audit, capsys):
    """The terminal, the summary, and the three files, as flowing text."""
    answer = audit._answer(None)
    print_blocks(answer.within(answer.lines - 10))
    forms = [capsys.readouterr().out, audit.summary(), audit_markdown(audit).replace("\\", "")]
    pages = [audit_html(audit), statement_html(audit, "")]
    return [" ".join(form.split()) for form in forms] + list(map(text_of, pages))


def random_audit(seed):
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    table = release(one_of("east", "north", "west"), one_of(0, 0, -0.03, -0.15), one_of(0, 0, 0.1))
    options = {
        "threshold": one_of(None, 0.42, [0.2, 0.42]),
        "certify": one_of(None, 0.3, 0.3, 1e-6),
        "fmr": one_of(None, None, 0.1),
    }
    if not any(options.values()):
        options["fmr"] = [0.2, 0.02]
    baseline = one_of(None, "v1", "v1", "v1", "saved")
    rules = [rule for rule in RULES if baseline or "rise" not in rule]
    gate = list(rng.choice(rules, rng.integers(3), replace=False))
    if baseline == "saved":
        return audited(table, ["v2"], baseline=audited(table, ["v1"], **options), gate=gate, **options)
    return audited(table, SYSTEMS, baseline=baseline, gate=gate, **options)


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 24))]
)
def test_no_form_contradicts_the_checks(seed, capsys):
    audit = random_audit(seed)
    checks = [] if audit.gate is None else audit.gate.checks
    certificates = [point.certificate for each in audit.systems for point in each.operating_points]
    passed = all(check.outcome == "pass" for check in checks) and all(c.shown for c in certificates if c)
    is_release = audit.provenance.options.get("baseline") is not None
    unmet_rises = [check for check in checks if "rise" in check.rule and check.outcome != "pass"]
    failed_rises = [check for check in unmet_rises if check.outcome == "fail"]
    unlimited = any(finding.code == "rise-not-limited" for finding in audit.findings)
    assert bool(audit) == passed
    for text in every_form(audit, capsys):
        assert ("Gate passed" in text) == (passed and bool(checks))
        assert ("allows releasing v2" in text) == (is_release and passed and bool(checks) and not unlimited)
        assert ("Check before you release v2" in text) == (passed and unlimited)
        assert ("Do not release v2" in text) == (is_release and not passed)
        assert passed or ("may be deployed" not in text and "nothing passed or failed" not in text)
        assert not (unmet_rises and "not shown to be worse" in text)
        if any(check.outcome == "fail" and "max_min" in check.rule for check in checks):
            assert not re.search(r"For the systems? [^.]*, the data neither", text)
        if failed_rises:
            group, threshold = re.search(
                r"it fails the rule “.*?”(?: for (\w+))? at threshold ([\d.]*\d)", text
            ).groups()
            (worst, *_) = [
                check
                for check in failed_rises
                if check.group == group and check.threshold == pytest.approx(float(threshold), abs=2e-6)
            ]
            assert worst.value == max(check.value for check in failed_rises if check.rule == worst.rule)
            whom = f"for {group}" if group else "overall"
            assert re.search(
                rf"{whom} at threshold {threshold}[^:]*: \{words.points(worst.value)} points", text
            )


@pytest.fixture(scope="module")
def worse_only_where_deployed():
    """The certified threshold leads, and is so loose that v2 is no worse there."""
    table = release("north", genuine=-0.1)
    options = {"threshold": 0.45, "certify": 0.6, "gate": "group_fnmr_rise<=0.03"}
    return audited(table, SYSTEMS, baseline="v1", **options)


def test_a_release_is_told_at_the_threshold_that_decided(worse_only_where_deployed, capsys):
    audit = worse_only_where_deployed
    (failed,) = [check for check in audit.gate.checks if check.outcome == "fail"]
    assert (audit.headline, failed.group, failed.threshold) == (1, "north", 0.45)
    (candidate,) = candidates(audit)
    assert (candidate.deciding, candidate.harms[0].check, candidate.telling_point(1)) == (failed, failed, 0)
    assert list(candidate.most_harmed(0, 1)) == ["north"]
    assert audit.summary().startswith("Do not release v2")
    terminal, *others = every_form(audit, capsys)
    assert "north 0 " in terminal and "Rise over the baseline at threshold 0.45" in terminal
    assert "A score of 0.45 or more is a match. It was given by the tester" in others[-1]
    for text in (terminal, *others):
        assert f"{words.points(failed.value)} points" in text
        assert f"{words.number(failed.low)} to {words.number(failed.high)}" not in text
        assert not re.search(r"rise in the [a-z -]*: at most [\d.]+%", text)


def test_a_baseline_that_fails_a_rule_holds_back_a_system_that_meets_it():
    audit = audited(release("north", -0.2), SYSTEMS, baseline="v2", threshold=0.35, gate="group_fnmr<=0.2")
    assert {check.system for check in audit.gate.checks if check.outcome != "pass"} == {"v2"}
    assert audit.summary().startswith("Do not release v1 on this audit. The audit did not pass because of v2")


def test_a_passed_gate_without_its_certificate_is_no_pass(capsys):
    audit = audited(TWINS, ["v1"], certify=1e-6, gate="eer<=0.3")
    assert (audit.gate.outcome, bool(audit)) == ("pass", False)
    assert all("Not passed" in text and "Gate passed" not in text for text in every_form(audit, capsys))


def test_a_crowded_release_prints_its_changes_after_its_verdict(browser, tmp_path):
    table = pairs({f"group {i}": 0 for i in range(20)}, SYSTEMS, people=10, impostors=100)
    table = table.with_columns(pl.col("v2") - 0.3 * (GENUINE & (pl.col("group1") == "group 7")))
    options = {"threshold": 0.4, "certify": 0.5, "gate": "group_fnmr_rise<=0.03"}
    audited(table, SYSTEMS, baseline="v1", **options).save(tmp_path)
    for pages in printed(browser, tmp_path / "report.html"):
        assert re.search(r"Do not release v2.*v2 minus v1, at threshold 0.4,.*group 7 [^g]* fails", pages[0])
        assert "FMR is at most" in " ".join(pages)
