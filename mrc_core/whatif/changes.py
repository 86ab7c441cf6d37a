"""What if, for a whole file: rewrites, edits, broken inputs and removed words, row by row."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import re2

from mrc_core.data.answers import Gold
from mrc_core.data.examples import Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import as_message
from mrc_core.predictors.protocols import Ability, Model
from mrc_core.text import MAX_PASSAGE_CHARACTERS
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit, Place, absent_place, control_for, for_line
from mrc_core.whatif import perturb
from mrc_core.whatif.attribution import attention_by_word
from mrc_core.whatif.breaking import KINDS, broken, check_kind
from mrc_core.work import paced, pause

Example = Question | Pair | CandidateList
REMOVED = 0.2  # the share of words that `remove:` takes
REMOVALS = {
    "remove:most": translatable("Remove the most attended fifth of the words"),
    "remove:least": translatable("Remove the least attended fifth of the words"),
    "remove:random": translatable("Remove a random fifth of the words"),
}
REWRITE = "rewrite:"  # begins a change that is a `Rewrite`
#: Which texts a rewrite changes. Of a pair, these are the first and the second; of a list, the
#: question and the candidates.
SCOPES = ("all", "question", "passage")
MOST_MATCHES = 5_000  # in one text; each search takes linear time, so this bounds their sum
_GROUP = re.compile(r"\\([0-9\\])")  # in a replacement: a group's number, or a backslash

Replacement = tuple[int, int, str]  # characters of a text, and what takes their place


def compiled(pattern: str) -> Any:
    """A pattern of the user's, for RE2, whose time is linear in the text whatever the pattern."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error, re2.error) else error
        raise InputError(
            "Cannot read the pattern {pattern!r} ({cause}). Patterns follow RE2, which has no "
            "look-around and no back-references.",
            pattern=pattern,
            cause=str(cause),
        ) from error


def _replaced(text: str, replacements: Sequence[Replacement]) -> str:
    pieces = []
    copied_to = 0
    for start, end, new in replacements:
        pieces += [text[copied_to:start], new]
        copied_to = end
    return "".join(pieces) + text[copied_to:]


def _moved(span: tuple[int, int], replacements: Sequence[Replacement]) -> tuple[int, int]:
    """Where a span lies after the replacements. It takes in each one that it overlaps."""
    first, last = span
    shift_before = shift_within = 0
    for start, end, new in replacements:
        growth = len(new) - (end - start)
        if end <= span[0]:
            shift_before += growth
        elif start < span[1]:
            first, last = min(first, start), max(last, end)
            shift_within += growth
    return first + shift_before, last + shift_before + shift_within


