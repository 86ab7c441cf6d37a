"""The judge of free text, by the kinds of answers that fool a comparison of words."""

import json

import pandas as pd
import pytest

from mrc_core import InputError, analyse
from mrc_core.analysis import columns
from mrc_core.analysis.judging import judge as judging
from mrc_core.analysis.judging.judge import Judge
from mrc_core.analysis.judging.responses import declines, read_response
from mrc_core.analysis.judging.terms import terms_of
from mrc_core.analysis.scoring.rows import JUDGED_AT_ONCE, response_rows
from mrc_core.cli import main
from mrc_core.data.tasks import load_any
from samples import save_tiny_cross_encoder, write_lines

WHO, WHEN, WHERE = "Who cast the bell?", "When was the bell cast?", "Where is the clay dug?"
RIGHT, WRONG = True, False
KINDS = [
    (WHO, "The bell was cast by Runa Falk.", "Runa Falk cast it.", RIGHT),
    (WHO, "The bell was cast by Runa Falk.", "Ivo Lenz cast it.", WRONG),
    (WHERE, "Marl", "Eskdale", WRONG),
    ("Which pier is for yachts?", "Pier A", "They use Pier E.", WRONG),
    ("Which pier is for yachts?", "A", "Yachts use pier A.", RIGHT),
    ("Which pier is for yachts?", "A", "Pier E, past a shed.", WRONG),
    ("How many bells are there?", "3", "There are seven bells [3].", WRONG),
    ("How many bells are there?", "3", "Passage 3 says that there are seven.", WRONG),
    ("How many bells are there?", "3", "Three hang in the tower [1, 2].", RIGHT),
    (WHEN, "1790", "In 1802 rather than 1790.", WRONG),
    (WHO, "Runa Falk", "It wasn't Runa Falk. Ivo Lenz cast it.", WRONG),
    (WHO, "Runa Falk", "Runa Falk, not Ivo Lenz.", RIGHT),
    (WHEN, "1790", "It was cast in 1790 and has never cracked.", RIGHT),
    ("What was the balance?", "-40 dollars", "The balance was $40.", WRONG),
    ("What was the low?", "-7 °C", "It fell to seven degrees below zero.", RIGHT),
    (WHERE, "Marl", "Possibly in Marl, Eskdale or Thorpe.", WRONG),
    (WHEN, "1790", "1790 or 1802.", WRONG),
    (WHERE, "Marl", "It could be Marl. It could also be Thorpe.", WRONG),
    (WHERE, "Marl", "<think>Marl? No.</think>In Thorpe.", WRONG),
    (WHERE, "Marl", "<thinking>It must be Marl, unless", WRONG),
    (WHERE, "Marl", "Thorpe is a trap.</think>\n\nMarl.", RIGHT),
    (WHEN, "1790-04-09", "On the 9th of April, 1790.", RIGHT),
    (WHEN, "9 April 1790", "On April 19, 1790.", WRONG),
    ("How heavy is it?", "1.5 tonnes", "It weighs 1,500 kg.", RIGHT),
    ("How heavy is it?", "15 kg", "It weighs 15 grams.", WRONG),
    ("By what share did it grow?", "0.04", "By 4 per cent.", RIGHT),
    ("What did it cost, in thousands of euros?", "250", "It cost €250,000.", RIGHT),
    ("What did it cost, in thousands of euros?", "250", "It cost €250 million.", WRONG),
    ("When is it rung?", "at noon", "It is rung by twelve men.", WRONG),
    ("When is it rung?", "9 am", "It is rung at nine.", RIGHT),
    ("Is the bell bronze?", "no", "Yes, no question about it.", WRONG),
    ("Is the bell bronze?", "No", "No, it is iron.", RIGHT),
    ("Is the bell rung daily?", "yes", "The bell is not rung daily.", WRONG),
    ("Who cast and hung it?", [["Runa Falk", "Falk"], ["Ivo Lenz"]], "Falk did both.", WRONG),
    ("Who cast and hung it?", [["Runa Falk", "Falk"], ["Ivo Lenz"]], "Falk and Ivo Lenz.", RIGHT),
    (WHO, "The passages do not say.", "I can't tell who cast it.", RIGHT),
    (WHO, "The passages do not say.", "Runa Falk.", WRONG),
]
CHINESE_KINDS = [
    ("钟是哪天铸成的？", "1790-04-09", "一七九零年四月九日。", RIGHT),
    ("钟有多重？", "1.5吨", "重一千五百公斤。", RIGHT),
    ("钟是谁铸的？", "范如海", "不是范如海，而是梁小舟。", WRONG),
    ("钟是谁铸的？", "范如海", "可能是范如海或梁小舟。", WRONG),
    ("钟是铜的吗？", "不是", "是的，它是铜的。", WRONG),
]
PASSAGES = ["The tower is 40 metres high.", "Geese nest nearby. The bell was cast by Runa Falk."]
RESPONSE = (
    "<think>Look at 2.</think>Sure! The bell was cast by Runa Falk [1]. The tower is 90 metres "
    "high [1]. A king paid for it with silver from Norway."
)


