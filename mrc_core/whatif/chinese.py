"""The rules of `perturb` for Chinese, which has no blanks between words and no capital letters.

Every word that they add is written alike in Simplified and in Traditional characters.
"""

import re
from collections.abc import Sequence

import regex

from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import Token
from mrc_core.text.traditional import simplified

PEOPLE = ("林志明", "周文山", "方小青", "宋子安")
PLACES = ("青山", "白水", "江城", "石坪")
_NAME_TAGS = ("nr", "ns", "nt", "nz")  # jieba's: person, place, organisation, other
_HAN_WORD = regex.compile(r"\p{Han}{2,}")
# Question words, longer ones first, and what each is replaced by in a statement.
_ASKING = (
    ("为什么|为何|为啥", "why"),
    ("什么时候|什么时间|何时|哪一?年|哪一?天", "when"),
    ("什么地方|哪里|哪儿|何处|何地|哪[个座](?:城市|国家|地方|省)", "where"),
    ("什么人|哪一?位|谁", "who"),
    ("多久|多长时间", "how long"),
    ("多少|几(?!乎)", "how many"),
    ("多[高长远深宽大]", "how large"),
    ("怎么样|怎么|怎样|如何", "how"),
    ("哪一?[个些种]|什么|啥|哪", "what"),
)
_MADE_UP = {
    "when": "1912年",
    "how long": "47天",
    "how many": "47",
    "how large": "47米",
    "how": "用竹子",
    "why": "",
    "what": "竹子",
}


def plain(text: str) -> str:
    """The text in Simplified characters, at the same length."""
    return "".join(map(simplified, text))


def tagged_words(text: str) -> list[tuple[Token, str]]:
    """Each word as it is written in the text, with jieba's part of speech."""
    import rjieba  # its dictionary takes a moment to load, which English text is spared

    words = []
    start = 0
    for word, tag in rjieba.tag(plain(text.encode(errors="replace").decode())):
        end = start + len(word)
        words.append((Token(text[start:end], start, end), tag))
        start = end
    return words


def long_words(text: str) -> list[Token]:
    """The words of two or more Chinese characters."""
    return [word for word, _ in tagged_words(text) if _HAN_WORD.fullmatch(word.text)]


def names_in(text: str) -> dict[str, bool]:
    """Each name, in order, and whether it is a person's."""
    names = {}
    for word, tag in tagged_words(text):
        # A name that jieba has to guess may take in the verb after it.
        name = word.text.rstrip("有是在的和")
        if tag.startswith(_NAME_TAGS) and _HAN_WORD.fullmatch(name):
            names[name] = tag.startswith("nr")
    return names


def unused_names(texts: Sequence[str], people: bool) -> list[str]:
    names = PEOPLE if people else PLACES
    return [name for name in names if not any(name in text for text in texts)] or [names[0]]


def _altered(text: str, taken: Sequence[str]) -> str:
    """A question's text with its names and numbers changed."""
    for number, (name, is_person) in enumerate(names_in(text).items()):
        options = unused_names(taken, is_person)
        text = text.replace(name, options[number % len(options)])
    return re.sub(r"[0-9]{1,9}", lambda digits: str(int(digits[0]) + 3), text)


def _with_other_noun(text: str) -> str:
    """The text with its last noun, or else its last topical word, replaced."""
    words = [
        (word, tag)
        for word, tag in tagged_words(text)
        if word.text.isalpha() and plain(word.text) not in FUNCTION_WORDS
    ]
    nouns = [word for word, tag in words if tag.startswith("n")] or [word for word, _ in words]
    if not nouns:
        return text
    return f"{text[: nouns[-1].start]}木船{text[nouns[-1].end :]}"


def distractor(question: str, passage: str) -> str:
    """Chinese asks in place, so a made-up answer goes where the question word stood."""
    question = question.strip().rstrip("？?。.！! 呢吗嗎啊")
    kind = "what"
    before, after = f"{question}是", ""
    for pattern, name in _ASKING:
        if asking := re.search(pattern, plain(question)):
            kind = name
            before, after = question[: asking.start()], question[asking.end() :]
            break
    if kind in ("who", "where"):
        made_up = unused_names([passage, question], people=kind == "who")[-1]
    else:
        made_up = _MADE_UP[kind]
    taken = [passage, question, made_up]
    changed = (_altered(before, taken), _altered(after, taken))
    if changed == (before, after):
        changed = (_with_other_noun(before), after)
    if changed == (before, after):
        changed = (before, _with_other_noun(after))
    reason = "，原因是大雨" if kind == "why" else ""
    return f"{changed[0]}{made_up}{changed[1]}{reason}。"
