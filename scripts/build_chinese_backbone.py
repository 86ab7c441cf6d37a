"""Teach a multilingual sentence encoder to read Chinese one character at a time.

Usage: python scripts/build_chinese_backbone.py DATA_FOLDER OUT_FOLDER [DEVICE [TEACHER]]

The teacher knows that 土豆 is 马铃薯, but cuts Chinese into pieces of several characters, whereas
our pictures have a cell for each character. The student is a copy of it with a vocabulary of
characters. It learns to give each text the teacher's mean vector (as in Reimers and Gurevych
2020), and is saved as a BERT folder for `mrc train keyword-bert-zh --backbone`.
"""

import copy
import random
import re
import string
import sys
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import rjieba
import torch
from torch import Tensor, nn
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, BertTokenizer

from mrc_core.data.questions import load_questions
from mrc_core.models.parts.layers import masked_mean
from mrc_core.text.traditional import simplified_forms

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MARKERS = {"[PAD]": "<pad>", "[UNK]": "<unk>", "[CLS]": "<s>", "[SEP]": "</s>", "[MASK]": "<mask>"}
SIGNS = string.punctuation + "，。、；：？！（）《》“”‘’【】—…·～％"
LATIN_PIECES = 800
LONGEST = 40  # characters of a text
EPOCHS, BATCH, RATE = 4, 1024, 3e-4
HAN = re.compile("[一-鿿]")


def read_texts(data: Path) -> list[str]:
    """Questions, news titles and Wikipedia's clauses, and each word of them alone."""
    texts = set()
    for name in ("zh-pairs-train", "zh-pairs-unlabelled", "corpus-zh-thucnews"):
        table = pd.read_json(data / f"matching/{name}.jsonl.gz", lines=True, dtype=False)
        texts.update(table.filter(like="text").to_numpy().ravel())
    for name in ("cmrc2018-train", "drcd-simplified-train"):
        questions = load_questions(data / f"reading/{name}.json.gz").examples
        for passage in {question.context for question in questions}:
            texts.update(re.split("[，。；]", passage))
    texts.update([word for text in texts for word in rjieba.cut(text)])
    return sorted({text.lower() for text in texts if text.strip() and len(text) <= LONGEST})


def starting_rows(tokenizer: Any, encoded: Sequence[list[int]], texts: list[str]) -> dict[str, int]:
    """Each piece of the student's vocabulary, and the teacher's row that it starts from."""
    index = tokenizer.get_vocab()
    rows = {ours: index[theirs] for ours, theirs in MARKERS.items()}
    characters = {*filter(HAN.fullmatch, index), *HAN.findall("".join(texts))}
    for character in [*SIGNS, *sorted(characters - simplified_forms().keys())]:
        rows[character] = index.get(unicodedata.normalize("NFKC", character), rows["[UNK]"])
    used = Counter(row for text in encoded for row in text)
    pieces = tokenizer.convert_ids_to_tokens([row for row, _ in used.most_common()])
    latin = [piece for piece in pieces if re.fullmatch("▁?[a-z0-9]+", piece)][:LATIN_PIECES]
    for piece in [*string.ascii_lowercase, *string.digits, *latin]:
        rows.setdefault(piece.removeprefix("▁"), index[piece])
        rows.setdefault("##" + piece.removeprefix("▁"), index[piece])
    return rows


def padded(encoded: Sequence[list[int]], device: str) -> tuple[Tensor, Tensor]:
    """The rows as one tensor, and the mask of what is not padding."""
    width = max(map(len, encoded))
    ids = torch.tensor([row + [-1] * (width - len(row)) for row in encoded], device=device)
    return ids.clamp(min=0), ids >= 0


def mean_vectors(model: Any, ids: Tensor, mask: Tensor) -> Tensor:
    with torch.autocast(ids.device.type, torch.bfloat16):
        return masked_mean(model(ids, mask).last_hidden_state.float(), mask)


def distil(student: Any, batches: list[tuple[Tensor, Tensor, Tensor]]) -> None:
    """Train on batches of ids, mask and the teacher's vectors."""
    optimizer = torch.optim.AdamW(student.parameters(), RATE, fused=True)
    steps = EPOCHS * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, steps, pct_start=0.05)
    rng = random.Random(0)
    for _ in range(EPOCHS):
        for ids, mask, target in tqdm(rng.sample(batches, len(batches)), mininterval=5):
            vectors = mean_vectors(student, ids, mask)
            optimizer.zero_grad()
            nn.functional.mse_loss(vectors, target, reduction="sum").div(len(ids)).backward()
            nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        print(f"Cosine with the teacher: {torch.cosine_similarity(vectors, target).mean():.3f}")


def main(data: str, out: str, device: str = "cpu", source: str = TEACHER) -> None:
    texts = read_texts(Path(data))
    random.Random(0).shuffle(texts)
    texts.sort(key=len)
    teacher = AutoModel.from_pretrained(source).to(device).eval()
    tokenizer = AutoTokenizer.from_pretrained(source)
    by_piece = tokenizer(texts)["input_ids"]
    rows = starting_rows(tokenizer, by_piece, texts)
    vocabulary = {piece: row for row, piece in enumerate(rows)}
    by_character = BertTokenizer(vocabulary)(texts)["input_ids"]

    student = copy.deepcopy(teacher)
    table = teacher.get_input_embeddings().weight.detach()[list(rows.values())]
    student.set_input_embeddings(nn.Embedding.from_pretrained(table, freeze=False))
    batches = []
    with torch.no_grad():
        for first in range(0, len(texts), BATCH):
            target = mean_vectors(teacher, *padded(by_piece[first : first + BATCH], device))
            batches.append((*padded(by_character[first : first + BATCH], device), target))
    distil(student, batches)

    # A Traditional character gets the row of its Simplified form, so that both read alike.
    twins = {old: vocabulary[new] for old, new in simplified_forms().items() if new in vocabulary}
    stored = vocabulary | twins
    table = student.get_input_embeddings().weight.detach()[list(stored.values())]
    student.set_input_embeddings(nn.Embedding.from_pretrained(table))
    student.config.vocab_size = len(stored)
    student.save_pretrained(out)
    BertTokenizer({piece: row for row, piece in enumerate(stored)}).save_pretrained(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
