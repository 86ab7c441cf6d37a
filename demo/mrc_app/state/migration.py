"""Links and saved work of the first version, which held titles where there are now ids.

No id is an old title, so every link and tab can pass through here whatever its age.
"""

import re
from collections.abc import Mapping
from typing import Any

from mrc_app.state.session import digest
from mrc_core.serving.links import Scene

#: Each view's id, with the English and Chinese titles that stood for it.
_VIEWS = {
    "similarity": ("Similarity", "相似度"),
    "c2q": ("C2Q attention", "C2Q 注意力"),
    "q2c": ("Q2C attention", "Q2C 注意力"),
    "context-gates": ("Gates", "门"),
    "question-gates": ("Question gates", "问题的门"),
    "alignment": ("Alignment", "对齐"),
    "selector-attention": ("Selector attention", "选择器的注意力"),
    "passage-to-question": ("Passage to question", "文章对问题"),
    "question-to-passage": ("Question to passage", "问题对文章"),
    "heads": ("Heads", "注意力头"),
    "start-and-end": ("Start and end", "起点与终点"),
    "start": ("Start", "起点"),
    "end": ("End", "终点"),
    "spans": ("Span grid", "片段网格"),
    "passages": ("Passages", "文章"),
    "passage-words": ("Passage words", "文章中的词"),
    "sentences": ("Sentences", "句子"),
    "answer-to-passage": ("Answer to passage", "答案对文章"),
    "sources": ("Sources", "来源"),
    "answer-words": ("Answer words", "答案中的词"),
    "keyword-mask": ("Keyword mask", "关键词掩码"),
    "attention": ("Attention", "注意力"),
    "terms": ("Word-by-word terms", "逐词分项"),
    "first-to-second": ("First to second", "第一段对第二段", "Question to candidate", "问题对候选"),
    "second-to-first": ("Second to first", "第二段对第一段", "Candidate to question", "候选对问题"),
    "interaction-1": ("Interaction", "交互"),
    "retrieval": ("Stages",),
    "removal": ("Removal",),
    "question-alone": ("Question alone",),
    "search": ("Search a bank",),
    "negatives": ("Hard negatives",),
    "forms": ("Three forms",),
    "side-by-side": ("Side by side",),
}
#: For the keys that match each pattern, the id of each old title.
_IDS: dict[str, dict[str, str]] = {
    "((match|rank|compare|saved)-)?view": {
        title: code for code, titles in _VIEWS.items() for title in titles
    },
    "reader|matcher|ranker": {"Choose by script": "auto"},
    "rule": {"Threshold (Dyn)": "dyn", "Top k": "top", "Top k by TF-IDF": "tfidf"},
    "what-if-.*": {
        "Edit the model": "edit",
        "Did attention matter?": "matter",
        "Break it": "break",
        "Why this, not that?": "contrast",
    },
    "contrast-view.*": {
        "Words": "words",
        "Heads": "heads",
        "Parts": "parts",
        "Layer by layer": "layers",
    },
    "target|against": {"(no answer)": ""},
    "corpus": {"English example": "en", "Chinese example": "zh"},
    "documents-picker": {"BM25 alone": "bm25", "The sentence selector": "selector"},
    "errors-view": {
        "Causes": "causes",
        "Confusion": "causes",
        "Rows": "causes",
        "Slices": "slices",
        "Calibration": "calibration",
        "Two models": "two",
        "What if": "what-if",
    },
}
_OLD_LESSONS = (
    "BiDAF",
    "Ruminating",
    "Minimal Context",
    "Keyword-BERT",
    "MV-LSTM",
    "To transformers",
    "To generators",
    "Watch it learn",
)


def _lesson_id(title: str) -> str:
    """The id of a lesson or of a step."""
    return title.lower().replace(" ", "-").replace(",", "")


def _id_of(key: str, value: str) -> str:
    if key in ("lesson", "step"):
        return _lesson_id(value)
    if key == "rank-view" and (numbered := re.fullmatch(r"(?:Slice|切片) (\d+)", value)):
        return f"interaction-{numbered[1]}"
    if key == "errors-view" and value.startswith("Data problems"):
        return "problems"
    ids = next((ids for keys, ids in _IDS.items() if re.fullmatch(keys, key)), {})
    return ids.get(value, value)


def with_ids(values: Mapping[str, Any]) -> dict[str, Any]:
    """A tab's or a link's values, by key, with ids in place of titles."""
    migrated = {
        key: _id_of(key, value) if isinstance(value, str) else value
        for key, value in values.items()
    }
    if values.get("source") == "documents":  # which used to share the passage's question
        migrated.setdefault("documents-question", values.get("question", ""))
    if values.get("lesson") in _OLD_LESSONS:
        # The step reached in each lesson is kept under a digest of the lesson's name.
        renamed = {digest(title): digest(_lesson_id(title)) for title in _OLD_LESSONS}
        reached = values.get("step-ties", {}).get("aside", {})
        aside = {renamed.get(lesson, lesson): _lesson_id(step) for lesson, step in reached.items()}
        migrated["step-ties"] = {"about": None, "aside": aside}
        migrated.pop("lesson-pick-ties", None)
    return migrated


def current_scene(scene: Scene) -> Scene:
    """A link as this release would write it."""
    values = with_ids({key: value for key, value in scene.settings.items() if key != "step-ties"})
    if scene.page == "keywords":  # it was a page, and is now a view of Match
        return Scene("match", values | {"match-view": "keywords"})
    # A link leaves out a lesson's own examples, and these two lessons have since got new ones.
    if scene.settings.get("lesson") == "Ruminating":
        question = "Where is Singapore situated?"
        passage = "Singapore is a small country located in Southeast Asia."
        values["learn-hop-question"] = values.get("learn-question", question)
        values["learn-hop-passage"] = values.get("learn-passage", passage)
    if scene.settings.get("lesson") == "Keyword-BERT":
        values.setdefault("learn-text-a", "What factors affect China's GDP?")
        values.setdefault("learn-text-b", "What factors affect America's GDP?")
        values["learn-searched"] = values["learn-text-a"]
    return Scene(scene.page, values, scene.edits)
