"""Fit the judge's weights, or measure them.

    python scripts/fit_judge.py fit DATA
    python scripts/fit_judge.py measure DATA [--judge words]

DATA is the folder that holds judging/evouna-train.jsonl.gz, and for `measure` evouna-dev and
begin-wow-dev. Fitting reads a sample of evouna-train and training_data/logs/fit-*.jsonl and
clauses.toml, and writes assets/judge/weights.json. Measuring reads only the other files.
"""

import argparse
import gzip
import json
import random
import re
import shelve
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize  # type: ignore[import-untyped]
from scipy.special import expit  # type: ignore[import-untyped]
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import roc_auc_score

from mrc_core.analysis.judging import weights
from mrc_core.analysis.judging.cases import Case
from mrc_core.analysis.judging.checks import Check, Readings
from mrc_core.analysis.judging.judge import DEFAULT, Judge
from mrc_core.analysis.judging.responses import ASIDE, CLAIMS, DECLINES, clause_features
from mrc_core.analysis.judging.weights import Features
from mrc_core.data.answers import Gold
from mrc_core.data.examples import Question
from mrc_core.text.passages import join_passages

LOGS = Path(__file__).parent.parent / "training_data" / "logs"
EVOUNA_ROWS = 2000
LOG_WEIGHT = 4.0  # a row of the logs counts as this many of EVOUNA's, which has one kind of row
MOST_PER_PATTERN = 40  # of the clauses that one line of clauses.toml stands for
AGAINST = re.compile(  # the features that speak against a check
    "disagrees|none held|later|missing|replaced|beside|incomplete|other pol|nowhere|joined|itself"
)

Record = dict[str, Any]


@dataclass(frozen=True)
class Sample:
    features: Features
    label: bool
    weight: float = 1.0


