"""Layers that several models share. Batch first; a mask is True for a real token."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.models.parts.probe import Probe, no_probe


def hide(scores: Tensor, mask: Tensor) -> Tensor:
    """Put masked scores below every real one, so that they win no maximum or softmax."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min)


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis. A fully masked row is all zeros, not NaN and not uniform."""
    return hide(scores, mask).softmax(-1).masked_fill(~mask, 0)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Mean of (batch, token, hidden) over real tokens; zeros where there are none."""
    total = values.masked_fill(~mask[..., None], 0).sum(1)
    return total / mask.sum(1, keepdim=True).clamp(min=1)


class SequenceDropout(nn.Dropout):
    """Dropout of (batch, token, hidden) with one mask for all positions."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        return values * F.dropout(values.new_ones(values.shape[0], 1, values.shape[2]), self.p)


class BiLSTM(nn.Module):
    """A bidirectional LSTM that never reads padding.

    Each row is reversed within its true length for the backward direction. Packed sequences give
    the same numbers, but leave the fused CPU kernel.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        batch, length = mask.shape
        position = torch.arange(length, device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - position, position)
        rows = (mirrored + length * torch.arange(batch, device=mask.device)[:, None]).flatten()

        def reverse(tensor: Tensor) -> Tensor:
            return tensor.flatten(0, 1).index_select(0, rows).view(batch, length, -1)

        ahead = self.forwards(values)[0]
        behind = reverse(self.backwards(reverse(values))[0])
        both = torch.cat([ahead, behind], -1)  # (batch, token, 2 * hidden)
        return both * mask[..., None]  # zeros at the padding

    @staticmethod
    def final_states(output: Tensor, mask: Tensor) -> Tensor:
        """Where each direction ended: the last real token forwards, the first backwards."""
        ahead, behind = output.chunk(2, -1)
        rows = torch.arange(len(output), device=output.device)
        return torch.cat([ahead[rows, mask.sum(1) - 1], behind[:, 0]], -1)

    def directions(self) -> list[dict[str, Tensor]]:
        """Each direction's weights by name. Rows are the input, forget, cell and output gates."""
        return [dict(lstm.named_parameters()) for lstm in (self.forwards, self.backwards)]

    @torch.no_grad()
    def start_as_word_encoder(self) -> None:
        """Open the gates and forget quickly, so that equal words start with similar states."""
        for weights in self.directions():
            input_gate, forget_gate, _, output_gate = weights["bias_ih_l0"].chunk(4)
            input_gate += 1.5
            output_gate += 1.5
            forget_gate -= 1.5
            weights["weight_ih_l0"].chunk(4)[2].mul_(3)


class CharacterCNN(nn.Module):
    """Embed characters, convolve, and keep each filter's best position in the word."""

    def __init__(self, alphabet: int, size: int, filters: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(alphabet, size, padding_idx=0)
        self.convolution = nn.Conv1d(size, filters, width)

    def forward(self, characters: Tensor, probe: Probe = no_probe) -> Tensor:
        # Words come at one fixed width, so a word's vector does not depend on its batch.
        embedded = self.embedding(characters)  # (word, character, size)
        # The convolution as one product with every window, which is quicker on rows so short.
        filters = self.convolution.weight  # (filters, size, width)
        windows = embedded.unfold(1, filters.shape[-1], 1).flatten(2)
        scores = F.linear(windows, filters.flatten(1), self.convolution.bias)
        if probe is not no_probe:
            probe("filter_places", scores.max(1).indices)
        return probe("char_vectors", scores.amax(1).relu())  # (word, filters)


class Highway(nn.Module):
    """y = g * ReLU(W x + b) + (1 - g) * x: the gate weights the new value."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.gate = nn.Linear(size, size)
        self.transform = nn.Linear(size, size)
        nn.init.constant_(self.gate.bias, -2.0)  # start by passing the word through

    def forward(self, values: Tensor, probe: Probe = no_probe) -> Tensor:
        gate = probe("gate", self.gate(values).sigmoid())
        transformed = self.transform(values).relu()
        return torch.lerp(values, transformed.type_as(values), gate.type_as(values))
