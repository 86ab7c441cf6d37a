"""Yes-or-no questions, which a reader that marks words cannot answer.

They are told by their grammar. In doubt a question is taken for an open one, since a span is then
still shown.
"""

import re

import numpy as np
from numpy.typing import NDArray

from mrc_core.notices import Notice
from mrc_core.predictors.query import Query
from mrc_core.text.sentences import sentence_extents
from mrc_core.trace.results import Span

YES_OR_NO = Notice(
    "yes-no-question",
    "This is a yes-or-no question, and this reader can only mark words of the passage. It marks "
    "the evidence; the yes or no is for you to read there.",
)

_VERB = (
    r"(?:(?:is|are|was|were|do|does|did|has|have|had|could|would|should|must)(?:n'?t)?"
    r"|am|can|cannot|can'?t|will|won'?t|shall|may|might)"
)
_OPENING = r"(?:according|based|in|on|at|for|from|if|when|after|before|during|since|given|hi|hello)"
_ENGLISH = re.compile(
    rf"""(?:^|[.!?:]\s)\W*(?:(?:so|and|but),?\s)?(?:{_OPENING}\b[^,.!?]*,\s?)?{_VERB}\s[^.!?]
    | ,\s?(?:{_VERB}\s(?:i|you|he|she|it|we|they|there)|right|correct)\W*$  # ..., isn't it?
    | \b(?:yes\sor\sno|true\sor\sfalse)\b""",
    re.VERBOSE,
)
_OPEN_ENGLISH = re.compile(
    r"""\b(?:what|which|how|why|whom|whose)\b
    | ^\W*(?:who|where)\b | \b(?:who|where|when)\W*$
    | \b(?:you|anyone|someone)\s(?:please\s)?  # Can you tell me who...?
      (?:tell|know|name|say|list|give|find|show|explain|describe|identify|remember)\b
      (?!(?:\sme|\sus)?\s(?:if|whether)\b)
    | (?<!\bany)(?<!\byes)(?<!\btrue)\sor\s(?!not\b)  # Is it red or blue?""",
    re.VERBOSE,
)
_CHINESE = re.compile(r"(?:[吗嗎吧]|[了有][么麼]|[没沒]有|[没沒不])\W*$|[是能可]否|(\w)[不没沒]\1")
_OPEN_CHINESE = re.compile(
    r"[谁誰哪怎啥]|什[么麼]|[几幾](?!乎)|多[少久长長大高远遠]|(?<!任)何|[还還]是(?!不)"
)


def is_yes_or_no(question: str) -> bool:
    """True for an English or Chinese question whose answer is yes or no.

    >>> is_yes_or_no("Is the mill old?"), is_yes_or_no("Is the mill old or new?")
    (True, False)
    """
    text = " ".join(question.lower().replace("’", "'").split())
    if _CHINESE.search(text):
        return not _OPEN_CHINESE.search(text)
    return bool(_ENGLISH.search(text)) and not _OPEN_ENGLISH.search(text)


def evidence(query: Query, start: NDArray[np.float32], end: NDArray[np.float32]) -> Span:
    """The sentence that most probably holds the reader's start and end, with that probability."""
    tokens = query.context_tokens
    extents = [(sentence.start, sentence.end) for sentence in query.sentences if sentence.kept]
    extents = extents or sentence_extents(query.context, tokens)
    firsts = np.searchsorted([token.start for token in tokens], [first for first, _ in extents])
    scores = np.add.reduceat(start, firsts) * np.add.reduceat(end, firsts)
    first, stop = extents[int(scores.argmax())]
    return Span(query.context[first:stop], first, stop, min(float(scores.max()), 1.0))
