"""Scales a Hugging Face model's word vectors while it still reads token ids.

Passing `inputs_embeds` would be simpler, but several families derive more than vectors from the
ids: Splinter its question marker, BigBird its segments, Longformer its global attention, and BART
and T5 their decoder's input. Pegasus scales only the vectors that it looks up itself. So a hook on
the embedding does the scaling. The factors reach it in a context variable, which keeps one thread's
from another's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_scaling: ContextVar[tuple[Tensor, Tensor, bool] | None] = ContextVar("word_scaling", default=None)


def _aligned(factors: Tensor, ids: Tensor, looked_up: Tensor) -> Tensor:
    """The factors of `ids`, arranged as the ids that the embedding was given."""
    length = ids.shape[1]
    if torch.equal(looked_up[:, :length], ids):  # Longformer adds padding at the end
        return F.pad(factors, (0, 0, 0, looked_up.shape[1] - length), value=1.0)
    if torch.equal(looked_up.T, ids):  # XLNet puts the batch second
        return factors.transpose(0, 1)
    if torch.equal(looked_up[:, 1:], ids[:, :-1]):  # a decoder reads the ids one step later
        return F.pad(factors[:, :-1], (0, 0, 1, 0), value=1.0)
    if len(looked_up.unique()) == 1:  # LED looks its padding up apart
        return factors.new_ones(1)
    raise LookupError("the model rearranges its token ids")


def _scale(module: Any, inputs: tuple[Tensor, ...], vectors: Tensor) -> Tensor:
    if (scaling := _scaling.get()) is None:
        return vectors
    ids, factors, once = scaling
    if once:
        _scaling.set(None)
    return vectors * _aligned(factors, ids, inputs[0])


def install(model: Any) -> None:
    """Hook the word embedding, and those that share its weights in an encoder and a decoder."""
    weight = model.get_input_embeddings().weight
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding) and module.weight is weight:
            module.register_forward_hook(_scale)


@contextmanager
def scaled(ids: Tensor, factors: Tensor, once: bool = False) -> Iterator[None]:
    """Within it, this thread's passes over `ids` multiply by the (batch, token, 1) factors.

    With `once`, only the first look-up does: a generator's prompt, and not what it writes.
    """
    before = _scaling.set((ids, factors, once))
    try:
        yield
    finally:
        _scaling.reset(before)
