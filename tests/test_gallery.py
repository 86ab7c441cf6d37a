"""An example's title says what there is to see, so the shipped weights must really do that."""

import json

import pytest

import mrc_core
from mrc_core.analysis.scoring.metrics import answer_scores, rule_for
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import default_model

STORED = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))


def answer_of(model, example):
    passages = example["passage"].split("\n---\n")
    context = passages if len(passages) > 1 else passages[0]
    return mrc_core.load(model).predict(example["question"], context).text


def is_right(name):
    if example := STORED["reading"].get(name):
        answer = answer_of(default_model("reading", example["passage"]), example)
        golds = [example["answer"]] if example["answer"] else []
        return answer_scores(answer, golds, rule_for(golds))[1] >= 0.5
    if example := STORED["matching"].get(name):
        texts = (example["text_a"], example["text_b"])
        verdict = mrc_core.load(default_model("matching", *texts)).predict(*texts)
        return verdict.match == example["same"]
    example = STORED["ranking"][name]
    ranker = mrc_core.load(default_model("ranking", example["rank_question"]))
    ranking = ranker.rank(example["rank_question"], example["candidates"].splitlines()).ranking
    return ranking[0].index == example["best"]


@pytest.mark.parametrize("name", STORED["gallery"])
def test_an_example_shows_what_its_title_says(name):
    outcome = STORED["gallery"][name]["outcome"]
    if outcome == "disagreement":
        answers = [answer_of(model, STORED["reading"][name]) for model in ("bidaf", "ruminating")]
        assert answer_scores(answers[0], answers[1:])[1] == 0
    else:
        assert ("right" if is_right(name) else "wrong") == outcome
