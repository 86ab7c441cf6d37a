import csv
import html
import io
from dataclasses import replace

import numpy as np
import pytest

import mrc_core
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.draw.panel import fields_csv
from mrc_core.figures.draw.theme import LIGHT
from mrc_core.figures.export.handout import HandoutOptions, handout_html
from mrc_core.figures.prose import prose
from mrc_core.figures.views import views_of
from mrc_core.figures.views.comparing import ComparingViews, short_name
from mrc_core.figures.views.matching import MatchingViews
from mrc_core.figures.views.overview import overview_panel
from mrc_core.figures.views.reading import ReadingViews
from mrc_core.language import speaking
from mrc_core.text import tokenize
from mrc_core.trace.results import Prediction, Span
from samples import CRATES, GDP, MARKUP, MILL, SINGAPORE


def trace_of(question, passage, name="bidaf", **settings):
    return mrc_core.load(name, **settings).trace(question, passage)


def test_figures_hold_the_traces_own_numbers():
    trace = trace_of(*SINGAPORE)
    marks = {view.title: view().figure.data for view in views_of(trace).values()}
    assert (marks["Similarity"][0].z == trace["similarity"].values.T).all()
    assert (marks["C2Q attention"][0].z == trace["c2q"].values.T).all()
    assert (marks["Q2C attention"][0].y == trace["similarity"].values.max(1)).all()
    assert (marks["Q2C attention"][1].y == trace["q2c"].values).all()
    start, end = (bars.y for bars in marks["Start and end"])
    assert (start == trace["start"].values).all() and (end == trace["end"].values).all()
    expected = np.where(np.tri(10, k=-1), np.nan, np.outer(start, end))
    np.testing.assert_allclose(marks["Span grid"][0].z, expected, rtol=1e-5)


def test_plotly_is_spared_measuring_every_word_against_the_edge():
    layout = ReadingViews(trace_of(*MILL)).similarity().figure.layout
    assert layout.xaxis.ticklabeloverflow == layout.yaxis.ticklabeloverflow == "allow"


@pytest.mark.parametrize(
    ("case", "select"),
    [(("Who?", "Bo"), None), (MILL, "top:2"), (CRATES, None), (("Hot?", MARKUP), "tfidf:2")],
    ids=range(4),
)
def test_every_view_of_every_reader(reader, case, select):
    trace = trace_of(*case, reader.name, select=select)
    for build in views_of(trace).values():
        panel = build()
        layout = panel.figure.layout
        assert panel.caption and layout.xaxis.title.text and layout.yaxis.title.text
        assert panel.csv().count(b"\n") > len(panel.fields[0].axes[0])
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


def abstaining(trace):
    changes = {"no_answer_score": 0.9, "no_answer_threshold": 0.5}
    return replace(trace, prediction=replace(trace.prediction, **changes))


def marked(data, name):
    segments = data["texts"][1]["segments"]
    return "".join(text for text, _, classes in segments if name in classes.split())


def test_a_reader_that_abstains_still_shows_its_best_guess(tiny_qa):
    trace = abstaining(trace_of(*SINGAPORE))
    panel = ReadingViews(trace).pointers()
    data = prose(trace, panel)
    assert data["answers"][0]["abstains"] == "Probably not in the passage"
    assert marked(data, "guess") == trace.prediction.answers[0].text and not marked(data, "answer")
    assert "if there is one" in panel.caption
    assert (
        "the best guess" in views_of(abstaining(trace_of(*SINGAPORE, tiny_qa)))["Heads"]().caption
    )


def test_a_caption_gives_the_sums_of_what_is_drawn():
    long = trace_of(*CRATES)
    elsewhere = ReadingViews(long, focus=0).pointers()
    held = percent(float(elsewhere.figure.data[0].y.sum()))
    assert f"hold {held} of the start" in elsewhere.caption and "sums to" not in elsewhere.caption
    assert "Shown: words 1 to 120 of" in elsewhere.caption
    reader = mrc_core.load("bidaf")
    emptied = reader.trace(*SINGAPORE, edits=["silence:c2q:context=Asia", "off:q2c"])
    assert ReadingViews(emptied).c2q().caption.endswith("Each column sums to one, or is empty.")
    assert ReadingViews(emptied).q2c().caption.endswith("sum to 0, not to one.")


