"""Small files and texts that would take unbounded time or memory to read naively."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import process_time

import pyarrow
from pyarrow import parquet

from mrc_core import InputError
from mrc_core.data.tasks import load_any
from mrc_core.documents import Collection, read_document
from mrc_core.files import Upload
from mrc_core.files.spreadsheet import csv_bytes, xlsx_bytes
from mrc_core.text import occurrences, tokenize, words_of
from mrc_core.text.sentences import split_sentences

_WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def _repeated_parquet() -> bytes:
    texts = pyarrow.DictionaryArray.from_arrays([0] * 6_000, ["a" * 10**6])
    cell = pyarrow.ListArray.from_arrays([0, 6_000], texts)
    saved = io.BytesIO()
    table = pyarrow.table({"question": ["Who?"], "contexts": cell})
    parquet.write_table(table, saved, compression="zstd", store_schema=False)
    return saved.getvalue()


def _archive(members: dict[str, bytes]) -> bytes:
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def _workbook_of_one_row(cells: int) -> bytes:
    sound = zipfile.ZipFile(io.BytesIO(xlsx_bytes([["context", "question"]])))
    members = {name: sound.read(name) for name in sound.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b"</row>", b"<c/>" * cells + b"</row>")
    return _archive(members)


def _word_file(paragraphs: int) -> bytes:
    body = "<w:p/>" * paragraphs
    xml = f'<w:document xmlns:w="{_WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
    return _archive({"word/document.xml": xml.encode()})


def _pdf_of_strokes(strokes: int) -> bytes:
    """It has no table of its objects, which PDFium then finds by itself."""
    stream = zlib.compress(b"0 0 m 9 9 l S\n" * strokes)
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream endobj\n"
        b"trailer<</Root 1 0 R>>\n" % (len(stream), stream)
    )


def read_table(data: bytes) -> object:
    return load_any(Upload("file", data))


def read_and_index(data: bytes) -> object:
    return Collection([read_document(Upload("file", data))])


def read_passage(data: bytes) -> object:
    """What is done with a passage before any model sees it."""
    text = data.decode()
    sentences = split_sentences(text, tokenize(text))
    return sentences, words_of(text), occurrences(f"{text[: len(text) // 2]} z", text)


def _row(context: str, answer: str) -> bytes:
    return csv_bytes([["context", "question", "answer"], [context, "Who?", answer]])


# For each shape: what makes its bytes, and what reads them.
SHAPES: dict[str, tuple[Callable[[], bytes], Callable[[bytes], object]]] = {
    "Parquet that lists 1 MB 6,000 times": (_repeated_parquet, read_table),
    "JSON of 60 million objects": (
        lambda: gzip.compress(b"[%b{}]" % (b"{}," * 60_000_000), 1),
        read_table,
    ),
    "a workbook row of 40 million cells": (lambda: _workbook_of_one_row(40_000_000), read_table),
    "a workbook row of 9 million cells": (lambda: _workbook_of_one_row(9_000_000), read_table),
    "a cell of 95,000 escaped quotes": (lambda: _row('["' + '\\"' * 95_000 + "]", "a"), read_table),
    "a long gold that nearly fits everywhere": (
        lambda: _row("a " * 99_000, "A " * 50_000 + "b"),
        read_table,
    ),
    "a PDF page of 12 million strokes": (lambda: _pdf_of_strokes(12_000_000), read_and_index),
    "a Word file of 30 million paragraphs": (lambda: _word_file(30_000_000), read_and_index),
    "a web page of 10 million tags": (lambda: b"<html>" + b"<p>a" * 10_000_000, read_and_index),
    **{
        f"a passage of {name}": (text.encode, read_passage)
        for name, text in {
            "198,000 marks": "a" + "\u0301" * 99_000 + "\u0316" * 99_000,
            "99,000 flags": "🇳🇴" * 99_000,
            "99,000 joined emoji": "👩\u200d" * 99_000,
            "one word 99,000 times": "a " * 99_000,
            "66,000 line-end hyphens": "a-\n" * 66_000,
            "199,000 brackets": "(" * 199_000,
            "99,000 stops and quotes": '."' * 99_000,
            "66,000 initials": "A. " * 66_000,
            "199,000 blanks and a form feed": "a" + " " * 199_000 + "b\f",
        }.items()
    },
}


def cost_of(name: str, data: bytes) -> tuple[float, int]:
    """The seconds and bytes that reading or refusing a shape takes, with its child's. For Linux."""
    import resource

    started = process_time()
    with suppress(InputError):
        SHAPES[name][1](data)
    child = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    seconds = process_time() - started + child.ru_utime + child.ru_stime
    return seconds, 1024 * (peak + child.ru_maxrss)
