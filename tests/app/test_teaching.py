"""What if, Learn, Share and Present in Chromium."""

import numpy as np
import pytest
import segno
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, ask, enter, go_to, pick, press, settle, view, visit
from mrc_core.course import COURSE
from mrc_core.figures.draw.captions import percent
from mrc_core.lessons import LESSONS
from samples import MARKUP, MILL, SINGAPORE

pytestmark = pytest.mark.browser


def click_cell(page, across, down):
    """At shares of the first figure's width and height."""
    area = page.locator(".nsewdrag").first
    box = area.bounding_box()
    place = {"x": across * box["width"], "y": down * box["height"]}
    area.hover(position=place, force=True)
    page.wait_for_timeout(200)
    area.click(position=place, force=True)
    settle(page)


def chance(*edits):
    return percent(mrc_core.load("bidaf").predict(*SINGAPORE, edits=edits).answers[0].score)


def link(page):
    press(page, "Share")
    return page.get_by_test_id("stCode").inner_text()


def test_edits_stack_undo_and_travel_in_a_link(page, app):
    cell = "silence:c2q:context=Southeast:question=Where"
    visit(page, app)
    pick(page, "What if", "Edit the model")
    view(page, "C2Q attention")
    click_cell(page, 0.75, 0.1)
    press(page, "Silence")
    expect(page.locator(".mrc-chance")).to_have_text([chance(), chance(cell)])
    scales = page.locator(PLOT).evaluate_all("plots => plots.map(p => p.layout.coloraxis.cmax)")
    assert len(scales) == 2 and scales[0] == scales[1]
    pick(page, "Part to edit", "Character vectors")
    press(page, "Switch off")
    expect(page.get_by_text("not the paper's ablation")).to_be_visible()
    visit(page, link(page))
    expect(page.locator(".mrc-chance").last).to_have_text(chance(cell, "off:char_vectors"))
    expect(page.get_by_text("Context-to-question attention (C2Q).")).to_be_visible()
    press(page, "Undo")
    expect(page.locator(".mrc-chance").last).to_have_text(chance(cell))
    enter(page, "Passage", MILL[1])
    expect(page.get_by_text("Set aside")).to_be_visible()
    press(page, "Reset edits")
    expect(page.locator(PLOT)).to_have_count(1)


@pytest.mark.parametrize(("path", "part"), [("", "context"), ("match", "b"), ("rank", "candidate")])
def test_each_mode_on_each_page(page, app, path, part):
    visit(page, f"{app}/{path}")
    press(page, "Test whether it mattered")
    expect(page.get_by_text("Rank correlation with attention")).to_have_count(2)
    expect(page.locator(f"{PLOT} .scatterlayer .trace")).to_have_count(7)
    pick(page, "What if", "Break it")
    for kind in ("Shorten", "Swap a name", "Add typos"):
        pick(page, "Change", kind)
        expect(page.locator(".mrc-table tr")).to_have_count(3)
    expect(page.locator("ins").first).to_be_visible()
    pick(page, "What if", "Edit the model")
    page.locator(f".mrc-{part} .mrc-word").nth(1).click()
    settle(page)
    press(page, "Silence")
    expect(page.locator(".mrc-edits")).to_contain_text("Word silenced")
    expect(page.locator(PLOT)).to_have_count(2)


def test_a_distractor_can_be_rewritten(page, app):
    visit(page, app)
    pick(page, "What if", "Break it")
    enter(page, "Distractor", MARKUP)
    expect(page.locator(".mrc-text", has=page.locator("ins"))).to_contain_text(MARKUP)
    expect(page.locator(".mrc-table th").last).to_contain_text("With the selector")
    press(page, "Look inside")
    expect(page.locator(".mrc-context")).to_have_text(f"{SINGAPORE[1]} {MARKUP}")


def test_long_text_goes_as_a_file_and_a_trace_opens_alone(page, app, tmp_path):
    passage = " ".join(map(str, np.random.default_rng(0).integers(10**8, size=500)))
    visit(page, app)
    ask(page, SINGAPORE[0], f"{passage}. {SINGAPORE[1]}")
    press(page, "Share")
    for name, button in (
        ("scene", "Download it as a file"),
        ("trace", "Trace (JSON)"),
        ("page.html", "Handout"),
    ):
        with page.expect_download() as started:
            page.get_by_role("button", name=button).click()
        started.value.save_as(tmp_path / name)
    answer = page.locator("mark.answer").text_content()
    for name, sign in (("scene", "Runners-up"), ("trace", "No model is running")):
        visit(page, f"{app}/keywords")
        press(page, "Share")
        page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(
            tmp_path / name
        )
        expect(page.get_by_text(sign)).to_be_attached()
        expect(page.locator("mark.answer")).to_have_text(answer)
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("mark.answer").first).to_have_text(answer)


