"""What a user saved survives deletion, a second tab, damage and new weights."""

import json
import shutil
import sqlite3
import time
from dataclasses import replace
from pathlib import Path

import pytest

import mrc_core
from mrc_core.analysis.cuts.corrections import Correction
from mrc_core.analysis.runs import Results, fill, weights_of
from mrc_core.analysis.store import analyses as store_module
from mrc_core.analysis.store.analyses import Store, System
from mrc_core.analysis.store.archive import export_analysis, import_analysis
from mrc_core.analysis.store.notes import Note
from mrc_core.analysis.store.recovery import open_store, recover
from mrc_core.cli import main
from mrc_core.data.headers import Taken
from mrc_core.data.tasks import load_any
from mrc_core.files import Upload
from mrc_core.language import speaking, translate
from mrc_core.notices import Notice

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
FIRST_WEIGHTS = "c0fed3001a6309f9"
BIDAF = System("bidaf")
NOTES = {
    3: Note(("paraphrase",), "Coffee stands for the cafe."),
    9: Note((), "The passage names no abbot."),
}


def add(store, name, passage="The mill was built by Edda."):
    content = f"context,question,answer\n{passage},Who?,Edda\n"
    return store.add(name, *load_any(Upload(name, content.encode())))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """A data folder with the database that the first release saved."""
    monkeypatch.setenv("MRC_HOME", str(tmp_path))
    return Path(shutil.copy(V1 / "earlier-weights.sqlite", tmp_path / "saved.sqlite"))


def test_a_discarded_analysis_comes_back_whole(saved):
    store = Store(saved)
    [analysis] = store.analyses()
    other = add(store, "other")
    before = export_analysis(store, analysis)
    store.discard(analysis)
    store.discard(analysis)
    assert (store.analyses(), store.discarded()) == ([other], [analysis])
    reopened, _ = open_store(saved)
    reopened.restore(analysis)
    reopened.restore(analysis)
    assert (reopened.analyses(), reopened.discarded()) == ([analysis, other], [])
    assert export_analysis(reopened, analysis) == before


def test_a_restored_analysis_does_not_take_a_newer_ones_name():
    store = Store()
    store.discard(first := add(store, "mine"))
    add(store, "mine")
    store.restore(first)
    assert [analysis.name for analysis in store.analyses()] == ["mine (2)", "mine"]


def test_a_discarded_analysis_is_erased_in_the_end(saved, monkeypatch):
    store = Store(saved)
    store.discard(store.analyses()[0])
    later = time.time() + (store_module.DISCARDED_DAYS + 1) * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert open_store(saved)[0].discarded() == []
    assert b"abbot" not in saved.read_bytes()


@pytest.mark.parametrize(
    ("first_tab", "second_tab", "expected"),
    [
        (Note(("a",), "mine"), Note(("a", "b"), "old"), Note(("a", "b"), "mine")),
        (Note(("a",), "mine"), Note(("a",), "yours"), Note(("a",), "mine | yours")),
        (Note(("a",), "mine"), Note(("a",), ""), Note(("a",), "mine")),
        (Note(("a",), "same"), Note(("a",), "same"), Note(("a",), "same")),
        (Note(("a", "b"), "old"), Note(("c",), ""), Note(("b", "c"), "")),
        (Note((), ""), Note(("a", "b"), "new"), Note(("b",), "new")),
    ],
)
def test_two_tabs_lose_neithers_words(saved, first_tab, second_tab, expected):
    one, two = Store(saved), Store(saved)
    [analysis] = one.analyses()
    one.save_note(analysis, 0, seen := Note(("a",), "old"))
    assert one.change_note(analysis, 0, seen, first_tab) == first_tab
    assert two.change_note(analysis, 0, seen, second_tab) == expected
    assert one.notes(analysis)[0] == expected


