"""Any extractive QA model from Hugging Face, with our own windows and decoding on whole words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.models.parts.editor import Editor
from mrc_core.models.parts.probe import Probe, Recorder, no_probe, scaling
from mrc_core.predictors.base import BATCH_TOKENS, Pass, Query, Reader, passes
from mrc_core.predictors.decode import Window, make_windows, softmax
from mrc_core.predictors.sensitivity import Sensitivity
from mrc_core.predictors.transformer.hub import HUB_MODELS, Progress, fetch, load_pretrained
from mrc_core.predictors.transformer.pieces import Pieces, PieceSplitter, Row, merge_attention
from mrc_core.predictors.transformer.probed_attention import Layers, attach
from mrc_core.text import Token, covering
from mrc_core.trace import Axis, Field, Point, Trace
from mrc_core.trace.edits import attention_controls, word_control
from mrc_core.trace.results import Prediction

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
        sample = self.splitter.pad([self.splitter.join([1], [1] * size) for size in (1, 3)])
        self._layers, heads = attach(self.model, sample)
        self._points = {n: f"layer{n}.attention" for n in range(1, self._layers + 1)}
        parts = ("context", "question")
        self.controls = (word_control(*parts, joined=True),)
        if self._layers:  # the attention of other families can be seen but not edited
            self.controls += attention_controls(parts, heads, self._points)

    def run(self, queries: Sequence[Query], record: bool) -> list[Pass]:
        plans = [self._plan(query) for query in queries]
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

    def _logits(self, queries: Sequence[Query], jobs: Sequence[Job]) -> list[Logits]:
        """Each job's logits. An edit addresses one unpadded window, so edited windows run alone."""
        lengths = [len(question.ids) + window.end - window.start for question, _, window in jobs]
        found: dict[int, Logits] = {}
        for group in passes(lengths, 0 if any(q.edits for q in queries) else BATCH_TOKENS // 4):
            logits, _ = self._forward(queries[group[0]], [jobs[i] for i in group])
            found.update(zip(group, logits, strict=True))
        return [found[i] for i in range(len(jobs))]

    def _call(self, rows: Sequence[Row], probe: Probe, **settings: Any) -> Any:
        inputs = self.splitter.pad(rows)
        if probe is no_probe:
            return self.model(**inputs, **settings)
        words = probe("token_words", self.model.get_input_embeddings()(inputs.pop("input_ids")))
        settings |= {"mrc_layers": Layers(probe)} if self._layers else {}
        return self.model(**inputs, inputs_embeds=words, **settings)

    @torch.inference_mode()
    def _forward(
        self, query: Query, jobs: Sequence[Job], attentions: bool = False
    ) -> tuple[list[Logits], Any]:
        rows = [self._row(job) for job in jobs]
        recorder = Recorder(self._points.values())
        probe: Probe = recorder if attentions and self._layers else no_probe
        if query.edits:
            labels = {"token": self._labels(query, jobs[0])}
            probe = Editor(query.edits, self.controls, query.texts, labels, probe)
        output = self._call(rows, probe, output_attentions=attentions and not self._layers)
        both = torch.stack([output.start_logits, output.end_logits], 1).numpy()
        logits = [
            own[:, [row.null, *row.passage[window.owned]]]
            for own, row, (_, _, window) in zip(both, rows, jobs, strict=True)
        ]
        return logits, list(recorder.values.values()) or output.attentions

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
            logits = self._logits([query] * len(plan), plan)
            answering = self.answer_window(query, self._stitch(query, plan, logits))
        [logits[answering]], attentions = self._forward(query, [plan[answering]], attentions=True)
        done = self._stitch(query, plan, logits)
        size = len(self._row(plan[answering]).ids)
        if not attentions or any(layer.shape[2:] != (size, size) for layer in attentions):
            notice = f"{self.name} does not give plain attention weights, so none are drawn."
            return replace(done, notices=(*done.notices, notice))
        return replace(done, fields=(self._attention(query, plan[answering], attentions),))

    def _row(self, job: Job) -> Row:
        question, passage, window = job
        return self.splitter.join(question.ids, passage.ids[window.start : window.end])

    def _words_at(self, query: Query, job: Job) -> dict[int, Sequence[Token]]:
        """The words that each piece of a row touches. Markers touch none."""
        question, passage, window = job
        row = self._row(job)
        words_at: dict[int, Sequence[Token]] = {}
        for places, pieces, tokens, first in (
            (row.question, question, query.question_tokens, 0),
            (row.passage, passage, query.context_tokens, window.start),
        ):
            for i, place in enumerate(places, first):
                words_at[place] = tokens[pieces.first_word[i] : pieces.last_word[i] + 1]
        return words_at

    def _labels(self, query: Query, job: Job) -> list[Token]:
        labels = [Token("", 0, 0, "special")] * len(self._row(job).ids)
        for place, words in self._words_at(query, job).items():
            labels[place] = replace(words[0], end=words[-1].end)
        return labels

    def sensitivity(self, query: Query, trace: Trace[Prediction]) -> Sensitivity:
        job = self._plan(query)[trace.answer_window]
        row, words_at = self._row(job), self._words_at(query, job)
        words = tuple(dict.fromkeys(word for place in row.passage for word in words_at[place]))
        shares = torch.zeros(len(row.ids), len(words))
        for place in row.passage:
            own = covering(words, words_at[place][0].start, words_at[place][-1].end)
            shares[place, own.start : own.stop] = 1 / len(own)
        best, places = trace.prediction.answers[0], [*row.passage, *[row.null] * self.can_abstain]
        inside = covering(words, best.start, best.end)
        firsts, lasts = (
            [i for i, place in enumerate(row.passage) if words_at[place][end] == words[inside[end]]]
            for end in (0, -1)
        )
        if trace.prediction.abstains:
            firsts = lasts = [-1]

        def output(factors: torch.Tensor) -> torch.Tensor:
            probe = scaling(token_words=1 + (factors - 1) @ shares.T)
            logits = self._call([row] * len(factors), probe)
            start, end = (
                own[:, places].softmax(-1) for own in (logits.start_logits, logits.end_logits)
            )
            return start[:, firsts].sum(-1) * end[:, lasts].sum(-1)

        return Sensitivity(words, output, max(BATCH_TOKENS // 10 // len(row.ids), 1))

    def _attention(self, query: Query, job: Job, attentions: Sequence[torch.Tensor]) -> Field:
        row, words_at = self._row(job), self._words_at(query, job)
        # Markers repeat, so their place tells them apart.
        columns: dict[tuple[Token, int], int] = {}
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
