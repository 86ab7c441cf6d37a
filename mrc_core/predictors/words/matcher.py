"""The matcher around Keyword-BERT: do two texts mean the same?"""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from mrc_core.errors import InputError
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.language import translatable
from mrc_core.models.keyword_bert import BertConfig, KeywordBert
from mrc_core.models.parts.checkpoint import load_weights, read_lines
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, no_probe, scaling
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.base import language_notices
from mrc_core.predictors.batching import BATCH_TOKENS, pair_chunks, passes
from mrc_core.predictors.hub.backbone import is_frozen, renamed_weights
from mrc_core.predictors.hub.opening import load_pretrained
from mrc_core.predictors.hub.pairs import EncodedPair, PairEncoder, make_pair_batch
from mrc_core.predictors.hub.pieces import merge_attention
from mrc_core.predictors.protocols import Ability, MatchingModel
from mrc_core.predictors.words.steps import step, step_field
from mrc_core.text import check_pair_input
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.edits import Edit, Edits
from mrc_core.trace.results import Match

KEYWORD_MASK = Point(
    "keyword_mask",
    ("token", "token"),
    "mask",
    translatable("Keyword mask"),
    translatable(
        "A filled cell lets the row's word look at the column's: only the other text's keywords."
    ),
    role="mask",
)
ATTENTIONS = (
    Point(
        "keyword_attention",
        ("head", "token", "token"),
        "distribution",
        translatable("Keyword layer"),
        translatable(
            "How each word shares its attention among the keywords that the mask lets it see."
        ),
        sums_over=2,
        role="attention",
    ),
    Point(
        "last_attention",
        ("head", "token", "token"),
        "distribution",
        translatable("Ordinary last layer"),
        translatable(
            "With no mask, each word may look anywhere. Only the [CLS] row reaches the verdict."
        ),
        sums_over=2,
        role="attention",
    ),
)
_POINTS = (KEYWORD_MASK, *ATTENTIONS)
LOWER_ATTENTION = step(
    "layer_attention",
    translatable("The lower layers' attention, as a mean of their heads"),
    *("layer", "token", "token"),
    kind="distribution",
)
KEYWORD_STATES = step("keyword_states", translatable("The keyword layer's output"), "token", "unit")
_NO_KEYWORD = (
    translatable(
        "The first text has no keyword, so in the keyword layer the second text's "
        "words attend to nothing: their rows are zero and each keeps its own state. "
        "The ordinary layers still compare both texts in full."
    ),
    translatable(
        "The second text has no keyword, so in the keyword layer the first text's "
        "words attend to nothing: their rows are zero and each keeps its own state. "
        "The ordinary layers still compare both texts in full."
    ),
)

Keywords = Iterable[str] | None
DictionaryOrFile = Dictionary | str | os.PathLike[str] | None


class _Score(NamedTuple):
    """A pair's probability of the same meaning, and what the keyword layer did for it."""

    probability: float
    without_keywords: float | None = None
    keyword_share: float | None = None


def keyword_share(margin: float, margin_without: float) -> float:
    """The part of a verdict's margin that is lost without the keyword layer's output.

    A margin is the logit of "same" minus that of "different". The share is 0 where the layer
    pushed against the verdict, and 1 where the verdict would be the other one without it.
    """
    if margin == 0:
        return 0.0
    return min(max((margin - margin_without) / margin, 0.0), 1.0)


