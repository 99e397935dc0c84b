import io
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image

import evenface
from evenface.auditing.report.disparity import disparity_tables
from evenface.auditing.report.page import audit_html
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.metrics.results import SkinTones
from evenface.tour.population import simulate_population
from tests.auditing.audits import audited, multiplied, pairs, uneven
from tests.pages import HOSTILE, check_page, opened


@pytest.fixture
def saved(tmp_path):
    def save(audit, thumbnails=None):
        path = tmp_path / "report.html"
        path.write_text(audit_html(audit, thumbnails), encoding="utf-8")
        return path

    return save


def test_the_page_is_sound_in_order_and_names_nobody(browser, saved):
    path = saved(uneven())
    text = check_page(browser, path)
    marks = [
        "Not met: “Highest group's false match rate divided by the lowest group's: at most 1.5×”.",
        "by more than chance",
        "A gap that this test does not show",
        "Gate checks",
        "Paired differences",
        "SHA-256",
    ]
    assert sorted(marks, key=text.index) == marks
    assert uneven().provenance.inputs[0].sha256 in text
    assert "Name0x" not in path.read_text()
    assert "<img" not in path.read_text()


def test_it_follows_dark_mode_on_screen_and_prints_light(browser, saved):
    colours = """[getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector("svg text")).fill]"""
    with opened(browser, saved(uneven())) as page:
        light = page.evaluate(colours)
        page.emulate_media(color_scheme="dark")
        assert [dark != each for dark, each in zip(page.evaluate(colours), light, strict=True)] == [
            True,
            True,
        ]
        page.emulate_media(media="print")
        assert page.evaluate(colours) == light


def slider_rows(slider):
    return slider.locator("tbody tr").evaluate_all(
        "rows => rows.map(r => [...r.cells].map(c => c.textContent.trim()))"
    )


def written(errors, trials):
    return f"{words.percent(errors / trials)} {errors:,} of {trials:,}"


def test_the_slider_gives_the_figures_of_the_json(browser, saved):
    with opened(browser, saved(uneven())) as page:
        for system, slider in zip(uneven().to_dict()["systems"], page.locator(".slider").all(), strict=True):
            stops = slider.evaluate(
                """slider => {
                    const input = slider.querySelector("input"), seen = [];
                    for (let stop = 0; stop <= input.max; stop++) {
                        input.value = stop;
                        input.dispatchEvent(new Event("input"));
                        const cells = [...slider.querySelectorAll("td")].map(cell => cell.textContent.trim());
                        seen.push([slider.querySelector("output").textContent, cells]);
                    }
                    return seen;
                }"""
            )
            curves = system["curves"]
            assert len(stops) == len(curves["thresholds"])
            for index, (threshold, cells) in enumerate(stops):
                assert float(threshold) == pytest.approx(curves["thresholds"][index], rel=1e-5)
                assert cells == [
                    written(curve[errors][index], curve[trials])
                    for curve in (curves["overall"], *curves["groups"].values())
                    for errors, trials in (
                        ("false_matches", "impostor_pairs"),
                        ("false_non_matches", "genuine_pairs"),
                    )
                ]
            for point in system["operating_points"]:
                assert stops[curves["thresholds"].index(point["threshold"])][1] == [
                    written(rates[kind]["errors"], rates[kind]["trials"])
                    for rates in (point["overall"], *point["groups"].values())
                    for kind in ("fmr", "fnmr")
                ]


def test_the_slider_follows_the_keyboard_and_resets(browser, saved):
    with opened(browser, saved(uneven())) as page:
        slider = page.locator(".slider").first
        before = slider_rows(slider)
        slider.locator("input").press("End")
        assert all(fmr.startswith("0% ") and fnmr.startswith("100% ") for _, fmr, fnmr in slider_rows(slider))
        slider.get_by_text("Reset").click()
        assert slider_rows(slider) == before


