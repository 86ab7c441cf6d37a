"""Sentences for the user, in the language that they read.

The source is written in English. `locale/` holds gettext catalogues, which
`scripts/update_catalogues.py` keeps in step with it. There are three ways to write a sentence:

- `translate("Read {count} words.", count=3)` where it is shown at once.
- `translatable("Similarity")` in a constant, which is later given to `translate`.
- `Message("Row {row} is empty.", row=3)` in a result or an error. It is English for programs,
  files and the commands, and can be shared between visitors; a page gives it to `translate`.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Self

LANGUAGES = {"en": "English", "zh": "中文"}
CATALOGUES = Path(__file__).parent / "locale"
_FOLDERS = {"zh": "zh_CN"}
# 词 where it means a token, and not where it is part of a term such as 关键词 (keyword).
_TOKEN_IN_CHINESE = re.compile("(?<![键问义分名动代虚实示子])词(?![表典语汇组元])")

_spoken: ContextVar[str | None] = ContextVar("spoken", default=None)
_of_characters: ContextVar[bool] = ContextVar("of_characters", default=False)
_ask_host: Callable[[], str] | None = None


class Message(str):
    """The English sentence `template.format(**values)`, which remembers how it was made.

    A value that is itself a `Message` is translated with it. Any other value, such as the user's
    own text, stays as it is.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format(**values) if values else template)
        message.template = template
        message.values = values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str, ...], dict[str, Any]]:
        """Lets `copy` and `pickle` rebuild a message."""
        return (self.template,), self.values


def translatable(text: str) -> str:
    """Mark a constant for the catalogues, and leave it in English."""
    return text


def current_language() -> str:
    """The key in LANGUAGES of the language that `translate` writes."""
    if spoken := _spoken.get():
        return spoken
    return _ask_host() if _ask_host else "en"


def ask_for_language(ask: Callable[[], str] | None) -> None:
    """Let a server name the language of the visitor whom the calling thread serves."""
    global _ask_host
    _ask_host = ask


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Write figures, lessons and handouts in this language, "en" or "zh", inside the block."""
    if language not in LANGUAGES:
        raise ValueError(f"There is no language {language!r}. Use {' or '.join(LANGUAGES)}.")
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


@contextmanager
def speaking_of_characters(so: bool = True) -> Iterator[None]:
    """Inside the block, Chinese calls a token 字 and not 词, as the model reads characters."""
    token = _of_characters.set(so)
    try:
        yield
    finally:
        _of_characters.reset(token)


@cache
def translations(language: str) -> dict[str, str]:
    """Each English template with its translation."""
    if language not in _FOLDERS:
        return {}
    from babel.messages.pofile import read_po

    templates: dict[str, str] = {}
    for path in sorted((CATALOGUES / _FOLDERS[language]).glob("*.po")):
        with path.open("rb") as file:
            entries = read_po(file)
        templates |= {str(e.id): str(e.string) for e in entries if e.id and e.string}
    return templates


def translate(text: str | Exception, /, **values: Any) -> str:
    """A template, a constant, a `Message` or an error's message, in the current language."""
    if isinstance(text, Exception):
        has_message = len(text.args) == 1 and isinstance(text.args[0], str)
        text = text.args[0] if has_message else str(text)
    if isinstance(text, Message):
        values = text.values
        text = text.template
    template = translations(current_language()).get(str(text), str(text))
    if _of_characters.get() and template != text:
        template = _TOKEN_IN_CHINESE.sub("字", template)
    if not values:
        return template
    parts = {
        name: translate(value) if isinstance(value, Message | Exception) else value
        for name, value in values.items()
    }
    return template.format(**parts)
