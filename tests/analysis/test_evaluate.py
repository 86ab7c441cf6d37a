"""What `evaluate` chooses by itself, and what it tells the user."""

import json

import pandas as pd
import pytest

from mrc_core import InputError, analyse, evaluate, load
from mrc_core.analysis.evaluate import RESPONSES, default_model_for
from mrc_core.cli import main
from mrc_core.data.examples import Pair, Question
from mrc_core.predictors.catalog import default_model
from samples import MILL, write_lines

ANSWERABLE = {"id": "a", "question": MILL[0], "context": MILL[1], "answers": ["Edda Thorn"]}
UNANSWERABLE = {"id": "b", "question": "Who won the chess cup?", "context": MILL[1], "answers": []}
BOTH = pd.DataFrame([ANSWERABLE, UNANSWERABLE])


def codes(result):
    return [getattr(notice, "code", None) for notice in result.notices]


def test_a_frame_and_no_model():
    table = analyse(pd.DataFrame([ANSWERABLE]))
    assert (table.attrs["system"], table["prediction"][0]) == ("bidaf", "Edda Thorn")


@pytest.mark.parametrize("question", ["图书馆星期几休息？", "圖書館星期幾休息？"])
def test_the_default_model_follows_the_script(question):
    assert default_model_for("matching", [Pair(1, question, question, 1)]) == "keyword-bert-zh"
    reader = default_model_for("reading", [Question(1, "a", question, "星期二。", None)])
    assert reader == default_model("reading", "星期二")


def test_a_log_scores_its_own_responses():
    log = {
        "user_input": ["How many towers?", "Who built it?"],
        "retrieved_contexts": [["It is old.", "It has 4 towers."], ["It is old."]],
        "reference": ["4", "Oda Brill"],
        "response": ["It has four towers.", "Nobody knows."],
    }
    result = evaluate(pd.DataFrame(log))
    assert result.system == RESPONSES and not result.problems
    assert (result.metrics["contains"], result.metrics["exact_match"]) == (50, 0)
    assert result.rows[1]["cause"] == "evidence not retrieved"
    assert result.metrics["correct"] == 50
    assert result.columns["answer"] == "reference" and result.columns["response"] == "response"


def test_a_reader_that_cannot_abstain_is_said_to():
    assert "cannot-abstain" in codes(evaluate(BOTH, "bidaf", abstain=False))
    assert ("cannot-abstain" in codes(evaluate(BOTH, "bidaf"))) != load("bidaf").can_abstain
    assert "cannot-abstain" not in codes(evaluate(BOTH[:1], "bidaf", abstain=False))


def test_predictions_that_meet_no_question():
    assert "unused-predictions" in codes(evaluate(BOTH, predictions={"a": "Edda", "z": "Bo"}))
    with pytest.raises(InputError, match="--column id=key"):
        evaluate(BOTH.assign(key=["x", "y"]), predictions={"x": "Edda", "y": ""})


def test_the_command_takes_an_encoding_and_states_a_guess(tmp_path, capsys):
    passage = "Мельницу построил Иван Петров в 1820 году, и она стоит на реке."
    text = f"context;question;answer\n{passage};Кто её построил?;Иван Петров\n"
    (tmp_path / "f.csv").write_bytes(text.encode("cp1251"))
    answers = write_lines(tmp_path / "p.json", [{"1": "Иван Петров"}])
    command = ["evaluate", str(tmp_path / "f.csv"), "--predictions", str(answers), "--json"]
    for flags, guessed in [([], True), (["--encoding", "cp1251"], False)]:
        assert main([*command, *flags]) == 0
        result = json.loads(capsys.readouterr().out)
        assert result["metrics"]["f1"] == 100
        assert any("Windows-1251" in notice for notice in result["notices"]) == guessed
