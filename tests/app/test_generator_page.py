"""A generator on Read and Compare, run without a browser."""

import pytest
from test_page_results import app_folder, link_of, opened, said, shown_trace, sound  # noqa: F401

from samples import MILL
from tiny_generators import save_tiny_generator

TEXTS = {"question": MILL[0], "passage": MILL[1]}
PROMPT = "Q: {question} T: {passage}"


@pytest.fixture
def name(tmp_path, monkeypatch):
    name = save_tiny_generator(tmp_path, "llama")
    monkeypatch.setenv("MRC_MODELS", name)
    return name


def click(page, label):
    return sound(next(button for button in page.button if button.label == label).click().run())


def test_read_runs_the_links_prompt_and_tests_its_sources(name):
    page = opened("read", reader=name, prompt=PROMPT, **TEXTS)
    assert shown_trace(page).prediction.full_prompt.startswith(f"<|user|>Q: {MILL[0]} T: The")
    assert link_of(page).settings["prompt"] == PROMPT

    click(page, "Check the sources by removal")
    [table] = [html.proto.body for html in page.get("html") if "removed" in html.proto.body]
    assert table.count("<tr>") == 1 + 5
    assert "It needed the passage" in said(click(page, "Did it need the passage?"))
    assert "Extract" in shown_trace(click(page, "Use the default")).prediction.full_prompt


def test_a_bad_prompt_is_named_and_stays_in_its_box(name):
    page = opened("read", reader=name, **TEXTS)
    [box] = [area for area in page.text_area if "filled in" in area.label]
    box.set_value("Answer {question}").run()
    assert "must hold" in page.error[0].value and not page.exception
    assert "Answer {question}" in [area.value for area in page.text_area]


def test_edits_break_it_and_compare_are_drawn(name):
    edited = opened(
        "read", ("off:head:layer=1",), reader=name, **{"what-if-read": "Edit the model"}, **TEXTS
    )
    assert not shown_trace(edited)["answer_attention"].values[0].any()
    broken = opened("read", reader=name, **{"what-if-read": "Break it"}, **TEXTS)
    assert any("After" in html.proto.body for html in broken.get("html"))
    compared = opened("compare", compared=["bidaf", name], **TEXTS)
    assert compared.segmented_control[0].options == ["Passage words"]
