import csv
import json
import shutil
import socket
import subprocess
import sys

import pytest

from mrc_core.cli import main
from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.trace.file import load_trace
from samples import GDP, MILL, SINGAPORE, write_lines

ASK = ["ask", "--question", SINGAPORE[0], "--context", SINGAPORE[1]]


@pytest.fixture
def mrc(capsys):
    def run(*words, status=0):
        assert main([str(word) for word in words]) == status
        printed = capsys.readouterr()
        if status:
            assert printed.out == "" and printed.err.count("\n") == 1
            return printed.err
        return json.loads(printed.out) if "--json" in words else printed.out

    return run


def test_ask(mrc, tmp_path):
    result = mrc(*ASK, "--json", "--top-k", 2, "--trace", tmp_path / "t.json")
    best = result["answers"][0]
    assert (best["text"], best["start"], best["end"]) == ("Southeast Asia", 40, 54)
    assert len(result["answers"]) == 2 and result["notices"] == []
    assert 0 < result["no_answer_score"] < 0.5
    assert load_trace(tmp_path / "t.json").prediction.answers[0].score == best["score"]
    assert "Southeast Asia" in mrc(*ASK).splitlines()[0]


def test_offsets_count_a_files_own_line_ends(mrc, tmp_path):
    passage = MILL[1].replace(". ", ".\r\n")
    (tmp_path / "p.txt").write_bytes(passage.encode("utf-16"))
    result = mrc(
        "ask",
        "--question",
        MILL[0],
        "--context-file",
        tmp_path / "p.txt",
        "--select",
        "top:1",
        "--json",
    )
    assert result["answers"][0]["start"] == passage.index("Edda")
    assert [sentence["kept"] for sentence in result["sentences"]] == [
        False,
        False,
        True,
        False,
        False,
    ]


def test_match(mrc, tmp_path):
    result = mrc("match", *GDP, "--keywords", "china, GDP", "--json")
    assert result["keywords_a"] == [
        {"text": "China", "start": 20, "end": 25},
        {"text": "GDP", "start": 28, "end": 31},
    ]
    assert result["match"] == (result["score"] >= 0.5)
    (tmp_path / "d.txt").write_text("affect\n")
    assert "Keywords of B: affect" in mrc("match", *GDP, "--dictionary", tmp_path / "d.txt")


def test_match_chooses_the_model_by_script(mrc):
    result = mrc("match", "哪些因素会影响中国的GDP", "哪些因素会影响美国的GDP", "--json")
    assert result["model"] == "keyword-bert-zh" and not result["match"] and not result["notices"]
    assert {"text": "美国", "start": 7, "end": 9} in result["keywords_b"]


def test_rank(mrc, tmp_path):
    (tmp_path / "c.txt").write_text("Geese nest here.\n\nThe mill was built by Edda.\n")
    words = ["rank", "--question", MILL[0], "--candidates-file", tmp_path / "c.txt"]
    ranking = mrc(*words, "--k", 3, "--trace", tmp_path / "t.json", "--json")["ranking"]
    assert [own["index"] for own in ranking] == [1, 0]
    assert load_trace(tmp_path / "t.json").prediction.score == pytest.approx(
        ranking[0]["score"], abs=1e-4
    )
    assert "[1] The mill" in mrc(*words).splitlines()[0]


def test_a_mined_dictionary_serves_match_and_negatives(mrc, tmp_path):
    corpus, dictionary = bundled("assets") / "corpus-en.csv", tmp_path / "d.json"
    assert "hedge fund" in mrc("keywords", corpus, "--out", dictionary)
    result = mrc(
        "match",
        "Is a hedge fund safe?",
        "Is the Milky Way old?",
        "--dictionary",
        dictionary,
        "--json",
    )
    assert [k["text"] for k in result["keywords_a"] + result["keywords_b"]] == [
        "hedge fund",
        "Milky Way",
    ]
    made = mrc(
        "negatives", corpus, "--dictionary", dictionary, "--out", tmp_path / "n.jsonl", "--json"
    )
    assert (
        mrc("evaluate", tmp_path / "n.jsonl", "--model", "keyword-bert", "--json")["count"]
        == made["count"]
        > 20
    )


def test_models(mrc):
    listed = mrc("models", "--json")
    assert [card["name"] for card in listed] == list(SHIPPED)
    assert all(
        {"task", "languages", "parameters", "trained_on", "scores"} <= set(card) for card in listed
    )
    assert "bidaf: reading" in mrc("models")


def test_evaluate_writes_rows_that_stay_text(mrc, tmp_path):
    rows = [
        {"context": MILL[1], "question": f"{sign}{MILL[0]}", "answer": "Edda Thorn"}
        for sign in "=+-@"
    ]
    file = write_lines(tmp_path / "f.jsonl", [*rows, {"context": " ", "question": "Who?"}])
    result = mrc("evaluate", file, "--model", "bidaf", "--out", tmp_path / "rows.csv", "--json")
    assert (result["count"], result["skipped"], result["metrics"]["f1"]) == (4, 1, 100)
    assert result["problems"][0]["row"] == 5
    with open(tmp_path / "rows.csv", encoding="utf-8-sig", newline="") as written:
        assert [row["question"][:2] for row in csv.DictReader(written)] == ["'=", "'+", "'-", "'@"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*ASK, "--model", "bidf"], "no model 'bidf'"),
        ([*ASK, "--model", "keyword-bert"], "mrc match"),
        ([*ASK, "--model", "hf:"], "after hf:"),
        ([*ASK, "--model", "hf:./no/such/folder"], "neither a folder"),
        ([*ASK, "--top-k", "0"], "1 or more"),
        ([*ASK[:3], "--context-file", "missing.txt"], "Cannot read missing.txt"),
        ([*ASK[:3], "--context", " "], "passage has no text"),
        (["match", "a", "b", "--model", "bidaf"], "needs a matcher"),
        (["evaluate", "f.csv"], "Cannot read f.csv"),
        ([], "COMMAND"),
    ],
)
def test_bad_input_is_one_message_and_status_2(mrc, words, message):
    assert message in mrc(*words, status=2)


def test_damaged_and_newer_models(mrc, tmp_path):
    for name in ("bidaf", "vectors"):
        shutil.copytree(bundled("assets") / name, tmp_path / name)
    weights, config = tmp_path / "bidaf/model.safetensors", tmp_path / "bidaf/config.json"
    weights.write_bytes(weights.read_bytes()[:50_000])
    assert "cut short" in mrc(*ASK, "--model", weights.parent, status=2)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    assert "Upgrade" in mrc(*ASK, "--model", weights.parent, status=2)


def test_a_taken_port(mrc):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is taken" in mrc("demo", "--port", taken.getsockname()[1], status=2)


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"torch", "streamlit"}),
        (["models"], {"torch"}),
        (ASK, {"transformers", "huggingface_hub"}),
        (["match", *GDP], {"transformers", "huggingface_hub"}),
    ],
)
@pytest.mark.slow
def test_what_a_command_leaves_unimported(words, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mrc_core", *words],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "mrc_core" in imported and not imported & unwanted
