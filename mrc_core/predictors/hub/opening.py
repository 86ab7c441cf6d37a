"""Opening Hugging Face models. No code from a model repository is ever run."""

import copy
import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.predictors.hub.download import Progress, fetch

# The readers on offer. Both know English only.
HUB_MODELS = ("distilbert/distilbert-base-cased-distilled-squad", "deepset/roberta-base-squad2")

# transformers patches torch globally while it builds a model, and imports its classes on first
# use, so builds take turns.
_OPENING = threading.RLock()


@contextmanager
def opening() -> Iterator[None]:
    """One thread at a time, without transformers' reports: we check and say those things
    ourselves. The user's logging settings are as before when it ends."""
    with _OPENING:
        from transformers.utils import logging

        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        hook = logging.set_tqdm_hook(lambda _, args, settings: logging.EmptyTqdm(*args, **settings))
        try:
            yield
        finally:
            logging.set_tqdm_hook(hook)
            logging.set_verbosity(verbosity)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200]


def _check_tokenizer(name: str, tokenizer: Any) -> None:
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1 or not tokenizer.is_fast:
        raise InputError("{name} has no tokenizer files that give character offsets.", name=name)


def load_pretrained(
    source: str, auto_class: str, progress: Progress | None = None
) -> tuple[Any, Any, set[str]]:
    """A transformers model in float32, its tokenizer, and the weights its files lacked."""
    folder = fetch(source, progress)
    import torch

    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        with opening():
            import transformers

            model, report = getattr(transformers, auto_class).from_pretrained(
                folder,
                dtype=torch.float32,
                attn_implementation="eager",
                output_loading_info=True,
                **safely,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
    except Exception as error:  # transformers raises many kinds for a folder it cannot use
        if "trust_remote_code" in str(error):
            raise InputError(
                "{source} needs its own code to run, which is never done.", source=source
            ) from error
        cause = first_line(error)
        if "tiktoken" in str(error):  # its last resort, after SentencePiece failed
            cause = Message(
                "its SentencePiece file is damaged, or `pip install sentencepiece` is needed."
            )
        raise InputError(
            "{source} cannot be opened as a model for this task: {cause}",
            source=source,
            cause=cause,
        ) from error
    _check_tokenizer(source, tokenizer)
    return model.eval(), tokenizer, set(report["missing_keys"])


def private_copy(model: Any, tokenizer: Any) -> Any:
    """A model in memory as `load_pretrained` would give it. The user's object stays as it is, and
    training it further does not change the copy."""
    import transformers

    if not isinstance(model, transformers.PreTrainedModel):
        raise InputError(
            "The model must be a transformers model, not {kind}.", kind=type(model).__name__
        )
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        raise InputError(
            "A transformers model needs its tokenizer, as in load(model, tokenizer=tokenizer), "
            "not {kind}.",
            kind=type(tokenizer).__name__,
        )
    _check_tokenizer(type(model).__name__, tokenizer)
    try:
        with opening():
            duplicate = copy.deepcopy(model).float().eval()
            duplicate.set_attn_implementation("eager")
    except Exception as error:  # a quantised or offloaded model refuses in its own way
        raise InputError(
            "{kind} cannot be copied in float32: {cause}",
            kind=type(model).__name__,
            cause=first_line(error),
        ) from error
    return duplicate


def fingerprint(model: Any, tokenizer: Any) -> str:
    """Changes whenever a weight or the vocabulary does, whatever the folder is called."""
    digest = hashlib.sha256(repr(sorted(tokenizer.get_vocab().items())).encode())
    for name, weight in model.named_parameters():
        digest.update(name.encode())
        digest.update(weight.detach().cpu().contiguous().numpy())
    return digest.hexdigest()[:16]
