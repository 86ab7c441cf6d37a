import csv
import html
import io

import numpy as np
import pytest

import mrc_core
from mrc_core.figures.comparing import ComparingViews
from mrc_core.figures.handout import views_of
from mrc_core.figures.matching import MatchingViews
from mrc_core.figures.prose import prose
from mrc_core.figures.reading import ReadingViews
from mrc_core.files.spreadsheet import fields_csv
from mrc_core.text import tokenize
from samples import CRATES, GDP, MARKUP, MILL, SINGAPORE


def trace_of(question, passage, name="bidaf", **settings):
    return mrc_core.load(name, **settings).trace(question, passage)


def test_figures_hold_the_traces_own_numbers():
    trace = trace_of(*SINGAPORE)
    drawn = {title: build().figure.data for title, build in views_of(trace).items()}
    assert (drawn["Similarity"][0].z == trace["similarity"].values.T).all()
    assert (drawn["C2Q attention"][0].z == trace["c2q"].values.T).all()
    assert (drawn["Q2C attention"][0].y == trace["similarity"].values.max(1)).all()
    assert (drawn["Q2C attention"][1].y == trace["q2c"].values).all()
    start, end = (bars.y for bars in drawn["Start and end"])
    assert (start == trace["start"].values).all() and (end == trace["end"].values).all()
    expected = np.where(np.tri(10, k=-1), np.nan, np.outer(start, end))
    np.testing.assert_allclose(drawn["Span grid"][0].z, expected, rtol=1e-5)


@pytest.mark.parametrize(
    "case", [("Who?", "Bo"), MILL, CRATES, ("What is hot?", MARKUP)], ids=range(4)
)
@pytest.mark.parametrize("select", [None, "top:2", "tfidf:2"])
def test_every_view_of_every_reader(reader, case, select):
    trace = trace_of(*case, reader.name, select=select)
    for build in views_of(trace).values():
        panel = build()
        layout = panel.figure.layout
        assert panel.caption and layout.xaxis.title.text and layout.yaxis.title.text
        assert fields_csv(panel.fields).count(b"\n") > len(panel.fields[0].axes[0])
        for text in prose(trace, panel)["texts"]:
            assert "".join(segment[0] for segment in text["segments"]) == trace.text(text["part"])


def test_repeated_words_keep_their_positions():
    passage = "the dog saw the other dog in 1990 and 1990"
    figure = ReadingViews(trace_of("When?", passage)).c2q().figure
    assert list(figure.layout.xaxis.ticktext) == passage.split()
    assert list(figure.layout.xaxis.tickvals) == list(range(10))
    assert (
        "1990 (at 29)" in figure.data[0].hovertext[0][7]
        and "1990 (at 38)" in figure.data[0].hovertext[0][9]
    )


def test_labels_and_csv_stay_text():
    panel = ReadingViews(trace_of("=What is hot?", MARKUP)).similarity()
    labels = panel.figure.layout.xaxis.ticktext
    assert [html.unescape(label) for label in labels] == [token.text for token in tokenize(MARKUP)]
    assert not set("<>$") & set("".join(labels))
    header = next(csv.reader(io.StringIO(fields_csv(panel.fields).decode("utf-8-sig"))))
    assert header[3:5] == ["'=", "What"]


def test_the_highlight_follows_the_offsets():
    passage = "Tavi is a small port. The race began in Orm and ended in Tavi."
    trace = trace_of("Where did the race end?", passage)
    segments = prose(trace, ReadingViews(trace).similarity())["texts"][1]["segments"]
    first = next(i for i, segment in enumerate(segments) if "answer" in segment[2])
    assert (
        len("".join(segment[0] for segment in segments[:first]))
        == trace.prediction.answers[0].start
        > 0
    )


def test_legible_at_any_length():
    assert ReadingViews(trace_of(*SINGAPORE)).c2q().figure.data[0].texttemplate
    layout = ReadingViews(trace_of("Where?", "Crate 1 holds rope. " * 60)).c2q().figure.layout
    assert len(layout.xaxis.ticktext) == 300 and layout.width > 300 * 18
    long = trace_of(*CRATES)
    assert "anchor" in ReadingViews(long).c2q().figure.layout.xaxis.ticktext
    assert ReadingViews(long, focus=0).c2q().figure.layout.xaxis.ticktext[:2] == ("Crate", "0")


def test_both_hops_share_a_scale_and_their_difference_is_centred():
    figure = ReadingViews(trace_of(*MILL, "ruminating")).c2q().figure
    first, second, change = (mark.z for mark in figure.data)
    assert (change == second - first).all() and change.any()
    assert (
        figure.layout.coloraxis.cmax
        == figure.layout.coloraxis2.cmax
        == max(first.max(), second.max())
    )
    assert figure.layout.coloraxis3.cmin == -figure.layout.coloraxis3.cmax


def test_compare_puts_a_transformer_on_the_same_grid(tiny_qa):
    traces = [trace_of(*CRATES), trace_of(*CRATES, tiny_qa)]
    figure = ComparingViews(traces, focus=traces[1].prediction.answers[0].start).attention().figure
    recurrent, transformer, change = (mark.z for mark in figure.data)
    seen = ~np.isnan(transformer).any(0)
    assert seen.any() and transformer[:, seen].sum(0) == pytest.approx(1, abs=1e-4)
    np.testing.assert_array_equal(change, transformer - recurrent)
    layout = ComparingViews(traces).pointer("start").figure.layout
    assert layout.yaxis.range == layout.yaxis2.range


def test_match_by_head_and_averaged(matcher):
    trace = matcher.trace(*GDP)
    keyword, ordinary = MatchingViews(trace, head=3).attention().figure.data
    assert (keyword.z == trace["keyword_attention"].values[3]).all()
    assert (
        ordinary.z == trace["last_attention"].values[3]
    ).all() and keyword.coloraxis == ordinary.coloraxis
    assert (
        MatchingViews(trace).attention().figure.data[0].z
        == trace["keyword_attention"].values.mean(0)
    ).all()