def test_a_notebooks_frame_draws_itself(page):
    page.set_content(mrc_core.load("bidaf").trace(*SINGAPORE).handout()._repr_html_())
    expect(page.frame_locator("iframe").locator(f"{PLOT} .hm").first).to_be_attached()


def test_presenting(page, app):
    page.set_viewport_size({"width": 1280, "height": 720})
    visit(page, app)
    press(page, "Present")
    expect(page.get_by_role("textbox")).to_have_count(0)
    expect(page.locator(".mrc-context")).to_have_css("font-size", "26px")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("Context-to-question attention (C2Q).")).to_be_visible()
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    settle(page)
    expect(page.get_by_role("textbox", name="Question")).to_have_value(SINGAPORE[0])


def test_a_student_takes_every_lesson(page, app):
    visit(page, f"{app}/learn")
    for title, lesson in LESSONS.items():
        view(page, title)
        for step in lesson.steps:
            page.locator(".mrc-diagram").get_by_text(lesson.label(step), exact=True).click()
            expect(page.locator("h2")).to_have_text(step.title)
            expect(page.locator("[aria-current=step]")).to_have_text(lesson.label(step))
            expect(page.locator(".katex")).to_have_count(int(bool(step.formula)))
            expect(
                page.locator(".katex-error, [data-testid=stAlert], [data-testid=stException]")
            ).to_have_count(0)


def test_arithmetic_exercises_and_a_link_to_a_step(page, app):
    visit(page, f"{app}/learn")
    page.locator(".mrc-diagram").get_by_text("7 C2Q").click()
    settle(page)
    click_cell(page, 0.35, 0.3)
    weight = mrc_core.load("bidaf").trace(*SINGAPORE)["c2q"].values[3, 1]
    expect(page.locator(".mrc-working")).to_contain_text("Attention of “small” to “is”")
    expect(page.locator(".mrc-working")).to_contain_text(f"≈ {weight:.3g}")
    expect(page.get_by_text("The part was switched off")).to_have_count(0)
    press(page, "Yes")
    edited = mrc_core.load("bidaf").predict(*SINGAPORE, edits=["off:c2q"])
    probability = edited.no_answer_score if edited.abstains else edited.answers[0].score
    expect(page.locator(".st-key-exercise")).to_contain_text(percent(probability))
    enter(page, "Passage", MARKUP)
    visit(page, link(page))
    expect(page.locator("[aria-current=step]")).to_have_text("7 C2Q")
    go_to(page, "Read")
    go_to(page, "Learn")
    expect(page.locator(".mrc-context")).to_have_text(MARKUP)


def test_a_lesson_exports_its_key_for_the_text_in_the_boxes(page, app):
    visit(page, f"{app}/learn")
    enter(page, "Question", "What is Singapore?")
    press(page, "Export")
    with page.expect_download() as key:
        page.get_by_role("button", name="Its answer key").click()
    assert "What is Singapore?" in key.value.path().read_text("utf-8")


def test_a_qr_code_holds_the_typed_address(page, app):
    visit(page, app)
    press(page, "Share")
    press(page, "Show a QR code")
    expect(page.get_by_text("works only on this machine")).to_be_visible()
    enter(page, "The app's address for other devices", "http://192.0.2.7:8501")
    expect(page.get_by_text("works only on this machine")).to_have_count(0)
    code = segno.make_qr("http://192.0.2.7:8501", error="L")
    image = code.svg_data_uri(light="white", omitsize=True)
    expect(page.get_by_alt_text("QR code")).to_have_attribute("src", image)


def test_the_slider_moves_through_the_stages_of_training(page, app):
    visit(page, f"{app}/learn")
    view(page, "Watch it learn")
    expect(page.locator("h2")).to_have_text("Before any training")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.locator("h2")).to_have_text(COURSE["Watch it learn"].steps[1].title)
    press(page, "Next")
    expect(page.locator("h2")).to_have_text(COURSE["Watch it learn"].steps[2].title)
