"""List the analyses that the Errors page has saved on this machine, or export one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mrc_core.errors import InputError
from mrc_core.files import write_bytes


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--export",
        nargs=2,
        metavar=("ID", "F"),
        help="write one to a file that the Errors page imports, as after a change of browser",
    )


def run(args: Namespace) -> Any:
    from mrc_core.analysis.archive import export_analysis
    from mrc_core.analysis.store import Store, data_folder

    listed = []
    for path in sorted(data_folder().glob("*.sqlite")):
        store = Store(path)
        for analysis in store.analyses():
            key = f"{path.stem[:8]}-{analysis.id}"
            if args.export and args.export[0] != key:
                continue
            if args.export:
                write_bytes(Path(args.export[1]), export_analysis(store, analysis))
            counts = {"rows": analysis.count, "notes": len(store.notes(analysis))}
            listed.append({"id": key, "name": analysis.name, **counts})
    if args.export and not listed:
        raise InputError(f"There is no analysis {args.export[0]!r}. `mrc analyses` lists them.")
    return {"folder": str(data_folder()), "analyses": listed}


def show(result: Any) -> str:
    lines = [
        "{id}  {name} ({rows:,} rows, {notes:,} notes)".format(**a) for a in result["analyses"]
    ]
    return "\n".join(lines or [f"No analyses are saved in {result['folder']}."])
