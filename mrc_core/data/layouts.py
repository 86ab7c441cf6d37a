"""The names and layouts of the files that we read, as data. To read another, add a name here.

A name is a regular expression for a column's name in lower case, with "_" between its words.
Each role lists its names from the best to the worst.
"""

from functools import lru_cache

from mrc_core.data.headers import Columns, Layout
from mrc_core.data.logs import IDEAL_PASSAGES, REFERENCE_OR_RESPONSE, ReadingColumns
from mrc_core.language import translatable

# Many names are built of two parts: whose it is, and what it is.
_GOLD = "gold|expected|references?|ref|ground_?truths?|gt|ideal|targets?"
_RIGHT = f"{_GOLD}|golden|true|correct|right|human|standard"
_WRITER = (
    "actual|generated|gen|predicted|pred|model|llm|rag|system|assistant|agent|ai|(chat)?bot|"
    "pipeline|app|final|main|(chat)?gpt[a-z0-9_]*"
)
_SAID = "answers?|ans|responses?|outputs?|completions?|predictions?|reply|replies"
_TEXTS = "contexts?|passages?|documents?|docs?|chunks?|nodes|paragraphs?|snippets?"
_VALUE = "(_(texts?|value|content|str|list|numbered))?"

_QUESTION = (
    "question",
    "query",
    f"((user|input|main|model|original)_)?(questions?|query|queries){_VALUE}|user_(input|message)|"
    "(用户|用戶)?(问题|問題|提问|提問)",
    f"((main|model)_)?inputs?{_VALUE}|request|instruction",
    "(user_)?prompt|q",
)
_PASSAGES = (
    f"(retrieved|retrieval|retriever|source|reranked)_({_TEXTS}|texts?|results?|resources){_VALUE}|"
    "(检索|檢索|召回)(到的)?(内容|內容|结果|結果|文档|文檔|片段|段落|上下文)",
    "context",
    "passage|paragraph",
    f"((llm|input)_)?(contexts?|passages|paragraphs){_VALUE}|ctxs|story(_text)?|文章|段落|上下文",
    f"({_TEXTS}){_VALUE}|retrieved|search_results|文档|文檔|原文|(参考|參考)(资料|資料|文档|文檔)",
    "evidence|review|article|knowledge",
)
_REFERENCE = (
    f"({_GOLD}){_VALUE}|({_RIGHT})(_({_SAID}))+{_VALUE}|answers?_({_GOLD})|"
    "human_ans_spans|expected_(facts|result)|"
    "(参考|參考|标准|標準|正确|正確|期望|预期|預期)(答案|回答|输出|輸出)",
)
_RESPONSE = (
    f"(({_WRITER})_)*(responses?|outputs?|completions?|predictions?|generations?)(_({_SAID}))*"
    f"{_VALUE}|(({_WRITER})_)+({_SAID}|text){_VALUE}|answer_({_WRITER})|pred|predicted|generated|"
    "predict|sampled|filtered_resps|reply|replies|actual_result|(assistant|ai|bot)_message|"
    "(模型|系统|系統|生成|预测|預測|实际|實際)的?(答案|回答|回复|回覆|输出|輸出)",
)
_ID = ("id", "qid|question_id", "query_id")

