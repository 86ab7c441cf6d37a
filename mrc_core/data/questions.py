"""Passages and questions from a data file, with gold answers and responses if it has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mrc_core.data import answers
from mrc_core.data.answers import Gold, Report, free_gold, placed_gold, written_answers
from mrc_core.data.cells import (
    as_id,
    as_list,
    as_text,
    is_blank,
    is_true,
    message_text,
    unpacked_cell,
)
from mrc_core.data.examples import Dataset, Question, examples_of
from mrc_core.data.formats.tables import Data, open_table
from mrc_core.data.headers import key_of
from mrc_core.data.layouts import NO_ANSWER_MARKERS, READING
from mrc_core.data.passages import (
    NOTHING_RETRIEVED,
    Titled,
    joined_passages,
    passages_of,
    supporting,
)
from mrc_core.data.predictions import predicted_text
from mrc_core.data.records import Record, Records, records_of
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.text import (
    MAX_CANDIDATE_LENGTH,
    MAX_PASSAGE_CHARACTERS,
    MAX_QUESTION_CHARACTERS,
    check_text,
    has_text,
    mended,
)
from mrc_core.text.passages import check_passage_count, join_passages

_WITHHELD = Notice(
    "answers-withheld",
    "No question has an answer, as in a test split, so there are predictions but no scores. If "
    "they are all unanswerable, say so in a column is_impossible.",
)


def load_questions(
    path: Data, columns: Mapping[str, str] | None = None, trim: bool = False
) -> Dataset[Question]:
    """Passages and questions, with gold answers if the file has them.

    `columns` says which of the file's columns is which, where their names do not. With `trim`, a
    question that is over the limit only by the blanks around it is kept, without them.
    """
    records = records_of(open_table(path), READING.choosing(columns))
    builder = _Builder(records, trim)
    data = examples_of(records, builder.build)
    if builder.marked_unanswerable:
        template = translatable(
            "Questions whose gold answer says that there is none, such as CANNOTANSWER: {count:,}. "
            "They count as unanswerable."
        )
        data.notices.append(Notice("no-answer-marker", template, count=builder.marked_unanswerable))
    if builder.has_repeats:
        data = _with_repeats_merged(data)
    if builder.answers_withheld and not builder.is_log:
        data.notices.append(_WITHHELD)
    return data


def responses_of(examples: Iterable[Any]) -> dict[str, str]:
    """A log's responses by question id, as a predictions file would give them. Else empty."""
    return {
        item.id: item.response
        for item in examples
        if isinstance(item, Question) and item.response is not None
    }


def check_readable(examples: Sequence[Any]) -> None:
    """Refuse to run a model on a log that lacks the passages or the questions."""
    questions = [item for item in examples if isinstance(item, Question)]
    has_both = any(item.has_passages and item.question for item in questions)
    if questions and not has_both:
        raise InputError(
            "A model needs passages and questions, and this file lacks one of them. Only the "
            "file's own responses can be judged."
        )


