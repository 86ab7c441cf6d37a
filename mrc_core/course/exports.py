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

from mrc_core.course import markup
from mrc_core.course.calculations import calculation_for
from mrc_core.course.worked import WorkedStep, worked_steps
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import FONT, LIGHT
from mrc_core.figures.export.handout import PLOT_CONFIG, heading_html
from mrc_core.figures.prose import html_table, page_language, static
from mrc_core.language import translate
from mrc_core.lessons import glossary
from mrc_core.lessons.parts import Desk, Exercise, Lesson, Shown, Step

# The page holds each figure twice, and the browser draws the one for its screen.
_WIDE, _NARROW = replace(LIGHT, width=860), replace(LIGHT, width=358)
_LINES_TO_WRITE_ON = '<div class="mrc-blank"></div>'


@dataclass(frozen=True)
class _Task:
    """One numbered item: its HTML on the worksheet, and in the key."""

    question: str
    material: str
    solution: Sequence[str]


def _own_file(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def _document(title: str, body: str) -> str:
    return Template(_own_file("page.html")).substitute(
        title=escape(title),
        language=page_language(),
        font=FONT,
        css=static("prose.css") + _own_file("page.css"),
        body=body,
    )


def _formula_html(step: Step) -> str:
    if not step.formula:
        return ""
    # latex2mathml knows no `gathered`; a matrix of one column is set the same way.
    mathml = convert(step.translated_formula.replace("{gathered}", "{matrix}"), display="block")
    return f'<div class="mrc-formula" tabindex="0">{mathml}</div>'


def _opening(lesson: Lesson, desk: Desk) -> str:
    """The texts that everything was computed from."""
    texts = "".join(
        f'<dt>{escape(translate(box.label))}</dt><dd dir="auto">{escape(desk.texts[box.key])}</dd>'
        for box in dict.fromkeys(lesson.all_inputs)
    )
    return f"<dl>{texts}</dl>"


def _panels(shown: Shown) -> list[Panel]:
    return [shown.panel, shown.also] if shown.also else [shown.panel]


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


def _section_html(lesson: Lesson, worked: WorkedStep, narrow: Shown, number: int) -> str:
    step, shown = worked.step, worked.shown
    parts = [
        f"<h2>{escape(translate(step.title))}</h2><p>{glossary.with_hints(step.text)}</p>",
        _formula_html(step),
        markup.terms_html(lesson, step, shown.shapes),
        '<div class="mrc-prose"></div>',
        markup.paragraphs(markup.notices_of(shown.trace)) if shown.trace else "",
        markup.finding_html(shown),
        markup.working_html(shown.working) if shown.working else "",
        _figures_html(shown, "wide"),
        _figures_html(narrow, "narrow"),
        _exercise_html(worked.exercise) if worked.exercise else "",
    ]
    return f'<section class="mrc-step" id="step-{number}">{"".join(parts)}</section>'


def _drawing(shown: Shown) -> dict[str, Any]:
    # A click computes nothing without the server, so its hint is left out.
    texts = markup.texts_of(shown.trace, replace(shown, hint=None)) if shown.trace else None
    figures = [json.loads(panel.figure.to_json()) for panel in _panels(shown)]
    return {"texts": texts, "figures": figures}


def lesson_html(lesson: Lesson, desk: Desk) -> str:
    """Every step of a lesson on the desk's texts, as one page with the app's hovering."""
    steps = worked_steps(lesson, replace(desk, palette=_WIDE, picked=()))
    phone = replace(desk, palette=_NARROW, picked=())
    contents = sections = ""
    drawings = []
    for number, worked in enumerate(steps):
        narrow = worked.step.show(phone)
        contents += f'<a href="#step-{number}">{escape(lesson.label(worked.step))}</a>'
        sections += _section_html(lesson, worked, narrow, number)
        drawings.append({"wide": _drawing(worked.shown), "narrow": _drawing(narrow)})
    note = translate(
        "Every number here was computed from these texts. To change them, or to work out another "
        "cell, open the lesson in MRC Lens."
    )
    data = json.dumps([drawings, PLOT_CONFIG]).replace("<", "\\u003c")  # no text can end the script
    script = static("prose.js") + static("picture.js") + static("save.js") + _own_file("page.js")
    body = (
        f"{_opening(lesson, desk)}<p>{escape(note)}</p><nav>{contents}</nav>{sections}"
        f"<script>{get_plotlyjs()}</script><script>{script}\ndrawSteps(...{data});</script>"
    )
    return _document(translate("Lesson: {name}", name=translate(lesson.title)), body)


def _lettered(exercise: Exercise) -> dict[str, str]:
    """Each option with a letter before it; after Z they are numbered."""
    marks = [*ascii_uppercase, *map(str, range(27, len(exercise.options) + 1))]
    return {option: f"({marks[i]}) {option}" for i, option in enumerate(exercise.options)}


def _tasks(lesson: Lesson, worked: WorkedStep) -> Iterator[_Task]:
    shown, exercise = worked.shown, worked.exercise
    if calculation := calculation_for(lesson.title, worked.step.name, shown):
        table = html_table(calculation.header, calculation.rows)
        table = f'<div class="mrc-scroll" tabindex="0">{table}</div>'
        yield _Task(calculation.task, table + _LINES_TO_WRITE_ON, calculation.solution)
    elif not exercise:
        question = translate(
            "Look at the figure “{title}” on the screen. Write down what it shows here.",
            title=shown.panel.title,
        )
        yield _Task(question, _LINES_TO_WRITE_ON, shown.finding.split("\n"))
    if exercise:
        options = _lettered(exercise)
        boxes = "".join(f"<span>☐ {escape(option)}</span>" for option in options.values())
        right = " / ".join(options[option] for option in exercise.right)
        material = f'<div class="mrc-options">{boxes}</div>'
        yield _Task(exercise.question, material, [right, exercise.reveal])


def worksheet_and_key_html(lesson: Lesson, desk: Desk) -> tuple[str, str]:
    """Two pages to print, with the same numbered tasks. Only the second holds any solution."""
    steps = worked_steps(lesson, replace(desk, palette=_WIDE, picked=()))
    blanks = (translate("Student's name"), translate("Date"))
    sheet = f'<div class="mrc-signature">{markup.paragraphs(blanks)}</div>'
    key = _opening(lesson, desk)
    sheet += key
    number = 0
    told = None
    for worked in steps:
        step = worked.step
        heading = f"<section><h2>{escape(translate(step.title))}</h2>"
        sheet += heading + _formula_html(step)
        if step.text != told:
            sheet += markup.paragraphs([translate(step.text)])
        told = step.text
        key += heading
        for task in _tasks(lesson, worked):
            number += 1
            asked = f'<div class="mrc-task"><p><b>{number}.</b> {escape(task.question)}</p>'
            sheet += f"{asked}{task.material}</div>"
            key += f'{asked}<div class="mrc-finding">{markup.paragraphs(task.solution)}</div></div>'
        sheet += "</section>"
        key += "</section>"
    name = translate(lesson.title)
    return (
        _document(translate("Worksheet: {name}", name=name), sheet),
        _document(translate("Answer key: {name}", name=name), key),
    )
