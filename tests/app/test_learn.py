"""Learn in Chromium: on a laptop, on a phone and on a projector."""

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, enter, go_to, link, press, settle, visit
from mrc_core.figures.draw.captions import percent
from mrc_core.lessons import LESSONS
from samples import MARKUP, SINGAPORE

pytestmark = pytest.mark.browser


def choose(page, key, option):
    page.locator(f".st-key-{key} [role=combobox]").click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def test_a_student_goes_from_the_picture_to_a_step_and_shares_it(page, app):
    visit(page, f"{app}/learn")
    page.locator(".mrc-whole").get_by_text("C2Q", exact=True).click()
    expect(page.locator("h2")).to_have_text(LESSONS["bidaf"].step("c2q").title)
    press(page, "Yes")
    edited = mrc_core.load("bidaf").predict(*SINGAPORE, edits=["off:c2q"])
    probability = edited.no_answer_score if edited.abstains else edited.answers[0].score
    expect(page.locator(".st-key-exercise")).to_contain_text(percent(probability))
    press(page, "Change the text")
    enter(page, "Passage", MARKUP)
    page.keyboard.press("Escape")
    visit(page, link(page))
    go_to(page, "Models")
    go_to(page, "Learn")
    expect(page.locator("h2")).to_have_text(LESSONS["bidaf"].step("c2q").title)
    expect(page.locator(".mrc-context")).to_have_text(MARKUP)


def test_on_a_phone_the_figure_comes_first_and_a_cells_arithmetic_is_in_view(page, app):
    page.set_viewport_size({"width": 390, "height": 664})
    visit(page, f"{app}/learn")
    expect(page.locator(".st-key-lesson-menu")).to_contain_text("Lesson")
    choose(page, "step", "7 C2Q")
    row = page.locator(".st-key-controls-lesson").bounding_box()
    assert row["height"] < 50 and row["x"] + row["width"] <= 390
    stage = page.locator(".mrc-whole [data-stage=c2q]").last
    expect(stage).to_be_in_viewport(ratio=0.5)
    word = page.locator(".mrc-whole").get_by_text("small", exact=True).first.bounding_box()
    box = stage.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, word["y"] + word["height"] / 2)
    weight = mrc_core.load("bidaf").trace(*SINGAPORE)["c2q"].values[3, 2]
    card = page.locator(".mrc-card-pinned")
    expect(card).to_contain_text("“small” gives the question's “Singapore”")
    expect(card).to_contain_text(f"≈ {percent(weight)}")
    expect(card).to_be_in_viewport(ratio=0.99)


def test_a_lesson_exports_its_key_although_one_step_refuses_its_text(page, app):
    visit(page, f"{app}/learn")
    choose(page, "lesson", "Keyword-BERT")
    choose(page, "step", "6 PMI")
    enter(page, "Phrase", "sea otter")
    expect(page.get_by_test_id("stAlert")).to_contain_text("not in the lesson")
    press(page, "Export")
    with page.expect_download() as key:
        page.get_by_role("button", name="Its answer key").click()
    assert key.value.suggested_filename == "keyword-bert-key.html"
    assert "Work out the diff-idf of “capital”" in key.value.path().read_text("utf-8")
    page.keyboard.press("Escape")
    press(page, "Next")
    page.locator(".mrc-export").click()
    press(page, "Worksheet, key and lesson")
    expect(page.get_by_role("button", name="Worksheet to print")).to_be_visible()


def test_present_fits_each_step_of_the_lesson_with_the_tallest_figures(page, app):
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(page, f"{app}/learn")
    choose(page, "lesson", "Ruminating")
    press(page, "Present")
    for step in LESSONS["ruminating"].steps:
        expect(page.locator("h2")).to_have_text(step.title)
        settle(page)
        expect(page.locator(".katex-error, [data-testid=stException]")).to_have_count(0)
        parts = page.locator(f"{PLOT}, .mrc-whole, .mrc-lesson, .mrc-finding").all()
        for part in parts:
            expect(part).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("ArrowRight")


def test_the_slider_moves_through_the_stages_of_training(page, app):
    steps = LESSONS["watch-it-learn"].steps
    visit(page, f"{app}/learn")
    choose(page, "lesson", "Watch it learn")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator("h2")).to_have_text(steps[1].title)
    press(page, "Next")
    expect(page.locator("h2")).to_have_text(steps[2].title)