class _Builder:
    """Makes each row's question, and counts what concerns the file as a whole."""

    def __init__(self, records: Records, trim: bool) -> None:
        self.trim = trim
        # A row with no id is known by its place, which a skipped row before it must not shift.
        self.places = {id(record): place for place, record in enumerate(records.rows, 1)}
        self.is_log = "response" in records.columns
        self.has_passages = not self.is_log or any(
            not is_blank(record.values.get("context")) for record in records.rows
        )
        reference = records.columns.get("answer")
        self.lists_facts = reference is not None and key_of(reference.name).endswith("_facts")
        self.first_with_id: dict[str, Question] = {}
        self.has_repeats = False
        self.answers_withheld = reference is not None and not any(map(_is_answered, records.rows))
        self.marked_unanswerable = 0

    def build(self, record: Record, report: Report) -> Question:
        values = record.values
        passages = self._passages(values)
        evidence: tuple[int, ...] = ()
        if not self.has_passages:
            context = ""
        elif passages is None:
            context = as_text(values.get("context"), "passage")
        elif passages:
            check_passage_count(len(passages))
            evidence = supporting(values.get("supporting_facts"), passages)
            context = join_passages([passage.text for passage in passages])
        else:
            report(translatable("The list of passages is empty."))
            context = NOTHING_RETRIEVED
        if self.has_passages:
            check_text(context, translatable("passage"), MAX_PASSAGE_CHARACTERS)
        question = self._question(values, report)
        key = as_id(values.get("id")) or str(self.places[id(record)])
        response = predicted_text(values.get("response")) if self.is_log else None
        first = self.first_with_id.get(key)
        if first is not None and _identity(first) == (key, question, context, response):
            self.has_repeats = True
        elif first is not None:
            report(Message("The id {id!r} was already used in row {row}.", id=key, row=first.row))
        golds = self._golds(values, context, passages is not None, report)
        if response == "" and golds is None and context in ("", NOTHING_RETRIEVED):
            raise InputError("The row has no response, no reference and no passages.")
        parts = self._parts(values.get("answer")) if golds else ()
        if parts:
            golds = (free_gold(", ".join(part[0] for part in parts), context),)
        item = Question(
            row=record.row,
            id=key,
            question=question,
            context=context,
            golds=golds,
            title=mended(str(values.get("title") or "")),
            extras=record.extras,
            retrieved=passages is not None,
            evidence=evidence,
            response=response,
            parts=parts,
        )
        self.first_with_id.setdefault(key, item)
        return item

    def _passages(self, values: Mapping[str, Any]) -> list[Titled] | None:
        """The retrieved passages. None if the row has a single passage, or the log has none."""
        if not self.has_passages:
            return None
        passages = passages_of(values.get("context"))
        if passages is None and self.is_log and not _has_offsets(values):
            return joined_passages(as_text(values.get("context"), "passage"))
        return passages

    def _question(self, values: Mapping[str, Any], report: Report) -> str:
        question = as_text(message_text(values.get("question")), "question")
        if self.is_log and not has_text(question):
            return ""
        if self.trim and len(question) > MAX_QUESTION_CHARACTERS >= len(question.strip()):
            blanks = len(question) - len(question.strip())
            report(Message("The question had {count:,} blanks around it.", count=blanks))
            question = question.strip()
        limit = MAX_CANDIDATE_LENGTH if self.is_log else MAX_QUESTION_CHARACTERS
        check_text(question, translatable("question"), limit)
        return question

    def _parts(self, reference: Any) -> tuple[tuple[str, ...], ...]:
        if self.lists_facts:
            reference = [[fact] for fact in as_list(unpacked_cell(reference))]
        return answers.required_parts(reference)

    def _golds(
        self, values: Mapping[str, Any], context: str, retrieved: bool, report: Report
    ) -> tuple[Gold, ...] | None:
        if self.answers_withheld:
            return None
        if is_true(values.get("is_impossible")):
            return ()
        written = written_answers(values, context)
        if written is None:
            if "answer" in values:
                report(translatable("The gold answer is empty, so the row is not scored."))
            return None
        real = [answer for answer in written if answer[0].strip().lower() not in NO_ANSWER_MARKERS]
        is_free = retrieved or not self.has_passages
        if is_free:
            real = [answer for answer in real if not answers.says_no_answer(answer[0])]
        if written and not real:
            self.marked_unanswerable += 1
        if is_free:
            return tuple(free_gold(text, context) for text, _ in real)
        if real and values.get("detected_answers"):
            return tuple(answers.detected_golds(real, values["detected_answers"], context, report))
        return tuple([placed_gold(text, start, context, report) for text, start in real])


def _is_answered(record: Record) -> bool:
    """True if a row gives an answer, even a faulty one, or says that there is none."""
    try:
        return is_true(record.values.get("is_impossible")) or bool(
            written_answers(record.values, "")
        )
    except InputError:
        return True


def _has_offsets(values: Mapping[str, Any]) -> bool:
    """True for a row of a span data set, even if it has a response beside its gold answers."""
    return any(not is_blank(start) for _, start in written_answers(values, "") or ())


def _identity(item: Question) -> tuple[str, str, str, str | None]:
    return item.id, item.question, item.context, item.response


def _with_repeats_merged(data: Dataset[Question]) -> Dataset[Question]:
    """Rows with the same id, question and passage are one question, with each row's answer."""
    groups: dict[Any, list[Question]] = {}
    for item in data.examples:
        groups.setdefault(_identity(item), []).append(item)
    examples = []
    for first, *repeats in groups.values():
        answered = [item.golds for item in (first, *repeats) if item.golds is not None]
        if repeats and answered:
            merged = dict.fromkeys(gold for golds in answered for gold in golds)
            first = replace(first, golds=tuple(merged))
        examples.append(first)
    notice = Notice(
        "rows-merged",
        "Rows that repeat an earlier row's id, question and passage: {count:,}. Their answers "
        "count as further gold answers to that question.",
        count=len(data.examples) - len(examples),
    )
    return replace(data, examples=examples, notices=[*data.notices, notice])
