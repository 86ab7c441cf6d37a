"""The judge of written answers: is each right, was its evidence retrieved, is it supported?"""

import os
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from mrc_core.analysis.columns import Row
from mrc_core.analysis.judging.cases import Case
from mrc_core.analysis.judging.checks import Readings
from mrc_core.analysis.judging.reference import answer_check
from mrc_core.analysis.judging.responses import answering, read_response
from mrc_core.analysis.judging.support import passages_of
from mrc_core.data.examples import Question
from mrc_core.errors import InputError
from mrc_core.predictors.hub.download import Progress
from mrc_core.text import language_of, words_of
from mrc_core.trace import Trace
from mrc_core.work import report

if TYPE_CHECKING:
    from mrc_core.predictors.hub.entailment import EntailmentModel

DEFAULT, WORDS = "default", "words"
JUDGE_VARIABLE = "MRC_JUDGE"
ENGLISH_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

_COMMONEST_ENGLISH = {"the", "of", "and", "to", "is", "was", "it", "what", "who", "which", "how"}


@cached(
    LRUCache(3), key=lambda source, device, progress: hashkey(source, device), lock=threading.Lock()
)
def _opened(source: str, device: str | None, progress: Progress) -> "EntailmentModel":
    from mrc_core.predictors.hub.entailment import EntailmentModel

    try:
        return EntailmentModel(source, progress, device)
    except InputError as error:
        raise InputError(
            "{cause} To judge by words alone, with no download, choose the judge “words” "
            "(--judge words).",
            cause=error,
        ) from error


def _is_english(text: str) -> bool:
    """Another language in Latin letters has accents, and lacks the commonest English words."""
    if language_of(text) != "English":
        return False
    has_accents = any(letter.isalpha() and not letter.isascii() for letter in text)
    words = words_of(text)
    return not has_accents or len(words) < 12 or not _COMMONEST_ENGLISH.isdisjoint(words)


class Judge:
    """Judges written answers. It opens its entailment models when it first needs them.

    Args:
        name: "default" for an entailment model for each row's language, "hf:<id or folder>" for
            that model on every row, or "words" for none. None is the variable MRC_JUDGE, if set.
        device: Where to compute, such as "cuda".
        progress: Called with the bytes done and the bytes in all during a download.
    """

    def __init__(
        self, name: str | None = None, device: str | None = None, progress: Progress = report
    ) -> None:
        self.name = name or os.environ.get(JUDGE_VARIABLE) or DEFAULT
        if self.name not in (DEFAULT, WORDS) and not str(self.name).startswith("hf:"):
            raise InputError(
                "There is no judge {name!r}. Use default, words or hf:<id or folder>.",
                name=self.name,
            )
        self.device = device
        self.progress = progress

    def source_for(self, question: str, context: str, response: str) -> str | None:
        """The hub id or folder of the entailment model for a row. None for the words judge."""
        if self.name != DEFAULT:
            return None if self.name == WORDS else self.name.removeprefix("hf:")
        texts = (question, context[:500], response[:500])
        return ENGLISH_MODEL if all(map(_is_english, texts)) else MULTILINGUAL_MODEL

    def _source_for(self, item: Question, response: str | None) -> str | None:
        return self.source_for(item.question, item.context, response or "")

    def model(self, source: str, progress: Progress | None = None) -> "EntailmentModel":
        return _opened(source, self.device, progress or self.progress)

    def prepare(self, questions: Iterable[Question], progress: Progress | None = None) -> None:
        """Download and open the models that a file needs."""
        for source in {self._source_for(item, item.response) for item in questions}:
            if source:
                self.model(source, progress)

    def verdicts(self, questions: Sequence[Question], responses: Sequence[str]) -> list[Row]:
        """The judge's columns for each response. Their pairs are read in batches."""
        cases = [Case.of(*each) for each in zip(questions, responses, strict=True)]
        sources = [self._source_for(case.item, case.response) for case in cases]
        readings: dict[str | None, Readings | None] = {None: None}
        for source in set(filter(None, sources)):
            own = [case for case, its in zip(cases, sources, strict=True) if its == source]
            pairs = [pair for case in own for check in case.checks for pair in check.pairs]
            readings[source] = self.model(source).read(pairs) if pairs else {}
        return [
            case.columns(readings[source]) | {"judge": self.name}
            for case, source in zip(cases, sources, strict=True)
        ]

    def trace(self, row: Row, number: int | None = None) -> Trace[Any]:
        """The entailment model's attention on one pair of a row that this judge has judged.

        Args:
            row: A row of results.
            number: Which of its `claims` to read against the passages. With None, the response is
                read against the reference.
        """
        source = self.source_for(row["question"], row["context"], row["prediction"])
        if source is None:
            raise InputError("This judge compares words, so it has no attention to show.")
        if number is None:
            claims = answering(read_response(row["prediction"]))
            parts = [row["gold"]] if row["gold"] else []
            check = answer_check(
                row["question"], parts, claims, passages_of(row["context"]).all_terms
            )
            pair = check.trials[0].pair if check.trials else None
        else:
            claim = row["claims"][number]
            premise = " ".join(row["context"][start:end] for start, end in claim["sources"])
            pair = (premise, claim["hypothesis"]) if premise else None
        if pair is None:
            raise InputError("The judge had no two texts to compare here.")
        return self.model(source).trace(*pair)
