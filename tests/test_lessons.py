import math
import re
from collections import Counter

import numpy as np
import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.course import COURSE
from mrc_core.course.worked import run_directly as run
from mrc_core.figures.prose import prose
from mrc_core.lessons import LESSONS, arithmetic, bidaf_words, glossary, snapshots
from mrc_core.lessons.parts import Desk
from mrc_core.models.parts.batch import WORD_WIDTH
from mrc_core.predictors.cards import card
from samples import MARKUP, MILL, SINGAPORE

BIDAF = {step.name: step for step in LESSONS["BiDAF"].steps}


def desk(lesson="BiDAF", picked=(), **texts):
    return Desk(
        run, {box.key: box.default for box in COURSE[lesson].all_inputs} | texts, picked=picked
    )


@pytest.mark.parametrize(
    "text", [None, MARKUP, "?", "図書館は火曜日に休みます。🦦 {x}", "图书馆周二闭馆。周三开门。"]
)
@pytest.mark.parametrize("title", LESSONS)
def test_every_step_works_on_any_text(title, text):
    lesson = LESSONS[title]
    student = desk(title, **{box.key: text for box in lesson.inputs if text})
    exercises = []
    for step in lesson.steps:
        shown = step.show(student)
        assert shown.finding and shown.panel.csv() and "nan" not in shown.finding.split()
        assert step.name in ("Story", "Claim") or (step.formula and re.search(r"\d", shown.shapes))
        assert not shown.trace or prose(shown.trace, shown.panel)["texts"]
        exercises += filter(None, [step.exercise and step.exercise(student)])
    assert all(task.right and set(task.right) <= set(task.options) for task in exercises)
    assert text or len(exercises) >= 2


def test_bidaf_has_eleven_steps_between_opening_and_story():
    labels = [LESSONS["BiDAF"].label(step) for step in BIDAF.values()]
    assert (labels[0], labels[1], *labels[-3:]) == (
        "Start",
        "1 Tokens",
        "11 Span",
        "Story",
        "Claim",
    )


def test_each_term_is_explained_once_in_a_lesson_and_each_is_used():
    explained = [
        [t for step in lesson.steps for t in glossary.new_terms(lesson, step)]
        for lesson in COURSE.values()
    ]
    assert all(len(terms) == len(set(terms)) for terms in explained)
    assert {term for terms in explained for term in terms} == set(glossary.GLOSSARY)
    assert "softmax" in glossary.new_terms(LESSONS["BiDAF"], BIDAF["C2Q"])


def test_the_arithmetic_of_every_cell_gives_the_cell():
    reader = mrc_core.load("bidaf")
    trace = reader.trace(*MILL, detail=True)
    for t, j in np.ndindex(trace["c2q"].values.shape):
        assert arithmetic.similarity(trace, t, j).value == pytest.approx(
            trace["similarity"].values[t, j], abs=1e-5
        )
        assert arithmetic.c2q(trace, t, j).value == pytest.approx(
            trace["c2q"].values[t, j], abs=1e-6
        )
        assert arithmetic.q2c(trace, t).value == pytest.approx(trace["q2c"].values[t], abs=1e-6)
        if t + j < len(trace["start"].values):
            assert arithmetic.span(trace, t, t + j).value == pytest.approx(
                trace["spans"].values[t, j], abs=1e-7
            )
    assert "ends before it starts" in arithmetic.span(trace, 3, 2).lines[0]
    # The three terms, and G, again from the recorded encodings and the weights.
    flow, h, u = (
        reader.network.attention,
        trace["context_encoded"].values,
        trace["question_encoded"].values,
    )
    assert h * flow.product_weight.numpy() @ u.T == pytest.approx(
        trace["product_term"].values, abs=1e-4
    )
    assert h @ flow.context_weight.numpy() == pytest.approx(trace["context_term"].values, abs=1e-4)
    asked, summary = trace["c2q"].values @ u, trace["q2c"].values @ h
    assert np.hstack([h, asked, h * asked, h * summary]) == pytest.approx(
        trace["fused"].values, abs=1e-5
    )


def test_the_named_n_gram_is_the_one_that_fired():
    reader = mrc_core.load("bidaf")
    assert (
        WORD_WIDTH,
        reader.network.config.character_width,
    ) == (bidaf_words.WORD_WIDTH, bidaf_words.FILTER_WIDTH)
    trace = reader.trace("?", "misunderestimate", detail=True)
    best = trace["char_vectors"].values[0].argmax()
    gram = bidaf_words.n_gram("misunderestimate", int(trace["filter_places"].values[0, best]))
    alone = reader.trace("?", gram, detail=True)["char_vectors"].values[0, best]
    assert alone == pytest.approx(trace["char_vectors"].values[0, best], abs=1e-5)


def test_a_click_chooses_the_cell():
    assert (
        BIDAF["Similarity"].show(desk(picked=("context:15", "question:6"))).working.title
        == "Similarity of “small” and “is”"
    )
    assert (
        BIDAF["Span"].show(desk(picked=("context:21", "context:13"))).working.title
        == "Score of “a small country”"
    )


def test_the_text_follows_the_model_and_not_the_textbook():
    same = desk(first="A tear fell.", second="A tear fell.")
    assert "have not pulled" in BIDAF["Neighbours"].show(same).finding
    assert "have pulled" in BIDAF["Neighbours"].show(desk()).finding
    assert "It is not in." in BIDAF["Story"].show(desk(picked=("context:0",))).finding
    unknown = BIDAF["Word vectors"].show(desk(passage="They misunderestimate us.")).finding
    assert "“misunderestimate” = mis + " in unknown
    changes = run("bidaf", "predict", *SINGAPORE, edits="off:c2q").text != "Southeast Asia"
    assert BIDAF["C2Q"].exercise(desk()).right == ("Yes" if changes else "No",)


