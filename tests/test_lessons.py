"""The lessons' steps and exercises, worked out without the app."""

import math
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.course import markup
from mrc_core.language import speaking
from mrc_core.lessons import LESSONS, bidaf_words, glossary, watching
from mrc_core.lessons.exercises import highest, which
from mrc_core.lessons.parts import Desk, run_directly
from mrc_core.models.parts.batch import WORD_WIDTH
from mrc_core.predictors.cards import card
from mrc_core.trace import Field
from samples import MARKUP, MILL, SINGAPORE

run = cache(run_directly)
OFFLINE = [lesson for lesson in LESSONS if lesson not in ("to-generators", "watch-it-learn")]


def desk(lesson, language="en", picked=(), **texts):
    typed = {key.replace("_", "-"): text for key, text in texts.items()}
    return Desk(LESSONS[lesson].examples(language) | typed, run, picked=picked)


def show(lesson, step, language="en", **texts):
    student = desk(lesson, language, **texts)
    with speaking(language):
        return LESSONS[lesson].on(student).step(step).show(student)


def exercise(lesson, step, language="en", **texts):
    student = desk(lesson, language, **texts)
    with speaking(language):
        return LESSONS[lesson].on(student).step(step).exercise(student)


def bars(shown):
    return dict(shown.panel.table[1:])


@pytest.mark.parametrize(
    ("language", "text"),
    [("zh", None), ("en", MARKUP), ("en", "?"), ("en", "図書館は火曜日に休みます。🦦 {x}")],
)
@pytest.mark.parametrize("lesson_id", OFFLINE)
def test_every_step_shows_the_students_text_with_finite_numbers(lesson_id, language, text):
    lesson = LESSONS[lesson_id]
    student = desk(lesson_id, language, **{box.key: text for box in lesson.inputs if text})
    typed = {student.texts[box.key] for box in lesson.inputs}
    with speaking(language):
        for step in lesson.on(student).steps:
            shown = step.show(student)
            said = " ".join([shown.finding, *shown.remarks, shown.shapes])
            assert not re.search(r"\b(nan|inf|None)\b|[Hh]over|鼠标", said), step.id
            assert shown.panel or markup.model_of(step, shown)["stages"]
            if shown.trace:
                first = markup.texts_of(shown.trace, shown)["texts"][0]
                assert "".join(segment[0] for segment in first["segments"]) in typed
            if step.exercise and (asked := step.exercise(student)):
                assert asked.right and set(asked.right) <= set(asked.options), step.id
                assert len(set(asked.options)) == len(asked.options) > 1


def test_ids_stay_as_links_hold_them():
    steps = {lesson.id: " ".join(step.id for step in lesson.steps) for lesson in LESSONS.values()}
    assert steps == {
        "bidaf": "start tokens word-vectors characters highway neighbours similarity c2q q2c g "
        "modelling span story claim",
        "ruminating": "start first-hop summary question-gate passage-gate second-hop answer claim",
        "minimal-context": "start sentences alignment question scores keep reader claim",
        "keyword-bert": "start keywords bert mask keyword-layer verdict pmi diff-idf search "
        "negatives claim",
        "mv-lstm": "start positions interaction pooling score other-forms repeated-question claim",
        "to-transformers": "bidaf one-sequence one-corner many-heads",
        "to-generators": "start retrieve write attention sources a-bad-search",
        "watch-it-learn": "0 1376 2784 5568 11168 22336 44664 89336",
    }


@pytest.mark.parametrize("lesson_id", OFFLINE[:5])
def test_a_paper_opens_on_its_whole_model_and_each_step_names_stages_of_it(lesson_id):
    lesson = LESSONS[lesson_id]
    assert show(lesson_id, "start").panel is None
    for step in filter(lambda step: step.stages, lesson.steps):
        outline = lesson.outline(step, desk(lesson_id))
        assert set(step.stages) <= {stage["name"] for stage in outline["stages"]}, step.id


def test_the_second_hop_mends_the_answer_of_the_example_that_was_chosen_for_it():
    shown = show("ruminating", "start")
    assert shown.trace.prediction.text == "Omar"
    assert exercise("ruminating", "second-hop").right == ("Yes",)
    assert "was chosen" in shown.remarks[0]
    assert not show("ruminating", "start", hop_question="When does the shop close?").remarks


