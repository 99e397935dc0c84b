"""`plot` and `to_latex`, on an audit, a probe and a comparison. All the data is simulated."""

import io
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from functools import cache

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from pypdf import PdfReader

import evenface
from evenface.auditing.report.page import audit_html
from evenface.auditing.report.rates import statement_plot
from evenface.auditing.report.view import views
from evenface.comparison import runs
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.tour.population import simulate_population
from tests.auditing.audits import audited, pairs, uneven
from tests.figures import figure_faults, page_faults, written
from tests.pages import opened

pytestmark = pytest.mark.filterwarnings("ignore:No installed font", "ignore:Glyph")

NAMES = {
    "long": lambda index: (
        f"Women of sixty or more, photographed indoors at border post {index} with WIDE-ANGLE MWM cameras",
        f"六十歳以上の東アジア系の女性で屋内の入国審査場{index}において広角カメラで撮影された人々",
        f"$x_{index}$",
        f"{'W' * 35}{index}{'M' * 35}",
    )[index % 4],
    "short": lambda index: f"Group {index}",
}
ONLY_FROM_FACES = ("skin-tones", "failure-to-acquire", "identification", "gallery-size")


@cache
def faces():
    population = simulate_population(0, people=30, photos=3)
    kept = population.faces["group"].is_in(["asian_female", "white_male", "black_male"]).to_numpy()
    table = population.faces.filter(kept).select("person", "group", "fold")
    return population.vectors[kept], table.with_columns(ita=pl.Series(np.linspace(-40, 60, len(table))))


@cache
def results():
    vectors, table = faces()
    holed = vectors.copy()
    holed[0] = np.nan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs, "ATTACKERS", ("linear",))
        compared = evenface.compare(vectors, table, method=["leace", "group-threshold"], fmr=[0.1, 0.01])
    fitted = evenface.fit(vectors, table, method="leace", hold_out=0.5)
    return {
        "scores": uneven(),
        "faces": evenface.audit(holed, faces=table, fmr=0.01, identification=True),
        "probe": evenface.probe(vectors, table, mitigation=fitted),
        "compare": compared,
    }


def copied(value, change):
    """With `change` applied to everything in it, from the inside out."""
    if is_dataclass(value) and not isinstance(value, Estimate):
        public = [each.name for each in fields(value) if each.name[0] != "_" and each.name != "provenance"]
        value = replace(value, **{name: copied(getattr(value, name), change) for name in public})
    elif isinstance(value, tuple):
        value = tuple(copied(item, change) for item in value)
    elif isinstance(value, dict):
        value = {key: copied(item, change) for key, item in value.items()}
    return change(value)


def regrouped(result, count, name):
    """Its three groups' figures under so many names. So are its systems, methods and attribute named."""
    old = ["high", "low", "middle"] if result is uneven() else faces()[1]["group"].unique().sort().to_list()
    sources = {name(index): old[index % 3] for index in range(count)}
    renames = {source: name(index % count) for index, source in enumerate(old)}
    renames |= {"old": name(100), "new": name(101)} if result is uneven() else {}
    renames |= {"leace": name(103), "group-threshold": name(104)}

    def change(value):
        if isinstance(value, dict) and set(value) == set(old):
            return {new: value[source] for new, source in sources.items()}
        if isinstance(value, dict) and set(value) == {"group"}:
            return {name(100): value["group"]}
        return renames.get(value, value) if isinstance(value, str) else value

    return copied(result, change)


def named_plots(count, name):
    """Every one there is, as (result, name, choices)."""
    for kind, result in results().items():
        result = regrouped(result, count, name)
        choices = {"method": name(103)} if kind == "compare" else {}
        for plot in result.plots():
            if kind != "faces" or plot in ONLY_FROM_FACES:
                yield result, plot, choices


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "names"), [(1, "long"), (8, "long"), (8, "short"), (12, "short"), (20, "long"), (48, "long")]
)
def test_no_label_is_clipped_or_overlaps(count, names):
    faults = {
        f"{result.format} {plot}": figure_faults(result.plot(plot, **choices))
        for result, plot, choices in named_plots(count, NAMES[names])
    }
    faults["statement"] = figure_faults(statement(count, NAMES[names]).figure())
    assert len(faults) >= 24
    assert {plot: found[:3] for plot, found in faults.items() if found} == {}


@pytest.mark.slow
def test_every_plot_is_drawn_on_the_user_s_axes():
    for result, plot, choices in named_plots(8, NAMES["short"]):
        figure = Figure((10, 6), layout="constrained")
        axes = figure.subplots()
        assert result.plot(plot, ax=axes, **choices) is figure
        assert all(each.has_data() for each in axes.child_axes or [axes]), plot
        figure.savefig(io.BytesIO(), format="svg")


def test_the_measure_sees_clipping_and_overlap():
    figure = uneven().plot("fmr")
    figure.set_size_inches(0.8, 0.4)
    assert {fault.split(":")[0] for fault in figure_faults(figure)} == {"clipped", "overlap"}


def statement(count, name):
    return statement_plot(views(regrouped(uneven(), count, name), count)[0])


