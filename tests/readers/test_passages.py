"""Every reader takes a list of passages."""

import json

import numpy as np
import pytest

import mrc_core
from mrc_core.cli import main
from mrc_core.text import tokenize
from mrc_core.text.passages import join_passages, passage_at, passage_extents, split_passages
from mrc_core.text.sentences import sentence_extents

QUESTION = "Who built the lighthouse?"
PASSAGES = [
    "The market opens on Fridays and sells fish, wool and cheese",
    "  The lighthouse was built by Marta Ortiz in 1871. It is painted red.",
    "Ferries leave the north pier twice a day. The crossing takes an hour.",
]


def test_joining_keeps_every_passage_and_adds_no_word():
    passages = ["a\n\nb\n", "", "\n\u2063\n", "\nc"]
    text = join_passages(passages)
    assert list(map(len, split_passages(text))) == list(map(len, passages))
    assert [token.text for token in tokenize(text)] == ["a", "b", "c"]
    assert [passage_at(text, start) for start, _ in passage_extents(text)] == [0, 1, 2, 3]


def test_no_sentence_crosses_two_passages():
    text = join_passages(['He said "stop', "and went on. Then he slept."])
    sentences = [text[start:end] for start, end in sentence_extents(text, tokenize(text))]
    assert sentences == ['He said "stop', "and went on.", "Then he slept."]


def test_every_answer_lies_within_its_passage(reader):
    prediction = reader.predict(QUESTION, PASSAGES, top_k=10_000)
    assert {span.passage for span in prediction.answers} == {0, 1, 2}
    totals = np.zeros(3)
    for span in prediction.answers:
        assert PASSAGES[span.passage][span.start : span.end] == span.text
        totals[span.passage] += span.score
    shares = [passage.share for passage in prediction.passages]
    assert shares == pytest.approx(totals / totals.sum())


def test_the_order_of_passages_does_not_matter(reader):
    forward = reader.predict(QUESTION, PASSAGES).passages
    backward = reader.predict(QUESTION, PASSAGES[::-1]).passages[::-1]
    assert [p.share for p in forward] == pytest.approx([p.share for p in backward], abs=1e-5)


def test_a_list_of_one_is_that_passage(reader):
    assert reader.predict(QUESTION, PASSAGES[1:2]) == reader.predict(QUESTION, PASSAGES[1])


def test_offsets_count_in_what_was_given(reader):
    text = join_passages(PASSAGES)
    of_list, of_text = reader.predict_many([(QUESTION, PASSAGES), (QUESTION, text)])
    assert all(text[span.start : span.end] == span.text for span in of_text.answers)
    assert [a.start for a in of_list.joined().answers] == [a.start for a in of_text.answers]


@pytest.mark.parametrize(
    ("name", "select"),
    [("bidaf", None), ("bidaf", "top:2"), ("bidaf", "tfidf:2"), ("selector", None)],
)
def test_the_right_passage_is_found_and_its_trace_can_be_stored(name, select, tmp_path):
    model = mrc_core.load(name, select=select)
    trace = model.trace(QUESTION, PASSAGES)
    assert trace.prediction == model.predict(QUESTION, PASSAGES)
    best = trace.prediction.answers[0]
    assert best.passage == 1
    assert "Marta Ortiz" in PASSAGES[1][best.start : best.end]
    assert trace.prediction.passages[1].share > 0.5
    mrc_core.save_trace(trace, tmp_path / "trace.json")
    assert mrc_core.load_trace(tmp_path / "trace.json").prediction == trace.prediction


def test_a_function_is_given_the_passages_as_plain_text():
    reader = mrc_core.load(lambda question, passage: passage.split("\n\n")[2][:7])
    [span] = reader.predict(QUESTION, PASSAGES).answers
    assert (span.text, span.passage, span.start) == ("Ferries", 2, 0)


@pytest.mark.parametrize(
    ("passages", "message"),
    [
        ([], "empty"),
        (["Fine.", " "], "Passage 2 has no text"),
        (["Fine.", 3], "Passage 2 must be text"),
        ({"a": "b"}, "not dict"),
        (["a"] * 2_001, "limit is 2,000"),
        (["a" * 150_000] * 2, "in all"),
    ],
)
def test_a_bad_list_is_refused(passages, message):
    with pytest.raises(mrc_core.InputError, match=message):
        mrc_core.load("bidaf").predict(QUESTION, passages)


def test_the_command_takes_several(capsys, tmp_path):
    files = [tmp_path / f"{number}.txt" for number in range(3)]
    for path, passage in zip(files, PASSAGES, strict=True):
        path.write_text(passage)
    for flag, values in (("--context", PASSAGES), ("--context-file", map(str, files))):
        flags = [word for value in values for word in (flag, value)]
        assert main(["ask", "--question", QUESTION, *flags, "--json"]) == 0
        best = json.loads(capsys.readouterr().out)["answers"][0]
        assert PASSAGES[best["passage"]][best["start"] : best["end"]] == "Marta Ortiz"
