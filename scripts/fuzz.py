"""Fuzz one loader with atheris, from the samples in tests/loaders.py.

Usage: python scripts/fuzz.py LOADER [libFuzzer flags, such as -max_total_time=60]

Anything but a result or an InputError is a fault; libFuzzer saves the input that caused it.
"""

import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import atheris


def main(name: str, *flags: str) -> None:
    sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
    with atheris.instrument_imports(include=["mrc_core"]):
        loaders = import_module("loaders")
        from mrc_core import InputError
    load, samples = loaders.LOADERS[name]
    for module in ("data.formats.tables", "documents.reading"):  # a child's crash would be hidden
        patch(f"mrc_core.{module}.read_in_child", loaders.read_here).start()

    def one(content: bytes) -> None:
        with suppress(InputError):
            load(content)

    corpus = Path(tempfile.mkdtemp(prefix="mrc-fuzz-"))
    for number, sample in enumerate(samples):
        (corpus / str(number)).write_bytes(sample)
    atheris.Setup([sys.argv[0], str(corpus), *flags], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
