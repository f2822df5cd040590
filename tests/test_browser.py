"""The report in a real browser."""

import os
import shutil

import pytest

import welfair as wf

UTILITIES = {"benefit": "amount * p_repay", "baseline": "income"}
BOOK = wf.loan_book(800)


@pytest.fixture(scope="module")
def browser():
    lacking = pytest.fail if os.environ.get("WELFAIR_FULL") else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        lacking("the browser tests need chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("the browser tests need Playwright")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "report.html"
    wf.audit(BOOK, group="ethnicity", decision="approved", qualified="repaid", **UTILITIES).to_html(path)
    return path.as_uri()


def test_the_slider_shows_the_sweep_with_no_request_and_no_error(browser, report):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report)
    slider = page.get_by_role("slider")
    slider.press("Home")
    seen, cursor = {}, []
    for _ in range(int(slider.get_attribute("max")) + 1):
        alpha, *cells = page.locator(".alpha, .rate, .change, .totals dd").all_inner_texts()
        seen[float(alpha)] = cells
        slider.press("ArrowRight")
    page.emulate_media(reduced_motion="reduce")
    for key in ("Home", "End"):
        slider.press(key)
        cursor.append(page.locator(".cursor_marks").bounding_box()["x"])

    def number(text):
        return float(text.replace(",", "").replace("gains ", "").replace("loses ", "-").rstrip("%"))

    assert len(seen) > 20 and {0, 1, float("inf")} <= set(seen)
    sweep = wf.sweep(BOOK, group="ethnicity", capacity=BOOK["approved"].sum(), alphas=list(seen), **UTILITIES)
    today = dict(BOOK.select("ethnicity", "approved").group_by("ethnicity").sum().rows())
    for at, cells in enumerate(seen.values()):
        for row, rate, change in zip(sweep.groups, cells[0:4:2], cells[1:4:2]):
            assert rate == f"{row.selection_rate[at]:.1%}"
            gained = row.selection_rate[at] * row.people - today[row.group[0]]
            assert number(change.replace("no change", "0")) == pytest.approx(gained, abs=0.5)
        totals = sweep.welfare[at], sweep.total_benefit[at], sweep.price_of_fairness[at]
        assert list(map(number, cells[4:])) == pytest.approx(totals, rel=1e-4)
    axis = page.locator(".explorer .role-axis-domain").bounding_box()
    assert cursor == pytest.approx([axis["x"], axis["x"] + axis["width"]], abs=4)
    assert requests == [report]
    assert not errors


def test_it_reads_on_a_phone_without_javascript(browser, report):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.goto(report)
    assert "The Minority group was selected at" in page.locator("#findings").inner_text()
    assert page.locator(".rate").first.inner_text().endswith("%")
    assert page.locator("svg:visible").count() == 5
    assert not page.locator("input").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_name_is_shown_and_never_run(browser, tmp_path):
    names = ["</script><script>document.title='run'</script>", "'><img src=x onerror=alert(1)>", "W" * 150]
    people = {"g": names * 2, "d": [1, 1, 1, 0, 0, 1], "gain": range(1, 7)}
    wf.audit(people, group="g", decision="d", benefit="gain", baseline=1).to_html(tmp_path / "report.html")
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() != "run"
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert set(page.locator(".panel tbody th").all_inner_texts()) == {f"{name} *" for name in names}
    assert page.evaluate("document.documentElement.scrollWidth") == 360
