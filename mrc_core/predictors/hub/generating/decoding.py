"""Running a generator: writing an answer greedily, and the probability of a given answer."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

MAX_ANSWER_PIECES = 64


class _Streamer:
    """What `generate` hands each new piece to. It hands over the prompt first."""

    def __init__(self, on_pieces: Callable[[list[int]], None]) -> None:
        self.on_pieces = on_pieces
        self.pieces: list[int] | None = None

    def put(self, ids: Tensor) -> None:
        if self.pieces is None:
            self.pieces = []
        else:
            self.pieces += ids.flatten().tolist()
            self.on_pieces(self.pieces)

    def end(self) -> None:
        pass


def stop_pieces(model: Any) -> list[int]:
    stops = model.generation_config.eos_token_id
    return [stops] if isinstance(stops, int) else list(stops or ())


def _scaled_vectors(model: Any, ids: Tensor, factors: Tensor) -> Tensor:
    """The input vectors of `ids`, times (batch, piece) factors."""
    return torch.as_tensor(model.get_input_embeddings()(ids) * factors[..., None].to(ids.device))


def write(
    model: Any, prompt: list[int], factors: Tensor | None, on_pieces: Callable[[list[int]], None]
) -> tuple[list[int], Tensor]:
    """The pieces of the greedy answer, and each step's probabilities over the vocabulary.

    `factors`, (1, piece), scale the prompt's input vectors.
    """
    ids = torch.tensor([prompt], device=model.device)
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if factors is not None:
        inputs["inputs_embeds"] = _scaled_vectors(model, ids, factors)
        if model.config.is_encoder_decoder:
            del inputs["input_ids"]
    output = model.generate(
        **inputs,
        do_sample=False,
        num_beams=1,
        num_return_sequences=1,
        max_new_tokens=MAX_ANSWER_PIECES,
        use_cache=True,
        cache_implementation=None,
        pad_token_id=next(iter(stop_pieces(model)), 0),
        streamer=_Streamer(on_pieces),
        output_logits=True,
        return_dict_in_generate=True,
    )
    logits = torch.cat(output.logits).cpu()
    return output.sequences[0, -len(logits) :].tolist(), logits.softmax(-1)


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
    if factors is None:
        factors = torch.ones(1, len(prompt))
    vectors = _scaled_vectors(model, torch.tensor([prompt], device=model.device), factors)
    if model.config.is_encoder_decoder:
        start = model.generation_config.decoder_start_token_id
        written = [model.generation_config.bos_token_id if start is None else start, *answer[:-1]]
        ids = torch.tensor([written] * len(factors), device=model.device)
        return model(inputs_embeds=vectors, decoder_input_ids=ids, use_cache=False, **settings)
    ids = torch.tensor([list(answer[:-1])] * len(factors), dtype=torch.long, device=model.device)
    vectors = torch.cat([vectors, model.get_input_embeddings()(ids)], 1)
    if "logits_to_keep" in inspect.signature(model.forward).parameters:
        settings["logits_to_keep"] = len(answer)  # the prompt's would be most of the memory
    return model(inputs_embeds=vectors, use_cache=False, **settings)


def log_probability(
    model: Any, prompt: list[int], answer: Sequence[int], factors: Tensor
) -> Tensor:
    """The log of the probability of writing exactly `answer`, for each row of `factors`."""
    logits: Tensor = forced(model, prompt, answer, factors).logits[:, -len(answer) :]
    return logits.log_softmax(-1).cpu()[:, range(len(answer)), list(answer)].sum(-1)
