"""Messages that accompany a result, with a code so that no program has to parse their English."""

from typing import Any, Self


class Notice(str):
    """A sentence for the user that also remembers how it was made.

    It is the string `template.format(**values)`, so it prints and compares as one. `code` says
    which kind of notice it is, and stays the same when the wording changes. `template` and
    `values` let a translation fill in its own sentence.

    >>> notice = Notice("cut", "Only the first {limit} words were read.", limit=60)
    >>> notice, notice.code
    ('Only the first 60 words were read.', 'cut')
    """

    code: str
    template: str
    values: dict[str, Any]

    def __new__(cls, code: str, template: str, /, **values: Any) -> Self:
        notice = super().__new__(cls, template.format(**values))
        notice.code = code
        notice.template = template
        notice.values = values
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        """Lets `copy` and `pickle` rebuild a notice."""
        return (self.code, self.template), self.values


def code_of(notice: str) -> str | None:
    """A notice's code. None for plain text, such as a notice read back from a trace file."""
    return notice.code if isinstance(notice, Notice) else None
