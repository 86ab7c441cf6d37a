"""A lesson as one offline page, and as a worksheet with its key."""

import re

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT
from mrc_core.course.exports import lesson_html, worksheet_and_key_html
from mrc_core.course.worked import lesson_and_desk
from mrc_core.lessons import LESSONS
from samples import LIGHTHOUSE, MARKUP


def task_numbers(page):
    return re.findall(r'class="mrc-task"><p><b>(\d+)\.', page)


@pytest.mark.parametrize("title", LESSONS)
def test_a_worksheet_has_its_keys_tasks_and_none_of_its_solutions(title):
    sheet, key = worksheet_and_key_html(*lesson_and_desk(title))
    assert task_numbers(sheet) == task_numbers(key)
    assert len(task_numbers(key)) >= len(LESSONS[title].steps)
    assert 'class="mrc-finding"' in key and 'class="mrc-finding"' not in sheet


def test_the_key_is_computed_from_the_lecturers_text():
    question, passage = LIGHTHOUSE
    _, key = worksheet_and_key_html(*lesson_and_desk("BiDAF", question=question, passage=passage))
    best = mrc_core.load("bidaf").predict(question, passage).answers[0]
    assert f"Score of “{best.text}”" in key and f"{best.score:.3g}" in key
    assert "Singapore" not in key


def test_a_step_that_refuses_its_text_is_named():
    with pytest.raises(mrc_core.InputError, match="In the step “Characters”: .*single word"):
        lesson_html(*lesson_and_desk("BiDAF", rare="two words"))


@pytest.mark.parametrize("width", [1366, 390])
def test_the_page_draws_every_step_offline(page, tmp_path, width):
    lesson, desk = lesson_and_desk("Ruminating", passage=MARKUP + "</script>")
    (tmp_path / "lesson.html").write_text(lesson_html(lesson, desk), "utf-8")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((tmp_path / "lesson.html").as_uri())
    expect(page.locator(f"section:has({PLOT} .xtick)")).to_have_count(len(lesson.steps))
    expect(page.locator(".mrc-context").first).to_have_text(MARKUP + "</script>")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
