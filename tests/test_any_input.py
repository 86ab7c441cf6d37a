"""Whatever comes in, the outcome is a result or an InputError."""

import json
import random
import re
from contextlib import suppress
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrc_core
from loaders import LOADERS, read_here
from mrc_core import InputError
from mrc_core.figures.prose import prose
from mrc_core.figures.whole.description import WholeModel
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.serving.links import Scene
from mrc_core.trace import Kind
from mrc_core.trace.edits import Edit
from mrc_core.trace.roles import Role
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


@pytest.mark.parametrize("name", [*SHIPPED, "tiny-hf", "dyn"])
@settings(max_examples=12)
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
    picture = WholeModel(trace.joined())
    assert picture.description()
    data = prose(picture.trace, picture.panel())
    assert ["".join(piece[0] for piece in text["segments"]) for text in data["texts"]] == [
        first,
        second,
    ]


@given(question=TEXTS, passage=TEXTS)
def test_any_text_can_be_broken_and_linked(question, passage):
    assert perturb.distractor(question, passage, passage[:3]).endswith((".", "。"))
    assert len(perturb.with_typos(passage)) == len(passage)
    code = Scene("read", {"passage": passage}).code()
    assert Scene.of_code(code).settings == {"passage": passage.replace("\ud800", "\ufffd")}


@st.composite
def edits_of(draw, controls):
    """An edit that is spelled rightly and names words of the texts, with any factor."""
    control = draw(st.sampled_from(controls))
    factors = ["x0", "x0.000001", "x1", "x100"] if control.scalable else []
    action = draw(st.sampled_from([*control.actions, *factors]))
    places = {"context": ["Al", "is up", "0-9", "8-9"], "question": ["who", "3-4"]}
    named = "".join(f":{name}={draw(st.sampled_from(places[name]))}" for name in control.texts)
    return f"{action}:{control.name}{named}"


@given(st.data())
def test_any_edit(data):
    reader = mrc_core.load("bidaf")
    edits = data.draw(st.lists(edits_of(reader.controls), min_size=1, max_size=4))
    trace = reader.trace("Who?", "Al is up.", edits=edits)
    assert all(np.isfinite(field.values).all() for field in trace.fields)
    assert trace["start"].values.sum() == pytest.approx(1, abs=1e-4)
    assert trace.edits == tuple(Edit.parse(str(edit)) for edit in trace.edits) != ()


@given(st.lists(st.sampled_from([":", "=", "context", "0-3", "9", "-", "²"]), min_size=1))
def test_a_garbled_place_is_refused_by_name(parts):
    edit = f"off:highway:{''.join(parts)}"
    with pytest.raises(InputError, match="off:highway"):
        mrc_core.load("bidaf").predict("Who?", "Al is up.", edits=edit)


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
        lines = [json.loads(line) for line in ([sample] if indented else sample.splitlines())]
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


@pytest.fixture(autouse=True, scope="module")
def without_child_processes():
    """A crash in a child would pass as a damaged file, and each child takes a moment to start."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("data.formats.tables", "documents.reading"):
            patch.setattr(f"mrc_core.{module}.read_in_child", read_here)
        yield


@pytest.mark.parametrize("name", LOADERS)
def test_the_samples_load(name):
    load, samples = LOADERS[name]
    assert all(load(sample) for sample in samples)


@pytest.mark.parametrize("name", LOADERS)
@given(st.data())
def test_a_mutated_file(name, data):
    load, samples = LOADERS[name]
    content = data.draw(st.sampled_from(samples).flatmap(mutated))
    try:
        load(content)
    except InputError as error:
        message = str(error)
        assert re.search("file|copy|link", message, re.IGNORECASE), "it names what was refused"
        assert not re.search(r"\b[A-Z][a-z]+Error\b|Traceback|NoneType", message)


def plausibly_damaged(stored, chance):
    """One value is replaced by another that its place could hold, so that many files still load."""
    fields = list(stored["fields"].values())
    field = chance.choice(fields)
    change = chance.choice(["role", "kind", "sums_over", "axes", "axis name", "name", "missing"])
    if change == "role":
        field["role"] = chance.choice(get_args(Role))
    elif change == "kind":
        field["kind"] = chance.choice(get_args(Kind))
    elif change == "sums_over":
        field["sums_over"] = chance.choice([None, 0, 1, 2])
    elif change == "axes":
        chance.shuffle(field["axes"])
    elif change == "axis name":
        names = ["context", "question", "token", "head", "layer", "sentence", "unit", "mine"]
        chance.choice(stored["axes"])["name"] = chance.choice(names)
    else:
        removed = stored["fields"].pop(chance.choice(list(stored["fields"])))
        if change == "name":
            names = ["c2q", "hop2.c2q", "q2c", "row_max", "pooled", "start", "context_gate"]
            stored["fields"][chance.choice(names)] = removed
    return json.dumps(stored).encode()


@pytest.mark.parametrize("sample", LOADERS["trace"][1], ids=lambda sample: str(len(sample)))
def test_a_damaged_trace_that_loads_can_be_drawn(sample):
    load, _ = LOADERS["trace"]
    drawn_files = 0
    for seed in range(16):
        with suppress(InputError):
            load(plausibly_damaged(json.loads(sample), random.Random(seed)))
            drawn_files += 1
    assert drawn_files >= 8
