"""Colours and the layout that every figure shares. The fixed colours are Okabe and Ito's."""

import html
from dataclasses import dataclass
from typing import Any

from mrc_core.language import translatable, translate
from mrc_core.text import Token

START, END, KEYWORD = "#009E73", "#CC79A7", "#D55E00"
MUTED = "#8A94A0"  # what was dropped or is out of focus, in light and dark alike
PASSAGE, QUESTION = "#2B8CCB", "#E69F00"
FONT = '"Source Sans", "Source Sans 3", "Segoe UI", Helvetica, Arial, sans-serif'
FONT_SIZE = 14
LONGEST_LABEL = 18
PAGE_WIDTH = 1180  # a longer passage makes a wider figure, which scrolls


@dataclass(frozen=True)
class Palette:
    """How and where a figure is shown."""

    dark: bool
    paper: str
    ink: str
    faint: str
    question_ink: str  # the fixed colours, adjusted to be legible as text
    passage_ink: str
    keyword_ink: str
    sequential: tuple[str, ...]
    diverging: tuple[str, ...]
    width: int = PAGE_WIDTH  # the room that a figure has
    projected: bool = False  # in Present, where a figure cannot be scrolled to

    @property
    def narrow(self) -> bool:
        """True for about as little room as a phone has."""
        return self.width < 440


LIGHT = Palette(
    dark=False,
    paper="#FFFFFF",
    ink="#1F2933",
    faint="#D9DEE5",
    question_ink="#8F5F00",
    passage_ink="#0B5C91",
    keyword_ink="#B84F00",
    sequential=("#F2F6FA", "#A6CEE9", "#2B8CCB", "#08406B"),
    diverging=("#8C2D1B", "#E39B83", "#F4F5F7", "#7DB7DE", "#08406B"),
)
DARK = Palette(
    dark=True,
    paper="#0F141A",
    ink="#E6EAF0",
    faint="#343E4A",
    question_ink="#F2B63D",
    passage_ink="#8CC8F2",
    keyword_ink="#FF9B52",
    sequential=("#19212B", "#1A5680", "#3D9BD9", "#D3ECFF"),
    diverging=("#FFC9B5", "#A8513A", "#1D232B", "#2373A8", "#D3ECFF"),
)

AXIS_TITLES = {
    "unit": translatable("Unit"),
    "part": translatable("Part"),
    "candidate": translatable("Candidate"),
    "context": translatable("Passage"),
    "question": translatable("Question"),
    "layer": translatable("Layer"),
    "head": translatable("Head"),
    "a": translatable("First text"),
    "b": translatable("Second text"),
    "answer": translatable("Answer"),
    "sentence": translatable("Sentence"),
    "token": translatable("Token"),
    "word": translatable("Word"),
    "hop": translatable("Hop"),
    "slice": translatable("Slice"),
}


def axis_title(name: str) -> str:
    """In the current language."""
    return translate(AXIS_TITLES.get(name) or name.replace("_", " ").capitalize())


def share_title() -> str:
    """For an axis of shares. With a capital, the catalogues know the word as the app's button."""
    return translate("share").capitalize()


def escape(text: str) -> str:
    """Plotly reads labels as HTML, and as TeX where MathJax is loaded. This keeps them text."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def shortened(text: str, longest: int = LONGEST_LABEL) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def label_width(tokens: tuple[Token, ...]) -> int:
    """About how many pixels the longest label takes."""
    return round(max((text_width(shortened(token.text)) for token in tokens), default=0))


def text_width(text: str) -> float:
    return sum(14 if is_wide(character) else 7.5 for character in text)


def is_wide(character: str) -> bool:
    """True for a character as wide as it is tall, such as a Chinese one."""
    return ord(character) >= 0x2E80


def token_key(token: Token) -> str:
    """What the browser knows a word by, in the text and in every figure."""
    return f"{token.part}:{token.start}" if token.end > token.start else ""


def number_axis(palette: Palette) -> dict[str, Any]:
    """Faint lines, and no zooming."""
    return {"gridcolor": palette.faint, "zerolinecolor": palette.faint, "fixedrange": True}


def word_axis(tokens: tuple[Token, ...], title: str, palette: Palette) -> dict[str, Any]:
    """An axis by position, since repeated or numeric labels would otherwise collapse."""
    parts = {token.part for token in tokens}
    inks = {
        "question": palette.question_ink,
        "context": palette.passage_ink,
        "candidate": palette.passage_ink,
    }
    ink = inks.get(parts.pop(), palette.ink) if len(parts) == 1 else palette.ink
    return {
        "tickmode": "array",
        "tickvals": list(range(len(tokens))),
        "ticktext": [escape(shortened(token.text)) for token in tokens],
        "tickfont": {"color": palette.ink, "size": FONT_SIZE},
        # Otherwise Plotly measures all labels again for each one, which takes most of its time.
        "ticklabeloverflow": "allow",
        "range": [-0.5, len(tokens) - 0.5],
        "title": {"text": escape(translate(title)), "standoff": 6, "font": {"color": ink}},
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def fit_column_labels(axis: dict[str, Any], tokens: tuple[Token, ...], column: int) -> int:
    """Slant a `word_axis`'s labels if they are wider than a column. Gives the height they take.

    Chinese labels stay upright, and the few longer ones among them are written downwards.
    """
    longest = label_width(tokens)
    axis["tickangle"] = 0
    if longest <= column - 2:
        return 20
    if 2 * sum(is_wide(token.text[0]) for token in tokens if token.text) <= len(tokens):
        axis["tickangle"] = -55
        return round(longest * 0.8) + 8
    labels = [shortened(token.text, 8) for token in tokens]
    lines = [list(label) if text_width(label) > column - 2 else [label] for label in labels]
    axis["ticktext"] = ["<br>".join(map(escape, label)) for label in lines]
    return 18 * max(map(len, lines)) + 2


def base_layout(palette: Palette, width: int, height: int) -> dict[str, Any]:
    return {
        "template": {},
        "width": width,
        "height": height,
        "paper_bgcolor": palette.paper,
        "plot_bgcolor": palette.paper,
        "font": {"family": FONT, "size": FONT_SIZE, "color": palette.ink},
        "hoverlabel": {
            "bgcolor": palette.paper,
            "bordercolor": palette.faint,
            "font": {"color": palette.ink},
        },
        "showlegend": False,
        "dragmode": False,
    }


def heading(text: str, x: float, y: float) -> dict[str, Any]:
    """A title above one panel of a figure."""
    return {
        "text": f"<b>{escape(translate(text))}</b>",
        "showarrow": False,
        "xref": "paper",
        "x": x,
        "xanchor": "left",
        "yref": "paper",
        "y": y,
        "yanchor": "bottom",
    }


def subplot_suffix(index: int) -> str:
    """Plotly's axes are "x", "x2", "x3" and so on."""
    return str(index + 1) if index else ""
