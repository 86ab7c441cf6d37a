"""Mine a shipped dictionary from the public corpora.

Usage: python scripts/build_dictionary.py {en,zh} DATA_FOLDER dictionary.json
English needs `pip install better-profanity` for its list of words to leave out.
"""

import random
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pandas as pd
import rjieba

from everyday.blocks import read_blocks
from everyday.pairs import frame_pairs
from mrc_core.data.datasets import load_corpus
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase, phrase_text
from mrc_core.keywords.mining import Mining, MiningSettings
from mrc_core.text.traditional import simplified

# Each corpus is mined alone, or its style ("which", "my") would pass for a topic. The more
# domains a corpus has, the higher a word scores in one of them by chance, so the bar is higher.
# Each value is (minimum count, minimum diff-idf).
CORPORA = {
    "en": {
        "matching/corpus-en-reddit.jsonl.gz": (5, 1.5),
        "matching/corpus-en-clinc150.jsonl.gz": (5, 3.0),
        "reading/squad-train-v1.1.json.gz": (4, 3.5),
    },
    "zh": {"matching/corpus-zh-thucnews.jsonl.gz": (3, 0.7)},
}
# Everyday words are missing from news titles, so these questions are more Chinese domains.
QUESTION_FILES = ("keywordbert-train", "zh-pairs-train", "zh-pairs-unlabelled")
LOAN_SOURCES = ("afqmc", "bq")
# Paired questions repeat each other, so a run of characters needs more of them than of titles.
MIN_QUESTIONS = 5
FRAME_QUESTIONS = 40_000
# Conjunctions, adverbs, numerals, prepositions, measure words, pronouns and particles
FUNCTION_TAGS = {"c", "d", "m", "p", "q", "r", "u", "y"}
NEUTRAL = {"gay", "gays", "lesbian", "lesbians", "god", "urine", "virgin", "nazi", "hitler"}
STEMS = (
    "fuck",
    "shit",
    "bitch",
    "cunt",
    "nigg",
    "fagg",
    "whore",
    "slut",
    "porn",
    "retard",
    "douche",
    "他妈",
    "傻逼",
    "屌",
    "婊",
    "淫",
    "妓",
    "嫖",
    "色情",
    "艳照",
    "贱",
)


def chinese_questions(data: Path) -> list[tuple[str, str]]:
    """Each distinct question with its domain: "loans", or "everyday"."""
    domains = {}
    for name in QUESTION_FILES:
        pairs = pd.read_json(data / f"matching/{name}.jsonl.gz", lines=True, dtype=False)
        for pair in pairs.to_dict("records"):
            domain = "loans" if pair.get("source") in LOAN_SOURCES else "everyday"
            for question in (pair["text_a"], pair["text_b"]):
                domains["".join(map(simplified, question))] = domain
    frames = read_blocks("train", "frames", "zh")
    for question, *_ in frame_pairs(frames, FRAME_QUESTIONS, random.Random(0)):
        domains[question] = "everyday"
    return [(domain, question) for question, domain in domains.items()]


def whole_words(texts: list[str]) -> set[str]:
    """The content words that a segmenter finds several times, and leaves whole when alone."""
    tagged = (pair for text in texts for pair in rjieba.tag(text.lower()))
    counts = Counter(word for word, tag in tagged if tag not in FUNCTION_TAGS)
    return {word for word, count in counts.items() if count >= 3 and len(rjieba.cut(word)) == 1}


def main(language: str, data: Path, out: Path) -> None:
    profane = set()
    if language == "en":
        listed = (files("better_profanity") / "profanity_wordlist.txt").read_text("utf-8")
        profane = set(listed.lower().splitlines()) - NEUTRAL
    entries: dict[Phrase, Entry] = {}
    method = {}
    for name, (min_count, threshold) in CORPORA[language].items():
        documents = [(d.domain, d.text) for d in load_corpus(data / name).examples]
        if language == "zh":
            documents += chinese_questions(data)
        mining = Mining(documents, MiningSettings(min_count))
        mining.candidates = [
            spread
            for spread in mining.candidates
            if spread.domain not in ("loans", "everyday") or spread.inside >= MIN_QUESTIONS
        ]
        if language == "zh":
            words = whole_words([text for _, text in documents])
            mining.candidates = [s for s in mining.candidates if phrase_text(s.phrase) in words]
        mined = mining.dictionary(threshold)
        method[Path(name).name] = mined.method
        for phrase, entry in mined.entries.items():
            text = phrase_text(phrase)
            if not profane & {text, *phrase} and not any(stem in text for stem in STEMS):
                entries.setdefault(phrase, entry)
    Dictionary(entries, names=True, method=method).save(out)
    print(f"{len(entries):,} keywords")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
