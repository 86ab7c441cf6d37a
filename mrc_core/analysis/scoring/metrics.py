"""Scores as the data sets' official scripts give them, and intervals around their means."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrc_core.notices import Notice
from mrc_core.text import is_korean, is_unspaced, is_word, language_of, words_of
from mrc_core.text.spelling import plain_spelling

# The rules for exact match and F1, by the names that stored rows hold.
WORDS = "words"
CHARACTERS = "characters"
KOREAN = "korean"
CMRC = "cmrc"
HOTPOTQA = "hotpotqa"

_RULE_NOTICES = {
    CHARACTERS: Notice(
        "rule-characters",
        "For answers written without spaces, F1 counts the characters shared in any order, and "
        "both it and exact match ignore punctuation.",
    ),
    CMRC: Notice("rule-cmrc", "Exact match and F1 follow CMRC 2018's script."),
    HOTPOTQA: Notice("rule-hotpotqa", "Exact match and F1 follow HotpotQA's script."),
    KOREAN: Notice(
        "rule-korean",
        "F1 is character F1, since the answers are Korean. Both scores follow KorQuAD's script.",
    ),
}
FREE_TEXT_SHARE = 0.2  # of answers that are no stretch of their passage

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_KOREAN_BRACKETS = str.maketrans(dict.fromkeys("'\"《》<>〈〉()‘’", " "))
_CMRC_PUNCTUATION = str.maketrans("", "", "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』")
_CMRC_TOKEN = re.compile(r"[\u4e00-\u9fa5]|[,.]?[^\s\u4e00-\u9fa5,.()%]+(?:[,.]\d+)*|\S")
_ARTICLES = re.compile(r"\b(a|an|the)\b")
_VARIANT = re.compile(r"-high-conf.*")  # what AddSent adds to a question's id


def official_tokens(text: str) -> list[str]:
    """Lower case, without ASCII punctuation or English articles, split at spaces."""
    return _ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split()


def character_tokens(text: str) -> list[str]:
    """For Chinese and Japanese: each character counts, and a Latin word or number counts once."""
    return [word for word in words_of(text) if is_word(word)]


def korean_tokens(text: str) -> list[str]:
    """KorQuAD's words. Its exact match compares these, and its F1 their characters."""
    return text.translate(_KOREAN_BRACKETS).lower().translate(_PUNCTUATION).split()


def cmrc_tokens(text: str) -> list[str]:
    """CMRC 2018's: each Chinese character, and the words between them."""
    return _CMRC_TOKEN.findall(text.lower().translate(_CMRC_PUNCTUATION))


_TOKENS = {
    WORDS: official_tokens,
    HOTPOTQA: official_tokens,
    CHARACTERS: character_tokens,
    KOREAN: korean_tokens,
    CMRC: cmrc_tokens,
}


def rule_for(texts: Sequence[str]) -> str:
    """The rule for the language that the texts of one row are in. For English it is SQuAD's."""
    text = " ".join(texts)
    if language_of(text) == "English":
        return WORDS
    if is_korean(text):
        return KOREAN
    return CHARACTERS if is_unspaced(text) else WORDS


def rule_notice(rule: str) -> Notice | None:
    """What to say of a rule that is not SQuAD's."""
    return _RULE_NOTICES.get(rule)


def answer_scores(predicted: str, golds: Sequence[str], rule: str = WORDS) -> tuple[float, float]:
    """Exact match and F1, from 0 to 1, against the best gold. No golds means unanswerable."""
    split = _TOKENS[rule]
    guess = split(predicted)
    truths = [truth for truth in map(split, golds) if truth] or [[]]
    return float(guess in truths), max(_f1(guess, truth, rule) for truth in truths)


def _f1(guess: Sequence[str], truth: Sequence[str], rule: str) -> float:
    is_polar = any(side in (["yes"], ["no"], ["noanswer"]) for side in (guess, truth))
    if not truth or not guess or (rule == HOTPOTQA and is_polar):
        return float(truth == guess)
    if rule == KOREAN:
        guess, truth = "".join(guess), "".join(truth)
    if rule == CMRC:  # only the longest shared run counts
        shared = SequenceMatcher(None, guess, truth, autojunk=False).find_longest_match().size
    else:
        shared = (Counter(guess) & Counter(truth)).total()
    return 2 * shared / (len(guess) + len(truth))


