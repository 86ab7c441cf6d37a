"""The sentence selector and S-Reader of Minimal Context (Min et al. 2018, arXiv 1805.08092).

Departures: words are our word vectors and character CNN, projected to 2d, and the sentence LSTM
also reads the cosine of D_i and D^q_i, which tells it from the first step where words match.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.language import translatable
from mrc_core.models.bidaf import INPUT_CONTROLS, Pointers, ReaderConfig, SpanNetwork
from mrc_core.models.parts.batch import ALPHABET, Batch
from mrc_core.models.parts.layers import BiLSTM, CharacterCNN, SequenceDropout, hide, masked_softmax
from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.trace import Point
from mrc_core.trace.edits import Control, Site, word_control

ALIGNMENT = Point(
    "alignment",
    ("context", "question"),
    "distribution",
    translatable("The selector's attention"),
    translatable(
        "Each passage word shares its attention among the question words, sentence by sentence."
    ),
    sums_over=1,
    role="attention",
)
QUESTION_WEIGHTS = Point(
    "question_weights",
    ("question",),
    "distribution",
    translatable("Question summary"),
    translatable(
        "How much each question word counts in the one vector that stands for the question."
    ),
    sums_over=0,
    role="attention",
)


class SentenceEncoder(nn.Module):
    """Steps 1 to 4, which the selector takes over from an S-Reader."""

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        size = 2 * config.hidden
        self.characters = CharacterCNN(
            ALPHABET, config.character_size, config.character_filters, config.character_width
        )
        self.projection = nn.Linear(config.vector_size + config.character_filters, size, bias=False)
        self.alignment = nn.Parameter(0.5 * torch.eye(size))  # W1: equal words attend at once
        self.sentence_lstm = BiLSTM(2 * size + 1, config.hidden)
        self.question_lstm = BiLSTM(size, config.hidden)
        self.question_pool = nn.Linear(size, 1, bias=False)
        self.dropout = SequenceDropout(config.dropout)
        with torch.no_grad():
            self.projection.weight *= 0.1
            self.projection.weight[:, : config.vector_size] = torch.eye(size, config.vector_size)
            for weights in self.sentence_lstm.directions():
                weights["weight_ih_l0"][:, -1].normal_(std=0.3)

    def forward(self, batch: Batch, probe: Probe) -> tuple[Tensor, Tensor]:
        """D^enc (batch, context, h) and the pooled question (batch, h)."""
        words = self.embed(batch, probe)
        sentence = probe("context_words", F.embedding(batch.passages[batch.passage_of], words))
        # A question comes once for each of its sentences, and is encoded once.
        rows, question_of = batch.questions.unique(dim=0, return_inverse=True)
        distinct = probe("question_words", F.embedding(rows, words))
        question = distinct.index_select(0, question_of)
        encoded = self.read(sentence, batch.context_mask, question, batch.question_mask, probe)
        asked = self.question_lstm(self.dropout(distinct), rows != 0).index_select(0, question_of)
        return encoded, self.pool(asked, batch.question_mask, probe)

    def embed(self, batch: Batch, probe: Probe = no_probe) -> Tensor:
        """A vector for each of the batch's distinct words, (word, h)."""
        spelling = self.characters(batch.characters, probe)
        return self.projection(torch.cat([probe("word_vectors", batch.vectors), spelling], -1))

    def read(
        self, sentence: Tensor, mask: Tensor, question: Tensor, question_mask: Tensor, probe: Probe
    ) -> Tensor:
        """Each sentence word attends to the question, and an LSTM reads both: D^enc."""
        scores = sentence @ (question @ self.alignment.T).mT  # D_i W1 Q_j
        aware = probe("alignment", masked_softmax(scores, question_mask[:, None])) @ question
        matched = 3 * F.cosine_similarity(sentence, aware, dim=-1)[..., None]
        joined = torch.cat([self.dropout(sentence), self.dropout(aware), matched], -1)
        return self.dropout(self.sentence_lstm(joined, mask))

    def pool(self, asked: Tensor, mask: Tensor, probe: Probe) -> Tensor:
        """One vector for each question: a weighted mean of its words' states."""
        pooling = masked_softmax(self.question_pool(asked).squeeze(-1), mask)
        return (probe("question_weights", pooling)[:, None] @ asked).squeeze(1)


