"""Between a transformer's word pieces and the user's whole words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor

from mrc_core.text import Token, respelled


def merge_attention(attention: Tensor, shares: Tensor) -> Tensor:
    """(..., piece, piece) to (..., word, word), given each piece's share in each word.

    A word receives the sum of what its pieces receive, and attends as they do on average, so
    rows that summed to one still do.
    """
    return (shares / shares.sum(0)).T @ (attention @ shares)


@dataclass(frozen=True)
class Pieces:
    """A text's pieces, each with the first and last word it touches: one piece can hold several."""

    ids: list[int]
    first_word: NDArray[np.intp]
    last_word: NDArray[np.intp]
    cut: bool = False

    def first(self, count: int) -> "Pieces":
        cut = count < len(self.ids)
        return Pieces(self.ids[:count], self.first_word[:count], self.last_word[:count], cut)


@dataclass(frozen=True)
class Row:
    """One input of the model, and where in it each part is."""

    ids: list[int]
    segments: list[int]
    question: range
    passage: range
    null: int  # the marker whose logits mean "no answer"


@dataclass(frozen=True)
class Alignment:
    """The words and markers that one input of a model holds, in order."""

    words: tuple[Token, ...]
    shares: Tensor  # (piece, word): each piece is shared evenly among the words that it touches
    labels: tuple[Token, ...]  # for each piece, the stretch of text that it stands for

    @classmethod
    def of(cls, touched: Sequence[Sequence[Token]]) -> "Alignment":
        """From the words that each piece touches. A marker touches one "special" token."""
        columns: dict[tuple[Token, int], int] = {}  # markers repeat, so their place is in the key
        places = []
        for place, words in enumerate(touched):
            keys = [(word, place if word.part == "special" else 0) for word in words]
            places.append([columns.setdefault(key, len(columns)) for key in keys])
        shares = torch.zeros(len(touched), len(columns))
        for row, chosen in zip(shares, places, strict=True):
            row[chosen] = 1 / len(chosen)
        labels = tuple(replace(words[0], end=words[-1].end) for words in touched)
        return cls(tuple(word for word, _ in columns), shares, labels)


def backend_copy(tokenizer: Any) -> Tokenizer:
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_truncation()
    backend.no_padding()
    return backend


class PrivateTokenizer:
    """A copy of a model's tokenizer that is never reconfigured, so threads can share it."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = backend_copy(tokenizer)
        self._padding = tokenizer.pad_token_id or 0
        self._with_segments = "token_type_ids" in tokenizer.model_input_names
        self.unknown: int = -1 if tokenizer.unk_token_id is None else tokenizer.unk_token_id

    def pieces_of(self, text: str) -> list[int]:
        """A text's pieces, without markers."""
        return list(self._backend.encode(text, add_special_tokens=False).ids)

    def knows(self, word: str) -> bool:
        ids = self.pieces_of(f" {word}")
        return len(ids) == 1 and ids[0] != self.unknown

    def _padded(self, ids: Sequence[list[int]], segments: Sequence[list[int]]) -> dict[str, Tensor]:
        width = max(map(len, ids))

        def padded(rows: Sequence[list[int]], filler: int) -> Tensor:
            return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

        inputs = {
            "input_ids": padded(ids, self._padding),
            "attention_mask": padded([[1] * len(row) for row in ids], 0),
        }
        if self._with_segments:
            inputs["token_type_ids"] = padded(segments, 0)
        return inputs


class PieceSplitter(PrivateTokenizer):
    """Makes an extractive reader's input from a question and a window of a passage."""

    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer)
        self._backend.encode_special_tokens = True  # a typed "[SEP]" stays text
        self._null = tokenizer.cls_token_id
        self._question_side = int(tokenizer.padding_side == "left")  # XLNet reads it second
        # Where the model puts its markers, read off one small pair.
        sample = self._backend.encode("a", "b")
        sides = [
            None if special else side
            for special, side in zip(sample.special_tokens_mask, sample.sequence_ids, strict=True)
        ]
        self._template = [
            (side, sample.ids[i], sample.type_ids[i])
            for i, side in enumerate(sides)
            if side is None or side not in sides[:i]
        ]
        self.markers = sides.count(None)

    def split(self, text: str, tokens: Sequence[Token], breaks: Sequence[int] = ()) -> Pieces:
        """The pieces of `tokens`. Text left out at a break is replaced by one space."""
        text, tokens = respelled(text, tokens)
        stretches: list[str] = []
        starts: list[int] = []
        length = 0
        for first, stop in pairwise([0, *breaks, len(tokens)]):
            starts += [token.start - tokens[first].start + length for token in tokens[first:stop]]
            stretches.append(text[tokens[first].start : tokens[stop - 1].end])
            length += len(stretches[-1]) + 1
        encoded = self._backend.encode(" ".join(stretches), add_special_tokens=False)
        offsets = np.array(encoded.offsets, dtype=int).reshape(-1, 2)
        ends = np.add(starts, [len(token.text) for token in tokens])
        # A piece that is only white space goes with the word after it.
        first_word = np.searchsorted(ends, offsets[:, 0], side="right").clip(max=len(tokens) - 1)
        last_word = np.maximum(np.searchsorted(starts, offsets[:, 1]) - 1, first_word)
        return Pieces(encoded.ids, first_word, last_word)

    def join(self, question: list[int], passage: list[int]) -> Row:
        ids: list[int] = []
        segments: list[int] = []
        places = {}
        for side, marker, segment in self._template:
            if side is None:
                part = [marker]
            elif side == self._question_side:
                part = question
            else:
                part = passage
            places[side] = range(len(ids), len(ids) + len(part))
            ids += part
            segments += [segment] * len(part)
        null = ids.index(self._null) if self._null in ids else 0
        return Row(
            ids, segments, places[self._question_side], places[1 - self._question_side], null
        )

    def pad(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        return self._padded([row.ids for row in rows], [row.segments for row in rows])

    def sample_rows(self) -> list[Row]:
        """A short row and a longer one, to try a model on."""
        short, long = self.pieces_of("a b c"), self.pieces_of("a b c d e f g h i")
        return [self.join(short, short), self.join(short, long)]

    def name_of(self, piece: int) -> str:
        return str(self._backend.id_to_token(piece))

    def unknown_share(self, pieces: Pieces) -> float:
        return pieces.ids.count(self.unknown) / len(pieces.ids)
