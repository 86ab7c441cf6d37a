"""Named points in a forward pass.

A network hands each tensor worth seeing to the probe, and goes on with what it gets back:

    attention = probe("attention", masked_softmax(scores, mask))

The probe may record the tensor for a trace, or return an edited one. Tensors are batch first.
A probe is an argument of `forward`, never model state, so threads can share one model.
"""

from collections.abc import Callable, Iterable

from torch import Tensor

Probe = Callable[[str, Tensor], Tensor]


def no_probe(name: str, value: Tensor) -> Tensor:
    """Record nothing: for training and plain prediction."""
    return value


def prefixed(probe: Probe, prefix: str) -> Probe:
    """The same probe for a layer that is used twice, with `prefix` before each name."""
    return lambda name, value: probe(prefix + name, value)


class Recorder:
    """Keeps the tensors that pass the named points. Make one for each call."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = frozenset(names)
        self.values: dict[str, Tensor] = {}

    def __call__(self, name: str, value: Tensor) -> Tensor:
        if name in self.names:
            self.values[name] = value.detach()
        return value


def scaling(**factors: Tensor) -> Probe:
    """Multiplies each named (batch, token, hidden) point by its (batch, token) factors."""

    def scale(name: str, value: Tensor) -> Tensor:
        if name not in factors:
            return value
        return value * factors[name][..., None].to(value.device)

    return scale
