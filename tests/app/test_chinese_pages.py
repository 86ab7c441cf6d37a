"""Each visitor's own language."""

from types import SimpleNamespace
from unittest.mock import patch

import pytest
from playwright.sync_api import expect

from browsing import box, enter, press, view, visit
from mrc_app.state.language import language_on_arrival

PASSAGE = "Mira keeps nine bees in Oslo."


def expect_language(page, tag, title):
    expect(page.locator("html")).to_have_attribute("lang", tag)
    expect(page.get_by_role("link", name=title, exact=True)).to_be_visible()


def test_a_switch_keeps_texts_and_choices_and_is_remembered(app, page):
    visit(page, app)
    enter(page, "Passage", PASSAGE)
    view(page, "Span grid")
    box(page, "Question").fill("Who keeps bees?")  # still in its box
    press(page, "中文")
    expect_language(page, "zh-CN", "阅读")
    for _ in range(2):
        expect(page.locator(".st-key-passage textarea")).to_have_value(PASSAGE)
        expect(page.locator(".st-key-question input")).to_have_value("Who keeps bees?")
        expect(page.locator(".st-key-view input")).to_have_value("片段网格")
        expect(page.get_by_text("由语言模型翻译")).to_have_count(1)
        visit(page, app)
    press(page, "English")
    expect_language(page, "en", "Read")
    expect(box(page, "Passage")).to_have_value(PASSAGE)


@pytest.mark.parametrize(
    ("cookie", "hosts", "browsers", "language"),
    [
        ("", "", "zh-TW", "zh"),
        ("", "", "fr", "en"),
        ("", "zh", "en", "zh"),
        ("en", "zh", "zh", "en"),
    ],
)
def test_their_own_choice_comes_first_then_the_hosts_then_the_browsers(
    cookie, hosts, browsers, language, monkeypatch
):
    monkeypatch.setenv("MRC_LANGUAGE", hosts)
    context = SimpleNamespace(locale=browsers, cookies={"mrc_language": cookie})
    with patch("streamlit.context", context):
        assert language_on_arrival() == language
