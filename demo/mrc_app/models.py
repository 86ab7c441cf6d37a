"""Which models a visitor may use, and running them once for each distinct request."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import streamlit as st

import mrc_core
from mrc_app.display import literal
from mrc_app.session import kept
from mrc_app.visitor import is_private as is_private
from mrc_app.work import attendance, computed, heavy, lane_for, quick
from mrc_core import InputError
from mrc_core.predictors.catalog import NEED_THE_HUB, SHIPPED, is_loaded, task_of
from mrc_core.predictors.transformer.hub import HUB_MODELS
from mrc_core.serving import listed_models
from mrc_core.text import check_reading_input
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction, Ranking

QUICK_CHARACTERS = 3_000
BY_SCRIPT = "Choose by script"


def offered(task: str) -> list[str]:
    private = is_private()
    hub = [f"hf:{name}" for name in HUB_MODELS if private]
    shipped = [name for name in SHIPPED if private or name not in NEED_THE_HUB]
    names = dict.fromkeys([*shipped, *listed_models(), *hub])
    return [name for name in names if task_of(name) == task]


def choose_model(task: str, key: str, first: Sequence[str] = (), **look: Any) -> str | None:
    """The list of models. The host may also type a hub id or a folder into it."""
    options, typing = [*first, *offered(task)], is_private()
    return st.selectbox(
        "Model", options, accept_new_options=typing, **look, **kept(key, options[0])
    )


def open_model(name: str, task: str, select: str | None = None) -> Any:
    """Load a model, showing any download. A typed hub id needs no `hf:`."""
    if name not in offered(task):
        if not is_private():
            raise InputError("This server offers only the models in the list.")
        name = name.strip()
        if "/" in name and task == "reading" and task_of(name) is None:
            name = f"hf:{name}"
    if is_loaded(name):
        return mrc_core.load(name, task=task, select=select)
    # The hub client reports from threads of its own, which may not draw; so this one watches.
    seen = [0, 0]

    def note(done: int, total: int) -> None:
        seen[:] = done, total

    pool = ThreadPoolExecutor(1)
    loading = pool.submit(mrc_core.load, name, task=task, select=select, progress=note)
    pool.shutdown(wait=False)
    place = st.empty()
    with attendance.resting():
        while wait([loading], timeout=0.3).not_done:
            done, total = seen
            if done < total:
                text = f"Downloading {name}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
                place.progress(done / total, literal(text))
            else:
                place.progress(1.0 if total else 0.0, literal(f"Loading {name}…"))
    place.empty()
    return loading.result()


def run_model(
    name: str, task: str, method: str, *inputs: Any, select: str | None = None, **settings: Any
) -> tuple[Any, float]:
    """A model's method, and the seconds that it took when it was computed."""
    model = open_model(name, task, select)
    given = {key: value for key, value in sorted(settings.items()) if value is not None}
    values = [getattr(own, "fingerprint", own) for own in (*inputs, *given.values())]
    texts = [text for own in inputs for text in (own if isinstance(own, tuple) else [own])]
    size = sum(len(text) for text in texts if isinstance(text, str))

    def timed() -> tuple[Any, float]:
        began = time.perf_counter()
        return getattr(model, method)(*inputs, **given), time.perf_counter() - began

    key = (model.name, model.weights, select, method, *given, *values)
    small = model.name in SHIPPED and model.name not in NEED_THE_HUB and size <= QUICK_CHARACTERS
    return computed(key, timed, quick if small else heavy, "Running the model")


def read(
    name: str, question: str, passage: str, select: str | None = None, **settings: Any
) -> tuple[Trace[Prediction], float]:
    """A reader's trace, and the seconds that it took when it was computed."""
    check_reading_input(question, passage)
    return run_model(name, "reading", "trace", question, passage, select=select, **settings)


def traced(name: str, task: str, *inputs: Any, **settings: Any) -> Trace[Any]:
    return run_model(name, task, "trace", *inputs, **settings)[0]


def rank(name: str, question: str, candidates: tuple[str, ...], k: int, **settings: Any) -> Ranking:
    return run_model(name, "ranking", "rank", question, candidates, k, **settings)[0]


def bank_of(texts: tuple[str, ...]) -> Any:
    from mrc_core.keywords.search import Bank

    return computed(("bank", texts), lambda: Bank(texts), lane_for(len(texts)), "Indexing")
