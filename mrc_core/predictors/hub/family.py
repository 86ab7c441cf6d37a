"""What differs between families of transformers, learnt by trying a model once as it is opened."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.predictors.hub import word_scaling
from mrc_core.predictors.hub.opening import check_pieces, first_line, opening
from mrc_core.predictors.hub.probed_attention import Layers, attach
from mrc_core.predictors.protocols import Ability
from mrc_core.trace.edits import Control, attention_controls, word_control

Inputs = Mapping[str, Tensor]


@dataclass(frozen=True)
class Family:
    layers: int  # those whose attention passes the probe; 0 if it can be seen but not edited
    heads: int
    scales_words: bool
    ignores_padding: bool  # FNet and Funnel do not, so their rows never share a batch
    block: int  # Longformer and LED pad every row to a multiple of this, and attend in bands

    @property
    def abilities(self) -> frozenset[Ability]:
        return frozenset(
            {Ability.TRACE, Ability.GRADIENTS} if self.scales_words else {Ability.TRACE}
        )

    def controls(self, parts: tuple[str, str]) -> tuple[Control, ...]:
        """What can be edited in a model that reads the two texts named by `parts`."""
        controls: tuple[Control, ...] = ()
        if self.scales_words:
            controls += (word_control(*parts, joined=True),)
        if self.layers:
            points = {n: f"layer{n}.attention" for n in range(1, self.layers + 1)}
            controls += attention_controls(parts, self.heads, points)
        return controls

    def cost(self, pieces: int) -> int:
        """The positions that the model computes for a row of this many pieces."""
        return pieces + (-pieces % self.block)

    def run(self, model: Any, inputs: Inputs, probe: Probe = no_probe, **settings: Any) -> Any:
        """The model's output. The probe sees tensors on the CPU, whatever the model's device."""
        check_pieces(model, int(inputs["input_ids"].max()))
        inputs = _on_device(model, inputs)
        if probe is no_probe:
            return model(**inputs, **settings)

        def on_cpu(name: str, value: Tensor) -> Tensor:
            return probe(name, value.cpu()).to(value.device)

        if self.layers:
            settings["mrc_layers"] = Layers(on_cpu)
        ids = inputs["input_ids"]
        factors = on_cpu("token_words", torch.ones(*ids.shape, 1, device=ids.device))
        with word_scaling.scaled(ids, factors) if self.scales_words else nullcontext():
            return model(**inputs, **settings)

    def attentions(self, output: Any) -> list[Tensor]:
        """The self-attention of an output that kept it. Bands are no word-by-word weights."""
        if self.block > 1:
            return []
        return list(output.get("attentions") or output.get("encoder_attentions") or ())


def _on_device(model: Any, inputs: Inputs) -> Inputs:
    return {name: values.to(model.device) for name, values in inputs.items()}


def _scales_words(model: Any, sample: Inputs, key: str, expected: Tensor) -> bool:
    """True if factors of one change nothing, and others do."""
    ids = sample["input_ids"]

    def logits(factor: float) -> Tensor:
        with word_scaling.scaled(ids, torch.full((*ids.shape, 1), factor, device=ids.device)):
            return torch.as_tensor(model(**sample)[key])

    try:
        word_scaling.install(model)
        return torch.allclose(logits(1.0), expected) and not torch.equal(logits(0.0), expected)
    except Exception:  # each family refuses in its own way
        return False


@torch.no_grad()
def prepare(
    name: str, model: Any, alone: Inputs, padded: Inputs, key: str = "start_logits"
) -> Family:
    """Fit the model with our hooks. `padded` is a batch of the row `alone` and a longer one.

    `key` names the part of the model's output that the hooks must leave as it is.
    """
    alone, padded = _on_device(model, alone), _on_device(model, padded)
    with opening():
        try:
            output = model(**alone)
            batched = model(**padded).get(key)
        except Exception as error:  # such as a model of page images
            raise InputError(
                "{name} cannot be run on a question and a passage: {cause}",
                name=name,
                cause=first_line(error),
            ) from error
        if batched is None:
            raise InputError(
                "{name} gives no start and end scores. Choose a model for extractive question "
                "answering, as AutoModelForQuestionAnswering opens them.",
                name=name,
            )
        expected = output[key]
        scales_words = _scales_words(model, alone, key, expected)
        layers, heads = attach(model, padded, key)
    if model.config.is_encoder_decoder:  # the encoder's layers run first, and only they are shown
        layers = min(layers, model.config.num_hidden_layers)
    ignores_padding = torch.allclose(batched[:1, : expected.shape[1]], expected, atol=1e-3)
    block = int(torch.as_tensor(getattr(model.config, "attention_window", None) or 1).max())
    return Family(layers, heads, scales_words, ignores_padding, block)
