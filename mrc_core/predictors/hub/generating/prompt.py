"""A question and a passage as a generator's word pieces, and the way back to the user's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mrc_core.errors import InputError
from mrc_core.language import Message, translatable
from mrc_core.predictors.hub.opening import first_line
from mrc_core.predictors.hub.pieces import PrivateTokenizer, backend_copy
from mrc_core.text import Token, check_text, plain_words
from mrc_core.text.passages import passage_extents

MAX_TEMPLATE_CHARACTERS = 4_000
QUESTION_ALONE = "{question}"
ENCODER_DECODER_TEMPLATE = "{passage}\n\nAnswer this question based on the article: {question}"
CHAT_TEMPLATE = (
    "Extract the answer from the text. Output only the answer.\n\n"
    "Text: {passage}\n\nQuestion: {question}\nAnswer:"
)
CONTINUATION_TEMPLATE = "Passage: {passage}\n\nQuestion: {question}\nAnswer:"

_SLOT = re.compile(r"(\{question\}|\{passage\}|\{context\})")
_OPEN_THOUGHT = re.compile(r"<([\w:]*(?:think|thought)\w*)>\s*$")
_THOUGHT = re.compile(r"\s*(<[\w:|]*(think|thought)[\w|]*>|\[THINK\]|<\|channel\|>\s*analysis)")
_MARKER = Token("", 0, 0, "special")


def check_template(template: str) -> None:
    """Any other braces are plain text, so a prompt may ask for JSON."""
    check_text(template, translatable("prompt"), MAX_TEMPLATE_CHARACTERS)
    slots = [slot.replace("context", "passage") for slot in _SLOT.findall(template)]
    for part in (Message("passage"), Message("question")):
        slot = f"{{{part}}}"
        if slots.count(slot) != 1:
            raise InputError(
                "The prompt must hold {slot} once, where the {part} is to go; it holds it {count} "
                "times.",
                slot=slot,
                part=part,
                count=slots.count(slot),
            )


@dataclass(frozen=True)
class Prompt:
    """What a generator reads. `words` are the passage's and the question's, in the prompt's order.

    A piece touches the words in its range of `touched`; a piece of the template touches none.
    """

    text: str
    ids: list[int]
    words: tuple[Token, ...]
    touched: tuple[range, ...]

    def labels(self) -> list[Token]:
        """For each piece, the stretch of the user's text that it stands for."""
        return [
            replace(self.words[words[0]], end=self.words[words[-1]].end) if words else _MARKER
            for words in self.touched
        ]

    def shares(self, part: str) -> Tensor:
        """Sparse (word of one text, piece): a piece is shared equally by the words it touches."""
        places = [i for i, word in enumerate(self.words) if word.part == part]
        cells = [
            (word - places[0], piece, 1 / len(words))
            for piece, words in enumerate(self.touched)
            for word in words
            if self.words[word].part == part
        ]
        table = torch.tensor(cells, dtype=torch.float32).reshape(-1, 3).T
        size = (len(places), len(self.ids))
        return torch.sparse_coo_tensor(table[:2].long(), table[2], size, check_invariants=True)


def _spelled(text: str, tokens: Sequence[Token]) -> list[tuple[str, Token | None]]:
    """The tokens in plain spelling and the gaps between them. Left-out text leaves one space."""
    passage_starts = [start for start, _ in passage_extents(text)]
    passages = np.searchsorted(passage_starts, [token.start for token in tokens], side="right")
    gaps = [""]
    for i, (before, after) in enumerate(pairwise(tokens)):
        gap = text[before.end : after.start]
        if passages[i] != passages[i + 1]:
            gap = "\n\n"
        elif gap.strip():
            gap = " "
        gaps.append(gap)
    words = plain_words([token.text for token in tokens])
    stretches: list[tuple[str, Token | None]] = []
    for gap, word, token in zip(gaps, words, tokens, strict=False):  # no tokens, but one gap
        stretches += [(gap, None), (word, token)]
    return stretches


