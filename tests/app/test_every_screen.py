"""Every page, view and lesson step, on a phone, a tablet and a projector, in both languages.

Set MRC_SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import settle, visit
from conftest import unavailable
from mrc_core.course.exports import lesson_html, worksheet_and_key_html
from mrc_core.course.worked import lesson_and_desk
from mrc_core.figures.export.handout import handout_html
from mrc_core.language import speaking, translate
from mrc_core.lessons import LESSONS
from mrc_core.lessons.writing import GENERATOR

CHECKS = (Path(__file__).parent / "screen_checks.js").read_text("utf-8")
AXE = Path(__file__).parent.parent / "node_modules/axe-core/axe.min.js"
OUR_OWN = "[class*='mrc-'], .js-plotly-plot"
SIZES = {"phone": (390, 844), "tablet": (820, 1180), "projector": (1280, 720)}
PAGES = ("Read", "Match", "Rank", "Compare", "Errors", "Keywords", "Models")
MODES = ("Edit the model", "Did attention matter?", "Break it", "Why this, not that?")
# The names that a Chinese page keeps.
KEPT_IN_CHINESE = {
    "English",
    "Lens",
    "Ruminating",
    "Transformer",
    "Hugging",
    "Face",
    "softmax",
    "exp",
    "gdp",
}


class Inspection:
    """Goes through screens in one tab, and collects what is wrong with each."""

    def __init__(self, page, screen, language):
        self.page, self.screen, self.language = page, screen, language
        self.faults = []
        page.set_viewport_size(dict(zip(("width", "height"), SIZES[screen], strict=True)))

    def said(self, english):
        with speaking(self.language):
            return translate(english)

    def open(self, app, path):
        self.page.context.add_cookies(
            [{"name": "mrc_language", "value": self.language, "url": app}]
        )
        visit(self.page, f"{app}/{path}")
        settle(self.page)  # the page reports its width, and is drawn again for it
        if self.screen == "projector":
            self.click(self.page.get_by_role("button", name=self.said("Present"), exact=True))

    def click(self, control):
        """A projector hides the controls, so there the event is sent to them."""
        if self.screen == "projector":
            control.dispatch_event("click")
        else:
            control.click()
        settle(self.page)

    def check(self, name, has_english_texts=False):
        seen = self.page.evaluate(CHECKS)
        faults = seen["faults"]
        if self.language == "zh" and not has_english_texts:
            faults += [f"English: {text}" for text in seen["words"] if english_words(text)]
        if self.screen == "phone" and self.language == "en":
            faults += self.accessibility_faults()
        self.faults += [f"{name}: {fault}" for fault in dict.fromkeys(faults)]
        if folder := os.environ.get("MRC_SCREENSHOTS"):
            file = re.sub(r"\W+", "-", f"{self.screen} {self.language} {name}")
            self.page.screenshot(path=Path(folder) / f"{file}.png")

    def accessibility_faults(self):
        if not AXE.exists():
            unavailable("run `npm install --prefix tests` to test accessibility with axe-core")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text("utf-8"))
        found = self.page.evaluate(
            "own => axe.run(document.querySelector(own) ? own : 'h3, h1')", OUR_OWN
        )
        return [
            f"{violation['id']}: {violation['nodes'][0]['html'][:120]}"
            for violation in found["violations"]
            if violation["impact"] in ("serious", "critical")
        ]

    def check_each(self, name, controls, **settings):
        for number in range(controls.count()):
            self.click(controls.nth(number))
            self.check(f"{name} {number}", **settings)


def english_words(text):
    """Terms in brackets, quoted words, listed neighbours and an edit's syntax may be English."""
    text = re.sub(r"（[^）]*）|“[^”]*”|[a-z]+ 0\.\d\d|\w+:\S+", "", text)
    return (
        set(re.findall(r"(?<![\w/-])[A-Z]?[a-z]{3,}(?![\w/-])", text, re.ASCII)) - KEPT_IN_CHINESE
    )


@pytest.fixture(
    params=[(screen, language) for screen in SIZES for language in ("en", "zh")], ids="-".join
)
def inspection(page, request):
    return Inspection(page, *request.param)


def test_every_page_and_view(app, inspection):
    page = inspection.page
    for title in PAGES:
        inspection.open(app, "" if title == "Read" else title.lower())
        if title == "Errors":  # its views come with the scores
            page.locator(".mrc-scores", has_text=re.compile(r"60\D+60")).wait_for()
            settle(page)
        inspection.check(title, has_english_texts=title == "Models")
        views = page.locator("[class*='st-key-'][class*='view'] [data-testid=stButtonGroup]").first
        inspection.check_each(title, views.locator("button:not(:first-child)"))
        if title == "Read" and inspection.screen != "projector":
            for mode in MODES:
                page.locator(".st-key-what-if-read input").click()
                inspection.click(page.get_by_role("option", name=inspection.said(mode)))
                inspection.check(mode)
    assert inspection.faults == []


def test_every_step_of_every_lesson(app, inspection, hub):
    hub(GENERATOR.removeprefix("hf:"))
    page = inspection.page
    inspection.open(app, "learn")
    for number, lesson in enumerate(LESSONS.values()):
        inspection.click(page.locator(".st-key-lesson button").nth(number))
        inspection.check(lesson.title, has_english_texts=not lesson.reads_chinese)
        steps = page.locator(".mrc-diagram button:not(:first-of-type)")
        assert steps.count() == (0 if lesson.slider else len(lesson.steps) - 1)
        inspection.check_each(lesson.title, steps, has_english_texts=not lesson.reads_chinese)
    assert inspection.faults == []


def test_a_handout_a_lessons_page_and_its_worksheet(inspection, tmp_path):
    with speaking(inspection.language):
        lesson, desk = lesson_and_desk("BiDAF")
        reader = mrc_core.load("bidaf-zh" if inspection.language == "zh" else "bidaf")
        trace = reader.trace(desk.texts["question"], desk.texts["passage"])
        files = [
            handout_html(trace),
            lesson_html(lesson, desk),
            *worksheet_and_key_html(lesson, desk),
        ]
    for name, markup in zip(("handout", "lesson", "worksheet", "key"), files, strict=True):
        path = tmp_path / f"{name}.html"
        path.write_text(markup, "utf-8")
        inspection.page.goto(path.as_uri())
        expect(inspection.page.locator(".xtick, .mrc-task").first).to_be_attached()
        inspection.check(name)
    assert inspection.faults == []
