import math
import random

import pytest

from mrc_core.data.datasets import load_pairs
from mrc_core.errors import InputError
from mrc_core.files import Upload
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.keywords.negatives import NegativeMaker, keyword_distance, pairs_file
from mrc_core.keywords.search import Bank
from mrc_core.whatif.perturb import distractor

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


@pytest.mark.parametrize(
    "bank",
    [
        ["What factors affect China's GDP?", "What drives the GDP of China?", "Is Japan's GDP up?"],
        ["哪些因素会影响中国的GDP", "中国的GDP受什么影响", "中国的房价高吗"],
    ],
)
def test_the_overlap_rule_passes_over_another_wording(bank):
    words = Dictionary.of_words(["factors", "China", "Japan", "GDP", "因素", "中国", "房价"])
    assert NegativeMaker(bank, words, alpha=0.99).by_overlap(0).text_b == bank[2]


def test_entity_swaps():
    assert (
        NegativeMaker(BANK, DICTIONARY).by_rule("swap", 0, random.Random(0)).text_b
        == "When does the ferry leave Tavi?"
    )
    chinese = NegativeMaker(["杭州下雨吗", "西安冷吗"], Dictionary.of_words(["杭州", "西安"]))
    assert chinese.by_rule("swap", 0, random.Random(0)).text_b == "西安下雨吗"


def test_a_name_is_swapped_only_for_one_of_its_kind():
    bank = ["What drives the GDP of China?", "Is France big?", "How do I install Python?"]
    maker = NegativeMaker(bank, Dictionary.of_words(["GDP", "China", "France", "Python"]))
    made = {pair.text_b for seed in range(5) for pair in maker.make(seed=seed, rules=["swap"])}
    assert made == {"What drives the GDP of France?", "Is China big?"}


@pytest.mark.parametrize(
    ("bank", "words"),
    [
        (["Any examples of Presence?", "Any maps of Tavi?"], ["Presence", "Tavi"]),
        (["Who met Orla Venn?", "Who saw Dragon Ball?"], ["Orla", "Dragon"]),
        (["这是什么东西", "这是什么城市"], ["东西", "城市"]),
    ],
)
def test_what_only_looks_like_a_name_is_not_replaced(bank, words):
    maker = NegativeMaker(bank, Dictionary.of_words(words))
    assert list(maker.make(rules=["swap", "neighbour"])) == []


def test_a_changed_date_is_still_a_date():
    maker = NegativeMaker(["Is it open on May 31?"], DICTIONARY)
    made = [pair for seed in range(9) for pair in maker.make(seed=seed, rules=["number"])]
    assert len(made) == 9 and all(int(pair.text_b[-3:-1]) < 31 for pair in made)


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("What do bees make?", "honey", "Wasps make wax."),
        ("Where is Singapore situated?", "Asia", "Tennyson is situated in Chicago."),
        ("Who repaired the lighthouse?", "Orla", "Jeff Lorne repaired the chapel."),
        ("What city did Tesla move to in 1880?", "Prague", "Valdivia moved to Chicago in 1883."),
        ("How many hearts does the octopus have?", "three", "The crab has 47 hearts."),
        ("In what year did the school open?", "1924", "The museum opened in 1912."),
        ("How tall is the tower?", "30 metres", "The chapel is 33 metres tall."),
        ("How much does a ticket cost?", "€4", "In a novel by Marlow, a ticket costs €7."),
        ("Is the ferry late?", "", "The answer to “Is the barge late?” is no."),
        ("Which river flows through Cairo?", "Nile", "The Kestrel river flows through Marlow."),
        ("When did the Titanic sink?", "1912", "The Valdivia sank in 1912."),
        ("图书馆几点开门？", "", "博物馆7点开门。"),
        ("小明今年多大？", "", "林志明今年47岁。"),
        ("李白是哪个朝代的诗人？", "", "林志明是另一个朝代的诗人。"),
        ("蜜蜂酿造什么？", "蜂蜜", "黄蜂酿造蜂蜡。"),
        ("李明在哪里创办了咖啡馆？", "", "林志明在石坪创办了咖啡馆。"),
        ("2008年有多少人来过北京？", "", "2011年有47人来过青山。"),
        ("图书馆周二开门吗？", "", "“博物馆周二开门吗？”的答案是否定的。"),
    ],
)
def test_a_distractor_is_a_sentence_about_something_else(question, answer, expected):
    assert distractor(question, answer, answer) == expected


