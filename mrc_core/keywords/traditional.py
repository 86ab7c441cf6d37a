"""Traditional Chinese characters, and the Simplified ones that stand for them."""

from functools import cache

from opencc import OpenCC

_FIRST_HAN, _LAST_HAN = 0x4E00, 0x9FFF


@cache
def simplified_forms() -> dict[str, str]:
    """Each Traditional character's Simplified form, taken one character at a time."""
    characters = [chr(code) for code in range(_FIRST_HAN, _LAST_HAN + 1)]
    converted = OpenCC("tw2s").convert("\n".join(characters)).split("\n")
    forms = dict(zip(characters, converted, strict=True))
    # A character that Simplified text uses too, as 著 in 著名, must go on meaning itself.
    in_use = set(OpenCC("tw2s").convert("著名 乾隆 么"))
    return {old: new for old, new in forms.items() if old != new and old not in in_use}


def simplified(word: str) -> str:
    """A token in its Simplified form. Tokens of other scripts come back unchanged."""
    if word.isascii():
        return word
    return simplified_forms().get(word, word)
