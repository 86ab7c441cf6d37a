"""A changed text beside what it was, short enough that the changes are in view."""

import html
import os
from difflib import SequenceMatcher

from mrc_core.figures.prose import AROUND, far_from
from mrc_core.language import translate
from mrc_core.text import tokenize

MOST_COMPARED = 2_000  # characters from the first change on; comparing them is quadratic
MOST_WHOLE = 450  # of a longer text, only the surroundings of its changes are shown
MOST_CHANGES = 8


def _changes(old: str, new: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The ranges of words that only the old text has, and those that only the new one has."""
    old_words, new_words = tokenize(old), tokenize(new)
    matcher = SequenceMatcher(
        None, [word.text for word in old_words], [word.text for word in new_words], autojunk=False
    )
    removed, added = [], []
    for change, old_first, old_stop, new_first, new_stop in matcher.get_opcodes():
        if change in ("delete", "replace"):
            removed.append((old_words[old_first].start, old_words[old_stop - 1].end))
        if change in ("insert", "replace"):
            added.append((new_words[new_first].start, new_words[new_stop - 1].end))
    return removed, added


def _marked(text: str, changes: list[tuple[int, int]], tag: str) -> str:
    """HTML of the text with its changes in `tag`, and with "…" for what lies far from them."""
    folds = []
    if len(text) > MOST_WHOLE:
        folds = far_from(text, changes or [(0, MOST_WHOLE // 2)])
    pieces = [(start, end, " … ") for start, end in folds]
    for start, end in changes:
        words = text[start:end]
        if len(words) > MOST_WHOLE:
            words = words[: MOST_WHOLE // 2] + " …"
        pieces.append((start, end, f"<{tag}>{html.escape(words)}</{tag}>"))
    parts = []
    copied_to = 0
    for start, end, piece in sorted(pieces):
        parts += [html.escape(text[copied_to:start]), piece]
        copied_to = end
    return "".join(parts) + html.escape(text[copied_to:])


def changed_html(old: str, new: str) -> str:
    """The new text with what is new in it marked; if it only lost words, those struck out."""
    if old == new:
        return f'<div class="mrc-text mrc-changed" dir="auto">{_marked(new, [], "ins")}</div>'
    # A passage that made room for a distractor has lost its beginning.
    if (
        len(old) > MOST_COMPARED
        and (lost := old.find(new[:MOST_COMPARED], 0, 2 * MOST_COMPARED)) > 0
    ):
        old = old[lost:]
    same = len(os.path.commonprefix([old, new]))
    first = max(same - 2 * AROUND, 0) if len(new) > MOST_COMPARED else 0
    stop = first + MOST_COMPARED
    removed, added = _changes(old[first:stop], new[first:stop])
    text, changes, tag = (new, added, "ins") if added else (old, removed, "del")
    if stop < len(text):  # where both are cut, they end in different words
        changes = [change for change in changes if change[1] < MOST_COMPARED - AROUND] or changes
    is_whole = stop >= len(text) or old.endswith(new[stop:])
    if len(text) > MOST_WHOLE and len(changes) > MOST_CHANGES:
        stop = first + changes[MOST_CHANGES][0]
        changes = changes[:MOST_CHANGES]
        is_whole = False
    body = _marked(text[first:stop], changes, tag)
    if first and not body.startswith(" … "):
        body = f"… {body}"
    remark = translate("Only the first changes are shown.")
    note = "" if is_whole else f'<div class="mrc-aside">{remark}</div>'
    return f'<div class="mrc-text mrc-changed" dir="auto">{body.strip()}</div>{note}'
