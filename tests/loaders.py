"""Each loader with sound samples and what the product then does with its result.

The property tests and scripts/fuzz.py mutate these samples.
"""

import gzip
import json
from pathlib import Path

import pandas as pd

from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.exports import table_rows
from mrc_core.analysis.runs import Results, annotated, search
from mrc_core.analysis.scoring.rows import prediction_rows
from mrc_core.analysis.store.analyses import Store
from mrc_core.analysis.store.archive import export_analysis, import_analysis
from mrc_core.data.datasets import load_corpus, load_texts
from mrc_core.data.predictions import load_predictions
from mrc_core.data.tasks import load_any
from mrc_core.documents import Collection, read_document
from mrc_core.figures.draw.captions import edit_lines
from mrc_core.figures.prose import prose
from mrc_core.figures.views import views_of
from mrc_core.figures.whole import whole_model
from mrc_core.files import Upload
from mrc_core.files.spreadsheet import csv_bytes, xlsx_bytes
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.serving.links import Scene
from mrc_core.trace.file import load_trace
from pdfs import pdf, placed

V1 = Path(__file__).parent / "fixtures" / "v1"


def read_here(read, data, name, seconds):
    """Stands for `read_in_child`."""
    return read(data, name)


def document(content):
    passages = Collection([read_document(Upload("file", content))]).passages
    return [passage.place_at(len(passage.text) - 1).label for passage in passages]


def data(content):
    task, dataset = load_any(Upload("file", content))
    store = Store()
    analysis = store.add("file", task, dataset)
    if task == "reading":
        rows = prediction_rows({item.id: "tar" for item in dataset.examples}, dataset.examples)
        summary.slices(pd.DataFrame(rows))
    return import_analysis(store, Upload("copy", export_analysis(store, analysis)))


def notes(content):
    store = Store()
    analysis = import_analysis(store, Upload("file", content))
    for run in store.runs(analysis).values():
        results = Results.of(store, analysis, run)
        if len(results.table):
            table = annotated(results.table, store.notes(analysis))
            assert len(table) == len(results.table)
            csv_bytes(table_rows(results.slices))
            json.dumps(results.scores, allow_nan=False)
            csv_bytes(table_rows(table[search(table, "a")]))
    return store.examples(analysis)


def trace(content):
    """Only loading may refuse a file. Whatever loads must draw."""
    loaded = load_trace(Upload("file", content))
    views = views_of(loaded).values()
    try:
        whole_model(loaded)
        panels = [view() for view in views]
        return edit_lines(loaded), [(panel.csv(), prose(loaded, panel)) for panel in panels]
    except InputError as error:
        raise AssertionError("A trace loaded, but a view refused it.") from error


def dictionary(content):
    loaded = Dictionary.load(Upload("file", content))
    return loaded.find("The stock market fell."), loaded.fingerprint


LOADERS = {
    "data": (
        data,
        [
            b'{"data": [{"title": "T", "paragraphs": [{"context": "rope or tar", "qas": ['
            b'{"id": "a", "question": "What?", "answers": [{"text": "tar", "answer_start": 8}]}'
            b"]}]}]}",
            b'{"context": "rope", "question": "Who?", "answers": {"text": ["rope"], "answer_start":'
            b' [0]}, "n": 1}\n{"context": "tar", "question": "Why?", "answers": []}\n',
            b'id,context,question,answer,answer_start,by\r\n1,"rope, tar",What?,tar,6,me\r\n',
            "text_a\ttext_b\tlabel\nWho?\tWhy?\t1\n".encode("utf-16"),
            gzip.compress(b"question;candidate;label\nWho?;Al.;1\nWho?;No.;0\n", mtime=0),
            xlsx_bytes([["context", "question", "answer"], ["rope or tar", "What?", "tar"]]),
        ],
    ),
    "log": (
        lambda c: load_any(Upload("file", c)),
        [
            b'{"request": {"messages": [{"role": "user", "content": [{"text": "Who?"}]}]}, '
            b'"outputs": {"answer": "Al", "docs": [{"node": {"text": "Al did."}}]}, '
            b'"gold": [["Al"], ["Bo"]]}',
            b'{"results": {"cases": [{"input": "Who?", "output": "Al", "expected": "Al<OR>Bo"}]}}',
            b'inputs,contexts,answer,gold\n"{""query"": ""Who?""}",[\'Al did.\' \'No.\'],Al,Al\n',
            pd.DataFrame({"question": ["Who?"], "contexts": [["Al did."]]}).to_parquet(),
        ],
    ),
    "document": (
        document,
        [
            pdf(
                *[placed((50, 780, "Notes"), (50, 99, "a well-"), (300, 99, "b c"), (50, 85, "d"))]
                * 2
            ),
            b"<html><table><tr><td>Rope &amp; tar</td></tr></table><ol><li>Al<pre>Bo</pre></ol>",
            b"Rope was tarred by\r\n\fAl in a second-\nhand shed.",
        ],
    ),
    "corpus": (lambda c: load_corpus(Upload("file", c)), [b"domain,text\nsea,Rope and tar.\n"]),
    "list": (lambda c: load_texts(Upload("file", c)), [b"Who?\nWhy?\n", b'{"text": "Who?"}']),
    "predictions": (lambda c: load_predictions(Upload("file", c)), [b'{"a": "tar", "b": ""}']),
    "notes": (notes, [gzip.decompress((V1 / "notes.mrc-analysis.gz").read_bytes())]),
    "trace": (trace, [path.read_bytes() for path in sorted(V1.glob("trace*.json"))]),
    "dictionary": (dictionary, [(V1 / "dictionary.json").read_bytes(), b"stock market\nbond\n"]),
    "link file": (
        lambda c: Scene.load(Upload("file", c)).code(),
        [(V1 / "link.json").read_bytes()],
    ),
    "link": (
        lambda c: Scene.of_code(c.decode("latin-1")),
        [(V1 / "link.txt").read_bytes().strip()],
    ),
}
