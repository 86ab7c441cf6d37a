"""Keyword mining as in Miao et al. 2020, section 3.2: PMI finds phrases, diff-idf scores them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mrc_core.errors import InputError
from mrc_core.keywords.dictionary import Entry, Phrase
from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import is_word, words_of


@dataclass(frozen=True)
class MiningSettings:
    min_count: int = 5  # documents of its own domain that a keyword must occur in
    min_pmi: float = 6.0
    min_diff_idf: float = 1.5
    longest_phrase: int = 3
    smoothing: float = 1.0  # the paper's lambda


def diff_idf(inside: int, size: int, outside: int, others: int, smoothing: float = 1.0) -> float:
    """idf in all other domains minus idf in this one, from document counts."""
    return math.log(others / (outside + smoothing)) - math.log(size / (inside + smoothing))


def _grams(words: Sequence[str], size: int) -> Iterator[Phrase]:
    return zip(*(words[i:] for i in range(size)), strict=False)


def find_phrases(texts: Sequence[Sequence[str]], settings: MiningSettings) -> dict[Phrase, float]:
    """Runs of words with their PMI, taken at the split where they hold together least."""
    counts: Counter[Phrase] = Counter((word,) for words in texts for word in words if is_word(word))
    total = sum(counts.values())
    phrases = {}
    for size in range(2, settings.longest_phrase + 1):
        # A run can be frequent only if both runs one shorter are, which bounds the memory.
        seen = Counter(
            gram
            for words in texts
            for gram in _grams(words, size)
            if min(counts[gram[1:]], counts[gram[:-1]]) >= settings.min_count
        )
        for gram, count in seen.items():
            if count >= settings.min_count:
                counts[gram] = count
                apart = max(counts[gram[:i]] * counts[gram[i:]] for i in range(1, size))
                if (pmi := math.log(count * total / apart)) >= settings.min_pmi:
                    phrases[gram] = pmi
    return phrases


def _may_be_keyword(phrase: Phrase) -> bool:
    edges = (phrase[0], phrase[-1])
    if not all(is_word(word) and word not in FUNCTION_WORDS for word in edges):
        return False
    joined = "".join(phrase)
    return len(joined) > 1 and any(map(str.isalpha, joined))


def mine(documents: Iterable[tuple[str, str]], settings: MiningSettings) -> dict[Phrase, Entry]:
    """The keywords of (domain, text) documents, each with the domain that it marks best."""
    split = [(domain, words_of(text)) for domain, text in documents]
    sizes = Counter(domain for domain, _ in split)
    if len(sizes) < 2:
        raise InputError("Keywords are mined by comparing domains, so a corpus needs at least two.")
    phrases = find_phrases([words for _, words in split], settings)
    frequency: dict[Phrase, Counter[str]] = defaultdict(Counter)
    for domain, words in split:
        present = set(_grams(words, 1))
        for size in range(2, settings.longest_phrase + 1):
            present.update(gram for gram in _grams(words, size) if gram in phrases)
        for phrase in present:
            frequency[phrase][domain] += 1

    entries = {}
    for phrase, by_domain in frequency.items():
        everywhere = by_domain.total()
        scores = [
            (diff_idf(n, sizes[d], everywhere - n, len(split) - sizes[d], settings.smoothing), d)
            for d, n in by_domain.items()
            if n >= settings.min_count
        ]
        if scores and max(scores)[0] >= settings.min_diff_idf and _may_be_keyword(phrase):
            score, domain = max(scores)
            entries[phrase] = Entry(domain, score)
    return entries
