import re
from statistics import NormalDist
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.render import labels, scales, styles
from evenface.render.charts import Panel, Row, box_chart, interval_chart
from evenface.render.heatmap import heatmap
from evenface.render.histograms import Histogram, histogram_chart
from evenface.render.planes import Line, line_chart, scatter_chart
from evenface.render.styles import Style
from tests.pages import HOSTILE

SVG = "{http://www.w3.org/2000/svg}"
BLUE = Style("#123456")


def texts(plot):
    return {node.text: node for node in ElementTree.fromstring(plot.svg).iter(f"{SVG}text")}


def blue_paths(plot):
    return [node for node in ElementTree.fromstring(plot.svg) if node.get("stroke") == BLUE.colour]


def numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


def one_row(estimate):
    return interval_chart("t", Panel("t", [Row("a", estimate, BLUE)], "axis"))


def every_kind(names):
    some = Estimate(0.5, 0.4, None)
    scale = scales.scale_for(names[0], [some])
    return [
        interval_chart(names[0], Panel(names[0], [Row(name, some) for name in names], names[0])),
        box_chart(names[0], [(name, [0, 1, 2, 3, 4], BLUE) for name in names], names[0]),
        scatter_chart(names[0], [(name, some, some, BLUE) for name in names], scale, scale),
        line_chart(names[0], [Line(name, BLUE, [(0.1, 0.2), (0.3, 0.4)]) for name in names], scale, scale),
        histogram_chart(names[0], [Histogram(name, [1, 2], BLUE) for name in names], [0, 1, 2], names[0]),
        heatmap(names[0], names, [[0.5, 0, None, 1, 1e-7, 0.1, 0, 0][: len(names)]] * len(names), names[0]),
    ]


def test_a_mark_and_its_interval_stand_at_their_ticks():
    plot = one_row(Estimate(0.02, 0.01, 0.04))
    ticks = [float(texts(plot)[label].get("x")) for label in ("1%", "2%", "4%")]
    line, mark = blue_paths(plot)
    assert numbers(line.get("d"))[::2] == pytest.approx(ticks, abs=0.02)
    assert numbers(mark.get("transform"))[0] == pytest.approx(ticks[1], abs=0.02)


def test_an_unmeasured_row_has_no_mark():
    plot = one_row(Estimate(None, None, None))
    assert blue_paths(plot) == []
    assert "not measured" in texts(plot)


def test_an_interval_with_no_upper_limit_runs_to_the_edge():
    axes = one_row(Estimate(None, 0.01, None)).figure().axes[0]
    line, arrow = axes.lines
    assert list(line.get_xdata()) == [0.01, axes.get_xlim()[1]]
    assert list(arrow.get_xdata()) == [axes.get_xlim()[1]]


def test_the_det_axis_is_in_normal_deviates():
    scale = scales.deviate_scale("", 0.002, 0.4)
    assert (scale.low, scale.high) == (0.001, 0.5)
    axes = line_chart("t", [], scale, scale).figure().axes[0]
    at = (axes.transData + axes.transAxes.inverted()).transform((0.158655, 0.02))
    deviate = NormalDist().inv_cdf
    assert at == pytest.approx([1 - deviate(rate) / deviate(0.001) for rate in (0.158655, 0.02)])


def test_a_matrix_has_each_share_in_its_row_and_column():
    found = texts(heatmap("t", ["a", "b"], [[0.11, 0.22], [0.33, None]], "axis"))
    (x, y), (right, same_y), (same_x, down) = (
        (float(found[share].get("x")), float(found[share].get("y"))) for share in ("11", "22", "33")
    )
    assert (same_x, same_y) == (x, y) and right > x and down > y


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_every_plot():
    for plot in every_kind([*HOSTILE[:4], "$x$", "_first", "亚洲女性", "\ud800\x00"]):
        shown = {re.sub(r"^\d\. ", "", text) for text in texts(plot)}
        assert {"</script><b>x", "=1+1", "a|b\\nc", "$x$", "_first", "亚洲女性"} <= shown


def test_a_plot_in_a_page_shares_nothing_with_the_others_and_takes_the_page_s_colours():
    for plot in every_kind(["a", "b"]):
        root = ElementTree.fromstring(plot.svg)
        assert {node.tag for node in root} == {f"{SVG}path", f"{SVG}text"}
        assert not re.search(r" id=|href|url\(", plot.svg)
        assert (root.get("role"), root.get("aria-label")) == ("img", "a")
        for node in root:
            for paint in ("fill", "stroke"):
                if name := styles.THEMED.get(node.get(paint)):
                    assert f"{paint}:var(--{name}," in node.get("style")
        assert "var(--ink," in texts(plot)["b"].get("style")


