"""Every page, on a desktop and on a phone in the dark theme."""

import random
from collections import Counter

import pytest
from driving import declared_figures

from dropout_lab._util.sources import book_root
from dropout_lab.publish.catalogue import tags
from dropout_lab.publish.runner.runtime import install

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}


@pytest.fixture(scope="module")
def axe(tmp_path_factory):
    return install(tmp_path_factory.mktemp("npm")) / "axe-core/axe.min.js"


def ready_figures(page):
    page.evaluate("document.querySelectorAll('.dl-further').forEach(fold => fold.open = true)")
    for figure in page.locator(".dl-figure").all():
        figure.scroll_into_view_if_needed()
        figure.and_(page.locator("[data-ready]")).wait_for()
        yield figure


def picture(figure):
    return figure.locator(".dl-panels").inner_html()


def responds(figure, field):
    keys = {"range": ["Home", "End"], "checkbox": ["Space"], "radio": ["ArrowDown"]}
    seen = {picture(figure)}
    for key in keys[field.get_attribute("type")]:
        field.press(key)
        seen.add(picture(figure))
    return len(seen) > 1


def halfway(figure):
    """Before the first step of a training, say, the way of training can change nothing."""
    for slider in figure.locator("input[type=range]").all():
        slider.fill(str(int(slider.get_attribute("max")) // 2))
    return figure


def unfold(page):
    page.evaluate("document.querySelectorAll('article details').forEach(fold => fold.open = true)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 100)))")


def serious_faults(page, axe):
    page.add_script_tag(path=axe)
    found = page.evaluate("""axe.run("article", {resultTypes: ["violations"], preload: false,
        rules: {"label-content-name-mismatch": {enabled: true}}})""")
    serious = [v for v in found["violations"] if v["impact"] in ("serious", "critical")]
    return [(v["id"], [node["html"][:150] for node in v["nodes"][:3]]) for v in serious]


def test_desktop(visit, name, axe):
    page = visit(name)
    for figure in ready_figures(page):
        start = picture(figure)
        for button in figure.locator(".dl-again button").all():
            seen = {start}
            for _ in range(2):
                button.press("Enter")
                seen.add(picture(figure))
            assert len(seen) == 3, f"{button.inner_text()} does not work twice"
            figure.get_by_role("button", name="Reset", exact=True).press("Enter")
        for control in figure.locator(".dl-control:not(.dl-again)").all():
            field = control.locator("input:not([type=radio]), input:checked")
            assert responds(figure, field) or responds(halfway(figure), field), control.inner_text()
            figure.get_by_role("button", name="Reset", exact=True).press("Enter")
            assert picture(figure) == start

    unfold(page)
    assert (
        page.locator("mjx-merror, mjx-mtext[style*=red], .math:not(:has(mjx-container))").count()
        == 0
    )
    words = page.evaluate("""() => {
        const copy = document.querySelector("article").cloneNode(true);
        copy.querySelectorAll("pre, code, .math, svg, .sig").forEach(part => part.remove());
        return copy.textContent;
    }""")
    assert [line for line in words.splitlines() if "$" in line or "**" in line] == []
    ids = Counter(page.evaluate("[...document.querySelectorAll('article [id]')].map(e => e.id)"))
    assert [id for id, count in ids.items() if count > 1] == []
    assert serious_faults(page, axe) == []


@pytest.mark.sampled
def test_phone(visit, name, axe):
    page = visit(name, **PHONE)
    for figure in ready_figures(page):
        panels = figure.locator(".dl-panels > svg")
        scale = min(panels.evaluate_all("all => all.map(panel => panel.getScreenCTM().a)"))
        assert 11 * scale >= 9.5  # px, for the page's type of 11 points
        ink = figure.locator("svg text").first.evaluate("text => getComputedStyle(text).fill")
        assert min(map(int, ink[4:-1].split(","))) > 100
        heights = {figure.bounding_box()["height"]}
        for slider in figure.locator("input[type=range]").all():
            slider.evaluate("slider => slider.scrollIntoView({block: 'center'})")
            box = slider.bounding_box()
            for x, end in (2, "0"), (box["width"] - 2, slider.get_attribute("max")):
                page.touchscreen.tap(box["x"] + x, box["y"] + box["height"] / 2)
                assert slider.input_value() == end
                heights.add(figure.bounding_box()["height"])
        assert max(heights) - min(heights) < 0.5

    unfold(page)
    sideways = page.evaluate("""() => [document.documentElement, ...document.querySelectorAll(
        "main, .bd-article-container, article, article *")]
        .filter(e => e.scrollWidth > e.clientWidth + 2 && !e.closest("svg, mjx-container")
            && (e.matches("html, .dl-figure") || /auto|scroll/.test(getComputedStyle(e).overflowX)))
        .map(e => `${e.tagName}: ${e.textContent.trim().slice(0, 80)}`)""")
    assert sideways == []
    assert serious_faults(page, axe) == []


@pytest.mark.sampled
def test_the_page_shows_what_python_computes(visit, chapter):
    page = visit(chapter)
    shown = {figure.get_attribute("data-figure"): figure for figure in ready_figures(page)}
    for figure, cell in declared_figures(book_root() / f"{chapter}.ipynb"):
        if "nbval-ignore-output" in tags(cell):  # it draws a live training run, or a timing
            continue
        for position in random.Random(0).choices(figure.positions(), k=4):
            controls = shown[figure.id].locator(".dl-control").all()
            for control, index in zip(controls, position, strict=True):
                field = control.locator("input")
                match field.first.get_attribute("type"):
                    case "range":
                        field.fill(str(index))
                    case "checkbox":
                        field.set_checked(bool(index))
                    case "hidden":
                        while field.input_value() != str(index):
                            control.locator("button").click()
                    case "radio":
                        field.nth(index).check()
            numbers = shown[figure.id].locator("dd").all_text_contents()
            assert numbers == list(figure.frame(position).readouts.values())
