"""What a field is for. Views, Compare and the test of attention find their fields by this."""

from typing import Literal

Role = Literal[
    "attention",  # weights by which the model takes in words
    "similarity",  # scores between words, which stand in for attention where a model has none
    "terms",  # one for each pair of words, which add up to the score
    "gate",  # how much of each word a later reading keeps
    "movement",  # how far a later reading moved each word's encoding
    "mask",  # which words may attend to which
    "start",
    "end",
    "spans",
    "sentences",  # a selector's score for each sentence
    "detail",  # recorded for lessons and programs; it gets no view of its own
]

WORD_PAIRS = ("context", "question")
SELF_ATTENTION = ("layer", "head", "token", "token")
HEAD_ATTENTION = ("head", "token", "token")
INTERACTION = ("slice", "question", "candidate")

# The fields of the shipped models, whose trace files hold no roles.
_SHIPPED: dict[tuple[str, tuple[str, ...]], Role] = {
    ("similarity", WORD_PAIRS): "similarity",
    ("row_max", ("context",)): "similarity",
    ("c2q", WORD_PAIRS): "attention",
    ("q2c", ("context",)): "attention",
    ("alignment", WORD_PAIRS): "attention",
    ("question_weights", ("question",)): "attention",
    ("attention", SELF_ATTENTION): "attention",
    ("keyword_attention", HEAD_ATTENTION): "attention",
    ("last_attention", HEAD_ATTENTION): "attention",
    ("keyword_mask", ("token", "token")): "mask",
    ("interaction", INTERACTION): "similarity",
    ("context_gate", ("context",)): "gate",
    ("question_gate", ("question",)): "gate",
    ("context_gate_units", ("context", "unit")): "gate",
    ("question_gate_units", ("question", "unit")): "gate",
    ("context_moved", ("context",)): "movement",
    ("question_moved", ("question",)): "movement",
    ("start", ("context",)): "start",
    ("end", ("context",)): "end",
    ("spans", ("context", "length")): "spans",
    ("sentence_scores", ("sentence",)): "sentences",
}
_DETAILS = frozenset(
    {
        "assembled",
        "candidate_encoded",
        "candidate_words",
        "char_vectors",
        "context_encoded",
        "context_term",
        "context_words",
        "end_scores",
        "filter_places",
        "fused",
        "highway1.gate",
        "highway2.gate",
        "hop2.q2c_in_window",
        "modelled",
        "pooled",
        "product_term",
        "q2c_in_window",
        "question_encoded",
        "question_term",
        "start_scores",
        "summary",
        "word_vectors",
    }
)


def default_role(name: str, axes: tuple[str, ...]) -> Role | None:
    """The role of a field that declares none. A prefix such as "hop2." makes no difference."""
    if name in _DETAILS:
        return "detail"
    return _SHIPPED.get((name.rpartition(".")[2], axes))