@pytest.mark.parametrize("as_csv", [False, True])
def test_the_output_is_a_training_file(as_csv):
    made = list(NegativeMaker(BANK, DICTIONARY).make())
    read = load_pairs(Upload("pairs", pairs_file(made, as_csv))).examples
    assert [(p.text_a, p.text_b, p.label) for p in read] == [(n.text_a, n.text_b, 0) for n in made]
    assert {negative.method for negative in made} == {"overlap", "swap"}


WORDS = Dictionary.of_words(["Orm", "Tavi", "ferry", "weight", "杭州", "西安", "减肥"])


@pytest.mark.parametrize(
    ("rule", "question", "made", "label"),
    [
        ("antonym", "How do I lose weight?", "How do I gain weight?", 0),
        ("antonym", "Can an adult swim?", "Can a child swim?", 0),
        ("antonym", "怎么减肥", "怎么增肥", 0),
        ("order", "A ferry from Orm to Tavi?", "A ferry from Tavi to Orm?", 0),
        ("order", "杭州到西安怎么走", "西安到杭州怎么走", 0),
        ("symmetric", "Is it Orm or Tavi?", "Is it Tavi or Orm?", 1),
        ("symmetric", "杭州和西安哪个大", "西安和杭州哪个大", 1),
        ("synonym", "Who will fix the ferry?", "Who will repair the ferry?", 1),
        ("moved", "In May, the ferry stops.", "The ferry stops in May.", 1),
    ],
)
def test_each_rule_gives_its_pair_with_a_reason(rule, question, made, label):
    [pair] = NegativeMaker([question], WORDS).make(rules=[rule])
    assert (pair.text_a, pair.text_b, pair.method, pair.label) == (question, made, rule, label)
    assert "“" in pair.reason


@pytest.mark.parametrize(
    ("rule", "question"),
    [
        ("antonym", "What are the pros and cons?"),
        ("antonym", "How long should I boil an egg?"),
        ("antonym", "Where does the salt come from?"),
        ("synonym", "How do I store apples?"),
        ("moved", "Where does the salt in seawater come from?"),
        ("moved", "Who built the ferry that sank in 1990?"),
        ("number", "Is 1 egg enough against COVID-19?"),
        ("polite", "The ferry stops."),
        ("order", "How can an adult learn to swim?"),
        ("order", "What drives the GDP of China?"),
        ("order", "How far is it from Orm to Tavi?"),
        ("order", "杭州到西安多远"),
        ("symmetric", "Who wrote Pride and Prejudice?"),
        ("order", "Is it Orm or Tavi?"),
        ("order", "Is Orm different from Tavi?"),
        ("symmetric", "A ferry from Orm to Tavi?"),
        ("symmetric", "Is it Orm or Tavi-Sul?"),
        ("symmetric", "管理科学与工程专业怎么样"),
        ("order", "Are there jobs in USA after MS?"),
        ("symmetric", "I got CSE in USCIT and ECE in IGDTUW"),
        ("synonym", "衣服脏了，怎么会？"),
    ],
)
def test_a_rule_passes_over_what_it_would_label_wrongly(rule, question):
    assert list(NegativeMaker([question], WORDS).make(rules=[rule])) == []


def test_each_rule_stops_at_its_count():
    maker = NegativeMaker([f"Is ferry {i} slow?" for i in range(9)], WORDS)
    made = maker.make(rules=["antonym", "number"], per_rule=2)
    assert [pair.method for pair in made] == ["antonym"] * 2 + ["number"] * 2
    with pytest.raises(InputError, match="no rule 'rhyme'"):
        list(maker.make(rules=["rhyme"]))


def test_a_large_bank_is_searched_in_parts(monkeypatch):
    monkeypatch.setattr("mrc_core.keywords.negatives.SEARCHED", 3)
    bank = [*BANK[:3], "Why did Bo sing?", "Why did Al sing?", "Why did Cy hum?"]
    made = list(NegativeMaker(bank, DICTIONARY).make(rules=["overlap"]))
    assert (BANK[0], BANK[2]) in [(pair.text_a, pair.text_b) for pair in made]


def test_traditional_characters_find_simplified_ones():
    assert Bank(["天气很好", "买车票"]).search("買車票", 1)[0][0] == 1
    assert [keyword.text for keyword in WORDS.find("怎麼減肥")] == ["減肥"]


def test_a_common_change_leaves_room_for_a_rare_one():
    questions = [*(f"Is ferry {i} slow?" for i in range(9)), "Is the ferry empty?"]
    made = NegativeMaker(questions, WORDS).make(rules=["antonym"], per_reason=2)
    assert [pair.text_b.split()[-1] for pair in made] == ["fast?", "fast?", "full?"]
