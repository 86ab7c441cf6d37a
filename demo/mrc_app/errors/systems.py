"""Errors: choosing a system, which is a model with its options or a file of answers."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.errors.choices import HIDDEN_LABEL, choice
from mrc_app.state.session import digest
from mrc_app.state.settings import Setting
from mrc_app.state.visitor import is_private
from mrc_app.widgets.models import model_title, offered, open_model, rule_title
from mrc_core.analysis.evaluate import default_model_for
from mrc_core.analysis.judging.judge import WORDS, Judge
from mrc_core.analysis.runs import RESPONSES, weights_of
from mrc_core.analysis.scoring.rows import writes_answers
from mrc_core.analysis.store.analyses import Analysis, Store, System, short_weights
from mrc_core.language import translatable, translate
from mrc_core.predictors.protocols import Model
from mrc_core.tasks import Task
from mrc_core.text.selection import DEFAULT_THRESHOLD

_SELECTION = f"dyn:{DEFAULT_THRESHOLD}"
_ROWS_FOR_SCRIPT, _ROWS_FOR_SELECTOR = 500, 50  # that tell the script, for a model and a selector
_ABSTAINING = {
    "auto": (None, translatable("Automatic")),
    "yes": (True, translatable("Allowed")),
    "no": (False, translatable("Never")),
}
_JUDGE_TITLES = {
    "default": translatable("By meaning (a model, downloaded once)"),
    WORDS: translatable("By words (no download)"),
    "": translatable("Literal match, as it was saved"),
}


def _selection_title(select: str) -> str:
    if not select:
        return translate("the whole passage")
    if select == _SELECTION:
        return translate("selected sentences")
    return translate("selected sentences ({rule})", rule=rule_title(select))


def system_title(system: System) -> str:
    """The system's name and options in words. Its changes and its judge are shown elsewhere."""
    if system.predictions:
        return translate(system.name) if system.name == RESPONSES.name else system.name
    title = model_title(system.name)
    if system.select:
        title = translate("{model} on {text}", model=title, text=_selection_title(system.select))
    if system.abstain is True:
        title = translate("{model}, may abstain", model=title)
    if system.abstain is False:
        title = translate("{model}, always answering", model=title)
    if system.changes:
        title = translate("{model}, changed", model=title)
    if system.earlier:
        weights = short_weights(system.earlier)
        title = translate("{model} (earlier weights {weights})", model=title, weights=weights)
    return title


def _id(system: System) -> str:
    """A plain model's id is its name, so that the host can type one into the list."""
    return system.name if system == System(system.name) else digest(system.as_stored())


def _plain(system: System) -> System:
    """The system without its options. Those of earlier weights can no longer be chosen."""
    return system if system.earlier else System(system.name, predictions=system.predictions)


def _saved(store: Store, analysis: Analysis) -> list[System]:
    """The systems that have results on this file as it is, the latest last."""
    return [system for system in store.runs(analysis) if not system.changes]


def _system_box(label: str, setting: Setting, systems: list[System], **look: Any) -> System | None:
    by_id = {_id(system): system for system in systems}
    if (typed := setting.value) and typed not in by_id:
        by_id[typed] = System(typed.strip())
    chosen = st.selectbox(
        label,
        list(by_id),
        format_func=lambda key: system_title(by_id[key]) if key in by_id else key,
        accept_new_options=is_private(),
        **look,
        **HIDDEN_LABEL,
        **setting.widget(),
    )
    return by_id.get(chosen or "")


def put_first(analysis: Analysis, system: System) -> None:
    choice("model", analysis).put(_id(_plain(system)))


def choose_first(store: Store, analysis: Analysis) -> System:
    """Without its options. It starts as the system that ran last, or the model for the script."""
    setting = choice("model", analysis)
    saved, names = _saved(store, analysis), offered(analysis.task)
    if not setting.value and saved:
        title = choice("system", analysis).value  # how the first release kept this choice
        put_first(analysis, next((each for each in saved if str(each) == title), saved[-1]))
    elif not setting.value:
        name = default_model_for(analysis.task, store.examples(analysis, 0, _ROWS_FOR_SCRIPT))
        setting.put(name if name in names else names[0])
    systems = [*map(_plain, saved), *map(System, names)]
    label = translate("Model or predictions")
    return _system_box(label, setting, systems, width=250) or systems[0]


