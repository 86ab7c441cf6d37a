"""The linked texts in Chromium, on handouts, which need no server."""

import json

import pytest
from playwright.sync_api import expect

import mrc_core
from mrc_core.figures.prose import marked_texts, static
from samples import CRATES, SINGAPORE

pytestmark = pytest.mark.browser


def mount(page, data):
    page.evaluate(
        f"mountProse(document.querySelector('#prose'), {json.dumps(data)}, document.body) && null"
    )


@pytest.mark.parametrize("width", [1366, 390])
@pytest.mark.parametrize("gold_crate", [3, 290, 299])
def test_the_answer_and_the_gold_are_both_in_view(page, width, gold_crate):
    question, passage = CRATES
    gold, answer = passage.index(f"Crate {gold_crate} "), passage.index("blue anchor")
    marks = [(gold, gold + 7, "gold"), (answer, answer + 11, "answer")]
    page.set_viewport_size({"width": width, "height": 768})
    page.set_content(
        f"<style>{static('prose.css')}</style><div id=prose></div>"
        f"<script>{static('prose.js')}</script>"
    )
    mount(page, marked_texts(question, passage, marks))
    expect(page.locator(".gold")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".answer")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".mrc-context").text_content() == passage


def test_a_pin_is_saved_with_the_figure_and_leaves_on_escape(page, tmp_path):
    mrc_core.save_html(mrc_core.load("bidaf").trace(*SINGAPORE), tmp_path / "handout.html")
    page.goto((tmp_path / "handout.html").as_uri())
    section = page.locator(".mrc-view").first
    section.locator(".mrc-word", has_text="small").click()
    with page.expect_download() as saving:
        section.get_by_role("button", name="SVG").click()
    picture = saving.value.path().read_text("utf-8")
    assert "Similarity matrix (framed: “small”)" in picture and "rgb(230, 159, 0)" in picture
    page.keyboard.press("Escape")
    expect(page.locator(".mrc-pinned")).to_have_count(0)


def tints(section):
    words = section.locator(".mrc-question .mrc-word")
    return words.evaluate_all("words => words.map(word => word.style.cssText)")


def test_a_tap_and_the_keyboard_do_what_hovering_does(page, browser, tmp_path):
    mrc_core.save_html(mrc_core.load("bidaf").trace(*SINGAPORE), tmp_path / "handout.html")

    def opened(tab):
        tab.goto((tmp_path / "handout.html").as_uri())
        expect(tab.locator(".xtick").first).to_be_attached()
        return tab.locator(".mrc-view").first

    section = opened(page)
    at_rest = tints(section)
    section.locator(".mrc-context .mrc-word").first.hover()
    hovered = tints(section)
    assert hovered != at_rest

    page.mouse.move(0, 0)
    section = opened(page)
    section.locator(".mrc-context .mrc-word").nth(1).press("ArrowLeft")
    assert tints(section) == hovered

    with browser.new_context(has_touch=True, viewport={"width": 390, "height": 844}) as phone:
        section = opened(phone.new_page())
        section.locator(".mrc-context .mrc-word").first.tap()
        assert tints(section) == hovered
