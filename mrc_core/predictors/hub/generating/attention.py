"""A generator's attention to its prompt, recorded and edited one row at a time.

`output_attentions` would hold a prompt-by-prompt matrix for every head. Only the last row of each
step wrote anything, so the attention function is replaced by one that keeps that row alone. Rows
that have to be spelled out are taken in blocks, and nothing square is ever held.

The layers that are watched are those in which the answer attends to the prompt: cross-attention in
an encoder-decoder, and self-attention in a decoder-only model.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from mrc_core.work import pause

_NAME = "mrc_generator"
_BLOCK_ROWS = 128


class Watch:
    """One call's view of the attention. Its columns are the prompt's pieces, and one more that
    stands for all of the answer so far.

    Attributes:
        factors: (layer, head, column), by which weights are multiplied before they are made to sum
            to one again. None if nothing is edited.
        rows: For each layer, one (head, column) tensor for each step.
    """

    def __init__(self, prompt_pieces: int, layers: int, factors: Tensor | None = None) -> None:
        self.prompt_pieces = prompt_pieces
        self.factors = factors
        self.rows: list[list[Tensor]] = [[] for _ in range(layers)]

    def columns(self, layer: int, keys: int, sees_answer: bool) -> Tensor:
        """The column of each key. A sliding window has only the latest keys."""
        written = len(self.rows[layer]) if sees_answer else 0
        length = max(self.prompt_pieces + written, keys)
        return torch.arange(length - keys, length).clamp(max=self.prompt_pieces)

    def record(self, layer: int, columns: Tensor, row: Tensor) -> None:
        totals = torch.zeros(len(row), self.prompt_pieces + 1)
        self.rows[layer].append(totals.index_add_(1, columns, row.detach().cpu()))

    def attention(self) -> Tensor:
        """(layer, head, step, column)."""
        return torch.stack([torch.stack(steps, 1) for steps in self.rows])


_watch: ContextVar[Watch | None] = ContextVar("generator_watch", default=None)
_calls: ContextVar[list[Any] | None] = ContextVar("generator_calls", default=None)


@contextmanager
def watching(watch: Watch | None) -> Iterator[None]:
    """Within it, this thread's passes are edited and recorded by `watch`."""
    before = _watch.set(watch)
    try:
        yield
    finally:
        _watch.reset(before)


class DistanceBias:
    """The position bias of T5's encoder. It depends only on how far apart two pieces are, so one
    value for each distance stands in for the square that transformers would build."""

    def __init__(self, module: Any, length: int) -> None:
        backwards = module.compute_bias(length, 1)[0, :, :, 0].flip(-1)
        forwards = module.compute_bias(1, length)[0, :, 0, 1:]
        self.length = length
        self.last_row_first = torch.cat([backwards, forwards], -1).unfold(1, length, 1)

    def rows(self, rows: slice) -> Tensor:
        first, stop = self.length - rows.stop, self.length - rows.start
        return torch.as_tensor(self.last_row_first[None, :, first:stop].flip(2))


def _give_distance_bias(module: Any, args: Any, settings: dict[str, Any]) -> Any:
    return args, settings | {"position_bias": DistanceBias(module, args[0].shape[1])}


