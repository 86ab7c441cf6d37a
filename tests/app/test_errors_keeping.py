"""Errors, without a browser: what it opens on, and what it does with saved work."""

import re
import secrets
import shutil
import sqlite3
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import mrc_core
from headless import labelled
from mrc_core.analysis.runs import RESPONSES, add_file
from mrc_core.analysis.store.analyses import Store, System, visitor_file
from mrc_core.analysis.store.notes import Note
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import default_model
from samples import MILL, write_lines
from toys import register_minimal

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


def text_of(page):
    assert not page.exception
    drawn = [element.proto.json for element in page.get("bidi_component")]
    return " ".join([*(element.proto.body for element in page.get("html")), *drawn])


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
    labelled(page.radio, "The model reads").set_value("").run()
    labelled(page.selectbox, "Rows").set_value("noted").run()
    assert "other weights" in page.info[0].value and store.runs(analysis) == before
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


LOG = [
    {"contexts": [MILL[1]], "query": MILL[0], "reference": gold, "response": response}
    for gold, response in [
        ("Ivo", "No idea."),
        ("Edda Thorn", "Edda Thorn built it."),
        ("Edda Thorn", "It was <b>Ivo</b>."),
    ]
]


def show(page, view):
    page.session_state["errors-view"] = view
    return page.run()


def test_a_log_leads_with_one_score_and_says_how_it_was_read(token, tmp_path):
    with_file(token, tmp_path, LOG)
    page = tab(token)
    text = text_of(page)
    assert "Correct <b>33.3</b>" in text and "Exact match" not in text and "F1" not in text
    assert "<b>Question</b> <code>query</code> <i>Who built" in text
    assert "<b>Ivo</b>" not in text
    labelled(page.selectbox, "Rows").set_value("unsupported").run()
    assert re.findall(r"data-position=\W+(\d)", text_of(page)) == ["2"]

    responses = labelled(page.selectbox, "Model or").value
    labelled(page.selectbox, "Model or").set_value("bidaf").run()
    labelled(show(page, "two").selectbox, "Second model").set_value(responses).run()
    assert "Correct goes from" in text_of(page)
    labelled(page.selectbox, "Model or").set_value(responses).run()
    assert not page.error and labelled(page.selectbox, "Second model").value is None


def test_a_correction_moves_the_score_and_is_taken_back(token, tmp_path):
    with_file(token, tmp_path, LOG)
    labelled(tab(token).button, "It is right").click().run()
    page = tab(token)
    text = text_of(page)
    assert "<b>66.7</b>" in text and "33.3 before your corrections" in text
    assert "The judge agreed on 0 of 1." in text
    labelled(page.selectbox, "Rows").set_value("noted").run()
    labelled(page.button, "label problem").click().run()
    assert "<b>33.3</b>" in text_of(page) and "label problem (checked)" in text_of(page)
    labelled(page.button, "label problem").click().run()
    assert "corrections" not in text_of(page)


def test_a_built_slice_is_saved_and_compared_under_a_rewrite(token, tmp_path):
    rows = [{"context": MILL[1], "question": q, "answer": "Edda Thorn"} for q in (MILL[0], "When?")]
    store, analysis = with_file(token, tmp_path, rows)
    page = show(tab(token), "slices")
    labelled(page.selectbox, "Column").set_value("question").run()
    labelled(page.text_input, "Value").set_value("who").run()
    labelled(page.button, "Save the slice (rows: 1)").click().run()
    assert store.slices(analysis) == {"question has who": "question has who"}

    labelled(show(page, "what-if").text_input, "Find").set_value("(").run()
    labelled(page.button, "Run the rewrite").click().run()
    assert "Cannot read the pattern" in page.error[0].value
    labelled(page.text_input, "Find").set_value("Who built the mill")
    labelled(page.text_input, "Replace with").set_value("When was the mill built")
    labelled(page.button, "Run the rewrite").click().run()
    assert "<td>question has who</td><td>1</td><td>100.0</td><td>0.0</td>" in text_of(page)
    assert "Rows whose text was changed: 1." in text_of(page)


def test_columns_in_doubt_are_asked_about_and_can_be_changed_on_a_later_visit(token):
    from mrc_app.errors import adding

    page, store = tab(token), Store(visitor_file(token))
    content = b"question,reference,prediction,model_output\nWho won?,Al,Al won.,Bo won.\n"
    page.session_state[adding._PENDING] = adding.Pending(
        Upload("f.csv", content), *store.analyses()
    )
    labelled(page.run().selectbox, "The response").set_value("model_output").run()
    labelled(page.button, "Use these columns").click().run()
    assert "Correct <b>0.0</b>" in text_of(page)

    page = labelled(tab(token).button, "Change the columns").click().run()
    assert labelled(page.selectbox, "Gold").value == "reference"
    labelled(page.selectbox, "The response").set_value("prediction").run()
    labelled(page.button, "Use these columns").click().run()
    assert "Correct <b>100.0</b>" in text_of(page)
    assert [analysis.name for analysis in store.analyses()][1:] == ["f.csv"]


