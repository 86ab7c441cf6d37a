"""Write the files that the shipped models are trained, chosen and tested on.

Usage: python scripts/prepare_everyday.py OUT_FOLDER [DATA_FOLDER]

Without the public data it writes only the dev and test files. training_data/everyday/README.md
lists them all.
"""

import json
import random
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from everyday import pairs, ranking, reading
from everyday.blocks import read_blocks
from mrc_core.data.datasets import load_pairs
from mrc_core.data.lists import load_lists
from mrc_core.files.paths import bundled

PUBLIC_PAIRS = {"en": ["qqp-train"], "zh": ["zh-pairs-train", "keywordbert-train"]}
READING_COPIES = 3
FRAME_PAIRS = 90_000
RANKED_QUESTIONS = 5_000
# The Keyword-BERT paper's pair on joining a WeChat group is a test, so nothing like it is taught.
LIKE_THE_WECHAT_PAIR = re.compile("微信群|扫码|扫一扫|二维码|加微信|进群|加群")
# The app's examples tell some well-known facts, which training passages may happen to tell too.
SUBJECTS_OF_EXAMPLES = re.compile(
    "Marie Curie|Suez|Danube|Red Cross|Honeybee|three hearts|dough rise|longitude"
    "|大熊猫|赵州桥|绿茶.*发酵"
)


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def write_pairs(path: Path, labelled: Iterable[pairs.Pair]) -> None:
    columns = ("text_a", "text_b", "label", "kind")
    write_lines(path, (dict(zip(columns, pair, strict=True)) for pair in labelled))


def write_reading(path: Path, texts: Iterable[reading.Text]) -> None:
    path.write_text(json.dumps(reading.as_squad(list(texts)), ensure_ascii=False), "utf-8")


def wording(text: str) -> str:
    return re.sub(r"\W", "", text.lower())


def unseen(labelled: Iterable[pairs.Pair], language: str) -> list[pairs.Pair]:
    """The pairs that hold no text of the app's examples or of the dev and test pairs."""
    examples = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))["matching"]
    kept_out = [pair[side] for pair in examples.values() for side in ("text_a", "text_b")]
    for part in ("dev", "test"):
        for pair in pairs.listed_pairs(read_blocks(part, "pairs", language)):
            kept_out += pair[:2]
    wordings = set(map(wording, kept_out))
    return [
        pair
        for pair in labelled
        if not any(wording(t) in wordings or LIKE_THE_WECHAT_PAIR.search(t) for t in pair[:2])
    ]


def training_passages(language: str) -> list[reading.Text]:
    texts = map(reading.Text.of, read_blocks("train", "reading", language))
    return [text for text in texts if not SUBJECTS_OF_EXAMPLES.search(text.passage)]


def write_dev_and_test(language: str, out: Path) -> None:
    for part in ("dev", "test"):
        listed = pairs.listed_pairs(read_blocks(part, "pairs", language))
        write_pairs(out / f"pairs-{language}-{part}.jsonl", listed)
        texts = map(reading.Text.of, read_blocks(part, "reading", language))
        write_reading(out / f"reading-{language}-{part}.json", texts)
    rng = random.Random(0)
    families = pairs.family_pairs(read_blocks("dev", "families", language), rng)
    write_pairs(out / f"families-{language}-dev.jsonl", families)
    contrasts = pairs.contrast_pairs(read_blocks("dev", "contrasts", language), rng)
    write_pairs(out / f"contrasts-{language}-dev.jsonl", contrasts)


def public_pairs(names: Sequence[str], data: Path) -> list[pairs.Pair]:
    """Each pair's kind is the set that it comes from."""
    return [
        (pair.text_a, pair.text_b, pair.label, pair.extras.get("source", name))
        for name in names
        for pair in load_pairs(data / f"matching/{name}.jsonl.gz").examples
    ]


def write_training(language: str, data: Path, out: Path) -> None:
    rng = random.Random(0)
    frames = read_blocks("train", "frames", language)
    thesaurus = pairs.Thesaurus(frames, read_blocks("train", "synonyms", language))
    copies = reading.varied(training_passages(language), READING_COPIES, thesaurus, rng)
    write_reading(out / f"reading-{language}-train.json", copies)

    public = unseen(public_pairs(PUBLIC_PAIRS[language], data), language)
    write_pairs(out / f"public-{language}-train.jsonl", public)
    written = list(pairs.family_pairs(read_blocks("train", "families", language), rng))
    written += pairs.contrast_pairs(read_blocks("train", "contrasts", language), rng)
    written += pairs.listed_pairs(read_blocks("train", "pairs", language))
    reworded = [(thesaurus.reworded(pair[0], rng), *pair[1:]) for pair in written]
    questions = sorted({text for pair in public + written for text in pair[:2] if len(text) < 90})
    rng.shuffle(questions)
    made = [
        *written,
        *reworded,
        *pairs.frame_pairs(frames, FRAME_PAIRS, rng),
        *pairs.changed_word_pairs(questions, thesaurus, rng),
    ]
    if language == "zh":
        made += pairs.compound_pairs(questions, thesaurus, rng)
    write_pairs(out / f"pairs-{language}-train.jsonl", unseen(made, language))


def write_ranking(data: Path | None, out: Path) -> None:
    for part in ("dev", "test"):
        blocks = read_blocks(part, "ranking", "en")
        write_lines(out / f"ranking-en-{part}.jsonl", ranking.as_rows(blocks))
    if data:
        lists = load_lists(data / "reading/squad-train-v1.1.json.gz", RANKED_QUESTIONS).examples
        train = read_blocks("train", "ranking", "en")
        blocks = [*ranking.with_echoes(lists, random.Random(0)), *train * 2]
        write_lines(out / "ranking-en-train.jsonl", ranking.as_rows(blocks))


def main(out: Path, data: Path | None = None) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for language in ("en", "zh"):
        write_dev_and_test(language, out)
        if data:
            write_training(language, data, out)
    write_ranking(data, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
