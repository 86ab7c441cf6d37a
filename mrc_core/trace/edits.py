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
from mrc_core.language import Message, translatable
from mrc_core.notices import as_message, either, listed
from mrc_core.text import has_text, occurrences

BOOST = 3.0
FACTORS = {"off": None, "silence": 0.0, "boost": BOOST}  # the actions that have a name
LARGEST_FACTOR = 100
MOST_EDITS = 40
FROM = "from_"  # before a text's name: the word that attends, not the one attended to
NOT_AN_ABLATION = translatable(
    "The model was trained with every part in place. Switching one off now shows how much these "
    "weights lean on it; it is not the paper's ablation, which retrains without the part."
)
TEXT_NAMES = {
    "context": Message("passage"),
    "question": Message("question"),
    "a": Message("first text"),
    "b": Message("second text"),
    "candidate": Message("candidate"),
}
_NUMBERED_PLACES = {
    "layer": translatable("layer {number}"),
    "head": translatable("head {number}"),
    "slice": translatable("slice {number}"),
    "line": translatable("line {number}"),
}
# What an edit is called without its model, where that is not the title of its control.
_PLAIN_TITLES = {
    "c2q": "C2Q",
    "q2c": "Q2C",
    "char_vectors": translatable("Char vectors"),
    "highway": translatable("Highway"),
    "hop2": translatable("Hop2"),
    "context_gate": translatable("Context gate"),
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
        if offsets := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", self.value):
            start, end = int(offsets[1]), int(offsets[2])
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
        pairs = [place.partition("=") for place in places]
        complete = all(name and value for name, _, value in pairs)
        if action not in factors or not control or not complete:
            raise InputError(
                "Cannot read the edit {text!r}. Write ACTION:CONTROL[:PLACE=VALUE], where ACTION "
                "is off, silence, boost or a factor such as x0.5: for example off:q2c or "
                "silence:c2q:question=Where.",
                text=str(text)[:80],
            )
        if (factors[action] or 0) > LARGEST_FACTOR:
            raise InputError("An edit's factor can be at most {limit}.", limit=LARGEST_FACTOR)
        parsed = tuple(Place(name.strip(), value) for name, _, value in pairs)
        return cls(control, factors[action], parsed)

    @property
    def action(self) -> str:
        names = {factor: name for name, factor in FACTORS.items()}
        return names.get(self.factor) or f"x{self.factor:.9f}".rstrip("0").rstrip(".")

    def __str__(self) -> str:
        places = (f"{place.name}={place.value}" for place in self.places)
        return ":".join([self.action, self.control, *places])

    def describe(self, texts: Mapping[str, str], controls: Iterable["Control"] = ()) -> str:
        """The edit in plain words, with the user's own words in place of offsets."""
        titles = {control.name: control.title for control in controls}
        title = as_message(titles.get(self.control) or _plain_title(self.control))
        if self.control == "head" and all(place.name != "head" for place in self.places):
            title = Message("All heads")
        if self.action == "off":
            change = Message("{part} off", part=title)
        elif self.action == "silence":
            change = Message("{part} silenced", part=title)
        else:
            change = Message("{part} ×{factor:g}", part=title, factor=self.factor)
        if not self.places:
            return change
        places = listed([self._describe_place(place, texts) for place in self.places])
        return Message("{change}: {places}", change=change, places=places)

    def _describe_place(self, place: Place, texts: Mapping[str, str]) -> str:
        if place.name in _NUMBERED_PLACES:
            return Message(_NUMBERED_PLACES[place.name], number=place.value)
        if place.part not in TEXT_NAMES:
            return f"{place.name} {place.value}"
        text = texts.get(place.part, "")
        word = next((text[start:end] for start, end in place.ranges(text)), place.value)
        where = {"word": word[:40], "text": TEXT_NAMES[place.part]}
        if place.name.startswith(FROM):
            return Message("from “{word}” in the {text}", **where)
        if any(other.name.startswith(FROM) for other in self.places):
            return Message("to “{word}” in the {text}", **where)
        return Message("“{word}” in the {text}", **where)


def _plain_title(control: str) -> str:
    """A control's title where its model is not at hand, as with a saved trace."""
    return _PLAIN_TITLES.get(control) or control.replace("_", " ").capitalize()


Edits = Iterable[Edit | str] | Edit | str


@dataclass(frozen=True)
class Site:
    """A probe point that a control changes.

    Attributes:
        point: The name that the network passes to the probe. It must go on with what the probe
            returns, or the edit changes nothing.
        axes: The dimensions after the batch. Each is a text ("context", "question"), "token" for
            all texts in one sequence, a count such as "head", or None if it cannot be addressed.
            Where one text is on two axes, the attending one has "from_" before its name.
        renormalise: True if the last axis sums to one, and is to do so after the edit too.
        layer: Its number from 1, if the control has a site in each of several layers.
    """

    point: str
    axes: tuple[str | None, ...] = ()
    renormalise: bool = False
    layer: int | None = None


@dataclass(frozen=True)
class Control:
    """A part of a model that can be edited. Pages and messages are built from this alone.

    Attributes:
        name: How an edit spells it, as in `off:NAME`.
        title: How pages name it.
        meaning: What an edit does to it, in one sentence.
        sites: The probe points that change.
        texts: The places that name words, such as "context" in `silence:NAME:context=Asia`.
        counts: The numbered places, such as "head", and how many of each there are.
        scalable: Whether it can be silenced, boosted or multiplied by a factor.
        off: What replaces it when it is switched off: zeros, ones or even shares. None if it
            cannot be switched off.
    """

    name: str
    title: str
    meaning: str
    sites: tuple[Site, ...]
    texts: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    scalable: bool = True
    off: Literal["zero", "one", "even"] | None = None

    @property
    def actions(self) -> tuple[str, ...]:
        actions = []
        if self.scalable:
            actions += ["silence", "boost"]
        if self.off:
            actions.append("off")
        return tuple(actions)


def switch(name: str, title: str, meaning: str, off: Literal["zero", "one"], *at: str) -> Control:
    """A control that can only be switched off as a whole, at each of the probe points `at`."""
    return Control(name, title, meaning, tuple(map(Site, at)), scalable=False, off=off)


def word_control(*parts: str, joined: bool = False) -> Control:
    """The control that scales a word of any of these texts.

    The network must pass each text's embedded words through the probe, as `context_words` and
    `question_words`. `joined` is for a transformer, which reads one sequence, `token_words`.
    """
    axes = ["token"] if joined else parts
    sites = tuple(Site(f"{axis}_words", (axis, None)) for axis in axes)
    meaning = translatable(
        "Scales the word's input vector. A silenced word keeps its place but says nothing."
    )
    return Control("word", translatable("Word"), meaning, sites, parts)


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
            translatable("Self-attention"),
            translatable(
                "Scales the attention to a word; the rest of each row makes up the difference."
            ),
            sites,
            (*parts, *(FROM + part for part in parts)),
            counts,
        ),
        Control(
            "head",
            translatable("Head"),
            translatable("A head that is switched off passes nothing on."),
            sites,
            counts=counts,
            scalable=False,
            off="zero",
        ),
    )


