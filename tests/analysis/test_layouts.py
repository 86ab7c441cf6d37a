"""Files as data sets publish them and as other programs export them."""

import csv
import io
import json
import zipfile
from datetime import datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mrc_core import InputError
from mrc_core.data.answers import Gold
from mrc_core.data.datasets import load_pairs, load_texts
from mrc_core.data.examples import UNLABELLED
from mrc_core.data.formats import sheets, tables
from mrc_core.data.headers import MissingColumns
from mrc_core.data.lists import load_ranking_file
from mrc_core.data.passages import NOTHING_RETRIEVED
from mrc_core.data.predictions import load_predictions
from mrc_core.data.questions import load_questions, responses_of
from mrc_core.data.tasks import load_any, load_for
from mrc_core.files import Upload
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.text.passages import split_passages

KILN = "The kiln was fired by Oda Brill in 1904. It cooled in a week."
ASKED = [("k1", "Who fired it?", "Oda Brill", 22), ("k2", "When?", "1904", 35)]
EXPECTED = [(key, question, KILN, (Gold(text, start),)) for key, question, text, start in ASKED]


def upload(content, name="f"):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    return Upload(name, content.encode() if isinstance(content, str) else content)


def json_lines(*rows):
    return upload("\n".join(map(json.dumps, rows)))


def codes(data):
    return [notice.code for notice in data.notices]


def frame(answers):
    rows = [(key, KILN, question, answers(text, start)) for key, question, text, start in ASKED]
    return pd.DataFrame(rows, columns=["id", "context", "question", "answers"])


def as_lists(text, start):
    return {"text": [text], "answer_start": [start]}


def as_arrays(text, start):
    return {"text": np.array([text], object), "answer_start": np.array([start], np.int32)}


def label_studio_task(key, question, text, start):
    marked = {"value": {"start": start, "end": start + len(text), "text": text, "labels": ["A"]}}
    cancelled = {"was_cancelled": True, "result": [{"value": {"start": 4, "text": "kiln"}}]}
    annotations = [cancelled, {"result": [marked]}]
    return {"id": key, "annotations": annotations, "data": {"text": KILN, "question": question}}


def mrqa_question(key, question, text, start):
    detected = [{"text": text, "char_spans": [[start, start + len(text) - 1]]}]
    return {
        "id": f"story#{key}",
        "qid": key,
        "question": question,
        "answers": [text.lower()],
        "detected_answers": detected,
    }


EXPORTS = {
    **{
        f"pandas {orient}": frame(as_lists).to_json(orient=orient)
        for orient in ("columns", "index", "split", "table", "records")
    },
    "pandas by id": frame(as_lists).set_index("id").to_json(orient="index"),
    "dict of lists": frame(as_lists).to_dict("list"),
    "pandas csv": frame(as_lists).to_csv(),
    "pandas tsv": frame(as_lists).to_csv(sep="\t"),
    "datasets csv": frame(as_arrays).to_csv(index=False),
    "normalised csv": pd.json_normalize(frame(as_lists).to_dict("records")).to_csv(),
    "parquet": frame(as_lists).to_parquet(),
    "viewer": {"rows": [{"row_idx": 0, "row": row} for row in frame(as_lists).to_dict("records")]},
    "label studio": [label_studio_task(*asked) for asked in ASKED],
    "label studio csv": frame(lambda text, start: json.dumps([{"start": start, "text": text}]))
    .rename(columns={"context": "text", "answers": "answer"})
    .to_csv(index=False),
    "mrqa": '{"header": {"split": "dev"}}\n'
    + json.dumps({"context": KILN, "qas": [mrqa_question(*asked) for asked in ASKED]}),
    "cmrc": [
        {
            "context_id": "k",
            "context_text": KILN,
            "qas": [{"query_id": k, "query_text": q, "answers": [a]} for k, q, a, _ in ASKED],
        }
    ],
}


