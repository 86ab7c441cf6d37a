"""Do the passages support a statement, and which of their sentences does?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from mrc_core.analysis.judging.checks import Check, Range, Trial
from mrc_core.analysis.judging.reference import (
    as_statement,
    has_rival_value,
    is_bare_yes_or_no,
    is_sentence,
    wanted_terms,
    yes_or_no,
)
from mrc_core.analysis.judging.terms import Term, Terms, is_negative, terms_of
from mrc_core.analysis.judging.weights import CUES, Features, compiled, cue
from mrc_core.data.passages import NOTHING_RETRIEVED
from mrc_core.text import has_text, is_unspaced, language_of, tokenize
from mrc_core.text.passages import passage_extents
from mrc_core.text.sentences import sentence_extents

Window = tuple[int, ...]  # the numbers of the sentences that are read together

_MOST_WINDOWS = 3
_MOST_JOINED = 3  # sentences from anywhere in the passages, in one window
_MOST_PASSAGES = 6  # that are read in another language than the statement's
_BLOCK = compiled(r"(?:[^\n]|(?<![|.:。])\n(?![\n\s|•*\#-]))+")  # rows and items end at their line
_SHORT_PASSAGE = 600  # characters, up to which a passage is also read whole


class Passages:
    """The sentences of a row's passages."""

    def __init__(self, context: str) -> None:
        self.extents = passage_extents(context)
        self.ranges: list[Range] = []
        self.passage_of: list[int] = []
        for number, (start, end) in enumerate(self.extents if context != NOTHING_RETRIEVED else ()):
            for block in _BLOCK.finditer(context, start, end):
                found = sentence_extents(block[0], tokenize(block[0])) if has_text(block[0]) else []
                self.ranges += [(block.start() + a, block.start() + b) for a, b in found]
                self.passage_of += [number] * len(found)
        self.sentences = [context[start:end] for start, end in self.ranges]
        self.terms = [terms_of(sentence) for sentence in self.sentences]
        self.all_terms = Terms.joined(self.sentences)

    def text(self, window: Window) -> str:
        return " ".join(self.sentences[number] for number in window)

    def trial(self, window: Window, hypothesis: str, features: Features) -> Trial:
        pairs = {"passage": (self.text(window), hypothesis)}
        return Trial(features, pairs, tuple(self.ranges[number] for number in window))

    def terms_in(self, window: Window) -> Terms:
        return Terms.joined(self.sentences[number] for number in window)

    def whole(self, passage: int) -> Window:
        return tuple(number for number, own in enumerate(self.passage_of) if own == passage)

    def ranked(self, wanted: Sequence[Term], asked: Sequence[Term]) -> list[int]:
        """The sentences, by their share of the wanted terms and then of the question's."""
        shares = [terms.share(wanted) + 0.3 * terms.share(asked) for terms in self.terms]
        return sorted(range(len(shares)), key=lambda number: -shares[number])

    def _with_antecedent(self, number: int) -> Window:
        """A sentence that begins with a pronoun needs the one before it."""
        if number and cue("pronoun").search(self.sentences[number]):
            return (number - 1, number)
        return (number,)

    def windows(self, wanted: Sequence[Term], asked: Sequence[Term]) -> list[Window]:
        """The likeliest premises: the best sentence, those that add to it, and its passage."""
        best, *others = self.ranked(wanted, asked)
        together = {best}
        for _ in range(_MOST_JOINED - 1):
            missing = self.terms_in(tuple(together)).lacking(wanted)
            following = self.ranked(missing, wanted)[0]
            if self.terms[following].share(missing):
                together.add(following)
        windows = [
            self._with_antecedent(best),
            tuple(sorted({n for number in together for n in self._with_antecedent(number)})),
        ]
        passage = self.whole(self.passage_of[best])
        if len(self.text(passage)) > _SHORT_PASSAGE:
            passage = tuple(number for number in passage if abs(number - best) <= 1)
        windows.append(passage)
        for number in others[:2]:
            if self.terms[number].share([*wanted, *asked]) or not self.terms[best].share(wanted):
                windows.append(self._with_antecedent(number))
        return list(dict.fromkeys(windows))[:_MOST_WINDOWS]


@lru_cache(maxsize=32)
def passages_of(context: str) -> Passages:
    return Passages(context)


