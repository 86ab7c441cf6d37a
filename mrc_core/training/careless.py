"""Text as people type it in a hurry: no capitals, no question mark, a slip of the finger."""

import random

Words = tuple[str, ...]

_QUESTION_MARKS = ("?", "？")
_SHORTEST_MISTYPED = 5  # letters; a shorter word is hard to recognise after a slip


def lower_case(words: Words) -> Words:
    return tuple(word.lower() for word in words)


def mistyped(word: str, rng: random.Random) -> str:
    """The word with one inner letter left out, doubled, or exchanged with the next."""
    place = rng.randrange(1, len(word) - 2)
    before, letter, following, rest = word[:place], word[place], word[place + 1], word[place + 2 :]
    middle = rng.choice([following, letter + letter + following, following + letter])
    return before + middle + rest


def careless_question(words: Words, rng: random.Random) -> Words:
    """Mostly in lower case, mostly without its mark, and sometimes with a typing slip."""
    if rng.random() < 0.8:
        words = lower_case(words)
    if len(words) > 1 and words[-1] in _QUESTION_MARKS and rng.random() < 0.8:
        words = words[:-1]
    long_words = [
        place
        for place, word in enumerate(words)
        if word.isalpha() and len(word) >= _SHORTEST_MISTYPED
    ]
    if long_words and rng.random() < 0.25:
        place = rng.choice(long_words)
        words = (*words[:place], mistyped(words[place], rng), *words[place + 1 :])
    return words


def careless_text(text: str) -> str:
    """In lower case and without the final question mark."""
    return text.lower().rstrip("".join(_QUESTION_MARKS)) or text
