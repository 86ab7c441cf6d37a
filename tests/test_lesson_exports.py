"""A lesson as one offline page, and as a worksheet with its key."""

import html
import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import PLOT
from mrc_core.course.exports import lesson_html, worksheet_and_key_html
from mrc_core.course.tasks import task_for
from mrc_core.language import speaking
from mrc_core.lessons import LESSONS
from mrc_core.lessons.parts import Desk, run_directly
from samples import LIGHTHOUSE, MARKUP

run = cache(run_directly)


def lesson_and_desk(lesson, language="en", **texts):
    return LESSONS[lesson], Desk(LESSONS[lesson].examples(language) | texts, run)


def questions(page):
    return re.findall(r'class="mrc-task"><p><b>(\d+)\.</b> (.*?)</p>', page)


def task(lesson_id, step, language="en"):
    lesson, desk = lesson_and_desk(lesson_id, language)
    return task_for(lesson_id, step, lesson.step(step).show(desk))


def numbers(rows):
    return np.array([row[1:] for row in rows[1:]], float)


@pytest.mark.parametrize(
    ("lesson", "language", "count"),
    [("bidaf", "zh", 15), ("keyword-bert", "en", 9), ("minimal-context", "en", 6)],
)
def test_a_worksheet_has_its_keys_questions_and_none_of_its_solutions(lesson, language, count):
    with speaking(language):
        sheet, key = worksheet_and_key_html(*lesson_and_desk(lesson, language))
    assert questions(sheet) == questions(key)
    assert len({question for _, question in questions(key)}) == count
    assert key.count('class="mrc-finding"') == count and 'class="mrc-finding"' not in sheet
    assert not re.search("on the screen|at any step|Click|屏幕|点一下", key)


def test_a_student_who_works_from_the_printed_numbers_gets_the_keys_result():
    similarity = task("bidaf", "similarity")
    total = float(similarity.solution[0].split("≈")[1])
    assert sum(map(float, similarity.table[1])) == pytest.approx(total, abs=0.021)

    softmax = task("bidaf", "c2q")
    powers = np.exp(numbers(softmax.table))
    share = float(softmax.solution[0].split("≈")[-1])
    assert powers.max() / powers.sum() == pytest.approx(share, abs=0.005)

    span = task("bidaf", "span")
    start, end = numbers(span.table)
    score = float(span.solution[0].split("≈")[1])
    assert np.triu(np.outer(start, end)).max() == pytest.approx(score, abs=0.002)

    keep = task("minimal-context", "keep")
    *_, second, best = np.sort(numbers(keep.table)[0])
    threshold = float(keep.solution[0].split()[-2])
    assert 1 - second / best == pytest.approx(threshold, abs=2e-4)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_pooled_values_are_the_largest_of_the_printed_matrix(language):
    pooling = task("mv-lstm", "pooling", language)
    pooled = [float(value) for value in pooling.solution[0].split(",")]
    assert sorted(numbers(pooling.table).ravel(), reverse=True)[: len(pooled)] == pooled


def test_the_key_is_computed_from_the_lecturers_text():
    question, passage = LIGHTHOUSE
    _, key = worksheet_and_key_html(*lesson_and_desk("bidaf", question=question, passage=passage))
    best = run("bidaf", question, passage).prediction.answers[0]
    assert re.search(f"“{best.text}”: .* ≈ {best.score:.3f}", key)
    assert "Singapore" not in key


def test_a_step_that_refuses_its_text_says_so_and_the_others_are_kept():
    sheet, key = worksheet_and_key_html(*lesson_and_desk("keyword-bert", phrase="sea otter"))
    for page in map(html.unescape, (sheet, key)):
        assert page.count("“sea otter” is not in the lesson's small corpus") == 1
        assert len(questions(page)) == 8


@pytest.mark.browser
@pytest.mark.parametrize("width", [1366, 390])
def test_the_page_draws_offline_every_step_that_takes_its_text(page, tmp_path, width):
    passage = MARKUP + "</script>"
    texts = {"mill-passage": passage, "threshold": "many"}
    lesson, desk = lesson_and_desk("minimal-context", **texts)
    (tmp_path / "lesson.html").write_text(lesson_html(lesson, desk), "utf-8")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((tmp_path / "lesson.html").as_uri())
    expect(page.locator(f"section:has({PLOT} .xtick)")).to_have_count(len(lesson.steps) - 3)
    expect(page.locator("#step-start [data-stage=similarity]").first).to_be_visible()
    expect(page.locator("#step-keep")).to_contain_text("Type a number from 0 to 1")
    expect(page.locator(".mrc-context").first).to_have_text(passage)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
