"""Mine a shipped dictionary from the public corpora.

Usage: python scripts/build_dictionary.py {en,zh} DATA_FOLDER dictionary.json
English needs `pip install better-profanity` for its list of words to leave out.
"""

import sys
from importlib.resources import files
from pathlib import Path

from mrc_core.data.datasets import load_corpus, load_texts
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase, phrase_text
from mrc_core.keywords.mining import Mining, MiningSettings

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
# Everyday words are missing from news titles, so these questions are one more Chinese domain.
QUESTIONS = "matching/keywordbert-train.jsonl.gz"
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
            documents += [("questions", text) for text in load_texts(data / QUESTIONS).examples]
        mined = Mining(documents, MiningSettings(min_count)).dictionary(threshold)
        method[Path(name).name] = mined.method
        for phrase, entry in mined.entries.items():
            text = phrase_text(phrase)
            if not profane & {text, *phrase} and not any(stem in text for stem in STEMS):
                entries.setdefault(phrase, entry)
    Dictionary(entries, names=True, method=method).save(out)
    print(f"{len(entries):,} keywords")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
