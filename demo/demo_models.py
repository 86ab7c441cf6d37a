"""Which models a visitor may use, and running them once for each distinct request."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import streamlit as st

import mrc_core
from demo_display import literal
from mrc_core import InputError
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.readers.catalog import NEED_THE_HUB, SHIPPED, task_of
from mrc_core.readers.hub import HUB_MODELS
from mrc_core.results import Prediction, Ranking
from mrc_core.serving import is_loopback, listed_models
from mrc_core.text import check_reading_input
from mrc_core.trace import Trace

BY_CONTENT: Any = {Dictionary: lambda dictionary: dictionary.fingerprint}


def is_private() -> bool:
    """True if only this machine can connect, so the visitor may name folders and downloads."""
    return is_loopback(st.get_option("server.address"))


def offered(task: str) -> list[str]:
    hub = [f"hf:{name}" for name in HUB_MODELS if is_private()]
    shipped = [name for name in SHIPPED if is_private() or name not in NEED_THE_HUB]
    names = dict.fromkeys([*shipped, *listed_models(), *hub])
    return [name for name in names if task_of(name) == task]


def open_model(name: str, task: str, select: str | None = None) -> Any:
    """Load a model, showing any download. A typed hub id needs no `hf:`."""
    if name not in offered(task):
        if not is_private():
            raise InputError("This server offers only the models in the list.")
        name = name.strip()
        if "/" in name and task == "reading" and task_of(name) is None:
            name = f"hf:{name}"
    # The hub client reports from threads of its own, which may not draw; so this one watches.
    seen = [0, 0]

    def note(done: int, total: int) -> None:
        seen[:] = done, total

    pool = ThreadPoolExecutor(1)
    loading = pool.submit(mrc_core.load, name, task=task, select=select, progress=note)
    pool.shutdown(wait=False)
    place = st.empty()
    while wait([loading], timeout=0.3).not_done:
        done, total = seen
        if done < total:
            text = f"Downloading {name}: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
            place.progress(done / total, literal(text))
        else:
            place.progress(1.0 if total else 0.0, literal(f"Loading {name}…"))
    place.empty()
    return loading.result()


@st.cache_resource(max_entries=24, show_spinner=False, hash_funcs=BY_CONTENT)
def _timed(_model: Any, identity: tuple[Any, ...], method: str, *inputs: Any) -> tuple[Any, float]:
    """Results are frozen, so visitors who ask the same thing can share one."""
    began = time.perf_counter()
    return getattr(_model, method)(*inputs), time.perf_counter() - began


def read(
    name: str, question: str, passage: str, select: str | None = None
) -> tuple[Trace[Prediction], float]:
    """A reader's trace, and the seconds that it took when it was computed."""
    check_reading_input(question, passage)
    model = open_model(name, "reading", select)
    with st.spinner("Reading…"):
        return _timed(model, (model.name, model.weights, select), "trace", question, passage)


def traced(name: str, task: str, *inputs: Any) -> Trace[Any]:
    model = open_model(name, task)
    return _timed(model, (model.name, model.weights), "trace", *inputs)[0]


def rank(name: str, question: str, candidates: tuple[str, ...], k: int) -> Ranking:
    model = open_model(name, "ranking")
    with st.spinner("Ranking…"):
        return _timed(model, (model.name, model.weights), "rank", question, candidates, k)[0]


@st.cache_resource(max_entries=8, show_spinner=False)
def bank_of(texts: tuple[str, ...]) -> Any:
    from mrc_core.keywords.search import Bank

    return Bank(texts)
