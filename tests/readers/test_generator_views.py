"""A generator's trace in views, files, tests of its sources, comparisons and the command."""

import json
import math
import re
from dataclasses import replace

import pytest
import torch

import mrc_core
from mrc_core import InputError
from mrc_core.cli import main
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.export.handout import handout_html
from mrc_core.figures.prose import prose
from mrc_core.figures.views import views_of
from mrc_core.figures.views.comparing import ComparingViews
from mrc_core.figures.whole import whole_model
from mrc_core.reports.grounding import removal_table
from mrc_core.trace.attention import Heads
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Span
from mrc_core.whatif.grounding import Removed, SourceCheck, check_sources, question_alone
from samples import LIGHTHOUSE, MILL, write_questions
from tiny_generators import save_tiny_generator, tiny_generator


@pytest.fixture(scope="module")
def name(tmp_path_factory):
    return save_tiny_generator(tmp_path_factory.mktemp("generator"), "llama")


@pytest.fixture(scope="module")
def model(name):
    return mrc_core.load(name)


@pytest.fixture(scope="module")
def trace(model):
    return model.trace(MILL[0], [LIGHTHOUSE[1], MILL[1]])


def test_the_heatmap_is_one_heads_and_states_the_templates_share(trace):
    panel = views_of(trace, heads=Heads(1, 2))["Answer to passage"]()
    assert (panel.figure.data[0].z == trace["answer_attention"].values[1, 2]).all()
    share = float(trace["attention_shares"].values[1, 2, :, 2].mean())
    assert f"{percent(share)} to the template" in panel.caption
    assert "layer 2, head 3" in panel.title


def test_hovering_has_each_words_attention_probability_and_rivals(trace):
    data = prose(trace, views_of(trace)["Answer to passage"]())
    words = trace.prediction.words
    assert "".join(text for text, _, _ in data["written"]) == trace.prediction.text
    assert len(data["pointing"]["columns"]) == len(words)
    note = data["notes"][data["pointing"]["columns"][0]]
    assert percent(words[0].probability) in note and words[0].alternatives[0].text in note
    marked = [text for text, _, classes in data["written"] if "absent" in classes]
    assert marked == [word.text for word in words if word.absent] != []


def test_a_trace_file_opens_whole_and_a_damaged_one_is_refused(trace, tmp_path):
    path = tmp_path / "trace.json"
    mrc_core.save_trace(trace, path)
    opened = mrc_core.load_trace(path)
    assert opened.prediction == trace.prediction
    assert opened.views == [
        "Whole model",
        "Answer to passage",
        "Sources",
        "Answer words",
        "Passages",
    ]
    assert "loses when sentences are left out" in handout_html(opened)
    mrc_core.save_trace(replace(trace, fields=trace.fields[:1]), path)
    with pytest.raises(InputError, match="damaged"):
        mrc_core.load_trace(path)


def test_an_empty_answer_is_said_and_drawn():
    network, tokenizer = tiny_generator("gpt2")
    stop = torch.zeros(network.config.vocab_size)
    stop[tokenizer.eos_token_id] = 100
    network.lm_head.register_forward_hook(lambda _, inputs, logits: logits + stop)
    trace = mrc_core.load(network, tokenizer=tokenizer).trace(*MILL)
    assert trace.prediction.text == "" and "wrote nothing" in handout_html(trace)
    assert whole_model(trace)["axes"]["answer"]["labels"] == ["(nothing)"]


def test_it_stands_beside_bidaf(trace):
    bidaf = mrc_core.load("bidaf").trace(MILL[0], trace.text("context"))
    [view] = ComparingViews([trace.joined(), bidaf]).all().values()
    assert (view().fields[0].values == trace["word_use"].values).all()


