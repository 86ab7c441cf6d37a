"""What a table of results adds up to: metrics, causes, slices, calibration and comparisons."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mrc_core.analysis.cuts.filters import own_slices
from mrc_core.analysis.cuts.groups import OWN_SLICE, confidence, facets_of, groupings
from mrc_core.analysis.scoring.metrics import (
    bootstrap_interval,
    contains,
    rule_notice,
    worst_variants,
)
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.tasks import Task

METRIC_TITLES = {
    "exact_match": translatable("Exact match"),
    "f1": "F1",
    "contains": translatable("Contains the gold"),
    "correct": translatable("Correct"),
    "undecided": translatable("Undecided"),
    "supported": translatable("Supported by the passages"),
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
OUTCOMES = (
    translatable("both right"),
    translatable("both wrong"),
    translatable("fixed"),
    translatable("broken"),
)
VERDICTS = {0: translatable("different"), 1: translatable("same")}
_MOST_NOTICES = 5
_Z = 1.96  # standard deviations on either side of a 95% interval


@dataclass(frozen=True)
class Roles:
    """Which columns of a task's table hold what."""

    right: str  # 1 or 0
    main_metric: str
    result: str


ROLES = {
    Task.READING: Roles("exact_match", "f1", "prediction"),
    Task.MATCHING: Roles("accuracy", "accuracy", "prediction"),
    Task.SELECTION: Roles("top1", "top1", "sentence"),
    Task.RANKING: Roles("p_at_1", "map", "best"),
}


def task_of(table: pd.DataFrame) -> Task:
    """A table is all that users hand over, so its columns must tell. An empty one is a reader's."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            "Expected the table that `analyse` gives, not {kind}.", kind=type(table).__name__
        )
    for task, roles in ROLES.items():
        if roles.right in table:
            return task
    if len(table):
        raise InputError("This table has no column of scores. Give one that `analyse` returned.")
    return Task.READING


def is_free_text(table: pd.DataFrame) -> bool:
    """True if the answers were written, and not marked in the passage."""
    return "contains" in table


def scores_of(table: pd.DataFrame, metric: str) -> pd.Series:
    """Each row's score from 0 to 1 under one of METRIC_TITLES, and NaN where it has none."""
    if metric == "supported" and "support" in table:
        all_supported = table["unsupported"].map(lambda sentences: not sentences)
        return all_supported.astype(float).where(table["support"].notna())
    if metric == "correct" and "correct" not in table:  # spans, and text that no judge has seen
        metric = "contains" if is_free_text(table) else "exact_match"
    if metric in table and metric != "supported":
        return table[metric].astype(float)
    return pd.Series(np.nan, table.index)


def main_metric(table: pd.DataFrame) -> str:
    """The one score that leads. A log without references is scored by its passages alone."""
    if not is_free_text(table):
        return ROLES[task_of(table)].main_metric
    return "correct" if scores_of(table, "correct").notna().any() else "supported"


def correctness(table: pd.DataFrame) -> pd.Series:
    """1 for a right row, 0 for a wrong one, and NaN for one that cannot be scored."""
    roles = ROLES[task_of(table)]
    return scores_of(table, main_metric(table) if is_free_text(table) else roles.right)


def said(table: pd.DataFrame) -> pd.Series:
    """Each row's result in words: the answer, the verdict, or the best candidate or sentence."""
    task = task_of(table)
    results = table[ROLES[task].result]
    return results.map(VERDICTS) if task is Task.MATCHING else results


def _scoring_rules(table: pd.DataFrame) -> list[str]:
    return table["f1_counts"].dropna().unique().tolist() if "f1_counts" in table else []


def metric_title(name: str, table: pd.DataFrame) -> str:
    """For a name such as "f1" or "answerable_f1"."""
    metric = next(metric for metric in METRIC_TITLES if name.endswith(metric))
    title = METRIC_TITLES[metric]
    if metric == "f1" and not {"words", "hotpotqa"}.intersection(
        _scoring_rules(table) or ["words"]
    ):
        title = translatable("Character F1")
    template = _PARTS_OF_A_FILE.get(name.removesuffix(metric))
    return Message(template, metric=Message(title)) if template else Message(title)


