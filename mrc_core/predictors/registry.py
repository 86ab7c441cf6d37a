"""Every kind of model there is: the one table behind `load`, `mrc train`, the cards and the app.

Classes are named by path and imported on first use, so importing this file does not import torch.
"""

import inspect
import os
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mrc_core.errors import InputError
from mrc_core.predictors.hub.opening import HUB_MODELS
from mrc_core.predictors.shipped import shipped_configs
from mrc_core.tasks import Task

_WORD_READER = "mrc_core.predictors.words.recurrent:RecurrentReader"


@dataclass(frozen=True)
class Architecture:
    """One kind of model. A class may be given as itself or as "package.module:Class".

    Attributes:
        name: What a model folder's config.json holds under "architecture".
        task: What its models do. The predictor follows that task's protocol in `protocols.py`.
        predictor: The class that takes text and gives results and traces. For a model folder
            it has `from_folder(folder, config, name)`. For a Hugging Face kind it is called with
            the opened model, a `Pretrained`.
        network: The torch module that `mrc train` builds. None if it cannot be trained here.
        variants: Further names that `mrc train` takes for it.
        transformers_classes: For a Hugging Face kind, how the names of its classes end.
        auto_class: For a Hugging Face kind, the class of transformers that opens it.
        needs_file: A Hugging Face folder is of this kind if, and only if, it holds this file.
        other_tasks: What else its models do. `model.for_task(task)` then gives the same weights
            under that task's protocol.
        offered: Hub ids of this kind that the app lists.
    """

    name: str
    task: Task
    predictor: str | type
    network: str | type | None = None
    variants: tuple[str, ...] = ()
    transformers_classes: tuple[str, ...] = ()
    auto_class: str = "AutoModel"
    needs_file: str | None = None
    other_tasks: tuple[Task, ...] = ()
    offered: tuple[str, ...] = ()

    @property
    def tasks(self) -> tuple[Task, ...]:
        return self.task, *self.other_tasks

    def predictor_class(self) -> Any:
        return _resolved(self.predictor)

    def network_class(self) -> Any:
        return _resolved(self.network)


def _resolved(reference: str | type | None) -> Any:
    return resolve_name(reference) if isinstance(reference, str) else reference


EXTRACTIVE_TRANSFORMER = Architecture(
    "extractive-transformer",
    Task.READING,
    "mrc_core.predictors.hub.extractive:HuggingFaceReader",
    transformers_classes=("ForQuestionAnswering", "ForQuestionAnsweringSimple"),
    auto_class="AutoModelForQuestionAnswering",
    offered=HUB_MODELS,
)
GENERATOR = Architecture(
    "generator",
    Task.READING,
    "mrc_core.predictors.hub.generating.generator:Generator",
    transformers_classes=("ForConditionalGeneration", "ForCausalLM", "LMHeadModel"),
    auto_class="AutoModelForCausalLM",  # or AutoModelForSeq2SeqLM, if it has an encoder
    offered=("google/flan-t5-small", "google/flan-t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct"),
)
_BUILT_IN = (
    Architecture("bidaf", Task.READING, _WORD_READER, "mrc_core.models.bidaf:BiDAF"),
    Architecture(
        "ruminating",
        Task.READING,
        _WORD_READER,
        "mrc_core.models.ruminating:RuminatingReader",
    ),
    Architecture("s-reader", Task.READING, _WORD_READER, "mrc_core.models.selector:SReader"),
    Architecture(
        "selector",
        Task.SELECTION,
        "mrc_core.predictors.words.selecting:Selector",
        "mrc_core.models.selector:SelectorNetwork",
    ),
    Architecture(
        "keyword-bert",
        Task.MATCHING,
        "mrc_core.predictors.words.matcher:Matcher",
        "mrc_core.models.keyword_bert:KeywordBert",
        variants=("keyword-bert-zh",),
    ),
    Architecture(
        "mv-lstm",
        Task.RANKING,
        "mrc_core.predictors.words.ranker:Ranker",
        "mrc_core.models.mv_lstm:MVLSTM",
        variants=("mv-lstm-cosine", "mv-lstm-bilinear"),
    ),
    EXTRACTIVE_TRANSFORMER,
    GENERATOR,
    Architecture(
        "cross-encoder",
        Task.RANKING,
        "mrc_core.predictors.hub.rerankers.pair_models:cross_encoder",
        transformers_classes=("ForSequenceClassification",),
        auto_class="AutoModelForSequenceClassification",
        other_tasks=(Task.MATCHING,),
        offered=("cross-encoder/ms-marco-MiniLM-L6-v2",),
    ),
    Architecture(
        "sentence-embedder",
        Task.RANKING,
        "mrc_core.predictors.hub.rerankers.pair_models:embedder",
        transformers_classes=("Model",),  # so it must come after a generator's "LMHeadModel"
        needs_file="1_Pooling/config.json",
        other_tasks=(Task.MATCHING,),
        offered=("sentence-transformers/all-MiniLM-L6-v2",),
    ),
)


