"""What a table of results adds up to: metrics, causes, slices, calibration and comparisons."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mrc_core.analysis.columns import OWN_COLUMNS
from mrc_core.analysis.metrics import bootstrap_interval

METRIC_TITLES = {
    "exact_match": "Exact match",
    "f1": "F1",
    "top1": "Top-1",
    "accuracy": "Accuracy",
    "map": "MAP",
    "mrr": "MRR",
    "p_at_1": "P@1",
}
FACET_TITLES = {
    "question_word": "Question word",
    "answer_type": "Answer type",
    "answer_length": "Answer words",
    "passage_length": "Passage words",
    "pair_length": "Words in the pair",
    "candidates": "Candidates",
    "overlap": "Question words shared",
    "unknown_words": "Unknown words",
}
_BINS = {  # the first value of each
    "answer_length": (1, 2, 3, 5, 10),
    "passage_length": (0, 50, 100, 150, 200, 400),
    "pair_length": (0, 15, 25, 40),
    "candidates": (1, 3, 6, 11, 21),
    "overlap": (0, 25, 50, 75, 100),
    "unknown_words": (0, 1, 2, 3),
}
OUTCOMES = ("both right", "both wrong", "fixed", "broken")
VERDICTS = {0: "different", 1: "same"}
MOST_VALUES = 12  # a column of numbers with more is cut into quarters


def main_metric(table: pd.DataFrame) -> str:
    return next((name for name in ("f1", "accuracy", "top1", "map") if name in table), "f1")


def correctness(table: pd.DataFrame) -> pd.Series:
    """1 for a right row, 0 for a wrong one, and NaN where there is no gold."""
    name = next((n for n in ("exact_match", "accuracy", "top1", "p_at_1") if n in table), None)
    return table[name].astype(float) if name else pd.Series(np.nan, table.index)


def said(table: pd.DataFrame) -> pd.Series:
    """Each row's result in words: the answer, the verdict, or the best candidate or sentence."""
    if "accuracy" in table:
        return table["prediction"].map(VERDICTS)
    return table[next(name for name in ("prediction", "best", "sentence") if name in table)]


def metric_title(name: str, table: pd.DataFrame) -> str:
    plain = next(own for own in METRIC_TITLES if name.endswith(own))
    characters = plain == "f1" and "f1_counts" in table and table["f1_counts"].iloc[0] != "words"
    title = "Character F1" if characters else METRIC_TITLES[plain]
    group = name.removesuffix(plain).replace("_", " ").strip()
    return f"{title}, {group}" if group else title


