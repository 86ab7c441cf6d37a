"""From a model's name to the loaded model. Importing this file does not import torch."""

import os
import threading
from collections import OrderedDict
from importlib import import_module
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from mrc_core.errors import InputError
from mrc_core.files import read_stored
from mrc_core.files.paths import bundled
from mrc_core.predictors.transformer.hub import Progress, fetch
from mrc_core.text import language_of
from mrc_core.text.selection import Rule

SHIPPED = (
    "bidaf",
    "ruminating",
    "selector",
    "keyword-bert",
    "keyword-bert-zh",
    "mv-lstm",
    "mv-lstm-cosine",
    "mv-lstm-bilinear",
)
NEED_THE_HUB = ("keyword-bert-zh",)  # their frozen layers are downloaded on first use
CACHE_SIZE = 3  # models from the hub or from folders; the shipped ones are small and all stay
_TASK_NAMES = {
    "reading": "a reader",
    "selection": "a sentence selector",
    "matching": "a matcher",
    "ranking": "a ranker",
}
_TASKS = {"selector": "selection", "keyword-bert": "matching", "mv-lstm": "ranking"}
_KINDS = {
    "selector": ("selecting", "Selector"),
    "keyword-bert": ("matcher", "Matcher"),
    "mv-lstm": ("ranker", "Ranker"),
}


class ModelCache:
    """Keeps the most recently used models. Loading one never makes users of another wait."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._models: OrderedDict[tuple[str, int], Any] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def _held(self, key: tuple[str, int]) -> Any:
        with self._lock:
            if key in self._models:
                self._models.move_to_end(key)
            return self._models.get(key)

    def holds(self, name: str) -> bool:
        return self._held((name, _modified(name))) is not None

    def get(self, name: str, progress: Progress | None) -> Any:
        key = (name, _modified(name))
        if model := self._held(key):
            return model
        with self._lock:
            loading = self._loading.setdefault(name, threading.Semaphore())
        with loading:
            model = self._held(key) or _open(name, progress)
            with self._lock:
                self._models[key] = model
                while len(self._models) > self.size:
                    self._models.popitem(last=False)
        return model


_shipped, _others = ModelCache(len(SHIPPED)), ModelCache(CACHE_SIZE)


def _folder(name: str) -> Path:
    return bundled("assets") / name if name in SHIPPED else Path(os.path.expanduser(name))


def _modified(name: str) -> int:
    """Changes when a folder is trained on, so that the cache never serves old weights."""
    try:
        return (_folder(name.removeprefix("hf:")) / "config.json").stat().st_mtime_ns
    except (OSError, ValueError):
        return 0


def is_loaded(name: str) -> bool:
    """True if `load` would return at once."""
    return (_shipped if name in SHIPPED else _others).holds(name)


def matcher_for(*texts: str) -> str:
    """The shipped matcher for these texts' script."""
    return "keyword-bert-zh" if language_of(" ".join(texts)) == "Chinese" else "keyword-bert"


def task_of(name: str) -> str | None:
    """A model's task, found without loading it. None if the name is no model."""
    if name.startswith("hf:"):
        return "reading"
    if name in SHIPPED:
        return next((task for start, task in _TASKS.items() if name.startswith(start)), "reading")
    try:
        architecture = read_stored(_folder(name) / "config.json", "model").get("architecture")
    except ValueError:
        return None
    return _TASKS.get(str(architecture), "reading")


def _kind(architecture: str) -> Any:
    """The class that opens a model folder. Only its own module is imported."""
    module, name = _KINDS.get(architecture, ("recurrent", "RecurrentReader"))
    return getattr(import_module(f"mrc_core.predictors.{module}"), name)


def _open(name: str, progress: Progress | None) -> Any:
    if name.startswith("hf:"):
        from mrc_core.predictors.huggingface import HuggingFaceReader

        return HuggingFaceReader(name.removeprefix("hf:"), progress)
    folder = _folder(name)
    if not os.path.isfile(folder / "config.json"):
        raise InputError(
            f"There is no model {name!r}. Use {', '.join(SHIPPED)}, hf:<hub id or folder>, "
            "or a folder written by `mrc train`."
        )
    config = read_stored(folder / "config.json", "model")
    try:
        if frozen := config.get("frozen_from"):
            fetch(frozen["source"], progress)
        return _kind(config["architecture"]).from_folder(folder, config, name)
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / 'config.json'} is damaged ({error!r}).") from error


def load(
    name: str | os.PathLike[str],
    *,
    task: str | None = None,
    select: str | None = None,
    selector: str | os.PathLike[str] = "selector",
    progress: Progress | None = None,
) -> Any:
    """A shipped model, `hf:<hub id or folder>`, or a folder written by `mrc train`.

    `task` (reading, selection, matching or ranking) refuses a model of another kind. `select`
    (`top:K`, `dyn:TH` or `tfidf:K`) puts sentence selection in front of a reader.
    `progress(done, total)` is told of a download's bytes.
    """
    name = os.fspath(name)
    rule = None if select is None else Rule.parse(select)
    model = (_shipped if name in SHIPPED else _others).get(name, progress)
    needed = "reading" if rule else task
    if needed and model.task != needed:
        raise InputError(f"{name} is {_TASK_NAMES[model.task]}; this needs {_TASK_NAMES[needed]}.")
    if rule is None:
        return model
    from mrc_core.predictors.selecting import SelectingReader

    scorer = None if rule.kind == "tfidf" else load(selector, task="selection")
    return SelectingReader(model, rule, scorer)
