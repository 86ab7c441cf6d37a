"""Keys of `st.session_state` that several modules use, for values that are not settings."""

LANGUAGE = "language"
PRESENTING = "presenting"
STEPPABLE = "steppable"  # what ← and → move through: a key, and its values in order
FOLLOWED_LINK = "followed"
GOING_TO = "going-to"
EDITS_SHOWN = "edits-shown"


def edits(page: str) -> str:
    """The key of a page's edits, which a link holds apart from its settings."""
    return f"edits-{page}"
