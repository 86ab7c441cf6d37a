"""What a table of results adds up to: metrics, causes, slices, calibration and comparisons."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mrc_core.analysis.columns import LABEL_PROBLEM, NOT_RETRIEVED, OWN_COLUMNS
from mrc_core.analysis.scoring.metrics import (
    CONTAINS_NOTICE,
    bootstrap_interval,
    contains,
    rule_notice,
    worst_variants,
)
from mrc_core.analysis.wording import EMPTY_CELL, FACET_TITLES, recognised
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.tasks import Task

METRIC_TITLES = {
    "exact_match": translatable("Exact match"),
    "f1": "F1",
    "contains": translatable("Contains the gold"),
    "top1": translatable("Top-1"),
    "accuracy": translatable("Accuracy"),
    "map": "MAP",
    "mrr": "MRR",
    "p_at_1": "P@1",
}
_PARTS_OF_A_FILE = {
    "answerable_": translatable("{metric}, answerable"),
    "unanswerable_": translatable("{metric}, unanswerable"),
    "worst_variant_": translatable("{metric}, worst variant"),
}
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
OUTCOMES = (
    translatable("both right"),
    translatable("both wrong"),
    translatable("fixed"),
    translatable("broken"),
)
VERDICTS = {0: translatable("different"), 1: translatable("same")}
MOST_VALUES = 12  # a column of numbers with more is cut into quarters
SENTENCE_WORDS = 8  # a gold answer this long is a sentence, which others will word differently
_MOST_NOTICES = 5


@dataclass(frozen=True)
class _Roles:
    """Which columns of a task's table hold what."""

    right: str  # 1 or 0
    main_metric: str
    result: str


_ROLES = {
    Task.READING: _Roles("exact_match", "f1", "prediction"),
    Task.MATCHING: _Roles("accuracy", "accuracy", "prediction"),
    Task.SELECTION: _Roles("top1", "top1", "sentence"),
    Task.RANKING: _Roles("p_at_1", "map", "best"),
}
_FREE_TEXT_ROLES = _Roles("contains", "contains", "prediction")


def task_of(table: pd.DataFrame) -> Task:
    """A table is all that users hand over, so its columns must tell. An empty one is a reader's."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            "Expected the table that `analyse` gives, not {kind}.", kind=type(table).__name__
        )
    for task, roles in _ROLES.items():
        if roles.right in table:
            return task
    if len(table):
        raise InputError("This table has no column of scores. Give one that `analyse` returned.")
    return Task.READING


def _roles(table: pd.DataFrame) -> _Roles:
    task = task_of(table)
    return _FREE_TEXT_ROLES if "contains" in table else _ROLES[task]


def main_metric(table: pd.DataFrame) -> str:
    return _roles(table).main_metric


def correctness(table: pd.DataFrame) -> pd.Series:
    """1 for a right row, 0 for a wrong one, and NaN where there is no gold.

    An answer in free text is right if it contains a gold one; any other must match one exactly.
    """
    name = _roles(table).right
    return table[name].astype(float) if name in table else pd.Series(np.nan, table.index)


def said(table: pd.DataFrame) -> pd.Series:
    """Each row's result in words: the answer, the verdict, or the best candidate or sentence."""
    results = table[_roles(table).result]
    return results.map(VERDICTS) if task_of(table) is Task.MATCHING else results


def scoring_rule(table: pd.DataFrame) -> str:
    return str(table["f1_counts"].iloc[0]) if "f1_counts" in table and len(table) else "words"


def metric_title(name: str, table: pd.DataFrame) -> str:
    """For a name such as "f1" or "answerable_f1"."""
    metric = next(metric for metric in METRIC_TITLES if name.endswith(metric))
    title = METRIC_TITLES[metric]
    if metric == "f1" and scoring_rule(table) != "words":
        title = translatable("Character F1")
    template = _PARTS_OF_A_FILE.get(name.removesuffix(metric))
    return Message(template, metric=Message(title)) if template else title


