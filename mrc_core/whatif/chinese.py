"""The rules of `perturb` for Chinese, which has no blanks between words and no capital letters.

The names that they add are written alike in Simplified and in Traditional characters.
"""

import re
from collections.abc import Sequence

import regex

from mrc_core.keywords.word_lists import KINDRED
from mrc_core.text import Token
from mrc_core.text.tagging import chinese_tagged, plain_chinese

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
    ("哪一?[个些种条座家本]|什么(?=[^是]\\w)", "which"),
    ("什么|啥|哪", "what"),
)
_MADE_UP = {
    "when": "1912年",
    "how long": "47天",
    "how many": "47",
    "how large": "47米",
    "how": "靠朋友",
    "why": "",
    "what": "别的东西",
}


def long_words(text: str) -> list[Token]:
    """The words of two or more Chinese characters."""
    return [word for word, _ in chinese_tagged(text) if _HAN_WORD.fullmatch(word.text)]


def names_in(text: str) -> dict[str, bool]:
    """Each name, in order, and whether it is a person's."""
    names = {}
    for word, tag in chinese_tagged(text):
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


def _kindred(word: str, passage: str) -> str | None:
    """Another thing of the same sort that the passage does not name."""
    return next(
        (other for other in KINDRED.get(plain_chinese(word), ()) if other not in passage), None
    )


def _with_other_noun(text: str, passage: str) -> str:
    for word, _ in chinese_tagged(text):
        if other := _kindred(word.text, passage):
            return text[: word.start] + other + text[word.end :]
    return text


def distractor(question: str, passage: str, answer: str) -> str:
    """Chinese asks in place, so a made-up answer goes where the question word stood."""
    question = question.strip().rstrip("？?。.！! 呢啊").removeprefix("请问")
    question = re.sub("^什[么麼]是(.+)", r"\1是什么", question)
    kind = ""
    before, after = question, ""
    for pattern, name in _ASKING:
        if asking := re.search(pattern, plain_chinese(question)):
            kind = name
            before, after = question[: asking.start()], question[asking.end() :]
            break
    name = unused_names([passage, question], people=kind == "who")[-1]
    made_up = {**_MADE_UP, "who": name, "where": name, "which": f"{name}的", "": ""}[kind]
    if kind == "what":
        made_up = _kindred(answer, passage) or made_up
    if kind == "how" and not after:  # it asks what something is like
        made_up = "很好"
    taken = [passage, question, made_up]
    changed = (_altered(before, taken), _altered(after, taken))
    if changed == (before, after):
        changed = (_with_other_noun(before, passage), _with_other_noun(after, passage))
    statement = f"{changed[0]}{made_up}{changed[1]}"
    if kind == "why":
        statement += "，原因是大雨"
    elif not kind:
        statement = f"“{statement}？”的答案是否定的"
    if changed == (before, after):  # nothing could be changed, so it is said of a story
        statement = f"在{unused_names(taken, people=True)[0]}的故事中，{statement}"
    return f"{statement}。"
