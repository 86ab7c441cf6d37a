"""The jobs that a model can do, and what the rest of the program needs to know about each."""

from dataclasses import dataclass
from enum import StrEnum

from mrc_core.errors import InputError
from mrc_core.language import translatable


@dataclass(frozen=True)
class _Facts:
    description: str
    command: str
    page: str
    page_title: str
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
            raise InputError(
                "There is no task {name!r}. Use {choices}.", name=name, choices=", ".join(cls)
            ) from None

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
        """The id of the app's page for it, which links and saved work hold."""
        return _FACTS[self].page

    @property
    def page_title(self) -> str:
        """That page's title, for display only."""
        return _FACTS[self].page_title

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
    Task.READING: _Facts(
        translatable("a reader"),
        "ask",
        "read",
        translatable("Read"),
        translatable("Passages and questions"),
        _PASSAGE,
    ),
    Task.SELECTION: _Facts(
        translatable("a sentence selector"),
        "ask",
        "read",
        translatable("Read"),
        translatable("Passages and questions"),
        _PASSAGE,
    ),
    Task.MATCHING: _Facts(
        translatable("a matcher"),
        "match",
        "match",
        translatable("Match"),
        translatable("Pairs"),
        ("a", "b"),
    ),
    Task.RANKING: _Facts(
        translatable("a ranker"),
        "rank",
        "rank",
        translatable("Rank"),
        translatable("Candidates to rank"),
        ("question", "candidate"),
    ),
}
