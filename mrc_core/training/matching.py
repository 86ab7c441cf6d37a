"""Training Keyword-BERT on labelled pairs, starting from a pretrained BERT."""

import copy
import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mrc_core.analysis.datasets import Pair, seeded_sample
from mrc_core.analysis.evaluate import score_matcher
from mrc_core.checkpoint import WEIGHTS, pack, save_tensors, unpack
from mrc_core.errors import InputError
from mrc_core.files import write_bytes, write_stored
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.models.keyword_bert import BertConfig, KeywordBert
from mrc_core.paths import bundled
from mrc_core.readers.hub import load_pretrained
from mrc_core.readers.matcher import Matcher
from mrc_core.readers.pairs import EncodedPair, PairEncoder, make_pair_batch
from mrc_core.text import is_mostly_latin
from mrc_core.training.loop import Task, length_batches
from mrc_core.training.options import Options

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


def from_bert(bert: Any) -> KeywordBert:
    """A transformers `BertModel` as Keyword-BERT; the keyword layer copies the last layer."""
    given = bert.config
    if given.model_type != "bert" or given.hidden_act != "gelu" or given.type_vocab_size != 2:
        raise InputError(f"--backbone must be a standard BERT model, not {given.model_type}.")
    network = KeywordBert(
        BertConfig(
            given.vocab_size,
            given.hidden_size,
            given.num_hidden_layers,
            given.num_attention_heads,
            given.intermediate_size,
            given.max_position_embeddings,
            given.layer_norm_eps,
        )
    )
    state = network.state_dict()
    for name, weight in bert.state_dict().items():
        for theirs, ours in _RENAMED.items():
            name = name.replace(theirs, ours)
        state[name] = weight
    network.load_state_dict(state)
    network.keyword_layer.load_state_dict(network.layers[-1].state_dict())
    return network


def _round_as_stored(network: KeywordBert) -> KeywordBert:
    network.load_state_dict(unpack(pack(network.state_dict(), int8=True)))
    return network


class MatchingTask(Task):
    network: KeywordBert

    def __init__(self, options: Options, train: list[Pair], dev: list[Pair]) -> None:
        self.options, self.train, self.dev = options, train, dev
        counts = np.bincount([pair.label for pair in train], minlength=2)
        if not counts.all():
            raise InputError("Training needs pairs of both labels, 1 and 0.")
        # Weighting the classes equally puts the natural threshold at 0.5, whatever the file's mix.
        self.class_weights = torch.tensor(counts.mean() / counts, dtype=torch.float32)
        shipped = bundled("assets") / "keyword-bert" / "dictionary.json"
        dictionary = Dictionary.load(options.dictionary or shipped)

        bert, tokenizer, _ = load_pretrained(options.backbone, "AutoModel")
        self.network = _round_as_stored(from_bert(bert)).to(options.device)
        if options.frozen_layers >= len(self.network.layers):
            raise InputError(
                f"--frozen-layers must be below {len(self.network.layers)}, the depth."
            )
        for part in (self.network.embeddings, *self.network.layers[: options.frozen_layers]):
            part.requires_grad_(False)
        index = tokenizer.get_vocab()
        lowercase = bool(getattr(tokenizer, "do_lower_case", True))
        encoder = PairEncoder(
            sorted(index, key=index.get), lowercase, self.network.config.positions
        )
        english = 10 * sum(is_mostly_latin(pair.text_a) for pair in train) > 9 * len(train)
        self.matcher = Matcher(options.model, self.network, encoder, dictionary, english)
        trained = [weight for weight in self.network.parameters() if weight.requires_grad]
        rate, fused = options.learning_rate or 2e-4, self.device.type in ("cpu", "cuda")
        self.optimizers = [torch.optim.AdamW(trained, rate, weight_decay=0.01, fused=fused)]

    def batches(self, rng: random.Random) -> list[list[Pair]]:
        # Meaning the same is symmetric, so each pair comes in either order.
        pairs = [rng.choice([p, Pair(p.row, p.text_b, p.text_a, p.label)]) for p in self.train]
        lengths = [len(self._encode(pair).ids) for pair in pairs]
        return length_batches([[pair] for pair in pairs], lengths, self.options.batch_size, rng)

    def _encode(self, pair: Pair) -> EncodedPair:
        return self.matcher.encode(pair.text_a, pair.text_b, self.matcher.dictionary)

    def loss(self, examples: Sequence[Pair]) -> Tensor:
        self.network.layers[: self.options.frozen_layers].eval()
        batch = make_pair_batch([self._encode(pair) for pair in examples]).to(self.device)
        labels = torch.tensor([pair.label for pair in examples], device=self.device)
        losses = F.cross_entropy(self.network(batch), labels, reduction="none")
        return (losses * self.class_weights.to(self.device)[labels]).mean()

    def score(self, sample: int | None) -> dict[str, float]:
        stored = copy.copy(self.matcher)
        stored.network = _round_as_stored(copy.deepcopy(self.network))
        return score_matcher(stored, seeded_sample(self.dev, sample)).metrics

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        encoder = self.matcher.encoder
        save_tensors(folder / WEIGHTS, self.network.state_dict(), int8=True)
        write_bytes(folder / "vocab.txt", "\n".join(encoder.vocabulary).encode())
        self.matcher.dictionary.save(folder / "dictionary.json")
        config = {
            "architecture": "keyword-bert",
            "network": asdict(self.network.config),
            "pieces": len(encoder.vocabulary),
            "lowercase": encoder.lowercase,
            "english_only": self.matcher.english_only,
            "training": record,
        }
        write_stored(folder / "config.json", "model", config)
