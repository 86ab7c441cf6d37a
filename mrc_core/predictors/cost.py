"""What running a model costs, counted in arithmetic operations so that it is the same everywhere.

A trial that runs a model many times counts one run first, and plans within `BUDGET`.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from mrc_core.errors import InputError
from mrc_core.language import Message

BUDGET = 6e12  # operations for one trial: about a minute on a laptop
TOO_COSTLY = Message(
    "This test would take several minutes with this model and text. Shorten the passage, read only "
    "some of its sentences (Minimal context, or --select top:3), or choose a smaller model."
)
_FEWEST_ROWS = 8  # on fewer, a layer's time goes into fetching its weights


class Meter(TorchFunctionMode):
    """Counts the operations of this thread's linear layers and attention."""

    def __init__(self, limit: float = math.inf) -> None:
        """Past `limit`, the run is stopped with an `InputError`."""
        super().__init__()
        self.limit = limit
        self.operations = 1

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is F.linear or function is torch.addmm:
            inputs, weight = args[:2] if function is F.linear else args[1:3]
            rows = inputs.numel() // inputs.shape[-1]
            self.operations += 2 * max(rows, _FEWEST_ROWS) * weight.numel()
        elif function is F.scaled_dot_product_attention:
            queries, keys = args[:2]
            self.operations += 4 * queries.numel() * keys.shape[-2]
        if self.operations > self.limit:
            raise InputError(TOO_COSTLY)
        return function(*args, **(kwargs or {}))


@torch.no_grad()
def affordable_runs(run: Callable[[], object], fewest: int = 1) -> int:
    """Call `run` once, and return how many such calls fit in the budget.

    Raises:
        InputError: As soon as it is clear that `fewest` calls do not fit.
    """
    with Meter(BUDGET / fewest) as meter:
        run()
    return int(BUDGET / meter.operations)
