"""A pretrained BERT's weights under Keyword-BERT's names."""

from typing import Any

from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.models.keyword_bert import BertConfig, KeywordBert

# From transformers' names for BERT's weights to ours, applied in this order.
_RENAMED = {
    "encoder.layer": "layers",
    "attention.self.": "",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "expand",
    "output.dense": "contract",
    "output.LayerNorm": "output_norm",
    "pooler.dense": "pooler",
    "word_embeddings": "words",
    "position_embeddings": "positions",
    "token_type_embeddings": "segments",
    "LayerNorm": "norm",
}


def renamed_weights(bert: Any) -> dict[str, Tensor]:
    weights = {}
    for name, weight in bert.state_dict().items():
        for theirs, ours in _RENAMED.items():
            name = name.replace(theirs, ours)
        weights[name] = weight
    return weights


def is_frozen(name: str, frozen_layers: int) -> bool:
    """True for a weight of the embeddings or of one of the lowest layers."""
    return name.startswith(("embeddings.", *(f"layers.{i}." for i in range(frozen_layers))))


def from_bert(bert: Any, layers: int | None = None, keyword_layer: bool = True) -> KeywordBert:
    """The first `layers` of a transformers `BertModel`; the keyword layer copies the last one."""
    published = bert.config
    if (
        published.model_type != "bert"
        or published.hidden_act != "gelu"
        or published.type_vocab_size != 2
    ):
        raise InputError(
            "--backbone must be a standard BERT model, not {model_type}.",
            model_type=published.model_type,
        )
    if (layers or 0) > published.num_hidden_layers:
        raise InputError(
            "--layers can be at most {limit} for this backbone.", limit=published.num_hidden_layers
        )
    config = BertConfig(
        published.vocab_size,
        published.hidden_size,
        layers or published.num_hidden_layers,
        published.num_attention_heads,
        published.intermediate_size,
        published.max_position_embeddings,
        published.layer_norm_eps,
        keyword_layer=keyword_layer,
    )
    network, pretrained = KeywordBert(config), renamed_weights(bert)
    initial = network.state_dict()
    network.load_state_dict({name: pretrained.get(name, initial[name]) for name in initial})
    if network.keyword_layer is not None:
        network.keyword_layer.load_state_dict(network.layers[-1].state_dict())
    return network
