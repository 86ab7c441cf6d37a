"""Questions with candidates to rank: from a ranking file, or made from a reading file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mrc_core.data.answers import Report
from mrc_core.data.cells import as_grade, as_id, as_text
from mrc_core.data.datasets import LABELS_WITHHELD, labels_are_withheld
from mrc_core.data.examples import Dataset, Question, examples_of, seeded_sample
from mrc_core.data.formats.tables import Data, open_table
from mrc_core.data.headers import MissingColumns
from mrc_core.data.layouts import RANKING, UNLABELLED_RANKING
from mrc_core.data.questions import load_questions
from mrc_core.data.records import Record, records_of
from mrc_core.language import translatable
from mrc_core.notices import Notice
from mrc_core.text import MAX_CANDIDATE_LENGTH, MAX_QUESTION_CHARACTERS, check_text, tokenize
from mrc_core.text.sentences import overlaps, sentence_extents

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


def load_ranking_file(
    path: Data, columns: Mapping[str, str] | None = None, labelled: bool = True
) -> Dataset[CandidateList]:
    """A ranking file's rows by question. Without labels, no candidate counts as right."""
    layout = RANKING if labelled else UNLABELLED_RANKING
    records = records_of(open_table(path), layout.choosing(columns))
    withheld = labels_are_withheld(records.rows)

    def build(record: Record, report: Report) -> tuple[CandidateList, str, int]:
        """The row's question as a list with no candidates yet, its candidate and its grade."""
        values = record.values
        question = as_text(values.get("question"), "question")
        text = as_text(values.get("candidate"), "candidate")
        check_text(question, "question", MAX_QUESTION_CHARACTERS)
        check_text(text, "candidate", MAX_CANDIDATE_LENGTH)
        question_id = as_id(values.get("question_id"), "question_id")
        has_label = not withheld and (labelled or "label" in values)
        label = as_grade(values.get("label")) if has_label else 0
        return CandidateList(record.row, question_id, question, (), (), record.extras), text, label

    data = examples_of(records, build)
    grades = {grade for _, _, grade in data.examples}
    lowest = min(grades) if len(grades) > 1 else 0  # on a scale from 1 to 5, 1 is "not relevant"
    grouped = defaultdict(list)
    for asked, text, grade in data.examples:
        grouped[asked.id, asked.question.strip()].append((asked, text, grade))
    lists = []
    for rows in grouped.values():
        right = tuple(text for _, text, grade in rows if grade > lowest)
        wrong = tuple(text for _, text, grade in rows if grade <= lowest)
        lists.append(replace(rows[0][0], right=right, wrong=wrong))
    if (highest := max(grades)) > 1:
        template = translatable(
            "The labels are graded from {lowest} to {highest}. Every grade from {least} up counts "
            "as right."
        )
        notice = Notice("graded-labels", template, lowest=lowest, highest=highest, least=lowest + 1)
        data.notices.append(notice)
    unscored = sum(not item.right for item in lists)
    if withheld:
        data.notices.append(LABELS_WITHHELD)
    elif 0 < unscored < len(lists):
        template = translatable(
            "Questions with no right candidate, which are not scored: {count:,}."
        )
        data.notices.append(Notice("no-right-candidate", template, count=unscored))
    return data.with_examples(lists)


def load_lists(path: Data, limit: int | None = None) -> Dataset[CandidateList]:
    """The rows of a ranking file by question, or `retrieved_lists` of a reading file.

    `limit` takes a seeded sample of the questions.
    """
    table = open_table(path)
    try:
        data = load_ranking_file(table)
    except MissingColumns as not_ranking:
        try:
            reading = load_questions(table)
        except MissingColumns:
            raise not_ranking from None
        return reading.with_examples(retrieved_lists(reading.examples, limit))
    return data.with_examples(seeded_sample(data.examples, limit))


def retrieved_lists(questions: Sequence[Question], limit: int | None) -> list[CandidateList]:
    """For each question with a gold answer, that answer's sentence and some wrong ones.

    Wrong are the sentences of the same article that BM25 rates highest for the question, leaving
    out any that also hold the answer's text.
    """
    passages: dict[str, dict[str, None]] = defaultdict(dict)
    for item in questions:
        passages[item.title][item.context] = None
    by_article = defaultdict(list)
    for item in seeded_sample([item for item in questions if item.gold_ranges], limit):
        by_article[item.title].append(item)
    lists = []
    for title, asked in by_article.items():
        lists += _lists_of_article(list(passages[title]), asked)
    return lists


def _lists_of_article(passages: Sequence[str], asked: Sequence[Question]) -> list[CandidateList]:
    from mrc_core.keywords.search import Bank

    extents = {passage: sentence_extents(passage, tokenize(passage)) for passage in passages}
    sentences = dict.fromkeys(
        passage[start:end] for passage in passages for start, end in extents[passage]
    )
    bank = Bank([text for text in sentences if len(text) <= MAX_QUESTION_CHARACTERS] or ["."])
    lists = []
    for item in asked:
        gold = item.gold_ranges[0]
        holding = [extent for extent in extents[item.context] if overlaps(extent, gold)]
        if not holding:
            continue
        right = item.context[slice(*holding[0])]
        if len(right) > MAX_QUESTION_CHARACTERS:
            continue
        answer = item.context[slice(*gold)]
        hits = [bank.texts[i] for i, _ in bank.search(item.question, 2 * RETRIEVED)]
        wrong = [text for text in hits if answer not in text and text != right]
        lists.append(
            CandidateList(item.row, item.id, item.question, (right,), tuple(wrong[:RETRIEVED]))
        )
    return lists