def _samples(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The per-row values that each metric is the mean of."""
    parts = {"": table}
    if "answerable" in table and table["answerable"].eq(False).any():
        parts["answerable_"] = table[table["answerable"].eq(True)]
        parts["unanswerable_"] = table[table["answerable"].eq(False)]
    if "f1" in table:
        scored = table.dropna(subset="f1")
        if positions := worst_variants(scored["id"].tolist(), scored["f1"].tolist()):
            parts["worst_variant_"] = scored.iloc[positions]
    of_parts = ["correct", "contains"] if is_free_text(table) else []
    samples = {}
    for prefix, rows in parts.items():
        for name in ["exact_match", "f1", *of_parts] if prefix else METRIC_TITLES:
            values = scores_of(rows, name).dropna()
            if len(values):
                samples[prefix + name] = values
    return samples


def metrics(table: pd.DataFrame) -> dict[str, float]:
    return {name: 100 * float(values.mean()) for name, values in _samples(table).items()}


def _interval(values: pd.Series) -> tuple[float, float]:
    low, high = bootstrap_interval(values.to_numpy())
    return 100 * low, 100 * high


def intervals(table: pd.DataFrame) -> dict[str, tuple[float, float]]:
    return {name: _interval(values) for name, values in _samples(table).items()}


def is_shown(metric: str, table: pd.DataFrame) -> bool:
    """Whether a page shows a metric. The literal ones say little about written answers."""
    if is_free_text(table):
        return not metric.endswith(("exact_match", "f1", "contains"))
    return metric != "correct"  # which is exact match again


def cautions(table: pd.DataFrame) -> list[str]:
    """What the user should know before trusting the scores, with the model's commonest notices."""
    lines: list[str] = []
    if len(table) and correctness(table).isna().all():
        template = translatable(
            "The file has no gold answers under a usual column name, so there are no scores."
        )
        lines.append(Notice("no-gold", template))
    of_rows = table["notices"].dropna() if "notices" in table else []
    counts = Counter(notice for notices in of_rows for notice in notices)
    for notice, count in counts.most_common(_MOST_NOTICES):
        template = translatable("In {count:,} of the rows: {text}")
        lines.append(Notice("in-rows", template, count=count, text=notice))
    return lines


def rule_notices(table: pd.DataFrame) -> list[str]:
    """How exact match and F1 were counted, where that is not by SQuAD's rule."""
    if correctness(table).isna().all():
        return []
    return [notice for rule in _scoring_rules(table) if (notice := rule_notice(rule))]


def notices(table: pd.DataFrame) -> list[str]:
    return rule_notices(table) + cautions(table)


def causes(table: pd.DataFrame) -> dict[str, int]:
    """How many rows each cause has, commonest first."""
    counts = table["cause"].value_counts() if len(table) else {}
    return {cause: int(count) for cause, count in counts.items() if cause}


def _wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval. Unlike the bootstrap's, it stays wide on a few rows that agree."""
    middle = share + _Z**2 / (2 * count)
    reach = _Z * (share * (1 - share) / count + (_Z / (2 * count)) ** 2) ** 0.5
    scale = 1 + _Z**2 / count
    low, high = (middle - reach) / scale, (middle + reach) / scale
    return max(min(low, share), 0.0), min(max(high, share), 1.0)


def slices(table: pd.DataFrame, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """Every slice's `facet`, `value`, `count` of scored rows, and `score` from `low` to `high`.

    The score is the main metric, with its 95% interval. The user's own slices come first, under
    the facet "slice". The others follow worst first, with the `small` ones last: those of under 3
    rows or 0.5% of the file.
    """
    scores = scores_of(table, main_metric(table))
    groups = groupings(table) if groups is None else groups
    fewest = max(3, len(table) / 200)

    def entry(facet: str, value: str, count: int, share: float) -> tuple[Any, ...]:
        shares = (share, *_wilson(share, count)) if count else ()
        score, low, high = [100 * share for share in shares] or (None, None, None)
        return facet, value, count, score, low, high, count < fewest

    own = [
        entry(OWN_SLICE, name, scores[rows].count(), scores[rows].mean())
        for name, rows in own_slices(table).items()
    ]
    found = []
    for facet in facets_of(groups):
        by_value = scores.groupby(groups[facet], observed=True).agg(["count", "mean"]).dropna()
        if len(by_value) > 1:  # one slice would be the whole file
            found += [entry(facet, *values) for values in by_value.itertuples()]
    columns = ["facet", "value", "count", "score", "low", "high", "small"]
    ready_made = pd.DataFrame(found, columns=columns).sort_values(
        ["small", "score", "count"], ascending=[True, True, False], kind="stable"
    )
    every = pd.DataFrame([*own, *ready_made.itertuples(index=False)], columns=columns)
    return every.replace({np.nan: None}) if every["count"].eq(0).any() else every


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
    slices: dict[str, "Comparison"] = field(default_factory=dict)  # on the first's own slices

    @property
    def difference(self) -> float:
        return self.after - self.before

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((self.outcomes == name).sum()) for name in OUTCOMES}

    @property
    def flipped(self) -> pd.Index:
        """The rows that were fixed or broken."""
        return self.outcomes.index[self.outcomes.isin(OUTCOMES[2:])]

    def as_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "before": self.before,
            "after": self.after,
            "difference": self.difference,
            "interval": self.interval,
            "counts": self.counts,
            "slices": {name: part.as_dict() for name, part in self.slices.items()},
        }