def listing(capsys, *flags):
    assert main(["analyses", "--json", *map(str, flags)]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("kind", ["text", "cut", "foreign"])
def test_a_damaged_database_is_set_aside_and_the_others_open(saved, capsys, kind):
    broken = saved.with_name("broken.sqlite")
    if kind == "foreign":
        sqlite3.connect(broken).executescript("CREATE TABLE analyses (other)")
    else:
        broken.write_bytes(b"no database" * 99 if kind == "text" else saved.read_bytes()[:5000])
    content = broken.read_bytes()
    result = listing(capsys)
    assert [entry["name"] for entry in result["analyses"]] == ["valley.jsonl"]
    assert result["damaged"] == ["broken.sqlite.damaged"]
    assert "broken.sqlite.damaged" in result["notices"][0]
    assert kind == "foreign" or saved.with_name("broken.sqlite.damaged").read_bytes() == content
    listing(capsys, "--export", "saved-1", saved.with_name("out.gz"))
    assert import_analysis(Store(), saved.with_name("out.gz")).count == 10


def test_a_later_releases_database_is_named_and_left_in_place(saved, capsys):
    sqlite3.connect(later := saved.with_name("later.sqlite")).execute("PRAGMA user_version = 99")
    result = listing(capsys)
    assert len(result["analyses"]) == 1 and later.exists() and not result["damaged"]
    assert "later.sqlite is left out" in result["notices"][0]


def test_what_a_broken_page_spares_is_recovered(saved):
    store = Store(saved)
    add(store, "long", "Edda built it. " + "Zebras graze. " * 2_000)
    content = bytearray(saved.read_bytes())
    page = content.index(b"Zebras graze. " * 280) // 4096 * 4096
    content[page : page + 4096] = b"\xff" * 4096
    saved.write_bytes(content)
    store, notice = open_store(saved)
    [analysis] = store.analyses()
    assert notice.endswith("saved.sqlite.damaged. Its analyses were recovered, except for: long.")
    assert store.notes(analysis) == NOTES and store.runs(analysis)[BIDAF].done == 10
    assert open_store(saved)[1] is None


def test_a_garbled_row_costs_only_its_run(saved, capsys):
    with sqlite3.connect(saved) as connection:
        connection.execute("UPDATE results SET data = '{broken' WHERE run = 2")
    result = listing(capsys, "--export", "saved-1", saved.with_name("out.gz"))
    assert "the bidaf + dyn:0.95 results of valley.jsonl" in result["notices"][0]
    analysis = import_analysis(store := Store(), saved.with_name("out.gz"))
    assert len(store.runs(analysis)) == 2 and store.notes(analysis) == NOTES


@pytest.mark.parametrize("exported", [False, True])
def test_scoring_again_keeps_the_earlier_run_and_the_notes(saved, exported):
    store = Store() if exported else Store(saved)
    if exported:
        import_analysis(store, V1 / "earlier-weights.mrc-analysis.gz")
    [analysis] = store.analyses()
    before = store.rows(store.runs(analysis)[BIDAF])
    assert before[7]["prediction"] == "monks" and before[7]["context"].startswith("Tea reached")
    assert store.run_for(analysis, BIDAF, FIRST_WEIGHTS).done == 10

    run = store.run_for(analysis, BIDAF, "new weights")
    fill(store, analysis, run, mrc_core.load(V1 / "model"))
    copy = import_analysis(store, Upload("copy", export_analysis(store, analysis)))
    for kept in (analysis, copy):
        runs = store.runs(kept)
        assert list(map(str, runs)) == [
            "bidaf (earlier weights c0fed30)",
            "bidaf + dyn:0.95",
            "bidaf + off:c2q (earlier weights c0fed30)",
            "bidaf",
        ]
        assert store.rows(runs[replace(BIDAF, earlier=FIRST_WEIGHTS)]) == before
        assert len(Results.of(store, kept, runs[BIDAF]).table) == 10
        assert store.notes(kept) == NOTES


def test_a_run_records_its_selectors_weights_too():
    reader, selector = mrc_core.load("bidaf"), mrc_core.load("selector")
    both = mrc_core.load("bidaf", select="top:1", selector="selector")
    assert weights_of(both) == f"{reader.weights}+{selector.weights}"
    assert weights_of(mrc_core.load("bidaf", select="top:1"), "Who?") == weights_of(both)
    assert weights_of(mrc_core.load("bidaf", select="tfidf:1")) == reader.weights


def test_messages_keep_their_codes_and_are_shown_in_either_language():
    content = "context,question,answer\nAl won at the café.,Who?,Al\nBo won.,,Bo\n".encode("cp1252")
    task, data = load_any(Upload("f.csv", content))
    data = replace(data, notices=[*data.notices, Notice("gone", "Reworded {x}.", x="since")])
    store = Store()
    analysis = store.add("f", task, data)
    [row] = mrc_core.evaluate(Upload("f.csv", content), "bidaf").rows
    store.add_run(analysis, BIDAF, rows={0: row | {"notices": data.notices[:1]}})
    copy = import_analysis(store, Upload("f", export_analysis(store, analysis)))
    guessed, reworded = store.notices(copy)
    [of_row] = store.rows(store.runs(copy)[BIDAF])[0]["notices"]
    assert [each.code for each in (guessed, of_row, reworded)] == [data.notices[0].code] * 2 + [
        "gone"
    ]
    with speaking("zh"):
        for stored, original in (
            (guessed, data.notices[0]),
            (store.problems(copy)[0].message, data.problems[0].message),
        ):
            assert translate(stored) == translate(original) != original
        assert translate(reworded) == "Reworded since."
    assert store.columns(copy)["answer"] == Taken("answer", "Al")


def test_the_first_formats_sentences_and_golds_open_as_written(saved):
    with sqlite3.connect(saved) as connection:
        [[data]] = connection.execute("SELECT data FROM results WHERE run = 1 AND position = 0")
        row = json.loads(data) | {"gold": "Bo | Bo rang", "notices": "It was cut.\nIt is long."}
        connection.execute("UPDATE results SET data = ? WHERE run = 1", [json.dumps(row).encode()])
    store = Store(saved)
    [analysis] = store.analyses()
    store.database.execute("INSERT INTO notices VALUES (?, ?)", analysis.id, "Read as {Big5}.")
    copy = import_analysis(store, Upload("f", export_analysis(store, analysis)))
    results = Results.of(store, copy, store.runs(copy)[BIDAF])
    assert results.table["gold"][0] == ["Bo | Bo rang"] and store.notices(copy) == [
        "Read as {Big5}."
    ]
    assert results.cautions[0] == "In 10 of the rows: It was cut."


def test_corrections_and_slices_survive_export_and_damage(saved):
    store = Store(saved)
    [analysis] = store.analyses()
    store.save_correction(analysis, 7, "monks", Correction(False, "wrong sentence"))
    store.save_correction(analysis, 1, "taken back", Correction(True))
    store.save_correction(analysis, 1, "taken back", None)
    store.save_slice(analysis, "who", "question has who")
    copy = import_analysis(store, Upload("f", export_analysis(store, analysis)))
    store, _ = recover(saved)
    assert [each.name for each in store.analyses()] == [analysis.name, copy.name]
    for kept in store.analyses():
        assert store.corrections(kept) == {(7, "monks"): Correction(False, "wrong sentence")}
        assert store.slices(kept) == {"who": "question has who"}


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it counts files through /proc")
def test_idle_databases_hold_no_file_open(tmp_path):
    stores = [Store(tmp_path / f"{number}.sqlite") for number in range(3)]
    assert [add(store, "mine").count for store in stores] == [1, 1, 1]
    opened = [path.resolve() for path in Path("/proc/self/fd").iterdir()]
    assert not [path for path in opened if tmp_path in path.parents]
