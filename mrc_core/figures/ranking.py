"""The views of a ranker's trace: each slice of the interaction, with its pooled cells ringed."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from mrc_core.figures.grids import grids
from mrc_core.figures.panel import Panel, Views
from mrc_core.figures.theme import KEYWORD, LIGHT, PAGE_WIDTH, Palette
from mrc_core.trace import Trace
from mrc_core.trace.results import Cell, Relevance

FORMS = {"Cosine": "mv-lstm-cosine", "Bilinear": "mv-lstm-bilinear", "Tensor": "mv-lstm"}


@dataclass(frozen=True)
class RankingViews:
    trace: Trace[Relevance]
    palette: Palette = LIGHT
    width: int = PAGE_WIDTH

    @property
    def slices(self) -> int:
        return len(self.trace["interaction"].axes[0])

    def all(self) -> Views:
        titles = (
            [f"Slice {i + 1}" for i in range(self.slices)] if self.slices > 1 else ["Interaction"]
        )
        return {title: partial(self.interaction, i) for i, title in enumerate(titles)}

    def cells(self, index: int) -> tuple[list[Cell], list[Cell]]:
        """A slice's pooled cells, and those that only the model's full k would have pooled too."""
        pooled = [cell for cell in self.trace.prediction.cells if cell.slice == index]
        values = self.trace["interaction"].values[index]
        taken = {(cell.question, cell.candidate) for cell in pooled}
        strongest = (
            divmod(int(place), values.shape[1]) for place in np.argsort(-values, None, "stable")
        )
        rest = [Cell(index, i, j, float(values[i, j])) for i, j in strongest if (i, j) not in taken]
        return pooled, rest[: len(self.trace["pooled"].axes[1]) - len(pooled)]

    def word_pair(self, cell: Cell) -> str:
        _, question, candidate = self.trace["interaction"].axes
        return f"{question.tokens[cell.question].text} – {candidate.tokens[cell.candidate].text}"

    def interaction(self, index: int = 0) -> Panel:
        field = self.trace["interaction"].at(index)
        figure = grids(
            [field],
            ("Question", "Candidate"),
            self.palette,
            width=min(self.width, self.palette.width),
            height=190,
        )
        reach = float(np.abs(self.trace["interaction"].values).max()) or 1.0
        figure.update_layout(coloraxis={"cmin": -reach, "cmax": reach})  # one scale for all slices
        pooled, dropped = self.cells(index)
        figure.layout.shapes = [
            {
                "type": "circle",
                **{"x0": cell.candidate - 0.5, "x1": cell.candidate + 0.5},
                **{"y0": cell.question - 0.55, "y1": cell.question + 0.55},
                "line": {
                    "color": KEYWORD,
                    "width": 3,
                    "dash": "solid" if cell in pooled else "dot",
                },
                "opacity": 1,
                "fillcolor": "rgba(0,0,0,0)",
            }
            for cell in (*pooled, *dropped)
        ]
        caption = f"{field.point.reading} Only ringed cells count; nothing sums to one."
        if dropped:
            caption += " Dotted rings dropped out when k was lowered."
        title = (
            f"Interaction, slice {index + 1} of {self.slices}" if self.slices > 1 else "Interaction"
        )
        return Panel(title, caption, figure, (field,), pointing=field)
