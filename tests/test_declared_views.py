"""A network that only declares its fields gets every view."""

import numpy as np
import pytest

import mrc_core
from mrc_core.figures.views import SOURCES, views_of
from mrc_core.figures.views.comparing import ComparingViews
from mrc_core.figures.whole import whole_model
from mrc_core.text import tokenize
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.attention import Heads
from mrc_core.trace.results import Relevance
from samples import CRATES, SINGAPORE
from toys import TOYS, Coattention, Hops, SelfMatching, SimilarityAlone, toy_reader

PAST_ONE_WINDOW = (CRATES[0], CRATES[1][-2200:])


@pytest.mark.parametrize(
    ("network", "expected", "note"),
    [
        (Coattention, lambda values: [values.T], "Each column sums to one."),
        (SimilarityAlone, lambda values: [values.T], "nothing sums to one."),
        (SelfMatching, lambda values: [values], "Each row sums to one."),
        (Hops, list, "The bars sum to one."),
    ],
)
def test_the_first_view_draws_the_declared_field(network, expected, note):
    [point] = network.points
    trace = toy_reader(network).trace(*SINGAPORE)
    assert trace.views == ["Whole model", point.title, "Start and end", "Span grid"]
    panel = views_of(trace)[point.title]()
    marks = [mark.z if mark.type == "heatmap" else mark.y for mark in panel.figure.data]
    np.testing.assert_array_equal(marks, expected(trace[point.name].values))
    assert panel.caption.startswith(point.reading) and panel.caption.endswith(note)
    assert panel.tints[0].axes[0].tokens == tokenize(SINGAPORE[1], "context")


@pytest.mark.parametrize("network", TOYS)
def test_past_one_window_it_passes_through_everything(network, tmp_path):
    reader = toy_reader(network)
    trace = reader.trace(*PAST_ONE_WINDOW)
    assert len(trace.windows) == 2
    title = network.points[0].title
    panel = views_of(trace)[title]()
    assert panel.stretch[0] <= trace.anchor < panel.stretch[1] and "Shown: words" in panel.caption

    mrc_core.save_trace(trace, tmp_path / "trace.json")
    loaded = mrc_core.load_trace(tmp_path / "trace.json")
    assert views_of(loaded)[title]().csv() == panel.csv()
    stages = [stage["name"] for stage in whole_model(loaded)["stages"]]
    assert stages == [network.points[0].name, "start", "end", "answer"]

    compared = ComparingViews([trace, mrc_core.load("bidaf").trace(*PAST_ONE_WINDOW)]).all()
    assert ("attention" in compared) == ("question" in network.points[0].axes)
    for view in compared.values():
        assert network.__name__ in view().csv().decode().splitlines()[0]


@pytest.mark.parametrize("network", TOYS)
def test_its_attention_can_be_tested(network):
    reader = toy_reader(network)
    trace = reader.trace(*SINGAPORE)
    test = mrc_core.importance(reader, trace)
    assert test.output == pytest.approx(trace.prediction.answers[0].score, abs=1e-6)
    assert network.points[0].title in test.attention.point.reading
    assert test.attention.values.std() > 0


def ranking_trace(*axes):
    texts = {"question": "Who won?", "candidate": "Spain won the cup."}
    words = [Axis(part, tokenize(text, part)) for part, text in texts.items()]
    sizes = {axis.name: len(axis) for axis in words}
    values = np.random.default_rng(0).random([sizes.get(name, 30) for name in axes])
    field = Point("mine", axes, "scores", "Mine", "Numbers.").field(values, words)
    return Trace("mine", "", tuple(texts.items()), Relevance(0.5, ()), (field,))


@pytest.mark.parametrize(
    ("axes", "shape", "note"),
    [
        (("question", "candidate"), (5, 3), "Numbers."),
        (("unit", "candidate"), (5, 24), "the first 24 of 30 rows"),
        (("slot", "question", "candidate"), (5, 3), "the mean over each slot"),
        (("layer", "head"), (30, 30), "Numbers."),
        (("layer",), (30,), "Numbers."),
    ],
)
def test_any_axes_are_drawn_and_the_caption_says_how(axes, shape, note):
    trace = ranking_trace(*axes)
    panel = views_of(trace)["field:mine"]()
    assert panel.fields[0].values.shape == shape and note in panel.caption
    mine, score = whole_model(trace)["stages"]
    assert mine["title"] == "Mine" and score["subtitle"] == "0.50"


def test_the_user_chooses_among_layers_and_heads():
    trace = ranking_trace("head", "question", "layer", "candidate")
    view = views_of(trace, heads=Heads(layer=2))["Mine"]
    assert view.by_head is trace["mine"] and view().title == "Mine (mean of all heads, layer 3)"
    expected = trace["mine"].values[:, :, 2].mean(0)
    np.testing.assert_allclose(view().figure.data[0].z, expected, rtol=1e-5)


def test_a_kind_of_model_brings_its_own_view(monkeypatch):
    from mrc_core.figures import views
    from mrc_core.figures.draw.panel import View

    mine = View("mine", "My view", lambda: None, draws=("mine",))
    monkeypatch.setattr(views, "SOURCES", [*SOURCES, lambda trace, settings: [mine]])
    assert ranking_trace("question").views == ["Whole model", "My view"]
