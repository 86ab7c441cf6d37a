"""What traces and results show in a notebook, and the course's own notebook."""

import json
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import mrc_core
from mrc_core.course.checking import Checker
from samples import CRATES, GDP, MARKUP, MILL, SINGAPORE

NOTEBOOK = Path(__file__).parents[1] / "docs" / "build-attention.ipynb"
SOLUTIONS = [
    "return (H @ w1)[:, None] + U @ w2 + H * w3 @ U.T",
    "return np.exp(S) / np.exp(S).sum(1, keepdims=True)",
    "return np.exp(S.max(1)) / np.exp(S.max(1)).sum()",
    "spans = [(i, j) for i in range(len(end)) for j in range(i, min(i + limit, len(end)))]\n"
    "    return max(spans, key=lambda span: start[span[0]] * end[span[1]])",
]


@pytest.mark.slow
def test_the_course_notebook_runs_with_a_solution_and_stays_small():
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    opening, *tasks = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell, solution in zip(tasks, SOLUTIONS, strict=True):
        cell.source = cell.source.replace("pass  # your code", solution)
    NotebookClient(notebook, timeout=300).execute()
    assert all("Right: " in cell.outputs[0].data["text/plain"] for cell in tasks)
    [shown] = (output.data["text/html"] for output in opening.outputs if "data" in output)
    assert "Southeast Asia" in shown and len(json.dumps(opening.outputs)) < 150_000


def test_a_wrong_step_is_shown_where_it_is_wrong():
    check = Checker(*SINGAPORE)
    with pytest.raises(AssertionError, match="returns nothing yet"):
        check.q2c(lambda S: None)
    with pytest.raises(AssertionError, match=r"shape \(5, 10\)"):
        check.c2q(lambda S: S.T)
    with pytest.raises(AssertionError, match="At “.+ × .+” you have"):
        check.c2q(lambda S: np.exp(S) / np.exp(S).sum(0))
    with pytest.raises(AssertionError, match=r"the best span is \[1, 1\]"):
        check.best_span(lambda start, end, limit: (start.argmax(), end.argmax()))


def test_a_long_passages_trace_displays_in_under_half_a_megabyte():
    from mrc_core.figures.export.notebook import trace_outputs

    trace = mrc_core.load("bidaf").trace(CRATES[0], CRATES[1] * 5)
    outputs = trace_outputs(trace, "Similarity")
    assert outputs[1]["application/vnd.plotly.v1+json"]["data"][0]["type"] == "heatmap"
    assert len(json.dumps(outputs)) < 500_000
    assert len(trace._repr_html_()) < 500_000 < len(trace.handout()._repr_html_())


def test_results_have_short_reprs_and_readable_tables(matcher):
    reader = mrc_core.load("bidaf")
    trace = reader.trace(*MILL)
    frame = pd.DataFrame([{"question": MILL[0], "context": MILL[1], "answer": "Edda Thorn"}])
    shown = [
        (trace.prediction, "<td>Edda Thorn</td>"),
        (trace, "Edda Thorn"),
        (mrc_core.importance(reader, trace), "<td>built</td>"),
        (mrc_core.importance(reader, trace, against="Barley"), "Margin of “Edda Thorn” over"),
        (mrc_core.evaluate(frame, reader), "<td>100.0</td>"),
        (matcher.predict(*GDP), "Keywords of the first: "),
        (mrc_core.load("mv-lstm").rank(MILL[0], [MARKUP]), "&lt;b&gt;x&lt;/b&gt;"),
    ]
    for result, expected in shown:
        assert len(repr(result)) < 120 and "\n" not in repr(result)
        assert expected in result._repr_html_()
    assert repr(trace["c2q"]) == "<Field 'c2q' (context: 35, question: 5)>"


def test_the_texts_of_a_trace_draw_themselves_as_text(page):
    passage = MARKUP + " It's </script> &amp; more."
    page.set_content(mrc_core.load("bidaf").trace("What is $4?", passage)._repr_html_())
    expect(page.locator(".mrc-context")).to_have_text(passage)
    page.locator(".mrc-question .mrc-word").first.hover()
    expect(page.locator(".mrc-legend")).to_contain_text("for “What”")
    expect(page.locator("[data-stage=similarity] [data-key='question:0']")).to_have_text("What")
