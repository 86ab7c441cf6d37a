"""Questions on everyday passages, and varied copies of them that a reader cannot learn by heart."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from everyday.blocks import Block
from everyday.pairs import Thesaurus
from mrc_core.text import words_of

_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTHS = ["January", "February", "April", "June", "July", "September", "October", "December"]
_NUMBERS = ["three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"]
# Within each list, the words of a passage and its questions can be renamed among themselves.
_INTERCHANGEABLE = (
    _WEEKDAYS,
    _MONTHS,
    _NUMBERS,
    list("3456789"),
    list("三四五六"),
    list("七八九"),
    list("李刘陈杨赵吴孙郑冯韩秦邓曹袁沈"),
)
_RENAMED = re.compile(
    "|".join(rf"\b{w}\b" if len(w) > 1 else w for words in _INTERCHANGEABLE for w in words)
)
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[a-z\d]{3}[.!?] )")
_CLAUSE_END = re.compile(r"(?<=[。！？，；])|(?<=[a-z\d]{3}[.!?,;] )")
# The thing that an English question asks about: "When was the mill built?"
_THING = re.compile(r"(?<=\bthe )[a-z]{3,}(?=(?: [a-z]+){0,2}\?)")


@dataclass(frozen=True)
class Text:
    """A passage, and each question with its answers: none if the passage has no answer."""

    passage: str
    questions: list[tuple[str, list[str]]]

    @classmethod
    def of(cls, block: Block) -> "Text":
        questions = []
        for line in block[1:]:
            question, answers = line.split(" => ")
            questions.append((question, [] if answers == "-" else answers.split(" || ")))
        return cls(block[0], questions)


def _starts(answer: str, passage: str) -> list[int]:
    """Where the answer stands, other than inside a longer word or number."""
    pattern = rf"(?<![A-Za-z\d]){re.escape(answer)}(?![A-Za-z\d])"
    found = [match.start() for match in re.finditer(pattern, passage)]
    return found or [match.start() for match in re.finditer(re.escape(answer), passage)]


def _likeliest_start(answer: str, question: str, passage: str) -> int:
    """Of several occurrences, the one with most of the question's words around it."""
    asked = set(words_of(question))
    reach = 50 if passage.isascii() else 15

    def shared(start: int) -> int:
        around = passage[max(start - reach, 0) : start + len(answer) + reach]
        return len(asked.intersection(words_of(around)))

    starts = _starts(answer, passage)
    return starts[0] if len(starts) == 1 else max(starts, key=shared)


def as_squad(texts: Sequence[Text]) -> dict[str, Any]:
    articles = []
    for number, text in enumerate(texts):
        questions = []
        for place, (question, answers) in enumerate(text.questions):
            golds = [
                {"text": answer, "answer_start": _likeliest_start(answer, question, text.passage)}
                for answer in answers
                if answer in text.passage
            ]
            if golds or not answers:
                entry = {"id": f"{number}-{place}", "question": question, "answers": golds}
                questions.append({**entry, "is_impossible": not golds})
        paragraph = {"context": text.passage, "qas": questions}
        articles.append({"title": f"everyday-{number}", "paragraphs": [paragraph]})
    return {"version": "v2.0", "data": articles}


def _renamed(text: Text, rng: random.Random) -> Text:
    """The same with other days, months, numbers and surnames."""
    names: dict[str, str] = {}
    for words in _INTERCHANGEABLE:
        names.update(zip(words, rng.sample(words, len(words)), strict=True))

    def rename(string: str) -> str:
        return _RENAMED.sub(lambda found: names[found[0]], string)

    questions = [(rename(q), [rename(a) for a in answers]) for q, answers in text.questions]
    return Text(rename(text.passage), questions)


def _shortened(text: Text, rng: random.Random) -> Text:
    """The text without one clause. A question that only that clause answered has no answer now."""
    clauses = [clause for clause in _CLAUSE_END.split(text.passage) if clause]
    if len(clauses) < 3:
        return text
    del clauses[rng.randrange(1, len(clauses))]
    passage = "".join(clauses).strip()
    questions = [(q, [a for a in answers if a in passage]) for q, answers in text.questions]
    return Text(passage, questions)


def _lengthened(text: Text, other: Text, rng: random.Random) -> Text:
    """The text with a sentence of another before or after it."""
    extra = rng.choice([sentence for sentence in _SENTENCE_END.split(other.passage) if sentence])
    parts = rng.sample([text.passage, extra.strip()], 2)
    return replace(text, passage=(" " if "。" not in text.passage else "").join(parts))


def _about_other_things(
    text: Text, things: Sequence[str], rng: random.Random
) -> Iterator[tuple[str, list[str]]]:
    """Some of the questions, asked of a thing that the passage never mentions: no answer."""
    for question, answers in text.questions:
        thing = _THING.search(question)
        if answers and thing and thing[0] in text.passage:
            other = rng.choice(things)
            if other not in text.passage.lower():
                yield question[: thing.start()] + other + question[thing.end() :], []


def varied(
    texts: Sequence[Text], copies: int, thesaurus: Thesaurus, rng: random.Random
) -> Iterator[Text]:
    """The texts, and then changed copies. Copies of one text never stand near each other."""
    yield from texts
    things = [
        thing for text in texts for asked, _ in text.questions for thing in _THING.findall(asked)
    ]
    for _ in range(copies - 1):
        for text in rng.sample(texts, len(texts)):
            text = _renamed(text, rng)
            if rng.random() < 0.3:
                text = _shortened(text, rng)
            if rng.random() < 0.25:
                text = _lengthened(text, rng.choice(texts), rng)
            questions = [
                (thesaurus.reworded(question, rng) if rng.random() < 0.25 else question, answers)
                for question, answers in text.questions
            ]
            questions += _about_other_things(text, things, rng)
            yield replace(text, questions=questions)
