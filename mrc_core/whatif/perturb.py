"""Seeded changes to a question or a passage that should leave the right answer as it is.

The rules know English only. They suggest a text; the user may always change it.
"""

import random
import re
from collections.abc import Sequence

from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.text import Token, is_word, tokenize, words_of
from mrc_core.text.sentences import overlaps, sentence_extents

RULES = {
    "distractor": "The question is turned into a statement with a made-up answer of the same type. "
    "Its names and numbers, or else its last noun, are changed, so the right answer still holds.",
    "name": "One name is replaced wherever it stands, in both texts.",
    "typos": "Two neighbouring letters are swapped in one word in five. A marked answer is spared.",
    "shuffle": "The passage's sentences are put in another order.",
    "shorten": "Words are taken out of the question for as long as the result stays the same.",
}
TITLES = {
    "distractor": "Append a distractor",
    "name": "Swap a name",
    "typos": "Add typos",
    "shuffle": "Shuffle sentences",
    "shorten": "Shorten the question",
}
TYPO_SHARE = 0.2
_ASKING = ("what", "which", "who", "whom", "whose", "when", "where", "why", "how")
_ASKING_ZH = ("为什么", "什么", "多少", "如何", "怎么", "哪", "谁", "几")
_DO = {"do", "does", "did"}
_AUXILIARY = {"is", "are", "was", "were", "has", "have", "had", "can", "could", "will", "would"}
_NAMES = ("Marlow", "Ostrava", "Tennyson", "Valdivia", "Kestrel")
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_DATE = re.compile(rf"\b(1[0-9]{{3}}|20[0-9]{{2}})s?\b|\bcentury\b|\b({_MONTHS})\b|[0-9][年月日]")
_NUMBER = re.compile(
    r"[0-9]|^(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|half)\b"
    r"|\b(hundred|thousand|million|billion)\b"
)


def question_word(words: Sequence[str]) -> str:
    """The first question word among `words_of` a question, or "other"."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in _ASKING:
            return f"how {following}" if word == "how" and following in ("many", "much") else word
    joined = "".join(words)
    return next((word for word in _ASKING_ZH if word in joined), "other")


def answer_type(answer: str) -> str:
    """By its surface alone: date, number, name (mostly capitalised), other, or no answer."""
    words = [t.text for t in tokenize(answer) if is_word(t.text)]
    content = [word for word in words if word.lower() not in FUNCTION_WORDS]
    if not answer.strip():
        return "no answer"
    for kind, pattern in (("date", _DATE), ("number", _NUMBER)):
        if len(words) <= 6 and pattern.search(answer.lower()):
            return kind
    return "name" if 3 * sum(word[0].isupper() for word in content) > 2 * len(content) else "other"


def names_in(*texts: str) -> list[str]:
    """Capitalised words that stand inside a sentence in at least one of the texts, in order."""
    names: dict[str, None] = {}
    for text in texts:
        tokens = tokenize(text)
        for before, token in zip((Token(".", 0, 0), *tokens), tokens, strict=False):
            if _capitalised(token.text) and before.text not in '.?!:"“':
                names[token.text] = None
    return list(names)


def _capitalised(word: str) -> bool:
    return word[0].isupper() and word.lower() not in FUNCTION_WORDS


def unused_names(*texts: str) -> list[str]:
    return [name for name in _NAMES if not any(name in text for text in texts)] or [_NAMES[0]]


def _altered(words: list[str], passage: str) -> list[str]:
    """The question's words, made to be about something else."""
    names, changed = unused_names(passage, *words), list(words)
    for i, word in enumerate(words):
        if i and _capitalised(word):
            first_of_name = not _capitalised(words[i - 1]) or i == 1
            changed[i] = names[i % len(names)] if first_of_name else ""
        elif word.isascii() and word.isdigit() and len(word) < 10:
            changed[i] = str(int(word) + 3)
    if changed == words:
        content = [i for i, word in enumerate(words) if word.lower() not in FUNCTION_WORDS]
        nouns = [i for i in content if i and words[i - 1].lower() in ("the", "a", "an", *_DO)]
        for i in (nouns or content)[-1:]:
            changed[i] = "engine" if i and words[i - 1].lower() == "an" else "lantern"
    return [word for word in changed if word]


