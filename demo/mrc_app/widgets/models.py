"""Which models a visitor may use, and running them once for each distinct request."""

import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, TypeVar, overload

import streamlit as st

import mrc_core
from mrc_app.state.settings import BY_SCRIPT, Setting
from mrc_app.state.visitor import is_private
from mrc_app.widgets.display import literal
from mrc_app.widgets.work import computed, heavy, quick
from mrc_core import InputError
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.keywords.search import Bank
from mrc_core.language import translatable, translate
from mrc_core.predictors import catalog
from mrc_core.predictors.limits import is_quick
from mrc_core.predictors.protocols import (
    MatchingModel,
    Model,
    RankingModel,
    ReadingModel,
    SelectionModel,
)
from mrc_core.serving import listed_models
from mrc_core.tasks import Task
from mrc_core.text import check_reading_input
from mrc_core.text.selection import Rule
from mrc_core.trace import Trace
from mrc_core.trace.results import Prediction, Ranking
from mrc_core.work import Cancelled, WorkQueue, report

Result = TypeVar("Result")

WITH_SELECTOR = " + selector"  # after a reader's name, on Compare
_QUICK_BANK_CHARACTERS = 100_000
_loading = WorkQueue(turn=0.5)  # apart from the others, so that a download holds up no answer


def offered(task: str) -> list[str]:
    """The models in a page's list. A guest gets none that would start a download."""
    if is_private():
        names = [*catalog.SHIPPED, *listed_models(), *catalog.offered(task)]
    else:
        names = [*catalog.SHIPPED, *listed_models()]
    return [name for name in dict.fromkeys(names) if task in catalog.tasks_of(name)]


def comparable_readers() -> list[str]:
    """Compare's list: every reader, and the shipped ones again behind the sentence selector."""
    readers = offered(Task.READING)
    return [*readers, *(name + WITH_SELECTOR for name in readers if name in catalog.SHIPPED)]


def model_title(name: str) -> str:
    if name.endswith(WITH_SELECTOR):
        return translate(
            "{reader} + selector", reader=model_title(name.removesuffix(WITH_SELECTOR))
        )
    return translate(catalog.title_of(name)).removeprefix(catalog.HUB_PREFIX)


def model_for_script(task: Task, *texts: str) -> str:
    """The shipped model for these texts' language, if this visitor is offered it."""
    name = catalog.default_model(task, *texts)
    return name if name in offered(task) else catalog.default_model(task)


def choose_model(task: Task, setting: Setting, *texts: str) -> str:
    """The list of models. It follows the texts' language until the visitor chooses another model.

    On the host's own machine, a Hugging Face id or a folder can be typed into it.
    """
    if setting.value == BY_SCRIPT:
        setting.put(None)
    fitting = model_for_script(task, *texts)
    chosen = st.selectbox(
        translate("Model"),
        offered(task),
        format_func=model_title,
        accept_new_options=is_private(),
        label_visibility="collapsed",
        **setting.suggested(fitting),
    )
    return chosen or fitting


def rule_title(select: str) -> str:
    """A selection rule such as "dyn:0.98", in words."""
    rule = Rule.parse(select)
    if rule.kind == "dyn":
        return translate("threshold {value:g}", value=rule.value)
    if rule.kind == "tfidf":
        return translate("the best {count:g} by TF-IDF", count=rule.value)
    return translate("the best {count:g}", count=rule.value)


