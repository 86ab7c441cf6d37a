"""What holds for each reader, recurrent or transformer."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrc_core
from mrc_core import InputError
from mrc_core.text import tokenize
from mrc_core.trace.file import load_trace, save_trace
from samples import CRATES, LIGHTHOUSE, MARKUP, MILL, SINGAPORE

CASES = [
    ("Why?", "Snow fell. Bells rang. Doors shut."),
    ("Which is cheaper, tea or cocoa?", "It rained."),
    ("Who?", "Al is up."),
    ("Who swam?", "The 🦦🦦 swam to Łódź."),
    ("Who leads?", "The leader is  Mirel."),
    ("What ends it?", "The marker [SEP] ends it."),
    ("図書館はいつ休みますか。", "図書館は火曜日に休みます。"),
    ("What is hot?", MARKUP),
    CRATES,
]


def ranges(prediction):
    return [(span.start, span.end) for span in prediction.answers]


@pytest.mark.parametrize(("question", "passage"), CASES, ids=range(len(CASES)))
def test_the_trace_is_the_pass_that_answered(reader, question, passage):
    trace = reader.trace(question, passage)
    tokens = trace["start"].axes[0].tokens
    assert tokens == tokenize(passage, "context")
    assert ranges(trace.prediction) == ranges(reader.predict(question, passage))
    for span in trace.prediction.answers:
        assert passage[span.start : span.end] == span.text == span.text.strip() != ""
        first, last = (
            [t.start for t in tokens].index(span.start),
            [t.end for t in tokens].index(span.end),
        )
        assert span.score == pytest.approx(trace["start"].values[first] * trace["end"].values[last])
    for field in trace.fields:
        assert np.isfinite(field.values).all() and not field.values.flags.writeable
        if field.point.sums_over is not None:
            assert field.values.sum(field.point.sums_over) == pytest.approx(1, abs=1e-4)
        for token in (t for axis in field.axes for t in axis.tokens if t.end):
            assert trace.text(token.part)[token.start : token.end] == token.text


def test_alone_equals_batched(reader):
    for case, batched in zip(CASES, reader.predict_many(CASES, top_k=2), strict=True):
        alone = reader.predict(*case, top_k=2)
        assert ranges(batched) == ranges(alone)
        assert batched.answers[0].score == pytest.approx(alone.answers[0].score, rel=1e-3)


def test_top_k_is_distinct_ordered_and_stable(reader):
    ten = reader.predict(*LIGHTHOUSE, top_k=10)
    assert len(set(ranges(ten))) == 10
    assert all(a.score >= b.score for a, b in pairwise(ten.answers))
    assert ranges(reader.predict(*LIGHTHOUSE, top_k=30))[:10] == ranges(ten)
    assert ranges(reader.predict("Who rang?", "Bo", top_k=20)) == [(0, 2)]


def test_windows_cover_a_long_passage(reader):
    trace = reader.trace(*CRATES)
    windows = trace.windows
    assert len(windows) > 3 and windows[0][0] == 0 and windows[-1][1] == len(CRATES[1])
    assert all(later[0] < earlier[1] for earlier, later in pairwise(windows))
    start, end = windows[trace.answer_window]
    assert start <= trace.prediction.answers[0].start < end


@pytest.mark.parametrize(
    ("question", "passage", "message"),
    [
        ("Who?", "   ", "passage has no text"),
        ("Who?", "\u200b", "passage has no text"),
        ("", "Al is up.", "question has no text"),
        ("Who?", "a" * 200_001, "limit is 200,000"),
        ("a" * 1_001, "Al is up.", "limit is 1,000"),
        ("Who?", "Al \udc80", "broken character"),
        (None, "Al is up.", "must be text"),
    ],
    ids=range(7),
)
def test_bad_input(reader, question, passage, message):
    with pytest.raises(InputError, match=message):
        reader.predict(question, passage)


def test_bad_top_k(reader):
    with pytest.raises(InputError, match="top-k"):
        reader.predict(*SINGAPORE, top_k=0)


@settings(max_examples=25)
@given(question=st.text(max_size=20), passage=st.text(max_size=60))
def test_any_text_gives_an_answer_or_an_input_error(reader, question, passage):
    try:
        best = reader.trace(question, passage).prediction.answers[0]
    except InputError as error:
        assert "no text" in str(error)
    else:
        assert passage[best.start : best.end] == best.text


def test_threads_get_what_they_would_get_alone(reader):
    jobs = [("Who built the mill?" + " now" * i, MILL[1] * (i + 1)) for i in range(8)]
    alone = [reader.trace(*job) for job in jobs]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: reader.trace(*job), jobs))
    for one, other in zip(alone, together, strict=True):
        assert ranges(one.prediction) == ranges(other.prediction)
        for name in one:
            np.testing.assert_allclose(one[name].values, other[name].values, atol=1e-4)


def test_a_trace_survives_json_and_pickle(reader, tmp_path):
    trace = mrc_core.load(reader.name, select="top:2").trace(MILL[0], MILL[1] + " 🦦")
    save_trace(trace, tmp_path / "trace.json")
    for copy in (load_trace(tmp_path / "trace.json"), pickle.loads(pickle.dumps(trace))):
        assert (copy.prediction, copy.texts, copy.windows) == (
            trace.prediction,
            trace.texts,
            trace.windows,
        )
        for field, same in zip(trace.fields, copy.fields, strict=True):
            assert (field.described().point, field.axes) == (same.described().point, same.axes)
            assert (field.values == same.values).all() and not same.values.flags.writeable
