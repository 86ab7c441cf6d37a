"""The code and the commands of docs/your-model.md, as they are printed there."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import mrc_core
from browsing import serving
from clients import Client
from mrc_core.cli import main
from samples import write_questions

PAGE = (Path(__file__).parents[1] / "docs" / "your-model.md").read_text("utf-8")
MINIMAL, READER = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
ASK_MINIMAL, COMMANDS = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
TRAIN, ASK, DEMO = (shlex.split(line)[1:] for line in COMMANDS.replace("\\\n", "").splitlines())


@pytest.fixture
def folder(tmp_path, monkeypatch, forget_registrations):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("my_reader", None)


@pytest.mark.slow
def test_the_reader_is_trained_asked_and_opened_in_the_app(folder, capsys):
    (folder / "my_reader.py").write_text(READER)
    for name in ("train-v1.1.json", "dev-v1.1.json"):
        write_questions(folder / "questions.jsonl").rename(folder / name)
    # These few questions need more passes than SQuAD does.
    assert main([*TRAIN, "--epochs", "12", "--batch-size", "4", "--hidden", "8"]) == 0
    capsys.readouterr()
    assert main([*ASK, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["answers"][0]["text"] == "Cleo"

    reader = mrc_core.load("my-run")
    trace = reader.trace("Who built the barn?", "Geese left. " * 200 + "It was built by Cleo.")
    assert len(trace.windows) == 2
    assert trace["coattention"].values.sum(1) == pytest.approx(1, abs=1e-5)
    assert "Coattention" in trace.views

    command = [sys.executable, "-m", "mrc_core", *DEMO]
    with serving(command, cwd=folder) as url, Client(url) as client:
        client.run({"Model": "my-run"})
        assert client.faults == []
        assert "Coattention" in str(client.elements)


def test_the_least_model_is_registered(folder, capsys):
    (folder / "my_models.py").write_text(MINIMAL)
    assert main([*shlex.split(ASK_MINIMAL)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["answers"][0]["text"] == "Bo"
