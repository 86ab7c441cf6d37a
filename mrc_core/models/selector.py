"""The sentence selector and S-Reader of Minimal Context (Min et al. 2018, arXiv 1805.08092).

Departures: words are our word vectors and character CNN, projected to 2d, and the sentence LSTM
also reads the cosine of D_i and D^q_i, which tells it from the first step where words match.
"""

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
        spelling = self.characters(batch.characters, probe)
        words = self.projection(torch.cat([probe("word_vectors", batch.vectors), spelling], -1))
        sentence = probe("context_words", F.embedding(batch.passages[batch.passage_of], words))
        # A question comes once for each of its sentences, and is encoded once.
        rows, question_of = batch.questions.unique(dim=0, return_inverse=True)
        distinct = probe("question_words", F.embedding(rows, words))
        question = distinct.index_select(0, question_of)
        scores = sentence @ (question @ self.alignment.T).mT  # D_i W1 Q_j
        aware = probe("alignment", masked_softmax(scores, batch.question_mask[:, None])) @ question
        matched = 3 * F.cosine_similarity(sentence, aware, dim=-1)[..., None]
        joined = torch.cat([self.dropout(sentence), self.dropout(aware), matched], -1)
        encoded = self.dropout(self.sentence_lstm(joined, batch.context_mask))
        asked = self.question_lstm(self.dropout(distinct), rows != 0).index_select(0, question_of)
        pooling = masked_softmax(self.question_pool(asked).squeeze(-1), batch.question_mask)
        return encoded, (probe("question_weights", pooling)[:, None] @ asked).squeeze(1)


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
        size = question.shape[-1]
        # Dividing by sqrt(h) keeps an Adam step on h^3 weights from swamping the output.
        matched = encoded @ self.bilinear(question).view(-1, size, size) / size**0.5
        pooled = hide(matched, mask[..., None]).max(1).values  # for each feature
        answerable, other = self.classifier(pooled).unbind(-1)
        return answerable - other
