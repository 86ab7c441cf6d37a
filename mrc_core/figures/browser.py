"""The scripts and styles in static/, and the words that the scripts write themselves."""

from importlib.resources import files

from mrc_core.language import translatable, translate

SCRIPTS = {  # by job. Each also needs common.js, and all share one scope.
    "prose": ("prose.js",),
    "whole": ("whole_layout.js", "whole_drawing.js", "whole_spots.js", "whole_play.js", "whole.js"),
    "export": ("picture.js", "save.js"),
}
PHRASES = (
    translatable("best guess: {text}"),
    translatable("Best guess"),
    translatable("only a guess"),
    translatable("(no answer)"),
    translatable("Runners-up"),
    translatable("Show the whole passage"),
    translatable("Passage {number}"),
    translatable("Passage {number}: {share}"),
    translatable("Click it again, or press Esc, to unpin."),
    translatable("Click to pin."),
    translatable("Tap it again to unpin."),
    translatable("Tint: {title}, for “{word}” (strongest: {value})."),
    translatable("Tint: {title}. Words like “the” stay clear."),
    translatable("Point at a word or the figure to link them."),
    translatable("Tap a word or the figure to link them."),
    translatable("Point at a cell, or click a word or a stage."),
    translatable("Tap a word, a cell or a stage's title."),
    translatable("the strongest {shown} of {count} slices"),
    translatable("Play"),
    translatable("Pause"),
    translatable("Stop"),
    translatable("Previous stage"),
    translatable("Next stage"),
    translatable("Whole model"),
    translatable("switched off"),
    translatable("Yes"),
    translatable("No"),
    translatable("Largest: {value}, at “{word}”."),
    translatable("{first} (passage word) + {second} (question word) + {product} (their product)"),
    translatable("This stage is recorded only where the answer was read."),
    translatable("An edit then made it {value}."),
    translatable("{name}: {text}"),
    translatable("Silence this value"),
    translatable("Silence “{word}”"),
    translatable("Boost it"),
    translatable("Open this figure"),
    translatable("Words {first}–{last} of {count}"),
    translatable("Sentences {first}–{last} of {count}"),
)


def static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text("utf-8")


def browser_script(*jobs: str) -> str:
    """The script for some of the jobs in SCRIPTS, or for all of them."""
    names = [name for job in jobs or SCRIPTS for name in SCRIPTS[job]]
    return "".join(map(static, ["common.js", *names]))


def browser_styles() -> str:
    return static("prose.css") + static("whole.css")


def phrases() -> dict[str, str]:
    """The PHRASES that are different in the current language, each with its translation."""
    return {phrase: said for phrase in PHRASES if (said := translate(phrase)) != phrase}