class SReader(SpanNetwork):
    """Step 8: bilinear start and end scores on the selector's encoder."""

    points = (ALIGNMENT, QUESTION_WEIGHTS)
    controls = (
        word_control(*ALIGNMENT.axes),
        Control(
            "alignment",
            translatable("Alignment"),
            translatable(
                "Scales a cell, or all attention to a question word. Off spreads attention evenly."
            ),
            (Site("alignment", ALIGNMENT.axes, renormalise=True),),
            ALIGNMENT.axes,
            off="even",
        ),
        *INPUT_CONTROLS,
    )

    def __init__(self, config: ReaderConfig) -> None:
        super().__init__(config)
        self.encoder = SentenceEncoder(config)
        self.pointers = nn.Linear(2 * config.hidden, 4 * config.hidden)  # W_start and W_end

    def forward(self, batch: Batch, probe: Probe = no_probe) -> Pointers:
        encoded, question = self.encoder(batch, probe)
        start, end = (self.pointers(question).unflatten(-1, (2, -1)) @ encoded.mT).unbind(1)
        return Pointers(hide(start, batch.context_mask), hide(end, batch.context_mask))


@dataclass(frozen=True)
class Prepared:
    """What is computed once for all the sentences of a batch."""

    words: Tensor  # (word, h)
    matrices: Tensor  # (distinct question, h, h): W2 applied to the pooled question
    question_of: Tensor  # (batch,): each row's place among the distinct questions


def _trimmed(rows: Tensor) -> Tensor:
    """Without the columns that hold only padding."""
    return rows[:, : int(rows.count_nonzero(1).max())]


class SelectorNetwork(nn.Module):
    def __init__(self, config: ReaderConfig) -> None:
        super().__init__()
        self.config = config
        size = 2 * config.hidden
        self.encoder = SentenceEncoder(config)
        self.bilinear = nn.Linear(size, size * size)  # W2, h x h x h
        self.classifier = nn.Linear(size, 2)  # W3

    def forward(self, batch: Batch, probe: Probe = no_probe) -> Tensor:
        """For each (question, sentence): the answerable logit minus the other, (batch,)."""
        encoded, question = self.encoder(batch, probe)
        return self.decide(encoded, question, batch.context_mask)

    def decide(self, encoded: Tensor, question: Tensor, mask: Tensor) -> Tensor:
        """Steps 5 and 6: match each word with the question, and keep each feature's best."""
        return self._classify(encoded, self._matrices(question), mask)

    def prepare(self, batch: Batch, probe: Probe = no_probe) -> Prepared:
        """The first half of `forward` for inference: what the batch's sentences share."""
        words = self.encoder.embed(batch)
        questions, question_of = batch.questions.unique(dim=0, return_inverse=True)
        asked = self.encoder.question_lstm(F.embedding(questions, words), questions != 0)
        matrices = self._matrices(self.encoder.pool(asked, questions != 0, probe))
        return Prepared(words, matrices, question_of)

    def score(
        self, batch: Batch, prepared: Prepared, rows: Sequence[int], probe: Probe = no_probe
    ) -> Tensor:
        """The second half, for some rows of the batch. Rows of like length need little padding."""
        chosen = torch.tensor(rows, device=batch.questions.device)
        sentences = _trimmed(batch.passages[batch.passage_of[chosen]])
        questions = _trimmed(batch.questions[chosen])
        sentence = F.embedding(sentences, prepared.words)
        question = F.embedding(questions, prepared.words)
        encoded = self.encoder.read(sentence, sentences != 0, question, questions != 0, probe)
        matrices = prepared.matrices.index_select(0, prepared.question_of[chosen])
        return self._classify(encoded, matrices, sentences != 0)

    def _matrices(self, question: Tensor) -> Tensor:
        size = question.shape[-1]
        return self.bilinear(question).view(-1, size, size)

    def _classify(self, encoded: Tensor, matrices: Tensor, mask: Tensor) -> Tensor:
        # Dividing by sqrt(h) keeps an Adam step on h^3 weights from swamping the output.
        matched = encoded @ matrices / encoded.shape[-1] ** 0.5
        pooled = hide(matched, mask[..., None]).amax(1)  # for each feature
        answerable, other = self.classifier(pooled).unbind(-1)
        return answerable - other
