"""A written response as sentences: what each claims, what it cites, and whether it declines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, groupby

import regex

from mrc_core.analysis.judging.terms import is_negative, plain, terms_of, unquoted
from mrc_core.analysis.judging.weights import CUES, Features, compiled, cue, probability
from mrc_core.text import has_text, tokenize
from mrc_core.text.sentences import sentence_extents

CLAIMS, DECLINES, ASIDE = "claims", "declines", "aside"

_TAG = r"(?:think|thinking|thought|reasoning|reflection|scratchpad|analysis)"
_THINKING = compiled(
    rf"""(?s)
      [<\[◁]{_TAG}[>\]▷].*?(?:[<\[◁]/{_TAG}[>\]▷]|\Z)
    | \A(?:(?![<\[◁]{_TAG}[>\]▷]).)*?[<\[◁]/{_TAG}[>\]▷]  # the prompt opened the block
    """
)
_SOURCE = r"""(?:source|passage|doc(?:ument)?|context|ref(?:erence)?|chunk|cite|citation
    |来源|资料|文档|段落|参考)"""
_NUMBERS = rf"\d{{1,3}}(?:\s?(?:[,，、;&–-]|and)\s?(?:{_SOURCE}\s?)?\d{{1,3}}){{0,20}}"
_CITATION = compiled(
    rf"""
      [\[【]{{1,2}}\^?(?:{_SOURCE}s?[\s:：_\#]{{0,2}})?(?P<numbers>{_NUMBERS})\^?[\]】]{{1,2}}(?:\([^\s)]*\))?
    | [(（](?:see\s)?{_SOURCE}s?[\s:：\#]{{0,2}}(?P<numbers>{_NUMBERS})[)）]
    | <sup>\[?(?P<numbers>{_NUMBERS})\]?</sup>
    | (?:(?:according\sto|based\son|as\s\w+\sin|in|per|from)\s|根据|据)?
      (?<![a-z])(?!ref|参考){_SOURCE}s?\s?\[?(?P<numbers>\d\d?)\]?(?![\d.]\d|\d|[年月个%])
      (?:\s(?:says|states|notes)(?:\sthat)?|[中所]?(?:显示|提到|指出|述))?[,，]?
    | 【[^】]{{0,40}}†[^】]{{0,80}}】
    | [\[(（]{_SOURCE}s?[:：][^\])）]{{1,200}}[\])）]
    | [\[(][^\])\n]{{1,80}}\.(?:pdf|docx?|md|txt|html?)\b[^\])\n]{{0,30}}[\])]
    | [\[(](?:pp?\.|pages?)\s?\d[\d,\s–-]{{0,20}}[\])]
    | (?<=[\p{{L}}.,]{{3}})[⁰¹²³⁴-⁹]+
    """
)
_LIST_OF_SOURCES = compiled(
    r"(?s)(?<=\n|[.。]\s?)[\#*\s]{0,6}(?:sources?|references?|citations?|来源|参考(?:资料|文献|来源)?)\**[:：].*"
)
_MARKUP = compiled(
    r"""(?m)
      \*+(?=\S)|(?<=\S)\*+ | `+ | \b__|__\b | </?(?:answer|b|i|em|strong|p|br|ul|li)/?>
    | ^[\ \t]*(?:[-*•>]|\d{1,2}[.)](?=\ +\S))\ + | ^\d{1,2}、
    | \[(?=[^\]\n]{1,200}\]\(http) | \]\(http[^\s)]*\)
    | ^(?:final\s)?answer:|^(?:答案?|回答)[:：]
    """
)
_LINE = regex.compile(r"(?:[^\n]|\n(?=\p{Ll}))+")  # a line that was only wrapped goes on
_TURN = compiled(r"[;；]|,?\s(?=(?:but|however|although|though)\b)|[,，](?=但|不过|然而|只|仅)")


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
    def claim(self) -> str:
        return ", ".join(text for text, role in self.clauses if role == CLAIMS)


def clause_features(clause: str) -> Features:
    """The kinds of words that a clause has, each pair of those kinds, and its words."""
    text = unquoted(plain(clause)).lower()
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
    for match in _CITATION.finditer(text):
        numbers: list[int] = []
        for first, last in regex.findall(r"(\d+)(?:\s?[–-]\s?(\d+))?", match["numbers"] or ""):
            numbers += range(int(first), int(last or first) + 1)
        yield Citation(match.start(), match.end(), tuple(numbers))


def _sentences(text: str, response: str, known: Sequence[str]) -> Iterator[Sentence]:
    lead = ""
    for line in _LINE.finditer(text):
        if not any(map(str.isalnum, line[0])):
            continue
        is_last = not has_text(text[line.end() :])
        for start, end in sentence_extents(line[0], tokenize(line[0])):
            said = regex.sub(r" (?=[.,;。，；](?!\d))", "", " ".join(line[0][start:end].split()))
            is_heading = not is_last and (said.startswith("#") or said.endswith((":", "：")))
            clauses = [part.strip() for part in _TURN.split(said) if any(map(str.isalnum, part))]
            roles = [ASIDE if is_heading else role_of(part, known) for part in clauses]
            if len(clauses) > 1 and role_of(said, known) == DECLINES and DECLINES not in roles:
                roles[-1] = DECLINES if is_negative(clauses[-1]) else roles[-1]
            if set(roles) == {CLAIMS}:
                clauses, roles = [said], [CLAIMS]
            place = (line.start() + start, line.start() + end)
            is_item = has_text(response[line.start() : place[0]]) and start == len(line[0]) - len(
                line[0].lstrip()
            )
            yield Sentence(*place, tuple(zip(clauses, roles, strict=True)), lead if is_item else "")
            if is_heading:
                lead = said.lstrip("# ")


def read_response(response: str, known: Sequence[str] = ()) -> list[Sentence]:
    """The sentences of a response, without its thinking. `known` is as for `role_of`."""
    text = _blanked(_LIST_OF_SOURCES, _blanked(_THINKING, response))
    citations = list(_citations(text))
    uncited = _blanked(_CITATION, text)
    if not any(map(str.isalnum, uncited)):  # "[4]" may be the whole answer
        uncited, citations = text, []
    sentences = list(_sentences(_blanked(_MARKUP, uncited), response, known))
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
    """True for an empty response, and for one that says it has no answer and offers no guess."""
    clauses = [clause for sentence in sentences for clause in sentence.clauses]
    roles = [role for _, role in clauses]
    if DECLINES not in roles:
        return not clauses
    return not any(
        cue("guess").search(text)
        or (number < roles.index(DECLINES) and not _describes_sources(text))
        for number, (text, role) in enumerate(clauses)
        if role == CLAIMS
    )


def answering(sentences: Sequence[Sentence]) -> list[str]:
    """The claims that may give the answer. The items of a list are one claim, with their lead."""
    is_declining = any(role == DECLINES for sentence in sentences for _, role in sentence.clauses)
    claims: list[str] = []
    for lead, group in groupby(sentences, key=lambda sentence: sentence.lead):
        texts = [sentence.claim for sentence in group if sentence.claim]
        claims += [f"{lead} {', '.join(texts)}"] if lead and texts else texts
    return [claim for claim in claims if not (is_declining and _describes_sources(claim))]
