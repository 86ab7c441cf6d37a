"""An encoder-decoder or decoder-only model from Hugging Face: a reader that writes."""

import copy
import hashlib
import textwrap
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import takewhile
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import translatable
from mrc_core.models.parts.editor import Editor
from mrc_core.notices import Notice
from mrc_core.predictors.answer_scores import AnswerScores
from mrc_core.predictors.base import Query, check_top_k, language_notices
from mrc_core.predictors.cost import BUDGET, Meter
from mrc_core.predictors.hub.generating import decoding, sources
from mrc_core.predictors.hub.generating.answer import (
    attention_fields,
    steps_of_words,
    written_words,
)
from mrc_core.predictors.hub.generating.attention import Watch, attach, watching
from mrc_core.predictors.hub.generating.decoding import MAX_ANSWER_PIECES
from mrc_core.predictors.hub.generating.lens import layer_readings
from mrc_core.predictors.hub.generating.prompt import (
    QUESTION_ALONE,
    Prompt,
    Prompter,
    check_template,
)
from mrc_core.predictors.hub.opening import Pretrained, check_pieces, first_line, opening
from mrc_core.predictors.passages import passage_shares, placed
from mrc_core.predictors.protocols import Ability, ReadingModel
from mrc_core.predictors.registry import GENERATOR
from mrc_core.text import Token, tokenize
from mrc_core.text.passages import Context, as_context
from mrc_core.trace import Field, Trace
from mrc_core.trace.edits import Control, Edit, Edits, attention_controls, word_control
from mrc_core.trace.generation import SOURCE_ATTENTION, WORD_USE, Generated
from mrc_core.trace.results import LayerReading, Prediction, Span
from mrc_core.work import preview

MAX_PROMPT_PIECES = 4_096
_BATCH_PIECES = 600  # of all rows of a batch that is differentiated
# Past either of these, sources are sought by removal only when the user asks for it.
_MOST_REMOVED = 20  # sentences
_SOURCES_BUDGET = BUDGET / 6
_SOURCE_NOTICES = {
    "sources-by-removal": translatable(
        "The sources were found by removing each sentence and scoring the answer again."
    ),
    "no-source": translatable(
        "The answer stays about as likely without any one sentence, so no source is named."
    ),
    "sources-not-sought": translatable(
        "This model's sources can only be found by removing sentences, which takes a while here. "
        "Choose the view “Check the sources by removal”, or add --check-sources."
    ),
}


