"""Errors, without a browser: what it opens on, and what it does with saved work."""

import secrets
import shutil
import sqlite3
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import mrc_core
from mrc_core.analysis.runs import RESPONSES, add_file
from mrc_core.analysis.store.analyses import Store, System, visitor_file
from mrc_core.analysis.store.notes import Note
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import default_model
from samples import MILL, write_lines

V1 = Path(__file__).parents[1] / "fixtures" / "v1"


@pytest.fixture
def token(monkeypatch):
    monkeypatch.syspath_prepend(bundled("demo"))
    return secrets.token_hex(24)


@pytest.fixture
def saved(token):
    """This visitor has the database that the first release saved."""
    visitor_file(token).parent.mkdir(exist_ok=True)
    return Path(shutil.copy(V1 / "earlier-weights.sqlite", visitor_file(token)))


def tab(token):
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=120)
    page.session_state["token"] = token
    page.run().switch_page("views/errors.py").run()
    assert not page.exception
    return page


def labelled(widgets, start):
    [widget] = [widget for widget in widgets if widget.label.startswith(start)]
    return widget


def text_of(page):
    return " ".join(element.proto.body for element in page.get("html"))


def with_file(token, tmp_path, rows):
    store = Store(visitor_file(token))
    return store, add_file(store, "mine", *load_any(write_lines(tmp_path / "mine.jsonl", rows)))


def test_earlier_weights_open_marked_and_are_scored_again_by_choice(token, saved):
    with sqlite3.connect(saved) as connection:
        connection.execute("UPDATE runs SET weights = 'earlier'")
    store = Store(saved)
    [analysis] = store.analyses()
    before = store.runs(analysis)
    page = tab(token)
    labelled(page.selectbox, "Model or").set_value("bidaf").run()
    labelled(page.selectbox, "Rows").set_value("With notes").run()
    assert "earlier weights" in page.info[0].value and store.runs(analysis) == before
    assert labelled(page.text_input, "Note").value == "Coffee stands for the cafe."
    assert store.rows(before[System("bidaf")])[3]["prediction"] in text_of(page)

    labelled(page.button, "Score again").click().run()
    assert not page.exception and not page.info
    runs = store.runs(analysis)
    assert runs[System("bidaf")].weights == mrc_core.load("bidaf").weights
    assert runs[System("bidaf", earlier="earlier")].done == 10
    assert labelled(page.text_input, "Note").value == "Coffee stands for the cafe."


def test_two_tabs_on_one_note(token):
    one, two = tab(token), tab(token)
    labelled(one.text_input, "Note").set_value("mine").run()
    labelled(two.multiselect, "Tags").select("paraphrase").run()
    store = Store(visitor_file(token))
    assert list(store.notes(store.analyses()[0]).values()) == [Note(("paraphrase",), "mine")]
    assert labelled(two.text_input, "Note").value == "mine"


@pytest.mark.parametrize("damage", ["whole file", "one run"])
def test_a_damaged_database_is_named_and_the_page_goes_on(token, saved, damage):
    if damage == "whole file":
        saved.write_bytes(b"no database" * 99)
    else:
        with sqlite3.connect(saved) as connection:
            connection.execute("UPDATE results SET data = '{broken' WHERE run = 2")
    page = tab(token)
    assert f"{saved.name}.damaged" in page.warning[0].value
    assert "Exact match" in text_of(page) and not page.error


def test_a_deleted_analysis_is_restored_from_a_later_visit(token, saved):
    labelled(tab(token).button, "Delete valley.jsonl").click().run()
    page = tab(token)
    assert "valley.jsonl" not in labelled(page.selectbox, "File").options
    labelled(page.button, "Restore valley.jsonl").click().run()
    assert " of 10 rows" in text_of(page)


def test_a_file_is_scored_by_the_model_for_its_script(token, tmp_path):
    row = {"context": "青石桥由林文海设计。", "question": "青石桥是谁设计的？", "answer": "林文海"}
    store, analysis = with_file(token, tmp_path, [row])
    page = tab(token)
    assert list(store.runs(analysis)) == [System(default_model("reading", row["question"]))]
    assert "Character F1" in text_of(page)


def test_a_log_opens_on_its_responses_and_the_second_may_become_the_first(token, tmp_path):
    row = {"contexts": [MILL[1]], "question": MILL[0], "reference": "Ivo", "response": "No idea."}
    with_file(token, tmp_path, [row])
    page = tab(token)
    assert labelled(page.selectbox, "Model or").value == str(RESPONSES)
    assert "Evidence not retrieved" in text_of(page)
    labelled(page.selectbox, "Model or").set_value("bidaf").run()
    page.session_state["errors-view"] = "Two models"
    labelled(page.run().selectbox, "Second model").set_value(str(RESPONSES)).run()
    assert "Contains the gold goes from" in text_of(page)
    labelled(page.selectbox, "Model or").set_value(str(RESPONSES)).run()
    assert not page.error and labelled(page.selectbox, "Second model").value is None


def test_the_menu_of_files_closes_after_a_read_that_another_run_took_over(token):
    """The browser tells that run that the menu is still open."""
    from mrc_app.errors import adding

    page = tab(token)
    upload = Upload("mill.csv", 'question,context\n"{}","{}"\n'.format(*MILL).encode())
    page.session_state[adding._PENDING] = adding.Pending(upload)
    page.session_state[adding._POPOVER] = True
    page.run()
    assert "mill.csv" in [analysis.name for analysis in Store(visitor_file(token)).analyses()]
    assert page.session_state[adding._POPOVER] is False
