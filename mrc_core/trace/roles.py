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
