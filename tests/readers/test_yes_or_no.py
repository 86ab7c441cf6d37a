"""A span reader that is asked a yes-or-no question marks the evidence."""

import json

import pytest

import mrc_core
from mrc_core.cli import main
from mrc_core.predictors.yes_no import is_yes_or_no
from samples import MILL

BUILT = "The mill was built by Edda Thorn in 1820."
QUESTION = "Was the mill built by Edda Thorn?"
YES_OR_NO = """Is the pool open on Sunday?
does it float
Didn’t she call?
Can you swim in the lake?
Is the man who built the mill alive?
Was it raining when he left?
Can you tell me if the shop is open?
According to the notice, are dogs allowed?
When it rains, is the park open?
I lost my card. Can I still borrow books?
The bus stops here, doesn't it?
Is it ready or not?
True or false: bees sleep
周日开放吗？
他是不是老师
阅览室里能不能吃东西？
有没有停车位
孩子是否需要门票？
他吃饭了没有？
任何人都可以参加嗎"""
OPEN = """Who is the mayor?
When is the park open?
Is it red or blue?
Can you tell me who built the mill?
Do you know where the key is?
Could you please name the river?
Will Smith starred in which film?
May Day is when?
Isaac was born in?
Edda, the miller, was the daughter of?
In 1820, who was king?
Name the dog that can swim.
谁修好了灯塔？
他为什么不来？
你知道他住在哪里吗？
他是老师还是学生？
不能带什么东西？
周末有什么活动吗"""


def test_which_questions_are_yes_or_no():
    assert [line for line in YES_OR_NO.splitlines() if not is_yes_or_no(line)] == []
    assert [line for line in OPEN.splitlines() if is_yes_or_no(line)] == []


def test_the_evidence_is_a_sentence_and_survives_a_file(tmp_path):
    trace = mrc_core.load("bidaf").trace(QUESTION, ["Geese nest here.", MILL[1]])
    mrc_core.save_trace(trace, tmp_path / "trace.json")
    prediction = mrc_core.load_trace(tmp_path / "trace.json").prediction
    evidence = prediction.evidence
    assert (evidence.passage, MILL[1][evidence.start : evidence.end]) == (1, BUILT)
    assert prediction.notices[0].code == "yes-no-question"
    assert mrc_core.load("bidaf").predict(*MILL).evidence is None


def test_the_command_shows_the_evidence_and_no_span(capsys):
    asked = ["ask", "--question", "灯塔是王明修的吗？", "--context", "岛上有鹅。灯塔是王明修的。"]
    assert main(asked) == 0
    headline, evidence = capsys.readouterr().out.splitlines()
    assert "can only mark words" in headline and "灯塔是王明修的。" in evidence
    assert main([*asked, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["notice_codes"], result["evidence"]["start"]) == (["yes-no-question"], 5)


def test_a_file_is_still_scored_on_the_span(tmp_path):
    span = mrc_core.load("bidaf").predict(QUESTION, MILL[1]).answers[0].text
    row = {"question": QUESTION, "context": MILL[1], "answer": span}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    metrics = mrc_core.evaluate(tmp_path / "rows.jsonl", "bidaf").metrics
    assert metrics["exact_match"] == pytest.approx(100)