class Matcher(MatchingModel):
    """Runs Keyword-BERT on pairs of texts, with the keywords that its dictionary finds in them."""

    abilities = frozenset({Ability.TRACE, Ability.GRADIENTS, Ability.KEYWORDS})
    dictionary: Dictionary

    def __init__(
        self,
        name: str,
        network: KeywordBert,
        encoder: PairEncoder,
        dictionary: Dictionary,
        language: str | None,
        weights: str = "",
    ) -> None:
        self.name = name
        self.network = network
        self.encoder = encoder
        self.dictionary = dictionary
        self.language = language
        self.weights = weights
        self.controls = network.controls

    @classmethod
    def from_folder(cls, folder: Path, config: dict[str, Any], name: str) -> "Matcher":
        shape = BertConfig(**config["network"])
        with torch.device("meta"):  # the stored weights replace these, so none is initialised
            network = KeywordBert(shape)
        vocabulary = read_lines(folder / "vocab.txt")
        if len(vocabulary) != config["pieces"]:
            raise InputError(
                "{path} does not fit the model. Copy it again.", path=folder / "vocab.txt"
            )
        encoder = PairEncoder(vocabulary, config["lowercase"], shape.positions)
        dictionary = Dictionary.load(folder / "dictionary.json")
        weights = load_weights(network, folder, _frozen_weights(config.get("frozen_from")))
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
        verdict, _ = self._run(text_a, text_b, keywords, dictionary, checked, no_probe)
        return verdict

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], dictionary: Dictionary | None = None
    ) -> Iterator[Match]:
        """`predict` for each pair, in order, computed in batches."""
        dictionary = self._dictionary(dictionary)
        for chunk in pair_chunks(pairs, 512):
            encoded = [self.encode(text_a, text_b, dictionary) for text_a, text_b in chunk]
            scores: dict[int, _Score] = {}
            for group in passes([len(pair.ids) for pair in encoded], BATCH_TOKENS // 4):
                scores.update(zip(group, self._scores([encoded[i] for i in group]), strict=True))
            for position, pair in enumerate(encoded):
                yield self._verdict(chunk[position], pair, scores[position])

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Keywords = None,
        dictionary: DictionaryOrFile = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        """The same verdict, with the mask and attention of its pass, on whole words."""
        lower = [f"layer{n}.attention" for n in range(1, self.network.config.layers)]
        recorder = Recorder([*(point.name for point in (*_POINTS, KEYWORD_STATES)), *lower])
        checked = self._checked(text_a, text_b, edits)
        verdict, pair = self._run(text_a, text_b, keywords, dictionary, checked, recorder)
        shares = pair.alignment.shares  # (piece, word)
        axes = (
            Axis.numbered("head", self.network.config.heads),
            Axis("token", pair.alignment.words),
        )
        fields = []
        for point in _POINTS:
            if point.name in recorder.values:  # plain BERT has no keyword layer
                by_piece = recorder.values[point.name][0].float().cpu()
                by_word = merge_attention(by_piece, shares).numpy()
                fields.append(point.field(by_word > 0 if point.kind == "mask" else by_word, axes))
        if lower:
            by_piece = torch.stack([recorder.values[name][0].mean(0).cpu() for name in lower])
            fields.append(LOWER_ATTENTION.field(merge_attention(by_piece, shares).numpy(), axes))
        if (states := recorder.values.get(KEYWORD_STATES.name)) is not None:
            means = (shares / shares.sum(0)).T @ states[0].cpu()
            fields.append(step_field(KEYWORD_STATES, means, axes, whole=False))
        texts = (("a", text_a), ("b", text_b))
        return Trace(self.name, self.weights, texts, verdict, tuple(fields), edits=checked)

    def sensitivity(self, trace: Trace[Match]) -> Sensitivity:
        """The probability of the traced verdict as a function of both texts' words."""
        verdict = trace.prediction
        texts = (trace.text("a"), trace.text("b"))
        pair = self.encoder.encode(texts, (verdict.keywords_a, verdict.keywords_b))
        tokens = pair.alignment.words
        words = [i for i, token in enumerate(tokens) if token.part != "special"]
        shares = pair.alignment.shares[:, words]  # (piece, word)

        def output(factors: torch.Tensor) -> torch.Tensor:
            by_piece = 1 + (factors - 1) @ shares.T
            batch = make_pair_batch([pair] * len(factors)).to(self._device)
            logits = self.network(batch, scaling(token_words=by_piece.to(self._device)))
            return logits.softmax(-1)[:, int(verdict.match)].cpu()

        rows = max(BATCH_TOKENS // 8 // len(pair.ids), 1)
        return Sensitivity(tuple(tokens[i] for i in words), output, rows)

    def knows(self, word: str) -> bool:
        return self.encoder.knows(word)

    def encode(self, text_a: str, text_b: str, dictionary: Dictionary) -> EncodedPair:
        check_pair_input(text_a, text_b)
        keywords = (dictionary.find(text_a), dictionary.find(text_b))
        return self.encoder.encode((text_a, text_b), keywords)

    @property
    def _device(self) -> torch.device:
        return self.network.classifier.weight.device

    def _checked(self, text_a: str, text_b: str, edits: Edits) -> tuple[Edit, ...]:
        check_pair_input(text_a, text_b)
        return self.checked_edits(edits, {"a": text_a, "b": text_b})

    def _dictionary(self, dictionary: DictionaryOrFile) -> Dictionary:
        if dictionary is None:
            return self.dictionary
        if isinstance(dictionary, str | os.PathLike):
            return Dictionary.load(Path(dictionary))
        if not isinstance(dictionary, Dictionary):
            kind = type(dictionary).__name__
            raise InputError(
                "The dictionary must be a Dictionary or a file, not a {kind}.", kind=kind
            )
        return dictionary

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
        notices = []
        if keywords is not None:
            words = _keyword_list(keywords)
            dictionary = Dictionary.of_words(words)
            notices = _absent_keywords(words, text_a, text_b)
        pair = self.encode(text_a, text_b, self._dictionary(dictionary))
        if edits:
            labels = {"token": pair.alignment.labels}
            probe = Editor(edits, self.controls, {"a": text_a, "b": text_b}, labels, probe)
        [score] = self._scores([pair], probe)
        return self._verdict((text_a, text_b), pair, score, notices), pair

    @torch.inference_mode()
    def _scores(self, pairs: Sequence[EncodedPair], probe: Probe = no_probe) -> list[_Score]:
        recorder = Recorder(["joined"])
        batch = make_pair_batch(pairs).to(self._device)
        logits = self.network(batch, lambda name, value: recorder(name, probe(name, value)))
        probabilities = logits.softmax(-1)[:, 1].tolist()
        if self.network.keyword_layer is None or "joined" not in recorder.values:
            return [_Score(probability) for probability in probabilities]
        # The joined vector is the [CLS] state and then the keyword layer's part. Only the small
        # classifier runs again, on this very pass's vector.
        cls_only = recorder.values["joined"].clone()
        cls_only[:, self.network.config.hidden :] = 0
        logits_without = self.network.classify(cls_only)
        without = logits_without.softmax(-1)[:, 1].tolist()
        margins = (logits[:, 1] - logits[:, 0]).tolist()
        margins_without = (logits_without[:, 1] - logits_without[:, 0]).tolist()
        shares = map(keyword_share, margins, margins_without)
        return list(map(_Score, probabilities, without, shares))

    def _verdict(
        self, texts: tuple[str, str], pair: EncodedPair, score: _Score, notices: Sequence[str] = ()
    ) -> Match:
        advice = translatable("Its verdict here means little.")
        notices = [*notices, *pair.notices]
        notices += language_notices(self.name, advice, *texts, language=self.language)
        if self.network.config.keyword_layer:
            for keywords, template in zip(pair.keywords, _NO_KEYWORD, strict=True):
                if not keywords:
                    notices.append(Notice("no-keyword", template))
        return Match(
            score=score.probability,
            match=score.probability >= 0.5,
            keywords_a=pair.keywords[0],
            keywords_b=pair.keywords[1],
            notices=tuple(notices),
            score_without_keywords=score.without_keywords,
            keyword_share=score.keyword_share,
        )


def _frozen_weights(frozen_from: dict[str, Any] | None) -> dict[str, torch.Tensor]:
    """The layers that a folder leaves out, because training left them as the backbone has them."""
    if not frozen_from:
        return {}
    backbone, _, _ = load_pretrained(frozen_from["source"], "AutoModel")
    return {
        name: weight.clone()
        for name, weight in renamed_weights(backbone).items()
        if is_frozen(name, frozen_from["layers"])
    }


def _keyword_list(keywords: Iterable[str]) -> list[str]:
    if isinstance(keywords, str):
        return [keywords]
    if isinstance(keywords, Iterable):
        words = list(keywords)
        if all(isinstance(word, str) for word in words):
            return words
    raise InputError("The keywords must be a list of words or phrases.")


def _absent_keywords(words: Sequence[str], text_a: str, text_b: str) -> list[Notice]:
    template = translatable("The keyword {word!r} is in neither text as a whole word.")
    notices = []
    for word in words:
        alone = Dictionary.of_words([word])
        if not alone.find(text_a) and not alone.find(text_b):
            notices.append(Notice("keyword-absent", template, word=word))
    return notices
