"""An example's title says what there is to see, so the shipped weights must really do that."""

import json

import pytest

import mrc_core
from mrc_core.analysis.scoring.metrics import answer_scores, rule_for
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import default_model

STORED = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))
EXAMPLES = {**STORED["reading"], **STORED["matching"], **STORED["ranking"]}
# The readers that Compare opens with, as their names and selection rules.
COMPARED = {
    "en": [("bidaf", None), ("ruminating", None)],
    "zh": [("bidaf-zh", None), ("bidaf-zh", "dyn")],
}


def answer_of(example, model, select=None):
    passages = example["passage"].split("\n---\n")
    context = passages if len(passages) > 1 else passages[0]
    return mrc_core.load(model, select=select).predict(example["question"], context).text


def is_right(example):
    if "passage" in example:
        answer = answer_of(example, default_model("reading", example["passage"]))
        golds = [example["answer"]] if example["answer"] else []
        return answer_scores(answer, golds, rule_for(golds))[1] >= 0.5
    if "same" in example:
        texts = (example["text_a"], example["text_b"])
        verdict = mrc_core.load(default_model("matching", *texts)).predict(*texts)
        return verdict.match == example["same"]
    ranker = mrc_core.load(default_model("ranking", example["rank_question"]))
    ranking = ranker.rank(example["rank_question"], example["candidates"].splitlines()).ranking
    return ranking[0].index == example["best"]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "outcome" in EXAMPLES[name]])
def test_an_example_shows_what_its_title_says(name):
    example = EXAMPLES[name]
    if example["outcome"] == "disagreement":
        first, second = (answer_of(example, *reader) for reader in COMPARED[example["language"]])
        assert answer_scores(first, [second], rule_for([second]))[1] < 0.5
    else:
        assert ("right" if is_right(example) else "wrong") == example["outcome"]


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "distractor" in EXAMPLES[name]])
def test_a_reader_that_is_fooled_by_a_look_alike_answers_from_it(name):
    example = EXAMPLES[name]
    reader = mrc_core.load(default_model("reading", example["passage"]))
    best = reader.predict(example["question"], example["passage"]).answers[0]
    assert best.start >= example["passage"].index(example["distractor"])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_page_opens_on_a_right_result_and_compare_on_a_disagreement(language):
    openings = {
        page: example
        for example in sorted(EXAMPLES.values(), key=lambda each: each["language"] == language)
        for page in example.get("opens", ())
    }
    assert openings.pop("compare")["outcome"] == "disagreement"
    found = {page: (each["language"], each["outcome"]) for page, each in openings.items()}
    assert found == dict.fromkeys(("read", "match", "rank"), (language, "right"))
