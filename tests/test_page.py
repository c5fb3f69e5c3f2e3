"""The page of `lanewright explain --html`, in Chromium."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "</script><img src=x onerror=alert(1)><!-- {data} &amp;"
SOURCE = f"""kernel void lookup(global const int *keys, global const float *table, global float *out) {{
    int i = get_global_id(0); // {MARKUP}
    float found = table[keys[i]];
    if (found > 0.0f)
        out[i] = sqrt(found);
}}
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def page(browser, command, tmp_path):
    source, html = tmp_path / "<b>.cl", tmp_path / "page.html"
    source.write_text(SOURCE)
    subprocess.run([command, "explain", source, "--target", "avx512", "--html", html], check=True)
    page, errors, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(html.as_uri())
    yield page
    assert (errors, requests) == ([], [html.as_uri()])


def marked(page, pane):
    return "\n".join(page.locator(f"#{pane} [aria-selected=true]").all_inner_texts())


def test_selecting_a_line_marks_its_code(page):
    page.locator("#source").get_by_text("sqrt(found)").click()
    assert "vsqrtps" in marked(page, "machine")
    assert "gather" not in marked(page, "machine")
    assert "sqrt" in marked(page, "ir")
    assert page.locator("#graph .marked").count() > 0
    assert "store to out: consecutive" in page.inner_text("#details")


def test_the_keyboard_selects_lines_and_steps_through_passes(page):
    page.focus("#source")
    for key in ["End", "ArrowUp", "ArrowUp", "ArrowUp"]:
        page.keyboard.press(key)
    assert "table[keys[i]]" in marked(page, "source")
    assert "gather" in marked(page, "machine")
    page.select_option("#pass", index=0)
    assert page.locator("#ir .removed").count() == 0
    page.focus("#ir")
    page.keyboard.press("ArrowRight")
    assert page.input_value("#pass").startswith("2. ")
    assert page.locator("#ir .removed, #ir .added").count() > 0


def test_source_text_stays_text(page):
    assert MARKUP in page.inner_text("#source")
    assert "<b>.cl" in page.inner_text("#source")
    assert page.locator("img, #source b").count() == 0


def test_it_follows_the_systems_colours(page):
    backgrounds = set()
    for scheme in ["light", "dark"]:
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
