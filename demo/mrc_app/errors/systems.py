"""Errors: choosing a system, which is a model with its settings or a file of predictions."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mrc_app.errors.choices import key_of
from mrc_app.state.session import keep, kept, put
from mrc_app.state.visitor import is_private
from mrc_app.widgets.display import literal
from mrc_app.widgets.models import model_title, offered, open_model
from mrc_app.widgets.work import computed, lane_for
from mrc_core.analysis.evaluate import default_model_for
from mrc_core.analysis.runs import RESPONSES, sample_texts, weights_of
from mrc_core.analysis.scoring.rows import has_unanswerable
from mrc_core.analysis.store.analyses import Analysis, Store, System, short_weights
from mrc_core.language import translatable, translate
from mrc_core.predictors.base import Reader
from mrc_core.tasks import Task
from mrc_core.text.selection import DEFAULT_THRESHOLD

_ROWS_FOR_SCRIPT = 500
_HIDDEN: dict[str, Any] = {"label_visibility": "collapsed"}
state = st.session_state


def system_title(system: System) -> str:
    if system.predictions:
        return translate(system.name) if system == RESPONSES else system.name
    title = str(replace(system, name=translate(model_title(system.name)), earlier=""))
    if not system.earlier:
        return title
    weights = short_weights(system.earlier)
    return translate("{model} (earlier weights {weights})", model=title, weights=weights)


def _listed(store: Store, analysis: Analysis) -> dict[str, System]:
    """The systems that have results on this file, then the models on offer."""
    systems = [system for system in store.runs(analysis) if not system.changes]
    systems += [System(name) for name in offered(analysis.task)]
    if analysis.task is Task.READING:
        systems += [System(name, f"dyn:{DEFAULT_THRESHOLD}") for name in offered(analysis.task)]
    return {str(system): system for system in systems}


def _typed(text: str) -> System:
    """A model that is not in the list, spelt as `str(System)` spells it."""
    name, *settings = text.split(" + ")
    abstain = None
    if settings and settings[-1] in ("abstain", "no-abstain"):
        abstain = settings.pop() == "abstain"
    return System(name.strip(), " + ".join(settings) or None, abstain=abstain)


def _system_box(label: str, key: str, systems: dict[str, System], **look: Any) -> System | None:
    chosen = keep(key)
    if chosen and chosen not in systems:
        systems = systems | {chosen: _typed(chosen)}
    chosen = st.selectbox(
        label,
        list(systems),
        format_func=lambda text: system_title(systems[text]) if text in systems else text,
        accept_new_options=is_private(),
        **look,
        **kept(key),
    )
    return systems.get(chosen) if chosen else None


def _default(store: Store, analysis: Analysis) -> System:
    """The system that was run last, or else the shipped model for the file's script."""
    runs = [system for system in store.runs(analysis) if not system.changes]
    if runs:
        return runs[-1]
    name = default_model_for(analysis.task, store.examples(analysis, 0, _ROWS_FOR_SCRIPT))
    names = offered(analysis.task)
    return System(name if name in names else names[0])


def choose_first(store: Store, analysis: Analysis) -> System:
    key = key_of("system", analysis)
    if not keep(key):
        put(key, str(_default(store, analysis)))
    system = _system_box(
        translate("Model or predictions"), key, _listed(store, analysis), width=250
    )
    return system or _default(store, analysis)


def choose_second(store: Store, analysis: Analysis, first: System) -> System | None:
    key = key_of("second", analysis)
    if keep(key) == str(first):
        state[key] = None
    others = _listed(store, analysis)
    others.pop(str(first), None)
    label = translate("Second model")
    return _system_box(label, key, others, index=None, placeholder=label, width=300, **_HIDDEN)


def model_of(analysis: Analysis, system: System) -> Any:
    return open_model(system.name, analysis.task, system.select)


def present_weights(store: Store, analysis: Analysis, system: System) -> str:
    """What a run of this system would record today."""
    texts = sample_texts(store, analysis) if system.select else []
    return weights_of(model_of(analysis, system), *texts)


def _abstains_by_default(store: Store, analysis: Analysis, model: Any) -> tuple[bool, str] | None:
    """With the reason. None for a model that cannot be told either way."""
    reader = getattr(model, "reader", model)  # behind a selector
    if reason := getattr(reader, "abstain_reason", None):
        return reader.can_abstain, reason
    if not getattr(reader, "can_abstain", False):
        return None
    unanswerable = computed(
        ("unanswerable", analysis.digest),
        lambda: has_unanswerable(store.examples(analysis)),
        lane_for(analysis.count),
    )
    if unanswerable:
        return True, translatable(
            "By default it may, as this file has questions without an answer."
        )
    return False, translatable(
        "By default it always answers, as every question of this file has an answer."
    )


def may_abstain(store: Store, analysis: Analysis, system: System) -> bool | None:
    """Whether the system may say "no answer" on this file. None if it has no such setting."""
    if system.abstain is not None or analysis.task is not Task.READING:
        return system.abstain
    default = _abstains_by_default(store, analysis, model_of(analysis, system))
    return default[0] if default else None


def show_abstaining(store: Store, analysis: Analysis, system: System) -> None:
    """The other setting is another system, with a run of its own."""
    if analysis.task is not Task.READING:
        return
    model = model_of(analysis, system)
    default = _abstains_by_default(store, analysis, model)
    if default is None:
        if isinstance(model, Reader):
            hint = translate(
                "It was not trained to, so it fails every question that has no answer."
            )
            st.toggle(translate("May abstain"), disabled=True, help=hint)
        return
    by_default, reason = default
    allowed = by_default if system.abstain is None else system.abstain
    flipped = replace(system, abstain=None if allowed != by_default else not allowed)
    state["may-abstain"] = allowed
    st.toggle(
        translate("May abstain"),
        key="may-abstain",
        help=literal(translate(reason)),
        on_change=put,
        args=[key_of("system", analysis), str(flipped)],
    )