def test_a_log_that_was_saved_before_the_judge_opens_as_it_was(token, tmp_path):
    store, analysis = with_file(token, tmp_path, LOG)
    judged = mrc_core.evaluate(tmp_path / "mine.jsonl").rows
    added = {"correct", "correct_probability", "undecided", "refusal", "judge", "claims"}
    added |= {"evidence_retrieved", "support", "unsupported"}
    old = [{k: v for k, v in row.items() if k not in added} | {"contains": 1.0} for row in judged]
    store.add_run(analysis, RESPONSES, rows=dict(enumerate(old)))
    page = tab(token)
    assert "Correct <b>100.0</b>" in text_of(page) and "literal match" in page.info[0].value
    labelled(page.button, "Judge them").click().run()
    assert "Correct <b>33.3</b>" in text_of(page) and store.runs(analysis)[RESPONSES].done == 3


@pytest.mark.parametrize(
    ("model", "row"),
    [
        ("minimal-reader", {"context": MILL[1], "question": MILL[0], "answer": "1820"}),
        ("minimal-matcher", {"text_a": "Is it hot?", "text_b": "Is it hot?", "label": 0}),
        ("minimal-ranker", {"question": "Who?", "candidate": "Al.", "label": 1}),
    ],
)
def test_a_model_with_only_the_required_protocol(token, tmp_path, forget_registrations, model, row):
    register_minimal()
    store, analysis = with_file(token, tmp_path, [row])
    page = tab(token)
    labelled(page.selectbox, "Model or").set_value(model).run()
    labelled(page.selectbox, "Rows").set_value("all").run()
    for view in ("slices", "two", "what-if"):
        assert "1 of 1 rows" in text_of(show(page, view)) and not page.error
    assert [system.name for system in store.runs(analysis)][1:] == [model]


def test_a_corrected_pair_takes_the_models_label(token, tmp_path):
    with_file(token, tmp_path, [{"text_a": "Is it hot?", "text_b": "Is it hot?", "label": 0}])
    page = tab(token)
    assert "Confusion matrix" in text_of(page) and "False match" in text_of(page)
    text = text_of(labelled(page.button, "It is right").click().run())
    assert "Accuracy <b>100.0</b>" in text and '<b>Label:</b> <span class="">same' in text


def test_a_rankings_right_candidate_is_taken_to_rank(token, tmp_path):
    candidates = {"Spain won the cup.": 0, "Rain.": 1}
    rows = [
        {"question": "Who won the cup?", "candidate": text, "label": label}
        for text, label in candidates.items()
    ]
    with_file(token, tmp_path, rows)
    page = tab(token)
    assert "MAP <b>50.0</b>" in text_of(page)
    labelled(page.selectbox, "Candidate").set_value("Rain.").run()
    labelled(page.button, "Open in Rank").click().run()
    assert not page.exception and page.session_state["own-candidate"] == 1


def test_a_sentence_is_linked_to_its_source_and_a_wrong_citation_is_marked(token):
    from mrc_app.errors.support import judged_html

    claims = [
        {
            "start": 0,
            "end": 11,
            "support": 0.9,
            "stance": "supported",
            "sources": [[5, 12]],
            "wrong_citations": [[7, 10]],
        },
        {
            "start": 12,
            "end": 16,
            "support": None,
            "stance": "none",
            "sources": [],
            "wrong_citations": [],
        },
    ]
    row = {
        "question": "",
        "prediction": "Al won [2]. <Hi>",
        "context": "So & Al won.",
        "claims": claims,
    }
    markup = judged_html(row)
    assert " data-first>Al won <mark>[2]</mark>.</span> &lt;Hi&gt;" in markup
    assert '<span data-sources="">So &amp; </span><span data-sources="0">Al won.</span>' in markup


def test_the_menu_of_files_closes_after_a_read_that_another_run_took_over(token):
    """The browser tells that run that the menu is still open."""
    from mrc_app.errors import adding

    page = tab(token)
    upload = Upload("mill.csv", 'question,context\n"{}","{}"\n'.format(*MILL).encode())
    page.session_state[adding._PENDING] = adding.Pending(
        upload, *Store(visitor_file(token)).analyses()
    )
    page.session_state[adding._POPOVER] = True
    page.run()
    assert "mill.csv" in [analysis.name for analysis in Store(visitor_file(token)).analyses()]
    assert page.session_state[adding._POPOVER] is False
