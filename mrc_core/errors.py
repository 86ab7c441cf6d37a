"""The one exception that bad input raises."""

from typing import Any

from mrc_core.language import Message


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and what to do.

    With `values`, the message is a template, so that a page can translate it.

    >>> str(InputError("Row {row} is empty.", row=3))
    'Row 3 is empty.'
    """

    def __init__(self, *message: Any, **values: Any) -> None:
        if values:
            message = (Message(message[0], **values),)
        super().__init__(*message)
