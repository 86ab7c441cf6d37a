"""Seeded changes to a question or a passage that should leave the right answer as it is.

The rules know English and Chinese. They suggest a text; the user may always change it.
"""

import random
import re
from collections.abc import Sequence
from itertools import pairwise

from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.keywords.word_lists import MONTHS
from mrc_core.language import translatable
from mrc_core.text import Token, is_unspaced, is_word, language_of, tokenize
from mrc_core.text.passages import join_passages, split_passages
from mrc_core.text.sentences import overlaps, sentence_extents
from mrc_core.text.traditional import simplified
from mrc_core.whatif import chinese, english

RULES = {
    "distractor": translatable(
        "The question is turned into a statement with a made-up answer of the same type. Its "
        "names and numbers, or else a noun, are changed, so the right answer still holds."
    ),
    "name": translatable("One name is replaced wherever it stands, in both texts."),
    "typos": translatable(
        "Two neighbouring letters or characters are swapped in one word in five. A marked "
        "answer is spared."
    ),
    "shuffle": translatable("The passage's sentences are put in another order."),
    "shorten": translatable(
        "Words are taken out of the question for as long as the result stays the same."
    ),
}
TITLES = {
    "distractor": translatable("Append a distractor"),
    "name": translatable("Swap a name"),
    "typos": translatable("Add typos"),
    "shuffle": translatable("Shuffle sentences"),
    "shorten": translatable("Shorten the question"),
}
TYPO_SHARE = 0.2
_ASKING_ZH = ("为什么", "什么", "多少", "如何", "怎么", "哪", "谁", "几")
_MONTHS = MONTHS.lower()
_DATE = re.compile(rf"\b(1[0-9]{{3}}|20[0-9]{{2}})s?\b|\bcentury\b|\b({_MONTHS})\b|[0-9][年月日]")
_NUMBER = re.compile(
    r"[0-9]|^(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|half)\b"
    r"|\b(hundred|thousand|million|billion)\b|^[一二两三四五六七八九十百千万亿]+.?$"
)


def question_word(words: Sequence[str]) -> str:
    """The first question word among `words_of` a question, or "other"."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in english.ASKING:
            return f"how {following}" if word == "how" and following in ("many", "much") else word
    joined = simplified("".join(words))
    return next((word for word in _ASKING_ZH if word in joined), "other")


def answer_type(answer: str) -> str:
    """One of "date", "number", "name", "other" and "no answer", told by the spelling alone."""
    if not answer.strip():
        return "no answer"
    is_chinese = language_of(answer) == "Chinese"
    words = [token.text for token in tokenize(answer) if is_word(token.text)]
    for kind, pattern in (("date", _DATE), ("number", _NUMBER)):
        if len(words) <= (10 if is_chinese else 6) and pattern.search(answer.lower()):
            return kind
    if is_chinese:
        in_names, size = sum(map(len, chinese.names_in(answer))), len(words)
    else:
        content = [word for word in words if word.lower() not in FUNCTION_WORDS]
        in_names, size = sum(word[0].isupper() for word in content), len(content)
    return "name" if 3 * in_names > 2 * size else "other"


def names_in(*texts: str) -> list[str]:
    """Chinese names, and capitalised words that stand inside a sentence, in order."""
    names: list[str] = []
    for text in texts:
        if language_of(text) == "Chinese":
            names += chinese.names_in(text)
        for before, token in pairwise(tokenize(text)):
            if _capitalised(token.text) and before.text not in '.?!:"“':
                names.append(token.text)
    return list(dict.fromkeys(names))


def _capitalised(word: str) -> bool:
    return word[0].isupper() and word.lower() not in FUNCTION_WORDS


def other_name(name: str, *texts: str) -> str:
    """A name of the same script and kind that none of the texts holds."""
    if language_of(name or texts[0]) != "Chinese":
        return english.unused_names(*texts)[0]
    return chinese.unused_names(texts, people=chinese.names_in(name).get(name, True))[0]


def distractor(question: str, passage: str, answer: str) -> str:
    """A sentence that looks as if it answered the question. See `RULES`."""
    if language_of(question) == "Chinese":
        return chinese.distractor(question, passage, answer)
    return english.distractor(question, passage, answer, answer_type(answer))


def appended(passage: str, sentence: str) -> str:
    sentence = sentence.strip()
    gap = "" if is_unspaced(sentence[:1]) and passage.rstrip().endswith(tuple("。！？")) else " "
    return f"{passage.rstrip()}{gap}{sentence}"


def swap_name(text: str, old: str, new: str) -> str:
    """Replace a name wherever it stands as whole words."""
    old = old.strip()
    if not old:
        return text
    pattern = re.escape(old)
    if not is_unspaced(old):
        pattern = rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
    return re.sub(pattern, lambda _: new.strip(), text)


def _swappable(text: str) -> tuple[int, list[tuple[Token, range]]]:
    """How many words there are, and for each the characters that may swap with the next."""
    words = [token for token in tokenize(text) if is_word(token.text)]
    # A word keeps its first and its last letter, as in most slips of the finger.
    places = [(word, range(word.start + 1, word.end - 2)) for word in words if word.text.isalpha()]
    if language_of(text) != "Chinese":
        return len(words), places
    long_words = chinese.long_words(text)
    places += [(word, range(word.start, word.end - 1)) for word in long_words]
    return len(words) - sum(len(word.text) - 1 for word in long_words), places


def with_typos(text: str, spared: Sequence[tuple[int, int]] = (), seed: int = 0) -> str:
    """The text keeps its length, so offsets into it still hold."""
    word_count, places = _swappable(text)
    options = []
    for word, positions in places:
        differing = [i for i in positions if text[i] != text[i + 1]]
        if differing and not any(overlaps((word.start, word.end), span) for span in spared):
            options.append(differing)
    count = min(max(round(TYPO_SHARE * word_count), 1), len(options))
    chance = random.Random(seed)
    letters = list(text)
    for differing in chance.sample(options, count):
        i = chance.choice(differing)
        letters[i], letters[i + 1] = letters[i + 1], letters[i]
    return "".join(letters)


def shuffled(passage: str, seed: int = 0) -> str:
    """The sentences in another order, within each of several passages. The blanks stay put."""
    passages = split_passages(passage)
    if len(passages) > 1:
        return join_passages(shuffled(text, seed) for text in passages)
    extents = sentence_extents(passage, tokenize(passage))
    order = random.Random(seed).sample(extents, len(extents))
    if order == extents:
        order = order[1:] + order[:1]
    pieces = []
    copied_to = 0
    for (start, end), (new_start, new_end) in zip(extents, order, strict=True):
        pieces += [passage[copied_to:start], passage[new_start:new_end]]
        copied_to = end
    return "".join(pieces) + passage[copied_to:]
