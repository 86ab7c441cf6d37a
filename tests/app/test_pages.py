"""One journey through each page in Chromium. What the pages compute is tested without it."""

import re

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, ask, box, enter, go_to, pick, press, settle, upload, visit
from mrc_core.serving.links import Scene
from pdfs import SCAN, VILLAGE, pdf
from samples import CRATES, MARKUP, MILL, SINGAPORE

pytestmark = pytest.mark.browser


def stage(page, name):
    return page.locator(f"[data-stage='{name}']").first


def test_read_opens_on_its_whole_model_and_keeps_what_is_typed(page, app):
    visit(page, app)
    expect(page.locator(".mrc-best")).to_have_text(mrc_core.load("bidaf").predict(*SINGAPORE).text)
    for name in ("similarity", "c2q", "q2c", "start", "end"):
        expect(stage(page, name)).to_be_in_viewport(ratio=1)
    assert page.locator(".st-key-result").bounding_box()["y"] < 170

    # A change of view redraws only the result, but takes along a question that was not entered.
    box(page, "Question").fill("What is small?")
    pick(page, "View", "C2Q attention")
    expect(page.locator(f"{PLOT} .ytick text")).to_have_text(["What", "is", "small", "?"])
    ask(page, MILL[0], f"{MILL[1]}\n---\n{MARKUP}")
    page.locator(".st-key-passage-0 button").first.click()
    expect(page.locator(".st-key-passage-0")).to_contain_text("left out")

    enter(page, "Passage", MARKUP)
    assert page.locator(".mrc-context").text_content() == MARKUP
    enter(page, "Question", " ")
    expect(page.get_by_role("alert")).to_contain_text("question has no text")
    pick(page, "Example", "Singapore")
    expect(box(page, "Passage")).to_have_value(SINGAPORE[1])
    pick(page, "Example", "Your own text")
    expect(box(page, "Passage")).to_have_value(MARKUP)


def test_read_takes_a_long_passage_and_documents_from_files(page, app):
    visit(page, app)
    enter(page, "Question", CRATES[0])
    press(page, "Options")
    page.get_by_text("Take the passage from a file").click()
    upload(page, "crates.txt", CRATES[1].encode("utf-16"))
    expect(page.get_by_text(re.compile(r"window \d+ answered"))).to_be_attached()

    press(page, "Ask about your documents")
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    files = {"village.pdf": VILLAGE, "scan.pdf": pdf(SCAN)}
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": files[name]} for name in files]
    page.locator(".st-key-documents input[type=file]").set_input_files(payloads)
    expect(page.get_by_text("Now ask a question")).to_be_visible()
    enter(page, "Question", "Who repaired the lighthouse?")
    expect(page.get_by_text("scan.pdf is a scanned PDF")).to_be_visible()
    page.reload()
    expect(page.locator(".stages")).to_contain_text("from village.pdf, page 2")


def test_match_takes_a_keyword_and_shows_a_banks_markup_as_text(page, app):
    visit(page, f"{app}/match")
    expect(stage(page, "keyword_mask")).to_be_in_viewport(ratio=1)
    press(page, "Options")
    pick(page, "Keywords", "tell")
    expect(page.locator("mark.keyword").filter(has_text="tell")).to_be_attached()

    question = f"capital -> {MARKUP} www.a.org :smile:"
    scene = Scene("match", {"match-view": "search", "bank": question})
    visit(page, f"{app}/match?scene={scene.code()}")
    shown = page.locator(".st-key-results-0 button").first
    assert question in shown.text_content().replace("\u2060", "")


def test_rank_opens_a_candidate_by_its_text_and_fits_a_projector_with_an_edit(page, app):
    page.set_viewport_size({"width": 1280, "height": 720})
    scene = Scene("rank", {"rank-view": "interaction-1"}, ("silence:word:question=0-5",))
    visit(page, f"{app}/rank?scene={scene.code()}")
    page.get_by_role("radiogroup").get_by_text("The trophy is made of gold.").click()
    expect(page.locator(".mrc-candidate")).to_have_text("The trophy is made of gold.")
    press(page, "Present")
    expect(page.get_by_role("textbox")).to_have_count(0)
    for figure in (0, 1):
        expect(page.locator(PLOT).nth(figure)).to_be_in_viewport(ratio=1)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".mrc-heading").first).not_to_contain_text("slice 1 ")
    page.keyboard.press("Escape")
    expect(box(page, "Question")).to_be_visible()


def test_compare_opens_on_a_disagreement_and_follows_a_switch_to_chinese(page, app):
    visit(page, f"{app}/compare")
    first, second = page.locator(".mrc-best").all_inner_texts()
    assert first != second
    pick(page, "Readers", "tiny-qa")
    expect(page.locator(".mrc-best")).to_have_count(3)
    page.keyboard.press("Escape")

    go_to(page, "Read")
    pick(page, "Example", "Chinese: finds a place")
    press(page, "中文")
    enter(page, "问题", "大熊猫吃什么？")
    models = page.get_by_role("combobox", name="模型")
    expect(models).to_have_value("BiDAF（中文）")
    models.fill("a/b")
    expect(page.get_by_role("option").first).to_have_text("添加：a/b")
    page.keyboard.press("Escape")
    press(page, "选项")
    page.get_by_text("从文件中读取文章").click()
    expect(page.get_by_test_id("stFileUploader")).to_contain_text("每个文件最大 1 MB")


def test_a_phone_gets_the_answer_first_and_a_readable_card(page, app):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, app)
    answer = page.locator(".mrc-best").bounding_box()
    assert answer["y"] < page.get_by_role("combobox").first.bounding_box()["y"]
    assert page.locator(".mrc-context").bounding_box()["width"] > 350
    visit(page, f"{app}/models")
    settle(page)
    assert page.locator(".mrc-card-scores dt").first.bounding_box()["width"] > 350
