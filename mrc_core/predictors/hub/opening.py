"""Opening Hugging Face models. No code from a model repository is ever run."""

import copy
import hashlib
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mrc_core.errors import InputError
from mrc_core.language import Message
from mrc_core.predictors.hub.download import Progress, fetch, id_and_revision, local_folder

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


@dataclass(frozen=True)
class Pretrained:
    """An opened Hugging Face model. Each kind of predictor is built from one of these.

    Attributes:
        source: The hub id or folder, as the user wrote it.
        model: The transformers model, in float32 and in evaluation mode. Nobody else holds it.
        tokenizer: Its tokenizer, which gives character offsets.
        weights: A fingerprint that changes whenever the weights do.
        folder: Where its files are. None for a model in memory that came from no folder.
        hub_id: Its id on the hub, if it was opened from there without a revision.
    """

    source: str
    model: Any
    tokenizer: Any
    weights: str
    folder: Path | None
    hub_id: str | None = None

    def __post_init__(self) -> None:
        self.model.requires_grad_(False)
        # An added piece such as BART's <mask> may lie beyond the model's, as no text needs it.
        added = self.tokenizer.get_added_vocab()
        ids = [i for piece, i in self.tokenizer.get_vocab().items() if piece not in added]
        if max(ids, default=0) >= vocabulary_size(self.model):
            raise InputError(
                "This tokenizer has {pieces:,} word pieces and {source} only {vocabulary:,}. Use "
                "the tokenizer that the model was trained with.",
                pieces=len(self.tokenizer),
                source=self.source,
                vocabulary=vocabulary_size(self.model),
            )

    @property
    def name(self) -> str:
        return f"hf:{self.source}"


def vocabulary_size(model: Any) -> float:
    """How many word pieces have a vector. A model of characters states no limit."""
    return getattr(model.config.get_text_config(), "vocab_size", None) or math.inf


def check_pieces(model: Any, highest_id: int) -> None:
    """Refuse an input that holds an added word piece for which the model has no vector."""
    if highest_id >= vocabulary_size(model):
        raise InputError(
            "The text holds a marker, such as <mask>, that this model has no vector for. Take it "
            "out."
        )


def open_pretrained(
    source: str, auto_class: str, progress: Progress | None = None, folder: Path | None = None
) -> Pretrained:
    """Open a model, and refuse one whose files lack weights that it would use.

    Args:
        source: A folder, a hub id with or without `@revision`, or the address of a model's page.
        auto_class: The class of transformers that opens it, such as "AutoModel".
        progress: Called with the bytes done and the bytes in all during a download.
        folder: What `fetch` gave for `source`, if it has been called.
    """
    folder = folder or fetch(source, progress)
    model, tokenizer, missing = _read_folder(source, folder, auto_class)
    if auto_class != "AutoModelForSequenceClassification":  # only it uses BERT's pooler
        missing = {name for name in missing if "pooler" not in name}
    if missing and auto_class == "AutoModelForQuestionAnswering":
        raise InputError(
            "{source} has no trained answer head, so its answers would be random. Choose a "
            "model fine-tuned for extractive question answering. If it is a sentence "
            "embedder, save it with the sentence-transformers library, which adds how it "
            "pools.",
            source=source,
        )
    if missing:
        raise InputError(
            "{source} lacks some of its weights, such as {example}, so its scores would be random.",
            source=source,
            example=min(missing),
        )
    if local_folder(source):
        return Pretrained(source, model, tokenizer, fingerprint(model, tokenizer), folder)
    hub_id, revision = id_and_revision(source)
    # A hub model's folder is named after its commit; any other can be overwritten.
    return Pretrained(source, model, tokenizer, folder.name, folder, None if revision else hub_id)


def load_pretrained(source: str, auto_class: str) -> tuple[Any, Any, set[str]]:
    """For training: a model in float32, its tokenizer, and the weights that its files lacked."""
    return _read_folder(source, fetch(source), auto_class)


def _read_folder(source: str, folder: Path, auto_class: str) -> tuple[Any, Any, set[str]]:
    import torch

    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        with opening():
            import transformers

            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            if auto_class == "AutoModelForCausalLM" and config.is_encoder_decoder:
                auto_class = "AutoModelForSeq2SeqLM"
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


def copy_pretrained(model: Any, tokenizer: Any) -> Pretrained:
    """A model in memory as `open_pretrained` would give it. The user's object stays as it is, and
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
    origin = model.name_or_path
    return Pretrained(
        source=origin or type(model).__name__,
        model=duplicate,
        tokenizer=copy.deepcopy(tokenizer),
        weights=fingerprint(duplicate, tokenizer),
        folder=local_folder(origin) if origin else None,
    )


def fingerprint(model: Any, tokenizer: Any) -> str:
    """Changes whenever a weight or the vocabulary does, whatever the folder is called."""
    digest = hashlib.sha256(repr(sorted(tokenizer.get_vocab().items())).encode())
    for name, weight in model.named_parameters():
        digest.update(name.encode())
        digest.update(weight.detach().cpu().contiguous().numpy())
    return digest.hexdigest()[:16]
