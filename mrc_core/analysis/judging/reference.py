"""Does a response give the reference's answer?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from mrc_core.analysis.judging.checks import Check, Trial
from mrc_core.analysis.judging.terms import Term, Terms, is_negative, plain, terms_of
from mrc_core.analysis.judging.weights import CUES, compiled, cue

[_ZERO] = terms_of("0").all
_SPELLINGS_TRIED = 8  # some data sets list hundreds
_SENTENCES_READ = 3  # of a response, by the entailment model


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in cue("clause_end").split(plain(text)) if clause.strip()]


def is_sentence(text: str) -> bool:
    """True for a text that can stand without its question."""
    length = len(regex.findall(r"\p{Han}{1,2}|[^\s\p{Han}]+", text))
    return length >= 7 or (length >= 3 and text.rstrip().endswith((".", "。")))


def is_yes_or_no_question(question: str) -> bool:
    return cue("yes_or_no_question").search(plain(question)) is not None


def yes_or_no(text: str, question: str) -> bool | None:
    """True if the text opens or ends with a yes, False with a no, and otherwise None."""
    clauses = _clauses(text)
    is_asked = is_yes_or_no_question(question)
    for clause in [*clauses[:2], *clauses[-1:]]:
        if not is_asked and not cue("plain_yes_or_no").fullmatch(clause):
            continue
        if cue("no").fullmatch(clause):
            return False
        # Chinese says yes by repeating the question's verb.
        is_echo = regex.fullmatch(r"\p{Han}{1,3}", clause) and clause.rstrip("了的") in question
        if is_echo or cue("yes").fullmatch(clause):
            return True
    return None


def is_bare_yes_or_no(text: str, question: str) -> bool:
    return all(yes_or_no(clause, question) is not None for clause in _clauses(text) or [""])


def as_statement(question: str, answer: str = "") -> str:
    """A question and its short answer, or a yes, in about the form of a statement.

    Entailment models were trained on statements, and mind the grammar little.

    >>> as_statement("Does it sail?"), as_statement("How many carts does it take?", "3")
    ('it sail.', 'it take 3 carts.')
    """
    asked, answer = question.strip().rstrip("?？"), answer.rstrip(".。")
    if not answer:
        return cue("asking_word").sub("", asked) + "."
    for pattern, statement in CUES["statements"].items():
        if match := compiled(pattern).fullmatch(asked):
            return " ".join(statement.format(*match.groups(""), answer=answer).split())
    return f"{question} {answer}".strip()


def wanted_terms(reference: str, question: str) -> list[Term]:
    """What a reference adds to its question."""
    return [
        replace(term, value=term.value.in_scale_of(question)) if term.value else term
        for term in terms_of(reference).added_to(question)
    ]


def has_rival_value(wanted: Sequence[Term], offered: Sequence[Term]) -> bool:
    return any(a.value.rivals(b.value) for a in wanted for b in offered if a.value and b.value)


def _says_no(text: str) -> bool:
    return is_negative(plain(text)) != bool(cue("refusing").search(text))


def _is_choice(question: str, wanted: Sequence[Term]) -> bool:
    """True if the question names the answer among others: "Is it red or green?"."""
    return bool(cue("or").search(question)) and terms_of(question).share(wanted) == 1


def _is_hedge(text: str, question: str, references: Terms, wanted: Sequence[Term]) -> bool:
    """True if the text offers the answer as one of several that it does not choose among."""
    options = cue("option_end").split(text)
    rivals = references.lacking(
        Terms.joined(option for option in options if not terms_of(option).share(wanted)).all
    )
    unasked = terms_of(question).lacking(rivals)
    maybes = len(cue("maybe").findall(text))
    has_or = cue("or").search(text)
    if maybes > 1 or (maybes and has_or):
        return bool(rivals) and len(unasked) <= 8
    is_choice = _is_choice(question, wanted)
    if has_or:
        is_alike = has_rival_value(wanted, rivals) or any(term.is_name for term in unasked)
        is_only_options = is_choice or len(terms_of(text).all) <= len(wanted) + 3
        return bool(rivals) and (is_alike or is_only_options) and len(unasked) <= 4
    only_repeats = is_choice and not terms_of(question).lacking(terms_of(text).all)
    return only_repeats and len(rivals) > 0 and len(options) > 2 and not is_negative(text)


def _is_denied(claims: Sequence[str], question: str, wanted: Sequence[Term]) -> bool:
    """True if the response names the answer only to say that it is not the answer."""
    clauses = [clause for claim in claims for clause in _clauses(claim)]
    key = [term for term in wanted if term.is_specific] or wanted
    asserted = Terms.joined(clause for clause in clauses if not is_negative(clause))
    denials = [terms_of(c) for c in clauses if is_negative(c) and terms_of(c).share(key) >= 0.5]
    if not denials or asserted.share(key) >= denials[0].share(key):
        return False
    others = Terms(wanted, "").lacking(denials[0].all)
    has_rival = any(term.is_specific for term in terms_of(question).lacking(asserted.all))
    return has_rival or len(terms_of(question).lacking(others)) <= 1


def _is_another_name(said: Terms, wanted: Sequence[Term], passages: Terms) -> bool:
    """True if a name is wanted, and the response is only a quite different one of the passages."""
    are_names = all(term.is_name for term in (*wanted, *said.all))
    return are_names and passages.share(said.all) == 1 and not any(map(said.likeness, wanted))


def _polar_check(says_yes: bool, text: str, question: str) -> Check:
    """One side says only yes or no, so the other's `text` must bear the question out or deny it."""
    affirms = _says_no(text) == _says_no(question)
    features = {"same polarity": 1.0 if affirms == says_yes else -1.0}
    pairs = {"text": (text, as_statement(question))}
    return Check("yes or no", [Trial(features, pairs, denies=not says_yes)])


