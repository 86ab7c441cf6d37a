"""One or two texts as a model's input, and the user's words that its pieces stand for.

Texts go to the tokenizer exactly as they were typed, and are cut as the sentence-transformers
library cuts them. That is what keeps the scores equal to the library's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from tokenizers import Encoding, Tokenizer, normalizers
from torch import Tensor

from mrc_core.text import Token, covering, has_text, tokenize


@dataclass(frozen=True)
class Alignment:
    """The words and markers that a sequence holds, in order."""

    words: tuple[Token, ...]
    shares: Tensor  # (piece, word): each piece is shared evenly among the words that it touches
    labels: tuple[Token, ...]  # for each piece, the stretch of text that it stands for


@dataclass(frozen=True)
class Encoded:
    """One sequence of word pieces. `texts` holds its one or two texts, by their part."""

    encoding: Encoding
    texts: Mapping[str, str]
    prompt_length: int  # the characters that were put before the first text
    is_full: bool

    def __len__(self) -> int:
        return len(self.encoding)

    @property
    def key(self) -> tuple[int, ...]:
        """Sequences with equal keys are the same to the model."""
        return (*self.encoding.ids, *self.encoding.type_ids)

    def _stretches(self) -> list[Token]:
        """Each piece's characters in its text. A marker or a piece of the prompt has none."""
        parts = list(self.texts)
        encoding = self.encoding
        stretches = []
        for piece, side, (start, end) in zip(
            encoding.tokens, encoding.sequence_ids, encoding.offsets, strict=True
        ):
            shift = self.prompt_length if side == 0 else 0
            if side is None or (shift and end <= shift):
                stretches.append(Token(piece, 0, 0, "special"))
            else:
                stretches.append(Token(piece, max(start - shift, 0), end - shift, parts[side]))
        return stretches

    def cut_parts(self) -> list[str]:
        """The texts whose end did not fit."""
        if not self.is_full:
            return []
        ends = {stretch.part: stretch.end for stretch in self._stretches()}
        return [part for part, text in self.texts.items() if has_text(text[ends.get(part, 0) :])]

    def aligned(self) -> Alignment:
        tokens = {part: tokenize(text, part) for part, text in self.texts.items()}
        columns: dict[tuple[Token, int], int] = {}  # markers repeat, so their place is in the key
        touched_columns = []
        labels = []
        for place, stretch in enumerate(self._stretches()):
            if stretch.part == "special":
                keys = [(stretch, place)]
            else:
                keys = [(word, 0) for word in _words_under(stretch, tokens[stretch.part])]
            touched_columns.append([columns.setdefault(key, len(columns)) for key in keys])
            labels.append(replace(keys[0][0], end=keys[-1][0].end))
        shares = torch.zeros(len(self), len(columns))
        for place, touched in enumerate(touched_columns):
            shares[place, touched] = 1 / len(touched)
        return Alignment(tuple(word for word, _ in columns), shares, tuple(labels))


def _words_under(piece: Token, words: tuple[Token, ...]) -> Sequence[Token]:
    """A piece that is only white space goes with the word after it."""
    if touched := covering(words, piece.start, piece.end):
        return words[touched.start : touched.stop]
    return [next((word for word in words if word.start >= piece.start), words[-1])]


class SequenceEncoder:
    """A private copy of a model's tokenizer that is never reconfigured, so threads can share it."""

    def __init__(self, tokenizer: Any, limit: int, lower_case: bool) -> None:
        self.limit = limit
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.enable_truncation(
            limit, strategy="longest_first", direction=tokenizer.truncation_side
        )
        if lower_case:
            steps = [normalizers.Lowercase(), self._backend.normalizer]
            self._backend.normalizer = normalizers.Sequence([s for s in steps if s is not None])
        self._padding = tokenizer.pad_token_id or 0
        self._unknown = tokenizer.unk_token_id
        self._with_segments = "token_type_ids" in tokenizer.model_input_names

    def encode(self, texts: Mapping[str, str], prompt: str = "") -> Encoded:
        first, *second = texts.values()
        encoding = self._backend.encode(prompt + first, second[0] if second else None)
        return Encoded(encoding, texts, len(prompt), len(encoding) >= self.limit)

    def pad(self, sequences: Sequence[Encoded]) -> dict[str, Tensor]:
        width = max(map(len, sequences))

        def padded(rows: Sequence[list[int]], filler: int) -> Tensor:
            return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

        encodings = [sequence.encoding for sequence in sequences]
        inputs = {
            "input_ids": padded([encoding.ids for encoding in encodings], self._padding),
            "attention_mask": padded([encoding.attention_mask for encoding in encodings], 0),
        }
        if self._with_segments:
            inputs["token_type_ids"] = padded([encoding.type_ids for encoding in encodings], 0)
        return inputs

    def knows(self, word: str) -> bool:
        ids = self._backend.encode(f" {word}", add_special_tokens=False).ids
        return len(ids) == 1 and ids[0] != self._unknown

    def unknown_pieces(self, sequence: Encoded) -> int:
        return int(sequence.encoding.ids.count(self._unknown))
