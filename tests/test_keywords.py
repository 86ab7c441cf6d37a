import math

import pytest

from mrc_core import InputError
from mrc_core.keywords.dictionary import Dictionary, Entry
from mrc_core.keywords.mining import MiningSettings, find_phrases, mine

CORPUS = [
    *[("money", f"the hedge fund {verb} today") for verb in ("rose", "fell", "shut")],
    *[("garden", f"the {noun} grew today") for noun in ("hedge", "bean", "leek", "kale", "pea")],
]
SETTINGS = MiningSettings(min_count=3, min_pmi=2.0, min_diff_idf=1.0)


def test_pmi_by_hand():
    # 35 words: "hedge" 4 times, "fund" 3 times, and the two together 3 times.
    phrases = find_phrases([text.split() for _, text in CORPUS], SETTINGS)
    assert phrases == {("hedge", "fund"): pytest.approx(math.log((3 / 35) / (4 / 35 * 3 / 35)))}


def test_diff_idf_by_hand():
    entries = mine(CORPUS, SETTINGS)
    assert set(entries) == {("hedge",), ("fund",), ("hedge", "fund"), ("grew",)}
    assert entries["hedge",].domain == "money"
    assert entries["hedge",].score == pytest.approx(math.log(5 / (1 + 1)) - math.log(3 / (3 + 1)))


def test_one_domain_is_refused():
    with pytest.raises(InputError, match="at least two"):
        mine(CORPUS[:3], SETTINGS)


def test_the_longest_phrase_wins_and_words_are_whole():
    found = Dictionary.of_words(["hedge", "hedge fund", "微信"]).find(
        "A Hedge  Fund, hedges, 加微信"
    )
    assert [(k.text, k.start) for k in found] == [("Hedge  Fund", 2), ("微信", 24)]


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
