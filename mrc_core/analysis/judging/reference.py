"""Does a response give the reference's answer?"""

from collections.abc import Sequence
from dataclasses import replace

import regex

from mrc_core.analysis.judging.checks import Check, Trial
from mrc_core.analysis.judging.terms import Term, Terms, is_negative, plain, terms_of
from mrc_core.analysis.judging.weights import compiled, cue

_CLAUSE_END = compiled(
    r"""[;!?。—()] | (?<!\d)[,:]|[,:](?!\s?\d) | \.(?:\s|$) | \s-\s
    | (?=\b(?:but|rather\sthan|instead\sof|except|and\snot|because|although|while|which)\b)
    | (?=而不是|而非|而是|但)
    | (?<=\w)(?=\snot\s(?:in|on|at|by|from)\b)(?<!\b(?:is|was|are|were))"""
)
_LIST = compiled(r"\sand\s|,\s|[、和与及;]")
_FIRST_AUXILIARY = compiled(r"^[a-z']+\s|吗|是否|(\p{Han})[不没](?=\1)")
_SENTENCES_READ = 3  # of a response, by the entailment model


def _clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(plain(text)) if clause.strip()]


def is_sentence(text: str) -> bool:
    """True for a text that can stand without its question."""
    length = len(regex.findall(r"\p{Han}{1,2}|[^\s\p{Han}]+", text))
    return length >= 7 or (length >= 3 and text.rstrip().endswith((".", "。")))


def yes_or_no(text: str, question: str) -> bool | None:
    """True if the text opens or ends with a yes, False with a no, and otherwise None."""
    clauses = _clauses(text)
    is_asked = cue("yes_or_no_question").search(plain(question))
    for clause in [*clauses[:2], *clauses[-1:]]:
        if not is_asked and len(clause) > 3 and not clause.lower().endswith(("yes", "no")):
            continue
        if cue("no").fullmatch(clause):
            return False
        # Chinese says yes by repeating the question's verb.
        echoes = (
            is_asked
            and regex.fullmatch(r"\p{Han}{1,3}", clause)
            and clause.rstrip("了的") in question
        )
        if echoes or cue("yes").fullmatch(clause):
            return True
    return None


def is_bare_yes_or_no(text: str, question: str) -> bool:
    return all(yes_or_no(clause, question) is not None for clause in _clauses(text) or [""])


def as_statement(question: str) -> str:
    """Roughly what a yes would mean: "Does it sail?" gives "it sail."."""
    return _FIRST_AUXILIARY.sub("", question).rstrip("?？ ") + "."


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


def _is_hedge(sentence: str, question: str, references: Terms, wanted: Sequence[Term]) -> bool:
    """True if the sentence offers the answer as one of several that it does not choose among."""
    maybes = len(cue("maybe").findall(sentence))
    if maybes < 2 and not cue("or").search(sentence):
        return False
    options = compiled(r"\bor\b|,\s|[、，]|或者?|还是").split(sentence)
    others = Terms.joined(text for text in options if not terms_of(text).share(wanted))
    rivals = references.lacking(others.all)
    if maybes:
        return bool(rivals)
    is_offered = cue("or").search(question) and any(t.is_name for t in rivals)
    is_only_options = len(terms_of(question).lacking(rivals)) <= 4 and "(" not in sentence
    is_alike = any(t.is_name for t in rivals) and terms_of(sentence).share(wanted) == 1
    return is_only_options and bool(is_offered or is_alike or has_rival_value(wanted, rivals))


def _polar_check(says_yes: bool, text: str, question: str) -> Check:
    """One side says only yes or no, so the other's `text` must bear the question out or deny it."""
    sign = 1 if says_yes else -1
    agrees = _says_no(text) == _says_no(question)
    features = {
        "same polarity": sign * (1 if agrees else -1),
        "repeats question": sign * (2 * terms_of(text).share(terms_of(question).all) - 1) * agrees,
    }
    return Check(
        "yes or no", [Trial(features, {"text": (text, as_statement(question))}, sign=sign)]
    )


