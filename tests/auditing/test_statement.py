"""The statement, and both pages in print."""

import hashlib
import re
from dataclasses import fields, replace
from functools import cache
from html import unescape

import polars as pl
import pytest
from markupsafe import Markup

import evenface
from evenface.auditing.about import About
from evenface.auditing.report.page import audit_html
from evenface.auditing.report.statement import statement_html
from evenface.core import words
from evenface.core.estimates import Finding
from evenface.findings import wording
from evenface.render.plot import Plot
from tests.auditing.audits import audited, multiplied, pairs, uneven
from tests.mitigate.people import population, table
from tests.pages import HOSTILE, check_page, printed

RULES = ["fmr_max_min<=1.5", "group_fnmr<=0.05", "group_fmr<=0.02", "fnmr<=0.9", "eer<=0.2"]
TABLE = pairs({"high": 0.15, "low": 0.0}, people=12, impostors=200)
SENTENCE = "Adults who answered an advertisement, photographed with their own phones in March. " * 4
FULL = {key.name: SENTENCE[: 80 if i in (0, 1, 2, 4) else 300] for i, key in enumerate(fields(About))}


@pytest.fixture(autouse=True)
def drawn_only_for_a_browser(request, monkeypatch):
    """Drawing takes most of the time, and no text depends on it."""
    if "browser" not in request.fixturenames:
        monkeypatch.setattr(Plot, "svg", Markup("<svg></svg>"))


@cache
def large(groups, systems):
    """With long names, unscored pairs, five rules and three operating points."""
    names = [f"version {i}" for i in range(systems)]
    shifts = {f"women aged 60 and over, site {i}": 0.15 * i / groups for i in range(groups)}
    table = pairs(shifts, names, people=10, impostors=300)
    table = table.with_columns(pl.when(pl.int_range(pl.len()) % 47 > 0).then(pl.col(names)))
    return audited(table, names, fmr=[0.05, 0.01, 0.001], gate=RULES)


def text_of(page):
    return " ".join(unescape(re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page, flags=re.S)).split())


def saved(folder, table=TABLE, **options):
    audited(table, fmr=0.05, **options).save(folder)
    return text_of((folder / "statement.html").read_text("utf-8"))


def written(path, page):
    path.write_text(page, "utf-8")
    return path


@pytest.mark.parametrize(("groups", "systems"), [(8, 1), (20, 1), (8, 3), (20, 3)])
def test_both_pages_print_within_their_limits(browser, tmp_path, groups, systems):
    audit = large(groups, systems)
    for about in ({}, FULL):
        page = statement_html(replace(audit, about=about), "0" * 64)
        for pages in printed(browser, written(tmp_path / "s.html", page)):
            assert len(pages) == 2
            assert "Approved by" in pages[-1]
            assert all(rule in " ".join(pages) for rule in RULES)
            if systems == 1 or (groups == 8 and about != FULL):
                assert "room for" not in " ".join(pages)
    for pages in printed(browser, written(tmp_path / "report.html", audit_html(audit))):
        assert len(pages) <= (8 if systems == 1 else 14)
        assert "Rates at target FMR 5%" in " ".join(pages)
        assert "Rates at target FMR 1%" not in " ".join(pages)


@pytest.mark.parametrize("systems", [1, 3])
def test_they_do_so_with_every_decision_too(browser, tmp_path, systems):
    names = [f"version {i}" for i in range(systems)]
    table = pairs({f"group {i}": 0.01 * i for i in range(8 if systems == 1 else 20)}, names, 10, 300)
    table = table.with_columns(camera=(pl.int_range(pl.len()) % 2).cast(pl.String))
    baseline = {"baseline": names[0]} if systems > 1 else {}
    audited(table, names, certify=0.2, adjust="camera", gate=RULES, **baseline).save(tmp_path)
    for pages in printed(browser, tmp_path / "statement.html"):
        assert len(pages) == 2
        assert "is the loosest shown to accept at most 20%" in pages[0]
    for pages in printed(browser, tmp_path / "report.html"):
        assert len(pages) <= (8 if systems == 1 else 14)
    for name in ("report.html", "summary.md"):
        assert "certified for FMR 20%" in (tmp_path / name).read_text("utf-8")


def test_many_rules_on_systems_with_long_names_fit(browser, tmp_path):
    names = [f"the version of last spring {i}" for i in range(3)]
    rules = [*RULES, "nist-800-63a", "nist-800-63b", "group_rejection<=0.1"]
    table = pairs({f"group {i}": 0.01 * i for i in range(8)}, names, 10, 300)
    page = statement_html(audited(table, names, fmr=[0.01, 0.001], gate=rules), "0" * 64)
    for pages in printed(browser, written(tmp_path / "s.html", page)):
        assert len(pages) == 2
        assert all(rule in " ".join(pages) for rule in rules)


