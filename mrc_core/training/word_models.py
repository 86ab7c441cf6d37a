"""What the training of the whole-word models shares: vectors, warm starts, optimisers, saving."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from mrc_core.data.examples import Question, seeded_sample
from mrc_core.errors import InputError
from mrc_core.files import open_text, write_stored
from mrc_core.files.paths import bundled
from mrc_core.models.bidaf import ReaderConfig
from mrc_core.models.parts.checkpoint import (
    WEIGHTS,
    pack,
    read_vectors,
    save_tensors,
    save_vectors,
    unpack,
)
from mrc_core.models.parts.vectors import WordVectors
from mrc_core.text import language_of
from mrc_core.training.graft import Table, grafted
from mrc_core.training.muon import Muon
from mrc_core.training.options import Options
from mrc_core.training.plain import plain_questions
from mrc_core.training.plain_chinese import CHINESE
from mrc_core.training.plain_english import ENGLISH

GRAMMARS = {"English": ENGLISH, "Chinese": CHINESE}
MAX_VECTORS = 400_000  # such files list frequent words first; the rest would only fill memory


def _vector_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            cells = re.split(r"[ \t]+", line.strip(" \t\r\n"))
            is_header = len(cells) == 2 and all(map(str.isdigit, cells))  # word2vec's counts
            if line.strip() and not is_header:
                yield number, cells


def read_vector_file(path: Path) -> WordVectors:
    """A GloVe or word2vec text file: on each line a word, then its numbers."""
    rows: dict[str, np.ndarray[Any, np.dtype[np.float32]]] = {}
    size = 0
    for number, cells in _vector_lines(path):
        size = size or len(cells) - 1
        try:
            row = np.array(cells[-size:], dtype=np.float32)
            if len(cells) <= size or size < 2 or not np.isfinite(row).all():
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {number}: expected a word and {size if size > 1 else 'its'} "
                "numbers. --vectors takes GloVe's or word2vec's text format, not the binary one."
            ) from None
        rows.setdefault(" ".join(cells[:-size]), row / max(float(np.linalg.norm(row)), 1e-6))
        if len(rows) == MAX_VECTORS:
            break
    if not rows:
        raise InputError(f"{path} holds no word vectors.")
    # Round as the stored copy is rounded, so that training and later use see the same numbers.
    table = np.stack(list(rows.values())).astype(np.float16).astype(np.float32)
    return WordVectors(list(rows), table, pieces=False)


def choose_vectors(options: Options, inherited: WordVectors | None) -> WordVectors:
    """The vectors of the model a run starts from, or the user's file, or the bundled ones."""
    if options.vectors is None:
        vectors = inherited or read_vectors(bundled("assets") / "vectors")
    else:
        vectors = read_vector_file(options.vectors)
    if inherited and inherited.fingerprint != vectors.fingerprint:
        raise InputError("--vectors differs from the vectors of the model this run starts from.")
    if options.graft is None:
        return vectors
    if not vectors.pieces:
        raise InputError("--graft adds to the shipped word pieces, not to a file of --vectors.")
    vocabulary, table = grafted(vectors.vocabulary, vectors.table, options.graft)
    return WordVectors(vocabulary, _as_stored_in_int8(table), pieces=True)


def _as_stored_in_int8(table: Table) -> Table:
    """Round until storing changes nothing, so that training and later use see the same numbers."""
    while True:
        rounded = unpack(pack({"table": torch.from_numpy(table)}, int8=True))["table"].numpy()
        if np.array_equal(rounded, table):
            return table
        table = rounded


def language_of_questions(questions: Sequence[str]) -> str | None:
    """The language that a model is recorded to know: that of the questions it is scored on."""
    return language_of(" ".join(seeded_sample(list(questions), 500)))


def reader_config(
    options: Options, inherited: ReaderConfig | None, vectors: WordVectors, dev: Sequence[Question]
) -> ReaderConfig:
    """The sizes of the model a run starts from, or new ones, with this run's settings."""
    config = inherited or ReaderConfig(vectors.size, options.hidden or 64)
    return replace(
        config,
        dropout=options.dropout,
        language=language_of_questions([item.question for item in dev]),
        span_limit=options.span_limit or config.span_limit,
        abstains=options.unanswerable > 0,
    )


def made_questions(options: Options, language: str | None) -> list[Question]:
    """The short, plain questions that --plain adds."""
    if not options.plain:
        return []
    if language not in GRAMMARS:
        raise InputError("--plain makes English or Chinese questions; --dev is in neither.")
    return list(plain_questions(GRAMMARS[language], options.plain, options.seed))


def recurrent_optimizers(
    network: nn.Module, rate: float, fresh: str | None = None
) -> list[torch.optim.Optimizer]:
    """Muon for the LSTM and gate matrices, Adam for the rest.

    Weights whose names match `fresh` learn four times as fast.
    """
    muon: list[dict[str, Any]] = []
    adam: list[dict[str, Any]] = []
    for name, weight in network.named_parameters():
        weight_rate = rate * (4 if fresh and re.search(fresh, name) else 1)
        if re.search(r"weight_(ih|hh)_l0$", name):
            muon.append({"params": [weight], "lr": weight_rate, "blocks": 4})
        elif re.search(r"highway|ruminate", name) and weight.ndim == 2:
            muon.append({"params": [weight], "lr": weight_rate})
        else:
            adam.append({"params": [weight], "lr": weight_rate / 2})
    return [Muon(muon, rate, weight_decay=0.05), torch.optim.Adam(adam, betas=(0.9, 0.99))]


def _keep_vectors(folder: Path, vectors: WordVectors) -> None:
    copy = folder / "vectors"
    if not (copy / "config.json").exists() or read_vectors(copy).fingerprint != vectors.fingerprint:
        shipped = bundled("assets") / "vectors"
        if read_vectors(shipped).fingerprint == vectors.fingerprint:
            shutil.copytree(shipped, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
        else:
            save_vectors(copy, vectors, int8=vectors.pieces)


def save_word_model(
    folder: Path, network: nn.Module, vectors: WordVectors, config: dict[str, Any]
) -> None:
    """Write a folder that needs nothing outside itself."""
    _keep_vectors(folder, vectors)
    save_tensors(folder / WEIGHTS, network.state_dict())
    write_stored(folder / "config.json", "model", {**config, "vectors": vectors.fingerprint})


def save_word_snapshot(
    folder: Path, network: nn.Module, vectors: WordVectors, config: dict[str, Any]
) -> None:
    """Write a small folder: its weights are int8, and its word vectors lie beside it."""
    _keep_vectors(folder.parent, vectors)
    save_tensors(folder / WEIGHTS, network.state_dict(), int8=True)
    write_stored(folder / "config.json", "model", {**config, "vectors": vectors.fingerprint})
