"""The rows of a Parquet file or a pandas DataFrame, as JSON."""

import io
import json
from typing import Any

from mrc_core.data.formats.sheets import check_size
from mrc_core.data.headers import distinct
from mrc_core.errors import InputError
from mrc_core.files import check_unpacked_size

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
                rows.append(json.dumps(row, ensure_ascii=False, default=_as_json))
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


def frame_json(frame: Any, name: str) -> str:
    """The rows as a JSON list. An index that has a name counts as a column."""
    check_size(name, rows=len(frame), columns=len(frame.columns))
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    header = distinct([str(column) for column in frame.columns])
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return json.dumps(
        [dict(zip(header, row, strict=True)) for row in rows], default=_as_json, skipkeys=True
    )


def _as_json(value: Any) -> Any:
    """NumPy's values as Python's, and bytes or a date as text."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")  # which the checks of a text then report
    return value.tolist() if hasattr(value, "tolist") else str(value)
