"""Training passages with their questions, and the variations drawn from them in each epoch."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from mrc_core.data.examples import Question
from mrc_core.text import covering, tokenize
from mrc_core.text.sentences import split_sentences
from mrc_core.training.careless import Words, careless_question, lower_case

NEIGHBOURS = 3  # paragraphs to either side that lend a passage their questions
LONGEST_STRETCH = 3  # sentences
_LOWER_CASE_PASSAGES = 0.25  # of the careless share: people paste passages more than they type them


@dataclass(frozen=True)
class Asked:
    """A question, and the positions of its answer in a passage: None if it has none there."""

    question: Words
    answer: range | None


@dataclass
class TrainingPassage:
    words: Words
    sentences: list[range]
    asked: list[Asked] = field(default_factory=list)
    #: Questions about nearby text, each with its answer as `searchable` writes it.
    nearby: list[tuple[Words, str]] = field(default_factory=list)

    def lendable(self) -> list[tuple[Words, str]]:
        """The answered questions, in the form that `nearby` holds."""
        return [
            (asked.question, searchable(self.words[asked.answer.start : asked.answer.stop]))
            for asked in self.asked
            if asked.answer
        ]

    def cut(self, sentences: Sequence[range]) -> "TrainingPassage":
        """Consecutive sentences, with the questions that they answer or that have no answer."""
        start, stop = sentences[0].start, sentences[-1].stop

        def shifted(positions: range) -> range:
            return range(positions.start - start, positions.stop - start)

        stretch = TrainingPassage(
            self.words[start:stop], [shifted(sentence) for sentence in sentences]
        )
        for asked in self.asked:
            if asked.answer is None:
                stretch.asked.append(asked)
            elif start <= asked.answer.start and asked.answer.stop <= stop:
                stretch.asked.append(Asked(asked.question, shifted(asked.answer)))
        # A question about the rest of the paragraph is the hardest kind to tell from its own.
        answered_here = {asked.question for asked in stretch.asked}
        rest = [lent for lent in self.lendable() if lent[0] not in answered_here]
        stretch.nearby = self.nearby + rest * NEIGHBOURS
        return stretch


def searchable(words: Words) -> str:
    """Words as one string, in which `in` finds only whole words, in any case."""
    return f" {' '.join(words).lower()} "


def passages_of(questions: Sequence[Question]) -> list[TrainingPassage]:
    """The distinct passages. A question whose gold answer is not in its passage is left out."""
    by_text: dict[tuple[str, str], list[Question]] = defaultdict(list)
    for item in questions:
        by_text[item.title, item.context].append(item)
    articles: dict[str, list[TrainingPassage]] = defaultdict(list)
    for (title, context), items in by_text.items():
        tokens = tokenize(context)
        passage = TrainingPassage(
            tuple(token.text for token in tokens), split_sentences(context, tokens)
        )
        for item in items:
            question = tuple(token.text for token in tokenize(item.question))
            if item.golds == ():
                passage.asked.append(Asked(question, None))
            elif item.gold_ranges and (answer := covering(tokens, *item.gold_ranges[0])):
                passage.asked.append(Asked(question, answer))
        articles[title].append(passage)
    # Where each article is a single paragraph, as in CMRC, the next articles are the neighbours.
    alone = [article[0] for article in articles.values() if len(article) == 1]
    for paragraphs in (alone, *(article for article in articles.values() if len(article) > 1)):
        _lend_questions(paragraphs)
    return [passage for article in articles.values() for passage in article]


def _lend_questions(paragraphs: Sequence[TrainingPassage]) -> None:
    lent = [paragraph.lendable() for paragraph in paragraphs]
    for place, paragraph in enumerate(paragraphs):
        before = lent[max(place - NEIGHBOURS, 0) : place]
        after = lent[place + 1 : place + 1 + NEIGHBOURS]
        paragraph.nearby = [question for neighbour in before + after for question in neighbour]


@dataclass(frozen=True)
class Variety:
    """How an epoch departs from the file. docs/training.md explains each share."""

    stretches: float = 0.0
    unanswerable: float = 0.0
    careless: float = 0.0

    def __bool__(self) -> bool:
        return any((self.stretches, self.unanswerable, self.careless))

    def draw(
        self, passages: Sequence[TrainingPassage], longest: int, rng: random.Random
    ) -> Iterator[TrainingPassage]:
        """Each question once, in a piece of its passage that has about `longest` words at most."""
        for passage in passages:
            most = LONGEST_STRETCH if rng.random() < self.stretches else None
            for sentences in _runs_of_sentences(passage, most, longest, rng):
                piece = passage.cut(sentences)
                if piece.asked and len(piece.words) <= 2 * longest:
                    yield self._varied(piece, rng)

    def _varied(self, passage: TrainingPassage, rng: random.Random) -> TrainingPassage:
        asked = [a for a in passage.asked if a.answer or self.unanswerable]
        asked += self._unanswerable(passage, rng)
        for place, example in enumerate(asked):
            if rng.random() < self.careless:
                asked[place] = replace(example, question=careless_question(example.question, rng))
        words = passage.words
        if rng.random() < self.careless * _LOWER_CASE_PASSAGES:
            words = lower_case(words)
        return TrainingPassage(words, passage.sentences, asked)

    def _unanswerable(self, passage: TrainingPassage, rng: random.Random) -> list[Asked]:
        """Questions about nearby text whose answer does not occur in this passage."""
        count = sum(rng.random() < self.unanswerable for asked in passage.asked if asked.answer)
        if not count:
            return []
        text = searchable(passage.words)
        lacking = [question for question, answer in passage.nearby if answer not in text]
        return [Asked(question, None) for question in rng.sample(lacking, min(count, len(lacking)))]


def _runs_of_sentences(
    passage: TrainingPassage, most: int | None, longest: int, rng: random.Random
) -> Iterator[list[range]]:
    """The passage in runs of one to `most` sentences. No border falls inside an answer."""
    answers = [asked.answer for asked in passage.asked if asked.answer]
    run: list[range] = []
    size = len(passage.sentences)
    for sentence in passage.sentences:
        full = run and (len(run) >= size or sentence.stop - run[0].start > longest)
        if full and not any(answer.start < sentence.start < answer.stop for answer in answers):
            yield run
            run = []
        if most and not run:
            size = rng.randint(1, most)
        run.append(sentence)
    yield run
