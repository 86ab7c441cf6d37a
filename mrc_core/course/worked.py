"""A whole lesson worked out on one set of texts, for the exports."""

from dataclasses import dataclass
from typing import Any

from mrc_core import work
from mrc_core.course import COURSE
from mrc_core.errors import InputError
from mrc_core.language import current_language
from mrc_core.lessons.parts import Desk, Exercise, Lesson, Shown, Step
from mrc_core.lessons.snapshots import open_snapshot
from mrc_core.notices import as_message
from mrc_core.predictors.catalog import load


@dataclass(frozen=True)
class WorkedStep:
    step: Step
    shown: Shown
    exercise: Exercise | None


def run_directly(
    model: str, request: str, *inputs: Any, select: str | None = None, **settings: Any
) -> Any:
    """`Desk.run` with no queue and no cache."""
    if request == "snapshot":
        return open_snapshot(model).trace(*inputs)
    return getattr(load(model, select=select), request)(*inputs, **settings)


def lesson_and_desk(title: str, **texts: str) -> tuple[Lesson, Desk]:
    """A lesson with its own examples, and `texts` in place of those with the same key."""
    if title not in COURSE:
        raise InputError(
            "There is no lesson “{title}”. Use one of: {items}.",
            title=title,
            items=", ".join(COURSE),
        )
    language = current_language() if COURSE[title].reads_chinese else "en"
    defaults = {box.key: box.example(language) for box in COURSE[title].all_inputs}
    if unknown := sorted(texts.keys() - defaults.keys()):
        raise InputError(
            "This lesson has no text “{key}”. It has: {items}.",
            key=unknown[0],
            items=", ".join(defaults),
        )
    return COURSE[title], Desk(run_directly, {**defaults, **texts})


def worked_steps(lesson: Lesson, desk: Desk) -> list[WorkedStep]:
    steps = []
    for step in lesson.steps:
        work.pause()
        try:
            exercise = step.exercise(desk) if step.exercise else None
            steps.append(WorkedStep(step, step.show(desk), exercise))
        except InputError as error:
            raise InputError(
                "In the step “{step}”: {error}", step=as_message(step.name), error=error
            ) from error
    return steps
