"""The properties of an example that results are sliced by."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from mrc_core.analysis.columns import Row, users_column
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import is_word, tokenize, words_of
from mrc_core.whatif.perturb import answer_type, question_word

Knows = Callable[[str], bool] | None


@lru_cache(maxsize=4)
def _words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(text) if is_word(word))


def word_count(text: str) -> int:
    """Each Chinese or Japanese character counts as a word."""
    return len(_words(text))


def facets(question: str, other: str, answer: str, knows: Knows) -> Row:
    """Overlap is with `other`; unknown words are counted in the question and `answer`."""
    asked = words_of(question)
    content = {word for word in asked if is_word(word) and word not in FUNCTION_WORDS}
    shared = len(content.intersection(_words(other))) / max(len(content), 1)
    row: Row = {"question_word": question_word(asked), "overlap": round(shared, 4)}
    if knows:
        words = {token.plain for token in tokenize(f"{question} {answer}") if is_word(token.text)}
        row["unknown_words"] = sum(not knows(word) for word in words)
    return row


def answer_facets(gold: str | None) -> Row:
    """None is a question without a gold answer, and "" one that cannot be answered."""
    if gold is None:
        return {"answer_type": "", "answer_length": None}
    length = sum(is_word(word) for word in words_of(gold))
    return {"answer_type": answer_type(gold), "answer_length": length or None}


def users_columns(extras: Mapping[str, str]) -> Row:
    return {users_column(name): value for name, value in extras.items()}