@pytest.mark.parametrize(("count", "most"), [(8, 60), (20, 90)])
def test_the_statement_s_chart_is_compact(count, most):
    width, height = 25.4 * statement(count, NAMES["long"]).figure().get_size_inches()
    assert width == pytest.approx(180, abs=0.5)
    assert height <= most


def test_no_label_is_clipped_or_overlaps_in_a_browser(browser, tmp_path):
    name, report, every = NAMES["long"], tmp_path / "report.html", tmp_path / "every.html"
    plots = [result._chosen(choices).plots[plot] for result, plot, choices in named_plots(8, name)]
    every.write_text("<meta charset=utf-8>" + "".join(p.svg for p in [*plots, statement(20, name)]), "utf-8")
    report.write_text(audit_html(regrouped(results()["faces"], 20, name)), "utf-8")
    for path in (every, report):
        with opened(browser, path) as page:
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page_faults(page) == []
            label = page.locator("svg[role=img]:visible text").first
            label.evaluate("label => label.setAttribute('transform', 'translate(-50 0)')")
            assert "clipped" in page_faults(page)[0]


def test_a_report_draws_few_charts():
    table = pairs({"a": 0.1, "b": 0, "c": 0.05}, "xyz")
    assert audit_html(audited(table, "x")).count("<svg") <= 5
    assert audit_html(audited(table, "xyz")).count("<svg") <= 10


def test_a_plot_shows_the_figures_of_the_chosen_system_point_and_groups():
    point = uneven().systems[1].operating_points[1 - uneven().headline]
    for choice in ({"fmr": point.target_fmr}, {"threshold": point.threshold}):
        figure = uneven().plot("fnmr", system="new", groups=["middle", "high"], **choice)
        assert isinstance(figure, Figure) and figure.get_suptitle().startswith("new: ")
        axes, rates = figure.axes[0], [point.overall, point.groups["middle"], point.groups["high"]]
        assert [label.get_text() for label in axes.get_yticklabels()] == ["Overall", "middle", "high"]
        assert [(tuple(line.get_xdata()), line.get_ydata()[0]) for line in axes.lines[1:]] == [
            ((each.fnmr.low, each.fnmr.value, each.fnmr.high), y)
            for each, y in zip(rates, axes.get_yticks(), strict=True)
        ]


def test_a_certified_point_is_chosen_by_its_limit():
    result = audited(pairs({"a": 0.1, "b": 0}), fmr=0.01, certify=[0.2, 0.3])
    for point in result.systems[0].operating_points:
        choice = {"certify": point.certified_fmr} if point.certified_fmr else {"fmr": point.target_fmr}
        assert result.plot("fmr", **choice).axes[0].lines[1].get_xdata()[1] == point.overall.fmr.value
    with pytest.raises(evenface.InputError, match="Give one"):
        result.plot("fmr", fmr=0.01, certify=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda table: table.drop("group1", "group2"), {}),
        (lambda table: table, {"fmr": 1e-9}),
        (lambda table: table, {"threshold": 9}),
        (lambda table: table.with_columns(pl.col("model") * 1e9 + 1e12), {}),
        (lambda table: table.with_columns(pl.col("model") * 1e-7), {}),
        (lambda table: table.with_columns(model=(pl.col("person1") == pl.col("person2")) * 1.0), {}),
    ],
    ids=["no groups", "too strict", "no match", "huge scores", "tiny scores", "no errors"],
)
def test_an_odd_audit_draws_all_that_it_lists(change, options):
    result = audited(change(pairs({"a": 0.1, "b": 0}, impostors=300)), **options)
    assert result.plots()
    for name in result.plots():
        figure = result.plot(name)
        assert figure_faults(figure) == [], name
        assert not re.search(r"None|nan|none|\de[+-]\d", " ".join(written(figure))), name


def test_a_det_curve_is_the_counts_of_the_json():
    curve = uneven().systems[0].curves.groups["high"]
    counts = zip(curve.false_matches, curve.false_non_matches, strict=True)
    points = {(fm / curve.impostor_pairs, fnm / curve.genuine_pairs) for fm, fnm in counts}
    (line,) = [line for line in uneven().plot("det").axes[0].lines if line.get_label() == "high"]
    drawn = set(zip(*line.get_data(), strict=True))
    assert {(x, y) for x, y in points if 0 < x <= 0.5 and 0 < y < 0.99} <= drawn <= points


@pytest.mark.slow
def test_a_method_is_drawn_beside_no_mitigation():
    result = results()["compare"]
    none, leace = (method.operating_points[result.headline].groups for method in result.methods[:2])
    lines = result.plot("fnmr", method="leace").axes[0].lines
    assert [(line.get_xdata()[1], line.get_markerfacecolor() == "#ffffff") for line in lines] == [
        (groups[name].fnmr.value, groups is none) for name in leace for groups in (none, leace)
    ]


