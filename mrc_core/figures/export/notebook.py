"""Traces and results as a notebook shows them. Nothing here embeds Plotly's script of 5 MB."""

import html
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.draw.captions import edit_lines, percent
from mrc_core.figures.export.naming import view_id, view_titles
from mrc_core.figures.headlines import keyword_note, result_line
from mrc_core.figures.prose import html_table, prose
from mrc_core.figures.views import views_of
from mrc_core.figures.whole.description import WHOLE_MODEL, WholeModel
from mrc_core.trace import Trace
from mrc_core.trace.results import Match, Prediction, Ranking, Relevance

MOST_ROWS = 10
WHOLE_HEIGHT = 460
# The last two classes keep a notebook from typesetting what stands between two dollar signs.
_CLASSES = "mrc-notebook tex2jax_ignore mathjax_ignore"
_STYLE = """
.mrc-notebook { max-width: 1100px; }
.mrc-notebook .mrc-table { margin: 8px 0; }
.mrc-notebook .mrc-table :is(th, td) { text-align: left; }
"""
# The figure is the cell's next output, so the texts look for it in all of the cell's outputs.
_MOUNT = """
for (const root of document.querySelectorAll(".mrc-notebook > [data-drawn]")) {
  const { texts, whole } = JSON.parse(root.dataset.drawn);
  const scope = root.closest(".jp-OutputArea") ?? root.parentElement;
  delete root.dataset.drawn;
  mountProse(root, texts, scope);
  if (whole) mountWhole(root.nextElementSibling, whole, scope);
}
"""


@dataclass(frozen=True, repr=False)
class Html:
    """A page for a notebook to show."""

    markup: str

    def _repr_html_(self) -> str:
        return self.markup

    def __repr__(self) -> str:
        return f"<Html of {len(self.markup):,} characters>"


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def _block(content: str) -> str:
    return f'<div class="{_CLASSES}"><style>{_STYLE}</style>{content}</div>'


def first_rows(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """A table of the first few rows, which says how many there are."""
    table = html_table(header, rows[:MOST_ROWS]) if rows else ""
    if len(rows) > MOST_ROWS:
        table += _paragraphs([f"The first {MOST_ROWS} of {len(rows):,}."])
    return table


def _texts(trace: Trace[Any], view: str, drawn: dict[str, Any], heading: str = "") -> str:
    """The block that draws the texts and, if `drawn` holds it, the whole model."""
    # Where scripts do not run, as in an untrusted notebook, the result's line stays in place.
    line = _paragraphs([f"{trace.model}: {_headline(trace.prediction)}"])
    data = html.escape(json.dumps(drawn, ensure_ascii=False, separators=(",", ":")), quote=False)
    data = data.replace("'", "&#39;")
    below = _paragraphs([*edit_lines(trace), *trace.prediction.notices]) + heading
    if others := ", ".join(title for code, title in view_titles(trace).items() if code != view):
        below += f"<p><small>Also for <code>show</code>: {html.escape(others)}.</small></p>"
    style = f".jp-OutputArea:has(.mrc-notebook), .mrc-notebook {{{browser_styles()}}}"
    jobs = ["prose", "whole"] if "whole" in drawn else ["prose"]
    return _block(
        f"<style>{style}</style><div data-drawn='{data}'>{line}</div><div></div>{below}"
        f"<script>(() => {{{browser_script(*jobs)}{_MOUNT}}})();</script>"
    )


def texts_html(trace: Trace[Any]) -> str:
    """The result, the texts and the whole model."""
    picture = WholeModel(trace.joined())
    texts = prose(picture.trace, picture.panel(), with_score=True)
    whole = picture.description() | {"height": WHOLE_HEIGHT}
    return _texts(trace, WHOLE_MODEL, {"texts": texts, "whole": whole})


def trace_outputs(trace: Trace[Any], view: str | None = None) -> list[dict[str, Any]]:
    """A view's outputs, by media type. A Plotly figure is a second one, for the notebook."""
    code = view_id(trace, view)
    if code == WHOLE_MODEL:
        return [{"text/html": texts_html(trace), "text/plain": repr(trace)}]
    panel = views_of(trace)[code]()
    heading = f"<p><b>{html.escape(panel.title)}.</b> {html.escape(panel.caption)}</p>"
    texts = _texts(trace, code, {"texts": prose(trace, panel, with_score=True)}, heading)
    figure = json.loads(panel.figure.to_json())
    return [
        {"text/html": texts, "text/plain": repr(trace)},
        {
            "application/vnd.plotly.v1+json": {**figure, "config": {"responsive": False}},
            "text/plain": "If no figure is drawn here, use the trace's handout().",
        },
    ]


def _headline(result: Prediction | Match | Relevance) -> str:
    if isinstance(result, Relevance):
        return f"Score {result.score:z.2f}"
    return result_line(result)


@singledispatch
def result_html(result: object) -> str:
    """A result as a headline and a short table."""
    return _block(_paragraphs([repr(result)]))


def summary_html(headline: str, table: str = "", remarks: Iterable[str] = ()) -> str:
    """A bold headline above a table, which is HTML, and remarks, which are text."""
    return _block(f"<p><b>{html.escape(headline)}</b></p>{table}{_paragraphs(remarks)}")


@result_html.register
def _prediction_html(prediction: Prediction) -> str:
    header = ["Answer", "Probability", "Characters"]
    if prediction.passages:
        header.append("Passage index")
    rows = []
    for span in prediction.answers:
        place = f"{span.start}–{span.end}" if span.in_passage else "not in the passage"
        row: list[Any] = [span.text, percent(span.score), place]
        if prediction.passages:
            row.append(span.passage if span.in_passage else "")
        rows.append(row)
    remarks = list(prediction.notices)
    if prediction.no_answer_score is not None and not prediction.abstains:
        remarks.insert(0, f"No answer: {percent(prediction.no_answer_score)}.")
    return summary_html(result_line(prediction), first_rows(header, rows), remarks)


@result_html.register
def _match_html(verdict: Match) -> str:
    remarks = []
    for name, keywords in (("first", verdict.keywords_a), ("second", verdict.keywords_b)):
        if keywords:
            remarks.append(f"Keywords of the {name}: {', '.join(k.text for k in keywords)}.")
    if note := keyword_note(verdict):
        remarks.append(note)
    return summary_html(result_line(verdict), remarks=[*remarks, *verdict.notices])


@result_html.register
def _ranking_html(ranking: Ranking) -> str:
    rows = [(ranked.text, f"{ranked.score:z.2f}", ranked.index) for ranked in ranking.ranking]
    table = first_rows(("Candidate", "Score", "Index"), rows)
    return summary_html("Candidates, best first", table, ranking.notices)