def _trials(
    passages: Passages, wanted: Sequence[Term], question: str, hypothesis: str
) -> Iterator[Trial]:
    asked = terms_of(question).all
    absent = passages.all_terms.lacking(wanted)
    for window in passages.windows(wanted, asked):
        terms = passages.terms_in(window)
        around = passages.terms_in(passages.whole(passages.passage_of[window[0]]))
        missing = terms.lacking(wanted)
        unasked = around.lacking(terms.lacking(asked))
        features = {
            "share held": terms.share(wanted),
            "share alike": sum(map(terms.likeness, wanted)) / max(len(wanted), 1),
            "share in one sentence": max(passages.terms[n].share(wanted) for n in window),
            "value nowhere": any(term.value and term.is_specific for term in absent),
            "name nowhere": any(term.is_name for term in absent),
            "values held": any(t.value for t in wanted) and not any(t.value for t in missing),
            "value replaced": has_rival_value(missing, terms.all),
            "share of question": 1 - len(unasked) / max(len(asked), 1),
            "share of question nearby": terms.share(asked) if asked else 1,
            "name of question missing": any(term.is_specific for term in unasked),
            "passages joined": passages.passage_of[window[0]] != passages.passage_of[window[-1]],
            "other polarity": is_negative(hypothesis) != is_negative(passages.text(window)),
            "speaks of itself": bool(compiled(CUES["kinds"]["me"]).search(hypothesis)),
            "chinese": is_unspaced(hypothesis),
        }
        yield passages.trial(window, hypothesis, {name: float(x) for name, x in features.items()})


def _check(
    regression: str, passages: Passages, wanted: Sequence[Term], question: str, hypothesis: str
) -> Check:
    if not passages.sentences:
        return Check(settled=False)
    ranked = passages.ranked(wanted, ())
    languages = {language_of(text) for text in (hypothesis, passages.text(tuple(ranked[:3])))}
    if len(languages) == 1 or passages.all_terms.share(wanted) == 1:
        return Check(regression, list(_trials(passages, wanted, question, hypothesis)))
    # Across languages the words show nothing, so the entailment model alone decides.
    nearest = list(dict.fromkeys(passages.passage_of[number] for number in ranked))
    windows = [passages.whole(number) for number in nearest[:_MOST_PASSAGES]]
    return Check("meaning", [passages.trial(window, hypothesis, {}) for window in windows])


def support_check(passages: Passages, claim: str, lead: str) -> Check:
    """Whether the passages support a sentence of a response.

    `lead` is what a few words need before them to make a statement: the question, or the line that
    introduces their list.
    """
    claim = cue("introduction").sub("", claim) or claim
    wanted = terms_of(claim).added_to("")
    if lead and not is_sentence(claim):
        return _check("evidence", passages, wanted, lead, as_statement(lead, claim))
    return _check("support", passages, wanted, lead if cue("pronoun").search(claim) else "", claim)


def _evidence_check(passages: Passages, question: str, reference: str) -> Check:
    asked = terms_of(question).all
    if is_bare_yes_or_no(reference, question):
        check = _check("topic", passages, asked, question, as_statement(question))
        denies = not yes_or_no(reference, question)
        return replace(check, trials=[replace(trial, denies=denies) for trial in check.trials])
    hypothesis = as_statement(question, reference)
    if is_sentence(reference):
        names_its_subject = terms_of(reference).share(asked) > 0.4
        hypothesis = reference if names_its_subject else f"{question} {reference}".strip()
    return _check("evidence", passages, wanted_terms(reference, question), question, hypothesis)


def evidence_check(passages: Passages, question: str, parts: Sequence[Sequence[str]]) -> Check:
    """Whether the passages support the reference: its weakest part, in its best spelling."""

    def share_held(reference: str) -> float:
        return passages.all_terms.share(wanted_terms(reference, question))

    if not parts:
        return Check(settled=False)
    weakest = min((max(part, key=share_held) for part in parts), key=share_held)
    return _evidence_check(passages, question, weakest)


def source_of(
    passages: Passages, answer: str, question: str, preferred: Sequence[Range]
) -> Range | None:
    """The sentence that an answer takes most from, if a passage holds most of what it adds.

    Of sentences that hold as much, one that overlaps an earlier `preferred` range is taken.
    """
    added = terms_of(answer).added_to(question)
    key = [term for term in added if term.is_specific] or added

    def fit(number: int) -> tuple[float, ...]:
        start, end = passages.ranges[number]
        terms = passages.terms[number]
        is_preferred = [start < last and first < end for first, last in preferred]
        return terms.share(key), terms.share(added), *is_preferred

    best = max(range(len(passages.ranges)), key=fit)
    is_held = passages.terms_in(passages.whole(passages.passage_of[best])).share(key) > 0.5
    return passages.ranges[best] if is_held else None
