"""The views of a ranker's trace: each slice of the interaction, with its pooled cells ringed."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel, View, ViewSettings
from mrc_core.figures.draw.theme import KEYWORD, LIGHT, Palette
from mrc_core.language import Message, translatable, translate
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Cell, Ranking, Relevance
from mrc_core.trace.roles import INTERACTION

FORMS = {
    translatable("Cosine"): "mv-lstm-cosine",
    translatable("Bilinear"): "mv-lstm-bilinear",
    translatable("Tensor"): "mv-lstm",
}


def views(trace: Trace[Any], settings: ViewSettings) -> list[View]:
    if not isinstance(trace.prediction, Relevance):
        return []
    return RankingViews(trace, settings.palette).offered()


def _places(ranking: Ranking) -> dict[int, str]:
    """Each candidate's place and score. Equal scores share a place."""
    first_with: dict[float, int] = {}
    places = {}
    for position, candidate in enumerate(ranking.ranking, 1):
        place = first_with.setdefault(candidate.score, position)
        places[candidate.index] = f"{place} ({candidate.score:z.2f})"
    return places


def ranking_table(
    ranking: Ranking, before: Ranking | None = None
) -> tuple[str, list[str], list[list[str]]]:
    """A title, a header and rows, for a handout. `before` is the ranking without the edits."""
    columns = {translate("Place (score)"): _places(ranking)}
    if before is not None:
        columns = {
            translate("Before the edits"): _places(before),
            translate("After"): _places(ranking),
        }
    rows = [
        [candidate.text, *(places[candidate.index] for places in columns.values())]
        for candidate in ranking.ranking
    ]
    return translate("Ranking"), [translate("Candidate"), *columns], rows


def _ring(cell: Cell, dash: str) -> dict[str, Any]:
    return {
        "type": "circle",
        "x0": cell.candidate - 0.5,
        "x1": cell.candidate + 0.5,
        "y0": cell.question - 0.55,
        "y1": cell.question + 0.55,
        "line": {"color": KEYWORD, "width": 3, "dash": dash},
        "opacity": 1,
        "fillcolor": "rgba(0,0,0,0)",
    }


@dataclass(frozen=True)
class RankingViews:
    trace: Trace[Relevance]
    palette: Palette = LIGHT

    @property
    def _interaction(self) -> Field:
        return self.trace.with_role("similarity", *INTERACTION)[-1]

    @property
    def slices(self) -> int:
        return len(self._interaction.axes[0])

    @property
    def strongest_first(self) -> list[int]:
        """The slices, in the order of how much their pooled cells add up to."""
        totals = [0.0] * self.slices
        for cell in self.trace.prediction.cells:
            totals[cell.slice] += cell.value
        return sorted(range(self.slices), key=lambda index: -totals[index])

    def offered(self) -> list[View]:
        """One view for each slice of the interaction, the strongest first."""
        if not self.trace.with_role("similarity", *INTERACTION):
            return []
        offered = []
        for index in self.strongest_first:
            title = translatable("Interaction")
            if self.slices > 1:
                title = Message("Slice {number}", number=index + 1)
            build = partial(self.interaction, index)
            offered.append(
                View(f"interaction-{index + 1}", title, build, (self._interaction.name,))
            )
        return offered

    def cells(self, index: int) -> tuple[list[Cell], list[Cell]]:
        """A slice's pooled cells, and those that only the model's full k would have pooled too."""
        pooled = [cell for cell in self.trace.prediction.cells if cell.slice == index]
        full_k = self.trace["pooled"].values.size // self.slices if "pooled" in self.trace else 0
        values = self._interaction.values[index]
        taken = {(cell.question, cell.candidate) for cell in pooled}
        dropped: list[Cell] = []
        for place in np.argsort(-values, axis=None, kind="stable"):
            if len(pooled) + len(dropped) >= full_k:
                break
            row, column = divmod(int(place), values.shape[1])
            if (row, column) not in taken:
                dropped.append(Cell(index, row, column, float(values[row, column])))
        return pooled, dropped

    def word_pair(self, cell: Cell) -> str:
        _, question, candidate = self._interaction.axes
        return f"{question.tokens[cell.question].text} – {candidate.tokens[cell.candidate].text}"

    def interaction(self, index: int = 0) -> Panel:
        every_slice = self._interaction
        if every_slice.values.min() >= 0:  # as after a ReLU, so the scale needs no negative half
            every_slice = every_slice.described(kind="distribution")
        field = self._interaction.at(index)
        figure = grids(
            [field],
            ("Question", "Candidate"),
            self.palette,
            height=190,
            scale=[every_slice],
        )
        pooled, dropped = self.cells(index)
        rings = [_ring(cell, "solid") for cell in pooled]
        figure.layout.shapes = rings + [_ring(cell, "dot") for cell in dropped]
        notes = [
            translate(field.point.reading),
            translate("Only ringed cells count; nothing sums to one."),
        ]
        if dropped:
            notes.append(translate("Dotted rings dropped out when k was lowered."))
        title = translate("Interaction")
        if self.slices > 1:
            title = translate(
                "Interaction, slice {number} of {count}", number=index + 1, count=self.slices
            )
            about = translate(
                "A slice is one learnt way of comparing words; all are drawn on one scale. Slice "
                "{number} passes on the largest values.",
                number=self.strongest_first[0] + 1,
            )
            notes.append(about)
        return Panel(title, paragraph(*notes), figure, (field,), pointing=field)
