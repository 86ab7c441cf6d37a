"""Files written by released versions must open in every later one. Never rewrite a fixture."""

import shutil
from pathlib import Path

import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.analysis.runs import Results
from mrc_core.analysis.store.analyses import Store
from mrc_core.analysis.store.archive import import_analysis
from mrc_core.analysis.store.notes import Note
from mrc_core.cli import main
from mrc_core.figures.views import views_of
from mrc_core.keywords.dictionary import Dictionary
from mrc_core.serving.links import Scene
from mrc_core.trace.file import load_trace

V1 = Path(__file__).parent / "fixtures" / "v1"
ASKED = ("Who built the barn?", "The barn was built by Cleo.")


def test_a_model_folder_gives_its_stored_trace():
    stored, fresh = load_trace(V1 / "trace.json"), mrc_core.load(V1 / "model").trace(*ASKED)
    assert stored.prediction.text == fresh.prediction.text == "Cleo"
    for name in stored:
        assert stored[name].values == pytest.approx(fresh[name].values, abs=1e-4)
    assert views_of(stored)["Alignment"]().figure.layout.xaxis.ticktext[5] == "Cleo"


def test_a_training_state_resumes(tmp_path, capsys):
    folder = shutil.copytree(V1 / "model", tmp_path / "model")
    files = ["--train", V1 / "questions.jsonl", "--dev", V1 / "questions.jsonl"]
    flags = ["--vectors", V1 / "vectors.txt", "--hidden", 2, "--epochs", 20, "--batch-size", 4]
    assert (
        main([*map(str, ["train", "s-reader", *files, *flags, "--out", folder]), "--resume"]) == 0
    )
    assert "f1 100.00" in capsys.readouterr().out


def test_a_dictionary():
    assert Dictionary.load(V1 / "dictionary.json").entry("stock market").domain == "finance"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("dictionary.json", "{", "// saved\n{", "not valid JSON"),
        ("dictionary.json", '"format_version": 1', '"format_version": "1"', "not a number"),
        ("dictionary.json", '"min_count": ', '"min_count": 1e999, "was": ', "damaged dictionary"),
        ("trace.json", '"score": ', '"score": null, "was": ', "damaged trace"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, old, new, message):
    (tmp_path / name).write_text((V1 / name).read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=message):
        (load_trace if name == "trace.json" else Dictionary.load)(tmp_path / name)


def test_the_wrong_kind_of_file_is_named():
    with pytest.raises(InputError, match="not an MRC Lens trace"):
        load_trace(V1 / "dictionary.json")


@pytest.mark.parametrize("name", ["notes.sqlite", "notes.mrc-analysis.gz"])
def test_an_analysis(tmp_path, name):
    if name.endswith("sqlite"):
        store = Store(Path(shutil.copy(V1 / name, tmp_path)))
    else:
        import_analysis(store := Store(), V1 / name)
    [analysis] = store.analyses()
    ours, theirs = (Results.of(store, analysis, run).table for run in store.runs(analysis).values())
    assert ours["cause"].tolist() == ["", "label problem"] and ours["source"].tolist() == [
        "book",
        "web",
    ]
    assert theirs["prediction"].tolist() == ["by Cleo", ""] and len(store.problems(analysis)) == 1
    assert store.notes(analysis) == {1: Note(("paraphrase",), "The gold is wrong.")}
    assert (store.examples(analysis)[0].question, ours["context"][0]) == ASKED


def test_a_link():
    scene = Scene.of_code((V1 / "link.txt").read_text().strip())
    assert scene == Scene.load(V1 / "link.json") and scene.edits == ("silence:c2q:question=0-3",)
    assert (scene.page, scene.settings["question"], scene.settings["passage"]) == ("read", *ASKED)


def test_traces_of_matchers_draw_themselves():
    ranked, matched = (load_trace(V1 / f"trace-{name}.json") for name in ("ranking", "matching"))
    assert str(ranked.edits[0]) == "silence:word:candidate=Cleo" and matched.views == [
        "Whole model",
        "Keyword mask",
        "Attention",
    ]
    assert ranked.figure().layout.xaxis.ticktext == ("Cleo", "won", ".")
    assert ranked.handout()._repr_html_().startswith("<iframe")
    for shown in (ranked, ranked.handout()):
        assert "This model was edited" in shown._repr_html_()