@dataclass(frozen=True)
class Rewrite:
    r"""Replaces each match of a pattern. In the replacement, \1 stands for the first group.

    It is written `PATTERN=>REPLACEMENT`, after `question:` or `passage:` to change only that text.
    """

    pattern: str
    replacement: str
    scope: str = "all"  # one of SCOPES

    def __post_init__(self) -> None:
        if not self.pattern:
            raise InputError("A rewrite needs a pattern. To append to a text, use the pattern $.")
        groups = compiled(self.pattern).groups
        for number in _GROUP.findall(self.replacement):
            if number.isdigit() and int(number) > groups:
                raise InputError(
                    "The replacement uses group {number}, which the pattern lacks.", number=number
                )

    @classmethod
    def parse(cls, text: str) -> "Rewrite":
        pattern, arrow, replacement = text.partition("=>")
        if not arrow:
            raise InputError(
                "Write a rewrite as PATTERN=>REPLACEMENT, as in What=>Which, not {text!r}.",
                text=text,
            )
        scope, colon, rest = pattern.partition(":")
        if colon and scope in SCOPES:
            return cls(rest, replacement, scope)
        return cls(pattern, replacement)

    def __str__(self) -> str:
        pattern = self.pattern.replace("=>", r"=\>")
        return f"{self.scope}:{pattern}=>{self.replacement}"

    def _filled(self, match: Any) -> str:
        """RE2's own `expand` garbles every letter that is not ASCII."""
        return _GROUP.sub(
            lambda group: match[int(group[1])] or "" if group[1].isdigit() else group[1],
            self.replacement,
        )

    def _replacements(self, text: str, scope: str) -> list[Replacement]:
        """What changes in a text, which is a "question" or a "passage"."""
        if self.scope not in ("all", scope):
            return []
        replacements: list[Replacement] = []
        length = len(text)
        for match in paced(compiled(self.pattern).finditer(text)):
            if replacements and match.end() == replacements[-1][1]:
                continue  # an empty match right after another one does not count, as in sed
            replacements.append((match.start(), match.end(), self._filled(match)))
            length += len(replacements[-1][2]) - len(match[0])
            if len(replacements) > MOST_MATCHES or length > MAX_PASSAGE_CHARACTERS:
                raise InputError("The rewrite matches too often, or makes the text too long.")
        return replacements

    def _text(self, text: str, scope: str) -> str:
        return _replaced(text, self._replacements(text, scope))

    def _gold(self, gold: Gold, passage: str, replacements: Sequence[Replacement]) -> Gold:
        """A gold answer follows the rewritten `passage`. Appended text never joins it."""
        if gold.start is None:
            in_gold = self._replacements(gold.text, "passage")
            text = _replaced(gold.text, [each for each in in_gold if each[0] < each[1]])
            return replace(gold, text=text.strip() or gold.text)
        start, end = _moved((gold.start, gold.start + len(gold.text)), replacements)
        if not (text := passage[start:end].strip()):
            return Gold(gold.text, None)
        return replace(gold, text=text, start=passage.index(text, start))

    def applied(self, item: Example) -> Example:
        if isinstance(item, Pair):
            first, second = self._text(item.text_a, "question"), self._text(item.text_b, "passage")
            return replace(item, text_a=first, text_b=second)
        question = self._text(item.question, "question")
        if isinstance(item, CandidateList):
            wrong = tuple(self._text(text, "passage") for text in item.wrong)
            right = tuple(self._text(text, "passage") for text in item.right)
            return replace(item, question=question, wrong=wrong, right=right)
        replacements = self._replacements(item.context, "passage")
        passage = _replaced(item.context, replacements)
        golds = item.golds and tuple(self._gold(gold, passage, replacements) for gold in item.golds)
        return replace(item, question=question, context=passage, golds=golds)


def _example(scope: str, english: tuple[str, str], chinese: tuple[str, str]) -> dict[str, Rewrite]:
    return {"en": Rewrite(*english, scope), "zh": Rewrite(*chinese, scope)}


#: Rewrites for the user to start from: a title, and the rewrite for each language.
EXAMPLE_REWRITES = {
    "ask": (
        translatable("Ask with another word"),
        _example("question", (r"^What\b", "Which"), ("什么", "啥")),
    ),
    "append": (
        translatable("Append a sentence"),
        _example(
            "passage", ("$", " Jeff Lorne did so in 1912."), ("$", "陈立在1912年也这样做过。")
        ),
    ),
    "name": (perturb.TITLES["name"], _example("all", ("Canada", "Valdivia"), ("中国", "青岚国"))),
    "typos": (
        perturb.TITLES["typos"],
        _example(
            "question",
            (r"\b([a-z])([a-z])([a-z])([a-z]{3,})", r"\1\3\2\4"),
            (r"^(.)(.)(.)", r"\1\3\2"),
        ),
    ),
    "order": (
        translatable("Move the first sentence to the end"),
        _example("passage", (r"(?s)^(.+?[.!?]) (.+)", r"\2 \1"), (r"(?s)^(.+?。)(.+)", r"\2\1")),
    ),
}


def offered_changes(model: Model) -> dict[str, str]:
    """The changes that no pattern can make, with their titles."""
    kinds = [kind for kind in KINDS[model.task] if kind in ("distractor", "shorten")]
    changes = {f"break:{kind}": perturb.TITLES[kind] for kind in kinds}
    if _has_words(model):
        changes |= REMOVALS
    for control in model.controls:
        # Switching off every head, or every interaction, leaves nothing to score.
        if control.off and control.name not in ("head", "interaction"):
            changes[f"off:{control.name}"] = Message(
                "Switch off: {part}", part=as_message(control.title)
            )
    return changes


def _has_words(model: Model) -> bool:
    """Whether its most attended words can be found and silenced."""
    return model.can(Ability.TRACE) and any(control.name == "word" for control in model.controls)