def _has_replaced_word(expected: Sequence[Term], said: Sequence[Term], missing: list[Term]) -> bool:
    """True if another name stands in a missing one's place: "Mount Issa" for "Mount Ketra"."""
    before = {a.stem for a, b in pairwise(expected) if a.stem and b.is_name and b in missing}
    return any(a.stem in before and b.is_name and b not in expected for a, b in pairwise(said))


def _word_features(
    question: str, reference: str, claims: Sequence[str], passages: Terms
) -> dict[str, float]:
    wanted = wanted_terms(reference, question)
    said = Terms.joined(claims)
    expected = terms_of(reference)
    missing = said.lacking(wanted)
    nearest = max(claims, key=lambda claim: terms_of(claim).share(wanted))
    offered = terms_of(nearest).added_to(question)
    known = Terms([*expected.all, *wanted], expected.letters)
    extra = terms_of(question).lacking(known.lacking(offered))
    values = [term for term in wanted if term.value]
    lost_values = said.lacking(values)
    held = said.share(wanted)
    extra_names = [term for term in extra if term.is_name]
    features = {
        "share alike": sum(map(said.likeness, wanted)) / len(wanted),
        "all alike": all(said.likeness(term) >= 0.8 for term in missing),
        "none held": held == 0,
        "whole phrase": not lost_values and expected.letters in said.letters and held > 0,
        "held only later": held - terms_of(claims[0]).share(wanted),
        "values held": bool(values) and not lost_values,
        "value missing": bool(lost_values),
        "value replaced": has_rival_value(lost_values, extra),
        "value beside another": not lost_values and has_rival_value(values, extra),
        "name missing": any(term.is_name and said.likeness(term) < 0.8 for term in missing),
        "name replaced": bool(missing and extra_names),
        "name beside another": not missing and bool(extra_names),
        "word replaced": _has_replaced_word(expected.all, terms_of(nearest).all, missing),
        "passages have what is missing": passages.share(missing),
        "replaced from the passages": (1 - held) * passages.share(extra),
        "replaced by a name in the passages": (not held) * passages.share(extra_names),
        "list incomplete": bool(missing) and bool(cue("list").search(reference)),
        "share of response expected": 1 - len(extra) / max(len(offered), 1),
        "adds nothing else": held > 0 and not extra,
        "other polarity": _says_no(nearest) != _says_no(reference) and not _says_no(question),
        "chinese": max(question + reference) >= "一",
    }
    return {name: float(x) for name, x in features.items()}


