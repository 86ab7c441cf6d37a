"""From a model's name to the loaded model. Importing this file does not import torch."""

import copy
import inspect
import os
import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, overload

from cachetools import LRUCache, cached

from mrc_core.errors import InputError
from mrc_core.files import parse_json, read_stored, read_text
from mrc_core.language import Message
from mrc_core.notices import as_message
from mrc_core.predictors.hub.download import (
    Progress,
    fetch,
    id_and_revision,
    local_folder,
)
from mrc_core.predictors.hub.opening import copy_pretrained, open_pretrained, opening
from mrc_core.predictors.own import Function, HasTask, completed
from mrc_core.predictors.protocols import (
    MatchingModel,
    Model,
    RankingModel,
    ReadingModel,
    SelectionModel,
)
from mrc_core.predictors.query import Selection
from mrc_core.predictors.registry import (
    ARCHITECTURES,
    EXTRACTIVE_TRANSFORMER,
    REGISTERED,
    Architecture,
    architecture,
    for_transformers,
)
from mrc_core.predictors.shipped import (
    shipped_configs,
    shipped_folder,
    shipped_language,
    shipped_title,
)
from mrc_core.tasks import Task
from mrc_core.text import language_of
from mrc_core.text.selection import Rule

HUB_PREFIX = "hf:"
_HUB_ADDRESS = "https://huggingface.co/"
CACHE_SIZE = 3  # models from the hub or from folders; the shipped ones are small and all stay

# A name, a folder, a loaded model, a transformers model, or a function that answers questions.
ModelSource = str | os.PathLike[str] | Model | Callable[..., Any] | HasTask


def _place_in_lists(name: str) -> tuple[int, bool, int, str]:
    """By task, English first, then in the registry's order."""
    entry = ARCHITECTURES.get(shipped_configs()[name].get("architecture", ""))
    if entry is None:
        return len(Task), False, 0, name
    other_language = shipped_language(name) != "English"
    return list(Task).index(entry.task), other_language, list(ARCHITECTURES).index(entry.name), name


SHIPPED = tuple(sorted(shipped_configs(), key=_place_in_lists))


def _cache_key(name: str, progress: Progress | None = None) -> Hashable:
    """Changes when a name is registered again or a folder is written to."""
    if name in REGISTERED:
        return REGISTERED[name]
    try:
        files = [path.stat() for path in _folder(name.removeprefix(HUB_PREFIX)).iterdir()]
        return name, frozenset((file.st_mtime_ns, file.st_size) for file in files)
    except (OSError, ValueError):
        return name


def _folder(name: str) -> Path:
    return shipped_folder(name) if name in SHIPPED else Path(os.path.expanduser(name))


def _open(name: str, progress: Progress | None) -> Any:
    if name in REGISTERED:
        return _open_registered(name)
    if name.startswith(HUB_PREFIX):
        source = name.removeprefix(HUB_PREFIX)
        folder = fetch(source, progress)
        kind = _hub_architecture(folder)
        return kind.predictor_class()(open_pretrained(source, kind.auto_class, folder=folder))
    folder = _folder(name)
    if not os.path.isfile(folder / "config.json"):
        raise InputError(_no_such_model(name))
    config = read_stored(folder / "config.json", "model")
    try:
        predictor = architecture(config["architecture"]).predictor_class()
        if frozen := config.get("frozen_from"):
            fetch(frozen["source"], progress)
        return completed(predictor.from_folder(folder, config, name))
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "{path} is damaged ({cause}).", path=folder / "config.json", cause=repr(error)
        ) from error


def _no_such_model(name: str) -> str:
    if name in ARCHITECTURES and ARCHITECTURES[name].network:
        return Message(
            "There is no model {name!r}, only an architecture. Train it with `mrc train {name}`, "
            "and name the folder that is written.",
            name=name,
        )
    return Message(
        "There is no model {name!r}. Use {choices}, hf:<hub id or folder>, or a folder written by "
        "`mrc train`.",
        name=name,
        choices=", ".join([*SHIPPED, *REGISTERED]),
    )


def _open_registered(name: str) -> Any:
    registration = REGISTERED[name]
    try:
        source = registration.factory()
    except Exception as error:  # the user's factory may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            "The factory of {name} failed ({cause}).", name=name, cause=cause
        ) from error
    if source == name:
        raise InputError("The factory of {name} returns its own name.", name=name)
    model = load(source, task=registration.task)
    if model.name != name:  # results are cached and stored under a model's name
        model = copy.copy(model)
        model.name = name
    return model


def _hub_architecture(folder: Path) -> Architecture:
    path = folder / "config.json"
    try:
        classes = [str(name) for name in parse_json(read_text(path), str(path))["architectures"]]
    except (InputError, KeyError, TypeError):  # opening the model then says what is wrong
        classes = []
    return for_transformers(classes, folder)


