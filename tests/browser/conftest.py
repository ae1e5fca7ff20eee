"""The built book, in a Chromium that is offline."""

import pytest
from driving import launch_chromium
from playwright.sync_api import expect, sync_playwright

from dropout_lab._util.sources import book_root, notebooks
from dropout_lab.publish.build import build

expect.set_options(timeout=30_000)  # tests share the cores

ROOT = book_root()
PAGES = [
    path.relative_to(ROOT).with_suffix("").as_posix()
    for path in [*notebooks(ROOT), *sorted(ROOT.glob("book/*.md"))]
]


def pytest_generate_tests(metafunc):
    step = 3 if metafunc.definition.get_closest_marker("sampled") else 1
    pages = [pytest.param(p, marks=pytest.mark.ci) if k % step else p for k, p in enumerate(PAGES)]
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", pages)
    if "chapter" in metafunc.fixturenames:
        metafunc.parametrize("chapter", pages[: len(notebooks(ROOT))])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield launch_chromium(playwright)
        except FileNotFoundError as error:
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def site():
    return build(ROOT / "_build")[0].parent


@pytest.fixture
def visit(browser, site):
    """Open a page from disk. A script error or a failed request, at any time, fails the test."""
    faults, contexts = [], []

    def visit(name, fragment="", *, base=None, **options):
        defaults = {"viewport": {"width": 1280, "height": 720}, "offline": not base}
        contexts.append(browser.new_context(**defaults | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        scripts = options.get("java_script_enabled", True)
        page.on("requestfailed", lambda request: scripts and faults.append(request.url))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.goto(f"{base or site.as_uri()}/{name}.html{fragment}")
        if scripts:
            page.wait_for_selector("html[data-settled]", state="attached")
            page.add_style_tag(content="html { scroll-behavior: auto !important }")
        return page

    yield visit
    seen = list(faults)
    for context in contexts:
        context.close()
    assert not seen
