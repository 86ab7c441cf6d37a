"""BM25 and any selectors or rankers, each ordering the sentences of a question's own paragraph.

Usage: python scripts/measure_bm25.py FILE [MODEL]... [--limit N]

A sentence is right if a gold answer lies in it, and a tie counts against it. BM25's terms are
words, or Chinese characters. It is scored twice: with the document frequencies of the paragraph
alone, and with those of the whole file.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import mrc_core
from mrc_core.data.examples import Question, seeded_sample
from mrc_core.data.questions import load_questions
from mrc_core.keywords.search import Bank
from mrc_core.text import MAX_QUESTION_CHARACTERS, tokenize
from mrc_core.text.sentences import overlaps, sentence_extents

SentenceScores = Callable[[Question], Sequence[float]]


@cache
def extents_of(context: str) -> list[tuple[int, int]]:
    return sentence_extents(context, tokenize(context))


def sentences_of(context: str) -> list[str]:
    return [context[start:end][:MAX_QUESTION_CHARACTERS] for start, end in extents_of(context)]


def bm25_of_paragraph() -> SentenceScores:
    bank_of = cache(lambda context: Bank(sentences_of(context)))
    return lambda item: bank_of(item.context).scores(item.question).tolist()


def bm25_of_file(questions: Sequence[Question]) -> SentenceScores:
    sentences: list[str] = []
    places = {}
    for context in dict.fromkeys(item.context for item in questions):
        first = len(sentences)
        sentences += sentences_of(context)
        places[context] = slice(first, len(sentences))
    bank = Bank(sentences)
    return lambda item: bank.scores(item.question)[places[item.context]].tolist()


def model_scores(name: str) -> SentenceScores:
    model = mrc_core.load(name)

    def selected(item: Question) -> list[float]:
        return [sentence.score for sentence in model.predict(item.question, item.context).sentences]

    def ranked(item: Question) -> list[float]:
        sentences = sentences_of(item.context)
        ranking = model.rank(item.question, sentences).ranking
        return [candidate.score for candidate in sorted(ranking, key=lambda c: c.index)]

    return ranked if model.task == "ranking" else selected


def report(title: str, scores_of: SentenceScores, questions: Sequence[Question]) -> None:
    first_is_right, precisions = [], []
    for item in questions:
        extents = extents_of(item.context)
        right = np.array([any(overlaps(e, gold) for gold in item.gold_ranges) for e in extents])
        in_order = right[np.lexsort((right, -np.array(scores_of(item))))]
        ranks = np.flatnonzero(in_order) + 1
        first_is_right.append(in_order[0])
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    top1, mean_precision = 100 * np.mean(first_is_right), 100 * np.mean(precisions)
    print(f"{title}: top-1 {top1:.1f}, MAP {mean_precision:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()
    questions = [item for item in load_questions(args.file).examples if item.gold_ranges]
    asked = seeded_sample(questions, args.limit)
    print(f"{len(asked):,} questions")
    report("BM25 of the paragraph", bm25_of_paragraph(), asked)
    report("BM25 of the file", bm25_of_file(questions), asked)
    for name in args.models:
        report(name, model_scores(name), asked)


if __name__ == "__main__":
    main()
