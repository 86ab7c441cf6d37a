"""The judge of written answers: is each right, was its evidence retrieved, is it supported?"""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from mrc_core.analysis.columns import Claim, Row
from mrc_core.analysis.judging.checks import Check, Range, Readings
from mrc_core.analysis.judging.reference import answer_check, is_bare_yes_or_no
from mrc_core.analysis.judging.responses import Sentence, answering, declines, read_response
from mrc_core.analysis.judging.support import evidence_check, passages_of, source_of, support_check
from mrc_core.analysis.judging.terms import terms_of
from mrc_core.data.examples import Question
from mrc_core.data.passages import NOTHING_RETRIEVED
from mrc_core.errors import InputError
from mrc_core.predictors.hub.download import Progress
from mrc_core.text import language_of, words_of
from mrc_core.text.passages import passage_at
from mrc_core.trace import Trace
from mrc_core.work import report

if TYPE_CHECKING:
    from mrc_core.predictors.hub.entailment import EntailmentModel

DEFAULT, WORDS = "default", "words"
JUDGE_VARIABLE = "MRC_JUDGE"
ENGLISH_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

SURE = 0.75  # a row whose likelier verdict is less probable than this is undecided
SURE_BY_WORDS = 0.8
_CONTRADICTED = 0.9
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


def reference_parts(item: Question) -> Sequence[Sequence[str]]:
    """The parts that an answer needs, each in its spellings. Empty if there is no answer."""
    texts = list(dict.fromkeys(gold.text for gold in item.golds or ()))
    return item.parts or ([texts] if texts else [])


