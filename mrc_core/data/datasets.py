"""Pairs, corpora and lists of texts from a data file."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from mrc_core.data.answers import Report
from mrc_core.data.cells import as_label, as_text
from mrc_core.data.examples import UNLABELLED, Dataset, Document, Pair, examples_of
from mrc_core.data.formats.sheets import check_size
from mrc_core.data.formats.tables import BINARY_SIGNATURES, Data, Table, open_table
from mrc_core.data.headers import MissingColumns
from mrc_core.data.layouts import CORPUS, PAIRS, TEXTS, UNLABELLED_PAIRS
from mrc_core.data.records import Record, Records, records_of
from mrc_core.errors import InputError
from mrc_core.files import Source, read_decoded, read_unpacked
from mrc_core.language import translatable
from mrc_core.notices import Notice
from mrc_core.text import (
    MAX_PASSAGE_CHARACTERS,
    MAX_QUESTION_CHARACTERS,
    check_pair_input,
    check_text,
    has_text,
    split_lines,
)
from mrc_core.work import paced

_TABLE_NAME = re.compile(r"\.(csv|tsv|jsonl?)(\.gz)?$", re.IGNORECASE)
LABELS_WITHHELD = Notice(
    "labels-withheld",
    "Every label is -1 or empty, as in a test split, so there are predictions but no scores.",
)


def labels_are_withheld(records: Sequence[Record]) -> bool:
    """True if the file has a label column in which every label is -1 or empty."""
    labels = {str(record.values["label"]).strip() for record in records if "label" in record.values}
    return bool(labels) and labels <= {"-1", "-1.0", "", "None"}


def load_pairs(
    path: Data, columns: Mapping[str, str] | None = None, labelled: bool = True
) -> Dataset[Pair]:
    """Pairs of texts, labelled 1 where they mean the same. `labelled` requires the labels."""
    layout = PAIRS if labelled else UNLABELLED_PAIRS
    records = records_of(open_table(path), layout.choosing(columns))
    withheld = labels_are_withheld(records.rows)
    if withheld and labelled:
        raise InputError(
            "{file} has no labels: each is -1 or empty, as in a test split.", file=records.name
        )

    def build(record: Record, report: Report) -> Pair:
        text_a = as_text(record.values.get("text_a"), "text_a")
        text_b = as_text(record.values.get("text_b"), "text_b")
        check_pair_input(text_a, text_b)
        written = as_text(record.values.get("label"), "label")
        label = UNLABELLED
        if labelled or (written.strip() and not withheld):
            label = as_label(written)
        elif "label" in record.values and not withheld:
            report(translatable("The label is empty, so the row is not scored."))
        return Pair(record.row, text_a, text_b, label, record.extras)

    data = examples_of(records, build)
    if withheld:
        data.notices.append(LABELS_WITHHELD)
    return data


def load_corpus(path: Data, columns: Mapping[str, str] | None = None) -> Dataset[Document]:
    """Documents with a domain each. In a reading file, each titled article is a domain."""

    def build(record: Record, report: Report) -> Document:
        domain = as_text(record.values.get("domain"), "domain")
        text = as_text(record.values.get("text"), "text")
        check_text(domain, "domain", MAX_QUESTION_CHARACTERS)
        check_text(text, "document", MAX_PASSAGE_CHARACTERS)
        return Document(domain.strip(), text)

    return examples_of(records_of(open_table(path), CORPUS.choosing(columns)), build)


def load_texts(path: Source, longest: int = MAX_QUESTION_CHARACTERS) -> Dataset[str]:
    """A list of short texts: a table's text columns, or else a text file's lines."""

    def build(record: Record, report: Report) -> list[str]:
        texts = [as_text(value, "text").strip() for value in record.values.values()]
        for text in texts:
            check_text(text, "text", longest)
        return texts

    rows = examples_of(_text_records(path), build)
    return rows.with_examples([text for row in rows.examples for text in row])


def _text_records(path: Source) -> Records:
    file = read_unpacked(path)
    if file.data.startswith(BINARY_SIGNATURES) or _TABLE_NAME.search(file.name):
        return _text_columns(open_table(file))
    decoded = read_decoded(file)
    if decoded.text.lstrip().startswith('{"'):  # other lines are texts, even if they hold commas
        return _text_columns(open_table(file))
    check_size(file.name, cells=decoded.text.count("\n"))
    rows = []
    for row, line in paced(enumerate(split_lines(decoded.text), 1)):
        if has_text(line):
            rows.append(Record(row, {"text": line}))
            check_size(file.name, rows=len(rows))
    return Records(file.name, rows, list(decoded.notices))


def _text_columns(table: Table) -> Records:
    fitting = []
    for columns in TEXTS:
        with suppress(MissingColumns):
            fitting.append(records_of(table, columns))
    if not fitting:
        raise InputError(
            "{file} needs a header with one of: {names}. Or save it as a .txt list.",
            file=table.name,
            names=", ".join(" and ".join(columns.required) for columns in TEXTS),
        )
    # A cell further down may happen to read like a header.
    return min(fitting, key=lambda records: records.rows[0].row)
