"""What a reader is given: a checked question, and all or some sentences of a passage."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, starmap
from typing import TYPE_CHECKING

import numpy as np

from mrc_core.notices import Notice
from mrc_core.predictors.passages import passage_shares, placed
from mrc_core.text import Token, check_reading_input, tokenize
from mrc_core.text.passages import Context, as_context, check_passage_count, passage_extents
from mrc_core.text.selection import DEFAULT_THRESHOLD, Rule, tfidf_scores
from mrc_core.text.sentences import extent, overlaps, sentence_extents, split_sentences
from mrc_core.trace import Axis, Field
from mrc_core.trace.attention import SELECTOR
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Prediction, Sentence, Span

if TYPE_CHECKING:
    from mrc_core.predictors.protocols import SelectionModel

NO_SENTENCE = Notice("no-sentence", "The selector finds that probably no sentence answers this.")


@dataclass(frozen=True)
class Query:
    """A checked question and the passage tokens to read: all, or those of some sentences.

    `context` is one text, even for several passages: see `mrc_core.text.passages`.
    """

    question: str
    context: str
    question_tokens: tuple[Token, ...]
    context_tokens: tuple[Token, ...]
    breaks: tuple[int, ...] = ()  # token positions after left-out text, or after another passage
    sentences: tuple[Sentence, ...] = ()
    fields: tuple[Field, ...] = ()  # what the selector recorded
    notices: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    detail: bool = False  # record every step, not only attention
    no_sentence: float | None = None  # the selector's probability that no sentence answers
    sentence_threshold: float | None = None  # as in `Prediction`

    @classmethod
    def of(cls, question: str, context: Context) -> "Query":
        return cls.of_each([(question, context)])[0]

    @classmethod
    def of_each(cls, pairs: Sequence[tuple[str, Context]]) -> list["Query"]:
        """`of` for each (question, passage). A passage that repeats is split once."""
        tokens_of: dict[str, tuple[Token, ...]] = {}
        queries = []
        for question, passages in pairs:
            context = as_context(passages)
            check_reading_input(question, context)
            if context not in tokens_of:
                tokens_of[context] = tokenize(context, "context")
            question_tokens = tokenize(question, "question")
            query = cls(question, context, question_tokens, tokens_of[context])
            queries.append(query.with_breaks(()))
        return queries

    @property
    def passages(self) -> list[range]:
        """The token positions of each passage that has any. Read each of them alone."""
        extents = passage_extents(self.context)
        check_passage_count(len(extents))
        firsts = {
            bisect_left(self.context_tokens, start, key=lambda token: token.start)
            for start, _ in extents
        }
        borders = sorted({*firsts, len(self.context_tokens)})
        return [range(first, stop) for first, stop in pairwise(borders)]

    def with_breaks(self, gaps: Iterable[int]) -> "Query":
        """No answer may run into a position of `gaps`, or from one passage into the next."""
        borders = [positions.start for positions in self.passages[1:]]
        return replace(self, breaks=tuple(sorted({*gaps, *borders})))

    @property
    def texts(self) -> dict[str, str]:
        return {"question": self.question, "context": self.context}

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return Axis("context", self.context_tokens), Axis("question", self.question_tokens)

    def word_pairs(self, ranges: Sequence[range]) -> list[tuple[list[str], list[str]]]:
        """The question's words beside those of each range of passage tokens."""
        question = [token.text for token in self.question_tokens]
        words = [token.text for token in self.context_tokens]
        return [(question, words[positions.start : positions.stop]) for positions in ranges]

    def scored_sentences(
        self, ranges: Sequence[range], scores: Sequence[float]
    ) -> tuple[Sentence, ...]:
        """One sentence for each range of passage tokens."""
        return tuple(
            Sentence(*extent(self.context_tokens, positions), score)
            for positions, score in zip(ranges, scores, strict=True)
        )


def narrowed(query: Query) -> Query:
    """Only the kept sentences' tokens, in passage order and with their offsets unchanged."""
    starts = np.array([token.start for token in query.context_tokens])
    kept: list[int] = []
    for sentence in query.sentences:
        if sentence.kept:
            kept += range(*starts.searchsorted([sentence.start, sentence.end]))
    gaps = [place for place, (before, after) in enumerate(pairwise(kept), 1) if after > before + 1]
    tokens = tuple(query.context_tokens[position] for position in kept)
    return replace(query, context_tokens=tokens).with_breaks(gaps)


