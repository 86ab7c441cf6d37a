"""Which column is taken for which role, in the exports of pipeline tools and in doubtful files."""

import json

import pandas as pd
import pytest

from mrc_core import InputError
from mrc_core.data.datasets import load_corpus
from mrc_core.data.headers import Taken, UnclearColumns
from mrc_core.data.predictions import predictions_for
from mrc_core.data.questions import check_readable, load_questions
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.language import speaking, translate
from mrc_core.text.passages import split_passages

Q, GOLD, SAID = "Who fired the kiln?", "Oda Brill", "It was Tam Reed."
TEXTS = ["Tam Reed dug the clay by the river.", "The kiln was fired by Oda Brill."]
ASKING = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}]
REPLY = {"role": "assistant", "content": SAID}


def under(key):
    return [{key: text, "score": 0.5} for text in TEXTS]


def file_of(content):
    return Upload("f", (content if isinstance(content, str) else json.dumps(content)).encode())


def columns_of(data):
    return {role: taken.name for role, taken in data.columns.items()}


ROWS = {
    "Ragas": {
        "user_input": Q,
        "retrieved_contexts": TEXTS,
        "reference_contexts": TEXTS[1:],
        "response": SAID,
        "reference": GOLD,
        "answer_relevancy": 0.4,
    },
    "answer is the response": {"question": Q, "docs": TEXTS, "answer": SAID, "Gold Answer": GOLD},
    "answer is the gold": {"question": Q, "docs": TEXTS, "answer": GOLD, "gpt4o_answer": SAID},
    "DeepEval": {
        "input": Q,
        "actualOutput": SAID,
        "expectedOutput": GOLD,
        "context": TEXTS[1:],
        "retrievalContext": TEXTS,
    },
    "DeepEval, joined": {
        "input": Q,
        "actual_output": SAID,
        "expected_output": GOLD,
        "context": None,
        "retrieval_context": "|".join(TEXTS),
    },
    "LangSmith": {
        "inputs": {"question": Q},
        "outputs": {"answer": SAID, "documents": under("page_content")},
        "reference_outputs": {"answer": GOLD},
    },
    "LangChain": {"query": Q, "result": SAID, "source_documents": under("text"), "answer": GOLD},
    "Haystack": {
        "questions": Q,
        "contexts": under("content"),
        "predicted_answers": SAID,
        "ground_truth_answers": GOLD,
    },
    "LlamaIndex": {
        "query": Q,
        "response": SAID,
        "source_nodes": [{"node": {"text": text}, "score": 0.5} for text in TEXTS],
        "reference_answer": GOLD,
    },
    "TruLens": {"input": Q, "output": SAID, "contexts": TEXTS, "expected_response": GOLD},
    "promptfoo": {
        "prompt": {"raw": f"Answer this: {Q}", "label": "plain"},
        "vars": {"query": Q, "context": TEXTS, "expected": GOLD},
        "testCase": {"vars": {"query": Q, "context": TEXTS, "expected": GOLD}},
        "response": {"output": SAID, "cached": False},
    },
    "Phoenix": {
        "attributes.input.value": Q,
        "attributes.output.value": SAID,
        "attributes.retrieval.documents": under("document.content"),
        "expected": GOLD,
    },
    "MLflow": {
        "request": {"messages": ASKING},
        "response": {"choices": [{"message": REPLY}]},
        "retrieved_context": under("content"),
        "expectations": {"expected_response": GOLD},
    },
    "Azure": {
        "inputs.query": Q,
        "inputs.context": "\n---\n".join(TEXTS),
        "inputs.response": SAID,
        "inputs.ground_truth": GOLD,
        "outputs.relevance.relevance": 4,
    },
    "promptfoo's assertion": {
        "vars": {"question": Q, "context": TEXTS},
        "response": {"output": SAID},
        "testCase": {"assert": [{"type": "icontains", "value": GOLD}]},
    },
    "Haystack's builder": {
        "query": Q,
        "builder": {"answers": [{"data": SAID, "documents": under("content")}]},
        "ground_truth": GOLD,
    },
    "numbered": {"question": Q, "doc1": TEXTS[0], "doc2": TEXTS[1], "gold": GOLD, "output": SAID},
    "a conversation": {"messages": [*ASKING, REPLY], "chunks": TEXTS, "ideal": GOLD},
    "Chroma": {"question": Q, "documents": [TEXTS], "sampled": SAID, "ideal": GOLD},
    "ShareGPT": {
        "conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": SAID}],
        "contexts": TEXTS,
        "gold": GOLD,
    },
    "a message in parts": {
        "input": {"text": Q},
        "contexts": TEXTS,
        "response": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": SAID}],
        "gold": {"value": GOLD, "aliases": [GOLD]},
    },
    "Chinese": {"问题": Q, "检索结果": TEXTS, "回答": SAID, "标准答案": GOLD},
}
FORMS = {
    "lines": lambda row: f"{json.dumps(row)}\n{json.dumps(row)}",
    "report": lambda row: {"name": "run", "results": {"stats": [{"n": 2}], "cases": [row, row]}},
    "by columns": lambda row: {key: [value, value] for key, value in row.items()},
    "csv": lambda row: pd.DataFrame([row, row]).to_csv(index=False),
    "flat csv": lambda row: pd.json_normalize([row, row]).to_csv(index=False),
}


