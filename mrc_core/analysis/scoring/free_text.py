"""What a written answer says, judged by its words alone: whether it declines, and its source."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mrc_core.analysis.scoring.metrics import lenient_tokens
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import Token, has_text, is_unspaced, tokenize

_NOT = r"(?:\bnot|n['’]t|cannot)"
_REFUSAL = re.compile(
    rf"""
      \bI\s+(?:do\s*)?{_NOT}\s+(?:know|have)\b
    | \bI(?:\s+am|['’]m)\s+(?:not\s+(?:sure|able)|unsure|sorry)\b
    | (?:(?:can|could)\s*{_NOT}|can['’]t|cannot|unable\s+to|(?:not\s+|im)possible\s+to)
      \s+(?:be\s+)?(?:answer|determin|find|found|tell|say|provide|help)
    | {_NOT}\s+(?:(?:explicitly|directly|clearly|been)\s+)?
      (?:mention|specif|state[ds]?\b|say\b|provided?\b|given\b|contain\s+(?:any|the|enough|info))
    | \b(?:no|not\s+enough|insufficient)\s+(?:\w+\s+)?(?:information|mention|answer|context)\b
    | \bnot\s+(?:found\s+)?in\s+the\s+(?:\w+\s+)?(?:passage|context|text|document|article)
    | \bunanswerable\b
    | ^\W*(?:unknown|n/a|not\s+(?:found|known|available))\W*$
    | 不知道|不清楚|抱歉|[无無]法(?:回答|[确確]定|判[断斷]|得知|找到|提供)|信息不足|資訊不足
    | (?:[没沒]有?|未)(?:提到|提及|找到|[说說]明|提供|[给給]出|相[关關])
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Words with which a response speaks of its sources, and not of the world.
_FRAMING = frozenset(
    lenient_tokens(
        "according based provided given retrieved context passage passages text document "
        "documents article information answer question states says mentions mentioned "
        "根据文中答案 據"
    )
)
_STEM = 5  # letters by which "opened" is taken for a word of "When did it open?"


def is_refusal(answer: str) -> bool:
    """True for an empty answer, and for one with a phrase such as "I don't know"."""
    return not has_text(answer) or _REFUSAL.search(answer) is not None


def _is_asked(word: str, asked: Sequence[str]) -> bool:
    if word.isdigit() or len(word) < _STEM - 1:
        return word in asked
    return any(len(other) >= _STEM - 1 and word.startswith(other[:_STEM]) for other in asked)


def _names(answer: str) -> set[str]:
    """Capitalised words that do not begin a sentence."""
    names = set()
    for before, token in pairwise((Token(".", 0, 0), *tokenize(answer))):
        if token.text[0].isupper() and before.text not in ".?!":
            names.update(lenient_tokens(token.text))
    return names


def key_words(answer: str, question: str) -> set[str]:
    """What an answer adds to its question: names and numbers or, failing those, content words."""
    asked = lenient_tokens(question)
    uncited = re.sub(r"\[\d+\]|(?i:passage|document|source) \d+", " ", answer)
    added = {
        word
        for word in lenient_tokens(uncited)
        if word not in FUNCTION_WORDS and word not in _FRAMING and not _is_asked(word, asked)
    }
    names = _names(uncited)
    specific = {word for word in added if word in names or word[0].isdigit()}
    if is_unspaced(answer):  # its names have no capitals, so they are among the other words
        return added
    return specific or added


def share_held(words: set[str], text: str) -> float:
    """The share of the words that a text holds."""
    return len(words.intersection(lenient_tokens(text))) / max(len(words), 1)