def test_every_printed_page_bears_the_system_and_the_date(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    name = "</style>'a\\b\" Café 2"
    audit = audited(pairs({"a": 0, "b": 0.1}, [name], 10, 300), [name], fmr=0.05)
    for page in (statement_html(audit, "0" * 64), audit_html(audit)):
        for pages in printed(browser, written(tmp_path / "page.html", page)):
            assert all(name in each and "1970-01-02" in each for each in pages)


def test_the_smallest_statement_has_two_pages_too(browser, tmp_path):
    saved(tmp_path, TABLE.drop("group1", "group2"))
    assert [len(pages) for pages in printed(browser, tmp_path / "statement.html")] == [2, 2]


def test_what_has_no_room_is_named_and_the_worst_stays(browser, tmp_path):
    audit = multiplied(uneven(), groups=60, systems=12)
    failed = replace(audit.gate.checks[0], system="system 11", outcome="fail")
    checks = [
        replace(failed, rule=f"fnmr<=0.{i + 10}", outcome="fail" if i % 2 else "pass") for i in range(30)
    ]
    audit = replace(audit, gate=replace(audit.gate, checks=tuple(checks)), about=FULL)
    for pages in printed(browser, written(tmp_path / "s.html", statement_html(audit, "0" * 64))):
        text = " ".join(pages)
        assert len(pages) == 2
        assert all(check.rule in text for check in checks) and "Gate failed" in pages[0]
        assert "of the 60 groups" in text and "no room for the rates of" in text
        assert re.search(r"system 11: overall[^:]* high \d", text)


def test_it_has_each_groups_three_rates_the_threshold_and_the_hashes(tmp_path):
    result = large(8, 1)
    result.save(tmp_path)
    page = (tmp_path / "statement.html").read_text("utf-8")
    text, (system,) = text_of(page), result.systems
    point = system.operating_points[result.headline]
    for name, group in point.groups.items():
        rates = (group.fmr, group.fnmr, system.failure_to_acquire.groups[name])
        assert " ".join([name, "10", *(f"{words.value(r)} ({words.interval(r)})" for r in rates)]) in text
    assert f"(exactly {point.threshold}) or more is a match" in text
    assert result.provenance.inputs[0].sha256 in text
    assert hashlib.sha256((tmp_path / "audit.json").read_bytes()).hexdigest() in text
    assert "Each group's false non-match rate: at most 5% group_fnmr<=0.05" in text
    assert "Overall equal error rate: at most 20% eer<=0.2 pass" in text
    assert page.count("<svg") == 3  # both rates side by side, and each alone for a phone


@pytest.mark.parametrize(
    ("options", "origin"),
    [
        ({"threshold": 0.3}, "given by the tester"),
        ({"threshold": 0.3, "gate": "nist-800-63b"}, "given by the tester"),
        ({"fmr": 0.05}, "set on these same people"),
        ({}, "set on these same people"),
        ({"certify": 0.3, "threshold": 0.3}, "certified on these same people"),
        ({"gate": "nist-800-63b"}, "chosen on these same people by the preset nist-800-63b"),
    ],
)
def test_it_says_where_the_threshold_came_from(options, origin):
    assert f"is a match. It was {origin}" in text_of(statement_html(audited(TABLE, **options), ""))


@pytest.mark.parametrize("method", ["group-threshold", "leace"])
def test_it_names_the_mitigations_method_and_whether_groups_share_a_threshold(method, tmp_path):
    (fitted, their_faces), (vectors, faces) = population(1, 20), population(0, 20)
    fix = tmp_path / "fix.safetensors"
    evenface.fit(fitted, table(their_faces), group="tone", method=method, fmr=0.1, out=fix)
    asked = {"faces": table(faces), "group": "tone", "fmr": 0.1}
    audits = [evenface.audit(vectors, mitigation=fix, **asked)]
    if method == "leace":
        evenface.apply(fix, vectors, out=tmp_path / "applied.npy")
        audits.append(evenface.audit(tmp_path / "applied.npy", **asked))
    for audit in audits:
        text = text_of(statement_html(audit, ""))
        assert f"by the method {method}" in text
        assert ("Each group has its own threshold" in text) == (method == "group-threshold")
        assert ("the same for every group" in text) == (method == "leace")


def test_a_rule_has_an_outcome_for_each_system():
    table = pairs({"a": 0, "b": 0}, ("good", "bad"), people=20, impostors=300)
    table = table.with_columns(pl.col("bad") - 0.25 * (pl.col("person1") == pl.col("person2")))
    audit = audited(table, ("good", "bad"), threshold=0.3, gate="fnmr<=0.1")
    assert "fail for bad; pass for good" in text_of(statement_html(audit, ""))


def test_the_date_is_on_the_pages_and_not_in_the_json(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1000000000")
    assert "2001-09-09" in saved(tmp_path)
    assert "2001-09-09" in (tmp_path / "report.html").read_text("utf-8")
    assert "2001-09-09" not in (tmp_path / "audit.json").read_text()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    with pytest.raises(evenface.InputError, match="SOURCE_DATE_EPOCH cannot be 'yesterday'"):
        evenface.AuditResult._check_folder(tmp_path, ())


def test_the_users_words_stay_text_and_the_rest_are_blanks(browser, tmp_path):
    about = tmp_path / "about.toml"
    about.write_text(
        f"system = '{HOSTILE[0]}'\nversion = 2.10\ntested-by = '''Acme\nLabs'''\nlimits = 'No children.'"
    )
    assert saved(tmp_path / "blank").count("to fill in") == 8
    assert (
        saved(tmp_path / "out", about=about, gate="fnmr<=0.5", rename={"high": HOSTILE[4]}).count(
            "to fill in"
        )
        == 5
    )
    text = check_page(browser, tmp_path / "out/statement.html")
    for told in (f"{HOSTILE[0]} (model), version 2.10", "Acme Labs", "No children.", HOSTILE[4]):
        assert told in text
    assert "(model), version 2.10" in text_of((tmp_path / "out/report.html").read_text("utf-8"))
    assert evenface.load(tmp_path / "out").about["tested_by"] == "Acme Labs"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"sytem = 'x'", "no key 'sytem'. Choose from: system, version"),
        (b"system = x", "not TOML"),
        (b"system = 'caf\xe9'", "not TOML in UTF-8"),
        (b"[system]\nname = 'x'", "system is not text"),
        (b"people = '" + b"x" * 301 + b"'", "301 characters"),
        (None, "could not be read"),
    ],
)
def test_a_bad_about_file_is_refused_before_the_input_is_read(tmp_path, content, problem):
    about = tmp_path / "about.toml"
    if content:
        about.write_bytes(content)
    with pytest.raises(evenface.InputError, match=f"about.toml: .*{problem}"):
        evenface.audit(tmp_path / "absent.csv", about=about)