@pytest.mark.parametrize("tool", ROWS)
def test_every_tools_export_gives_the_same_row(tool):
    for form, written in FORMS.items():
        task, data = load_any(file_of(written(ROWS[tool])))
        item = data.examples[0]
        read = (item.question, split_passages(item.context), item.golds[0].text, item.response)
        assert read == (Q, TEXTS, GOLD, SAID), form
        assert (task, len(data.examples), data.problems) == ("reading", 2, []), form


def test_each_role_has_its_column_and_first_value():
    data = load_questions(file_of([{**ROWS["LangSmith"], "metadata": {"topic": "clay"}}]))
    assert data.columns["answer"] == Taken("reference_outputs.answer", GOLD)
    assert data.columns["response"] == Taken("outputs.answer", SAID)
    assert data.columns["context"] == Taken("outputs.documents", TEXTS[0])
    assert "metadata.topic" in data.header and data.examples[0].extras == {"metadata.topic": "clay"}


@pytest.mark.parametrize(
    ("more", "choices"),
    [
        ({"answer": GOLD, "response": SAID, "prediction": "Al"}, ["response", "prediction"]),
        ({"answer": GOLD, "my_answer": SAID}, ["my_answer"]),
        ({"answer": SAID}, ["answer"]),
    ],
)
def test_a_response_is_never_guessed(more, choices):
    file = file_of([{"question": Q, "contexts": TEXTS, **more}])
    with pytest.raises(UnclearColumns) as caught:
        load_any(file)
    assert caught.value.choices["response"] == choices
    assert caught.value.taken["question"] == "question" and caught.value.samples["question"] == Q
    assert f"--column response={choices[0]}" in caught.value.advice
    assert load_questions(file, {"response": choices[0]}).examples[0].response == SAID
    assert load_questions(file, {"response": ""}).examples[0].response is None


@pytest.mark.parametrize(
    ("row", "role", "choices"),
    [
        ({"reference": GOLD, "ground_truth": "Al"}, "answer", ["reference", "ground_truth"]),
        ({"reference": GOLD, "found": TEXTS}, "context", ["found"]),
        ({"reference": "\n\n".join(TEXTS * 5)}, "context", ["reference"]),
        ({"gold": GOLD, "instruction": Q, "input": TEXTS[1]}, "question", ["instruction", "input"]),
        ({"reference": GOLD, "Frage": Q}, "question", ["Frage"]),
    ],
)
def test_other_roles_are_asked_for_too(row, role, choices):
    with pytest.raises(UnclearColumns) as caught:
        load_any(file_of([{"response": SAID, **row}]))
    assert caught.value.choices == {role: choices}


@pytest.mark.parametrize("other", [{"target": 1}, {"reference": "https://example.org/kiln"}])
def test_a_flag_or_a_link_does_not_make_the_gold_a_response(other):
    with pytest.raises(UnclearColumns) as caught:
        load_any(file_of([{"question": Q, "context": TEXTS[1], "answer": GOLD, **other}]))
    assert caught.value.choices == {"answer": [*other, "answer"]}


def test_predicted_labels_and_file_names_are_not_taken_for_text():
    assert load_any(file_of("sentence1,sentence2,gold,pred\na,b,1,0\n"))[0] == "matching"
    assert load_any(file_of("question,answer,label,prediction\nwho,Al,1,0.7\n"))[0] == "ranking"
    row = {"documents": ["a.pdf"], "response": SAID, "expected": GOLD}
    assert not load_questions(file_of([row])).examples[0].has_passages


