"""The probe that applies edits to the forward pass of one unpadded example."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.text import Token
from mrc_core.trace.edits import FROM, MOST_EDITS, Control, Edit, Place, Site

# For each position of an axis, the stretch of text that it stands for.
Labels = Mapping[str, Sequence[Token]]


class Editor:
    """Hands each tensor on to `then` once it is edited, so a trace records what really ran."""

    def __init__(
        self,
        edits: Sequence[Edit],
        controls: Sequence[Control],
        texts: Mapping[str, str],
        labels: Labels,
        then: Probe = no_probe,
    ) -> None:
        self.texts = texts
        self.labels = labels
        self.then = then
        self.changes: dict[str, list[tuple[Edit, Control, Site]]] = defaultdict(list)
        by_name = {control.name: control for control in controls}
        for edit in edits:
            control = by_name[edit.control]
            layers = _numbers(edit, "layer")
            for site in control.sites:
                if not layers or site.layer is None or site.layer in layers:
                    self.changes[site.point].append((edit, control, site))

    def __call__(self, name: str, value: Tensor) -> Tensor:
        for edit, control, site in self.changes.get(name, ()):
            chosen = self._chosen(edit, site, value).to(value.device)
            if edit.factor is None:
                value = torch.where(chosen, _switched_off(value, control), value)
                continue
            value = value * torch.where(chosen, edit.factor, 1.0)
            if site.renormalise:  # a row that was emptied stays zero
                total = value.sum(-1, keepdim=True)
                value = value / total.where(total > 0, 1)
        return self.then(name, value)

    def _chosen(self, edit: Edit, site: Site, value: Tensor) -> Tensor:
        """True where the edit applies. An axis that it does not mention is taken whole."""
        chosen = torch.ones([1] * value.ndim, dtype=torch.bool)
        addressed = False
        for dimension, axis in enumerate(site.axes, 1):
            along = self._along(edit, axis, value.shape[dimension]) if axis else None
            if along is not None:
                addressed = True
                shape = [-1 if i == dimension else 1 for i in range(value.ndim)]
                chosen = chosen & torch.tensor(along).view(shape)
        names_words = any(place.part in self.texts for place in edit.places)
        if names_words and not addressed:  # this site holds only the other text
            return torch.zeros_like(chosen)
        return chosen

    def _along(self, edit: Edit, axis: str, size: int) -> list[bool] | None:
        """Which positions of one axis the edit names; None if it says nothing of that axis."""
        sequence = axis.removeprefix(FROM)
        if sequence not in self.labels:
            numbers = _numbers(edit, axis)
            return [i + 1 in numbers for i in range(size)] if numbers else None
        prefix = FROM if axis.startswith(FROM) else ""
        named = {}
        for part, text in self.texts.items():
            places = tuple(place for place in edit.places if place.name == prefix + part)
            if places and sequence in ("token", part):
                named[part] = _characters(places, text)
        if not named:
            return None
        return [
            token.part in named and bool(named[token.part][token.start : token.end].any())
            for token in self.labels[sequence]
        ]


@lru_cache(maxsize=MOST_EDITS)
def _characters(places: tuple[Place, ...], text: str) -> NDArray[np.bool_]:
    """True for each character that the places name. Every window of a passage asks for this."""
    named = np.zeros(len(text), dtype=bool)
    for place in places:
        for start, end in place.ranges(text):
            named[start:end] = True
    return named


def _switched_off(value: Tensor, control: Control) -> Tensor:
    if control.off == "even":
        return torch.full_like(value, 1 / value.shape[-1])
    return torch.ones_like(value) if control.off == "one" else torch.zeros_like(value)


def _numbers(edit: Edit, name: str) -> set[int]:
    return {int(place.value) for place in edit.places if place.name == name}