def _longest_prompt(config: Any) -> int:
    """A decoder-only model's positions must also hold the answer. T5 has no last position."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    if positions <= 0:
        return MAX_PROMPT_PIECES
    for_answer = 0 if config.is_encoder_decoder else MAX_ANSWER_PIECES
    return min(max(positions - for_answer, 0), MAX_PROMPT_PIECES)


def _without(query: Query, start: int, end: int) -> Query:
    kept = tuple(word for word in query.context_tokens if not start <= word.start < end)
    return replace(query, context_tokens=kept)


def _controls(layers: int, heads: int, is_encoder_decoder: bool) -> tuple[Control, ...]:
    parts = ("context", "question")
    word = word_control(*parts, joined=True)
    if not layers:
        return (word,)
    points = {layer: f"layer{layer}.attention" for layer in range(1, layers + 1)}
    attention, head = attention_controls(parts, heads, points)
    # Only the answer attends, so no word can be named as the one that does.
    sites = tuple(replace(site, axes=("head", "token")) for site in attention.sites)
    title = translatable("Cross-attention") if is_encoder_decoder else attention.title
    return (
        word,
        replace(attention, title=title, sites=sites, texts=parts),
        replace(head, sites=sites),
    )


class Generator(ReadingModel):
    """Answers by writing, greedily and for at most `MAX_ANSWER_PIECES` word pieces.

    There is one answer, whatever `top_k` is, and its prediction is a `Generated`. Each method that
    runs the model takes `prompt`, in place of `self.prompt`.

    Attributes:
        layers: The layers in which the answer attends to the prompt; 0 if that cannot be seen.
        trusted_heads: The heads that were found to look at this model's sources, if any were.
        longest_prompt: The most word pieces that it is given. A longer prompt is refused.
    """

    abilities = frozenset({Ability.TRACE, Ability.GENERATE})

    def __init__(self, pretrained: Pretrained) -> None:
        self.name = pretrained.name
        self.weights = self._own_weights = pretrained.weights
        self.model = pretrained.model
        has_encoder = self.model.config.is_encoder_decoder
        self.prompter = Prompter(pretrained.tokenizer, has_encoder)
        self.prompt = self.prompter.default_template
        self.layers, self.heads = self._attach(pretrained)
        self.controls = _controls(self.layers, self.heads, has_encoder)
        self.trusted_heads = sources.trusted_heads(pretrained.hub_id, pretrained.weights)
        self.longest_prompt = _longest_prompt(self.model.config)
        self.language = "English" if pretrained.hub_id in GENERATOR.offered else None

    @torch.no_grad()
    def _attach(self, pretrained: Pretrained) -> tuple[int, int]:
        """Try the model once. Returns its numbers of watched layers and heads."""
        sample = (self.prompter.pieces_of("a b c d e f g") * 7)[:7]

        def logits() -> Tensor:
            return torch.as_tensor(decoding.forced(self.model, sample, sample[:3]).logits)

        with opening():
            try:
                decoding.prepare(self.model, pretrained.tokenizer)
                pieces, chances = decoding.write(self.model, sample, None, lambda ids: len(ids) > 2)
                rescored = decoding.log_probability(self.model, sample, pieces)
            except Exception as error:  # such as a model of speech
                raise InputError(
                    "{source} cannot write an answer to a text: {cause}",
                    source=pretrained.source,
                    cause=first_line(error),
                ) from error
            # Every test of an answer scores it again, which must give what writing it gave.
            if abs(chances[range(len(pieces)), pieces].log().sum() - rescored) < 0.05:
                self.abilities |= {Ability.GRADIENTS, Ability.SCORE_ANSWERS}
            return attach(self.model, logits, len(sample))

    def prompted(self, template: str | None) -> Self:
        """The same model with another prompt, which holds `{passage}` and `{question}` once."""
        if template is None or template == self.prompt:
            return self
        check_template(template)
        generator = copy.copy(self)
        generator.prompt = template
        generator.weights = self._own_weights
        if template != self.prompter.default_template:
            both = f"{self._own_weights}\n{template}"
            generator.weights = hashlib.sha256(both.encode()).hexdigest()[:16]
        return generator

    def knows(self, word: str) -> bool:
        return self.prompter.knows(word)

    def predict(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        prompt: str | None = None,
    ) -> Generated:
        """The answer, with its sources."""
        check_top_k(top_k)
        return self.prompted(prompt)._read(question, context, edits, record=False).prediction

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
        prompt: str | None = None,
    ) -> Trace[Prediction]:
        """The same prediction, with the attention of the steps that wrote it."""
        check_top_k(top_k)
        return self.prompted(prompt)._read(question, context, edits, record=True)

    def _read(self, question: str, context: Context, edits: Edits, record: bool) -> Trace[Any]:
        text = as_context(context)
        [query] = self.queries([(question, text)], record)
        query = replace(query, edits=self.checked_edits(edits, query.texts))
        prediction, fields, use = self._write(query, self.prompt)
        shares = passage_shares(text, query.context_tokens, use)
        return Trace(
            model=self.name,
            weights=self.weights,
            texts=(("question", question), ("context", text), ("answer", prediction.text)),
            prediction=placed(prediction, context, shares),
            fields=(*fields, *query.fields),
            edits=query.edits,
        )

    def _prompt(self, query: Query, template: str) -> Prompt:
        """A prompt is never cut: one that is too long is refused."""
        prompt = self.prompter.build(
            template, query.question, query.question_tokens, query.context, query.context_tokens
        )
        if len(prompt.ids) > self.longest_prompt:
            raise InputError(
                "The prompt comes to {count:,} word pieces; the limit for {model} is {limit:,}. "
                "Shorten the passage, or let the sentence selector go in front and keep less of "
                "it (Minimal context, or --select top:5).",
                count=len(prompt.ids),
                model=self.name,
                limit=self.longest_prompt,
            )
        if not prompt.ids:
            raise InputError("The prompt has no text that {model} can read.", model=self.name)
        check_pieces(self.model, max(prompt.ids))
        return prompt

    def _edited(self, query: Query, prompt: Prompt) -> tuple[Tensor | None, Watch | None]:
        """The query's edits, as factors on the input vectors and on the attention."""
        layers, heads, pieces = self.layers, self.heads, len(prompt.ids)
        watch = Watch(pieces, layers) if layers else None
        if not query.edits:
            return None, watch
        # The watch makes each row sum to one again; here only the factors are wanted.
        controls = [
            replace(control, sites=tuple(replace(s, renormalise=False) for s in control.sites))
            for control in self.controls
        ]
        labels = [*prompt.labels(), Token("", 0, 0, "special")]  # the last is the answer so far
        editor = Editor(query.edits, controls, query.texts, {"token": labels})
        word_factors = editor("token_words", torch.ones(1, pieces + 1, 1))[:, :pieces, 0]
        if watch and any(edit.control != "word" for edit in query.edits):
            ones = torch.ones(1, heads, pieces + 1)
            by_layer = [editor(f"layer{layer + 1}.attention", ones) for layer in range(layers)]
            watch.factors = torch.cat(by_layer)
        return word_factors, watch

    @torch.inference_mode()
    def _write(self, query: Query, template: str) -> tuple[Generated, list[Field], Any]:
        """The prediction in the joined text's offsets, its fields, and each word's use."""
        prompter = self.prompter
        prompt = self._prompt(query, template)
        factors, watch = self._edited(query, prompt)
        meter = Meter()  # only removal needs to know what a pass costs
        with watching(watch), nullcontext() if self.trusted_heads else meter:
            pieces, probabilities = decoding.write(self.model, prompt.ids, factors, self._is_done)
        answer = prompter.answer(pieces)
        words = tokenize(answer, "answer")
        steps = steps_of_words(prompter, pieces, words)
        chances = probabilities[range(len(pieces)), pieces].double()
        finished = pieces[-1] in decoding.stop_pieces(self.model) or prompter.ends_line(pieces)
        notices = [*query.notices, *self._notices(query, prompt, answer, finished)]

        passage = query.context_tokens
        sentences = sources.sentences_read(query.context, query.sentences)
        fields: list[Field] = []
        use = np.zeros(len(passage), dtype=np.float32)
        if watch and words and passage:
            fields = self._fields(watch, prompt, words, steps, query.question)
        if fields and self.trusted_heads:
            use = fields[-1].values
        elif words and passage:
            code = "sources-not-sought"
            is_quick = len(sentences) <= min(_MOST_REMOVED, _SOURCES_BUDGET / meter.operations)
            if is_quick and self.can(Ability.SCORE_ANSWERS):
                whole = float(chances.log().sum())
                rest = (_without(query, *sentence) for sentence in sentences)
                losses = [whole - self._log_probability(each, template, pieces) for each in rest]
                use = sources.use_by_removal(losses, passage, sentences)
                code = "sources-by-removal" if use.any() else "no-source"
            notices.append(Notice(code, _SOURCE_NOTICES[code]))
        place = sources.place_of(answer, query.context, passage, use)
        prediction = Generated(
            (Span(answer, *place, float(chances.prod())),),
            notices=tuple(notices),
            sentences=query.sentences,
            no_sentence_score=query.no_sentence,
            sentence_threshold=query.sentence_threshold,
            sources=sources.ranked_sources(use, passage, sentences),
            prompt=template,
            full_prompt=prompt.text,
            pieces=tuple(pieces),
            words=written_words(prompter, pieces, probabilities, words, steps, query.context),
            finished=finished,
            trusted_heads=len(self.trusted_heads) or None,
        )
        return prediction, fields, use

    def _is_done(self, pieces: list[int]) -> bool:
        if self.prompter.is_thinking(pieces):
            raise InputError(
                "{model} thinks aloud before it answers, and that cannot be switched off. Choose a "
                "model that answers at once.",
                model=self.name,
            )
        preview(self.prompter.answer(pieces))
        return self.prompter.ends_line(pieces)

    def _fields(
        self,
        watch: Watch,
        prompt: Prompt,
        words: Sequence[Token],
        steps: list[list[int]],
        question: str,
    ) -> list[Field]:
        """The attention, and its mean over the trusted heads, or else over all."""
        fields = attention_fields(watch.attention(), prompt, words, steps)
        mean = sources.pooled(fields[0].values, self.trusted_heads)
        pairs = SOURCE_ATTENTION.field(mean.T, fields[0].axes)
        use = WORD_USE.field(sources.word_use(mean, words, question), fields[0].axes)
        if not self.trusted_heads:
            reading = translatable(
                "A mean of all heads. It does not show where the answer is from."
            )
            title = translatable("Attention of all heads")
            pairs = pairs.described(title=title, reading=reading)
            use = use.described(title=translatable("Attention to each word"), reading=reading)
        return [*fields, pairs, use]

    def _notices(self, query: Query, prompt: Prompt, answer: str, finished: bool) -> list[str]:
        advice = translatable("Choose an hf: model that was trained on this language.")
        texts = (query.question, query.context)
        notices = [*language_notices(self.name, advice, *texts, language=self.language)]

        def note(code: str, template: str, **values: Any) -> None:
            notices.append(Notice(code, template, model=self.name, **values))

        if unknown := sum(piece == self.prompter.unknown for piece in prompt.ids):
            template = translatable(
                "{model} has no word pieces for {count:,} of the prompt's words or signs."
            )
            note("unknown-in-prompt", template, count=unknown)
        if len(prompt.ids) > (usual := int(self.prompter.tokenizer.model_max_length)):
            template = translatable(
                "The prompt's {count:,} word pieces were all read, but {model} declares {usual:,} "
                "as its longest input, so it may answer worse."
            )
            note("long-prompt", template, count=len(prompt.ids), usual=usual)
        if self.prompt != self.prompter.default_template:
            template = translatable("The prompt is not the default one, but “{prompt}”")
            note("edited-prompt", template, prompt=textwrap.shorten(self.prompt, 300))
        if not finished:
            template = translatable(
                "{model} had not finished; it was stopped after {limit} word pieces."
            )
            note("unfinished", template, limit=MAX_ANSWER_PIECES)
        if not answer:
            note("wrote-nothing", translatable("{model} wrote nothing that can be shown."))
        elif not self.layers:
            template = translatable("{model} does not give its attention, so none is drawn.")
            note("no-generator-attention", template)
        return notices

    # Questions about a trace. Each runs with the trace's own prompt, selection and edits.

    def _query_of(self, trace: Trace[Prediction]) -> tuple[Query, Generated]:
        prediction = trace.prediction.joined()
        if not isinstance(prediction, Generated) or trace.model != self.name:
            raise InputError(
                "This trace is of {model}, not of {other}.", model=trace.model, other=self.name
            )
        if trace.weights != self.prompted(prediction.prompt).weights:
            raise InputError(
                "This trace is of other weights of {model}. Trace it again.", model=self.name
            )
        return self.traced_query(trace), prediction

    def _log_scores(
        self, query: Query, prompt: Prompt, pieces: Sequence[int], factors: Tensor
    ) -> Tensor:
        """Of writing `pieces` under the query's edits, for each row of (batch, piece) factors."""
        self.require(Ability.SCORE_ANSWERS)
        word_factors, watch = self._edited(query, prompt)
        if word_factors is not None:
            factors = factors * word_factors
        with watching(watch if query.edits else None):
            return decoding.log_probability(self.model, prompt.ids, pieces, factors)

    @torch.inference_mode()
    def _log_probability(self, query: Query, template: str, pieces: Sequence[int]) -> float:
        prompt = self._prompt(query, template)
        return float(self._log_scores(query, prompt, pieces, torch.ones(1, len(prompt.ids))))

    def log_probability_without(self, trace: Trace[Prediction], start: int, end: int) -> float:
        """Of the traced answer, once these characters of the joined passage are taken out."""
        query, prediction = self._query_of(trace)
        shorter = _without(query, start, end)
        return self._log_probability(shorter, prediction.prompt, prediction.pieces)

    def without_passage(self, trace: Trace[Prediction]) -> tuple[Span, float]:
        """Given the question alone: its answer, and the log probability of the traced one."""
        query, prediction = self._query_of(trace)
        alone = replace(query, context_tokens=())
        answer = self._write(alone, QUESTION_ALONE)[0].answers[0]
        return answer, self._log_probability(alone, QUESTION_ALONE, prediction.pieces)

    def _pieces_of(self, text: str, traced: Generated) -> list[int]:
        """The pieces of any answer, begun and ended as the model's own are."""
        if text == traced.text:
            return list(traced.pieces)
        prompter = self.prompter
        markers = takewhile(prompter.markers.__contains__, traced.pieces[:-1])
        space = " " if prompter.decode(traced.pieces).startswith(" ") else ""
        stop = traced.pieces[-1:] if traced.finished else decoding.stop_pieces(self.model)[:1]
        pieces = [*markers, *prompter.pieces_of(space + text), *stop]
        if not 0 < len(pieces) <= MAX_ANSWER_PIECES:
            raise InputError(
                "{model} writes from 1 to {limit} word pieces, and “{text}” comes to {count:,}. "
                "Choose other words.",
                model=self.name,
                limit=MAX_ANSWER_PIECES,
                text=text[:40],
                count=len(pieces),
            )
        return pieces

    def answer_scores(self, trace: Trace[Prediction], answers: Sequence[Span]) -> AnswerScores:
        """How likely it is to write each of these texts, as a function of the passage's words."""
        query, prediction = self._query_of(trace)
        prompt = self._prompt(query, prediction.prompt)
        shares = prompt.shares("context")
        written = [self._pieces_of(answer.text, prediction) for answer in answers]

        def log_scores(factors: Tensor, edits: Sequence[Edit]) -> Tensor:
            by_piece = 1 + (shares.T @ (factors - 1).T).T
            edited = replace(query, edits=tuple(edits))
            scores = [self._log_scores(edited, prompt, pieces, by_piece) for pieces in written]
            return torch.stack(scores, 1)

        def by_layer() -> list[LayerReading]:
            return layer_readings(self.model, self.prompter, prompt.ids, written)

        batch = max(_BATCH_PIECES // sum(len(prompt.ids) + len(pieces) for pieces in written), 1)
        return AnswerScores(query.context_tokens, log_scores, batch, by_layer)
