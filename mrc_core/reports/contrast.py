"""The figures of "why this and not that". Blue favours the first answer, and red the second."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import bold_lead, paragraph, percent
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.figures.prose import far_from
from mrc_core.language import translatable, translate
from mrc_core.reports.importance import by_sentence
from mrc_core.text import Token, has_text
from mrc_core.text.passages import split_passages
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import LayerReading
from mrc_core.whatif.rivals import Contrast, Rivals, SwitchedOff

FOR, AGAINST = theme.PASSAGE, "#C85032"  # as the tinted words have them
WORDS_DRAWN = 10
MOST_UNFOLDED = 900  # characters; in a longer passage, what is far from everything is left out
_MARGIN_LOST = translatable("Margin lost")


def _bar_chart(
    labels: Sequence[str], bars: Sequence[dict[str, Any]], axis: dict[str, Any], palette: Palette
) -> go.Figure:
    """A row for each label. Each of `bars` has a name, an `x` for each row, and a marker."""
    longest = 18 if palette.narrow else 44
    labels = [theme.shortened(label, longest) for label in labels]
    label_room = 14 + round(max(map(theme.text_width, labels)))
    legend_room = 6
    if len(bars) > 1:
        legend_room = 52 if palette.narrow else 30
    height = legend_room + 46 + len(labels) * max(13 * len(bars), 26)
    layout = theme.base_layout(palette, min(palette.width, 820), height)
    layout["margin"] = {"l": label_room, "r": 16, "t": legend_room, "b": 46, "autoexpand": False}
    layout["xaxis"] = {**theme.number_axis(palette), "zerolinecolor": theme.MUTED, **axis}
    layout["yaxis"] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [theme.escape(label) for label in labels],
        "range": [len(labels) - 0.5, -0.5],
        "ticklabelstandoff": 6,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
    layout["showlegend"] = len(bars) > 1
    layout["legend"] = {
        "orientation": "h",
        "xref": "container",
        "x": 0,
        "y": 1,
        "yanchor": "bottom",
        "itemclick": False,
        "itemdoubleclick": False,
    }
    common = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(labels))),
        "hovertemplate": "%{fullData.name}<br><b>%{x:.3~g}</b><extra></extra>",
    }
    return go.Figure([common | bar for bar in bars], layout)


def _sides(values: Sequence[float]) -> list[str]:
    return [FOR if value >= 0 else AGAINST for value in values]


def _colour_key(rivals: Rivals) -> str:
    first, second = rivals.names
    return translate("Blue favours {first}, red {second}.", first=first, second=second)


def _strongest(losses: Field, count: int) -> list[int]:
    """The positions of the largest losses in either direction, from most for to most against."""
    largest = np.argsort(-np.abs(losses.values), kind="stable")[:count].tolist()
    return sorted(largest, key=lambda position: -losses.values[position])


def words_panel(test: Contrast, palette: Palette = LIGHT) -> Panel:
    drawn = _strongest(test.leave_one_out, WORDS_DRAWN)
    words = test.leave_one_out.axes[0].tokens
    losses = test.leave_one_out.values[drawn].tolist()
    bars = [
        {"name": translate("Removed alone"), "x": losses, "marker": {"color": _sides(losses)}},
        {
            "name": translate(test.gradients.point.title),
            "x": test.gradients.values[drawn].tolist(),
            "marker": {"color": theme.MUTED},
        },
    ]
    axis = {"title": {"text": translate("Added to the margin"), "standoff": 4}}
    figure = _bar_chart([words[i].text for i in drawn], bars, axis, palette)
    title = translate("The {count} words with most effect", count=len(drawn))
    if by_sentence(test):
        title = translate("The {count} sentences with most effect", count=len(drawn))
    caption = ""
    if len(drawn) < len(words):
        caption = translate("The CSV has all {count:,}.", count=len(words))
    return Panel(title, caption, figure, (test.leave_one_out, test.gradients))


def _word_html(word: Token, loss: float, reach: float, rivals: Rivals) -> str:
    classes = ["mrc-tinted"]
    if loss < 0:
        classes.append("mrc-negative")
    for name, answer in (("mrc-target", rivals.target), ("mrc-against", rivals.against)):
        if overlaps((word.start, word.end), (answer.start, answer.end)):
            classes.append(name)
    return (
        f'<span class="{" ".join(classes)}" title="{loss:+.3g}" '
        f'style="--weight:{abs(loss) / reach:.2f}">{html.escape(word.text)}</span>'
    )


def words_html(test: Contrast, trace: Trace[Any]) -> str:
    """The passage tinted by leave-one-out, with both answers underlined."""
    passage = trace.text("context")
    words = test.leave_one_out.axes[0].tokens
    losses = test.leave_one_out.values.tolist()
    folds: list[tuple[int, int]] = []
    if words[-1].end - words[0].start > MOST_UNFOLDED:
        answers = [span for span in (test.rivals.target, test.rivals.against) if span.in_passage]
        strongest = [words[i] for i in _strongest(test.leave_one_out, WORDS_DRAWN)]
        places = [(answer.start, answer.end) for answer in answers]
        folds = far_from(passage, places + [(word.start, word.end) for word in strongest])
    reach = max(map(abs, losses)) or 1.0
    parts = []
    written = 0
    for word, loss in zip(words, losses, strict=True):
        if not any(start <= word.start < end for start, end in folds):
            parts += [
                _gap(passage[written : word.start]),
                _word_html(word, loss, reach, test.rivals),
            ]
            written = word.end
    parts.append(_gap(passage[written:]))
    key = html.escape(_colour_key(test.rivals))
    lead = bold_lead(translatable("Each word removed in turn"))
    if by_sentence(test):
        lead = bold_lead(translatable("Each sentence removed in turn"))
    return (
        f'<div class="mrc-aside">{lead} {key}</div>'
        f'<div class="mrc-text mrc-rivals" dir="auto">{"".join(parts).strip()}</div>'
    )


def _gap(text: str) -> str:
    if has_text(text):
        return " … "
    return "\n" if len(split_passages(text)) > 1 else " " * min(len(text), 1)


def words_note(test: Contrast, trace: Trace[Any]) -> str:
    note = translate(
        "The margin is the natural logarithm of that ratio. A removed word keeps its "
        "place, with a zero input vector. The integrated gradients ({steps} steps) add "
        "up to {total:z.2f}; with all the words faded in, the margin really changes by "
        "{change:z.2f}.",
        steps=test.steps,
        total=test.gradients.values.sum(),
        change=test.output - test.baseline,
    )
    if len(trace.windows) > 1:
        return paragraph(note, translate("Only the windows that hold the two answers were run."))
    return note


def _turning_note(off: SwitchedOff, losses: Sequence[float], if_none: str) -> str:
    turning = sum((off.margin - loss >= 0) != (off.margin >= 0) for loss in losses)
    if not turning:
        return if_none
    return translate(
        "For {turning} of the {count}, that alone turns the preference round.",
        turning=turning,
        count=len(losses),
    )


def heads_panel(off: SwitchedOff, rivals: Rivals, palette: Palette = LIGHT) -> Panel:
    if off.heads is None:  # whole layers stood in for them, and are among the parts
        return parts_panel(off, rivals, palette)
    losses = off.heads.values
    notes = [translate(off.heads.point.reading), _colour_key(rivals)]
    for name, sign in zip(rivals.names, (1, -1), strict=True):
        layer, head = np.unravel_index((sign * losses).argmax(), losses.shape)
        if sign * losses[layer, head] > 0:
            notes.append(
                translate(
                    "Most for {answer}: layer {layer}, head {head} ({loss:+.2f}).",
                    answer=name,
                    layer=layer + 1,
                    head=head + 1,
                    loss=losses[layer, head],
                )
            )
    if_none = translate("No single head turns the preference round.")
    notes.append(_turning_note(off, losses.ravel().tolist(), if_none))
    figure = grids([off.heads], ("Layer", "Head"), palette, height=max(250, 22 * len(losses)))
    return Panel(translate(off.heads.point.title), paragraph(*notes), figure, (off.heads,))


def parts_panel(off: SwitchedOff, rivals: Rivals, palette: Palette = LIGHT) -> Panel:
    losses = list(off.parts.values())
    bar = {"name": translate(_MARGIN_LOST), "x": losses, "marker": {"color": _sides(losses)}}
    axis = {"title": {"text": translate(_MARGIN_LOST), "standoff": 4}}
    caption = paragraph(
        translate("How much of the margin is lost when this part alone is switched off."),
        _colour_key(rivals),
        _turning_note(off, losses, translate("No single part turns the preference round.")),
    )
    figure = _bar_chart([translate(part) for part in off.parts], [bar], axis, palette)
    table = (("part", "margin_lost"), *off.parts.items())
    return Panel(translate("Each part switched off"), caption, figure, (), table=table)


def _lead_note(layers: Sequence[LayerReading], rivals: Rivals) -> str:
    ahead = [layer.log_scores[0] >= layer.log_scores[1] for layer in layers]
    leader = 0 if ahead[-1] else 1
    since = len(layers)
    while since > 1 and ahead[since - 2] == ahead[-1]:
        since -= 1
    note = translatable(
        "{answer} is ahead of the other from layer {layer} on, and ends at {chance}."
    )
    if since == 1:
        note = translatable("{answer} is ahead of the other at every layer, and ends at {chance}.")
    elif since == len(layers):
        note = translatable(
            "{answer} is ahead of the other only at the last layer, and ends at {chance}."
        )
    chance = percent(math.exp(layers[-1].log_scores[leader]))
    return translate(note, answer=rivals.names[leader], layer=since, chance=chance)


def layers_panel(layers: Sequence[LayerReading], rivals: Rivals, palette: Palette = LIGHT) -> Panel:
    chances = np.exp([layer.log_scores for layer in layers])
    bars = [
        {
            "name": theme.escape(translate(name)),
            "x": chances[:, side].tolist(),
            "marker": {"color": colour},
            "text": [percent(chance) if chance >= 0.001 else "" for chance in chances[:, side]],
            "textposition": "outside",
            "constraintext": "none",
            "textfont": {"size": 12},
            "cliponaxis": False,
        }
        for side, (name, colour) in enumerate(zip(rivals.names, (FOR, AGAINST), strict=True))
    ]
    no_answer = translate("(no answer)")
    labels = [f"{i}: {layer.best or no_answer}" for i, layer in enumerate(layers, 1)]
    axis = {
        "title": {"text": translate("Probability"), "standoff": 4},
        "range": [0, 1.2],
        "tickvals": [0, 0.5, 1],
        "tickformat": ".0%",
    }
    caption = paragraph(
        translate(
            "Each row is a layer, with what the model would answer if it ended there, and "
            "the probability of both answers."
        ),
        _lead_note(layers, rivals),
        translate(
            "The model was trained to answer from its last layer only, so the early rows "
            "are a rough guide."
        ),
    )
    rows = [(i + 1, layer.best, *chances[i].tolist()) for i, layer in enumerate(layers)]
    table = (("layer", "best_answer", *rivals.names), *rows)
    figure = _bar_chart(labels, bars, axis, palette)
    return Panel(translate("The answer, layer by layer"), caption, figure, (), table=table)
