"""Sentence selection by whichever shipped selector reads each text's script."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby

from mrc_core.predictors.protocols import SelectionModel
from mrc_core.text.passages import Context, as_context
from mrc_core.trace.results import Prediction


class SelectorByScript(SelectionModel):
    """Hands each question and passage to the selector for their script."""

    def __init__(
        self, choose: Callable[..., str], open_selector: Callable[[str], SelectionModel]
    ) -> None:
        """`choose` names the selector for some texts, and `open_selector` loads it."""
        self._choose = choose
        self._open_selector = cache(open_selector)

    def chosen_for(self, *texts: str) -> SelectionModel:
        return self._open_selector(self._choose(*texts))

    def predict_many(
        self, pairs: Iterable[tuple[str, Context]], top_k: int = 5
    ) -> Iterator[Prediction]:
        runs = groupby(pairs, lambda pair: self.chosen_for(pair[0], as_context(pair[1])))
        for selector, run in runs:
            yield from selector.predict_many(run, top_k)
