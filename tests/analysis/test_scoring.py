import json

import pytest

from mrc_core import InputError
from mrc_core.analysis.evaluate import evaluate
from mrc_core.analysis.scoring.metrics import answer_scores, bootstrap_interval, ranking_scores
from samples import MILL, write_lines


@pytest.mark.parametrize(
    ("predicted", "golds", "expected"),
    [
        ("The Blue Anchor!", ["blue anchor"], (1, 1)),
        ("rope rope tar", ["rope", "tar and rope pitch"], (0, 4 / 7)),
        ("", [], (1, 1)),
        ("rope", [], (0, 0)),
        ("", ["rope"], (0, 0)),
    ],
)
def test_answer_scores(predicted, golds, expected):
    assert answer_scores(predicted, golds) == pytest.approx(expected)


def test_character_f1():
    assert answer_scores("火曜日に", ["火曜日"], "characters") == pytest.approx((0, 6 / 7))


def test_ties_never_favour_the_first():
    assert ranking_scores([1, 1, 1], [True, False, False]) == {
        "map": 1 / 3,
        "mrr": 1 / 3,
        "p_at_1": 0,
    }
    assert ranking_scores([3, 2, 1], [True, False, True])["map"] == pytest.approx((1 + 2 / 3) / 2)


def test_the_interval_of_a_coin():
    assert bootstrap_interval([0, 1] * 5_000) == pytest.approx((0.4902, 0.5098), abs=0.001)


def test_worst_variant_and_missing_predictions(tmp_path):
    ids = ["a", "a-high-conf-turk0", "b", "c"]
    rows = [
        {"id": key, "context": "rope or tar", "question": "What?", "answer": "rope"} for key in ids
    ]
    (tmp_path / "p.json").write_text(json.dumps({"a": "rope", ids[1]: "tar", "b": "rope"}))
    scored = evaluate(write_lines(tmp_path / "f.jsonl", rows), predictions=tmp_path / "p.json")
    assert (scored.metrics["f1"], scored.metrics["worst_variant_f1"]) == pytest.approx(
        (50, 100 / 3)
    )
    assert [problem.row for problem in scored.problems] == [4]


def test_selection_in_evaluate(tmp_path):
    rows = [
        {"context": MILL[1], "question": MILL[0], "answer": gold}
        for gold in ("Edda Thorn", "Barley")
    ]
    path = write_lines(tmp_path / "f.jsonl", rows)
    assert evaluate(path, "selector").metrics["top1"] == 50
    oracle = evaluate(path, "bidaf", select="oracle")
    assert oracle.sentences_kept == 1 and oracle.rows[1]["start"] >= MILL[1].index("Barley")
    assert evaluate(path, "bidaf", select="top:2").sentences_kept == 2
    with pytest.raises(InputError, match="needs a reader"):
        evaluate(path, "selector", select="oracle")


def test_a_file_without_answers_still_gets_predictions(tmp_path):
    scored = evaluate(
        write_lines(tmp_path / "f.jsonl", [{"context": MILL[1], "question": MILL[0]}]), "bidaf"
    )
    assert scored.metrics == {} and scored.rows[0]["prediction"] == "Edda Thorn"


@pytest.mark.parametrize(
    ("predictions", "version", "exact_match", "f1"),
    [
        ("bert-ensemble", "1.1", 86.206, 92.196),
        ("logistic-regression", "1.1", 40.142, 50.982),
        ("v2-bert", "2.0", 78.742, 81.775),
    ],
)
def test_the_official_results(data, predictions, version, exact_match, f1):
    file, answers = (
        data / f"reading/squad-dev-v{version}.json.gz",
        data / f"reading/predictions-{predictions}.json.gz",
    )
    metrics = evaluate(file, predictions=answers).metrics
    assert (round(metrics["exact_match"], 3), round(metrics["f1"], 3)) == (exact_match, f1)