_NEWSQA = translatable(
    "{file} is in the layout of NewsQA, whose answers are ranges, not text. Convert it to SQuAD's "
    "layout, or use MRQA's version of it."
)
_READING_LAYOUTS = (
    Layout("MRQA", has=("qid", "id", "answers"), columns={"id": "qid"}),
    Layout(
        "Label Studio",
        has=("text", "question", "answer"),
        lacks=("context", "passage", "paragraph", "contexts", "retrieved_contexts", "label"),
        columns={"context": "text"},
    ),
    Layout(
        "SQuAD, flattened",
        has=("context", "text", "answer_start"),
        lacks=("answer", "answers", "answer_text", "gold", "gold_answer", "gold_answers"),
        columns={"answer": "text"},
    ),
    Layout(
        "LangChain",
        has=("query", "result"),
        lacks=("response", "output"),
        columns={"response": "result"},
    ),
    Layout(
        "Phoenix",
        has=("context_span_id", "input", "output", "reference"),
        columns={"context": "reference"},
    ),
    Layout("NewsQA", has=("answer_char_ranges",), lacks=("answer",), refusal=_NEWSQA),
    Layout("NewsQA", has=("answer_token_ranges",), lacks=("answer",), refusal=_NEWSQA),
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

READING = ReadingColumns(
    required=("context", "question"),
    optional=("answer", "answer_start", "id", "title", "is_impossible", "response"),
    patterns={
        "context": _PASSAGES,
        "question": _QUESTION,
        "answer": _REFERENCE,
        "response": _RESPONSE,
        REFERENCE_OR_RESPONSE: ("answers?", "answers?_text|答案|回答|回复|回覆"),
        IDEAL_PASSAGES: (f"({_RIGHT})(_outputs?)?_({_TEXTS})",),
        "answer_start": ("answer_start", "start", "answers_answer_start"),
        "id": _ID,
        "title": ("title",),
        "is_impossible": ("is_impossible|unanswerable",),
        "detected_answers": ("detected_answers",),
        "supporting_facts": ("supporting_facts",),
    },
    layouts=_READING_LAYOUTS,
)

_TEXTS_OF_A_PAIR = {
    "text_a": ("text_a", "(question|sentence|text)_?1", "sentence_a|query1|1_string|句子1"),
    "text_b": ("text_b", "(question|sentence|text)_?2", "sentence_b|query2|2_string|句子2"),
}
_IN_PAIRS = {
    **_TEXTS_OF_A_PAIR,
    "label": ("label", "is_duplicate", "labels", "similar", "quality", "gold_label|标签|標籤"),
}
_HEADERLESS_PAIRS = (
    ("text_a", "text_b", "label"),  # LCQMC, BQ
    ("label", "text_a", "text_b"),  # MatchZoo
    ("id", "text_a", "text_b", "label"),  # ATEC
    ("label", "text_a", "text_b", "id"),  # the Quora split of Wang et al.
    ("label", "text_a", "mask", "text_b", "mask"),  # Keyword-BERT
)
PAIRS = Columns(("text_a", "text_b", "label"), (), _IN_PAIRS, headerless=_HEADERLESS_PAIRS)
_ANY_PAIRS = (*_HEADERLESS_PAIRS, ("text_a", "text_b"))
UNLABELLED_PAIRS = Columns(("text_a", "text_b"), ("label",), _IN_PAIRS, headerless=_ANY_PAIRS)

_CANDIDATE = ("candidate", "sentence|second_half", "atext|text_right")
UNLABELLED_RANKING = Columns(
    required=("question", "candidate"),
    optional=("label", "question_id"),
    patterns={
        "question": ("question", "query|first_half", "qtext|text_left|问题|問題"),
        "candidate": _CANDIDATE,
        "label": ("label", "labels|relevance|relevant|rel|grade|标签|標籤"),
        "question_id": ("question_?id", "qid", "query_id|id_left"),
    },
    headerless=(
        ("question", "candidate", "label"),  # WikiQA's .txt files
        ("label", "question", "candidate"),  # MatchZoo
        ("question_id", "question", "candidate", "label"),
        ("question_id", "question", "id", "title", "id", "candidate", "label"),
    ),
)
# A column called "answer" or "passage" is a candidate only in a file that has labels.
RANKING = Columns(
    required=("question", "candidate", "label"),
    optional=("question_id",),
    patterns={
        **UNLABELLED_RANKING.patterns,
        "candidate": (*_CANDIDATE, "answer", "passage|document|doc|text"),
    },
    headerless=UNLABELLED_RANKING.headerless,
)

CORPUS = Columns(
    required=("domain", "text"),
    optional=(),
    patterns={
        "domain": (
            "domain|领域|領域",
            "category|topic|类别|類別|分类|分類|主题|主題",
            "title|class|label|标签|標籤",
        ),
        "text": (
            "text|文本",
            "document|content|正文|内容|內容|文档|文檔",
            "question|问题|問題|句子",
        ),
    },
)
# A list of texts is in the first of these that a table has.
TEXTS = [
    Columns(("text_a", "text_b"), (), _TEXTS_OF_A_PAIR),
    Columns(("candidate",), (), {"candidate": ("candidates?|候选|候選",)}),
    Columns(("question",), (), {"question": ("questions?|问题|問題",)}),
    Columns(("text",), (), {"text": ("texts?|文本|句子",)}),
]
PREDICTIONS = Columns(
    required=("id", "prediction"),
    optional=(),
    patterns={
        "id": _ID,
        "prediction": (f"{_RESPONSE[0]}|prediction_?string", "answer|答案", "text"),
    },
)


@lru_cache(maxsize=4096)
def is_known(column: str) -> bool:
    """True for a name of any role in any kind of file. A row with several of them is a header."""
    return any(kind.role_of(column) for kind in (READING, PAIRS, RANKING, CORPUS, *TEXTS))


# Columns such as context_1 and context_2 are one list of passages.
NUMBERED_PASSAGE = f"(retrieved_)?({_TEXTS}|上下文|段落|文档|片段)_?[0-9]+"

# The keys under which retrievers keep a passage's text, or an object that has it.
PASSAGE_KEYS = (
    *("text", "page_content", "pageContent", "content", "contents", "document.content", "passage"),
    *("paragraph_text", "passage_text", "evidence_text", "chunk_text", "chunk", "snippet", "body"),
    *("context", "document", "node", "kwargs", "text_resource", "payload", "_source"),
)
# What data sets write in place of an answer, in lower case.
NO_ANSWER_MARKERS = frozenset(
    {"cannotanswer", "noanswer", "<no answer>", "no answer present.", "answernotfound"}
)
WITHHELD_MARKERS = frozenset({"fake_answer_1", "fake_answer_2", "fake_answer_3"})  # CMRC 2018