@pytest.mark.parametrize("form", [*EXPORTS, "DataFrame"])
def test_every_export_gives_the_same_questions(form):
    task, data = load_any(upload(EXPORTS[form]) if form in EXPORTS else frame(as_arrays))
    assert [(q.id, q.question, q.context, q.golds) for q in data.examples] == EXPECTED
    assert (task, data.problems, data.notices) == ("reading", [], [])


def test_a_frames_missing_values_and_numbers():
    rows = pd.DataFrame({"context": KILN, "question": ["When?", "Why?"], "answer": [1904, None]})
    assert [item.golds for item in load_questions(rows).examples] == [(Gold("1904", 35),), None]


def test_a_printed_array_is_several_answers_and_brackets_may_be_text():
    text = "context,question,answer\nAl met Bo.,Who?,['Al' 'Bo']\nSee [1].,Which?,[1]\n"
    golds = [item.golds for item in load_questions(upload(text)).examples]
    assert golds == [(Gold("Al", 0), Gold("Bo", 7)), (Gold("[1]", 4),)]


def test_mrqa_offsets_place_the_gold_and_aliases_are_no_problem():
    question = mrqa_question("a", "Where did it end?", "Orm", 23)
    question["answers"].append("Port Orm")
    data = load_questions(upload({"context": "Orm is small. It ended Orm.", "qas": [question]}))
    assert data.examples[0].golds == (Gold("Orm", 23), Gold("Port Orm", None))
    assert not data.problems


@pytest.mark.parametrize(
    ("passage", "gold"), [("Oda\u00a0Brill", "Oda Brill"), ("Oda", "oda"), ("Zoe\u0308", "Zoë")]
)
def test_a_gold_in_another_case_or_spacing_is_moved(passage, gold):
    data = load_questions(upload([{"context": f"By {passage}.", "question": "Q", "answer": gold}]))
    assert data.examples[0].golds == (Gold(passage, 3),)
    assert "moved to 3" in data.problems[0].message


def test_a_marker_means_no_answer():
    row = {"context": f"{KILN} CANNOTANSWER", "question": "Why?", "answer": "CANNOTANSWER"}
    data = load_questions(upload([row]))
    assert (data.examples[0].golds, codes(data)) == ((), ["no-answer-marker"])


@pytest.mark.parametrize("answers", [[], {"text": [], "answer_start": []}, [""], ["FAKE_ANSWER_1"]])
def test_a_test_split_is_not_all_unanswerable(answers):
    data = load_questions(json_lines(*[{"context": KILN, "question": "Q", "answers": answers}] * 2))
    assert [item.golds for item in data.examples] == [None, None]
    assert (codes(data), data.problems) == (["answers-withheld"], [])


def test_a_label_of_minus_one_is_withheld_only_if_all_are():
    withheld = upload("sentence1,sentence2,label\na,b,-1\nc,d,-1\n")
    data = load_for("matching", withheld)
    assert [pair.label for pair in data.examples] == [UNLABELLED] * 2
    assert (codes(data), data.problems) == (["labels-withheld"], [])
    with pytest.raises(InputError, match="test split"):
        load_pairs(withheld)
    assert load_for("matching", upload("text_a,text_b,label\na,b,-1\nc,d,1\n")).skipped == 1


def test_a_row_for_each_annotator_is_one_question():
    text = "id,context,question,answer\n1,in 1904,When?,1904\n1,in 1904,When?,in 1904\n"
    data = load_questions(upload(text))
    assert [item.golds for item in data.examples] == [(Gold("1904", 3), Gold("in 1904", 0))]
    assert (codes(data), data.problems) == (["rows-merged"], [])


def test_a_skipped_row_does_not_shift_the_automatic_ids():
    data = load_questions(upload("context,question\na,b\nc,\nd,e,f\ng,h\n"))
    assert [item.id for item in data.examples] == ["1", "4"]


def test_stray_quotes_in_a_tsv_merge_no_rows():
    rows = ['"Ash is a song.\t0', "Oda wrote it.\t1", 'It is a 7"\t0']
    text = "Question\tSentence\tLabel\n" + "".join(f"who wrote it\t{row}\n" for row in rows)
    [item] = load_ranking_file(upload(text)).examples
    assert item.candidates == ('"Ash is a song.', 'It is a 7"', "Oda wrote it.")


