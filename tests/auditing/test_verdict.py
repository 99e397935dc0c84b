from dataclasses import replace
from textwrap import wrap

import polars as pl
import pytest

from evenface.auditing.report.page import audit_html, audit_markdown
from evenface.auditing.report.tables import audit_tables
from evenface.auditing.report.terminal import audit_blocks
from evenface.auditing.report.verdict import brief, verdict
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.results import Gap
from evenface.render.console import print_blocks
from evenface.render.plot import Plot
from tests.auditing.audits import audited, pairs, uneven

CLAIM = "by more than chance"


def with_fmrs(counts, gap, ratio):
    """One system at one operating point, with these false matches and no gap in false non-matches."""
    audit = uneven()
    point = audit.systems[0].operating_points[0]
    groups = {
        name: replace(point.groups["low"], fmr=Rate(errors / trials, 0, 1, errors=errors, trials=trials))
        for name, (errors, trials) in counts.items()
    }
    gaps = {"fmr": gap, "fnmr": Gap(gap.worst, gap.best, 1.0, False, None)}
    point = replace(point, groups=groups, gaps=gaps, disparity={"fmr_max_min": ratio})
    return replace(
        audit, systems=(replace(audit.systems[0], operating_points=(point,)),), headline=0, gate=None
    )


def test_it_leads_with_who_fares_worst_by_how_much_and_how_surely():
    gap = Gap("AF", "WM", 1e-5, True, ("AF", "WM"))
    audit = with_fmrs({"AF": (52, 1797), "WM": (0, 1809)}, gap, Estimate(None, 4.2, None))
    assert verdict(audit).splitlines()[:2] == [
        "The system “old” makes more errors for some groups than for others, by more than chance. "
        "In this test it accepted the wrong person most often for AF.",
        "False matches (the wrong person accepted) differ between groups by more than chance: "
        "52 of 1,797 impostor attempts succeeded for AF (about 1 in 35), and none of 1,809 for WM. "
        "With 95% confidence, the highest rate is at least 4.20 times the lowest.",
    ]
    assert brief(audit).figures[0] == "Wrong person accepted: 52 of 1,797 for AF, none of 1,809 for WM."


def test_a_gap_within_chance_is_neither_claimed_nor_denied():
    gap = Gap("AF", "WM", 0.04, False, ("AF", "WM"))
    text = verdict(with_fmrs({"AF": (6, 100), "WM": (1, 100)}, gap, Estimate(6, 1.1, 40)))
    assert "too small to tell" in text
    assert "WM (1.00%, 1 of 100) to AF (6.00%, 6 of 100)" in text
    assert not any(word in text for word in (CLAIM, "worst", "equal", "fair"))


def test_the_claim_is_about_the_surest_gap_not_a_tiny_group():
    counts = {"tiny": (1, 4), "high": (500, 10000), "low": (10, 10000)}
    text = verdict(with_fmrs(counts, Gap("tiny", "low", 1e-9, True, ("high", "low")), Estimate(250, 5, 900)))
    answer, figures, *_ = text.splitlines()
    assert answer.endswith("accepted the wrong person more often for high than for low.")
    claim, rest = figures.split(". ", 1)
    assert claim.endswith("about 1 in 20 impostor attempts succeeds for high, and about 1 in 1,000 for low")
    assert rest.startswith("The rate seen for tiny (25.00%, 1 of 4) is even higher, but it is too uncertain")


def test_the_highest_rate_is_the_one_named_wherever_it_is_sure_too():
    counts = {"top": (90, 1000), "next": (800, 10000), "low": (10, 10000)}
    audit = with_fmrs(counts, Gap("top", "low", 1e-9, True, ("next", "low")), Estimate(90, 30, 200))
    groups = audit.systems[0].operating_points[0].groups
    for name, (low, high) in {"top": (0.07, 0.11), "low": (0.0005, 0.002)}.items():
        groups[name] = replace(groups[name], fmr=replace(groups[name].fmr, low=low, high=high))
    assert "most often for top" in verdict(audit)
    assert "next" not in verdict(audit)


def test_a_handful_of_errors_is_told_as_a_count():
    gap = Gap("a", "b", 1e-9, True, ("a", "b"))
    assert "and 1 of 1,837 for b." in verdict(
        with_fmrs({"a": (41, 1797), "b": (1, 1837)}, gap, Estimate(42, 3, 1940))
    )


@pytest.mark.parametrize(
    ("lower", "told"),
    [((3, 5308), "52 of 1,797 for a, 3 of 5,308 for b"), ((12, 5308), "1 in 35 for a, 1 in 440 for b")],
)
def test_two_rates_side_by_side_have_one_format(lower, told):
    audit = with_fmrs(
        {"a": (52, 1797), "b": lower}, Gap("a", "b", 1e-9, True, ("a", "b")), Estimate(9, 3, 99)
    )
    assert told in brief(audit).figures[0]


