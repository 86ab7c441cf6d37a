"""English distractors: a question is altered, given a false answer and made a statement."""

import re
from collections.abc import Sequence

from mrc_core.keywords.function_words import FUNCTION_WORDS
from mrc_core.keywords.word_lists import KINDRED, TIMES
from mrc_core.text.tagging import english_tag, english_tags, may_be_verb

ASKING = ("what", "which", "who", "whom", "whose", "when", "where", "why", "how")
_NAMES = ("Marlow", "Ostrava", "Tennyson", "Valdivia", "Kestrel")
_PERSON = "Jeff Lorne"
_CORE = re.compile(r"\w+(?:[-&.]\w+)*")  # a word without its quotes, commas or 's
_DO = ("do", "does", "did")
_BE = ("is", "are", "was", "were", "am")
_AUXILIARY = (*_BE, "has", "have", "had", "can", "could", "will", "would", "should", "may", "must")
_PLACES = ("city", "town", "country", "place", "state", "region", "village", "island")
_TIMES = {"year": "1912", "date": "4 May 1912", "month": "March", "day": "Monday", "time": "noon"}
_MEASURES = {
    "long": "47 days",
    "old": "47 years old",
    "often": "twice a year",
    "much": "47 dollars",
}
_SIZES = ("tall", "high", "wide", "deep")
_PASTS = """
become/became begin/began break/broke bring/brought build/built buy/bought choose/chose come/came
die/died do/did draw/drew eat/ate fall/fell fight/fought find/found get/got give/gave go/went
grow/grew have/had hold/held keep/kept lead/led leave/left lose/lost make/made marry/married
meet/met pay/paid run/ran say/said see/saw sell/sold send/sent sink/sank spend/spent
study/studied take/took teach/taught tell/told use/used win/won write/wrote
"""
_PAST = dict(pair.split("/") for pair in _PASTS.split())
_CIRCUMSTANCES = {"when": "in", "where": "in", "why": "because of", "how": "by"}


def unused_names(*texts: str) -> list[str]:
    return [name for name in _NAMES if not any(name in text for text in texts)] or [_NAMES[0]]


def _other_number(text: str) -> str:
    return re.sub(r"[0-9]{1,9}", lambda digits: str(int(digits[0]) + 3), text, count=1)


def _kindred(word: str, passage: str) -> str | None:
    """Another thing of the same sort that the passage does not name, in the same number."""
    ending = "" if word in KINDRED else "s"
    others = KINDRED.get(word.removesuffix(ending), ())
    return next((other + ending for other in others if other not in passage.lower()), None)


def _altered(words: Sequence[str], spared: int, passage: str) -> list[str] | None:
    """The words with other names and numbers, or else another noun. The first `spared` stay."""
    names = unused_names(passage, *words)
    names = names[:-1] or names  # the last is for the answer
    changed = list(words)
    for i, word in enumerate(words[spared:], spared):
        is_name = i and word.lstrip('"“(')[:1].isupper() and not re.fullmatch(TIMES, word)
        if is_name and word.lower() not in FUNCTION_WORDS:
            if i > 1 and changed[i - 1] in names:
                changed[i - 1] = ""  # one new name stands for all the words of the old
            changed[i] = _CORE.sub(names[i % len(names)], word, 1)
        elif not word[0].isalpha():
            changed[i] = _other_number(word)
    if changed != list(words):
        return [word for word in changed if word]
    for i, word in enumerate(words[spared:], spared):
        if words[i - 1] not in ("a", "an", "to", "I") and (other := _kindred(word, passage)):
            return [*words[:i], other, *words[i + 1 :]]
    for i, word in enumerate(words[spared:-1], spared):
        tags = [english_tag(following) for following in words[i + 1 : i + 3]]
        if word == "the" and tags[0] in ("NN", "NNS") and "of" not in words[i - 1 : i + 3]:
            return [*words[:i], "another" if tags[0] == "NN" else "other", *words[i + 1 :]]
    return None