def lenient_tokens(text: str) -> list[str]:
    """What `contains` compares: words in one spelling, with numbers as digits and no articles."""
    # Imported here, since only free text needs their tables.
    from mrc_core.text.numbers import in_digits

    return _plain_tokens(in_digits(_plain_text(text)))


def _plain_text(text: str) -> str:
    from mrc_core.text.traditional import simplified

    text = re.sub(r"(?<=\b\w)\.(?=[^\W\d]\b)", "", text)  # U.S. is US
    return "".join(map(simplified, plain_spelling(text).lower()))


def _plain_tokens(text: str) -> list[str]:
    words = [word for word in character_tokens(text) if word != "percent"]
    without_articles = [word for word in words if word not in ("a", "an", "the")]
    return without_articles or words


def holds_run(outer: Sequence[str], inner: Sequence[str]) -> bool:
    return bool(inner) and f" {' '.join(inner)} " in f" {' '.join(outer)} "


def contains(answer: str, golds: Sequence[str]) -> float:
    """1 if the answer holds a gold one, as consecutive `lenient_tokens`, and else 0.

    No golds means unanswerable, for which only an empty answer is right.
    """
    if not golds:
        return float(not answer.strip())
    said = lenient_tokens(answer)
    for gold in golds:
        wanted = lenient_tokens(gold)
        if holds_run(said, wanted) or answer.strip() == gold.strip():
            return 1.0
        # A numeral that ends a name, as in 张三, may have run into the word after it.
        is_number = all(token[0].isdigit() for token in wanted[:1])
        as_written = _plain_tokens(_plain_text(gold))
        if not is_number and holds_run(_plain_tokens(_plain_text(answer)), as_written):
            return 1.0
    return 0.0


def is_free_text(answers: Iterable[str], contexts: Iterable[str]) -> bool:
    """True if a system's answers are often no stretch of their passages, in any case or spacing."""
    extracted = []
    for answer, context in zip(answers, contexts, strict=True):
        if answer.strip():
            extracted.append(answer in context or _squeezed(answer) in _squeezed(context))
    return extracted.count(False) > FREE_TEXT_SHARE * len(extracted)


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def worst_variants(ids: Iterable[str], f1: Iterable[float]) -> list[int]:
    """The positions of the rows that AddSent's script scores; none if no id is a variant's.

    It takes each question's variant with the lowest F1, or the question itself if it has none.
    """
    worst: dict[str, tuple[bool, float, int]] = {}
    has_variants = False
    for position, (key, score) in enumerate(zip(ids, f1, strict=True)):
        original = _VARIANT.sub("", key)
        has_variants = has_variants or original != key
        standing = (original == key, score, position)
        worst[original] = min(worst.get(original, standing), standing)
    return sorted(position for _, _, position in worst.values()) if has_variants else []


def ranking_scores(scores: Sequence[float], right: Sequence[bool]) -> dict[str, float | None]:
    """One list's average precision, reciprocal rank and P@1; None if nothing in it is right.

    Ties count against the right items, so list order can never help.
    """
    best_first = sorted(range(len(scores)), key=lambda i: (-scores[i], right[i]))
    ranks = np.array([rank for rank, i in enumerate(best_first, 1) if right[i]])
    if not len(ranks):
        return dict.fromkeys(("map", "mrr", "p_at_1"))
    precision = float(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return {"map": precision, "mrr": 1 / int(ranks[0]), "p_at_1": float(ranks[0] == 1)}


def bootstrap_interval(
    values: Sequence[float] | NDArray[Any], resamples: int = 2000
) -> tuple[float, float]:
    """A seeded 95% interval for the mean. Pass per-row differences for a paired interval."""
    rng = np.random.default_rng(0)
    distinct, counts = np.unique(values, return_counts=True)
    draws = rng.multinomial(len(values), counts / len(values), size=resamples)
    low, high = np.percentile(draws @ distinct / len(values), [2.5, 97.5])
    return float(low), float(high)
