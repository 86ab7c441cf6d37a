"""Plug-ins, generators, rerankers and embedders on their pages, run without a browser."""

import threading
import time

import pytest

import mrc_core
from headless import choose, click, html_of, labelled, link_of, opened, said, shown_trace
from mrc_core.serving import MODELS_VARIABLE
from mrc_core.work import Cancelled, WorkQueue
from samples import CAPITALS, MILL, save_tiny_cross_encoder, save_tiny_embedder
from tiny_generators import save_tiny_generator
from toys import register_minimal

TEXTS = {"question": MILL[0], "passage": MILL[1]}
PROMPT = "Q: {question} T: {passage}"
CANDIDATES = ["Geese nest on the island.", "The mill was built by Edda Thorn."]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return {
        "generator": save_tiny_generator(tmp_path_factory.mktemp("generator"), "llama"),
        "cross": f"hf:{save_tiny_cross_encoder(tmp_path_factory.mktemp('hub') / 'cross')}",
        "embedder": f"hf:{save_tiny_embedder(tmp_path_factory.mktemp('hub') / 'embedder')}",
    }


@pytest.fixture
def listed(saved, tiny_qa, monkeypatch):
    """Models that the host has listed, by kind."""
    monkeypatch.setenv(MODELS_VARIABLE, "\n".join([*saved.values(), tiny_qa]))
    return saved


@pytest.mark.parametrize(
    ("name", "role"), [("read", "reader"), ("match", "matcher"), ("rank", "ranker")]
)
def test_a_model_that_inherits_nothing_gets_a_result_or_a_sentence(
    name, role, forget_registrations
):
    register_minimal()
    page = opened(name, **{role: f"minimal-{role}"})
    assert shown_trace(page).model == f"minimal-{role}"
    assert "gives only its results" in said(page)
    for view in {"read": (), "match": ("search", "keywords"), "rank": ("side-by-side",)}[name]:
        assert "gives only its results" not in said(choose(page, "View", view))
    assert "has no part that can be edited" in said(choose(page, "What if", "edit"))
    assert "cannot be run with words removed" in said(choose(page, "What if", "matter"))
    choose(page, "What if", "break")
    for kind in ("shorten", "name", "typos"):
        assert html_of(choose(page, "Change", kind)).count("<tr>") == 3
    if name == "read":
        assert "cannot score an answer" in said(choose(page, "What if", "contrast"))


def test_a_reader_that_inherits_nothing_is_selected_for_and_compared(forget_registrations):
    register_minimal()
    page = opened("read", reader="minimal-reader", minimal=True, rule="top", **TEXTS)
    assert "Minimal</b> (1 of 5" in html_of(page)
    page = opened("compare", compared=["minimal-reader", "bidaf", "ruminating"], **TEXTS)
    assert page.get("plotly_chart") and "gives only its results" in said(page)
    page = opened("compare", compared=["bidaf", "minimal-reader"], **TEXTS)
    assert "gives only its results" in said(page)


def test_a_download_stops_once_nobody_waits_for_it():
    from mrc_app.widgets.models import _load_and_report

    stopped = threading.Event()

    def download(progress):
        try:
            while True:
                progress(1, 2)
                time.sleep(0.01)
        finally:
            stopped.set()

    job = WorkQueue().submit("model", "tab", lambda: _load_and_report(download), lease=0.5)
    assert isinstance(job.future.exception(30), Cancelled) and stopped.wait(30)


def test_a_plug_in_is_listed_by_its_title_for_a_guest_too(monkeypatch, forget_registrations):
    monkeypatch.setenv("MRC_SHARED", "1")
    mrc_core.register("mine", lambda: "bidaf", task="reading", title="My reader")
    page = opened("read", reader="mine", **TEXTS)
    assert "My reader" in labelled(page.selectbox, "Model").options
    assert shown_trace(page).model == "mine"


def test_a_generator_runs_the_links_prompt_and_has_its_sources_tested(listed):
    page = opened("read", reader=listed["generator"], prompt=PROMPT, **TEXTS)
    assert shown_trace(page).prediction.full_prompt.startswith(f"<|user|>Q: {MILL[0]} T: The")
    assert link_of(page).settings["prompt"] == PROMPT and "your own prompt" in said(page)
    table = html_of(choose(page, "View", "removal"))
    assert table.count("<tr>") == 1 + 5 and "e-" not in table.partition("<table")[2]
    assert "It needed the passage" in html_of(choose(page, "View", "question-alone"))
    assert "Extract" in shown_trace(click(page, "Use the default")).prediction.full_prompt

    labelled(page.text_area, "Prompt").set_value("Answer {question}").run()
    assert "must hold" in page.error[0].value and not page.exception
    assert labelled(page.text_area, "Prompt").value == "Answer {question}"


def test_a_generator_is_edited_broken_and_compared(listed):
    name = listed["generator"]
    page = opened("read", ["off:head:layer=1"], reader=name, **TEXTS)
    assert not shown_trace(page)["answer_attention"].values[0].any()
    assert "After" in html_of(choose(page, "What if", "break"))
    compared = opened("compare", compared=["bidaf", name], **TEXTS)
    assert labelled(compared.selectbox, "View").options == ["Passage words"]


def test_a_transformers_head_is_switched_off_and_contrasted(listed, tiny_qa):
    page = opened("read", reader=tiny_qa, **TEXTS, **{"what-if-read": "edit"})
    choose(choose(choose(page, "Part to edit", "head"), "Edit layer", 2), "Edit head", 1)
    assert list(map(str, shown_trace(click(page, "Switch off")).edits)) == [
        "off:head:layer=2:head=1"
    ]

    rivals = {"target": "Edda Thorn", "against": "geese", "what-if-read": "contrast"}
    page = opened("read", reader=tiny_qa, **TEXTS, **rivals)
    trace = mrc_core.load(tiny_qa).trace(*MILL)
    assert mrc_core.importance(tiny_qa, trace, "Edda Thorn", "geese").verdict in html_of(page)
    for view, title in (("heads", "Each head switched off"), ("layers", "layer by layer")):
        page.session_state["contrast-view"] = view
        assert title in html_of(page.run())


def test_rankers_stand_side_by_side(listed):
    cross, embedder = listed["cross"], listed["embedder"]
    texts = {"rank_question": MILL[0], "candidates": "\n".join(CANDIDATES)}
    views = {"rank-view": "side-by-side", "beside": [embedder, "mv-lstm"]}
    table = html_of(opened("rank", ranker=cross, **texts, **views))
    assert "<th>cross</th><th>embedder</th>" in table and "<th>BM25</th>" in table
    for name in (cross, embedder, "mv-lstm"):
        best = mrc_core.load(name).rank(MILL[0], CANDIDATES).ranking[0]
        assert f"<td>1 ({best.score:z.2f})</td>" in table


def test_a_reranker_takes_whole_passages(listed):
    page = opened("rank", ranker=listed["cross"], rank_question=MILL[0], candidates=MILL[1] * 10)
    assert said(page).count("cut a candidate short") == 1


def test_an_embedder_matches_and_is_edited(listed):
    texts = {"text_a": CAPITALS[0], "text_b": CAPITALS[1], "matcher": listed["embedder"]}
    page = opened("match", ["silence:word:a=China"], **texts, **{"match-view": "terms"})
    assert "Terms of the cosine" in html_of(page) and len(page.get("plotly_chart")) == 2