@pytest.mark.parametrize("delimiter", ",\t;")
def test_a_quoted_cell_keeps_its_lines(delimiter):
    passage = 'One, "two".\nThree; four, five.'
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["question", "context"], ["Q", passage]])
    data = load_questions(upload(text.getvalue()))
    assert (data.examples[0].context, data.problems) == (passage, [])


def test_an_unclosed_quote_is_reported_and_swallows_nothing():
    data = load_questions(upload('question,context\nA,"Ash\nB,"Elm, oak"\nC,Fir\n'))
    assert [item.context for item in data.examples] == ['"Ash', "Elm, oak", "Fir"]
    assert [(problem.row, "quote" in problem.message) for problem in data.problems] == [(2, True)]


def test_two_stray_quotes_in_a_csv_are_reported():
    data = load_questions(upload('question,context\nA,"Ash\nB,Elm\nC,It is 7"\n'))
    assert "runs over 3 lines" in data.problems[0].message


def test_a_long_cell_is_read_and_the_csv_module_is_left_as_it_was():
    limit = csv.field_size_limit()
    data = load_questions(upload(f"question,context\nQ,{'ab ' * 50_000}\n"))
    assert (len(data.examples[0].context), csv.field_size_limit()) == (150_000, limit)


PAIR_ROWS = [("怎么泡绿茶", "绿茶怎么泡", 1), ("地铁几点停运", "今天会下雨吗", 0)]


@pytest.mark.parametrize(
    "line",
    [
        lambda a, b, label: f"{a}\t{b}\t{label}",
        lambda a, b, label: f"{a},{b},{label}",
        lambda a, b, label: f"{label}\t{a}\t{b}",
        lambda a, b, label: f"{label + 1}\t{a}\t{b}\t{label}",
        lambda a, b, label: f"{label}\t{' '.join(a)}\t0 1 1 0 0\t{' '.join(b)}\t1 1 0 0 0",
    ],
)
def test_pairs_with_no_header(line):
    task, data = load_any(upload("\n".join(line(*row) for row in PAIR_ROWS)))
    assert [(pair.text_a, pair.text_b, pair.label) for pair in data.examples] == PAIR_ROWS
    assert (task, codes(data)) == ("matching", ["no-header"])


def test_a_bad_first_label_is_a_bad_row_and_no_header():
    rows = [("哪里能修手表", "手表去哪里修", "n/a"), *PAIR_ROWS]
    data = load_pairs(upload("".join("{}\t{}\t{}\n".format(*row) for row in rows)))
    assert (len(data.examples), data.problems[0].row) == (2, 1)


def test_a_ranking_with_no_header():
    task, data = load_any(upload("1\twho fired it\toda did\n0\twho fired it\tit cooled\n"))
    assert task == "ranking" and data.examples[0].candidates == ("it cooled", "oda did")


def test_choosing_columns_loses_no_first_row():
    file = upload("".join(f"{KILN}\t{question}\t{text}\n" for _, question, text, _ in ASKED))
    with pytest.raises(MissingColumns, match="no header") as caught:
        load_questions(file)
    assert caught.value.header == ["column 1", "column 2", "column 3"]
    for context, question in [("column 1", "column 2"), (KILN, "Who fired it?")]:
        data = load_questions(file, {"context": context, "question": question})
        assert (len(data.examples), codes(data)) == (2, ["no-header"])


@pytest.mark.parametrize(
    "header",
    ["Quality\t#1 ID\t#2 ID\t#1 String\t#2 String", "similar\ta\tb\tquestion_1\tquestion_2"],
)
def test_the_names_of_public_pairs(header):
    [pair] = load_pairs(upload(f'{header}\n1\t7\t8\t"No," he said, twice.\tNo, no.\n')).examples
    assert (pair.text_a, pair.text_b, pair.label) == ('"No," he said, twice.', "No, no.", 1)


