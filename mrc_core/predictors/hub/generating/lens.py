"""The logit lens: a generator's last step applied to each of its decoder's layers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mrc_core.predictors.hub.generating.decoding import forced
from mrc_core.predictors.hub.generating.prompt import Prompter
from mrc_core.trace.results import LayerReading

_LAST_NORMS = ("norm", "final_layer_norm", "ln_f", "layer_norm")


def _by_layer(model: Any, prompt: list[int], answer: Sequence[int]) -> list[tuple[Tensor, float]]:
    """For each layer, its likeliest piece at each step and its log probability of `answer`.

    Empty if the model's last step is more than a norm, a scale and its output embedding.
    """
    output = forced(model, prompt, answer, output_hidden_states=True)
    _, *layers = output.get("decoder_hidden_states") or output.hidden_states
    *earlier, last = (states[0, -len(answer) :] for states in layers)  # the last is normed
    decoder = model.get_decoder()
    norms = [getattr(decoder, name) for name in _LAST_NORMS if getattr(decoder, name, None)]
    norm = norms[0] if norms else torch.nn.Identity()
    embedding = model.get_output_embeddings()
    for scale in (1, last.shape[-1] ** -0.5):  # the original T5 scales its states
        if torch.allclose(embedding(last * scale), output.logits[0, -len(answer) :], atol=1e-3):
            break
    else:
        return []
    readings = []
    for states in [*map(norm, earlier), last]:
        steps = embedding(states * scale).log_softmax(-1)
        readings.append((steps.argmax(-1), float(steps[range(len(answer)), list(answer)].sum())))
    return readings


def _beginning(prompter: Prompter, likeliest: list[int], answer: Sequence[int]) -> str:
    """What a layer would write, as far as is known: up to where it parts from `answer`."""
    for step, piece in enumerate(likeliest):
        if piece != answer[step]:
            text = prompter.decode(likeliest[: step + 1]).strip()
            return text if piece in prompter.markers else f"{text}…"
    return prompter.decode(likeliest).strip()


@torch.no_grad()
def layer_readings(
    model: Any, prompter: Prompter, prompt: list[int], answers: Sequence[Sequence[int]]
) -> list[LayerReading]:
    by_answer = [_by_layer(model, prompt, answer) for answer in answers]
    return [
        LayerReading(
            _beginning(prompter, layer[0][0].tolist(), answers[0]),
            tuple(log_score for _, log_score in layer),
        )
        for layer in zip(*by_answer, strict=False)
    ]
