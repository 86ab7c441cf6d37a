"""Why this and not that: every number is that of a real run of the reader."""

import math

import numpy as np
import pytest
import torch

import mrc_core
from mrc_core import InputError
from mrc_core.predictors import cost
from mrc_core.trace.edits import parse_edits
from mrc_core.whatif.contrast import by_layer, scores_of, switched_off
from mrc_core.whatif.rivals import find_answer, find_rivals, runners_up
from samples import CAPITALS, CRATES, MILL
from tiny_generators import save_tiny_generator

RACE = ("Who won?", "Ortiz won the race and Reed lost it.")


def log_score(trace, span):
    """From the start and end probabilities that the reader gives anyone."""
    tokens = trace["start"].axes[0].tokens
    first = [token.start for token in tokens].index(span.start)
    last = [token.end for token in tokens].index(span.end)
    return math.log(trace["start"].values[first]) + math.log(trace["end"].values[last])


def margin(trace, rivals):
    return log_score(trace, rivals.target) - log_score(trace, rivals.against)


def test_words_and_parts_are_those_of_real_edits(reader):
    trace = reader.trace(*RACE)
    test = mrc_core.importance(reader, trace, target="Ortiz", against="reed")
    assert test.rivals.against.text == "Reed"
    assert test.output == pytest.approx(margin(trace, test.rivals), abs=1e-3)
    assert abs(test.gap) <= 0.05 * max(abs(test.output - test.baseline), 1)

    def lost(edit):
        edited = margin(reader.trace(*RACE, edits=edit), test.rivals)
        return pytest.approx(test.output - edited, abs=1e-3)

    assert test.leave_one_out.values[1] == lost("silence:word:context=won")
    if test.heads is None:
        assert not test.layers
        controls = {control.title: control.name for control in reader.controls if control.off}
        assert test.parts == {title: lost(f"off:{name}") for title, name in controls.items()}
    else:
        assert test.heads.values[0, 1] == lost("off:head:layer=1:head=2")
        assert test.heads.values[1, 0] == lost("off:head:layer=2:head=1")


def test_exchanging_the_answers_turns_every_sign(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace(*RACE)
    forward = mrc_core.importance(tiny_qa, trace, "Ortiz", "Reed")
    backward = mrc_core.importance(tiny_qa, trace, "Reed", "Ortiz")
    for name in ("gradients", "leave_one_out", "heads"):
        assert np.allclose(getattr(forward, name).values, -getattr(backward, name).values)


def test_the_last_layer_is_the_models_answer(tiny_qa):
    reader = mrc_core.load(tiny_qa)
    trace = reader.trace(*MILL)
    rivals = find_rivals(reader, trace, None, runners_up(trace.prediction)[0])
    first, last = by_layer(reader, trace, rivals)
    assert last.best == trace.prediction.text
    assert np.exp(last.log_scores) == pytest.approx(
        [rivals.target.score, rivals.against.score], 1e-3
    )
    assert first.log_scores != last.log_scores


def test_answers_in_different_windows_and_passages(reader):
    for context, target in ((CRATES[1], "blue anchor"), ([MILL[1], RACE[1], "Crate 1"], "Reed")):
        trace = reader.trace(CRATES[0], context)
        rivals = find_rivals(reader, trace, target, "Crate 1")
        scores = scores_of(reader, trace, [rivals.target, rivals.against])
        [[first, second]] = scores.log_scores(torch.ones(1, len(scores.words)), ()).tolist()
        assert first - second == pytest.approx(margin(trace, rivals), abs=1e-3)
    best = find_answer(reader, trace, trace.prediction.answers[0])
    assert trace.text("context")[best.start : best.end] == best.text


@pytest.mark.parametrize("family", ["t5", "llama"])
def test_a_generator_takes_any_words(family, tmp_path):
    generator = mrc_core.load(save_tiny_generator(tmp_path, family))
    trace = generator.trace(*RACE)
    test = mrc_core.importance(generator, trace, target="Ortiz", against="nobody")
    assert not test.rivals.against.in_passage
    target, against = test.layers[-1].log_scores
    assert test.output == pytest.approx(target - against, abs=1e-3)
    assert test.leave_one_out.values.any() and test.heads.values.any()
    assert len(test.heads.values) == len(test.layers)


def test_no_answer_can_be_the_second(reader):
    if not reader.can_abstain and not reader.name.startswith("hf:"):
        with pytest.raises(InputError, match="no score for “no answer”"):
            mrc_core.importance(reader, reader.trace(*RACE), against="")
        return
    reader = reader.abstaining(True)
    trace = reader.trace(*RACE)
    rivals = find_rivals(reader, trace, "Ortiz", "")
    chance = trace.prediction.no_answer_score
    odds = chance if trace.prediction.no_answer_threshold is None else chance / (1 - chance)
    expected = log_score(trace, rivals.target) - math.log(odds)
    assert switched_off(reader, trace, rivals).margin == pytest.approx(expected, abs=1e-2)


def test_a_target_alone_is_explained_by_its_probability(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace(*RACE)
    test = mrc_core.importance(tiny_qa, trace, target=(23, 26))  # part of "Reed"
    assert (test.target, test.spared) == ("Probability of “Reed”", 1)
    reed = find_answer(mrc_core.load("bidaf"), trace, "Reed")
    assert math.log(test.output) == pytest.approx(log_score(trace, reed), abs=1e-3)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"against": "Smith"}, "not in the passage"),
        ({"against": "  "}, "has no text"),
        ({"target": "Reed", "against": "REED"}, "Both answers are “Reed”"),
        ({"against": (30, 900)}, "no words from character 30 to 900"),
        ({"against": 3}, "must be words"),
    ],
)
def test_an_answer_that_cannot_be_compared_is_named(tiny_qa, answers, message):
    with pytest.raises(InputError, match=message):
        mrc_core.importance(tiny_qa, mrc_core.load(tiny_qa).trace(*RACE), **answers)


