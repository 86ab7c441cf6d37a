"""Sentence selection by whichever shipped selector reads each text's script."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from mrc_core.predictors.base import Query
from mrc_core.text.selection import Rule


class SelectorByScript:
    """Stands in for a `Selector` in front of a reader."""

    def __init__(self, choose: Callable[[str, str], str], open_model: Callable[[str], Any]) -> None:
        """`choose` names the selector for a question and a passage; `open_model` loads it."""
        self._choose = choose
        self._open_model = open_model
        self._selectors: dict[str, Any] = {}

    def score(self, queries: Sequence[Query], rule: Rule, record: bool = False) -> list[Query]:
        positions_by_name = defaultdict(list)
        for position, query in enumerate(queries):
            positions_by_name[self._choose(query.question, query.context)].append(position)
        scored: dict[int, Query] = {}
        for name, positions in positions_by_name.items():
            if name not in self._selectors:
                self._selectors[name] = self._open_model(name)
            results = self._selectors[name].score([queries[i] for i in positions], rule, record)
            scored.update(zip(positions, results, strict=True))
        return [scored[position] for position in range(len(queries))]
