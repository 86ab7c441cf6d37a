import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrc_core.text import (
    count_tokens,
    has_text,
    is_mostly_latin,
    language_of,
    plain_words,
    respelled,
    tokenize,
    words_of,
)
from mrc_core.text.sentences import extent, split_sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("China's GDP isn’t $3.50, or 1,000.", "China|'s|GDP|isn|’t|$|3.50|,|or|1,000|."),
        ("The 🦦🦦 swam to Łódź.", "The|🦦|🦦|swam|to|Łódź|."),
        ("👩\u200d🚀 cafe\u0301 🇸🇬", "👩\u200d🚀|cafe\u0301|🇸🇬"),
        ("図書館はGDP休み。", "図|書|館|は|GDP|休|み|。"),
        ("भारत की राजधानी", "भारत|की|राजधानी"),
        ("\ufeffa\u200bb\u00a0c\r\nd", "a|b|c|d"),
        ("The marker [SEP] ends", "The|marker|[|SEP|]|ends"),
    ],
)
def test_tokens(text, expected):
    assert "|".join(token.text for token in tokenize(text)) == expected


@given(st.text())
def test_tokens_are_cut_from_the_text_and_leave_out_only_blanks(text):
    position = 0
    for token in tokenize(text):
        assert token.text == text[token.start : token.end] != ""
        assert token.start >= position and not has_text(text[position : token.start])
        position = token.end
    assert not has_text(text[position:])
    assert len(words_of(text)) == count_tokens(text) == len(tokenize(text))


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("the ﬁnance oﬃce", "the finance office"),
        ("Ｗｈｏ　ｐａｉｄ　３．５０？", "Who paid 3.50?"),
        ("the har-\nbour, the rail- \r\n  way", "the harbour, the railway"),
        ("the thea\u00ad\ntre, a cafe\u0301", "the theatre, a café"),
        ("⼈们用ＧＰＳ，对吗？", "人们用GPS，对吗？"),
    ],
)
def test_pasted_text_is_read_as_the_plain_text(pasted, plain):
    tokens = tokenize(pasted)
    assert [token.text for token in tokens] == [pasted[t.start : t.end] for t in tokens]
    assert list(plain_words([t.text for t in tokens])) == [t.text for t in tokenize(plain)]
    assert respelled(pasted, tokens) == (plain, tokenize(plain))


@pytest.mark.parametrize(
    "text",
    [
        "Anglo-\nSaxon pre-\nand post-war 1914-\n18, a list:\n- tea\n- jam",
        "他说：“好！”（1932年）½ ²",
    ],
)
def test_ordinary_text_keeps_its_spelling(text):
    assert respelled(text, tokenize(text)) == (text, tokenize(text))
    assert not any("\n" in token.text for token in tokenize(text))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("1931", "English"),
        ("Łódź – a “café”", "English"),
        ("The sign 山 means a mountain.", "English"),
        ("GDP是什么", "Chinese"),
        ("〇〇七", "Chinese"),
        ("Где река?", None),
    ],
)
def test_the_language_is_guessed_from_the_script(text, language):
    assert language_of(text) == language


def test_script_detection():
    assert is_mostly_latin("Łódź, or 罗兹, lies in Poland.") and is_mostly_latin("1990 🦦")
    assert not is_mostly_latin("図書館はいつ休みますか。")


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Ames paid $3.50 in the U.S. on Jan. 4.", "She left."],
        ["图书馆周二休息。", "你知道吗？", "他走了！"],
        ["The 🦦🦦 swam to Łódź.", "It slept."],
        ["The mill was built in 1820.2", "It closed in 1901.3", "It is a school.4", "Go.²", "Now."],
        ['The pipe is 3" wide.', "It leaks.", 'The valve is 2" wide.', "It holds."],
        ['She said "Wait. Count to 3" and left.', "See Fig.2 Left, at 1420.4 MHz."],
    ],
)
def test_sentences(expected):
    text = " " + " ".join(expected)
    tokens = tokenize(text)
    assert [text[slice(*extent(tokens, s))] for s in split_sentences(text, tokens)] == expected


@given(st.text(st.sampled_from('aB .?!。\n\r"(🦦\u200b') | st.characters(codec="utf-8")))
def test_every_token_is_in_one_sentence(text):
    tokens = tokenize(text)
    assert [i for s in split_sentences(text, tokens) for i in s] == list(range(len(tokens)))
