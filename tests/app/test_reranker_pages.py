"""Rerankers, embedders and "why this and not that" on their pages, run without a browser."""

import pytest
from test_page_results import app_folder, opened, said, sound  # noqa: F401

import mrc_core
from mrc_core.serving import MODELS_VARIABLE
from samples import CAPITALS, MILL, save_tiny_cross_encoder, save_tiny_embedder

CANDIDATES = ["Geese nest on the island.", "The mill was built by Edda Thorn."]
WHY = {"what-if-read": "Why this, not that?", "question": MILL[0], "passage": MILL[1]}


@pytest.fixture
def listed(tmp_path, tiny_qa, monkeypatch):
    """A cross-encoder and an embedder that the host has listed."""
    cross = f"hf:{save_tiny_cross_encoder(tmp_path / 'cross')}"
    embedder = f"hf:{save_tiny_embedder(tmp_path / 'embedder')}"
    monkeypatch.setenv(MODELS_VARIABLE, "\n".join([cross, embedder, tiny_qa]))
    return cross, embedder


def html_of(page):
    return " ".join(element.proto.body for element in page.get("html"))


def test_rankers_stand_side_by_side(listed):
    cross, embedder = listed
    texts = {"rank_question": MILL[0], "candidates": "\n".join(CANDIDATES)}
    views = {"rank-view": "Side by side", "beside": [embedder, "mv-lstm"]}
    table = html_of(opened("rank", ranker=cross, **texts, **views))
    assert "<th>cross</th><th>embedder</th>" in table and "<th>BM25</th>" in table
    for name in (cross, embedder, "mv-lstm"):
        best = mrc_core.load(name).rank(MILL[0], CANDIDATES).ranking[0]
        assert f"<td>1 ({best.score:z.2f})</td>" in table


def test_a_reranker_takes_whole_passages(listed):
    page = opened("rank", ranker=listed[0], rank_question=MILL[0], candidates=MILL[1] * 10)
    assert "cut a candidate short" in said(page)


def test_an_embedder_matches_and_is_edited(listed):
    texts = {"text_a": CAPITALS[0], "text_b": CAPITALS[1], "matcher": listed[1]}
    page = opened("match", **texts)
    assert "Terms of the cosine" in html_of(page) and "rule of thumb" in said(page)
    mode = {"what-if-match": "Edit the model"}
    edited = opened("match", ["silence:word:a=China"], **texts, **mode)
    assert len(edited.get("plotly_chart")) == 2


def test_a_link_opens_a_contrast_and_each_view_follows(listed, tiny_qa):
    page = opened("read", reader=tiny_qa, target="Edda Thorn", against="geese", **WHY)
    trace = mrc_core.load(tiny_qa).trace(*MILL)
    assert mrc_core.importance(tiny_qa, trace, "Edda Thorn", "geese").verdict in html_of(page)
    for view, title in (("Heads", "Each head switched off"), ("Layer by layer", "layer by layer")):
        page.session_state["contrast-view"] = view
        assert title in html_of(sound(page.run()))


def test_the_second_answer_starts_as_a_runner_up():
    page = opened("read", reader="bidaf", **WHY, **{"contrast-view": "Parts"})
    answer = mrc_core.load("bidaf").predict(*MILL).text
    assert f"The model rates “{answer}”" in html_of(page)
    assert "Each part switched off" in html_of(page)
