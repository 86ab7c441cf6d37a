"""A retrieval pipeline's log, and answers in free text: each kind of failure is told apart."""

from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

import mrc_core
from mrc_core.analysis import columns, summary
from mrc_core.analysis.judging.judge import Judge
from mrc_core.analysis.runs import RESPONSES, Results, add_file, fill, judge_answers
from mrc_core.analysis.scoring.answers import Answer, answer_row
from mrc_core.analysis.scoring.rows import Scorer, response_rows
from mrc_core.analysis.store.analyses import Store, System
from mrc_core.analysis.store.archive import export_analysis, import_analysis
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.reports.errors import causes_chart
from mrc_core.text.passages import passage_extents
from samples import save_tiny_cross_encoder, save_tiny_embedder, write_lines
from tiny_generators import save_tiny_generator

BRIDGE = "The Orm bridge was designed by Edda Thorn. It opened in 1912 and has eleven arches."
TUNNEL = "The Wend tunnel was designed by Hal Reed. It opened in 1950."
WHO = "Who designed the Orm bridge?"
HOW_MANY = "How many arches does the Orm bridge have?"
BRIDGE_ZH, TUNNEL_ZH = "青石桥由林文海设计，共有十一个桥拱。", "白河隧道由周明远设计。"
LOG = [
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "Edda Thorn", ""),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "It was designed by Edda Thorn.", columns.OTHER_WORDS),
    (HOW_MANY, [BRIDGE], "eleven", "It has 11 arches.", columns.OTHER_WORDS),
    (WHO, [TUNNEL], "Edda Thorn", "Hal Reed designed it.", columns.NOT_RETRIEVED),
    (WHO, [TUNNEL], "Edda Thorn", "I don't know.", columns.NOT_RETRIEVED),
    (WHO, [], "Edda Thorn", "I don't know.", columns.NOT_RETRIEVED),
    (HOW_MANY, [TUNNEL, BRIDGE], "12", "Nine.", columns.NOT_RETRIEVED),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "Hal Reed", columns.WRONG_PASSAGE),
    (
        WHO,
        [TUNNEL, BRIDGE],
        "Edda Thorn",
        "According to the provided context [1], the bridge was designed by Hal Reed.",
        columns.WRONG_PASSAGE,
    ),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "It was the work of Ivo Reed.", columns.UNSUPPORTED),
    (HOW_MANY, [TUNNEL, BRIDGE], "11", "The bridge has nine arches.", columns.UNSUPPORTED),
    ("When did the bridge open?", [BRIDGE], "1912", "It opened in 1921.", columns.UNSUPPORTED),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "The context does not say who did.", columns.REFUSAL),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "", columns.REFUSAL),
    (WHO, [TUNNEL, BRIDGE], "Edda Thorn", "That was in 1912.", columns.MISREAD),
    ("Did the Orm bridge open in 1912?", [TUNNEL, BRIDGE], "yes", "No.", columns.MISREAD),
]
CHINESE_LOG = [
    ("青石桥是谁设计的？", [TUNNEL_ZH, BRIDGE_ZH], "林文海", response, cause)
    for response, cause in [
        ("青石桥是由林文海设计的。", columns.OTHER_WORDS),
        ("根据文中内容，青石桥是由周明远设计的。", columns.WRONG_PASSAGE),
        ("青石桥是由赵大川设计的。", columns.UNSUPPORTED),
        ("抱歉，我无法回答这个问题。", columns.REFUSAL),
    ]
]


def log_file(tmp_path, log):
    names = ("user_input", "retrieved_contexts", "reference", "response")
    rows = [dict(zip(names, entry, strict=False)) for entry in log]
    return write_lines(tmp_path / "log.jsonl", rows)


def table_of(tmp_path, log):
    return pd.DataFrame(response_rows(load_any(log_file(tmp_path, log))[1].examples))


@pytest.mark.parametrize("log", [LOG, CHINESE_LOG], ids=["English", "Chinese"])
def test_each_failure_of_a_pipeline_has_its_cause(tmp_path, log):
    assert table_of(tmp_path, log)["cause"].tolist() == [cause for *_, cause in log]


