"""Chinese characters for an English model, from the input embeddings of a multilingual one.

The two tables share some thousands of English words. The rotation that best carries one table's
rows for those words onto the other's (orthogonal Procrustes) carries the characters too, so that
狗 lands near "dog", and a trained English model can go on learning in Chinese.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.predictors.hub.opening import load_pretrained
from mrc_core.text.traditional import simplified_forms

Table = NDArray[np.float32]

_WORD_START = "▁"  # SentencePiece's mark on a piece that begins a word
_FEWEST_SHARED_WORDS = 20
_SIGNS = {
    ",": "，、", ".": "。", ";": "；", ":": "：", "?": "？", "!": "！", "(": "（", ")": "）",
    '"': "《》「」『』“”", "'": "‘’", "[": "【", "]": "】", "-": "—", "~": "～", "%": "％",
}  # fmt: skip
_ASCII_TWINS = {sign: twin for twin, signs in _SIGNS.items() for sign in signs}


def _is_han(piece: str) -> bool:
    return len(piece) == 1 and unicodedata.name(piece, "").startswith("CJK UNIFIED")


def unit(rows: Table) -> Table:
    """The rows, or one row, at length one."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)


def directions(rows: Table) -> Table:
    """The rows centred on their mean, at length one."""
    return unit(rows - rows.mean(0))


def _source_rows(source: str) -> dict[str, Table]:
    """A multilingual model's embedding of each whole word and of each Chinese character."""
    model, tokenizer, _ = load_pretrained(source, "AutoModel")
    table = model.get_input_embeddings().weight.detach().numpy()
    pieces = sorted(tokenizer.get_vocab().items())
    marks_word_starts = any(piece.startswith(_WORD_START) for piece, _ in pieces)
    rows: dict[str, Table] = {}
    for piece, row in pieces:
        text = piece.removeprefix(_WORD_START)
        if _is_han(text):
            rows.setdefault(text, table[row])
        elif piece.startswith(_WORD_START) or not marks_word_starts:
            rows[text] = table[row]
    return rows


def carried(rows: Table, theirs: Table, ours: Table) -> Table:
    """The directions of `rows` under the rotation that best carries `theirs` onto `ours`."""
    left, _, right = np.linalg.svd(directions(theirs).T @ directions(ours), full_matrices=False)
    return directions(directions(rows) @ left @ right)


def placed_among(ours: Table, unit_rows: Table) -> Table:
    """Rows of length one, moved to the centre of `ours` and given its typical length."""
    centre = ours.mean(0)
    return centre + np.linalg.norm(ours - centre, axis=1).mean() * unit_rows


def grafted(vocabulary: Sequence[str], table: Table, source: str) -> tuple[list[str], Table]:
    """The vocabulary and table with Chinese characters and punctuation added.

    A Traditional character gets the row of its Simplified form, so that both read alike.
    """
    rows = dict(zip(vocabulary, table, strict=True))
    foreign = _source_rows(source)
    shared = [w for w in vocabulary if w in foreign and w.isascii() and w.isalpha() and len(w) > 1]
    characters = [piece for piece in foreign if _is_han(piece)]
    if len(shared) < _FEWEST_SHARED_WORDS or not characters:
        raise InputError(
            f"--graft needs a model that knows English and Chinese; {source} does not."
        )
    ours = np.stack([rows[word] for word in shared])
    theirs = np.stack([foreign[word] for word in shared])
    mapped = carried(np.stack([foreign[piece] for piece in characters]), theirs, ours)
    rows.update(zip(characters, placed_among(ours, mapped), strict=True))
    for piece, twin in (simplified_forms() | _ASCII_TWINS).items():
        if twin in rows:
            rows[piece] = rows[twin]
    return list(rows), np.stack(list(rows.values())).astype(np.float32)
