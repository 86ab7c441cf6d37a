"""Changes to a running model, as frozen data with a one-line spelling.

An edit is `ACTION:CONTROL[:PLACE=VALUE]...`, such as `off:q2c`, `off:head:layer=2:head=5` or
`silence:c2q:context=0-9:question=Where`. A word is named by its characters, which holds for any
tokenizer and window, or by its text, which means every occurrence.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from mrc_core.errors import InputError
from mrc_core.text import has_text, occurrences

BOOST = 3.0
FACTORS = {"off": None, "silence": 0.0, "boost": BOOST}  # the actions that have a name
LARGEST_FACTOR = 100
MOST_EDITS = 40
FROM = "from_"  # before a text's name: the word that pays attention, not the one that gets it
NOT_AN_ABLATION = (
    "The model was trained with every part in place. Switching one off now shows how much these "
    "weights lean on it; it is not the paper's ablation, which retrains without the part."
)
TEXT_NAMES = {
    "context": "passage",
    "question": "question",
    "a": "first text",
    "b": "second text",
    "candidate": "candidate",
}


@dataclass(frozen=True)
class Place:
    """`name` is a text (context, question, a, b, candidate) or a count (layer, head, ...)."""

    name: str
    value: str

    @property
    def part(self) -> str:
        return self.name.removeprefix(FROM)

    def ranges(self, text: str) -> list[tuple[int, int]]:
        """The characters of each word or phrase that this place names in a text."""
        if given := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", self.value):
            start, end = int(given[1]), int(given[2])
            return [(start, end)] if end <= len(text) and has_text(text[start:end]) else []
        return list(occurrences(self.value, text))


@dataclass(frozen=True)
class Edit:
    """Multiplies part of a tensor by `factor`, or with None switches a whole part off."""

    control: str
    factor: float | None = None
    places: tuple[Place, ...] = ()

    @classmethod
    def parse(cls, text: "str | Edit") -> "Edit":
        action, _, rest = str(text).strip().partition(":")
        control, *places = rest.split(":")
        factors = dict(FACTORS)
        if re.fullmatch(r"x[0-9]{1,9}(\.[0-9]{1,9})?", action):
            factors[action] = float(action[1:])
        named = [place.partition("=") for place in places]
        if action not in factors or not control or not all(a and b for a, _, b in named):
            raise InputError(
                f"Cannot read the edit {str(text)[:80]!r}. Write ACTION:CONTROL[:PLACE=VALUE], "
                "where ACTION is off, silence, boost or a factor such as x0.5: for example "
                "off:q2c or silence:c2q:question=Where."
            )
        if (factors[action] or 0) > LARGEST_FACTOR:
            raise InputError(f"An edit's factor can be at most {LARGEST_FACTOR}.")
        return cls(control, factors[action], tuple(Place(a.strip(), b) for a, _, b in named))

    @property
    def action(self) -> str:
        names = {factor: name for name, factor in FACTORS.items()}
        return names.get(self.factor) or f"x{self.factor:.9f}".rstrip("0").rstrip(".")

    def __str__(self) -> str:
        places = (f"{place.name}={place.value}" for place in self.places)
        return ":".join([self.action, self.control, *places])

    def describe(self, texts: Mapping[str, str], controls: Iterable["Control"] = ()) -> str:
        """The edit in plain words, with the user's own words in place of offsets."""

        directed = any(place.name.startswith(FROM) for place in self.places)

        def where(place: Place) -> str:
            if place.part not in TEXT_NAMES:
                return f"{place.name} {place.value}"
            text = texts.get(place.part, "")
            word = next((text[start:end] for start, end in place.ranges(text)), place.value)
            paying = "from " if place.name.startswith(FROM) else "to " * directed
            return f"{paying}“{word[:40]}” in the {TEXT_NAMES[place.part]}"

        plain = self.control.replace("_", " ").capitalize().replace("2q", "2Q").replace("2c", "2C")
        title = next((c.title for c in controls if c.name == self.control), plain)
        verb = {"off": "off", "silence": "silenced"}.get(self.action) or f"×{self.factor:g}"
        places = ", ".join(map(where, self.places))
        if self.control == "head" and all(place.name != "head" for place in self.places):
            title = "All heads"
        return f"{title} {verb}" + (f": {places}" if places else "")


Edits = Iterable[Edit | str] | Edit | str


@dataclass(frozen=True)
class Site:
    """A probe point that a control changes.

    `axes` names the dimensions after the batch: a text, "token" (all texts in one sequence),
    "from_token", a count such as "head", or None for one that cannot be addressed.
    """

    point: str
    axes: tuple[str | None, ...] = ()
    renormalise: bool = False  # the last axis sums to one
    layer: int | None = None