def verdicts(kinds, judge):
    frame = pd.DataFrame([row[:3] for row in kinds], columns=["question", "reference", "response"])
    table = analyse(frame, judge=judge)
    return [(*row[:3], verdict) for row, verdict in zip(kinds, table["correct"], strict=True)]


def judged(judge=None, **fields):
    row = {"question": WHO, "contexts": PASSAGES, "response": RESPONSE} | fields
    [result] = analyse(pd.DataFrame([row]), judge=judge).to_dict("records")
    return result


def check_the_sentences(row):
    shown = [(RESPONSE[claim["start"] : claim["end"]], claim["stance"]) for claim in row["claims"]]
    assert [stance for _, stance in shown] == ["none", "supported", "contradicted", "unsupported"]
    assert row["unsupported"] == [shown[2][0], "A king paid for it with silver from Norway."]
    _, cast, tower, _ = row["claims"]
    assert [row["context"][a:b] for a, b in cast["sources"]] == ["The bell was cast by Runa Falk."]
    assert [row["context"][a:b] for a, b in tower["sources"]] == [PASSAGES[0]]
    assert cast["wrong_citations"] == [[RESPONSE.index("[1]"), RESPONSE.index("[1]") + 3]]
    assert not tower["wrong_citations"] and row["support"] < 0.5


def test_each_kind_by_words_alone():
    assert verdicts(KINDS + CHINESE_KINDS, "words") == KINDS + CHINESE_KINDS


def test_a_log_without_references_is_judged_by_its_passages():
    row = judged()
    check_the_sentences(row)
    assert (row["correct"], row["evidence_retrieved"]) == (None, None)
    assert row["cause"] == columns.UNSUPPORTED_SENTENCE


@pytest.mark.hub
def test_the_default_judge_in_english():
    assert verdicts(KINDS, "default") == KINDS
    row = judged("default", reference="Runa Falk")
    check_the_sentences(row)
    assert (row["correct"], row["evidence_retrieved"], row["undecided"]) == (True, True, False)
    trace = Judge("default").trace(row, 1)
    assert trace.prediction.score > 0.9 and "Self-attention" in trace.views


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("$2.48 billion", "2,480 million dollars", True),
        ("$2.5bn", "$2,480 million", True),
        ("$100 million", "$102 million", False),
        ("€20", "$20", False),
        ("1924", "1925", False),
        ("5 p.m.", "17:00", True),
        ("5 a.m.", "17:00", False),
        ("three weeks", "21 days", True),
        ("212 °F", "100 degrees Celsius", True),
        ("两万", "20,000", True),
        ("百分之五", "5%", True),
    ],
)
def test_values(first, second, same):
    [one], [other] = terms_of(first).values, terms_of(second).values
    assert one.equals(other) == other.equals(one) == same


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I’m sorry, but I can’t answer that.", True),
        ("The excerpts describe the tower, but never name the founder.", True),
        ("It isn't mentioned.", True),
        ("<think>Hmm.</think>", True),
        ("文中沒有提到。", True),
        ("It was cast in 1790. The text does not give the month.", False),
        ("The text does not say, but I think it was Falk.", False),
        ("The ticket does not include lunch.", False),
        ("An unknown soldier", False),
        ("No", False),
    ],
)
def test_refusals(text, refuses):
    assert declines(read_response(text)) == refuses