@dataclass(frozen=True)
class Case:
    """A response, with every check that the judge makes on it.

    Attributes:
        answer: None without a reference.
        evidence: None without passages, or without an answer to look for in them.
        supports: For each sentence; None where there is no claim, or no passage.
    """

    item: Question
    response: str
    sentences: Sequence[Sentence]
    refusal: bool
    answer: Check | None
    evidence: Check | None
    supports: Sequence[Check | None]

    @classmethod
    def of(cls, item: Question, response: str) -> "Case":
        has_passages = item.has_passages and item.context != NOTHING_RETRIEVED
        passages = passages_of(item.context) if has_passages else None
        known = passages.sentences if passages else []
        parts = reference_parts(item)
        if len(parts) == 1 and all(declines(read_response(text, known)) for text in parts[0]):
            parts = parts if item.gold_ranges else []  # "The context does not say."
        sentences = read_response(response, [*known, *(text for part in parts for text in part)])
        first_claim = next((sentence for sentence in sentences if sentence.claim), None)
        refusal = declines(sentences)

        answer = None
        if parts:
            claims = answering(sentences)
            # "Unknown" or "Thank You" may be the very answer.
            if not claims and not (refusal and terms_of(response).all != terms_of(parts[0][0]).all):
                claims = [sentence.text for sentence in sentences]
            answer = answer_check(item.question, parts, claims)
            refusal = refusal and answer.probability(None) < SURE_BY_WORDS
            answer = Check(settled=False) if refusal else answer
        elif item.golds is not None:
            answer = Check(settled=refusal)

        evidence = None
        if parts and item.has_passages:
            if item.gold_ranges and not item.retrieved:  # the file marks it in its one passage
                evidence = Check(settled=True)
            else:
                evidence = (
                    evidence_check(passages, item.question, parts)
                    if passages
                    else Check(settled=False)
                )

        def support(sentence: Sentence) -> Check | None:
            if refusal or not item.has_passages or not sentence.claim:
                return None
            if is_bare_yes_or_no(sentence.claim, item.question):
                return None
            if passages is None:
                return Check(settled=False)
            lead = sentence.lead or (item.question if sentence is first_claim else "")
            return support_check(passages, sentence.claim, lead)

        return cls(item, response, sentences, refusal, answer, evidence, [*map(support, sentences)])

    @property
    def checks(self) -> list[Check]:
        return [check for check in (self.answer, self.evidence, *self.supports) if check]

    def columns(self, readings: Readings | None) -> Row:
        """The judge's columns of a row. With `readings` None, by the words alone."""
        right = self.answer.probability(readings) if self.answer else None
        sure = SURE_BY_WORDS if readings is None else SURE
        claims = [
            self._claim(sentence, check, readings)
            for sentence, check in zip(self.sentences, self.supports, strict=True)
        ]
        supports = [claim["support"] for claim in claims if claim["support"] is not None]
        is_retrieved = self.evidence and self.evidence.probability(readings) > 0.5
        has_sources = self.evidence and self.evidence.trials and is_retrieved
        return {
            "evidence": list(self.evidence.best(readings).sources) if has_sources else [],
            "correct": None if right is None else right > 0.5,
            "correct_probability": None if right is None else round(right, 4),
            "undecided": right is not None and 1 - sure < right < sure,
            "refusal": self.refusal,
            "evidence_retrieved": is_retrieved,
            "support": min(supports, default=None),
            "unsupported": [
                self.response[claim["start"] : claim["end"]]
                for claim in claims
                if claim["stance"] in ("unsupported", "contradicted")
            ],
            "claims": claims,
        }

    def _claim(self, sentence: Sentence, check: Check | None, readings: Readings | None) -> Claim:
        claim = Claim(
            start=sentence.start,
            end=sentence.end,
            support=None,
            stance="none",
            sources=[],
            wrong_citations=[],
            hypothesis="",
        )
        if check is None:
            return claim
        support = check.probability(readings)
        claim["support"] = round(support, 4)
        claim["stance"] = "supported" if support > 0.5 else "unsupported"
        if not check.trials:
            return claim
        trial = check.best(readings)
        if support <= 0.5:
            trial = check.trials[0]  # which holds most of the sentence's words
            is_opposed = trial.features["value replaced"] or trial.features["other polarity"]
            if readings is not None:
                is_opposed = readings[trial.pair][1] > _CONTRADICTED
            if is_opposed and trial.features["share held"] >= 0.5:
                claim["stance"] = "contradicted"
        claim["sources"] = [list(source) for source in trial.sources]
        claim["hypothesis"] = trial.pair[1]
        claim["wrong_citations"] = list(self._wrong_citations(sentence, claim))
        return claim

    def _wrong_citations(self, sentence: Sentence, claim: Claim) -> Iterator[list[int]]:
        """Marks that name no passage, or one that holds much less of a claim than its source."""
        passages = passages_of(self.item.context)
        cited = [number for each in self.sentences for c in each.citations for number in c.numbers]
        first = 0 if 0 in cited else 1
        wanted = terms_of(sentence.claim).all
        sources = {passage_at(self.item.context, start) for start, _ in claim["sources"]}

        def share(passage: int) -> float:
            return passages.terms_in(passages.whole(passage)).share(wanted)

        def is_wrong(passage: int) -> bool:
            if passage >= len(passages.extents):
                return True
            if claim["stance"] != "supported" or passage in sources:
                return False
            return share(passage) < 0.8 * max(map(share, sources))

        for citation in sentence.citations:
            if any(is_wrong(number - first) for number in citation.numbers):
                yield [citation.start, citation.end]


def evidence_by_words(item: Question) -> list[Range]:
    """The sentences that hold the reference in other words, as far as words can tell."""
    parts = reference_parts(item)
    if not parts or item.context == NOTHING_RETRIEVED:
        return []
    check = evidence_check(passages_of(item.context), item.question, parts)
    return list(check.best(None).sources) if check.probability(None) > 0.5 else []


def answer_source(item: Question, row: Row, preferred: Sequence[Range]) -> Range | None:
    """The sentence of the passages that a judged row's first claim takes most from, if any."""
    claims = answering(read_response(row["prediction"]))
    claims = [claim for claim in claims if not is_bare_yes_or_no(claim, item.question)]
    if not claims or not item.has_passages or item.context == NOTHING_RETRIEVED:
        return None
    return source_of(passages_of(item.context), claims[0], item.question, preferred)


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
            parts = [row["gold"]] if len(row["gold"]) else []
            check = answer_check(
                row["question"], parts, answering(read_response(row["prediction"]))
            )
            pair = check.trials[0].pair if check.trials else None
        else:
            claim = row["claims"][number]
            premise = " ".join(row["context"][start:end] for start, end in claim["sources"])
            pair = (premise, claim["hypothesis"]) if premise else None
        if pair is None:
            raise InputError("The judge had no two texts to compare here.")
        return self.model(source).trace(*pair)