class Prompter(PrivateTokenizer):
    """Builds a generator's prompts, and reads the pieces that it writes."""

    def __init__(self, tokenizer: Any, is_encoder_decoder: bool) -> None:
        super().__init__(tokenizer)
        self.tokenizer = tokenizer
        self._with_markers = backend_copy(tokenizer)
        self._backend.encode_special_tokens = True  # a typed "<|im_end|>" stays text
        added = self._with_markers.get_added_tokens_decoder()
        self.markers = {piece: token.content for piece, token in added.items() if token.special}
        self.is_chat = bool(tokenizer.chat_template)
        self._continues_text = not self.is_chat and not is_encoder_decoder
        if self.is_chat:
            self.default_template = CHAT_TEMPLATE
        elif is_encoder_decoder:
            self.default_template = ENCODER_DECODER_TEMPLATE
        else:
            self.default_template = CONTINUATION_TEMPLATE

    def build(
        self,
        template: str,
        question: str,
        question_tokens: Sequence[Token],
        context: str,
        context_tokens: Sequence[Token],
    ) -> Prompt:
        """Fill the template with these tokens, which may be only some of the passage's."""
        stretches: list[tuple[str, Token | None]] = []
        for part in _SLOT.split(template.strip()):
            if part == "{question}":
                stretches += _spelled(question, question_tokens)
            elif _SLOT.fullmatch(part):
                stretches += _spelled(context, context_tokens)
            else:
                stretches.append((part, None))
        message = "".join(text for text, _ in stretches)
        before, after = self.around()
        ids, offsets = self._encode(before, message, after)

        ends = len(before) + np.cumsum([len(text) for text, _ in stretches])
        starts = ends - [len(text) for text, _ in stretches]
        is_word = [token is not None for _, token in stretches]
        words = tuple(token for _, token in stretches if token is not None)
        firsts = np.searchsorted(ends[is_word], offsets[:, 0], side="right")
        stops = np.searchsorted(starts[is_word], offsets[:, 1])
        touched = []
        for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True):
            between_words = 0 < first < len(words) and words[first - 1].part == words[first].part
            if stop <= first and between_words:  # white space goes with the word after it
                stop = first + 1
            touched.append(range(first, stop))
        return Prompt(before + message + after, ids, words, tuple(touched))

    def around(self) -> tuple[str, str]:
        """What the chat template puts before and after the user's message, with thinking off."""
        if not self.is_chat:
            return "", ""
        stand_in = "\ue000message\ue000"
        try:
            chat = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": stand_in}],
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
                thinking=False,
            )
            before, after = chat.split(stand_in)
        except Exception as error:  # a template may raise anything
            cause = first_line(error)
            raise InputError(
                "The model's chat template takes no message ({cause}).", cause=cause
            ) from error
        if opened := _OPEN_THOUGHT.search(after):  # some templates have no switch for it
            after += f"\n</{opened[1]}>\n\n"
        return before, after

    def is_thinking(self, pieces: Sequence[int]) -> bool:
        """True if an answer so far opens a block of thought."""
        return bool(_THOUGHT.match(self.tokenizer.decode(list(pieces))))

    def ends_line(self, pieces: Sequence[int]) -> bool:
        """A base model goes on with its text for ever, so its answer is its first line."""
        return self._continues_text and "\n" in self.decode(pieces).lstrip()

    def answer(self, pieces: Sequence[int]) -> str:
        text = self.decode(pieces).strip()
        return text.partition("\n")[0].strip() if self._continues_text else text

    def _encode(self, before: str, message: str, after: str) -> tuple[list[int], Any]:
        """The pieces, and the characters of each. A chat template brings its own markers."""
        if not self.is_chat:
            encodings = [(0, self._backend.encode(message))]
        elif any(marker in message for marker in self.markers.values()):
            last = len(before) + len(message)
            encodings = [
                (0, self._with_markers.encode(before, add_special_tokens=False)),
                (len(before), self._backend.encode(message, add_special_tokens=False)),
                (last, self._with_markers.encode(after, add_special_tokens=False)),
            ]
        else:
            whole = before + message + after
            encodings = [(0, self._with_markers.encode(whole, add_special_tokens=False))]
        ids = [piece for _, encoding in encodings for piece in encoding.ids]
        offsets = [
            (shift + start, shift + end)
            for shift, encoding in encodings
            for start, end in encoding.offsets
        ]
        return ids, np.array(offsets, dtype=int).reshape(-1, 2)

    def decode(self, ids: Sequence[int]) -> str:
        return str(self.tokenizer.decode(list(ids), skip_special_tokens=True))