@pytest.mark.parametrize(("language", "same"), [("en", True), ("zh", False)])
def test_the_keyword_layer_decides_the_example_that_was_chosen_for_it(language, same):
    shown = show("keyword-bert", "start", language)
    verdict = shown.trace.prediction
    assert (verdict.match, verdict.score_without_keywords > 0.5) == (same, not same)
    assert re.search("was chosen|特意挑选", shown.remarks[0])


def test_bidaf_has_the_eleven_steps_that_its_opening_promises():
    labels = list(map(LESSONS["bidaf"].label, LESSONS["bidaf"].steps))
    assert labels[:2] + labels[-3:-1] == ["Opening", "1 Tokens", "11 Span", "Story"]


def test_each_term_is_explained_once_in_a_lesson_and_each_is_used():
    explained = [
        [term for step in lesson.steps for term in glossary.new_terms(lesson, step)]
        for lesson in LESSONS.values()
    ]
    assert all(len(terms) == len(set(terms)) for terms in explained)
    assert {term for terms in explained for term in terms} == set(glossary.GLOSSARY)
    assert "softmax" in glossary.new_terms(LESSONS["bidaf"], LESSONS["bidaf"].step("c2q"))


def test_the_formulas_of_similarity_and_g_give_the_recorded_numbers():
    reader = mrc_core.load("bidaf")
    trace = reader.trace(*MILL, detail=True)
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


@pytest.mark.parametrize(
    ("lesson", "step", "printed"),
    [
        ("bidaf", "similarity", ".2f"),
        ("bidaf", "c2q", ".0%"),
        ("bidaf", "q2c", ".0%"),
        ("ruminating", "first-hop", ".0%"),
        ("ruminating", "second-hop", ".0%"),
    ],
)
def test_the_pinned_cell_is_the_one_that_the_finding_names(lesson, step, printed):
    shown = show(lesson, step)
    name, *place = shown.cell
    field = shown.trace[name]
    words = [axis.tokens[i].text for axis, i in zip(field.axes, place, strict=True)]
    assert re.findall("“(.*?)”", shown.finding) == words
    assert format(field.values[tuple(place)], printed) in shown.finding
    model = markup.model_of(LESSONS[lesson].step(step), shown)
    assert model["cell"][0] == name in [stage["name"] for stage in model["stages"]]


def test_the_text_follows_the_model_and_not_the_textbook():
    same = show("bidaf", "neighbours", first="A tear fell.", second="A tear fell.")
    assert "have not pulled" in same.finding
    assert "have pulled" in show("bidaf", "neighbours").finding
    assert show("bidaf", "story", picked=("context:0",)).remarks[-1].endswith("It is not in.")
    [unknown] = show("bidaf", "word-vectors", passage="They misunderestimate us.").remarks
    assert "“misunderestimate” = mis + " in unknown
    changes = run("bidaf", *SINGAPORE, edits=("off:c2q",)).prediction.text != "Southeast Asia"
    assert exercise("bidaf", "c2q").right == ("Yes" if changes else "No",)


def test_the_cell_of_g_that_is_named_is_framed_and_the_largest_of_its_row():
    shown = show("bidaf", "g")
    [frame] = shown.panel.figure.layout.shapes
    cells = np.asarray(shown.panel.figure.data[0].z)
    row, column = round(frame.y0 + 0.5), round(frame.x0 + 0.5)
    assert (row, column) == (2, cells[2].argmax())
    assert f"“{shown.panel.fields[0].axes[0].tokens[column].text}”" in shown.finding
    assert f"{cells[row, column]:.2f}" in shown.finding


def test_a_word_of_several_characters_is_compared_whole():
    texts = ("我吃了一个苹果。", "苹果发布了新手机。")
    shown = show("bidaf", "neighbours", "zh", word="苹果", first=texts[0], second=texts[1])
    first, second = (run("bidaf-zh", "?", text, detail=True)["context_encoded"] for text in texts)
    one, other = first.values[5:7].mean(0), second.values[:2].mean(0)
    assert f"{one @ other / np.linalg.norm(one) / np.linalg.norm(other):.2f}" in shown.finding
    assert "2 个词元的平均值" in shown.panel.caption


def test_a_token_is_called_a_character_where_the_model_reads_characters():
    assert "哪个字" in exercise("bidaf", "neighbours", "zh").question
    english = dict(zip(("question", "passage"), SINGAPORE, strict=True))
    assert "哪个词" in exercise("bidaf", "neighbours", "zh", **english).question


