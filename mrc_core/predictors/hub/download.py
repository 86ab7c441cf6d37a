"""From a model's folder, hub id or address to a complete folder on this machine."""

import io
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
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
    "*model.*.index.json",
]
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")  # whole, or in shards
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


def has_weights(folder: Path) -> bool:
    return any(path.is_file() for pattern in _WEIGHT_FILES for path in folder.glob(pattern))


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


def _snapshot(model_id: str, revision: str | None, files: list[str], bar: Any) -> Path:
    """The model's folder in the hub client's cache, with these files in it."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    download = partial(snapshot_download, model_id, revision=revision, allow_patterns=files)
    # Where a firewall drops packets, asking the hub takes minutes. So the cache is asked first. It
    # knows whether it is complete once it holds the hub's list of files.
    with suppress(errors.CachedRepoTreeNotFoundError, errors.LocalEntryNotFoundError):
        get_cached_repo_tree(model_id, revision=revision)
        return Path(download(local_files_only=True))
    try:
        return Path(download(tqdm_class=bar))
    except errors.IncompleteSnapshotError as error:  # offline; transformers fetches no README
        return Path(error.snapshot_path)


def fetch(source: str, progress: Progress | None = None) -> Path:
    """The folder of a local model, or of a hub model, which is downloaded only if need be."""
    if not source.strip():
        raise InputError("Name a Hugging Face model or a folder after hf:.")
    if local := local_folder(source):
        _refuse_adapter(source, local)
        return local
    from huggingface_hub import errors

    model_id, revision = id_and_revision(source)
    bar = _reporting_bar(progress) if progress else None
    try:
        for pattern in _WEIGHT_FILES:  # the weights in one format only
            folder = _snapshot(model_id, revision, [*_SMALL_FILES, pattern], bar)
            if has_weights(folder):
                break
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