def test_dropped_sentences_and_other_tasks_are_refused(tiny_qa, matcher):
    reader = mrc_core.load(tiny_qa, select="tfidf:1")
    with pytest.raises(InputError, match="sentence selection left it out"):
        mrc_core.importance(reader, reader.trace(*MILL), "Edda Thorn", "Geese")
    with pytest.raises(InputError, match="is no reader"):
        mrc_core.importance(matcher, matcher.trace(*CAPITALS), against="China")


def with_budget(monkeypatch, model, trace, runs):
    """Lets a trial compute the margin so many times."""
    scores = model.answer_scores(trace, trace.prediction.answers[:2])
    with cost.Meter() as meter:
        scores.log_scores(torch.ones(1, len(scores.words)), ())
    monkeypatch.setattr(cost, "BUDGET", runs * meter.operations)


def test_past_the_budget_it_works_by_sentence_or_refuses(tiny_qa, monkeypatch):
    model = mrc_core.load(tiny_qa)
    trace = model.trace(*MILL)
    with_budget(monkeypatch, model, trace, 70)
    why = mrc_core.importance(model, trace, target="Edda", against="Barley")
    sentences = why.leave_one_out.axes[0].tokens
    assert len(sentences) == 5 and "whole sentences are removed" in why.verdict
    edit = f"silence:word:context={sentences[1].start}-{sentences[1].end}"
    scores = model.answer_scores(trace, [why.rivals.target, why.rivals.against])
    [[target, against]] = scores.log_scores(torch.ones(1, len(scores.words)), parse_edits(edit))
    assert why.leave_one_out.values[1] == pytest.approx(
        why.output - (target - against).item(), abs=1e-4
    )
    test = mrc_core.importance(model, trace)
    assert [notice.code for notice in test.notices] == ["by-sentence"]
    assert test.attention.axes[0].tokens == sentences

    with_budget(monkeypatch, model, trace, 3.5)
    off = switched_off(model, trace, why.rivals)
    assert off.heads is None and list(off.parts) == ["layer 1", "layer 2"]
    with pytest.raises(InputError, match="several minutes.*Shorten the passage"):
        mrc_core.importance(model, trace, against="Barley")
