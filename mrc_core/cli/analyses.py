"""List the analyses that the Errors page has saved on this machine, or export one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mrc_core.errors import InputError
from mrc_core.files import write_bytes

if TYPE_CHECKING:
    from mrc_core.analysis.store.analyses import Analysis, Store

_ID_LENGTH = 8  # characters of a database's name that begin an analysis's id


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--export",
        nargs=2,
        metavar=("ID", "F"),
        help="write one to a file that the Errors page imports, as after a change of browser",
    )


def _entry(path: Path, store: "Store", analysis: "Analysis") -> dict[str, Any]:
    return {
        "id": f"{path.stem[:_ID_LENGTH]}-{analysis.id}",
        "name": analysis.name,
        "rows": analysis.count,
        "notes": len(store.notes(analysis)),
    }


def _read(path: Path, wanted: str | None, notices: list[str]) -> list[tuple[Any, bytes]]:
    """One database's entries, or the wanted entry with its export. Damage is set aside."""
    from mrc_core.analysis.store.archive import export_analysis
    from mrc_core.analysis.store.database import DamagedDatabase
    from mrc_core.analysis.store.recovery import open_store, recover

    def entries(store: "Store") -> list[tuple[Any, bytes]]:
        listed = [(_entry(path, store, analysis), analysis) for analysis in store.analyses()]
        if wanted is None:
            return [(entry, b"") for entry, _ in listed]
        return [
            (entry, export_analysis(store, analysis))
            for entry, analysis in listed
            if entry["id"] == wanted
        ]

    store, notice = open_store(path)
    if notice:
        notices.append(notice)
    try:
        return entries(store)
    except DamagedDatabase:  # its pages are sound, but what they hold is not
        store, notice = recover(path)
        notices.append(notice)
        return entries(store)


def run(args: Namespace) -> Any:
    from mrc_core.analysis.store.analyses import data_folder
    from mrc_core.analysis.store.recovery import DAMAGED_SUFFIX

    wanted = args.export[0] if args.export else None
    entries: list[tuple[Any, bytes]] = []
    notices: list[str] = []
    for path in sorted(data_folder().glob("*.sqlite")):
        try:
            entries += _read(path, wanted, notices)
        except InputError as error:  # such as one from a later release; the others still open
            notices.append(f"{path.name} is left out. {error}")
    if args.export:
        if not entries:
            refusal = f"There is no analysis {wanted!r}. `mrc analyses` lists them."
            raise InputError(" ".join([refusal, *notices]))
        write_bytes(Path(args.export[1]), entries[0][1])
    return {
        "folder": str(data_folder()),
        "analyses": [entry for entry, _ in entries],
        "damaged": sorted(path.name for path in data_folder().glob(f"*{DAMAGED_SUFFIX}")),
        "notices": notices,
    }


def show(result: Any) -> str:
    lines = [
        "{id}  {name} ({rows:,} rows, {notes:,} notes)".format(**entry)
        for entry in result["analyses"]
    ]
    if not lines:
        lines.append(f"No analyses are saved in {result['folder']}.")
    lines += [f"Note: {notice}" for notice in result["notices"]]
    if result["damaged"]:
        lines.append(
            f"Damaged, and set aside in {result['folder']}: {', '.join(result['damaged'])}"
        )
    return "\n".join(lines)