def _made_up(asking: Sequence[str], answer: str, kind: str, passage: str) -> str:
    """A false answer to the words that ask, such as "which city". `kind` is the true one's type."""
    word, about = asking[0], list(asking[1:])
    place = "Lima" if "Chicago" in passage else "Chicago"
    if word in ("who", "whom", "whose"):
        return " ".join([f"{_PERSON}'s", *about]) if word == "whose" else _PERSON
    if word == "how" and about:
        if about[0] in ("many", "much") and about[1:]:
            return " ".join(["47" if about[0] == "many" else "very little", *about[1:]])
        if about[0] not in (*_MEASURES, *_SIZES, "many", "far"):
            return f"not very {about[0]}"
        size = f" {about[0]}" if about[0] in _SIZES else ""
        if re.search(r"\d \w|[$€£]\d", answer):  # it has the unit
            return _other_number(answer) + size
        return {**_MEASURES, "many": "47"}.get(about[0], f"47 metres{size}")
    if word in _CIRCUMSTANCES:
        return {"when": "1912", "where": place, "why": "a storm", "how": "hand"}[word]
    if about and about[-1] in (*_PLACES, *_TIMES):
        return _TIMES.get(about[-1], place)
    if kindred := _kindred(answer.lower().removeprefix("the ").removeprefix("a "), passage):
        return f"the {kindred}" if english_tag(kindred) == "NN" and " " in answer else kindred
    if about and kind == "name":
        return " ".join(["the", unused_names(passage)[-1], *about])
    if about and kind != "number":
        is_plural = english_tag(about[0 if "of" in about else -1]) == "NNS"
        return " ".join(["other" if is_plural else "another", *about])
    by_kind = {"date": "1912", "number": "47", "name": unused_names(passage)[-1]}
    return by_kind.get(kind, "something else entirely")


def _has_verb(words: Sequence[str]) -> bool:
    """False for "what causes tides", whose verb is more often a plural noun."""
    return any(english_tag(word).startswith(("VB", "MD")) for word in words)


def _asking_length(words: Sequence[str]) -> int:
    """How many of the first words ask, as "how many hearts" do."""
    length = 1
    if words[0] == "how" and words[1] not in (*_DO, *_AUXILIARY, "to"):
        length = 2
    if words[0] in ("what", "which", "whose") or words[1] in ("many", "much"):
        for word, following in zip(words[length:], words[length + 1 :], strict=False):
            tag, next_tag = english_tag(word), english_tag(following)
            is_verb = tag == "NNS" and (next_tag == "NN" or not _has_verb(words))
            if tag not in ("NN", "NNS", "JJ") or is_verb or next_tag in ("DT", "PRP$"):
                break
            length += 1
    if words[length - 1] in ("kind", "type", "sort", "kinds", "types") and words[length] == "of":
        length = min(length + 2, len(words) - 1)
    return length


def _inflected(verb: str, auxiliary: str) -> str:
    """The verb in the tense of "do", "does" or "did". If that form is unknown, both words."""
    endings = {"do": [""], "does": ["s", "es"], "did": ["d", "ed", f"{verb[-1]}ed"]}[auxiliary]
    if (verb, auxiliary) == ("have", "does"):
        return "has"
    if auxiliary == "did" and verb in _PAST:
        return _PAST[verb]
    forms = [verb + ending for ending in endings if verb + ending in english_tags()]
    is_sure = forms and (auxiliary != "did" or len(verb) > 3 and forms[0].endswith("ed"))
    return forms[0] if is_sure else f"{auxiliary} {verb}"


