"""Gold answers, in whichever shape a file has them, and their places in the passage."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

from mrc_core.data.cells import as_list, as_text, unpacked_cell
from mrc_core.data.layouts import WITHHELD_MARKERS
from mrc_core.data.passages import NOTHING_RETRIEVED
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.text import mended

Report = Callable[[str], None]
Written = tuple[str, Any]  # an answer's text and its offset, as the file has them

MAX_ANSWERS = 1_000  # to one question; TriviaQA lists some hundreds of aliases
_LONGEST_LOOSE = 300  # a loose search may take as long as its text times the passage
_OFFSET = re.compile(r"(\d{1,9}|\d{1,3}(,\d{3}){1,2})(\.0+)?|\d(\.\d{1,15})?[eE]\+?0?\d")
_NOT_IN_PASSAGE = translatable("Label problem: the gold answer {text!r} is not in the passage.")
_NO_OFFSET = ("", "None", "nan", "-1", "-1.0")
_OR = "<OR>"  # between the answers that fmeval accepts
_SOURCE = r"(?:\w+\s){0,2}?(?:context|passage|text|document|article|source|information)s?"
_NOT = r"(?:\snot|n['’]t|not)"
_SAYS_NO_ANSWER = re.compile(
    rf"""
    (?:(?:sorry|unfortunately),\s)? (?:based\son\s{_SOURCE},\s)?
    (?: {_SOURCE}\s(?:does|do|did){_NOT}\s
          (?:say|state|mention|specify|contain|provide|give|answer|include)\b[^.,;]*
      | (?:(?:the\s(?:answer|information|question)|this|that|it)\b[^.,;]*?)?
          (?:(?:is|are|was){_NOT}|\bnot)\s
          (?:(?:present|found|available|given|provided)(?=\s)|mentioned|stated|specified|answerable)?
          (?:(?<=\w)|\s?(?:in|by|from)\s{_SOURCE}(?:\s(?:given|provided))?)
      | (?:(?:the\s(?:answer|question)|this\squestion|this|it)\s)?
          can\s?not\sbe\s(?:answered|determined|found)(?:\s(?:from|in|based\son|with)\s{_SOURCE})?
      | (?:there\sis\s)?(?:no|not\senough|insufficient)\s(?:relevant\s)?(?:answer|information)
          (?:\s(?:in|about|on|to|is|available|found|given|provided)\b[^.,;]*)?
      | I\s(?:do{_NOT}\sknow|can\s?not\sanswer[^.,;]*) | unanswerable
      | (?:根[据據]\w{{2,12}}，?)?
          (?:[无無]法(?:回答|[确確]定|得知)\w{{0,6}}|[没沒]有答案|[无無]答案|信息不足|不知道)
      | \w{{0,6}}(?:文|文档|文章|[资資]料|材料|段落)[中里裡]?(?:[并並]?[没沒]有?|[并並]?未)
          (?:提到|提及|[说說]明|提供|[给給]出|相[关關])\w{{0,20}}
      | 未提及
    ) [.。!]?
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Gold:
    text: str
    start: int | None  # None if the text is not in the passage
    guessed: bool = field(default=False, compare=False)  # the file gave no offset


def written_answers(values: Mapping[str, Any], context: str) -> list[Written] | None:
    """A row's answers with their offsets: none for an empty list, and None for a blank cell."""
    answers = values.get("answer")
    if isinstance(answers, str) and answers.strip() not in context:  # "[1]" may be the answer
        answers = unpacked_cell(answers)
    starts = unpacked_cell(values.get("answer_start"))
    if isinstance(answers, dict):  # Hugging Face: parallel lists
        starts = answers.get("answer_start", answers.get("start"))
        answers = answers.get("text", answers.get("aliases", answers.get("value")))  # TriviaQA
    if answers == []:
        return []
    starts = as_list(starts)
    written = []
    for position, answer in enumerate(as_list(answers)):
        start = starts[position] if position < len(starts) else None
        if isinstance(answer, dict):  # SQuAD, Label Studio
            start = answer.get("answer_start", answer.get("start"))
            answer = answer.get("text")
        for item in as_list(answer):
            for text in as_text(item, "answer").split(_OR):
                if text.strip() and text.lower() not in WITHHELD_MARKERS:
                    written.append((text, start))
    if len(written) > MAX_ANSWERS:
        raise InputError(
            "The row has {count:,} answers; the limit is {limit:,}.",
            count=len(written),
            limit=MAX_ANSWERS,
        )
    return written or None


def required_parts(reference: Any) -> tuple[tuple[str, ...], ...]:
    """The spellings of each part, for a reference that is a list of several lists. Else empty."""
    parts = unpacked_cell(reference)
    if not isinstance(parts, list) or len(parts) < 2:
        return ()
    if not all(isinstance(part, list) and part for part in parts):
        return ()
    return tuple(tuple(mended(as_text(text, "answer").strip()) for text in part) for part in parts)