@pytest.mark.parametrize("delimiter", ";\t|")
def test_unknown_names_are_offered_whatever_the_delimiter(delimiter):
    rows = [("Absatz", "Frage", "Antwort"), *[("Ash, elm, oak, fir.", "Which?", "elm")] * 2]
    with pytest.raises(MissingColumns) as caught:
        load_any(upload("\n".join(map(delimiter.join, rows))))
    assert caught.value.header == list(rows[0]) and caught.value.samples["Antwort"] == "elm"


def test_a_rare_layout_is_refused_by_name():
    with pytest.raises(InputError, match="NewsQA"):
        load_questions(upload(f"question,answer_char_ranges,story_text\nWho?,22:31,{KILN}\n"))


def test_our_own_csv_reads_back_as_it_was():
    texts = ["-5 degrees?", "=A1", "'=A1", "'tis"]
    assert load_texts(upload(csv_bytes([["text"], *zip(texts)]), "f.csv")).examples == texts


def workbook(book):
    saved = io.BytesIO()
    book.save(saved)
    return upload(saved.getvalue())


def test_cells_are_read_as_they_are_shown():
    shown = {
        "45%": (0.45, "0%"),
        "3.50": (3.5, "0.00"),
        "$1,200": (1200, '"$"#,##0'),
        "7 February 2016": (datetime(2016, 2, 7), "d mmmm yyyy"),
        "123456789012": (123456789012, "General"),
        "星期日": (datetime(2016, 2, 7), "[$-804]aaaa;@"),
        "下午3时00分": (time(15), '上午/下午h"时"mm"分"'),
        "二〇一六年二月七日": (datetime(2016, 2, 7), '[DBNum1][$-804]yyyy"年"m"月"d"日";@'),
        "一百二十三": (123, "[DBNum1][$-804]General"),
        "7. Februar 2016": (datetime(2016, 2, 7), "[$-407]d\\. mmmm yyyy"),
        "2016年2月7日": (42407, 31),
        "2016年2月": (42407, 57),
        "2月7日": (42407, 58),
        "a\r\nb": ("a_x000D_\nb", "General"),
    }
    book = openpyxl.Workbook()
    book.active.append(["context", "question", "answer"])
    for row, (text, (value, number_format)) in enumerate(shown.items(), 2):
        book.active.append([text, "What?", value])
        cell = book.active.cell(row, 3)
        cell.number_format = str(number_format)
        if isinstance(number_format, int):  # built into Chinese Excel, and saved as a number
            cell._style.numFmtId = number_format
    assert [item.golds[0].text for item in load_questions(workbook(book)).examples] == list(shown)


def test_further_sheets_and_merged_cells():
    book = openpyxl.Workbook()
    for row in [["context", "question"], [KILN, "Who?"], [None, "When?"], [None, "Why?"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.create_sheet("Notes").append(["To do"])
    more = book.create_sheet("More")
    for row in [["question", "context"], ["How?", "Slowly."]]:
        more.append(row)
    data = load_questions(workbook(book))
    assert [item.context for item in data.examples] == [KILN, KILN, "Slowly."]
    assert data.problems[0].row == 4 and "Sheet 'Sheet'" in data.problems[0].message
    assert codes(data) == ["sheets-read", "sheets-left-out"] and "'Notes'" in data.notices[1]


def test_a_guessed_encoding_is_stated_and_can_be_named():
    passage = "這座圖書館在星期二休息，其他日子開放。"
    content = f"context,question\n{passage},什麼時候休息？\n".encode("big5")
    for encoding, expected in [(None, ["encoding-guessed"]), ("big5", [])]:
        data = load_questions(Upload("f", content, encoding))
        assert (data.examples[0].context, codes(data)) == (passage, expected)


PASSAGES = ["It cooled in a week.", "Oda Brill fired it. Nobody helped."]


@pytest.mark.parametrize(
    "contexts",
    [
        PASSAGES,
        str(PASSAGES),
        str(np.array(PASSAGES)),
        [{"page_content": text, "metadata": {}} for text in PASSAGES],
        [[text, 0.5] for text in PASSAGES],
    ],
)
@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "retrieved_contexts", "reference", "response"),
        ("question", "contexts", "ground_truth", "answer"),
    ],
)
def test_a_pipelines_log(names, contexts):
    rows = [("Who?", contexts, "Oda Brill", "It was Oda."), ("When?", [], "1904", "")]
    data = load_questions(json_lines(*(dict(zip(names, row, strict=True)) for row in rows)))
    first, second = data.examples
    assert split_passages(first.context) == PASSAGES and first.retrieved
    assert first.context[slice(*first.gold_ranges[0])] == "Oda Brill"
    assert (second.context, second.golds) == (NOTHING_RETRIEVED, (Gold("1904", None),))
    assert responses_of(data.examples) == {"1": "It was Oda.", "2": ""}
    assert [problem.row for problem in data.problems] == [2]