def _as_free_text(table: pd.DataFrame) -> pd.DataFrame:
    """Beside written answers, a marked span is also right if it contains a gold answer."""
    if is_free_text(table) or table.empty:
        return table
    rows = table.reindex(columns=["prediction", "gold", "exact_match", "corrected"])
    right = [
        contains(answer, golds) if exact == 0 and golds and corrected is not True else exact
        for answer, golds, exact, corrected in rows.itertuples(index=False)
    ]
    return table.assign(contains=right, correct=right)


def _compared(metric: str, pairs: pd.DataFrame) -> Comparison:
    was_right = pairs["was_right"] == 1
    is_right = pairs["is_right"] == 1
    both_right, both_wrong, fixed, broken = OUTCOMES
    outcomes = np.select(
        [was_right & is_right, ~was_right & ~is_right, is_right],
        [both_right, both_wrong, fixed],
        default=broken,
    )
    return Comparison(
        metric,
        before=100 * float(pairs["before"].mean()),
        after=100 * float(pairs["after"].mean()),
        interval=_interval(pairs["after"] - pairs["before"]),
        outcomes=pd.Series(outcomes, pairs.index),
    )


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Comparison | None:
    """Rows are paired by the tables' index. None if no row is scored, for one task, in both."""
    if task_of(first) is not task_of(second):
        return None
    if is_free_text(first) or is_free_text(second):
        first, second = _as_free_text(first), _as_free_text(second)
    metric = main_metric(first)
    right = metric if is_free_text(first) else ROLES[task_of(first)].right
    columns = {
        "was_right": scores_of(first, right),
        "is_right": scores_of(second, right),
        "before": scores_of(first, metric).fillna(0),
        "after": scores_of(second, metric).fillna(0),
    }
    pairs = pd.DataFrame(columns).dropna()
    if pairs.empty:
        return None
    parts = {name: pairs[rows[pairs.index]] for name, rows in own_slices(first).items()}
    on_slices = {name: _compared(metric, part) for name, part in parts.items() if len(part)}
    return replace(_compared(metric, pairs), slices=on_slices)
