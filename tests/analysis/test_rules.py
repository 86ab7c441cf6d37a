import pandas as pd
import pytest

from mrc_core import analyse
from mrc_core.analysis.scoring import metrics


def test_korean_is_scored_by_characters_as_korquad_does():
    rule = metrics.rule_for(["김다솔", "1987년", "2001"])
    assert metrics.answer_scores("김다솔이", ["김다솔"], rule) == pytest.approx((0, 6 / 7))
    assert metrics.answer_scores("1987년에", ["1987년"], rule) == pytest.approx((0, 10 / 11))
    assert metrics.answer_scores("《푸른 항구》", ["푸른 항구"], rule) == (1, 1)
    assert metrics.answer_scores("푸른항구", ["푸른 항구"], rule) == (0, 1)
    assert "KorQuAD" in metrics.rule_notice(rule)


def scores(rows):
    """Each row is an id, a question, a gold answer and a prediction."""
    frame = pd.DataFrame([row[:3] for row in rows], columns=["id", "question", "answer"])
    frame["context"] = frame["answer"] + " 。 " + [row[3] for row in rows]
    table = analyse(frame, predictions={row[0]: row[3] for row in rows})
    return [(row.f1_counts, row.exact_match, round(row.f1, 2)) for row in table.itertuples()]


@pytest.mark.parametrize("english", [1, 5])
def test_each_row_is_scored_by_its_own_language(english):
    rows = [(f"e{i}", "What turns?", "mill", "the mill") for i in range(english)]
    rows += [("a", "谁来了？", "王明", "王明先生"), ("b", "哪一年？", "1924", "1924年")]
    assert scores(rows)[-3:] == [("words", 1, 1), ("characters", 0, 0.67), ("characters", 0, 0.67)]


def test_cmrc_and_hotpotqa_are_scored_as_their_scripts_do():
    hotpot = "5a8b57f25542995d1e6f1371"
    rows = [(key, "哪所学校？", "北京大学", "京北大学") for key in ("DEV_3_QUERY_1", "mine")]
    rows += [(key, "Is it red?", "no", "no it is not") for key in (hotpot, "yours")]
    assert [f1 for *_, f1 in scores(rows)] == [0.5, 1, 0, 0.4]
    assert metrics.answer_scores("《Halo 3》游戏", ["halo 3游戏"], metrics.CMRC) == (1, 1)
    assert "CMRC" in metrics.rule_notice(metrics.CMRC) and not metrics.rule_notice(metrics.WORDS)


def test_addsent_leaves_out_the_original_where_it_has_variants():
    ids = ["a", "a-high-conf-turk0", "a-high-conf-turk1", "b"]
    assert metrics.worst_variants(ids, [0.0, 1.0, 0.5, 1.0]) == [2, 3]
    assert metrics.worst_variants(["a", "b"], [0.0, 1.0]) == []


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("It was built by ILSE MARROW's firm.", "Ilse Marrow", 1),
        ("There are four towers.", "4", 1),
        ("There are 21 towers.", "twenty-one", 1),
        ("There are twenty-one towers.", "twenty", 0),
        ("It has 14 towers.", "4", 0),
        ("About two point five million people.", "2,500,000", 1),
        ("About 2.5 million people.", "2,500,000", 1),
        ("It costs $3.50.", "3.5", 1),
        ("It costs $3.50.", "3", 0),
        ("In nineteen eleven.", "1911", 1),
        ("The third gate.", "3rd", 1),
        ("Forty-five percent did.", "45%", 1),
        ("She moved to the U.S. then.", "US", 1),
        ("It is known.", "no", 0),
        ("Marrow, Ilse", "Ilse Marrow", 0),
        ("The oﬃce.", "an office", 1),
        ("这座桥建于一九三二年。", "1932年", 1),
        ("一共有三十三座。", "三座", 0),
        ("大约有1.5万人。", "一万五千", 1),
        ("张三一直住在这里。", "张三", 1),
        ("圖書館週二休息。", "图书馆", 1),
        ("", "rope", 0),
    ],
)
def test_contains(answer, gold, expected):
    assert metrics.contains(answer, [gold]) == expected


def test_only_silence_is_right_for_an_unanswerable_question():
    assert (metrics.contains("", []), metrics.contains("Rope.", [])) == (1, 0)


def test_tokenised_spans_are_not_free_text():
    passages = ["Ilse's ferry sails at noon."] * 2
    assert not metrics.is_free_text(["ilse 's ferry", ""], passages)
    assert metrics.is_free_text(["It leaves at noon.", "noon"], passages)
