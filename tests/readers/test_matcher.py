from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrc_core import InputError
from mrc_core.trace.file import load_trace, save_trace
from samples import CAPITALS, GDP


def texts(keywords):
    return [keyword.text for keyword in keywords]


@pytest.mark.parametrize("pair", [CAPITALS, GDP])
def test_both_countries_are_mined_keywords(matcher, pair):
    verdict = matcher.predict(*(text.lower() for text in pair))  # so not by the rule for names
    assert "china" in texts(verdict.keywords_a) and "america" in texts(verdict.keywords_b)


def test_verdicts(matcher):
    assert not matcher.predict(*CAPITALS).match
    assert matcher.predict(GDP[0], "Which things influence the GDP of China?").match


def test_attention_stays_under_the_mask(matcher):
    trace = matcher.trace(
        "Is Ulaanbaatar cold?", "Is Oslo [SEP] cold?", keywords=["ulaanbaatar", "Oslo"]
    )
    tokens = trace["keyword_mask"].axes[0].tokens
    assert (
        " ".join(t.text for t in tokens)
        == "[CLS] Is Ulaanbaatar cold ? [SEP] Is Oslo [ SEP ] cold ? [SEP]"
    )
    expected = [
        [(row.part, column.text) in {("a", "Oslo"), ("b", "Ulaanbaatar")} for column in tokens]
        for row in tokens
    ]
    assert (trace["keyword_mask"].values == expected).all()
    for head in trace["keyword_attention"].values:
        np.testing.assert_allclose(head, expected, atol=1e-5)
    np.testing.assert_allclose(trace["last_attention"].values.sum(-1), 1, atol=1e-5)


def test_no_keywords_gives_zero_rows_and_says_why(matcher):
    trace = matcher.trace("Why is that so?", "Why is the ocean salty?")
    attention = trace["keyword_attention"]
    assert trace.prediction.keywords_a == () and 0 < trace.prediction.score < 1
    assert not attention.values[:, attention.axes[1].positions("b")].any()
    assert attention.values[:, attention.axes[1].positions("a")].sum(-1) == pytest.approx(
        1, abs=1e-5
    )
    assert "first text has no keyword" in trace.prediction.notices[0]


def test_threads_with_their_own_keywords(matcher):
    choices = [
        [],
        *([word] for word in ["factors", "affect", "China", "America", "GDP", "What"]),
        None,
    ]
    alone = [matcher.predict(*GDP, keywords=keywords).score for keywords in choices]
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(
            lambda keywords: matcher.trace(*GDP, keywords).prediction.score, choices
        )
        assert list(together) == pytest.approx(alone, abs=1e-5)
    assert len(set(alone)) == len(choices)


def test_alone_equals_batched(matcher):
    pairs = [CAPITALS, ("Why?", "How?"), GDP]
    alone = [matcher.predict(*pair).score for pair in pairs]
    assert [verdict.score for verdict in matcher.predict_many(pairs)] == pytest.approx(
        alone, abs=1e-4
    )


def test_notices(matcher):
    assert "only the first" in matcher.predict("a," * 500, "Is tea hot?").notices[0]
    assert "not its language" in matcher.predict("如何扫码进微信群", "如何扫码加微信").notices[0]
    assert "'Chin' is in neither" in matcher.predict(*GDP, keywords=["Chin", "GDP"]).notices[0]


def test_bad_input(matcher):
    with pytest.raises(InputError, match="second text has no text"):
        matcher.predict("Why?", " ")
    with pytest.raises(InputError, match="limit is 1,000"):
        matcher.predict("a" * 1_001, "Why?")


@settings(max_examples=25)
@given(a=st.text(max_size=30), b=st.text(max_size=30))
def test_any_text_gives_a_verdict_or_an_input_error(matcher, a, b):
    try:
        trace = matcher.trace(a, b)
    except InputError as error:
        assert "no text" in str(error)
    else:
        assert all(np.isfinite(field.values).all() for field in trace.fields)


def test_the_trace_survives_json(matcher, tmp_path):
    trace = matcher.trace(*GDP)
    save_trace(trace, tmp_path / "trace.json")
    assert (
        load_trace(tmp_path / "trace.json").prediction == trace.prediction == matcher.predict(*GDP)
    )