def step_of(lesson, name):
    return next(step for step in COURSE[lesson].steps if step.name == name)


def test_a_repeated_word_is_one_option_and_gets_all_its_attention():
    texts = ("How do I renew my passport in Canada?", "How can I get a new Canadian passport?")
    student = desk("Keyword-BERT", **dict(zip(("text-a", "text-b"), texts, strict=True)))
    attention = run("keyword-bert", "trace", *texts)["keyword_attention"].at(None)
    totals = Counter()
    for token, received in zip(attention.axes[1].tokens, attention.values.sum(0), strict=True):
        totals[token.text] += received
    [(best, _)] = totals.most_common(1)
    assert step_of("Keyword-BERT", "Mask").exercise(student).right == (best,)
    assert step_of("Keyword-BERT", "Keyword layer").show(student).finding.startswith(f"“{best}”")


def test_every_ring_is_listed():
    texts = {"query": "What did the dog chase?", "candidate": "the dog the dog the dog the dog"}
    shown = step_of("MV-LSTM", "Pooling").show(desk("MV-LSTM", **texts))
    assert shown.finding.count(" – ") == len(shown.panel.figure.layout.shapes) == 5


def test_quoted_gates_are_among_the_bars():
    shown = BIDAF["Highway"].show(desk())
    quoted = set(re.findall(r"[\d.]+%", shown.finding))
    assert quoted and quoted <= {f"{value:.1%}" for value in shown.panel.figure.data[0].x}


def test_a_cell_of_the_second_hop_is_worked_out_with_its_difference():
    student = desk("Ruminating", picked=("context:15", "question:6"))
    shown = step_of("Ruminating", "Second hop").show(student)
    assert shown.working.value == pytest.approx(shown.panel.figure.data[1].z[1][3], abs=1e-5)
    assert shown.working.lines[-1] == arithmetic.ROUNDED


@pytest.mark.parametrize(
    ("step", "texts", "message"),
    [
        ("Tokens", {"passage": " "}, "passage has no text"),
        ("Tokens", {"passage": "a " * 121}, "at most 120"),
        ("Highway", {"rare": "two words"}, "single word"),
        ("Neighbours", {"word": "bank"}, "must hold the word “bank”"),
    ],
)
def test_bad_input_is_named(step, texts, message):
    with pytest.raises(InputError, match=message):
        BIDAF[step].show(desk(**texts))


def test_pmi_and_diff_idf_are_those_of_the_corpus():
    # Counted in assets/corpus-en.csv: "capital" is in 2 of 16 finance texts and 1 of 48 others.
    shown = step_of("Keyword-BERT", "diff-idf").show(desk("Keyword-BERT"))
    assert shown.working.value == pytest.approx(math.log(48 / 2) - math.log(16 / 3))
    student = desk("Keyword-BERT", **{"domain-word": "how", "phrase": "is the"})
    assert "is no keyword" in step_of("Keyword-BERT", "diff-idf").show(student).finding
    assert "is not taken as one unit" in step_of("Keyword-BERT", "PMI").show(student).finding
    assert "is taken as one" in step_of("Keyword-BERT", "PMI").show(desk("Keyword-BERT")).finding


@pytest.mark.parametrize(
    ("phrase", "message"), [("mortgage", "two or more words"), ("sea otter", "not in the lesson")]
)
def test_a_phrase_without_a_pmi_is_named(phrase, message):
    with pytest.raises(InputError, match=message):
        step_of("Keyword-BERT", "PMI").show(desk("Keyword-BERT", phrase=phrase))


def test_the_bar_of_a_made_negative_is_the_models_verdict():
    shown = step_of("Keyword-BERT", "Negatives").show(desk("Keyword-BERT"))
    _, *made = shown.panel.table
    assert len(made) == 2
    for question, score in made:
        verdict = run("keyword-bert", "predict", "What factors affect China's GDP?", question)
        assert score == pytest.approx(verdict.score, abs=1e-4)


def test_each_papers_lesson_ends_with_its_claim_and_the_cards_scores():
    assert [lesson.steps[-1].name for lesson in LESSONS.values()][:5] == ["Claim"] * 5
    first, second = (card(name)["scores"][0]["value"] for name in ("bidaf", "ruminating"))
    alike = card("ruminating")["gain_at_equal_training"]["value"]
    _, *bars = step_of("Ruminating", "Claim").show(desk("Ruminating")).panel.table
    assert [value for _, value in bars] == pytest.approx([2.2, alike, second - first])


def test_the_generator_gets_only_what_was_retrieved(hub):
    hub("google/flan-t5-small")
    student = desk("To generators")
    shown = {step.name: step.show(student) for step in COURSE["To generators"].steps}
    assert shown["Write"].trace.prediction.text == "Orla Venn"
    assert "ferry" not in shown["Write"].finding
    assert "Orla Venn repaired" in shown["Sources"].finding
    assert "Orla" not in shown["A bad search"].trace.text("context")
    assert step_of("To generators", "A bad search").exercise(student).right == ("Yes",)


def test_watching_goes_from_flat_attention_to_equal_words_to_the_answer():
    student = desk("Watch it learn")
    shown = [step.show(student) for step in COURSE["Watch it learn"].steps]
    assert len({stage.trace.weights for stage in shown}) == 8
    assert shown[0].finding.startswith("The attention is flat")
    assert shown[-1].finding.startswith("Equal words find each other")
    assert shown[0].trace.prediction.text != shown[-1].trace.prediction.text == "Southeast Asia"
    assert sum(path.stat().st_size for path in snapshots.FOLDER.rglob("*")) < 4e6
