"""A model's output as a function of how loudly each word is said."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from mrc_core.text import Token


@dataclass(frozen=True)
class Sensitivity:
    """`output` maps factors on the words' input vectors, (batch, word), to (batch,).

    With all factors at one it gives the traced result's own score. It can be differentiated.
    """

    words: tuple[Token, ...]
    output: Callable[[Tensor], Tensor]
    batch: int  # how many rows of factors one call should be given at most
