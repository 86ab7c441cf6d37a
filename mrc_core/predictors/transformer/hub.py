"""Fetching and opening Hugging Face models. No code from a model repository is ever run."""

import io
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrc_core.errors import InputError

Progress = Callable[[int, int], None]  # bytes done, bytes in all

# The readers on offer. Both know English only.
HUB_MODELS = ("distilbert/distilbert-base-cased-distilled-squad", "deepset/roberta-base-squad2")

_SMALL_FILES = [
    "config.json",
    "README.md",
    "*token*.json",
    "*token*.model",
    "vocab.*",
    "merges.txt",
    "sp*.model",
    "sentencepiece*.model",
    "model.safetensors.index.json",
    "pytorch_model.bin.index.json",
]
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")


# transformers patches torch globally while it builds a model, and imports its classes on first
# use, so builds take turns.
_OPENING = threading.Lock()


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHT_FILES)


def _reporting_bar(progress: Progress) -> type:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **settings: Any) -> None:
            settings.pop("name", None)
            super().__init__(*args, **{**settings, "file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            if self.unit == "B" and self.total:
                progress(int(self.n), int(self.total))

    return Bar


def fetch(source: str, progress: Progress | None = None) -> Path:
    """The folder of a local model, or of a hub model, which is downloaded only if need be."""
    if not source.strip():
        raise InputError("Name a Hugging Face model or a folder after hf:.")
    if os.path.isdir(local := os.path.expanduser(source)):
        return Path(local)
    from huggingface_hub import errors, snapshot_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(source, "config.json")
        if isinstance(cached, str) and _has_weights(folder := Path(cached).parent):
            return folder
        bar: Any = _reporting_bar(progress) if progress else None
        # Weights come last, so their presence means that a download is complete.
        for patterns in (_SMALL_FILES, *([pattern] for pattern in _WEIGHT_FILES)):
            shown = None if patterns is _SMALL_FILES else bar
            folder = Path(snapshot_download(source, allow_patterns=patterns, tqdm_class=shown))
            if _has_weights(folder):
                return folder
    except errors.HFValidationError as error:
        raise InputError(
            f"{source!r} is neither a folder nor a hub id like owner/model."
        ) from error
    except Exception as error:  # the hub client passes on the errors of its HTTP library
        raise InputError(_fetch_failure(source, error)) from error
    raise InputError(f"{source} has no PyTorch weights. If you are offline, connect and try again.")


def _fetch_failure(source: str, error: BaseException) -> str:
    causes = (error, error.__cause__)
    codes = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if codes & {401, 403, 404}:
        return (
            f"There is no folder or public Hugging Face model named {source!r}. "
            "Check the spelling; a private or gated model needs HF_TOKEN."
        )
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"Cannot store {source} in the Hugging Face cache: {error.strerror}."
    return (
        f"{source} is not downloaded yet, and the Hugging Face hub cannot be reached. "
        "Connect to the internet, or use a model that ships with MRC Lens."
    )


def load_pretrained(
    source: str, auto_class: str, progress: Progress | None = None
) -> tuple[Any, Any, set[str]]:
    """A transformers model in float32, its tokenizer, and the weights its files lacked."""
    folder = fetch(source, progress)
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": True}
    try:
        with _OPENING:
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
            raise InputError(f"{source} needs its own code to run, which is never done.") from error
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{source} cannot be opened as a model for this task: {cause}") from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1 or not tokenizer.is_fast:
        raise InputError(f"{source} has no tokenizer files that give character offsets.")
    return model.eval(), tokenizer, set(report["missing_keys"])
