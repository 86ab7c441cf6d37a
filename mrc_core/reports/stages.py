"""The stages from documents to an answer, as HTML: what was retrieved, kept and answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from mrc_core.documents import Hit, Stages
from mrc_core.figures.draw import captions
from mrc_core.figures.draw.theme import LIGHT, MUTED, PASSAGE, QUESTION, START, Palette
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.language import translate
from mrc_core.tasks import Task
from mrc_core.text.passages import split_passages
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction, Span

_BEFORE_ANSWER = 50  # characters shown before the answer in a closed row
_STYLE = Path(__file__).parent / "static" / "stages.css"


@dataclass(frozen=True)
class _Row:
    hit: Hit
    share: float | None = None  # None if the reader was not given it
    answer: Span | None = None  # with offsets in this passage


def _rows(stages: Stages, trace: Trace[Prediction]) -> list[_Row]:
    """The reader's passages are matched by their text, since the user may have left some out."""
    prediction = trace.prediction.split()
    read = split_passages(trace.text("context"))
    shares = [passage.share for passage in prediction.passages] or [1.0]
    best = prediction.answers[0] if prediction.answers else None
    rows = []
    position = 0
    for hit in stages.retrieved:
        if hit.kept and read[position : position + 1] == [hit.passage.text]:
            has_answer = best is not None and best.in_passage and best.passage == position
            share = shares[position] if position < len(shares) else None
            rows.append(_Row(hit, share, best if has_answer else None))
            position += 1
        else:
            rows.append(_Row(hit))
    return rows


def _outcome(rows: Sequence[_Row], prediction: Prediction) -> tuple[str, str]:
    places = [row.hit.passage.place_at(row.answer.start).label for row in rows if row.answer]
    if prediction.abstains:
        detail = translate("in those read")
        if places:
            detail = translate("best guess from {place}", place=places[0])
        return translate("Probably no answer"), detail
    if not places:
        return translate("Answered"), translate("in words that no passage has")
    return translate("Answered"), translate("from {place}", place=places[0])


def _steps(stages: Stages, rows: Sequence[_Row], prediction: Prediction, picker: str) -> str:
    searched = translate("{count:,} passages", count=stages.searched)
    if stages.searched == 1:
        searched = translate("1 passage")
    files = translate("in {count:,} files", count=stages.files)
    if stages.files == 1:
        files = translate("in 1 file")
    retrieved = translate("{count} retrieved", count=len(stages.retrieved))
    kept = translate("{count} kept", count=len(stages.kept))
    kept_by = translate("BM25's best")
    if stages.picker:
        kept_by = translate("by {model}", model=picker)
    steps = [
        (searched, files, MUTED),
        (retrieved, translate("by BM25, on shared words"), PASSAGE),
        (kept, kept_by, QUESTION),
        (*_outcome(rows, prediction), START),
    ]
    items = [
        f'<li style="--colour:{colour}"><b>{title}</b><span>{escape(detail)}</span></li>'
        for title, detail, colour in steps
    ]
    return f"<ol>{''.join(items)}</ol>"


def _bar(label: str, length: float, colour: str) -> str:
    bar = f'<i style="width:{100 * length:.1f}%;background:{colour}"></i>'
    return f'<span class="bar">{label}{bar}</span>'


def _marked(text: str, answer: Span | None, first: int = 0) -> str:
    if answer is None:
        return escape(text[first:])
    before, after = text[first : answer.start], text[answer.end :]
    return f"{escape(before)}<mark>{escape(text[answer.start : answer.end])}</mark>{escape(after)}"


def _score_bar(stages: Stages, score: float) -> str:
    """A selector's score is a probability. A reranker's has no unit, so its bar is relative."""
    if stages.picker_task is Task.SELECTION:
        return _bar(f"{score:.1%}", score, QUESTION)
    scores = [hit.score or 0.0 for hit in stages.retrieved]
    spread = max(scores) - min(scores)
    return _bar(f"{score:.2f}", (score - min(scores)) / spread if spread else 1.0, QUESTION)


