"""What is drawn and said of rerankers, embedders and "why this and not that"."""

import json

import numpy as np
import pytest

import mrc_core
from mrc_core.cli import main
from mrc_core.figures.export.handout import handout_html
from mrc_core.figures.views import views_of
from mrc_core.reports import contrast
from mrc_core.trace.attention import Heads
from mrc_core.trace.results import LayerReading
from mrc_core.whatif.rivals import SwitchedOff
from samples import CAPITALS, MARKUP, save_tiny_cross_encoder, save_tiny_embedder, write_lines

RACE = ("Who won?", "Ortiz <b>won</b> the race and Reed lost it.")


@pytest.fixture(scope="module")
def cross(tmp_path_factory):
    return f"hf:{save_tiny_cross_encoder(tmp_path_factory.mktemp('cross'))}"


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return f"hf:{save_tiny_embedder(tmp_path_factory.mktemp('embedder'))}"


@pytest.fixture(scope="module")
def race(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace(*RACE)
    return trace, mrc_core.importance(tiny_qa, trace, "Ortiz", "Reed")


def run(capsys, *words):
    main([*words, "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("task", ["ranking", "matching"])
def test_the_cells_drawn_add_up_to_the_cosine(embedder, task):
    trace = mrc_core.load(embedder, task=task).trace(CAPITALS[0], MARKUP)
    [view] = views_of(trace).values()
    panel = view()
    assert np.sum(panel.figure.data[0].z) == pytest.approx(trace.prediction.score, abs=1e-5)
    assert f"add up to the score, {trace.prediction.score:.3f}" in panel.caption
    assert "Terms of the cosine" in handout_html(trace)


def test_both_directions_of_attention_have_the_question_down_the_side(cross):
    trace = mrc_core.load(cross).trace("the crate", "crate holds rope")
    views = views_of(trace, heads=Heads(1, 0))
    assert list(views.titles().values()) == [
        "Question to candidate",
        "Candidate to question",
        "Heads",
    ]
    attention = trace["pair_attention"].values[1, 0]  # [CLS] the crate [SEP] crate holds rope [SEP]
    forward, backward = attention[1:3, 4:7], attention[4:7, 1:3]
    assert np.allclose(views["Question to candidate"]().figure.data[0].z, forward)
    assert np.allclose(views["Candidate to question"]().figure.data[0].z, backward.T)
    crossing = views["Heads"]().figure.data[0].z[1, 0]
    assert crossing == pytest.approx((forward.sum() + backward.sum()) / 5)
    matched = mrc_core.load(cross, task="matching").trace(*CAPITALS)
    assert "from the second text to the first text" in handout_html(matched)


def test_the_command_names_the_measure(embedder, capsys):
    main(["match", "--model", embedder, *CAPITALS])
    printed = capsys.readouterr().out
    assert "(cosine " in printed and "Keywords" not in printed


def test_the_command_gives_the_same_contrast(tiny_qa, race, capsys):
    asked = ["--model", tiny_qa, "--question", RACE[0], "--context", RACE[1]]
    result = run(capsys, "ask", *asked, "--target", "Ortiz", "--against", "Reed")["contrast"]
    _, test = race
    assert result["margin"] == pytest.approx(test.output)
    assert np.allclose(result["heads"], test.heads.values)


def test_contrast_figures_draw_the_measured_numbers(race):
    trace, test = race
    drawn = contrast.words_panel(test).figure.data[0].x
    assert max(map(abs, drawn)) == np.abs(test.leave_one_out.values).max()
    text = contrast.words_html(test, trace)
    assert text.count("mrc-target") == text.count("mrc-against") == 1
    assert "&lt;" in text and "<b>won" not in text
    heads = contrast.heads_panel(SwitchedOff(test.output, test.heads, {}), test.rivals)
    assert np.array_equal(heads.figure.data[0].z, test.heads.values)


def test_contrast_captions_follow_the_numbers(race):
    rivals = race[1].rivals
    assert "“Reed” 20 times as likely as “Ortiz”" in rivals.preference(-3.0)
    off = SwitchedOff(2.0, None, {"C2Q": 2.5, "Q2C": -1.0})
    assert "For 1 of the 2, that alone turns" in contrast.parts_panel(off, rivals).caption
    scores = [(-2, -3), (-3, -2), (-1, -2), (-0.1, -5)]
    layers = [LayerReading("Ortiz", pair) for pair in scores]
    caption = contrast.layers_panel(layers, rivals).caption
    assert "“Ortiz” is ahead of the other from layer 3 on, and ends at 90.5%" in caption


def test_the_file_decides_between_ranking_and_matching(embedder, tmp_path):
    pairs = [{"text_a": "the crate", "text_b": "the crate", "label": label} for label in (0, 1)]
    assert mrc_core.evaluate(write_lines(tmp_path / "p.jsonl", pairs), embedder).metrics[
        "accuracy"
    ] == pytest.approx(50)
    rows = [
        {"question": "the crate", "candidate": text, "label": int(text == "the crate")}
        for text in ("rope", "the crate")
    ]
    assert (
        mrc_core.evaluate(write_lines(tmp_path / "r.jsonl", rows), embedder).metrics["map"] == 100
    )
