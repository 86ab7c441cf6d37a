"""Sentences that look like an answer and are not, to teach a selector to pass over them."""

import random
from collections import defaultdict
from collections.abc import Sequence

from mrc_core.keywords.word_lists import ANTONYMS
from mrc_core.training.careless import Words
from mrc_core.training.passages import TrainingPassage

_QUESTION_WORDS = ("who", "whom", "when", "where", "why", "how", "which", "what")
_LEFT_OUT = ("many", "much", "do", "does", "did", "?")


def _question_word(question: Words) -> str | None:
    return next((word.lower() for word in question if word.lower() in _QUESTION_WORDS), None)


def _is_name(question: Words, place: int) -> bool:
    return place > 0 and question[place][:1].isupper()


class Distractors:
    """Restates an English question as a sentence about something else, with a wrong answer."""

    def __init__(self, passages: Sequence[TrainingPassage]) -> None:
        self.answers: dict[str | None, list[Words]] = defaultdict(list)  # by question word
        self.names: list[str] = []
        for passage in passages:
            for asked in passage.asked:
                question = asked.question
                self.names += [word for i, word in enumerate(question) if _is_name(question, i)]
                if asked.answer:
                    answer = passage.words[asked.answer.start : asked.answer.stop]
                    self.answers[_question_word(question)].append(answer)

    def _about_something_else(self, question: Words, rng: random.Random) -> list[str]:
        """Every name and number is changed, and every word that has an antonym."""
        words = list(question)
        for place, word in enumerate(question):
            if _is_name(question, place):
                words[place] = rng.choice(self.names)
            elif word.isdecimal() and len(word) <= 4:
                words[place] = str(int(word) + rng.randint(1, 20))
            elif word in ANTONYMS:
                words[place] = rng.choice(ANTONYMS[word])
        return words

    def sentence(self, question: Words, rng: random.Random) -> Words | None:
        """None if the question has no question word, or nothing that the rule can change."""
        asking = _question_word(question)
        words = self._about_something_else(question, rng)
        if asking is None or not self.answers[asking] or tuple(words) == question:
            return None
        place = [word.lower() for word in question].index(asking)
        before, after = words[:place], words[place + 1 :]
        answer = rng.choice(self.answers[asking])
        stated = rng.choice([(*before, *answer, *after), (*before, *after, *answer)])
        return (*(word for word in stated if word not in _LEFT_OUT), ".")
