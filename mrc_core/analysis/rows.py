"""One row of results for each example, with the columns that `columns.py` declares."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.analysis import columns
from mrc_core.analysis.causes import cause_of, locate
from mrc_core.analysis.columns import Row
from mrc_core.analysis.facets import Knows, answer_facets, facets, users_columns, word_count
from mrc_core.analysis.metrics import answer_scores, needs_character_f1, ranking_scores
from mrc_core.data.datasets import UNLABELLED, Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.errors import InputError
from mrc_core.predictors.base import Pass, Query, chunks
from mrc_core.text.sentences import overlaps
from mrc_core.trace.edits import Edit
from mrc_core.trace.results import Sentence
from mrc_core.whatif.changes import changed
from mrc_core.work import pause

CHUNK = 256
Edited = Sequence[tuple[Any, Sequence[Edit]]]  # examples, each with its own edits


def by_character(examples: Sequence[Any]) -> bool:
    """Whether F1 counts characters. It is decided for a whole file."""
    golds = (item.golds or () for item in examples if isinstance(item, Question))
    return needs_character_f1([gold.text for own in golds for gold in own])


def _answer_row(
    item: Question,
    answer: str | None,
    where: tuple[int, int] | None,
    characters: bool,
    knows: Knows = None,
    sentences: Sequence[Sentence] = (),
    span_limit: int | None = None,
    details: Row | None = None,
) -> Row:
    """A missing answer (None) scores zero, as in the official scripts."""
    golds = list(dict.fromkeys(gold.text for gold in item.golds or ()))
    exact, f1 = (0.0, 0.0) if answer is None else answer_scores(answer, golds, characters)
    scored = item.golds is not None
    failed = scored and not exact
    nearest = min(
        item.gold_places, key=lambda gold: abs(gold[0] - where[0]) if where else 0, default=None
    )
    first = next(iter(golds), "")
    return {
        "row": item.row,
        "id": item.id,
        "question": item.question,
        "gold": " | ".join(golds),
        "prediction": answer or "",
        "exact_match": exact if scored else None,
        "f1": f1 if scored else None,
        **dict(zip(("start", "end"), where or (None, None), strict=True)),
        **(details or {}),
        "cause": cause_of(item, answer, where, sentences, span_limit) if failed else "",
        **dict(zip(("gold_start", "gold_end"), nearest or (None, None), strict=True)),
        "answerable": bool(item.golds) if scored else None,
        "f1_counts": "characters" if characters else "words",
        **facets(item.question, item.context, first, knows),
        **answer_facets(first if scored else None),
        "passage_length": word_count(item.context),
        "context": item.context,
        **users_columns({"title": item.title, **item.extras} if item.title else item.extras),
    }


def prediction_rows(answers: Mapping[str, str], questions: Sequence[Question]) -> Iterator[Row]:
    """Another system's answers, by question id."""
    if not any(item.id in answers for item in questions):
        raise InputError("None of the file's question ids is in the predictions file.")
    characters = by_character(questions)
    for item in questions:
        answer = answers.get(item.id)
        yield _answer_row(item, answer, locate(answer or "", item), characters)


def _gold_standing(item: Question, query: Query, done: Pass, scores: NDArray[Any]) -> Row:
    """The likeliest gold span's probability, and its rank if the reader could have chosen it.

    A gold that was dropped, or that starts or ends inside a word, has neither.
    """
    options: list[tuple[bool, float]] = []
    tokens = query.context_tokens
    for start, end in item.gold_places:
        first = bisect_right(tokens, start, key=lambda token: token.end)
        last = bisect_left(tokens, end, key=lambda token: token.start) - 1
        if first <= last and (tokens[first].start, tokens[last].end) == (start, end):
            within = last - first < scores.shape[1] and not np.isnan(scores[first, last - first])
            options.append((within, float(done.start[first]) * float(done.end[last])))
    if item.golds == () and done.no_answer is not None:
        options.append((True, done.no_answer))
    if not options:
        return {"gold_rank": None, "gold_probability": None}
    within, chance = max(options)
    rank = 1 + int((scores > chance).sum())
    if done.no_answer_threshold is None and (done.no_answer or 0) > chance:
        rank += 1
    return {"gold_rank": rank if within else None, "gold_probability": chance}


def _notices(notices: Sequence[str]) -> Row:
    return {"notices": "\n".join(notice for notice in notices if "has no keyword" not in notice)}


