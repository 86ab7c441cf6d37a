"""Running a generator: writing an answer greedily, and the probability of a given answer."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor

from mrc_core.predictors.hub import word_scaling

MAX_ANSWER_PIECES = 64


def prepare(model: Any, tokenizer: Any) -> None:
    """Make decoding plainly greedy, and the prompt's word vectors scalable.

    Of the model's settings for generating, only the pieces that begin and end a text are kept:
    no penalty, ban, least length or forced ending.
    """
    from transformers import GenerationConfig

    own = model.generation_config
    stops = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]
    stops = [
        piece for piece in dict.fromkeys([*stops, tokenizer.eos_token_id]) if piece is not None
    ]
    start = own.bos_token_id if own.decoder_start_token_id is None else own.decoder_start_token_id
    # BART's decoder is always given a second marker, which in mBART names the language.
    model.mrc_answer_start = [
        piece for piece in (start, own.forced_bos_token_id) if piece is not None
    ]
    model.generation_config = GenerationConfig(
        eos_token_id=stops or None,
        pad_token_id=next(iter(stops), 0),
        decoder_start_token_id=start,
        max_new_tokens=MAX_ANSWER_PIECES,
        use_cache=True,
        output_logits=True,
        return_dict_in_generate=True,
    )
    word_scaling.install(model.get_encoder() if model.config.is_encoder_decoder else model)


def stop_pieces(model: Any) -> list[int]:
    return list(model.generation_config.eos_token_id or ())


def _rows(model: Any, pieces: Sequence[int], count: int = 1) -> Tensor:
    return torch.tensor([list(pieces)] * count, device=model.device)


def write(
    model: Any, prompt: list[int], factors: Tensor | None, is_done: Callable[[list[int]], bool]
) -> tuple[list[int], Tensor]:
    """The pieces of the greedy answer, and each step's probabilities over the vocabulary.

    `factors`, (1, piece), scale the prompt's input vectors. `is_done` is shown the answer so far
    after each step, and may end it.
    """
    ids = _rows(model, prompt)
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = _rows(model, model.mrc_answer_start)
    pieces: list[int] = []

    def after_step(sequences: Tensor, scores: object) -> Tensor:
        pieces.append(int(sequences[0, -1]))
        return torch.tensor([is_done(pieces)], device=sequences.device)

    with _scaled(ids, factors):
        output = model.generate(
            **inputs, generation_config=model.generation_config, stopping_criteria=[after_step]
        )
    return pieces, torch.cat(output.logits).cpu().softmax(-1)


def _scaled(prompts: Tensor, factors: Tensor | None) -> AbstractContextManager[None]:
    if factors is None:
        return nullcontext()
    return word_scaling.scaled(prompts, factors[..., None].to(prompts.device), once=True)


def forced(
    model: Any,
    prompt: list[int],
    answer: Sequence[int],
    factors: Tensor | None = None,
    **settings: Any,
) -> Any:
    """The model's output when each step is given the pieces of `answer` before it. The last
    `len(answer)` positions are those steps.

    `factors`, (batch, piece), scale the prompt's input vectors.
    """
    count = 1 if factors is None else len(factors)
    ids = prompts = _rows(model, prompt, count)
    if model.config.is_encoder_decoder:
        settings["decoder_input_ids"] = _rows(model, [*model.mrc_answer_start, *answer[:-1]], count)
    else:
        ids = _rows(model, [*prompt, *answer[:-1]], count)
        if "logits_to_keep" in inspect.signature(model.forward).parameters:
            settings["logits_to_keep"] = len(answer)  # the prompt's would be most of the memory
    with _scaled(prompts, factors):
        return model(input_ids=ids, use_cache=False, **settings)


def log_probability(
    model: Any, prompt: list[int], answer: Sequence[int], factors: Tensor | None = None
) -> Tensor:
    """The log of the probability of writing exactly `answer`, for each row of `factors`."""
    logits: Tensor = forced(model, prompt, answer, factors).logits[:, -len(answer) :]
    return logits.log_softmax(-1).cpu()[:, range(len(answer)), list(answer)].sum(-1)
