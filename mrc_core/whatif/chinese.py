"""The rules of `perturb` for Chinese, which has no blanks between words and no capital letters.

The names that they add are written alike in Simplified and in Traditional characters.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

import regex

from mrc_core.keywords.word_lists import KINDRED
from mrc_core.text import Token
from mrc_core.text.tagging import chinese_tagged
from mrc_core.text.traditional import simplified

PEOPLE = ("林志明", "周文山", "方小青", "宋子安")
PLACES = ("青山", "白水", "江城", "石坪")
_NAME_TAGS = ("nr", "ns", "nt", "nz")  # jieba's: person, place, organisation, other
_HAN_WORD = regex.compile(r"\p{Han}{2,}")
# Question words, the more particular first, and the false answer that takes the place of each.
_MADE_UP = {
    "为什么|为何|为啥": "",
    "什么时候|什么时间|何时|哪一?年|哪一?天": "1912年",
    "什么地方|哪里|哪儿|何处|何地|哪[个座](?:城市|国家|地方|省)": "{place}",
    "什么人|哪一?位|谁|(?<=叫)什么(?:名字)?": "{person}",
    "多久|多长时间": "47天",
    "多少钱": "47元",
    "多大(?:年纪|年龄|岁数)|(?<=今年)多大": "47岁",
    "多少": "47",
    "(?<=星期)几|(?<=周)几": "六",
    "几(?!乎)": "7",
    "多[高长远深宽]": "47米",
    "有多(?=\\w{1,2}$)|多(?=[大重快]$)": "不太",
    "(?:怎么样|怎样|如何)$": "很好",
    "怎么办": "找朋友",
    "怎么样?|怎样|如何": "靠朋友",
    "哪一?(?=[个种条座家本部项首])": "另一",
    "哪些|什么(?=[^是]\\w)": "别的",
    "什么|啥|哪": "别的东西",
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
        if tag.startswith(_NAME_TAGS) and _HAN_WORD.fullmatch(name) and name not in KINDRED:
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
        (other for other in KINDRED.get(simplified(word), ()) if other not in passage), None
    )


def _with_other_noun(text: str, passage: str) -> str:
    for word, _ in chinese_tagged(text):
        if other := _kindred(word.text, passage):
            return text[: word.start] + other + text[word.end :]
    return text


def distractor(question: str, passage: str, answer: str) -> str:
    """A Chinese question has a statement's order, so a false answer replaces its question word."""
    question = question.strip().rstrip("？?。.！! 呢啊").removeprefix("请问")
    question = re.sub("^什[么麼]是(.+)", r"\1是什么", question)
    made_up, parts = None, [question]
    for pattern, false_answer in _MADE_UP.items():
        if found := [match.span() for match in re.finditer(pattern, simplified(question))]:
            borders = [0, *chain.from_iterable(found), len(question)]
            parts = [question[start:end] for start, end in pairwise(borders)][::2]
            person, place = (unused_names([passage, question], kind)[-1] for kind in (True, False))
            made_up = false_answer.format(person=person, place=place)
            break
    if made_up == "别的东西":
        made_up = _kindred(answer, passage) or made_up
    taken = [passage, question, made_up or ""]
    changed = [_altered(part, taken) for part in parts]
    if changed == parts:
        changed = [_with_other_noun(part, passage) for part in parts]
    statement = (made_up or "").join(changed)
    if made_up == "":
        statement += "，原因是大雨"
    elif made_up is None:
        verdict = "“都不是”" if "还是" in simplified(question) else "否定的"
        statement = f"“{statement}？”的答案是{verdict}"
    if changed == parts:  # nothing could be changed, so it is said of a story
        statement = f"在{unused_names(taken, people=True)[0]}的故事中，{statement}"
    return f"{statement}。"
