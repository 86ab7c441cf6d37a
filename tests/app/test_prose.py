"""The linked texts in Chromium, on handouts, which need no server."""

import json

import pytest
from playwright.sync_api import expect

import mrc_core
from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.prose import marked_texts
from samples import CRATES, MARKUP, SINGAPORE

pytestmark = pytest.mark.browser


def mount(page, data):
    page.evaluate(
        f"mountProse(document.querySelector('#prose'), {json.dumps(data)}, document.body) && null"
    )


@pytest.mark.parametrize(("width", "gold_crate"), [(1366, 3), (1366, 299), (390, 290)])
def test_the_answer_and_the_gold_are_both_in_view(page, width, gold_crate):
    question, passage = CRATES
    gold, answer = passage.index(f"Crate {gold_crate} "), passage.index("blue anchor")
    marks = [(gold, gold + 7, "gold"), (answer, answer + 11, "answer")]
    page.set_viewport_size({"width": width, "height": 768})
    page.set_content(
        f"<style>{browser_styles()}</style><div id=prose></div>"
        f"<script>{browser_script('prose')}</script>"
    )
    mount(page, marked_texts(question, passage, marks))
    expect(page.locator(".gold")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".answer")).to_be_in_viewport(ratio=0.9)
    assert page.locator(".mrc-context").text_content() == passage


def weights(section, part):
    words = section.locator(f".mrc-{part} .mrc-word")
    return words.evaluate_all(
        "words => words.map(word => +word.style.getPropertyValue('--weight'))"
    )


def test_a_handout_links_texts_and_figures_offline(page, tmp_path):
    passage = f"{SINGAPORE[1]} {MARKUP} </script><script>alert(1)</script>"
    trace = mrc_core.load("bidaf").trace(SINGAPORE[0], passage)
    mrc_core.save_html(trace, tmp_path / "handout.html")
    page.goto((tmp_path / "handout.html").as_uri())
    expect(page.locator(".cartesianlayer")).to_have_count(len(trace.views) - 1)
    page.locator("[data-stage=c2q] .mrc-stage-title").click()
    section = page.locator(".mrc-view", has_text="(C2Q). Each passage word shares")
    expect(section.locator(".mrc-heading")).to_be_in_viewport()
    assert section.locator(".mrc-context").text_content() == passage

    c2q = trace["c2q"].values
    section.locator(".mrc-word", has_text="situated").hover()
    assert weights(section, "context") == pytest.approx(c2q[:, 3] / c2q[:, 3].max(), abs=0.01)
    line, cells = (section.locator(part).bounding_box() for part in (".mrc-line", ".nsewdrag"))
    assert line["y"] == pytest.approx(cells["y"] + cells["height"] * 3 / 5, abs=2)
    page.mouse.move(cells["x"] + 4, cells["y"] + 4, steps=3)
    expect(section.locator(".mrc-pointed")).to_have_text(["Where", "Singapore"])

    page.mouse.move(0, 0)
    section.locator(".mrc-word", has_text="country").press("ArrowLeft")
    assert weights(section, "question") == pytest.approx(c2q[3] / c2q[3].max(), abs=0.01)
    page.keyboard.press("Enter")
    expect(section.locator(".mrc-pinned")).to_have_css("outline-style", "dashed")
    section.get_by_role("button", name="Export").click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="SVG").click()
    picture = saving.value.path().read_text("utf-8")
    assert "(C2Q) (framed: “small”)" in picture and "rgb(230, 159, 0)" in picture
    page.keyboard.press("Escape")
    expect(page.locator(".mrc-pinned")).to_have_count(0)
