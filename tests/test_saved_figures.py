"""Figures for a paper, from Python and from a page's dialog."""

from xml.etree import ElementTree

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect

import mrc_core
from samples import MILL, SINGAPORE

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


@pytest.mark.browser
@pytest.mark.parametrize("view", ["Whole model", "Similarity"])
def test_a_control_character_is_left_out(tmp_path, view):
    trace = mrc_core.load("bidaf").trace(
        "Who\x02 rang?", "Bo ra\x02ng the \x02 bell.", edits="off:q2c"
    )
    trace.save_figure(tmp_path / "a.svg", view)
    assert words_of(tmp_path / "a.svg").count("bell") >= 2
    assert "Q2C off" in ElementTree.parse(tmp_path / "a.svg").find(f"{SVG}title").text


def test_the_dialog_opens_legibly_and_saves_the_unedited_pass_with_its_own_tint(page, tmp_path):
    reader = mrc_core.load("bidaf")
    before, after = (reader.trace(*MILL, edits=edits) for edits in ((), "off:q2c"))
    mrc_core.save_html(after, tmp_path / "handout.html", before)
    page.goto((tmp_path / "handout.html").as_uri())
    section = page.locator(".mrc-view", has_text="Before: Question-to-context")
    tinted = {}
    for number, when in enumerate(("before", "after")):
        section.get_by_role("button", name="Export").nth(number).click()
        page.get_by_role("button", name="For a paper").click()
        dialog = page.get_by_role("dialog", name="For a paper")
        dialog.get_by_label("Figure").uncheck()
        expect(dialog).to_contain_text("9.8 pt")
        with page.expect_download() as saving:
            dialog.get_by_role("button", name="SVG").click()
        page.keyboard.press("Escape")
        assert saving.value.suggested_filename.startswith(f"{when}-question-to-context")
        words = words_of(saving.value.path())
        assert "Thorn" in words and "Geese" not in words and ("off" in words) == (when == "after")
        tinted[when] = "fill-opacity" in saving.value.path().read_text("utf-8")
    assert tinted == {"before": True, "after": False}