def _made_up(asking: str, answer: str, passage: str) -> str:
    kind = {"when": "date", "how many": "number"}.get(asking) or answer_type(answer)
    if asking.startswith("who"):
        return "Jeff Lorne"
    if asking == "where" or kind == "name":
        return "Lima" if "Chicago" in passage else "Chicago"
    return {"date": "1912", "number": "47"}.get(kind, "copper wire")


def distractor(question: str, passage: str, answer: str) -> str:
    """A sentence that looks as if it answered the question. See `RULES`."""
    tokens = [t.text for t in tokenize(question) if is_word(t.text) or len(t.text) > 1]
    words = _altered(tokens, passage)
    lower = [word.lower() for word in words]
    asking = question_word(lower)
    made_up = _made_up(asking, answer, passage)
    at = next((i for i, word in enumerate(lower) if word in _ASKING), None)
    if at is None:
        return _sentence([*words, made_up])
    after = at + len(asking.split())
    verb = next((i for i in range(after, len(words))[:4] if lower[i] in _DO | _AUXILIARY), None)
    rest = [] if verb is None else words[verb + 1 :]
    is_subject = not rest or rest[0] == "not" or rest[0].endswith("ed")
    if verb is None or at > 1 or is_subject or (asking == "who" and lower[verb] not in _DO):
        determiner = asking == "which" and made_up == "copper wire"  # it stands before a noun
        return _sentence([*words[:at], "copper" if determiner else made_up, *words[after:]])
    # The auxiliary goes back after the subject: before a verb if one can be told, or else last.
    verbs = [i for i, word in enumerate(rest) if i and word.endswith(("ed", "born"))]
    if lower[verb] in _DO:
        verbs = [i for i, word in enumerate(rest) if word.lower() not in FUNCTION_WORDS][1:]
        verbs = [i for i in verbs if not rest[i][0].isupper()] or [len(rest) - 1]
    rest.insert(verbs[0] if verbs else len(rest), lower[verb])
    joint = {"where": ["in"], "when": ["in"], "why": ["because", "of"], "how": ["by"]}
    about = words[after:verb]
    phrase = [made_up, *about]
    if about and not asking.startswith("how"):
        phrase = ["the", *about, "of", made_up]
    return _sentence([*rest, *lower[:at], *joint.get(asking, ()), *phrase])


def _sentence(words: Sequence[str]) -> str:
    text = re.sub(r" (?=['’])", "", " ".join(words))
    return f"{text[:1].upper()}{text[1:]}."


def appended(passage: str, sentence: str) -> str:
    return f"{passage.rstrip()} {sentence.strip()}"


def swap_name(text: str, old: str, new: str) -> str:
    """Replace a name wherever it stands as whole words."""
    pattern = rf"(?<![A-Za-z0-9]){re.escape(old.strip())}(?![A-Za-z0-9])"
    return re.sub(pattern, lambda _: new.strip(), text) if old.strip() else text


def with_typos(text: str, spared: Sequence[tuple[int, int]] = (), seed: int = 0) -> str:
    """The text keeps its length, so offsets into it still hold."""
    rng, letters = random.Random(seed), list(text)
    options = [
        inner
        for t in tokenize(text)
        if t.text.isalpha() and not any(overlaps((t.start, t.end), own) for own in spared)
        if (inner := [i for i in range(t.start + 1, t.end - 2) if text[i] != text[i + 1]])
    ]
    count = max(round(TYPO_SHARE * sum(map(is_word, words_of(text)))), 1)
    for inner in rng.sample(options, min(count, len(options))):
        i = rng.choice(inner)
        letters[i], letters[i + 1] = letters[i + 1], letters[i]
    return "".join(letters)


def shuffled(passage: str, seed: int = 0) -> str:
    """The sentences in an order that is not their own. One sentence stays as it is."""
    sentences = [passage[a:b] for a, b in sentence_extents(passage, tokenize(passage))]
    if len(sentences) < 2:
        return passage
    order = random.Random(seed).sample(sentences, len(sentences))
    return " ".join(order if order != sentences else [*order[1:], order[0]])
