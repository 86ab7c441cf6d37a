"""The ready-made groups of rows, such as one cause or one range of lengths, and their titles."""

import numpy as np
import pandas as pd

from mrc_core.analysis.columns import OWN_COLUMNS
from mrc_core.analysis.cuts.filters import SLICE_PREFIX
from mrc_core.language import Message, translatable

Group = tuple[str, str]  # a way of grouping, such as "cause", and one of its values

OWN_SLICE = "slice"  # the grouping whose values are the names of the user's own slices
MOST_VALUES = 12  # a column of numbers with more is cut into quarters
FACET_TITLES = {
    "question_word": translatable("Asking word"),
    "answer_type": translatable("Answer type"),
    "answer_length": translatable("Answer length"),
    "passage_length": translatable("Passage length"),
    "pair_length": translatable("Length of the pair"),
    "candidates": translatable("Candidates"),
    "overlap": translatable("Question words shared"),
    "unknown_words": translatable("Unknown words"),
    "passage_count": translatable("Passages"),
    "evidence_rank": translatable("Gold in passage"),
    "no_answer_probability": translatable("No-answer probability"),
}
#: The cells of the confusion matrix. An id is the file's label, then the model's verdict.
CONFUSIONS = {
    "00": translatable("labelled different, called different"),
    "01": translatable("labelled different, called same"),
    "10": translatable("labelled same, called different"),
    "11": translatable("labelled same, called same"),
}
_KINDS = (
    translatable("date"),
    translatable("number"),
    translatable("name"),
    translatable("other"),
    translatable("no answer"),
)
_BINS = {  # the first value of each
    "answer_length": (1, 2, 3, 5, 10),
    "passage_length": (0, 50, 100, 150, 200, 400),
    "pair_length": (0, 15, 25, 40),
    "candidates": (1, 3, 6, 11, 21),
    "overlap": (0, 25, 50, 75, 100),
    "unknown_words": (0, 1, 2, 3),
    "passage_count": (1, 2, 4, 6, 11),
    "evidence_rank": (1, 2, 3, 4, 6),
    "no_answer_probability": (0, 10, 50, 90, 100),
}
_SHARES = ("overlap", "no_answer_probability")  # binned as percentages


def _facet_title(name: str) -> str:
    """A `Message` for a facet of ours. A column of the user's keeps its name."""
    if name == "confidence":
        return Message("Confidence")
    return Message(FACET_TITLES[name]) if name in FACET_TITLES else name


def group_title(group: Group) -> Message:
    """The group's name, which is English in exports and is translated on a page."""
    grouping, value = group
    if grouping in ("cause", "outcome"):
        return Message(value)
    if grouping == "verdict":
        return Message(CONFUSIONS.get(value, value))
    if grouping == OWN_SLICE:
        return Message("“{name}”", name=value)
    if not value:
        value = Message("(empty)")
    elif grouping in FACET_TITLES and value in _KINDS:
        value = Message(value)
    return Message("{facet}: {value}", facet=_facet_title(grouping), value=value)


def _binned(values: pd.Series, name: str) -> pd.Series:
    firsts = _BINS[name]
    values = values.astype(float)
    unit = ""
    if name in _SHARES:
        values, unit = (100 * values).round(), "%"
    labels = []
    for first, following in zip(firsts, firsts[1:], strict=False):
        last = following - 1
        labels.append(f"{first}{unit}" if first == last else f"{first}–{last}{unit}")
    labels.append(f"{firsts[-1]}{unit or '+'}")
    return pd.cut(values, [*firsts, np.inf], right=False, labels=labels)


def _users_values(values: pd.Series) -> pd.Series:
    texts = values.fillna("").astype(str).str.strip()
    numbers = pd.to_numeric(texts, errors="coerce").replace([np.inf, -np.inf], np.nan)
    all_numbers = numbers.notna().eq(texts != "").all()
    if not all_numbers or numbers.nunique() <= MOST_VALUES:
        return texts
    quarters = np.ceil(4 * numbers.rank(pct=True, method="min"))
    lowest = numbers.groupby(quarters).min()
    highest = numbers.groupby(quarters).max()
    labels = {quarter: f"{lowest[quarter]:g} – {highest[quarter]:g}" for quarter in lowest.index}
    return quarters.map(labels).fillna("")


def confidence(table: pd.DataFrame) -> pd.Series | None:
    """The probability that the model gave its own result, where it gives one."""
    if "score" not in table or table["score"].isna().all():
        return None
    score = table["score"].astype(float)
    return np.maximum(score, 1 - score) if "text_a" in table else score


def facets_of(table: pd.DataFrame) -> list[str]:
    """The columns that the rows are sliced by: those of FACET_TITLES, and the user's own."""
    return [
        name
        for name in table
        if name in FACET_TITLES or not (name in OWN_COLUMNS or name.startswith(SLICE_PREFIX))
    ]


def groupings(table: pd.DataFrame) -> pd.DataFrame:
    """A column for each facet, for "confidence" and for "verdict", with each row's value."""
    labels = {}
    for name in facets_of(table):
        if name in _BINS:
            labels[name] = _binned(table[name], name)
        elif name in FACET_TITLES:
            labels[name] = table[name].replace("", None)
        else:
            labels[name] = _users_values(table[name])
    probabilities = confidence(table)
    if probabilities is not None:
        tenths = [f"{10 * i}–{10 * i + 10}%" for i in range(10)]
        scaled = (10 * probabilities).clip(0, 9.5)  # a probability of one is in the last tenth
        labels["confidence"] = pd.cut(scaled, range(11), right=False, labels=tenths)
    if "text_a" in table:
        label, verdict = (table[name].map({0: "0", 1: "1"}) for name in ("label", "prediction"))
        labels["verdict"] = label.astype("str") + verdict
    return pd.DataFrame(labels, table.index).astype("category")


def rows_in(group: Group, table: pd.DataFrame, groups: pd.DataFrame) -> pd.Series:
    """True for each row of the table that is in the group. `groups` are its `groupings`."""
    grouping, value = group
    if grouping == OWN_SLICE and SLICE_PREFIX + value in table:
        return table[SLICE_PREFIX + value]
    for labels in (groups, table.filter(["cause", "outcome"])):
        if grouping in labels:
            return labels[grouping].eq(value).reindex(table.index)
    return pd.Series(False, table.index)
