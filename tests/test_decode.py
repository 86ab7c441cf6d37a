import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrc_core.predictors.decode import best_spans, make_windows, span_scores

weights = st.sampled_from([0.0, 0.125, 0.25, 0.5, 0.75])  # few values, so that ties occur


@given(
    st.lists(st.tuples(weights, weights), min_size=1, max_size=12),
    st.integers(1, 6),
    st.integers(1, 40),
    st.sets(st.integers(1, 11)),
)
def test_span_search_equals_brute_force(both, limit, top_k, breaks):
    start, end = np.array(both, dtype=np.float32).T
    every = [
        (i, j + 1, float(start[i] * end[j]))
        for i in range(len(both))
        for j in range(i, min(i + limit, len(both)))
        if not any(i < place <= j for place in breaks)
    ]
    expected = sorted(every, key=lambda span: -span[2])[:top_k]
    assert best_spans(span_scores(start, end, limit, sorted(breaks)), top_k) == expected


def test_the_end_is_never_before_the_start():
    start, end = np.array([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]], dtype=np.float32)
    assert best_spans(span_scores(start, end, 3), 1) == [(2, 3, pytest.approx(0.07))]


@given(st.integers(1, 300), st.integers(4, 50), st.integers(0, 2))
def test_windows_own_every_position_once(length, size, quarters):
    windows = make_windows(length, size, size * quarters // 4)
    assert [i for w in windows for i in range(w.start, w.end)[w.owned]] == list(range(length))
    assert all(0 < w.end - w.start <= size and w.own_start < w.own_end for w in windows)
    assert (len(windows) == 1) == (length <= size)
