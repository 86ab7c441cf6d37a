import gzip
import json
import sqlite3
import subprocess
import sys

import pandas as pd
import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.analysis.runs import Results, add_predictions, annotated, fill, search
from mrc_core.analysis.scoring.rows import Scorer
from mrc_core.analysis.store import archive
from mrc_core.analysis.store.analyses import Store, System, visitor_file
from mrc_core.analysis.store.archive import export_analysis, import_analysis
from mrc_core.analysis.store.notes import Note
from mrc_core.cli import main
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.files.paths import bundled

BUILT_IN = bundled("assets") / "questions.json"
BIDAF = System("bidaf")
KILLED = """
import os, sys, mrc_core
from pathlib import Path
from mrc_core.analysis.runs import fill
from mrc_core.analysis.store.analyses import Note, Store, System
store, steps = Store(Path(sys.argv[1])), []
[analysis] = store.analyses()
store.save_note(analysis, 3, Note(("paraphrase",), "kept"))

def score(scorer, examples):
    steps.append(1)
    return scorer.rows(examples) if len(steps) < 3 else os._exit(9)

fill(store, analysis, store.add_run(analysis, System("bidaf")), mrc_core.load("bidaf"), score=score)
"""


def filled(store, file=BUILT_IN, system=BIDAF):
    analysis = store.add("mine", *load_any(file))
    fill(store, analysis, store.add_run(analysis, system), mrc_core.load(system.name))
    return analysis


def table_of(store, analysis, system=BIDAF):
    return Results.of(store, analysis, store.runs(analysis)[system]).table


@pytest.mark.slow
def test_a_killed_run_resumes_without_redoing_rows(tmp_path):
    path = tmp_path / "notes.sqlite"
    analysis = Store(path).add("mine", *load_any(BUILT_IN))
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == 9
    store, scored = Store(path), []
    run = store.runs(analysis)[BIDAF]
    assert 0 < run.done < 60 and store.notes(analysis) == {3: Note(("paraphrase",), "kept")}

    def score(scorer, examples):
        scored.extend(item.row for item in examples)
        return Scorer.rows(scorer, examples)

    fill(store, analysis, run, mrc_core.load("bidaf"), score=score)
    assert scored == list(range(run.done + 1, 61))
    expected, found = mrc_core.analyse(BUILT_IN, "bidaf"), table_of(store, analysis)
    pd.testing.assert_frame_equal(
        found.astype({"context": "str"})[expected.columns], expected, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("content", "system"),
    [
        (
            "context,question,answer,by\nrope or tar,What?,tar,=me\nrope,Why?,fog,\n ,x,y,\n",
            System("bidaf", changes=("break:distractor",)),
        ),
        (
            "text_a,text_b,label\nIs it hot?,Is it cold?,0\nWhy?,How come?,\n",
            System("keyword-bert"),
        ),
        ("question,candidate,label\nWho?,Al.,1\nWho?,No.,0\nWhy?,So.,0\n", System("mv-lstm")),
    ],
)
def test_an_export_imports_whole(content, system):
    first, second = Store(), Store()
    analysis = filled(first, Upload("f.csv", content.encode()), system)
    first.save_note(analysis, 1, Note(("mine, really",), "=1 🦦"))
    exported = export_analysis(first, analysis)
    copy = import_analysis(second, Upload("f.gz", exported))
    assert copy == analysis and export_analysis(second, copy) == exported
    assert second.problems(copy) == first.problems(analysis)
    table = annotated(table_of(second, copy, system), second.notes(copy))
    assert table["note"].tolist() == ["", "=1 🦦"] and search(table, "REALLY").tolist() == [
        False,
        True,
    ]
    assert import_analysis(second, Upload("f", gzip.decompress(exported))).name == "mine (2)"


def test_a_cut_or_oversized_export_adds_nothing(monkeypatch):
    store, empty = Store(), Store()
    exported = export_analysis(store, store.add("mine", *load_any(BUILT_IN)))
    for cut in (exported[:-200], gzip.decompress(exported).removesuffix(b'["end"]\n')):
        with pytest.raises(InputError, match="damaged analysis"):
            import_analysis(empty, Upload("f", cut))
    monkeypatch.setattr(archive, "MOST_BYTES", 1_000)
    with pytest.raises(InputError, match="unpacks to more"):
        import_analysis(empty, Upload("f", exported))
    assert empty.analyses() == []


def test_the_same_file_is_kept_once_and_deleted_whole(tmp_path):
    store = Store(tmp_path / "notes.sqlite")
    analysis = filled(store)
    assert store.add("again", *load_any(BUILT_IN)) == analysis
    system = add_predictions(store, analysis, Upload("p.json", b'{"q03": "Canada"}'))
    results = Results.of(store, analysis, store.runs(analysis)[system])
    assert results.table["f1"].sum() == 1 and len(results.problems) == 59
    store.delete(analysis)
    assert b"Gutenberg" not in (tmp_path / "notes.sqlite").read_bytes()


def test_a_full_disk_loses_nothing_that_was_saved(tmp_path):
    store = Store(tmp_path / "notes.sqlite", most_bytes=200_000)
    analysis = store.add("mine", *load_any(BUILT_IN))
    store.save_note(analysis, 0, Note((), "first"))
    with pytest.raises(InputError, match="disk is full.*free some space"):
        store.save_note(analysis, 0, Note((), "x" * 300_000))
    assert store.notes(analysis) == {0: Note((), "first")}


def test_an_unusable_folder_or_database_is_named(tmp_path):
    (tmp_path / "file").write_text("This is not a database, and not a folder." * 9)
    with pytest.raises(InputError, match="MRC_HOME"):
        Store(tmp_path / "file" / "notes.sqlite")
    with pytest.raises(InputError, match="not a database"):
        Store(tmp_path / "file")
    sqlite3.connect(tmp_path / "later").execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade MRC Lens"):
        Store(tmp_path / "later")


def test_the_host_can_recover_an_analysis(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MRC_HOME", str(tmp_path))
    assert "secret" not in str(visitor_file("secret").name)
    Store(visitor_file("secret")).add("mine", *load_any(BUILT_IN))
    assert main(["analyses", "--json"]) == 0
    [listed] = json.loads(capsys.readouterr().out)["analyses"]
    assert main(["analyses", "--export", listed["id"], str(tmp_path / "a.gz")]) == 0
    assert import_analysis(Store(), tmp_path / "a.gz").count == 60
