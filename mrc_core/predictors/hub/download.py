"""From a model's folder, hub id or address to a complete folder on this machine."""

import io
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mrc_core.errors import InputError
from mrc_core.language import Message

Progress = Callable[[int, int], None]  # bytes done, bytes in all

_SMALL_FILES = [
    "config.json",
    "adapter_config.json",
    "generation_config.json",
    "chat_template.jinja",
    "README.md",
    "modules.json",
    "1_Pooling/config.json",
    "*sentence_*.json",
    "*token*.json",
    "*token*.model",
    "vocab.*",
    "merges.txt",
    "sp*.model",
    "sentencepiece*.model",
    "model.safetensors.index.json",
    "pytorch_model.bin.index.json",
]
# Each format's single file, and the pattern that also matches its shards.
_WEIGHT_FILES = {
    "model.safetensors": "model*.safetensors",
    "pytorch_model.bin": "pytorch_model*.bin",
}
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/(?P<id>[^?#]+?)"
    r"(?:/(?:tree|blob|resolve|commit)/(?P<revision>[^/?#]+)[^?#]*)?/?(?:[?#].*)?"
)


def id_and_revision(source: str) -> tuple[str, str | None]:
    """The parts of `owner/model`, `owner/model@revision`, or the address of a model's page."""
    if address := _ADDRESS.fullmatch(source.strip()):
        revision = address["revision"]
        return address["id"], unquote(revision) if revision else None
    model_id, _, revision = source.strip().partition("@")
    return model_id, revision or None


def local_folder(source: str) -> Path | None:
    folder = os.path.expanduser(source)
    return Path(folder) if os.path.isdir(folder) else None


def _shards(index: Path) -> set[str]:
    try:
        return set(json.loads(index.read_bytes())["weight_map"].values())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()


def has_weights(folder: Path) -> bool:
    """True if the folder holds one file of weights, or every shard that its index names."""
    for name in _WEIGHT_FILES:
        needed = _shards(folder / f"{name}.index.json")
        if (folder / name).is_file():
            return True
        if needed and all((folder / shard).is_file() for shard in needed):
            return True
    return False


def _has_vocabulary(folder: Path) -> bool:
    if (folder / "vocab.json").is_file() and (folder / "merges.txt").is_file():
        return True
    patterns = ("tokenizer.json", "vocab.txt", "*.model")
    return any(path.is_file() for pattern in patterns for path in folder.glob(pattern))


def _refuse_adapter(source: str, folder: Path) -> None:
    if (folder / "adapter_config.json").is_file() and not has_weights(folder):
        raise InputError(
            "{source} is a PEFT adapter, which holds only changes to another model. Merge it into "
            "its base model with peft's merge_and_unload(), save the result and its tokenizer "
            "with save_pretrained(), and open that folder.",
            source=source,
        )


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


def _cached(model_id: str, revision: str | None) -> Path | None:
    """The model's folder in the cache, unless a file that it needs is missing."""
    from huggingface_hub import errors, snapshot_download

    try:
        snapshot = snapshot_download(
            model_id, revision=revision, allow_patterns=_SMALL_FILES, local_files_only=True
        )
    except errors.LocalEntryNotFoundError as error:
        # The cache lacks a file that the hub lists. transformers itself never fetches some.
        snapshot = getattr(error, "snapshot_path", "")
        if not snapshot or not Path(snapshot, "tokenizer_config.json").is_file():
            return None
    folder = Path(snapshot)
    complete = (folder / "config.json").is_file() and _has_vocabulary(folder)
    return folder if complete and has_weights(folder) else None


def _download(model_id: str, revision: str | None, progress: Progress | None) -> Path:
    """Fetch what the cache lacks: the small files, and the weights in one format."""
    from huggingface_hub import snapshot_download

    folder = Path(snapshot_download(model_id, revision=revision, allow_patterns=_SMALL_FILES))
    bar: Any = _reporting_bar(progress) if progress else None
    for pattern in _WEIGHT_FILES.values():
        if not has_weights(folder):
            snapshot_download(model_id, revision=revision, allow_patterns=[pattern], tqdm_class=bar)
    return folder


def fetch(source: str, progress: Progress | None = None) -> Path:
    """The folder of a local model, or of a hub model, which is downloaded only if need be."""
    if not source.strip():
        raise InputError("Name a Hugging Face model or a folder after hf:.")
    if folder := local_folder(source):
        _refuse_adapter(source, folder)
        return folder
    from huggingface_hub import errors

    model_id, revision = id_and_revision(source)
    try:
        folder = _cached(model_id, revision) or _download(model_id, revision, progress)
    except errors.HFValidationError as error:
        raise InputError(
            "{source!r} is neither a folder nor a hub id like owner/model or owner/model@revision.",
            source=source,
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(
            "{model_id} has no branch, tag or commit named {revision!r}.",
            model_id=model_id,
            revision=revision,
        ) from error
    except Exception as error:  # the hub client passes on the errors of its HTTP library
        raise InputError(_fetch_failure(source, error)) from error
    _refuse_adapter(source, folder)
    if not has_weights(folder):
        raise InputError(
            "{source} has no complete PyTorch weights. If you are offline, connect and try again.",
            source=source,
        )
    return folder


def add_small_files(source: str) -> None:
    """Complete a hub model that transformers put in the cache: it leaves out an embedder's files.

    Without a connection the model stays as it is.
    """
    if local_folder(source):
        return
    from huggingface_hub import snapshot_download

    model_id, revision = id_and_revision(source)
    with suppress(Exception):  # the hub client passes on the errors of its HTTP library
        snapshot_download(model_id, revision=revision, allow_patterns=_SMALL_FILES)


def _fetch_failure(source: str, error: BaseException) -> str:
    causes = (error, error.__cause__)
    codes = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if codes & {401, 403, 404}:
        return Message(
            "There is no folder or public Hugging Face model named {source!r}. Check the "
            "spelling; a private or gated model needs HF_TOKEN.",
            source=source,
        )
    if isinstance(error, OSError) and error.strerror and error.filename:
        return Message(
            "Cannot store {source} in the Hugging Face cache: {cause}.",
            source=source,
            cause=error.strerror,
        )
    return Message(
        "{source} is not fully downloaded yet, and the Hugging Face hub cannot be reached. "
        "Connect to the internet, or use a model that ships with MRC Lens.",
        source=source,
    )
