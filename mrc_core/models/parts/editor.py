"""The probe that applies edits to the forward pass of one unpadded example."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.text import Token
from mrc_core.trace.edits import FROM, Control, Edit, Site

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
        self.texts, self.labels, self.then = texts, labels, then
        self.changes: dict[str, list[tuple[Edit, Control, Site]]] = defaultdict(list)
        for edit in edits:
            [control] = (own for own in controls if own.name == edit.control)
            layers = _numbers(edit, "layer")
            for site in control.sites:
                if not layers or site.layer in layers:
                    self.changes[site.point].append((edit, control, site))

    def __call__(self, name: str, value: Tensor) -> Tensor:
        for edit, control, site in self.changes.get(name, ()):
            chosen = self._chosen(edit, site, value)
            if edit.factor is not None:
                value = value * torch.where(chosen, edit.factor, 1.0)
                if site.renormalise:  # a row that was emptied stays zero
                    total = value.sum(-1, keepdim=True)
                    value = value / total.where(total > 0, 1)
            else:
                level = {"zero": 0, "one": 1, "even": 1 / value.shape[-1]}[str(control.off)]
                value = torch.where(chosen, torch.full_like(value, level), value)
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
        # A word of one text is not at a site that holds only the other text.
        elsewhere = not addressed and any(place.part in self.texts for place in edit.places)
        return chosen & (not elsewhere)

    def _along(self, edit: Edit, axis: str, size: int) -> list[bool] | None:
        labels = self.labels.get(axis.removeprefix(FROM))
        if labels is None:
            numbers = _numbers(edit, axis)
            return [i + 1 in numbers for i in range(size)] if numbers else None
        places = [
            place
            for place in edit.places
            if place.part in self.texts
            and place.name.startswith(FROM) == axis.startswith(FROM)
            and axis.removeprefix(FROM) in ("token", place.part)
        ]
        ranges = [(p.part, *own) for p in places for own in p.ranges(self.texts[p.part])]
        hits = [
            any(t.part == part and t.start < end and start < t.end for part, start, end in ranges)
            for t in labels
        ]
        return hits if places else None


def _numbers(edit: Edit, name: str) -> set[int]:
    return {int(place.value) for place in edit.places if place.name == name}
