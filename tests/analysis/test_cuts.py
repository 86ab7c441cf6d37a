"""The user's own slices, rewrites and corrections, and what the scores make of them."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrc_core
from mrc_core import InputError
from mrc_core.analysis import summary
from mrc_core.analysis.cuts.corrections import Correction, agreement, corrected
from mrc_core.analysis.cuts.filters import OPERATORS, Condition, Filter, parse_slices, with_slices
from mrc_core.analysis.exports import latex_bytes, table_rows
from mrc_core.data.answers import Gold
from mrc_core.data.examples import Pair, Question
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.whatif.changes import Rewrite

PASSAGE = "Edda Thorn built the mill in 1820. It burnt down. Ivo Marsh sold the land."
FILE = pd.DataFrame(
    [
        ("a", "Who built the mill?", ["Edda Thorn", "Edda"], "news", "7"),
        ("b", "When was the mill built?", ["1820"], "News", "12"),
        ("c", "Whose land was sold?", ["Ivo Marsh"], "salt and pepper", ""),
        ("d", "磨坊是谁建的？", ["Edda Thorn"], "web", "3"),
    ],
    columns=["id", "question", "answers", "the source", "size"],
).assign(context=PASSAGE)


def answered(*answers):
    return mrc_core.analyse(FILE, predictions=dict(zip("abcd", answers, strict=True)))


@pytest.fixture(scope="module")
def table():
    rows = answered("Edda Thorn", "1820", "Edda Thorn", "Ivo Marsh")
    return rows.assign(tags=[["odd, really", "long"], [], ["long"], []])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("question has who", "a"),
        ("question contains who", "ac"),
        ("Question has 磨坊", "d"),
        ("question matches ^Wh(o|en) ", "abc"),
        ('question ~ "^Wh(o|en) "', "ab"),
        ('"the source" = news', "ab"),
        ("'the source' is 'salt and pepper'", "c"),
        ('"the source" != news', "cd"),
        ("size>5", "ab"),
        ("not size > 5", "cd"),
        ('size = ""', "c"),
        ("f1 >= 50%", "ab"),
        ("exact_match", "ab"),
        ("not exact_match AND tag = long", "c"),
        ("tag = odd, really or size == 3.0", "ad"),
        ("size = 3 or size > 5 and question has when", "bd"),
        ("cause = wrong sentence", "cd"),
        ("prediction_type = date", "b"),
        ("distance = 0", "a"),
        ("distance >= 5", "c"),
    ],
)
def test_a_filter_picks_its_rows(table, text, ids):
    assert "".join(table["id"][Filter.parse(text).rows(table)]) == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x=", "Cannot read the filter"),
        ("x=size >", "Cannot read the filter"),
        ("x=size 5", "Cannot read the filter"),
        ("x=size > big", "needs a number"),
        ("x=colour = red", "no column 'colour'"),
        ("x=question matches (?=a)", "Cannot read the pattern"),
        ("size >= 5", "NAME=FILTER"),
        ("question has who", "NAME=FILTER"),
    ],
)
def test_a_bad_slice_is_refused_with_its_cause(table, text, message):
    with pytest.raises(InputError, match=message):
        with_slices(table, parse_slices([text]))


_CONDITIONS = st.builds(
    Condition,
    st.text(min_size=1, max_size=8),
    st.sampled_from(list(OPERATORS)[:2] + ["=", "!="]),
    st.sampled_from(["and", "not"]) | st.text(max_size=8),
    st.booleans(),
)


@given(st.lists(st.lists(_CONDITIONS, min_size=1, max_size=2).map(tuple), min_size=1, max_size=2))
def test_a_built_filter_reads_back_from_its_text(alternatives):
    built = Filter(tuple(alternatives))
    assert Filter.parse(str(built)) == built


def test_own_slices_lead_with_intervals_and_are_compared(table):
    cut = with_slices(table, parse_slices({"big": "size > 5", "none": "size > 99"}))
    big, none, *_ = json.loads(json.dumps(summary.slices(cut).to_dict("records"), allow_nan=False))
    assert (big["facet"], big["value"], big["count"], big["score"]) == ("slice", "big", 2, 100)
    assert (big["low"], big["high"]) == pytest.approx((34.2, 100), abs=0.1)
    assert (none["count"], none["score"]) == (0, None)
    comparison = summary.compare(cut, answered("Edda Thorn", "mill", "Ivo Marsh", "Ivo Marsh"))
    assert comparison.difference == 0 and comparison.flipped.tolist() == [1, 2]
    assert {name: part.difference for name, part in comparison.slices.items()} == {"big": -50}


@pytest.mark.parametrize(
    ("text", "question", "passage", "gold"),
    [
        ("Who=>Whom", "Whom hit Al?", "Al met Bo Li.", "Bo Li"),
        ("Al=>张三", "Who hit 张三?", "张三 met Bo Li.", "Bo Li"),
        ("passage:Al=>Alan", "Who hit Al?", "Alan met Bo Li.", "Bo Li"),
        (r"(Bo) (Li)=>\2 é\\ \1", "Who hit Al?", r"Al met Li é\ Bo.", r"Li é\ Bo"),
        ("met Bo=>saw Cy", "Who hit Al?", "Al saw Cy Li.", "saw Cy Li"),
        ("passage:$=> Cy ran.", "Who hit Al?", "Al met Bo Li. Cy ran.", "Bo Li"),
        (r"passage:\.?$=>!", "Who hit Al?", "Al met Bo Li!", "Bo Li"),
        ("passage:^=>So. ", "Who hit Al?", "So. Al met Bo Li.", "Bo Li"),
        ("Bo=>", "Who hit Al?", "Al met  Li.", "Li"),
    ],
)
def test_a_rewrite_takes_the_gold_answer_along(text, question, passage, gold):
    rewrite = Rewrite.parse(text)
    new = rewrite.applied(Question(1, "a", "Who hit Al?", "Al met Bo Li.", (Gold("Bo Li", 7),)))
    assert (new.question, new.context, new.golds[0].text) == (question, passage, gold)
    assert passage.startswith(gold, new.golds[0].start) and Rewrite.parse(str(rewrite)) == rewrite


def test_no_rewrite_hangs_or_grows_without_bound():
    pair = Pair(1, "a" * 50_000 + "!", "b", 1)
    assert Rewrite.parse("(a+)+$=>x").applied(pair) == pair
    with pytest.raises(InputError, match="too often"):
        Rewrite.parse("a=>aa").applied(pair)
    for text, message in (("a", "PATTERN=>"), ("=>a", "needs a pattern"), (r"a=>\1", "group 1")):
        with pytest.raises(InputError, match=message):
            Rewrite.parse(text)


def test_scores_causes_and_slices_follow_corrections(table):
    corrections = {
        (0, "Edda Thorn"): Correction(True),
        (1, "1820"): Correction(False),
        (2, "Edda Thorn"): Correction(True),
        (3, "another system's answer"): Correction(True),
    }
    new = corrected(table, corrections)
    assert new["f1"].tolist() == [1, 0, 1, 0] and new["uncorrected"].tolist() == [1, 1, 0, 0]
    assert summary.causes(new) == {"marked wrong": 1, "wrong sentence": 1}
    assert agreement(new) == (1, 3) and table["f1"].tolist() == [1, 1, 0, 0]
    assert summary.slices(with_slices(new, parse_slices(["x=tag = long"])))["score"][0] == 100


def test_exports_keep_lists_and_text():
    rows = pd.DataFrame({"gold": [["Bo", "Bo rang"], ["a | b"], []], "n": [1.0, 0.25, None]})
    written = list(csv.reader(io.StringIO(csv_bytes(table_rows(rows)).decode("utf-8-sig"))))
    assert [row[0] for row in written] == ["gold", '["Bo", "Bo rang"]', "a | b", ""]
    latex = latex_bytes([["a_b", "n"], ["[x] 5% & \\input{y}\n$", 12.34]], "#1").decode()
    assert r"\caption{\#1}" in latex and r"\begin{tabular}{lr}" in latex
    assert r"{[}x] 5\% \& \textbackslash{}input\{y\} \$ & 12.3 \\" in latex