def test_a_right_answer_in_other_words_is_no_failure(tmp_path):
    table = table_of(tmp_path, LOG)
    assert summary.correctness(table).tolist() == [1, 1, 1] + [0] * (len(LOG) - 3)
    assert summary.metrics(table)["exact_match"] == pytest.approx(100 / len(LOG))
    assert summary.metrics(table)["contains"] == pytest.approx(300 / len(LOG))
    assert f"Failures, by their cause: {len(LOG) - 3}." in causes_chart(table).panel.caption
    assert table.loc[8, ["passage_count", "evidence_rank", "used_rank"]].tolist() == [2, 2, 1]


def test_a_log_is_kept_with_its_responses_once(tmp_path):
    store = Store()
    for _ in range(2):
        analysis = add_file(store, "log", *load_any(log_file(tmp_path, LOG)))
    judged = replace(RESPONSES, judge="words")
    judge_answers(store, analysis, store.add_run(analysis, judged))
    copy = import_analysis(store, Upload("copy", export_analysis(store, analysis)))
    assert set(store.runs(copy)) == {RESPONSES, judged}
    table = Results.of(store, copy, store.runs(copy)[judged]).table
    assert table["cause"].tolist() == [cause for *_, cause in LOG]


def test_a_span_reader_on_a_log_is_compared_by_the_same_rule(tmp_path):
    log = [LOG[1], LOG[3]]
    examples = load_any(log_file(tmp_path, log))[1].examples
    marked = pd.DataFrame(Scorer.for_file(mrc_core.load("bidaf"), examples).rows(examples))
    assert "contains" not in marked and marked["cause"][1] == columns.NOT_RETRIEVED
    marked.loc[0, ["prediction", "exact_match"]] = "by Edda Thorn", 0
    comparison = summary.compare(table_of(tmp_path, log), marked)
    assert (comparison.metric, comparison.outcomes.tolist()) == (
        "correct",
        ["both right", "both wrong"],
    )


def test_a_function_is_called_once_for_each_row_and_may_fail(tmp_path):
    calls = []

    def answer(question, passage):
        calls.append(question)
        return {WHO: "Surely Edda Thorn."}[question]

    examples = load_any(log_file(tmp_path, LOG[1:3]))[1].examples
    right, failed = Scorer.for_file(mrc_core.load(answer), examples).rows(examples)
    assert (right["contains"], right["notices"], "score" in right) == (1, [], False)
    assert "KeyError" in failed["refused"] and calls == [WHO, HOW_MANY]


@pytest.mark.parametrize(("used", "cause"), [(0, columns.WRONG_PASSAGE), (1, columns.MISREAD)])
def test_a_generators_source_settles_which_passage_it_used(tmp_path, used, cause):
    [item] = load_any(log_file(tmp_path, LOG[:1]))[1].examples
    source = passage_extents(item.context)[used]
    [verdict] = Judge().verdicts([item], ["They opened"])
    assert answer_row(item, Answer("They opened", None, verdict, source))["cause"] == cause


@pytest.mark.parametrize(
    ("save", "content", "column"),
    [
        (partial(save_tiny_generator, family="t5"), None, "contains"),
        (save_tiny_cross_encoder, "question,candidate,label\nWho?,Edda.,1\nWho?,Rain.,0\n", "mrr"),
        (save_tiny_embedder, "text_a,text_b,label\nWho built it?,Who made it?,1\n", "cosine"),
    ],
    ids=["generator", "cross-encoder", "embedder"],
)
def test_every_kind_of_hub_model_is_scored_kept_and_exported(tmp_path, save, content, column):
    save(tmp_path / "model")
    file = Upload("f.csv", content.encode()) if content else log_file(tmp_path, LOG[1:2])
    store = Store()
    analysis = store.add("f", *load_any(file))
    model = mrc_core.load(f"hf:{tmp_path / 'model'}", task=analysis.task)
    fill(store, analysis, store.run_for(analysis, System("m"), model.weights), model)
    copy = import_analysis(store, Upload("copy", export_analysis(store, analysis)))
    results = Results.of(store, copy, store.runs(copy)[System("m")])
    assert results.table[column].notna().all() and not results.problems
    assert ("confidence" in results.groups) == (column == "contains")


def test_a_users_column_keeps_its_values_when_we_take_its_name(tmp_path):
    store = Store()
    analysis = store.add("old", *load_any(log_file(tmp_path, LOG[:1])))
    [row] = response_rows(store.examples(analysis))
    run = store.add_run(analysis, System("old"), rows={0: row | {"support": "email"}})
    table = Results.of(store, analysis, run).table
    assert table["file_support"].tolist() == ["email"] and "support" not in table