def oracle_query(query: Query, gold: tuple[int, int] | None) -> Query:
    """Only the sentences that hold the gold span; all of them if there is none."""
    extents = sentence_extents(query.context, query.context_tokens)
    holds_gold = [gold is not None and overlaps(where, gold) for where in extents]
    keep_all = not any(holds_gold)
    sentences = tuple(
        Sentence(*where, float(holds), holds or keep_all)
        for where, holds in zip(extents, holds_gold, strict=True)
    )
    return narrowed(replace(query, sentences=sentences))


def sentence_tokens(text: str, sentences: Sequence[Sentence]) -> tuple[Token, ...]:
    """Each sentence as one token of `text`."""
    return tuple(Token(text[s.start : s.end], s.start, s.end, "context") for s in sentences)


def _cut_by(rule: Rule, scored: Prediction) -> Prediction:
    """The prediction, in which only the sentences that the rule keeps are marked as kept."""
    scores = [sentence.score for sentence in scored.sentences]
    sentences = tuple(
        replace(sentence, kept=kept)
        for sentence, kept in zip(scored.sentences, rule.keep(scores), strict=True)
    )
    return replace(scored, sentences=sentences, sentence_threshold=rule.threshold(scores))


def with_best_sentences(scored: Prediction, context: Context, top_k: int) -> Prediction:
    """A selector's whole result, from its sentences' scores in the joined text."""
    text = as_context(context)
    best = sorted(scored.sentences, key=lambda sentence: -sentence.score)[:top_k]
    answers = tuple(Span(text[s.start : s.end], s.start, s.end, s.score) for s in best)
    scores = [sentence.score for sentence in scored.sentences]
    shares = passage_shares(text, sentence_tokens(text, scored.sentences), scores)
    prediction = _cut_by(Rule("dyn", DEFAULT_THRESHOLD), replace(scored, answers=answers))
    return placed(prediction, context, shares)


def _by_tfidf(query: Query) -> Prediction:
    ranges = split_sentences(query.context, query.context_tokens)
    question = [token.text for token in query.question_tokens]
    scores = tfidf_scores(question, [words for _, words in query.word_pairs(ranges)])
    return Prediction((), sentences=query.scored_sentences(ranges, scores))


@dataclass(frozen=True)
class Selection:
    """A rule, and the selector that scores the sentences for it. Without one, TF-IDF does."""

    rule: Rule
    selector: "SelectionModel | None"

    def narrow(self, queries: Sequence[Query], record: bool = False) -> list[Query]:
        """Each query with its sentences scored, and with only the kept ones' tokens.

        With `record`, it also gets the fields of the selector's trace.
        """
        if self.selector is None:
            return [self._narrowed(query, _by_tfidf(query)) for query in queries]
        choose = self.selector.chosen_for
        results: list[Query] = []
        for selector, run in groupby(queries, lambda query: choose(query.question, query.context)):
            group = list(run)
            pairs = [(query.question, query.context) for query in group]
            if not record:
                results += map(self._narrowed, group, selector.predict_many(pairs, 1))
                continue
            for query, trace in zip(group, starmap(selector.trace_or_result, pairs), strict=True):
                results.append(self._narrowed(query, trace.prediction, trace.fields))
        return results

    def _narrowed(self, query: Query, scored: Prediction, fields: Sequence[Field] = ()) -> Query:
        scored = _cut_by(self.rule, scored)
        notices = scored.notices
        if scored.no_answer_score is not None and scored.abstains:
            notices += (NO_SENTENCE,)
        selected = replace(
            query,
            sentences=scored.sentences,
            fields=tuple(
                f.described(name=SELECTOR + f.name.removeprefix(SELECTOR)) for f in fields
            ),
            notices=notices,
            no_sentence=scored.no_answer_score,
            sentence_threshold=scored.sentence_threshold,
        )
        return narrowed(selected)
