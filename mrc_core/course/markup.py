"""The HTML that the Learn page and the exports share. All text is escaped here."""

from collections.abc import Sequence
from html import escape
from typing import Any

from mrc_core.figures.draw.captions import bold_lead, titled
from mrc_core.figures.draw.theme import token_key
from mrc_core.figures.export.handout import export_button
from mrc_core.figures.prose import prose
from mrc_core.figures.whole import whole_model
from mrc_core.figures.whole.description import WHOLE_MODEL, WholeModel
from mrc_core.language import translate
from mrc_core.lessons import glossary
from mrc_core.lessons.exercises import Exercise
from mrc_core.lessons.parts import Lesson, Shown, Step
from mrc_core.notices import Notice
from mrc_core.trace import Trace


def paragraphs(lines: Sequence[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def finding_html(shown: Shown) -> str:
    lines = [shown.finding, *filter(None, shown.remarks)]
    return f'<div class="mrc-finding">{paragraphs(lines)}</div>'


def working_html(working: Sequence[str]) -> str:
    title, *lines = working
    return f'<div class="mrc-working">{bold_lead(title)} {"<br>".join(map(escape, lines))}</div>'


def prediction_html(exercise: Exercise) -> str:
    lead = bold_lead(translate("Predict"))
    return f'<div class="mrc-lesson">{lead} {escape(exercise.question)}</div>'


def verdict_html(exercise: Exercise, guess: str) -> str:
    is_right = guess in exercise.right
    verdict = translate("Right.") if is_right else translate("Wrong.")
    return f'<div class="mrc-finding"><b>{verdict}</b> {escape(exercise.reveal)}</div>'


def terms_html(lesson: Lesson, step: Step, shapes: str) -> str:
    """The step's signs, sizes and new terms. Empty if it has none."""
    notes = {translate("Symbols"): glossary.signs_of(step), translate("Size here"): shapes}
    lines = "".join(
        f"<div>{titled(f'<b>{escape(name)}</b>', escape(meaning))}</div>"
        for name, meaning in (notes | glossary.new_terms(lesson, step)).items()
        if meaning
    )
    return f'<div class="mrc-terms">{lines}</div>' if lines else ""


def texts_of(trace: Trace[Any], shown: Shown) -> dict[str, Any]:
    """What prose.js draws above a step's figure."""
    panel = shown.panel or WholeModel(trace).panel()
    data: dict[str, Any] = prose(trace, panel)
    data |= {"hint": "", "step": panel.title, "verdict": None}
    if "written" not in data:  # the step's own sentence gives the result
        data["answers"] = None
    if shown.focus:
        data["focus"] = token_key(shown.focus)
    if not shown.marked:
        for text in data["texts"]:
            for segment in text["segments"]:
                segment[2] = segment[2].replace("answer", "").replace("guess", "")
    return data


def model_of(step: Step, shown: Shown) -> dict[str, Any] | None:
    """What whole.js draws for a step whose figure is the model's picture, else None."""
    if shown.panel or not shown.trace:
        return None
    model = whole_model(shown.trace, step.stages, shown.cell)
    drawn = [stage for stage in model["stages"] if stage["name"] in step.stages]
    if drawn:  # the outline shows where they are in the model
        main = min(drawn, key=lambda stage: step.stages.index(stage["name"]))
        model |= {"stages": drawn, "idea": main["says"]}
    return model | {"exporter": export_button(WHOLE_MODEL, model["title"])}


def _without_advice(notice: str) -> str:
    """A notice about language advises another model, which a lesson does not offer."""
    if isinstance(notice, Notice) and notice.code == "other-language":
        return translate(
            "{model} knows {language} only, and this is not its language.", **notice.values
        )
    return translate(notice)


def notices_of(trace: Trace[Any]) -> list[str]:
    return list(dict.fromkeys(map(_without_advice, trace.prediction.notices)))