@overload
def open_model(
    name: str, task: Literal[Task.READING], select: str | None = None, abstain: bool | None = None
) -> ReadingModel: ...
@overload
def open_model(name: str, task: Literal[Task.SELECTION]) -> SelectionModel: ...
@overload
def open_model(name: str, task: Literal[Task.MATCHING]) -> MatchingModel: ...
@overload
def open_model(name: str, task: Literal[Task.RANKING]) -> RankingModel: ...
@overload
def open_model(
    name: str, task: str, select: str | None = None, abstain: bool | None = None
) -> Model: ...
def open_model(
    name: str, task: str, select: str | None = None, abstain: bool | None = None
) -> Model:
    """Load a model, showing any download. A typed hub id needs no `hf:`."""
    if name not in offered(task):
        if not is_private():
            raise InputError("This server offers only the models in the list.")
        name = name.strip()
        if "/" in name and not catalog.tasks_of(name):
            name = catalog.HUB_PREFIX + name
    load = partial(mrc_core.load, name, task=task, select=select, abstain=abstain)
    if not catalog.is_loaded(name):
        doing = literal(translate("Loading {model}", model=model_title(name)))
        computed(("loading", name, task), partial(_load_and_report, load), _loading, doing)
    return load()


def _load_and_report(load: Callable[..., Model]) -> None:
    """The hub client reports from threads of its own, so the job watches them and passes it on."""
    downloaded = (0, 0)  # bytes so far, and in all
    is_wanted = True

    def note(done: int, total: int) -> None:
        nonlocal downloaded
        if not is_wanted:
            raise Cancelled
        downloaded = (done, total)

    pool = ThreadPoolExecutor(1)
    loading = pool.submit(load, progress=note)
    pool.shutdown(wait=False)
    try:
        while wait([loading], timeout=0.3).not_done:
            report(*downloaded)
    finally:
        is_wanted = False
    loading.result()


def cache_key(value: Hashable) -> Hashable:
    """What stands for an input or a setting in the key of a result."""
    return value.fingerprint if isinstance(value, Dictionary) else value


def _timed_call(
    model: Model,
    method: Callable[..., Result],
    inputs: Sequence[Any],
    settings: dict[str, Any],
    variant: Sequence[Any] = (),
) -> tuple[Result, float]:
    """A model's method, run in the queue that fits its cost, and the seconds that it took.

    `inputs` start with the question and its text or texts. `variant` is what tells this model from
    others of its name and weights.
    """
    from mrc_core.predictors.devices import on_one_thread  # the page begins before torch is loaded

    settings = {key: value for key, value in sorted(settings.items()) if value is not None}
    values = map(cache_key, (*inputs, *settings.values()))
    key = (model.name, model.weights, model.task, *variant, method.__name__, *settings, *values)

    question, others = inputs[:2]
    texts = [others] if isinstance(others, str) else others
    lane = quick if model.name in catalog.SHIPPED and is_quick(question, texts) else heavy

    def timed() -> tuple[Result, float]:
        with on_one_thread() if lane is quick else nullcontext():
            began = time.perf_counter()
            result = method(*inputs, **settings)
            return result, time.perf_counter() - began

    return computed(key, timed, lane, translatable("Running the model"))


def read(
    name: str,
    question: str,
    passage: str,
    select: str | None = None,
    abstain: bool | None = None,
    **settings: Any,
) -> tuple[Trace[Prediction], float]:
    """A reader's trace, and the seconds that it took when it was computed."""
    check_reading_input(question, passage)
    reader = open_model(name, Task.READING, select, abstain)
    return _timed_call(
        reader, reader.trace_or_result, (question, passage), settings, [select, abstain]
    )


def traced(
    name: str, task: str, *inputs: Any, select: str | None = None, **settings: Any
) -> Trace[Any]:
    """A model's trace. That of a model which records nothing holds its result alone."""
    model = open_model(name, task, select)
    return _timed_call(model, model.trace_or_result, inputs, settings, [select, None])[0]


def rank(
    name: str, question: str, candidates: tuple[str, ...], k: int | None = None, **settings: Any
) -> Ranking:
    ranker = open_model(name, Task.RANKING)
    return _timed_call(ranker, ranker.rank, (question, candidates), {"k": k, **settings})[0]


def bank_of(texts: tuple[str, ...]) -> Bank:
    """A BM25 index."""
    characters = sum(map(len, texts))
    lane = quick if characters + 50 * len(texts) <= _QUICK_BANK_CHARACTERS else heavy
    return computed(
        ("bank", texts), lambda: Bank(texts), lane, translatable("Indexing"), 20 * characters
    )
