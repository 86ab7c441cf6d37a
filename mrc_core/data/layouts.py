"""The names and layouts of the files that we read, as data. To read another, add a line here."""

from mrc_core.data.headers import Columns, Headerless, Layout
from mrc_core.language import translatable
from mrc_core.notices import Notice

_PASSAGE = ("context", "passage", "paragraph")
_ANSWER = ("answer", "answers", "answer_text", "gold", "gold_answer", "gold_answers")
_ANSWER_IS_RESPONSE = Notice(
    "answer-is-response",
    "The file has both a reference and an 'answer' column, as a pipeline's log does. The "
    "reference is taken as the gold answer, and 'answer' as the pipeline's response.",
)


def _log_with_answer(reference: str, *others: str) -> Layout:
    return Layout(
        "a pipeline's log",
        has=("answer", reference, *others),
        lacks=("response",),
        columns={"answer": reference, "response": "answer"},
        notice=_ANSWER_IS_RESPONSE,
    )


_READING_LAYOUTS = (
    Layout("MRQA", has=("qid", "id", "answers"), columns={"id": "qid"}),
    Layout(
        "Label Studio",
        has=("text", "question", "answer"),
        lacks=(*_PASSAGE, "contexts", "retrieved_contexts", "label"),
        columns={"context": "text"},
    ),
    Layout(
        "SQuAD, flattened",
        has=("context", "text", "answer_start"),
        lacks=_ANSWER,
        columns={"answer": "text"},
    ),
    Layout(
        "HotpotQA",
        has=("supporting_facts",),
        notice=Notice(
            "rule-hotpotqa",
            "Answers are scored by SQuAD's rule. HotpotQA's own script differs in giving no "
            "partial F1 where an answer is yes or no, and it also scores supporting facts.",
        ),
    ),
    _log_with_answer("ground_truth"),
    _log_with_answer("ground_truths"),
    _log_with_answer("reference", "contexts"),
    _log_with_answer("reference", "retrieved_contexts"),
    Layout(
        "NewsQA",
        has=("answer_char_ranges",),
        columns={"answer": "answer_char_ranges"},
        refusal=translatable(
            "{file} is in the layout of NewsQA, whose answers are ranges of characters, not text. "
            "Convert it to SQuAD's layout, or use MRQA's version of it."
        ),
    ),
    Layout(
        "NewsQA",
        has=("answer_token_ranges",),
        columns={"answer": "answer_token_ranges"},
        refusal=translatable(
            "{file} is in the layout of NewsQA, whose answers are ranges of tokens, not text. "
            "Convert it to SQuAD's layout, or use MRQA's version of it."
        ),
    ),
    Layout(
        "Natural Questions",
        has=("long_answer_candidates", "annotations"),
        refusal=translatable(
            "{file} is in the layout of Natural Questions, whose answers are ranges of a web "
            "page. Convert it to SQuAD's layout, or use MRQA's version of it."
        ),
    ),
    Layout(
        "CoQA",
        has=("story", "questions", "answers"),
        refusal=translatable(
            "{file} is in the layout of CoQA, whose questions depend on earlier turns. "
            "Write one whole question on each row."
        ),
    ),
)

READING = Columns(
    required={"context": _PASSAGE[1:], "question": ("query",)},
    optional={
        "answer": _ANSWER[1:],
        "answer_start": ("start",),
        "id": ("qid", "question_id"),
        "title": (),
        "is_impossible": ("unanswerable",),
        "response": (),
    },
    rarer={
        "context": (
            *("retrieved_contexts", "contexts", "retrieval_context", "retrieved_passages"),
            *("passages", "paragraphs", "ctxs", "context_text", "story", "story_text"),
            *("文章", "段落", "上下文"),
        ),
        "question": ("user_input", "query_text", "question_text", "input", "问题", "問題"),
        "answer": (
            *("reference", "ground_truth", "ground_truths", "reference_answer"),
            *("expected_output", "answers_text", "答案"),
        ),
        "answer_start": ("answers_answer_start",),
        "id": ("query_id",),
        "response": ("actual_output",),
    },
    implied=("detected_answers", "supporting_facts"),
    layouts=_READING_LAYOUTS,
)