def records(path: Path) -> list[Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def question_of(record: Record) -> Question:
    reference = record.get("reference")
    spellings = [reference] if isinstance(reference, str) else reference
    parts: tuple[tuple[str, ...], ...] = ()
    if spellings and isinstance(spellings[0], list):
        parts = tuple(map(tuple, spellings))
        spellings = [", ".join(part[0] for part in parts)]
    return Question(
        row=0,
        id="",
        question=record.get("question", ""),
        context=join_passages(record.get("contexts", [])),
        golds=None if spellings is None else tuple(Gold(text, None) for text in spellings),
        retrieved="contexts" in record,
        response=record["response"],
        parts=parts,
    )


def cases_of(rows: Sequence[Record]) -> list[Case]:
    return [Case.of(question_of(row), row["response"]) for row in rows]


def readings_of(judge: Judge, cases: Sequence[Case], cache: Path) -> list[Readings | None]:
    """Each case's readings. They are kept on disk, since they take most of the time."""
    sources = [judge.source_for(c.item.question, c.item.context, c.response) for c in cases]
    pairs_of = [[pair for check in case.checks for pair in check.pairs] for case in cases]
    with shelve.open(cache) as kept:
        for source in set(filter(None, sources)):
            wanted = {
                p for its, ps in zip(sources, pairs_of, strict=True) if its == source for p in ps
            }
            new = sorted(
                (p for p in wanted if repr((source, p)) not in kept), key=lambda p: len(str(p))
            )
            for start in range(0, len(new), 128):
                for pair, reading in judge.model(source).read(new[start : start + 128]).items():
                    kept[repr((source, pair))] = reading
        return [
            {pair: kept[repr((source, pair))] for pair in pairs} if source else None
            for source, pairs in zip(sources, pairs_of, strict=True)
        ]


def is_invented(sentence: str, row: Record) -> bool:
    bare = re.sub(r"\W|\[\d+\]", "", sentence)
    invented = [re.sub(r"\W|\[\d+\]", "", text) for text in row["invented"]]
    return any(bare in text or text in bare for text in invented)


def labelled_checks(case: Case, row: Record) -> Iterator[tuple[Check, bool]]:
    """The checks that no rule settles, each with its right outcome."""
    labelled = [(case.answer, row.get("is_right", row.get("label")))]
    if "invented" in row:
        labelled.append((case.evidence, row["is_retrieved"]))
        for sentence, check in zip(case.sentences, case.supports, strict=True):
            labelled.append(
                (check, not is_invented(case.response[sentence.start : sentence.end], row))
            )
    for check, label in labelled:
        if check and check.settled is None:
            yield check, bool(label)


def regression(samples: Sequence[Sample], variance: float, signed: bool) -> dict[str, float]:
    """A logistic regression's weights, under a normal prior of this variance.

    If `signed`, a feature may count only in its own direction. That keeps a few hundred rows from
    teaching that a missing name speaks for an answer.
    """
    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform([{**sample.features, "bias": 1} for sample in samples])
    names = vectorizer.feature_names_
    labels = np.array([sample.label for sample in samples], float)
    counts = np.array([sample.weight for sample in samples])
    precisions = np.array([0 if name == "bias" else 1 / variance for name in names])

    def loss_and_gradient(w: Any) -> tuple[float, Any]:
        logits = inputs @ w
        loss = counts @ (np.logaddexp(0, logits) - labels * logits) + precisions @ w**2 / 2
        return loss, inputs.T @ (counts * (expit(logits) - labels)) + precisions * w

    def bounds(name: str) -> tuple[float | None, float | None]:
        if not signed or name in ("bias", "chinese"):
            return None, None
        return (None, 0) if AGAINST.search(name) else (0, None)

    best = minimize(
        loss_and_gradient,
        np.zeros(len(names)),
        jac=True,
        bounds=[*map(bounds, names)],
        method="L-BFGS-B",
    )
    named = zip(names, best.x, strict=True)
    return {name: round(float(x), 3) for name, x in named if abs(x) >= 0.03 or name == "bias"}


def save(fitted: dict[str, dict[str, float]]) -> None:
    text = json.dumps(fitted, ensure_ascii=False, indent=1)
    (weights.FOLDER / "weights.json").write_text(text + "\n", "utf-8")
    weights.fitted_weights.cache_clear()


def expanded(pattern: str) -> list[str]:
    choices = [part.split("|") for part in re.split(r"[{}]", pattern)]
    clauses = ["".join(parts) for parts in product(*choices)]
    return random.Random(0).sample(clauses, min(len(clauses), MOST_PER_PATTERN))


def fit_clauses(logs: Sequence[Record], evouna: Sequence[Record]) -> dict[str, dict[str, float]]:
    written = tomllib.loads((LOGS / "clauses.toml").read_text("utf-8"))
    roles = {
        clause: role
        for role, patterns in written.items()
        for pattern in patterns.strip().split("\n")
        for clause in expanded(pattern)
    }
    right = [row["response"] for row in evouna if row["label"]]
    passages = [passage for row in logs for passage in row["contexts"]]
    invented = [sentence for row in logs for sentence in row["invented"]]
    refusals = [row["response"] for row in logs if row["is_refusal"]]
    for texts, role in (([*right, *passages, *invented], CLAIMS), (refusals, DECLINES)):
        for text in texts:
            first, *others = re.split(
                r"(?<=[.。;])\s|(?<=。)(?=.)|,? (?=but\b)|，(?=但)", text.strip()
            )
            if first and not (role == DECLINES and others):
                roles.setdefault(first, role)
    features = {clause: clause_features(clause) for clause in roles}
    return {
        wanted: regression(
            [Sample(features[c], role == wanted) for c, role in roles.items()], 2, False
        )
        for wanted in (DECLINES, ASIDE)
    }


def samples_of(
    rows: Sequence[Record], cases: Sequence[Case], readings: Sequence[Readings | None]
) -> dict[str, list[Sample]]:
    """By regression. A check that several rows share counts once."""
    samples: dict[str, dict[Any, Sample]] = defaultdict(dict)
    for row, case, read in zip(rows, cases, readings, strict=True):
        for check, label in labelled_checks(case, row):
            evidence = "words" if read is None else "entailment"
            weight = LOG_WEIGHT if "invented" in row else 1
            features, key = check.features(read), tuple(check.pairs)
            samples[f"{check.regression} by {evidence}"][key] = Sample(features, label, weight)
            if check.regression == "support":  # the same without words, for another language
                alone = {name: x for name, x in features.items() if name.startswith("passage ")}
                samples[f"meaning by {evidence}"][key] = Sample(alone, label, weight)
    return {name: list(each.values()) for name, each in samples.items()}


def fit(data: Path, cache: Path) -> None:
    logs = [row for path in sorted(LOGS.glob("fit-*.jsonl")) for row in records(path)]
    evouna = records(data / "judging" / "evouna-train.jsonl.gz")
    random.Random(0).shuffle(evouna)
    rows = [*logs, *evouna[:EVOUNA_ROWS]]
    # The words choose among a reference's spellings, so they are fitted twice, from a plain start.
    start = {"bias": 0.0, "share alike": 1.0, "whole phrase": 1.0}
    fitted = {f"{name} by words": start for name in ("phrase", "sentence", "yes or no")}
    fitted |= fit_clauses(logs, evouna[: 3 * EVOUNA_ROWS])
    for judges in (["words"], ["words", DEFAULT]):
        save(fitted)
        cases = cases_of(rows)
        for judge in judges:
            readings = readings_of(Judge(judge), cases, cache)
            for name, samples in samples_of(rows, cases, readings).items():
                fitted[name] = regression(samples, 0.5, signed=True)
    save(fitted)


def percent(flags: Sequence[bool]) -> str:
    return f"{100 * np.mean(flags):.1f}% of {len(flags):,}"


def report(name: str, rows: Sequence[Record], judge: Judge, cache: Path) -> None:
    cases = cases_of(rows)
    readings = readings_of(judge, cases, cache)
    judged = [case.columns(read) for case, read in zip(cases, readings, strict=True)]
    both = list(zip(rows, judged, strict=True))
    print(name)
    if "reference" not in rows[0]:
        scores = [columns["support"] or 0 for columns in judged]
        print(f"  AUROC of support {roc_auc_score([row['label'] for row in rows], scores):.3f}")
        return
    agrees = [c["correct"] == bool(row.get("is_right", row.get("label"))) for row, c in both]
    decided = [right for right, c in zip(agrees, judged, strict=True) if not c["undecided"]]
    print(f"  verdict {percent(agrees)}")
    print(f"  decided {percent([not c['undecided'] for c in judged])}; right {percent(decided)}")
    if "invented" not in rows[0]:
        return
    found = [c["evidence_retrieved"] == row["is_retrieved"] for row, c in both if row["reference"]]
    print(f"  evidence retrieved {percent(found)}")
    print(f"  refusals {percent([c['refusal'] == row['is_refusal'] for row, c in both])}")
    print(f"  refusals found {percent([c['refusal'] for row, c in both if row['is_refusal']])}")
    flagged = defaultdict(list)
    for row, columns in both:
        for claim in columns["claims"]:
            sentence = row["response"][claim["start"] : claim["end"]]
            if is_invented(sentence, row) or claim["support"] is not None:
                flagged[is_invented(sentence, row)].append(sentence in columns["unsupported"])
    print(f"  invented caught {percent(flagged[True])}; false alarms {percent(flagged[False])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=("fit", "measure"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--judge", default=DEFAULT)
    parser.add_argument("--cache", type=Path, default=Path("judge-readings"))
    args = parser.parse_args()
    if args.job == "fit":
        fit(args.data, args.cache)
        return
    public = [args.data / "judging" / f"{name}-dev.jsonl.gz" for name in ("evouna", "begin-wow")]
    for path in [*public, *sorted(LOGS.glob("test-*.jsonl"))]:
        report(path.name, records(path), Judge(args.judge), args.cache)


if __name__ == "__main__":
    main()