def test_a_response_column_leaves_offsets_in_force():
    data = load_questions(
        upload("context,question,answer,start,response\nOrm to Orm,Q,Orm,7,Orm\n")
    )
    assert data.examples[0].golds == (Gold("Orm", 7),)


SENTENCES = [[PASSAGES[0]], ["Oda Brill fired it.", " Nobody helped."]]


@pytest.mark.parametrize(
    ("context", "facts"),
    [
        (list(zip(["Week", "Oda"], SENTENCES, strict=True)), [["Oda", 1]]),
        ({"title": ["Week", "Oda"], "sentences": SENTENCES}, {"title": ["Oda"], "sent_id": [1]}),
    ],
)
def test_hotpotqa(context, facts):
    row = {"_id": "h", "question": "Q", "answer": "no", "context": context}
    data = load_questions(upload([{**row, "supporting_facts": facts}]))
    [item] = data.examples
    assert (item.id, split_passages(item.context), item.evidence) == ("h", PASSAGES, (1,))
    assert (item.golds, data.problems, codes(data)) == ((Gold("no", None),), [], [])


LISTED = [{"id": "k1", "prediction_text": "Oda"}, {"id": "k2", "prediction_text": ""}]


@pytest.mark.parametrize(
    "content",
    [
        {"k1": "Oda", "k2": None},
        {"k1": [{"text": "x", "probability": 0.1}, {"text": "Oda", "probability": 0.9}], "k2": []},
        {"k1": {"answer": "Oda", "score": 0.9}, "k2": "CANNOTANSWER"},
        {"answer": {"k1": "Oda", "k2": ""}, "sp": {}},
        LISTED,
        "\n".join(map(json.dumps, LISTED)),
        pd.DataFrame(LISTED).to_json(),
        "id,answer,prediction\nk1,gold,Oda\nk2,gold,\n",
    ],
)
def test_predictions(content):
    assert load_predictions(upload(content)) == {"k1": "Oda", "k2": ""}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"k1": -7.25, "k2": 3}, "numbers, not answers"),
        (["Oda", "1904"], "columns id and prediction"),
        ([*LISTED, {"id": "k1", "prediction_text": "Bo"}], "already has another"),
    ],
)
def test_what_is_no_predictions_file(content, message):
    with pytest.raises(InputError, match=message):
        load_predictions(upload(content))


def test_too_many_columns():
    names = ["context", "question", *map(str, range(sheets.MAX_COLUMNS))]
    wide = pd.DataFrame([["a"] * len(names)], columns=names)
    each_row_its_own = [{"context": "a", "question": "b", name: 1} for name in names]
    for data in (wide, upload(wide.to_csv()), upload(each_row_its_own)):
        with pytest.raises(InputError, match="more than 1,000 columns"):
            load_questions(data)


def test_an_archive_is_named():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("rows.csv", "context,question")
    with pytest.raises(InputError, match="Unpack it"):
        load_questions(upload(saved.getvalue()))


def test_a_file_is_parsed_once_whatever_its_task(monkeypatch):
    calls = []
    read = tables.read_delimited
    monkeypatch.setattr(tables, "read_delimited", lambda *given: calls.append(1) or read(*given))
    assert load_any(upload("question,candidate\nWho?,Oda\n"))[0] == "ranking" and len(calls) == 1