def _samples(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The per-row values that each metric is the mean of."""
    groups = {"": table}
    if "answerable" in table and table["answerable"].eq(False).any():
        groups["answerable_"] = table[table["answerable"].eq(True)]
        groups["unanswerable_"] = table[table["answerable"].eq(False)]
    if "f1" in table and table["id"].str.contains("-high-conf", regex=False).any():
        # AddSent's published score takes each question's worst variant.
        worst_first = table.dropna(subset="f1").sort_values("f1", kind="stable")
        originals = worst_first["id"].str.replace(r"-high-conf.*", "", regex=True)
        groups["worst_variant_"] = worst_first[~originals.duplicated()]
    samples = {
        prefix + name: rows[name].dropna().astype(float)
        for prefix, rows in groups.items()
        for name in METRIC_TITLES
        if name in rows
    }
    return {name: values for name, values in samples.items() if len(values)}


def metrics(table: pd.DataFrame) -> dict[str, float]:
    return {name: 100 * float(values.mean()) for name, values in _samples(table).items()}


def _interval(values: pd.Series) -> tuple[float, float]:
    low, high = bootstrap_interval(values.to_numpy())
    return 100 * low, 100 * high


def intervals(table: pd.DataFrame) -> dict[str, tuple[float, float]]:
    return {name: _interval(values) for name, values in _samples(table).items()}


def notices(table: pd.DataFrame) -> list[str]:
    found = []
    if "f1_counts" in table and table["f1_counts"].iloc[0] != "words":
        found.append("F1 is character F1, since the answers are written without spaces.")
    if len(table) and correctness(table).isna().all():
        found.append(
            "The file has no gold answers under a usual column name, so there are no scores."
        )
    given = table["notices"].dropna() if "notices" in table else ()
    counts = Counter(line for own in given if own for line in own.split("\n"))
    return found + [f"In {count:,} of the rows: {text}" for text, count in counts.most_common(5)]


def causes(table: pd.DataFrame) -> dict[str, int]:
    """How many failures each cause has, commonest first."""
    counts = table["cause"].value_counts() if len(table) else {}
    return {cause: int(count) for cause, count in counts.items() if cause}


def _binned(values: pd.Series, firsts: tuple[int, ...], unit: str) -> pd.Series:
    lasts = [first - 1 for first in firsts[1:]]
    labels = [
        f"{a}{unit}" if a == b else f"{a}–{b}{unit}" for a, b in zip(firsts, lasts, strict=False)
    ]
    labels.append(f"{firsts[-1]}{unit or ' or more'}")
    return pd.cut(values, [*firsts, np.inf], right=False, labels=labels)


def _users_values(values: pd.Series) -> pd.Series:
    text = values.fillna("").astype(str).str.strip()
    numbers = pd.to_numeric(text, errors="coerce").replace([np.inf, -np.inf], np.nan)
    if numbers.nunique() > MOST_VALUES and numbers.notna().eq(text != "").all():
        quarters = np.ceil(4 * numbers.rank(pct=True, method="min"))
        low, high = (numbers.groupby(quarters).agg(end) for end in ("min", "max"))
        text = quarters.map({q: f"{low[q]:g} to {high[q]:g}" for q in low.index}).fillna("")
    return text.replace("", "(empty)")


def confidence(table: pd.DataFrame) -> pd.Series | None:
    """The probability that the model gave its own result, where it gives one."""
    if "score" not in table:
        return None
    score = table["score"].astype(float)
    return np.maximum(score, 1 - score) if "accuracy" in table else score


def groupings(table: pd.DataFrame) -> pd.DataFrame:
    """For each row, its label under every way of grouping: what a bar stands for."""
    labels: dict[str, Any] = {"cause": table["cause"]}
    for name in table:
        if name in _BINS:
            values = table[name].astype(float)
            scaled, unit = ((100 * values).round(), "%") if name == "overlap" else (values, "")
            labels[name] = _binned(scaled, _BINS[name], unit)
        elif name in FACET_TITLES:
            labels[name] = table[name].replace("", None)
        elif name not in OWN_COLUMNS:
            labels[name] = _users_values(table[name])
    if (sure := confidence(table)) is not None:
        tenths = [f"{10 * i}–{10 * i + 10}%" for i in range(10)]
        labels["confidence"] = pd.cut(
            (10 * sure).clip(0, 9.5), range(11), right=False, labels=tenths
        )
    if "accuracy" in table:
        truth = table["label"].map(VERDICTS).astype("str")
        labels["verdict"] = "labelled " + truth + ", called " + said(table)
    return pd.DataFrame(labels).astype("category")


def facets_of(groups: pd.DataFrame) -> list[str]:
    return [name for name in groups if name in FACET_TITLES or name not in OWN_COLUMNS]


def slices(table: pd.DataFrame, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """`facet`, `value`, `count` and `score` (the main metric) of every slice, worst first.

    Slices of under 3 rows or 0.5% of the file are `small`, and come after all others.
    """
    parts = [pd.DataFrame(columns=["facet", "value", "count", "score"])]
    if len(table):
        groups = groupings(table) if groups is None else groups
        scores = 100 * table[main_metric(table)].astype(float)
        for facet in facets_of(groups):
            own = scores.groupby(groups[facet], observed=True).agg(["count", "mean"]).dropna()
            if len(own) > 1:
                found = (facet, own.index.astype(str), own["count"].values, own["mean"].values)
                parts.append(pd.DataFrame(dict(zip(parts[0], found, strict=True))))
    every = pd.concat(parts[1:] or parts, ignore_index=True)
    every["small"] = every["count"] < max(3, len(table) / 200)
    order = {"by": ["small", "score", "count"], "ascending": [True, True, False]}
    return every.sort_values(**order, kind="stable", ignore_index=True)


def calibration(table: pd.DataFrame, groups: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each tenth of confidence: its `count`, mean `confidence` and share `right`."""
    groups = groupings(table) if groups is None else groups
    both = pd.DataFrame({"confidence": confidence(table), "right": correctness(table)}).dropna()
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


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Comparison | None:
    """Rows are paired by the tables' index. None if no scored row is in both."""
    both = pd.DataFrame({"was": correctness(first), "now": correctness(second)}).dropna()
    if both.empty:
        return None
    metric, was, now = main_metric(first), both["was"] == 1, both["now"] == 1
    before, after = (t.loc[both.index, metric].astype(float).fillna(0) for t in (first, second))
    names = np.select([was & now, ~was & ~now, now], OUTCOMES[:3], OUTCOMES[3])
    means = (100 * float(before.mean()), 100 * float(after.mean()))
    return Comparison(metric, *means, _interval(after - before), pd.Series(names, both.index))
