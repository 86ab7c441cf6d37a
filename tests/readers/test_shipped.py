"""The trained weights in assets/: their answers, and what their cards say."""

import numpy as np
import pytest

import mrc_core
from mrc_core.analysis.evaluate import evaluate
from mrc_core.files.paths import bundled
from mrc_core.predictors.cards import card
from mrc_core.predictors.catalog import NEED_THE_HUB, SHIPPED
from samples import CRATES, LIGHTHOUSE, SINGAPORE


@pytest.fixture(params=["bidaf", "ruminating"])
def trained(request):
    return mrc_core.load(request.param)


def test_plain_questions(trained):
    assert trained.predict(*SINGAPORE).text == "Southeast Asia"
    assert trained.predict(*LIGHTHOUSE).text == "Orla Venn"
    assert trained.predict("Who leads?", "The leader is  Mirel.").text == "Mirel"
    assert "blue anchor" in trained.predict(*CRATES).text


def test_the_longest_passage_is_read_to_its_end():
    passage = ("Crates hold rope. " * 12_000)[
        : 200_000 - 40
    ] + " The spare key is under the blue anchor."
    best = mrc_core.load("bidaf").predict(CRATES[0], passage).answers[0]
    assert len(passage) == 200_000 and "blue anchor" in best.text


def test_english_only_and_cannot_abstain(trained):
    foreign = trained.predict("図書館はいつ休みますか。", "図書館は火曜日に休みます。")
    assert "not its language" in foreign.notices[0] and "hf:" in foreign.notices[0]
    plain = trained.predict("Who painted the ferry?", "The ferry leaves at noon.")
    assert plain.no_answer_score is None and not plain.abstains and not plain.notices


@pytest.mark.parametrize("case", [SINGAPORE, CRATES], ids=["short", "windows"])
def test_both_attentions_come_from_the_similarity(trained, case):
    trace = trained.trace(*case)
    for hop in ("", "hop2.") if trained.name == "ruminating" else ("",):
        raised = np.exp(trace[f"{hop}similarity"].values.astype(float))
        np.testing.assert_allclose(
            trace[f"{hop}c2q"].values, raised / raised.sum(1)[:, None], atol=1e-5
        )
        np.testing.assert_allclose(
            trace[f"{hop}q2c"].values, raised.max(1) / raised.max(1).sum(), atol=1e-5
        )


def test_ruminating_searches_locally_and_records_its_gates():
    trace = mrc_core.load("ruminating").trace(CRATES[0], CRATES[1][:200], top_k=5_000)
    assert max(len(span.text.replace(".", " .").split()) for span in trace.prediction.answers) == 16
    assert trace["question_gate"].values.shape == (6,)
    assert 0 < trace["context_gate"].values.min() < trace["context_gate"].values.max() < 1


def test_the_word_models_share_one_table():
    assert (
        len({id(mrc_core.load(name).vectors) for name in ("bidaf", "ruminating", "selector")}) == 1
    )


def test_the_size_budget():
    sizes = [path.stat().st_size for path in bundled("assets").rglob("*") if path.is_file()]
    assert max(sizes) < 45e6 and sum(sizes) < 90e6


@pytest.fixture(params=SHIPPED)
def name(request, hub):
    if request.param in NEED_THE_HUB:
        hub("google-bert/bert-base-chinese")
    return request.param


def test_a_card_describes_the_weights_beside_it(name):
    model, told = mrc_core.load(name), card(name)
    assert (told["task"], told["weights"]) == (model.task, model.weights)
    assert told["parameters"] == sum(weight.numel() for weight in model.network.parameters())
    assert told["command"].startswith(f"mrc train {name} ")


def test_a_sample_scores_what_the_card_says(name, data):
    scores = card(name)["scores"]
    main = [score for score in scores if score["files"] == scores[0]["files"]]
    runs = [evaluate(data / file, name, limit=1_000).metrics for file in main[0]["files"]]
    for score in main:  # 3.5 points is over two standard errors of a sample this size
        assert np.mean([run[score["key"]] for run in runs]) == pytest.approx(
            score["value"], abs=3.5
        )