def test_the_overview_marks_the_stretch_that_is_drawn(tiny_qa):
    trace = trace_of(*CRATES, tiny_qa)
    away = 0 if trace.answer_window else len(CRATES[1]) - 1
    panel = views_of(trace, focus=away)["Question to passage"]()
    assert panel.stretch == trace.windows[trace.answer_window]
    assert "recorded only where" in overview_panel(trace, panel.stretch, focus=away).caption
    narrowed = trace_of(*CRATES, select="tfidf:100")
    caption = overview_panel(narrowed, ReadingViews(narrowed).pointers().stretch).caption
    assert f"given {len(narrowed['start'].values)} of the 1,509 words" in caption


def test_the_kept_sentence_of_a_long_passage_comes_first():
    panel = ReadingViews(trace_of(*CRATES, select="tfidf:1")).sentences()
    assert panel.figure.layout.yaxis.ticktext[0] == "The spare key is under the blue anchor."


def test_the_second_hop_fills_its_scales():
    trace = trace_of(*MILL, "ruminating")
    figure = views_of(trace)["Gates"]().figure
    moved, rewritten, units = figure.data
    assert (moved.y == trace["context_moved"].values).all()
    assert (rewritten.y == 1 - trace["context_gate"].values).all()
    chosen = [int(label) - 1 for label in figure.layout.yaxis3.ticktext]
    assert (units.z == 1 - trace["context_gate_units"].values.T[chosen]).all()
    assert figure.layout.yaxis2.range[1] == pytest.approx(1.25 * rewritten.y.max())
    assert figure.layout.coloraxis3.cmax == units.z.max()


def test_match_says_how_much_came_through_the_keyword_layer(matcher):
    trace = matcher.trace(*GDP)
    note = prose(trace, MatchingViews(trace).mask())["verdict"]["keywords"]
    assert note.startswith(f"{trace.prediction.keyword_share:.0%} of")
    assert percent(trace.prediction.score_without_keywords) in note


def test_slices_after_a_relu_share_a_scale_from_zero():
    trace = mrc_core.load("mv-lstm").trace(*SINGAPORE)
    scales = [view().figure.layout.coloraxis for view in views_of(trace).values()]
    assert {(scale.cmin, scale.cmax) for scale in scales} == {
        (0, trace["interaction"].values.max())
    }


def test_compare_names_its_columns_and_marks_every_answer(tiny_qa):
    traces = [trace_of(*MILL), trace_of(*MILL, tiny_qa)]
    panel = ComparingViews(traces).pointer("start")
    other = short_name(tiny_qa)
    header = panel.csv().decode("utf-8-sig").splitlines()[0].split(",")
    assert header[3:] == ["bidaf: start", f"{other}: start", f"{other} minus bidaf"]
    assert marked(prose(traces[0], panel, traces[1:]), "rival1") == traces[1].prediction.text


def test_a_list_of_passages_is_drawn_with_each_share():
    passages = [MILL[1], SINGAPORE[1]]
    trace = mrc_core.load("bidaf").trace(SINGAPORE[0], passages)
    shares = [passage.share for passage in trace.prediction.passages]
    assert list(trace.figure("Passages").data[0].x) == shares
    panel = views_of(trace)["start-and-end"]()
    data = prose(trace, panel)
    assert marked(data, "answer") == trace.prediction.text and data["shares"] == shares
    assert (marked(data, "opens-1"), marked(data, "opens-2")) == ("The", "Singapore")
    compared = ComparingViews([trace, trace]).pointer("start")
    for figure in (panel.figure, compared.figure):
        assert [line.x0 for line in figure.layout.shapes] == [len(tokenize(passages[0])) - 0.5]


