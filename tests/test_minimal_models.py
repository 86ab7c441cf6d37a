"""A model of each task that inherits nothing, through every command and Python call."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

import mrc_core
from mrc_core import InputError, Point, Trace
from mrc_core.cli import main
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.protocols import Ability, MatchingModel
from mrc_core.text import tokenize
from mrc_core.trace import Axis
from mrc_core.trace.results import Match, Prediction, Ranked, Ranking, Span
from mrc_core.whatif.grounding import check_sources
from samples import MILL, write_lines, write_questions
from toys import (
    MINIMAL,
    MinimalMatcher,
    MinimalRanker,
    MinimalReader,
    MinimalSelector,
    register_minimal,
)

BUILT = "The mill was built by Edda Thorn in 1820."
ASK = ["ask", "--question", MILL[0], "--context", MILL[1]]
COMMANDS = {
    "reader": ASK,
    "selector": ASK,
    "matcher": ["match", "Is the mill old?", "Is the mill new?"],
    "ranker": ["rank", "--question", MILL[0], "--candidates-file", "lines.txt"],
}


@pytest.fixture
def mrc(forget_registrations, tmp_path, monkeypatch, capsys):
    """Runs a command; gives its JSON, or its one message."""
    register_minimal()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.txt").write_text(f"Geese nest here.\n{BUILT}\n")

    def run(*words):
        status = main([*map(str, words), "--json"])
        printed = capsys.readouterr()
        assert status == main(list(map(str, words)))
        capsys.readouterr()
        return json.loads(printed.out) if status == 0 else printed.err

    return run


def run(mrc, role, *flags):
    return mrc(*COMMANDS[role], "--model", f"minimal-{role}", *flags)


def test_each_gives_its_result(mrc):
    assert run(mrc, "reader")["answers"][0]["text"] == "day"
    assert run(mrc, "selector")["answers"][0]["text"] == BUILT
    assert run(mrc, "matcher")["score"] == 0.75
    assert [each["index"] for each in run(mrc, "ranker")["ranking"]] == [1, 0]


def test_any_selector_goes_in_front_of_any_reader(mrc):
    flags = ["--select", "top:1", "--selector", "minimal-selector"]
    [answer] = run(mrc, "reader", *flags)["answers"]
    assert MILL[1][answer["start"] : answer["end"]] == answer["text"] == "1820"
    traced = mrc(*ASK, *flags, "--html", "page.html")
    assert traced["answers"][0]["text"] == "Edda Thorn"
    assert [sentence["kept"] for sentence in traced["sentences"]].count(True) == 1
    function = mrc_core.load(lambda question, passage: passage.split()[-1], select="tfidf:1")
    assert function.predict(*MILL).text == "1820."


@pytest.mark.parametrize("role", ["reader", "matcher", "ranker"])
def test_what_is_lacking_is_said_in_a_sentence(mrc, role):
    assert "no part that can be edited" in run(mrc, role, "--edit", "off:head")
    assert "cannot be run with words removed" in run(mrc, role, "--importance")
    assert "nothing inside it" in run(mrc, role, "--trace", "trace.json")
    assert "nothing inside it" in run(mrc, role, "--html", "page.html")
    for kind in ("typos", "name", "shorten"):
        assert run(mrc, role, "--break", kind)["broken"]["kind"] == kind


@pytest.mark.parametrize(
    ("role", "flags", "sentence"),
    [
        ("reader", ["--abstain"], "cannot be told whether to abstain"),
        ("selector", ["--no-abstain"], "cannot be told whether to abstain"),
        ("reader", ["--against", "Edda"], "cannot score an answer"),
        ("reader", ["--check-sources"], "needs a generator"),
        ("matcher", ["--keywords", "mill"], "no keyword layer"),
        ("ranker", ["--k", "3"], "takes no k"),
    ],
)
def test_flags_that_need_an_ability(mrc, role, flags, sentence):
    assert sentence in run(mrc, role, *flags)


def test_files_are_scored(mrc, tmp_path):
    def metrics(role, file, *flags):
        return mrc("evaluate", file, "--model", f"minimal-{role}", *flags)["metrics"]

    questions = write_questions(tmp_path / "questions.jsonl", 4)
    assert metrics("reader", questions, "--report", "report.html")["exact_match"] == 0
    assert metrics("reader", questions, "--select", "tfidf:1")["exact_match"] == 100
    assert metrics("selector", questions)["top1"] == 100
    pair = {"text_a": "Is it old?", "text_b": "Is it so old?", "label": 1}
    pairs = write_lines(tmp_path / "pairs.jsonl", [pair])
    assert metrics("matcher", pairs, "--what-if", "break:name")["accuracy"] == 100
    rows = [
        {"question": MILL[0], "candidate": text, "label": int(text == BUILT)}
        for text in (BUILT, "Geese nest here.")
    ]
    assert metrics("ranker", write_lines(tmp_path / "lists.jsonl", rows))["mrr"] == 100


def test_several_passages():
    passages = ["Geese nest here.", BUILT]
    [answer] = mrc_core.load(MinimalReader()).predict(MILL[0], passages).answers
    assert (answer.passage, BUILT[answer.start : answer.end]) == (1, "1820")
    best = mrc_core.load(MinimalSelector()).predict(MILL[0], passages).answers[0]
    assert (best.passage, best.start, best.text) == (1, 0, BUILT)


@pytest.mark.parametrize("kind", MINIMAL)
def test_python_calls(kind, tmp_path):
    model = mrc_core.load(kind(), task=kind.task, device="cpu")
    assert mrc_core.load(model) is model and not any(map(model.can, Ability))
    trace = model.trace_or_result(MILL[0], BUILT)
    mrc_core.save_trace(trace, tmp_path / "trace.json")
    assert mrc_core.load_trace(tmp_path / "trace.json").prediction == trace.prediction
    for call in (
        lambda: model.trace(MILL[0], BUILT),
        lambda: model.predict(" ", BUILT),
        lambda: mrc_core.importance(model, trace),
        lambda: check_sources(model, trace),
    ):
        with pytest.raises(InputError):
            call()


@pytest.mark.parametrize(
    ("kind", "result", "message"),
    [
        (MinimalReader, "Edda", "must return a Prediction, not str"),
        (MinimalReader, Prediction((Span("x", 5, 9999, 1.0),)), "do not fit its input"),
        (MinimalSelector, Prediction(()), "do not fit its input"),
        (MinimalMatcher, Match(float("nan"), True), "not a number"),
        (MinimalRanker, Ranking((Ranked(7, "x", 1.0),)), "do not fit its input"),
    ],
)
def test_a_wrong_result_is_named(kind, result, message):
    own = kind()
    own.predict = own.rank = lambda first, second: result
    with pytest.raises(InputError, match=message):
        mrc_core.load(own).trace_or_result(*MILL)


class Counting(MatchingModel):
    """Scores a pair by the length of its second text's words. It traces, and gives gradients."""

    name = "counting"
    LENGTHS = Point("lengths", ("b",), "scores", "Lengths", "Letters in each word.")

    def predict(self, text_a, text_b):
        return Match(np.float32(len(text_b.replace(" ", "")) / 100), np.True_)

    def trace(self, text_a, text_b):
        words = tokenize(text_b, "b")
        field = self.LENGTHS.field(np.array([len(word.text) for word in words]), [Axis("b", words)])
        texts = (("a", text_a), ("b", text_b))
        return Trace("", "", texts, self.predict(text_a, text_b), (field,))

    def sensitivity(self, trace):
        lengths = torch.tensor(trace["lengths"].values) / 100
        return Sensitivity(trace["lengths"].axes[0].tokens, lambda factors: factors @ lengths, 8)


def test_defining_a_member_gives_the_ability():
    model = mrc_core.load(Counting())
    assert set(filter(model.can, Ability)) == {Ability.TRACE, Ability.GRADIENTS}
    trace = model.trace("Is it?", "It is old")
    assert trace.model == "counting" and "Lengths" in trace.views
    assert replace(model.predict("Is it?", "It is old"), score=0.5) == Match(0.5, True)
    lost = mrc_core.importance(model, trace).leave_one_out.values
    assert lost == pytest.approx([0.02, 0.02, 0.03])
