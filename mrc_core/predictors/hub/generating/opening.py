"""Opening a generator, and what is learnt about it by trying it once."""

import copy
from dataclasses import dataclass
from typing import Any

import torch

from mrc_core.errors import InputError
from mrc_core.files import parse_json, read_text
from mrc_core.predictors.hub.download import Progress, fetch, id_and_revision, local_folder
from mrc_core.predictors.hub.generating.attention import attach
from mrc_core.predictors.hub.generating.decoding import MAX_ANSWER_PIECES, forced
from mrc_core.predictors.hub.generating.prompt import Prompter
from mrc_core.predictors.hub.generating.sources import TrustedHead, trusted_heads
from mrc_core.predictors.hub.opening import (
    fingerprint,
    first_line,
    load_pretrained,
    opening,
    private_copy,
)
from mrc_core.predictors.registry import GENERATOR

MAX_PROMPT_PIECES = 4_096


@dataclass(frozen=True)
class Opened:
    name: str
    weights: str
    prompter: Prompter
    layers: int  # those in which the answer attends to the prompt; 0 if that cannot be seen
    heads: int
    trusted_heads: tuple[TrustedHead, ...]
    longest_prompt: int  # in word pieces; a longer one is refused
    usual_prompt: int  # what its tokenizer declares; a longer one gets a notice
    language: str | None


def from_source(source: str, progress: Progress | None) -> tuple[Any, Opened]:
    folder = fetch(source, progress)
    path = folder / "config.json"
    has_encoder = parse_json(read_text(path), str(path)).get("is_encoder_decoder")
    auto_class = "AutoModelForSeq2SeqLM" if has_encoder else "AutoModelForCausalLM"
    model, tokenizer, missing = load_pretrained(source, auto_class)
    if missing:
        raise InputError(
            "{source} lacks {count:,} of its weights, such as {example}, so what it wrote would "
            "be random.",
            source=source,
            count=len(missing),
            example=min(missing),
        )
    if local_folder(source):
        return model, _tried(source, model, tokenizer, fingerprint(model, tokenizer), None)
    hub_id, revision = id_and_revision(source)
    # A hub model's folder is named after its commit.
    return model, _tried(source, model, tokenizer, folder.name, None if revision else hub_id)


def from_memory(model: Any, tokenizer: Any) -> tuple[Any, Opened]:
    duplicate = private_copy(model, tokenizer)
    source = model.name_or_path or type(model).__name__
    weights = fingerprint(duplicate, tokenizer)
    return duplicate, _tried(source, duplicate, copy.deepcopy(tokenizer), weights, None)


def _longest_prompt(config: Any) -> int:
    """A decoder-only model's positions must also hold the answer. T5 has no last position."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    if positions <= 0:
        return MAX_PROMPT_PIECES
    for_answer = 0 if config.is_encoder_decoder else MAX_ANSWER_PIECES
    return min(max(positions - for_answer, 0), MAX_PROMPT_PIECES)


def _tried(source: str, model: Any, tokenizer: Any, weights: str, hub_id: str | None) -> Opened:
    model.requires_grad_(False)
    prompter = Prompter(tokenizer, model.config.is_encoder_decoder)
    with opening(), torch.no_grad():
        try:
            vocabulary = model.get_input_embeddings().num_embeddings
            sample = (prompter.encode("a b c d e f g") * 7)[:7]
            forced(model, sample, sample[:3])
        except Exception as error:  # such as a model of speech
            raise InputError(
                "{source} cannot write an answer to a text: {cause}",
                source=source,
                cause=first_line(error),
            ) from error
        if tokenizer.vocab_size > vocabulary:
            raise InputError(
                "This tokenizer has {pieces:,} word pieces and {source} only {vocabulary:,}. Use "
                "the tokenizer that the model was trained with.",
                pieces=tokenizer.vocab_size,
                source=source,
                vocabulary=vocabulary,
            )
        layers, heads = attach(model, lambda: forced(model, sample, sample[:3]).logits, len(sample))
    return Opened(
        name=f"hf:{source}",
        weights=weights,
        prompter=prompter,
        layers=layers,
        heads=heads,
        trusted_heads=trusted_heads(hub_id, weights),
        longest_prompt=_longest_prompt(model.config),
        usual_prompt=int(tokenizer.model_max_length),
        language="English" if hub_id in GENERATOR.offered else None,
    )
