"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from report import made_up

from catgrid.report.document import Html, Lookup, Section
from catgrid.report.render import render
from catgrid.report.subject import Subject

TROUBLE = """() => {
  const found = [], apart = (a, b) => a.right <= b.left + 1 || b.right <= a.left + 1
      || a.bottom <= b.top + 1.5 || b.bottom <= a.top + 1.5;
  for (const box of document.querySelectorAll("html, .scroll, pre, .tiles div"))
    if (box.scrollWidth > box.clientWidth + 1) found.push(`${box.innerText.slice(0, 60)} is cut`);
  for (const svg of [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility())) {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent)
        .map(text => [text.textContent, text.getBoundingClientRect()]);
    texts.forEach(([text, box], k) => {
      if (box.left < frame.left - 1 || box.right > frame.right + 1) found.push(`${text} is cut`);
      for (const [other, next] of texts.slice(k + 1))
        if (!apart(box, next)) found.push(`${text} overlaps ${other}`);
    });
  }
  return found;
}"""
UNFOLD = "document.querySelectorAll('main details').forEach(details => details.open = true)"
REPORTS = {
    "regression": lambda: ("grid", [made_up.saved()]),
    "classes": lambda: ("grid", [made_up.saved("f1", [f"class {k}" for k in range(12)])]),
    "counties": lambda: ("grid", [made_up.full_task(synthetic=True)]),
    "awkward": lambda: ("grid", [made_up.awkward_task()]),
    "trees": lambda: ("trees", [made_up.trees({"single": (0.1, 0.2), "boosted": (0.1, 0.1)})]),
    "cardinality": lambda: ("cardinality", made_up.growing({10: 0.1, 1000: 0.2})),
    "tables": lambda: ("tables", [made_up.task(name) for name in "ab"]),
}


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
    )
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def opened(browser, folder, name, **options):
    kind, tasks = REPORTS[name]()
    render(made_up.results(*tasks, kind=kind), folder)
    page, events = browser.new_page(**options), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.goto(address := (folder / "report.html").as_uri())
    assert events == [address]
    return page


@pytest.mark.parametrize("name", REPORTS)
def test_it_loads_alone_and_nothing_is_cut_or_collides_wide_narrow_or_in_print(
    browser, tmp_path, name
):
    with opened(browser, tmp_path, name, viewport={"width": 700, "height": 800}) as page:
        page.emulate_media(media="print")
        assert page.locator("svg").count() >= 2 and page.evaluate(TROUBLE) == []
        assert page.evaluate("[...document.querySelectorAll('td')].every(e => e.checkVisibility())")
        page.emulate_media(media="screen")
        page.evaluate(UNFOLD)
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(TROUBLE) == []


def test_without_script_the_first_screen_has_the_command_and_links_reach_every_section(
    browser, tmp_path
):
    options = {"viewport": {"width": 1280, "height": 800}, "java_script_enabled": False}
    with opened(browser, tmp_path, "regression", color_scheme="dark", **options) as page:
        expect(page.get_by_text("catgrid predict . new.csv")).to_be_in_viewport(ratio=1)
        expect(page.get_by_text("--interval 0.9", exact=True)).to_be_in_viewport()
        expect(page.locator(".lookup tbody tr")).to_have_count(8)
        for part, colour in (("body", "background-color"), ("svg rect", "fill")):
            expect(page.locator(part).first).to_have_css(colour, "rgb(18, 23, 30)")
        links = page.locator("nav div a")
        assert links.all_inner_texts()[1:] == page.locator(".chapter :is(h2, h3)").all_inner_texts()
        links.last.click()
        expect(page.locator("h3").last).to_be_in_viewport()
        expect(links.first).to_be_in_viewport()


def test_on_a_phone_a_lookup_finds_any_row_and_tells_the_html_after_it(
    browser, tmp_path, monkeypatch
):
    names = [*(f"County {k}" for k in range(500)), "Doña Ana, NM", "</script><b>"]
    table = Lookup("places", "Places", [{"Place": name} for name in names])
    own = Html("<p></p>", "root.addEventListener('pick', e => root.firstChild.append(e.detail))")
    monkeypatch.setattr(Subject, "sections", lambda *_: [Section("Places", [table, own])])
    with opened(browser, tmp_path, "regression", viewport={"width": 390, "height": 800}) as page:
        page.click("nav summary")
        page.click("nav details >> text=Places")
        lookup = page.locator(".lookup").last
        for part in (lookup, page.locator("nav summary")):
            expect(part).to_be_in_viewport()
        for typed, name in (("nm dona", names[-2]), ("<b>", names[-1])):
            lookup.locator("input").fill(typed)
            assert lookup.locator("td").all_inner_texts() == [name]
        assert page.inner_text(".own p") == "0" + "500" + "501"


def test_a_search_for_a_county_draws_its_prices_and_forecast(browser, tmp_path):
    with opened(browser, tmp_path, "counties", viewport={"width": 390, "height": 800}) as page:
        lookup, chart = page.locator(".lookup").last, page.locator(".own figure")
        lookup.locator("input").fill("county 42")
        name, _, forecast, _, low, high, *_ = lookup.locator("td").all_inner_texts()
        assert name == chart.locator("figcaption").inner_text() == "County 42"
        assert chart.locator("text").all_text_contents()[-3:] == [forecast, high, low]
        assert "NaN" not in chart.inner_html() and page.evaluate(TROUBLE) == []
