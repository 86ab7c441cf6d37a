"""Questions with candidates to rank: from a ranking file, or made from a reading file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mrc_core.data.datasets import (
    Dataset,
    Question,
    Report,
    as_label,
    as_text,
    load_examples,
    load_questions,
    seeded_sample,
)
from mrc_core.data.records import Columns, MissingColumns
from mrc_core.files import Source
from mrc_core.text import MAX_QUESTION_CHARACTERS, check_text, mended, tokenize
from mrc_core.text.sentences import overlaps, sentence_extents

RANKING = Columns(
    required={
        "question": ("query", "first_half"),
        "candidate": ("sentence", "answer", "second_half"),
        "label": (),
    },
    optional={"question_id": ("qid", "questionid")},
)
# Beside no label, "answer" is far likelier a gold answer whose passage column was not recognised.
UNLABELLED_RANKING = Columns(
    required={"question": RANKING.required["question"], "candidate": ("sentence", "second_half")},
    optional={"label": (), **RANKING.optional},
)
RETRIEVED = 10  # wrong candidates kept for a question of a reading file


@dataclass(frozen=True)
class CandidateList:
    row: int  # the first of its rows
    id: str
    question: str
    right: tuple[str, ...]
    wrong: tuple[str, ...]
    extras: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def candidates(self) -> tuple[str, ...]:
        return (*self.wrong, *self.right)


@dataclass(frozen=True)
class _Candidate:
    row: int
    key: str
    question: str
    text: str
    label: int
    extras: dict[str, str] = field(default_factory=dict)


def load_ranking_file(
    path: Source, columns: Mapping[str, str] | None = None, labelled: bool = True
) -> Dataset[CandidateList]:
    """A ranking file's rows by question. Without labels, no candidate counts as right."""

    def build(row: int, values: Mapping[str, Any], report: Report) -> _Candidate:
        question, candidate = (
            as_text(values.get(name), name) for name in ("question", "candidate")
        )
        check_text(question, "question", MAX_QUESTION_CHARACTERS)
        check_text(candidate, "candidate", MAX_QUESTION_CHARACTERS)
        key = mended(as_text(values.get("question_id"), "question_id")).strip()
        label = as_label(values.get("label")) if labelled or "label" in values else 0
        return _Candidate(row, key, question, candidate, label)

    layout = RANKING if labelled else UNLABELLED_RANKING
    data = load_examples(path, layout.choosing(columns), build)
    grouped = defaultdict(list)
    for own in data.examples:
        grouped[own.key, own.question].append(own)
    lists = [
        CandidateList(
            rows[0].row,
            key,
            question,
            right=tuple(own.text for own in rows if own.label),
            wrong=tuple(own.text for own in rows if not own.label),
            extras=rows[0].extras,
        )
        for (key, question), rows in grouped.items()
    ]
    return Dataset(lists, data.problems, data.skipped)


def load_lists(path: Source, limit: int | None = None) -> Dataset[CandidateList]:
    """The rows of a ranking file by question, or `retrieved_lists` of a reading file.

    `limit` takes a seeded sample of the questions.
    """
    try:
        data = load_ranking_file(path)
    except MissingColumns as not_ranking:
        try:
            reading = load_questions(path)
        except MissingColumns:
            raise not_ranking from None
        return Dataset(retrieved_lists(reading.examples, limit), reading.problems, reading.skipped)
    return Dataset(seeded_sample(data.examples, limit), data.problems, data.skipped)


def retrieved_lists(questions: Sequence[Question], limit: int | None) -> list[CandidateList]:
    """The answer's sentence is right. Wrong are the sentences of the same article that BM25
    rates highest for the question, leaving out any that also hold the answer's text."""
    from mrc_core.keywords.search import Bank

    passages: dict[str, dict[str, None]] = defaultdict(dict)
    for item in questions:
        passages[item.title][item.context] = None
    by_article = defaultdict(list)
    for item in seeded_sample([item for item in questions if item.gold_ranges], limit):
        by_article[item.title].append(item)
    lists = []
    for title, asked in by_article.items():
        extents = {
            context: sentence_extents(context, tokenize(context)) for context in passages[title]
        }
        sentences = dict.fromkeys(c[start:end] for c, own in extents.items() for start, end in own)
        bank = Bank([text for text in sentences if len(text) <= MAX_QUESTION_CHARACTERS] or ["."])
        for item in asked:
            gold = item.gold_ranges[0]
            right = [item.context[slice(*e)] for e in extents[item.context] if overlaps(e, gold)][
                :1
            ]
            found = (bank.texts[i] for i, _ in bank.search(item.question, 2 * RETRIEVED))
            wrong = [
                text
                for text in found
                if item.context[slice(*gold)] not in text and text not in right
            ]
            if right and len(right[0]) <= MAX_QUESTION_CHARACTERS:
                lists.append(
                    CandidateList(
                        item.row, item.id, item.question, (right[0],), tuple(wrong[:RETRIEVED])
                    )
                )
    return lists
