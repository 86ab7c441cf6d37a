"""The parts of speech of English and Chinese words, for the rules that rewrite a sentence."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from mrc_core.text import Token, is_word, language_of, tokenize
from mrc_core.text.traditional import simplified

Tagged = tuple[Token, str]


@cache
def english_tags() -> dict[str, str]:
    """Each word's commonest Penn Treebank tag, such as NNS for a plural noun.

    This is Brill's lexicon, read from TextBlob's folder: importing TextBlob would take seconds.
    """
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    entries = (line.split() for line in path.read_text("utf-8").splitlines())
    return {entry[0]: entry[1] for entry in entries if len(entry) == 2}


def english_tag(word: str, is_first: bool = False) -> str:
    """A capital makes a name, NNP, unless it begins the sentence. An unknown word has "?"."""
    tags = english_tags()
    if word[0].isdigit():
        return "CD"
    if word[0].isupper() and word != "I":
        return tags.get(word.lower(), "NNP") if is_first and not word[1:].isupper() else "NNP"
    return tags.get(word, "?") if is_word(word) else "."


def may_be_verb(word: str) -> bool:
    """True for the plain form of an English verb, even if it is more often a noun."""
    tags = english_tags()
    stems = (word, word.removesuffix("e"), word + word[-1])
    if tags.get(word) in ("VB", "VBP"):
        return True
    return not tags.get(word, "").startswith(("IN", "DT", "PRP", "TO")) and any(
        tags.get(f"{stem}ing") == "VBG" or tags.get(f"{stem}ed") in ("VBD", "VBN") for stem in stems
    )


def chinese_tagged(text: str) -> list[Tagged]:
    """Each word as it is written in the text, with jieba's tag, such as ns for a place."""
    import rjieba  # its dictionary takes a moment to load, which English text is spared

    words = []
    start = 0
    for word, tag in rjieba.tag(simplified(text.encode(errors="replace").decode())):
        end = start + len(word)
        words.append((Token(text[start:end], start, end), tag))
        start = end
    return words


def tagged(text: str) -> list[Tagged]:
    """The words of one sentence in either language, with their tags."""
    if language_of(text) == "Chinese":
        return chinese_tagged(text)
    return [(token, english_tag(token.text, i == 0)) for i, token in enumerate(tokenize(text))]
