"""The views of a matcher's trace."""

from dataclasses import dataclass
from typing import Any

from mrc_core.figures.draw.captions import head_title, paragraph, qualified, sums_note, titled
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel, View, ViewSettings
from mrc_core.figures.draw.theme import LIGHT, Palette
from mrc_core.language import translatable, translate
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Match
from mrc_core.trace.roles import HEAD_ATTENTION


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    if not isinstance(trace.prediction, Match):
        return []
    return MatchingViews(trace, settings.palette, settings.heads.head).offered()


@dataclass(frozen=True)
class MatchingViews:
    """`head` counts from 0; None is the mean of all heads."""

    trace: Trace[Match]
    palette: Palette = LIGHT
    head: int | None = None

    def offered(self) -> list[View]:
        """The views that are more than one field drawn as it is declared."""
        offered = []
        for mask in self.trace.with_role("mask", "token", "token")[:1]:
            title = translatable("Keyword mask")
            offered.append(View("keyword-mask", title, self.mask, (mask.name,)))
        if layers := self.trace.with_role("attention", *HEAD_ATTENTION):
            names = tuple(layer.name for layer in layers)
            title = translatable("Attention")
            offered.append(View("attention", title, self.attention, names, layers[-1]))
        return offered

    def grid(self, title: str, caption: str, *fields: Field) -> Panel:
        """Word by word, with the keywords marked."""
        verdict = self.trace.prediction
        keywords = {"a": verdict.keywords_a, "b": verdict.keywords_b}
        titles = (translate("This word…"), translate("…looks at this word"))
        figure = grids(fields, titles, self.palette, keywords)
        return Panel(translate(title), caption, figure, fields, pointing=fields[0])

    def mask(self) -> Panel:
        mask = self.trace.with_role("mask", "token", "token")[0]
        caption = translate(mask.point.reading)
        if mask.values.all():
            caption = translate("Every cell is open: each word may look at every word.")
        elif not mask.values.any():
            caption = paragraph(caption, translate("Here no cell is open."))
        return self.grid(mask.point.title, caption, mask)

    def attention(self) -> Panel:
        layers = self.trace.with_role("attention", *HEAD_ATTENTION)
        fields = [layer.at(self.head) for layer in layers]
        notes = [
            paragraph(
                titled(translate(field.point.title), translate(field.point.reading)),
                sums_note(field, turned=True),
            )
            for field in fields
        ]
        last = fields[-1]
        special = last.values[:, last.axes[1].positions("special")].sum(1).mean()
        notes.append(translate("Special tokens take {share:.0%} there.", share=special))
        return self.grid(qualified("Attention", head_title(self.head)), paragraph(*notes), *fields)
