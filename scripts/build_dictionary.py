"""Mine the shipped English dictionary from the Reddit, CLINC150 and SQuAD train files.

Usage: python scripts/build_dictionary.py DATA_FOLDER dictionary.json
Needs `pip install better-profanity` for its list of words to leave out.
"""

import sys
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

from mrc_core.analysis.datasets import load_corpus
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase
from mrc_core.keywords.mining import MiningSettings, mine

# Each corpus is mined alone, or its style ("which", "my") would pass for a topic. The more
# domains a corpus has, the higher a word scores in one of them by chance, so the bar is higher.
CORPORA = {
    "matching/corpus-en-reddit.jsonl.gz": MiningSettings(min_diff_idf=1.5),
    "matching/corpus-en-clinc150.jsonl.gz": MiningSettings(min_diff_idf=3.0),
    "reading/squad-train-v1.1.json.gz": MiningSettings(min_count=4, min_diff_idf=3.5),
}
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
)


def main(data: Path, out: Path) -> None:
    listed = (files("better_profanity") / "profanity_wordlist.txt").read_text("utf-8")
    profane = set(listed.lower().splitlines()) - NEUTRAL
    entries: dict[Phrase, Entry] = {}
    for name, settings in CORPORA.items():
        documents = load_corpus(data / name).examples
        for phrase, entry in mine(((d.domain, d.text) for d in documents), settings).items():
            joined = " ".join(phrase)
            if profane & {joined, *phrase} or any(stem in joined for stem in STEMS):
                continue
            entries.setdefault(phrase, entry)
    method = {Path(name).name: asdict(settings) for name, settings in CORPORA.items()}
    Dictionary(entries, names=True, method=method).save(out)
    print(f"{len(entries):,} keywords")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
