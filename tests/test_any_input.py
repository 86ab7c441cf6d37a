"""Whatever comes in, the outcome is a result or an InputError."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrc_core
from loaders import LOADERS
from mrc_core import InputError
from mrc_core.figures.handout import drawn
from mrc_core.predictors.catalog import NEED_THE_HUB, SHIPPED
from mrc_core.serving.links import Scene
from mrc_core.whatif import perturb

ODD = st.sampled_from(
    [
        " ",
        ". ",
        "\n",
        "\u200b",
        "\u0301",
        "\ud800",
        "\0",
        "İ",
        "ß",
        "🦦",
        "火",
        "'s",
        "[SEP]",
        "Who",
        "did",
    ]
)
TEXTS = st.lists(st.one_of(ODD, st.text(max_size=5)), max_size=8).map("".join)
VALUES = st.sampled_from(
    [None, True, -1, 0, 2, 10**30, 1e308, float("nan"), "", "x", "\ud800", [], [[]], [1], {}]
)


@pytest.mark.parametrize("name", [*(n for n in SHIPPED if n not in NEED_THE_HUB), "tiny-hf", "dyn"])
@settings(max_examples=25)
@given(first=TEXTS, second=TEXTS)
def test_any_text_to_any_model(name, tiny_qa, first, second):
    named = {"tiny-hf": tiny_qa, "dyn": "bidaf"}.get(name, name)
    model = mrc_core.load(named, select="dyn" if name == "dyn" else None)
    try:
        trace = model.trace(first, second)
    except InputError as error:
        assert "no text" in str(error) or "broken character" in str(error)
        return
    for span in getattr(trace.prediction, "answers", ()):
        assert span.text == second[span.start : span.end] and 0 <= span.score <= 1.001
    [(_, data)] = drawn(trace, trace.views[0]).values()
    assert ["".join(piece[0] for piece in own["segments"]) for own in data["texts"]] == [
        first,
        second,
    ]


@given(question=TEXTS, passage=TEXTS)
def test_any_text_can_be_broken_and_linked(question, passage):
    assert perturb.distractor(question, passage, passage[:3]).endswith(".")
    assert len(perturb.with_typos(passage)) == len(passage)
    code = Scene("read", {"passage": passage}).code()
    assert Scene.of_code(code).settings == {"passage": passage.replace("\ud800", "\ufffd")}


@given(
    st.lists(
        st.sampled_from(
            ["off", "x2", "boost", "c2q", "word", ":", "=", "context", "0-3", "9", "-", "²"]
        )
    )
)
def test_any_edit(parts):
    with suppress(InputError):
        assert mrc_core.load("bidaf").predict("Who?", "Al is up.", edits="".join(parts)).answers


def places(value):
    """Every (container, key) within a JSON value."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    return [place for key in keys for place in ((value, key), *places(value[key]))]


@st.composite
def mutated(draw, sample):
    """Bytes spliced at random, or for JSON also one value replaced or removed."""
    with suppress(ValueError):
        indented = sample.startswith(b"{\n")
        lines = [json.loads(own) for own in ([sample] if indented else sample.splitlines())]
        if draw(st.integers(0, 3)):
            holder, key = draw(st.randoms(use_true_random=False)).choice(places(lines))
            holder[key] = draw(VALUES)
            if not draw(st.integers(0, 4)):
                del holder[key]
            return "\n".join(map(json.dumps, lines)).encode()
    start = draw(st.integers(0, len(sample)))
    return (
        sample[:start]
        + draw(st.binary(max_size=4))
        + sample[start + draw(st.sampled_from([0, 1, 9, 10**6])) :]
    )


@pytest.mark.parametrize("name", LOADERS)
def test_the_samples_load(name):
    load, samples = LOADERS[name]
    assert all(load(sample) for sample in samples)


@pytest.mark.parametrize("name", LOADERS)
@given(st.data())
def test_a_mutated_file(name, data):
    load, samples = LOADERS[name]
    try:
        load(data.draw(st.sampled_from(samples).flatmap(mutated)))
    except InputError as error:
        assert len(str(error)) > 15
