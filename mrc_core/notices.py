"""Messages that accompany a result, with a code so that no program has to parse their English."""

from collections.abc import Sequence
from typing import Any, Self

from mrc_core.language import Message, translatable, translations


class Notice(Message):
    """A sentence for the user that also remembers how it was made.

    It is the string `template.format(**values)`, so it prints and compares as one. `code` says
    which kind of notice it is, and stays the same when the wording changes. `template` and
    `values` let a translation fill in its own sentence.

    >>> notice = Notice("cut", "Only the first {limit} words were read.", limit=60)
    >>> notice, notice.code
    ('Only the first 60 words were read.', 'cut')
    """

    code: str

    def __new__(cls, code: str, template: str, /, **values: Any) -> Self:
        notice = super().__new__(cls, template, **values)
        notice.code = code
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        """Lets `copy` and `pickle` rebuild a notice."""
        return (self.code, self.template), self.values


def code_of(notice: str) -> str | None:
    """A notice's code. None for plain text."""
    return notice.code if isinstance(notice, Notice) else None


def message_data(message: Any) -> Any:
    """A message as JSON can hold it, with its code and values, so that it can be translated later.

    Plain text and numbers stay as they are. `message_from_data` is the inverse.

    >>> notice = Notice("kind", "{first} or {second}", first=1, second=Message("reader"))
    >>> again = message_from_data(message_data(notice))
    >>> again, again.code, again.values["second"].template
    ('1 or reader', 'kind', 'reader')
    """
    if not isinstance(message, Message):
        return message if isinstance(message, int | float | None) else str(message)
    return {
        "text": str(message),
        "code": code_of(message),
        "template": message.template,
        "values": {name: message_data(value) for name, value in message.values.items()},
    }


def message_from_data(data: Any) -> Any:
    """The message that `message_data` stored.

    A template from a file is filled in only if the catalogues have it. Any other sentence, such as
    one that has since been reworded, keeps its code and is shown as it was written.
    """
    if not isinstance(data, dict):
        return data
    template, values = "{text}", {"text": str(data["text"])}
    if data["template"] in translations("zh"):
        template = data["template"]
        values = {name: message_from_data(value) for name, value in data["values"].items()}
    if data["code"] is None:
        return Message(template, **values)
    return Notice(data["code"], template, **values)


def as_message(text: str) -> Message:
    """A `translatable` constant as a value that is translated with the sentence around it."""
    return text if isinstance(text, Message) else Message(text)


def sentences(*parts: str) -> str:
    """Whole sentences in a row, each a `Message` or a `translatable` constant."""
    return _joined(translatable("{first} {second}"), [as_message(part) for part in parts])


def listed(items: Sequence[str]) -> str:
    """Items with commas between them. Only those that are a `Message` get translated.

    >>> listed(["mill", "river", "bell"])
    'mill, river, bell'
    """
    return _joined(translatable("{item}, {next_item}"), items, ("item", "next_item"))


def either(items: Sequence[str]) -> str:
    """As `listed`, with "or" between the items."""
    return _joined(translatable("{first} or {second}"), items)


def _joined(
    template: str, items: Sequence[str], names: tuple[str, str] = ("first", "second")
) -> str:
    if len(items) < 2:
        return items[0] if items else ""
    middle = len(items) // 2  # by halves, so that a long list does not nest deeply
    halves = (_joined(template, half, names) for half in (items[:middle], items[middle:]))
    return Message(template, **dict(zip(names, halves, strict=True)))
