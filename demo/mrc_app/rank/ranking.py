"""A ranking on the page: beside BM25's, or after an edit beside the ranking before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import streamlit as st

from mrc_app.state import settings
from mrc_app.state.session import digest
from mrc_app.widgets.display import literal, presenting
from mrc_app.widgets.models import bank_of
from mrc_core.figures.draw.theme import shortened
from mrc_core.figures.export.handout import Table
from mrc_core.files.spreadsheet import csv_bytes
from mrc_core.language import translatable, translate
from mrc_core.trace.results import Ranking

LONGEST_SHOWN = 240  # characters of a candidate
_MOST_LISTED, _MOST_PROJECTED, _MOST_IN_A_HANDOUT = 100, 3, 200
state = st.session_state


@dataclass(frozen=True)
class Order:
    """Each candidate's score and place, by its index. Equal scores share a place."""

    scores: Sequence[float]
    places: Sequence[int]
    best_first: Sequence[int]

    @classmethod
    def by(cls, scores: Sequence[float]) -> Self:
        best_first = sorted(range(len(scores)), key=lambda index: -scores[index])
        place_of: dict[float, int] = {}
        for place, index in enumerate(best_first, 1):
            place_of.setdefault(scores[index], place)
        return cls(scores, [place_of[score] for score in scores], best_first)

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        in_order = sorted(ranking.ranking, key=lambda candidate: candidate.index)
        return cls.by([candidate.score for candidate in in_order])

    @classmethod
    def by_bm25(cls, question: str, candidates: tuple[str, ...]) -> Self:
        return cls.by([float(score) for score in bank_of(candidates).scores(question)])

    def cell(self, index: int) -> str:
        """A candidate's place with its score, for a table."""
        return f"{self.places[index]} ({self.scores[index]:z.2f})"


@dataclass(frozen=True)
class Standings:
    """The model's order beside another: BM25's, or with edits the model's own before them."""

    candidates: tuple[str, ...]
    order: Order
    other: Order
    is_edited: bool

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        question: str,
        candidates: tuple[str, ...],
        before: Ranking | None = None,
    ) -> Self:
        other = Order.of(before) if before else Order.by_bm25(question, candidates)
        return cls(candidates, Order.of(ranking), other, before is not None)

    @property
    def other_title(self) -> str:
        return translate("Place before") if self.is_edited else translate("BM25 place")

    def title(self, shown: int) -> str:
        title = (
            translatable("Ranking with the edits") if self.is_edited else translatable("Ranking")
        )
        if shown >= len(self.candidates):
            return translate(title)
        return translate(
            "{title}: the best {shown:,} of {total:,}",
            title=translate(title),
            shown=shown,
            total=len(self.candidates),
        )

    def table(self) -> Table:
        """For a handout."""
        rows = [
            (self.candidates[index], self.order.cell(index), self.other.cell(index))
            for index in self.order.best_first[:_MOST_IN_A_HANDOUT]
        ]
        header = (translate("Candidate"), translate("Place"), self.other_title)
        return self.title(len(rows)), header, rows

    def csv(self) -> bytes:
        other = "unedited" if self.is_edited else "bm25"
        rows: list[Sequence[object]] = [
            ("candidate", "place", "score", f"{other}_place", f"{other}_score")
        ]
        for index in self.order.best_first:
            ours = (self.order.places[index], self.order.scores[index])
            theirs = (self.other.places[index], self.other.scores[index])
            rows.append((self.candidates[index], *ours, *theirs))
        return csv_bytes(rows)


def open_candidate(ranking: Ranking, question: str, candidates: tuple[str, ...]) -> int:
    """The index of the candidate that the user has opened, or else of the best one."""
    settings.CANDIDATE.tie(question, candidates)
    chosen = settings.CANDIDATE.value
    return chosen if chosen in range(len(candidates)) else ranking.ranking[0].index


def show_standings(standings: Standings, chosen: int) -> None:
    """The best candidates as a list, in which a click on any part of a line opens it."""
    order = standings.order
    best = order.best_first[: _MOST_PROJECTED if presenting() else _MOST_LISTED]
    listed = list(dict.fromkeys([*best, chosen]))

    def line(index: int) -> str:
        text = literal(shortened(standings.candidates[index], LONGEST_SHOWN))
        score = f":gray[{order.scores[index]:z.2f}]"
        return f"**{order.places[index]}** {score} {text} :gray[{standings.other.places[index]}]"

    title = standings.title(len(best))
    st.html(f'<div class="mrc-ranking"><b>{title}</b><span>{standings.other_title}</span></div>')
    key = f"ranking-{digest([line(index) for index in listed])}"
    state[key] = chosen
    st.radio(
        title,
        listed,
        format_func=line,
        label_visibility="collapsed",
        width="stretch",
        key=key,
        on_change=lambda: settings.CANDIDATE.put(state[key]),
    )
