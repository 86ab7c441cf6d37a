"""The trained weights in assets/: their answers, and what their cards say."""

import numpy as np
import pytest

import mrc_core
from mrc_core.analysis.evaluate import evaluate
from mrc_core.files.paths import bundled
from mrc_core.predictors.cards import card
from mrc_core.predictors.catalog import SHIPPED, shipped_configs
from samples import CRATES, LIGHTHOUSE, MILL, SINGAPORE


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


def test_another_language_gets_a_notice(trained):
    foreign = trained.predict("図書館はいつ休みますか。", "図書館は火曜日に休みます。")
    assert "not its language" in foreign.notices[0] and "hf:" in foreign.notices[0]
    assert not trained.predict(*LIGHTHOUSE).notices


@pytest.mark.parametrize(
    ("name", "question", "passage", "answer"),
    [
        ("bidaf", "Who rang?", "Bo rang the bell.", "Bo"),
        ("bidaf", "Who won?", "Ortiz won the race and Reed lost it.", "Ortiz"),
        ("bidaf", "who repaired the lighthouse", LIGHTHOUSE[1], "Orla Venn"),
        ("bidaf", "When was the school founded?", MILL[1], ""),
        ("ruminating", "Who rang?", "Bo rang the bell.", "Bo"),
        ("ruminating", "who repaired the lighthouse", LIGHTHOUSE[1], "Orla Venn"),
        ("ruminating", "How many pupils has the school?", MILL[1], ""),
        ("bidaf-zh", "谁修好了灯塔？", "1931年，林秀修好了灯塔。", "林秀"),
        ("bidaf-zh", "誰修好了燈塔？", "1931年，林秀修好了燈塔。", "林秀"),
        ("bidaf-zh", "学校有多少学生？", "河水每年春天上涨。大雁在岛上筑巢。", ""),
    ],
)
def test_a_reader_answers_or_abstains_and_keeps_its_best_guess(name, question, passage, answer):
    prediction = mrc_core.load(name).predict(question, passage)
    assert prediction.text == answer and prediction.answers[0].text
    assert (prediction.no_answer_score > 0.5) == (answer == "")


@pytest.mark.parametrize(
    ("name", "passage", "answered", "unanswered"),
    [
        ("selector", MILL[1], MILL[0], "How many pupils has the school?"),
        ("selector-zh", "河水春天上涨。磨坊是林秀建的。", "谁建了磨坊？", "学校有多少学生？"),
    ],
)
def test_a_selector_can_say_that_no_sentence_answers(name, passage, answered, unanswered):
    selector = mrc_core.load(name)
    assert not selector.predict(answered, passage).abstains
    assert selector.predict(unanswered, passage).abstains


@pytest.mark.parametrize(
    ("text_a", "text_b", "same"),
    [
        ("How can a runner lose weight?", "How can a runner gain weight?", False),
        ("Is there a bus from Lima to Quito?", "Is there a bus from Quito to Lima?", False),
        ("Why is my dog throwing up?", "Why is my dog vomiting?", True),
        ("Should I learn Python or Java?", "Should I learn Java or Python?", True),
    ],
)
def test_the_matcher_tells_near_misses(matcher, text_a, text_b, same):
    assert (matcher.predict(text_a, text_b).score > 0.5) == same


@pytest.mark.parametrize(
    ("text_a", "text_b", "same"),
    [
        ("怎么减肥", "怎么增肥", False),
        ("北京到上海的火车", "上海到北京的火车", False),
        ("如何扫码进微信群", "如何扫码加微信", False),
        ("土豆发芽了还能吃吗", "马铃薯发芽了还能吃吗", True),
        ("手機怎麼截圖", "手机如何截屏", True),
    ],
)
def test_the_chinese_matcher_tells_near_misses_in_either_script(text_a, text_b, same):
    assert mrc_core.load("keyword-bert-zh").predict(text_a, text_b).match == same


def test_everyday_words_were_mined():
    verdict = mrc_core.load("keyword-bert-zh").predict("如何扫码进微信群", "如何掃碼付款")
    assert [keyword.text for keyword in verdict.keywords_a] == ["扫码", "微信"]
    assert verdict.keywords_b[0].text.startswith("掃碼")


def test_the_chinese_dictionary_holds_words_and_not_fragments():
    verdict = mrc_core.load("keyword-bert-zh").predict("怎样才能提高额度", "哪些因素会影响美国")
    found = {keyword.text for keyword in verdict.keywords_a + verdict.keywords_b}
    assert {"额度", "影响"} <= found and found.isdisjoint({"样才能", "会影响"})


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


@pytest.mark.parametrize(
    "names", [("bidaf", "ruminating", "selector"), ("bidaf-zh", "selector-zh", "mv-lstm-zh")]
)
def test_the_word_models_of_a_language_share_one_table(names):
    first, *others = [mrc_core.load(name) for name in names]
    assert all(other.vectors is first.vectors for other in others)


def test_the_size_budget():
    assert not any(config.get("frozen_from") for config in shipped_configs().values())
    sizes = [path.stat().st_size for path in bundled("assets").rglob("*") if path.is_file()]
    assert max(sizes) < 40e6 and sum(sizes) < 95e6


@pytest.fixture(params=SHIPPED)
def name(request):
    return request.param


def test_a_card_describes_the_weights_beside_it(name):
    model, told = mrc_core.load(name), card(name)
    assert (told["task"], told["weights"]) == (model.task, model.weights)
    assert told["parameters"] == sum(weight.numel() for weight in model.network.parameters())
    assert told["command"].split()[:3] in (
        ["mrc", "train", name],
        ["mrc", "train", name.removesuffix("-zh")],
    )


def test_a_sample_scores_what_the_card_says(name, data):
    scores = card(name)["scores"]
    main = [score for score in scores if score["files"] == scores[0]["files"]]
    runs = [evaluate(data / file, name, limit=1_000).metrics for file in main[0]["files"]]
    for score in main:  # 3.5 points is over two standard errors of a sample this size
        assert np.mean([run[score["key"]] for run in runs]) == pytest.approx(
            score["value"], abs=3.5
        )
