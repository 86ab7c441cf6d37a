"""One or two texts as a model's input, and the user's words that its pieces stand for.

Texts go to the tokenizer exactly as they were typed, and are cut as the sentence-transformers
library cuts them. That is what keeps the scores equal to the library's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokenizers import Encoding, normalizers
from torch import Tensor

from mrc_core.predictors.hub.pieces import Alignment, PrivateTokenizer
from mrc_core.text import Token, covering, has_text, tokenize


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
        touched = [
            [piece] if piece.part == "special" else _words_under(piece, tokens[piece.part])
            for piece in self._stretches()
        ]
        return Alignment.of(touched)


def _words_under(piece: Token, words: tuple[Token, ...]) -> Sequence[Token]:
    """A piece that is only white space goes with the word after it."""
    if touched := covering(words, piece.start, piece.end):
        return words[touched.start : touched.stop]
    return [next((word for word in words if word.start >= piece.start), words[-1])]


class SequenceEncoder(PrivateTokenizer):
    def __init__(self, tokenizer: Any, limit: int, lower_case: bool) -> None:
        super().__init__(tokenizer)
        self.limit = limit
        self._backend.enable_truncation(
            limit, strategy="longest_first", direction=tokenizer.truncation_side
        )
        if lower_case:
            steps = [normalizers.Lowercase(), self._backend.normalizer]
            self._backend.normalizer = normalizers.Sequence([s for s in steps if s is not None])

    def encode(self, texts: Mapping[str, str], prompt: str = "") -> Encoded:
        first, *second = texts.values()
        encoding = self._backend.encode(prompt + first, second[0] if second else None)
        return Encoded(encoding, texts, len(prompt), len(encoding) >= self.limit)

    def pad(self, sequences: Sequence[Encoded]) -> dict[str, Tensor]:
        encodings = [sequence.encoding for sequence in sequences]
        return self._padded([each.ids for each in encodings], [each.type_ids for each in encodings])

    def unknown_pieces(self, sequence: Encoded) -> int:
        return int(sequence.encoding.ids.count(self.unknown))