def test_it_names_no_person_and_claims_nothing(tmp_path):
    text = saved(tmp_path, names=True, where=["person1!=Name0x1", "person1!=Name9x9"], gate="nist-800-63b")
    assert re.search(r"Name\dx", (tmp_path / "report.html").read_text("utf-8"))
    assert not re.search(r"Name\dx", (tmp_path / "statement.html").read_text("utf-8"))
    assert "left out" in text
    assert re.findall(r"conform\w*|compli\w*|certif\w*", text) == ["certificate", "conformance"]
    assert "does not claim conformance with any standard" in text


def test_a_caution_keeps_a_name_with_full_stops_and_loses_its_advice(tmp_path):
    table = pl.concat(
        [pairs({"U.S. Citizens": 0}, people=12, impostors=900), TABLE.filter(group1="low").tail(150)]
    )
    audit = audited(table.filter(pl.col("group1") == pl.col("group2")), fmr=0.05)
    (finding,) = [each for each in audit.findings if each.code == "dominant-group"]
    fact, advice = wording.text_of(finding)
    text = text_of(statement_html(audit, ""))
    assert "U.S. Citizens" in fact and fact in text
    assert advice and advice not in text


def test_a_finding_that_has_only_its_message_names_no_person():
    old = Finding(
        "rows-left-out", "warning", "--where left out 3 rows. No row has the value in person1!=Ann."
    )
    text = text_of(statement_html(replace(uneven(), findings=(old,)), ""))
    assert "left out" in text and "Ann" not in text


def test_simulated_data_is_labelled():
    audit = replace(uneven(), provenance=replace(uneven().provenance, simulated=True))
    assert "Simulated data" in text_of(statement_html(audit, ""))
    assert "imulated" not in text_of(statement_html(uneven(), ""))


def test_a_statement_is_replaced_only_if_it_is_ours(tmp_path):
    saved(tmp_path)
    assert "older men" in saved(tmp_path, rename={"high": "older men"})
    (tmp_path / "statement.html").write_text("signed")
    with pytest.raises(evenface.InputError) as refused:
        saved(tmp_path)
    assert refused.value.file == str(tmp_path / "statement.html")
    assert (tmp_path / "statement.html").read_text() == "signed"
