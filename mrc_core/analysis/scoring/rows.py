"""One row of results for each example, with the columns that `columns.py` declares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mrc_core.analysis import columns
from mrc_core.analysis.columns import Row
from mrc_core.analysis.judging.judge import Judge
from mrc_core.analysis.scoring.answers import Answer, answer_row
from mrc_core.analysis.scoring.facets import facets, users_columns, word_count
from mrc_core.analysis.scoring.metrics import is_free_text, ranking_scores
from mrc_core.analysis.scoring.standing import gold_standing
from mrc_core.data.examples import UNLABELLED, Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.data.questions import check_readable
from mrc_core.errors import InputError
from mrc_core.notices import code_of
from mrc_core.predictors.base import NEVER_ABSTAIN, Reader
from mrc_core.predictors.batching import chunks
from mrc_core.predictors.protocols import (
    Ability,
    MatchingModel,
    Model,
    RankingModel,
    ReadingModel,
    SelectionModel,
)
from mrc_core.predictors.query import oracle_query
from mrc_core.tasks import Task
from mrc_core.text.sentences import overlaps
from mrc_core.trace.edits import Edit
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Match, Prediction
from mrc_core.whatif.changes import changed
from mrc_core.work import pause

CHUNK = 256
JUDGED_AT_ONCE = 16
Edited = Sequence[tuple[Any, Sequence[Edit]]]  # examples, each with its own edits
# Notices that say nothing against a row's result.
_ROUTINE_NOTICES = (
    *("no-keyword", "no-probability", "not-extracted", "cross-encoder-verdict"),
    *("sources-by-removal", "no-source", "sources-not-sought"),
    *("embedder-prompts", "embedder-verdict"),
)


def has_unanswerable(examples: Sequence[Any]) -> bool:
    return any(isinstance(item, Question) and item.golds == () for item in examples)


def writes_answers(model: Model) -> bool:
    """True if a model's answers are free text, which goes to the judge."""
    return model.task is Task.READING and not isinstance(model, Reader)


def _written_rows(
    texts: Sequence[str | None], questions: Sequence[Question], judge: Judge | None
) -> Iterator[Row]:
    judge = judge or Judge()
    for chunk in chunks(zip(texts, questions, strict=True), JUDGED_AT_ONCE):
        pause()
        verdicts = judge.verdicts([item for _, item in chunk], [text or "" for text, _ in chunk])
        for (text, item), verdict in zip(chunk, verdicts, strict=True):
            yield answer_row(item, Answer.located(text, item, verdict))


def prediction_rows(
    answers: Mapping[str, str], questions: Sequence[Question], judge: Judge | None = None
) -> Iterator[Row]:
    """Another system's answers, by question id. Those that are free text go to the judge."""
    answered = [item for item in questions if item.id in answers]
    if not answered:
        raise InputError("None of the file's question ids is in the predictions file.")
    texts = [answers.get(item.id) for item in questions]
    if any(item.response is not None for item in questions) or is_free_text(
        [answers[item.id] for item in answered], [item.context for item in answered]
    ):
        yield from _written_rows(texts, questions, judge)
    else:
        for text, item in zip(texts, questions, strict=True):
            yield answer_row(item, Answer.located(text, item))


def response_rows(questions: Sequence[Question], judge: Judge | None = None) -> Iterator[Row]:
    """The responses that a pipeline's log holds beside its questions, as they are judged."""
    return _written_rows([item.response for item in questions], questions, judge)


def _notices(notices: Sequence[str]) -> Row:
    return {"notices": [notice for notice in notices if code_of(notice) not in _ROUTINE_NOTICES]}


def _selection_columns(prediction: Prediction) -> Row:
    if not prediction.sentences:
        return {}
    return {"sentences_kept": sum(sentence.kept for sentence in prediction.sentences)}


def _probabilities(prediction: Prediction) -> Row:
    """`score` is that of what the model concluded: its answer, or that there is none."""
    details: Row = {"score": prediction.no_answer_score}
    if not prediction.abstains:
        details["score"] = min(prediction.answers[0].score, 1.0)
    if prediction.no_answer_score is not None:
        details["no_answer_probability"] = prediction.no_answer_score
    return details


