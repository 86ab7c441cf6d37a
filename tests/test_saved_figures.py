"""Figures for a paper, from Python and from a page's dialog."""

from xml.etree import ElementTree

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

import mrc_core
from browsing import visit
from samples import SINGAPORE

SVG = "{http://www.w3.org/2000/svg}"


def words_of(path):
    return ["".join(text.itertext()) for text in ElementTree.parse(path).iter(f"{SVG}text")]


def classes_of(path):
    return {bar.get("class") for bar in ElementTree.parse(path).iter(f"{SVG}rect")}


@pytest.mark.browser
def test_a_stretch_at_a_columns_width_with_answer_gold_and_pin(tmp_path):
    trace = mrc_core.load("bidaf").trace(*SINGAPORE)
    wishes = {
        "millimetres": 84,
        "stretch": "located in Southeast Asia",
        "gold": "Asia",
        "pin": "situated",
    }
    for name in ("a.svg", "a.png"):
        trace.save_figure(tmp_path / name, "C2Q attention", **wishes)
    words = words_of(tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().get("width") == "84mm"
    assert words.count("located") == 2 and words.count("Southeast") == 3 and "country" not in words
    assert {"gold", "pin"} <= classes_of(tmp_path / "a.svg")
    assert Image.open(tmp_path / "a.png").width == round(84 / 25.4 * 300)


@pytest.mark.browser
def test_chinese_and_markup_stay_text_in_a_pdf(tmp_path):
    trace = mrc_core.load("bidaf-zh").trace("谁修了桥？", "李春修了<b>桥</b>。")
    trace.save_figure(tmp_path / "a.pdf", millimetres=120)
    [page] = pypdfium2.PdfDocument(tmp_path / "a.pdf")
    assert page.get_width() == pytest.approx(120 / 25.4 * 72, abs=1.5)
    assert "李春修了<b>桥</b>" in "".join(page.get_textpage().get_text_range().split())


@pytest.mark.parametrize(
    ("name", "wishes", "cause"),
    [
        ("a.jpg", {}, "ends in"),
        ("a.svg", {"millimetres": 5}, "width"),
        ("a.svg", {"pin": "x"}, "not in"),
    ],
)
def test_a_wish_that_cannot_be_met_is_named(tmp_path, name, wishes, cause):
    with pytest.raises(mrc_core.InputError, match=cause):
        mrc_core.load("bidaf").trace(*SINGAPORE).save_figure(tmp_path / name, **wishes)


def test_the_dialog_saves_the_tinted_text_alone_and_keeps_the_pin(page, app):
    visit(page, app)
    page.locator(".mrc-word", has_text="small").click()
    page.get_by_role("button", name="For a paper").click()
    dialog = page.get_by_role("dialog", name="For a paper")
    dialog.get_by_label("From").select_option(label="4 small")
    dialog.get_by_label("Figure").uncheck()
    expect(dialog).to_contain_text("9.8 pt")
    with page.expect_download() as saving:
        dialog.get_by_role("button", name="SVG").click()
    words = words_of(saving.value.path())
    assert words.count("country") == 1 and words.count("Singapore") == 1  # the question's
    page.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(page.locator(".mrc-pinned")).to_have_text("small")
