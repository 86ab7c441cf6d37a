"""Training Keyword-BERT on labelled pairs, starting from a pretrained BERT."""

import copy
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.analysis.evaluate import score_model
from mrc_core.data.examples import Pair, seeded_sample
from mrc_core.errors import InputError
from mrc_core.files import write_bytes, write_stored
from mrc_core.keywords.dictionary import Dictionary, shipped_dictionary
from mrc_core.models.keyword_bert import KeywordBert, PairBatch
from mrc_core.models.parts.checkpoint import WEIGHTS, pack, save_tensors, unpack
from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.predictors.catalog import load
from mrc_core.predictors.hub.backbone import from_bert, is_frozen
from mrc_core.predictors.hub.opening import load_pretrained
from mrc_core.predictors.hub.pairs import PairEncoder, make_pair_batch
from mrc_core.predictors.words.matcher import Matcher
from mrc_core.text import language_of
from mrc_core.training.careless import careless_text
from mrc_core.training.graft import grafted
from mrc_core.training.loop import Training, length_batches
from mrc_core.training.options import Options

COMMON_PIECES = 4_000  # BERT lists its signs and then its words, the most frequent first


@dataclass(frozen=True)
class Recipe:
    backbone: str
    layers: int | None
    learning_rate: float
    stores_frozen: bool  # False leaves the frozen layers to be fetched from the backbone


RECIPES = {
    "keyword-bert": Recipe("cross-encoder/ms-marco-MiniLM-L6-v2", None, 2e-4, True),
    "keyword-bert-zh": Recipe("google-bert/bert-base-chinese", 4, 1e-4, False),
}


