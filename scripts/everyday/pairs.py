"""Labelled pairs of questions: from families, contrasts and frames, and by changing real ones."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, product

import rjieba

from everyday.blocks import Block

Pair = tuple[str, str, int, str]  # two texts, the label, and the kind of pair
Group = list[str]  # words that mean the same

_CHOICE = re.compile(r"\[(.*?)\]")
_USES_OF_A_WORD = 10  # in real questions, so that common words do not crowd out rare ones
_USES_OF_A_COMPOUND = 3
# 电视机 is 电视. 群 is left out because the paper's WeChat pair turns on it.
_IDLE_ENDINGS = "机子儿们时性群"


def listed_pairs(blocks: Sequence[Block]) -> Iterator[Pair]:
    """Pairs that are written out, under a heading that gives their kind and label."""
    for heading, *lines in blocks:
        kind, label = heading.split()
        for line in lines:
            first, second = line.split(" | ")
            yield first, second, int(label), kind


def family_pairs(families: Sequence[Block], rng: random.Random) -> Iterator[Pair]:
    """Half of the negatives are phrased alike, or shared words would come to mean "same"."""
    for family in families:
        lines = [line.split(" | ") for line in family]
        for phrasings in lines:
            for first, second in combinations(phrasings, 2):
                yield first, second, 1, "family"
        for one, other in combinations(lines, 2):
            for first, alike in zip(one, other, strict=False):
                yield first, alike, 0, "family"
                yield first, rng.choice(other), 0, "family"


def contrast_pairs(blocks: Sequence[Block], rng: random.Random) -> Iterator[Pair]:
    """Each line's two pairs that mean the same, and two of its four that do not."""
    for line in chain.from_iterable(blocks):
        first, first_again, second, second_again = line.split(" | ")
        yield first, first_again, 1, "contrast"
        yield second, second_again, 1, "contrast"
        for one, other in rng.sample([*product((first, first_again), (second, second_again))], 2):
            yield one, other, 0, "contrast"


@dataclass(frozen=True)
class Frames:
    """Questions with slots, and the groups of words that fill them."""

    meanings: list[list[str]]  # each is one question in several phrasings
    symmetric: list[bool]  # for each meaning, whether its two slots can be exchanged
    fillers: list[list[Group]]  # one list for all slots, or one for each

    @classmethod
    def of(cls, block: Block) -> "Frames":
        questions = [line for line in block if not line.startswith("= ")]
        lists = [line.removeprefix("= ") for line in block if line.startswith("= ")]
        return cls(
            [line.removeprefix("~ ").replace("{}", "{a}").split(" | ") for line in questions],
            [line.startswith("~ ") for line in questions],
            [[group.split("/") for group in line.split("; ")] for line in lists],
        )

    @property
    def exchangeable(self) -> bool:
        """True if two slots are filled from one list."""
        return len(self.fillers) == 1 and "{b}" in self.meanings[0][0]

    @property
    def weight(self) -> float:
        """How often to draw from this block: by its words, or for order by its phrasings."""
        if self.exchangeable:
            return 4 * sum(map(len, self.meanings))
        return sum(len(group) for groups in self.fillers for group in groups)


def _filled(phrasing: str, words: Sequence[str], seed: float) -> str:
    """The same `seed` makes the same choices among the [alternatives] of a phrasing."""
    rng = random.Random(seed)
    text = _CHOICE.sub(lambda found: rng.choice(found[1].split("/")), phrasing)
    text = text.format(a=words[0], b=words[1])
    text = re.sub(r"\ba (?=[aeio])", "an ", text)
    return text[0].upper() + text[1:] if text.endswith("?") else text


def _another(options: Sequence[str], taken: str, rng: random.Random) -> str:
    return rng.choice([option for option in options if option != taken] or options)


def frame_pair(frames: Frames, rng: random.Random) -> Pair:
    """A question and a changed copy. The wording changes as often for either label."""
    place = rng.randrange(len(frames.meanings))
    meaning = frames.meanings[place]
    if len(frames.fillers) == 1:
        groups = rng.sample(frames.fillers[0], 2)
    else:
        groups = [rng.choice(options) for options in frames.fillers]
    phrasing, words, seed = rng.choice(meaning), [rng.choice(g) for g in groups], rng.random()
    first = _filled(phrasing, words, seed)

    if rng.random() < 0.45:
        phrasing = _another(meaning, phrasing, rng)
    if rng.random() < 0.4:
        seed = rng.random()
    if rng.random() < 0.8:
        words = [_another(group, word, rng) for group, word in zip(groups, words, strict=True)]
    label, kind, draw = 1, "wording", rng.random()
    if frames.exchangeable and draw < (0.8 if frames.symmetric[place] else 0.4):
        words.reverse()
        label, kind = int(frames.symmetric[place]), "order"
    elif draw > 0.9 and len(frames.meanings) > 1:
        phrasing = rng.choice(rng.choice([m for m in frames.meanings if m is not meaning]))
        label, kind = 0, "question"
    elif draw > (0.82 if frames.exchangeable else 0.58):
        slot = rng.randrange(2) if "{b}" in phrasing else 0
        options = frames.fillers[slot % len(frames.fillers)]
        if others := [group for group in options if group not in groups]:
            words[slot] = rng.choice(rng.choice(others))
            label, kind = 0, "word"
    return first, _filled(phrasing, words, seed), label, kind


