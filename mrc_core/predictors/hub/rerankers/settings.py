"""What the sentence-transformers library saves beside a model, and so how it scores with it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mrc_core.errors import InputError

Content = TypeVar("Content")

# Older versions of the library wrote one flag for each way of pooling.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class _Step(msgspec.Struct):
    type: str
    path: str


class _EncoderFile(msgspec.Struct):
    max_seq_length: int | None = None
    do_lower_case: bool = False


class _ModelFile(msgspec.Struct):
    similarity_fn_name: str | None = None
    activation_fn: str | None = None
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None


@dataclass(frozen=True)
class Settings:
    """The defaults are what the library assumes for a model that it did not save."""

    steps: tuple[str, ...] = ()  # the classes that run in turn: Transformer, Pooling, ...
    pooling: tuple[str, ...] = ("mean",)
    pools_prompt: bool = True
    similarity: str = "cosine"
    activation: str | None = None
    most_pieces: int | None = None
    lower_case: bool = False
    prompts: dict[str, str] = field(default_factory=dict)  # by a text's part, such as "question"


def _read(path: Path, kind: type[Content], absent: Content) -> Content:
    if not path.is_file():
        return absent
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError("{path} is damaged ({cause}).", path=path, cause=str(error)) from error


def _pooling_modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)]
    modes = pooling.get("pooling_mode") or flagged or "mean"
    return tuple(map(str, modes)) if isinstance(modes, list) else (str(modes),)


def _prompts(model: _ModelFile) -> dict[str, str]:
    """A ranking's are those of `encode_query` and `encode_document`; a match's, of `encode`."""

    def first_of(*names: str) -> str:
        for name in (*names, model.default_prompt_name):
            if name in model.prompts:
                return model.prompts[name] or ""
        return ""

    return {
        "question": first_of("query"),
        "candidate": first_of("document", "passage", "corpus"),
        "a": first_of(),
        "b": first_of(),
    }


def read_settings(folder: Path | None) -> Settings:
    if folder is None:
        return Settings()
    steps = _read(folder / "modules.json", list[_Step], [])
    encoder = _read(folder / "sentence_bert_config.json", _EncoderFile, _EncoderFile())
    model = _read(folder / "config_sentence_transformers.json", _ModelFile, _ModelFile())
    pooling: dict[str, Any] = {}
    for step in steps:
        if step.type.endswith(".Pooling"):
            path = folder / Path(step.path).name / "config.json"
            if not path.is_file():
                raise InputError(
                    "{path} is missing; it says how the model pools its words.", path=path
                )
            pooling = _read(path, dict[str, Any], {})
    return Settings(
        steps=tuple(step.type.rpartition(".")[2] for step in steps),
        pooling=_pooling_modes(pooling),
        pools_prompt=bool(pooling.get("include_prompt", True)),
        similarity=model.similarity_fn_name or "cosine",
        activation=model.activation_fn,
        most_pieces=encoder.max_seq_length,
        lower_case=encoder.do_lower_case,
        prompts=_prompts(model),
    )