def test_a_gap_at_another_operating_point_leads():
    gap = Gap("high", "low", 1e-9, True, ("high", "low"))
    audit = with_fmrs({"high": (90, 1000), "low": (10, 1000)}, gap, Estimate(9, 4, 20))
    (loose,) = audit.systems[0].operating_points
    strict = replace(loose, target_fmr=0.001, gaps=loose.gaps | {"fmr": replace(gap, beyond_chance=False)})
    text = verdict(replace(audit, systems=(replace(audit.systems[0], operating_points=(strict, loose)),)))
    answer, figures, *_ = text.splitlines()
    assert f"{CLAIM}, though not at the main threshold" in answer and answer.endswith("most often for high.")
    assert figures.startswith("With the threshold set to let 5% of impostors through, false matches")
    assert figures.endswith("let 0.1% of impostors through, the test does not show this gap.")


def test_several_systems_and_the_gate():
    gate, first, old, new = verdict(uneven()).splitlines()
    assert f"{CLAIM} in both systems." in first
    assert first.endswith("They accepted the wrong person most often for high (old and new).")
    assert old.startswith("old: Wrong person accepted") and "for high," in old
    assert new.startswith("new: Wrong person accepted")
    assert gate.startswith("Gate failed")


@pytest.mark.parametrize(("systems", "lines"), [(["senet50"], 6), (["vgg16", "resnet50", "senet50"], 9)])
def test_the_brief_verdict_is_short_and_in_plain_words(data, systems, lines):
    audit = audited(data / "bfw/datatable-sample.csv", systems, fmr=0.01)._in_words()
    assert sum(len(wrap(paragraph, 100)) for paragraph in brief(audit).paragraphs()) <= lines
    assert "52 of 1,797 for Asian women, none of 1,809 for White men" in " ".join(brief(audit).figures)
    assert not any(word in verdict(audit) for word in ("AF", "FMR", "FNMR", "surest"))


def test_simulated_data_says_so_everywhere():
    audit = replace(uneven(), provenance=replace(uneven().provenance, simulated=True))
    for draw in (verdict, audit_markdown, audit_html):
        assert "simulated" in draw(audit)
        assert "imulated data" not in draw(uneven())


def test_a_threshold_set_on_all_impostors_says_what_it_does_inside_groups():
    audit = audited(pairs({"high": 0.15, "low": 0.0}), fmr=0.05, impostors="all")
    inside = audit.systems[0].operating_points[0].fmr_matrix["high"]["high"]
    assert f"{100 * inside.value:.2f}% within high" in verdict(audit)


GENUINE = pl.col("person1") == pl.col("person2")
TWO = pairs({"a": 0.0, "b": 0.0}, people=12, impostors=200)


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (TWO.drop("group1", "group2"), {}, "names no groups"),
        (pairs({"a": 0.0}, people=12, impostors=200), {}, "Fewer than two groups"),
        (TWO.with_columns(model=GENUINE.cast(float)), {"threshold": 0.5}, "none was seen in any group"),
        (TWO.filter(GENUINE), {"threshold": 0.5}, "no impostor attempts were measured"),
        (TWO.filter(~GENUINE), {"fmr": 0.1}, "no genuine attempts were measured"),
        (TWO.filter(GENUINE | (pl.col("group1") == "a")), {"fmr": 0.1}, "false non-matches"),
        (TWO.with_columns(label=GENUINE.cast(int)).drop("person1", "person2"), {}, "names no people"),
        (TWO, {"fmr": 1e-6}, "too little data"),
        (TWO, {"threshold": -5}, "none of 192 genuine attempts failed"),
        (TWO.with_columns(model=0.5), {"threshold": 0.5}, "succeeded"),
        (
            TWO.with_columns(model=-pl.col("model")),
            {"distance": True, "fmr": 0.1},
            "35 of 351 impostor attempts",
        ),
    ],
)
def test_thin_audits_are_told_truly_in_every_form(table, options, expected, capsys, monkeypatch):
    monkeypatch.setattr(Plot, "svg", "")  # drawing takes most of the time; test_figures.py draws odd audits
    audit = audited(table, **options)
    assert expected in verdict(audit)
    assert CLAIM not in verdict(audit)
    print_blocks(audit_blocks(audit))
    for drawn in (capsys.readouterr().out, audit_markdown(audit), audit_html(audit)):
        assert expected in drawn
        assert not {"None", "nan", "inf", "nan%"} & set(drawn.replace(">", " ").replace('"', " ").split())
    assert next(iter(audit_tables(audit))) == "rates"


def test_a_target_with_no_threshold_says_why():
    audit = audited(TWO, fmr=0.1)
    (point,) = audit.systems[0].operating_points
    unknown = Rate(None, None, None, "no scored pairs", errors=0, trials=0)
    groups = {name: replace(rates, fmr=unknown, fnmr=unknown) for name, rates in point.groups.items()}
    point = replace(point, threshold=None, overall=groups["a"], groups=groups)
    audit = replace(audit, systems=(replace(audit.systems[0], operating_points=(point,)),))
    for draw in (verdict, audit_markdown, audit_html):
        assert "No threshold could be set: no scored pairs." in draw(audit)
