"""Split the Chinese pairs into a training file and a held-out calibration file.

Usage: python scripts/prepare_chinese.py DATA_FOLDER OUT_FOLDER

The sources are the Keyword-BERT authors' 1,000 training pairs and data/zh-everyday.tsv: everyday
questions, each with a rewording and a look-alike, written and labelled by a language model.
Entity swaps alone would teach that any small change alters the meaning, so questions are also
reworded by rule into pairs that differ as little and mean the same.
"""

import json
import random
import sys
from pathlib import Path

from mrc_core.data.datasets import load_pairs

SYNONYMS = [
    ("怎么办", "咋办", "该怎么办"),
    ("怎么样", "如何", "咋样"),
    ("如何", "怎么", "怎样"),
    ("为什么", "为啥", "为何"),
    ("哪里", "哪儿", "什么地方"),
    ("多久", "多长时间"),
    ("有哪些", "有什么", "都有啥"),
    ("是什么", "是啥"),
    ("可以", "能", "能够"),
    ("哪个", "哪一个"),
]
OPENINGS, ENDINGS = ("请问", "谁知道", "想问一下", "求助,"), ("?", "啊", "呢?", "呀", ",谢谢")
Row = tuple[str, str, int]


def reworded(question: str, rng: random.Random) -> str:
    for group in SYNONYMS:
        if group[0] in question:
            return question.replace(group[0], rng.choice(group[1:]), 1)
    bare = question.rstrip("?？")
    return rng.choice([rng.choice(OPENINGS) + question, bare + rng.choice(ENDINGS)])


def main(data: Path, out: Path) -> None:
    rng = random.Random(0)
    pairs = load_pairs(data / "matching/keywordbert-train.jsonl.gz").examples
    authors = rng.sample([(p.text_a, p.text_b, p.label) for p in pairs], len(pairs))
    lines = (Path(__file__).parent / "data/zh-everyday.tsv").read_text("utf-8").splitlines()[1:]
    train: list[Row] = authors[100:]
    calibration: list[Row] = authors[:100]
    for i, (question, same, different) in enumerate(line.split("\t") for line in lines):
        both = [(question, same, 1), (question, different, 0)]
        if i % 3:
            train += both * 2  # they are few beside the authors' pairs
        else:
            calibration += both
    asked = sorted({question for question, _, _ in train})
    train += [(question, reworded(question, rng), 1) for question in rng.sample(asked, 400)]
    out.mkdir(parents=True, exist_ok=True)
    for name, rows in (("zh-train", train), ("zh-calibration", calibration)):
        objects = (dict(zip(("text_a", "text_b", "label"), row, strict=True)) for row in rows)
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in objects)
        (out / f"{name}.jsonl").write_text(text, "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