def fit_platt(margins: Tensor, labels: Tensor) -> tuple[float, float]:
    """The slope and offset of a logistic fit to the logit margins, both labels weighted equally."""
    weights = (1 / labels.bincount())[labels]
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimizer = torch.optim.LBFGS([line], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        fit = F.binary_cross_entropy_with_logits(
            line[0] * margins + line[1], labels.float(), weights, reduction="sum"
        )
        total = fit + 1e-3 * line.square().sum()  # keeps a perfectly separable file finite
        total.backward()
        return total

    optimizer.step(loss)
    slope, offset = line.tolist()
    return slope, offset


def _graft_onto(matcher: Matcher, source: str, train: Sequence[Pair]) -> None:
    """Give a matcher Chinese characters. To stay small, it drops rare English word pieces."""
    encoder, embeddings = matcher.encoder, matcher.network.embeddings
    table = embeddings.words.weight.detach().numpy()
    vocabulary, table = grafted(encoder.vocabulary, table, source)
    texts = ((pair.text_a, pair.text_b) for pair in train)
    used = {row for pair in texts for row in encoder.encode(pair, ((), ())).ids}
    kept = [
        row
        for row, piece in enumerate(vocabulary)
        if not piece.startswith("[unused")
        and (row < COMMON_PIECES or row in used or len(piece) == 1 or _spells_any_word(piece))
    ]
    embeddings.words = nn.Embedding.from_pretrained(torch.from_numpy(table[kept]))
    matcher.network.config = replace(matcher.network.config, vocabulary=len(kept))
    pieces = [vocabulary[row] for row in kept]
    matcher.encoder = PairEncoder(pieces, encoder.lowercase, encoder.limit)
    matcher.language = "Chinese"


def _spells_any_word(piece: str) -> bool:
    """True for the one-letter continuations, with which any Latin word can be spelt."""
    return piece.isascii() and len(piece.removeprefix("##")) == 1


def _starting_matcher(options: Options, train: Sequence[Pair]) -> Matcher:
    dictionary = Dictionary.load(options.dictionary) if options.dictionary else None
    if options.init:
        if options.backbone or options.layers or not options.keyword_layer:
            raise InputError("--init fixes the network; leave out the flags that shape it.")
        source = load(options.init, task="matching")
        if not isinstance(source, Matcher):
            raise InputError("--init needs a shipped matcher or a folder written by `mrc train`.")
        matcher = copy.copy(source)
        matcher.network = copy.deepcopy(source.network)
        if options.graft:
            _graft_onto(matcher, options.graft, train)
            matcher.dictionary = shipped_dictionary("keyword-bert-zh")
        matcher.dictionary = dictionary or matcher.dictionary
        return matcher
    if options.graft:
        raise InputError("--graft adds characters to a trained matcher. Name one with --init.")
    recipe = RECIPES[options.model]
    bert, tokenizer, _ = load_pretrained(options.backbone or recipe.backbone, "AutoModel")
    network = from_bert(bert, options.layers or recipe.layers, options.keyword_layer)
    index = tokenizer.get_vocab()
    # bert-base-chinese keeps case, but has no capitals in its vocabulary.
    lowercase = bool(getattr(tokenizer, "do_lower_case", True)) or "A" not in index
    encoder = PairEncoder(sorted(index, key=index.get), lowercase, network.config.positions)
    language = language_of(" ".join(pair.text_a for pair in seeded_sample(train, 500)))
    return Matcher(
        options.model, network, encoder, dictionary or shipped_dictionary(options.model), language
    )


class MatchingTraining(Training):
    network: KeywordBert
    gpu_workers = 4

    def __init__(
        self, options: Options, train: list[Pair], dev: list[Pair], calibration: list[Pair]
    ) -> None:
        self.options, self.train, self.dev, self.calibration = options, train, dev, calibration
        for name, pairs in (("Training", train), ("--calibrate", calibration)):
            if len({pair.label for pair in pairs}) == 1:
                raise InputError(f"{name} needs pairs of both labels, 1 and 0.")
        # Weighting the classes equally puts the natural threshold at 0.5, whatever the file's mix.
        counts = np.bincount([pair.label for pair in train])
        self.class_weights = torch.tensor(counts.mean() / counts, dtype=torch.float32)
        self.matcher, recipe = _starting_matcher(options, train), RECIPES[options.model]
        self.network = self.matcher.network.to(options.device)
        for layer in self.network.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = options.dropout
        if options.drop_cls and self.network.keyword_layer is None:
            raise InputError("--drop-cls needs the keyword layer.")
        depth = len(self.network.layers)
        self.frozen = min(3, depth - 1) if options.frozen_layers is None else options.frozen_layers
        if self.frozen >= depth:
            raise InputError(f"--frozen-layers must be below {depth}, the number of layers.")
        fetched = not (recipe.stores_frozen or options.backbone or options.init)
        self.frozen_from = {"source": recipe.backbone, "layers": self.frozen} if fetched else None
        self._round_as_stored(self.network)
        for name, weight in self.network.named_parameters():
            weight.requires_grad_(not is_frozen(name, self.frozen))
        trained = [weight for weight in self.network.parameters() if weight.requires_grad]
        rate, fused = (
            options.learning_rate or recipe.learning_rate,
            self.device.type in ("cpu", "cuda"),
        )
        self.optimizers = [torch.optim.AdamW(trained, rate, weight_decay=0.01, fused=fused)]

    def _stored(self, network: KeywordBert) -> dict[str, Tensor]:
        weights = network.state_dict().items()
        return {n: w for n, w in weights if not (self.frozen_from and is_frozen(n, self.frozen))}

    def _round_as_stored(self, network: KeywordBert) -> None:
        network.load_state_dict(unpack(pack(self._stored(network), int8=True)), strict=False)

    def batches(self, rng: random.Random) -> list[list[Pair]]:
        # Meaning the same is symmetric, so each pair comes in either order.
        pairs = [rng.choice([p, Pair(p.row, p.text_b, p.text_a, p.label)]) for p in self.train]
        if self.options.careless:
            for place, pair in enumerate(pairs):
                if rng.random() < self.options.careless:
                    pairs[place] = replace(pair, text_a=careless_text(pair.text_a))
        lengths = [len(pair.text_a) + len(pair.text_b) for pair in pairs]
        return length_batches([[pair] for pair in pairs], lengths, self.options.batch_size, rng)

    def prepared(self, examples: Sequence[Pair]) -> tuple[PairBatch, Tensor]:
        dictionary = self.matcher.dictionary
        encoded = [self.matcher.encode(pair.text_a, pair.text_b, dictionary) for pair in examples]
        return make_pair_batch(encoded), torch.tensor([pair.label for pair in examples])

    def _without_cls(self, name: str, value: Tensor) -> Tensor:
        """A probe that zeroes the [CLS] part, so that the keyword layer has to decide alone."""
        if name != "joined":
            return value
        hidden = self.network.config.hidden
        return F.pad(value[:, hidden:], (hidden, 0))

    def loss(self, prepared: tuple[PairBatch, Tensor]) -> Tensor:
        self.network.layers[: self.frozen].eval()
        batch, labels = prepared[0].to(self.device), prepared[1].to(self.device)
        probe: Probe = no_probe
        if self.options.drop_cls and torch.rand(()) < self.options.drop_cls:
            probe = self._without_cls
        losses = F.cross_entropy(self.network(batch, probe), labels, reduction="none")
        return (losses * self.class_weights.to(self.device)[labels]).mean()

    def score(self, sample: int | None) -> dict[str, float]:
        """Scores what `save` then writes: rounded to int8, and calibrated."""
        self.published = copy.copy(self.matcher)
        self.published.network = network = copy.deepcopy(self.network).requires_grad_(False)
        self._round_as_stored(network)
        self.platt = None
        if self.calibration:
            rows = score_model(self.published, self.calibration).rows
            margins = torch.tensor([row["score"] for row in rows]).logit(1e-6)
            slope, offset = self.platt = fit_platt(
                margins, torch.tensor([row["label"] for row in rows])
            )
            network.classifier.weight.mul_(slope)
            network.classifier.bias.mul_(slope)[1].add_(offset)
        return score_model(self.published, seeded_sample(self.dev, sample)).metrics

    def save(self, folder: Path, record: dict[str, Any]) -> None:
        encoder = self.matcher.encoder
        save_tensors(folder / WEIGHTS, self._stored(self.published.network), int8=True)
        write_bytes(folder / "vocab.txt", "\n".join(encoder.vocabulary).encode())
        self.matcher.dictionary.save(folder / "dictionary.json")
        config = {
            "architecture": "keyword-bert",
            "network": asdict(self.network.config),
            "frozen_from": self.frozen_from,
            "pieces": len(encoder.vocabulary),
            "lowercase": encoder.lowercase,
            "language": self.matcher.language,
            "training": {**record, "calibration": self.platt},
        }
        write_stored(folder / "config.json", "model", config)