def test_no_column_is_scored_against_itself():
    with pytest.raises(UnclearColumns, match="cannot be both"):
        load_questions(file_of([ROWS["Ragas"]]), {"answer": "response", "response": "Response"})


def test_a_test_set_that_was_not_run_is_no_log():
    row = {"input": Q, "actual_output": None, "expected_output": GOLD, "context": TEXTS}
    assert "response" not in load_questions(file_of([row])).columns


@pytest.mark.parametrize("row", [{"reference": GOLD}, {"contexts": TEXTS}])
def test_a_log_needs_a_response_and_one_more_column(row):
    data = load_questions(file_of([{"response": SAID, **row}]))
    [item] = data.examples
    assert (item.question, item.has_passages) == ("", "contexts" in row)
    assert (item.golds is None, data.notices) == ("contexts" in row, [])
    with pytest.raises(InputError, match="needs passages and questions"):
        check_readable(data.examples)


@pytest.mark.parametrize(
    ("reference", "golds", "parts"),
    [
        ("Oda Brill<OR>Brill", ["Oda Brill", "Brill"], ()),
        ([["Oda Brill", "Oda"], ["Tam"]], ["Oda Brill, Tam"], (("Oda Brill", "Oda"), ("Tam",))),
        (float("nan"), None, ()),
        ("The answer to given question is not present in context", [], ()),
        ("The provided documents do not mention who fired it.", [], ()),
        ("Insufficient information.", [], ()),
        ("Not mentioned in the text", [], ()),
        ("文中未提及。", [], ()),
        ("根据所给资料，无法回答该问题。", [], ()),
        *[
            (text, [text], ())
            for text in ("None", "No", "It is not.", "It is not available", "The kiln is not lit.")
        ],
    ],
)
def test_references(reference, golds, parts):
    rows = [{**ROWS["Ragas"], "reference": reference}, ROWS["Ragas"]]
    item = load_questions(file_of(rows)).examples[0]
    texts = None if item.golds is None else [gold.text for gold in item.golds]
    assert (texts, item.parts) == (golds, parts)


@pytest.mark.parametrize(("grades", "right"), [((0, 1, 2), ("b", "c")), ((1, 1, 3), ("c",))])
def test_graded_labels(grades, right):
    rows = "".join(f"who,{text},{grade}\n" for text, grade in zip("abc", grades, strict=True))
    task, data = load_any(file_of(f"query,passage,relevance\n{rows}"))
    assert (task, data.examples[0].right, data.skipped) == ("ranking", right, 0)
    assert [notice.code for notice in data.notices] == ["graded-labels"]


@pytest.fixture(scope="module")
def questions():
    rows = [{"question": Q, "context": TEXTS[1], "answer": gold} for gold in (GOLD, "kiln")]
    return load_questions(file_of(rows)).examples


@pytest.mark.parametrize("first", [0, 1])
def test_predictions_may_count_from_zero_or_one(questions, first):
    read = predictions_for({first: "a", first + 1: "b"}, questions)
    assert (read.answers, len(read.notices)) == ({"1": "a", "2": "b"}, 1 - first)


def test_a_copy_of_the_golds_is_not_taken_for_predictions(questions):
    table = f"id,answer,%s\n1,{GOLD},a\n2,kiln,b\n"
    named = predictions_for(file_of(table % "model_answer"), questions)
    assert (named.answers, named.column.name) == ({"1": "a", "2": "b"}, "model_answer")
    with pytest.raises(UnclearColumns, match="repeats the gold") as caught:
        predictions_for(file_of(table % "mine"), questions)
    assert "--column prediction=mine" in caught.value.advice
    assert predictions_for(file_of(table % "mine"), questions, "mine").answers == named.answers


def test_ids_that_became_floats_and_a_note_below_a_log():
    data = load_questions(file_of(f"id,reference,response\n7.0,{GOLD},{SAID}\nExported today\n"))
    assert ([item.id for item in data.examples], data.skipped) == (["7"], 1)


def test_a_corpus_with_chinese_or_chosen_columns():
    assert columns_of(load_corpus(file_of("领域,文本\n茶,绿茶怎么泡\n")))["text"] == "文本"
    chosen = load_corpus(file_of("Fach,Satz\nTee,Grün\n"), {"domain": "Fach", "text": "Satz"})
    assert chosen.examples[0].domain == "Tee"


def test_a_problem_can_be_translated():
    [problem] = load_questions(file_of("context,question\na,b\nc,\n")).problems
    with speaking("zh"):
        assert "问题" in translate(problem.message)