def _row_html(stages: Stages, row: _Row) -> str:
    hit = row.hit
    highest = max(other.bm25 for other in stages.retrieved) or 1.0
    bars = [_bar(f"#{hit.rank} · {hit.bm25:.2f}", hit.bm25 / highest, PASSAGE)]
    if hit.score is not None:
        bars.append(_score_bar(stages, hit.score))
    if row.share is not None:
        bars.append(_bar(f"{row.share:.1%}", row.share, START))
    else:
        reason = translate("left out") if hit.kept else translate("not read")
        bars.append(f'<span class="bar">{reason}</span>')
    text = hit.passage.text
    if row.answer and row.answer.start > _BEFORE_ANSWER:
        opening = "…" + _marked(text, row.answer, row.answer.start - _BEFORE_ANSWER)
    else:
        opening = _marked(text, row.answer)
    attributes = " open" if row.answer else ""
    if not hit.kept:
        attributes += ' class="dropped"'
    return (
        f'<details{attributes}><summary><span class="text">'
        f'<span class="place">{escape(translate(hit.passage.label))}</span>'
        f'<span class="opening">{opening}</span></span>{"".join(bars)}</summary>'
        f"<p>{_marked(text, row.answer)}</p></details>"
    )


def stages_html(
    stages: Stages, trace: Trace[Prediction], palette: Palette = LIGHT, picker: str | None = None
) -> str:
    """`trace` is the reader's on `stages.passages`. `picker` is a title for `stages.picker`."""
    rows = _rows(stages, trace)
    headings = [translate("BM25 rank and score"), translate("Reader's share")]
    if stages.picker:
        selects = stages.picker_task is Task.SELECTION
        headings.insert(1, translate("Best sentence") if selects else translate("Reranker"))
    head = "".join(f"<span>{heading}</span>" for heading in headings)
    body = [_row_html(stages, row) for row in rows]
    if len(rows) > len(stages.kept):
        divider = translate("Retrieved, but not kept")
        body.insert(len(stages.kept), f'<div class="divider">{divider}</div>')
    head = f'<span class="text">{translate("Passage")}</span>{head}'
    colours = f"--line:{palette.faint};--hover:{palette.sequential[0]};--muted:{MUTED}"
    return (
        f"<style>{_STYLE.read_text('utf-8')}</style>"
        f'<div class="stages" style="--bars:{len(headings)};--answer:{START}44;{colours}">'
        f"{_steps(stages, rows, trace.prediction, picker or stages.picker or '')}"
        f'<div class="head">{head}</div>{"".join(body)}</div>'
    )


def stages_caption(stages: Stages) -> str:
    notes = [translate("Each row is a retrieved passage; open it to read it.")]
    if stages.picker_task is Task.SELECTION:
        notes.append(translate("The selector gives a passage the score of its best sentence."))
    elif stages.picker:
        notes.append(
            translate("A reranker's scores have no unit: its bars run from lowest to highest.")
        )
    notes.append(
        translate("The reader sees only the kept ones, and its shares of them sum to one.")
    )
    return captions.paragraph(*notes)


def stages_csv(stages: Stages, trace: Trace[Prediction]) -> bytes:
    header = ["file", "page", "line", "bm25_rank", "bm25", "score", "kept", "share", "answer"]
    table: list[Sequence[object]] = [[*header, "passage"]]
    for row in _rows(stages, trace):
        hit, passage = row.hit, row.hit.passage
        answer = row.answer.text if row.answer and not trace.prediction.abstains else ""
        place = passage.place_at(row.answer.start) if row.answer else passage.place
        scores = [hit.rank, hit.bm25, hit.score, hit.kept, row.share]
        table.append([*place.fields.values(), *scores, answer, passage.text])
    return csv_bytes(table)
