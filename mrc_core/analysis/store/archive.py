"""A whole analysis as one file: gzipped JSON Lines with its examples, runs and the user's work.

The first line is the stamp, with the file's name, task, columns and notices. Each further one is a
list: ["problem", problem], ["passage", text], ["example", passage number, example], ["run", system,
weights], ["row", position, row] for the run before it, ["note", position, note], ["correction",
position, result, correction] or ["slice", name, filter]. The last is ["end"], so that a cut file is
noticed.
"""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

import msgspec

from mrc_core.analysis.columns import ROW_TYPES, Count, RefusedRow, Row, users_column
from mrc_core.analysis.cuts.corrections import Correction
from mrc_core.analysis.cuts.filters import Filter
from mrc_core.analysis.store import packing
from mrc_core.analysis.store.analyses import (
    EXAMPLE_TYPES,
    Analysis,
    Store,
    System,
    Work,
    unpacked_example,
)
from mrc_core.analysis.store.notes import Note
from mrc_core.data.examples import Dataset, Pair, Problem, Question
from mrc_core.data.formats.sheets import MAX_ROWS
from mrc_core.data.headers import Taken
from mrc_core.errors import InputError
from mrc_core.files import MAX_FILE_BYTES, Source, check_stamp, read_bytes, stamped
from mrc_core.text import (
    MAX_CANDIDATE_LENGTH,
    check_pair_input,
    check_ranking_input,
    check_reading_input,
)
from mrc_core.work import paced

SUFFIX = ".mrc-analysis.gz"
MOST_BYTES = 3 * MAX_FILE_BYTES  # a full data file, and rows for it that repeat its questions
_LONGEST_LINE = 20_000_000
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    OverflowError,
)


def _lines(store: Store, analysis: Analysis) -> Iterator[Any]:
    head = {"name": analysis.name, "task": analysis.task, "skipped": analysis.skipped}
    notices = [packing.packed_message(notice) for notice in store.notices(analysis)]
    yield stamped("notes", head | {"columns": store.columns(analysis), "notices": notices})
    for problem in store.problems(analysis):
        yield ["problem", packing.packed_problem(problem)]
    numbers, passages = store.contexts(analysis)
    for passage in passages:
        yield ["passage", passage]
    for number, example in zip(numbers, store.examples(analysis), strict=True):
        yield ["example", number, unpacked_example(example, passage="")]
    for run in store.runs(analysis).values():
        yield ["run", run.system.as_stored(), run.weights]
        for position, row in store.bare_rows(run).items():
            yield ["row", position, packing.packed_row(row)]
    for position, note in store.notes(analysis).items():
        yield ["note", position, note]
    for (position, result), correction in store.corrections(analysis).items():
        yield ["correction", position, result, correction]
    for name, text in store.slices(analysis).items():
        yield ["slice", name, text]
    yield ["end"]


def export_analysis(store: Store, analysis: Analysis) -> bytes:
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3, mtime=0) as file:
        for line in paced(_lines(store, analysis)):
            file.write(packing.encoded(line) + b"\n")
    return packed.getvalue()


def _opened(data: bytes) -> Any:
    """A browser may have unpacked the download."""
    return gzip.GzipFile(fileobj=io.BytesIO(data)) if data[:2] == b"\x1f\x8b" else io.BytesIO(data)


def is_archive(data: bytes) -> bool:
    try:
        return b'"mrc-lens-notes"' in _opened(data).read(60)
    except (OSError, EOFError, zlib.error):
        return False


def _decoded(data: bytes, name: str) -> Iterator[Any]:
    file = _opened(data)
    total = 0
    for line in paced(iter(lambda: file.readline(_LONGEST_LINE), b"")):
        total += len(line)
        if total > MOST_BYTES:
            raise InputError(
                "{file} unpacks to more than {limit} MB.", file=name, limit=MOST_BYTES // 10**6
            )
        if line.strip():
            yield msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"))


def _checked_row(stored: Any, task: str) -> Row:
    """Typed as the table's columns are; the user's own columns are text."""
    row = packing.unpacked_row(stored)
    ours = msgspec.convert(row, RefusedRow if "refused" in row else ROW_TYPES[task])
    theirs = msgspec.convert({k: v for k, v in row.items() if k not in ours}, dict[str, str])
    if any(users_column(name) != name for name in theirs) or ours.get("refused") == "":
        raise ValueError("a row has columns that do not belong to its task")
    return row


def _checked_example(stored: Any, task: str, passage: str) -> Any:
    example = unpacked_example(msgspec.convert(stored, EXAMPLE_TYPES[task]), passage)
    msgspec.convert(example.row, Count)
    if isinstance(example, Pair):
        check_pair_input(example.text_a, example.text_b)
        msgspec.convert(example.label + 1, Count)
    elif isinstance(example, Question):
        if example.response is None:  # a log may lack its questions or its passages
            check_reading_input(example.question, passage)
        for gold in example.golds or ():
            if gold.start is not None and not passage.startswith(gold.text, abs(gold.start)):
                raise ValueError("a gold answer is not where it is said to be")
    else:
        check_ranking_input(example.question, example.candidates, MAX_CANDIDATE_LENGTH)
    return example


def import_analysis(store: Store, file: Source) -> Analysis:
    """Add an exported analysis beside those that are there. A damaged file adds nothing."""
    name = str(file)
    problems: list[Problem] = []
    passages: list[str] = []
    examples: list[Any] = []
    work = Work()

    def position(value: Any) -> int:
        if type(value) is not int or not 0 <= value < len(examples):
            raise ValueError(f"there is no row {value!r}")
        return value

    try:
        lines = _decoded(read_bytes(file, MAX_FILE_BYTES + 1), name)
        head = check_stamp(next(lines, None), "notes", name)
        title, task, skipped, columns = msgspec.convert(
            [head["name"], head["task"], head["skipped"], head.get("columns", {})],
            tuple[str, str, Count, dict[str, Taken]],
        )
        notices = [packing.unpacked_message(notice) for notice in head.get("notices", [])]
        for kind, *rest in lines:
            if kind == "problem":
                problems.append(packing.unpacked_problem(rest[0]))
                msgspec.convert(problems[-1].row, Count)
            elif kind == "passage":
                passages.append(msgspec.convert(rest[0], str))
            elif kind == "example" and len(examples) < MAX_ROWS:
                examples.append(_checked_example(rest[1], task, passages[rest[0]]))
            elif kind == "run":
                work.runs.append((*msgspec.convert(rest, tuple[System, str]), {}))
            elif kind == "row":
                work.runs[-1][2][position(rest[0])] = _checked_row(rest[1], task)
            elif kind == "note":
                work.notes[position(rest[0])] = msgspec.convert(rest[1], Note)
            elif kind == "correction":
                result, correction = msgspec.convert(rest[1:], tuple[str, Correction])
                work.corrections[position(rest[0]), result] = correction
            elif kind == "slice":
                work.slices[msgspec.convert(rest[0], str)] = str(Filter.parse(rest[1]))
            elif kind == "end" and examples:
                break
            else:
                raise ValueError(f"unexpected {str(kind)[:40]!r}")
        else:
            raise ValueError("it is cut short")
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            "{file} is a damaged analysis file ({cause}).", file=name, cause=str(error)[:200]
        ) from error
    data = Dataset(examples, problems, skipped, notices, columns=columns)
    return store.add(title, task, data, work)
