"""The rows of a Parquet file or a pandas DataFrame, as plain Python objects."""

import io
from typing import Any

from mrc_core import files
from mrc_core.data.formats.sheets import check_size
from mrc_core.data.headers import distinct
from mrc_core.errors import InputError
from mrc_core.work import paced, pause

_BATCH_ROWS = 500


def parquet_rows(data: bytes, name: str) -> list[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    too_large = InputError(
        "{file} unpacks to more than {limit} MB.", file=name, limit=files.MAX_FILE_BYTES // 10**6
    )
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        metadata = file.metadata
        check_size(name, rows=metadata.num_rows, columns=len(file.schema_arrow))
        sizes = [metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)]
        if sum(sizes) > files.MAX_FILE_BYTES:
            raise too_large
        # A text that repeats is stored once, so each row may unpack to a whole group's size.
        batch_rows = min(files.MAX_FILE_BYTES // max([1, *sizes]), _BATCH_ROWS)
        rows = []
        unpacked = 0
        for batch in file.iter_batches(batch_rows, use_threads=False):
            pause()
            unpacked += batch.nbytes
            if unpacked > files.MAX_FILE_BYTES:
                raise too_large
            rows += batch.to_pylist()
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            "{file} is a damaged Parquet file ({cause}).", file=name, cause=str(error)
        ) from error
    return [_plain(row) for row in paced(rows)]


def is_frame(value: Any) -> bool:
    """True for a DataFrame, without the cost of importing pandas."""
    return hasattr(value, "itertuples") and hasattr(value, "columns")


def frame_rows(frame: Any, name: str) -> list[dict[str, Any]]:
    """An index that has a name counts as a column."""
    check_size(name, rows=len(frame), columns=len(frame.columns))
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    header = distinct([str(column) for column in frame.columns])
    cells = frame.astype(object).where(frame.notna(), None)
    rows = cells.itertuples(index=False, name=None)
    return [_plain(dict(zip(header, row, strict=True))) for row in paced(rows)]


def _plain(value: Any) -> Any:
    """Without NumPy's types. One missing value turns 1911 into 1911.0, which is undone here."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")  # which the checks of a text then report
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value
