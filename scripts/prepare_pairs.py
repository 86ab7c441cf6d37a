"""Write the files that the shipped matchers are trained on, before `mrc negatives` adds to them.

Usage: python scripts/prepare_pairs.py DATA_FOLDER OUT_FOLDER

English: a seeded sample of QQP train. Chinese: zh-pairs-train with fewer of its questions about
loans, the Keyword-BERT authors' training pairs, and data/zh-everyday.tsv: everyday questions,
each with a rewording and a look-alike, written and labelled by a language model.
A pair that holds one of the app's examples is left out.
"""

import json
import sys
from pathlib import Path

import pandas as pd

from mrc_core.files.paths import bundled
from mrc_core.text import is_word, words_of

QQP_PAIRS = 28_000
AFQMC_PAIRS = 1_000
COLUMNS = ["text_a", "text_b", "label"]


def wording(text: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(text) if is_word(word))


def without_examples(pairs: pd.DataFrame) -> pd.DataFrame:
    examples = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))["matching"]
    shown = {wording(pair[side]) for pair in examples.values() for side in ("text_a", "text_b")}
    is_shown = pairs[["text_a", "text_b"]].map(lambda text: wording(text) in shown)
    return pairs[~is_shown.any(axis="columns")]


def everyday_pairs() -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).parent / "data/zh-everyday.tsv", sep="\t")
    same = pd.DataFrame({"text_a": table["question"], "text_b": table["same"], "label": 1})
    other = pd.DataFrame({"text_a": table["question"], "text_b": table["different"], "label": 0})
    return pd.concat([same, other])


def main(data: Path, out: Path) -> None:
    def read(name: str) -> pd.DataFrame:
        return pd.read_json(data / f"matching/{name}.jsonl.gz", lines=True, dtype=False)

    by_source = dict(list(read("zh-pairs-train").groupby("source")))
    files = {
        "qqp-sample": [read("qqp-train").sample(QQP_PAIRS, random_state=0)],
        "zh-everyday": [by_source["lcqmc"], read("keywordbert-train"), everyday_pairs()],
        "zh-other": [
            by_source["oppo"],
            by_source["bq"],
            by_source["afqmc"].sample(AFQMC_PAIRS, random_state=0),
        ],
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, tables in files.items():
        pairs = without_examples(pd.concat([table[COLUMNS] for table in tables]))
        pairs.to_json(out / f"{name}.jsonl", orient="records", lines=True, force_ascii=False)
        print(f"{name}: {len(pairs):,} pairs")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
