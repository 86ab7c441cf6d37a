"""Derive the shipped word-piece vectors from all-MiniLM-L6-v2's input embeddings.

Usage: python scripts/build_vectors.py assets/vectors
"""

import sys
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from mrc_core.models.parts.checkpoint import read_lines, save_vectors
from mrc_core.models.parts.vectors import WordVectors

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
SIZE = 192


def main(folder: Path) -> None:
    weights = load_file(hf_hub_download(SOURCE, "model.safetensors"))
    table = weights["embeddings.word_embeddings.weight"].astype(np.float64)
    table -= table.mean(0)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    directions = np.linalg.eigh(table.T @ table).eigenvectors[:, ::-1][:, :SIZE]
    vocabulary = read_lines(Path(hf_hub_download(SOURCE, "vocab.txt")))[: len(table)]
    vectors = WordVectors(vocabulary, (table @ directions).astype(np.float32), pieces=True)
    save_vectors(folder, vectors, int8=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