def test_a_short_examples_matrix_fits_a_phone():
    phone = replace(LIGHT, width=360)
    layout = views_of(trace_of(*SINGAPORE), phone)["c2q"]().figure.layout
    assert layout.width <= 360 and layout.margin.l + layout.margin.r < 110
    trace = trace_of(*MILL)
    turned = views_of(trace, phone)["C2Q attention"]()
    assert turned.figure.layout.width <= 360 and "Each row sums to one" in turned.caption
    assert (turned.figure.data[0].z == trace["c2q"].values).all()


def test_a_handout_holds_both_passes_or_says_what_it_lacks():
    reader = mrc_core.load("ruminating")
    before, after = (reader.trace(*SINGAPORE, edits=edits) for edits in ((), "off:hop2"))
    page = handout_html(after, before, HandoutOptions(left_out=["The <pin> is left out."]))
    assert "<b>Before: Span grid.</b>" in page and "<b>After: Span grid.</b>" in page
    assert "nothing to draw for: Gates" in page and "The &lt;pin&gt; is left out." in page
    with pytest.raises(mrc_core.InputError, match="Give a trace"):
        mrc_core.save_html(after.prediction, "handout.html")


def test_a_view_is_found_by_its_id_or_its_english_title():
    trace = trace_of(*SINGAPORE)
    assert trace.views[:3] == ["Whole model", "Similarity", "C2Q attention"]
    assert trace.figure("c2q") == trace.figure("C2Q attention") != trace.figure()
    assert trace.figure() == trace.figure("Similarity")
    with pytest.raises(mrc_core.InputError, match="no Plotly figure.*Similarity"):
        trace.figure("Whole model")
    with pytest.raises(mrc_core.InputError, match="It has: Whole model, Similarity"):
        trace.figure("Heads")


def test_the_tint_leaves_out_words_of_grammar():
    trace = trace_of(*MILL)
    [tint] = prose(trace, views_of(trace)["similarity"]())["tints"]
    words = {f"context:{token.start}": token.text for token in tokenize(MILL[1])}
    tinted = {words[key] for key in tint["keys"]}
    assert {"mill", "built", "1820"} <= tinted and not tinted & {"The", "the", "was", "."}


@pytest.mark.parametrize(
    ("rival", "label"),
    [
        (Span("in Southeast Asia", 37, 54, 0.3), "Answer"),
        (Span("Singapore", 0, 9, 0.3), "Best guess"),
    ],
)
def test_an_answer_is_a_guess_unless_it_and_its_variants_are_likely(rival, label):
    trace = trace_of(*SINGAPORE)
    unsure = replace(trace, prediction=Prediction((Span("Southeast Asia", 40, 54, 0.35), rival)))
    assert prose(unsure, views_of(trace)["c2q"]())["answers"][0]["label"] == label


def test_a_yes_or_no_question_gets_a_sentence_and_no_span():
    trace = trace_of("Was the mill built in 1820?", MILL[1])
    data = prose(trace, views_of(trace)["c2q"]())
    assert "cannot say yes or no" in data["answers"][0]["abstains"]
    assert marked(data, "guess") == trace.prediction.evidence.text and not marked(data, "answer")


def test_readers_that_agree_are_not_marked_as_rivals():
    trace = trace_of(*SINGAPORE)
    data = prose(trace, ComparingViews([trace, trace]).pointer("start"), [trace])
    assert not marked(data, "rival1") and "mark" not in data["answers"][1]


def test_chinese_labels_stay_upright_and_are_called_characters():
    trace = mrc_core.load("keyword-bert-zh").trace("什么影响中国的GDP", "什么影响美国的GDP")
    with speaking("zh"):
        panel = views_of(trace)["attention"]()
    assert panel.figure.layout.xaxis.tickangle == 0
    assert panel.figure.layout.yaxis.title.text == "这个字…" and "关键词" in panel.caption
