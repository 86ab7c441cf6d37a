"""One response as the checks that the judge makes on it, and the columns that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mrc_core.analysis.columns import Claim, Row
from mrc_core.analysis.judging.checks import Check, Range, Readings
from mrc_core.analysis.judging.reference import answer_check, is_bare_yes_or_no
from mrc_core.analysis.judging.responses import Sentence, answering, declines, read_response
from mrc_core.analysis.judging.support import evidence_check, passages_of, source_of, support_check
from mrc_core.analysis.judging.terms import terms_of
from mrc_core.data.examples import Question
from mrc_core.text.passages import passage_at

SURE = 0.8  # a row whose likelier verdict is less probable than this is undecided
SURE_BY_WORDS = 0.85
_CONTRADICTED = 0.9


def reference_parts(item: Question) -> Sequence[Sequence[str]]:
    """The parts that an answer needs, each in its spellings. Empty if there is no answer."""
    texts = list(dict.fromkeys(gold.text for gold in item.golds or ()))
    return item.parts or ([texts] if texts else [])


def _has_no_answer(item: Question, known: Sequence[str]) -> bool:
    """True if the reference is empty, or declines as a response might: "It is not stated."."""

    def is_declining(text: str) -> bool:
        sentences = read_response(text, known)
        return declines(sentences) and any(sentence.declines for sentence in sentences)

    return not item.gold_ranges and all(is_declining(gold.text) for gold in item.golds or ())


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
    answerable: bool
    answer: Check | None
    evidence: Check | None
    supports: Sequence[Check | None]

    @classmethod
    def of(cls, item: Question, response: str) -> "Case":
        passages = passages_of(item.context)
        parts = reference_parts(item)
        known = [*passages.sentences, *(text for part in parts for text in part)]
        sentences = read_response(response, known)
        refusal = declines(sentences)
        claims = answering(sentences)
        if any(response.strip() in part for part in parts):
            claims = [response]
        elif not claims and not any(sentence.declines for sentence in sentences):
            claims = [sentence.text for sentence in sentences]  # "Thank You" may be the answer
        answer = answer_check(item.question, parts, claims, passages.all_terms)
        gives_it = answer.probability(None) >= SURE_BY_WORDS
        refusal = refusal and not gives_it
        if _has_no_answer(item, passages.sentences):
            parts, answer = [], Check(settled=refusal or gives_it)
        elif refusal:
            answer = Check(settled=False)

        evidence = None
        if item.gold_ranges and not item.retrieved:  # the file marks it in its one passage
            evidence = Check(settled=True)
        elif parts and item.has_passages:
            evidence = evidence_check(passages, item.question, parts)

        supports: list[Check | None] = []
        for sentence in sentences:
            is_claim = sentence.claim and not is_bare_yes_or_no(sentence.claim, item.question)
            if is_claim and item.has_passages and not refusal:
                lead = sentence.lead or ("" if any(supports) else item.question)
                supports.append(support_check(passages, sentence.claim, lead))
            else:
                supports.append(None)
        judged = None if item.golds is None else answer
        return cls(item, response, sentences, refusal, bool(parts), judged, evidence, supports)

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
        evidence: Sequence[Range] = ()
        if self.evidence and self.evidence.trials and is_retrieved:
            evidence = self.evidence.best(readings).sources
        return {
            "evidence": list(evidence),
            "answerable": None if right is None else self.answerable,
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
            trial = check.best(None)
            is_opposed = any(map(trial.features.get, ("value replaced", "other polarity")))
            if readings is not None:
                is_opposed = readings[trial.pair][1] > _CONTRADICTED
            if is_opposed and trial.features.get("share held", 1) >= 0.5:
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
    check = evidence_check(passages_of(item.context), item.question, reference_parts(item))
    return list(check.best(None).sources) if check.probability(None) > 0.5 else []


def answer_source(item: Question, row: Row, preferred: Sequence[Range]) -> Range | None:
    """The sentence of the passages that a judged row's first claim takes most from, if any."""
    claims = answering(read_response(row["prediction"]))
    claims = [claim for claim in claims if not is_bare_yes_or_no(claim, item.question)]
    passages = passages_of(item.context)
    if not claims or not passages.sentences:
        return None
    return source_of(passages, claims[0], item.question, preferred)
