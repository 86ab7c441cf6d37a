import gzip
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import openpyxl
import pytest

from mrc_core import InputError, files
from mrc_core.data.answers import Gold
from mrc_core.data.datasets import load_pairs, load_texts
from mrc_core.data.questions import load_questions
from samples import write_lines

ROWS = [
    ("The café, “Rook”, opened in 1921.", "When did it open?", "1921"),
    ("  The mill stands on the Wend.", "Where?", "Wend"),
]
CSV = """context,question,answer
"The café, “Rook”, opened in 1921.",When did it open?,1921
  The mill stands on the Wend.,Where?,Wend
"""
SQUAD = {
    "data": [
        {
            "paragraphs": [
                {
                    "context": c,
                    "qas": [{"question": q, "answers": [{"text": a, "answer_start": c.index(a)}]}],
                }
                for c, q, a in ROWS
            ]
        }
    ]
}
LINES = "\n".join(
    json.dumps(
        {"context": c, "question": q, "answers": {"text": [a], "answer_start": [c.index(a)]}}
    )
    for c, q, a in ROWS
)
FORMS = {
    "squad": json.dumps(SQUAD, indent=1).encode(),
    "gzip": gzip.compress(json.dumps(SQUAD).encode()),
    "lines": LINES.encode(),
    "csv": CSV.encode(),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "cp1252": CSV.encode("cp1252"),
    "crlf and blanks": CSV.replace("\n", "\r\n\r\n").encode(),
    "title": ("My questions\n,,\n" + CSV).encode(),
    "header": CSV.replace("context,question,answer", "Context, QUESTION, Answer").encode(),
    "semicolons": "\n".join(map(";".join, [("context", "question", "answer"), *ROWS])).encode(),
    "tabs": "\n".join(map("\t".join, [("passage", "question", "gold"), *ROWS])).encode(),
}


def loaded(path):
    data = load_questions(path)
    assert not data.problems
    return [(item.context, item.question, item.golds) for item in data.examples]


EXPECTED = [(c, q, (Gold(a, c.index(a)),)) for c, q, a in ROWS]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_examples(tmp_path, form):
    (tmp_path / "file").write_bytes(FORMS[form])
    assert loaded(tmp_path / "file") == EXPECTED


def test_a_space_after_every_comma(tmp_path):
    (tmp_path / "f.csv").write_text('question, context, answer\nWho?, "Al,then Bo", Bo\n')
    assert loaded(tmp_path / "f.csv") == [("Al,then Bo", "Who?", (Gold("Bo", 8),))]
    (tmp_path / "f.csv").write_text('answer, context, question\nBo,"Al,then Bo", Who?\n')
    assert loaded(tmp_path / "f.csv") == [("Al,then Bo", "Who?", (Gold("Bo", 8),))]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [
        ["My questions"],
        [],
        ["Context", "Question", "Answer"],
        [*ROWS[0][:2], 1921],
        ROWS[1],
    ]:
        sheet.append(row)
    book.save(tmp_path / "file.xlsx")
    assert loaded(tmp_path / "file.xlsx") == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("图书馆周二休息。", "gb18030"),
        ("Łódź café", "gb18030"),
        ("Müller’s crème brûlée", "cp1252"),
        ("Größe", "cp1252"),
        ("plain text", "utf-16-le"),
    ],
)
def test_encodings(text, encoding):
    assert files.read_text(files.Upload("file", text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["Zoë Müller leads.", "Zoë leads.", "图书馆周二休息。"])
def test_one_stray_byte_is_named_and_garbles_nothing(text):
    with pytest.raises(InputError, match="utf-8: line 2 has a byte"):
        files.read_text(files.Upload("file", text.encode() + b"\nIt is\xa0old."))


def test_two_threads_write_one_path(tmp_path):
    contents = [bytes([number]) * 1000 for number in range(100)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(files.write_bytes, tmp_path / "f"), contents))
    assert (tmp_path / "f").read_bytes() in contents and len(list(tmp_path.iterdir())) == 1


def test_answers_stay_text(tmp_path):
    answers = ["NA", "None", "007", "1.50"]
    (tmp_path / "f.csv").write_text(
        "context,question,answer\n" + "".join(f"x {a},q,{a}\n" for a in answers)
    )
    assert [golds[0].text for *_, golds in loaded(tmp_path / "f.csv")] == answers


def test_problems_are_listed_by_row_and_spare_the_rest(tmp_path):
    rows = [
        {
            "id": "a",
            "context": "Day one.\r\nDay two.\r\nWe reached Skarn.",
            "answer": "Skarn",
            "answer_start": 29,
        },
        {"id": "a", "context": "She bought a second-hand cello.", "answer": "second hand cello"},
        {"context": "   ", "answer": "x"},
        {"context": "\u200b", "answer": "x"},
        {"context": {"a": 1}, "answer": "x"},
    ]
    path = write_lines(tmp_path / "f.jsonl", ({"question": "What?", **row} for row in rows))
    path.write_text(path.read_text() + "{broken\n")
    data = load_questions(path)
    assert [item.golds for item in data.examples] == [
        (Gold("Skarn", 31),),
        (Gold("second hand cello", None),),
    ]
    expected = [
        (1, "moved to 31"),
        (2, "already used"),
        (2, "Label problem"),
        (3, "no text"),
        (4, "no text"),
        (5, "must be text"),
        (6, "not a JSON object"),
    ]
    assert data.skipped == 4
    for problem, (row, words) in zip(data.problems, expected, strict=True):
        assert problem.row == row and words in problem.message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows"),
        (b"context,answer\na,b\n", "no column 'question'"),
        (b"passage,paragraph,question\na,b,c\n", "could each be 'context'"),
        (b'{"data": [', "not valid JSON"),
        (b"\x1f\x8bbroken", "damaged gzip"),
        (b"PK\x03\x04broken", "damaged"),
        (b"%PDF-1.4", "not a text file"),
        (b"context,question\n ,q\n", "no usable row"),
    ],
)
def test_unusable_files(tmp_path, content, message):
    (tmp_path / "f").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_questions(tmp_path / "f")


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10**6)
    (tmp_path / "big.gz").write_bytes(gzip.compress(b" " * (10**6 + 1)))
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", " " * (10**6 + 1))
    (tmp_path / "long.csv").write_text("context,question\n" + "a,b\n" * 200_100)
    for name, message in [
        ("big.gz", "more than 1 MB"),
        ("big.xlsx", "more than 1 MB"),
        ("long.csv", "200,000 rows"),
    ]:
        with pytest.raises(InputError, match=message):
            load_questions(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.txt", "Question\r\n\r\n  Tea, or not?\r\n"),
        ("f.csv", 'id,Text\n1,Question\n2,"Tea, or not?"\n'),
        ("f", '{"text_a": "Question", "text_b": "Tea, or not?"}'),
    ],
)
def test_lists_of_texts(name, content):
    assert load_texts(files.Upload(name, content.encode())).examples == ["Question", "Tea, or not?"]


def test_an_unreadable_offset_is_reported():
    data = load_questions(files.Upload("f", b"context,question,answer,start\na b,q,b,n/a\n"))
    assert data.examples[0].golds == (Gold("b", 2),) and "'n/a'" in data.problems[0].message


def test_pairs(tmp_path):
    (tmp_path / "f.csv").write_text(
        "question1,question2,is_duplicate\na,b,TRUE\nc,d,0E+00\ne,f,maybe\n"
    )
    data = load_pairs(tmp_path / "f.csv")
    assert [pair.label for pair in data.examples] == [1, 0]
    assert data.problems[0].row == 4 and "'maybe'" in data.problems[0].message