def test_groups_are_in_words_and_simulated_data_says_so():
    result = audited(pairs({"AF": 0.1, "b": 0}), fmr=0.05, rename={"AF": "Asian & women"})
    assert "Asian & women" in written(result.plot("fmr", groups="AF"))
    assert r"Asian \& women" in result.to_latex(groups=["Asian & women"])
    assert "Simulated" not in result.plot("det").get_suptitle() + result.to_latex()
    simulated = replace(result, provenance=replace(result.provenance, simulated=True))
    assert simulated.plot("det").get_suptitle().startswith("Simulated: ")
    assert r"\caption{Simulated: " in simulated.to_latex()


@pytest.mark.parametrize(
    ("call", "listed"),
    [
        (lambda audit: audit.plot(), "rates, fmr, fnmr, scores, det"),
        (lambda audit: audit.plot("DET"), "rates, fmr, fnmr, scores, det"),
        (lambda audit: audit.plot(["det"]), "rates, fmr, fnmr, scores, det"),
        (lambda audit: audit.plot("skin-tones"), "rates, fmr, fnmr, scores, det"),
        (lambda audit: audit.plot("det", system="third"), "old, new"),
        (lambda audit: audit.plot("det", fmr=0.3), "0.05, 0.01"),
        (lambda audit: audit.plot("det", groups=["none"]), "high, low, middle"),
        (lambda audit: audit.plot("det", method="leace"), "system, fmr, fnmr, certify, threshold, groups"),
        (lambda audit: audit.to_latex("nothing"), "rates, tpr"),
    ],
)
def test_a_wrong_name_gets_the_list_of_right_ones(call, listed):
    with pytest.raises(evenface.InputError, match=f"Choose from: {listed}"):
        call(uneven())


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
def test_a_figure_saves_the_same_bytes_at_any_time(kind, tmp_path, monkeypatch):
    before = dict(mpl.rcParams.copy())
    for seconds in ("1000000000", "1700000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", seconds)  # the clock, for Matplotlib
        uneven().plot("det").savefig(tmp_path / f"{seconds}.{kind}")
    first, second = (path.read_bytes() for path in tmp_path.iterdir())
    assert first == second
    assert dict(mpl.rcParams.copy()) == before


def test_a_notebook_shows_a_figure():
    assert uneven().plot("fmr")._repr_png_().startswith(b"\x89PNG")


def test_a_pdf_holds_names_as_text_in_fonts_that_publishers_take():
    file = io.BytesIO()
    regrouped(uneven(), 3, lambda index: f"$x^{index}$").plot("rates").savefig(file, format="pdf")
    (page,) = PdfReader(file).pages
    assert "$x^2$" in page.extract_text()
    assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {"/Type0"}


def test_a_script_with_no_font_is_warned_of_once():
    result = regrouped(uneven(), 3, lambda index: f"\U00017000\U00017001 {index}")  # Tangut
    with pytest.warns() as caught:
        figure = result.plot("rates")
        for kind in ("png", "pdf", "svg"):
            figure.savefig(io.BytesIO(), format=kind)
    assert [str(warning.message)[:17] for warning in caught] == ["No installed font"]
    assert caught[0].filename == __file__


@pytest.mark.slow
def test_only_drawing_imports_matplotlib_and_never_pyplot():
    code = """
import sys
from tests.auditing.audits import uneven
uneven().summary(), uneven().plots(), uneven().to_latex()
assert "matplotlib" not in sys.modules
uneven().plot("det")
assert "matplotlib" in sys.modules and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, cwd=__file__.rpartition("tests")[0])


def table_names(result):
    with pytest.raises(evenface.InputError) as error:
        result.to_latex("?")
    return str(error.value).partition("Choose from: ")[2].rstrip(".").split(", ")


@pytest.mark.slow
def test_every_table_has_as_many_cells_as_columns():
    for result in results().values():
        assert {name for name, frame in result.tables().items() if frame.width} <= set(table_names(result))
        for name in table_names(result):
            text = result.to_latex(name)
            columns = len(re.search(r"\\begin{tabular}{(\w+)}", text)[1])
            rows = [line for line in text.splitlines() if line.endswith(r" \\")]
            assert {len(re.split(r"(?<!\\)&", row)) for row in rows} == {columns}, name


def test_a_table_has_the_figures_of_the_chosen_system():
    rate = uneven().systems[1].operating_points[uneven().headline].groups["high"].fmr
    rows = uneven().to_latex("rates", system="new").replace(r"\%", "%").split("\nhigh & ")[1].splitlines()
    assert rows[0].startswith(words.percent(rate.value))
    assert words.interval(rate) in rows[1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["scores", "faces", "probe", "compare"])
def test_figures_that_are_undefined_are_drawn_and_tabulated_as_such(kind):
    def blank(value):
        return replace(value, value=None, low=None, high=None) if isinstance(value, Estimate) else value

    result = copied(results()[kind], blank)
    for name in result.plots():
        figure = result.plot(name)
        assert figure_faults(figure) == [], name
        assert not re.search(r"None|nan|\de[+-]\d", " ".join(written(figure))), name
    for table in filter(None, result._chosen({}).tables.values()):
        assert not re.search("None|not measured|undefined(?! where)", f"{table.title} {table.note}")
