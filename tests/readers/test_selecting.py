import json
import math
import shutil

import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.notices import code_of
from mrc_core.predictors.base import Query
from mrc_core.predictors.query import oracle_query
from mrc_core.predictors.shipped import shipped_folder
from mrc_core.text.selection import Rule, tfidf_scores
from samples import CRATES, MILL, SINGAPORE

BUILT = "The mill was built by Edda Thorn in 1820."


def kept(prediction, passage):
    return [passage[s.start : s.end] for s in prediction.sentences if s.kept]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("top:1", "0100"),
        ("top:2", "0110"),
        ("top:9", "1111"),
        ("dyn:0.5", "0110"),
        ("dyn:0", "0100"),
        ("dyn:1", "1111"),
    ],
)
def test_rules(rule, expected):
    assert Rule.parse(rule).keep([0.125, 0.5, 0.25, 0.125]) == [digit == "1" for digit in expected]


@pytest.mark.parametrize("count", [49, 51, 5000])
def test_the_dyn_cut_does_not_depend_on_length(count):
    weights = [1.0] * count + [0.03, 0.01]
    scores = [weight / sum(weights) for weight in weights]
    assert Rule.parse("dyn:0.98").keep(scores) == [True] * (count + 1) + [False]


def test_the_selector_has_its_own_threshold(tmp_path):
    folder = shutil.copytree(shipped_folder("selector"), tmp_path / "selector")
    (tmp_path / "vectors").symlink_to(shipped_folder("vectors"))
    config = json.loads((folder / "config.json").read_text())
    score = mrc_core.load("selector").predict(*MILL).no_sentence_score
    for threshold, warns in ((score / 2, True), ((1 + score) / 2, False)):
        (folder / "config.json").write_text(
            json.dumps(config | {"no_sentence_threshold": threshold})
        )
        assert mrc_core.load(folder).predict(*MILL).abstains == warns
        notices = mrc_core.load("bidaf", select="dyn", selector=folder).predict(*MILL).notices
        assert ("no-sentence" in map(code_of, notices)) == warns


@pytest.mark.parametrize("rule", ["top:0", "top:1.5", "dyn:2", "dyn:nan", "best", "oracle", ""])
def test_bad_rules(rule):
    with pytest.raises(InputError, match="top:K"):
        mrc_core.load("bidaf", select=rule)


def test_tfidf_by_hand():
    # The second sentence's three terms (b, c, "b c") each occur in one of two sentences.
    assert tfidf_scores(["B", "?"], [["a"], ["b", "c"]]) == pytest.approx([0, 1 / math.sqrt(3)])


def test_the_selector_alone():
    selector = mrc_core.load("selector")
    alone = selector.predict(*MILL)
    assert alone.text == BUILT
    assert sum(sentence.score for sentence in alone.sentences) == pytest.approx(1)
    batched = list(selector.predict_many([SINGAPORE, MILL, CRATES]))
    assert [s.score for s in batched[1].sentences] == pytest.approx(
        [s.score for s in alone.sentences], abs=1e-5
    )
    assert batched[2].text == "The spare key is under the blue anchor."


@pytest.mark.parametrize("rule", ["top:1", "dyn:0.5", "tfidf:1"])
def test_a_reader_gets_the_kept_sentence_and_offsets_stay(reader, rule):
    selected = mrc_core.load(reader.name, select=rule).predict(*MILL)
    alone, shift = reader.predict(MILL[0], BUILT), MILL[1].index(BUILT)
    assert kept(selected, MILL[1]) == [BUILT]
    assert [(s.text, s.start - shift) for s in selected.answers] == [
        (s.text, s.start) for s in alone.answers
    ]


def test_no_span_crosses_a_dropped_sentence(reader):
    passage = "The mill is old. Geese nest here. The mill is tall."
    found = mrc_core.load(reader.name, select="tfidf:2").predict("The mill?", passage, top_k=999)
    assert len(found.answers) == 2 * 15 and not any("Geese" in span.text for span in found.answers)


def test_keeping_everything_equals_the_plain_reader(reader):
    assert (
        mrc_core.load(reader.name, select="dyn:1").predict(*MILL).answers
        == reader.predict(*MILL).answers
    )


def test_oracle_keeps_each_sentence_that_the_answer_touches():
    passage = "One fell. Two rose. Three sat."
    query = oracle_query(Query.of("Who?", passage), (passage.index("rose"), passage.index(" sat")))
    assert [sentence.kept for sentence in query.sentences] == [False, True, True]
    assert query.context_tokens[0].text == "Two" and not query.breaks


def test_only_a_reader_takes_selection():
    with pytest.raises(InputError, match="needs a reader"):
        mrc_core.load("keyword-bert", select="top:1")
