"""A transformer reader's start and end logits on whole words, at its last layer or at each."""

from typing import Any

import torch
from torch import Tensor

from mrc_core.predictors.answer_scores import WindowLogits
from mrc_core.predictors.decode import Window
from mrc_core.predictors.hub.pieces import Pieces, Row


class WordPointers:
    """Between the pieces of one window's row and the passage's words, with gradients."""

    def __init__(
        self, row: Row, passage: Pieces, window: Window, owned: range, can_abstain: bool
    ) -> None:
        self.owned = owned
        self._row = row
        self._can_abstain = can_abstain
        first = torch.tensor(passage.first_word[window.start : window.end])[:, None]
        last = torch.tensor(passage.last_word[window.start : window.end])[:, None]
        self.read = range(min(int(first[0]), owned.start), max(int(last[-1]) + 1, owned.stop))
        words_read = torch.tensor(self.read)
        touches = (first <= words_read) & (words_read <= last)  # (piece, word)
        self._shares = torch.zeros(len(row.ids), len(self.read))
        self._shares[list(row.passage)] = touches / touches.sum(1, keepdim=True)
        self._starts_at = (first == torch.tensor(owned)).double()
        self._ends_at = (last == torch.tensor(owned)).double()

    def piece_factors(self, word_factors: Tensor) -> Tensor:
        return 1 + (word_factors - 1) @ self._shares.T

    def logits(self, start: Tensor, end: Tensor) -> WindowLogits:
        """From (batch, piece) logits. A word's probability is the sum of its pieces'."""
        start, end = start.cpu(), end.cpu()

        def by_word(logits: Tensor, pieces_of_words: Tensor) -> Tensor:
            weights = logits[:, list(self._row.passage)].double().exp() @ pieces_of_words
            return weights.clamp(min=1e-300).log().float()

        null = torch.stack([start[:, self._row.null], end[:, self._row.null]], dim=1)
        return WindowLogits(
            by_word(start, self._starts_at),
            by_word(end, self._ends_at),
            null if self._can_abstain else None,
        )


def pointers_by_layer(model: Any, output: Any) -> tuple[Tensor, Tensor] | None:
    """The answer head applied to each layer's states in one row's `output`:
    start and end, (layer, piece).

    None for a model whose own logits are not simply that head on its last layer.
    """
    head = getattr(model, "qa_outputs", None)
    states = list(output.get("hidden_states") or ())[1:]  # the first are the embeddings
    if not isinstance(head, torch.nn.Linear) or not states:
        return None
    if any(layer.shape != (*output.start_logits.shape, head.in_features) for layer in states):
        return None
    start, end = head(torch.cat(states)).unbind(-1)
    return (start, end) if torch.allclose(start[-1:], output.start_logits, atol=1e-3) else None
