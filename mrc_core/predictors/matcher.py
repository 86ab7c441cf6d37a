"""The matcher around Keyword-BERT: do two texts mean the same?"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional as F

from mrc_core.errors import InputError
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.models.keyword_bert import BertConfig, KeywordBert
from mrc_core.models.parts.checkpoint import load_weights, read_lines
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, no_probe, scaling
from mrc_core.predictors.base import BATCH_TOKENS, chunks, passes
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.predictors.transformer.backbone import is_frozen, renamed_weights
from mrc_core.predictors.transformer.hub import load_pretrained
from mrc_core.predictors.transformer.pairs import EncodedPair, PairEncoder, make_pair_batch
from mrc_core.predictors.transformer.pieces import merge_attention
from mrc_core.text import check_pair_input, language_of
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.edits import Edit, Edits, checked_edits
from mrc_core.trace.results import Match

KEYWORD_MASK = Point(
    "keyword_mask", ("token", "token"), "mask", "Keyword mask",
    "A filled cell lets the row's word look at the column's: only the other text's keywords.",
)  # fmt: skip
ATTENTIONS = (
    Point(
        "keyword_attention", ("head", "token", "token"), "distribution", "Keyword layer",
        "How each word shares its attention among the keywords that the mask lets it see.",
        sums_over=2,
    ),
    Point(
        "last_attention", ("head", "token", "token"), "distribution", "Ordinary last layer",
        "With no mask, each word may look anywhere. Only the [CLS] row reaches the verdict.",
        sums_over=2,
    ),
)  # fmt: skip

Keywords = Iterable[str] | None
DictionaryOrFile = Dictionary | str | os.PathLike[str] | None


class Matcher:
    """Safe to share between threads.

    `keywords` (a list of words or phrases) or `dictionary` replaces the model's own dictionary for
    one call.
    """

    task = "matching"

    def __init__(
        self,
        name: str,
        network: KeywordBert,
        encoder: PairEncoder,
        dictionary: Dictionary,
        language: str | None,
        weights: str = "",
    ) -> None:
        self.name, self.network, self.weights = name, network, weights
        self.encoder, self.dictionary, self.language = encoder, dictionary, language
        self.controls = network.controls

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Matcher":
        shape = BertConfig(**config["network"])
        with torch.device("meta"):  # the stored weights replace these, so none is initialised
            network = KeywordBert(shape)
        vocabulary = read_lines(folder / "vocab.txt")
        if len(vocabulary) != config["pieces"]:
            raise InputError(f"{folder / 'vocab.txt'} does not fit the model. Copy it again.")
        encoder = PairEncoder(vocabulary, config["lowercase"], shape.positions)
        dictionary = Dictionary.load(folder / "dictionary.json")
        fetched = {}
        if frozen := config["frozen_from"]:
            pretrained = renamed_weights(load_pretrained(frozen["source"], "AutoModel")[0])
            fetched = {
                n: w.clone() for n, w in pretrained.items() if is_frozen(n, frozen["layers"])
            }
        weights = load_weights(network, folder, fetched)
        return cls(name, network, encoder, dictionary, config["language"], weights)

    def predict(
        self,
        text_a: str,
        text_b: str,
        keywords: Keywords = None,
        dictionary: DictionaryOrFile = None,
        edits: Edits = (),
    ) -> Match:
        checked = self._checked(text_a, text_b, edits)
        return self._run(text_a, text_b, keywords, dictionary, checked, no_probe)[0]

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], dictionary: Dictionary | None = None
    ) -> Iterator[Match]:
        """`predict` for each pair, in order, computed in batches."""
        for chunk in chunks(pairs, 512):
            encoded = [self.encode(*texts, dictionary or self.dictionary) for texts in chunk]
            scores: dict[int, float] = {}
            for group in passes([len(pair.ids) for pair in encoded], BATCH_TOKENS // 4):
                scores.update(zip(group, self._scores([encoded[i] for i in group]), strict=True))
            yield from (self._verdict(chunk[i], pair, scores[i]) for i, pair in enumerate(encoded))

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Keywords = None,
        dictionary: DictionaryOrFile = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        """The same verdict, with the mask and attention of its pass, on whole words."""
        recorder = Recorder(point.name for point in (KEYWORD_MASK, *ATTENTIONS))
        checked = self._checked(text_a, text_b, edits)
        verdict, pair = self._run(text_a, text_b, keywords, dictionary, checked, recorder)
        shares = F.one_hot(torch.tensor(pair.token_of)).float()
        merged = {
            name: merge_attention(value[0].float().cpu(), shares).numpy()
            for name, value in recorder.values.items()
        }
        axes = (Axis.numbered("head", self.network.config.heads), Axis("token", pair.tokens))
        if "keyword_mask" in merged:
            merged["keyword_mask"] = merged["keyword_mask"] > 0
        fields = tuple(
            p.field(merged[p.name], axes) for p in (KEYWORD_MASK, *ATTENTIONS) if p.name in merged
        )
        texts = (("a", text_a), ("b", text_b))
        return Trace(self.name, self.weights, texts, verdict, fields, edits=checked)

    def sensitivity(self, trace: Trace[Match]) -> Sensitivity:
        """The probability of the traced verdict as a function of both texts' words."""
        verdict = trace.prediction
        texts = (trace.text("a"), trace.text("b"))
        pair = self.encoder.encode(texts, (verdict.keywords_a, verdict.keywords_b))
        words = [i for i, token in enumerate(pair.tokens) if token.part != "special"]
        shares = F.one_hot(torch.tensor(pair.token_of)).float()[:, words]  # (piece, word)

        def output(factors: torch.Tensor) -> torch.Tensor:
            probe = scaling(token_words=1 + (factors - 1) @ shares.T)
            logits = self.network(make_pair_batch([pair] * len(factors)), probe)
            return logits.softmax(-1)[:, int(verdict.match)]

        size = max(BATCH_TOKENS // 8 // len(pair.ids), 1)
        return Sensitivity(tuple(pair.tokens[i] for i in words), output, size)

    def knows(self, word: str) -> bool:
        return self.encoder.knows(word)

    def _checked(self, text_a: str, text_b: str, edits: Edits) -> tuple[Edit, ...]:
        check_pair_input(text_a, text_b)
        return checked_edits(edits, self.controls, {"a": text_a, "b": text_b}, self.name)

    def encode(self, text_a: str, text_b: str, dictionary: Dictionary) -> EncodedPair:
        check_pair_input(text_a, text_b)
        return self.encoder.encode(
            (text_a, text_b), (dictionary.find(text_a), dictionary.find(text_b))
        )

    def _run(
        self,
        text_a: str,
        text_b: str,
        keywords: Keywords,
        dictionary: DictionaryOrFile,
        edits: Sequence[Edit],
        probe: Probe,
    ) -> tuple[Match, EncodedPair]:
        if keywords is not None and dictionary is not None:
            raise InputError("Give either keywords or a dictionary, not both.")
        asked = [keywords] if isinstance(keywords, str) else list(keywords or ())
        if keywords is not None:
            dictionary = Dictionary.of_words(asked)
        elif isinstance(dictionary, str | os.PathLike):
            dictionary = Dictionary.load(Path(dictionary))
        pair = self.encode(text_a, text_b, dictionary or self.dictionary)
        if edits:
            labels = {"token": [pair.tokens[i] for i in pair.token_of]}
            probe = Editor(edits, self.controls, {"a": text_a, "b": text_b}, labels, probe)
        absent = tuple(
            f"The keyword {word!r} is in neither text as a whole word."
            for word in asked
            if not any(map(Dictionary.of_words([word]).find, (text_a, text_b)))
        )
        return self._verdict((text_a, text_b), pair, self._scores([pair], probe)[0], absent), pair

    @torch.inference_mode()
    def _scores(self, pairs: Sequence[EncodedPair], probe: Probe = no_probe) -> list[float]:
        batch = make_pair_batch(pairs).to(self.network.classifier.weight.device)
        return list(self.network(batch, probe).softmax(-1)[:, 1].tolist())

    def _verdict(
        self, texts: tuple[str, str], pair: EncodedPair, score: float, notices: tuple[str, ...] = ()
    ) -> Match:
        notices += pair.notices
        if self.language and any(language_of(text) != self.language for text in texts):
            notices += (
                f"{self.name} knows {self.language} only, and this is not its language. "
                "Its verdict here means little.",
            )
        for found, (own, other) in zip(
            pair.keywords, (("first", "second"), ("second", "first")), strict=True
        ):
            if not found and self.network.config.keyword_layer:
                notices += (
                    f"The {own} text has no keyword, so in the keyword layer the {other} text's "
                    "words attend to nothing: their rows are zero and each keeps its own state. "
                    "The ordinary layers still compare both texts in full.",
                )
        return Match(score, score >= 0.5, *pair.keywords, notices)
