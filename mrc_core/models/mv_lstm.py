"""MV-LSTM (Wan et al. 2016, arXiv 1511.08277) in its cosine, bilinear and tensor forms.

Departures: frozen word vectors, and an initialisation under which equal words already interact
most. The paper leaves open whether the sentences share the BiLSTM; here they do.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mrc_core.language import translatable
from mrc_core.models.parts.batch import Batch
from mrc_core.models.parts.layers import BiLSTM, SequenceDropout, hide
from mrc_core.models.parts.probe import Probe, no_probe
from mrc_core.trace.edits import Control, Site, word_control


@dataclass(frozen=True)
class MVLSTMConfig:
    form: str  # a key of INTERACTIONS
    vector_size: int
    hidden: int = 50
    k: int = 5
    slices: int = 5  # the tensor form's c
    dense: int = 64
    dropout: float = 0.1
    language: str | None = None  # "English" or "Chinese"; None if it was not recorded


class Cosine(nn.Module):
    slices = 1

    def __init__(self, config: MVLSTMConfig) -> None:
        super().__init__()

    def forward(self, u: Tensor, v: Tensor) -> Tensor:
        return (F.normalize(u, dim=-1) @ F.normalize(v, dim=-1).mT)[:, None]


class Bilinear(nn.Module):
    """s = u M v + b, once for each slice."""

    def __init__(self, config: MVLSTMConfig, slices: int = 1) -> None:
        super().__init__()
        self.slices, size = slices, 2 * config.hidden
        # M is stored times its size, so that one optimiser step does not swamp it.
        self.matrices = nn.Parameter(5 * torch.eye(size) + 0.1 * torch.randn(slices, size, size))
        self.bias = nn.Parameter(torch.zeros(slices, 1, 1))

    def forward(self, u: Tensor, v: Tensor) -> Tensor:
        projected = torch.einsum("bni,cij->bcnj", u, self.matrices / u.shape[-1])
        return (projected.flatten(1, 2) @ v.mT).unflatten(1, (self.slices, -1)) + self.bias


class TensorLayer(Bilinear):
    """s = ReLU(u M v + W [u; v] + b), with c slices."""

    def __init__(self, config: MVLSTMConfig) -> None:
        super().__init__(config, config.slices)
        self.linear = nn.Parameter(torch.zeros(config.slices, 4 * config.hidden))

    def forward(self, u: Tensor, v: Tensor) -> Tensor:
        for_u, for_v = self.linear.chunk(2, -1)
        linear_term = (for_u @ u.mT)[..., None] + (for_v @ v.mT)[:, :, None, :]
        return (super().forward(u, v) + linear_term).relu()


INTERACTIONS: dict[str, type[Cosine | Bilinear]] = {
    "tensor": TensorLayer,
    "cosine": Cosine,
    "bilinear": Bilinear,
}


def k_max(interaction: Tensor, mask: Tensor, k: int, width: int) -> tuple[Tensor, Tensor]:
    """The k largest real cells of each slice, and their flat positions, in `width` slots.

    A slot with no cell, because the matrix is small or k was lowered, is 0 at position -1.
    """
    flat = hide(interaction, mask[:, None]).flatten(2)
    values, cells = flat.topk(min(k, flat.shape[-1]))
    real = values > torch.finfo(values.dtype).min
    spare = (0, width - values.shape[-1])
    return F.pad(values.where(real, 0), spare), F.pad(cells.where(real, -1), spare, value=-1)


class MVLSTM(nn.Module):
    def __init__(self, config: MVLSTMConfig) -> None:
        super().__init__()
        self.config = config
        self.dropout = SequenceDropout(config.dropout)
        self.encoder = BiLSTM(config.vector_size, config.hidden)
        self.encoder.start_as_word_encoder()
        self.interaction = INTERACTIONS[config.form](config)
        self.dense = nn.Linear(self.interaction.slices * config.k, config.dense)
        self.output = nn.Linear(config.dense, 1)
        with torch.no_grad():  # start from "stronger matches score higher"
            self.dense.weight.abs_()
            self.output.weight.abs_()

    @property
    def controls(self) -> tuple[Control, ...]:
        both = ("question", "candidate")
        return (
            word_control(*both),
            Control(
                "interaction",
                translatable("Interaction"),
                translatable(
                    "Scales a cell, or a word's whole line, before the strongest cells are pooled."
                ),
                (Site("interaction", ("slice", *both)),),
                both,
                {"slice": self.interaction.slices},
                off="zero",
            ),
        )

    def forward(self, batch: Batch, probe: Probe = no_probe, k: int | None = None) -> Tensor:
        """One unsquashed score for each (question, candidate), (batch,)."""

        def encode(part: str, rows: Tensor) -> Tensor:
            words = probe(f"{part}_words", F.embedding(rows, batch.vectors))
            return probe(f"{part}_encoded", self.encoder(self.dropout(words), rows != 0))

        distinct, question_of = batch.questions.unique(dim=0, return_inverse=True)
        question = encode("question", distinct).index_select(0, question_of)
        candidate = encode("candidate", batch.passages).index_select(0, batch.passage_of)
        # (batch, slice, question, candidate)
        interaction = probe("interaction", self.interaction(question, candidate))
        mask = batch.question_mask[:, :, None] & batch.context_mask[:, None, :]
        pooled, cells = k_max(interaction, mask, k or self.config.k, self.config.k)
        probe("cells", cells)
        hidden = probe("hidden", self.dense(probe("pooled", pooled).flatten(1)).relu())
        return self.output(hidden).squeeze(-1)