def test_each_source_is_checked_in_its_order(model, trace):
    check = check_sources(model, trace, most=3)
    assert check.probability == pytest.approx(trace.prediction.answers[0].score, rel=0.01)
    sources = trace.joined().prediction.sources[:3]
    assert [(each.start, each.score) for each in check.removed] == [
        (source.start, source.score) for source in sources
    ]
    first = check.removed[0]
    assert first.fall == pytest.approx(1 - first.probability / check.probability)
    assert "the first 3 of 6" in removal_table(check)[0]
    with pytest.raises(InputError, match="needs a generator"):
        check_sources(mrc_core.load("bidaf"), trace)


@pytest.mark.parametrize(
    ("falls", "verdict"),
    [((0.9, 0.1), "agrees"), ((0.6, 0.9), "disagrees.*“B”"), ((0.2, -3), "No sentence")],
)
def test_the_verdict_follows_the_falls(falls, verdict):
    removed = [
        Removed(text, 0, 1, 0.5, 1 - fall, fall) for text, fall in zip("AB", falls, strict=True)
    ]
    assert re.search(rf"\b{verdict}", SourceCheck(1, tuple(removed), 2).verdict)


def test_the_question_alone_is_plain_generate_on_the_question(model, trace):
    network, tokenizer = tiny_generator("llama")
    chat = [{"role": "user", "content": MILL[0]}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    written = network.generate(**inputs, max_new_tokens=64)[0, inputs["input_ids"].shape[1] :]
    alone = question_alone(model, trace)
    assert alone.answer == tokenizer.decode(written, skip_special_tokens=True).strip()
    assert alone.verdict == "It needed the passage."


@pytest.mark.parametrize("family", ["t5", "gpt2"])
def test_any_words_are_scored_by_head_and_by_layer(family):
    network, tokenizer = tiny_generator(family)
    model = mrc_core.load(network, tokenizer=tokenizer)
    trace = model.trace(*LIGHTHOUSE)
    scores = model.answer_scores(trace, [trace.prediction.answers[0], Span("Nobody", 0, 0, 0)])
    factors = torch.ones(2, len(scores.words), requires_grad=True)
    written, other = scores.log_scores(factors, ())[0]
    assert written.item() == pytest.approx(math.log(trace.prediction.answers[0].score), abs=0.01)
    assert torch.autograd.grad(other, factors)[0][0].any()
    assert scores.log_scores(factors, [Edit.parse("off:head:layer=1:head=1")])[0, 1] != other
    first, last = scores.by_layer()
    assert last.best == trace.prediction.text and first.log_scores != last.log_scores
    assert last.log_scores == pytest.approx([written.item(), other.item()], abs=0.01)


def test_ask_takes_a_prompt_and_prints_sources(name, capsys):
    words = ["ask", "--model", name, "--question", MILL[0], "--context", LIGHTHOUSE[1], MILL[1]]
    words += ["--prompt", "Q: {question} T: {passage}", "--check-sources", "--question-alone"]
    assert main([*words, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["full_prompt"].startswith(f"<|user|>Q: {MILL[0]} T: {LIGHTHOUSE[1]}")
    assert result["answers"][0]["start"] is None
    for source in result["sources"]:
        passage = [LIGHTHOUSE[1], MILL[1]][source["passage"]]
        assert passage[source["start"] : source["end"]] == source["text"]
    assert len(result["source_check"]["removed"]) == len(result["sources"]) == 6

    assert main([*words, "--edit", "off:head:layer=1"]) == 0
    printed = capsys.readouterr().out
    assert "Sources:" in printed and "Without the edits" in printed
    assert main([*words, "--model", "bidaf"]) == 2
    assert "needs a generator" in capsys.readouterr().err


def test_errors_scores_it_as_free_text(name, tmp_path):
    rows = mrc_core.analyse(write_questions(tmp_path / "questions.jsonl", 2), name)
    question, passage = rows["question"][0], rows["context"][0]
    assert rows["prediction"][0] == mrc_core.load(name).predict(question, passage).text
    assert rows["contains"].tolist() == [0, 0]