def _generated(prediction: Prediction, verdict: Row) -> Answer:
    """A generator knows which sentence it used, and so which occurrence of its answer."""
    places = [(span.start, span.end) for span in prediction.answers if span.in_passage]
    sources = [(source.start, source.end) for source in prediction.sources]
    return Answer(
        prediction.text,
        where=next(iter(places), None),
        verdict=verdict,
        source=next(iter(sources), None),
        sentences=prediction.sentences,
        details=_probabilities(prediction),
    )


@dataclass(frozen=True)
class Scorer:
    """Runs a model of any task on examples of that task.

    With `oracle`, a reader is given only the sentence that holds the first gold answer.
    """

    model: Model
    oracle: bool = False
    changes: Sequence[str] = ()
    abstain: bool = True  # for a reader whose `no_answer_score` is a probability
    judge: Judge = field(default_factory=Judge)  # for a model that writes its answers

    @classmethod
    def for_file(
        cls,
        model: Model,
        examples: Sequence[Any],
        oracle: bool = False,
        changes: Sequence[str] = (),
        abstain: bool | None = None,
        judge: Judge | None = None,
    ) -> "Scorer":
        """By default a reader may abstain if the file has unanswerable questions."""
        check_readable(examples)
        if oracle and not isinstance(model, Reader):
            raise InputError("The oracle cannot be put in front of {model}.", model=model.name)
        if abstain is None:
            abstain = has_unanswerable(examples)
        return cls(model, oracle, changes, abstain, judge or Judge())

    def rows(self, examples: Sequence[Any], size: int = CHUNK) -> Iterator[Row]:
        """In order. An example that the model refuses gives a `RefusedRow` and spares the rest."""
        writes = writes_answers(self.model)
        if writes:
            size = 1  # it takes no batches, and no answer is to be computed twice
        for chunk in chunks(examples, size):
            if writes:  # a judge that cannot be opened is no fault of the row
                self.judge.prepare(chunk)
            try:
                yield from self._run([changed(self.model, item, self.changes) for item in chunk])
            except InputError as error:
                if len(chunk) > 1:
                    yield from self.rows(chunk, 1)
                else:
                    yield {"row": chunk[0].row, "refused": error.args[0]}

    def _run(self, edited: Edited) -> list[Row]:
        match model := self.model:
            case Reader():
                return self._marked_answers(model, edited)
            case ReadingModel():
                return [self._written_answer(model, item, edits) for item, edits in edited]
            case SelectionModel():
                items = [item for item, _ in edited]
                predictions = model.predict_many((item.question, item.context) for item in items)
                return list(map(self._selection, items, predictions))
            case MatchingModel():
                return self._verdicts(model, edited)
        assert isinstance(model, RankingModel)
        return [self._ranking(model, item, edits) for item, edits in edited]

    def _marked_answers(self, reader: Reader, edited: Edited) -> list[Row]:
        items = [item for item, _ in edited]
        queries = reader.queries([(item.question, item.context) for item in items])
        for i, (item, edits) in enumerate(edited):
            if self.oracle:
                queries[i] = oracle_query(queries[i], next(iter(item.gold_ranges), None))
            if edits:
                queries[i] = reader.edited(queries[i], edits)
        rows = []
        for item, query, reading in zip(items, queries, reader.run(queries, False), strict=True):
            pause()
            prediction, scores = reader.decode(query, reading, 1)
            if prediction.no_answer_threshold is not None and not self.abstain:
                prediction = replace(prediction, no_answer_threshold=NEVER_ABSTAIN)
            best = prediction.answers[0]
            answer = Answer(
                prediction.text,
                where=None if prediction.abstains else (best.start, best.end),
                sentences=prediction.sentences,
                span_limit=reader.span_limit,
                details=_probabilities(prediction) | gold_standing(item, query, reading, scores),
            )
            rows.append(self._answer_row(item, answer, prediction))
        return rows

    def _written_answer(self, model: ReadingModel, item: Question, edits: Sequence[Edit]) -> Row:
        """A generator's answer, or a function's."""
        prediction = model.predict(item.question, item.context, top_k=1, edits=edits)
        [verdict] = self.judge.verdicts([item], [prediction.text])
        if isinstance(prediction, Generated):
            answer = _generated(prediction, verdict)
        else:
            answer = Answer.located(prediction.text, item, verdict)
        return self._answer_row(item, answer, prediction)

    def _answer_row(self, item: Question, answer: Answer, prediction: Prediction) -> Row:
        row = answer_row(item, answer, self.model.knows if self.model.can(Ability.TRACE) else None)
        return row | _selection_columns(prediction) | _notices(prediction.notices)

    def _selection(self, item: Question, prediction: Prediction) -> Row:
        """A sentence is right if any gold answer lies in it."""
        right = [
            any(overlaps((sentence.start, sentence.end), gold) for gold in item.gold_ranges)
            for sentence in prediction.sentences
        ]
        scores = ranking_scores([sentence.score for sentence in prediction.sentences], right)
        return {
            "row": item.row,
            "id": item.id,
            "question": item.question,
            "sentence": prediction.answers[0].text,
            "top1": scores["p_at_1"],
            "map": scores["map"],
            "cause": columns.WRONG_SENTENCE if scores["p_at_1"] == 0 else "",
            **facets(item.question, item.context, "", self.model.knows),
            "passage_length": word_count(item.context),
            **users_columns(item.extras),
            **_notices(prediction.notices),
        }

    def _verdicts(self, model: MatchingModel, edited: Edited) -> list[Row]:
        pairs: list[Pair] = [pair for pair, _ in edited]
        if any(edits for _, edits in edited):
            verdicts = [model.predict(p.text_a, p.text_b, edits=edits) for p, edits in edited]
        else:
            verdicts = list(model.predict_many((pair.text_a, pair.text_b) for pair in pairs))
        return list(map(self._verdict, pairs, verdicts))

    def _verdict(self, pair: Pair, verdict: Match) -> Row:
        labelled = pair.label != UNLABELLED
        causes = {(0, True): columns.FALSE_MATCH, (1, False): columns.MISSED_MATCH}
        return {
            "row": pair.row,
            "text_a": pair.text_a,
            "text_b": pair.text_b,
            "label": pair.label if labelled else None,
            "cosine" if verdict.measure == "cosine" else "score": verdict.score,
            "accuracy": float(verdict.match == pair.label) if labelled else None,
            "prediction": int(verdict.match),
            "cause": causes.get((pair.label, verdict.match), ""),
            **facets(pair.text_a, pair.text_b, pair.text_b, self.model.knows),
            "pair_length": word_count(f"{pair.text_a} {pair.text_b}"),
            **users_columns(pair.extras),
            **_notices(verdict.notices),
        }

    def _ranking(self, model: RankingModel, item: CandidateList, edits: Sequence[Edit]) -> Row:
        """Ties count against the right candidates, so the order of a file cannot help."""
        ranked = model.rank(item.question, item.candidates, edits=edits)
        right = [candidate.index >= len(item.wrong) for candidate in ranked.ranking]
        scores = ranking_scores([candidate.score for candidate in ranked.ranking], right)
        rank = round(1 / scores["mrr"]) if scores["mrr"] else None
        best = ranked.ranking[0].text
        gold = ranked.ranking[right.index(True)].text if rank else ""
        return {
            "row": item.row,
            "id": item.id,
            "question": item.question,
            "best": best,
            **scores,
            "gold": gold,
            "gold_rank": rank,
            "cause": {None: "", 1: "", 2: columns.SECOND}.get(rank, columns.LOWER),
            **facets(item.question, gold or best, "", self.model.knows),
            "candidates": len(right),
            **users_columns(item.extras),
            **_notices(ranked.notices),
        }