def check_changes(model: Model, changes: Sequence[str]) -> None:
    if changes and model.task not in KINDS:
        raise InputError(
            "{model} takes no changes; put it in front of a reader instead.", model=model.name
        )
    for change in changes:
        if change.startswith(REWRITE):
            Rewrite.parse(change.removeprefix(REWRITE))
        elif change.startswith("break:"):
            check_kind(change.removeprefix("break:"), model.task)
        elif change.startswith("remove:"):
            if change not in REMOVALS:
                raise InputError(
                    "Cannot read {change!r}. Use {choices}.",
                    change=change,
                    choices=", ".join(REMOVALS),
                )
            if not _has_words(model):
                raise InputError("{model} cannot be run with words removed.", model=model.name)
        else:
            model.require(Ability.EDIT)
            control_for(Edit.parse(change), model.controls, model.name)


def _broken(model: Model, kind: str, item: Example) -> Example:
    if isinstance(item, Pair):
        new = broken(model, kind, item.text_a, [item.text_b], seed=item.row, searched=0)
        return replace(item, text_a=new.question, text_b=new.others[0])
    if isinstance(item, CandidateList):
        new = broken(model, kind, item.question, item.candidates, seed=item.row, searched=0)
        first, last = len(item.wrong), len(item.candidates)
        wrong = (*new.others[:first], *new.others[last:])
        return replace(item, question=new.question, wrong=wrong, right=new.others[first:last])
    new = broken(model, kind, item.question, [item.context], item.gold_ranges, item.row, 0)
    [context] = new.others

    def moved(gold: Gold) -> Gold:
        text = perturb.swap_name(gold.text, *new.renamed)
        if gold.start is None or (text == gold.text and context.startswith(text, gold.start)):
            return replace(gold, text=text)
        start = context.find(text)
        return Gold(text, start if start >= 0 else None, guessed=True)

    golds = item.golds and tuple(map(moved, item.golds))
    return replace(item, question=new.question, context=context, golds=golds)


def _removal(
    trace: Trace[Any], order: str, seed: int, spared: Sequence[tuple[int, int]] = ()
) -> list[Edit]:
    weights, _ = attention_by_word(trace)
    words = [
        word
        for word in weights
        if not any(overlaps((word.start, word.end), span) for span in spared)
    ]
    words.sort(key=weights.__getitem__, reverse=order == "most")
    if order == "random":
        random.Random(seed).shuffle(words)
    count = max(round(REMOVED * len(words)), 1)
    places = tuple(Place(word.part, f"{word.start}-{word.end}") for word in words[:count])
    return [Edit("word", 0.0, places)] if places else []


def _removals(model: Model, order: str, item: Example) -> list[Edit]:
    """A gold answer's own words stay. In a ranking, they are taken from a right candidate."""
    if isinstance(item, Pair):
        return _removal(model.trace(item.text_a, item.text_b), order, item.row)
    if isinstance(item, Question):
        return _removal(model.trace(item.question, item.context), order, item.row, item.gold_places)
    line = Place("line", str(len(item.candidates)))
    edits = _removal(model.trace(item.question, item.candidates[-1]), order, item.row)
    return [replace(edit, places=(*edit.places, line)) for edit in edits]


def _applies(edit: Edit, item: Example) -> bool:
    if isinstance(item, Pair):
        return not absent_place(edit, {"a": item.text_a, "b": item.text_b})
    if isinstance(item, Question):
        return not absent_place(edit, {"question": item.question, "context": item.context})
    somewhere = any(for_line(edit, i, text) for i, text in enumerate(item.candidates, 1))
    return somewhere and not absent_place(edit, {"question": item.question})


def changed(model: Model, item: Any, changes: Sequence[str]) -> tuple[Any, list[Edit]]:
    """The example as the model is to see it, and its edits: those whose words it has."""
    edits = []
    for change in sorted(changes, key=lambda change: not change.startswith(("break:", REWRITE))):
        pause()
        kind, _, detail = change.partition(":")
        if kind == "rewrite":
            item = Rewrite.parse(detail).applied(item)
        elif kind == "break":
            item = _broken(model, detail, item)
        elif kind == "remove":
            edits += _removals(model, detail, item)
        elif _applies(edit := Edit.parse(change), item):
            edits.append(edit)
    return item, edits
