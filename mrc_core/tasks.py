"""The jobs that a model can do, and what the rest of the program needs to know about each."""

from enum import StrEnum
from typing import Any, Self

from mrc_core.errors import InputError
from mrc_core.language import translatable

_ON_READ = ("question", "context"), "ask", "read", translatable("Read")
_ON_MATCH = ("a", "b"), "match", "match", translatable("Match")
_ON_RANK = ("question", "candidate"), "rank", "rank", translatable("Rank")
_PASSAGES = translatable("Passages and questions")


class Task(StrEnum):
    """A task is also its name, which is how files, links and JSON hold it.

    >>> Task.of("matching") is Task.MATCHING == "matching"
    True

    Attributes:
        description: Such a model as a message names it: "a sentence selector".
        data_title: What a data file for it holds.
        parts: The names of its two texts in a trace and in an edit.
        command: The `mrc` command that runs such a model on one input.
        page: The id of the app's page for it, which links and saved work hold.
        page_title: That page's title, for display only.
    """

    READING = "reading", translatable("a reader"), _PASSAGES, _ON_READ
    SELECTION = "selection", translatable("a sentence selector"), _PASSAGES, _ON_READ
    MATCHING = "matching", translatable("a matcher"), translatable("Pairs"), _ON_MATCH
    RANKING = "ranking", translatable("a ranker"), translatable("Candidates to rank"), _ON_RANK

    description: str
    data_title: str
    parts: tuple[str, str]
    command: str
    page: str
    page_title: str

    def __new__(cls, name: str, *facts: Any) -> Self:
        task = str.__new__(cls, name)
        task._value_ = name
        task.description, task.data_title, where = facts
        task.parts, task.command, task.page, task.page_title = where
        return task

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
    def has_passage(self) -> bool:
        """True if its input is a question and a passage."""
        return "context" in self.parts
