"""Any extractive QA model from Hugging Face, with our own windows and decoding on whole words."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, no_probe, scaling
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import PointerWindow, WindowLogits, log_probabilities
from mrc_core.predictors.base import Pass, Query, Reader
from mrc_core.predictors.batching import BATCH_TOKENS, passes
from mrc_core.predictors.decode import Window, softmax, windows_within
from mrc_core.predictors.hub.abstaining import Abstaining, as_set, from_evidence
from mrc_core.predictors.hub.download import id_and_revision
from mrc_core.predictors.hub.family import prepare
from mrc_core.predictors.hub.opening import (
    HUB_MODELS,
    Pretrained,
)
from mrc_core.predictors.hub.pieces import Alignment, Pieces, PieceSplitter, Row, merge_attention
from mrc_core.predictors.hub.word_pointers import WordPointers, pointers_by_layer
from mrc_core.predictors.protocols import Ability
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Point
from mrc_core.trace.edits import Edit

WINDOW, OVERLAP = 384, 128  # word pieces, as these models are usually fine-tuned
_BATCH_PIECES = BATCH_TOKENS // 4
_MOST_UNKNOWN = 0.2  # a larger share of unknown pieces suggests another language

ATTENTION = Point(
    "attention",
    ("layer", "head", "token", "token"),
    "distribution",
    translatable("Self-attention"),
    translatable(
        "How each word of the window that answered shares its attention among all its words."
    ),
    sums_over=3,
    role="attention",
)
_BY_LAYER = translatable("The answer head applied to each layer, in the window that answered.")
LAYER_POINTERS = tuple(
    Point(name, ("layer", "context"), "distribution", title, _BY_LAYER, role="detail")
    for name, title in (
        ("layer_start", translatable("Start, layer by layer")),
        ("layer_end", translatable("End, layer by layer")),
    )
)

Job = tuple[Pieces, Pieces, Window]  # question, passage, and the passage pieces to read
Logits = NDArray[np.float32]  # (2, 1 + owned pieces): start and end; column 0 is "no answer"


class HuggingFaceReader(Reader):
    """A model that `AutoModelForQuestionAnswering` opens.

    `can_abstain` tells whether it may answer "no answer", and `abstain_reason` why.
    """

    span_limit = 30

    def __init__(self, pretrained: Pretrained) -> None:
        self.name = pretrained.name
        self.weights = pretrained.weights
        self.model = model = pretrained.model
        self.language = "English" if id_and_revision(pretrained.source)[0] in HUB_MODELS else None
        self._set_abstaining(from_evidence(self.name, pretrained.folder))
        self.splitter = PieceSplitter(pretrained.tokenizer)
        positions = getattr(model.config, "max_position_embeddings", 0)
        # RoBERTa spends two of its positions on padding.
        self.window = min(WINDOW, positions - 2) if positions > 0 else WINDOW
        rows = self.splitter.sample_rows()
        alone, padded = self.splitter.pad(rows[:1]), self.splitter.pad(rows)
        self.family = prepare(pretrained.source, model, alone, padded)
        self.controls = self.family.controls(("context", "question"))
        self.abilities = self.family.abilities | {Ability.ABSTAIN}
        if self.family.scales_words:
            self.abilities |= {Ability.SCORE_ANSWERS}

    def _set_abstaining(self, abstaining: Abstaining) -> None:
        self.can_abstain = abstaining.allowed
        self.abstain_reason = abstaining.reason
        self._abstain_notices = (abstaining.reason,) if abstaining.guessed else ()

    def abstaining(self, allowed: bool) -> Self:
        reader = copy.copy(self)
        reader._set_abstaining(as_set(self.name, allowed))
        return reader

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = self._plans(queries)
        if record:
            return [self._recorded(query, plan) for query, plan in zip(queries, plans, strict=True)]
        asked = [query for query, plan in zip(queries, plans, strict=True) for _ in plan]
        logits = iter(self._logits(asked, [job for plan in plans for job in plan]))
        return [
            self._stitch(query, plan, [next(logits) for _ in plan])
            for query, plan in zip(queries, plans, strict=True)
        ]

    def knows(self, word: str) -> bool:
        return self.splitter.knows(word)

    def _plans(self, queries: Sequence[Query]) -> list[list[Job]]:
        """Each query's windows. Questions that share their passage's tokens share its pieces."""
        passages: dict[int, Pieces] = {}
        plans = []
        for query in queries:
            key = id(query.context_tokens)
            if key not in passages:
                passages[key] = self._passage_pieces(query)
            plans.append(self._plan(query, passages[key]))
        return plans

    def _passage_pieces(self, query: Query) -> Pieces:
        """Each passage is split as it would be alone."""
        ids: list[int] = []
        first_words = []
        last_words = []
        for positions in query.passages:
            first = positions.start
            gaps = [gap - first for gap in query.breaks if first < gap < positions.stop]
            tokens = query.context_tokens[first : positions.stop]
            pieces = self.splitter.split(query.context, tokens, gaps)
            ids += pieces.ids
            first_words.append(pieces.first_word + first)
            last_words.append(pieces.last_word + first)
        return Pieces(ids, np.concatenate(first_words), np.concatenate(last_words))

    def _plan(self, query: Query, passage: Pieces) -> list[Job]:
        if not passage.ids:
            raise InputError("The passage has no text that {model} can read.", model=self.name)
        whole_question = self.splitter.split(query.question, query.question_tokens)
        question = whole_question.first(self.window // 3)
        room = self.window - len(question.ids) - self.splitter.markers
        by_passage = [
            range(*passage.first_word.searchsorted([words.start, words.stop]).tolist())
            for words in query.passages
        ]
        windows = windows_within(by_passage, room, min(OVERLAP, room // 2))
        return [(question, passage, window) for window in windows]

    def _cost(self, job: Job) -> int:
        question, _, window = job
        pieces = len(question.ids) + window.end - window.start + self.splitter.markers
        return self.family.cost(pieces)

    def _logits(self, queries: Sequence[Query], jobs: Sequence[Job]) -> list[Logits]:
        """Each job's logits. An edit addresses one unpadded window, so edited windows run alone."""
        alone = any(query.edits for query in queries) or not self.family.ignores_padding
        budget = 0 if alone else _BATCH_PIECES
        by_job: dict[int, Logits] = {}
        for group in passes([self._cost(job) for job in jobs], budget):
            logits, _, _ = self._forward(queries[group[0]], [jobs[i] for i in group])
            by_job.update(zip(group, logits, strict=True))
        return [by_job[i] for i in range(len(jobs))]

    @torch.inference_mode()
    def _forward(
        self, query: Query, jobs: Sequence[Job], keep_attention: bool = False
    ) -> tuple[list[Logits], list[torch.Tensor], Any]:
        """Each job's logits, each layer's attention if it is kept, and the model's output."""
        rows = [self._row(job) for job in jobs]
        recorder = Recorder(f"layer{n}.attention" for n in range(1, self.family.layers + 1))
        probe: Probe = recorder if keep_attention and self.family.layers else no_probe
        if query.edits:
            labels = {"token": self._aligned(query, jobs[0]).labels}
            probe = Editor(query.edits, self.controls, query.texts, labels, probe)
        output = self.family.run(
            self.model,
            self.splitter.pad(rows),
            probe,
            output_attentions=keep_attention and not self.family.layers,
            output_hidden_states=keep_attention,
        )
        scores = torch.stack([output.start_logits, output.end_logits], 1).cpu().numpy()
        logits = [
            row_scores[:, [row.null, *row.passage[window.owned]]]
            for row_scores, row, (_, _, window) in zip(scores, rows, jobs, strict=True)
        ]
        return logits, list(recorder.values.values()) or self.family.attentions(output), output

    def _notices(self, question: Pieces, passage: Pieces) -> tuple[str, ...]:
        notices = []
        if question.cut:
            template = translatable(
                "The question is too long for {name}, so only its first {count} word pieces "
                "were read."
            )
            count = len(question.ids)
            notices.append(Notice("question-cut", template, name=self.name, count=count))
        unknown = self.splitter.unknown_share(passage)
        if self.language is None and unknown > _MOST_UNKNOWN:
            template = translatable(
                "{share:.0%} of the passage is not in {name}'s vocabulary, so this is "
                "probably not its language. Choose an hf: model that was trained on it."
            )
            notices.append(Notice("unknown-pieces", template, share=unknown, name=self.name))
        return (*notices, *self._abstain_notices)

    def _stitch(self, query: Query, plan: list[Job], logits: list[Logits]) -> Pass:
        """One softmax over all windows; a word's probability is the sum of its pieces'."""
        question, passage, _ = plan[0]
        tokens = query.context_tokens
        # If any window holds an answer, the passage does: the least sure "no answer" counts.
        null = min((scores[:, :1] for scores in logits), key=lambda column: float(column.sum()))
        if not self.can_abstain:
            null = np.full_like(null, -np.inf)
        joined = np.concatenate([null, *(scores[:, 1:] for scores in logits)], 1)
        start, end = softmax(joined[0]), softmax(joined[1])
        windows = [window for _, _, window in plan]
        extents = [
            (tokens[passage.first_word[w.start]].start, tokens[passage.last_word[w.end - 1]].end)
            for w in windows
        ]
        return Pass(
            np.bincount(passage.first_word, start[1:], len(tokens)).astype(np.float32),
            np.bincount(passage.last_word, end[1:], len(tokens)).astype(np.float32),
            windows=tuple(extents),
            owners=tuple(owned.start for owned in self._owned_words(query, plan)),
            no_answer=float(start[0] * end[0]) if self.can_abstain else None,
            notices=self._notices(question, passage),
        )

    def _recorded(self, query: Query, plan: list[Job]) -> Pass:
        """Attention is too large to keep for every window. So the answering window is found
        first and then read with its attention kept; the answer is taken from that reading."""
        logits = [np.empty((2, 0), dtype=np.float32)]
        answering = 0
        if len(plan) > 1:
            logits = self._logits([query] * len(plan), plan)
            answering = self.answer_window(query, self._stitch(query, plan, logits))
        job = plan[answering]
        [logits[answering]], attentions, output = self._forward(query, [job], keep_attention=True)
        by_layer = self._layer_fields(query, self._word_pointers(query, plan, answering), output)
        reading = replace(self._stitch(query, plan, logits), fields=by_layer)
        size = len(self._row(job).ids)
        if not attentions or any(layer.shape[2:] != (size, size) for layer in attentions):
            template = translatable(
                "{name} does not give plain attention weights, so none are drawn."
            )
            notice = Notice("no-plain-attention", template, name=self.name)
            return replace(reading, notices=(*reading.notices, notice))
        if self.model.config.is_encoder_decoder:
            template = translatable(
                "The attention drawn is that of {name}'s encoder; its decoder's is not."
            )
            notice = Notice("encoder-attention", template, name=self.name)
            reading = replace(reading, notices=(*reading.notices, notice))
        return replace(reading, fields=(self._attention(query, job, attentions), *by_layer))

    @torch.inference_mode()
    def _layer_fields(self, query: Query, words: WordPointers, output: Any) -> tuple[Field, ...]:
        pointers = pointers_by_layer(self.model, output)
        if pointers is None or not words.owned:
            return ()
        start, end, _ = log_probabilities([words.logits(*pointers)])
        axis = Axis("context", query.context_tokens[words.owned.start : words.owned.stop])
        return tuple(
            point.field(values.exp().numpy(), [axis])
            for point, values in zip(LAYER_POINTERS, (start, end), strict=True)
        )

    def _row(self, job: Job) -> Row:
        question, passage, window = job
        return self.splitter.join(question.ids, passage.ids[window.start : window.end])

    def _aligned(self, query: Query, job: Job) -> Alignment:
        question, passage, window = job
        row = self._row(job)
        touched: list[Sequence[Token]] = [
            (Token(self.splitter.name_of(piece), 0, 0, "special"),) for piece in row.ids
        ]
        for places, pieces, tokens, first in (
            (row.question, question, query.question_tokens, 0),
            (row.passage, passage, query.context_tokens, window.start),
        ):
            for i, place in enumerate(places, first):
                touched[place] = tokens[pieces.first_word[i] : pieces.last_word[i] + 1]
        return Alignment.of(touched)

    def _owned_words(self, query: Query, plan: list[Job]) -> list[range]:
        """The passage tokens that each window speaks for."""
        _, passage, _ = plan[0]
        firsts = [int(passage.first_word[window.own_start]) for _, _, window in plan[1:]]
        return list(starmap(range, pairwise([0, *firsts, len(query.context_tokens)])))

    def _word_pointers(self, query: Query, plan: list[Job], number: int) -> WordPointers:
        _, passage, window = job = plan[number]
        owned = self._owned_words(query, plan)[number]
        return WordPointers(self._row(job), passage, window, owned, self.can_abstain)

    def pointer_window(self, query: Query, position: int) -> PointerWindow:
        [plan] = self._plans([query])
        number = [position in owned for owned in self._owned_words(query, plan)].index(True)
        job = plan[number]
        row = self._row(job)
        words = self._word_pointers(query, plan, number)
        labels = {"token": self._aligned(query, job).labels}

        def logits(factors: torch.Tensor, edits: Sequence[Edit]) -> WindowLogits:
            probe = scaling(token_words=words.piece_factors(factors))
            editor = Editor(edits, self.controls, query.texts, labels, probe)
            output = self.family.run(self.model, self.splitter.pad([row] * len(factors)), editor)
            return words.logits(output.start_logits, output.end_logits)

        def by_layer() -> WindowLogits | None:
            output = self.family.run(
                self.model, self.splitter.pad([row]), output_hidden_states=True
            )
            pointers = pointers_by_layer(self.model, output)
            return None if pointers is None else words.logits(*pointers)

        rows_at_once = BATCH_TOKENS // 10 // self._cost(job)
        return PointerWindow(words.read, words.owned, logits, rows_at_once, by_layer)

    def _attention(self, query: Query, job: Job, attentions: Sequence[torch.Tensor]) -> Field:
        aligned = self._aligned(query, job)
        merged = [merge_attention(layer[0].cpu(), aligned.shares) for layer in attentions]
        return ATTENTION.field(torch.stack(merged).numpy(), [Axis("token", aligned.words)])
