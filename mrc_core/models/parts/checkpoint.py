"""Model folders: config.json, and weights as float16 or as int8 with a scale for each row."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from mrc_core.errors import InputError
from mrc_core.files import read_bytes, read_stored, write_bytes, write_stored
from mrc_core.models.parts.vectors import WordVectors

WEIGHTS = "model.safetensors"
_SCALE = ".scale"


def pack(state: Mapping[str, Tensor], int8: bool) -> dict[str, Tensor]:
    """Weights as they are stored. Small tensors are not worth the loss of int8."""
    packed = {}
    for name, tensor in state.items():
        tensor = tensor.detach().cpu().contiguous()
        if int8 and tensor.ndim == 2 and tensor.numel() > 10_000:
            scale = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (tensor / scale).round().to(torch.int8)
            packed[name + _SCALE] = scale
        else:
            packed[name] = tensor.half()
    return packed


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Stored weights in float32, in which all models compute."""
    return {
        name: tensor.float().mul_(packed.get(name + _SCALE, 1.0))
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }


def save_tensors(path: Path, state: Mapping[str, Tensor], int8: bool = False) -> None:
    write_bytes(path, save(pack(state, int8)))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    """The float32 weights in a file, and the file's fingerprint."""
    data = read_bytes(path)
    try:
        return unpack(load(data)), hashlib.sha256(data).hexdigest()[:16]
    except SafetensorError as error:
        raise InputError(
            "{path} is damaged or cut short ({cause}). Copy it again, or reinstall MRC Lens.",
            path=path,
            cause=str(error),
        ) from error


def load_weights(
    network: nn.Module, folder: Path, fetched: Mapping[str, Tensor] | None = None
) -> str:
    """Fill a network from a folder and put it in evaluation mode. Returns the fingerprint.

    `fetched` holds any weights that the folder leaves out.
    """
    state, fingerprint = load_tensors(folder / WEIGHTS)
    try:
        network.load_state_dict({**(fetched or {}), **state}, assign=True)
    except RuntimeError as error:
        raise InputError(
            "The weights in {folder} do not fit its config.json. Both must come from one run.",
            folder=folder,
        ) from error
    network.eval().requires_grad_(False)
    return fingerprint


def save_vectors(folder: Path, vectors: WordVectors, int8: bool = False) -> None:
    save_tensors(folder / WEIGHTS, {"table": torch.from_numpy(vectors.table)}, int8)
    write_bytes(folder / "vocab.txt", "\n".join(vectors.vocabulary).encode())
    write_stored(folder / "config.json", "vectors", {"pieces": vectors.pieces})


# Models that use the same vectors share one copy, for as long as any of them is loaded.
_loaded_vectors: WeakValueDictionary[str, WordVectors] = WeakValueDictionary()


def read_vectors(folder: Path) -> WordVectors:
    config = read_stored(folder / "config.json", "vectors")
    table = load_tensors(folder / WEIGHTS)[0]["table"].numpy()
    vocabulary = read_lines(folder / "vocab.txt")
    if len(vocabulary) != len(table):
        raise InputError(
            "{path} does not fit the vectors beside it. Copy it again.", path=folder / "vocab.txt"
        )
    return WordVectors(vocabulary, table, config["pieces"])


def vectors_for(folder: Path, config: Mapping[str, Any]) -> WordVectors:
    """A model's word vectors: in its own folder, or shared with the models next to it."""
    if (vectors := _loaded_vectors.get(config["vectors"])) is not None:
        return vectors
    beside = Path(os.path.abspath(folder)).parent
    places = [folder / "vectors"]
    if not places[0].is_dir():
        places = sorted(beside.glob("vectors*/")) or [beside / "vectors"]
    for place in places:
        vectors = read_vectors(place)
        if vectors.fingerprint == config["vectors"]:
            _loaded_vectors[vectors.fingerprint] = vectors
            return vectors
    raise InputError(
        "{folder} was trained with other word vectors than those found.", folder=folder
    )


def read_lines(path: Path) -> list[str]:
    """A vocabulary file. Git on Windows may have changed its line ends."""
    return read_bytes(path).decode(errors="replace").replace("\r\n", "\n").split("\n")