_TEXTS_OF_A_PAIR = {
    "text_a": ("question1", "sentence1", "text1"),
    "text_b": ("question2", "sentence2", "text2"),
}
_LABEL_OF_A_PAIR = {"label": ("is_duplicate",)}
_RARER_IN_PAIRS = {
    "text_a": ("question_1", "sentence_1", "text_1", "sentence_a", "query1", "1_string", "句子1"),
    "text_b": ("question_2", "sentence_2", "text_2", "sentence_b", "query2", "2_string", "句子2"),
    "label": ("labels", "similar", "quality", "gold_label", "标签", "標籤"),
}
_HEADERLESS_PAIRS = (
    Headerless(("text_a", "text_b", "label")),  # LCQMC, BQ
    Headerless(("label", "text_a", "text_b")),  # MatchZoo
    Headerless(("id", "text_a", "text_b", "label")),  # ATEC
    Headerless(("label", "text_a", "text_b", "id")),  # the Quora split of Wang et al.
    Headerless(("label", "text_a", "mask", "text_b", "mask"), spaced=True),  # Keyword-BERT
)
PAIRS = Columns(
    required={**_TEXTS_OF_A_PAIR, **_LABEL_OF_A_PAIR},
    optional={},
    rarer=_RARER_IN_PAIRS,
    headerless=_HEADERLESS_PAIRS,
)
UNLABELLED_PAIRS = Columns(
    required=_TEXTS_OF_A_PAIR,
    optional=_LABEL_OF_A_PAIR,
    rarer=_RARER_IN_PAIRS,
    headerless=(*_HEADERLESS_PAIRS, Headerless(("text_a", "text_b"))),
)

_RARER_IN_RANKINGS = {
    "question": ("qtext", "text_left", "问题", "問題"),
    "candidate": ("atext", "text_right"),
    "label": ("labels", "标签", "標籤"),
    "question_id": ("query_id", "id_left"),
}
_HEADERLESS_RANKINGS = (
    Headerless(("question", "candidate", "label")),  # WikiQA's .txt files
    Headerless(("label", "question", "candidate")),  # MatchZoo
    Headerless(("question_id", "question", "candidate", "label")),
    Headerless(("question_id", "question", "id", "title", "id", "candidate", "label")),  # WikiQA
)
RANKING = Columns(
    required={
        "question": ("query", "first_half"),
        "candidate": ("sentence", "answer", "second_half"),
        "label": (),
    },
    optional={"question_id": ("qid", "questionid")},
    rarer=_RARER_IN_RANKINGS,
    headerless=_HEADERLESS_RANKINGS,
)
# Beside no label, "answer" is far likelier a gold answer whose passage column was not recognised.
UNLABELLED_RANKING = Columns(
    required={"question": RANKING.required["question"], "candidate": ("sentence", "second_half")},
    optional={"label": (), **RANKING.optional},
    rarer=_RARER_IN_RANKINGS,
    headerless=_HEADERLESS_RANKINGS,
)

CORPUS = Columns(
    required={"domain": ("category", "topic", "title"), "text": ("document", "question")},
    optional={},
)
# A list of texts is in the first of these that a table has.
TEXTS = [
    Columns(_TEXTS_OF_A_PAIR, {}, rarer=_RARER_IN_PAIRS),
    Columns({"candidate": ("candidates",)}, {}),
    Columns({"question": ("questions",)}, {}),
    Columns({"text": ("texts",)}, {}),
]
PREDICTIONS = Columns(
    required={"id": ("qid", "question_id"), "prediction": ("prediction_text", "predictions")},
    optional={},
    rarer={
        "id": ("query_id",),
        "prediction": (
            *("predicted_answer", "predicted", "pred", "response", "predictionstring"),
            *("answer", "text"),
        ),
    },
)

# A row that holds several of these is a header.
KNOWN_NAMES = frozenset(
    name
    for columns in (READING, PAIRS, RANKING, CORPUS, PREDICTIONS, *TEXTS)
    for column in columns.names
    for name in columns.all_names(column)
)

# Nested JSON: the keys that hold an object's parts, and those that its parts inherit.
PARTS = ("qas", "paragraphs", "data", "questions", "rows", "examples")
INHERITED = ("title", *_PASSAGE, "context_text")
# An object that has one of these is a row, whatever lists it holds.
ROW_KEYS = ("question", "answers", "query_text", "user_input")

# The keys under which retrievers keep a passage's text.
PASSAGE_KEYS = ("text", "page_content", "content", "passage", "paragraph_text", "passage_text")
# What data sets write in place of an answer, in lower case.
NO_ANSWER_MARKERS = frozenset({"cannotanswer", "noanswer", "<no answer>", "no answer present."})
WITHHELD_MARKERS = frozenset({"fake_answer_1", "fake_answer_2", "fake_answer_3"})  # CMRC 2018