def parse_edits(edits: Edits) -> tuple[Edit, ...]:
    if isinstance(edits, str | Edit):
        edits = [edits]
    if not isinstance(edits, Iterable):
        raise InputError(
            'Edits must be texts such as "off:q2c", not {kind}.', kind=type(edits).__name__
        )
    parsed = tuple(Edit.parse(edit) for edit in edits)
    if len(parsed) > MOST_EDITS:
        raise InputError("At most {limit} edits can be stacked. Undo some.", limit=MOST_EDITS)
    return parsed


def control_for(edit: Edit, controls: Sequence[Control], model: str) -> Control:
    """The control that an edit names. Refuses an edit that does not fit it."""
    by_name = {control.name: control for control in controls}
    if edit.control not in by_name:
        names = ", ".join(by_name) or Message("nothing")
        raise InputError(
            "{model} has no {control!r} to edit. It offers: {names}.",
            model=model,
            control=edit.control,
            names=names,
        )
    control = by_name[edit.control]
    allowed = control.off is not None if edit.factor is None else control.scalable
    if not allowed:
        raise InputError(
            "{edit}: {control} takes {actions}.",
            edit=edit,
            control=control.name,
            actions=either(control.actions),
        )
    for place in edit.places:
        _check_place(edit, place, control)
    if control.name == "word" and not any(place.part in TEXT_NAMES for place in edit.places):
        raise InputError(
            "{edit}: say which word, as in {edit}:{text}=WORD.", edit=edit, text=control.texts[0]
        )
    if edit.factor and control.sites[0].renormalise:
        _check_shares_change(edit, control)
    return control