def test_values_that_are_printed_alike_are_all_right():
    shares = {"question": 0.461, "passage": 0.458, "markers": 0.081}
    assert highest(shares, ".0%") == which("?", shares, ".0%").right == ("question", "passage")
    assert which("?", shares, ".1%").right == ("question",)
    assert which("?", {"one": 0.5, "other": 0.5}, ".0%") is None


def test_equal_sentences_are_both_the_best():
    passage = "The mill was built in 1820. Geese nest nearby. The mill was built in 1820."
    asked = exercise("minimal-context", "question", mill_passage=passage)
    assert asked.right == ("Sentence 1", "Sentence 3")


def test_an_even_split_of_attention_makes_both_places_right():
    def evenly(model, *texts, **settings):
        trace = run(model, *texts, **settings)
        if model != "keyword-bert":
            return trace
        parts = np.array([token.part for token in trace["last_attention"].axes[1].tokens])
        row = sum((parts == part) / (parts == part).sum() / 2 for part in "ab")
        fields = [
            Field(f.point, np.broadcast_to(row, f.values.shape), f.axes)
            if f.values.ndim == 3
            else f
            for f in trace.fields
        ]
        return replace(trace, fields=tuple(fields))

    student = replace(desk("to-transformers"), run=evenly)
    asked = LESSONS["to-transformers"].step("bidaf").exercise(student)
    assert asked.right == ("The question", "The passage")


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ("How do I renew my passport in Canada?", "Can I get a new Canadian passport?")),
        ("zh", ("哪些因素会影响中国的GDP", "哪些因素会影响美国的GDP")),
    ],
)
def test_the_options_are_whole_keywords_and_the_winner_has_the_most_attention(language, texts):
    shown = show("keyword-bert", "keyword-layer", language, text_a=texts[0], text_b=texts[1])
    verdict, attention = shown.trace.prediction, shown.trace["keyword_attention"].at(None)
    totals = {}
    for part, keywords in (("a", verdict.keywords_a), ("b", verdict.keywords_b)):
        for keyword in keywords:
            for token, column in zip(attention.axes[1].tokens, attention.values.T, strict=True):
                if token.part == part and keyword.start <= token.start < keyword.end:
                    totals[keyword.text] = totals.get(keyword.text, 0) + column.sum()
    best = max(totals, key=totals.get)
    asked = exercise("keyword-bert", "mask", language, text_a=texts[0], text_b=texts[1])
    assert set(asked.options) <= set(totals) and best in asked.right
    assert f"“{best}”" in shown.finding


def test_every_ring_is_listed():
    texts = {"query": "What did the dog chase?", "candidate": "the dog the dog the dog the dog"}
    shown = show("mv-lstm", "pooling", **texts)
    assert shown.finding.count(" – ") == len(shown.panel.figure.layout.shapes) == 5


@pytest.mark.parametrize(("language", "sign"), [("en", "lVert"), ("zh", "[1:c]")])
def test_the_interactions_formula_is_that_of_the_model_drawn(language, sign):
    step = LESSONS["mv-lstm"].on(desk("mv-lstm", language)).step("interaction")
    slices = len(show("mv-lstm", "interaction", language).trace["interaction"].values)
    assert sign in step.formula and ("cosine" in step.text) == (slices == 1)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_repeated_question_is_scored_and_drawn_beside_the_answer(language):
    shown, texts = show("mv-lstm", "repeated-question", language), desk("mv-lstm", language).texts
    answer = run(shown.trace.model, texts["query"], texts["candidate"]).prediction.score
    assert shown.trace.text("candidate").endswith(texts["query"])
    scores = [float(number) for number in re.findall(r"-?\d+\.\d\d", shown.finding)]
    assert scores == pytest.approx([shown.trace.prediction.score, answer], abs=0.006)
    assert len({panel.figure.layout.coloraxis.cmax for panel in (shown.panel, shown.also)}) == 1


def test_the_repeated_question_wins_along_the_diagonal():
    shown = show("mv-lstm", "repeated-question")
    assert shown.finding.startswith("The repetition wins")
    assert len({cell.candidate - cell.question for cell in shown.trace.prediction.cells}) == 1


