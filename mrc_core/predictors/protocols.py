"""What a model of each task can do. `load` returns one of these, and accepts any that fits.

Each method that takes text refuses bad input with an `InputError`, and is safe to call from
several threads at once. Offsets in results count characters of the texts as they were given.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, Self, runtime_checkable

from mrc_core.tasks import Task
from mrc_core.text.passages import Context
from mrc_core.trace import Trace
from mrc_core.trace.edits import Control, Edits
from mrc_core.trace.results import Match, Prediction, Ranking, Relevance

if TYPE_CHECKING:
    from mrc_core.keywords.dictionary import Dictionary


@runtime_checkable
class Model(Protocol):
    """What every model has.

    Attributes:
        name: What traces and messages call it.
        weights: A fingerprint of its weights. Results are cached and stored under the name and
            this, so it must change whenever the answers could.
    """

    name: str
    weights: str

    @property
    def task(self) -> Task:
        """Which of the protocols below it follows."""

    def knows(self, word: str) -> bool:
        """False for a word that its vocabulary does not hold whole."""


class ReadingModel(Model, Protocol):
    """Answers a question about a passage. To write one, subclass `base.Reader`.

    For a list of passages, each answer names its `passage` and its offsets count within it.
    """

    @property
    def controls(self) -> tuple[Control, ...]:
        """What `edits` can change."""

    def predict(
        self, question: str, context: Context, top_k: int = 5, edits: Edits = ()
    ) -> Prediction:
        """The `top_k` best answers, best first, with `edits` applied to the running model."""

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """`predict` for each (question, passage), in order."""

    def trace(
        self,
        question: str,
        context: Context,
        top_k: int = 5,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Prediction]:
        """What `predict` gives, with the arrays of that pass; with `detail`, of every step."""

    def abstaining(self, allowed: bool) -> Self:
        """The same reader, allowed or not to say that the passage has no answer."""


class SelectionModel(Model, Protocol):
    """Scores each sentence of a passage. Its answers are whole sentences."""

    def predict(self, question: str, context: Context, top_k: int = 5) -> Prediction:
        """The `top_k` best sentences; `sentences` has the score of every one."""

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        """`predict` for each (question, passage), in order."""

    def trace(self, question: str, context: Context, top_k: int = 5) -> Trace[Prediction]:
        """What `predict` gives, with the arrays of that pass."""

    def abstaining(self, allowed: bool) -> Self:
        """The same selector, allowed or not to say that no sentence answers."""


class MatchingModel(Model, Protocol):
    """Says whether two texts mean the same."""

    @property
    def controls(self) -> tuple[Control, ...]:
        """What `edits` can change."""

    @property
    def dictionary(self) -> "Dictionary":
        """The keywords that it looks for, unless a call brings others."""

    def predict(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: "Dictionary | str | os.PathLike[str] | None" = None,
        edits: Edits = (),
    ) -> Match:
        """The verdict. `keywords` or `dictionary` replaces the model's dictionary for this call."""

    def predict_many(
        self, pairs: Iterable[tuple[str, str]], dictionary: "Dictionary | None" = None
    ) -> Iterator[Match]:
        """`predict` for each pair, in order."""

    def trace(
        self,
        text_a: str,
        text_b: str,
        keywords: Iterable[str] | None = None,
        dictionary: "Dictionary | str | os.PathLike[str] | None" = None,
        edits: Edits = (),
    ) -> Trace[Match]:
        """What `predict` gives, with the arrays of that pass."""


class RankingModel(Model, Protocol):
    """Orders candidates by how well each goes with a question."""

    @property
    def controls(self) -> tuple[Control, ...]:
        """What `edits` can change."""

    @property
    def k(self) -> int:
        """How many cells it pools. A call may ask for fewer."""

    def rank(
        self, question: str, candidates: Sequence[str], k: int | None = None, edits: Edits = ()
    ) -> Ranking:
        """Every candidate with its score, best first."""

    def trace(
        self,
        question: str,
        candidate: str,
        k: int | None = None,
        edits: Edits = (),
        detail: bool = False,
    ) -> Trace[Relevance]:
        """One candidate's score, with the arrays of that pass."""