def _check_place(edit: Edit, place: Place, control: Control) -> None:
    if place.name not in (*control.texts, *control.counts):
        names = ", ".join((*control.texts, *control.counts)) or Message("no place")
        raise InputError(
            "{edit}: {control} takes {names}, not {place!r}.",
            edit=edit,
            control=control.name,
            names=names,
            place=place.name,
        )
    if most := control.counts.get(place.name):
        is_number = re.fullmatch(r"[1-9][0-9]{0,8}", place.value)
        if not is_number or int(place.value) > most:
            raise InputError(
                "{edit}: {place} must be a number from 1 to {most}.",
                edit=edit,
                place=place.name,
                most=most,
            )


def _check_shares_change(edit: Edit, control: Control) -> None:
    """Scaling shares has an effect only if it names a word on the axis that sums to one."""
    summed = control.sites[0].axes[-1]
    texts = [name for name in control.texts if summed in (name, "token") and name in TEXT_NAMES]
    if texts and not any(place.name in texts for place in edit.places):
        raise InputError(
            "{edit} would change nothing, as shares that all grow alike still sum to one. Choose "
            "a word of the {text}.",
            edit=edit,
            text=either([TEXT_NAMES[name] for name in texts]),
        )


def absent_place(edit: Edit, texts: Mapping[str, str]) -> Place | None:
    """The first place of an edit that names no word of these texts."""
    for place in edit.places:
        if place.part in texts and not place.ranges(texts[place.part]):
            return place
    return None


def checked_edits(
    edits: Edits, controls: Sequence[Control], texts: Mapping[str, str], model: str
) -> tuple[Edit, ...]:
    """Refuses an edit that would match nothing, since it would look as if it had no effect."""
    parsed = parse_edits(edits)
    for edit in parsed:
        control_for(edit, controls, model)
        if place := absent_place(edit, texts):
            raise InputError(
                "{edit}: the {text} has no word {word!r}.",
                edit=edit,
                text=TEXT_NAMES[place.part],
                word=place.value,
            )
    return parsed


def for_line(edits: Edits, line: int, candidate: str) -> tuple[Edit, ...]:
    """A ranking's edits as they apply to its candidate number `line`, counted from 1."""
    kept = []
    for edit in parse_edits(edits):
        lines = [place.value for place in edit.places if place.name == "line"]
        if lines and str(line) not in lines:
            continue
        if absent_place(edit, {"candidate": candidate}):
            continue
        places = tuple(place for place in edit.places if place.name != "line")
        kept.append(replace(edit, places=places))
    return tuple(kept)


def ranking_edits(edits: Edits, candidates: Sequence[str]) -> tuple[Edit, ...]:
    """Refuses an edit that applies to none of the candidates."""
    parsed = parse_edits(edits)
    for edit in parsed:
        if not any(for_line(edit, line, text) for line, text in enumerate(candidates, 1)):
            raise InputError(
                "{edit} matches none of the {count:,} candidates.", edit=edit, count=len(candidates)
            )
    return parsed