def _ruling(question: str, reference: str, claims: Sequence[str], references: Terms) -> bool | None:
    """The verdict where the words leave no doubt, and otherwise None."""
    response = " ".join(claims)
    said = Terms.joined(claims)
    wanted = wanted_terms(reference, question)
    if not wanted:  # a sign or an emoji
        return reference.strip() in response
    if plain(response).lower().rstrip(".。") == plain(reference).lower().rstrip(".。"):
        return True
    offered = references.lacking(terms_of(question).lacking(said.all))
    has_other_value = has_rival_value(said.lacking(wanted), offered)
    expected, given = yes_or_no(reference, question), yes_or_no(response, question)
    if expected is not None and given is not None and (expected != given or not has_other_value):
        return expected == given
    if expected is not None:
        return None
    is_exact = not is_sentence(reference) and not cue("roughly").search(reference)
    if has_other_value and is_exact and not any(term.is_name for term in wanted):
        return False
    is_label = any(term.is_label and len(term.stem) == 1 for term in said.lacking(wanted))
    if is_label and any(term.is_label for term in offered):
        return False  # "gate D" for "gate A"
    if _is_choice(question, wanted) and not any(map(said.likeness, wanted)):
        return False
    naming = [claim for claim in claims if terms_of(claim).share(wanted) >= 0.5]
    if naming and not cue("or").search(reference):
        hedged = [response if cue("maybe").search(claim) else claim for claim in naming]
        if all(_is_hedge(text, question, references, wanted) for text in hedged):
            return False
    may_deny = _says_no(reference) or _says_no(question) or terms_of(reference).holds(_ZERO)
    return False if not may_deny and _is_denied(claims, question, wanted) else None


def _check(
    question: str, reference: str, claims: Sequence[str], references: Terms, passages: Terms
) -> Check:
    wanted = wanted_terms(reference, question)
    best = sorted(claims[1:], key=lambda claim: -terms_of(claim).share(wanted))
    chosen = [claims[0], *best[: _SENTENCES_READ - 1]]
    read = " ".join(claim for claim in claims if claim in chosen)
    pair = (f"{question} {read}".strip(), f"{question} {reference}".strip())
    ruling = _ruling(question, reference, claims, references)
    if ruling is None and _is_another_name(Terms.joined(claims), wanted, passages):
        ruling = False
    if ruling is not None:
        return Check(trials=[Trial({}, {"response": pair})], settled=ruling)
    expected, given = yes_or_no(reference, question), yes_or_no(" ".join(claims), question)
    is_asked = is_yes_or_no_question(question)
    if given is None and expected is not None and (is_asked or not is_sentence(reference)):
        return _polar_check(expected, read, question)
    if expected is None and given is not None and is_asked:
        return _polar_check(given, reference, question)
    features = _word_features(question, reference, claims, passages)
    if is_sentence(reference):
        return Check("sentence", [Trial(features, {"response": pair, "reference": pair[::-1]})])
    return Check("phrase", [Trial(features, {"response": pair})])


def answer_check(
    question: str, parts: Sequence[Sequence[str]], claims: Sequence[str], passages: Terms
) -> Check:
    """The check that decides a response: by the words, of the weakest part's best spelling.

    Args:
        question: It may be empty.
        parts: The parts of the reference, all of which are needed, each in its spellings.
        claims: The sentences of the response that claim something.
        passages: The terms of the passages, which may be none.
    """
    if not claims or not parts:
        return Check(settled=False)
    references = Terms.joined(spelling for part in parts for spelling in part)
    said = Terms.joined(claims)

    def by_words(check: Check) -> float:
        return check.probability(None)

    def best_spelling(part: Sequence[str]) -> Check:
        likeliest = sorted(part, key=lambda text: -said.share(wanted_terms(text, question)))
        tried = likeliest[:_SPELLINGS_TRIED]
        return max((_check(question, t, claims, references, passages) for t in tried), key=by_words)

    return min(map(best_spelling, parts), key=by_words)
