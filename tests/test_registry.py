"""Bringing a model of one's own: objects, functions, registered names and plug-ins."""

import json
import os
import pickle
import re
import subprocess
import sys
import threading
from importlib import import_module
from itertools import product
from pathlib import Path

import pytest

import mrc_core
from mrc_core import InputError, Task
from mrc_core.cli import main
from mrc_core.notices import Notice, code_of
from mrc_core.predictors import catalog
from mrc_core.predictors.catalog import SHIPPED, default_model, task_of, title_of
from samples import MILL, SINGAPORE

pytestmark = pytest.mark.usefixtures("forget_registrations")


def last_word(question, passage):
    return passage.split()[-1].strip(".")


def test_a_loaded_model_passes_through():
    reader = mrc_core.load("bidaf")
    assert mrc_core.load(reader) is reader is mrc_core.load(reader, task="reading", device="cpu")
    selected = mrc_core.load(reader, select="top:1").predict(*MILL)
    assert selected == mrc_core.load("bidaf", select="top:1").predict(*MILL)
    with pytest.raises(InputError, match="bidaf is a reader; this needs a matcher"):
        mrc_core.load(reader, task="matching")


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (None, {}, "NoneType is not a model"),
        (3, {}, "int is not a model"),
        (["bidaf"], {}, "list is not a model"),
        (len, {}, "is not a model"),
        ("bidaf", {"task": "flying"}, "no task 'flying'"),
        ("bidaf", {"tokenizer": object()}, "goes with a transformers model"),
        ("bidaf", {"device": "abacus"}, "device 'abacus' cannot be used"),
        ("bidaf", {"abstain": "no"}, "True or False"),
        ("bidaf", {"select": "top:1", "selector": "bidaf"}, "needs a sentence selector"),
        ("mv-lstm", {"abstain": True}, "reads no passage"),
        ("s-reader", {}, "mrc train s-reader"),
    ],
)
def test_what_cannot_be_loaded_is_named(model, settings, message):
    with pytest.raises(InputError, match=message):
        mrc_core.load(model, **settings)


@pytest.mark.parametrize("pairs", [None, "ab", ["ab"], [("a",)], [("a", None)], [{"a": 1, "b": 2}]])
@pytest.mark.parametrize("name", ["bidaf", "selector", "keyword-bert"])
def test_pairs_of_the_wrong_type_are_refused(name, pairs):
    with pytest.raises(InputError, match="pair|passage must be text"):
        list(mrc_core.load(name).predict_many(pairs))


def test_any_argument_of_a_wrong_type_is_an_input_error(tmp_path):
    reader, matcher, ranker = map(mrc_core.load, ["bidaf", "keyword-bert", "mv-lstm"])
    question, passage = "Who?", "Al rang."
    trace = reader.trace(question, passage)
    reading = {"question": question, "context": passage, "top_k": 1}
    pair = {"text_a": question, "text_b": passage, "edits": ()}
    options = ["task", "select", "abstain", "device", "prompts", "options", "progress", "tokenizer"]
    calls = [
        (mrc_core.load, {"name": "bidaf", **dict.fromkeys(options)}),
        (mrc_core.register, {"name": "mine", "factory": last_word, "task": None, "title": None}),
        (reader.predict, reading | {"edits": ()}),
        (mrc_core.load("selector").trace, reading),
        (matcher.predict, pair | {"keywords": None}),
        (matcher.trace, pair | {"dictionary": None}),
        (ranker.rank, {"question": question, "candidates": [passage], "k": 1, "edits": ()}),
        (ranker.trace, {"question": question, "candidate": passage}),
        (mrc_core.save_trace, {"trace": trace, "path": tmp_path / "trace.json"}),
        (mrc_core.load_trace, {"path": tmp_path / "trace.json"}),
        (mrc_core.importance, {"model": reader, "trace": trace, "target": "Al", "against": "rang"}),
        (
            mrc_core.broken,
            {"model": reader, "kind": "typos", "question": question, "others": passage}
            | {"answers": (), "seed": 0},
        ),
    ]
    for function, arguments in calls:
        for name, wrong in product(arguments, (2.5, [[2.5]], {"a": 1}.get)):
            if callable(wrong) and name in ("factory", "progress", "model", "name"):
                continue
            with pytest.raises(InputError):
                function(**arguments | {name: wrong})
                pytest.fail(f"{function.__name__} takes {name}={wrong}")


def test_a_function_is_a_reader():
    reader = mrc_core.load(last_word)
    [answer] = reader.predict(*SINGAPORE).answers
    assert SINGAPORE[1][answer.start : answer.end] == answer.text == "Asia"
    assert mrc_core.load(lambda question, passage: "").predict(*SINGAPORE).abstains
    invented = mrc_core.load(lambda question, passage: "Peru").predict(*SINGAPORE)
    assert invented.text == "Peru" and "not-extracted" in map(code_of, invented.notices)
    with pytest.raises(InputError, match="nothing inside it"):
        reader.trace(*SINGAPORE)
    with pytest.raises(InputError, match="must return text, not int"):
        mrc_core.load(lambda question, passage: 3).predict(*SINGAPORE)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        mrc_core.load(lambda question, passage: 1 / 0).predict(*SINGAPORE)