@dataclass(frozen=True)
class Scorer:
    """Runs a model of any task on examples of that task.

    With `oracle`, a reader is given only the sentence that holds the first gold answer.
    """

    model: Any
    characters: bool = False
    oracle: bool = False
    changes: Sequence[str] = ()
    abstain: bool = True  # for a reader whose `no_answer_score` is a probability

    @classmethod
    def for_file(
        cls,
        model: Any,
        examples: Sequence[Any],
        oracle: bool = False,
        changes: Sequence[str] = (),
        abstain: bool | None = None,
    ) -> "Scorer":
        """With what is decided for a whole file: the scoring rule, and whether to abstain."""
        if abstain is None:
            abstain = any(isinstance(item, Question) and item.golds == () for item in examples)
        return cls(model, by_character(examples), oracle, changes, abstain)

    def rows(self, examples: Sequence[Any], size: int = CHUNK) -> Iterator[Row]:
        """In order. An example that the model refuses gives a `RefusedRow` and spares the rest."""
        run: Callable[[Edited], list[Row]] = getattr(self, f"_{self.model.task}")
        for chunk in chunks(examples, size):
            try:
                yield from run([changed(self.model, item, self.changes) for item in chunk])
            except InputError as error:
                refused = [{"row": chunk[0].row, "refused": str(error)}]
                yield from self.rows(chunk, 1) if len(chunk) > 1 else refused

    def _reading(self, edited: Edited) -> list[Row]:
        from mrc_core.predictors.selecting import oracle_query

        reader, items = self.model, [item for item, _ in edited]
        queries = reader.queries([(item.question, item.context) for item in items])
        for i, (item, edits) in enumerate(edited):
            if self.oracle:
                queries[i] = oracle_query(queries[i], next(iter(item.gold_ranges), None))
            if edits:
                queries[i] = reader.edited(queries[i], edits)
        rows = []
        for item, query, done in zip(items, queries, reader.run(queries, False), strict=True):
            pause()
            found, scores = reader.decode(query, done, 1)
            if found.no_answer_threshold is not None and not self.abstain:
                found = replace(found, no_answer_threshold=1.0)
            best = found.answers[0]
            where = None if found.abstains else (best.start, best.end)
            details: Row = {"score": found.no_answer_score if found.abstains else best.score}
            details |= _gold_standing(item, query, done, scores)
            row = _answer_row(
                item, found.text, where, self.characters, reader.knows,
                found.sentences, reader.span_limit, details,
            )  # fmt: skip
            if found.sentences:
                row["sentences_kept"] = sum(sentence.kept for sentence in found.sentences)
            rows.append(row | _notices(found.notices))
        return rows

    def _selection(self, edited: Edited) -> list[Row]:
        """A sentence is right if any gold answer lies in it."""
        items: list[Question] = [item for item, _ in edited]
        results = self.model.predict_many((item.question, item.context) for item in items)
        rows = []
        for item, found in zip(items, results, strict=True):
            extents = [(sentence.start, sentence.end) for sentence in found.sentences]
            right = [any(overlaps(own, gold) for gold in item.gold_ranges) for own in extents]
            scores = ranking_scores([sentence.score for sentence in found.sentences], right)
            rows.append({
                "row": item.row,
                "id": item.id,
                "question": item.question,
                "sentence": found.text,
                "top1": scores["p_at_1"],
                "map": scores["map"],
                "cause": columns.WRONG_SENTENCE if scores["p_at_1"] == 0 else "",
                **facets(item.question, item.context, "", self.model.knows),
                "passage_length": word_count(item.context),
                **users_columns(item.extras),
                **_notices(found.notices),
            })  # fmt: skip
        return rows

    def _matching(self, edited: Edited) -> list[Row]:
        pairs: list[Pair] = [pair for pair, _ in edited]
        if any(edits for _, edits in edited):
            verdicts = [self.model.predict(p.text_a, p.text_b, edits=edits) for p, edits in edited]
        else:
            verdicts = self.model.predict_many((pair.text_a, pair.text_b) for pair in pairs)
        causes = {(0, True): columns.FALSE_MATCH, (1, False): columns.MISSED_MATCH}
        return [
            {
                "row": pair.row,
                "text_a": pair.text_a,
                "text_b": pair.text_b,
                "label": None if pair.label == UNLABELLED else pair.label,
                "score": verdict.score,
                "accuracy": None
                if pair.label == UNLABELLED
                else float(verdict.match == pair.label),
                "prediction": int(verdict.match),
                "cause": causes.get((pair.label, verdict.match), ""),
                **facets(pair.text_a, pair.text_b, pair.text_b, self.model.knows),
                "pair_length": word_count(f"{pair.text_a} {pair.text_b}"),
                **users_columns(pair.extras),
                **_notices(verdict.notices),
            }
            for pair, verdict in zip(pairs, verdicts, strict=True)
        ]

    def _ranking(self, edited: Edited) -> list[Row]:
        return [self._ranked(own, edits) for own, edits in edited]

    def _ranked(self, own: CandidateList, edits: Sequence[Edit]) -> Row:
        """Ties count against the right candidates, so the order of a file cannot help."""
        ranked = self.model.rank(own.question, own.candidates, edits=edits)
        right = [candidate.index >= len(own.wrong) for candidate in ranked.ranking]
        scores = ranking_scores([candidate.score for candidate in ranked.ranking], right)
        rank = round(1 / scores["mrr"]) if scores["mrr"] else None
        gold = ranked.ranking[right.index(True)].text if rank else ""
        return {
            "row": own.row,
            "id": own.id,
            "question": own.question,
            "best": ranked.ranking[0].text,
            **scores,
            "gold": gold,
            "gold_rank": rank,
            "cause": {None: "", 1: "", 2: columns.SECOND}.get(rank, columns.LOWER),
            **facets(own.question, gold or ranked.ranking[0].text, "", self.model.knows),
            "candidates": len(right),
            **users_columns(own.extras),
            **_notices(ranked.notices),
        }
