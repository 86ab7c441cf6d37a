"""A lesson as files that need no server: one page, and a worksheet with its key."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from importlib.resources import files
from string import Template, ascii_uppercase
from typing import Any

from latex2mathml.converter import convert
from plotly.offline import get_plotlyjs

from mrc_core import work
from mrc_core.course import markup
from mrc_core.course.tasks import task_for
from mrc_core.errors import InputError
from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import FONT, LIGHT
from mrc_core.figures.export.handout import PLOT_CONFIG, heading_html
from mrc_core.figures.prose import html_table, page_language
from mrc_core.language import translate
from mrc_core.lessons import glossary
from mrc_core.lessons.exercises import Exercise
from mrc_core.lessons.parts import Desk, Lesson, Shown, Step

# The page holds each figure twice, and the browser draws the one for its screen.
_WIDE, _NARROW = replace(LIGHT, width=860), replace(LIGHT, width=358)
_LINES_TO_WRITE_ON = '<div class="mrc-blank"></div>'


@dataclass(frozen=True)
class _Item:
    """One numbered item: its question, the HTML under it on the worksheet, and its solution."""

    question: str
    material: str
    solution: Sequence[str]


@dataclass(frozen=True)
class _Worked:
    """A step on one set of texts. If it refuses them, `shown` is None and `refusal` says why."""

    step: Step
    shown: Shown | None
    exercise: Exercise | None = None
    refusal: str = ""


def _worked(step: Step, desk: Desk) -> _Worked:
    work.pause()
    try:
        shown = step.show(replace(desk, palette=_WIDE, picked=()))
    except InputError as error:
        refusal = translate("This step cannot be worked out. {error}", error=error)
        return _Worked(step, None, refusal=refusal)
    try:
        return _Worked(step, shown, step.exercise(desk) if step.exercise else None)
    except InputError:  # it looks ahead to a step that refuses its text, and says so there
        return _Worked(step, shown)


def _own_file(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def _document(title: str, body: str) -> str:
    return Template(_own_file("page.html")).substitute(
        title=escape(title),
        language=page_language(),
        font=FONT,
        css=browser_styles() + _own_file("page.css"),
        body=body,
    )


def _formula_html(step: Step) -> str:
    if not step.formula:
        return ""
    # latex2mathml knows no `gathered`; a matrix of one column is set the same way.
    mathml = convert(glossary.formula_of(step).replace("{gathered}", "{matrix}"), display="block")
    return f'<div class="mrc-formula" tabindex="0">{mathml}</div>'


def _opening(lesson: Lesson, desk: Desk) -> str:
    """The texts that everything was computed from."""
    texts = "".join(
        f'<dt>{escape(translate(box.label))}</dt><dd dir="auto">{escape(desk.texts[box.key])}</dd>'
        for box in lesson.all_inputs
    )
    return f"<dl>{texts}</dl>"


def _panels(shown: Shown) -> list[Panel]:
    return [panel for panel in (shown.panel, shown.also) if panel]


def _figures_html(shown: Shown, screen: str) -> str:
    place = '<div class="mrc-scroll" tabindex="0"><div></div></div>'
    panels = (f'<div class="mrc-panel">{heading_html(p)}{place}</div>' for p in _panels(shown))
    return f'<div class="mrc-{screen}">{"".join(panels)}</div>'


def _exercise_html(exercise: Exercise) -> str:
    """Each option opens to say whether the model did that."""
    options = ""
    for option in exercise.options:
        verdict = markup.verdict_html(exercise, option)
        options += f"<details><summary>{escape(option)}</summary>{verdict}</details>"
    return f'<div class="mrc-exercise">{markup.prediction_html(exercise)}{options}</div>'


def _section_html(lesson: Lesson, worked: _Worked, narrow: Shown | None) -> str:
    step, shown = worked.step, worked.shown
    parts = [
        f"<h2>{escape(translate(step.title))}</h2><p>{glossary.with_hints(step.text)}</p>",
        _formula_html(step),
        markup.terms_html(lesson, step, shown.shapes if shown else ""),
    ]
    if shown and narrow:
        parts += [
            '<div class="mrc-prose"></div>',
            markup.paragraphs(markup.notices_of(shown.trace)) if shown.trace else "",
            _figures_html(shown, "wide"),
            _figures_html(narrow, "narrow"),
            markup.finding_html(shown),
            markup.working_html(shown.working) if shown.working else "",
            _exercise_html(worked.exercise) if worked.exercise else "",
        ]
    else:
        parts.append(markup.paragraphs([worked.refusal]))
    return f'<section class="mrc-step" id="step-{step.id}">{"".join(parts)}</section>'


def _drawing(shown: Shown) -> dict[str, Any]:
    texts = markup.texts_of(shown.trace, shown) if shown.trace else None
    figures = [json.loads(panel.figure.to_json()) for panel in _panels(shown)]
    return {"texts": texts, "figures": figures}


def lesson_html(lesson: Lesson, desk: Desk) -> str:
    """Every step of a lesson on the desk's texts, as one interactive page."""
    lesson = lesson.on(desk)
    contents = sections = ""
    drawings = {}
    for step in lesson.steps:
        worked, narrow = _worked(step, desk), None
        if shown := worked.shown:
            narrow = step.show(replace(desk, palette=_NARROW, picked=()))
            drawings[step.id] = {
                "wide": _drawing(shown),
                "narrow": _drawing(narrow),
                "models": [lesson.outline(step, desk), markup.model_of(step, shown)],
            }
        contents += f'<a href="#step-{step.id}">{escape(lesson.label(step))}</a>'
        sections += _section_html(lesson, worked, narrow)
    note = translate(
        "Every number here was computed from these texts. To change them, open the lesson in MRC "
        "Lens."
    )
    data = json.dumps([drawings, PLOT_CONFIG]).replace("<", "\\u003c")  # no text can end the script
    script = browser_script() + _own_file("page.js")
    body = (
        f"{_opening(lesson, desk)}<p>{escape(note)}</p><nav>{contents}</nav>{sections}"
        f"<script>{get_plotlyjs()}</script><script>{script}\ndrawSteps(...{data});</script>"
    )
    return _document(translate("Lesson: {name}", name=translate(lesson.title)), body)


