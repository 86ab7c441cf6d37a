"""The views of a matcher's trace."""

from dataclasses import dataclass

from mrc_core.figures.grids import grids
from mrc_core.figures.panel import Panel, Views
from mrc_core.figures.theme import LIGHT, Palette
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Match


@dataclass(frozen=True)
class MatchingViews:
    """`head` counts from 0; None is the mean of all heads."""

    trace: Trace[Match]
    palette: Palette = LIGHT
    head: int | None = None

    def all(self) -> Views:
        masked = {"Keyword mask": self.mask} if "keyword_mask" in self.trace else {}
        return {**masked, "Attention": self.attention}

    def grid(self, title: str, caption: str, *fields: Field) -> Panel:
        """Word by word, with the keywords marked."""
        verdict = self.trace.prediction
        keywords = {"a": verdict.keywords_a, "b": verdict.keywords_b}
        figure = grids(fields, ("This word…", "…looks at this word"), self.palette, keywords)
        return Panel(title, caption, figure, fields, pointing=fields[0])

    def mask(self) -> Panel:
        mask = self.trace["keyword_mask"]
        return self.grid(mask.point.title, mask.point.reading, mask)

    def attention(self) -> Panel:
        names = [name for name in ("keyword_attention", "last_attention") if name in self.trace]
        fields = [self.trace[name].at(self.head) for name in names]
        special = fields[-1].values[:, fields[-1].axes[1].positions("special")].sum(1).mean()
        caption = (
            " ".join(f"{field.point.title}: {field.point.reading}" for field in fields)
            + f" Special tokens take {special:.0%} there. Each row sums to one, or is empty."
        )
        which = "mean of all heads" if self.head is None else f"head {self.head + 1}"
        return self.grid(f"Attention paid ({which})", caption, *fields)
