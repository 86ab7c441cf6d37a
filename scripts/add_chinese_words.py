"""Give a Chinese matcher that reads characters a vector for each common word.

Usage: python scripts/add_chinese_words.py MATCHER_FOLDER DATA_FOLDER OUT_FOLDER

Characters alone cannot show that 土豆 is 马铃薯. A word's vector starts as a multilingual model's
embedding of it, rotated onto the matcher's English words, plus the word's own characters. Listed
synonyms are then drawn together (retrofitting: Faruqui et al. 2015, arXiv 1411.4166). The matcher
has to be trained further before it reads the new vectors well.
"""

import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import rjieba
import torch

from everyday.blocks import read_blocks
from everyday.pairs import Thesaurus
from mrc_core.files import read_stored, write_stored
from mrc_core.models.parts.checkpoint import WEIGHTS, load_tensors, read_lines, save_tensors
from mrc_core.predictors.hub.opening import load_pretrained
from mrc_core.predictors.hub.pairs import LONGEST_PIECE
from mrc_core.text import is_unspaced
from mrc_core.text.traditional import simplified
from mrc_core.training.graft import Table, carried, directions, placed_among, unit

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CORPORA = ("corpus-zh-thucnews", "zh-pairs-train", "zh-pairs-unlabelled")
FREQUENT_WORDS = 32_000
CHARACTERS_WEIGHT = 0.6  # beside 1 for the multilingual model's embedding
OWN_WEIGHT = 0.4  # of a word's first vector, beside 1 for the mean of its synonyms
WORD_TABLE = "embeddings.words.weight"


def training_texts(data: Path) -> Iterator[str]:
    for name in CORPORA:
        rows = pd.read_json(data / f"matching/{name}.jsonl.gz", lines=True, dtype=False)
        yield from rows.filter(like="text").to_numpy().ravel()
    for kind in ("contrasts", "families", "frames", "reading"):
        # Everyday text is scarce beside news, so it counts three times.
        yield from 3 * list(chain.from_iterable(read_blocks("train", kind, "zh")))


def listed_synonyms() -> dict[str, list[str]]:
    """The thesaurus, and each word by which alone two questions of one meaning differ."""
    frames, synonyms = (read_blocks("train", kind, "zh") for kind in ("frames", "synonyms"))
    same = Thesaurus(frames, synonyms).same
    for line in chain.from_iterable(read_blocks("train", "contrasts", "zh")):
        questions = [rjieba.cut(question, False) for question in line.split(" | ")]
        for one, other in (questions[:2], questions[2:]):
            changed = [(a, b) for a, b in zip(one, other, strict=False) if a != b]
            if len(one) == len(other) and len(changed) == 1 and min(map(len, changed[0])) > 1:
                first, second = changed[0]
                same[first].append(second)
                same[second].append(first)
    return same


@torch.inference_mode()
def embeddings(words: Sequence[str]) -> Table:
    """The multilingual model's embedding of each word, read as a sentence."""
    model, tokenizer, _ = load_pretrained(MULTILINGUAL, "AutoModel")
    pieces = tokenizer(list(words))["input_ids"]
    table = torch.zeros(len(words), model.config.hidden_size)
    for length in set(map(len, pieces)):  # words of one length need no padding
        rows = torch.tensor([row for row, ids in enumerate(pieces) if len(ids) == length])
        for batch in rows.split(256):
            states = model(torch.tensor([pieces[row] for row in batch])).last_hidden_state
            table[batch] = states.mean(1)
    return table.numpy()


def retrofitted(first: Mapping[str, Table], same: Mapping[str, list[str]]) -> dict[str, Table]:
    """Each word moved towards its synonyms. A single character pulls, but stays where it is."""
    vectors = dict(first)
    for _ in range(10):
        for word, synonyms in same.items():
            known = [vectors[other] for other in sorted(set(synonyms)) if other in vectors]
            if len(word) > 1 and word in vectors and known:
                vectors[word] = unit(OWN_WEIGHT * first[word] + np.mean(known, axis=0))
    return vectors


def word_rows(rows: Mapping[str, Table], data: Path) -> dict[str, Table]:
    """The new words' rows, given the matcher's own."""
    english = [piece for piece in rows if piece.isascii() and piece.isalpha() and len(piece) > 2]
    ours = np.stack([rows[word] for word in english])
    centre = ours.mean(0)
    characters = {c: unit(rows[c] - centre) for c in rows if len(c) == 1 and is_unspaced(c)}

    def is_new_word(word: str) -> bool:
        spelt = word == simplified(word) and all(character in characters for character in word)
        return 1 < len(word) <= LONGEST_PIECE and spelt

    counts = Counter(word for text in training_texts(data) for word in rjieba.cut(text, False))
    frequent = [word for word, _ in counts.most_common() if is_new_word(word)][:FREQUENT_WORDS]
    same = listed_synonyms()
    words = list(dict.fromkeys([*frequent, *filter(is_new_word, same)]))
    embedded = embeddings([*words, *english])
    meanings = carried(embedded[: len(words)], embedded[len(words) :], ours)
    sums = np.stack([np.sum([characters[c] for c in word], axis=0) for word in words])
    spellings = directions(unit(sums))
    first = dict(zip(words, unit(meanings + CHARACTERS_WEIGHT * spellings), strict=True))
    vectors = retrofitted(characters | first, same)
    table = placed_among(ours, np.stack([vectors[word] for word in words]))
    return dict(zip(words, table, strict=True))


def main(matcher: Path, data: Path, out: Path) -> None:
    weights, vocabulary = load_tensors(matcher / WEIGHTS)[0], read_lines(matcher / "vocab.txt")
    rows = dict(zip(vocabulary, weights[WORD_TABLE].numpy(), strict=True))
    rows |= word_rows(rows, data)
    weights[WORD_TABLE] = torch.from_numpy(np.stack(list(rows.values())))
    out.mkdir(parents=True)
    save_tensors(out / WEIGHTS, weights, int8=True)
    (out / "vocab.txt").write_text("\n".join(rows), "utf-8")
    shutil.copyfile(matcher / "dictionary.json", out / "dictionary.json")
    config = read_stored(matcher / "config.json", "model")
    config["pieces"] = config["network"]["vocabulary"] = len(rows)
    write_stored(out / "config.json", "model", config)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