@dataclass(frozen=True)
class Control:
    """A part of a model that can be edited. Pages and messages are built from this alone."""

    name: str
    title: str
    meaning: str  # what an edit does to it, in one sentence
    sites: tuple[Site, ...]
    texts: tuple[str, ...] = ()  # the places that name words
    counts: Mapping[str, int] = field(default_factory=dict)  # the numbered places, and how many
    scalable: bool = True
    off: Literal["zero", "one", "even"] | None = None  # what replaces it when it is switched off

    @property
    def actions(self) -> tuple[str, ...]:
        return (*(("silence", "boost") if self.scalable else ()), *(("off",) if self.off else ()))


def switch(name: str, title: str, meaning: str, off: Literal["zero", "one"], *at: str) -> Control:
    """A control that can only be switched off as a whole."""
    return Control(name, title, meaning, tuple(map(Site, at)), scalable=False, off=off)


def word_control(*parts: str, joined: bool = False) -> Control:
    """Every model has this one. `joined` is for a transformer, which reads one sequence."""
    axes = ["token"] if joined else parts
    sites = tuple(Site(f"{axis}_words", (axis, None)) for axis in axes)
    meaning = "Scales the word's input vector. A silenced word keeps its place but says nothing."
    return Control("word", "Word", meaning, sites, parts)


def attention_controls(
    parts: Sequence[str], heads: int, points: Mapping[int, str]
) -> tuple[Control, Control]:
    """A transformer's attention weights, and its heads. `points` names each layer's, from 1."""
    axes = ("head", "from_token", "token")
    sites = tuple(Site(point, axes, True, layer) for layer, point in points.items())
    counts = {"layer": len(points), "head": heads}
    return (
        Control(
            "attention",
            "Self-attention",
            "Scales the attention paid to a word; the rest of each row makes up the difference.",
            sites,
            (*parts, *(FROM + part for part in parts)),
            counts,
        ),
        Control(
            "head",
            "Head",
            "A head that is switched off passes nothing on.",
            sites,
            counts=counts,
            scalable=False,
            off="zero",
        ),
    )


def parse_edits(edits: Edits) -> tuple[Edit, ...]:
    parsed = tuple(map(Edit.parse, [edits] if isinstance(edits, str | Edit) else edits))
    if len(parsed) > MOST_EDITS:
        raise InputError(f"At most {MOST_EDITS} edits can be stacked. Undo some.")
    return parsed


def control_for(edit: Edit, controls: Sequence[Control], model: str) -> Control:
    """The control that an edit names. Refuses an edit that does not fit it."""
    control = next((own for own in controls if own.name == edit.control), None)
    if control is None:
        names = ", ".join(own.name for own in controls) or "nothing"
        raise InputError(f"{model} has no {edit.control!r} to edit. It offers: {names}.")
    if not (control.off if edit.factor is None else control.scalable):
        raise InputError(f"{edit}: {control.name} takes {' or '.join(control.actions)}.")
    for place in edit.places:
        if place.name not in (*control.texts, *control.counts):
            names = ", ".join((*control.texts, *control.counts)) or "no place"
            raise InputError(f"{edit}: {control.name} takes {names}, not {place.name!r}.")
        most = control.counts.get(place.name)
        if most and not (
            re.fullmatch(r"[1-9][0-9]{0,8}", place.value) and int(place.value) <= most
        ):
            raise InputError(f"{edit}: {place.name} must be a number from 1 to {most}.")
    if control.name == "word" and not any(place.part in TEXT_NAMES for place in edit.places):
        raise InputError(f"{edit}: say which word, as in {edit}:{control.texts[0]}=WORD.")
    site = control.sites[0]
    if edit.factor and site.renormalise:
        paid_to = [n for n in control.texts if site.axes[-1] in (n, "token") and FROM not in n]
        if not any(place.name in paid_to for place in edit.places):
            raise InputError(
                f"{edit} would change nothing, as shares that all grow alike still sum to one. "
                f"Choose a word of the {' or '.join(TEXT_NAMES[name] for name in paid_to)}."
            )
    return control


def absent_place(edit: Edit, texts: Mapping[str, str]) -> Place | None:
    """The first place of an edit that names no word of these texts."""
    worded = (place for place in edit.places if place.part in texts)
    return next((place for place in worded if not place.ranges(texts[place.part])), None)


def checked_edits(
    edits: Edits, controls: Sequence[Control], texts: Mapping[str, str], model: str
) -> tuple[Edit, ...]:
    """Refuses an edit that would match nothing, since it would look as if it had no effect."""
    parsed = parse_edits(edits)
    for edit in parsed:
        control_for(edit, controls, model)
        if place := absent_place(edit, texts):
            raise InputError(f"{edit}: the {TEXT_NAMES[place.part]} has no word {place.value!r}.")
    return parsed


def for_line(edits: Edits, line: int, candidate: str) -> tuple[Edit, ...]:
    """A ranking's edits as they apply to its candidate number `line`, counted from 1."""
    kept = []
    for edit in parse_edits(edits):
        lines = [place.value for place in edit.places if place.name == "line"]
        if str(line) in (lines or [str(line)]) and not absent_place(edit, {"candidate": candidate}):
            kept.append(replace(edit, places=tuple(p for p in edit.places if p.name != "line")))
    return tuple(kept)
