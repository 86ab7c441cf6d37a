"""Batches and queues go by what the work costs, and the limits are refused before any is done."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrc_core
from mrc_core.predictors.batching import MEMORY_ALLOWANCE, by_length
from mrc_core.predictors.limits import is_quick, pair_cost
from mrc_core.trace import Field

SIGNS = "?" * 1_000


@given(st.lists(st.tuples(st.integers(1, 1_000), st.integers(1, 400)), max_size=200))
def test_no_batch_costs_more_than_its_budget(sizes):
    questions = [question for question, _ in sizes]
    texts = [text for _, text in sizes]
    groups = list(by_length(texts, 1_600, questions))
    assert sorted(position for group in groups for position in group) == list(range(len(sizes)))
    for group in groups:
        padded = pair_cost(max(questions[i] for i in group), max(texts[i] for i in group))
        assert len(group) == 1 or len(group) * padded <= MEMORY_ALLOWANCE * 1_600


@pytest.mark.parametrize("name", ["bidaf", "selector", "mv-lstm"])
def test_a_long_question_makes_the_batches_small(name):
    model = mrc_core.load(name)
    texts = [f"Go {number}." for number in range(20)]
    rows = []

    # The selector prepares the question once, and reads the sentences in batches.
    layer = model.network.encoder.sentence_lstm if name == "selector" else model.network

    def count_rows(layer, inputs):
        rows.append(len(inputs[0] if name == "selector" else inputs[0].questions))

    with layer.register_forward_pre_hook(count_rows):
        model.predict(SIGNS, texts)
    assert sum(rows) == 20
    assert max(rows) <= 16


def test_few_characters_can_still_be_slow():
    assert is_quick("Who rang?", ["Bo rang the bell."] * 20)
    assert not is_quick(SIGNS, ["a"] * 1_000)


@pytest.mark.parametrize(
    ("name", "method", "arguments", "limit"),
    [
        ("mv-lstm", "rank", ("Who?", ["a"] * 250_000), "20,000"),
        ("mv-lstm", "rank", ("Who?", ["a" * 1_000] * 6_000), "5,000,000"),
        ("bidaf", "predict", ("Who?", "Bo.", 100_000_000), "100,000"),
        ("bidaf", "trace", (SIGNS, "," * 11_000), "10,000,000"),
    ],
)
def test_a_limit_is_stated(name, method, arguments, limit):
    with pytest.raises(mrc_core.InputError, match=f"the limit is {limit}"):
        getattr(mrc_core.load(name), method)(*arguments)


def test_a_field_copies_only_values_that_could_still_change():
    field = mrc_core.load("bidaf").trace("Who rang?", "Bo rang the bell.")["similarity"]
    assert field.described(title="Another").values is field.values
    writable = field.values.copy()
    read_only_view = writable[:]
    read_only_view.flags.writeable = False
    for values in (writable, read_only_view):
        assert not np.shares_memory(Field(field.point, values, field.axes).values, writable)
    assert writable.flags.writeable