def test_a_registered_name_is_like_any_other(capsys):
    made = []

    def factory():
        made.append(mrc_core.load("bidaf", select="tfidf:1"))
        return made[-1]

    mrc_core.register("mine", factory, task="reading", title="My reader")
    assert (task_of("mine"), title_of("mine"), made) == (Task.READING, "My reader", [])
    trace = mrc_core.load("mine").trace(*MILL)
    assert trace.model == "mine" and trace.prediction == made[0].predict(*MILL)
    assert main(["ask", "--json", "--model", "mine", "--question", "Who?", "--context", "Al"]) == 0
    assert json.loads(capsys.readouterr().out)["model"] == "mine"
    assert len(made) == 1 and mrc_core.load("bidaf").name == "bidaf"

    mrc_core.register("mine", mrc_core.load("mv-lstm"))
    assert task_of("mine") is Task.RANKING
    mrc_core.register("mine", last_word)
    assert mrc_core.load("mine").predict(*SINGAPORE).text == "Asia"


@pytest.mark.parametrize(
    ("name", "factory"),
    [("bidaf", last_word), ("s-reader", last_word), ("hf:x", last_word), (3, last_word), ("a", 3)],
)
def test_what_cannot_be_registered(name, factory):
    with pytest.raises(InputError):
        mrc_core.register(name, factory)


def test_a_folder_brings_no_code(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')")
    config = {"format": "mrc-lens-model", "format_version": 1, "architecture": "planted:Reader"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="--plugin"):
        mrc_core.load(tmp_path)
    assert not (tmp_path / "planted.py.ran").exists()


def test_a_plugin_in_the_working_folder(tmp_path, monkeypatch, capsys):
    plugin = "import mrc_core\nmrc_core.register('first', lambda q, p: p.split()[0])"
    (tmp_path / "first_plugin.py").write_text(plugin)
    (tmp_path / "broken_plugin.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    asked = ["ask", "--model", "first", "--question", "Who?", "--context", "Bo rang.", "--plugin"]
    assert main([*asked, "first_plugin"]) == 0
    assert "Bo  [0:2]" in capsys.readouterr().out
    for module, cause in [
        ("broken_plugin", "ZeroDivision"),
        ("absent", "No module"),
        ("a.py", "a"),
    ]:
        assert main([*asked, module]) == 2
        assert cause in capsys.readouterr().err


def test_shipped_models_are_those_in_assets():
    assert SHIPPED[0] == "bidaf" and "vectors" not in SHIPPED
    assert len({title_of(name) for name in SHIPPED}) == len(SHIPPED)
    for task, name in zip(Task, ["bidaf", "selector", "keyword-bert", "mv-lstm"], strict=True):
        assert task_of(name) is task
        assert default_model(task, "Who?") == default_model(task, "Кто?") == name
        chinese = f"{name}-zh" if f"{name}-zh" in SHIPPED else name
        assert default_model(task, "誰修好了燈塔？") == chinese


def test_a_slow_load_is_shared_and_holds_up_no_other():
    release = threading.Event()
    calls = []

    def slow():
        calls.append(release.wait(30))
        return last_word

    mrc_core.register("slow", slow)
    mrc_core.register("fast", last_word)
    threads = [threading.Thread(target=mrc_core.load, args=["slow"]) for _ in range(3)]
    for thread in threads:
        thread.start()
    assert mrc_core.load("fast").name == "fast" and not catalog.is_loaded("slow")
    release.set()
    for thread in threads:
        thread.join()
    assert calls == [True] and catalog.is_loaded("slow")


def test_a_notice_is_text_that_keeps_its_code():
    notice = pickle.loads(pickle.dumps(Notice("cut", "Cut at {text}.", text="{x}")))
    assert (notice, notice.code, notice.values) == ("Cut at {x}.", "cut", {"text": "{x}"})
    assert json.dumps(notice) == '"Cut at {x}."'


def test_a_result_pickled_by_the_first_release_opens():
    stored = b"cmrc_core.results\nSpan\n(S'Al'\nI0\nI2\nF0.5\ntR."
    assert pickle.loads(stored) == mrc_core.trace.results.Span("Al", 0, 2, 0.5)


IMPORT_EVERYTHING = """
import csv, gc, logging, os, pkgutil, sys, warnings
import mrc_core
assert not {"torch", "pandas", "plotly", "streamlit"} & set(sys.modules)
import mrc_core.figures.export.handout, mrc_core.lessons
assert "torch" not in sys.modules
import captum.attr, pandas, torch

def state():
    return (
        dict(os.environ), csv.field_size_limit(), gc.isenabled(), sys.getswitchinterval(),
        list(sys.path), logging.root.level, list(logging.root.handlers),
        torch.get_num_threads(), torch.is_grad_enabled(), torch.random.get_rng_state().tolist(),
    )

before = state()
for module in pkgutil.walk_packages(mrc_core.__path__, "mrc_core."):
    __import__(module.name)
for name in mrc_core.__all__:
    getattr(mrc_core, name)
assert state() == before
"""


@pytest.mark.slow
def test_importing_changes_nothing_in_the_process():
    environment = {name: value for name, value in os.environ.items() if "ONEDNN" not in name}
    subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], env=environment, check=True)


def test_the_import_paths_that_the_reference_lists():
    page = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    rows = page.split("| Module of `mrc_core`")[1].split("\n\n")[0].splitlines()[2:]
    assert len(rows) > 10
    for row in rows:
        module, *names = re.findall(r"`([\w.]+)`", "|".join(row.split("|")[:3]))
        assert set(names) <= set(dir(import_module(f"mrc_core.{module}"))), row