def choose_second(store: Store, analysis: Analysis, first: System) -> System | None:
    """It gets the first one's judge, so that the two are judged alike."""
    others = [*_saved(store, analysis), *map(System, offered(analysis.task))]
    if analysis.task is Task.READING and not first.predictions and not first.earlier:
        others.append(replace(first, select=first.select or _SELECTION))
    unjudged = [other if other.earlier else replace(other, judge="") for other in others]
    same = (first, replace(first, judge=""))
    setting = choice("second-model", analysis)
    if setting.value in map(_id, same):
        setting.put(None)
    label = translate("Second model")
    others = [other for other in unjudged if other not in same]
    second = _system_box(label, setting, others, index=None, placeholder=label, width=300)
    if second and not second.earlier and _needs_a_judge(store, analysis, second):
        return replace(second, judge=first.judge or Judge().name)
    return second


def model_of(analysis: Analysis, system: System) -> Model:
    return open_model(system.name, analysis.task, system.select)


def present_weights(store: Store, analysis: Analysis, system: System) -> str:
    """What a run of this system would record today."""
    sample = store.examples(analysis, 0, _ROWS_FOR_SELECTOR) if system.select else []
    texts = [text for item in sample for text in (item.question, item.context[:200])]
    return weights_of(model_of(analysis, system), *texts)


def _needs_a_judge(store: Store, analysis: Analysis, system: System) -> bool:
    """Whether its answers need a judge. Saved rows tell, so that they open without their model."""
    if analysis.task is not Task.READING:
        return False
    for other, run in store.runs(analysis).items():
        if (other.name, other.predictions) == (system.name, system.predictions) and run.done:
            return store.is_free_text(run)
    return system.predictions or writes_answers(model_of(analysis, system))


def judge_setting(analysis: Analysis, system: System) -> Setting:
    return choice(f"judge-{digest(system.name)}", analysis)


def _choose_judge(store: Store, analysis: Analysis, system: System, menu: Any) -> str:
    """Rows that were saved before there was a judge stay as they are until one is chosen."""
    runs = store.runs(analysis)
    used = [other.judge for other in runs if _plain(other) == _plain(system) and runs[other].done]
    judges = list(dict.fromkeys([Judge().name, "default", WORDS, *used]))
    return menu.radio(
        translate("Judge of written answers"),
        judges,
        format_func=lambda judge: (
            translate(_JUDGE_TITLES[judge]) if judge in _JUDGE_TITLES else judge
        ),
        **judge_setting(analysis, system).among(judges, "" if set(used) == {""} else None),
    )


def choose_options(store: Store, analysis: Analysis, system: System, menu: Any) -> System:
    """The system with the options that are chosen in `menu`. Each set has a run of its own."""
    if analysis.task is not Task.READING or system.earlier:
        return system
    writes = _needs_a_judge(store, analysis, system)
    saved = [other for other in _saved(store, analysis) if _plain(other) == system]
    latest = saved[-1] if saved else system
    name = digest(system.name)
    if not system.predictions:
        rules = list(dict.fromkeys(["", _SELECTION, *(other.select or "" for other in saved)]))
        select = menu.radio(
            translate("The model reads"),
            rules,
            format_func=_selection_title,
            **choice(f"select-{name}", analysis).among(rules, latest.select),
        )
        system = replace(system, select=select or None)
    if writes:
        return replace(system, judge=_choose_judge(store, analysis, system, menu))
    if not system.predictions:
        last = next(key for key, (value, _) in _ABSTAINING.items() if value is latest.abstain)
        abstaining = menu.radio(
            translate("Saying “no answer”"),
            list(_ABSTAINING),
            format_func=lambda key: translate(_ABSTAINING[key][1]),
            horizontal=True,
            help=translate(
                "Automatic lets a shipped reader say so if the file has unanswerable questions, "
                "and any other reader if it was trained to."
            ),
            **choice(f"abstain-{name}", analysis).among(_ABSTAINING, last),
        )
        system = replace(system, abstain=_ABSTAINING[abstaining][0])
    return system