def says_no_answer(reference: str) -> bool:
    """True for a reference that does nothing but say that there is no answer.

    >>> says_no_answer("The context does not say."), says_no_answer("It is not red.")
    (True, False)
    """
    return len(reference) < 200 and bool(_SAYS_NO_ANSWER.fullmatch(" ".join(reference.split())))


def _offset(written: Any, report: Report) -> int | None:
    if type(written) is int and written >= 0:
        return written
    text = str(written).strip()
    if _OFFSET.fullmatch(text):
        return round(float(text.replace(",", "")))
    if text not in _NO_OFFSET:
        report(
            Message(
                "The offset {offset!r} is not a whole number, so it was ignored.", offset=text[:20]
            )
        )
    return None


def _loose_matches(text: str, context: str) -> Iterator[re.Match[str]]:
    """The same whole words in any case, with any spaces, and with accents stored either way."""
    if len(text) > _LONGEST_LOOSE:
        return re.finditer(re.escape(text), context)
    forms = dict.fromkeys([text, normalize("NFC", text), normalize("NFD", text)])
    pattern = "|".join(r"\s+".join(map(re.escape, form.split())) for form in forms)
    return re.finditer(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", context, re.IGNORECASE)


def _nearest(text: str, context: str, start: int) -> re.Match[str] | None:
    if len(text) > len(context):
        return None
    matches = re.finditer(re.escape(text), context)
    if text not in context:
        matches = _loose_matches(text, context)
    return min(matches, key=lambda match: abs(match.start() - start), default=None)


def placed_gold(text: str, offset: Any, context: str, report: Report) -> Gold:
    """Check an answer against its passage, and move a wrong offset to the nearest match."""
    start = _offset(offset, report)
    if start is not None:
        start += len(text) - len(text.lstrip())
    text = mended(text.strip())
    if start is not None and context.startswith(text, start):
        return Gold(text, start)
    match = _nearest(text, context, start or 0)
    if match is None:
        report(Message(_NOT_IN_PASSAGE, text=text))
        return Gold(text, None)
    if match[0] != text:
        template = translatable(
            "The gold answer {text!r} is in the passage only as {found!r}; moved to {place}."
        )
        report(Message(template, text=text, found=match[0], place=match.start()))
    elif start is not None:
        template = translatable("The gold answer {text!r} is not at {start}; moved to {place}.")
        report(Message(template, text=text, start=start, place=match.start()))
    return Gold(match[0], match.start(), guessed=start is None)


def free_gold(text: str, context: str) -> Gold:
    """A reference that need not be in the passages. A yes or a no is never taken to be there."""
    text = mended(text.strip())
    if context == NOTHING_RETRIEVED or text.lower() in ("yes", "no") or len(text) > len(context):
        return Gold(text, None)
    match = next(_loose_matches(text, context), None)
    if match is None:
        return Gold(text, None)
    return Gold(match[0], match.start(), guessed=True)


def _detected_ranges(detected: Any) -> Iterator[tuple[Any, Any]]:
    """MRQA's `char_spans`, whose ends are inclusive, as published or as Hugging Face has them."""
    for entry in as_list(unpacked_cell(detected)):
        spans = entry.get("char_spans") if isinstance(entry, dict) else None
        for span in as_list(spans):
            match span:
                case [first, last]:
                    yield first, last
                case {"start": list(firsts), "end": list(lasts)}:
                    yield from zip(firsts, lasts, strict=False)


def detected_golds(
    written: list[Written], detected: Any, context: str, report: Report
) -> list[Gold]:
    """MRQA's golds, placed by its `detected_answers`. Only one need be in the passage."""
    places: dict[tuple[str, ...], list[Gold]] = {}
    first_place = 0
    for first, last in list(_detected_ranges(detected))[:MAX_ANSWERS]:
        if isinstance(first, int) and isinstance(last, int) and 0 <= first <= last:
            gold = Gold(context[first : last + 1], first)
            places.setdefault(tuple(gold.text.lower().split()), []).append(gold)
            first_place = first_place or first
    golds = []
    for text in dict.fromkeys(mended(text.strip()) for text, _ in written):
        if marked := places.get(tuple(text.lower().split())):
            golds += marked
        elif match := _nearest(text, context, first_place):
            golds.append(Gold(match[0], match.start()))
        else:
            golds.append(Gold(text, None))
    if all(gold.start is None for gold in golds):
        report(Message(_NOT_IN_PASSAGE, text=golds[0].text))
    return list(dict.fromkeys(golds))