def test_quoted_gates_are_among_the_bars():
    shown = show("bidaf", "highway")
    quoted = set(re.findall(r"[\d.]+%", shown.finding))
    assert quoted and quoted <= {f"{value:.1%}" for value in bars(shown).values()}


def test_the_stated_cut_keeps_the_stated_sentences():
    shown = show("minimal-context", "keep", threshold="0,9995")
    needed, kept = re.search(r"= (\S+)\. That keeps (\d)", shown.finding).groups()
    sentences = shown.trace.prediction.sentences
    assert sum(sentence.score >= float(needed) for sentence in sentences) == int(kept)


@pytest.mark.parametrize(
    ("lesson", "step", "texts", "message"),
    [
        ("bidaf", "tokens", {"passage": " "}, "box “Passage” has no text"),
        ("bidaf", "tokens", {"passage": "a " * 121}, "at most 120"),
        ("bidaf", "highway", {"rare": "two words"}, "single word"),
        ("bidaf", "neighbours", {"word": "bank"}, "must hold the word “bank”"),
        ("keyword-bert", "pmi", {"phrase": "mortgage"}, "two or more words"),
        ("keyword-bert", "pmi", {"phrase": "sea otter"}, "not in the lesson"),
        ("minimal-context", "keep", {"threshold": "2"}, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(lesson, step, texts, message):
    with pytest.raises(InputError, match=message):
        show(lesson, step, **texts)


def test_pmi_and_diff_idf_are_those_of_the_corpus():
    # Counted in assets/corpus-en.csv: "capital" is in 2 of 16 finance texts and 1 of 48 others.
    shown = show("keyword-bert", "diff-idf")
    assert shown.working[-1].endswith(f"≈ {math.log(48 / 2) - math.log(16 / 3):.2f}")
    assert "is no keyword" in show("keyword-bert", "diff-idf", domain_word="how").finding
    assert "is not taken as one unit" in show("keyword-bert", "pmi", phrase="is the").finding
    assert "is taken as one" in show("keyword-bert", "pmi").finding


def test_the_bar_of_a_made_negative_is_the_models_verdict():
    made = bars(show("keyword-bert", "negatives"))
    searched = desk("keyword-bert").texts["searched"]
    verdicts = [run("keyword-bert", searched, question).prediction.score for question in made]
    assert searched not in made and list(made.values()) == pytest.approx(verdicts)


def test_a_claim_has_the_cards_scores():
    first, second = (card(name)["scores"][0]["value"] for name in ("bidaf", "ruminating"))
    alike = card("ruminating")["gain_at_equal_training"]["value"]
    gains = bars(show("ruminating", "claim")).values()
    assert list(gains) == pytest.approx([2.2, alike, second - first])


@pytest.mark.parametrize(
    ("lesson", "language", "model"),
    [
        ("ruminating", "en", "ruminating"),
        ("keyword-bert", "en", "keyword-bert"),
        ("keyword-bert", "zh", "keyword-bert-zh"),
    ],
)
def test_a_claim_says_how_often_the_papers_part_changes_a_result(lesson, language, model):
    [remark] = show(lesson, "claim", language).remarks
    trial = card(model)["switched_off"][0]
    counts = {f"{trial[name]:,}" for name in ("examples", "changed", "better", "worse")}
    assert counts <= set(re.findall(r"\d+(?:,\d{3})*", remark))


def test_the_generator_gets_only_what_was_retrieved(hub):
    hub("google/flan-t5-small")
    shown = {step.id: show("to-generators", step.id) for step in LESSONS["to-generators"].steps}
    assert shown["write"].trace.prediction.text == "Orla Venn"
    assert "ferry" not in shown["write"].remarks[0]
    assert "Orla Venn repaired" in shown["sources"].finding
    assert "Orla" not in shown["a-bad-search"].trace.text("context")


def test_watching_goes_from_flat_attention_to_equal_words_to_the_answer():
    shown = [show("watch-it-learn", step.id) for step in LESSONS["watch-it-learn"].steps]
    assert len({stage.trace.weights for stage in shown}) == 8
    assert shown[0].finding.startswith("The attention is flat")
    assert shown[-1].finding.startswith("Equal words find each other")
    assert shown[0].trace.prediction.text != shown[-1].trace.prediction.text == "Southeast Asia"
    assert sum(path.stat().st_size for path in watching.FOLDER.rglob("*")) < 4e6