def _known_hub_architecture(source: str) -> Architecture:
    """As far as this machine knows without a download."""
    if folder := local_folder(source):
        return _hub_architecture(folder)
    hub_id, revision = id_and_revision(source)
    for entry in ARCHITECTURES.values():
        if hub_id in entry.offered:
            return entry
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(hub_id, "config.json", revision=revision)
    except ValueError:  # not a hub id, which `load` will say
        config = None
    if isinstance(config, str):
        return _hub_architecture(Path(config).parent)
    return EXTRACTIVE_TRANSFORMER


def _keeping(size: int) -> Any:
    """`_open` with a cache. Callers of one model wait for a single load, and no others do."""
    return cached(LRUCache(size), _cache_key, condition=threading.Condition())(_open)


_open_shipped = _keeping(max(len(SHIPPED), 1))
_open_other = _keeping(CACHE_SIZE)


def is_loaded(name: str) -> bool:
    """True if `load` would return at once."""
    return _cache_key(name) in (_open_shipped if name in SHIPPED else _open_other).cache


def tasks_of(name: str) -> tuple[Task, ...]:
    """What a model does, its main task first. Empty if the name is no model.

    Nothing is downloaded, so an unknown hub model is taken for a reader until it has been.
    Nothing is loaded, but for a model that was registered without its task.
    """
    if name in REGISTERED:
        return (REGISTERED[name].task or Task.of(load(name).task),)
    if name.startswith((HUB_PREFIX, _HUB_ADDRESS)):
        return _known_hub_architecture(name.removeprefix(HUB_PREFIX)).tasks
    if name in SHIPPED:
        config = shipped_configs()[name]
    else:
        try:
            config = read_stored(_folder(name) / "config.json", "model")
        except ValueError:
            return ()
    entry = ARCHITECTURES.get(str(config.get("architecture")))
    return entry.tasks if entry else (Task.READING,)  # where `load` says which plug-in is missing


def task_of(name: str) -> Task | None:
    """A model's main task, or None if the name is no model."""
    return next(iter(tasks_of(name)), None)


def offered(task: str) -> list[str]:
    """The names of the hub models that the app lists for a task."""
    entries = [entry for entry in ARCHITECTURES.values() if task in entry.tasks]
    return [HUB_PREFIX + hub_id for entry in entries for hub_id in entry.offered]


def title_of(name: str) -> str:
    """What to call a model in a list: its card's title, the registered one, or else its name."""
    if name in REGISTERED:
        return REGISTERED[name].title
    return shipped_title(name) if name in SHIPPED else name


def language_of_model(name: str) -> str | None:
    """The language of a shipped model. None for any other."""
    return shipped_language(name) if name in SHIPPED else None


def default_model(task: str, *texts: str) -> str:
    """The shipped model for these texts' script; the English one if none reads it."""
    names = [name for name in SHIPPED if task_of(name) == task]
    if not names:
        raise InputError("No model for {task} is installed. Reinstall MRC Lens.", task=task)
    language = language_of(" ".join(texts))
    return next((name for name in names if shipped_language(name) == language), names[0])


def matcher_for(*texts: str) -> str:
    """The shipped matcher for these texts' script."""
    return default_model(Task.MATCHING, *texts)


@dataclass(frozen=True)
class ModelOptions:
    """How a model is to run. `load` takes one of these, or any of its fields as keywords.

    Attributes:
        select: `top:K`, `dyn:TH` or `tfidf:K` puts sentence selection in front of a reader.
        selector: The model for `select`. By default, the shipped one for each text's script.
        abstain: Whether a reader may say that there is no answer. By default, if it was trained to.
        device: Where to compute, such as "cuda". The loaded model is then a copy, so keep it.
        prompts: What an embedder puts before the first text and before the second, such as
            ("query: ", "passage: "). By default, what it was trained with.
    """

    select: str | None = None
    selector: ModelSource | None = None
    abstain: bool | None = None
    device: str | None = None
    prompts: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.select is not None:
            Rule.parse(self.select)
        if not isinstance(self.abstain, bool | None):
            raise InputError(
                "abstain must be True or False, not {allowed!r}.", allowed=self.abstain
            )
        match self.prompts:
            case None | [str(), str()]:
                pass
            case _:
                raise InputError("Give two prompts: the first text's and the second's.")

    def applied_to(self, model: Any) -> Any:
        """The loaded model as these options want it. Others may share it, so it is not changed."""
        if self.abstain is not None:
            if not model.task.has_passage:
                raise InputError(
                    "{model} reads no passage, so it has no need to abstain.", model=model.name
                )
            model = model.abstaining(self.abstain)
        if self.prompts is not None:
            model = model.with_prompts(*self.prompts)
        if self.device is not None:
            from mrc_core.predictors.devices import on_device

            model = on_device(model, self.device)
        if self.select is None:
            return model
        rule = Rule.parse(self.select)
        selector: SelectionModel | None = None
        if rule.kind != "tfidf" and self.selector is None:
            selector = _SelectorByScript(self.device)
        elif rule.kind != "tfidf" and self.selector is not None:
            selector = load(self.selector, task=Task.SELECTION, device=self.device)
        return model.selecting(Selection(rule, selector))


