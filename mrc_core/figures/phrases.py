"""The words that static/prose.js writes itself, for the catalogues and for the browser."""

from mrc_core.language import translatable, translate

PHRASES = (
    translatable("best guess: {text}"),
    translatable("Best guess"),
    translatable("only a guess"),
    translatable("(no answer)"),
    translatable("Runners-up"),
    translatable("Same meaning"),
    translatable("Different meaning"),
    translatable("Keywords"),
    translatable("Show the whole passage"),
    translatable("Passage {number}"),
    translatable("Passage {number}: {share}"),
    translatable("Click it again, or press Esc, to unpin."),
    translatable("Click to pin."),
    translatable("Tap it again to unpin."),
    translatable("Tint: {title}, for “{word}” (strongest: {value})."),
    translatable("Tint, highest only: {title}."),
    translatable("Hover over a word or the figure to link them."),
    translatable("Tap a word or the figure to link them."),
)


def phrases() -> dict[str, str]:
    """Those that are different in the current language, each with its translation."""
    return {phrase: said for phrase in PHRASES if (said := translate(phrase)) != phrase}
