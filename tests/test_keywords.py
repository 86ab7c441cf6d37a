import math

import pytest

from mrc_core import InputError
from mrc_core.data.datasets import load_corpus
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import Dictionary, Entry, shipped_dictionary
from mrc_core.keywords.mining import Mining, MiningSettings, may_be_keyword
from mrc_core.reports.mining import frequency_panel

CORPUS = [
    *[("money", f"the hedge fund {verb} today") for verb in ("rose", "fell", "shut")],
    *[("garden", f"the {noun} grew today") for noun in ("hedge", "bean", "leek", "kale", "pea")],
]
SETTINGS = MiningSettings(min_count=3, min_pmi=2.0)


def test_pmi_by_hand():
    # 35 words: "hedge" 4 times, "fund" 3 times, and the two together 3 times.
    phrases = Mining(CORPUS, SETTINGS).phrases
    assert list(phrases) == [("hedge", "fund")]
    assert phrases["hedge", "fund"].pmi == pytest.approx(math.log((3 / 35) / (4 / 35 * 3 / 35)))


def test_diff_idf_by_hand():
    mining = Mining(CORPUS, SETTINGS)
    entries = mining.dictionary(1.0).entries
    assert set(entries) == {("hedge",), ("fund",), ("hedge", "fund"), ("grew",)}
    assert entries["hedge",].domain == "money"
    assert entries["hedge",].score == pytest.approx(math.log(5 / (1 + 1)) - math.log(3 / (3 + 1)))
    assert ("hedge",) not in mining.dictionary(1.5).entries


def test_any_word_can_be_looked_up():
    mining = Mining(CORPUS, SETTINGS)
    spreads, cohesion = mining.look_up("Hedge")
    assert [(s.domain, s.inside, s.size, s.outside, s.others) for s in spreads] == [
        ("money", 3, 3, 1, 5),
        ("garden", 1, 5, 3, 3),
    ]
    assert cohesion is None and mining.look_up("unheard") == mining.look_up(" ") == ([], None)
    assert mining.look_up("the hedge")[1].pmi == pytest.approx(math.log(4 * 35 / (8 * 4)))


def test_chinese_words_from_raw_characters():
    corpus = load_corpus(bundled("assets") / "corpus-zh.csv").examples
    found = {
        "".join(phrase)
        for phrase in Mining((d.domain, d.text) for d in corpus).dictionary().entries
    }
    assert {"杠杆", "银行", "路由器", "微信", "饺子"} <= found and not {
        "路由",
        "由器",
        "怎么",
    } & found


def test_one_domain_is_refused():
    with pytest.raises(InputError, match="at least two"):
        Mining(CORPUS[:3], SETTINGS)


def test_the_plot_puts_keywords_above_the_threshold():
    money = [s for s in Mining(CORPUS, SETTINGS).candidates if s.domain == "money"]
    line, failing, passing = frequency_panel(money, 1.5).figure.data
    assert line.y[0] / line.x[0] == pytest.approx(math.exp(1.5))
    assert (passing.x, passing.y) == (pytest.approx((1 / 5,)), pytest.approx((4 / 3,)))
    assert failing.y[0] / failing.x[0] < math.exp(1.5)


def test_the_shipped_chinese_dictionary():
    found = shipped_dictionary("keyword-bert-zh").find(
        "如何扫码加微信，哪些因素会影响中国的GDP，美国的呢"
    )
    assert {"微信", "中国", "美国"} <= {keyword.text for keyword in found}


def test_the_longest_phrase_wins_and_words_are_whole():
    found = Dictionary.of_words(["hedge", "hedge fund", "微信"]).find(
        "A Hedge  Fund, hedges, 加微信"
    )
    assert [(k.text, k.start) for k in found] == [("Hedge  Fund", 2), ("微信", 24)]


def test_accents_match_however_they_are_encoded():
    assert Dictionary.of_words(["café"]).find("A Cafe\u0301")[0].text == "Cafe\u0301"


def test_the_rule_for_names():
    found = Dictionary({}, names=True).find("Where Is Orm? Tell me if I like Tavi.")
    assert [keyword.text for keyword in found] == ["Orm", "Tavi"]


def test_files(tmp_path):
    Dictionary({("hedge", "fund"): Entry("money", 1.5)}, names=True).save(tmp_path / "d.json")
    loaded = Dictionary.load(tmp_path / "d.json")
    assert loaded.entry("Hedge fund") == Entry("money", 1.5) and loaded.names
    (tmp_path / "d.txt").write_bytes("café\r\n\r\nhedge fund\r\n".encode("utf-16"))
    assert set(Dictionary.load(tmp_path / "d.txt").entries) == {("café",), ("hedge", "fund")}


def test_the_shipped_dictionary_is_clean(matcher):
    listed = " ".join(" ".join(phrase) for phrase in matcher.dictionary.entries)
    assert len(matcher.dictionary.entries) > 10_000
    assert not any(stem in listed for stem in ("fuck", "shit", "bitch", "asshole"))


@pytest.mark.parametrize("run", ["样才能", "会影响", "影响了"])
def test_a_chinese_word_with_a_stray_character_is_no_keyword(run):
    assert not may_be_keyword(tuple(run))
    assert all(may_be_keyword(tuple(word)) for word in ("影响", "扫码", "手机壳", "路由器"))
