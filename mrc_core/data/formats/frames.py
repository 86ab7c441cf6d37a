"""The rows of a Parquet file or a pandas DataFrame, as plain Python objects."""

import io
import json
from typing import Any

from mrc_core.data.formats.sheets import check_size
from mrc_core.data.headers import distinct
from mrc_core.errors import InputError
from mrc_core.files import check_unpacked_size
from mrc_core.work import paced

_BATCH_ROWS = 200


def parquet_json(data: bytes, name: str) -> str:
    """The rows as a JSON list, which is then read like any other. For a child process."""
    from pyarrow import ArrowException, parquet

    rows = []
    unpacked = 0
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        metadata = file.metadata
        check_size(name, rows=metadata.num_rows, columns=len(file.schema_arrow))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_unpacked_size(sum(group.total_byte_size for group in groups), name)
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            check_unpacked_size(unpacked + batch.nbytes, name)  # a repeated text is stored once
            for row in batch.to_pylist():
                rows.append(json.dumps(_plain(row), ensure_ascii=False, default=str))
                unpacked += len(rows[-1])
                check_unpacked_size(unpacked, name)
    except (InputError, MemoryError):
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            "{file} is a damaged Parquet file ({cause}).", file=name, cause=str(error)
        ) from error
    return f"[{','.join(rows)}]"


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
    """Without NumPy's types. A whole number stays one, though a gap made its column floats."""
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
