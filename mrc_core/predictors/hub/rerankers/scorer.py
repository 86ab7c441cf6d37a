"""What cross-encoders and embedders do alike: batches, edits, traces and removing words."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrc_core.language import translatable
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, no_probe, scaling
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import Sensitivity
from mrc_core.predictors.batching import passes
from mrc_core.predictors.hub.family import prepare
from mrc_core.predictors.hub.opening import Pretrained
from mrc_core.predictors.hub.pieces import Alignment
from mrc_core.predictors.hub.rerankers.sequences import Encoded, SequenceEncoder
from mrc_core.predictors.hub.rerankers.settings import Settings
from mrc_core.trace import Field
from mrc_core.trace.edits import TEXT_NAMES, Control, Edit

MOST_PIECES = 2_048  # of one sequence, however many more the model could take
_BATCH_NUMBERS = 800_000  # padded pieces times the model's width, in one forward pass
_MOST_UNKNOWN = 0.2  # a larger share of unknown pieces suggests another language

Texts = Mapping[str, str]  # the two texts of a pair, by their part


class Scored(NamedTuple):
    score: float
    notices: tuple[str, ...]
    fields: tuple[Field, ...] = ()


class PairScorer(nn.Module, ABC):
    """Turns a pair of texts into sequences, runs each, and joins their outputs into one score.

    Attributes:
        output: The part of the transformers model's output that is used.
        measure: What the score is. None if it is a probability.
    """

    output: str
    measure: str | None

    def __init__(self, pretrained: Pretrained, settings: Settings) -> None:
        super().__init__()
        self.name = name = pretrained.name
        self.model = model = pretrained.model
        self.settings = settings
        tokenizer = pretrained.tokenizer
        limit = min(settings.most_pieces or tokenizer.model_max_length, _positions(model))
        self.encoder = SequenceEncoder(tokenizer, limit, settings.lower_case)
        samples = [self.sequences({"a": text, "b": "a b"})[0] for text in ("a", "a b c d e")]
        alone, padded = self.encoder.pad(samples[:1]), self.encoder.pad(samples)
        self.family = prepare(name, model, alone, padded, self.output)
        self._batch_pieces = _BATCH_NUMBERS // model.config.hidden_size

    @abstractmethod
    def sequences(self, texts: Texts) -> list[Encoded]:
        """What the model reads for one pair."""

    @abstractmethod
    def forward(self, inputs: Mapping[str, Tensor], probe: Probe) -> Tensor:
        """One output for each row of a padded batch."""

    @abstractmethod
    def join(self, outputs: Sequence[Tensor]) -> Tensor:
        """The scores, (batch,), from a batch of outputs for each of a pair's sequences."""

    @abstractmethod
    def recorder(self, alignment: Alignment) -> Recorder:
        """Keeps what `fields` needs of one sequence's pass."""

    @abstractmethod
    def fields(
        self, alignments: Sequence[Alignment], recorders: Sequence[Recorder]
    ) -> tuple[Field, ...]:
        """What a trace shows of one pair."""

    @abstractmethod
    def verdict_rule(self, texts: Texts) -> tuple[float, Notice]:
        """The lowest score at which these texts count as a match, and a notice that says so."""

    def controls(self, parts: tuple[str, str]) -> tuple[Control, ...]:
        return self.family.controls(parts)

    def notices(self, sequences: Sequence[Encoded]) -> tuple[str, ...]:
        notices = []
        for sequence in sequences:
            for part in sequence.cut_parts():
                template = translatable(
                    "{name} reads {limit:,} word pieces at most, so it cut a {text} short."
                )
                values = {"name": self.name, "limit": self.encoder.limit, "text": TEXT_NAMES[part]}
                notices.append(Notice("pair-text-cut", template, **values))
        unknown = sum(map(self.encoder.unknown_pieces, sequences))
        if unknown > _MOST_UNKNOWN * sum(map(len, sequences)):
            template = translatable(
                "Much of a text is not in {name}'s vocabulary, so this is probably not its "
                "language. Choose a model that was trained on it."
            )
            notices.append(Notice("pair-unknown-pieces", template, name=self.name))
        return tuple(notices)

    def score_all(self, pairs: Iterable[Texts]) -> list[Scored]:
        sequences_of = [self.sequences(texts) for texts in pairs]
        return [
            Scored(self.join(outputs).item(), self.notices(sequences))
            for sequences, outputs in zip(sequences_of, self.outputs(sequences_of), strict=True)
        ]

    @torch.inference_mode()
    def outputs(self, sequences_of: Sequence[Sequence[Encoded]]) -> list[list[Tensor]]:
        """For each pair, what `forward` gives for each of its sequences, as a batch of one.

        A sequence that repeats, such as an embedder's question, is run once.
        """
        distinct = list({s.key: s for sequences in sequences_of for s in sequences}.values())
        lengths = [self.family.cost(len(sequence)) for sequence in distinct]
        budget = self._batch_pieces if self.family.ignores_padding else 0
        output_of = {}
        # Every piece attends to every other, so a sequence is also its own "question".
        for group in passes(lengths, budget, lengths):
            outputs = self(self.encoder.pad([distinct[i] for i in group]), no_probe)
            for position, output in zip(group, outputs, strict=True):
                output_of[distinct[position].key] = output[None]
        return [[output_of[each.key] for each in sequences] for sequences in sequences_of]

    @torch.inference_mode()
    def score_one(self, texts: Texts, edits: Sequence[Edit], record: bool) -> Scored:
        """One pair with edits applied and, if `record`, with the fields of that very pass."""
        sequences = self.sequences(texts)
        alignments = [sequence.aligned() for sequence in sequences]
        recorders = [self.recorder(each) if record else Recorder(()) for each in alignments]
        first_part, second_part = texts
        controls = self.controls((first_part, second_part))
        outputs = []
        for sequence, alignment, recorder in zip(sequences, alignments, recorders, strict=True):
            editor = Editor(edits, controls, texts, {"token": alignment.labels}, recorder)
            outputs.append(self(self.encoder.pad([sequence]), editor))
        fields = self.fields(alignments, recorders) if record else ()
        return Scored(self.join(outputs).item(), self.notices(sequences), fields)

    def sensitivity(self, texts: Texts, parts: Sequence[str]) -> Sensitivity:
        """The score as a function of the words of the texts named by `parts`."""
        sequences = self.sequences(texts)
        alignments = [sequence.aligned() for sequence in sequences]
        words = tuple(word for each in alignments for word in each.words if word.part in parts)
        column_of = {word: column for column, word in enumerate(words)}
        shares_of = []
        for alignment in alignments:
            shares = torch.zeros(len(alignment.labels), len(words))
            for position, word in enumerate(alignment.words):
                if word in column_of:
                    shares[:, column_of[word]] = alignment.shares[:, position]
            shares_of.append(shares)

        def score(factors: Tensor) -> Tensor:
            outputs = []
            for sequence, shares in zip(sequences, shares_of, strict=True):
                probe = scaling(token_words=1 + (factors - 1) @ shares.T)
                outputs.append(self(self.encoder.pad([sequence] * len(factors)), probe))
            return self.join(outputs).cpu()

        pieces = sum(self.family.cost(len(sequence)) for sequence in sequences)
        # Gradients keep every layer's states, so these batches are smaller.
        return Sensitivity(words, score, max(self._batch_pieces // 4 // pieces, 1))


def _positions(model: Any) -> int:
    """The longest sequence that is read. RoBERTa's positions start after its padding's."""
    positions = getattr(model.config, "max_position_embeddings", 0)
    if positions <= 0:
        return MOST_PIECES
    embedding = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(embedding, "padding_idx", None)
    if padding is not None:
        positions -= padding + 1
    return int(min(positions, MOST_PIECES))
