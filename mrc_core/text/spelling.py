"""The plain spelling of a word pasted from a PDF. Models read it; labels keep the text as given."""

from unicodedata import normalize

import regex

# A hyphen at the end of a line, and the blanks up to the rest of the word.
LINE_END_HYPHEN = r"[-\u2010\u00ad][ \t]*(?:\r\n|\r|\n)[ \t]*"
# "har-", new line, "bour" is one word. "Anglo-", "Saxon" and "pre-", "and post-war" are not.
BROKEN_WORD = rf"(?<=\p{{L}}){LINE_END_HYPHEN}(?=\p{{Ll}})(?!(?:and|or)\s)"

_INSIDE_WORD = regex.compile(rf"{LINE_END_HYPHEN}|\u00ad")
_PRINTED_FORMS = regex.compile(
    r"""
      [\ufb00-\ufb06]+            # ligatures
    | [Ａ-Ｚａ-ｚ０-９]+           # full-width letters and digits
    | (?<=\d)．(?=\d)             # the point of a full-width number
    | [\u2f00-\u2fd5]+            # radicals, which PDFs give for the characters they look like
    | [\U0001d400-\U0001d7ff]+    # the bold and italic letters of formulas
    """,
    regex.VERBOSE,
)
# Chinese is normally written with these, so they are made plain only in other text.
FULL_WIDTH_SIGNS = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1)}


def plain_spelling(word: str) -> str:
    """One token as it would be typed. Ordinary English and Chinese come back unchanged.

    >>> plain_spelling("oﬃce"), plain_spelling("Ｔｏｍ"), plain_spelling("har-\\nbour")
    ('office', 'Tom', 'harbour')
    """
    if word.isascii() and "-" not in word:
        return word
    word = _INSIDE_WORD.sub("", word) or word
    word = _PRINTED_FORMS.sub(lambda match: normalize("NFKC", match[0]), word)
    return normalize("NFC", word)