def test_the_user_s_matplotlib_settings_neither_reach_a_plot_nor_change():
    plain = [plot.svg for plot in every_kind(["$x$", "b"])]
    theirs = {"text.usetex": True, "font.size": 30, "savefig.bbox": "tight", "axes.grid": True}
    with mpl.rc_context(theirs | {"figure.autolayout": True, "svg.hashsalt": None}):
        before = dict(mpl.rcParams.copy())
        assert [plot.svg for plot in every_kind(["$x$", "b"])] == plain
        assert dict(mpl.rcParams.copy()) == before


def test_48_groups_have_a_mark_each_whatever_their_order():
    names = [f"g{index:02}" for index in range(48)]
    found = styles.group_styles(names)
    assert len({(style.colour, style.marker) for style in found.values()}) == 48
    assert len({found[name].marker for name in names[:8]}) == 8
    assert styles.group_styles(reversed(names)) == found


def luminance(colour):
    """As WCAG 2 defines it."""
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in to_rgb(colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("colour", [*styles.COLOURS, styles.GREY])
def test_a_colour_stands_out_on_white_and_on_near_black(colour):
    assert 1.05 / (luminance(colour) + 0.05) >= 3
    assert (luminance(colour) + 0.05) / (luminance("#202428") + 0.05) >= 3


@given(st.lists(st.floats(-1e12, 1e12).map(lambda x: round(x, 12)), max_size=4), st.booleans())
def test_a_scale_holds_its_values_and_its_ticks_read_as_they_stand(values, in_percent):
    scale = scales.linear_scale("", values, words.percent if in_percent else words.number)
    assert all(map(scale.holds, values))
    for tick in scale.ticks(200, labels.width, 10):
        label = scale.show(tick)
        assert "e" not in label
        read = float(label.rstrip("%").replace(",", "")) / (100 if in_percent else 1)
        assert read == pytest.approx(tick, abs=0.01 * (scale.high - scale.low))


@given(st.text("Wi /-亚$", max_size=120), st.integers(30, 200), st.integers(1, 3))
def test_a_name_fits_its_room_and_loses_letters_only_to_an_ellipsis(name, room, lines):
    fitted = labels.fitted(name, room, lines)
    assert labels.width(fitted) <= room + 1e-3 and labels.lines_in(fitted) <= lines
    assert "…" in fitted or "".join(fitted.split()) == "".join(name.split())


@pytest.mark.parametrize("lines", [1, 3])
def test_names_that_differ_only_in_the_middle_show_it(lines):
    ages = ("18-29", "30-59", "over 60")
    names = [f"Black or African American, born abroad/{age}/{'female, no glasses, ' * 4}" for age in ages]
    shown = [" ".join(name.split()) for name in labels.all_fitted(names, 90, lines)]
    assert all(name.startswith("Black") and age[:2] in name for name, age in zip(shown, ages, strict=True))


def test_names_stay_apart_wherever_they_differ():
    names = [f"{'a' * 40}{one}{'m' * 40}{other}{'z' * 40}" for one in "12" for other in "12"]
    assert len(set(labels.all_fitted(names, 60))) == 4


def test_rates_that_are_all_whole_get_no_tick_beyond():
    assert max(scales.linear_scale("", [1, 1], words.percent).ticks(200, labels.width, 10)) == 1


def test_the_legend_names_each_kind_of_line_and_mark():
    row = Row("a", Estimate(0.5, 0.4, None), BLUE, before=Estimate(0.3, 0.2, 0.4))
    panel = Panel("t", [row], "axis", reference=("chance", 0.1), stages=("was", "is"))
    assert {"was", "is", "chance", "95% interval", "no upper limit"} <= set(texts(interval_chart("t", panel)))
    scale = scales.linear_scale("x", [0, 1])
    lines = [
        Line("a", BLUE, [(0, 0), (1, 1)], (0.5, 0.5), [(0, 0), (1, 0), (1, 1)]),
        Line("b", None, [(0, 1)]),
    ]
    assert {"a", "here", "95% band", "the other groups"} <= set(
        texts(line_chart("t", lines, scale, scale, "here"))
    )


def test_a_wide_chart_has_a_narrow_part_for_each_panel():
    panels = [Panel(title, [Row("a", Estimate(0.5, 0.4, 0.6))], "axis") for title in "xy"]
    parts = interval_chart("t", *panels).parts
    assert [(part.title, part.width) for part in parts] == [("x", styles.COLUMN), ("y", styles.COLUMN)]
