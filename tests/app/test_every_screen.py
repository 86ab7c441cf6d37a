"""Every page and view: in English on a phone, and in Chinese on a projector.

Set MRC_SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import press, settle, visit
from conftest import unavailable
from mrc_core.figures.export.handout import handout_html
from mrc_core.language import speaking, translate
from samples import MILL

CHECKS = (Path(__file__).parent / "screen_checks.js").read_text("utf-8")
AXE = Path(__file__).parent.parent / "node_modules/axe-core/axe.min.js"
OUR_OWN = "[class*='mrc-'], .js-plotly-plot"
SIZES = {"phone": (390, 844), "projector": (1280, 720)}
PAGES = ("read", "match", "rank", "compare", "learn", "errors", "models")
# The names that a Chinese page keeps.
KEPT_IN_CHINESE = {
    "English",
    "Lens",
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
            press(self.page, self.said("Present"))

    def check(self, name, has_english_texts=False, with_axe=True):
        seen = self.page.evaluate(CHECKS)
        faults = seen["faults"]
        if self.language == "zh" and not has_english_texts:
            faults += [f"English: {text}" for text in seen["words"] if english_words(text)]
        if with_axe and self.screen == "phone":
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
            "([own, options]) => axe.run(document.querySelector(own) ? own : 'h3, h1', options)",
            [OUR_OWN, {"resultTypes": ["violations"]}],
        )
        return [
            f"{violation['id']}: {violation['nodes'][0]['html'][:120]}"
            for violation in found["violations"]
            if violation["impact"] in ("serious", "critical")
        ]

    def options(self, label):
        """Choose each further option of a list in turn, and give its text."""
        box = self.page.get_by_role("combobox", name=self.said(label), exact=True)
        if not box.count():
            return
        box.click()
        titles = self.page.get_by_role("option").all_inner_texts()
        self.page.keyboard.press("Escape")
        for title in titles[1:]:
            box.click()
            self.page.get_by_role("option", name=title, exact=True).click()
            settle(self.page)
            yield title

    def views(self):
        """Go through the page's further views, as a visitor with this screen would."""
        if self.screen == "phone":
            yield from self.options("View")
            return
        chosen = self.page.locator(".st-key-bar-view input")
        while chosen.count():
            before = chosen.input_value()
            press(self.page, self.said("Next"))
            if chosen.input_value() == before:
                return
            yield chosen.input_value()


def english_words(text):
    """Terms in brackets, quoted words, listed neighbours and an edit's syntax may be English."""
    text = re.sub(r"（[^）]*）|“[^”]*”|[a-z]+ 0\.\d\d|\w+:\S+", "", text)
    return (
        set(re.findall(r"(?<![\w/-])[A-Z]?[a-z]{3,}(?![\w/-])", text, re.ASCII)) - KEPT_IN_CHINESE
    )


@pytest.fixture(params=[("phone", "en"), ("projector", "zh")], ids="-".join)
def inspection(page, request):
    return Inspection(page, *request.param)


def test_every_page_and_view(app, inspection):
    page = inspection.page
    for name in PAGES:
        inspection.open(app, "" if name == "read" else name)
        if name == "errors":  # its views come with the scores
            page.locator(".mrc-scores", has_text="60").wait_for()
            settle(page)
        inspection.check(name, has_english_texts=name == "models")
        for number, view in enumerate(inspection.views()):  # the later ones share its markup
            inspection.check(f"{name} {view}", with_axe=number == 0)
        if name == "read" and inspection.screen == "phone":
            for mode in inspection.options("What if"):
                inspection.check(mode)
    assert inspection.faults == []


def test_a_handout(inspection, tmp_path):
    with speaking(inspection.language):
        if inspection.language == "zh":
            trace = mrc_core.load("bidaf-zh").trace("谁敲了钟？", "放学以后，小林敲了钟。")
        else:
            trace = mrc_core.load("bidaf").trace(*MILL)
        (path := tmp_path / "handout.html").write_text(handout_html(trace), "utf-8")
    inspection.page.goto(path.as_uri())
    expect(inspection.page.locator("[data-stage]").first).to_be_attached()
    inspection.check("handout")
    assert inspection.faults == []
