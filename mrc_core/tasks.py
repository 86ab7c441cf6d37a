"""The jobs that a model can do, and what the rest of the program needs to know about each."""

from dataclasses import dataclass
from enum import StrEnum

from mrc_core.errors import InputError


@dataclass(frozen=True)
class _Facts:
    role: str
    description: str
    command: str
    page: str
    data_title: str
    parts: tuple[str, str]


class Task(StrEnum):
    """A task is also its name, which is how files, links and JSON hold it.

    >>> Task.of("matching") is Task.MATCHING == "matching"
    True
    """

    READING = "reading"
    SELECTION = "selection"
    MATCHING = "matching"
    RANKING = "ranking"

    @classmethod
    def of(cls, name: str) -> "Task":
        """The task with this name; any other name is refused."""
        try:
            return cls(name)
        except ValueError:
            raise InputError(f"There is no task {name!r}. Use {', '.join(cls)}.") from None

    @property
    def role(self) -> str:
        """One word for a model that does it: "reader"."""
        return _FACTS[self].role

    @property
    def description(self) -> str:
        """Such a model as a message names it: "a sentence selector"."""
        return _FACTS[self].description

    @property
    def command(self) -> str:
        """The `mrc` command that runs such a model on one input."""
        return _FACTS[self].command

    @property
    def page(self) -> str:
        """The app's page for it, as links spell it."""
        return _FACTS[self].page

    @property
    def data_title(self) -> str:
        """What a data file for it holds."""
        return _FACTS[self].data_title

    @property
    def parts(self) -> tuple[str, str]:
        """The names of its two texts in a trace and in an edit."""
        return _FACTS[self].parts

    @property
    def has_passage(self) -> bool:
        """True if its input is a question and a passage."""
        return "context" in self.parts


_PASSAGE = ("question", "context")
_FACTS = {
    Task.READING: _Facts("reader", "a reader", "ask", "read", "Passages and questions", _PASSAGE),
    Task.SELECTION: _Facts(
        "selector", "a sentence selector", "ask", "read", "Passages and questions", _PASSAGE
    ),
    Task.MATCHING: _Facts("matcher", "a matcher", "match", "match", "Pairs", ("a", "b")),
    Task.RANKING: _Facts(
        "ranker", "a ranker", "rank", "rank", "Candidates to rank", ("question", "candidate")
    ),
}
