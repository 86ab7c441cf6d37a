"""From a file to each failure's cause, its slices, and the exports."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.analysis import columns, summary
from mrc_core.analysis.exports import labelled, table_rows
from mrc_core.analysis.scoring.causes import locate, span_cause
from mrc_core.analysis.scoring.metrics import answer_scores
from mrc_core.analysis.scoring.standing import gold_standing
from mrc_core.cli import main
from mrc_core.data.answers import Gold
from mrc_core.data.examples import Question
from mrc_core.data.headers import UnclearColumns
from mrc_core.data.questions import load_questions
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.files.paths import bundled
from mrc_core.files.spreadsheet import xlsx_bytes
from mrc_core.predictors.base import Pass, Query
from mrc_core.predictors.decode import span_scores
from mrc_core.trace.results import Sentence
from samples import GDP, MARKUP, MILL, write_lines

TEXT = "Geese left. The mill was built by Edda Thorn in 1820. Thorn bushes grow there."
ITEM = Question(1, "q", "Who?", TEXT, (Gold("Edda Thorn", TEXT.index("Edda")),))
BUILT_IN = bundled("assets") / "questions.json"


def cause_of(item, answer, where, *selection, **limit):
    return span_cause(item, answer, where, item.gold_places, *selection, **limit)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("by Edda Thorn in", columns.TOO_LONG),
        ("Thorn", columns.TOO_SHORT),
        ("thorn in 1820", columns.SHIFTED),
        ("1820", columns.WRONG_SPAN),
        ("Geese", columns.WRONG_SENTENCE),
        ("a miller", columns.NOT_EXTRACTED),
        ("", columns.SHOULD_ANSWER),
        (None, columns.NO_PREDICTION),
    ],
)
def test_causes_of_a_prediction(answer, cause):
    assert cause_of(ITEM, answer, locate(answer or "", ITEM)) == cause


def test_causes_that_come_before_the_model():
    geese = (0, 5)
    assert cause_of(ITEM, "Geese", geese, [Sentence(12, 53, 0.0, False)]) == columns.DROPPED
    assert cause_of(ITEM, "Geese", geese, span_limit=1) == columns.GOLD_TOO_LONG
    assert cause_of(Question(1, "q", "Who?", TEXT, ()), "Geese", geese) == columns.SHOULD_ABSTAIN


def test_a_label_problem_is_not_blamed_on_the_model(tmp_path):
    row = {
        "context": "She bought a second-hand cello.",
        "question": "What did she buy?",
        "answer": "second hand cello",
    }
    table = mrc_core.analyse(write_lines(tmp_path / "f.jsonl", [row]), "bidaf")
    assert (
        table["cause"].tolist() == [columns.LABEL_PROBLEM] and table.attrs["problems"][0].row == 1
    )


def test_a_gold_without_an_offset_may_be_any_occurrence():
    text = (
        b'context,question,answer\n"Tavi is a port. The race left Orm for Tavi.",Where to?,Tavi\n'
    )
    [item] = load_questions(Upload("f.csv", text)).examples
    assert cause_of(item, "Orm", locate("Orm", item)) == columns.WRONG_SPAN


def test_gold_rank_and_probability_are_those_of_predict():
    table, reader = mrc_core.analyse(BUILT_IN, "bidaf"), mrc_core.load("bidaf")
    items = load_questions(BUILT_IN).examples
    assert len(table) == 60 and not table.attrs["problems"]
    assert table["cause"].ne("").tolist() == table["exact_match"].eq(0).tolist()
    for item, row in list(zip(items, table.itertuples(), strict=True))[::4]:
        spans = reader.predict(item.question, item.context, top_k=1_000).answers
        golds = [gold.text for gold in item.golds]
        rank, span = next(
            (rank, span) for rank, span in enumerate(spans, 1) if answer_scores(span.text, golds)[0]
        )
        assert (row.prediction, row.gold_rank) == (spans[0].text, rank)
        assert row.gold_probability == pytest.approx(span.score, rel=1e-3)


@pytest.mark.parametrize("gold", [Gold("the Wend", 12), Gold("Wend,", 16), Gold("wend", None)])
def test_any_span_that_would_be_an_exact_match_gives_the_golds_rank(gold):
    query = Query.of("Where?", "Geese cross the Wend, the long Wend")
    start = np.array([0.6, 0, 0.01, 0.01, 0, 0, 0, 0.38], np.float32)
    end = np.array([0.5, 0, 0, 0.01, 0.01, 0, 0, 0.48], np.float32)
    item = Question(1, "q", query.question, query.context, (gold,))
    scores = span_scores(start, end, 3, ())
    standing = gold_standing(item, query, Pass(start, end, (), (0,)), scores)
    assert standing == {"gold_rank": 2, "gold_probability": pytest.approx(0.38 * 0.48)}


def test_exported_rows_name_their_model_and_keep_the_users_column():
    table = labelled(pd.DataFrame({"model": ["T"]}), "bidaf", "ruminating", ["Unfinished."])
    assert table.to_dict("records") == [
        {"file_model": "T", "model": "bidaf", "other_model": "ruminating", "scope": "Unfinished."}
    ]


@pytest.mark.parametrize("function", [summary.slices, summary.calibration])
@pytest.mark.parametrize("table", [[1], pd.DataFrame({"a": [1]})])
def test_a_table_that_is_not_of_results_is_refused(function, table):
    with pytest.raises(InputError, match="analyse"):
        function(table)


def test_a_dropped_gold_has_no_rank(tmp_path):
    path = write_lines(
        tmp_path / "f.jsonl", [{"context": MILL[1], "question": MILL[0], "answer": "Barley"}]
    )
    [row] = mrc_core.analyse(path, "bidaf", select="top:1").to_dict("records")
    assert (row["cause"], row["gold_rank"], row["sentences_kept"]) == (columns.DROPPED, None, 1)


def test_a_gold_that_cuts_a_word_has_no_rank(tmp_path):
    row = {"context": "The theme was golden.", "question": "What was the theme?", "answer": "gold"}
    [found] = mrc_core.analyse(write_lines(tmp_path / "f.jsonl", [row]), "bidaf").to_dict("records")
    assert (found["gold_rank"], found["gold_probability"]) == (None, None)


def test_a_row_without_gold_is_no_failure(tmp_path):
    rows = [{"context": "rope", "question": "What?", "answer": gold} for gold in ("rope", "")]
    assert summary.causes(scored(tmp_path, rows, ["rope"])) == {}


def test_blanks_do_not_put_a_question_over_the_limit(tmp_path):
    rows = [{"context": "rope", "question": " " * 2_000 + "What?", "answer": "rope"}]
    assert scored(tmp_path, rows, ["rope"])["question"].tolist() == ["What?"]


def scored(tmp_path, rows, answers):
    (tmp_path / "p.json").write_text(json.dumps({str(i): a for i, a in enumerate(answers, 1)}))
    return mrc_core.analyse(
        write_lines(tmp_path / "f.jsonl", rows), predictions=tmp_path / "p.json"
    )


def test_character_f1_is_named(tmp_path):
    table = scored(
        tmp_path,
        [{"context": "図書館は火曜日に休みます。", "question": "いつ?", "answer": "火曜日"}],
        ["火曜日に"],
    )
    assert table.attrs["metrics"] == pytest.approx({"correct": 0, "exact_match": 0, "f1": 600 / 7})
    assert (
        summary.metric_title("f1", table) == "Character F1"
        and table["cause"][0] == columns.TOO_LONG
    )


def test_slices_put_the_worst_first_and_take_the_users_columns(tmp_path):
    rows = [
        {
            "context": "rope or tar",
            "question": "What?",
            "answer": "rope",
            "Source": source,
            "score": i,
        }
        for i, source in enumerate(["web"] * 8 + ["book"] * 7 + ["radio"])
    ]
    table = scored(tmp_path, rows, ["rope"] * 10 + ["tar"] * 6)
    slices = summary.slices(table)
    by_source = slices[slices["facet"] == "Source"][["value", "count", "score"]]
    assert by_source.to_numpy().tolist() == [
        ["book", 7, pytest.approx(200 / 7)],
        ["web", 8, 100],
        ["radio", 1, 0],
    ]
    assert slices.iloc[0][["facet", "value"]].tolist() == ["file_score", "12 – 15"]


def test_calibration_and_comparison():
    first = pd.DataFrame(
        {"id": "q", "exact_match": [1, 0, 0, 1, 1, None], "score": [0.95, 0.91, 0.1, 1, 0.15, 0.5]}
    )
    first = first.assign(f1=first["exact_match"], cause="")
    bins = summary.calibration(first)
    assert bins[["bin", "count"]].to_numpy().tolist() == [["10–20%", 2], ["90–100%", 3]]
    assert bins["right"].tolist() == pytest.approx([1 / 2, 2 / 3])
    second = first.assign(exact_match=[1, 0, 1, 0, 0, 1], f1=[1, 0.5, 1, 0, 0, 1])
    comparison = summary.compare(first, second)
    assert comparison.counts == {"both right": 1, "both wrong": 1, "fixed": 1, "broken": 2}
    assert comparison.difference == pytest.approx(-10) and summary.compare(
        first, first
    ).interval == (0, 0)


@pytest.mark.parametrize(
    ("content", "task", "model", "scores"),
    [
        (f"context,question\n{MILL[1]},{MILL[0]}\n", "reading", "bidaf", set()),
        (
            f"context,question,answer,is_impossible\n{MILL[1]},{MILL[0]},,TRUE\n",
            "reading",
            "bidaf",
            {"unanswerable_f1"},
        ),
        ("Question1;Question2\n{};{}\n".format(*GDP), "matching", "keyword-bert", set()),
        ("text_a,text_b,label\n{},{},0\n".format(*GDP), "matching", "keyword-bert", {"accuracy"}),
        ("question,candidate\nWho won?,Spain won.\nWho won?,Rain.\n", "ranking", "mv-lstm", set()),
        (
            "query,answer,label\nWho won?,Spain won.,0\nWho won?,Rain.,1\n",
            "ranking",
            "mv-lstm",
            {"mrr"},
        ),
    ],
)
def test_each_kind_of_file_with_and_without_gold(content, task, model, scores):
    file = Upload("f.csv", content.encode())
    table = mrc_core.analyse(file, model)
    assert load_any(file)[0] == task and summary.said(table)[0]
    assert scores <= set(table.attrs["metrics"]) and bool(scores) == bool(table.attrs["metrics"])
    assert len(summary.groupings(table)) == 1


def test_unclear_columns_are_asked_for(tmp_path, capsys):
    (tmp_path / "f.csv").write_text(
        "My file\nText,Frage,answer,answer\nrope or tar,What?,tar,rope\n"
    )
    with pytest.raises(UnclearColumns) as caught:
        load_any(tmp_path / "f.csv")
    assert caught.value.header == ["Text", "Frage", "answer", "answer (2)"]
    command = ["evaluate", str(tmp_path / "f.csv"), "--model", "bidaf"]
    assert main(command) == 2 and "--column" in capsys.readouterr().err
    chosen = {"context": "text", "question": "Frage", "answer": "answer (2)"}
    [item] = load_questions(tmp_path / "f.csv", chosen).examples
    assert item.golds == (Gold("rope", 0),)
    assert main([*command, *(f"--column={a}={b}" for a, b in chosen.items())]) == 0
    with pytest.raises(InputError, match="no column 'Gold'"):
        load_questions(tmp_path / "f.csv", chosen | {"answer": "Gold"})


def test_the_command_gives_what_python_gives(tmp_path, capsys):
    outputs = ["--out", str(tmp_path / "rows.csv"), "--report", str(tmp_path / "r.html")]
    assert (
        main(
            [
                "evaluate",
                str(BUILT_IN),
                "--model",
                "bidaf",
                "--what-if",
                "off:c2q",
                *outputs,
                "--json",
            ]
        )
        == 0
    )
    result, table = json.loads(capsys.readouterr().out), mrc_core.analyse(BUILT_IN, "bidaf")
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
    assert result["metrics"] == table.attrs["metrics"] and result["causes"] == summary.causes(table)
    assert [row["cause"] for row in rows] == table["cause"].tolist() and rows[0]["start"].isdigit()
    assert list(rows[0])[:10] == [
        "row",
        "id",
        "question",
        "gold",
        "prediction",
        "exact_match",
        "f1",
        "start",
        "end",
        "score",
    ]
    changed = mrc_core.analyse(BUILT_IN, "bidaf", changes=["off:c2q"])
    assert result["comparison"]["after"] == pytest.approx(changed.attrs["metrics"]["f1"])
    assert (
        sum(row["outcome"] == "broken" for row in rows)
        == result["comparison"]["counts"]["broken"]
        > 0
    )
    low, high = result["intervals"]["f1"]
    assert low < result["metrics"]["f1"] < high and "paired 95%" in (tmp_path / "r.html").read_text(
        "utf-8"
    )


def test_text_stays_text_in_a_workbook():
    texts = ["=1+1", "+1", "-x", "@me", "007", "1.50", "#N/A", MARKUP]
    table = pd.DataFrame({"=note": [*texts, "a\x00b"], "gold_rank": [1.0] * 8 + [None]})
    sheet = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(table_rows(table)))).active
    assert [cell.value for cell in sheet["A"]] == ["=note", *texts, "a\ufffdb"]
    assert {cell.data_type for cell in sheet["A"]} == {"s"} and (
        sheet["B2"].value,
        sheet["B10"].value,
    ) == (1, None)
