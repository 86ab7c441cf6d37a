"""Any extractive QA model from Hugging Face, with our own windows and decoding on whole words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mrc_core.decode import Window, make_windows, softmax
from mrc_core.errors import InputError
from mrc_core.readers.base import BATCH_TOKENS, Pass, Query, Reader, by_length
from mrc_core.readers.hub import HUB_MODELS, Progress, fetch, load_pretrained
from mrc_core.readers.pieces import Pieces, PieceSplitter, Row, merge_attention
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Point

WINDOW, OVERLAP = 384, 128  # word pieces, as these models are usually fine-tuned

ATTENTION = Point(
    "attention", ("layer", "head", "token", "token"), "distribution", "Self-attention",
    "How each word of the window that answered shares its attention among all its words.",
    sums_over=3,
)  # fmt: skip

Job = tuple[Pieces, Pieces, Window]  # question, passage, and the passage pieces to read
Logits = NDArray[np.float32]  # (2, 1 + owned pieces): start and end; column 0 is "no answer"


def trained_to_abstain(source: str, folder: Path) -> bool:
    """No weight says so. SQuAD 2.0 in the name, or among the card's datasets, does."""
    card = folder / "README.md"
    text = card.read_text("utf-8", errors="replace") if card.is_file() else ""
    datasets = re.search(r"(?m)^datasets:.*(\n\s*-.*)*", text)
    evidence = Path(source).name + (datasets[0] if datasets else "")
    return re.search(r"squad[-_ ]?v?2", evidence, re.IGNORECASE) is not None