def test_the_figures_show_without_javascript(browser, saved):
    rate = uneven().systems[0].operating_points[uneven().headline].groups["high"].fmr
    with opened(browser, saved(uneven()), java_script_enabled=False) as page:
        assert page.get_by_role("img", name="False match rate (FMR)").first.is_visible()
        assert words.out_of(rate) in page.locator(".slider").first.inner_text()
        assert page.locator("button:visible, input:visible").count() == 0


def test_a_plot_is_saved_as_svg(browser, saved):
    simulated = replace(uneven(), provenance=replace(uneven().provenance, simulated=True))
    with opened(browser, saved(simulated)) as page:
        with page.expect_download() as download:
            page.get_by_label("Save as SVG: False match rate (FMR)").first.click()
        root = ElementTree.parse(download.value.path()).getroot()
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert {"high", "low", "middle", "Simulated: False match rate (FMR)"} <= set(root.itertext())


def test_names_stay_text(browser, saved):
    table = pairs(dict(zip(HOSTILE, (0.2, 0, 0, 0, 0), strict=True)), HOSTILE[:2], people=10, impostors=200)
    audit = audited(table, HOSTILE[:2], fmr=0.1, gate="group_fmr<=0.1")
    file = replace(audit.provenance.inputs[0], name="<img src=x onerror=alert(1)>.csv")
    text = check_page(browser, saved(replace(audit, provenance=replace(audit.provenance, inputs=(file,)))))
    for name in ("</script><b>x", "=1+1", "a|b\\nc", "\\x1b[31mred", HOSTILE[4], file.name):
        assert name in text


def test_searches_skin_tones_faces_not_found_and_thumbnails(browser, saved):
    population = simulate_population(people=30, photos=4)
    vectors = population.vectors.copy()
    vectors[0] = float("nan")
    audit = evenface.audit(vectors, faces=population.faces, group="gender", fmr=0.01, identification=True)
    system = audit.systems[0]
    pair = replace(system.worst.false_matches[0], faces=("a.jpg", "b.jpg"))
    system = replace(system, worst=replace(system.worst, false_matches=(pair,)))
    tones = SkinTones((-30, 10, 50), {"female": (3, 7), "male": (0, 0)}, {"female": 21.5, "male": None})
    photo = io.BytesIO()
    Image.new("RGB", (64, 64), "grey").save(photo, "JPEG")
    path = saved(replace(audit, systems=(system,), skin_tones=tones), {"a.jpg": photo.getvalue()})
    text = check_page(browser, path)
    assert "21.5°" in text
    assert f"1 of {len(vectors)}" in text
    assert system.identification.protocol[1:40] in text
    with opened(browser, path) as page:
        assert page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)") == [64]


@pytest.fixture(scope="module")
def five_points():
    systems = ("old", "new")
    return audited(pairs({"a": 0.1, "b": 0, "c": 0.05}, systems, impostors=12_000, people=60), systems)


@pytest.mark.slow
def test_forty_groups_of_three_systems_fit_whole(five_points):
    page = audit_html(multiplied(five_points, groups=40, systems=3))
    assert len(page.encode()) < 3_000_000
    assert "There is room for" not in page


@pytest.mark.slow
def test_the_largest_audit_fits_and_says_what_it_left_out(five_points):
    page = audit_html(multiplied(five_points, groups=256, systems=12))
    assert len(page.encode()) < 3_000_000
    assert "of the 256 groups" in page
    assert page.count("<th>female/a long group name 252<") >= 12


def test_a_new_measure_is_shown_with_no_line_in_the_report():
    point = uneven().systems[0].operating_points[0]
    new = {"fmr_new": Estimate(1.5, 1, 2), "fnmr_new": Estimate(2.5, 2, 3), "both_new": Estimate(3.5, 3, 4)}
    single, joint = disparity_tables(replace(point, disparity=point.disparity | new))
    assert [cell.text for cell in single.cells()[-1]] == ["new", "1.50", "2.50"]
    assert [cell.text for cell in joint.cells()[-1]] == ["both_new", "3.50"]
