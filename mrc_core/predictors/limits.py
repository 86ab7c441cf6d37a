"""What a request may ask of a model, and what it will cost.

Cost is counted in tokens. A model encodes each token of both texts, and compares each token of
one with each of the other; `CELLS_PER_TOKEN` such comparisons cost about as much as one token.
"""

from collections.abc import Sequence

from mrc_core.errors import InputError
from mrc_core.text import words_of

MAX_TOP_K = 100_000
MAX_CANDIDATES = 20_000
MAX_CANDIDATE_CHARACTERS = 5_000_000  # all candidates together
MAX_TRACE_CELLS = 10_000_000  # question tokens times passage tokens

CELLS_PER_TOKEN = 32
QUICK_CHARACTERS = 3_000
QUICK_COST = 3_000


def pair_cost(question_tokens: int, text_tokens: int) -> int:
    """The cost of one row of a batch: that of whichever part is dearest."""
    return max(question_tokens, text_tokens, question_tokens * text_tokens // CELLS_PER_TOKEN)


def is_quick(question: str, texts: Sequence[str]) -> bool:
    """True if a shipped model reads a question against all these texts in a moment."""
    if len(question) + sum(map(len, texts)) > QUICK_CHARACTERS:
        return False
    asked = len(words_of(question))
    return sum(pair_cost(asked, len(words_of(text))) for text in texts) <= QUICK_COST


def check_candidates(candidates: Sequence[str]) -> None:
    """Refuse more candidates than one ranking takes, before any of them is read."""
    if len(candidates) > MAX_CANDIDATES:
        raise InputError(
            "There are {count:,} candidates; the limit is {limit:,}. Rank them in parts.",
            count=len(candidates),
            limit=MAX_CANDIDATES,
        )
    characters = sum(len(text) for text in candidates if isinstance(text, str))
    if characters > MAX_CANDIDATE_CHARACTERS:
        raise InputError(
            "The candidates have {characters:,} characters in all; the limit is {limit:,}. Rank "
            "them in parts.",
            characters=characters,
            limit=MAX_CANDIDATE_CHARACTERS,
        )


def check_trace_size(question_tokens: int, passage_tokens: int) -> None:
    """Refuse to record a matrix of every passage token by every question token if it is vast."""
    cells = question_tokens * passage_tokens
    if cells > MAX_TRACE_CELLS:
        raise InputError(
            "A question of {question_tokens:,} words on a passage of {passage_tokens:,} makes "
            "{cells:,} cells to show; the limit is {limit:,}. Shorten either.",
            question_tokens=question_tokens,
            passage_tokens=passage_tokens,
            cells=cells,
            limit=MAX_TRACE_CELLS,
        )
