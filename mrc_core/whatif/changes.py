"""What if, for a whole file: edits, broken inputs and removed words, applied row by row."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mrc_core.data.answers import Gold
from mrc_core.data.examples import Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.notices import as_message
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Trace
from mrc_core.trace.edits import Edit, Place, absent_place, control_for, for_line
from mrc_core.whatif import perturb
from mrc_core.whatif.attribution import attention_by_word
from mrc_core.whatif.breaking import KINDS, broken, check_kind
from mrc_core.work import pause

Example = Question | Pair | CandidateList
REMOVED = 0.2  # the share of words that `remove:` takes
REMOVALS = {
    "remove:most": translatable("Remove the most attended fifth of the words"),
    "remove:least": translatable("Remove the least attended fifth of the words"),
    "remove:random": translatable("Remove a random fifth of the words"),
}


def offered_changes(model: Any) -> dict[str, str]:
    """The changes that need no further detail, with their titles."""
    changes = {f"break:{kind}": perturb.TITLES[kind] for kind in KINDS[model.task]}
    if _has_words(model):
        changes |= REMOVALS
    for control in model.controls:
        # Switching off every head, or every interaction, leaves nothing to score.
        if control.off and control.name not in ("head", "interaction"):
            changes[f"off:{control.name}"] = Message(
                "Switch off: {part}", part=as_message(control.title)
            )
    return changes


def _has_words(model: Any) -> bool:
    return any(control.name == "word" for control in model.controls)


def check_changes(model: Any, changes: Sequence[str]) -> None:
    if changes and model.task not in KINDS:
        raise InputError(
            "{model} takes no changes; put it in front of a reader instead.", model=model.name
        )
    for change in changes:
        if change.startswith("break:"):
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
            control_for(Edit.parse(change), model.controls, model.name)


def _broken(model: Any, kind: str, item: Example) -> Example:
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


def _removals(model: Any, order: str, item: Example) -> list[Edit]:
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


def changed(model: Any, item: Any, changes: Sequence[str]) -> tuple[Any, list[Edit]]:
    """The example as the model is to see it, and its edits: those whose words it has."""
    edits = []
    for change in sorted(changes, key=lambda change: not change.startswith("break:")):
        pause()
        kind, _, detail = change.partition(":")
        if kind == "break":
            item = _broken(model, detail, item)
        elif kind == "remove":
            edits += _removals(model, detail, item)
        elif _applies(edit := Edit.parse(change), item):
            edits.append(edit)
    return item, edits
