"""Keyword mining as in Miao et al. 2020, section 3.2: PMI finds phrases, diff-idf scores them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from sys import intern

from mrc_core.errors import InputError
from mrc_core.keywords.dictionary import Dictionary, Entry, Phrase
from mrc_core.keywords.function_words import FUNCTION_WORDS, QUESTION_CHARACTERS
from mrc_core.text import is_unspaced, is_word, words_of
from mrc_core.text.traditional import simplified

LONGEST_PHRASE, LONGEST_UNSPACED_WORD = 3, 4  # in words, and in characters
SMALL_CORPUS = 2_000  # documents
_FRAGMENT = 0.6  # a run of characters that is this often inside one longer run is no word


@dataclass(frozen=True)
class MiningSettings:
    min_count: int = 5  # documents of its own domain that a keyword must occur in
    min_pmi: float = 6.0
    min_character_pmi: float = 3.0  # characters are commoner than words, so their PMI is lower
    smoothing: float = 1.0  # the paper's lambda

    @classmethod
    def for_size(cls, documents: int) -> "MiningSettings":
        """PMI cannot exceed the logarithm of a corpus's length, so a small one needs lower bars."""
        return cls(min_count=2, min_pmi=4.0) if documents < SMALL_CORPUS else cls()


DEFAULT_DIFF_IDF = 1.5


@dataclass(frozen=True, slots=True)
class Cohesion:
    """The counts behind a phrase's PMI, at the split where it holds together least."""

    together: int
    left: int
    right: int
    total: int
    split: int

    @property
    def pmi(self) -> float:
        return math.log(self.together * self.total / (self.left * self.right))


@dataclass(frozen=True, slots=True)
class Spread:
    """A phrase's document counts inside and outside one domain."""

    phrase: Phrase
    domain: str
    inside: int
    size: int
    outside: int
    others: int
    smoothing: float

    @property
    def idf_inside(self) -> float:
        return math.log(self.size / (self.inside + self.smoothing))

    @property
    def idf_outside(self) -> float:
        return math.log(self.others / (self.outside + self.smoothing))

    @property
    def diff_idf(self) -> float:
        return self.idf_outside - self.idf_inside


def _grams(words: Sequence[str], size: int) -> Iterator[Phrase]:
    return zip(*(words[i:] for i in range(size)), strict=False)


def _cohesion(phrase: Phrase, counts: Counter[Phrase], total: int) -> Cohesion:
    split = max(range(1, len(phrase)), key=lambda i: counts[phrase[:i]] * counts[phrase[i:]])
    return Cohesion(counts[phrase], counts[phrase[:split]], counts[phrase[split:]], total, split)


def find_phrases(
    texts: Sequence[Sequence[str]], settings: MiningSettings
) -> dict[Phrase, Cohesion]:
    """Runs of words, or of characters where there are no spaces, that hold together."""
    counts: Counter[Phrase] = Counter((word,) for words in texts for word in words if is_word(word))
    total = counts.total()
    characters = {word for (word,) in counts if is_unspaced(word)}
    phrases, inside_longer = {}, Counter[Phrase]()
    for size in range(2, (LONGEST_UNSPACED_WORD if characters else LONGEST_PHRASE) + 1):
        # A run can be frequent only if both runs one shorter are, which bounds the memory.
        seen = Counter(
            gram
            for words in texts
            for gram in _grams(words, size)
            if gram[1:] in counts and gram[:-1] in counts
        )
        for gram, count in seen.items():
            unspaced = characters.issuperset(gram)
            spaced = characters.isdisjoint(gram) and size <= LONGEST_PHRASE
            if count < settings.min_count or not (spaced or unspaced):
                continue
            counts[gram] = count
            cohesion = _cohesion(gram, counts, total)
            if cohesion.pmi >= (settings.min_character_pmi if unspaced else settings.min_pmi):
                phrases[gram] = cohesion
                for part in (gram[1:], gram[:-1]) if unspaced else ():
                    inside_longer[part] = max(inside_longer[part], count)
    return {p: c for p, c in phrases.items() if inside_longer[p] <= _FRAGMENT * c.together}


def _is_fragment(characters: str) -> bool:
    """True for a Chinese word with a stray character at one end, such as 会影响 or 样才能."""
    import rjieba  # its dictionary takes a moment to load, which English text is spared

    words = rjieba.tag(characters, False)
    (first, _), (last, last_tag) = words[0], words[-1]
    if len(words) == len(characters):  # a new word, such as 花呗
        return False
    return len(first) == 1 or (len(last) == 1 and last_tag != "n")  # 手机壳 ends in a noun


