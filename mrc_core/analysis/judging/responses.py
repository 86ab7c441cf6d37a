"""A written response as sentences: what each claims, what it cites, and whether it declines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby

import regex

from mrc_core.analysis.judging.terms import is_negative, plain, terms_of, unquoted
from mrc_core.analysis.judging.weights import CUES, Features, compiled, cue, probability
from mrc_core.text import tokenize
from mrc_core.text.sentences import sentence_extents

CLAIMS, DECLINES, ASIDE = "claims", "declines", "aside"

_LINE = regex.compile(r"(?:[^\n]|\n(?=\p{Ll}))+")  # a line that was only wrapped goes on


@dataclass(frozen=True)
class Citation:
    start: int
    end: int
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Sentence:
    """A sentence of a response.

    Attributes:
        clauses: Its text without citations and markup, cut at "but", each part with its role:
            CLAIMS, DECLINES, or ASIDE for a courtesy or a heading.
        lead: The line that introduces the list that it is an item of.
    """

    start: int
    end: int
    clauses: tuple[tuple[str, str], ...]
    lead: str = ""
    citations: tuple[Citation, ...] = ()

    @property
    def text(self) -> str:
        return ", ".join(text for text, _ in self.clauses)

    @property
    def declines(self) -> bool:
        return any(role == DECLINES for _, role in self.clauses)

    @property
    def claim(self) -> str:
        return ", ".join(text for text, role in self.clauses if role == CLAIMS)


def clause_features(clause: str) -> Features:
    """The kinds of words that a clause has, each pair of those kinds, and its words."""
    text = cue("opening_no").sub("", unquoted(plain(clause)).lower())
    kinds = [kind for kind, pattern in CUES["kinds"].items() if compiled(pattern).search(text)]
    words = regex.findall(r"[a-z']+|\p{Han}", text)
    if len(words) <= 5:
        kinds.append("short")
    pairs = (f"<{first} {second}>" for first, second in combinations(kinds, 2))
    return dict.fromkeys(words, 0.5) | dict.fromkeys([*(f"<{k}>" for k in kinds), *pairs], 1.0)


def role_of(clause: str, known: Sequence[str] = ()) -> str:
    """CLAIMS, DECLINES or ASIDE. To repeat a denial among the `known` sentences is to claim it."""
    features = clause_features(clause)
    if probability(DECLINES, features) > 0.5:
        terms = terms_of(clause).all
        may_repeat = "<source>" not in features and "<me>" not in features and len(terms) > 2
        if may_repeat and any(is_negative(s) and terms_of(s).share(terms) > 0.7 for s in known):
            return CLAIMS
        return DECLINES
    return ASIDE if probability(ASIDE, features) > 0.5 else CLAIMS


def _blanked(pattern: regex.Pattern[str], text: str) -> str:
    """The text with blanks in place of each match, so that offsets stay true."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _citations(text: str) -> Iterator[Citation]:
    for match in cue("citation").finditer(text):
        numbers: list[int] = []
        for first, last in regex.findall(r"(\d+)(?:\s?[–-]\s?(\d+))?", match["numbers"] or ""):
            numbers += range(int(first), int(last or first) + 1)
        yield Citation(match.start(), match.end(), tuple(numbers))


def _clauses(sentence: str, known: Sequence[str]) -> tuple[tuple[str, str], ...]:
    parts = [part.strip() for part in cue("turn").split(sentence) if any(map(str.isalnum, part))]
    roles = [role_of(part, known) for part in parts]
    if len(parts) > 1 and DECLINES not in roles and is_negative(parts[-1]):
        # "The text names the builder, but not the year" declines only as a whole.
        roles[-1] = DECLINES if role_of(sentence, known) == DECLINES else roles[-1]
    return (
        ((sentence, CLAIMS),) if set(roles) == {CLAIMS} else tuple(zip(parts, roles, strict=True))
    )


def _sentences(text: str, response: str, known: Sequence[str]) -> Iterator[Sentence]:
    """`text` is the response with blanks in place of all that is not part of a sentence."""
    lead = ""
    for line in _LINE.finditer(text.rstrip()):
        if not any(map(str.isalnum, line[0])):
            continue
        if not cue("bullet").match(response, line.start()):
            lead = ""
        for start, end in sentence_extents(line[0], tokenize(line[0])):
            said = regex.sub(r" (?=[.,;。，；](?!\d))", "", " ".join(line[0][start:end].split()))
            place = (line.start() + start, line.start() + end)
            is_heading = said.startswith("#") or said.endswith((":", "："))
            if is_heading and line.end() < line.endpos:
                lead = said.lstrip("# ")
                yield Sentence(*place, ((said, ASIDE),))
            else:
                yield Sentence(*place, _clauses(said, known), lead)


def read_response(response: str, known: Sequence[str] = ()) -> list[Sentence]:
    """The sentences of a response, without its thinking. `known` is as for `role_of`."""
    text = _blanked(cue("list_of_sources"), _blanked(cue("thinking"), response))
    citations = list(_citations(text))
    uncited = _blanked(cue("citation"), text)
    if not any(map(str.isalnum, uncited)):  # "[4]" may be the whole answer
        uncited, citations = text, []
    sentences = list(
        _sentences(_blanked(cue("markup"), _blanked(cue("bullet"), uncited)), response, known)
    )
    for citation in citations if sentences else ():
        # A mark belongs to the sentence before it, and "Passage 2 says" to the one that it opens.
        opens = response[citation.start].isalpha()
        before = sum((s.end if opens else s.start) <= citation.start for s in sentences)
        number = min(before, len(sentences) - 1) if opens else max(before - 1, 0)
        cited = sentences[number]
        sentences[number] = replace(cited, citations=(*cited.citations, citation))
    return sentences


def _describes_sources(clause: str) -> bool:
    """True for "The passages only discuss the pier", which answers nothing."""
    kinds = clause_features(clause).keys() & {"<source>", "<supplied>", "<record>"}
    return bool(kinds and cue("describing").search(clause))


def declines(sentences: Sequence[Sentence]) -> bool:
    """True if a response claims nothing, or says that it has no answer and offers no guess."""
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    roles = [role for _, role in clauses]
    if DECLINES not in roles:
        return CLAIMS not in roles
    return not any(
        cue("guess").search(text)
        or (number < roles.index(DECLINES) and not _describes_sources(text))
        for number, (text, role) in enumerate(clauses)
        if role == CLAIMS
    )


def answering(sentences: Sequence[Sentence]) -> list[str]:
    """The claims that may give the answer. The items of a list are one claim, with their lead."""
    is_declining = any(sentence.declines for sentence in sentences)
    claims: list[str] = []
    for lead, group in groupby(sentences, key=lambda sentence: sentence.lead):
        texts = [sentence.claim for sentence in group if sentence.claim]
        claims += [f"{lead} {', '.join(texts)}"] if lead and texts else texts
    return [claim for claim in claims if not (is_declining and _describes_sources(claim))]
