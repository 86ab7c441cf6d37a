"""Traditional Chinese characters, and the Simplified ones that stand for them."""

from functools import cache

from opencc import OpenCC

_FIRST_HAN, _LAST_HAN = 0x4E00, 0x9FFF
_ALSO_SIMPLIFIED = "乾"  # Simplified text keeps it in names such as 乾隆


@cache
def simplified_forms() -> dict[str, str]:
    """Each Traditional character's Simplified form, taken one character at a time."""
    characters = [chr(code) for code in range(_FIRST_HAN, _LAST_HAN + 1)]
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    return {
        old: new
        for old, new in zip(characters, converted, strict=True)
        if old != new and old not in _ALSO_SIMPLIFIED
    }


def simplified(text: str) -> str:
    """The text in Simplified characters, at the same length. Other scripts stay as they are."""
    if text.isascii():
        return text
    forms = simplified_forms()
    return "".join(forms.get(character, character) for character in text)
