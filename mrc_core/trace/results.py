"""What a model concludes. Offsets count characters of the text as given; `end` is exclusive."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

from mrc_core.tasks import Task
from mrc_core.trace.display import Displayed, quoted


@dataclass(frozen=True)
class Span:
    """An answer. `score` is its start probability times its end probability.

    An answer that a model wrote has the probability of its words, and an empty range if those
    stand nowhere in the passage.
    """

    text: str
    start: int
    end: int
    score: float
    passage: int = 0  # which of several passages it is in

    @property
    def in_passage(self) -> bool:
        return self.end > self.start


NO_ANSWER = Span("", 0, 0, 0.0)


@dataclass(frozen=True)
class Sentence:
    """A sentence of the passage, its selection score, and whether the reader was given it."""

    start: int
    end: int
    score: float
    kept: bool = True
    passage: int = 0


@dataclass(frozen=True)
class PassageShare:
    """One of several passages: where it is in their joined text, and its share of the answer."""

    start: int
    end: int
    share: float


@dataclass(frozen=True)
class Source:
    """A sentence that a written answer drew on, and how much."""

    passage: int
    start: int
    end: int
    score: float


_Located = TypeVar("_Located", Span, Sentence, Source)


@dataclass(frozen=True)
class Prediction(Displayed):
    """A reader's answers, best first. `no_answer_score` is None if the model cannot abstain.

    With a `no_answer_threshold`, that score is a probability of its own, and the answers are scored
    as if there were one. Without, "no answer" is one more span and competes with the others.
    """

    answers: tuple[Span, ...]
    no_answer_score: float | None = None
    notices: tuple[str, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    no_answer_threshold: float | None = None
    no_sentence_score: float | None = None  # a selector's probability that no sentence answers
    sources: tuple[Source, ...] = ()  # of a written answer, most used first
    passages: tuple[PassageShare, ...] = ()  # empty if there is only one
    within_passages: bool = False  # offsets count in each passage, not in the joined text
    sentence_threshold: float | None = None  # the score that a sentence needed under a dyn rule
    evidence: Span | None = None  # for a yes-or-no question, the sentence to show as the result

    def __repr__(self) -> str:
        if not self.answers:
            return "<Prediction: no answer>"
        if self.evidence:
            return f"<Prediction: cannot say yes or no; evidence {quoted(self.evidence.text)}>"
        best = f"{quoted(self.answers[0].text)} ({self.answers[0].score:.3f})"
        if self.abstains:
            return f"<Prediction: no answer; best guess {best}>"
        return f"<Prediction: {best}>"

    @property
    def abstains(self) -> bool:
        """True if the model rates "no answer" above the threshold, or above its best span."""
        if not self.answers:
            return True
        if self.no_answer_score is None:
            return False
        if self.no_answer_threshold is None:
            return self.no_answer_score > self.answers[0].score
        return self.no_answer_score > self.no_answer_threshold

    @property
    def text(self) -> str:
        """The final answer: the best span's text, or nothing if the model abstains."""
        return "" if self.abstains else self.answers[0].text

    @property
    def followed(self) -> Span:
        """The answer whose probability the test of attention follows, in the joined text.

        That is "no answer" where this competed with the spans and won, or else the best guess.
        """
        if self.abstains and self.no_answer_threshold is None:
            return NO_ANSWER
        return self.joined().answers[0]

    @property
    def anchor(self) -> int:
        """Where in the joined text the evidence or the best answer starts, or its first source."""
        joined = self.joined()
        if joined.evidence:
            return joined.evidence.start
        if joined.answers and joined.answers[0].in_passage:
            return joined.answers[0].start
        return joined.sources[0].start if joined.sources else 0

    def split(self) -> Self:
        """The same, with offsets that count within each answer's or sentence's passage."""
        return self._counted(within_passages=True)

    def joined(self) -> Self:
        """The same, with offsets that count in the passages' joined text."""
        return self._counted(within_passages=False)

    def _counted(self, within_passages: bool) -> Self:
        if not self.passages or within_passages == self.within_passages:
            return self

        def moved(item: _Located) -> _Located:
            if item.start == item.end:  # generated text that is in no passage
                return item
            start = self.passages[item.passage].start
            step = -start if within_passages else start
            return replace(item, start=item.start + step, end=item.end + step)

        return replace(
            self,
            answers=tuple(map(moved, self.answers)),
            sentences=tuple(map(moved, self.sentences)),
            sources=tuple(map(moved, self.sources)),
            evidence=self.evidence and moved(self.evidence),
            within_passages=within_passages,
        )


@dataclass(frozen=True)
class LayerReading:
    """What a reader would answer if it ended at one layer. An empty `best` is "no answer"."""

    best: str
    log_scores: tuple[float, ...]  # of the answers that were asked about


@dataclass(frozen=True)
class Keyword:
    """A word or phrase of one text that the keyword layer may attend to."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Match(Displayed):
    """A matcher's verdict. `score` is the probability that the two texts mean the same.

    `score_without_keywords` is that probability with the keyword layer's output set to zero, and
    `keyword_share` the part of the verdict's margin that is then lost, from 0 to 1. Both are None
    for a model without that layer. If `score` is no probability, `measure` names it: "cosine".
    """

    score: float
    match: bool
    keywords_a: tuple[Keyword, ...] = ()
    keywords_b: tuple[Keyword, ...] = ()
    notices: tuple[str, ...] = ()
    score_without_keywords: float | None = None
    keyword_share: float | None = None
    measure: str | None = None
    threshold: float = 0.5  # the lowest score that is a match

    def __repr__(self) -> str:
        return f"<Match: {'same' if self.match else 'different'} ({self.score:.3f})>"


@dataclass(frozen=True)
class Cell:
    """A pooled cell of an interaction matrix, by position on the trace's axes."""

    slice: int
    question: int
    candidate: int
    value: float


@dataclass(frozen=True)
class Relevance:
    """A ranker's score for one candidate, and the cells that it pooled, strongest first."""

    score: float
    cells: tuple[Cell, ...] = ()
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Relevance: {self.score:.3f}>"


@dataclass(frozen=True)
class Ranked:
    """One candidate of a ranking."""

    index: int  # its place among the candidates as given, from 0
    text: str
    score: float


@dataclass(frozen=True)
class Ranking(Displayed):
    """Candidates, best first. Scores have no unit: only their order means something."""

    ranking: tuple[Ranked, ...]
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        best = f", best {quoted(self.ranking[0].text)}" if self.ranking else ""
        return f"<Ranking of {len(self.ranking):,}{best}>"


def task_of_result(result: Prediction | Match | Relevance) -> Task:
    if isinstance(result, Prediction):
        return Task.READING
    return Task.MATCHING if isinstance(result, Match) else Task.RANKING
