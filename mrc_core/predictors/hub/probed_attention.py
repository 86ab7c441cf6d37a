"""Passes a Hugging Face model's attention weights through a probe.

transformers ignores `head_mask`, and a hook sees the weights only after the values are mixed. So
the attention function itself is replaced. Extra keywords of a model call reach it, which keeps one
caller's probe from another's.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mrc_core.models.parts.probe import Probe

_NAME = "mrc_probe"


class Layers:
    """Numbers one pass's layers as they run; some families do not tell a layer its index."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.count = 0
        self.heads = 0

    def __call__(self, weights: Tensor) -> Tensor:
        self.count += 1
        self.heads = self.heads or weights.shape[1]
        return self.probe(f"layer{self.count}.attention", weights)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    mrc_layers: Layers | None = None,
    output_attentions: bool = False,
    **unused: Any,
) -> tuple[Tensor, Tensor | None]:
    if not mrc_layers and not output_attentions:  # the same numbers, without holding the weights
        mixed = F.scaled_dot_product_attention(query, key, value, attention_mask, scale=scaling)
        return mixed.transpose(1, 2).contiguous(), None
    scores = query @ key.mT * (scaling or query.shape[-1] ** -0.5)
    if attention_mask is not None:
        scores = scores + attention_mask
    weights = scores.softmax(-1)
    if mrc_layers:
        weights = mrc_layers(weights)
    return (weights @ value).transpose(1, 2).contiguous(), weights


@torch.no_grad()
def attach(model: Any, sample: Mapping[str, Tensor], key: str = "start_logits") -> tuple[int, int]:
    """Switch a model to the probed function, and give its numbers of layers and heads.

    A family that bypasses the function, or computes something else with it on the padded
    `sample`, is left as it was, and gives (0, 0).
    """
    from transformers import AttentionInterface, AttentionMaskInterface, masking_utils

    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, masking_utils.eager_mask)  # or padding is attended to
    layers = Layers(lambda name, weights: weights)
    try:
        expected = model(**sample)[key]
        model.set_attn_implementation(_NAME)
        probed = model(**sample, mrc_layers=layers)[key]
        if layers.count and torch.allclose(probed, expected, atol=1e-3):
            return layers.count, layers.heads
    except Exception:  # each family refuses in its own way
        pass
    model.set_attn_implementation("eager")
    return 0, 0
