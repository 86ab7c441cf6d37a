"""What the sentence-transformers library saves beside a model, and so how it scores with it."""

import re
from dataclasses import dataclass, field, replace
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
# Embedders that were trained with prompts which their settings do not list, by their names: the
# prompt of a question, of a candidate, and of both texts of a match.
_TO_SEARCH = "Represent this sentence for searching relevant passages: "
_KNOWN_PROMPTS = {
    r"\be5-(small|base|large)(?!.*instruct)": ("query: ", "passage: ", "query: "),
    r"\bbge-(small|base|large)-en": (_TO_SEARCH, "", ""),
    r"\bbge-(small|base|large)-zh": ("为这个句子生成表示以用于检索相关文章：", "", ""),
    r"\b(nomic-embed-text|modernbert-embed)": (
        "search_query: ",
        "search_document: ",
        "search_query: ",
    ),
}
_USUAL_TOKENIZING = [("padding", True), ("truncation", True), ("truncation", "longest_first")]


class _Step(msgspec.Struct):
    type: str
    path: str


class _EncoderFile(msgspec.Struct):
    max_seq_length: int | None = None
    do_lower_case: bool = False
    processing_kwargs: dict[str, dict[str, Any]] = {}
    modality_config: dict[str, Any] = {}
    query_length: int | None = None
    document_length: int | None = None


class _ModelFile(msgspec.Struct):
    similarity_fn_name: str | None = None
    activation_fn: str | None = None
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None
    truncate_dim: int | None = None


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
    shows_prompts: bool = False  # True if the model's own settings do not list them
    kept_units: int | None = None  # of an embedder's vector, if it is cut short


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


def with_known_prompts(settings: Settings, name: str) -> Settings:
    """An embedder's settings, with the prompts that it is known to need if they list none."""
    for pattern, (question, candidate, either) in _KNOWN_PROMPTS.items():
        if re.search(pattern, name.lower().replace("_", "-")) and not any(
            settings.prompts.values()
        ):
            prompts = {"question": question, "candidate": candidate, "a": either, "b": either}
            return replace(settings, prompts=prompts, shows_prompts=True)
    return settings


def _most_pieces(encoder: _EncoderFile) -> int | None:
    """Refuses any way of making the model's input other than the usual one with a length."""
    given = encoder.processing_kwargs
    tokenizing = given.get("text", {}) | given.get("common", {})
    length = tokenizing.pop("max_length", None) or encoder.max_seq_length
    unusual = [name for name, value in tokenizing.items() if (name, value) not in _USUAL_TOKENIZING]
    if "message" in encoder.modality_config:
        unusual.append("chat_template")
    if encoder.query_length or encoder.document_length:
        unusual.append("query_length" if encoder.query_length else "document_length")
    if unusual or not isinstance(length, int | None):
        raise InputError(
            "This model's settings use {setting}, which is not supported, so its scores would "
            "differ from those of sentence-transformers.",
            setting=next(iter(unusual), "max_length"),
        )
    return length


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
        most_pieces=_most_pieces(encoder),
        lower_case=encoder.do_lower_case,
        prompts=_prompts(model),
        kept_units=model.truncate_dim,
    )