def test_another_name_from_the_passages_is_blamed_on_retrieval():
    row = judged(reference="Ivo Lenz", response="Runa Falk")
    assert (row["correct_probability"], row["cause"]) == (0, columns.NOT_RETRIEVED)


def test_an_unsure_row_is_blamed_on_nothing(monkeypatch):
    monkeypatch.setattr("mrc_core.analysis.judging.cases.SURE_BY_WORDS", 0.999999)
    row = judged(reference="Ivo Lenz", response="A smith from Thorpe.")
    assert (row["correct"], row["undecided"], row["cause"]) == (False, True, columns.UNDECIDED)


def test_rows_come_out_as_they_are_judged():
    frame = pd.DataFrame({"reference": ["Marl"] * 40, "response": [f"{n} km" for n in range(40)]})
    batches = []

    class Counting(Judge):
        def verdicts(self, questions, responses):
            batches.append(len(questions))
            return super().verdicts(questions, responses)

    assert next(response_rows(load_any(frame)[1].examples, Counting()))["correct"] is False
    assert batches == [JUDGED_AT_ONCE]


def test_an_entailment_model_of_ones_own(tmp_path):
    labels = ("neutral", "contradiction", "entailment")
    name = f"hf:{save_tiny_cross_encoder(tmp_path / 'nli', labels)}"
    row = judged(name, reference="Runa Falk")
    trace = Judge(name).trace(row, 1)
    pair = tuple(text for _, text in trace.texts)
    model = Judge(name).model(name.removeprefix("hf:"))
    assert pair[1] == "The bell was cast by Runa Falk." and row["judge"] == name
    assert trace.prediction.score == pytest.approx(model.read([pair])[pair][0], abs=1e-4)
    assert all(trace.figure(view).data for view in trace.views[1:])
    with pytest.raises(InputError, match="no entailment model.*--judge words"):
        judged(f"hf:{save_tiny_cross_encoder(tmp_path / 'ranker')}")
    with pytest.raises(InputError, match="no attention"):
        Judge("words").trace(row)


@pytest.mark.parametrize(
    ("question", "model"),
    [
        ("Who owns the café?", judging.ENGLISH_MODEL),
        ("钟是谁铸的？", judging.MULTILINGUAL_MODEL),
        (
            "Wer hat die große Glocke für den Turm der alten Kirche im Süden gegossen?",
            judging.MULTILINGUAL_MODEL,
        ),
    ],
)
def test_each_row_gets_a_model_for_its_language(question, model):
    assert Judge("default").source_for(question, "", "1790") == model


def test_the_command(tmp_path, capsys):
    rows = [
        {"input": WHO, "contexts": PASSAGES, "expected_answer": "Runa Falk", "answer": response}
        for response in ("It was Runa Falk.", "I don't know.")
    ]
    command = ["evaluate", str(write_lines(tmp_path / "log.jsonl", rows)), "--judge", "words"]
    assert main([*command, "--slice", "mute=prediction has know", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["metrics"]["correct"], result["causes"]["refusal"]) == (50, 1)
    assert (result["columns"]["answer"], result["columns"]["response"]) == (
        "expected_answer",
        "answer",
    )
    assert [result["slices"][0][key] for key in ("value", "count", "score")] == ["mute", 1, 0]
    assert main([*command, "--out", str(tmp_path / "rows.csv")]) == 0
    shown = capsys.readouterr().out
    assert "answer=expected_answer" in shown and "exact_match" not in shown
    assert pd.read_csv(tmp_path / "rows.csv")["refusal"].tolist() == [False, True]
    assert main([*command, "--rewrite", "Who=>What", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["comparison"]["with"] == "rewrite:Who=>What"
    assert main([*command[:2], "--judge", "jury"]) == 2
    assert "no judge 'jury'" in capsys.readouterr().err
