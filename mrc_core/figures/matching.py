"""The views of a matcher's trace."""

from dataclasses import dataclass
from typing import Any

from mrc_core.figures.captions import sums_note
from mrc_core.figures.declared import with_declared_views
from mrc_core.figures.grids import grids
from mrc_core.figures.panel import Panel, View, Views, ViewSettings
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.trace import Field, Trace
from mrc_core.trace.attention import Heads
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

    def all(self) -> Views:
        settings = ViewSettings(self.palette, Heads(head=self.head))
        return with_declared_views(self.trace, settings, self.offered())

    def offered(self) -> list[View]:
        """The views that are more than one field drawn as it is declared."""
        offered = []
        for mask in self.trace.with_role("mask", "token", "token")[:1]:
            offered.append(View("keyword-mask", "Keyword mask", self.mask, (mask.name,)))
        if layers := self.trace.with_role("attention", *HEAD_ATTENTION):
            names = tuple(layer.name for layer in layers)
            offered.append(View("attention", "Attention", self.attention, names, layers[-1]))
        return offered

    def grid(self, title: str, caption: str, *fields: Field) -> Panel:
        """Word by word, with the keywords marked."""
        verdict = self.trace.prediction
        keywords = {"a": verdict.keywords_a, "b": verdict.keywords_b}
        figure = grids(fields, ("This word…", "…looks at this word"), self.palette, keywords)
        return Panel(title, caption, figure, fields, pointing=fields[0])

    def mask(self) -> Panel:
        mask = self.trace.with_role("mask", "token", "token")[0]
        caption = mask.point.reading
        if mask.values.all():
            caption = "Every cell is open: each word may look at every word."
        elif not mask.values.any():
            caption += " Here no cell is open."
        return self.grid(mask.point.title, caption, mask)

    def attention(self) -> Panel:
        layers = self.trace.with_role("attention", *HEAD_ATTENTION)
        fields = [layer.at(self.head) for layer in layers]
        notes = [
            f"{field.point.title}: {field.point.reading} {sums_note(field, turned=True)}"
            for field in fields
        ]
        last = fields[-1]
        special = last.values[:, last.axes[1].positions("special")].sum(1).mean()
        notes.append(f"Special tokens take {special:.0%} there.")
        which = "mean of all heads" if self.head is None else f"head {self.head + 1}"
        return self.grid(f"Attention ({which})", " ".join(notes), *fields)