def _samples(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The per-row values that each metric is the mean of."""
    groups = {"": table}
    if "answerable" in table and table["answerable"].eq(False).any():
        groups["answerable_"] = table[table["answerable"].eq(True)]
        groups["unanswerable_"] = table[table["answerable"].eq(False)]
    if "f1" in table:
        scored = table.dropna(subset="f1")
        if positions := worst_variants(scored["id"].tolist(), scored["f1"].tolist()):
            groups["worst_variant_"] = scored.iloc[positions]
    samples = {}
    for prefix, rows in groups.items():
        for name in METRIC_TITLES:
            if name in rows and rows[name].notna().any():
                samples[prefix + name] = rows[name].dropna().astype(float)
    return samples


def metrics(table: pd.DataFrame) -> dict[str, float]:
    return {name: 100 * float(values.mean()) for name, values in _samples(table).items()}


def _interval(values: pd.Series) -> tuple[float, float]:
    low, high = bootstrap_interval(values.to_numpy())
    return 100 * low, 100 * high


def intervals(table: pd.DataFrame) -> dict[str, tuple[float, float]]:
    return {name: _interval(values) for name, values in _samples(table).items()}


def rule_notices(table: pd.DataFrame) -> list[str]:
    """How the answers were scored, where that is not by SQuAD's rule alone."""
    if correctness(table).isna().all():
        return []
    lines: list[str] = []
    if notice := rule_notice(scoring_rule(table)):
        lines.append(notice)
    if "contains" in table:
        lines.append(CONTAINS_NOTICE)
    return lines


def _sentence_golds_notices(table: pd.DataFrame) -> list[str]:
    if "contains" not in table and "passage_count" not in table:
        return []
    is_sentence = table["answer_length"].astype(float) >= SENTENCE_WORDS
    count = int((is_sentence & table["cause"].isin([NOT_RETRIEVED, LABEL_PROBLEM])).sum())
    if not count:
        return []
    template = translatable(
        "In {count:,} of the rows the gold answer is a long phrase that no passage holds word for "
        "word. A passage or an answer that words it differently is not recognised; short gold "
        "answers give truer causes."
    )
    return [Notice("sentence-golds", template, count=count)]


def cautions(table: pd.DataFrame) -> list[str]:
    """What the user should know before trusting the scores, with the model's commonest notices."""
    lines = _sentence_golds_notices(table)
    if len(table) and correctness(table).isna().all():
        template = translatable(
            "The file has no gold answers under a usual column name, so there are no scores."
        )
        lines.append(Notice("no-gold", template))
    counts: Counter[str] = Counter()
    if "notices" in table:
        for text in table["notices"].dropna():
            counts.update(text.splitlines())
    for text, count in counts.most_common(_MOST_NOTICES):
        template = translatable("In {count:,} of the rows: {text}")
        lines.append(Notice("in-rows", template, count=count, text=recognised(text)))
    return lines


def notices(table: pd.DataFrame) -> list[str]:
    return rule_notices(table) + cautions(table)


def causes(table: pd.DataFrame) -> dict[str, int]:
    """How many rows each cause has, commonest first."""
    counts = table["cause"].value_counts() if len(table) else {}
    return {cause: int(count) for cause, count in counts.items() if cause}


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
    labels.append(f"{firsts[-1]}{unit or ' or more'}")
    return pd.cut(values, [*firsts, np.inf], right=False, labels=labels)


def _users_values(values: pd.Series) -> pd.Series:
    texts = values.fillna("").astype(str).str.strip()
    numbers = pd.to_numeric(texts, errors="coerce").replace([np.inf, -np.inf], np.nan)
    all_numbers = numbers.notna().eq(texts != "").all()
    if all_numbers and numbers.nunique() > MOST_VALUES:
        quarters = np.ceil(4 * numbers.rank(pct=True, method="min"))
        lowest = numbers.groupby(quarters).min()
        highest = numbers.groupby(quarters).max()
        labels = {
            quarter: f"{lowest[quarter]:g} to {highest[quarter]:g}" for quarter in lowest.index
        }
        texts = quarters.map(labels).fillna("")
    return texts.replace("", EMPTY_CELL)


def confidence(table: pd.DataFrame) -> pd.Series | None:
    """The probability that the model gave its own result, where it gives one."""
    if "score" not in table:
        return None
    score = table["score"].astype(float)
    return np.maximum(score, 1 - score) if task_of(table) is Task.MATCHING else score


def groupings(table: pd.DataFrame) -> pd.DataFrame:
    """For each row, its label under every way of grouping: what a bar stands for."""
    labels: dict[str, Any] = {"cause": table["cause"]}
    for name in table:
        if name in _BINS:
            labels[name] = _binned(table[name], name)
        elif name in FACET_TITLES:
            labels[name] = table[name].replace("", None)
        elif name not in OWN_COLUMNS:
            labels[name] = _users_values(table[name])
    probabilities = confidence(table)
    if probabilities is not None:
        tenths = [f"{10 * i}–{10 * i + 10}%" for i in range(10)]
        scaled = (10 * probabilities).clip(0, 9.5)  # a probability of one is in the last tenth
        labels["confidence"] = pd.cut(scaled, range(11), right=False, labels=tenths)
    if task_of(table) is Task.MATCHING:
        truth = table["label"].map(VERDICTS).astype("str")
        labels["verdict"] = "labelled " + truth + ", called " + said(table)
    return pd.DataFrame(labels).astype("category")


def facets_of(groups: pd.DataFrame) -> list[str]:
    return [name for name in groups if name in FACET_TITLES or name not in OWN_COLUMNS]


def _facet_slices(facet: str, scores: pd.Series, labels: pd.Series) -> pd.DataFrame:
    by_value = scores.groupby(labels, observed=True).agg(["count", "mean"]).dropna()
    return pd.DataFrame(
        {
            "facet": facet,
            "value": by_value.index.astype(str),
            "count": by_value["count"].to_numpy(),
            "score": by_value["mean"].to_numpy(),
        }
    )


def slices(table: pd.DataFrame, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """`facet`, `value`, `count` and `score` (the main metric) of every slice, worst first.

    Slices of under 3 rows or 0.5% of the file are `small`, and come after all others.
    """
    metric = main_metric(table)
    parts = []
    if len(table):
        groups = groupings(table) if groups is None else groups
        scores = 100 * table[metric].astype(float)
        parts = [_facet_slices(facet, scores, groups[facet]) for facet in facets_of(groups)]
    telling = [part for part in parts if len(part) > 1]  # one slice is the whole file
    if telling:
        every = pd.concat(telling, ignore_index=True)
    else:
        every = pd.DataFrame(columns=["facet", "value", "count", "score"])
    every["small"] = every["count"] < max(3, len(table) / 200)
    return every.sort_values(
        ["small", "score", "count"], ascending=[True, True, False], kind="stable", ignore_index=True
    )


def calibration(table: pd.DataFrame, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each tenth of confidence: its `count`, mean `confidence` and share `right`."""
    right = correctness(table)
    probabilities = confidence(table)
    if probabilities is None:
        raise InputError("These results come with no probabilities, so they have no calibration.")
    groups = groupings(table) if groups is None else groups
    both = pd.DataFrame({"confidence": probabilities, "right": right}).dropna()
    by_bin = both.groupby(groups["confidence"], observed=True)
    return by_bin.mean().assign(count=by_bin.size()).rename_axis("bin").reset_index()


@dataclass(frozen=True, eq=False)
class Comparison:
    """The second table against the first, on the scored rows that both have."""

    metric: str
    before: float
    after: float
    interval: tuple[float, float]  # of the paired difference
    outcomes: pd.Series  # one of OUTCOMES for each row

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((self.outcomes == name).sum()) for name in OUTCOMES}


def _with_contains(table: pd.DataFrame) -> pd.DataFrame:
    """Marked spans, judged as free text is, so that the two can be compared."""
    if "contains" in table or table.empty:
        return table
    values = [
        contains(answer, gold.split(" | ")) if exact == 0 and gold else exact
        for answer, gold, exact in table[["prediction", "gold", "exact_match"]].itertuples(False)
    ]
    return table.assign(contains=values)


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Comparison | None:
    """Rows are paired by the tables' index. None if no row is scored, for one task, in both."""
    if task_of(first) is not task_of(second):
        return None
    if "contains" in first or "contains" in second:
        first, second = _with_contains(first), _with_contains(second)
    both = pd.DataFrame({"first": correctness(first), "second": correctness(second)}).dropna()
    if both.empty:
        return None
    metric = main_metric(first)
    before = first.loc[both.index, metric].astype(float).fillna(0)
    after = second.loc[both.index, metric].astype(float).fillna(0)
    was_right = both["first"] == 1
    is_right = both["second"] == 1
    both_right, both_wrong, fixed, broken = OUTCOMES
    outcomes = np.select(
        [was_right & is_right, ~was_right & ~is_right, is_right],
        [both_right, both_wrong, fixed],
        default=broken,
    )
    return Comparison(
        metric,
        before=100 * float(before.mean()),
        after=100 * float(after.mean()),
        interval=_interval(after - before),
        outcomes=pd.Series(outcomes, both.index),
    )