def _word_features(
    question: str, reference: str, claims: Sequence[str], wanted: Sequence[Term]
) -> dict[str, float]:
    said = Terms.joined(claims)
    expected = terms_of(reference)
    missing = said.lacking(wanted)
    nearest = max(claims, key=lambda claim: terms_of(claim).share(wanted))
    offered = terms_of(nearest).added_to(question)
    known = Terms([*expected.all, *wanted], expected.letters)
    extra = terms_of(question).lacking(known.lacking(offered))
    values = [term for term in wanted if term.value]
    lost_values = said.lacking(values)
    lost_name = any(term.is_name and said.likeness(term) < 0.8 for term in missing)
    held = said.share(wanted)
    extra_name = any(term.is_name for term in extra)
    features = {
        "share held": held,
        "share alike": sum(map(said.likeness, wanted)) / len(wanted),
        "all held": not missing,
        "all alike": all(said.likeness(term) >= 0.8 for term in missing),
        "none held": held == 0,
        "last held": said.holds(wanted[-1]),
        "whole phrase": not lost_values and expected.letters in said.letters and held > 0,
        "held only later": held - terms_of(claims[0]).share(wanted),
        "values held": bool(values) and not lost_values,
        "value missing": bool(lost_values),
        "value replaced": has_rival_value(lost_values, extra),
        "value beside another": not lost_values and has_rival_value(values, extra),
        "names held": any(term.is_name for term in wanted) and not lost_name,
        "name missing": lost_name,
        "name replaced": bool(missing) and extra_name,
        "name beside another": not missing and extra_name,
        "list incomplete": bool(missing) and bool(_LIST.search(reference)),
        "share of response expected": 1 - len(extra) / max(len(offered), 1),
        "adds nothing else": held > 0 and not extra,
        "other polarity": _says_no(nearest) != _says_no(reference) and not _says_no(question),
        "chinese": max(question + reference) >= "一",
    }
    if is_sentence(reference):
        features |= {f"sentence: {name}": x for name, x in features.items()} | {"sentence": 1}
    return {name: float(x) for name, x in features.items()}


def _check(question: str, reference: str, claims: Sequence[str], references: Terms) -> Check:
    response = " ".join(claims)
    wanted = wanted_terms(reference, question)
    first_and_best = sorted(claims[1:], key=lambda claim: -terms_of(claim).share(wanted))
    read = " ".join(c for c in claims if c in [claims[0], *first_and_best[: _SENTENCES_READ - 1]])
    pair = (f"{question} {read}".strip(), f"{question} {reference}".strip())

    def settled(is_right: bool) -> Check:
        return Check(trials=[Trial({}, {"response": pair})], settled=is_right)

    if not wanted or plain(response).lower().rstrip(".。") == plain(reference).lower().rstrip(
        ".。"
    ):
        return settled(reference.strip().lower() in response.lower() or bool(wanted))
    expected, given = yes_or_no(reference, question), yes_or_no(response, question)
    if expected is not None and given is not None:
        said = terms_of(response)
        if expected != given or not has_rival_value(
            said.lacking(wanted), references.lacking(said.added_to(question))
        ):
            return settled(expected == given)
    elif expected is not None and is_bare_yes_or_no(reference, question):
        return _polar_check(expected, read, question)
    elif given is not None and cue("yes_or_no_question").search(plain(question)):
        return _polar_check(given, reference, question)

    if not cue("or").search(reference):
        naming = [claim for claim in claims if terms_of(claim).share(wanted) > 0.5]
        if naming and all(_is_hedge(claim, question, references, wanted) for claim in naming):
            return settled(False)
    if not _says_no(reference) and not is_negative(plain(question)):
        clauses = [clause for claim in claims for clause in _clauses(claim)]
        specific = [term for term in wanted if term.is_specific] or wanted
        asserted = Terms.joined(clause for clause in clauses if not is_negative(clause))
        denied = Terms.joined(filter(is_negative, clauses))
        if denied.share(specific) == 1 and asserted.share(specific) <= 0.5:
            return settled(False)
    pairs = {"response": pair}
    if is_sentence(reference):
        pairs = {"sentence: response": pair, "sentence: reference": (pair[1], pair[0])}
    return Check("answer", [Trial(_word_features(question, reference, claims, wanted), pairs)])


def answer_check(question: str, parts: Sequence[Sequence[str]], claims: Sequence[str]) -> Check:
    """The check that decides a response: by the words, of the weakest part's best spelling.

    Args:
        question: It may be empty.
        parts: The parts of the reference, all of which are needed, each in its spellings.
        claims: The sentences of the response that claim something.
    """
    if not claims or not parts:
        return Check(settled=False)
    references = Terms.joined(spelling for part in parts for spelling in part)

    def by_words(check: Check) -> float:
        return check.probability(None)

    def best_spelling(part: Sequence[str]) -> Check:
        return max((_check(question, text, claims, references) for text in part), key=by_words)

    return min(map(best_spelling, parts), key=by_words)
