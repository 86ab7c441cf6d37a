"""Picking the passages for a question: BM25, then a selector or a reranker if one is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from mrc_core.documents.cutting import Passage, Place, passages_of
from mrc_core.documents.reading import Document, check_characters
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import Notice
from mrc_core.predictors.protocols import Model, RankingModel, SelectionModel
from mrc_core.tasks import Task
from mrc_core.text import MAX_QUESTION_CHARACTERS, check_text
from mrc_core.trace.results import Prediction, Span
from mrc_core.work import paced

MAX_DOCUMENTS = 100
MAX_RETRIEVED = 100
RETRIEVED = 20
KEPT = 5


@dataclass(frozen=True)
class Hit:
    """A passage that BM25 retrieved.

    Attributes:
        rank: Its place by BM25, from 1.
        score: What the selector or the reranker gave it, if there was one.
        kept: Whether the reader is given it.
    """

    passage: Passage
    rank: int
    bm25: float
    score: float | None
    kept: bool


@dataclass(frozen=True)
class Stages:
    """What each stage made of one question.

    Attributes:
        files: How many documents were searched.
        searched: How many passages they have.
        retrieved: Best first, by the last stage. The kept ones lead, in the reader's order.
        picker: The name of the selector or the reranker, if there was one.
    """

    question: str
    files: int
    searched: int
    retrieved: tuple[Hit, ...]
    picker: str | None = None
    picker_task: Task | None = None
    notices: tuple[str, ...] = ()

    @property
    def kept(self) -> tuple[Hit, ...]:
        return tuple(hit for hit in self.retrieved if hit.kept)

    @property
    def passages(self) -> tuple[str, ...]:
        """What to give the reader."""
        return tuple(hit.passage.text for hit in self.kept)

    @property
    def labels(self) -> tuple[str, ...]:
        """Where each of `passages` is from: "report.pdf, page 3"."""
        return tuple(hit.passage.label for hit in self.kept)

    def answered(self, prediction: Prediction) -> Hit | None:
        """The passage that holds the answer. None if the reader abstains or wrote its own."""
        if prediction.abstains or not prediction.answers[0].in_passage:
            return None
        return self.kept[prediction.answers[0].passage]

    def place_of(self, answer: Span) -> Place:
        """The page or line on which an answer begins. `answer` is one of `prediction.split()`."""
        return self.kept[answer.passage].passage.place_at(answer.start or 0)


class Collection:
    """Documents, cut and indexed once for any number of questions. Threads may share it."""

    def __init__(self, documents: Sequence[Document]) -> None:
        if not documents:
            raise InputError("There are no documents. Add a PDF, Word, HTML or text file.")
        if len(documents) > MAX_DOCUMENTS:
            raise InputError(
                "There are {count:,} documents; the limit is {limit}.",
                count=len(documents),
                limit=MAX_DOCUMENTS,
            )
        check_characters(
            Message("The documents"), sum(len(document.text) for document in documents)
        )
        self.documents = tuple(documents)
        self.passages = [
            passage for document in documents for passage in paced(passages_of(document), 20)
        ]
        if not self.passages:
            raise InputError("The documents have no text.")
        from mrc_core.keywords.search import Bank  # bm25s is slow to import

        self._bank = Bank([passage.text for passage in self.passages])

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, for caches."""
        return 4 * sum(document.nbytes for document in self.documents)

    def retrieve(
        self, question: str, count: int = RETRIEVED, keep: int = KEPT, picker: Model | None = None
    ) -> Stages:
        """BM25's best `count` passages, of which `keep` are for the reader.

        `picker` is a loaded sentence selector or ranker that chooses which. A selector gives a
        passage the score of its best sentence.
        """
        check_text(question, "question", MAX_QUESTION_CHARACTERS)
        check_counts(count, keep)
        best = self._best_by_bm25(question, max(count, keep), keep)
        texts = [self.passages[index].text for index, _ in best]
        order = list(range(len(best)))
        scores: list[float] = []
        notices = [notice for document in self.documents for notice in document.notices]
        if picker is not None:
            scores, picker_notices = _picker_scores(picker, question, texts)
            order.sort(key=lambda position: -scores[position])
            notices += picker_notices
        hits = []
        for place, position in enumerate(order):
            index, bm25 = best[position]
            score = scores[position] if scores else None
            hits.append(Hit(self.passages[index], position + 1, bm25, score, place < keep))
        return Stages(
            question,
            files=len(self.documents),
            searched=len(self.passages),
            retrieved=tuple(hits),
            picker=None if picker is None else picker.name,
            picker_task=None if picker is None else picker.task,
            notices=tuple(dict.fromkeys(notices)),
        )

    def _best_by_bm25(self, question: str, count: int, keep: int) -> list[tuple[int, float]]:
        if len(self.passages) <= keep:  # the reader can have them all, whatever their words
            scores = self._bank.scores(question).tolist()
            return sorted(enumerate(scores), key=lambda hit: -hit[1])
        best = self._bank.search(question, count)
        if not best:
            template = translatable(
                "No passage of the documents shares a word with the question, so BM25 retrieves "
                "none. Ask in the documents' words and language."
            )
            raise InputError(Notice("no-shared-word", template))
        return best


def check_counts(count: int, keep: int) -> None:
    refusals = (
        translatable("Cannot retrieve {count!r} passages. Choose 1 to {limit}."),
        translatable("Cannot keep {count!r} passages. Choose 1 to {limit}."),
    )
    for refusal, number in zip(refusals, (count, keep), strict=True):
        if not isinstance(number, int) or not 1 <= number <= MAX_RETRIEVED:
            raise InputError(refusal, count=number, limit=MAX_RETRIEVED)


def _picker_scores(
    picker: Model, question: str, texts: Sequence[str]
) -> tuple[list[float], Sequence[str]]:
    scores = [0.0] * len(texts)
    if isinstance(picker, RankingModel):
        ranking = picker.rank(question, texts)
        for candidate in ranking.ranking:
            scores[candidate.index] = candidate.score
        return scores, ranking.notices
    if isinstance(picker, SelectionModel):
        prediction = picker.predict(question, texts)
        for sentence in prediction.sentences:
            scores[sentence.passage] = max(scores[sentence.passage], sentence.score)
        return scores, prediction.notices
    name = picker.name if isinstance(picker, Model) else picker
    raise InputError(
        "{name} cannot pick passages. Give a loaded sentence selector or ranker.", name=name
    )
