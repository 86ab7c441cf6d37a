"""The columns of a table of results, and the causes and tags that its rows can have."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

from mrc_core.language import translatable

Row = dict[str, Any]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Share = Annotated[float, Meta(ge=0, le=1.001)]

LABEL_PROBLEM = translatable("label problem")
NO_PREDICTION = translatable("no prediction")
SHOULD_ABSTAIN = translatable("should have abstained")
DROPPED = translatable("evidence dropped by the selector")
GOLD_TOO_LONG = translatable("gold longer than the span limit")
SHOULD_ANSWER = translatable("should not have abstained")
TOO_LONG = translatable("span too long")
TOO_SHORT = translatable("span too short")
SHIFTED = translatable("span shifted")
NOT_EXTRACTED = translatable("prediction not in the passage")
WRONG_SPAN = translatable("right sentence, wrong span")
WRONG_SENTENCE = translatable("wrong sentence")
FALSE_MATCH = translatable("false match")
MISSED_MATCH = translatable("missed match")
SECOND = translatable("right candidate second")
LOWER = translatable("right candidate lower")
OTHER_WORDS = translatable("right answer in other words")
NOT_RETRIEVED = translatable("evidence not retrieved")
WRONG_PASSAGE = translatable("retrieved, but another passage used")
UNSUPPORTED = translatable("answer found in no passage")
REFUSAL = translatable("refusal")
YES_OR_NO = translatable("yes-or-no question")
UNDECIDED = translatable("undecided")
MISREAD = translatable("right passage, wrong answer")
WRONG_ANSWER = translatable("wrong answer")
UNSUPPORTED_SENTENCE = translatable("unsupported sentence")

# A failure gets the first cause whose rule holds.
CAUSES = {
    UNDECIDED: translatable(
        "The judge is unsure whether the answer is right. A person should look."
    ),
    OTHER_WORDS: translatable(
        "It is no exact match, but it gives the gold answer, or declines where none exists."
    ),
    NOT_RETRIEVED: translatable("None of the passages supports the gold answer."),
    LABEL_PROBLEM: translatable("No gold answer occurs in the passage."),
    NO_PREDICTION: translatable("The predictions file or the log has no answer for this question."),
    SHOULD_ABSTAIN: translatable("The question has no answer, but one was given."),
    DROPPED: translatable("No gold answer lies wholly in the sentences that were kept."),
    GOLD_TOO_LONG: translatable("Every gold answer has more words than the reader may mark."),
    REFUSAL: translatable(
        "The question has an answer, but the response is empty or declines to give one."
    ),
    SHOULD_ANSWER: translatable("The question has an answer, but none was given."),
    YES_OR_NO: translatable("The gold answer is yes or no, which no passage spells out."),
    TOO_LONG: translatable("The prediction holds a whole gold answer, and more."),
    TOO_SHORT: translatable("The prediction is a part of a gold answer."),
    SHIFTED: translatable("The prediction overlaps a gold answer, and neither holds the other."),
    UNSUPPORTED: translatable(
        "No passage holds most of the words that the answer adds to the question."
    ),
    NOT_EXTRACTED: translatable("The prediction is not a stretch of the passage."),
    WRONG_PASSAGE: translatable(
        "One passage holds a gold answer, but the prediction comes from another."
    ),
    MISREAD: translatable("The answer draws on a passage with the evidence, but is wrong."),
    WRONG_ANSWER: translatable("The answer is wrong, and the file has no passages to show why."),
    UNSUPPORTED_SENTENCE: translatable(
        "There is no gold answer, and no passage supports one of the response's sentences."
    ),
    WRONG_SPAN: translatable(
        "The prediction misses every gold answer, but shares a sentence with one."
    ),
    WRONG_SENTENCE: translatable("The prediction lies in a sentence without a gold answer."),
    FALSE_MATCH: translatable("The texts are labelled different, but were called the same."),
    MISSED_MATCH: translatable("The texts are labelled the same, but were called different."),
    SECOND: translatable("One wrong candidate scores at least as high as the best right one."),
    LOWER: translatable("Several wrong candidates score at least as high as the best right one."),
}

# The error types of the BiDAF paper (table 4) and of the Minimal Context paper (table 2).
PAPER_TAGS = (
    translatable("imprecise boundaries"),
    translatable("syntactic complication or ambiguity"),
    translatable("paraphrase"),
    translatable("external knowledge"),
    translatable("multi-sentence"),
    translatable("tokenisation"),
    translatable("right but worded differently"),
    translatable("imprecise span"),
    translatable("complex semantics"),
    translatable("unanswerable from the paragraph"),
)


class _Common(TypedDict):
    row: Count
    cause: str
    question_word: str
    overlap: Share  # of the question's content words, those that the other text has too
    unknown_words: NotRequired[Count]
    notices: NotRequired[list[str]]  # the model's, each a `Notice`


class Claim(TypedDict):
    """What the judge made of one sentence of a response. Ranges are [start, end]."""

    start: Count
    end: Count
    support: Share | None  # None if it claims nothing, or there are no passages
    stance: Literal["supported", "contradicted", "unsupported", "none"]
    sources: list[list[Count]]  # in the passages: what supports or contradicts it, or comes nearest
    wrong_citations: list[list[Count]]  # in the response
    hypothesis: str  # the sentence as the entailment model was given it


class ReadingRow(_Common):
    id: str
    question: str
    gold: list[str]
    prediction: str
    exact_match: Share | None
    f1: Share | None
    contains: NotRequired[Share | None]  # from here to `claims`, only for answers in free text
    correct: NotRequired[bool | None]
    correct_probability: NotRequired[Share | None]
    undecided: NotRequired[bool]
    refusal: NotRequired[bool]
    evidence_retrieved: NotRequired[bool | None]
    support: NotRequired[Share | None]
    unsupported: NotRequired[list[str]]
    judge: NotRequired[str]
    claims: NotRequired[list[Claim]]
    f1_counts: str  # the scoring rule: see `causes.scoring_rule`
    answerable: bool | None
    start: Count | None
    end: Count | None
    score: NotRequired[Share | None]
    no_answer_probability: NotRequired[Share | None]
    gold_start: Count | None
    gold_end: Count | None
    gold_rank: NotRequired[Count | None]
    gold_probability: NotRequired[Share | None]
    sentences_kept: NotRequired[Count]
    answer_type: str
    answer_length: Count | None
    passage_length: Count
    passage_count: NotRequired[Count]  # this and the next two only for a list of passages
    evidence_rank: NotRequired[Count | None]  # the first passage with a gold answer, from 1
    used_rank: NotRequired[Count | None]  # the passage that the prediction comes from
    context: NotRequired[str]


class SelectionRow(_Common):
    id: str
    question: str
    sentence: str
    top1: Share | None
    map: Share | None
    passage_length: Count


class MatchingRow(_Common):
    text_a: str
    text_b: str
    label: Count | None
    prediction: Count
    score: NotRequired[Share]
    cosine: NotRequired[float]  # in place of `score`, from a model that gives no probability
    accuracy: Share | None
    pair_length: Count


class RankingRow(_Common):
    id: str
    question: str
    best: str
    gold: str
    map: Share | None
    mrr: Share | None
    p_at_1: Share | None
    gold_rank: Count | None
    candidates: Count


class RefusedRow(TypedDict):
    """Stands for an example that the model would not take."""

    row: Count
    refused: str


ROW_TYPES: dict[str, Any] = {
    "reading": ReadingRow,
    "selection": SelectionRow,
    "matching": MatchingRow,
    "ranking": RankingRow,
}
_OWN = {name for kind in (*ROW_TYPES.values(), RefusedRow) for name in kind.__annotations__}
_ADDED_LATER = (
    "tags",
    "note",
    "outcome",
    "other",
    "confidence",
    "verdict",
    "corrected",
    "uncorrected",
)
OWN_COLUMNS = frozenset({*_OWN, *_ADDED_LATER})
# pandas holds these as floats once a row lacks one.
WHOLE_NUMBERS = (
    *("start", "end", "gold_start", "gold_end", "gold_rank", "answer_length", "label"),
    *("passage_count", "evidence_rank", "used_rank"),
)
# Columns that earlier stored formats lacked, so a user's column may have the name. A user's
# values are always text, and these never are.
_NEVER_TEXT = frozenset(
    {"contains", "no_answer_probability", "passage_count", "evidence_rank", "used_rank", "cosine"}
    | {"correct", "correct_probability", "undecided", "refusal", "evidence_retrieved", "support"}
    | {"unsupported", "claims"}
)


def users_column(name: str) -> str:
    """What a column of the user's file is called among ours."""
    return f"file_{name}" if name in OWN_COLUMNS else name


def upgraded(row: Row) -> Row:
    """A stored row, with a user's column renamed if one of ours has since taken its name."""
    taken = {name for name in _NEVER_TEXT.intersection(row) if isinstance(row[name], str)}
    if not isinstance(row.get("claims"), list):  # no judge has seen it
        taken |= row.keys() & {"judge"}
    taken |= {name for name in ("corrected", "uncorrected") if isinstance(row.get(name), str)}
    if not taken:
        return row
    return {users_column(name) if name in taken else name: value for name, value in row.items()}
