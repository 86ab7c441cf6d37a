"""Each visitor's own language."""

import sys

import pytest
from playwright.sync_api import expect

from browsing import box, enter, press, serving, settle, view, visit

PASSAGE = "Mira keeps nine bees in Oslo."


@pytest.fixture
def chinese(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 768}, locale="zh-CN")
    yield context.new_page()
    context.close()


def expect_language(page, tag, title):
    expect(page.locator("html")).to_have_attribute("lang", tag)
    expect(page.get_by_role("link", name=title, exact=True)).to_be_visible()


def test_a_switch_keeps_texts_and_choices_and_is_remembered(app, page):
    visit(page, app)
    enter(page, "Passage", PASSAGE)
    views = page.locator(".st-key-view button")
    view(page, views.nth(2).inner_text())
    box(page, "Question").fill("Who keeps bees?")  # still in its box
    press(page, "中文")
    expect_language(page, "zh-CN", "阅读")
    for _ in range(2):
        expect(page.locator(".st-key-passage textarea")).to_have_value(PASSAGE)
        expect(page.locator(".st-key-question input")).to_have_value("Who keeps bees?")
        expect(views.nth(2)).to_have_attribute("aria-checked", "true")
        expect(page.get_by_text("由语言模型翻译")).to_have_count(1)
        visit(page, app)
    press(page, "English")
    expect_language(page, "en", "Read")
    expect(box(page, "Passage")).to_have_value(PASSAGE)


def test_the_hosts_default_comes_before_the_browsers(page):
    with serving([sys.executable, "-m", "mrc_core", "demo", "--language", "zh"]) as url:
        page.goto(f"{url}/models")
        expect_language(page, "zh-CN", "模型")
        settle(page)
        press(page, "English")
        page.reload()
        expect_language(page, "en", "Models")


def test_a_chinese_browser_gets_chinese_beside_an_english_one(app, page, chinese):
    visit(chinese, f"{app}/models")
    expect_language(chinese, "zh-CN", "模型")
    visit(page, f"{app}/models")
    expect_language(page, "en", "Models")