def _lettered(exercise: Exercise) -> dict[str, str]:
    """Each option with a letter before it; after Z they are numbered."""
    marks = [*ascii_uppercase, *map(str, range(27, len(exercise.options) + 1))]
    return {option: f"({marks[i]}) {option}" for i, option in enumerate(exercise.options)}


def _items(lesson: Lesson, worked: _Worked) -> Iterator[_Item]:
    exercise = worked.exercise
    if worked.shown and (task := task_for(lesson.id, worked.step.id, worked.shown)):
        table = html_table(task.table[0], task.table[1:]) if task.table else ""
        material = f'<div class="mrc-scroll" tabindex="0">{table}</div>' if table else ""
        yield _Item(task.question, material + _LINES_TO_WRITE_ON, task.solution)
    if exercise:
        options = _lettered(exercise)
        boxes = "".join(f"<span>☐ {escape(option)}</span>" for option in options.values())
        right = " / ".join(options[option] for option in exercise.right)
        material = f'<div class="mrc-options">{boxes}</div>'
        yield _Item(exercise.question, material, [right, exercise.reveal])


def worksheet_and_key_html(lesson: Lesson, desk: Desk) -> tuple[str, str]:
    """Two pages to print, with the same numbered tasks. Only the second holds any solution."""
    lesson = lesson.on(desk)
    blanks = (translate("Student's name"), translate("Date"))
    sheet = f'<div class="mrc-signature">{markup.paragraphs(blanks)}</div>'
    key = _opening(lesson, desk)
    sheet += key
    number = 0
    told = None
    for step in lesson.steps:
        worked = _worked(step, desk)
        items = list(_items(lesson, worked))
        heading = f"<section><h2>{escape(translate(step.title))}</h2>"
        if worked.refusal:
            heading += markup.paragraphs([worked.refusal])
        tasks = solutions = ""
        for item in items:
            number += 1
            asked = f'<div class="mrc-task"><p><b>{number}.</b> {escape(item.question)}</p>'
            tasks += f"{asked}{item.material}</div>"
            solution = markup.paragraphs(item.solution)
            solutions += f'{asked}<div class="mrc-finding">{solution}</div></div>'
        if step.text != told or items:
            text = markup.paragraphs([translate(step.text)])
            sheet += f"{heading}{_formula_html(step)}{text}{tasks}</section>"
        if items or worked.refusal:
            key += f"{heading}{solutions}</section>"
        told = step.text
    name = translate(lesson.title)
    return (
        _document(translate("Worksheet: {name}", name=name), sheet),
        _document(translate("Answer key: {name}", name=name), key),
    )