def _weights(
    query: Tensor, key: Tensor, rows: slice, mask: Tensor | None, settings: dict[str, Any]
) -> Tensor:
    """Softmax of the scaled dot products, for some rows. Heads in a group share their keys."""
    block = query[:, :, rows] * (settings["scaling"] or query.shape[-1] ** -0.5)
    grouped = block.reshape(*key.shape[:2], -1, block.shape[-1])
    scores = (grouped @ key.mT).view(*block.shape[:3], -1)
    if cap := settings.get("softcap"):
        scores = torch.tanh(scores / cap) * cap
    bias = settings.get("position_bias")
    if bias is not None:
        scores += bias.rows(rows) if isinstance(bias, DistanceBias) else bias[:, :, rows]
    if mask is not None:
        scores = scores.masked_fill(~mask[:, :, rows], -torch.inf)
    elif settings["is_causal"] and query.shape[2] > 1:
        later = torch.arange(key.shape[2]) > torch.arange(rows.start, rows.stop)[:, None]
        scores = scores.masked_fill(later.to(scores.device), -torch.inf)
    return scores.softmax(-1)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **settings: Any
) -> tuple[Tensor, None]:
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    count = query.shape[2]
    if (calls := _calls.get()) is not None:
        calls.append((module, query.shape[1], count, key.shape[2]))
    if count > 1:
        pause()  # a long prompt can be cancelled between layers
    settings.setdefault("scaling", None)
    if settings.get("is_causal") is None:
        settings["is_causal"] = getattr(module, "is_causal", True)
    layer = getattr(module, "mrc_layer", None)
    watch = None if layer is None else _watch.get()
    factors = None
    if watch and layer is not None:
        columns = watch.columns(layer, key.shape[2], settings["is_causal"])
        if watch.factors is not None:
            factors = watch.factors[layer][:, None, columns].to(query.device)

    # The fused kernel gives no weights. It takes the rows whose weights nobody needs.
    unusual = settings.get("softcap") or isinstance(settings.get("position_bias"), DistanceBias)
    parts = []
    first = 0
    if factors is None and not unusual and (watch is None or count > 1):
        fused, _ = sdpa_attention_forward(module, query, key, value, mask, **settings)
        if watch is None:
            return fused, None
        first = count - 1
        parts.append(fused[:, :first])
    for start in range(first, count, _BLOCK_ROWS):
        rows = slice(start, min(start + _BLOCK_ROWS, count))
        weights = _weights(query, key, rows, mask, settings)
        if factors is not None:  # a row that was emptied stays zero
            weights = F.normalize(weights * factors, p=1, dim=-1, eps=1e-30)
        grouped = weights.reshape(*value.shape[:2], -1, value.shape[2])
        parts.append((grouped @ value).view(*weights.shape[:3], -1).transpose(1, 2))
    if watch and layer is not None:
        watch.record(layer, columns, weights[0, :, -1])
    return torch.cat(parts, 1), None


@torch.no_grad()
def attach(model: Any, run: Callable[[], Tensor], prompt_pieces: int) -> tuple[int, int]:
    """Switch a model to our function, and give its numbers of watched layers and heads.

    `run` gives the logits for a short answer to a prompt of `prompt_pieces`. A family that
    bypasses the function, or computes something else with it, is left as it was, and gives (0, 0).
    """
    from transformers import AttentionInterface, AttentionMaskInterface, masking_utils

    AttentionInterface.register(_NAME, _attend)
    AttentionMaskInterface.register(_NAME, masking_utils.sdpa_mask)
    expected = run()
    hooks = []
    calls: list[Any] = []
    before = _calls.set(calls)
    try:
        model.set_attn_implementation(_NAME)
        if model.config.model_type in ("t5", "mt5"):
            first = model.get_encoder().block[0].layer[0].SelfAttention
            hooks.append(first.register_forward_pre_hook(_give_distance_bias, with_kwargs=True))
        run()
        watched = [
            (module, heads)
            for module, heads, queries, keys in calls
            if not model.config.is_encoder_decoder or queries != keys == prompt_pieces
        ]
        for layer, (module, _) in enumerate(watched):
            module.mrc_layer = layer
        [heads] = {heads for _, heads in watched}
        watch = Watch(
            prompt_pieces, len(watched), torch.ones(len(watched), heads, prompt_pieces + 1)
        )
        with watching(watch):
            spelled_out = run()
        once_each = all(len(steps) == 1 for steps in watch.rows)
        if once_each and all(torch.allclose(z, expected, atol=1e-3) for z in (spelled_out, run())):
            return len(watched), heads
    except Exception:  # each family refuses in its own way
        pass
    finally:
        _calls.reset(before)
    for hook in hooks:
        hook.remove()
    model.set_attn_implementation("eager")
    return 0, 0
