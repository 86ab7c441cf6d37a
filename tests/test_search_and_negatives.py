import math
import random

import pytest

from mrc_core.data.datasets import load_pairs
from mrc_core.files import Upload
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.keywords.negatives import NegativeMaker, keyword_distance, pairs_file
from mrc_core.keywords.search import Bank

DICTIONARY = Dictionary.of_words(["Orm", "Tavi", "ferry", "train"])
BANK = [
    "When does the ferry leave Orm?",
    "When does the ferry leave Orm today?",
    "When does the train reach Tavi?",
    "???",
]


def test_the_boost_repeats_the_keywords():
    bank = Bank(BANK)
    assert bank.scores(BANK[0], DICTIONARY) == pytest.approx(bank.scores(BANK[0] + " ferry Orm"))
    assert [i for i, _ in bank.search("Tavi ferry", 9)] == [2, 0, 1]
    assert bank.search("unheard", 3) == bank.search("?", 3) == []


def test_keyword_distance():
    assert keyword_distance({"a", "b", "c"}, {"a", "b", "d", "e"}) == (5 - 2) / 2
    assert keyword_distance({"a"}, {"b"}) == math.inf and keyword_distance(set(), set()) is None


def test_the_overlap_rule_passes_over_a_near_copy():
    negative = NegativeMaker(BANK, DICTIONARY).by_overlap(0)
    assert negative.text_b == BANK[2] and "Not shared: ferry, orm, tavi, train" in negative.reason
    assert NegativeMaker(BANK, DICTIONARY, alpha=0.01).by_overlap(0) is None
    assert NegativeMaker(BANK[:2], DICTIONARY, alpha=2).by_overlap(0) is None  # the same keywords


def test_entity_swaps():
    assert (
        NegativeMaker(BANK, DICTIONARY).by_swap(0, random.Random(0)).text_b
        == "When does the ferry leave Tavi?"
    )
    chinese = NegativeMaker(["杭州下雨吗", "西安冷吗"], Dictionary.of_words(["杭州", "西安"]))
    assert chinese.by_swap(0, random.Random(0)).text_b == "西安下雨吗"


@pytest.mark.parametrize("as_csv", [False, True])
def test_the_output_is_a_training_file(as_csv):
    made = list(NegativeMaker(BANK, DICTIONARY).make())
    read = load_pairs(Upload("pairs", pairs_file(made, as_csv))).examples
    assert [(p.text_a, p.text_b, p.label) for p in read] == [(n.text_a, n.text_b, 0) for n in made]
    assert {negative.method for negative in made} == {"overlap", "swap"}