def frame_pairs(blocks: Sequence[Block], count: int, rng: random.Random) -> Iterator[Pair]:
    every = [Frames.of(block) for block in blocks]
    for frames in rng.choices(every, [frames.weight for frames in every], k=count):
        pair = frame_pair(frames, rng)
        if pair[0] != pair[1] or rng.random() < 0.1:
            yield pair


class Thesaurus:
    """For each word, those that mean the same, and those that merely fit its slot in a frame."""

    def __init__(self, frames: Sequence[Block], synonyms: Sequence[Block] = ()) -> None:
        self.same: dict[str, list[str]] = defaultdict(list)
        self.different: dict[str, list[str]] = defaultdict(list)
        for line in chain.from_iterable(synonyms):
            for listed in line.split("; "):
                self._add_synonyms(listed.split("/"))
        for block in frames:
            for groups in Frames.of(block).fillers:
                bare = [[re.sub(r"^(an?|the) ", "", word) for word in group] for group in groups]
                for group in bare:
                    rest = [word for other in bare if other is not group for word in other]
                    self._add_synonyms(group)
                    for word in group:
                        self.different[word] += rest
            for choice in sorted(set(_CHOICE.findall(" ".join(block)))):
                self._add_synonyms(choice.split("/"))

    def _add_synonyms(self, group: Group) -> None:
        for word in group:
            self.same[word] += [other for other in group if other != word]

    def places(self, text: str) -> list[tuple[int, int]]:
        """Where a run of up to three words has a synonym. Very short words are too ambiguous."""
        if text.isascii():
            words, shortest = [found.span() for found in re.finditer(r"[\w'-]+", text)], 3
        else:
            words, shortest = [(start, end) for _, start, end in rjieba.tokenize(text)], 2
        runs = [(start, end) for i, (start, _) in enumerate(words) for _, end in words[i : i + 3]]
        return [(a, b) for a, b in runs if b - a >= shortest and self.same.get(text[a:b])]

    def reworded(self, text: str, rng: random.Random) -> str:
        """The text with one word replaced by a synonym, if it has such a word."""
        if not (places := self.places(text)):
            return text
        start, end = rng.choice(places)
        return text[:start] + rng.choice(self.same[text[start:end]]) + text[end:]


def changed_word_pairs(
    questions: Sequence[str], thesaurus: Thesaurus, rng: random.Random
) -> Iterator[Pair]:
    """Real questions with one word replaced: by a synonym, and by a word of another meaning."""
    uses = Counter[str]()
    for question in questions:
        if not (places := thesaurus.places(question)):
            continue
        start, end = min(places, key=lambda place: uses[question[slice(*place)]])
        word = question[start:end]
        if uses[word] == _USES_OF_A_WORD:
            continue
        uses[word] += 1
        synonyms = thesaurus.same[word]
        yield question, question[:start] + rng.choice(synonyms) + question[end:], 1, "synonym"
        if others := [other for other in thesaurus.different[word] if other not in synonyms]:
            yield question, question[:start] + rng.choice(others) + question[end:], 0, "word"


def _noun_endings(question: str) -> Iterator[int]:
    """Where a Chinese noun stands that turns the word before it into another thing: 手机 + 壳."""
    for word, start, end in rjieba.tokenize(question):
        ending = question[end - 1]
        stem = word[:-1] if len(word) > 1 else question[max(start - 2, 0) : start]
        tags = [tag for part in (stem, ending) for _, tag in rjieba.tag(part)]
        are_nouns = tags in (["n", "n"], ["vn", "n"], ["nz", "n"])
        if len(stem) == 2 and are_nouns and ending not in _IDLE_ENDINGS:
            yield end - 1


def compound_pairs(
    questions: Sequence[str], thesaurus: Thesaurus, rng: random.Random
) -> Iterator[Pair]:
    """Real Chinese questions, reworded, with and without the last character of a compound."""
    uses = Counter[str]()
    for question in questions:
        for place in _noun_endings(question):
            compound = question[place - 2 : place + 1]
            uses[compound] += 1
            if uses[compound] <= _USES_OF_A_COMPOUND:
                shorter = question[:place] + question[place + 1 :]
                yield (
                    question,
                    rng.choice([shorter, thesaurus.reworded(shorter, rng)]),
                    0,
                    "compound",
                )