def may_be_keyword(phrase: Phrase) -> bool:
    """False for signs, numbers, lone characters, fragments, and a function word at either end."""
    phrase = tuple(map(simplified, phrase))
    edges = [phrase[0], phrase[-1]]
    if is_unspaced(phrase[0]):
        edges += ["".join(phrase[:2]), "".join(phrase[-2:])]
    if not all(is_word(word) and word not in FUNCTION_WORDS for word in edges):
        return False
    if not QUESTION_CHARACTERS.isdisjoint(phrase):
        return False
    joined = "".join(phrase)
    if is_unspaced(joined) and _is_fragment(joined):
        return False
    return len(joined) > 1 and any(map(str.isalpha, joined))


class Mining:
    """The counts of a corpus of (domain, text) documents, from which any threshold is quick."""

    def __init__(
        self, documents: Iterable[tuple[str, str]], settings: MiningSettings | None = None
    ) -> None:
        self._documents = [(domain, [*map(intern, words_of(text))]) for domain, text in documents]
        texts = defaultdict(list)  # by domain: those in a script without spaces
        for domain, words in self._documents:
            if is_unspaced("".join(words)):
                texts[domain].append(words)
        self.sizes = Counter(domain for domain, _ in self._documents)
        if len(self.sizes) < 2:
            raise InputError(
                "Keywords are mined by comparing domains, so a corpus needs at least two."
            )
        self.settings = settings or MiningSettings.for_size(len(self._documents))
        self.phrases = find_phrases([words for _, words in self._documents], self.settings)
        # A word of one domain can be made of characters that are common elsewhere, as 微信 is.
        for domain in texts:
            for phrase, cohesion in find_phrases(texts[domain], self.settings).items():
                if is_unspaced(phrase[0]):
                    self.phrases.setdefault(phrase, cohesion)
        lengths = {len(phrase) for phrase in self.phrases}
        frequency: dict[Phrase, Counter[str]] = defaultdict(Counter)
        for domain, words in self._documents:
            runs = (
                gram for size in lengths for gram in _grams(words, size) if gram in self.phrases
            )
            for phrase in {*_grams(words, 1), *runs}:
                frequency[phrase][domain] += 1
        spreads = (
            spread
            for phrase, by_domain in frequency.items()
            if max(by_domain.values()) >= self.settings.min_count and may_be_keyword(phrase)
            for spread in self._spreads(phrase, by_domain)
            if spread.inside >= self.settings.min_count
        )
        #: Every possible keyword in every domain where it is frequent enough, best first.
        self.candidates = sorted(spreads, key=lambda s: (-s.diff_idf, s.phrase, s.domain))

    def _spreads(self, phrase: Phrase, by_domain: Counter[str]) -> Iterator[Spread]:
        everywhere, documents = by_domain.total(), len(self._documents)
        for domain, inside in by_domain.items():
            size = self.sizes[domain]
            yield Spread(
                phrase,
                domain,
                inside,
                size,
                everywhere - inside,
                documents - size,
                self.settings.smoothing,
            )

    def dictionary(self, threshold: float = DEFAULT_DIFF_IDF) -> Dictionary:
        """The candidates whose diff-idf reaches the threshold, each under its best domain."""
        entries: dict[Phrase, Entry] = {}
        for spread in self.candidates:
            if spread.diff_idf >= threshold:
                entries.setdefault(spread.phrase, Entry(spread.domain, spread.diff_idf))
        return Dictionary(entries, method={**asdict(self.settings), "min_diff_idf": threshold})

    def look_up(self, text: str) -> tuple[list[Spread], Cohesion | None]:
        """Any word's or phrase's counts in each domain that has it, and a phrase's PMI."""
        phrase = tuple(words_of(text))
        parts = {phrase}
        for split in range(1, len(phrase)):
            parts.update((phrase[:split], phrase[split:]))
        counts, by_domain, total = Counter[Phrase](), Counter[str](), 0
        for domain, words in self._documents:
            total += sum(map(is_word, words))
            if phrase and (phrase[0] in words or phrase[-1] in words):
                sizes = range(1, len(phrase) + 1)
                held = [gram for size in sizes for gram in _grams(words, size) if gram in parts]
                counts.update(held)
                if phrase in held:
                    by_domain[domain] += 1
        spreads = sorted(self._spreads(phrase, by_domain), key=lambda spread: -spread.diff_idf)
        if phrase in self.phrases:
            return spreads, self.phrases[phrase]
        return spreads, _cohesion(phrase, counts, total) if spreads and len(phrase) > 1 else None