class _SelectorByScript(SelectionModel):
    """Stands for whichever shipped selector reads each text's script."""

    def __init__(self, device: str | None) -> None:
        self._open = cache(lambda name: load(name, task=Task.SELECTION, device=device))

    def chosen_for(self, *texts: str) -> SelectionModel:
        return self._open(default_model(Task.SELECTION, *texts))


@overload
def load(
    name: ModelSource, *, task: Literal[Task.READING, "reading"], **settings: Any
) -> ReadingModel: ...
@overload
def load(
    name: ModelSource, *, task: Literal[Task.SELECTION, "selection"], **settings: Any
) -> SelectionModel: ...
@overload
def load(
    name: ModelSource, *, task: Literal[Task.MATCHING, "matching"], **settings: Any
) -> MatchingModel: ...
@overload
def load(
    name: ModelSource, *, task: Literal[Task.RANKING, "ranking"], **settings: Any
) -> RankingModel: ...
@overload
def load(name: ModelSource, *, task: str | None = None, **settings: Any) -> Any: ...
def load(
    name: ModelSource,
    *,
    task: str | None = None,
    options: ModelOptions | None = None,
    progress: Progress | None = None,
    tokenizer: Any = None,
    **settings: Any,
) -> Any:
    """Return a model that is ready to use. One that is named is loaded once and then shared.

    Args:
        name: A shipped or registered model's name, `hf:<hub id or folder>`, or a folder written
            by `mrc train`. Or an object that follows `mrc_core.predictors.protocols`, a
            transformers model, a `CrossEncoder` or `SentenceTransformer`, or a function from a
            question and a passage to the answer's text.
        task: reading, selection, matching or ranking. A model of another task is refused, and
            type checkers know the result's class.
        options: How the model is to run.
        progress: Called with the bytes done and the bytes in all during a download.
        tokenizer: The tokenizer of a transformers model.
        **settings: Any field of `ModelOptions`, such as `select="top:2"` or `abstain=False`.

    Raises:
        InputError: If there is no such model, or it does not fit the other arguments.
    """
    if not isinstance(options, ModelOptions | None) or not (progress is None or callable(progress)):
        raise InputError("`options` must be a ModelOptions, and `progress` a function.")
    options = replace(options or ModelOptions(), **settings)
    needed = None if task is None else Task.of(task)
    model = _model_of(name, tokenizer, progress)
    return options.applied_to(_for_task(model, Task.READING if options.select else needed))


def _model_of(source: Any, tokenizer: Any, progress: Progress | None) -> Model:
    if any(kind.__module__.startswith("sentence_transformers.") for kind in type(source).__mro__):
        return _from_sentence_transformers(source)
    if hasattr(source, "config") and hasattr(source, "save_pretrained"):
        if tokenizer is None:
            raise InputError("A transformers model needs its tokenizer: load(model, tokenizer=).")
        predictor = for_transformers([type(source).__name__]).predictor_class()
        return predictor(copy_pretrained(source, tokenizer))
    if tokenizer is not None:
        raise InputError("`tokenizer` goes with a transformers model that is already in memory.")
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        if name.startswith(_HUB_ADDRESS):
            name = HUB_PREFIX + name
        return (_open_shipped if name in SHIPPED else _open_other)(name, progress)
    if isinstance(source, HasTask) and not isinstance(source, type):
        return completed(source)
    if _answers_questions(source):
        return completed(Function(source))
    raise InputError(
        "A {kind} is not a model. Give a name, a folder, an object with a `task`, a transformers "
        "model with its tokenizer, or a function of a question and a passage.",
        kind=type(source).__name__,
    )


def _from_sentence_transformers(source: Any) -> Model:
    """The library writes all of an object's settings when it saves it, so that is opened."""
    if inspect.isroutine(getattr(source, "activation_fn", None)):
        raise InputError("Give the cross-encoder's activation as a module, such as nn.Sigmoid().")
    with TemporaryDirectory(ignore_cleanup_errors=True) as name, opening():
        source.save_pretrained(name, create_model_card=False)
        kind = _hub_architecture(Path(name))
        saved = open_pretrained(name, kind.auto_class)
        origin = source.tokenizer.name_or_path or type(source).__name__
        return kind.predictor_class()(
            replace(saved, source=origin, model=copy.deepcopy(saved.model))
        )


def _answers_questions(function: Any) -> bool:
    if isinstance(function, type) or hasattr(function, "forward"):
        return False
    try:
        inspect.signature(function).bind("question", "passage")
    except (TypeError, ValueError):
        return False
    return True


def _for_task(model: Model, needed: Task | None) -> Model:
    if needed is None or needed is model.task:
        return model
    if (other := model.for_task(needed)).task is needed:
        return other
    raise InputError(
        "{model} is {actual}; this needs {needed}. Use it on the {page} page, or with `mrc "
        "{command}`.",
        model=model.name,
        actual=as_message(model.task.description),
        needed=as_message(needed.description),
        page=as_message(model.task.page_title),
        command=model.task.command,
    )