def _uninverted(auxiliary: str, words: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The subject with its verb, and what follows them. None if the verb cannot be told."""
    tags = [english_tag(word) for word in words]
    after_noun = [
        i for i in range(1, len(words)) if tags[i - 1] in ("NN", "NNS", "NNP", "PRP", "?")
    ]
    if auxiliary in (*_BE, "has", "have", "had"):
        places = [i for i in after_noun if tags[i] in ("VBN", "VBD", "VBG")]
        if not any(tag.startswith("VB") for tag in tags):
            return ([*words, auxiliary], []) if tags[-1].startswith(("NN", "CD")) else None
    else:
        places = [i for i in after_noun if tags[i] in ("VB", "VBP") or tags[i - 1] == "PRP"][:1]
        places = places or [i for i in after_noun if words[i].islower() and may_be_verb(words[i])]
    if len(places) != 1 or "TO" in tags[: places[0]]:
        return None
    at = places[0]
    verb = _inflected(words[at], auxiliary) if auxiliary in _DO else f"{auxiliary} {words[at]}"
    return [*words[:at], verb], list(words[at + 1 :])


def _statement(
    preposition: str, asking: Sequence[str], rest: Sequence[str], made_up: str
) -> list[str] | None:
    """The question in the order of a statement, for the common shapes of a question.

    `preposition` is what stood before the words that ask, as in "In what year", or else "".
    """
    tags = [english_tag(word) for word in rest]
    is_simple = all(word[-1].isalnum() for word in rest) and not {"that", "like"} & set(rest)
    if len(rest) < 2 or not is_simple or any(tag.startswith(("W", ".")) for tag in tags):
        return None
    is_circumstance = asking[0] in _CIRCUMSTANCES and len(asking) == 1
    is_auxiliary = rest[0] in (*_DO, *_AUXILIARY)
    is_verb = tags[0].startswith("VB") or (tags[0] == "NNS" and not _has_verb(rest))
    if not is_auxiliary or tags[1].startswith(("VB", "IN", "RB")):  # it asks for the subject
        agrees = rest[0] not in ("are", "were", "have", "do") or made_up.endswith(("s", "people"))
        is_subject = (is_verb or is_auxiliary) and not (is_circumstance or preposition)
        return [made_up, *rest] if is_subject and agrees else None
    parts = _uninverted(rest[0], rest[1:])
    if parts is None:
        return None
    clause, tail = parts
    if is_circumstance and tail[-1:] != ["from"]:
        preposition = preposition or _CIRCUMSTANCES[asking[0]]
    elif asking[-1] in _TIMES and clause[-1] not in _BE and "in" not in tail[-1:]:
        preposition = preposition or {"time": "at", "day": "on", "date": "on"}.get(asking[-1], "in")
    if preposition:
        return [*clause, *tail, preposition, made_up]
    tail_tags = [*(english_tag(word) for word in tail), "IN"]
    for place in range(len(tail), 0, -1):  # a preposition with nothing after it
        if tail_tags[place - 1] in ("IN", "TO") and tail_tags[place] == "IN":
            return [*clause, *tail[:place], made_up, *tail[place:]]
    is_measure = asking[0] == "how" and asking[1] not in ("many", "much")
    if tail_tags[0] != "IN" or (is_measure and clause[-1] not in _BE):
        return None
    return [*clause, made_up, *tail]


def distractor(question: str, passage: str, answer: str, kind: str) -> str:
    """`answer` is the true one, or "", and `kind` is its `answer_type`.

    A question of a shape that the rules cannot turn is quoted, so the result is always a sentence.
    """
    question = re.sub(r"(?i)^(what|who|where)['’]s", r"\1 is", question)
    words = question.strip(" ?.!").split() or ["so"]
    lower = [word.lower() for word in words]
    first = int(english_tag(lower[0]) in ("IN", "TO"))
    is_open = len(words) > first + 2 and lower[first] in ASKING
    stop = first + _asking_length(lower[first:]) if is_open else 1
    asking = lower[first:stop] if is_open else [word for word in lower if word in ASKING][-1:]
    made_up = _made_up(asking, answer, kind, passage) if asking else "no"
    altered = _altered(words, stop, passage)
    statement = None
    if is_open:
        statement = _statement("".join(lower[:first]), asking, (altered or words)[stop:], made_up)
    if statement is None:
        if asking in (["why"], ["how"]):
            made_up = f"{_CIRCUMSTANCES[asking[0]]} {made_up}"
        statement = ["the answer to", f"“{' '.join(altered or words)}?”", "is", made_up]
    if altered is None:  # nothing could be changed, so it is said of a story
        statement = ["in a novel by", f"{unused_names(passage)[0]},", *statement]
    text = " ".join(statement)
    return f"{text[0].upper()}{text[1:]}."
