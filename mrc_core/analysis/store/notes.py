"""The user's tags and note on a row, and joining what two tabs made of them."""

from dataclasses import dataclass

_BETWEEN = " | "


@dataclass(frozen=True)
class Note:
    tags: tuple[str, ...] = ()
    text: str = ""


def _merged_text(seen: str, edited: str, stored: str) -> str:
    if edited == seen:
        return stored
    if stored in (seen, edited, ""):
        return edited
    if not edited:  # what was cleared is not what is there now
        return stored
    return stored + _BETWEEN + edited


def merged(seen: Note, edited: Note, stored: Note) -> Note:
    """One tab changed `seen` into `edited`, while another may have saved `stored`.

    Each tab's added and removed tags count. If both changed the text, both texts are kept.
    """
    removed = set(seen.tags) - set(edited.tags)
    kept = [tag for tag in stored.tags if tag not in removed]
    added = [tag for tag in edited.tags if tag not in seen.tags and tag not in kept]
    return Note((*kept, *added), _merged_text(seen.text, edited.text, stored.text))