class HuggingFaceReader(Reader):
    span_limit = 30

    def __init__(self, source: str, progress: Progress | None = None) -> None:
        self.name = f"hf:{source}"
        folder = fetch(source, progress)
        self.model, tokenizer, missing = load_pretrained(source, "AutoModelForQuestionAnswering")
        if any("pooler" not in name for name in missing):
            raise InputError(
                f"{source} has no trained answer head, so its answers would be random. "
                "Choose a model fine-tuned for extractive question answering."
            )
        self.model.requires_grad_(False)
        self.weights = folder.name  # for a hub model, its commit
        self.english_only = source in HUB_MODELS
        self.can_abstain = trained_to_abstain(source, folder)
        self.splitter = PieceSplitter(tokenizer)
        positions = getattr(self.model.config, "max_position_embeddings", 0)
        # RoBERTa spends two of its positions on padding.
        self.window = min(WINDOW, positions - 2) if positions > 0 else WINDOW

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = [self._plan(query) for query in queries]
        jobs = [job for plan in plans for job in plan]
        if record:
            return [self._recorded(query, plan) for query, plan in zip(queries, plans, strict=True)]
        logits = iter(self._logits(jobs))
        return [
            self._stitch(query, plan, [next(logits) for _ in plan])
            for query, plan in zip(queries, plans, strict=True)
        ]

    def _plan(self, query: Query) -> list[Job]:
        question = self.splitter.split(query.question, query.question_tokens).first(
            self.window // 3
        )
        passage = self.splitter.split(query.context, query.context_tokens, query.breaks)
        if not len(passage.ids):
            raise InputError(f"The passage has no text that {self.name} can read.")
        room = self.window - len(question.ids) - self.splitter.markers
        windows = make_windows(len(passage.ids), room, min(OVERLAP, room // 2))
        return [(question, passage, window) for window in windows]

    def _logits(self, jobs: Sequence[Job]) -> list[Logits]:
        lengths = [len(question.ids) + window.end - window.start for question, _, window in jobs]
        found: dict[int, Logits] = {}
        for group in by_length(lengths, BATCH_TOKENS // 4):
            found.update(zip(group, self._forward([jobs[i] for i in group])[0], strict=True))
        return [found[i] for i in range(len(jobs))]

    @torch.inference_mode()
    def _forward(self, jobs: Sequence[Job], attentions: bool = False) -> tuple[list[Logits], Any]:
        rows = [self._row(job) for job in jobs]
        output = self.model(**self.splitter.pad(rows), output_attentions=attentions)
        both = torch.stack([output.start_logits, output.end_logits], 1).numpy()
        logits = [
            own[:, [row.null, *row.passage[window.owned]]]
            for own, row, (_, _, window) in zip(both, rows, jobs, strict=True)
        ]
        return logits, output.attentions

    def _stitch(self, query: Query, plan: list[Job], logits: list[Logits]) -> Pass:
        """One softmax over all windows; a word's probability is the sum of its pieces'."""
        question, passage, _ = plan[0]
        tokens = query.context_tokens
        # If any window holds an answer, the passage does: the least sure "no answer" counts.
        null = min((own[:, :1] for own in logits), key=lambda column: float(column.sum()))
        null = null if self.can_abstain else np.full_like(null, -np.inf)
        start, end = map(softmax, np.concatenate([null, *(own[:, 1:] for own in logits)], 1))
        notices = []
        if question.cut:
            notices.append(
                f"The question is too long for {self.name}, so only its first "
                f"{len(question.ids)} word pieces were read."
            )
        if not self.english_only and (unknown := self.splitter.unknown_share(passage)) > 0.2:
            notices.append(
                f"{unknown:.0%} of the passage is not in {self.name}'s vocabulary, so this is "
                "probably not its language. Choose an hf: model that was trained on it."
            )
        return Pass(
            np.bincount(passage.first_word, start[1:], len(tokens)).astype(np.float32),
            np.bincount(passage.last_word, end[1:], len(tokens)).astype(np.float32),
            windows=tuple(
                (
                    tokens[passage.first_word[w.start]].start,
                    tokens[passage.last_word[w.end - 1]].end,
                )
                for _, _, w in plan
            ),
            owners=(0, *(int(passage.first_word[w.own_start]) for _, _, w in plan[1:])),
            no_answer=float(start[0] * end[0]) if self.can_abstain else None,
            notices=tuple(notices),
        )

    def _recorded(self, query: Query, plan: list[Job]) -> Pass:
        """Attention is too large to keep for every window. So the answering window is found
        first and then read with its attention kept; the answer is taken from that reading."""
        logits, answering = [np.empty((2, 0), dtype=np.float32)], 0
        if len(plan) > 1:
            logits = self._logits(plan)
            answering = self.answer_window(query, self._stitch(query, plan, logits))
        [logits[answering]], attentions = self._forward([plan[answering]], attentions=True)
        done = self._stitch(query, plan, logits)
        size = len(self._row(plan[answering]).ids)
        if not attentions or any(layer.shape[2:] != (size, size) for layer in attentions):
            notice = f"{self.name} does not give plain attention weights, so none are drawn."
            return replace(done, notices=(*done.notices, notice))
        return replace(done, fields=(self._attention(query, plan[answering], attentions),))

    def _row(self, job: Job) -> Row:
        question, passage, window = job
        return self.splitter.join(question.ids, passage.ids[window.start : window.end])

    def _attention(self, query: Query, job: Job, attentions: Sequence[torch.Tensor]) -> Field:
        question, passage, window = job
        row = self._row(job)
        words_at: dict[int, Sequence[Token]] = {}
        for places, pieces, tokens, first in (
            (row.question, question, query.question_tokens, 0),
            (row.passage, passage, query.context_tokens, window.start),
        ):
            for i, place in enumerate(places, first):
                words_at[place] = tokens[pieces.first_word[i] : pieces.last_word[i] + 1]
        columns: dict[
            tuple[Token, int], int
        ] = {}  # markers repeat, so their place tells them apart
        shares = torch.zeros(len(row.ids), len(row.ids) + sum(map(len, words_at.values())))
        for place, piece in enumerate(row.ids):
            marker = [(Token(self.splitter.name_of(piece), 0, 0, "special"), place)]
            words = [(word, 0) for word in words_at[place]] if place in words_at else marker
            for word in words:
                shares[place, columns.setdefault(word, len(columns))] = 1 / len(words)
        shares = shares[:, : len(columns)]
        merged = torch.stack([merge_attention(layer[0], shares) for layer in attentions])
        axes = (
            Axis.numbered("layer", merged.shape[0]),
            Axis.numbered("head", merged.shape[1]),
            Axis("token", tuple(token for token, _ in columns)),
        )
        return ATTENTION.field(merged.numpy(), axes)