@dataclass(frozen=True, eq=False)
class Registration:
    """A model that the user has given a name. `task` is None until the model says it."""

    name: str
    title: str
    factory: Callable[[], Any]
    task: Task | None


ARCHITECTURES: dict[str, Architecture] = {entry.name: entry for entry in _BUILT_IN}
REGISTERED: dict[str, Registration] = {}


def architecture(name: str) -> Architecture:
    """The architecture that a model folder names. A folder never brings code of its own."""
    if name not in ARCHITECTURES:
        raise InputError(
            "There is no architecture {name!r}. If a plug-in registers it, add --plugin "
            "package.module, or import that module first.",
            name=name,
        )
    return ARCHITECTURES[name]


def for_transformers(class_names: Sequence[str], folder: Path | None = None) -> Architecture:
    """The kind of a Hugging Face model, from its class or its config's "architectures"."""
    for entry in ARCHITECTURES.values():
        if folder and entry.needs_file and (folder / entry.needs_file).is_file():
            return entry
    for entry in ARCHITECTURES.values():
        if folder and entry.needs_file:
            continue
        if any(name.endswith(entry.transformers_classes) for name in class_names):
            return entry
    return EXTRACTIVE_TRANSFORMER  # which says what is wrong with a model that has no answer head


def _training_names() -> dict[str, Architecture]:
    return {
        name: entry
        for entry in ARCHITECTURES.values()
        if entry.network is not None
        for name in (entry.name, *entry.variants)
    }


def trainable(task: str | None = None) -> tuple[str, ...]:
    """The names that `mrc train` takes, for one task or for all."""
    return tuple(name for name, entry in _training_names().items() if task in (None, entry.task))


def for_training(name: str) -> Architecture:
    """The architecture that `mrc train NAME` builds."""
    names = _training_names()
    if name not in names:
        raise InputError(
            "Cannot train {name!r}. Use {choices}.", name=name, choices=", ".join(names)
        )
    return names[name]


def register(name: str, factory: Any, *, task: str | None = None, title: str | None = None) -> None:
    """Give your own model, or your own architecture, a name.

    Call it in a module that `--plugin` names, and the commands and the app have it too.
    Registering one of your names again replaces it.

    Args:
        name: Letters, digits, "-", "_" and ".". It may not be a shipped model's.
        factory: One of three things.
            A function without arguments that returns a model, or anything else `load` takes.
            It is called when the model is first needed, and `name` then goes wherever a
            model's name does.
            A loaded model, an object that follows `protocols`, or a function from a question and a
            passage to the answer's text.
            A subclass of `SpanNetwork`. `mrc train NAME` then trains it as a reader, and `load`
            opens the folders that are written.
        task: The model's task. Without it, listing the model has to load it.
        title: What the app calls it. By default, `name`.

    Raises:
        InputError: If the name is taken or `factory` is none of these.
    """
    _check_name(name)
    if not isinstance(title, str | None):
        raise InputError(
            "The {name} must be text, not {kind}.", name="title", kind=type(title).__name__
        )
    if isinstance(factory, type) and hasattr(factory, "forward"):
        _check_network(factory)
        ARCHITECTURES[name] = Architecture(name, Task.READING, _WORD_READER, factory)
        return
    if not callable(factory) and not hasattr(factory, "task"):
        raise InputError(
            "Cannot register a {kind}. Give a model, a function that returns one, or a subclass "
            "of SpanNetwork.",
            kind=type(factory).__name__,
        )
    if hasattr(factory, "forward"):
        raise InputError(
            "A torch model cannot read text by itself. For a transformers model, register "
            "load(model, tokenizer=tokenizer)."
        )
    known_task = None if task is None else Task.of(task)
    make = factory if _needs_no_arguments(factory) else lambda: factory
    REGISTERED[name] = Registration(name, title or name, make, known_task)


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(
            "{name!r} cannot be a model's name. Use letters, digits, - and _.", name=name
        )
    built_in = {taken for entry in _BUILT_IN for taken in (entry.name, *entry.variants)}
    if name in built_in or name in shipped_configs():
        raise InputError(
            "{name!r} is the name of one of MRC Lens's models. Choose another.", name=name
        )


def _check_network(network: type) -> None:
    from mrc_core.models.bidaf import SpanNetwork

    if not issubclass(network, SpanNetwork):
        raise InputError(
            "{kind} must be a subclass of SpanNetwork to be registered.", kind=network.__name__
        )


def _needs_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def load_plugin(module: str) -> None:
    """Import a module that calls `register`. Only the person who runs the program may name one.

    It is looked for among the installed packages, and then in the working folder.
    """
    if not all(part.isidentifier() for part in module.split(".")) or module.endswith(".py"):
        raise InputError(
            "--plugin takes a module's name, such as my_reader for my_reader.py, not {module!r}.",
            module=module,
        )
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        import_module(module)
    except Exception as error:  # the user's module may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(
            "The plug-in {module} cannot be imported ({cause}).", module=module, cause=cause
        ) from error
